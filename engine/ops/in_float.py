"""Quantized ops as ONNX defines them: dequantize, compute in float32, quantize."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ruyi.engine.graph import Array, Tensor
from ruyi.engine.graph.traits import CLAMPS
from ruyi.engine.ops.context import Kernel, OpContext
from ruyi.engine.ops.operands import affine, is_quantized

OPS = frozenset(
    {
        *CLAMPS, "ADD", "AVERAGE_POOL_2D", "HARD_SWISH", "LEAKY_RELU", "LOGISTIC", "MEAN", "MUL", "PRELU", "SOFTMAX",
        "SUB", "SUM", "TANH",
    }
)  # fmt: skip
"""Products of matrices keep their exact integer sums, and ops that only move values do not round."""


def quantize_linear(real: Array, output: Tensor) -> Array:
    """Ties go to even, and what is out of range saturates. NaN gives the lowest value, as in onnxruntime."""
    (scale, zero_point), limits = affine(output), np.iinfo(output.dtype)
    steps = np.asarray(np.divide(real, scale, dtype=np.float32 if output.dtype.itemsize <= 2 else np.float64))
    np.rint(steps, out=steps)
    steps += zero_point
    np.fmax(steps, limits.min, out=steps)
    np.minimum(steps, limits.max, out=steps)
    return steps.astype(output.dtype)


def prepare_by_profile(prepare: Callable[[OpContext], Kernel], ctx: OpContext) -> Kernel:
    """The op's own kernel, or its float kernel between two conversions."""
    if not (ctx.profile.in_float and ctx.outputs and is_quantized(ctx.output) and is_quantized(ctx.input(0))):
        return prepare(ctx)
    output = ctx.output
    compute = prepare(replace(ctx, inputs=tuple(x and _as_float(x) for x in ctx.inputs), outputs=(_as_float(output),)))

    def kernel(*arrays: Array) -> Array:
        real = (
            x.to_real(array) if x and is_quantized(x) else array for x, array in zip(ctx.inputs, arrays, strict=True)
        )
        return quantize_linear(np.asarray(compute(*real)), output)

    return kernel


def _as_float(tensor: Tensor) -> Tensor:
    if not is_quantized(tensor):
        return tensor
    data = None if tensor.data is None else tensor.to_real(tensor.data)
    return replace(tensor, dtype=np.dtype(np.float32), quantization=None, data=data, storage=None)
