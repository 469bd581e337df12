"""How each of the engine's float ops is written in ONNX. One raises ValueError for a form that it cannot write."""

import math
from collections.abc import Callable

import numpy as np
from onnx import helper

from ruyi.engine.formats.onnx import qdq
from ruyi.engine.graph import NCHW, Node
from ruyi.engine.graph.traits import CLAMPS, PADDING, RESHAPING
from ruyi.engine.graph.windows import sliding_window
from ruyi.engine.mapper.onnx.exporter import Exporter, Order, plain

Spelling = Callable[[Exporter, Node], object]
SPELLINGS: dict[str, Spelling] = {}

_SAME_NAME = (
    "Abs", "Add", "Ceil", "Cos", "Div", "Elu", "Erf", "Exp", "Floor", "Log", "Mul", "Neg", "Pow", "Relu", "Round",
    "Sin", "Sqrt", "Sub", "Tanh",
)  # fmt: skip
_ELEMENT_WISE = {
    **{op.upper(): op for op in _SAME_NAME},
    "ADD_N": "Sum",
    "HARD_SWISH": "HardSwish",
    "LOGISTIC": "Sigmoid",
    "MAXIMUM": "Max",
    "MINIMUM": "Min",
    "PRELU": "PRelu",
}
_REDUCTIONS = {"MEAN": "ReduceMean", "REDUCE_MAX": "ReduceMax", "REDUCE_MIN": "ReduceMin", "SUM": "ReduceSum"}


def _spells(*ops: str) -> Callable[[Spelling], Spelling]:
    def register(spelling: Spelling) -> Spelling:
        SPELLINGS.update(dict.fromkeys(ops, spelling))
        return spelling

    return register


def _operands(out: Exporter, node: Node) -> tuple[list[str], Order]:
    order = out.order_of(node)
    return [out.read(tensor, order) for tensor in node.inputs], order


def _first(out: Exporter, node: Node, slot: int = 0) -> tuple[str, Order]:
    """An input, in the order that it is held in."""
    order = out.order_of(node, [node.inputs[slot]])
    return out.read(node.inputs[slot], order), order


@_spells(*_ELEMENT_WISE)
def _element_wise(out: Exporter, node: Node) -> None:
    out.write(node, _ELEMENT_WISE[node.op], *_operands(out, node))


@_spells(*CLAMPS.keys() - {"RELU"})
def _clamp(out: Exporter, node: Node) -> None:
    x, order = _first(out, node)
    out.write(node, "Clip", [x, *map(out.number, CLAMPS[node.op])], order)


@_spells("LEAKY_RELU")
def _leaky_relu(out: Exporter, node: Node) -> None:
    out.write(node, "LeakyRelu", *_operands(out, node), alpha=float(node.attrs.get("alpha", 0)))


@_spells("SQUARE", "SQUARED_DIFFERENCE")
def _square(out: Exporter, node: Node) -> None:
    inputs, order = _operands(out, node)
    x = inputs[0] if node.op == "SQUARE" else out.part(node, "Sub", inputs)
    out.write(node, "Mul", [x, x], order)


@_spells("RSQRT")
def _reciprocal_root(out: Exporter, node: Node) -> None:
    x, order = _first(out, node)
    out.write(node, "Reciprocal", [out.part(node, "Sqrt", [x])], order)


@_spells("GELU")
def _gelu(out: Exporter, node: Node) -> None:
    x, order = _first(out, node)
    if node.attrs.get("approximate"):
        cubic = out.part(node, "Mul", [out.part(node, "Pow", [x, out.number(3)]), out.number(0.044715)])
        inner = out.part(node, "Mul", [out.part(node, "Add", [x, cubic]), out.number(math.sqrt(2 / math.pi))])
        gate = out.part(node, "Tanh", [inner])
    else:
        gate = out.part(node, "Erf", [out.part(node, "Div", [x, out.number(math.sqrt(2))])])
    doubled = out.part(node, "Mul", [x, out.part(node, "Add", [gate, out.number(1)])])
    out.write(node, "Mul", [doubled, out.number(0.5)], order)


@_spells("CAST")
def _cast(out: Exporter, node: Node) -> None:
    to = helper.np_dtype_to_tensor_dtype(out.source.tensors[node.outputs[0]].dtype)
    out.write(node, "Cast", *_operands(out, node), to=to)


