"""The arithmetic behind one output value of a convolution or a fully connected layer, down to the stored code."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ruyi.engine.graph import OMITTED, Array, Graph, Node, Tensor, format_shape
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.graph.traits import CONVERSIONS, DOT_PRODUCTS
from ruyi.engine.graph.windows import sliding_window
from ruyi.engine.interpreter import Trace
from ruyi.engine.kernels.rounding import Rounding, quantize_multiplier, rescale, wrap_int32
from ruyi.engine.ops.activation import float_range, quantized_range
from ruyi.engine.ops.profiles import DEFAULT_PROFILE, Profile, find_profile
from ruyi.engine.ops.weighted import has_wide_accumulator
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.phrases import phrase

EXPLAINED_OPS = DOT_PRODUCTS
_RULES = {
    Rounding.DOUBLE: phrase("rounded after the multiplication and again after the shift, ties away from zero"),
    Rounding.DOUBLE_UP: phrase("rounded after the multiplication and again after the shift, ties upward"),
    Rounding.SINGLE: phrase("rounded once, after the shift"),
    Rounding.F64: phrase("multiplied in float64, ties away from zero"),
    Rounding.F32: phrase("multiplied in float32, ties to even"),
    Rounding.Q15: phrase("with the multiplier cut to 15 bits, rounded once"),
}


@dataclass(frozen=True)
class Term:
    name: str
    value: float
    formula: str


@dataclass(frozen=True, eq=False)
class Arithmetic:
    """The arrays have one entry for each product. Padding adds nothing and is left out."""

    node: int
    position: tuple[int, ...]
    input_positions: Array
    """One row of indices for each product, in the engine's layout."""
    inputs: Array
    """As the kernel reads them: codes or floats. So are `weights`."""
    weights: Array
    products: Array
    """With the zero points taken off."""
    steps: tuple[Term, ...]
    """From the sum of the products to `result`."""
    result: float
    real: float
    """What `result` stands for."""
    stored: float | None
    """What the trace holds. It differs from `result` only if it was edited, or dumped by a board that errs."""


def can_explain(graph: Graph, tensor: int) -> bool:
    return _node_behind(graph, tensor) is not None


def explain_value(trace: Trace, tensor: int, position: Sequence[int], profile: str = DEFAULT_PROFILE) -> Arithmetic:
    """`position` indexes the tensor in the engine's layout, with channels last."""
    graph, name = trace.graph, trace.graph.tensors[tensor].name
    chain = _node_behind(graph, tensor)
    if chain is None:
        hint = phrase("Choose a value of a convolution, a depthwise convolution or a fully connected layer.")
        raise RuyiError(f"'{name}' is not computed from weights", hint)
    index, *later = chain
    node, output = graph.nodes[index], graph.tensors[graph.nodes[index].outputs[0]]
    shape = trace.arrays[tensor].shape if tensor in trace.arrays else graph.tensors[tensor].shape
    if len(position) != len(shape) or not all(0 <= at < size for at, size in zip(position, shape, strict=True)):
        raise RuyiError(f"'{name}' is {format_shape(shape)} and has no value at {tuple(position)}")
    flat = int(np.ravel_multi_index(tuple(position), shape))
    source, weights, bias = (_value(trace, node, slot) for slot in range(3))
    if source is None or weights is None:
        raise RuyiError(f"the values that '{name}' is computed from are missing", "Run the model, or dump them too.")
    places, taps, channel = _taps(node, source, weights, flat)
    inputs = source[tuple(places.T)]
    offset = 0 if bias is None else bias.reshape(-1)[channel].item()
    if source.dtype.kind == "f":
        products, steps = _in_float(trace, node, inputs, taps, offset, flat, channel)
    else:
        products, steps = _in_integers(graph, node, inputs, taps, offset, channel, find_profile(profile))
    value = np.array([steps[-1].value], output.dtype)
    for following in (graph.nodes[one] for one in later if graph.nodes[one].op != "RESHAPE"):
        given, result = graph.tensors[following.inputs[0]], graph.tensors[following.outputs[0]]
        known = trace.arrays.get(following.outputs[0])
        # Integer conversions have a rounding of their own, so the run's value is shown where there is one.
        value = result.from_real(given.to_real(value)) if known is None else known.reshape(-1)[flat : flat + 1]
        words = result.quantization.describe() if result.quantization else result.type_name
        steps.append(
            Term(following.op.replace("NNIE_", "").lower().replace("_", " "), value.item(), phrase("as {0}", words))
        )
    stored = trace.arrays[tensor].reshape(-1)[flat].item() if tensor in trace.arrays else None
    real = graph.tensors[tensor].to_real(value).item()
    return Arithmetic(
        index, tuple(position), places, inputs, taps, products, tuple(steps), steps[-1].value, real, stored
    )


