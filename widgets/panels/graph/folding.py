"""A long graph wrapped into columns, as text is. In one piece it would be a thread."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF

from ruyi.engine.graph.layout import Layout
from ruyi.widgets.panels.graph.painting import TEXT_ZOOM

_MARGIN = 10.0
_GUTTER = 50.0
_ABOVE_CARD = 14.0
_MOST_COLUMNS = 60
_LEAST_GAIN = 1.3


@dataclass(frozen=True)
class Fold:
    zoom: float
    columns: tuple[QRectF, ...]
    """The part of the diagram that each shows."""
    corners: tuple[QPointF, ...]
    """Where each begins in the view."""

    def to_diagram(self, point: QPointF) -> QPointF:
        place = max(sum(corner.x() <= point.x() for corner in self.corners) - 1, 0)
        column = self.columns[place]
        found = column.topLeft() + (point - self.corners[place]) / self.zoom
        return QPointF(found.x(), min(max(found.y(), column.top()), column.bottom()))

    def from_diagram(self, point: QPointF) -> QPointF:
        place = max(sum(column.top() <= point.y() for column in self.columns) - 1, 0)
        return self.corners[place] + (point - self.columns[place].topLeft()) * self.zoom


def fold_of(layout: Layout, room: QSizeF) -> Fold | None:
    """None if the graph is about as large in one piece."""
    width, height = layout.size
    tops = np.unique(layout.boxes[:, 1]) - _ABOVE_CARD
    if len(tops) < 2:
        return None
    across, down = max(room.width() - 2 * _MARGIN, 1), max(room.height() - 2 * _MARGIN, 1)

    def folded(count: int) -> Fold:
        # Each cut is just above a row of cards.
        rows = np.searchsorted(tops, np.arange(count) * height / count, side="right") - 1
        cuts = [*np.unique(tops[rows.clip(0)]).tolist(), height + _ABOVE_CARD]
        columns = tuple(QRectF(-_GUTTER / 2, top, width + _GUTTER, end - top) for top, end in pairwise(cuts))
        tallest, whole = max(column.height() for column in columns), len(columns) * (width + _GUTTER)
        zoom = min(across / whole, down / tallest, TEXT_ZOOM - 0.01)
        left, top = (room.width() - whole * zoom) / 2, (room.height() - tallest * zoom) / 2
        return Fold(
            zoom, columns, tuple(QPointF(left + n * (width + _GUTTER) * zoom, top) for n in range(len(columns)))
        )

    ideal = min(int(np.sqrt(height * across / ((width + _GUTTER) * down))), _MOST_COLUMNS)
    best = max((folded(count) for count in range(1, ideal + 3) if count >= ideal - 4), key=lambda fold: fold.zoom)
    return best if best.zoom > _LEAST_GAIN * folded(1).zoom else None
