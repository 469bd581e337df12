"""Models side by side on a data set: against its labels, and against the first model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ruyi.engine.analysis.evaluation.accuracy import Accuracy, accuracy_of
from ruyi.engine.analysis.evaluation.precision import Precision
from ruyi.engine.analysis.evaluation.uncertainty import Difference, accuracy_difference, precision_differences
from ruyi.engine.analysis.pairing.pairing import pair_graphs
from ruyi.engine.analysis.referee import Referee
from ruyi.engine.analysis.scaling import Scaling
from ruyi.engine.analysis.verdict import Labelled, Verdict, gravest, inconclusive, without_unread
from ruyi.engine.dataset import Reduced
from ruyi.engine.detection.matching import Fate, count_fates
from ruyi.engine.formats.annotations import Annotations
from ruyi.engine.formats.annotations.classes import TrueClasses
from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.graph import Array
from ruyi.engine.session.evaluation.predicting import (
    LOWEST_SCORE,
    NO_CLASS,
    EvaluatedModel,
    Predictions,
    predict,
)
from ruyi.engine.session.evaluation.scoring import (
    TruthSource,
    labelled_among,
    read_truth,
    scored_boxes,
    scored_classes,
    sheets_for,
)
from ruyi.engine.support.errors import Problem, RuyiError, skipping
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Cancelled, Progress, no_progress, so_far_as, watching

_FITTING_KAPPA = 0.4
_MOST_FOR_LUCK = 1000
_FEW_UNLABELLED = 0.01


@dataclass(frozen=True)
class BoxCounts:
    """At the decoder's score and an IoU of 0.5."""

    true: int
    false: int
    missed: int


@dataclass(frozen=True, eq=False)
class Result:
    """One model's. What does not apply is None."""

    name: str
    accuracy: Accuracy | None = None
    precision: Precision | None = None
    agreement: float | None = None
    """With the first model: the share of samples with its best class, of boxes kept, or of pixels with its class."""
    fates: Mapping[Fate, int] | None = None
    confusion: Accuracy | None = None
    """With the first model's best classes for labels."""
    verdict: Verdict | None = None
    recorded: bool = False
    """It is a board's dumps."""
    box_counts: BoxCounts | None = None
    differences: Mapping[int | None, Difference] = field(default_factory=dict)
    """From the first model, in top-1 or AP@0.5, by class and under None for all. `with_differences` adds them."""


@dataclass(frozen=True, eq=False)
class Evaluation:
    predictions: Predictions
    results: tuple[Result, ...]
    class_names: Mapping[int, str]
    """For the classes of `Accuracy` or the categories of `Precision`."""
    truth: str | None
    """Where the labels came from."""
    problems: tuple[Problem, ...]
    cancelled: bool = False
    labels: Sequence[int] = ()
    """A classifier's true class for each of the predictions' samples."""
    score: float | None = None
    """A detector's lowest for the agreement, the verdict and the counts of boxes."""

    def with_differences(self) -> "Evaluation":
        others = (
            replace(one, differences=one.differences or self.differences_of(at))
            for at, one in enumerate(self.results[1:], 1)
        )
        return replace(self, results=(self.results[0], *others))

    def differences_of(self, model: int) -> dict[int | None, Difference]:
        first, result = self.results[0], self.results[model]
        if first.precision and result.precision:
            return precision_differences(first.precision, result.precision, len(self.predictions.samples))
        return self._accuracy_differences(model) if result.accuracy else {}

    def _accuracy_differences(self, model: int) -> dict[int | None, Difference]:
        labels = np.array(self.labels)
        first, other = (labels == [best[0] for best in self.predictions.ranked(each)] for each in (0, model))
        groups: dict[int | None, Array] = {key: labels == key for key in set(self.labels)}
        groups[None] = np.ones(len(labels), bool)
        return {key: accuracy_difference(first[own].tolist(), other[own].tolist()) for key, own in groups.items()}

    def confused(self, model: int, true: int, taken: int) -> list[str]:
        """The samples behind one cell of a model's confusion matrix."""
        labels = self.labels or [best[0] for best in self.predictions.ranked(0)]
        rows = zip(self.predictions.samples, labels, self.predictions.ranked(model), strict=True)
        return [one.name for one, label, best in rows if (label, best[0]) == (true, taken)]

    def class_name(self, key: int) -> str:
        return self.class_names.get(key, "NaN" if key == NO_CLASS and key not in self.labels else str(key))


