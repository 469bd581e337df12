"""A kernel as a list of calls to routines, and running such a list without coming back to Python."""

import ctypes
import math
import struct
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property, partial
from itertools import chain
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import DTypeLike

from ruyi.engine.graph import Array, Shape
from ruyi.engine.kernels.native.flow import Memory, loop
from ruyi.engine.kernels.native.lanes import BUILDER
from ruyi.engine.kernels.native.machine import ENTRY, machine_code
from ruyi.engine.kernels.native.routine import ALIGNMENT, FIRST_OPERAND, SCRATCH, Address, Call, address_of
from ruyi.engine.kernels.threads import share

_BYTES_WORTH_THE_GIL = 2**17
"""Work on less keeps the GIL: handing it to another thread and back would take longer."""

_BYTE = np.dtype(np.uint8)
_THREAD = threading.local()


class Described(Protocol):
    @property
    def shape(self) -> Shape: ...

    @property
    def dtype(self) -> np.dtype[Any]: ...


class Form(NamedTuple):
    shape: Shape
    dtype: np.dtype[Any]

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize


class Plan:
    """Say what it reads and writes, add the calls, and then call it like any kernel. Threads may share it."""

    def __init__(self) -> None:
        self.inputs: dict[int, Form] = {}
        """By their place among the kernel's arguments."""
        self.outputs: list[Form] = []
        self.scratch_bytes = 0
        self.calls: list[Call] = []
        self.threads = 1
        self.made_from: Any = None
        """Kept alive for a cache that finds the plan by their identity."""
        self._scratch_in_use = 0
        self._words: list[tuple[int, int, Array]] = []
        """Each call's function, and the address of its words, which the array keeps alive."""

    def input(self, slot: int, tensor: Described) -> Address:
        """Every input is declared before the first output."""
        assert not self.outputs
        self.inputs[slot] = Form(tensor.shape, tensor.dtype)
        return Address(FIRST_OPERAND + list(self.inputs).index(slot), tensor.dtype)

    def output(self, shape: Sequence[int], dtype: DTypeLike) -> Address:
        self.outputs.append(Form(tuple(shape), np.dtype(dtype)))
        return Address(FIRST_OPERAND + len(self.inputs) + len(self.outputs) - 1, np.dtype(dtype))

    def scratch(self, size: int, dtype: DTypeLike) -> Address:
        place = Address(SCRATCH, np.dtype(dtype), self._scratch_in_use)
        self._scratch_in_use += whole_lines(size * place.dtype.itemsize)
        self.scratch_bytes = max(self.scratch_bytes, self._scratch_in_use)
        return place

    @contextmanager
    def reusing_scratch(self) -> Iterator[None]:
        """For scratch memory that one call has no use for once it returns."""
        before = self._scratch_in_use
        yield
        self._scratch_in_use = before

    def add(self, *calls: Call, threads: int = 1) -> "Plan":
        """With several threads, the calls must not depend on each other. Only a plan's sole calls are shared."""
        self.threads = 1 if self.calls else threads
        self.calls += calls
        self._words += [(call.function, address_of(own := np.array(call.words, np.int64)), own) for call in calls]
        return self

    def rebind(self, slot: int, source: Shape, result: Shape) -> None:
        """Its one input is this argument instead, and it and the output have these shapes of the same sizes."""
        (before,), (after,) = self.inputs.values(), self.outputs
        assert (math.prod(source), math.prod(result)) == (math.prod(before.shape), math.prod(after.shape))
        self.inputs, self.outputs = {slot: Form(source, before.dtype)}, [Form(result, after.dtype)]

    @property
    def only_reshapes(self) -> bool:
        """With no calls, its one output is its one input in another shape."""
        return not self.calls

    @cached_property
    def written_bytes(self) -> int:
        return sum(form.nbytes for form in self.outputs)

    @cached_property
    def touched_bytes(self) -> int:
        return sum(form.nbytes for form in (*self.inputs.values(), *self.outputs))

    def __call__(self, *arguments: Any) -> Any:
        arrays, addresses = [], []
        for slot, (shape, dtype) in self.inputs.items():
            array = np.asarray(arguments[slot], order="C")
            if array.shape != shape or array.dtype != dtype:
                raise ValueError(f"a kernel for {shape} {dtype} was given {array.shape} {array.dtype}")
            arrays.append(array)
            addresses.append(address_of(array))
        if self.only_reshapes:
            return arrays[0].reshape(self.outputs[0].shape)
        results = []
        for form in self.outputs:
            result, address = allocate(form)
            results.append(result)
            addresses.append(address)
        if self.threads == 1:
            self._script(self._table(0, scratch(self.scratch_bytes), *addresses))
        else:
            share(partial(self._run_part, addresses), len(self.calls), self.threads)
        return results[0] if len(results) == 1 else results

    def _run_part(self, addresses: list[int], start: int, stop: int) -> None:
        script = Script(self.entries(0)[start:stop], _BYTES_WORTH_THE_GIL)
        script(self._table(0, scratch(self.scratch_bytes), *addresses))

    @cached_property
    def _table(self) -> Callable[..., bytes]:
        return struct.Struct(f"{FIRST_OPERAND + len(self.inputs) + len(self.outputs)}q").pack

    def entries(self, first_row: int) -> list["Entry"]:
        return [(function, address, first_row) for function, address, _ in self._words]

    @cached_property
    def _script(self) -> "Script":
        return Script(self.entries(0), self.touched_bytes)


