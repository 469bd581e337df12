"""Layers with weights or windows: convolution, inner product, pooling and upsampling."""

import math
from dataclasses import replace

from ruyi.engine.formats.caffe.context import LayerContext, translates
from ruyi.engine.formats.prototext import Message
from ruyi.engine.formats.translation import arithmetic, layout, spatial
from ruyi.engine.formats.translation.emitter import Value, require, require_support
from ruyi.engine.formats.translation.spatial import Geometry
from ruyi.engine.graph import Array, format_shape

_POOLS = {"MAX": "MAX_POOL_2D", "AVE": "AVERAGE_POOL_2D", "STOCHASTIC": ""}


def _pair(param: Message, name: str, default: int | None) -> list[int]:
    """(rows, columns), from a value for both, one for each, or the `_h` and `_w` spellings."""
    stem, values = name.removesuffix("_size"), param.integers(name)
    require_support(len(values) <= 2, f"{len(values)} spatial axes")
    both = (values * 2)[:2] if values else [default, default]
    return [param.integer(f"{stem}_{side}", value) for side, value in zip("hw", both, strict=True)]


def _geometry(param: Message) -> Geometry:
    require(any(name in param for name in ("kernel_size", "kernel_h", "kernel_w")), "it has no kernel_size")
    pads = _pair(param, "pad", 0)
    return Geometry(_pair(param, "kernel_size", None), _pair(param, "stride", 1), pads, pads)


def _bias(layer: LayerContext, param: Message, length: int) -> Array | None:
    return layer.blob([length], param.message("bias_filler"), 0) if param.flag("bias_term", True) else None