def _node_behind(graph: Graph, tensor: int) -> list[int] | None:
    """The node with the weights, then those of its layer that only convert or reshape its result."""
    layer, chain = layers_of(graph).of_tensor.get(tensor), list[int]()
    while layer is not None and (index := graph.producers.get(tensor)) in layer.nodes:
        chain.insert(0, index)
        node = graph.nodes[index]
        if node.op in EXPLAINED_OPS:
            return chain
        if node.op not in CONVERSIONS | {"RESHAPE"}:
            break
        tensor = node.inputs[0]
    return None


def _value(trace: Trace, node: Node, slot: int) -> Array | None:
    index = node.inputs[slot] if slot < len(node.inputs) else OMITTED
    if index == OMITTED:
        return None
    return trace.arrays[index] if index in trace.arrays else trace.graph.tensors[index].data


def _taps(node: Node, source: Array, weights: Array, flat: int) -> tuple[Array, Array, int]:
    """Where the inputs of one output value are, the weights that they meet, and its channel."""
    if node.op == "FULLY_CONNECTED":
        row, channel = divmod(flat, len(weights))
        axes = np.unravel_index(row * weights.shape[1] + np.arange(weights.shape[1]), source.shape)
        return np.stack(axes, axis=1), weights[channel], channel
    depthwise = node.op == "DEPTHWISE_CONV_2D"
    window = sliding_window(node.attrs, (source.shape[1], source.shape[2]), (weights.shape[1], weights.shape[2]))
    channels = weights.shape[3 if depthwise else 0]
    image, row, column, channel = map(int, np.unravel_index(flat, (len(source), *window.output, channels)))
    kernel = weights[0, :, :, channel : channel + 1] if depthwise else weights[channel]
    first = channel // (channels // (source.shape[3] // kernel.shape[2])) * kernel.shape[2]
    down, across, depth = np.indices(kernel.shape).reshape(3, -1)
    rows = row * window.strides[0] - window.before[0] + down * window.dilations[0]
    columns = column * window.strides[1] - window.before[1] + across * window.dilations[1]
    inside = (rows >= 0) & (rows < source.shape[1]) & (columns >= 0) & (columns < source.shape[2])
    places = np.stack([np.full_like(rows, image), rows, columns, first + depth], axis=1)
    return places[inside], kernel.reshape(-1)[inside], channel


def _of_channel(tensor: Tensor, channel: int) -> tuple[np.float32, int]:
    quantization = tensor.quantization
    if quantization is None:
        raise RuyiError(f"'{tensor.name}' has no scale")
    place = channel if quantization.per_channel else 0
    return quantization.scales[place], int(quantization.zero_points[place])


