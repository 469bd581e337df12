"""Into and out of NNIE's number formats. Between the two, a layer is its ordinary float op."""

from ruyi.engine.graph.logarithmic import FixedPoint, LogQuantization
from ruyi.engine.ops.context import Kernel, OpContext
from ruyi.engine.ops.operands import require_types
from ruyi.engine.ops.registry import op


@op("NNIE_ENCODE")
def encode(context: OpContext) -> Kernel:
    source, output = context.input(0), context.output
    codes = output.quantization
    known = output.dtype == codes.dtype if isinstance(codes, LogQuantization) else isinstance(codes, FixedPoint)
    require_types(context, known)
    return lambda values: output.from_real(source.to_real(values))


@op("NNIE_DECODE")
def decode(context: OpContext) -> Kernel:
    source = context.input(0)
    require_types(context, not isinstance(codes := source.quantization, LogQuantization) or source.dtype == codes.dtype)
    return source.to_real
