"""Resize and Upsample: TFLite's op where it samples the same places, and otherwise weighted gathers along each axis."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ruyi.engine.formats.onnx.context import NodeContext, translates
from ruyi.engine.formats.translation import arithmetic, layout, spatial
from ruyi.engine.formats.translation.emitter import (
    FLOAT,
    UnsupportedError,
    Value,
    checked_shape,
    require,
    require_support,
)
from ruyi.engine.graph import Array

_ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "floor": np.floor,
    "ceil": np.ceil,
    "round_prefer_floor": lambda places: np.ceil(places - 0.5),
    "round_prefer_ceil": lambda places: np.floor(places + 0.5),
}
# TFLite's (align_corners, half_pixel_centers) -> the ONNX transformation and rounding that they mean.
_TFLITE_NEAREST = {
    (False, False): ("asymmetric", "floor"),
    (False, True): ("tf_half_pixel_for_nn", "floor"),
    (True, False): ("align_corners", "round_prefer_ceil"),
}
_TFLITE_LINEAR = {(False, False): "asymmetric", (False, True): "half_pixel", (True, False): "align_corners"}
_MOST_TAPS = 256


@dataclass(frozen=True)
class _Axis:
    old: int
    new: int
    scale: float

    def places(self, transformation: str) -> Array:
        """Where in the input each output lies, in float32 as onnxruntime has it: that decides the ties."""
        index, scale = np.arange(self.new, dtype=np.float32), np.float32(self.scale)
        match transformation:
            case "asymmetric":
                return index / scale
            case "tf_half_pixel_for_nn":
                return (index + 0.5) / scale
            case "align_corners":
                return index * (self.old - 1) / max(self.new - 1, 1)
            case "half_pixel" | "pytorch_half_pixel":
                return index if self.new == 1 and transformation != "half_pixel" else (index + 0.5) / scale - 0.5
            case "half_pixel_symmetric":
                return (self.old - self.new / self.scale) / 2 + (index + 0.5) / scale - 0.5
        raise UnsupportedError(f"the transformation {transformation}")

    def inside(self, places: Array) -> Array:
        return places.clip(0, self.old - 1)

    def tflite_places(self, transformation: str) -> Array:
        if transformation == "align_corners":
            return np.arange(self.new, dtype=np.float32) * (np.float32(self.old - 1) / max(self.new - 1, 1))
        index = np.arange(self.new, dtype=np.float32) + (0 if transformation == "asymmetric" else 0.5)
        return index * (np.float32(self.old) / self.new) - (0.5 if transformation == "half_pixel" else 0)


def _axes(node: NodeContext, old_style: bool) -> list[_Axis]:
    shape = node.x.shape
    named = [layout.axis_of(axis, len(shape)) for axis in node.attrs.get("axes", range(len(shape)))]
    scales, sizes = node.setting("scales", 1 if old_style else 2), node.setting("sizes", 3)
    require(len(sizes or scales) == len(named), f"it needs {len(named)} scales or sizes")
    if sizes:
        scales = [size / shape[axis] for axis, size in zip(named, sizes, strict=True)]
        if (policy := node.attrs.get("keep_aspect_ratio_policy", "stretch")) != "stretch":
            scales = [min(scales) if policy == "not_larger" else max(scales)] * len(named)
            sizes = [math.floor(scales[0] * shape[axis] + 0.5) for axis in named]
    else:
        sizes = [int(np.float32(scale) * shape[axis]) for axis, scale in zip(named, scales, strict=True)]
    axes = [_Axis(length, length, 1) for length in shape]
    for axis, size, scale in zip(named, sizes, scales, strict=True):
        require(size > 0, "it leaves an axis empty")
        axes[axis] = _Axis(shape[axis], size, scale)
    checked_shape(axis.new for axis in axes)
    return axes


@translates("Resize", "Upsample")
def resize(node: NodeContext) -> Value:
    old_style, mode = node.op == "Upsample" or node.opset < 11, node.attrs.get("mode", "nearest")
    transformation = node.attrs.get("coordinate_transformation_mode", "asymmetric" if old_style else "half_pixel")
    x, axes = node.x, _axes(node, old_style)
    if all(axis.old == axis.new for axis in axes):
        return x
    places = [axis.places(transformation if axis.scale != 1 else "asymmetric") for axis in axes]
    if mode == "nearest":
        if old_style:
            roundings = ["floor" if axis.scale >= 1 else "ceil" for axis in axes]
        else:
            roundings = [node.attrs.get("nearest_mode", "round_prefer_floor")] * len(axes)
        indices = [axis.inside(_ROUNDINGS[rule](at)) for axis, rule, at in zip(axes, roundings, places, strict=True)]
        return _nearest(node, x, axes, indices)
    require_support(mode in {"linear", "bilinear", "cubic"}, f"mode {mode}")
    if x.dtype == FLOAT:
        return _interpolated(node, x, axes, places)
    # Codes are interpolated as they are.
    smooth = _interpolated(node, arithmetic.cast(node.out, x, FLOAT), axes, places)
    return arithmetic.cast(node.out, smooth, x.dtype)


def _as_image(x: Value, axes: list[_Axis]) -> tuple[int, ...] | None:
    """The transpose that makes the resized axes a feature map's rows and columns, if one does."""
    for order in ((0, 1, 2, 3), (0, 3, 1, 2)) if x.ndim == 4 else ():
        if all(axes[axis].scale == 1 for axis in order[:2]):
            return order
    return None


