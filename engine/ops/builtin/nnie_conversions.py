"""Into and out of NNIE's number formats. Between the two, a layer is its ordinary float op."""

import numpy as np

from ruyi.engine.ops.context import Kernel, OpContext, require
from ruyi.engine.ops.resolver import op


@op("NNIE_ENCODE")
def encode(context: OpContext) -> Kernel:
    source, result = context.input(0), context.output
    require(result.quantization is not None, f"'{result.name}' has no number format")
    return lambda values: result.from_real(source.to_real(values))


@op("NNIE_DECODE")
def decode(context: OpContext) -> Kernel:
    require(context.output.dtype == np.float32, f"'{context.output.name}' must be float32")
    return context.input(0).to_real
