"""Nodes that only move data."""

import math

import numpy as np

from ruyi.engine.formats.onnx.context import NodeContext, translates
from ruyi.engine.formats.translation import arithmetic, layout
from ruyi.engine.formats.translation.emitter import Operand, Value, checked_shape, require, require_support
from ruyi.engine.graph import Array


@translates("Reshape")
def reshape(node: NodeContext) -> Value:
    x, keeps_zero = node.x, node.attrs.get("allowzero")
    shape = [length if length or keeps_zero else x.shape[axis] for axis, length in enumerate(node.setting("shape", 1))]
    return layout.reshape(node.out, x, shape)


@translates("Flatten")
def flatten(node: NodeContext) -> Value:
    x, axis = node.x, node.attrs.get("axis", 1)
    return layout.reshape(node.out, x, (math.prod(x.shape[:axis]), math.prod(x.shape[axis:])))


@translates("Squeeze")
def squeeze(node: NodeContext) -> Value:
    x = node.x
    axes = {layout.axis_of(axis, x.ndim) for axis in node.setting("axes", 1)}
    return layout.reshape(node.out, x, [n for axis, n in enumerate(x.shape) if (axis not in axes if axes else n != 1)])


@translates("Unsqueeze")
def unsqueeze(node: NodeContext) -> Value:
    shape, axes = list(node.x.shape), node.setting("axes", 1)
    for axis in sorted(layout.axis_of(axis, len(shape) + len(axes)) for axis in axes):
        shape.insert(axis, 1)
    return layout.reshape(node.out, node.x, shape)


@translates("Transpose")
def transpose(node: NodeContext) -> Value:
    return layout.transpose(node.x, node.attrs.get("perm") or range(node.x.ndim)[::-1])


@translates("Concat")
def concat(node: NodeContext) -> Value:
    return layout.concatenate(node.out, node.operands(), node.attrs["axis"])


