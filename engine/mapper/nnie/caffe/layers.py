"""Each op as the chip's layers."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ruyi.engine.graph import Array, Shape
from ruyi.engine.graph.traits import CLAMPS
from ruyi.engine.graph.windows import Window, sliding_window, window_steps
from ruyi.engine.mapper.nnie.caffe.net import Axis, Blob, Lacking, Net, window_text
from ruyi.engine.mapper.nnie.caffe.views import ZERO, View, feature_map, fitted_axis, gathering, laid_out

_PLAIN = {"ABS": "AbsVal", "ELU": "ELU", "EXP": "Exp", "LOG": "Log", "LOGISTIC": "Sigmoid", "TANH": "TanH"}
_POWERS = {"RSQRT": -0.5, "SQRT": 0.5, "SQUARE": 2.0}
_ELTWISE = {"ADD": "SUM", "SUB": "SUM", "MUL": "PROD", "DIV": "PROD", "MAXIMUM": "MAX"}
_WIDEST_GLOBAL_POOL = 32


@dataclass(frozen=True)
class ExportedNode:
    """A node, with a view for each input that is computed and an array for each constant."""

    net: Net
    op: str
    attrs: Mapping[str, Any]
    inputs: Sequence[View | Array | None]
    shape: Shape
    axes: Sequence[int]
    """Those of its result, in the source's order."""
    powers: Sequence[float]
    """The exponents that the chip has, and their negatives."""

    def view(self, slot: int = 0) -> View:
        if not isinstance(found := self.inputs[slot], View):
            raise Lacking(f"{self.op} of a constant")
        return found

    def constant(self, slot: int) -> Array:
        if not isinstance(found := self.inputs[slot], np.ndarray):
            raise Lacking(f"{self.op} with computed weights")
        return found

    def bias(self, slot: int) -> Array | None:
        return None if slot >= len(self.inputs) or self.inputs[slot] is None else self.constant(slot).reshape(-1)

    def whole(self, view: View) -> View:
        """Over a blob that has just its values."""
        return view if view.is_whole else self.placed(view)

    def placed(self, view: View) -> View:
        """Over a blob in the layout that its shape suggests."""
        if view.index.ndim != 3:
            try:
                return View.of_map(feature_map(self.net, view), view.index.shape)
            except Lacking:
                pass
        return self.in_source_order(view)

    def in_source_order(self, view: View) -> View:
        axes = self.axes if len(self.axes) == view.index.ndim else range(view.index.ndim)
        blob = laid_out(self.net, View(view.blobs, view.index.transpose(axes)))
        return View((blob,), View.of(blob).index.transpose(np.argsort(axes)))

    def each(self, view: View, compute: Callable[[Blob], Blob]) -> View:
        """For what treats every value alike, and so needs no particular layout."""
        view = self.whole(view)
        return View((compute(view.blobs[0]),), view.index)


def translate(step: ExportedNode) -> View:
    """Raises `Lacking` for an op that the chip's layers do not add up to."""
    if step.op not in _TRANSLATIONS:
        raise Lacking(step.op)
    result = _TRANSLATIONS[step.op](step)
    if (fused := step.attrs.get("fused_activation_function", "NONE")) == "NONE":
        return result
    return step.each(result, lambda x: _activated(step.net, fused, x, {}))


def _activated(net: Net, op: str, x: Blob, attrs: Mapping[str, Any]) -> Blob:
    if op in _PLAIN:
        return net.add(_PLAIN[op], [x], x.shape)
    if op in _POWERS:
        return net.affine(x, power=_POWERS[op])
    if op in CLAMPS:
        return _clamped(net, x, *CLAMPS[op])
    if op == "LEAKY_RELU":
        return net.add("ReLU", [x], x.shape, f"relu_param {{ negative_slope: {attrs.get('alpha', 0.2):.9g} }}")
    if op == "HARD_SWISH":
        return net.eltwise("PROD", x, _clamped(net, net.affine(x, 1 / 6, 0.5), 0, 1))
    if op == "NEG":
        return net.affine(x, -1)
    raise Lacking(op)


