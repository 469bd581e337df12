"""Inputs of one shape that have changed places, where their names do not show it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, permutations

from ruyi.engine.analysis.diagnosis import limits
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.experiments import Experiments
from ruyi.engine.analysis.diagnosis.finding import Confirmation, Evidence, Finding
from ruyi.engine.analysis.diagnosis.rules import interface
from ruyi.engine.support.phrases import phrase

CAUSE = interface.INPUT_ORDER
_MOST_INPUTS = 8
_MOST_ORDERS = 6


def find(case: Case) -> Iterator[Finding]:
    pair, experiments, graph = case.pair, case.experiments, case.graph
    if pair is None or experiments is None or case.status == "sound" or len(graph.inputs) > _MOST_INPUTS:
        return
    for order in islice(_other_orders(case), _MOST_ORDERS):
        model = case.model.with_graph(replace(graph, inputs=order))
        tried = Experiments(pair.with_candidate(model), case.examples).whole
        recovered = experiments.share(experiments.whole.loss - tried.loss)
        if recovered < limits.NEARLY_ALL_OF_THE_LOSS:
            continue
        place = next(place for place, tensor in enumerate(order) if tensor != graph.inputs[place])
        name = pair.reference.model.inputs[place].name
        summary = phrase(
            "It takes the reference's input '{0}' as input {1} and not {2}.",
            name,
            graph.inputs.index(order[place]),
            place,
        )
        confirmation = Confirmation.between(
            phrase("With the inputs in that order"), experiments.whole.quality, tried.quality
        )
        case.claimed |= set(range(len(graph.tensors)))
        yield Finding(
            CAUSE,
            "error",
            replace(case.place(order[place]), name=name, label=name),
            Evidence(summary, {"place": graph.inputs.index(order[place]), "reference_place": place}),
            interface.MOVED,
            interface.BY_NAME,
            confirmation=replace(confirmation, recovered=recovered),
            recovered=recovered,
            stage="interface",
        )
        return


def _other_orders(case: Case) -> Iterator[tuple[int, ...]]:
    inputs, tensors = case.graph.inputs, case.graph.tensors
    for order in islice(permutations(inputs), 1, None):
        if all(tensors[one].shape == tensors[other].shape for one, other in zip(order, inputs, strict=True)):
            yield order
