"""Everything that would stop a model on TFLite Micro, which itself tells only of the first."""

from collections.abc import Iterator

from ruyi.engine.graph import Model
from ruyi.engine.interpreter.arena import plan_problems, tflm_plan
from ruyi.engine.interpreter.arena.offline import ENTRY
from ruyi.engine.mapper.micro.limits import Refusal, refusals
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase


def check_micro(model: Model) -> list[Problem]:
    """Needs neither data nor a model that Ruyi can run. Nodes that fail alike share one problem."""
    return [*_refused_nodes(model), *_dynamic_shapes(model), *_arena(model)]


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


def _arena(model: Model) -> list[Problem]:
    if ENTRY not in model.metadata and len(model.graphs) == 1:
        return []
    try:
        return plan_problems(model, tflm_plan(model))
    except RuyiError as error:
        return list(error.problems)
