"""Folding a gain or an offset for each channel, which is what BatchNorm, Scale and Bias are, into the layer before."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ruyi.engine.graph import OMITTED, Array, Model, Node
from ruyi.engine.graph.traits import ARITHMETIC, WEIGHTED
from ruyi.engine.mapper.optimize.activations import FUSED, has_activation
from ruyi.engine.mapper.rewriter import NOTHING, Keep, Rewriter, rewrite


@dataclass(frozen=True)
class _Affine:
    """source * gain + offset, each a flat array of one value, or of one for each channel."""

    source: int
    gain: Array
    offset: Array


def fold_scales(model: Model, keep: Keep = NOTHING) -> Model:
    """Where no layer has weights to take them, a run of such steps shrinks to one MUL and one ADD."""
    return rewrite(model, keep, _fold)


def fold_scales_into_weights(model: Model, keep: Keep = NOTHING) -> Model:
    """Leaves the other steps as they are."""
    return rewrite(model, keep, partial(_fold, steps_too=False))


def _fold(graph: Rewriter, node: Node, steps_too: bool = True) -> bool:
    step = _affine(graph, node)
    before = graph.sole_producer(step.source) if step else None
    if step is None or before is None or has_activation(before):
        return False
    if before.op in WEIGHTED:
        return _into_weights(graph, before, node, step)
    return steps_too and _into_step(graph, before, node, step)


def _affine(graph: Rewriter, node: Node) -> _Affine | None:
    if node.op not in ARITHMETIC or len(node.inputs) != 2:
        return None
    constant_first = graph.value(node.inputs[0]) is not None
    source, other = node.inputs[::-1] if constant_first else node.inputs
    value, shape = graph.value(other), graph.tensors[node.outputs[0]].shape
    if value is None or value.dtype != np.float32 or graph.tensors[source].shape != shape:
        return None
    if not np.isfinite(value).all() or (value.size != 1 and value.size != value.shape[-1]):
        return None
    value, one, zero = value.reshape(-1).astype(np.float64), np.ones(1), np.zeros(1)
    if node.op == "DIV":
        return None if constant_first or not value.all() else _Affine(source, 1 / value, zero)
    if node.op == "SUB":
        return _Affine(source, -one, value) if constant_first else _Affine(source, one, -value)
    return _Affine(source, value, zero) if node.op == "MUL" else _Affine(source, one, value)


def _into_weights(graph: Rewriter, layer: Node, node: Node, step: _Affine) -> bool:
    slots = WEIGHTED[layer.op]
    kernel, bias = layer.inputs[slots.weights], slots.bias_of(layer)
    weights = graph.value(kernel)
    if weights is None or weights.dtype != np.float32:
        return False
    offsets = np.zeros(weights.shape[slots.channel_axis]) if bias == OMITTED else graph.value(bias)
    if offsets is None:
        return False
    # New tensors, because another layer may share the old ones.
    if (step.gain != 1).any():
        scaled = weights * step.gain.astype(np.float32).reshape(slots.channel_shape(weights.ndim))
        axes, kernel = graph.tensors[kernel].source_axes, graph.constant(f"{node.name}/weights", scaled)
        graph.tensors[kernel] = replace(graph.tensors[kernel], source_axes=axes)
    bias = graph.constant(f"{node.name}/bias", (offsets.reshape(-1) * step.gain + step.offset).astype(np.float32))
    graph.merge(layer, node, inputs=slots.inputs(layer, kernel, bias), attrs={**layer.attrs, **_activation(node)})
    return True


def _into_step(graph: Rewriter, before: Node, node: Node, step: _Affine) -> bool:
    earlier = _affine(graph, before)
    if earlier is None:
        return False
    source, gain, offset = earlier.source, earlier.gain * step.gain, earlier.offset * step.gain + step.offset

    def inputs(tensor: int, name: str, values: Array) -> tuple[int, int]:
        return tensor, graph.constant(f"{node.name}/{name}", values.astype(np.float32))

    if not offset.any():
        graph.merge(before, node, op="MUL", inputs=inputs(source, "gain", gain), attrs=_activation(node))
        return True
    if (gain != 1).any():
        first = graph.sole_producer(source)
        earliest = _affine(graph, first) if first and not has_activation(first) else None
        if first is None or earliest is None or earliest.offset.any():
            return False
        graph.change(first, op="MUL", inputs=inputs(earliest.source, "gain", earliest.gain * gain), attrs={})
        graph.disown(source)
    graph.merge(before, node, op="ADD", inputs=inputs(source, "offset", offset), attrs=_activation(node))
    return True


def _activation(node: Node) -> dict[str, str]:
    return {FUSED: node.attrs.get(FUSED, "NONE")}
