"""What TFLite Micro's portable kernels demand of scales and zero points."""

import math
from collections.abc import Iterator, Mapping

from ruyi.engine.graph import Node, Quantization, Tensor
from ruyi.engine.graph.traits import FIXED_RANGE, WEIGHTED
from ruyi.engine.support.phrases import phrase

_COMPARISONS = frozenset({"EQUAL", "NOT_EQUAL", "GREATER", "GREATER_EQUAL", "LESS", "LESS_EQUAL"})
_NEEDING_SCALES = frozenset(
    {"ABS", "ADD", "DIV", "LOGISTIC", "LOG_SOFTMAX", "RSQRT", "SOFTMAX", "SQUARED_DIFFERENCE", "SUB", *WEIGHTED}
)
_SYMMETRIC_IN_16_BITS = frozenset(
    {
        "ABS",
        "BATCH_MATMUL",
        "CONCATENATION",
        "LOGISTIC",
        "MUL",
        "RELU",
        "RSQRT",
        "SOFTMAX",
        "SQUARED_DIFFERENCE",
        "TANH",
    }
)
_SCALE_TOLERANCES = {
    "AVERAGE_POOL_2D": 1e-6,
    "MAX_POOL_2D": 1e-6,
    "CONCATENATION": 0.0,
    "REDUCE_MAX": 0.0,
    "REDUCE_MIN": 0.0,
}
"""The ops whose output must be quantized as their input is."""
_SQUASHING = frozenset({"LOGISTIC", "SOFTMAX", "TANH"})
_HEADROOM_BITS = {"int8": 20, "int16": 15}
"""By which a sum's terms are shifted left."""
_NONE = Quantization.of(0.0)
"""What the runtime reads where a tensor has no quantization."""


def scale_faults(node: Node, inputs: Mapping[int, Tensor], output: Tensor) -> Iterator[str]:
    """Each follows the op's name."""
    op, values = node.op, [tensor for tensor in inputs.values() if tensor.type_name in {"int8", "int16"}]
    if op == "QUANTIZE" and (output.quantization is None or output.quantization.per_channel):
        yield phrase("needs an output with one scale")
    if not values:
        return
    kind, given, result = (
        values[0].type_name,
        [one.quantization or _NONE for one in values],
        output.quantization or _NONE,
    )
    is_plain = (op == "ABS" and kind == "int16" and not values[0].quantization) or output.dtype.kind == "f"
    if op in _NEEDING_SCALES and not is_plain and not all(one.quantization for one in (*values, output)):
        yield phrase("has an {0} tensor without a scale", kind)
        return
    if op in _COMPARISONS and kind == "int8" and not all(0 < one.scale < 1 for one in given):
        yield phrase("needs inputs with scales between 0 and 1")
    if op in _SYMMETRIC_IN_16_BITS and kind == "int16" and any(one.zero_point for one in (*given, result)):
        yield phrase("needs zero points of 0 in int16")
    if op in _SCALE_TOLERANCES and (op != "CONCATENATION" or kind == "int8"):
        tolerance = _SCALE_TOLERANCES[op]
        if any(abs(one.scale - result.scale) > tolerance or one.zero_point != result.zero_point for one in given):
            yield phrase("needs its output to have its input's scale and zero point")
    if (
        op == "PADV2"
        and kind == "int8"
        and (given[-1].scale, given[-1].zero_point) != (result.scale, result.zero_point)
    ):
        yield phrase("needs its pad value to have its output's scale and zero point")
    if op in {"ADD", "SUB"} and 2 * max(one.scale for one in given) >= result.scale * 2 ** _HEADROOM_BITS[kind]:
        yield phrase("has an output scale that is too small beside its inputs'")
    if op == "EMBEDDING_LOOKUP" and output.dtype.kind == "f" and given[0].zero_point:
        yield phrase("needs a table with a zero point of 0")
    yield from _fixed_range(op, kind, output, result)


def _fixed_range(op: str, kind: str, output: Tensor, result: Quantization) -> Iterator[str]:
    wanted = ""
    if op in _SQUASHING and kind == "int16":
        wanted = "" if math.isclose(result.scale, 2**-15, rel_tol=1e-3) else phrase("scale {0}", "1/32768")
    elif op == "SOFTMAX" and output.type_name == "int16":
        if result.zero_point != -32768 or not math.isclose(result.scale, 2**-16, rel_tol=1e-3):
            wanted = phrase("scale {0} and ", "1/65536") + phrase("zero point {0}", -32768)
    elif op in FIXED_RANGE and op != "TANH" and output.type_name == "int8":
        # The runtime checks nothing of a TANH's output, and only the zero point of a LOGISTIC's.
        scale, zero_point = None if op == "LOGISTIC" else FIXED_RANGE[op].scale, FIXED_RANGE[op].zero_point
        if result.zero_point != zero_point or scale not in {None, result.scale}:
            wanted = ("" if scale is None else phrase("scale {0} and ", scale)) + phrase("zero point {0}", zero_point)
    if wanted:
        yield phrase("needs an output with {0}", wanted)
