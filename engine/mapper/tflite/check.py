"""What would keep a model off a TFLite target."""

from collections.abc import Iterator
from dataclasses import replace

from ruyi.engine.formats.tflite import schema
from ruyi.engine.graph import Graph, Model, Node
from ruyi.engine.graph.traits import SHAPE_ONLY
from ruyi.engine.interpreter.program import unsupported_ops
from ruyi.engine.mapper.micro import check_micro
from ruyi.engine.mapper.optimize.spelled import gelus_in
from ruyi.engine.mapper.plugins import resolver_of
from ruyi.engine.mapper.target import Target
from ruyi.engine.mapper.tflite.integer_ops import floats, has_kernel
from ruyi.engine.mapper.tflite.lower_convolutions import MEDIAPIPE_TRANSPOSED
from ruyi.engine.mapper.tflite.lower_sequences import can_unroll
from ruyi.engine.mapper.tflite.plan import float_note
from ruyi.engine.mapper.tflite.tails import tail_nodes, tail_warnings
from ruyi.engine.ops.resolver import AllOpsResolver
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase

_LOWERED_ATTRIBUTES = {
    "AVERAGE_POOL_2D": {"pads", "counted_pads"},
    "CONV_2D": {"pads"},
    "DEPTHWISE_CONV_2D": {"pads"},
    "MAX_POOL_2D": {"pads"},
    "TRANSPOSE_CONV": {"pads", "dilation_h_factor", "dilation_w_factor"},
}
_BECOME_INTEGER_OPS = frozenset({"ADD_N", "HARD_SWISH", "NEG", "SQUARE", MEDIAPIPE_TRANSPOSED})
_MOST_DIMENSIONS = 6


def check(model: Model, target: Target) -> list[Problem]:
    """What cannot be lowered or quantized in a float model, and what would stop a finished one on TFLite Micro."""
    if model.is_quantized:
        return check_micro(model)
    problems = [*_errors(model, target), *tail_warnings(model, target), *_notes(model, target)]
    return [*problems, *check_micro(model)] if model.format == "tflite" else problems


def micro_warnings(mapped: Model) -> list[Problem]:
    """LiteRT runs every mapped file, so what only TFLite Micro refuses is no error."""
    return [
        Problem(
            "warning", phrase("only LiteRT can run the result: {0}", problem.message), problem.hint, cause=problem.cause
        )
        for problem in check_micro(mapped)
        if problem.severity == "error"
    ]


def require_float(model: Model) -> None:
    if model.is_quantized:
        hint = phrase("Give the float model that it was made from; `ruyi compare` takes the two together.")
        raise RuyiError("the model is already quantized", hint, model.path)


def require_mappable(model: Model, target: Target) -> None:
    require_float(model)
    tail = tail_nodes(model, target)
    errors = [problem for problem in model.problems if problem.severity == "error" and problem.node not in tail]
    explained = {problem.node for problem in errors} - {None}
    errors += [problem for problem in _errors(model, target) if problem.node not in explained]
    if errors:
        raise RuyiError.from_problems(f"the model cannot be mapped to {target.name}", errors, model.path)


def _judged(model: Model, target: Target) -> Iterator[tuple[int, Node]]:
    """The nodes that will be in the mapped model."""
    gone = {*tail_nodes(model, target), *(node for each in gelus_in(model) for node in each.nodes)}
    for index, node in enumerate(model.graph.nodes):
        if index not in gone and not model.graph.is_constant(node):
            yield index, node


def _errors(model: Model, target: Target) -> list[Problem]:
    # The file is channels-last, so code that was written for another format's layout would not fit it.
    resolver = (resolver_of(model) if model.format == "tflite" else None) or AllOpsResolver()
    problems = [
        Problem(
            "error", phrase("layer '{0}' {1}", node.name, fault), hint, model.path, node.line, index, "unsupported-op"
        )
        for index, node in _judged(model, target)
        for fault, hint in _faults(model.graph, node, runs=resolver.find(node.op) is not None)
    ]
    problems += [problem for problem in unsupported_ops(model, resolver) if problem.node is None]
    if not floats(model.graph, range(len(model.graph.tensors))):
        problems.append(
            Problem(
                "error", phrase("it has no float32 tensor to quantize"), phrase("Export it in float32."), model.path
            )
        )
    return problems


def _faults(graph: Graph, node: Node, runs: bool) -> Iterator[tuple[str, str]]:
    kind, custom = node.source_op or node.op, node.custom_options is not None
    way_out = phrase("Replace the layer, or end the model before it and compute the rest in the application.")
    if node.op in SHAPE_ONLY or can_unroll(node, graph.tensors):
        return
    if not custom and node.op not in schema.OP_CODES:
        yield phrase("is a {0}, which TFLite has no op for", kind), way_out
    elif not runs:
        yield phrase("is a {0}, which Ruyi cannot run and so cannot calibrate", kind), way_out
    elif not custom:
        lowered = _LOWERED_ATTRIBUTES.get(node.op, set())
        if foreign := sorted(node.attrs.keys() - schema.option_fields(node.op).keys() - lowered):
            yield phrase("needs {0}, which TFLite's {1} does not have", ", ".join(foreign), node.op), way_out
        rank = max((len(graph.tensors[tensor].shape) for tensor in node.outputs), default=0)
        if rank > _MOST_DIMENSIONS and node.op != "RESHAPE":
            yield (
                phrase("has {0} dimensions, and TFLite's kernels take {1}", rank, _MOST_DIMENSIONS),
                phrase("Merge some of its axes."),
            )


def _notes(model: Model, target: Target) -> Iterator[Problem]:
    graph, precision = model.graph, target.settings["precision"]
    left: dict[str, list[int]] = {}
    for index, node in _judged(model, target):
        by_constant = node.op == "DIV" and not graph.constants.isdisjoint(node.inputs[-1:])
        if node.op not in schema.OP_CODES or node.op in _BECOME_INTEGER_OPS or by_constant or node.op in SHAPE_ONLY:
            continue
        if floats(graph, node.inputs + node.outputs) and not has_kernel(graph, node, precision, target):
            left.setdefault(node.op, []).append(index)
    for first, *others in left.values():
        yield replace(float_note(graph.nodes[first], precision, len(others)), path=model.path, node=first)
