"""Writing LLVM's instructions as Python expressions.

An operator on a `Value` computes nothing: it emits the instruction that will. LLVM splits a vector that is wider than
the processor's, so the same code serves AVX-512, AVX2 and NEON.
"""

from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir
from numpy.typing import DTypeLike

LANES = 16

BUILDER: ContextVar[Any] = ContextVar("builder")
"""Where instructions go, while a routine is being compiled."""

I32, I64 = ir.IntType(32), ir.IntType(64)


def llvm_type(dtype: DTypeLike, lanes: int = 0) -> Any:
    kind, size = np.dtype(dtype).kind, np.dtype(dtype).itemsize
    if kind == "f":
        element = ir.FloatType() if size == 4 else ir.DoubleType()
    else:
        element = ir.IntType(1 if kind == "b" else 8 * size)
    return ir.VectorType(element, lanes) if lanes else element


def type_name(kind: Any) -> str:
    """As the names of LLVM's own functions spell it."""
    return f"v{kind.count}{kind.element.intrinsic_name}" if isinstance(kind, ir.VectorType) else kind.intrinsic_name


def call_llvm(name: str, result: Any, *arguments: Any) -> Any:
    builder = BUILDER.get()
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(builder.module.globals.get(name) or ir.Function(builder.module, signature, name), arguments)


