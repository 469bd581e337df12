"""The mistakes by which a program reads a right tensor wrongly."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ruyi.engine.analysis.board import arrangements, limits
from ruyi.engine.analysis.board.checks import LayerCheck
from ruyi.engine.graph import Array, Graph, Tensor
from ruyi.engine.graph.quantization import are_codes, flip_sign
from ruyi.engine.graph.spans import dequantized_from
from ruyi.engine.support.phrases import phrase

MISREADINGS = frozenset({"layout", "not-dequantized", "output-order", "stride", "zero-point"})
_FIRST_VALUES = 4
_CLEAR_STEPS = 16


@dataclass(frozen=True, eq=False)
class Misreading:
    cause: str
    description: str
    """Goes on from "the tensor"."""
    values: Array
    """The board's real values with the mistake reversed; NaN for those that it lost."""


def misreadings(graph: Graph, check: LayerCheck, others: Sequence[LayerCheck]) -> Iterator[Misreading]:
    """`others` are all the tensors that were checked."""
    source = dequantized_from(graph, check.index)
    yield from _of_floats(graph.tensors[source], check.written if source == check.index else check.values)
    yield from _of_integers(check)
    for other in others if check.index in graph.outputs else ():
        if other.index in graph.outputs and other is not check and other.actual.size == check.actual.size:
            same_type = other.actual.dtype == check.actual.dtype and not other.is_out_of_range
            for real in (other.values, *([check.tensor.to_real(other.actual)] if same_type else [])):
                moved = other.tensor.to_source(real).reshape(check.tensor.to_source(check.actual).shape)
                words = phrase("was filed as the output '{0}', and holds another's values", other.tensor.name)
                yield Misreading("output-order", words, check.tensor.from_source(moved))
    yield from _of_scales(graph, check)
    yield from _of_places(check) if np.isfinite(check.values).all() else ()


def _of_floats(tensor: Tensor, written: Array | None) -> Iterator[Misreading]:
    """What an application made of a quantized tensor."""
    quantization = tensor.quantization
    if written is None or quantization is None or quantization.per_channel or not np.isfinite(written).all():
        return
    scale, zero, own = quantization.scale, quantization.zero_point, quantization.describe()

    def wrapped(integers: Array) -> Array:
        return tensor.to_real(np.rint(np.clip(integers, -(2**31), 2**31)).astype(np.int64).astype(tensor.dtype))

    if are_codes(written):
        words = phrase("holds its stored {0} values as if they were real ones, without the {1}", tensor.type_name, own)
        yield Misreading("not-dequantized", words, wrapped(written))
        words = phrase("holds its stored values less the zero point, without the scale {0:.6g}", scale)
        yield Misreading("not-dequantized", words, written * scale)
    for times, mistake in ((1, phrase("left out")), (2, phrase("added where it must be subtracted"))):
        words = phrase("was dequantized with its zero point {0} {1}", zero, mistake)
        yield Misreading("zero-point", words, written - times * zero * scale)
    other = "uint8" if tensor.dtype == np.int8 else "int8"
    words = phrase("was read as {0}, and is {1}", other, tensor.type_name)
    yield Misreading("zero-point", words, wrapped(written / scale + zero))


def _of_integers(check: LayerCheck) -> Iterator[Misreading]:
    tensor, actual = check.tensor, check.actual
    if check.is_out_of_range:
        return
    if actual.dtype.itemsize > 1:
        swapped = tensor.to_real(actual.byteswap())
        if np.isfinite(swapped).all():
            yield Misreading("layout", phrase("has the bytes of each value in the other order"), swapped)
    elif actual.dtype.kind in "iu":
        yield Misreading(
            "zero-point", phrase("has the top bit of each byte flipped"), tensor.to_real(flip_sign(actual))
        )
    if tensor.quantization is not None and check.step:
        inside = np.where(tensor.quantization.saturated(actual), np.nan, check.values)
        for steps in {128, abs(tensor.quantization.zero_point)} - {0}:
            for shift in (steps, -steps):
                yield Misreading("zero-point", phrase("is off by {0:+} steps", shift), inside - shift * check.step)


def _of_scales(graph: Graph, check: LayerCheck) -> Iterator[Misreading]:
    values, is_output = check.values if check.written is None else check.written, check.index in graph.outputs
    if not (check.expected.std() > 0 and np.isfinite(values).all() and np.isfinite(check.expected).all()):
        return
    gain, offset = (float(n) for n in np.polyfit(check.expected.reshape(-1), values.reshape(-1).astype(np.float64), 1))
    if gain <= 0:
        return
    power, restored = round(math.log2(gain)), (values - offset) / gain
    is_shift = abs(power) >= (1 if is_output else limits.SMALLEST_SHIFT)
    # One large value that is clipped fits as well.
    if is_shift and (not check.step or np.count_nonzero(np.abs(check.expected) > _CLEAR_STEPS * check.step) > 1):
        yield Misreading("zero-point", phrase("is 2^{0} times too large", power), values / 2.0**power)
    if not check.step and are_codes(values):
        words = phrase(
            "holds integers that were never dequantized (scale {0:.4g}, zero point {1:.0f})", 1 / gain, offset
        )
        yield Misreading("not-dequantized", words, restored)
    # A line goes through any two values.
    if not is_output or np.unique(values).size <= 2:
        return
    if not check.step:
        shift = float(np.mean(values - check.expected))
        yield Misreading("zero-point", phrase("is off by {0:+.4g} throughout", shift), values - shift)
    if _is_off_its_steps(check) and check.tensor.quantization:
        scale, zero = check.step * gain, check.tensor.quantization.zero_point - offset / (check.step * gain)
        words = phrase(
            "was dequantized with scale {0:.4g} and zero point {1:.0f}, and has {2}",
            *(scale, zero, check.tensor.quantization.describe()),
        )
        yield Misreading("zero-point", words, restored)


def _is_off_its_steps(check: LayerCheck) -> bool:
    stored = check.tensor.to_real(check.actual)
    return check.written is not None and not np.allclose(check.written, stored, 0, limits.ALIKE * check.step)


def _of_places(check: LayerCheck) -> Iterator[Misreading]:
    tensor = check.tensor
    stored, wanted = np.ascontiguousarray(tensor.to_source(check.values)).reshape(-1), tensor.to_source(check.expected)
    # The first row is right under any stride, and no layout changes the spread: both spare the search.
    first = min(_FIRST_VALUES, wanted.shape[-1] if wanted.ndim else 1)
    same_start = np.allclose(stored[:first], wanted.reshape(-1)[:first], limits.ALIKE, 2 * check.step)
    same_spread = np.isclose(stored.std(), wanted.std(), limits.ALIKE)
    for search, likely in (
        (arrangements.layouts(wanted.shape), same_spread),
        (arrangements.strides(wanted, stored), same_start),
    ):
        for arrangement in search if likely else ():
            moved = np.where(arrangement.places == arrangements.ABSENT, np.nan, stored[arrangement.places])
            if np.count_nonzero(np.isfinite(moved)) >= min(limits.FEW_VALUES, moved.size):
                words = phrase("is {0}", arrangement.description)
                yield Misreading(arrangement.cause, words, tensor.from_source(moved))
