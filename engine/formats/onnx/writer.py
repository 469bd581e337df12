"""Writing an ONNX model as the file that it was read from, with only what has changed since put into it."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import onnx
from onnx import NodeProto

from ruyi.engine.formats.onnx import qdq
from ruyi.engine.formats.onnx.editable import EditableGraph, layer_name, opset_of
from ruyi.engine.formats.onnx.notes import ENTRY, packed_notes
from ruyi.engine.formats.onnx.qoperators import spell_out
from ruyi.engine.formats.onnx.quantizers import Codes
from ruyi.engine.formats.onnx.reader import FILE, OnnxFile, parse_onnx
from ruyi.engine.formats.onnx.steps import DEQUANTIZE, QUANTIZE
from ruyi.engine.graph import Graph, Model, Node, Tensor
from ruyi.engine.graph.traits import CLAMPS, WEIGHTED
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import write_bytes

_FUSED = "fused_activation_function"


def write_onnx(model: Model, path: Path) -> None:
    file = _with_notes(edited(model).finish(), model)
    if file.ByteSize() > onnx.checker.MAXIMUM_PROTOBUF:
        raise RuyiError("the model is over 2 GB, which one ONNX file cannot hold", "Quantize more of it.", path)
    write_bytes(path, file.SerializeToString(deterministic=True))


def file_of(model: Model) -> OnnxFile:
    if not isinstance(file := model.extras.get(FILE), OnnxFile):
        raise RuyiError("this model was not read from an ONNX file", "Map it to onnx-int8.", model.path)
    return file


def read_back(graph: EditableGraph, like: Model) -> Model:
    """The model that reading the graph's file will give, with the notes and the input sizes of `like`."""
    file, source = _with_notes(graph.finish(), like), file_of(like)
    return replace(parse_onnx(file, opset_of(file), source.path, source.input_shapes), path=like.path)


def edited(model: Model, opset: int = 0) -> EditableGraph:
    """The file's graph, at this opset or later, with the ranges, weights and clamps that the model now has."""
    file, new = file_of(model), model.graph
    graph, old = EditableGraph(file.proto, file.path), file.graph
    if len(new.nodes) != len(old.nodes) or len(new.tensors) < len(old.tensors):
        raise RuyiError("its layers are not those of its ONNX file", "Save the model as it was read.", model.path)
    rescaled = [new.tensors[at] for at in (*old.inputs, *old.producers) if _rescaled(old.tensors[at], new.tensors[at])]
    changed = [index for index in range(len(old.nodes)) if _changed(old, new, index)]
    graph.require_opset(max(opset, qdq.PER_CHANNEL_OPSET if rescaled or changed else 0))
    for tensor in rescaled:
        _rescale(graph, tensor)
    for index in changed:
        _rewrite(graph, old.nodes[index], new.nodes[index], new, model.path)
    return graph


def layer_nodes(graph: EditableGraph, names: Iterable[str]) -> list[NodeProto]:
    """The nodes of these layers, in the QDQ form."""
    wanted = set(names)
    for node in [node for node in graph.nodes if layer_name(node) in wanted]:
        spell_out(graph, node)
    return [node for node in graph.nodes if layer_name(node) in wanted and node.op_type not in {QUANTIZE, DEQUANTIZE}]


def is_flat(graph: Graph, node: Node) -> bool:
    """Whether the file has a convolution along one axis there, which the reader gives a second."""
    result = node.outputs[0]
    while graph.tensors[result].internal and graph.consumers[result]:
        result = graph.nodes[graph.consumers[result][0]].outputs[0]
    return len(graph.tensors[result].shape) == 3


def _with_notes(file: onnx.ModelProto, model: Model) -> onnx.ModelProto:
    if notes := packed_notes(model):
        entries = {entry.key: entry.value for entry in file.metadata_props}
        onnx.helper.set_model_props(file, entries | {ENTRY: notes})
    return file


def _rescaled(old: Tensor, new: Tensor) -> bool:
    return new.quantization is not None and not new.quantization.same_as(old.quantization)


def _changed(old: Graph, new: Graph, index: int) -> bool:
    before, after = old.nodes[index], new.nodes[index]
    if (before.op, before.attrs is after.attrs) != (after.op, True):
        return True
    ends = zip(before.inputs, after.inputs, strict=True)
    return after.op in WEIGHTED and any(old.tensors[one].data is not new.tensors[other].data for one, other in ends)


def _rescale(graph: EditableGraph, tensor: Tensor) -> None:
    assert tensor.quantization is not None
    names = (tensor.name, *tensor.aliases)
    for name in names:
        for node in filter(None, (graph.producer(name), *graph.readers(name))):
            if any(node.input):
                spell_out(graph, node)
    quantizers = [found for name in names if (found := qdq.producer_of_type(graph, name, QUANTIZE))]
    quantizers += [node for name in names for node in graph.readers(name) if node.op_type == DEQUANTIZE]
    readers = [node for one in quantizers for node in graph.readers(one.output[0]) if node.op_type in qdq.WITH_WEIGHTS]
    parameters = qdq.stored_parameters(graph, tensor.name, Codes(tensor.quantization, tensor.dtype))
    for node in quantizers:
        for slot, name in enumerate(parameters, 1):
            graph.set_input(node, slot, name)
    for node in readers:
        _count_bias_anew(graph, node)


def _count_bias_anew(graph: EditableGraph, node: NodeProto) -> None:
    quantizer = qdq.producer_of_type(graph, node.input[2], DEQUANTIZE) if len(node.input) > 2 else None
    if (
        quantizer
        and (codes := qdq.codes_at(graph, quantizer))
        and (bias := graph.value(quantizer.input[0])) is not None
    ) and bias.ndim == 1:
        qdq.set_bias(graph, node, replace(codes.quantization, axis=0).dequantize(bias))


def _rewrite(graph: EditableGraph, old: Node, new: Node, model: Graph, path: Path | None) -> None:
    nodes, clamp = layer_nodes(graph, [new.name]), new.attrs.get(_FUSED, "NONE")
    same_clamp = clamp == old.attrs.get(_FUSED, "NONE")
    alike = old.op == new.op and {**old.attrs, _FUSED: clamp} == {**new.attrs, _FUSED: clamp}
    has_weights = new.op in WEIGHTED and any(node.op_type in qdq.WITH_WEIGHTS for node in nodes)
    if len(nodes) != 1 or not alike or not (has_weights if same_clamp else clamp in CLAMPS):
        cause = f"the change to '{new.name}' cannot be written into an ONNX file"
        raise RuyiError(cause, "Correct it in the tool that made the file, or map the float model.", path)
    node = nodes[0]
    if has_weights:
        slots = WEIGHTED[new.op]
        weights, bias = (model.tensors[new.inputs[slot]] for slot in (slots.weights, slots.bias))
        assert bias.data is not None
        qdq.set_weights(graph, node, weights, new.op == "DEPTHWISE_CONV_2D", is_flat(model, new))
        qdq.set_bias(graph, node, bias.to_real(bias.data))
        qdq.guard_float_weights(graph, node)
    if not same_clamp:
        qdq.add_clamp(graph, node.output[0], *CLAMPS[clamp])