@_spells("SOFTMAX", "LOG_SOFTMAX")
def _softmax(out: Exporter, node: Node) -> None:
    x, order = _first(out, node)
    if (beta := node.attrs.get("beta", 1.0)) != 1:
        x = out.part(node, "Mul", [x, out.number(beta)])
    out.write(node, "Softmax" if node.op == "SOFTMAX" else "LogSoftmax", [x], order, axis=order.index(len(order) - 1))


@_spells("L2_NORMALIZATION")
def _normalization(out: Exporter, node: Node) -> None:
    x, order = _first(out, node)
    out.write(node, "LpNormalization", [x], order, axis=order.index(len(order) - 1))


@_spells("LOCAL_RESPONSE_NORMALIZATION")
def _local_response(out: Exporter, node: Node) -> None:
    size, given = 2 * node.attrs["radius"] + 1, node.attrs
    attrs = {"alpha": float(given["alpha"] * size), "beta": float(given["beta"]), "bias": float(given["bias"])}
    out.write(node, "LRN", [out.read(node.inputs[0], NCHW)], NCHW, size=size, **attrs)


@_spells("CONV_2D", "DEPTHWISE_CONV_2D")
def _convolution(out: Exporter, node: Node) -> None:
    source, weights, depthwise = out.shape(node.inputs[0]), out.value(node.inputs[1]), node.op == "DEPTHWISE_CONV_2D"
    window = sliding_window(node.attrs, (source[1], source[2]), (weights.shape[1], weights.shape[2]))
    attrs = {"kernel_shape": window.size, "strides": window.strides, "dilations": window.dilations}
    groups = source[3] if depthwise else source[3] // weights.shape[3]
    inputs = [out.read(node.inputs[0], NCHW), "", out.read(node.inputs[2])]
    written = out.write(node, "Conv", inputs, NCHW, pads=window.before + window.after, group=groups, **attrs)
    qdq.set_weights(out.graph, written, out.source.tensors[node.inputs[1]], depthwise, flat=False)


