"""The graph's commands beyond finding and zooming: collapsing, stepping in and out, tracing and exporting."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMenu

from ruyi.engine.views.diagram import Card, Direction
from ruyi.engine.views.groups import Group, enclosing, scopes_of, segments_of, spelled_out, transformer_blocks
from ruyi.engine.views.state import State
from ruyi.engine.views.stepping import calls_a_graph
from ruyi.widgets.file_dialogs import ask_destination_and_kind, starting_folder
from ruyi.widgets.panels.graph.export import export_graph
from ruyi.widgets.panels.graph.view import GraphView
from ruyi.widgets.services.actions import Command
from ruyi.widgets.workbench import Workbench


def layer_menu(bench: Workbench) -> QMenu:
    """What a right click on a layer offers."""
    rarer = ("debug/blob", "view/group", "view/trace", "file/blob")
    return bench.actions.possible_menu(("debug/layer", "debug/whatif", "debug/breakpoint", "edit/layer"), rarer)


def _group_card(state: State) -> Card | None:
    """The selected layer's card, if that is a collapsed group."""
    card = (
        state.diagram.cards[state.diagram.card_of(state.selected)]
        if state.diagram and state.selected is not None
        else None
    )
    return card if card and card.group else None


def _is_drawn(state: State) -> bool:
    return bool(state.diagram and state.layers)


class GraphCommands(QObject):
    def __init__(self, bench: Workbench, view: GraphView, redraw: Callable[[], None]) -> None:
        super().__init__(view)
        self.tracing: frozenset[Direction] = frozenset()
        self._bench, self._view, self._redraw = bench, view, redraw
        # fmt: off
        bench.actions.add(
            Command("debug.into", self.tr("Step &Into"), self._step_into, "debug/layer", ("Alt+Down",),
                    enabled=lambda state: _group_card(state) or calls_a_graph(state)),
            Command("debug.out", self.tr("Step &Out"), self._step_out, "debug/layer", ("Alt+Up",),
                    enabled=lambda state: state.callers or state.layer),
            Command("graph.collapse", self.tr("&Collapse"), self._collapse, "view/group", ("Ctrl+[",),
                    enabled=lambda state: state.layer),
            Command("graph.expand", self.tr("&Expand"), self._expand, "view/group", ("Ctrl+]",), enabled=_group_card),
            Command("graph.composites", self.tr("Collapse Spelled-&out Layers"), self._collapse_composites,
                    "view/collapse", enabled=_is_drawn),
            Command("graph.blocks", self.tr("Collapse Attention and MLP Bloc&ks"), self._collapse_blocks,
                    "view/collapse", enabled=_is_drawn),
            Command("graph.scopes", self.tr("Collapse by &Name Scope"), self._collapse_scopes, "view/collapse",
                    enabled=_is_drawn),
            Command("graph.segments", self.tr("Collapse by Se&gment"), self._collapse_segments, "view/collapse",
                    enabled=lambda state: state.model and state.model.format == "rwk"),
            Command("graph.expand-all", self.tr("Expand A&ll"), lambda: self._show(frozenset()), "view/collapse",
                    enabled=lambda state: state.diagram and state.diagram.collapsed),
            Command("graph.producers", self.tr("Trace Prod&ucers"), partial(self._trace, "up"), "view/trace",
                    ("Ctrl+Shift+U",), enabled=_is_drawn, checked=lambda _: "up" in self.tracing),
            Command("graph.consumers", self.tr("Trace Consu&mers"), partial(self._trace, "down"), "view/trace",
                    ("Ctrl+Shift+D",), enabled=_is_drawn, checked=lambda _: "down" in self.tracing),
            Command("graph.export", self.tr("Export &Graph as SVG or PNG…"), self._export, "file/graph",
                    enabled=_is_drawn),
        )
        # fmt: on

    def open_selected(self) -> None:
        actions = self._bench.actions
        known = {command.id for command in actions.commands}
        if _group_card(self._bench.state):
            self._step_into()
        elif name := next((n for n in ("executable.open", "debug.into") if n in known and actions[n].isEnabled()), ""):
            actions[name].trigger()
        else:
            self._view.reading_size()

    def _step_into(self) -> None:
        bench = self._bench
        if card := _group_card(bench.state):
            self._expand()
            if bench.state.position is not None:
                bench.controller.seek(card.members[0])
            bench.store.select(card.members[0])
        else:
            bench.controller.stepper.step_into()
        bench.show_panel("graph")

    def _step_out(self) -> None:
        """Out of a subgraph; otherwise to the end of the scope or segment, which is collapsed."""
        bench, state = self._bench, self._bench.state
        if state.callers:
            bench.controller.stepper.step_out()
        elif (group := self._collapse()) and state.position is not None and state.position <= group.layers[-1]:
            bench.controller.seek(group.layers[-1] + 1)

    def _collapse(self) -> Group | None:
        state = self._bench.state
        if state.model is None or state.diagram is None or state.selected is None:
            return None
        if group := enclosing(state.model, state.selected, state.diagram.collapsed):
            self._show(state.diagram.collapsed | {group})
        else:
            self._say(self.tr("There is no scope or segment around this layer."))
        return group

    def _expand(self) -> None:
        state = self._bench.state
        if state.diagram and (card := _group_card(state)):
            self._bench.controller.stepper.collapse(state.diagram.collapsed - {card.group})

    def _collapse_composites(self) -> None:
        model = self._bench.state.model
        if model and (groups := spelled_out(model.graph)):
            self._show(groups)
        else:
            self._say(self.tr("The model spells out no activation, normalization or attention."))

    def _collapse_blocks(self) -> None:
        model = self._bench.state.model
        if model and (blocks := transformer_blocks(model.graph)):
            self._show(blocks | spelled_out(model.graph))
        else:
            self._say(self.tr("The model has no attention or MLP block."))

    def _collapse_scopes(self) -> None:
        model = self._bench.state.model
        if model and (scopes := scopes_of(model.graph)):
            self._show(frozenset(scopes) | spelled_out(model.graph))
        else:
            self._say(self.tr("The layers' names have no scopes in common."))

    def _collapse_segments(self) -> None:
        if model := self._bench.state.model:
            self._show(frozenset(segments_of(model)))

    def _show(self, collapsed: frozenset[Group]) -> None:
        self._bench.controller.stepper.collapse(collapsed)
        self._bench.show_panel("graph")

    def _trace(self, direction: Direction) -> None:
        self.tracing ^= {direction}
        self._bench.show_panel("graph")
        self._redraw()

    def _export(self) -> None:
        bench = self._bench
        bench.show_panel("graph")
        scene, font, model = self._view.scene, self._view.font(), bench.state.model
        kinds = {"SVG (*.svg)": ".svg", "PNG (*.png)": ".png"}
        name = Path(model.name).stem if model else "graph"
        if scene is None or not (
            chosen := ask_destination_and_kind(
                bench.window, self.tr("Export Graph"), starting_folder(bench.state), name, kinds
            )
        ):
            return
        path = chosen[0]
        crowded = self.tr("Saved {0}, too small for text: collapse the graph, or choose SVG.")
        bench.worker.submit(
            f"export {path}",
            self.tr("Exporting"),
            lambda _: export_graph(scene, font, path),
            lambda readable: self._say((self.tr("Saved {0}") if readable else crowded).format(path)),
        )

    def _say(self, text: str) -> None:
        self._bench.controller.noted.emit(text)
