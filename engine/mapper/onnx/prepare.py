"""The float model that an ONNX plan is made for. Each of its layers is a node of an ONNX graph, by name."""

from collections import defaultdict
from dataclasses import replace

from onnx import TensorProto

from ruyi.engine.formats.onnx.editable import EditableGraph, layer_name
from ruyi.engine.formats.onnx.qdq import CLAMP_OPS, PER_CHANNEL_OPSET, WITH_WEIGHTS, attribute
from ruyi.engine.formats.onnx.reader import FILE
from ruyi.engine.formats.onnx.writer import edited, file_of, read_back
from ruyi.engine.graph import Graph, Model, Node
from ruyi.engine.graph.traits import ARITHMETIC, JOINING, WEIGHTED
from ruyi.engine.interpreter.program import unsupported_ops
from ruyi.engine.interpreter.soundness import require_sound_nodes
from ruyi.engine.mapper.onnx.export import export_problems, exported
from ruyi.engine.mapper.optimize import fuse_activations, record_origins
from ruyi.engine.mapper.optimize.decompositions import inline_decompositions
from ruyi.engine.mapper.optimize.scales import fold_scales_into_weights
from ruyi.engine.mapper.rewriter import NOTHING, Keep
from ruyi.engine.mapper.target import Target
from ruyi.engine.mapper.tflite.check import require_float
from ruyi.engine.mapper.tflite.tails import cut_tails, tail_nodes, tail_warnings
from ruyi.engine.ops.resolver import AllOpsResolver
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase

HELPERS = frozenset({"RESHAPE", "TRANSPOSE"})
"""What the reader puts around an op to give it the engine's layout."""

_WRITABLE = "writable_layers"
_OTHER_FLOATS = frozenset({TensorProto.FLOAT16, TensorProto.BFLOAT16, TensorProto.DOUBLE})
_MERGING = WITH_WEIGHTS | CLAMP_OPS | {"Add", "BatchNormalization", "Div", "Mul", "Sub"}


def check(model: Model, target: Target) -> list[Problem]:
    """What would keep a float model from being mapped. Nothing is known against a quantized one."""
    return [] if model.is_quantized else [*_errors(model, target), *tail_warnings(model, target)]


def prepare(model: Model, target: Target, keep: Keep = NOTHING) -> tuple[Model, list[Problem]]:
    """With batch norms and biases folded into weights and clamps fused, and warnings about what was left out."""
    require_sound_nodes(model)
    require_float(model)
    model = inline_decompositions(model)
    if model.open_sizes and (values := model.open_sizes.sizing.values):
        cause = f"its layers are inside an If on '{next(iter(values))}', where quantizers cannot be written"
        raise RuyiError(cause, "Export the model for one value of that input.", model.path)
    tail = tail_nodes(model, target)
    errors = [problem for problem in model.problems if problem.severity == "error" and problem.node not in tail]
    if errors := errors or _errors(model, target):
        raise RuyiError.from_problems(f"the model cannot be mapped to {target.name}", errors, model.path)
    warnings: list[Problem] = []
    if FILE not in model.extras:
        model, warnings = cut_tails(record_origins(model), target)
        model = exported(replace(model, problems=()), keep)
    graph = edited(model, PER_CHANNEL_OPSET)
    renamed = _name_nodes(graph)
    if renamed or graph.opset != model.extras["opset"]:
        model = read_back(graph, model)
    layers, writable = layers_by_name(model.graph), _writable(model.graph, graph)
    merging = {layer_name(node) for node in graph.nodes if node.op_type in _MERGING} & writable
    keep = replace(keep, nodes=keep.nodes | (layers.keys() - merging))
    writable -= {layer_name(node) for node in graph.nodes if node.op_type == "BatchNormalization"}
    model = replace(record_origins(model), problems=(), extras={**model.extras, _WRITABLE: frozenset(writable)})
    return fuse_activations(fold_scales_into_weights(model, keep), keep), warnings


def writable_layers(prepared: Model) -> frozenset[str]:
    """The names of the nodes that can be quantized, and can take other weights."""
    return frozenset(prepared.extras[_WRITABLE])


def layers_by_name(graph: Graph) -> dict[str, list[Node]]:
    """The nodes that each node of the file was read as."""
    layers: dict[str, list[Node]] = defaultdict(list)
    for node in graph.nodes:
        layers[node.name].append(node)
    return layers


def _errors(model: Model, target: Target) -> list[Problem]:
    if FILE not in model.extras:
        return export_problems(model, tail_nodes(model, target))
    problems, graph = list(unsupported_ops(model, AllOpsResolver())), file_of(model).proto.graph
    types = {entry.type.tensor_type.elem_type for entry in graph.input}
    types |= {attribute(node, "to", 0) for node in graph.node if node.op_type == "Cast"}
    if types & _OTHER_FLOATS:
        message = phrase("it computes in float16 or float64, and quantizers take float32")
        problems.append(Problem("error", message, phrase("Export it in float32."), model.path))
    return problems


def _name_nodes(graph: EditableGraph) -> bool:
    """ONNX lets nodes share a name. Returns whether any did."""
    seen, renamed = set(), False
    for node in graph.nodes:
        if (name := layer_name(node)) in seen:
            node.name, renamed = graph.fresh(name), True
        seen.add(name)
    return renamed


def _writable(model: Graph, graph: EditableGraph) -> set[str]:
    """The nodes of the main graph that are read as one op, or are a batch norm, and whose constants are the file's."""
    known, layers, found = graph.fixed_names() | model.names.keys(), layers_by_name(model), set()
    for node in graph.nodes:
        ops = [part.op for part in layers.get(layer_name(node), ()) if part.op not in HELPERS]
        weighted = not WEIGHTED.keys().isdisjoint(ops)
        whole = len(ops) <= 1 or node.op_type == "BatchNormalization"
        has_operands = weighted or not (ARITHMETIC | JOINING | {"BATCH_MATMUL"}).isdisjoint(ops)
        settled = not has_operands or known.issuperset(node.input)
        if whole and settled and (not weighted or node.op_type in WITH_WEIGHTS):
            found.add(layer_name(node))
    return found
