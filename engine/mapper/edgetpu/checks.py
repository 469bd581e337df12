"""What would keep a model off the Edge TPU, and what a compiled one has left on the CPU."""

from collections import Counter
from collections.abc import Iterable, Iterator

from ruyi.engine.formats.edgetpu import compiled_of, device_nodes, read_packages
from ruyi.engine.graph import Graph, Model, Node
from ruyi.engine.graph.cost import node_macs
from ruyi.engine.graph.traits import CONVERSIONS
from ruyi.engine.mapper.edgetpu.limits import foreign_type, op_limit, too_new
from ruyi.engine.mapper.target import Target
from ruyi.engine.mapper.target_settings import EdgeTpuSettings
from ruyi.engine.support.errors import Problem, RuyiError, Severity
from ruyi.engine.support.phrases import phrase


def check(model: Model, target: Target) -> list[Problem]:
    if (compiled := compiled_of(model)) is None:
        return [
            *_dynamic_shapes(model),
            *_unreadable(model, target.settings),
            *_before_compiling(model, target.settings),
        ]
    try:
        read_packages(compiled)
    except RuyiError as error:
        return [*error.problems, *cpu_fallback(model)]
    return cpu_fallback(model)


def cpu_fallback(model: Model, compiled: Model | None = None) -> list[Problem]:
    """Nothing for a model that is not compiled, or that runs wholly on the device. A twin needs `compiled`."""
    if (compiled := compiled or compiled_of(model)) is None:
        return []
    graph, on_device = model.graph, device_nodes(compiled, model)
    if not (left := [index for index in _running(graph) if index not in on_device]):
        return []
    work = [index for index in left if graph.nodes[index].op not in CONVERSIONS]
    macs = sum(node_macs(graph, graph.nodes[index]) for index in left)
    message = phrase("{0} ops run on the CPU, not on the Edge TPU: {1}", len(left), _census(graph, left))
    message += phrase(", with {0:,} MACs", macs) if macs else ""
    if not work:
        hint = phrase("They only convert inputs or outputs: a model with 8-bit inputs and outputs does without them.")
        return [Problem("note", message, hint, model.path, node=left[0], cause="cpu-fallback")]
    hint = phrase(
        "The compiler stops at the first op that it cannot map. Find it with `ruyi info --target edgetpu` on the "
        "uncompiled model and replace it, or compile with -a to allow several Edge TPU parts."
    )
    return [Problem("warning", message, hint, model.path, node=work[0], cause="cpu-fallback")]


def _running(graph: Graph) -> list[int]:
    return [index for index, node in enumerate(graph.nodes) if not graph.is_constant(node)]


def _name(node: Node) -> str:
    return node.name.partition(";")[0]


def _census(graph: Graph, nodes: Iterable[int]) -> str:
    return ", ".join(f"{count} {op}" for op, count in Counter(graph.nodes[index].op for index in nodes).most_common())


def _dynamic_shapes(model: Model) -> Iterator[Problem]:
    signatures = {tensor.name: tensor.extras.get("shape_signature", ()) for tensor in model.graph.tensors}
    hint = phrase("Convert the model with every input size fixed, and a batch of 1.")
    if free := [name for name, sizes in signatures.items() if -1 in sizes[1:]]:
        message = phrase(
            "{0} tensors have dynamic shapes, '{1}' the first, and the compiler needs constant ones", len(free), free[0]
        )
        yield Problem("error", message, hint, model.path, cause="unsupported-op")
    elif free := [name for name, sizes in signatures.items() if -1 in sizes]:
        message = phrase("the batch size of '{0}' is dynamic, which the compiler may refuse", free[0])
        yield Problem("note", message, hint, model.path, cause="unsupported-op")


def _unreadable(model: Model, settings: EdgeTpuSettings) -> Iterator[Problem]:
    groups: dict[tuple[str, str], list[int]] = {}
    for index, node in enumerate(model.graph.nodes if model.format == "tflite" else ()):
        if reason := too_new(node, settings):
            groups.setdefault((node.op, reason), []).append(index)
    hint = phrase("It then refuses the whole model. Convert it with TensorFlow 2.6, or map the float model in Ruyi.")
    yield from _grouped(model, groups, "error", hint)


