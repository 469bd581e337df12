"""The gains that equalization gave a model's channels. They are kept with it, so that it can still be compared.

A tensor's values are its origin's times its gains. A gain is a whole number of steps, which a file holds in one byte.
"""

import base64
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ruyi.engine.graph.model import Graph, Model, Node
from ruyi.engine.graph.tensor import Array, Tensor
from ruyi.engine.graph.traits import CONVERSIONS
from ruyi.engine.support.errors import Problem, log_skipped
from ruyi.engine.support.phrases import phrase

SMOOTHED = "/smoothed"
"""Ends the names of a node that only multiplies by gains, and of its result."""

_KEY = "gains"
_STEPS_IN_AN_OCTAVE = 15


def storable(gains: Array) -> Array:
    """The nearest that a file can hold, going towards 1. They must lie from 1/256 to 256."""
    return np.asarray(2.0 ** (np.trunc(np.log2(gains) * _STEPS_IN_AN_OCTAVE) / _STEPS_IN_AN_OCTAVE))


def gains_of(tensor: Tensor) -> Array | None:
    """In a shape that broadcasts to the tensor's."""
    return tensor.extras.get(_KEY)


def with_gains(model: Model, gains: Mapping[str, Array]) -> Model:
    """Records `storable` gains, by tensor name."""
    records = {}
    for name in sorted(gains.keys() & {tensor.name for tensor in model.graph.tensors}):
        steps = np.rint(np.log2(gains[name]) * _STEPS_IN_AN_OCTAVE).astype(np.int8)
        records[name] = [list(steps.shape), base64.b64encode(steps.tobytes()).decode("ascii")]
    return restore_gains(replace(model, notes={**model.notes, _KEY: records})) if records else model


def restore_gains(model: Model) -> Model:
    """For readers: from the model's notes to its tensors. A record that does not fit its tensor is a warning."""
    if not isinstance(records := model.notes.get(_KEY), dict):
        return model

    tensors, misfits = list(model.graph.tensors), []
    for index, tensor in enumerate(tensors):
        if tensor.name in records:
            try:
                tensors[index] = replace(tensor, extras={**tensor.extras, _KEY: _gains(records[tensor.name], tensor)})
            except (TypeError, ValueError, OverflowError):
                misfits.append(tensor.name)
    if misfits:
        message = phrase("the equalization gains that it records for '{0}' do not fit, and are ignored", misfits[0])
        hint = phrase("That layer may look worse than it is. Map the model again to restore them.")
        model = replace(model, problems=(*model.problems, Problem("warning", message, hint, model.path)))
    return model.with_graph(replace(model.graph, tensors=tuple(tensors)))


def _gains(record: Any, tensor: Tensor) -> Array:
    shape, text = record
    steps = np.frombuffer(base64.b64decode(text), np.int8).reshape(shape)
    if not steps.size or np.broadcast_shapes(steps.shape, tensor.shape) != tensor.shape:
        raise ValueError(shape)
    return np.asarray(2.0 ** (steps / _STEPS_IN_AN_OCTAVE), np.float32)


def row_gains(graph: Graph, node: Node, rows: tuple[int, ...]) -> tuple[Array, Array] | None:
    """What a layer's weights, as one row for each output channel, and its bias were multiplied by."""
    source = graph.tensors[node.inputs[2 if node.op == "TRANSPOSE_CONV" and len(node.inputs) > 2 else 0]]
    inner, outer = _inherited(graph, graph.activation_inputs(node)[:1]), _handed_on(graph, node.outputs[:1])
    if inner is None and outer is None:
        return None
    try:
        outer = np.ones(rows[0], np.float32) if outer is None else outer.reshape(rows[0])
        if inner is None:
            return np.broadcast_to(outer[:, None], rows), outer
        width = rows[1] if node.op == "FULLY_CONNECTED" else source.shape[-1]
        inner = np.broadcast_to(inner, source.shape).reshape(-1, width)[0]
        depthwise = node.op == "DEPTHWISE_CONV_2D"
        read = np.repeat(inner, rows[0] // width)[:, None] if depthwise else np.tile(inner, rows[1] // width)
        return np.broadcast_to(outer[:, None] / read, rows), outer
    except (ValueError, IndexError, ZeroDivisionError) as error:  # Another tool has changed the graph under the notes.
        log_skipped(f"the equalization gains of '{node.name}'", error)
        return None


def _inherited(graph: Graph, tensors: tuple[int, ...]) -> Array | None:
    while tensors and (gains := gains_of(graph.tensors[tensors[0]])) is None:
        writer = graph.nodes[graph.producers[tensors[0]]] if tensors[0] in graph.producers else None
        tensors = writer.inputs[:1] if writer and writer.op in CONVERSIONS else ()
    return gains if tensors else None


def _handed_on(graph: Graph, tensors: tuple[int, ...]) -> Array | None:
    while tensors and (gains := gains_of(graph.tensors[tensors[0]])) is None:
        readers = (graph.nodes[index] for index in graph.consumers[tensors[0]])
        tensors = next((node.outputs[:1] for node in readers if node.op in CONVERSIONS), ())
    return gains if tensors else None
