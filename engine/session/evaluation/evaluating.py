"""Models side by side on a data set: against its labels, and against the first model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from ruyi.engine.analysis.evaluation.accuracy import Accuracy, accuracy_of
from ruyi.engine.analysis.evaluation.class_mapping import map_classes
from ruyi.engine.analysis.evaluation.precision import Precision, average_precision
from ruyi.engine.analysis.evaluation.uncertainty import Difference, accuracy_difference, precision_differences
from ruyi.engine.analysis.pairing.pairing import pair_graphs
from ruyi.engine.analysis.referee import Referee
from ruyi.engine.analysis.scaling import Scaling
from ruyi.engine.analysis.verdict import Labelled, Verdict, gravest, inconclusive, without_unread
from ruyi.engine.dataset import Reduced
from ruyi.engine.detection.matching import Fate, count_fates
from ruyi.engine.formats.annotations import Annotations, Sheet, read_annotations
from ruyi.engine.formats.annotations.classes import TrueClasses, evident_classes, read_classes
from ruyi.engine.formats.annotations.files import is_labelled_data_set
from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.formats.labels import label_of
from ruyi.engine.graph import Array
from ruyi.engine.session.evaluation.predicting import (
    LOWEST_SCORE,
    NO_CLASS,
    EvaluatedModel,
    Prediction,
    Predictions,
    common_task,
    predict,
)
from ruyi.engine.support.errors import Problem, RuyiError, skipping
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Cancelled, Progress, no_progress, so_far_as, watching

_FITTING_KAPPA, _CHANCE_KAPPA = 0.4, 0.1
_FEWEST_FOR_CHANCE = 32
_MOST_NAMED = 3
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
        others = (replace(one, differences=self.differences_of(at)) for at, one in enumerate(self.results[1:], 1))
        return replace(self, results=(self.results[0], *others))

    def differences_of(self, model: int) -> dict[int | None, Difference]:
        first, result = self.results[0], self.results[model]
        if first.precision and result.precision:
            return precision_differences(first.precision, result.precision, len(self.predictions.samples))
        return self._accuracy_differences(model) if result.accuracy else {}

    def _accuracy_differences(self, model: int) -> dict[int | None, Difference]:
        labels = np.array(self.labels)
        first, other = (labels == [best[0] for best in _ranked(self.predictions, each)] for each in (0, model))
        groups: dict[int | None, Array] = {key: labels == key for key in set(self.labels)}
        groups[None] = np.ones(len(labels), bool)
        return {key: accuracy_difference(first[own].tolist(), other[own].tolist()) for key, own in groups.items()}

    def confused(self, model: int, true: int, taken: int) -> list[str]:
        """The samples behind one cell of a model's confusion matrix."""
        labels = self.labels or [best[0] for best in _ranked(self.predictions, 0)]
        rows = zip(self.predictions.samples, labels, _ranked(self.predictions, model), strict=True)
        return [one.name for one, label, best in rows if (label, best[0]) == (true, taken)]

    def class_name(self, key: int) -> str:
        return self.class_names.get(key, "NaN" if key == NO_CLASS and key not in self.labels else str(key))


