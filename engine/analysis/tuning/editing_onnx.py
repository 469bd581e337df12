"""What the reference knows about the layers of an ONNX candidate that are to be wider."""

from collections.abc import Mapping

import numpy as np

from ruyi.engine.analysis.pairing.pairing import Pairing
from ruyi.engine.analysis.pairing.parameters import twin_parameters
from ruyi.engine.formats.onnx.qdq import INT16_OPSET, PER_CHANNEL_OPSET
from ruyi.engine.formats.onnx.widening import FloatWeights, WiderLayer, widen
from ruyi.engine.formats.onnx.writer import edited, is_flat, read_back
from ruyi.engine.graph import OMITTED, Array, Graph, Model, Node
from ruyi.engine.graph.layers import Layer
from ruyi.engine.graph.traits import ARITHMETIC, CLAMPS, WEIGHTED
from ruyi.engine.mapper.job import LayerOverride


def widened_onnx(reference: Graph, candidate: Model, pairing: Pairing, wider: Mapping[Layer, LayerOverride]) -> Model:
    graph = candidate.graph
    parameters = twin_parameters(reference, graph, pairing)
    layers = []
    for layer, override in wider.items():
        main, int16 = graph.nodes[layer.node], override.precision == "int16"
        theirs = pairing.reference_of.get(layer.outputs[0], OMITTED)
        counterpart = reference.nodes[reference.producers[theirs]] if theirs in reference.producers else None
        weights = None
        if layer.node in parameters and not int16:
            slots, real = WEIGHTED[main.op], parameters[layer.node]
            data = np.moveaxis(real.weights, 0, slots.channel_axis).astype(np.float32)
            stored = graph.tensors[main.inputs[slots.weights]].with_data(data)
            weights = FloatWeights(stored, real.bias, main.op == "DEPTHWISE_CONV_2D", is_flat(graph, main))
        names = [name for index in layer.nodes for name in graph.nodes[index].sources]
        clamp = CLAMPS.get(counterpart.attrs.get("fused_activation_function", counterpart.op)) if counterpart else None
        operand = _operand(reference, counterpart, graph, main) if counterpart else None
        layers.append(WiderLayer(names, int16, override.range, clamp, weights, operand))
    editable = edited(candidate, INT16_OPSET if any(layer.int16 for layer in layers) else PER_CHANNEL_OPSET)
    widen(editable, layers)
    return read_back(editable, candidate)


def _operand(reference: Graph, counterpart: Node, candidate: Graph, node: Node) -> Array | None:
    """The counterpart's constant, in the axes of the candidate's file."""
    # The last step of a spelled-out op, such as a normalization, has only one of that op's constants.
    if node.op not in ARITHMETIC or node.op != counterpart.op or node.op not in node.source_op.upper():
        return None
    for theirs, ours in zip(counterpart.inputs, node.inputs, strict=True):
        real, stored, result = reference.tensors[theirs], candidate.tensors[ours], candidate.tensors[node.outputs[0]]
        if real.data is not None and stored.data is not None and real.shape == stored.shape:
            shape = (1,) * (len(result.shape) - len(real.shape)) + real.shape
            return np.ascontiguousarray(result.to_source(real.data.reshape(shape))) if real.shape else real.data
    return None
