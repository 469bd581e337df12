"""The lowest version of an op that a runtime needs for a node, so that an older one refuses it by name."""

from collections.abc import Iterator, Sequence

from ruyi.engine.graph import OMITTED, Node, Tensor
from ruyi.engine.mapper.optimize.activations import has_activation
from ruyi.engine.mapper.target import Target

_BEYOND_FOUR_DIMENSIONS = {
    "DIV": 2,
    "MAXIMUM": 3,
    "MINIMUM": 3,
    "PAD": 4,
    "PADV2": 4,
    "SLICE": 5,
    "STRIDED_SLICE": 4,
    "SUB": 3,
    "TRANSPOSE": 4,
}
_WITH_ATTRIBUTE = {
    "FULLY_CONNECTED": {"keep_num_dims": 5},
    "GATHER": {"batch_dims": 5},
    "RESIZE_BILINEAR": {"half_pixel_centers": 3},
    "RESIZE_NEAREST_NEIGHBOR": {"half_pixel_centers": 3, "align_corners": 3},
    "STRIDED_SLICE": {"ellipsis_mask": 6, "new_axis_mask": 6, "offset": 8},
}
_LOWEST = {"BROADCAST_TO": 2, "TRANSPOSE_CONV": 3}
_BY_TYPE = {
    "bool": {"ARG_MAX": 3, "ARG_MIN": 3, "FILL": 2, "GATHER": 3, "GATHER_ND": 5, "PAD": 5, "PADV2": 5, "REVERSE_V2": 2,
             "STRIDED_SLICE": 3, "TRANSPOSE": 3, "UNPACK": 3},
    "float16": {"ADD": 6, "BROADCAST_TO": 5, "CONCATENATION": 6, "COS": 2, "DEQUANTIZE": 3, "DYNAMIC_UPDATE_SLICE": 3,
                "FILL": 4, "GELU": 3, "GREATER": 3, "MUL": 8, "SIN": 2, "SLICE": 8, "SOFTMAX": 4, "TRANSPOSE": 9,
                "UNPACK": 5},
    "float32": {"FLOOR_DIV": 2},
    "int8": {"FILL": 3, "FLOOR_DIV": 3, "FLOOR_MOD": 2, "SPARSE_TO_DENSE": 3, "TILE": 3},
    "int16": {"ABS": 4, "ADD": 5, "DYNAMIC_UPDATE_SLICE": 4, "FILL": 3, "FLOOR_DIV": 3, "FLOOR_MOD": 2, "MUL": 7},
    "int32": {"ABS": 5, "SIGN": 2, "SPLIT": 3},
    "int64": {"ADD": 4, "MUL": 5, "RANGE": 2, "SPARSE_TO_DENSE": 2, "SUB": 4},
    "uint8": {"ABS": 2, "RELU": 2, "SPARSE_TO_DENSE": 3, "UNPACK": 2},
    "uint32": {"CONCATENATION": 4, "MUL": 7, "PACK": 4, "SLICE": 6, "STRIDED_SLICE": 7},
}  # fmt: skip
"""For values that are not quantized. The target has the versions for those that are."""
_FLOAT_WITH_CHANNEL_SCALES = {"CONV_2D": 5, "DEPTHWISE_CONV_2D": 6, "DEQUANTIZE": 5, "FULLY_CONNECTED": 12}
_CAST_BY_TYPE = {"uint32": 2, "int8": 3, "uint16": 4, "float16": 5, "float64": 5}
_VALUES_INPUT = {"FILL": 1, "SELECT": 1, "SELECT_V2": 1, "SPARSE_TO_DENSE": 2, "SPLIT": 1}


def op_version(node: Node, tensors: Sequence[Tensor], target: Target) -> int:
    inputs = [tensors[tensor] for tensor in node.inputs if tensor != OMITTED]
    return max(node.version, *_demands(node, inputs, [tensors[tensor] for tensor in node.outputs], target), 1)


def _demands(node: Node, inputs: list[Tensor], outputs: list[Tensor], target: Target) -> Iterator[int]:
    op, attrs = node.op, node.attrs
    types = [tensor.dtype.name for tensor in (*outputs, *inputs) if tensor.quantization]
    rank = max((len(tensor.shape) for tensor in inputs), default=0)
    entry = target.settings["ops"].get(op, {})
    by_type = {"int8": entry.get("int8", 1), "int16": entry.get("int16", 1)}
    plain = "".join(tensor.dtype.name for tensor in inputs[_VALUES_INPUT.get(op, 0) :][:1] if not tensor.quantization)
    yield by_type.get(types[0] if types else plain, 1)
    yield from (_LOWEST.get(op, 1), _BY_TYPE.get(plain, {}).get(op, 1))
    if outputs and not outputs[0].quantization and any(t.quantization and t.quantization.per_channel for t in inputs):
        yield _FLOAT_WITH_CHANNEL_SCALES.get(op, 1)
    if op == "CAST":
        yield from (_CAST_BY_TYPE.get(tensor.dtype.name, 1) for tensor in (*inputs, *outputs))
    if (op == "WHERE" and plain != "bool") or (op == "DYNAMIC_UPDATE_SLICE" and inputs[-1].dtype.name == "int64"):
        yield 2
    if (op in {"SPACE_TO_BATCH_ND", "BATCH_TO_SPACE_ND"} and rank != 4) or (op == "SELECT" and rank == 5):
        yield 3
    yield from (version for name, version in _WITH_ATTRIBUTE.get(op, {}).items() if attrs.get(name))
    if rank > 4:
        yield 6 if op == "TRANSPOSE" and rank > 5 else _BEYOND_FOUR_DIMENSIONS.get(op, 1)
    if op == "QUANTIZE" and outputs[0].dtype.name == "int16":
        yield 2
    if op == "DEQUANTIZE" and types:
        yield 3 if types[0] == "int16" else 2
    if op == "DEPTHWISE_CONV_2D" and (attrs.get("dilation_h_factor", 1), attrs.get("dilation_w_factor", 1)) != (1, 1):
        yield 2
    if op == "TRANSPOSE_CONV" and has_activation(node):
        yield 4
    if op == "MUL" and len(scales := [t.quantization.scale for t in (*inputs, *outputs) if t.quantization]) == 3:
        yield 3 if scales[0] * scales[1] >= scales[2] else 1
