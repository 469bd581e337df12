"""Every sample with its result, for sorting and filtering. Once the samples have run, no choice runs them again."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ruyi.engine.detection.boxes import Thresholds
from ruyi.engine.formats.annotations.classes import TrueClasses
from ruyi.engine.formats.labels import label_of, same_name
from ruyi.engine.session.evaluation.evaluated_models import evaluated_models_of, runnable_decoder
from ruyi.engine.session.evaluation.predicting import Prediction, Predictions, predict
from ruyi.engine.session.evaluation.scoring import TruthSource, read_truth
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.progress import Progress
from ruyi.engine.views.detections.box_view import BoxView, ViewSettings, matched_view
from ruyi.engine.views.detections.labelled import HARMFUL, Labels, Standing
from ruyi.engine.views.detections.scene import CANDIDATE, REFERENCE
from ruyi.engine.views.detections.truth_editor import TruthEditor

Kind = Literal["all", "disagreeing", "missed", "false", "true"]
"""For a classifier, `true` and `false` are of its best class."""

_LOWEST_SCORE = 0.01
_LEAST_MASK_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class Answers:
    predictions: Predictions
    classes: Sequence[int | None] = ()
    """A classifier's labels, for each sample."""
    problems: tuple[Problem, ...] = ()

    @property
    def layers(self) -> tuple[str, ...]:
        return (REFERENCE, CANDIDATE)[: len(self.predictions.spaces)]


@dataclass(frozen=True)
class Choice:
    kind: Kind = "all"
    layer: str = CANDIDATE
    """The model that the labels judge."""
    worst_first: bool = False


@dataclass(frozen=True, eq=False)
class Tile:
    index: int
    name: str
    size: tuple[int, int] | None = None
    disagreement: float = 0.0
    standings: Mapping[Standing, int] = field(default_factory=dict)
    counts: Mapping[Kind, int] = field(default_factory=dict)
    """How much it has of each kind. Those that need labels are there if it has labels."""
    view: BoxView | None = None
    classes: tuple[str, ...] = ()
    """A classifier's best class for each model, and then the true one; or the classes of the boxes."""


def answers_of(session: Session, thresholds: Thresholds, progress: Progress) -> Answers | None:
    """Weak boxes are kept, so that the score can change without another run."""
    samples, project = session.runnable_samples(), session.project
    evaluated_models = evaluated_models_of(session, samples, runnable_decoder(session))
    reduced = predict(evaluated_models, samples, progress, thresholds=thresholds, lowest_score=_LOWEST_SCORE)
    if reduced.total is None:
        return None
    try:
        is_classifier = reduced.total.task == "classes"
        truth = (
            read_truth(evaluated_models, samples, TruthSource(project.truth, project.samples))
            if is_classifier
            else None
        )
    except RuyiError as error:  # The models can be compared without.
        return Answers(reduced.total, problems=(*reduced.skipped, *error.problems))
    return Answers(reduced.total, truth.classes if isinstance(truth, TrueClasses) else (), tuple(reduced.skipped))


def tiles_of(answers: Answers, settings: ViewSettings, layer: str, truth: TruthEditor | None) -> list[Tile]:
    """In the samples' order. The class that `settings` choose leaves out those without it."""
    predictions, layer = answers.predictions, layer if layer in answers.layers else REFERENCE
    space = predictions.spaces[0]
    if predictions.task == "boxes":
        labels_of = truth.labeller(space.names, space.count, space.background) if truth else None
        tiles = [_box_tile(answers, one, settings, layer, labels_of) for one in predictions.samples]
    elif predictions.task == "classes":
        tiles = [_class_tile(answers, one, layer) for one in predictions.samples]
    else:
        costs = ((one, predictions.disagreement(one, 0)) for one in predictions.samples)
        return [
            Tile(one.index, one.name, one.size, cost, counts={"disagreeing": cost >= _LEAST_MASK_SHARE})
            for one, cost in costs
        ]
    wanted = settings.only_class and same_name(settings.only_class)
    return [tile for tile in tiles if not wanted or wanted in map(same_name, tile.classes)]


def chosen_tiles(tiles: Sequence[Tile], choice: Choice) -> list[Tile]:
    def badness(tile: Tile) -> tuple[int, int, float]:
        harm = sum(count for standing, count in tile.standings.items() if standing in HARMFUL)
        return 0 if choice.kind == "disagreeing" else tile.counts.get(choice.kind, 0), harm, tile.disagreement

    kept = [tile for tile in tiles if choice.kind == "all" or tile.counts.get(choice.kind)]
    return sorted(kept, key=badness, reverse=True) if choice.worst_first else kept


def _box_tile(
    answers: Answers,
    sample: Prediction,
    settings: ViewSettings,
    layer: str,
    labels_of: Callable[[str, tuple[int, int]], Labels | None] | None,
) -> Tile:
    score = settings.thresholds.score
    boxes = {name: answers.predictions.detections(sample, model, score) for model, name in enumerate(answers.layers)}
    labels = labels_of(sample.name, sample.size) if labels_of and sample.size else None
    view = matched_view(boxes, settings, labels.boxes if labels else (), labels)
    counts: dict[Kind, int] = {"disagreeing": sum(match.fate != "kept" for match in view.matches)}
    if judged := view.judged.get(layer):
        counts |= {"true": len(judged.true), "false": len(judged.false), "missed": len(judged.missed)}
    cost = sum(match.cost for match in view.matches) if view.other else 0.0
    return Tile(sample.index, sample.name, sample.size, cost, view.counts, counts, view, view.labels)


def _class_tile(answers: Answers, sample: Prediction, layer: str) -> Tile:
    best = [int(answer[0, 0]) for answer in sample.answers]
    true = answers.classes[sample.index] if answers.classes else None
    counts: dict[Kind, int] = {"disagreeing": best[0] != best[-1]}
    standing: Standing = "kept" if best[0] == best[-1] else "relabelled"
    if true is not None:
        right = best[answers.layers.index(layer)] == true
        counts |= {"true": right, "false": not right}
        if best[0] != true:
            standing = "found" if best[-1] == true else "false"
    names = tuple(label_of(answers.predictions.spaces[0].names, index) for index in (*best, true) if index is not None)
    cost = answers.predictions.disagreement(sample, 0)
    return Tile(sample.index, sample.name, sample.size, cost, Counter([standing]), counts, classes=names)