@dataclass(frozen=True)
class TruthSource:
    path: Path | None = None
    inputs: tuple[Path, ...] = ()
    """Without a path, these may state a classifier's labels themselves."""
    label_offset: int = 0
    """Added to a classifier's labels."""
    box_order: str | None = None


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
        labelled = _labelled(truth, samples, problems)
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
            accuracy = _accuracy(predictions, model, labels, source.label_offset, result.name, problems)
            results[model] = replace(result, accuracy=accuracy)
    elif truth is not None:
        sheets, said = _sheets(predictions, samples, truth, problems), truth.path.name
        for model, result in enumerate(results):
            precision = _precision(predictions, model, truth, sheets, result.name, problems)
            results[model] = replace(result, precision=precision, box_counts=_box_counts(precision, score or 0))
        names = dict(truth.classes)
    found = Evaluation(
        predictions, tuple(results), names, said, tuple(dict.fromkeys(problems)), cancelled, labels, score
    )
    for model, referee in enumerate(referees[1:], 1):
        scores = _labelled_scores(found, model)
        if referee is None:
            doubt = phrase("its outputs are not those of {0}", results[0].name)
            verdict = replace(inconclusive(doubt, evaluated_models[0].task), labelled=scores, samples=reduced.done)
        else:
            verdict = without_unread(referee.verdict(predictions.records_of(model), scores), len(reduced.skipped))
        if referee is not None and unlabelled.done > _FEW_UNLABELLED * whole.done:
            # The labels cannot clear the others, and the others must not drown what the labelled ones show.
            overall = referee.verdict(whole.total.records_of(model), scores and replace(scores, fits=False))
            verdict = gravest(verdict, overall)
        results[model] = replace(results[model], verdict=verdict)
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
        scores = Labelled("top-1", first.accuracy.top1, other.accuracy.top1, first.accuracy.kappa >= _FITTING_KAPPA)
    elif first.precision and other.precision:
        scores = Labelled("mAP", first.precision.mean.ap, other.precision.mean.ap)
    else:
        return None
    # Drawing the images again is slow, and among many it would explain no loss that counts.
    if scores.lost <= 0 or len(evaluation.predictions.samples) > _MOST_FOR_LUCK:
        return scores
    difference = evaluation.differences_of(model).get(None)
    return replace(scores, luck=difference.luck) if difference else scores


def read_truth(
    evaluated_models: Sequence[EvaluatedModel], samples: SampleSet, source: TruthSource
) -> TrueClasses | Annotations | None:
    task, labels = common_task(evaluated_models, judged=source.path is None), evaluated_models[0].labels
    if source.path is None and task == "boxes" and len(source.inputs) == 1 and is_labelled_data_set(source.inputs[0]):
        source = replace(source, path=source.inputs[0])
    if source.path is None:
        return evident_classes(source.inputs, samples.samples, labels) if task == "classes" else None
    if task == "mask":
        raise RuyiError("true masks cannot be read", "Leave out --truth, and give two models to compare.", source.path)
    if task == "classes":
        return read_classes(source.path, samples.samples, labels)
    objects = labels[1:] if labels and "background" in labels[0].lower() else labels
    return read_annotations(source.path, objects, source.box_order, image=samples.samples[0].path)


def _sheet_of(truth: Annotations, samples: SampleSet, index: int) -> Sheet | None:
    sample = samples.samples[index]
    return truth.sheet_of(sample.name) or truth.sheet_of(f"{sample.path.parent.name}/{sample.name}")


def _labelled(truth: TrueClasses | Annotations, samples: SampleSet, problems: list[Problem]) -> list[int]:
    if isinstance(truth, TrueClasses):
        known, path = [index is not None for index in truth.classes], None
    else:
        known, path = [_sheet_of(truth, samples, index) is not None for index in range(len(samples))], truth.path
        if not any(known):
            example = next(iter(truth.sheets), "nothing")
            first = samples.samples[0].name
            cause = phrase(
                "it has boxes for none of the samples: it names {0}, and they begin with {1}", example, first
            )
            raise RuyiError(cause, phrase("Give the images that it describes."), path)
    if missing := [sample.name for sample, found in zip(samples.samples, known, strict=True) if not found]:
        # YOLO's custom is to leave out the file of an image without objects.
        empty = isinstance(truth, Annotations) and truth.format == "yolo"
        fate = phrase("count as having no objects") if empty else phrase("are left out of the scores")
        some = ", ".join(missing[:_MOST_NAMED]) + (", …" if missing[_MOST_NAMED:] else "")
        problems.append(
            Problem("warning", phrase("{0} samples have no labels and {1}: {2}", len(missing), fate, some), path=path)
        )
        known = [found or empty for found in known]
    return [index for index, found in enumerate(known) if found]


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
    accuracy = accuracy_of(_ranked(predictions, model), [best[0] for best in _ranked(predictions, 0)])
    same = np.array([one.answers[model][0, 0] == one.answers[0][0, 0] for one in samples])
    return Result(name, agreement=float(np.mean(same & finite)), confusion=accuracy)


def _ranked(predictions: Predictions, model: int) -> list[list[int]]:
    return [one.answers[model][:, 0].astype(int).tolist() for one in predictions.samples]


