"""Layers that move data or make it up."""

import math
from itertools import pairwise

import numpy as np

from ruyi.engine.formats.caffe.context import LayerContext, translates
from ruyi.engine.formats.caffe.network import shapes_in
from ruyi.engine.formats.translation import layout
from ruyi.engine.formats.translation.emitter import Value, checked_shape, require, require_support, usual_order
from ruyi.engine.graph import format_shape


@translates("Split")
def split(layer: LayerContext) -> list[Value]:
    return [layer.x] * len(layer.layer.tops)


@translates("Silence")
def silence(layer: LayerContext) -> list[Value]:
    return []


@translates("Concat")
def concat(layer: LayerContext) -> Value:
    param = layer.param("concat")
    return layout.concatenate(layer.out, layer.bottoms, layer.axis(param, param.integer("concat_dim", 1)))


@translates("Slice")
def slice_(layer: LayerContext) -> list[Value]:
    param, count = layer.param("slice"), len(layer.layer.tops)
    axis = layer.axis(param, param.integer("slice_dim", 1))
    length, points = layer.x.shape[axis], param.integers("slice_point")
    require(count, "it has no tops")
    lengths = [end - start for start, end in pairwise([0, *points, length])] if points else [length // count] * count
    return layout.split(layer.out, layer.x, axis, lengths)


@translates("Flatten")
def flatten(layer: LayerContext) -> Value:
    param, shape = layer.param("flatten"), layer.x.shape
    start, end = layer.axis(param), layout.axis_of(param.integer("end_axis", -1), len(shape)) + 1
    return layout.reshape(layer.out, layer.x, (*shape[:start], math.prod(shape[start:end]), *shape[end:]))


@translates("Reshape")
def reshape(layer: LayerContext) -> Value:
    param, old = layer.param("reshape"), layer.x.shape
    start, count = param.integer("axis", 0), param.integer("num_axes", -1)
    start += len(old) + 1 if start < 0 else 0
    end = len(old) if count == -1 else start + count
    require(0 <= start <= end <= len(old), f"its axis and num_axes do not fit {format_shape(old)}")
    lengths = param.message("shape").integers("dim")
    require(0 not in lengths[len(old) - start :], f"a 0 in its shape copies an axis that {format_shape(old)} lacks")
    middle = [length or old[start + offset] for offset, length in enumerate(lengths)]
    return layout.reshape(layer.out, layer.x, (*old[:start], *middle, *old[end:]))


@translates("Permute")
def permute(layer: LayerContext) -> Value:
    order = layer.param("permute").integers("order")
    return layout.transpose(layer.x, order + [axis for axis in range(layer.x.ndim) if axis not in order])


@translates("Tile")
def tile(layer: LayerContext) -> Value:
    param = layer.param("tile")
    repeats = [param.integer("tiles") if axis == layer.axis(param) else 1 for axis in range(layer.x.ndim)]
    return layout.tile(layer.out, layer.x, repeats)


@translates("Crop")
def crop(layer: LayerContext) -> Value:
    param, x, wanted = layer.param("crop"), layer.x, layer.bottom(1).shape
    axis, offsets = layer.axis(param, 2), param.integers("offset") or [0]
    offsets *= x.ndim - axis if len(offsets) == 1 else 1
    about = f"it cannot cut {format_shape(wanted)} from {format_shape(x.shape)} at offsets {offsets}"
    require(len(wanted) == x.ndim and len(offsets) == x.ndim - axis, about)
    kept = [range(offset, offset + length) for offset, length in zip(offsets, wanted[axis:], strict=True)]
    require(all(r.start >= 0 and r.stop <= n for r, n in zip(kept, x.shape[axis:], strict=True)), about)
    return layout.crop(layer.out, x, [*map(range, x.shape[:axis]), *kept])


@translates("ShuffleChannel")
def shuffle_channels(layer: LayerContext) -> Value:
    x, groups = layer.feature_map(), layer.param("shuffle_channel").integer("group", 1)
    return layout.shuffle(layer.out, x, (x.shape[0], groups, -1, *x.shape[2:]), (0, 2, 1, 3, 4), x.shape)


def _reorganize(layer: LayerContext, x: Value, stride: int) -> Value:
    """Darknet reads the blob as if it had fewer, larger planes, which scrambles it in a way that weights learn."""
    batch, channels, height, width = x.shape
    require(stride > 0 and height % stride == width % stride == 0, f"its stride must divide {height}x{width}")
    if channels % stride**2:  # Darknet's order does not exist here; the forks that allow it mean the plain one.
        return layout.space_to_depth(layer.out, x, stride)
    planes = layout.reshape(layer.out, x, (batch, channels // stride**2, height * stride, width * stride))
    shape = (batch, channels * stride**2, height // stride, width // stride)
    return layout.feature_map(
        layer.out, layout.reshape(layer.out, layout.space_to_depth(layer.out, planes, stride), shape)
    )


@translates("Reorg")
def reorg(layer: LayerContext) -> Value:
    param, x = layer.param("reorg"), layer.feature_map()
    stride = param.integer("stride")
    return layout.depth_to_space(layer.out, x, stride) if param.flag("reverse") else _reorganize(layer, x, stride)


@translates("PassThrough")
def pass_through(layer: LayerContext) -> Value:
    param = layer.param("pass_through")
    block = param.integer("block_height")
    require_support(param.integer("block_width") == block, "blocks that are not square")
    top = _reorganize(layer, layer.feature_map(), block)
    require(param.integer("num_output", 0) in {0, top.shape[1]}, f"its num_output must be {top.shape[1]}")
    return top


@translates("Parameter")
def parameter(layer: LayerContext) -> Value:
    blob = layer.blob(layer.param("parameter").message("shape").integers("dim"))
    return layer.out.weights(blob, "weights", usual_order(blob.ndim))


@translates("DummyData")
def dummy_data(layer: LayerContext) -> list[Value]:
    param, count = layer.param("dummy_data"), len(layer.layer.tops)
    legacy = [param.integers(name) for name in ("num", "channels", "height", "width")]
    shapes, fillers = shapes_in(param) or list(zip(*legacy, strict=False)), param.messages("data_filler")
    require_support(all(filler.text("type", "constant") == "constant" for filler in fillers), "a random filler")
    values = [filler.number("value", 0) for filler in fillers] or [0]
    require({len(shapes), len(values)} <= {1, count}, "it needs one shape and filler, or one for each top")
    blobs = [
        np.broadcast_to(np.float32(values[slot % len(values)]), checked_shape(shapes[slot % len(shapes)]))
        for slot in range(count)
    ]
    return [layer.out.weights(blob, "value", usual_order(blob.ndim)) for blob in blobs]
