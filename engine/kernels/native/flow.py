"""Memory, loops and branches for routines. A `for` over one of these loops runs once, and emits the loop."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir
from numpy.typing import DTypeLike

from ruyi.engine.kernels.native.lanes import BUILDER, I32, I64, LANES, Value, call_llvm, llvm_type, type_name
from ruyi.engine.kernels.native.processor import processor

_LINE_BYTES, _BYTES_AHEAD = 64, 2048
"""A run that is written a cache line at a time asks for its memory this far ahead."""
_FLUSH_TO_ZERO = 0x8040
"""x86's two flags: for results, and for operands."""

Number = Any
"""A field of a record that a routine is given: a Python number in the plan, and a `Value` in the routine."""


@dataclass(frozen=True, eq=False)
class Memory:
    """A place in an array. Nothing checks bounds, and nothing needs alignment."""

    pointer: Any
    dtype: np.dtype[Any]

    @classmethod
    def at(cls, address: Value, dtype: DTypeLike) -> "Memory":
        return cls(BUILDER.get().inttoptr(address.ir, llvm_type(dtype).as_pointer()), np.dtype(dtype))

    @property
    def address(self) -> Value:
        return Value(BUILDER.get().ptrtoint(self.pointer, I64), np.dtype(np.int64))

    def __add__(self, offset: Value | int) -> "Memory":
        return Memory(BUILDER.get().gep(self.pointer, [Value.of(offset).ir]), self.dtype)

    def __getitem__(self, index: Value | int) -> Value:
        return (self + index).load(0)

    def __setitem__(self, index: Value | int, value: Value) -> None:
        (self + index).store(value.astype(self.dtype))

    def view(self, dtype: DTypeLike) -> "Memory":
        return Memory(self._as(llvm_type(dtype)), np.dtype(dtype))

    def load(self, lanes: int = LANES, mask: Value | None = None) -> Value:
        """Lanes outside the mask are not read, and give 0."""
        kind = llvm_type(self.dtype, lanes)
        if mask is None:
            return Value(BUILDER.get().load(self._as(kind), align=1), self.dtype)
        name = f"llvm.masked.load.{type_name(kind)}.p0"
        return Value(call_llvm(name, kind, self._as(kind), I32(1), mask.ir, kind(None)), self.dtype)

    def store(self, value: Value, mask: Value | None = None) -> None:
        kind = value.ir.type
        if mask is None:
            BUILDER.get().store(value.ir, self._as(kind), align=1)
        else:
            name = f"llvm.masked.store.{type_name(kind)}.p0"
            call_llvm(name, ir.VoidType(), value.ir, self._as(kind), I32(1), mask.ir)

    def gather(self, indices: Value) -> Value:
        """One lane at a time: the processors' own instructions for it are often slower."""
        result = llvm_type(self.dtype, indices.lanes)(ir.Undefined)
        for lane in range(indices.lanes):
            result = BUILDER.get().insert_element(result, self[indices.lane(lane)].ir, I32(lane))
        return Value(result, self.dtype)

    def prefetch(self) -> None:
        """Into the second-level cache. Any address will do."""
        call_llvm("llvm.prefetch.p0", ir.VoidType(), self._as(ir.IntType(8)), I32(0), I32(2), I32(1))

    def _as(self, kind: Any) -> Any:
        return BUILDER.get().bitcast(self.pointer, kind.as_pointer())


class Variable:
    """A value that a loop or a branch changes."""

    def __init__(self, first: Value) -> None:
        builder, self._dtype = BUILDER.get(), first.dtype
        entry = ir.IRBuilder(builder.function.entry_basic_block)
        entry.position_at_start(entry.block)
        self.slot = entry.alloca(first.ir.type)
        self.value = first

    @property
    def value(self) -> Value:
        return Value(BUILDER.get().load(self.slot), self._dtype)

    @value.setter
    def value(self, value: Value) -> None:
        BUILDER.get().store(value.ir, self.slot)


@contextmanager
def when(condition: Value) -> Iterator[None]:
    with BUILDER.get().if_then(condition.ir):
        yield


@contextmanager
def subnormals_as_zero() -> Iterator[None]:
    """x86 takes a hundred times as long over floats below 1e-38, which the weights of dead channels often are."""
    if not processor().triple.startswith("x86"):
        yield
        return
    mode = Variable(Value.of(0, np.int32))
    call_llvm("llvm.x86.sse.stmxcsr", ir.VoidType(), mode.slot)
    before = mode.value
    mode.value = before | _FLUSH_TO_ZERO
    call_llvm("llvm.x86.sse.ldmxcsr", ir.VoidType(), mode.slot)
    yield
    mode.value = before
    call_llvm("llvm.x86.sse.ldmxcsr", ir.VoidType(), mode.slot)


def repeat_while(condition: Callable[[], Value]) -> Iterator[None]:
    builder = BUILDER.get()
    body, end = builder.append_basic_block(), builder.append_basic_block()
    builder.cbranch(condition().ir, body, end)
    builder.position_at_end(body)
    yield
    builder.cbranch(condition().ir, body, end)
    builder.position_at_end(end)


def loop(stop: Value | int, *, start: Value | int = 0, step: Value | int = 1) -> Iterator[Value]:
    index = Variable(Value.of(start))
    for _ in repeat_while(lambda: index.value < stop):
        yield index.value
        index.value += step


def nest(counts: Sequence[Value], *walks: tuple[Memory, Sequence[Value]]) -> Iterator[list[Memory]]:
    """One loop for each count. Gives the place reached in each array, which has a stride for each loop."""
    if not counts:
        yield [memory for memory, _ in walks]
        return
    for index in loop(counts[0]):
        yield from nest(counts[1:], *((memory + index * strides[0], strides[1:]) for memory, strides in walks))


def first_lanes(count: Value, lanes: int = LANES) -> Value:
    """A mask."""
    return Value.counting(lanes, np.int8) < count.minimum(lanes)


@dataclass(frozen=True, eq=False)
class Part:
    """One vector's worth of a run of values."""

    at: Value
    lanes: int
    mask: Value | None = None

    def load(self, memory: Memory) -> Value:
        return (memory + self.at).load(self.lanes, self.mask)

    def store(self, memory: Memory, value: Value) -> None:
        if value.lanes * value.dtype.itemsize >= _LINE_BYTES:
            (memory + self.at + _BYTES_AHEAD // memory.dtype.itemsize).prefetch()
        (memory + self.at).store(value, self.mask)

    def only(self, value: Value, elsewhere: Value | float) -> Value:
        """Replaces the lanes that lie past the end."""
        return value if self.mask is None else self.mask.choose(value, elsewhere)


def vectors(count: Value, lanes: int = LANES) -> Iterator[Part]:
    """Emits the body twice: in a loop over the whole vectors, and for the part of one that is left."""
    whole = count & -lanes
    for at in loop(whole, step=lanes):
        yield Part(at, lanes)
    with when(whole < count):
        yield Part(whole, lanes, first_lanes(count - whole, lanes))
