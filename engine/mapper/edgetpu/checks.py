"""What would keep a model off the Edge TPU, and what a compiled one has left on the CPU."""

from collections import Counter
from collections.abc import Iterable, Iterator

from ruyi.engine.formats.edgetpu import compiled_of, device_nodes, read_packages
from ruyi.engine.graph import Graph, Model, Node
from ruyi.engine.graph.cost import node_macs
from ruyi.engine.graph.layers import CONVERSIONS
from ruyi.engine.mapper.edgetpu.limits import Settings, foreign_type, op_limit
from ruyi.engine.mapper.target import Target
from ruyi.engine.support.errors import Problem, RuyiError


def check(model: Model, target: Target) -> list[Problem]:
    if (compiled := compiled_of(model)) is None:
        return [*_dynamic_shapes(model), *_before_compiling(model, target.settings)]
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
    message = f"{len(left)} ops run on the CPU, not on the Edge TPU: {_census(graph, left)}"
    message += f", with {macs:,} MACs" if macs else ""
    if not work:
        hint = "They only convert inputs or outputs: a model with 8-bit inputs and outputs does without them."
        return [Problem("note", message, hint, model.path, node=left[0], cause="cpu-fallback")]
    hint = (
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
    hint = "Convert the model with every input size fixed, and a batch of 1."
    if free := [name for name, sizes in signatures.items() if -1 in sizes[1:]]:
        message = (
            f"{len(free)} tensors have dynamic shapes, '{free[0]}' the first, and the compiler needs constant ones"
        )
        yield Problem("error", message, hint, model.path, cause="unsupported-op")
    elif free := [name for name, sizes in signatures.items() if -1 in sizes]:
        message = f"the batch size of '{free[0]}' is dynamic, which the compiler may refuse"
        yield Problem("note", message, hint, model.path, cause="unsupported-op")


def _is_edge_conversion(graph: Graph, node: Node) -> bool:
    at_edge = not set(graph.inputs).isdisjoint(node.inputs) or not set(graph.outputs).isdisjoint(node.outputs)
    floats = any(graph.tensors[tensor].dtype.kind == "f" for tensor in (*node.inputs, *node.outputs))
    return node.op in CONVERSIONS and at_edge and floats


def _before_compiling(model: Model, settings: Settings) -> Iterator[Problem]:
    graph = model.graph
    edges = [index for index in _running(graph) if _is_edge_conversion(graph, graph.nodes[index])]
    body = [index for index in _running(graph) if index not in edges]
    types = {index: found for index in body if (found := foreign_type(graph, graph.nodes[index], settings))}
    limits = {index: found for index in body if (found := op_limit(graph, graph.nodes[index], settings))}
    if types:
        message = (
            f"the model is not fully quantized to 8-bit integers: {len(types)} of its {len(body)} ops work on "
            f"{' or '.join(sorted(set(types.values())))}, '{_name(graph.nodes[min(types)])}' the first"
        )
        hint = "Quantize weights and activations to int8, as `ruyi map --target tflite-int8` does."
        nothing_fits = types.keys() | limits.keys() >= set(body)
        yield Problem(
            "error" if nothing_fits else "warning", message, hint, model.path, node=min(types), cause="unsupported-op"
        )
    groups: dict[tuple[str, str], list[int]] = {}
    for index, reason in limits.items():
        groups.setdefault((graph.nodes[index].op, reason), []).append(index)
    for (op, reason), nodes in groups.items():
        first, more = graph.nodes[nodes[0]], f" and {len(nodes) - 1} more" if len(nodes) > 1 else ""
        message = f"{op} {reason} (layer '{_name(first)}'{more})"
        hint = "Replace it, or cut the model before it and do the rest in your own code."
        yield Problem("warning", message, hint, model.path, first.line, nodes[0], "unsupported-op")
    if (refused := types.keys() | limits.keys()) and len(types) < len(body):
        yield _predicted_fallback(model, body, refused)
    if edges:
        message = f"{_census(graph, edges)} for float inputs or outputs would run on the CPU"
        yield Problem(
            "note", message, "Give the model 8-bit inputs and outputs.", model.path, node=edges[0], cause="cpu-fallback"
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
    message = f"an estimated {len(on_cpu)} of {len(body)} ops, with {share:.0%} of the MACs, would run on the CPU"
    hint = "What follows a refused op stays on the CPU too, unless you compile with -a."
    return Problem("warning", message, hint, model.path, node=min(on_cpu), cause="cpu-fallback")