def evaluate(
    evaluated_models: Sequence[EvaluatedModel],
    samples: SampleSet,
    source: TruthSource,
    progress: Progress = no_progress,
    lowest_score: float = LOWEST_SCORE,
) -> Evaluation:
    """The labels are read first, so that a fault in them costs no run."""
    truth = read_truth(evaluated_models, samples, source)
    if truth is None and len(evaluated_models) == 1:
        hint = phrase("Give its labels with --truth, or a second model to measure their agreement.")
        raise RuyiError("there is nothing to judge it by", hint, evaluated_models[0].side.model.path)
    problems, unlabelled = list(truth.problems if truth else ()), samples.subset(())
    if truth is not None:
        labelled = labelled_among(truth, samples, problems)
        truth = (
            replace(truth, classes=tuple(truth.classes[i] for i in labelled))
            if isinstance(truth, TrueClasses)
            else truth
        )
        samples, unlabelled = samples.subset(labelled), samples.subset(sorted({*range(len(samples))} - {*labelled}))
    referees = [None, *(_referee(evaluated_models[0], evaluated) for evaluated in evaluated_models[1:])]
    judged = partial(_judged, evaluated_models, referees, samples, source, truth)

    def judge_part(part: Reduced[Predictions]) -> Evaluation | None:
        try:
            return judged(part, list(problems), Reduced()) if part.done else None
        except RuyiError:  # The first samples may hold no object. What holds for all of them is raised below.
            return None

    with so_far_as(Reduced, judge_part):
        reduced = predict(evaluated_models, samples, progress, lowest_score=lowest_score, referees=referees)
    others = (
        Reduced[Predictions]() if reduced.cancelled else _unscored(evaluated_models, referees, unlabelled, progress)
    )
    found = judged(reduced, problems, others)
    first = evaluated_models[0]
    scaling = Scaling(first.side, first.task, replace(samples, preprocessing=first.preprocessing))
    results = tuple(replace(one, verdict=one.verdict and scaling.qualified(one.verdict)) for one in found.results)
    return replace(found, results=results, problems=(*found.problems, *scaling.problems))


def _unscored(
    evaluated_models: Sequence[EvaluatedModel],
    referees: Sequence[Referee | None],
    samples: SampleSet,
    progress: Progress,
) -> Reduced[Predictions]:
    """The verdict needs no labels, and a misspelt name may have cost a whole class its own."""
    if len(samples) and any(referees):
        try:
            with watching(None), skipping("the samples without labels", RuyiError):
                return predict(evaluated_models, samples, progress, lowest_score=1, referees=referees)
        except (Cancelled, KeyboardInterrupt):
            return Reduced(cancelled=True)
    return Reduced()