def _clamped(net: Net, x: Blob, low: float, high: float) -> Blob:
    """relu(x - low) - relu(x - high) + low"""
    if low == -math.inf:
        return net.affine(net.relu(net.affine(x, -1, high)), -1, high)
    above = net.relu(net.affine(x, shift=-low))
    if high != math.inf:
        above = net.eltwise("SUM", above, net.relu(net.affine(above, shift=low - high)), subtract=True)
    return net.affine(above, shift=low)


def _activation(step: ExportedNode) -> View:
    return step.each(step.view(), lambda x: _activated(step.net, step.op, x, step.attrs))


def _by_channel(view: View, values: Array) -> Array | None:
    """One for each channel of a whole view's blob, if they vary along no other axis."""
    blob = view.blobs[0]
    placed = np.empty(view.index.size, np.float32)
    placed[view.index] = values
    rows = placed.reshape(blob.shape[1], -1)
    return rows[:, 0] if (rows == rows[:, :1]).all() else None


def _with_channel_values(step: ExportedNode, view: View, values: Array) -> tuple[View, Array]:
    if np.broadcast_shapes(view.index.shape, values.shape) == view.index.shape:
        for arrange in (step.whole, step.placed):
            if (found := _by_channel(arranged := arrange(view), values)) is not None:
                return arranged, found
    raise Lacking(f"{step.op} with a constant that varies within a channel")


def _prelu(step: ExportedNode) -> View:
    view, slopes = _with_channel_values(step, step.view(), step.constant(1))
    return step.each(view, lambda x: step.net.add("PReLU", [x], x.shape, weights=[slopes]))


def _binary(step: ExportedNode) -> View:
    first, second = step.inputs
    if isinstance(first, View) and isinstance(second, View):
        return _between_blobs(step, first, second)
    slot, net = int(isinstance(second, View)), step.net
    view, values = step.view(slot), step.constant(1 - slot)
    if view.index.size != math.prod(step.shape) or not np.isfinite(values).all():
        raise Lacking(f"{step.op} with such a constant")
    view, number = View(view.blobs, view.index.reshape(step.shape)), float(values.flat[0])
    uniform = bool((values == number).all())
    if step.op in {"MAXIMUM", "MINIMUM"} and uniform:
        bounds = (number, math.inf) if step.op == "MAXIMUM" else (-math.inf, number)
        return step.each(view, lambda x: _clamped(net, x, *bounds))
    if step.op == "POW" and uniform and not slot and abs(number) in step.powers:
        return step.each(view, lambda x: net.affine(x, power=number))
    if step.op not in {"ADD", "SUB", "MUL", "DIV"} or (step.op == "DIV" and not values.all()):
        raise Lacking(f"{step.op} with such a constant")
    if step.op == "DIV" and slot:
        view = step.each(view, lambda x: net.affine(x, power=-1))
    elif step.op == "DIV":
        values = 1 / values
    view, factors = (view, values.reshape(-1)[:1]) if uniform else _with_channel_values(step, view, values)
    gains, offsets = np.ones_like(factors), factors
    if step.op in {"MUL", "DIV"}:
        gains, offsets = factors, np.zeros_like(factors)
    elif step.op == "SUB":
        gains, offsets = (-gains, offsets) if slot else (gains, -offsets)
    if uniform:
        return step.each(view, lambda x: net.affine(x, float(gains[0]), float(offsets[0])))
    return step.each(view, lambda x: net.scale(x, gains, offsets))


def _between_blobs(step: ExportedNode, first: View, second: View) -> View:
    net = step.net
    if step.op not in _ELTWISE:
        raise Lacking(f"{step.op} of two blobs")
    if step.op == "DIV":
        second = step.each(second, lambda x: net.affine(x, power=-1))
    full, small = sorted((first, second), key=lambda view: -view.index.size)
    if full.index.shape != step.shape:
        raise Lacking(f"{step.op} that broadcasts both ways")
    if small.index.shape != step.shape:
        x = feature_map(net, full)
        if _ELTWISE[step.op] == "PROD" and small.index.size == small.index.shape[-1] == x.shape[1]:
            return View.of_map(_gated(net, x, small), step.shape)
        full, spread = View.of_map(x, step.shape), View.of_map(_broadcast(net, x, small), step.shape)
        first, second = (spread, full) if small is first else (full, spread)
    alike = first.is_whole and second.is_whole and first.blobs[0].shape == second.blobs[0].shape
    if not (alike and np.array_equal(first.index, second.index)):
        first, second = step.placed(first), step.placed(second)
    if first.blobs[0].shape != second.blobs[0].shape or not np.array_equal(first.index, second.index):
        raise Lacking(f"{step.op} of blobs in different layouts")
    return View((net.eltwise(_ELTWISE[step.op], first.blobs[0], second.blobs[0], step.op == "SUB"),), first.index)


