"""The reference's graph beside the candidate's. The two select, scroll and zoom together."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np

from ruyi.engine.views.counterparts import LayerLinks, layer_links
from ruyi.engine.views.diagram import Diagram, diagram_of
from ruyi.widgets.panels.graph.scene import Scene
from ruyi.widgets.panels.graph.view import GraphView
from ruyi.widgets.workbench import Workbench


class ReferenceGraph(GraphView):
    def __init__(self, bench: Workbench, candidate: GraphView) -> None:
        super().__init__()
        self._bench, self._candidate = bench, candidate
        self._diagram: Diagram | None = None
        self._links = LayerLinks({}, {})
        self._linked_by: object = None
        self._clicked: int | None = None
        self._following = False
        self.has_margin = False
        self.setAccessibleName(self.tr("The reference's graph"))
        self.setMinimumWidth(100)
        self.picked.connect(self._choose)
        self.moved.connect(lambda: self._align(self, candidate, self._links.candidate_of))
        candidate.moved.connect(lambda: self._align(candidate, self, self._links.reference_of))

    def follow(self, *, reveal: bool = False) -> None:
        state = self._bench.state
        if state.session is None or state.model is None or state.comparison is None:
            return
        graph, pairing = state.session.reference.model.graph, state.comparison.pairing
        if self._diagram is None or self._diagram.graph is not graph:
            self.show_scene(None)
            title = self.tr("Laying out the reference")
            self._bench.worker.submit("reference graph", title, lambda p: diagram_of(graph, p), self._take)
            return
        if is_new := (self._linked_by is not pairing or self.scene is None):
            self._linked_by, self._links = pairing, layer_links(graph, state.model.graph, pairing)
        links = self._links
        selected = None if state.selected is None else links.reference_of.get(state.selected)
        if self._clicked is not None and links.nearest_candidate(self._clicked) == state.selected:
            selected = self._clicked
        with self._alone():
            self.show_scene(Scene(self._diagram, self._bench.theme, selected=selected))
        if is_new:
            self._align(self._candidate, self, links.reference_of)
        if selected is not None and (reveal or is_new):
            with self._alone():
                self.reveal(selected)

    def unlink(self) -> None:
        """It takes the candidate's viewpoint when it is next shown."""
        self._linked_by = None

    def _take(self, diagram: Diagram) -> None:
        self._diagram, self._clicked = diagram, None
        self.follow()

    def _choose(self, layer: int) -> None:
        self._clicked = layer
        self._bench.store.select(self._links.nearest_candidate(layer))
        self.follow(reveal=True)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        before, self._following = self._following, True
        try:
            yield
        finally:
            self._following = before

    def _align(self, leader: GraphView, other: GraphView, counterparts: Mapping[int, int]) -> None:
        """The layer nearest the middle stands at the same place in both."""
        if self._following or self.isHidden() or leader.scene is None or other.scene is None or not counterparts:
            return
        comparison = self._bench.state.comparison
        if comparison is None or comparison.pairing is not self._linked_by:
            return  # The links are of the models before.
        with self._alone():
            if leader.fold:
                other.fit()
                return
            centre, diagram, layers = leader.visible_rect().center(), leader.scene.diagram, list(counterparts)
            left, top, width, height = diagram.layout.boxes[diagram.layer_cards[layers]].T
            layer = layers[int(np.hypot(left + width / 2 - centre.x(), top + height / 2 - centre.y()).argmin())]
            other.zoom = leader.zoom
            other.look_at(other.scene.box(counterparts[layer]).center() + centre - leader.scene.box(layer).center())
