"""The part of a diagnosis that holds a candidate against the model that it was converted from."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.experiments import Example, Experiments
from ruyi.engine.analysis.over_samples import NOT_FINITE
from ruyi.engine.analysis.pair import Pair
from ruyi.engine.analysis.sensitivity.effect import EffectMeter
from ruyi.engine.analysis.sensitivity.local import LocalError, LocalMeter
from ruyi.engine.dataset.cores import Crew
from ruyi.engine.formats.inputs import SampleSet, Stimulus
from ruyi.engine.interpreter.interpreter import drop_tensors
from ruyi.engine.interpreter.store import ArrayStore
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress
from ruyi.engine.tasks import Record

MOST_SAMPLES = 32
_MOST_EXAMPLES = 8
_EXAMPLE_BYTES = 256 * 2**20
_RESIDENT_BYTES = 128 * 2**20
"""Of the examples. An experiment reads few of their tensors."""
_NOT_FINITE = phrase("the reference itself gives NaN or infinity")

# Each step's share of the budget, and its work for one sample, in runs of the models.
_SURVEY_SHARE, _SURVEY_RUNS = 0.2, 4
_EXPERIMENT_SHARE, _EXPERIMENT_RUNS = 0.4, 30
_SURVEYED_BY = 0.55


class _Examined(NamedTuple):
    sample: int
    layers: dict[int, LocalError]
    example: Example | None


def spread(indices: Sequence[int], most: int) -> list[int]:
    """Since a folder is often sorted by class."""
    return [indices[place] for place in np.unique(np.linspace(0, len(indices) - 1, most).round().astype(int))]


def survey(case: Case, pair: Pair, samples: SampleSet, losses: dict[int, Record], progress: Progress) -> int:
    """Gives the case its survey, examples and experiments. `losses` are by sample. Returns how many were surveyed."""
    case.meter = meter = EffectMeter(pair)
    models = pair.reference.model, pair.candidate.model
    if not meter.spans:
        return 0
    size = sum(models[0].graph.tensors[tensor].nbytes for tensor in models[0].graph.producers)
    fitting = max(_EXAMPLE_BYTES // max(size, 1), 1)
    room = min(_MOST_EXAMPLES, fitting)
    usable = [index for index in range(len(samples)) if index not in losses or not losses[index].bad_reference]
    if not usable:
        raise RuyiError(
            f"on every sample, {_NOT_FINITE}", "Check the samples' type and scale.", samples.samples[0].path
        )
    for index in sorted(losses.keys() - set(usable)):
        sample = samples.samples[index]
        message = phrase("skipped {0}: {1}", sample.name, _NOT_FINITE)
        case.notes.append(Problem("warning", message, path=sample.path, cause=NOT_FINITE))
    kept = _examples(usable, losses, min(room, case.budget.affords(_EXPERIMENT_SHARE, _EXPERIMENT_RUNS, *models)))
    wanted = min(len(usable), MOST_SAMPLES)
    others = spread(usable, min(wanted, case.budget.affords(_SURVEY_SHARE, _SURVEY_RUNS, models[0])))
    # The worst samples hold the values that are clipped, which a new range must cover.
    worst = _worst(usable, losses, wanted // 4) if case.status != "sound" and len(others) == wanted else []
    by_need = dict.fromkeys([*kept, *worst, *spread(usable, len(others) - len(worst)), *others])
    chosen = list(by_need)[: max(len(kept), len(others))]
    _examine(case, meter, samples, chosen, len(kept), fitting, progress)
    if (count := case.survey.samples) < wanted:
        case.notes.append(
            case.budget.note(phrase("the layers were examined on {0} of {1} samples", count, len(samples)))
        )
    try:
        case.experiments = Experiments(pair, case.examples, progress, meter.unrounded)
    except RuyiError as error:
        case.notes.append(Problem("note", phrase("no experiment can be made on this pair: {0}", error.cause)))
    return count


def _examine(
    case: Case, meter: EffectMeter, samples: SampleSet, chosen: list[int], kept: int, threads: int, progress: Progress
) -> None:
    """The first so many of the chosen samples that can be read are `kept` as examples."""
    in_runtime = not meter.pair.candidate.runs_spans
    readable = enumerate(samples.subset(chosen).readable(case.notes, "", no_progress))
    wanted = takewhile(lambda item: not (item[0] and case.budget.has_spent(_SURVEYED_BY)), readable)

    def examine(own: LocalMeter, item: tuple[int, Stimulus]) -> _Examined:
        number, stimulus = item
        trace = own.meter.pair.reference.simulation.run(stimulus)
        own.meter.pair.candidate.simulation.learn_sizes(stimulus)
        layers = own.measure(trace, number)
        if in_runtime and case.board is None:
            judgement = meter.pair.judge_runtime(trace, meter.pair.candidate.run(stimulus), stimulus)
            case.board = judgement if judgement.faults else None
        drop_tensors(own.meter.pair.reference.simulation.interpreter)
        if number < kept and isinstance(trace.arrays, ArrayStore):
            trace.arrays.shrink(_RESIDENT_BYTES // kept)
        return _Examined(chosen[stimulus.index], layers, Example(stimulus, trace) if number < kept else None)

    def report(*_: object) -> None:
        progress(phrase("Examining samples"), case.survey.samples, len(chosen))

    threads = 1 if in_runtime or samples.timeline is not None else threads
    for found in Crew(LocalMeter.fresh).each(LocalMeter(meter), examine, wanted, report, threads):
        case.survey.add(meter.graph, found.layers)
        if found.sample == 0:
            case.first_errors = found.layers
        if found.example is not None:
            case.examples.append(found.example)


def _examples(usable: Sequence[int], losses: dict[int, Record], count: int) -> list[int]:
    """The worst samples would gain from any change, by chance. They are taken only where the others miss the loss."""
    chosen, judged = spread(usable, count), [index for index in usable if index in losses]

    def mean(indices: Sequence[int]) -> float:
        return sum(losses[index].loss for index in indices if index in losses) / max(len(indices), 1)

    if mean(chosen) >= mean(judged) / 2:
        return chosen
    return list(dict.fromkeys([*_worst(judged, losses, -(-count // 2)), *chosen]))[:count]


def _worst(indices: Sequence[int], losses: dict[int, Record], count: int) -> list[int]:
    return sorted((index for index in indices if index in losses), key=lambda index: -losses[index].loss)[:count]
