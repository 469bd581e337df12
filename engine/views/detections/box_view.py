"""What the Results panel shows of a scene. Nothing here runs a model."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ruyi.engine.detection.boxes import Box, Detection, Thresholds
from ruyi.engine.detection.drawing import caption, draw_mask, draw_mask_difference, mask_colour, place_label
from ruyi.engine.detection.matching import FATES, Fate, Match, count_fates, match_boxes
from ruyi.engine.detection.readings import OUTSIDE, top_classes
from ruyi.engine.formats.labels import label_of, same_name
from ruyi.engine.graph import Array
from ruyi.engine.views.detections.labelled import STANDINGS, Judged, Labels, Standing, standing_of
from ruyi.engine.views.detections.scene import BOARD, CANDIDATE, REFERENCE, Scene

__all__ = [
    "FATES", "Box", "Detection", "Fate", "Match", "Thresholds", "caption", "count_fates", "label_of", "mask_colour",
    "place_label",
]  # fmt: skip

DIFFERENCE, OVERLAID = "difference", "overlaid"


@dataclass(frozen=True)
class ViewSettings:
    thresholds: Thresholds = field(default_factory=Thresholds)
    hidden: frozenset[str] = frozenset()
    """Layers."""
    only_class: str | None = None


@dataclass(frozen=True)
class BoxView:
    boxes: Mapping[str, Sequence[Detection]] = field(default_factory=dict)
    """By layer, hidden ones too."""
    truth: Sequence[Detection] = ()
    matches: Sequence[Match] = ()
    other: str | None = None
    """The layer that is matched with the reference. Without one, each box is a match with itself alone."""
    labels: tuple[str, ...] = ()
    """Of all the boxes, before the class filter."""
    judged: Mapping[str, Judged] = field(default_factory=dict)
    """By layer, if the picture has labels."""
    standings: Mapping[Match, Standing] = field(default_factory=dict)
    missed: Sequence[Detection] = ()
    """The true boxes that neither matched model finds."""

    def standing(self, match: Match) -> Standing:
        return self.standings.get(match, match.fate)

    @property
    def counts(self) -> dict[Standing, int]:
        """Of the standings that occur, worst first."""
        found = Counter(map(self.standing, self.matches))
        found["missed"] = len(self.missed)
        return {standing: found[standing] for standing in STANDINGS if found[standing]}


def view_of(
    scene: Scene,
    settings: ViewSettings,
    truth: Sequence[Detection] = (),
    from_file: Sequence[Detection] | None = None,
    labels: Labels | None = None,
) -> BoxView:
    """Boxes `from_file` stand for the board's."""
    boxes = {layer: side.select(settings.thresholds) for layer, side in scene.decoded.items()}
    if from_file is not None:
        boxes[BOARD] = [one for one in from_file if not one.score < settings.thresholds.score]
    return matched_view(boxes, settings, truth, labels)


def matched_view(
    boxes: Mapping[str, Sequence[Detection]], settings: ViewSettings, truth: Sequence[Detection], labels: Labels | None
) -> BoxView:
    """The board is matched in place of a candidate that is hidden."""
    names = [one.label for found in (*boxes.values(), truth) for one in found]
    names += [labels.name_of(one) for found in boxes.values() for one in found] if labels else []
    others = sorted((layer for layer in (CANDIDATE, BOARD) if layer in boxes), key=settings.hidden.__contains__)
    other = others[0] if others and REFERENCE in boxes else None
    if other:
        matches = match_boxes(boxes[REFERENCE], boxes[other])
    else:
        matches = [Match("kept", one, None) for found in boxes.values() for one in found]
    judged = {layer: labels.judge(found) for layer, found in boxes.items()} if labels else {}
    first, second = judged.get(REFERENCE), judged.get(other or "")
    standings = {match: standing_of(match, first, second) for match in matches} if first else {}
    matches.sort(key=lambda match: STANDINGS.index(standings.get(match, match.fate)))
    missed = [one for one in first.missed if second is None or one in second.missed] if first else []

    def wanted(one: Detection | None) -> bool:
        if one is None or not settings.only_class:
            return one is not None
        in_truth = labels.name_of(one) if labels and not math.isnan(one.score) else one.label
        return same_name(settings.only_class) in (same_name(one.label), same_name(in_truth))

    def kept(found: Sequence[Detection]) -> tuple[Detection, ...]:
        return tuple(filter(wanted, found))

    # After the matching, so that a box which changed its class is not taken for lost.
    return BoxView(
        {layer: [*kept(found)] for layer, found in boxes.items()},
        [*kept(truth)],
        [match for match in matches if wanted(match.reference) or wanted(match.candidate)],
        other,
        tuple(dict.fromkeys(names)),
        {layer: Judged(kept(each.true), kept(each.false), kept(each.missed)) for layer, each in judged.items()},
        standings,
        kept(missed),
    )


@dataclass(frozen=True)
class ClassRow:
    index: int
    shares: Mapping[str, float]
    """By layer: the class's probability, or its share of the mask."""


def class_rows(scene: Scene, count: int) -> list[ClassRow]:
    """Each side's `count` best classes, or its largest in a mask, in the reference's order."""
    if scene.masks:
        seen = {layer: mask[mask > OUTSIDE] for layer, mask in scene.masks.items()}
        tallies = {layer: (np.unique(mask, return_counts=True), mask.size) for layer, mask in seen.items()}
        ranked = {
            layer: dict(sorted(zip(keys.tolist(), (counts / size).tolist(), strict=True), key=lambda pair: -pair[1]))
            for layer, ((keys, counts), size) in tallies.items()
        }
    else:
        ranked = {layer: dict(top_classes(scores, len(scores))) for layer, scores in scene.scores.items()}
    best = dict.fromkeys(index for shares in ranked.values() for index in list(shares)[:count])
    return [ClassRow(index, {layer: shares.get(index, 0.0) for layer, shares in ranked.items()}) for index in best]


def mask_pictures(scene: Scene) -> tuple[dict[str, Array], float | None]:
    """Each side's mask on the image, where the first and the last differ, and the share of pixels that do."""
    if scene.image is None or not scene.masks:
        return {}, None
    pictures = {layer: draw_mask(scene.image, mask) for layer, mask in scene.masks.items()}
    first, *others = scene.masks.values()
    if not others:
        return pictures, None
    pictures[DIFFERENCE] = draw_mask_difference(scene.image, first, others[-1])
    differs = first != others[-1]
    pictures[OVERLAID] = np.where(differs[..., None], pictures[DIFFERENCE], next(iter(pictures.values())))
    return pictures, float(differs.sum() / max(np.count_nonzero(first > OUTSIDE), 1))