Entry = tuple[int, int, int]
"""A function, the address of its words, and where its own table of addresses begins in the script's."""
_ENTRY_WORDS = 3


class Script:
    """Calls that are made one after another, in one call from Python. Whoever makes it keeps their plans alive."""

    def __init__(self, entries: Sequence[Entry], touched_bytes: int) -> None:
        self._words = struct.pack(f"{1 + _ENTRY_WORDS * len(entries)}q", len(entries), *chain.from_iterable(entries))
        self._touched_bytes = touched_bytes
        self._run = _runner(releases_gil=touched_bytes >= _BYTES_WORTH_THE_GIL)

    def __call__(self, table: bytes | int) -> None:
        self._run(self._words, table)

    def with_each(self, tables: Array) -> None:
        """Once for each row. A script takes its words and a table, as a routine does, so one can call another."""
        words, (count, size) = np.frombuffer(self._words, np.int64), tables.shape
        entries = [(_script_code(), address_of(words), row * size) for row in range(count)]
        Script(entries, count * self._touched_bytes)(address_of(tables))


def whole_lines(size: int) -> int:
    return -(-size // ALIGNMENT) * ALIGNMENT


def allocate(form: Form) -> tuple[Array, int]:
    """An array that begins on a cache line, and its address."""
    shape, dtype = form
    spare = np.empty(math.prod(shape) * dtype.itemsize + ALIGNMENT, _BYTE)
    address = address_of(spare)
    skipped = -address % ALIGNMENT
    return np.ndarray(shape, dtype, spare, skipped), address + skipped


def scratch(size: int) -> int:
    """The address of this thread's scratch memory, which grows to the most that was asked of it."""
    if getattr(_THREAD, "size", -1) < size:
        _THREAD.memory, _THREAD.address = allocate(Form((size,), _BYTE))
        _THREAD.size = size
    return int(_THREAD.address)


@cache
def _runner(*, releases_gil: bool) -> Callable[[bytes, bytes | int], None]:
    prototype = (ctypes.CFUNCTYPE if releases_gil else ctypes.PYFUNCTYPE)(None, ctypes.c_void_p, ctypes.c_void_p)
    run: Callable[[bytes, bytes | int], None] = prototype(_script_code())
    return run


@cache
def _script_code() -> int:
    return machine_code("run_script()", _run_script)


def _run_script(words: Any, table: Any) -> None:
    builder, script, addresses = BUILDER.get(), Memory(words, np.dtype(np.int64)), Memory(table, np.dtype(np.int64))
    for index in loop(script[0]):
        entry = script + (index * _ENTRY_WORDS + 1)
        function = builder.inttoptr(entry[0].ir, ENTRY.as_pointer())
        builder.call(function, [Memory.at(entry[1], np.int64).pointer, (addresses + entry[2]).pointer])
