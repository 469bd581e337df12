"""Small ops that the Caffe and ONNX readers need and TFLite lacks."""

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.ops.context import Kernel, OpContext, OpError
from ruyi.engine.ops.registry import op
from ruyi.engine.ops.unary import real_function

# Abramowitz and Stegun 7.1.26, which is within 1.5e-7.
_ERF_SLOPE = 0.3275911
_ERF_POLYNOMIAL = (1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592, 0)


@op("ERF")
def erf(ctx: OpContext) -> Kernel:
    def function(values: Array) -> Array:
        distance = np.abs(values, dtype=np.float64)
        tail = np.polyval(_ERF_POLYNOMIAL, 1 / (1 + _ERF_SLOPE * distance)) * np.exp(-distance * distance)
        return np.asarray(np.copysign(1 - tail, values), values.dtype)

    return real_function(ctx, function)


@op("NARROW")
def narrow(ctx: OpContext) -> Kernel:
    """Rounds to a type such as float16, float8 or int4, whose values stay in a wider one."""
    from ruyi.engine.kernels.narrow import narrowed  # Its library is slow to load.

    return lambda values: narrowed(values, ctx.attrs["to"], ctx.attrs["saturate"], ctx.attrs["round_mode"])


@op("INVALID_LAYER")
def invalid_layer(ctx: OpContext) -> Kernel:
    """Known to the resolver, so that a faulty Concat is not reported as if Concat were unsupported."""
    raise OpError("its parameters do not fit the shapes of its inputs")
