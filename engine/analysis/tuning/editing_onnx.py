"""What the reference knows about the layers of an ONNX candidate that are to be wider."""

from collections.abc import Iterator, Mapping

import numpy as np

from ruyi.engine.analysis.pairing.pairing import Pairing
from ruyi.engine.analysis.pairing.parameters import twin_parameters
from ruyi.engine.analysis.sensitivity.dynamic import looked_up_codes, quantizes_itself
from ruyi.engine.formats.onnx.editable import EditableGraph
from ruyi.engine.formats.onnx.grafting import graft
from ruyi.engine.formats.onnx.qdq import INT16_OPSET, PER_CHANNEL_OPSET
from ruyi.engine.formats.onnx.steps import DEQUANTIZE
from ruyi.engine.formats.onnx.widening import FloatWeights, WiderLayer, widen
from ruyi.engine.formats.onnx.writer import edited, is_flat, read_back
from ruyi.engine.graph import OMITTED, Array, Graph, Model, Node, Tensor
from ruyi.engine.graph.layers import Layer
from ruyi.engine.graph.spans import Span, span_from, span_to
from ruyi.engine.graph.traits import ARITHMETIC, CLAMPS, WEIGHTED
from ruyi.engine.mapper.job import LayerOverride
from ruyi.engine.support.errors import RuyiError


def widened_onnx(source: Model, candidate: Model, pairing: Pairing, wider: Mapping[Layer, LayerOverride]) -> Model:
    reference, graph = source.graph, candidate.graph
    parameters = twin_parameters(reference, graph, pairing)
    layers, grafts = [], dict[int, Span]()
    for layer, override in wider.items():
        if override.precision == "float" and source.format == "onnx" and (own := _graftable(graph, pairing, layer)):
            grafts |= own
            continue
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
    editable = edited(candidate, max((INT16_OPSET if one.int16 else PER_CHANNEL_OPSET for one in layers), default=0))
    widen(editable, layers)
    if grafts:
        donor = edited(source, editable.opset)
        for result, span in grafts.items():
            ends = {
                _name_in(donor, reference.tensors[pairing.reference_of[end]]): _name_in(editable, graph.tensors[end])
                for end in (*span.sources, result)
            }
            wanted, ours = ends.popitem()
            graft(editable, ours, donor, wanted, ends)
    return read_back(editable, candidate)


def _graftable(graph: Graph, pairing: Pairing, layer: Layer) -> dict[int, Span]:
    """The paired result of a layer that has no quantizer to take out, and what computes it."""
    result = next((tensor for tensor in _onward(graph, layer) if tensor in pairing.reference_of), None)
    if result is None or (span := span_to(graph, result, pairing.reference_of)) is None:
        return {}
    ends = {end for index in span.nodes for end in (*graph.nodes[index].inputs, *graph.nodes[index].outputs)}
    has_quantizer = any(graph.tensors[end].quantization for end in ends - {OMITTED} - looked_up_codes(graph))
    return {} if has_quantizer and not quantizes_itself(graph, span) else {result: span}


def _onward(graph: Graph, layer: Layer) -> Iterator[int]:
    yield from layer.outputs
    for node in span_from(graph, layer.outputs).nodes:
        yield from graph.nodes[node].outputs


def _name_in(file: EditableGraph, tensor: Tensor) -> str:
    """That of its real values, which for codes is their dequantizer's result."""
    names = [name for name in (tensor.name, *tensor.aliases) if name in file.inputs or file.producer(name)]
    real = (node.output[0] for name in names for node in file.readers(name) if node.op_type == DEQUANTIZE)
    if (name := next(real if tensor.quantization else iter(names), None)) is None:
        raise RuyiError(
            f"'{tensor.name}' is not a tensor of the file", "Convert it again without this layer.", file.path
        )
    return name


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