@translates("Split")
def split(node: NodeContext) -> list[Value]:
    axis, count = node.axis(0), len(node.step.outputs)
    length = node.x.shape[axis]
    share = -(-length // count)
    lengths = node.setting("split", 1) or [share] * (count - 1) + [length - share * (count - 1)]
    return layout.split(node.out, node.x, axis, lengths)


@translates("Slice")
def slice_(node: NodeContext) -> Value:
    x, starts, ends = node.x, node.setting("starts", 1), node.setting("ends", 2)
    axes, steps = node.setting("axes", 3) or range(len(starts)), node.setting("steps", 4) or [1] * len(starts)
    kept = list(map(range, x.shape))
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        kept[layout.axis_of(axis, x.ndim)] = range(x.shape[axis])[max(start, -x.shape[axis]) : end : step]
    return layout.crop(node.out, x, kept)


@translates("Gather")
def gather(node: NodeContext) -> Value:
    axis, indices = node.axis(0), node.operand(1)
    x = node.x
    return layout.gather(node.out, x, axis, _from_start(node, indices, x.shape[axis]))


def _from_start(node: NodeContext, indices: Operand, length: int) -> Operand:
    """Negative indices count from the end."""
    if not isinstance(indices, Value):
        return np.where(indices < 0, indices + length, indices)
    return arithmetic.elementwise(node.out, "FLOOR_MOD", arithmetic.cast(node.out, indices, np.int32), length)


def _places(x: Operand) -> Array:
    return np.arange(x.size, dtype=np.int32).reshape(x.shape)


@translates("GatherElements")
def gather_elements(node: NodeContext) -> Value:
    out, x, axis = node.out, node.x, node.axis(0)
    indices = _from_start(node, node.operand(1), x.shape[axis])
    firsts = _places(x)[tuple(slice(1 if other == axis else n) for other, n in enumerate(indices.shape))]
    stride = math.prod(x.shape[axis + 1 :])
    if isinstance(indices, Value):
        places: Operand = arithmetic.elementwise(out, "ADD", arithmetic.affine(out, indices, stride, 0), firsts)
    else:
        places = indices * stride + firsts
    return layout.gather(out, layout.reshape(out, x, [-1]), 0, places)


@translates("GatherND")
def gather_slices(node: NodeContext) -> Value:
    require_support(not node.attrs.get("batch_dims"), "batch_dims")
    out, x, indices = node.out, node.x, node.operand(1)
    depth = indices.shape[-1]
    lengths = np.array(x.shape[:depth], np.int32)
    wrapped = arithmetic.elementwise(out, "FLOOR_MOD", arithmetic.cast(out, out.value(indices), np.int32), lengths)
    made = out.result((*indices.shape[:-1], *x.shape[depth:]), tuple(range(indices.ndim - 1 + x.ndim - depth)), x.dtype)
    out.connect("GATHER_ND", [layout.as_in_source(out, x), layout.as_in_source(out, wrapped)], [made])
    return made


@translates("ScatterND")
def scatter(node: NodeContext) -> Value:
    """PyTorch writes `x[..., :2] = y` so. With fixed indices it is a choice between old and new elements."""
    require_support(node.attrs.get("reduction", "none") == "none", "a reduction")
    out, x, indices, updates = node.out, node.x, node.constant(1), node.out.value(node.operand(2))
    places = _places(x)
    places[tuple(np.moveaxis(indices, -1, 0))] = x.size + _places(updates)
    both = layout.concatenate(out, [layout.reshape(out, part, [-1]) for part in (x, updates)], 0)
    return layout.gather(out, both, 0, places)


@translates("Tile")
def tile(node: NodeContext) -> Value:
    return layout.tile(node.out, node.x, node.setting("repeats", 1))


@translates("Expand")
def expand(node: NodeContext) -> Value:
    x = node.x
    shape = checked_shape(arithmetic.broadcast_shape(x.shape, checked_shape(node.setting("shape", 1))))
    x = layout.reshape(node.out, x, (1,) * (len(shape) - x.ndim) + x.shape)
    return layout.tile(node.out, x, [new if old == 1 else 1 for old, new in zip(x.shape, shape, strict=True)])


@translates("Pad")
def pad(node: NodeContext) -> Value:
    out, x, mode = node.out, node.x, node.attrs.get("mode", "constant")
    amounts, axes = node.setting("pads", 1), node.setting("axes", 3) or range(node.x.ndim)
    require(len(amounts) == 2 * len(axes), f"it has {len(amounts)} pads for {len(axes)} axes")
    pads = [(0, 0)] * x.ndim
    for slot, axis in enumerate(axes):
        pads[axis] = amounts[slot], amounts[slot + len(axes)]
    fits = all(min(*pair, sum(pair)) >= -length for length, pair in zip(x.shape, pads, strict=True))
    require_support(fits, "cuts beyond its input")
    x = layout.crop(out, x, [range(max(-a, 0), n - max(-b, 0)) for n, (a, b) in zip(x.shape, pads, strict=True)])
    pads = [(max(before, 0), max(after, 0)) for before, after in pads]
    if mode == "constant":
        return layout.pad(out, x, pads, (node.setting("value", 2) or [0])[0])
    if mode == "reflect" and all(max(pair) < length for pair, length in zip(pads, x.shape, strict=True)):
        return layout.pad(out, x, pads, mirror=True)
    require_support(mode in {"reflect", "edge", "wrap"}, f"mode {mode}")
    checked_shape(length + sum(pair) for length, pair in zip(x.shape, pads, strict=True))
    for axis, pair in enumerate(pads):
        if any(pair):
            x = layout.gather(out, x, axis, np.pad(np.arange(x.shape[axis]), pair, mode))
    return x


@translates("SpaceToDepth")
def space_to_depth(node: NodeContext) -> Value:
    block = node.attrs["blocksize"]
    x = layout.space_to_depth(node.out, node.x, block)
    if node.attrs.get("mode") != "CRD":
        return x
    return layout.shuffle(node.out, x, (x.shape[0], block**2, -1, *x.shape[2:]), (0, 2, 1, 3, 4), x.shape)


@translates("DepthToSpace")
def depth_to_space(node: NodeContext) -> Value:
    return layout.depth_to_space(node.out, node.x, node.attrs["blocksize"], node.attrs.get("mode") == "CRD")
