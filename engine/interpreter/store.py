"""Arrays by tensor index, within a memory budget."""

import math
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from typing import Any, NamedTuple

import numpy as np

from ruyi.engine.graph import Array, Graph, Shape
from ruyi.engine.kernels.native.routine import address_of
from ruyi.engine.support.errors import RuyiError

DEFAULT_BUDGET = 512 * 2**20
SMALL_TRACE_BYTES = 2**26
"""One more such trace may be held to keep the cores busy."""
_WORKING_ARRAYS = 4

Loader = Callable[[], Array]


def trace_bytes(graph: Graph) -> int:
    """Of all that one run computes."""
    return sum(graph.tensors[tensor].nbytes for tensor in graph.producers if tensor not in graph.constants)


def live_bytes(graph: Graph) -> int:
    """The most that a run holds at a time if it lets go of each tensor after its last reader."""
    changes = np.zeros(len(graph.nodes) + 1, np.int64)
    for tensor, writer in graph.producers.items():
        if tensor not in graph.constants:
            last = len(graph.nodes) - 1 if tensor in graph.outputs else max(writer, *graph.consumers[tensor], 0)
            changes[writer] += graph.tensors[tensor].nbytes
            changes[last + 1] -= graph.tensors[tensor].nbytes
    return int(changes.cumsum().max())


class Spot(NamedTuple):
    shape: Shape
    dtype: np.dtype[Any]
    offset: int

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize


class Packed(NamedTuple):
    """Small tensors in one block of memory."""

    block: Array
    spots: Mapping[int, Spot]
    nbytes: int

    def read(self, index: int) -> Array:
        """A copy, so that whoever keeps it does not keep the block."""
        return self.view(index).copy()

    def view(self, index: int) -> Array:
        shape, dtype, offset = self.spots[index]
        return np.ndarray(shape, dtype, self.block, offset)

    def unpacked(self) -> dict[int, Array]:
        return {index: self.read(index) for index in self.spots}


class SpillFile:
    """An unnamed temporary file, which lives as long as any array in it is wanted."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(prefix="ruyi-trace-")  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def add(self, array: Array) -> Loader:
        shape, dtype = array.shape, array.dtype
        with self._lock:
            offset = self._file.seek(0, 2)
            self._file.write(array.reshape(-1).view(np.uint8).data)
            self._file.flush()

        def load() -> Array:
            loaded = np.empty(shape, dtype)
            with self._lock:
                self._file.seek(offset)
                self._file.readinto(loaded.reshape(-1).view(np.uint8).data)
            return loaded

        return load


class ArrayStore(MutableMapping[int, Array]):
    """Past the budget, the oldest arrays move to a temporary file and are read back when asked for."""

    def __init__(self, budget: int = DEFAULT_BUDGET) -> None:
        self.budget = budget
        self.resident_bytes = self._reserve = 0
        self._resident: dict[int, Array] = {}
        self._packed: dict[int, Packed] = {}
        self._elsewhere: dict[int, Loader] = {}
        self._spill: SpillFile | None = None

    def defer(self, index: int, load: Loader) -> None:
        """Hold an array that costs no budget: a constant, or a file that is read on each use."""
        self._elsewhere[index] = load

    def add_packed(self, packed: Packed) -> None:
        """None of its tensors may be here already."""
        if self.resident_bytes + packed.nbytes > self.budget // 2:  # A block cannot move to the file.
            self.update(packed.unpacked())
        else:
            self._packed.update(dict.fromkeys(packed.spots, packed))
            self.resident_bytes += packed.nbytes

    def locate(self, index: int) -> tuple[int, Shape, np.dtype[Any]] | None:
        """The address, shape and type of a tensor that is in memory, for as long as the store is left as it is."""
        if (array := self._resident.get(index)) is not None:
            return (address_of(array), array.shape, array.dtype) if array.flags.c_contiguous else None
        if (packed := self._packed.get(index)) is None:
            return None
        shape, dtype, offset = packed.spots[index]
        return address_of(packed.block) + offset, shape, dtype

    def borrow(self, index: int) -> Array:
        """For a caller that will not keep it, and so needs no copy."""
        return self._packed[index].view(index) if index in self._packed else self[index]

    def copy(self) -> "ArrayStore":
        twin = ArrayStore.__new__(ArrayStore)
        twin.budget, twin.resident_bytes, twin._reserve, twin._spill = self.budget, self.resident_bytes, 0, None
        twin._resident = self._resident.copy()
        twin._packed = self._packed.copy()
        twin._elsewhere = self._elsewhere.copy()
        return twin

    def with_run(self, arrays: dict[int, Array], packed: Packed) -> "ArrayStore":
        """A copy of a store that has only constants, with tensors that are known to fit the budget."""
        twin = self.copy()
        twin._resident, twin._packed = arrays, dict.fromkeys(packed.spots, packed)
        twin.resident_bytes = packed.nbytes
        for array in arrays.values():
            twin.resident_bytes += array.nbytes
        return twin

    def __getitem__(self, index: int) -> Array:
        array = self._resident.get(index)
        if array is not None:
            return array
        return self._packed[index].read(index) if index in self._packed else self._elsewhere[index]()

    def __setitem__(self, index: int, array: Array) -> None:
        if index in self:
            del self[index]
        self._resident[index] = array
        self.resident_bytes += array.nbytes
        # The next layer needs room too, for its result and its temporaries.
        self._reserve = max(self._reserve, min(_WORKING_ARRAYS * array.nbytes, self.budget // 2))
        self.shrink(self.budget - self._reserve)

    def shrink(self, size: int) -> None:
        """Move arrays to the file until only so many bytes are in memory."""
        while self._resident and self.resident_bytes > size:
            self._spill_oldest()

    def __delitem__(self, index: int) -> None:
        if index in self._resident:
            self.resident_bytes -= self._resident.pop(index).nbytes
        elif index in self._packed:
            self.resident_bytes -= self._packed.pop(index).spots[index].nbytes
        else:
            del self._elsewhere[index]

    def __contains__(self, index: object) -> bool:
        return index in self._resident or index in self._packed or index in self._elsewhere

    def __iter__(self) -> Iterator[int]:
        return iter(sorted(self._resident.keys() | self._packed.keys() | self._elsewhere.keys()))

    def __len__(self) -> int:
        return len(self._resident) + len(self._packed) + len(self._elsewhere)

    def _spill_oldest(self) -> None:
        index = next(iter(self._resident))
        try:
            self._spill = self._spill or SpillFile()
            self._elsewhere[index] = self._spill.add(self._resident[index])
        except OSError as error:
            cause = f"the run's tensors fit neither in memory nor in {tempfile.gettempdir()} ({error.strerror})"
            raise RuyiError(cause, "Free some disk space, or raise the memory budget.") from None
        self.resident_bytes -= self._resident.pop(index).nbytes
