"""The graph beside its prototxt."""

from PySide6.QtCore import QPoint

from ruyi.widgets.panels.graph.scene import Scene
from ruyi.widgets.panels.graph.view import GraphView
from ruyi.widgets.workbench import Workbench


class SideGraph(GraphView):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self.setMinimumWidth(160)
        self.picked.connect(lambda layer, _: bench.store.select(layer))
        self.menu_requested.connect(self._show_menu)

    def follow(self, reveal: bool) -> None:
        state = self._bench.state
        diagram, theme = state.diagram, self._bench.theme
        self.show_scene(Scene(diagram, theme, state.shown_overlay, state.selected, state.position) if diagram else None)
        if reveal and state.selected is not None:
            self.reveal(state.selected)

    def _show_menu(self, place: QPoint) -> None:
        self._bench.actions.context_menu("edit/layer").popup(place)
