"""Into and out of NNIE's number formats. Between the two, a layer is its ordinary float op."""

from ruyi.engine.graph.logarithmic import FixedPoint, LogQuantization
from ruyi.engine.kernels import logarithmic
from ruyi.engine.ops.context import Kernel, OpContext
from ruyi.engine.ops.operands import require_types
from ruyi.engine.ops.registry import op


@op("NNIE_ENCODE")
def encode(context: OpContext) -> Kernel:
    source, codes = context.input(0), context.output.quantization
    if isinstance(codes, LogQuantization):
        return lambda values: logarithmic.encode(source.to_real(values), codes)
    require_types(context, isinstance(codes, FixedPoint))
    return lambda values: logarithmic.to_20_12(source.to_real(values))


@op("NNIE_DECODE")
def decode(context: OpContext) -> Kernel:
    source = context.input(0)
    if not isinstance(codes := source.quantization, LogQuantization):
        return source.to_real
    require_types(context, source.dtype == codes.dtype)
    return lambda stored: logarithmic.decode(stored, codes)
