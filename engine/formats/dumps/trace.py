"""A dump's values, with what its files and its toolchain say beyond them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ruyi.engine.formats.dumps.packing import Packing
from ruyi.engine.graph import Array, Graph, Tensor
from ruyi.engine.interpreter import Trace
from ruyi.engine.interpreter.store import ArrayStore

_OFF_THE_GRID = 0.05
"""Of a step. Six decimals, or float32, leave far less."""


@dataclass(frozen=True)
class ToolRange:
    """How a toolchain quantized a tensor: evenly, from `low` to `high`."""

    low: float
    high: float
    step: float

    def holds(self, values: Array) -> bool:
        with np.errstate(all="ignore"):
            steps = (values.astype(np.float64) - self.low) / self.step
            on_grid = np.abs(steps - np.rint(steps)).max(initial=0) < _OFF_THE_GRID
        return bool(on_grid and np.all((values > self.low - self.step) & (values < self.high + self.step)))


@dataclass(frozen=True, eq=False)
class Reading:
    """One way to take a file for its tensor."""

    load: Callable[[], Array]
    """In the engine's layout: the tensor's stored values, or real ones where the file holds floats."""
    packing: Packing | None = None
    numbers: Callable[[], Array] | None = None
    """What the file says, before any cast to the tensor's type. None for mere bytes."""

    def stored(self, tensor: Tensor) -> Array:
        values = self.load()
        return values if values.dtype == tensor.dtype else tensor.from_real(values)

    def real(self, tensor: Tensor) -> Array:
        values = self.load()
        return tensor.to_real(values) if values.dtype == tensor.dtype else values.astype(np.float32)


@dataclass(frozen=True, eq=False)
class Contents:
    """By tensor."""

    readings: Mapping[int, Sequence[Reading]] = field(default_factory=dict)
    """The first is in use. Others are there where a file's size and name leave a choice."""
    ranges: Mapping[int, Sequence[ToolRange]] = field(default_factory=dict)
    """From each file of ranges near the dump, which may be of another run."""
    turned: Mapping[int, Sequence[Reading]] = field(default_factory=dict)
    """In place of `readings`, for flat files that a runtime may have kept with their channels on the other side."""
    recoding: str = ""
    """How the whole dump is read, where its files are in another number format than the model's tensors."""
    fitted: frozenset[int] = frozenset()
    """Tensors whose files hold bare integers, to which a scale and a zero point were fitted."""
    lacks_scales: bool = False
    """Its files hold bare integers, and there is no sample to fit them from."""


class DumpedTrace(Trace):
    def __init__(self, graph: Graph, contents: Contents) -> None:
        arrays = ArrayStore()
        for index, readings in contents.readings.items():
            arrays.defer(index, partial(readings[0].stored, graph.tensors[index]))
        super().__init__(graph, arrays)
        self.contents = contents

    @property
    def packings(self) -> dict[int, Packing]:
        return {index: first.packing for index, (first, *_) in self.contents.readings.items() if first.packing}

    @property
    def wrapped_outputs(self) -> list[int]:
        """Those whose integers fit only as bytes, as -96 does a uint8. Where inner ones do, all are saved as bytes."""
        found = list(filter(self.is_wrapped, self.graph.outputs))
        inner = self.contents.readings.keys() - {*self.graph.inputs, *self.graph.outputs}
        return found if found and not any(map(self.is_wrapped, inner)) else []

    def is_wrapped(self, index: int) -> bool:
        """Its file has integers that its type cannot hold."""
        tensor, (reading, *_) = self.graph.tensors[index], self.contents.readings.get(index, [None])
        if not (reading and reading.numbers and tensor.dtype.kind in "iu" and reading.load().dtype == tensor.dtype):
            return False
        numbers, limits = reading.numbers(), np.iinfo(tensor.dtype)
        return bool(numbers.min(initial=0) < limits.min or numbers.max(initial=0) > limits.max)

    @property
    def is_open(self) -> bool:
        """Some file can be read in several ways."""
        return any(len(readings) > 1 for readings in self.contents.readings.values())

    def written(self, index: int) -> Array | None:
        """A quantized tensor's floats as its file has them, which storing them may clip."""
        tensor = self.graph.tensors[index]
        if tensor.quantization is None or index not in self.contents.readings:
            return None
        values = self.contents.readings[index][0].load()
        return values.astype(np.float32) if values.dtype.kind == "f" else None

    def range_of(self, index: int) -> ToolRange | None:
        """The toolchain's, if the dumped values bear it out."""
        return next((one for one in self.contents.ranges.get(index, ()) if one.holds(self[index].values)), None)

    def likeness(self, simulated: Trace) -> float:
        """Summed over the tensors, with each read in the way that suits best."""
        return sum(max(self._likenesses(index, simulated)) for index in self.arrays if index in simulated.arrays)

    def _likenesses(self, index: int, simulated: Trace) -> list[float]:
        tensor, wanted = self.graph.tensors[index], simulated[index].values
        return [_likeness(wanted, way.real(tensor)) for way in self.contents.readings[index]]

    def settled(self, simulated: Trace) -> "DumpedTrace":
        """With each file read in the way that is most like a run of the model."""
        readings = dict(self.contents.readings)
        for index, ways in readings.items():
            if len(ways) > 1 and index in simulated.arrays:
                readings[index] = [ways[int(np.argmax(self._likenesses(index, simulated)))]]
        return DumpedTrace(self.graph, replace(self.contents, readings=readings))


def _likeness(wanted: Array, found: Array) -> float:
    if wanted.shape != found.shape:
        return -1.0
    with np.errstate(all="ignore"):
        one, other = (side.reshape(-1).astype(np.float64) - side.mean(dtype=np.float64) for side in (wanted, found))
        return float(np.nan_to_num(one @ other / np.sqrt((one @ one) * (other @ other)), nan=-1, posinf=-1))
