"""Finding each sample's ground truth, and scoring one model's answers against it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ruyi.engine.analysis.evaluation.accuracy import Accuracy, accuracy_of
from ruyi.engine.analysis.evaluation.class_mapping import map_classes
from ruyi.engine.analysis.evaluation.precision import Precision, average_precision
from ruyi.engine.formats.annotations import Annotations, Sheet, read_annotations
from ruyi.engine.formats.annotations.classes import TrueClasses, evident_classes, read_classes
from ruyi.engine.formats.annotations.files import is_labelled_data_set
from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.formats.labels import label_of
from ruyi.engine.session.evaluation.predicting import (
    NO_CLASS,
    EvaluatedModel,
    Prediction,
    Predictions,
    common_task,
)
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase

_CHANCE_KAPPA = 0.1
_FEWEST_FOR_CHANCE = 32
_MOST_NAMED = 3


@dataclass(frozen=True)
class TruthSource:
    path: Path | None = None
    inputs: tuple[Path, ...] = ()
    """Without a path, these may state a classifier's labels themselves."""
    label_offset: int = 0
    """Added to a classifier's labels."""
    box_order: str | None = None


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


def labelled_among(truth: TrueClasses | Annotations, samples: SampleSet, problems: list[Problem]) -> list[int]:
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


def scored_classes(
    predictions: Predictions, model: int, true: Sequence[int], offset: int, name: str, problems: list[Problem]
) -> Accuracy:
    ranked, count = predictions.ranked(model), predictions.spaces[model].count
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


def sheets_for(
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


def scored_boxes(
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
