"""Everything that would stop a model on TFLite Micro, which itself tells only of the first."""

from collections.abc import Iterator

from ruyi.engine.graph import Model
from ruyi.engine.interpreter.arena import plan_problems, tflm_plan
from ruyi.engine.interpreter.arena.offline import ENTRY
from ruyi.engine.mapper.micro.limits import Refusal, refusals
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase

OLD_RUNTIME = "old-runtime"


def check_micro(model: Model) -> list[Problem]:
    """Needs neither data nor a model that Ruyi can run. Nodes that fail alike share one problem."""
    return [*_refused_nodes(model), *_dynamic_shapes(model), *_per_channel_dense(model), *_arena(model)]


def _refused_nodes(model: Model) -> Iterator[Problem]:
    places: dict[tuple[str, Refusal], list[tuple[int, int]]] = {}
    for number, graph in enumerate(model.graphs):
        for index, node in enumerate(graph.nodes):
            for refusal in refusals(graph, node):
                places.setdefault((node.op, refusal), []).append((number, index))
    for (op, refusal), ((number, index), *others) in places.items():
        first = model.graphs[number].nodes[index]
        name, more = first.name.partition(";")[0], phrase(" and {0} more", len(others)) if others else ""
        message = phrase("{0} {1} (layer '{2}'{3})", op, refusal.reason, name, more)
        yield Problem("error", message, refusal.hint, model.path, first.line, None if number else index, refusal.cause)


def _dynamic_shapes(model: Model) -> Iterator[Problem]:
    for tensor in model.inputs:
        if -1 in tensor.extras.get("shape_signature", ())[1:]:
            message = phrase(
                "input '{0}' has a dynamic shape, which TFLite Micro fixes at {1}", tensor.name, tensor.describe()
            )
            hint = phrase("Convert the model with the input size that you need.")
            yield Problem("warning", message, hint, model.path, cause="unsupported-op")


def _per_channel_dense(model: Model) -> Iterator[Problem]:
    graph = model.graph
    dense = {index: node for index, node in enumerate(graph.nodes) if node.op == "FULLY_CONNECTED" and node.inputs[1:]}
    scales = {index: graph.tensors[node.inputs[1]].quantization for index, node in dense.items()}
    if found := [index for index, quantization in scales.items() if quantization and quantization.per_channel]:
        message = phrase(
            "TFLite Micro from before May 2024 gives wrong results, and no error, for a FULLY_CONNECTED with a scale "
            "for each channel (layer '{0}'{1})",
            dense[found[0]].name.partition(";")[0],
            phrase(" and {0} more", len(found) - 1) if found[1:] else "",
        )
        hint = phrase("Check the date of your firmware's copy, or quantize the weights per tensor.")
        yield Problem("warning", message, hint, model.path, node=found[0], cause=OLD_RUNTIME)


def _arena(model: Model) -> list[Problem]:
    if ENTRY not in model.metadata and len(model.graphs) == 1:
        return []
    try:
        return plan_problems(model, tflm_plan(model))
    except RuyiError as error:
        return list(error.problems)