def _accuracy(
    predictions: Predictions, model: int, true: Sequence[int], offset: int, name: str, problems: list[Problem]
) -> Accuracy:
    ranked, count = _ranked(predictions, model), predictions.spaces[model].count
    accuracy, earlier = accuracy_of(ranked, true), len(problems)
    for shift in () if [NO_CLASS] in ranked else (1, -1):
        if (shifted := accuracy_of(ranked, [index + shift for index in true]).top1) > 2 * accuracy.top1 + 0.2:
            message = phrase("{0} would have a top-1 of {1:.1%} if every label were {2:+d}", name, shifted, shift)
            problems.append(Problem("warning", message, phrase("If so, pass --label-offset={0}.", offset + shift)))
    is_telling = len(true) >= _FEWEST_FOR_CHANCE and len(set(true)) > 1
    if not model and is_telling and accuracy.kappa < _CHANCE_KAPPA and len(problems) == earlier:
        hint = phrase("Check the order of the classes, which --labels gives, and the preprocessing.")
        problems.append(Problem("warning", phrase("{0} is hardly better than chance on these labels", name), hint))
    if beyond := [index for index in true if not 0 <= index < count]:
        message = phrase(
            "{0} labels, such as {1}, are not among the {2} classes of {3}", len(beyond), beyond[0], count, name
        )
        problems.append(Problem("warning", message, phrase("They count as wrong.")))
    return accuracy


def _sheets(
    predictions: Predictions, samples: SampleSet, truth: Annotations, problems: list[Problem]
) -> list[tuple[Prediction, Sheet]]:
    pairs = []
    for one in predictions.samples:
        sheet = _sheet_of(truth, samples, one.index) or Sheet(one.name)
        if one.size is None:
            raise RuyiError("boxes can be judged only on images", "Give the images.", samples.samples[one.index].path)
        if (sheet := sheet.sized(one.size)).size != one.size and sheet.size:
            message = phrase(
                "{0} is {1}x{2}, but its boxes are for {3}x{4}",
                one.name,
                one.size[0],
                one.size[1],
                sheet.size[0],
                sheet.size[1],
            )
            problems.append(
                Problem("warning", message, phrase("Was it resized or rotated since?"), sheet.path or truth.path)
            )
        pairs.append((one, sheet))
    if truth.format == "coco" and all(isinstance(sheet.kept["id"], int) for _, sheet in pairs):
        # Quantized scores tie often, and the benchmark breaks ties by image id.
        pairs.sort(key=lambda pair: pair[1].kept["id"])
    return pairs


def _precision(
    predictions: Predictions,
    model: int,
    truth: Annotations,
    sheets: list[tuple[Prediction, Sheet]],
    name: str,
    problems: list[Problem],
) -> Precision:
    space = predictions.spaces[model]
    mapping = map_classes(space.names, space.count, space.background, truth)
    images = []
    for one, sheet in sheets:
        rows = one.answers[model].copy()
        rows[:, 5] = [mapping.categories.get(index, -(2**31)) for index in rows[:, 5].astype(int).tolist()]
        images.append((rows, sheet.marks))
    precision = average_precision(images, set(mapping.categories.values()))
    if not precision.classes:
        hint = phrase("Give --labels with the names that the truth uses.")
        raise RuyiError(f"these images have no object of any class that {name} knows", hint, truth.path)
    if not mapping.sure:
        index, category = next(iter(mapping.categories.items()))
        ours, theirs = label_of(space.names, index), truth.label(category)
        message = phrase("the classes of {0} are taken {1}: {2} is '{3}'", name, mapping.rule, ours, theirs)
        problems.append(Problem("warning", message, phrase("If not, give --labels.")))
    present = {mark.category for _, sheet in sheets for mark in sheet.marks}
    if unknown := sorted(present - set(mapping.categories.values())):
        some = ", ".join(map(truth.label, unknown[:_MOST_NAMED])) + (", …" if unknown[_MOST_NAMED:] else "")
        message = phrase("{0} categories that {1} lacks are left out of its mAP: {2}", len(unknown), name, some)
        # With classes left over on both sides, they are more likely spelt otherwise than lacking.
        if len(mapping.categories) < len(space.names) - space.background:
            problems.append(Problem("warning", message, phrase("Give --labels with the names that the truth uses.")))
        else:
            problems.append(Problem("note", message))
    return precision
