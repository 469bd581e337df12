"""A compiled model beside the one it was compiled from. The compiler keeps the names at the op's edges."""

from dataclasses import replace

from ruyi.engine.formats.edgetpu.package import CUSTOM_OP, is_compiled
from ruyi.engine.graph import OMITTED, Model, Node, Tensor
from ruyi.engine.graph.validity import validate
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase

STANDING_IN = phrase("one model stands in for the other's compiled op, so only a device's dumps can tell")
_ORIGINAL = "compiled"


def compiled_of(model: Model) -> Model | None:
    """The model itself if it is compiled; for a stand-in, the compiled model behind it."""
    return model if is_compiled(model) else model.extras.get(_ORIGINAL)


def runnable(model: Model | None, other: Model | None) -> Model | None:
    """For two models opened together: a compiled one becomes a stand-in if the other is its twin, or says why not."""
    if model is None or other is None or not is_compiled(model) or is_compiled(other):
        return model
    try:
        return stand_in(model, other)
    except RuyiError as error:
        return replace(model, problems=(*model.problems, Problem("warning", error.cause, error.hint, error.path)))


def stands_in(one: Model, other: Model) -> bool:
    """Whether either runs on the other's own layers, so that the two cannot differ."""
    has_stand_in = _ORIGINAL in one.extras or _ORIGINAL in other.extras
    return has_stand_in and not set(map(id, one.graph.tensors)).isdisjoint(map(id, other.graph.tensors))


def device_nodes(compiled: Model, twin: Model) -> frozenset[int]:
    """The twin's nodes that run on the Edge TPU; the others run on the CPU. A stand-in serves as a twin too."""
    compiled_ops = {index: node for index, node in enumerate(compiled.graph.nodes) if node.op == CUSTOM_OP}
    if twin is compiled:
        return frozenset(compiled_ops)
    return frozenset(index for node in compiled_ops.values() for index in _inside(compiled, node, twin)[0])


def stand_in(compiled: Model, twin: Model) -> Model:
    """The compiled model with the twin's layers in place of each compiled op, so that it can run."""
    tensors, nodes = list(compiled.graph.tensors), []
    borrowed = 0
    for node in compiled.graph.nodes:
        if node.op != CUSTOM_OP:
            nodes.append(node)
            continue
        inside, edges = _inside(compiled, node, twin)
        moved = edges | {OMITTED: OMITTED}
        for source in (twin.graph.nodes[index] for index in inside):
            for tensor in (*source.inputs, *source.outputs, *source.intermediates):
                if tensor not in moved:
                    moved[tensor] = len(tensors)
                    tensors.append(twin.graph.tensors[tensor])
            nodes.append(_renumbered(source, moved))
        borrowed += len(inside)
    if not borrowed:
        raise RuyiError("this model is not compiled for the Edge TPU", "It needs no stand-in.", compiled.path)
    label = Problem(
        "note",
        f"{borrowed} ops of {twin.name} stand in for the compiled Edge TPU op, whose instructions Ruyi does not run",
        "A device rounds in its own way: compare a captured buffer to see by how much.",
        compiled.path,
        cause="stand-in",
    )
    graph = replace(compiled.graph, tensors=tuple(tensors), nodes=tuple(nodes))
    extras = {**compiled.extras, _ORIGINAL: compiled}
    return validate(replace(compiled.with_graph(graph), problems=(*compiled.problems, label), extras=extras))


def _renumbered(node: Node, moved: dict[int, int]) -> Node:
    inputs, outputs, intermediates = (
        tuple(moved[tensor] for tensor in group) for group in (node.inputs, node.outputs, node.intermediates)
    )
    return replace(node, inputs=inputs, outputs=outputs, intermediates=intermediates)


def _inside(compiled: Model, node: Node, twin: Model) -> tuple[list[int], dict[int, int]]:
    """The twin's nodes between the op's inputs and outputs, and twin tensor -> compiled tensor at those edges."""
    graph = twin.graph
    inputs, outputs = (
        {_counterpart(compiled, tensor, twin): tensor for tensor in group if tensor != OMITTED}
        for group in (node.inputs, node.outputs)
    )
    pending, inside = list(outputs), set()
    while pending:
        tensor = pending.pop()
        if tensor in inputs or tensor == OMITTED or (producer := graph.producers.get(tensor)) in inside:
            continue
        if producer is not None:
            inside.add(producer)
            pending.extend(graph.nodes[producer].inputs)
        elif tensor in graph.inputs or tensor in outputs:
            raise _stranger(compiled, twin, f"'{graph.tensors[tensor].name}' does not come from the op's inputs there")
    if any(graph.nodes[index].op == CUSTOM_OP for index in inside):
        raise _stranger(compiled, twin, "it is compiled too")
    return sorted(inside), inputs | outputs


def _counterpart(compiled: Model, index: int, twin: Model) -> int:
    tensor = compiled.graph.tensors[index]
    if tensor.name not in twin.graph.names:
        raise _stranger(compiled, twin, f"it has no tensor '{tensor.name}'")
    other = twin.graph.tensors[twin.graph.names[tensor.name]]
    if _described(other) != _described(tensor):
        raise _stranger(compiled, twin, f"its '{tensor.name}' is {_described(other)}, not {_described(tensor)}")
    return twin.graph.names[tensor.name]


def _described(tensor: Tensor) -> str:
    return tensor.describe() + (f" ({tensor.quantization.describe()})" if tensor.quantization else "")


def _stranger(compiled: Model, twin: Model, reason: str) -> RuyiError:
    cause = f"{compiled.name} was not compiled from this model: {reason}"
    return RuyiError(cause, "Give the quantized .tflite that went into edgetpu_compiler.", twin.path)