def _gated(net: Net, x: Blob, gains: View) -> Blob:
    return net.add("Scale", [x, net.reshape(feature_map(net, gains), x.shape[:2])], x.shape, "scale_param { axis: 0 }")


def _broadcast(net: Net, x: Blob, small: View) -> Blob:
    if small.index.size == small.index.shape[-1] == x.shape[1]:
        return _gated(net, net.affine(x, 0, 1), small)
    if (plane := feature_map(net, small)).shape != (1, 1, *x.shape[2:]):
        raise Lacking("broadcast along rows or columns")
    return net.convolve(plane, np.ones((x.shape[1], 1, 1, 1)), None, Axis(1), Axis(1))


def _softmax(step: ExportedNode) -> View:
    for arrange in (step.whole, step.in_source_order):
        view = arrange(step.view())
        blob, along = view.blobs[0], np.diff(view.index, axis=-1)
        for axis, length in enumerate(blob.shape):
            gap = math.prod(blob.shape[axis + 1 :])
            if (
                axis
                and length == step.shape[-1]
                and (along == gap).all()
                and not (view.index[..., 0] // gap % length).any()
            ):
                x = step.net.affine(blob, step.attrs.get("beta", 1))
                return View((step.net.add("Softmax", [x], x.shape, f"softmax_param {{ axis: {axis} }}"),), view.index)
    raise Lacking("Softmax along this axis")


def _window(step: ExportedNode, size: tuple[int, int]) -> Window:
    _, height, width, _ = step.view().index.shape
    return sliding_window(step.attrs, (height, width), size)


def _convolution(step: ExportedNode) -> View:
    net, stored, view = step.net, step.constant(1), step.view()
    weights = stored.transpose((3, 0, 1, 2) if step.op == "DEPTHWISE_CONV_2D" else (0, 3, 1, 2))
    window = _window(step, (weights.shape[2], weights.shape[3]))
    if weights.shape[1:] == (view.index.shape[3], 1, 1) and (source := gathering(net, view)).keeps_plane:
        x, weights = source.source, source.spread(weights)
    else:
        x = feature_map(net, view)
    spans = [(size - 1) * dilation + 1 for size, dilation in zip(window.size, window.dilations, strict=True)]
    rows, columns = (
        fitted_axis(x.shape[2 + a], window.before[a], spans[a], window.strides[a], window.output[a]) for a in (0, 1)
    )
    dilation = window.dilations[0]
    if [rows.size, columns.size] == spans and dilation == window.dilations[1]:
        rows, columns = Axis(window.size[0], rows.stride, rows.pad), Axis(window.size[1], columns.stride, columns.pad)
        return View.of_map(net.convolve(x, weights, step.bias(2), rows, columns, dilation))
    # Zeros around and between the weights stand for uneven padding and dilation.
    wider = np.zeros((*weights.shape[:2], rows.size, columns.size), np.float32)
    down, across = (
        slice(axis.pad - window.before[a], axis.pad - window.before[a] + spans[a], window.dilations[a])
        for a, axis in enumerate((rows, columns))
    )
    wider[:, :, down, across] = weights
    return View.of_map(net.convolve(x, wider, step.bias(2), rows, columns))


def _deconvolution(step: ExportedNode) -> View:
    x, stored = feature_map(step.net, step.view(2)), step.constant(1)
    (filters, *size, depth), groups = stored.shape, x.shape[1] // stored.shape[3]
    strides, dilations = window_steps(step.attrs, (size[0], size[1]))
    grouped = stored.transpose(0, 3, 1, 2).reshape(groups, filters // groups, depth, *size).swapaxes(1, 2)
    spans = [(size[a] - 1) * dilations[a] + 1 for a in (0, 1)]
    weights = np.zeros((x.shape[1], filters // groups, *spans), np.float32)
    weights[:, :, :: dilations[0], :: dilations[1]] = grouped.reshape(*weights.shape[:2], *size)
    before = (
        step.attrs.get("pads") or sliding_window(step.attrs, (step.shape[1], step.shape[2]), (size[0], size[1])).before
    )
    axes, zeros = [], [(0, 0), (0, 0)]
    for a in (0, 1):
        after = (x.shape[2 + a] - 1) * strides[a] + spans[a] - before[a] - step.shape[1 + a]
        pad = max(before[a], after)
        zeros.append((pad - before[a], pad - after))
        axes.append(Axis(spans[a] + sum(zeros[-1]), strides[a], pad))
    return View.of_map(step.net.deconvolve(x, np.pad(weights, zeros), step.bias(3), axes[0], axes[1], groups))


def _fully_connected(step: ExportedNode) -> View:
    net, weights, bias, view = step.net, step.constant(1), step.bias(2), step.view()
    if view.index.size != weights.shape[1]:
        x = feature_map(net, view)
        if x.shape[1] != weights.shape[1]:
            raise Lacking("FULLY_CONNECTED on several rows")
        return View.of_map(net.convolve(x, weights[..., None, None], bias, Axis(1), Axis(1)), step.shape)
    view = view if len(view.blobs) == 1 and view.index.min() != ZERO else step.placed(view)
    spread = np.zeros((len(weights), view.starts[-1]), np.float32)
    np.add.at(spread.T, view.index.reshape(-1), weights.T)
    text = f"inner_product_param {{ num_output: {len(weights)}{' bias_term: false' * (bias is None)} }}"
    blob = net.add("InnerProduct", view.blobs, (1, len(weights)), text, [spread] if bias is None else [spread, bias])
    return View((blob,), View.of(blob).index.reshape(step.shape))


def _pooled_count(axis: Axis, length: int) -> int:
    count = -((axis.size - length - 2 * axis.pad) // axis.stride) + 1
    return count - (axis.pad > 0 and (count - 1) * axis.stride >= length + axis.pad)


def _pooling_axis(step: ExportedNode, window: Window, a: int, length: int) -> Axis:
    """Caffe pads both ends and rounds up, so it may give more windows than are wanted, at either end."""
    size, stride, before = window.size[a], window.strides[a], window.before[a]
    starts = np.arange(window.output[a]) * stride - before
    counted = step.attrs.get("counted_pads", (0, 0, 0, 0))
    divisors = np.minimum(starts + size, length + counted[a + 2]) - np.maximum(starts, -counted[a])
    for pad in range(before, size, stride):
        axis = Axis(size, stride, pad)
        same_divisors = np.array_equal(np.minimum(starts + size, length + pad) - starts, divisors)
        enough = _pooled_count(axis, length) >= (pad - before) // stride + window.output[a]
        if enough and (step.op == "MAX_POOL_2D" or same_divisors):
            return axis
    raise Lacking("pooling that is padded in this way")


def _pool(net: Net, method: str, x: Blob, rows: Axis, columns: Axis) -> Blob:
    shape = (*x.shape[:2], _pooled_count(rows, x.shape[2]), _pooled_count(columns, x.shape[3]))
    return net.add("Pooling", [x], shape, f"pooling_param {{ pool: {method} {window_text(rows, columns)} }}")


def _pooling(step: ExportedNode) -> View:
    x, window = (
        feature_map(step.net, step.view()),
        _window(step, (step.attrs["filter_height"], step.attrs["filter_width"])),
    )
    method = "MAX" if step.op == "MAX_POOL_2D" else "AVE"
    if window.size == x.shape[2:] and window.output == (1, 1) and not any(window.before):
        return View.of_map(_pool_globally(step.net, method, x))
    axes = [_pooling_axis(step, window, a, x.shape[2 + a]) for a in (0, 1)]
    top, left = ((axes[a].pad - window.before[a]) // window.strides[a] for a in (0, 1))
    pooled = View.of_map(_pool(step.net, method, x, *axes))
    return View(pooled.blobs, pooled.index[:, top : top + window.output[0], left : left + window.output[1]])


def _pool_globally(net: Net, method: str, x: Blob) -> Blob:
    """In two steps on a wide map, where the vendor's mapper fails on one."""
    if max(x.shape[2:]) > _WIDEST_GLOBAL_POOL:
        rows, columns = (
            max(n for n in range(1, _WIDEST_GLOBAL_POOL // 2 + 1) if side % n == 0) for side in x.shape[2:]
        )
        x = _pool(net, method, x, Axis(rows, rows), Axis(columns, columns)) if rows * columns > 1 else x
    return net.add("Pooling", [x], (*x.shape[:2], 1, 1), f"pooling_param {{ pool: {method} global_pooling: true }}")


def _reduction(step: ExportedNode) -> View:
    net, view = step.net, step.view()
    axes = {axis % view.index.ndim for axis in step.constant(1).reshape(-1).tolist()}
    x, spatial = feature_map(net, view), {a for a, n in enumerate(view.index.shape[:-1]) if n > 1}
    if axes == {view.index.ndim - 1} and step.op != "REDUCE_MAX":
        weights = np.full((1, x.shape[1], 1, 1), 1 / x.shape[1] if step.op == "MEAN" else 1)
        return View.of_map(net.convolve(x, weights, None, Axis(1), Axis(1)), step.shape)
    if view.index.ndim - 1 in axes or not axes >= spatial:
        raise Lacking(f"{step.op} along these axes")
    pooled = _pool_globally(net, "MAX" if step.op == "REDUCE_MAX" else "AVE", x)
    return View.of_map(net.affine(pooled, math.prod(x.shape[2:]) if step.op == "SUM" else 1), step.shape)


def _upsampling(step: ExportedNode) -> View:
    net, x = step.net, feature_map(step.net, step.view())
    (rows, spare_rows), (columns, spare_columns) = (divmod(step.shape[1 + a], x.shape[2 + a]) for a in (0, 1))
    if spare_rows or spare_columns or step.attrs.get("align_corners"):
        raise Lacking("resizing other than by repeating each value")
    while not net.standard and rows % 2 == columns % 2 == 0:
        x = net.add("Upsample", [x], (*x.shape[:2], 2 * x.shape[2], 2 * x.shape[3]), "upsample_param { scale: 2 }")
        rows, columns = rows // 2, columns // 2
    if rows * columns > 1:
        ones = np.ones((x.shape[1], 1, rows, columns))
        x = net.deconvolve(x, ones, None, Axis(rows, rows), Axis(columns, columns), x.shape[1])
    return View.of_map(x)


def _local_response(step: ExportedNode) -> View:
    x, size, attrs = feature_map(step.net, step.view()), 2 * step.attrs["radius"] + 1, step.attrs
    if attrs["bias"] <= 0:
        raise Lacking("LRN without a bias")
    # The bias is factored out, since some readers ignore Caffe's `k`.
    text = f"local_size: {size} alpha: {attrs['alpha'] * size / attrs['bias']:.9g} beta: {attrs['beta']:.9g}"
    result = step.net.add("LRN", [x], x.shape, f"lrn_param {{ {text} }}")
    return View.of_map(step.net.affine(result, attrs["bias"] ** -attrs["beta"]))


_TRANSLATIONS: dict[str, Callable[[ExportedNode], View]] = {
    **dict.fromkeys((*_PLAIN, *_POWERS, *CLAMPS, "HARD_SWISH", "LEAKY_RELU", "NEG"), _activation),
    **dict.fromkeys((*_ELTWISE, "MINIMUM", "POW"), _binary),
    **dict.fromkeys(("CONV_2D", "DEPTHWISE_CONV_2D"), _convolution),
    **dict.fromkeys(("AVERAGE_POOL_2D", "MAX_POOL_2D"), _pooling),
    **dict.fromkeys(("MEAN", "REDUCE_MAX", "SUM"), _reduction),
    "FULLY_CONNECTED": _fully_connected,
    "LOCAL_RESPONSE_NORMALIZATION": _local_response,
    "PRELU": _prelu,
    "RESIZE_NEAREST_NEIGHBOR": _upsampling,
    "SOFTMAX": _softmax,
    "TRANSPOSE_CONV": _deconvolution,
}
