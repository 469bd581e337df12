"""Reductions, normalizations and softmax."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ruyi.engine.formats.onnx.context import NodeContext, translates
from ruyi.engine.formats.translation import arithmetic, layout, spatial
from ruyi.engine.formats.translation.arithmetic import affine, elementwise, reduce, unary
from ruyi.engine.formats.translation.emitter import Emitter, Operand, TrainingModeError, Value, require, require_support

_REDUCTIONS = {"ReduceMean": "MEAN", "ReduceMax": "REDUCE_MAX", "ReduceMin": "REDUCE_MIN", "ReduceProd": "REDUCE_PROD"}
# Op -> what is applied before and after a sum.
_SUMS = {
    "ReduceSum": (None, None),
    "ReduceL1": ("ABS", None),
    "ReduceL2": ("SQUARE", "SQRT"),
    "ReduceSumSquare": ("SQUARE", None),
    "ReduceLogSum": (None, "LOG"),
}


def _reduced_axes(node: NodeContext) -> list[int]:
    return node.setting("axes", 1) or ([] if node.attrs.get("noop_with_empty_axes") else list(range(node.x.ndim)))


@translates(*_REDUCTIONS, *_SUMS)
def reduction(node: NodeContext) -> Value:
    before, after = _SUMS.get(node.op, (None, None))
    x = unary(node.out, before, node.x) if before else node.x
    x = reduce(node.out, _REDUCTIONS.get(node.op, "SUM"), x, _reduced_axes(node), bool(node.attrs.get("keepdims", 1)))
    return unary(node.out, after, x) if after else x


@translates("ReduceLogSumExp")
def log_sum_exp(node: NodeContext) -> Value:
    out, axes, keep = node.out, _reduced_axes(node), bool(node.attrs.get("keepdims", 1))
    limit = float(np.finfo(np.float32).max)  # Infinity less itself is not a number.
    largest = arithmetic.clip(out, reduce(out, "REDUCE_MAX", node.x, axes), -limit, limit)
    total = reduce(out, "SUM", unary(out, "EXP", elementwise(out, "SUB", node.x, largest)), axes, keep)
    return elementwise(out, "ADD", unary(out, "LOG", total), layout.reshape(out, largest, total.shape))


@translates("GlobalAveragePool", "GlobalMaxPool")
def global_pool(node: NodeContext) -> Value:
    return reduce(node.out, "MEAN" if "Average" in node.op else "REDUCE_MAX", node.x, range(2, node.x.ndim))


@translates("ArgMax", "ArgMin")
def arg_extreme(node: NodeContext) -> Value:
    out, x, axis, backwards = node.out, node.x, node.axis(0), node.attrs.get("select_last_index")
    last = x.shape[axis] - 1
    x = layout.crop_axis(out, x, axis, range(last, -1, -1)) if backwards else x
    op, keep = f"ARG_{node.op[3:].upper()}", bool(node.attrs.get("keepdims", 1))
    found = arithmetic.arg_extreme(out, op, x, axis, np.int64, keep)
    return elementwise(out, "SUB", last, found) if backwards else found


@translates("TopK")
def top_k(node: NodeContext) -> list[Value]:
    out, sign = node.out, 1 if node.attrs.get("largest", 1) else -1
    values, indices = arithmetic.top_k(out, affine(out, node.x, sign, 0), node.axis(-1), node.setting("k", 1)[0])
    return [affine(out, values, sign, 0), arithmetic.cast(out, indices, np.int64)]


@translates("CumSum")
def running_sum(node: NodeContext) -> Value:
    axis = np.array(node.x.order.index(layout.axis_of(node.constant(1).item(), node.x.ndim)), np.int32)
    exclusive, reverse = (bool(node.attrs.get(name)) for name in ("exclusive", "reverse"))
    return node.out.emit("CUMSUM", [node.x, axis], node.x, exclusive=exclusive, reverse=reverse)


@translates("Softmax", "LogSoftmax")
def softmax(node: NodeContext) -> Value:
    out, x, log = node.out, node.x, node.op == "LogSoftmax"
    if node.attrs.get("opset", node.opset) >= 13:
        return arithmetic.softmax(out, x, node.axis(-1), log)
    # Older opsets take all the axes from the given one together.
    axis = node.axis(1)
    if math.prod(x.shape[axis + 1 :]) == 1:
        return arithmetic.softmax(out, x, axis, log)
    rows = layout.reshape(out, x, (*x.shape[:axis], -1))
    return layout.reshape(out, arithmetic.softmax(out, rows, axis, log), x.shape)


@translates("LRN")
def local_response(node: NodeContext) -> Value:
    attrs = node.attrs
    require_support(attrs["size"] % 2 and node.x.ndim == 4, "an even size, or other than two spatial axes")
    settings = attrs.get("alpha", 1e-4), attrs.get("beta", 0.75), attrs.get("bias", 1.0)
    return spatial.local_response(node.out, node.x, attrs["size"], *settings)


@translates("BatchNormalization")
def batch_norm(node: NodeContext) -> Value:
    if node.attrs.get("training_mode"):
        raise TrainingModeError("training mode")
    require_support(node.attrs.get("spatial", 1), "per-cell statistics")
    gain, offset, mean, variance = (node.constant(slot).astype(np.float64) for slot in range(1, 5))
    require(gain.shape == node.x.shape[1:2], f"it has {gain.size} gains for {node.x.shape[1]} channels")
    scale = gain / np.sqrt(variance + node.attrs.get("epsilon", 1e-5))
    return arithmetic.scale_channels(node.out, node.x, scale, offset - mean * scale)


@translates("InstanceNormalization", "GroupNormalization")
def group_norm(node: NodeContext) -> Value:
    out, x, epsilon = node.out, node.x, node.attrs.get("epsilon", 1e-5)
    channels = x.shape[1]
    groups = node.attrs.get("num_groups", channels)
    grouped = x if groups == channels else layout.reshape(out, x, (x.shape[0], groups, -1, *x.shape[2:]))
    x = layout.reshape(out, arithmetic.standardize(out, grouped, range(2, grouped.ndim), epsilon), x.shape)
    # Before opset 21 a group has one gain and one offset.
    gain, offset = (node.constant(slot).repeat(channels // node.constant(slot).size) for slot in (1, 2))
    return arithmetic.scale_channels(out, x, gain, offset)


class Normalized(NamedTuple):
    result: Value
    mean: Value | None
    inverse_deviation: Value


def normalized(
    out: Emitter,
    x: Value,
    axes: Sequence[int],
    epsilon: float,
    gain: Operand,
    offset: Operand | None,
    centres: bool = True,
) -> Normalized:
    mean = reduce(out, "MEAN", x, axes) if centres else None
    x = x if mean is None else elementwise(out, "SUB", x, mean)
    variance = reduce(out, "MEAN", arithmetic.power(out, x, 2), axes)
    inverse = arithmetic.power(out, affine(out, variance, 1, epsilon), -0.5)
    x = elementwise(out, "MUL", elementwise(out, "MUL", x, inverse), gain, role="scale")
    return Normalized(x if offset is None else elementwise(out, "ADD", x, offset, role="bias"), mean, inverse)


@translates("LayerNormalization", "RMSNormalization", "SimplifiedLayerNormalization")
def layer_norm(node: NodeContext) -> list[Value]:
    axes, epsilon = range(node.axis(-1), node.x.ndim), node.attrs.get("epsilon", 1e-5)
    made = normalized(node.out, node.x, axes, epsilon, node.operand(1), node.optional(2), node.op.startswith("Layer"))
    return [value for value in made if value is not None]


@translates("MeanVarianceNormalization")
def mean_variance(node: NodeContext) -> Value:
    axes, epsilon = node.attrs.get("axes", (0, 2, 3)) or range(node.x.ndim), node.attrs.get("epsilon", 1e-9)
    return arithmetic.standardize(node.out, node.x, axes, epsilon, outside_root=True)


@translates("LpNormalization")
def lp_norm(node: NodeContext) -> Value:
    out, x, p = node.out, node.x, node.attrs.get("p", 2)
    total = reduce(out, "SUM", unary(out, "SQUARE" if p == 2 else "ABS", x), [node.axis(-1)])
    # A vector of zeros stays zero.
    length = arithmetic.clip(out, arithmetic.power(out, total, 1 / p), float(np.finfo(np.float32).tiny), math.inf)
    return elementwise(out, "DIV", x, length)
