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
_IN_FLOAT = {"BROADCAST_TO": 2, "FLOOR_DIV": 2, "TRANSPOSE_CONV": 3}


def op_version(node: Node, tensors: Sequence[Tensor], target: Target) -> int:
    inputs = [tensors[tensor] for tensor in node.inputs if tensor != OMITTED]
    return max(node.version, *_demands(node, inputs, [tensors[tensor] for tensor in node.outputs], target), 1)


def _demands(node: Node, inputs: list[Tensor], outputs: list[Tensor], target: Target) -> Iterator[int]:
    op, attrs = node.op, node.attrs
    types = [tensor.dtype.name for tensor in (*outputs, *inputs) if tensor.quantization]
    rank = max((len(tensor.shape) for tensor in inputs), default=0)
    entry = target.settings["ops"].get(op, {})
    by_type = {"int8": entry.get("int8", 1), "int16": entry.get("int16", 1)}
    yield by_type.get(types[0], 1) if types else _IN_FLOAT.get(op, 1)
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
