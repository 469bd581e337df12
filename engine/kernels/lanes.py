"""Writing LLVM's vector instructions as Python expressions, inside a numba intrinsic.

An operator on `Lanes` computes nothing: it emits the instruction that will. LLVM splits a vector that is wider than
the processor's, so the same code serves AVX-512, AVX2 and NEON.
"""

from dataclasses import dataclass
from typing import Any

from llvmlite import ir
from numba.core import cgutils

LANES = 16

I8, I16, I32, I64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))
F32, F64 = ir.FloatType(), ir.DoubleType()


@dataclass(frozen=True)
class Lanes:
    """Sixteen values. Integers are signed and wrap around."""

    builder: Any
    value: Any

    @classmethod
    def splat(cls, builder: Any, scalar: Any) -> "Lanes":
        blank = ir.VectorType(scalar.type, LANES)(ir.Undefined)
        first = builder.insert_element(blank, scalar, I32(0))
        return cls(builder, builder.shuffle_vector(first, blank, ir.VectorType(I32, LANES)(None)))

    @property
    def element(self) -> Any:
        return self.value.type.element

    @property
    def is_float(self) -> bool:
        return self.element in (F32, F64)

    def like(self, other: "Lanes | float") -> "Lanes":
        vector = self.value.type
        return other if isinstance(other, Lanes) else Lanes(self.builder, vector([other] * vector.count))

    def __add__(self, other: "Lanes | float") -> "Lanes":
        return self._emit("fadd" if self.is_float else "add", other)

    def __mul__(self, other: "Lanes | float") -> "Lanes":
        return self._emit("fmul" if self.is_float else "mul", other)

    def __and__(self, other: "Lanes | int") -> "Lanes":
        return self._emit("and_", other)

    def __lshift__(self, other: "Lanes | int") -> "Lanes":
        return self._emit("shl", other)

    def __rshift__(self, other: "Lanes | int") -> "Lanes":
        return self._emit("ashr", other)

    def shift_right_unsigned(self, other: "Lanes") -> "Lanes":
        return self._emit("lshr", other)

    def split(self) -> tuple["Lanes", "Lanes"]:
        """The even and the odd int32s, widened where they lie, which is how x86 multiplies into 64 bits."""
        builder, pairs = self.builder, ir.VectorType(I64, LANES // 2)
        swapped = builder.shuffle_vector(self.value, self.value, self.value.type([lane ^ 1 for lane in range(LANES)]))
        even, odd = ((Lanes(builder, builder.bitcast(value, pairs)) << 32) >> 32 for value in (self.value, swapped))
        return even, odd

    @staticmethod
    def join(even: "Lanes", even_half: int, odd: "Lanes", odd_half: int) -> "Lanes":
        """Undoes `split`, keeping the low (0) or the high (1) half of each value."""
        builder, narrow = even.builder, ir.VectorType(I32, LANES)
        order = [index for lane in range(0, LANES, 2) for index in (lane + even_half, LANES + lane + odd_half)]
        halves = (builder.bitcast(wide.value, narrow) for wide in (even, odd))
        return Lanes(builder, builder.shuffle_vector(*halves, narrow(order)))

    def multiply_pairs(self, other: "Lanes") -> "Lanes":
        """Each int32 holds two int16s: the sum of their two products. LLVM knows this as x86's pmaddwd."""
        builder, halves, wide = self.builder, ir.VectorType(I16, 2 * LANES), ir.VectorType(I32, 2 * LANES)
        products = builder.mul(*(builder.sext(builder.bitcast(x.value, halves), wide) for x in (self, other)))
        orders = (self.value.type(list(range(first, 2 * LANES, 2))) for first in (0, 1))
        return Lanes(builder, builder.add(*(builder.shuffle_vector(products, products, order) for order in orders)))

    def __lt__(self, other: "Lanes | float") -> "Lanes":
        return self._compare("<", other)

    def __gt__(self, other: "Lanes | float") -> "Lanes":
        return self._compare(">", other)

    def choose(self, if_true: "Lanes", if_false: "Lanes | float") -> "Lanes":
        return Lanes(self.builder, self.builder.select(self.value, if_true.value, if_true.like(if_false).value))

    def clamp(self, low: "Lanes | float", high: "Lanes | float") -> "Lanes":
        """NaN stays NaN."""
        raised = (self < low).choose(self.like(low), self)
        return (raised > high).choose(self.like(high), raised)

    def convert(self, instruction: str, element: Any) -> "Lanes":
        """By one of LLVM's casts: sext, zext, trunc, sitofp, fptosi or bitcast."""
        return Lanes(self.builder, getattr(self.builder, instruction)(self.value, ir.VectorType(element, LANES)))

    def call(self, name: str, *others: "Lanes") -> "Lanes":
        """One of LLVM's own functions, whose result has this type."""
        name = name.format(type=_type_name(self.value.type))
        return Lanes(self.builder, _call(self.builder, name, self.value.type, self.value, *(o.value for o in others)))

    def _emit(self, instruction: str, other: "Lanes | float") -> "Lanes":
        return Lanes(self.builder, getattr(self.builder, instruction)(self.value, self.like(other).value))

    def _compare(self, operator: str, other: "Lanes | float") -> "Lanes":
        compare = self.builder.fcmp_ordered if self.is_float else self.builder.icmp_signed
        return Lanes(self.builder, compare(operator, self.value, self.like(other).value))


@dataclass(frozen=True)
class Memory:
    """A place in an array. Nothing checks bounds, and nothing needs alignment."""

    builder: Any
    pointer: Any
    element: Any

    @classmethod
    def of(cls, context: Any, builder: Any, array_type: Any, array: Any) -> "Memory":
        data = context.make_array(array_type)(context, builder, array).data
        return cls(builder, data, context.get_data_type(array_type.dtype))

    def __add__(self, offset: Any) -> "Memory":
        index = I64(offset) if isinstance(offset, int) else offset
        return Memory(self.builder, self.builder.gep(self.pointer, [index]), self.element)

    def scalar(self, element: Any = None) -> Any:
        return self.builder.load(self._as(element or self.element), align=1)

    def splat(self, element: Any = None) -> Lanes:
        return Lanes.splat(self.builder, self.scalar(element))

    def load(self, element: Any = None) -> Lanes:
        return Lanes(self.builder, self.scalar(ir.VectorType(element or self.element, LANES)))

    def store(self, lanes: Lanes) -> None:
        self.builder.store(lanes.value, self._as(lanes.value.type), align=1)

    def store_first(self, lanes: Lanes, count: Any) -> None:
        builder, vector = self.builder, lanes.value.type
        wanted = Lanes(builder, ir.VectorType(I32, LANES)(list(range(LANES))))
        mask = wanted < Lanes.splat(builder, builder.trunc(count, I32))
        name = f"llvm.masked.store.{_type_name(vector)}.p0"
        _call(builder, name, ir.VoidType(), lanes.value, self._as(vector), I32(1), mask.value)

    def _as(self, element: Any) -> Any:
        return self.builder.bitcast(self.pointer, element.as_pointer())


def _type_name(vector: Any) -> str:
    return f"v{vector.count}{vector.element.intrinsic_name}"


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)