def _builtin(node: NodeContext, op: str, axes: list[_Axis], order: tuple[int, ...], flags: tuple[bool, bool]) -> Value:
    resized = spatial.resize(node.out, op, layout.transpose(node.x, order), [axes[a].new for a in order[2:]], *flags)
    return layout.transpose(resized, [order.index(axis) for axis in range(4)])


def _nearest(node: NodeContext, x: Value, axes: list[_Axis], indices: list[Array]) -> Value:
    order = _as_image(x, axes)
    for flags, (transformation, rounding) in _TFLITE_NEAREST.items():
        own = [axis.inside(_ROUNDINGS[rounding](axis.tflite_places(transformation))) for axis in axes]
        if order and all(map(np.array_equal, own, indices)):
            return _builtin(node, "RESIZE_NEAREST_NEIGHBOR", axes, order, flags)
    for number, (axis, chosen) in enumerate(zip(axes, indices, strict=True)):
        if not np.array_equal(chosen, np.arange(axis.old)):
            x = layout.gather(node.out, x, number, chosen.astype(np.int32))
    return x


def _interpolated(node: NodeContext, x: Value, axes: list[_Axis], places: list[Array]) -> Value:
    out, order = node.out, _as_image(x, axes)
    smooths = node.attrs.get("antialias") and any(axis.scale < 1 for axis in axes)
    if order and node.attrs["mode"] != "cubic" and not smooths and x is node.operand(0):
        for flags, transformation in _TFLITE_LINEAR.items():
            own = (axis.inside(axis.tflite_places(transformation)) for axis in axes)
            wanted = (axis.inside(at) for axis, at in zip(axes, places, strict=True))
            if all(np.allclose(a, b, rtol=1e-6, atol=1e-6) for a, b in zip(own, wanted, strict=True)):
                return _builtin(node, "RESIZE_BILINEAR", axes, order, flags)
    for number, axis in enumerate(axes):
        if axis.scale != 1:
            indices, weights = _taps(node, axis, places[number])
            weights = weights.reshape(*weights.shape, *[1] * (x.ndim - number - 1))
            weighted = arithmetic.elementwise(out, "MUL", layout.gather(out, x, number, indices), weights)
            x = arithmetic.reduce(out, "SUM", weighted, [number + 1], keep=False)
    return x


def _taps(node: NodeContext, axis: _Axis, places: Array) -> tuple[Array, Array]:
    """The inputs that make each output, and their weights."""
    cubic, stretch = node.attrs["mode"] == "cubic", min(axis.scale, 1) if node.attrs.get("antialias") else 1
    reach = math.ceil((2 if cubic else 1) / stretch)
    require_support(2 * reach <= _MOST_TAPS, f"antialiasing over more than {_MOST_TAPS} values")
    checked_shape((axis.new, 2 * reach))
    indices = np.floor(places).astype(np.int64)[:, None] + np.arange(1 - reach, 1 + reach)
    distances = np.abs(indices - places[:, None]) * stretch
    weights = np.maximum(1 - distances, 0)
    if cubic:
        a = node.attrs.get("cubic_coeff_a", -0.75)
        near, far = np.polyval([a + 2, -a - 3, 0, 1], distances), a * np.polyval([1, -5, 8, -4], distances)
        weights = np.select([distances <= 1, distances < 2], [near, far])
    if node.attrs.get("exclude_outside"):
        weights = weights * (indices == axis.inside(indices))
    return axis.inside(indices), (weights / weights.sum(1, keepdims=True)).astype(np.float32)
