"""Routines: functions that emit their own machine code, and the calls that a plan makes to them."""

import ctypes
import struct
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache, partial
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ruyi.engine.graph import Array
from ruyi.engine.kernels.native.flow import Memory
from ruyi.engine.kernels.native.lanes import Value
from ruyi.engine.kernels.native.machine import machine_code

ABSOLUTE, SCRATCH, FIRST_OPERAND = range(3)
"""The rows of a table of addresses: 0, the thread's scratch memory, then a plan's inputs and outputs."""

ALIGNMENT = 64
"""A vector that straddles two cache lines takes twice as long to load."""

_POINTER_AT = ctypes.c_size_t.from_address
_INTEGERS = int, np.integer
_COMPILED_IN = type(None), bool, str, Enum, np.dtype
_spelling = lru_cache(maxsize=None, typed=True)(repr)


@dataclass(frozen=True)
class Address:
    """Somewhere in an array whose address is known only when a plan runs."""

    row: int
    dtype: np.dtype[Any]
    offset: int = 0
    """In bytes."""

    def __add__(self, values: int) -> "Address":
        return Address(self.row, self.dtype, self.offset + values * self.dtype.itemsize)

    def view(self, dtype: DTypeLike) -> "Address":
        return Address(self.row, np.dtype(dtype), self.offset)


class Call(NamedTuple):
    function: int
    words: list[int]
    constants: list[Array]
    """Kept alive, because the words hold their addresses."""


class Routine:
    """Calling it runs nothing: it gives a `Call`, and compiles the function if these kinds of argument are new to it.

    The function receives a `Memory` for each array or `Place`, an int64 `Value` for an integer, a float32 one for a
    float, and a tuple of those for a tuple. Keyword arguments reach it as they are and are compiled in, and so are
    None, booleans, strings, enumerations and types.
    """

    def __init__(self, emit: Callable[..., None]) -> None:
        self._emit = emit
        self._variants: dict[Hashable, int] = {}

    def __call__(self, *arguments: Any, **options: Hashable) -> Call:
        words: list[int] = []
        constants: list[Array] = []
        key = _encode(arguments, words, constants), *options.items()
        if key not in self._variants:
            variant = f"{self._emit.__name__}({self._emit.__module__}, {key})"
            self._variants[key] = machine_code(variant, partial(self._emit_entry, arguments, options))
        return Call(self._variants[key], words, constants)

    def _emit_entry(self, arguments: tuple[Any, ...], options: dict[str, Hashable], words: Any, table: Any) -> None:
        stream = (Memory(words, np.dtype(np.int64))[index] for index in count())
        self._emit(*_decode(arguments, stream, Memory(table, np.dtype(np.int64))), **options)


routine = Routine


def address_of(array: Array) -> int:
    """As C's `PyArray_DATA` reads it, right after the object's header. `array.ctypes.data` takes ten times as long."""
    return _POINTER_AT(id(array) + object.__basicsize__).value


def spans_of(arrays: Iterable[Array]) -> Array:
    """The address and size of each, for a routine that takes any number. They are contiguous, and outlive its call."""
    return np.array([(address_of(array), array.size) for array in arrays], np.int64)


def aligned(values: Array) -> Array:
    """A flat copy that begins on a cache line."""
    spare = np.empty(values.nbytes + ALIGNMENT, np.uint8)
    copy = spare[-address_of(spare) % ALIGNMENT :][: values.nbytes].view(values.dtype)
    copy.reshape(values.shape)[...] = values
    return copy


def _encode(argument: Any, words: list[int], constants: list[Array]) -> Hashable:
    """Adds the argument's words, and returns its kind."""
    if isinstance(argument, tuple):
        kinds: list[Hashable] = [type(argument)]
        for item in argument:
            if type(item) is int:  # Most are.
                words.append(item)
                kinds.append("int")
            else:
                kinds.append(_encode(item, words, constants))
        return tuple(kinds)
    if isinstance(argument, Address):
        words += argument.row, argument.offset
        return argument.dtype.str
    if isinstance(argument, _COMPILED_IN):
        return _spelling(argument)
    if isinstance(argument, _INTEGERS):
        words.append(int(argument))
        return "int"
    if isinstance(argument, np.ndarray):
        constants.append(np.ascontiguousarray(argument))
        words += ABSOLUTE, address_of(constants[-1])
        return str(argument.dtype.str)
    words += struct.unpack("i", np.float32(argument).tobytes())
    return "float"


def _decode(argument: Any, words: Iterator[Value], table: Memory) -> Any:
    if isinstance(argument, _COMPILED_IN):
        return argument
    if isinstance(argument, _INTEGERS):
        return next(words)
    if isinstance(argument, tuple):
        return tuple.__new__(type(argument), [_decode(item, words, table) for item in argument])
    if isinstance(argument, Address | np.ndarray):
        return Memory.at(table[next(words)] + next(words), argument.dtype)
    return next(words).astype(np.int32).view(np.float32)