@_spells("TRANSPOSE_CONV")
def _transposed_convolution(out: Exporter, node: Node) -> None:
    source, result, weights = out.shape(node.inputs[2]), out.shape(node.outputs[0]), out.value(node.inputs[1])
    strides = np.array([node.attrs["stride_h"], node.attrs["stride_w"]])
    excess = (np.array(source[1:3]) - 1) * strides + weights.shape[1:3] - result[1:3]
    cut = np.maximum(excess, 0)
    attrs = {"pads": [*(cut // 2).tolist(), *(cut - cut // 2).tolist()], "output_padding": (cut - excess).tolist()}
    inputs, groups = [out.read(node.inputs[2], NCHW), "", out.read(node.inputs[3])], source[3] // weights.shape[3]
    written = out.write(node, "ConvTranspose", inputs, NCHW, strides=strides.tolist(), group=groups, **attrs)
    qdq.set_weights(out.graph, written, out.source.tensors[node.inputs[1]], depthwise=False, flat=False)


@_spells("FULLY_CONNECTED")
def _fully_connected(out: Exporter, node: Node) -> None:
    x, weights, result = out.read(node.inputs[0]), out.value(node.inputs[1]), out.shape(node.outputs[0])
    if out.shape(node.inputs[0]) != (rows := (*result[:-1], weights.shape[1])):
        x = out.part(node, "Reshape", [x, out.integers(rows)])
    if len(result) == 2:
        out.write(node, "Gemm", [x, out.read(node.inputs[1]), out.read(node.inputs[2])], transB=1)
        return
    written = out.write(node, "MatMul", [x, out.read(node.inputs[1], (1, 0))])
    qdq.set_bias(out.graph, written, out.value(node.inputs[2]))


@_spells("BATCH_MATMUL")
def _matrix_product(out: Exporter, node: Node) -> None:
    def operand(tensor: int, swapped: bool) -> str:
        *batch, rows, columns = plain(len(out.shape(tensor)))
        return out.read(tensor, (*batch, columns, rows) if swapped else None)

    flags = (bool(node.attrs.get(name)) for name in ("adj_x", "adj_y"))
    out.write(node, "MatMul", list(map(operand, node.inputs, flags)))


@_spells("AVERAGE_POOL_2D", "MAX_POOL_2D")
def _pool(out: Exporter, node: Node) -> None:
    x, source = out.read(node.inputs[0], NCHW), out.shape(node.inputs[0])
    window = sliding_window(
        node.attrs, (source[1], source[2]), (node.attrs["filter_height"], node.attrs["filter_width"])
    )
    pads, counted = np.array(window.before + window.after), np.array(node.attrs.get("counted_pads", (0, 0, 0, 0)))
    if node.op == "AVERAGE_POOL_2D" and window.size == source[1:3] and window.output == (1, 1) and not pads.any():
        out.write(node, "GlobalAveragePool", [x], NCHW)
        return
    if counted.any():
        x = out.part(node, "Pad", [x, out.integers([0, 0, *counted[:2], 0, 0, *counted[2:]])])
    attrs = {"kernel_shape": window.size, "strides": window.strides, "pads": (pads - counted).tolist()}
    out.write(node, "MaxPool" if node.op == "MAX_POOL_2D" else "AveragePool", [x], NCHW, **attrs)


@_spells("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR")
def _resize(out: Exporter, node: Node) -> None:
    attrs = {"coordinate_transformation_mode": "asymmetric", "mode": "linear"}
    if node.attrs.get("align_corners") or node.attrs.get("half_pixel_centers"):
        attrs["coordinate_transformation_mode"] = "align_corners" if node.attrs.get("align_corners") else "half_pixel"
    if node.op == "RESIZE_NEAREST_NEIGHBOR":
        centred = attrs["coordinate_transformation_mode"] != "asymmetric"
        attrs |= {"mode": "nearest", "nearest_mode": "round_prefer_ceil" if centred else "floor"}
    sizes = out.integers(np.take(out.shape(node.outputs[0]), NCHW))
    out.write(node, "Resize", [out.read(node.inputs[0], NCHW), "", "", sizes], NCHW, **attrs)


@_spells("DEPTH_TO_SPACE", "SPACE_TO_DEPTH")
def _blocks(out: Exporter, node: Node) -> None:
    op = "DepthToSpace" if node.op == "DEPTH_TO_SPACE" else "SpaceToDepth"
    out.write(node, op, [out.read(node.inputs[0], NCHW)], NCHW, blocksize=node.attrs["block_size"])


@_spells(*_REDUCTIONS)
def _reduction(out: Exporter, node: Node) -> None:
    x, order = _first(out, node)
    reduced, keep = set((out.value(node.inputs[1]).ravel() % len(order)).tolist()), bool(node.attrs.get("keep_dims"))
    kept = [axis for axis in order if keep or axis not in reduced]
    axes, result = sorted(map(order.index, reduced)), tuple(map(sorted(kept).index, kept))
    if node.op == "SUM":
        out.write(node, "ReduceSum", [x, out.integers(axes)], result, keepdims=int(keep))
    else:
        out.write(node, _REDUCTIONS[node.op], [x], result, axes=axes, keepdims=int(keep))


@_spells("ARG_MAX", "ARG_MIN")
def _arg_extreme(out: Exporter, node: Node) -> None:
    op, axis = "ArgMax" if node.op == "ARG_MAX" else "ArgMin", int(out.value(node.inputs[1]).item())
    found = out.part(node, op, [out.read(node.inputs[0])], axis=axis, keepdims=0)
    out.write(node, "Cast", [found], to=helper.np_dtype_to_tensor_dtype(out.source.tensors[node.outputs[0]].dtype))


@_spells(*RESHAPING)
def _reshape(out: Exporter, node: Node) -> None:
    source, result = out.shape(node.inputs[0]), out.shape(node.outputs[0])
    x, order = _first(out, node)
    long_axes = [axis for axis in order if source[axis] != 1]
    x = x if long_axes == sorted(long_axes) else out.read(node.inputs[0])
    out.write(node, "Reshape", [x, out.integers(result)])


@_spells("TRANSPOSE")
def _transpose(out: Exporter, node: Node) -> None:
    x, order = _first(out, node)
    perm = [order.index(axis % len(order)) for axis in out.value(node.inputs[1]).tolist()]
    if perm == sorted(perm):
        out.write(node, "Identity", [x])
    else:
        out.write(node, "Transpose", [x], perm=perm)


@_spells("CONCATENATION")
def _concatenation(out: Exporter, node: Node) -> None:
    inputs, order = _operands(out, node)
    out.write(node, "Concat", inputs, order, axis=order.index(node.attrs.get("axis", 0) % len(order)))


@_spells("PACK")
def _pack(out: Exporter, node: Node) -> None:
    axis = node.attrs.get("axis", 0)
    parts = [out.part(node, "Unsqueeze", [out.read(tensor), out.integers([axis])]) for tensor in node.inputs]
    out.write(node, "Concat", parts, axis=axis)


@_spells("UNPACK")
def _unpack(out: Exporter, node: Node) -> None:
    x, axis = out.read(node.inputs[0]), node.attrs.get("axis", 0)
    for place, tensor in enumerate(node.outputs):
        out.write(Node(node.op, node.inputs, (tensor,), name=node.name), "Gather", [x, out.integers(place)], axis=axis)


@_spells("SPLIT", "SPLIT_V")
def _split(out: Exporter, node: Node) -> None:
    source, axis_slot = (1, 0) if node.op == "SPLIT" else (0, 2)
    x, order = _first(out, node, source)
    axis = int(out.value(node.inputs[axis_slot]).item()) % len(order)
    lengths = out.integers([out.shape(tensor)[axis] for tensor in node.outputs])
    out.write(node, "Split", [x, lengths], order, axis=order.index(axis))


@_spells("SLICE", "STRIDED_SLICE")
def _slice(out: Exporter, node: Node) -> None:
    source, result, begin = out.shape(node.inputs[0]), out.shape(node.outputs[0]), out.value(node.inputs[1]).tolist()
    if node.op == "SLICE":
        kept = [range(start, start + length) for start, length in zip(begin, result, strict=True)]
    else:
        kept = [_strided(out, node, axis) if axis < len(begin) else range(size) for axis, size in enumerate(source)]
    x, order = _first(out, node) if len(source) == len(result) else (out.read(node.inputs[0]), plain(len(source)))
    kept = [kept[axis] for axis in order]
    ends = [indices.stop if indices.stop >= 0 else np.iinfo(np.int64).min for indices in kept]
    bounds = ([indices.start for indices in kept], ends, plain(len(kept)), [indices.step for indices in kept])
    inputs = [x, *map(out.integers, bounds)]
    if len(source) == len(result):
        out.write(node, "Slice", inputs, order)
    else:
        out.write(node, "Reshape", [out.part(node, "Slice", inputs), out.integers(result)])


def _strided(out: Exporter, node: Node, axis: int) -> range:
    def masked(name: str) -> bool:
        return bool(node.attrs.get(name, 0) >> axis & 1)

    if any(node.attrs.get(name) for name in ("ellipsis_mask", "new_axis_mask", "offset")):
        raise ValueError("it has an ellipsis, a new axis or an offset")
    begin, end, step = (int(out.value(tensor)[axis]) for tensor in node.inputs[1:4])
    whole = range(out.shape(node.inputs[0])[axis])
    if masked("shrink_axis_mask"):
        start = 0 if masked("begin_mask") else whole[begin]
        return range(start, start + 1)
    return whole[None if masked("begin_mask") else begin : None if masked("end_mask") else end : step]


@_spells(*PADDING, "MIRROR_PAD")
def _pad(out: Exporter, node: Node) -> None:
    x, order = _first(out, node)
    inputs = [x, out.integers(out.value(node.inputs[1])[list(order)].T.ravel())]
    if node.op != "MIRROR_PAD":
        out.write(node, "Pad", inputs + [out.number(out.value(tensor).item()) for tensor in node.inputs[2:]], order)
    elif node.attrs.get("mode", "REFLECT") == "REFLECT":
        out.write(node, "Pad", inputs, order, mode="reflect")
    else:
        raise ValueError("ONNX has no symmetric padding")


@_spells("TILE", "BROADCAST_TO")
def _repeat(out: Exporter, node: Node) -> None:
    order = out.order_of(node)
    amounts = out.integers(out.value(node.inputs[1])[list(order)])
    out.write(node, "Tile" if node.op == "TILE" else "Expand", [out.read(node.inputs[0], order), amounts], order)


@_spells("GATHER")
def _gather(out: Exporter, node: Node) -> None:
    if node.attrs.get("batch_dims"):
        raise ValueError("it has batch axes")
    out.write(node, "Gather", [out.read(tensor) for tensor in node.inputs], axis=node.attrs.get("axis", 0))