@dataclass(frozen=True, eq=False)
class Value:
    """A number or a vector. Integers wrap around. The right operand takes the left one's type."""

    ir: Any
    dtype: np.dtype[Any]

    @classmethod
    def of(cls, number: "Value | float", dtype: DTypeLike = np.int64, lanes: int = 0) -> "Value":
        if isinstance(number, Value):
            return number.astype(dtype).spread(lanes)
        plain = np.array(number, dtype).item()
        return cls(llvm_type(dtype, lanes)([plain] * lanes if lanes else plain), np.dtype(dtype))

    @classmethod
    def counting(cls, lanes: int, dtype: DTypeLike = np.int32) -> "Value":
        return cls(llvm_type(dtype, lanes)(list(range(lanes))), np.dtype(dtype))

    @property
    def lanes(self) -> int:
        """0 for a number."""
        return int(getattr(self.ir.type, "count", 0))

    def like(self, other: "Value | float") -> "Value":
        return Value.of(other, self.dtype, self.lanes)

    def spread(self, lanes: int = LANES) -> "Value":
        """A number in every lane."""
        if self.lanes or not lanes:
            return self
        blank = llvm_type(self.dtype, lanes)(ir.Undefined)
        return Value(BUILDER.get().insert_element(blank, self.ir, I32(0)), self.dtype).pick([0] * lanes)

    def lane(self, index: int) -> "Value":
        return Value(BUILDER.get().extract_element(self.ir, I32(index)), self.dtype)

    def pick(self, order: Iterable[int], other: "Value | None" = None) -> "Value":
        """The lanes at these places, counting on into `other`."""
        places = list(order)
        mask = ir.VectorType(I32, len(places))(places)
        return Value(BUILDER.get().shuffle_vector(self.ir, (other or self).ir, mask), self.dtype)

    def view(self, dtype: DTypeLike) -> "Value":
        """The same bits."""
        lanes = self.lanes * self.dtype.itemsize // np.dtype(dtype).itemsize
        return Value(BUILDER.get().bitcast(self.ir, llvm_type(dtype, lanes)), np.dtype(dtype))

    def astype(self, dtype: DTypeLike) -> "Value":
        """As C casts. A float that does not fit the integer type gives an undefined value."""
        old, new = self.dtype, np.dtype(dtype)
        if old.kind == new.kind == "f":
            cast = "fpext" if new.itemsize > old.itemsize else "fptrunc"
        elif "f" in (old.kind, new.kind):
            cast = {"if": "sitofp", "uf": "uitofp", "bf": "uitofp", "fi": "fptosi", "fu": "fptoui"}[old.kind + new.kind]
        elif new.itemsize < old.itemsize:
            cast = "trunc"
        else:
            cast = "sext" if old.kind == "i" else "zext"
        wanted = llvm_type(new, self.lanes)
        return Value(self.ir if wanted == self.ir.type else getattr(BUILDER.get(), cast)(self.ir, wanted), new)

    def __add__(self, other: "Value | float") -> "Value":
        return self._emit(other, "add", "add", "fadd")

    def __sub__(self, other: "Value | float") -> "Value":
        return self._emit(other, "sub", "sub", "fsub")

    def __mul__(self, other: "Value | float") -> "Value":
        return self._emit(other, "mul", "mul", "fmul")

    def __truediv__(self, other: "Value | float") -> "Value":
        """Integers are rounded toward zero."""
        return self._emit(other, "sdiv", "udiv", "fdiv")

    def __and__(self, other: "Value | int") -> "Value":
        return self._emit(other, "and_", "and_")

    def __or__(self, other: "Value | int") -> "Value":
        return self._emit(other, "or_", "or_")

    def __xor__(self, other: "Value | int") -> "Value":
        return self._emit(other, "xor", "xor")

    def __lshift__(self, other: "Value | int") -> "Value":
        return self._emit(other, "shl", "shl")

    def __rshift__(self, other: "Value | int") -> "Value":
        return self._emit(other, "ashr", "lshr")

    def __neg__(self) -> "Value":
        return Value(BUILDER.get().fneg(self.ir), self.dtype) if self.dtype.kind == "f" else self.like(0) - self

    def __abs__(self) -> "Value":
        return self.call("fabs") if self.dtype.kind == "f" else self.maximum(-self)

    def __lt__(self, other: "Value | float") -> "Value":
        return self._compare("<", other)

    def __le__(self, other: "Value | float") -> "Value":
        return self._compare("<=", other)

    def __gt__(self, other: "Value | float") -> "Value":
        return self._compare(">", other)

    def __ge__(self, other: "Value | float") -> "Value":
        return self._compare(">=", other)

    def equals(self, other: "Value | float") -> "Value":
        return self._compare("==", other)

    def choose(self, if_true: "Value", if_false: "Value | float") -> "Value":
        return Value(BUILDER.get().select(self.ir, if_true.ir, if_true.like(if_false).ir), if_true.dtype)

    def maximum(self, other: "Value | float") -> "Value":
        """Gives `self` where either is NaN, as does `minimum`."""
        bound = self.like(other)
        return (bound > self).choose(bound, self)

    def minimum(self, other: "Value | float") -> "Value":
        bound = self.like(other)
        return (bound < self).choose(bound, self)

    def clamp(self, low: "Value | float", high: "Value | float") -> "Value":
        return self.maximum(low).minimum(high)

    def times_plus(self, factor: "Value | float", term: "Value | float") -> "Value":
        """With one rounding where the processor has the instruction."""
        return self.call("fmuladd", factor, term)

    def call(self, name: str, *others: "Value | float") -> "Value":
        """One of LLVM's functions whose operands and result all have this type, such as `rint`."""
        name, operands = f"llvm.{name}.{type_name(self.ir.type)}", (self.like(other).ir for other in others)
        return Value(call_llvm(name, self.ir.type, self.ir, *operands), self.dtype)

    def fold(self, combine: Any) -> "Value":
        """One number from all lanes, by halves."""
        if self.lanes == 1:
            return self.lane(0)
        half = self.lanes // 2
        folded: Value = combine(self.pick(range(half)), self.pick(range(half, self.lanes)))
        return folded.fold(combine)

    def _emit(self, other: "Value | float", signed: str, unsigned: str, real: str = "") -> "Value":
        instruction = {"i": signed, "f": real}.get(self.dtype.kind, unsigned)
        return Value(getattr(BUILDER.get(), instruction)(self.ir, self.like(other).ir), self.dtype)

    def _compare(self, operator: str, other: "Value | float") -> "Value":
        compare = {"i": "icmp_signed", "f": "fcmp_ordered"}.get(self.dtype.kind, "icmp_unsigned")
        return Value(getattr(BUILDER.get(), compare)(operator, self.ir, self.like(other).ir), np.dtype(np.bool_))


def instruction(name: str, dtype: DTypeLike, lanes: int, *operands: Value) -> Value:
    """One processor's own, by LLVM's name for it."""
    return Value(call_llvm(f"llvm.{name}", llvm_type(dtype, lanes), *(value.ir for value in operands)), np.dtype(dtype))


def joined(vectors: Sequence[Value]) -> Value:
    """End to end. Their number is a power of two."""
    if len(vectors) == 1:
        return vectors[0]
    first, second = joined(vectors[: len(vectors) // 2]), joined(vectors[len(vectors) // 2 :])
    return first.pick(range(2 * first.lanes), second)


def pieces(vector: Value, lanes: int) -> list[Value]:
    return [vector.pick(range(start, start + lanes)) for start in range(0, vector.lanes, lanes)]
