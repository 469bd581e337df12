"""Following one box into both models: where it was read, what they hold there, and where the error came from."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ruyi.engine.analysis.box_origin import Origin, nearest_row, origin_of
from ruyi.engine.analysis.comparison import Comparator
from ruyi.engine.analysis.region_error import RegionError, likeliest_cause, region_errors
from ruyi.engine.debugger.blob_view import Cell
from ruyi.engine.debugger.scene import BOARD, REFERENCE, Decoded, Scene
from ruyi.engine.debugger.session import Session
from ruyi.engine.detection.boxes import Detection, Proposals
from ruyi.engine.detection.heads.finished import before_last_layer
from ruyi.engine.detection.matching import Match
from ruyi.engine.graph import Graph
from ruyi.engine.support.progress import Progress, no_progress

Absence = Literal["score", "class", "suppressed", "no proposal"]


@dataclass(frozen=True, eq=False)
class BoxTrail:
    match: Match
    reference: Origin | None
    other: Origin | None
    """The candidate's or the board's."""
    head: int | None
    """The shown model's tensor that holds the box's cell."""
    cell: Cell | None
    errors: tuple[RegionError, ...]
    cause: RegionError | None

    def absence(self, lowest_score: float) -> Absence | None:
        """Why one side lacks the box."""
        if self.match.fate not in {"lost", "new"}:
            return None
        origin = self.other if self.match.fate == "lost" else self.reference
        if origin is None:
            return "no proposal"
        if not origin.score >= lowest_score:
            return "score"
        return "class" if origin.class_index != self.match.either.class_index else "suppressed"


def follow_box(session: Session, scene: Scene, match: Match, layer: str, progress: Progress = no_progress) -> BoxTrail:
    """`layer` is the side that the reference was matched with. Both are read at one cell and anchor."""
    found, sides = match.either, (scene.decoded[REFERENCE], scene.decoded.get(layer))
    finder, follower = sides if match.reference else sides[::-1]
    assert finder is not None and scene.run is not None
    own = _all_proposals(finder)
    row = found.row if own is finder.proposals and found.row >= 0 else nearest_row(own, found, finder.placement)
    origins = [None if row is None else origin_of(own, row, found.class_index), _twin(own, row, follower, found)]
    reference, other = origins if match.reference else origins[::-1]
    shown = sides[1] or sides[0]
    head, cell = _head_cell(shown.trace.graph, other if sides[1] else reference)
    comparator, comparison, interpreter = session.comparator, scene.run.comparison, None
    errors = []
    if sides[1] is not None:
        if layer == BOARD or comparator is None or comparison is None:
            comparator = comparator or Comparator(sides[0].trace.graph, shown.trace.graph)
            comparison = comparator.compare(sides[0].trace, shown.trace)
        elif session.sides[-1].dump is None:
            interpreter = session.sides[-1].interpreter
        x0, y0, x1, y1 = shown.placement.to_input(np.array(found.box)).tolist()
        region, traces = ((x0, y0, x1, y1), shown.placement.input_size), (sides[0].trace, shown.trace)
        heads = _tensors_read(shown.trace.graph, other)
        errors = region_errors(comparator, comparison, traces, region, heads, interpreter, progress)
    return BoxTrail(match, reference, other, head, cell, tuple(errors), likeliest_cause(errors))


def _all_proposals(side: Decoded) -> Proposals:
    with np.errstate(all="ignore"):
        behind = None if side.proposals.sources else before_last_layer(side.trace, side.placement.input_size)
    return behind or side.proposals


def _twin(own: Proposals, row: int | None, side: Decoded | None, found: Detection) -> Origin | None:
    if side is None:
        return None
    proposals = _all_proposals(side)
    if row is None or not (own.fixed_rows and proposals.fixed_rows and len(own.scores) == len(proposals.scores)):
        row = nearest_row(proposals, found, side.placement)
    return None if row is None else origin_of(proposals, row, found.class_index)


def _tensors_read(graph: Graph, origin: Origin | None) -> set[int]:
    read = {graph.tensors.index(reading.tensor) for reading in origin.readings} if origin else set()
    return read or set(graph.outputs)


def _head_cell(graph: Graph, origin: Origin | None) -> tuple[int | None, Cell | None]:
    """The last convolution with the head's grid on the way to the box's class score; else the tensor that was read."""
    if origin is None or not origin.readings:
        return None, None
    reading, site = origin.readings[-1], origin.site
    tensor = graph.tensors.index(reading.tensor)
    if site is None:
        return tensor, None
    grid, leading = (site.level.rows, site.level.columns), {tensor}
    if len(reading.tensor.shape) == 4 and reading.tensor.shape[1:3] == grid:
        return tensor, (reading.place % reading.tensor.shape[3], site.row, site.column)
    for node in reversed(graph.nodes):
        if leading.isdisjoint(node.outputs):
            continue
        shape = graph.tensors[node.outputs[0]].shape
        if node.op == "CONV_2D" and shape[1:3] == grid:
            return node.outputs[0], (site.anchor * shape[3] // site.level.anchors, site.row, site.column)
        leading.update(node.inputs)
    return tensor, None