@translates("Convolution", "Deconvolution", "DepthwiseConv", "DepthwiseConvolution", "ConvolutionDepthwise")
def convolution(layer: LayerContext) -> list[Value]:
    param = layer.param("convolution")
    require_support(layer.x.ndim <= 4 and layer.axis(param) == 1, "other than two spatial axes")
    geometry = replace(_geometry(param), dilations=_pair(param, "dilation", 1))
    channels, filters = layer.x.shape[1], param.integer("num_output")
    groups = param.integer("group", 1)
    if "Depthwise" in layer.layer.type and groups == 1:
        groups = channels
    fits = groups > 0 and channels % groups == filters % groups == 0
    require(fits, f"its group of {groups} must divide its {channels} input and {filters} output channels")
    transposed = layer.layer.type == "Deconvolution"
    shape = (channels, filters // groups) if transposed else (filters, channels // groups)
    weights = layer.blob((*shape, *geometry.size), param.message("weight_filler"))
    bias = _bias(layer, param, filters)
    apply = spatial.deconvolve if transposed else spatial.convolve
    maps = [layer.feature_map(slot) for slot in range(len(layer.bottoms))]
    return [apply(layer.out, x, weights, bias, geometry, groups) for x in maps]


@translates("InnerProduct")
def inner_product(layer: LayerContext) -> Value:
    param = layer.param("inner_product")
    axis, units = layer.axis(param), param.integer("num_output")
    depth, filler = math.prod(layer.x.shape[axis:]), param.message("weight_filler")
    weights = layer.blob((depth, units), filler).T if param.flag("transpose") else layer.blob((units, depth), filler)
    return arithmetic.dense(layer.out, layer.x, axis, weights, _bias(layer, param, units))


@translates("Embed")
def embed(layer: LayerContext) -> Value:
    param, out = layer.param("embed"), layer.out
    table = layer.blob((param.integer("input_dim"), param.integer("num_output")), param.message("weight_filler"))
    rows = layout.gather(out, out.weights(table, "weights"), 0, arithmetic.cast(out, layer.x, "int32"))
    bias = _bias(layer, param, table.shape[1])
    return rows if bias is None else arithmetic.elementwise(out, "ADD", rows, bias, role="bias")


@translates("MatMul")
def matmul(layer: LayerContext) -> Value:
    param, out = layer.param("matmul", "mat_mul"), layer.out
    left, right = layer.bottom(0), layer.bottom(1)
    if "dim_1" in param:
        rows, depth, columns = (param.integer(f"dim_{number}") for number in (1, 2, 3))
        left, right = (
            layout.reshape(out, left, (-1, 1, rows, depth)),
            layout.reshape(out, right, (-1, 1, depth, columns)),
        )
    left, right = (
        layout.transpose(x, (*range(x.ndim - 2), x.ndim - 1, x.ndim - 2)) if param.flag(flag) else x
        for x, flag in ((left, "transpose_a"), (right, "transpose_b"))
    )
    return arithmetic.matmul(out, left, right)


def _pooled_size(geometry: Geometry, plane: tuple[int, ...], round_up: bool = True) -> list[int]:
    counts = geometry.positions(plane, round_up)
    if not any(geometry.before):
        return counts
    # Only a padded layer drops a last window that starts beyond the input.
    return [n - ((n - 1) * geometry.strides[a] >= plane[a] + geometry.before[a]) for a, n in enumerate(counts)]


def _pool(layer: LayerContext, param: Message, x: Value, geometry: Geometry, output: list[int]) -> Value:
    method = param.choice("pool", _POOLS, "MAX")
    require_support(_POOLS[method], "stochastic pooling")
    return spatial.pool(layer.out, _POOLS[method], x, geometry, output, count_padding=method == "AVE")


@translates("Pooling")
def pooling(layer: LayerContext) -> list[Value]:
    param, x, out = layer.param("pooling"), layer.feature_map(), layer.out
    plane = x.shape[2:]
    if param.flag("global_pooling"):
        geometry = Geometry(plane, _pair(param, "stride", 1), _pair(param, "pad", 0))
        require(not any(geometry.before), "global pooling cannot be padded")
    else:
        geometry = _geometry(param)
    round_up = param.choice("round_mode", ("CEIL", "FLOOR"), "CEIL") == "CEIL"
    output = _pooled_size(geometry, plane, param.flag("ceil_mode", True) and round_up)
    if len(layer.layer.tops) < 2 or param.choice("pool", _POOLS, "MAX") != "MAX":
        return [_pool(layer, param, x, geometry, output)]
    return spatial.pool_with_mask(out, x, geometry, output)


@translates("SPP")
def pyramid_pooling(layer: LayerContext) -> Value:
    param, x, out = layer.param("spp"), layer.feature_map(), layer.out
    plane, height = x.shape[2:], param.integer("pyramid_height")
    require(0 < height <= 16, f"its pyramid_height of {height} is out of range")
    levels = []
    for bins in (2**level for level in range(height)):
        size = [-(-length // bins) for length in plane]
        pads = [(size[axis] * bins - plane[axis] + 1) // 2 for axis in (0, 1)]
        geometry = Geometry(size, size, pads, pads)
        levels.append(_pool(layer, param, x, geometry, _pooled_size(geometry, plane)))
    if height == 1:
        return levels[0]
    return layout.concatenate(out, [layout.reshape(out, level, (x.shape[0], -1)) for level in levels], 1)


@translates("LRN")
def local_response(layer: LayerContext) -> Value:
    param, x, out = layer.param("lrn"), layer.feature_map(), layer.out
    size, alpha, beta = param.integer("local_size", 5), param.number("alpha", 1), param.number("beta", 0.75)
    bias = param.number("k", 1)
    if param.choice("norm_region", ("ACROSS_CHANNELS", "WITHIN_CHANNEL"), "ACROSS_CHANNELS") == "ACROSS_CHANNELS":
        return spatial.local_response(out, x, size, alpha, beta, bias)
    require(size % 2, f"its local_size of {size} must be odd")
    geometry = Geometry((size, size), before=[size // 2] * 2, after=[size // 2] * 2)
    mean = spatial.pool(out, "AVERAGE_POOL_2D", arithmetic.power(out, x, 2), geometry, x.shape[2:], count_padding=True)
    return arithmetic.elementwise(out, "MUL", x, arithmetic.power(out, arithmetic.affine(out, mean, alpha, 1), -beta))


@translates("Upsample")
def upsample(layer: LayerContext) -> Value:
    param, x, out = layer.param("upsample"), layer.feature_map(), layer.out
    size = []
    for side, length in zip(("height", "width"), x.shape[2:], strict=True):
        scale = param.number(f"scale_{side[0]}", param.number(f"{side}_scale", param.number("scale", 2)))
        require(0 < scale < 2**24, f"its scale of {scale} is out of range")
        size.append(param.integer(f"upsample_{side[0]}", int(length * scale) - param.flag(f"pad_out_{side[0]}")))
    if len(layer.bottoms) > 1:
        mask = layer.feature_map(1)
        require(mask.shape == x.shape, f"its mask is {format_shape(mask.shape)} for {format_shape(x.shape)} values")
        return out.emit("MAX_UNPOOL", [x, mask], x, (*x.shape[:2], *size), height=size[0], width=size[1])
    if param.choice("mode", ("NEAREST", "BILINEAR"), "NEAREST") == "BILINEAR":
        return spatial.resize(out, "RESIZE_BILINEAR", x, size, half_pixel=True)
    return spatial.resize(out, "RESIZE_NEAREST_NEIGHBOR", x, size)


@translates("Interp")
def interpolate(layer: LayerContext) -> Value:
    """PSPNet's and DeepLab's bilinear resize, which aligns corners."""
    param, x, out = layer.param("interp"), layer.feature_map(), layer.out
    start, end = -param.integer("pad_beg", 0), param.integer("pad_end", 0)
    require(start >= 0 >= end, "its padding can only be negative")
    x = layout.crop(out, x, [*map(range, x.shape[:2]), *(range(start, length + end) for length in x.shape[2:])])
    shrink, zoom = param.integer("shrink_factor", 1), param.integer("zoom_factor", 1)
    require(shrink > 0, "its shrink_factor must be positive")
    size = [(length - 1) // shrink * zoom + 1 for length in x.shape[2:]]
    if len(layer.bottoms) > 1:
        size = list(layer.feature_map(1).shape[2:])
    size = [param.integer("height", 0) or size[0], param.integer("width", 0) or size[1]]
    return spatial.resize(out, "RESIZE_BILINEAR", x, size, align_corners=True)