def _in_integers(
    graph: Graph, node: Node, inputs: Array, taps: Array, bias: int, channel: int, profile: Profile
) -> tuple[Array, list[Term]]:
    source, weights, output = (graph.tensors[index] for index in (*node.inputs[:2], node.outputs[0]))
    stored_bias = graph.tensors[node.inputs[2]] if len(node.inputs) > 2 and node.inputs[2] != OMITTED else None
    (in_scale, in_zero), (scale, zero), (out_scale, out_zero) = (
        _of_channel(t, channel) for t in (source, weights, output)
    )
    products = (inputs.astype(np.int64) - in_zero) * (taps.astype(np.int64) - zero)
    total, wide = int(products.sum()), has_wide_accumulator(source, stored_bias)
    accumulator = total + bias if wide else int(wrap_int32(total + bias))
    rule = _rule(node, source, weights, stored_bias, channel, profile)
    precision = np.float32 if rule is Rounding.F32 else np.float64
    with np.errstate(all="ignore"):
        real = float(precision(in_scale) * precision(scale) / precision(out_scale))
    multiplier, shift = quantize_multiplier(real)
    fixed = "" if rule in {Rounding.F32, Rounding.F64} else f" = {multiplier} * 2^{shift - 31}"
    scaled = int(rescale(accumulator, real, rule))
    shifted = int(wrap_int32(scaled + out_zero))
    low, high = quantized_range(node.attrs, output)
    return products, [
        Term(
            phrase("sum"),
            total,
            phrase("of {0} products (input {1}) * (weight {2})", products.size, _minus(in_zero), _minus(zero)),
        ),
        Term(phrase("bias"), bias, phrase("of channel {0}", channel)),
        Term(
            phrase("accumulator"),
            accumulator,
            phrase("sum + bias") + (phrase(", wrapped to int32") if accumulator != total + bias else ""),
        ),
        Term(phrase("multiplier"), real, f"{in_scale:.6g} * {scale:.6g} / {out_scale:.6g}{fixed}"),
        Term(phrase("scaled"), accumulator * real, phrase("accumulator * multiplier, before rounding")),
        Term(phrase("rounded"), scaled, _RULES[rule]),
        Term(
            phrase("with zero point"), shifted, phrase("rounded {0} {1}", "-" if out_zero < 0 else "+", abs(out_zero))
        ),
        Term(phrase("clamped"), min(max(shifted, low), high), phrase("to {0} .. {1}{2}", low, high, _activation(node))),
    ]


def _in_float(
    trace: Trace, node: Node, inputs: Array, taps: Array, bias: float, flat: int, channel: int
) -> tuple[Array, list[Term]]:
    weights, hybrid = trace.graph.tensors[node.inputs[1]], taps.dtype.kind != "f"
    scale, zero = _of_channel(weights, channel) if hybrid else (np.float32(1), 0)
    with np.errstate(all="ignore"):
        products = inputs.astype(np.float64) * (taps.astype(np.float64) - zero) * scale
        total = float(products.sum())
    low, high = float_range(node.attrs)
    steps = [
        Term(phrase("sum"), total, phrase("of {0} products input * weight", products.size)),
        Term(phrase("bias"), bias, phrase("of channel {0}", channel)),
        Term(phrase("accumulator"), total + bias, phrase("sum + bias")),
        *_float_clamp(node, total + bias, low, high),
    ]
    if node.outputs[0] in trace.arrays:
        words = phrase("with the input quantized as it runs") if hybrid else phrase("which adds in another order")
        steps.append(
            Term(
                phrase("in float32"),
                trace.arrays[node.outputs[0]].reshape(-1)[flat].item(),
                phrase("by the kernel, {0}", words),
            )
        )
    return products, steps


def _float_clamp(node: Node, value: float, low: float, high: float) -> Iterator[Term]:
    if math.isfinite(low):
        yield Term(
            phrase("clamped"), min(max(value, low), high), phrase("to {0:g} .. {1:g}{2}", low, high, _activation(node))
        )


def _minus(number: int) -> str:
    return f"{'+' if number < 0 else '-'} {abs(number)}"


def _activation(node: Node) -> str:
    name = node.attrs.get("fused_activation_function", "NONE")
    return "" if name == "NONE" else f" ({name})"


def _rule(node: Node, source: Tensor, weights: Tensor, bias: Tensor | None, channel: int, profile: Profile) -> Rounding:
    """As the ops choose it; the tests hold the two together."""
    wide, narrow = has_wide_accumulator(source, bias), source.dtype != np.int16
    if node.op == "FULLY_CONNECTED":
        if not narrow and profile.fallback is Rounding.DOUBLE_UP and (bias is None or bias.dtype == np.int32):
            return profile.fallback
        return profile.fully_connected_int16 if wide else profile.fully_connected
    usual = profile.convolution if narrow and weights.storage != "INT4" else profile.fallback
    rule = Rounding.Q15 if wide else usual
    leftover = weights.dtype == np.uint8 or channel >= weights.shape[3] // 8 * 8
    return Rounding.DOUBLE if node.op == "DEPTHWISE_CONV_2D" and rule is Rounding.DOUBLE_UP and leftover else rule