def _grouped(
    model: Model, groups: dict[tuple[str, str], list[int]], severity: Severity, hint: str
) -> Iterator[Problem]:
    """One problem for each op and reason."""
    for (op, reason), nodes in groups.items():
        first, more = model.graph.nodes[nodes[0]], phrase(" and {0} more", len(nodes) - 1) if len(nodes) > 1 else ""
        message = phrase("{0} {1} (layer '{2}'{3})", op, reason, _name(first), more)
        yield Problem(severity, message, hint, model.path, first.line, nodes[0], "unsupported-op")


def _is_edge_conversion(graph: Graph, node: Node) -> bool:
    at_edge = not set(graph.inputs).isdisjoint(node.inputs) or not set(graph.outputs).isdisjoint(node.outputs)
    floats = any(graph.tensors[tensor].dtype.kind == "f" for tensor in (*node.inputs, *node.outputs))
    return node.op in CONVERSIONS and at_edge and floats


def _before_compiling(model: Model, settings: EdgeTpuSettings) -> Iterator[Problem]:
    graph = model.graph
    edges = [index for index in _running(graph) if _is_edge_conversion(graph, graph.nodes[index])]
    body = [index for index in _running(graph) if index not in edges]
    types = {index: found for index in body if (found := foreign_type(graph, graph.nodes[index], settings))}
    limits = {index: found for index in body if (found := op_limit(graph, graph.nodes[index], settings))}
    if types:
        message = phrase(
            "the model is not fully quantized to 8-bit integers: {0} of its {1} ops work on {2}, '{3}' the first",
            len(types),
            len(body),
            " or ".join(sorted(set(types.values()))),
            _name(graph.nodes[min(types)]),
        )
        hint = phrase("Quantize weights and activations to int8, as `ruyi map --target tflite-int8` does.")
        nothing_fits = types.keys() | limits.keys() >= set(body)
        yield Problem(
            "error" if nothing_fits else "warning", message, hint, model.path, node=min(types), cause="unsupported-op"
        )
    groups: dict[tuple[str, str], list[int]] = {}
    for index, reason in limits.items():
        groups.setdefault((graph.nodes[index].op, reason), []).append(index)
    hint = phrase("Replace it, or cut the model before it and do the rest in your own code.")
    yield from _grouped(model, groups, "warning", hint)
    if (refused := types.keys() | limits.keys()) and len(types) < len(body):
        yield _predicted_fallback(model, body, refused)
    if edges:
        message = phrase("{0} for float inputs or outputs would run on the CPU", _census(graph, edges))
        yield Problem(
            "note",
            message,
            phrase("Give the model 8-bit inputs and outputs."),
            model.path,
            node=edges[0],
            cause="cpu-fallback",
        )


def _predicted_fallback(model: Model, body: list[int], refused: set[int]) -> Problem:
    """The compiler makes one part for the device, so what follows a refused op stays on the CPU too."""
    graph, on_cpu, after_device = model.graph, set[int](), set[int]()
    for index in body:
        producers = {graph.producers.get(tensor) for tensor in graph.nodes[index].inputs}
        follows = not producers.isdisjoint(after_device)
        # Refused ops in front of the device's part do not end it.
        ends_part = not producers.isdisjoint(on_cpu & after_device)
        if index in refused or ends_part:
            on_cpu.add(index)
        if follows or index not in on_cpu:
            after_device.add(index)
    macs = {index: node_macs(graph, graph.nodes[index]) for index in body}
    share = sum(macs[index] for index in on_cpu) / max(sum(macs.values()), 1)
    message = phrase(
        "an estimated {0} of {1} ops, with {2:.0%} of the MACs, would run on the CPU", len(on_cpu), len(body), share
    )
    hint = phrase("What follows a refused op stays on the CPU too, unless you compile with -a.")
    return Problem("warning", message, hint, model.path, node=min(on_cpu), cause="cpu-fallback")
