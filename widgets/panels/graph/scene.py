"""Everything that decides how the graph looks, but for the viewpoint."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF

from ruyi.engine.views.diagram import Diagram, Direction, Mark, Overlay
from ruyi.engine.views.state import State
from ruyi.widgets.parts.theme import Theme

Dot = Literal["always", "conditional", "off"]

# A new scene is made for each step and each click, and thousands of marks should not be read again for it.
_MARKED: WeakKeyDictionary[Overlay, tuple[NDArray[np.intp], NDArray[np.float64]]] = WeakKeyDictionary()


def breakpoint_dots(state: State) -> dict[int, Dot]:
    """For the layers that have a breakpoint of their own. The strongest comes last, so it wins on a shared card."""
    dots: dict[int, Dot] = {}
    for each in sorted(state.breakpoints, key=lambda each: (each.enabled, each.kind == "always")):
        for layer in each.layers(state.model.graph) if state.model and each.layer is not None else ():
            dots.pop(layer, None)
            if each.enabled:
                dots[layer] = "always" if each.kind == "always" else "conditional"
            else:
                dots[layer] = "off"
    return dots


@dataclass(frozen=True, eq=False)
class Scene:
    diagram: Diagram
    theme: Theme
    overlay: Overlay | None = None
    selected: int | None = None
    next_layer: int | None = None
    """Where execution stands, while it is paused."""
    matches: tuple[int, ...] = ()
    dots: Mapping[int, Dot] = field(default_factory=dict)
    edited: frozenset[int] = frozenset()
    tracing: frozenset[Direction] = frozenset()

    @cached_property
    def levels(self) -> NDArray[np.float64]:
        """The overlay's level for each card."""
        levels = np.zeros(len(self.diagram.cards))
        if overlay := self.overlay:
            if overlay not in _MARKED:
                values = np.array([mark.level for mark in overlay.marks.values()], np.float64)
                _MARKED[overlay] = np.array(list(overlay.marks), np.intp), values
            layers, values = _MARKED[overlay]
            np.maximum.at(levels, self.diagram.layer_cards[layers], values)
        return levels

    @cached_property
    def traced(self) -> NDArray[np.bool_] | None:
        """The cards upstream or downstream of the selected one, while those are being traced."""
        if self.selected is None or not self.tracing:
            return None
        return np.asarray(np.any([self.diagram.reach(self.selected, way) for way in self.tracing], axis=0))

    @cached_property
    def selected_segments(self) -> NDArray[np.bool_]:
        """The edges between traced cards, or else those of the selected card."""
        diagram, layout = self.diagram, self.diagram.layout
        nets, sources, targets = diagram.links.T
        card = -1 if self.selected is None else diagram.card_of(self.selected)
        traced = self.traced
        lit = (sources == card) | (targets == card) if traced is None else traced[sources] & traced[targets]
        # A net's lane is shared by all its readers, so it is lit only as far down as the last lit one.
        ends = np.full(len(diagram.nets), -np.inf)
        np.maximum.at(ends, nets[lit], layout.boxes[targets[lit], 1])
        count = len(diagram.cards)
        arrives = np.isin(layout.nets * count + layout.arrivals, nets[lit] * count + targets[lit])
        return np.where(layout.arrivals < 0, layout.segments[:, 3] < ends[layout.nets], arrives)

    def box(self, layer: int) -> QRectF:
        return QRectF(*self.diagram.layout.boxes[self.diagram.card_of(layer)])

    def is_pending(self, index: int) -> bool:
        card = self.diagram.cards[index]
        if self.next_layer is None or card.layer is None or index < len(self.diagram.graph.inputs):
            return False
        return (card.members[0] if card.members else card.layer) >= self.next_layer

    def mark(self, index: int) -> Mark | None:
        """A collapsed group shows its highest, and nothing if none of its layers stands out."""
        card = self.diagram.cards[index]
        if self.overlay is None or card.layer is None:
            return None
        if not card.members:
            return self.overlay.marks.get(card.layer)
        marks = {self.overlay.marks[layer] for layer in card.members if layer in self.overlay.marks}
        highest = max(marks, key=lambda mark: (mark.level, mark.text), default=None)
        if highest and not highest.level and card.group and card.group.kind == "composite":
            return self.overlay.marks.get(card.layer)  # Its last step is measured as the whole.
        return highest if highest and (highest.level or len(marks) == 1) else None
