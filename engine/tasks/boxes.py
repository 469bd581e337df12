"""A detector's boxes, with their keypoints or masks if it gives those.

A box counts for nothing at the score's threshold and fully a margin above it, so one that slips under is no failure.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ruyi.engine.detection.boxes import Detection, Proposals
from ruyi.engine.detection.decoder import Decoder
from ruyi.engine.detection.matching import Match, match_boxes
from ruyi.engine.detection.recognition import input_size
from ruyi.engine.formats.inputs import Placement
from ruyi.engine.graph import Graph
from ruyi.engine.interpreter import Trace
from ruyi.engine.kernels.boxes import areas, iou
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.tasks.blind_spots import Hidden, errors_in_unread, lost_peaks
from ruyi.engine.tasks.keypoints import point_misses
from ruyi.engine.tasks.measures import BOXES, FALSE_BOXES, KEYPOINTS, MASKS, MOVED_BOXES
from ruyi.engine.tasks.task import Expected, Outputs, Record, Tally, Task

_MARGIN = 0.1
_TIE = 0.05
"""Scores so close may change places."""
_IN_PLACE_IOU = 0.95
_MISSED_IOU = 0.45
"""Between the two, a box is lost in proportion, as it is in COCO's average over IoU thresholds."""
_SAME_BOX_IOU = 0.8
_FAINTEST = 0.02
_FLOOR = 0.1


@dataclass(frozen=True, eq=False)
class _Result:
    proposals: Proposals
    found: list[Detection]
    """Down to a tie below the threshold."""


class Boxes(Task):
    measure = BOXES
    any_length = reads_one_picture = True

    def __init__(self, graph: Graph, decoder: Decoder, name: str = "boxes") -> None:
        super().__init__(graph)
        self.name, self.decoder = name, decoder
        real = {at: replace(graph.tensors[at], dtype=np.dtype(np.float32), quantization=None) for at in graph.outputs}
        self._graph = replace(graph, tensors=tuple(real.get(at, tensor) for at, tensor in enumerate(graph.tensors)))
        self.size = input_size(graph) or (1, 1)
        self._placement = Placement.fit(self.size, self.size, "stretch")
        self._threshold = decoder.score
        self._margin = max(min(_MARGIN, (1 - decoder.score) * 2 / 3), 1e-6)

    def _compare(self, reference: Outputs, candidate: Outputs) -> Record:
        try:
            expected, actual = self._read_reference(reference), self._read(candidate)
        except RuyiError as error:  # The layers are worth comparing even so.
            return Record(doubt=error.cause)
        lost = moved = new = wanted = given = drift = 0.0
        extras: list[Tally] = []
        matches = match_boxes(expected.found, actual.found)
        for match, overlap in zip(matches, _best_overlaps(expected.proposals, matches), strict=True):
            one, other = match.reference, match.candidate
            weight, own = self._weight(one), self._weight(other)
            wanted, given = wanted + weight, given + own
            if one is None or other is None:
                lost += weight * (one is not None and not self._suppressed(one, actual))
                new += own * (other is not None and not self._suppressed(other, expected))
                drift += max(match.either.score - self._threshold + _TIE, 0)
                continue
            drift += one.score * (1 - match.iou) ** 2 + (one.score - other.score) ** 2
            if one.class_index != other.class_index and not _class_tie(expected.proposals, one, other.class_index):
                lost, drift = lost + weight, drift + one.score
                continue
            shift = (_IN_PLACE_IOU - overlap) / (_IN_PLACE_IOU - _MISSED_IOU)
            gone = 1.0 if shift >= 1 else self._faded(other, one)
            lost, moved = lost + weight * gone, moved + weight * max(shift - gone, 0) * (gone < 1)
            new += own * self._faded(one, other)
            if weight:
                extras += _details(expected.proposals, actual.proposals, one, other, weight)
        tallies = (
            Tally(BOXES, lost, wanted),
            Tally(MOVED_BOXES, lost + moved, wanted),
            Tally(FALSE_BOXES, new, max(given, wanted)),
            *extras,
        )
        if _have_the_same_rows(expected.proposals, actual.proposals):
            loss = _row_loss(expected.proposals, actual.proposals)
        else:
            loss = drift / (1 + sum(box.score for box in expected.found))
        hidden = tuple(self._errors_beside(expected.proposals, reference, candidate))
        if self.tensors[1:] and expected.proposals.fixed_rows:
            for tensor, wanted_map, found_map in zip(self.tensors, reference, candidate, strict=True):
                hidden += tuple(lost_peaks(tensor.name, wanted_map, found_map))
        return Record(tallies, loss + sum(tally.lost for tally in extras) / (1 + wanted), hidden=hidden)

    def _errors_beside(self, proposals: Proposals, reference: Outputs, candidate: Outputs) -> Iterator[Hidden]:
        """In outputs that nothing is read from. A finished list, keypoints and masks do not tell which those are."""
        read = {table.blob.name for source in proposals.sources for table in source.tables}
        if not (read and proposals.fixed_rows) or proposals.keypoints is not None or proposals.masks is not None:
            return
        for tensor, one, other in zip(self.tensors, reference, candidate, strict=True):
            if tensor.name not in read:
                yield from errors_in_unread("beside", tensor.name, one, other)

    def _loss(self, reference: Outputs, candidate: Outputs) -> float:
        """Where rows can be held against each other, plain boxes need no suppression and no matching."""
        with suppress(RuyiError):  # `_compare` meets it too.
            expected = self._read_reference(reference).proposals
            is_plain = expected.fixed_rows and expected.keypoints is None and expected.masks is None
            if is_plain and _have_the_same_rows(expected, actual := self.proposals(candidate)):
                return _row_loss(expected, actual)
        return super()._loss(reference, candidate)

    def proposals(self, outputs: Outputs) -> Proposals:
        trace = Trace(self._graph, dict(zip(self._graph.outputs, outputs, strict=True)))
        return self.decoder.propose(trace, self._placement)

    def _read_reference(self, outputs: Outputs) -> _Result:
        if not isinstance(outputs, Expected):
            return self._read(outputs)
        result: _Result = outputs.decoded or self._read(outputs)
        outputs.decoded = result
        return result

    def _read(self, outputs: Outputs) -> _Result:
        proposals = self.proposals(outputs)
        thresholds = replace(self.decoder.thresholds, score=max(self._threshold - _TIE, self._threshold / 2))
        if proposals.merge_touching:  # A lower threshold would join objects.
            thresholds = self.decoder.thresholds
        return _Result(proposals, proposals.select(self._placement, (), thresholds))

    def _weight(self, box: Detection | None) -> float:
        return 0.0 if box is None else min(max((box.score - self._threshold) / self._margin, 0), 1)

    def _faded(self, box: Detection, counterpart: Detection) -> float:
        tied = counterpart.score - box.score <= _TIE
        return 0.0 if tied else min(max((self._threshold - box.score) / _TIE, 0), 1)

    def _suppressed(self, box: Detection, other: _Result) -> bool:
        """The other model proposes it too, and a neighbour's overlap is all that removed it."""
        proposals = other.proposals
        rivals = (proposals.scores >= max(box.score - _TIE, self._threshold)) & (proposals.classes == box.class_index)
        if proposals.merge_touching:  # One cell joins two groups, or parts them.
            alike = proposals.classes[box.row] == box.class_index
            return bool(alike and proposals.scores[box.row] >= self._threshold - _TIE)
        overlaps = iou(np.array([box.box]), np.clip(proposals.boxes[rivals], 0, self.size * 2))
        return bool((overlaps >= _SAME_BOX_IOU).any())