def _judged(
    evaluated_models: Sequence[EvaluatedModel],
    referees: Sequence[Referee | None],
    samples: SampleSet,
    source: TruthSource,
    truth: TrueClasses | Annotations | None,
    reduced: Reduced[Predictions],
    problems: list[Problem],
    unlabelled: Reduced[Predictions],
) -> Evaluation:
    predictions, whole = reduced.total, reduced + unlabelled
    assert predictions is not None and whole.total is not None
    problems += whole.skipped
    if cancelled := reduced.cancelled or unlabelled.cancelled:
        message = phrase("stopped after {0} of {1} samples", reduced.done, len(samples))
        problems.append(Problem("warning", message, cause="cancelled"))
    results = [_agreement(evaluated_models, predictions, model) for model in range(len(evaluated_models))]
    names, said = dict(enumerate(predictions.spaces[0].names)), None
    labels, score = [], evaluated_models[0].decoder.score if evaluated_models[0].decoder else None
    if isinstance(truth, TrueClasses):
        said = truth.source
        labels = [(truth.classes[one.index] or 0) + source.label_offset for one in predictions.samples]
        for model, result in enumerate(results):
            accuracy = scored_classes(predictions, model, labels, source.label_offset, result.name, problems)
            results[model] = replace(result, accuracy=accuracy)
    elif truth is not None:
        sheets, said = sheets_for(predictions, samples, truth, problems), truth.path.name
        for model, result in enumerate(results):
            precision = scored_boxes(predictions, model, truth, sheets, result.name, problems)
            results[model] = replace(result, precision=precision, box_counts=_box_counts(precision, score or 0))
        names = dict(truth.classes)
    found = Evaluation(
        predictions, tuple(results), names, said, tuple(dict.fromkeys(problems)), cancelled, labels, score
    )
    for model, referee in enumerate(referees[1:], 1):
        scores = _labelled_scores(found, model)
        # Drawing the images again is slow, and among many it would explain no loss that counts.
        if scores and scores.lost > 0 and len(predictions.samples) <= _MOST_FOR_LUCK:
            results[model] = replace(results[model], differences=found.differences_of(model))
            scores = replace(scores, luck=overall.luck) if (overall := results[model].differences.get(None)) else scores
        if referee is None:
            doubt = phrase("its outputs are not those of {0}", results[0].name)
            verdict = replace(inconclusive(doubt, evaluated_models[0].task), labelled=scores, samples=reduced.done)
        else:
            # Labels cannot clear the samples that have none, and those must not drown a loss among the others.
            is_partial = unlabelled.done > _FEW_UNLABELLED * whole.done
            weighed = replace(scores, fits=False) if scores and is_partial else scores
            verdict = without_unread(referee.verdict(whole.total.records_of(model), weighed), len(whole.skipped))
            own = referee.verdict(predictions.records_of(model), scores) if is_partial else verdict
            verdict = gravest(verdict, own) if own.status in {"degraded", "broken"} else verdict
        results[model] = replace(results[model], verdict=verdict, recorded=evaluated_models[model].side.recorded)
    return replace(found, results=tuple(results))


def _box_counts(precision: Precision, score: float) -> BoxCounts:
    true = sum(int(each.right[each.scores >= score].sum()) for each in precision.rankings.values())
    found = sum(int((each.scores >= score).sum()) for each in precision.rankings.values())
    return BoxCounts(true, found - true, precision.mean.objects - true)


def _referee(first: EvaluatedModel, other: EvaluatedModel) -> Referee | None:
    """None for a model of another design."""
    reference, candidate = first.side.model, other.side.model
    if sorted(tensor.size for tensor in reference.outputs) != sorted(tensor.size for tensor in candidate.outputs):
        return None
    pairing = pair_graphs(reference.graph, candidate.graph)
    return Referee(first.task, reference, candidate, pairing, simulated=other.side.runs_spans)


def _labelled_scores(evaluation: Evaluation, model: int) -> Labelled | None:
    first, other = evaluation.results[0], evaluation.results[model]
    if first.accuracy and other.accuracy:
        return Labelled("top-1", first.accuracy.top1, other.accuracy.top1, first.accuracy.kappa >= _FITTING_KAPPA)
    if first.precision and other.precision:
        return Labelled("mAP", first.precision.mean.ap, other.precision.mean.ap)
    return None


def _agreement(evaluated_models: Sequence[EvaluatedModel], predictions: Predictions, model: int) -> Result:
    name, decoder, samples = evaluated_models[model].name, evaluated_models[0].decoder, predictions.samples
    if model == 0 or predictions.task == "values":
        return Result(name)
    records = (one.records[model] for one in samples)
    finite = np.array([not (record and (record.bad_reference or record.bad_candidate)) for record in records])
    if decoder is not None:
        fates = count_fates([match for one in samples for match in predictions.matches(one, model, decoder.score)])
        total = sum(fates.values())
        return Result(name, agreement=fates["kept"] / total if total else None, fates=fates)
    if predictions.task == "mask":
        return Result(name, agreement=float(np.mean([one.answers[model][0] for one in samples] * finite)))
    accuracy = accuracy_of(predictions.ranked(model), [best[0] for best in predictions.ranked(0)])
    same = np.array([one.answers[model][0, 0] == one.answers[0][0, 0] for one in samples])
    return Result(name, agreement=float(np.mean(same & finite)), confusion=accuracy)
