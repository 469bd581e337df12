"""Ops that change how values are stored."""

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.graph.tensor import PACKED_BITS
from ruyi.engine.kernels.rounding import rescale, round_half_away, truncate_to_int32, wrap_int32
from ruyi.engine.kernels.tables import saturate
from ruyi.engine.ops.context import Kernel, OpContext, OpError, require
from ruyi.engine.ops.in_float import quantize_linear
from ruyi.engine.ops.operands import affine, require_types
from ruyi.engine.ops.registry import op
from ruyi.engine.ops.unary import in_steps

_ORDINARY = 2**30
# Adding this and truncating is C's round. A whole half would also carry 0.49999997 up to 1.
_JUST_UNDER_HALF = np.nextafter(np.float32(0.5), np.float32(0))


@op("QUANTIZE")
def quantize(context: OpContext) -> Kernel:
    source, output = context.input(0), context.output
    require_types(context, source.dtype.kind in "fiu" and output.dtype.kind in "iu")
    if output.quantization is None:
        raise OpError(f"its output '{output.name}' has no scale")
    if context.profile.in_float and not output.quantization.per_channel:
        affine(output)
        return lambda values: quantize_linear(source.to_real(values), output)
    if source.dtype.kind != "f":
        ratio = float(affine(source)[0]) / float(affine(output)[0])
        return in_steps(context, lambda steps: rescale(steps, ratio))
    if output.quantization.per_channel:
        return output.from_real
    (scale, zero_point), limits = affine(output), np.iinfo(output.dtype)

    def kernel(values: Array) -> Array:
        steps = values / scale
        if steps.size and steps.min() > -_ORDINARY and steps.max() < _ORDINARY:
            codes = (steps + np.copysign(_JUST_UNDER_HALF, steps)).astype(np.int32) + zero_point
            return np.asarray(codes.clip(limits.min, limits.max)).astype(output.dtype)
        # What overflows an int32 wraps in the runtimes, as it does here.
        return saturate(wrap_int32(truncate_to_int32(round_half_away(steps)) + zero_point), output.dtype)

    return kernel


@op("DEQUANTIZE")
def dequantize(context: OpContext) -> Kernel:
    source = context.input(0)
    require_types(context, context.output.dtype == np.float32)
    if source.storage == "BFLOAT16":
        return _from_bfloat16
    require(source.dtype.kind == "f" or source.quantization, f"its input '{source.name}' has no scale")
    return source.to_real


def _from_bfloat16(values: Array) -> Array:
    return (values.astype(np.uint32) << 16).view(np.float32)


@op("CAST")
def cast(context: OpContext) -> Kernel:
    """Converts the stored values, and ignores quantization."""
    source, output = context.input(0), context.output
    require_types(
        context,
        source.storage in {None, "BFLOAT16", *PACKED_BITS} and not source.is_blockwise and output.storage is None,
    )

    def kernel(values: Array) -> Array:
        if source.storage == "BFLOAT16":
            values = _from_bfloat16(values)
        return (values if output.dtype.kind == "c" else values.real).astype(output.dtype)

    return kernel


@op("FAKE_QUANT")
def fake_quantize(context: OpContext) -> Kernel:
    require_types(context, context.input(0).dtype == np.float32)
    attrs = context.attrs
    low, high, bits = np.float32(attrs.get("min", -6)), np.float32(attrs.get("max", 6)), attrs.get("num_bits", 8)
    require(low < high and 2 <= bits <= 16, f"{bits} bits from {low} to {high} is not a quantization")
    first, last = int(attrs.get("narrow_range", False)), 2**bits - 1
    scale = (high - low) / (last - first)
    # The range moves until zero is one of its steps.
    zero_point = round_half_away(np.clip(first - low / scale, first, last))
    low, high = (first - zero_point) * scale, (last - zero_point) * scale
    return lambda values: round_half_away((values.clip(low, high) - low) * (1 / scale)) * scale + low