def _have_the_same_rows(expected: Proposals, actual: Proposals) -> bool:
    return expected.fixed_rows and len(expected.scores) == len(actual.scores)


def _class_tie(proposals: Proposals, box: Detection, other_class: int) -> bool:
    scores = proposals.class_scores
    return scores is not None and bool(scores[box.row, other_class] >= box.score - _TIE)


def _best_overlaps(proposals: Proposals, matches: list[Match]) -> list[float]:
    """Suppression may as well have kept another of the reference's boxes for an object, if its score is as good."""
    if proposals.merge_touching or not matches:  # It marks centres, on a coarse grid.
        return [1.0] * len(matches)
    scores, classes = proposals.scores, np.array([[match.either.class_index] for match in matches])
    least = np.array([[match.either.score - _TIE] for match in matches], np.result_type(scores, 0.0))
    (rows,) = np.nonzero(scores >= least.min())
    overlaps = iou(np.array([(match.candidate or match.either).box for match in matches]), proposals.boxes[rows])
    best = overlaps.max(axis=1, initial=0, where=(scores[rows] >= least) & (proposals.classes[rows] == classes))
    return list(np.maximum(best, [match.iou for match in matches]).tolist())


def _details(expected: Proposals, actual: Proposals, one: Detection, other: Detection, weight: float) -> list[Tally]:
    """The keypoints and the mask of a box that both find."""
    tallies, row = [], other.row
    if _have_the_same_rows(expected, actual):
        own = row if expected.scores[row] >= one.score - _TIE else one.row
    else:
        own = one.row
    if expected.keypoints is not None and actual.keypoints is not None:
        size = float(np.sqrt(areas(np.array(one.box))))
        misses = point_misses(expected.keypoints[own], actual.keypoints[row], size)
        if seen := int(np.isfinite(expected.keypoints[own]).all(axis=1).sum()):
            # One or two points that are barely visible may come and go.
            faded = max(seen - int(np.isfinite(misses).sum()) - seen // 8, 0)
            tallies.append(Tally(KEYPOINTS, weight * (float(np.nansum(misses)) + faded) / seen, weight))
    if expected.masks is not None and actual.masks is not None:
        wanted, found = expected.masks.chances(own, one.box), actual.masks.chances(row, one.box)
        if union := int(((wanted > 0.5) | (found > 0.5)).sum()):
            costs = np.abs(2 * wanted - 1)[(wanted > 0.5) != (found > 0.5)]
            tallies.append(Tally(MASKS, weight * float(costs.sum()) / union, weight))
    return tallies


def _row_loss(expected: Proposals, actual: Proposals) -> float:
    """Over every proposal, with no threshold or suppression, which would make the loss jump."""
    (rows,) = np.nonzero(np.maximum(expected.scores, actual.scores) >= min(_FAINTEST, expected.scores.max(initial=0)))
    one, other = expected.scores[rows, None], actual.scores[rows, None]
    if expected.class_scores is not None and actual.class_scores is not None:
        chosen = np.column_stack([expected.classes[rows], actual.classes[rows]])
        one, other = (table[rows[:, None], chosen] for table in (expected.class_scores, actual.class_scores))
    # Scores far below the threshold are all alike.
    distance = float(
        np.square(np.sqrt(one.clip(0, 1) + _FLOOR) - np.sqrt(other.clip(0, 1) + _FLOOR)).mean(axis=1).sum()
    )
    first, second = expected.boxes[rows], actual.boxes[rows]
    sides = np.tile(first[:, 2:] - first[:, :2], 2).clip(1)
    shifts = np.fmax(np.square((second - first) / sides).sum(axis=1), 0)  # NaN counts as none.
    scores = expected.scores[rows].clip(0, 1)
    return (distance + float(scores @ (1 - np.exp(-4 * shifts)))) / (1 + float(scores.sum()))
