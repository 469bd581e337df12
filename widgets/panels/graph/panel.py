"""The Graph panel: search, overlay and legend around the view."""

from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QComboBox, QGridLayout, QLineEdit, QSizePolicy, QToolButton

from ruyi.engine.views.diagram import find_layers
from ruyi.engine.views.state import Changes, Focus
from ruyi.widgets.panel import Panel
from ruyi.widgets.panels.debugging.setup import toggle_breakpoint
from ruyi.widgets.panels.graph.commands import GraphCommands, layer_menu
from ruyi.widgets.panels.graph.minimap import Minimap
from ruyi.widgets.panels.graph.notices import Notices
from ruyi.widgets.panels.graph.overlays import OverlayMaker
from ruyi.widgets.panels.graph.painting import TEXT_ZOOM
from ruyi.widgets.panels.graph.reference import ReferenceGraph
from ruyi.widgets.panels.graph.scene import Scene, breakpoint_dots
from ruyi.widgets.panels.graph.view import GraphView
from ruyi.widgets.parts.controls import tool_row
from ruyi.widgets.parts.legend import Legend
from ruyi.widgets.parts.text import ElidedLabel, plain_label, tooltip
from ruyi.widgets.services.actions import Command
from ruyi.widgets.workbench import Workbench

_ZOOM_STEP = 1.3
_ROOM_FOR_CARD = 1.2


class GraphPanel(Panel):
    follows = frozenset(
        {"diagram", "selected", "position", "overlays", "overlay", "breakpoints", "hit", "outcome", "callers"}
    )

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._matches: tuple[int, ...] = ()
        self._listed: list[tuple[str, str]] = []
        self.view = GraphView()
        self.minimap = Minimap(self.view)
        self.reference = ReferenceGraph(bench, self.view)
        self.beside = QToolButton(autoRaise=True)
        self.beside.setText(self.tr("Reference"))
        self.beside.setCheckable(True)
        self.beside.setToolTip(tooltip(self.tr("Show the reference's graph beside the candidate's")))
        self._names = ElidedLabel(muted=True), ElidedLabel(muted=True)
        self.search = QLineEdit(placeholderText=self.tr("Find a layer or op"), clearButtonEnabled=True)
        self.search.setMinimumWidth(90)
        self.search.setMaximumWidth(240)
        self.found = plain_label(muted=True)
        self.overlays = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.overlays.setMaxVisibleItems(30)
        self.overlays.setAccessibleName(self.tr("Overlay"))
        self.legend = Legend()
        self.notices = Notices(bench)
        self.commands = GraphCommands(bench, self.view, self._draw)
        self._maker = OverlayMaker(bench)
        self._add_commands()
        more = QToolButton(autoRaise=True, popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        more.setText(self.tr("Show"))
        more.setMenu(bench.actions.context_menu("view/collapse", "view/trace", "file/graph"))
        more.menu().setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, False)
        buttons = [bench.actions.button(f"graph.{name}") for name in ("out", "in", "fit", "actual")]
        self.body.addLayout(tool_row(self.search, self.found, None, self.beside, more, *buttons, stretch=self.search))
        self.body.addWidget(self.notices)
        canvas = QGridLayout()
        canvas.setSpacing(2)
        for column, (name, view) in enumerate(zip(self._names, (self.reference, self.view), strict=True)):
            name.setAlignment(Qt.AlignmentFlag.AlignCenter)
            name.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            view.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
            canvas.addWidget(name, 0, column)
            canvas.addWidget(view, 1, column)
            name.hide()
        self.reference.hide()
        canvas.addWidget(self.minimap, 1, 2)
        self.body.addLayout(canvas, 1)
        self.body.addLayout(tool_row(self.overlays, self.legend, stretch=self.legend))
        self.setFocusProxy(self.view)
        self.beside.toggled.connect(self._toggle_reference)
        self.view.picked.connect(self._pick)
        self.view.margin_clicked.connect(partial(toggle_breakpoint, bench))
        self.view.opened.connect(self.commands.open_selected)
        self.view.menu_requested.connect(self._show_menu)
        self.search.textChanged.connect(self._search)
        self.search.returnPressed.connect(lambda: self._go_to_match(1))
        self.overlays.activated.connect(lambda: bench.store.update(overlay=self.overlays.currentData()))

    def _add_commands(self) -> None:
        view = self.view
        zoom_in, zoom_out = partial(view.zoom_by, _ZOOM_STEP), partial(view.zoom_by, 1 / _ZOOM_STEP)
        find = partial(Command, menu="edit/find", enabled=lambda state: state.diagram)
        zoom = partial(find, menu="view/zoom")
        self.bench.actions.add(
            find("graph.find", self.tr("&Find Layer"), self._focus_search, shortcuts=("Ctrl+F",), icon="magnify"),
            find("graph.next", self.tr("Find Ne&xt"), lambda: self._go_to_match(1), shortcuts=("F3",)),
            find("graph.previous", self.tr("Find &Previous"), lambda: self._go_to_match(-1), shortcuts=("Shift+F3",)),
            zoom("graph.in", self.tr("Zoom &In"), zoom_in, shortcuts=("Ctrl++", "Ctrl+="), icon="plus"),
            zoom("graph.out", self.tr("Zoom &Out"), zoom_out, shortcuts=("Ctrl+-",), icon="minus"),
            zoom("graph.fit", self.tr("&Whole Graph"), view.fit, shortcuts=("Ctrl+9",), icon="fit-to-screen-outline"),
            zoom("graph.actual", self.tr("Reading &Size"), view.reading_size, shortcuts=("Ctrl+0",), icon="target"),
        )

    def refresh(self, changed: Changes) -> None:
        state = self.bench.state
        hint = self.tr("Drop a project folder here, or two models and an image.")
        example = self.tr("File > Open Sample Project shows what Ruyi does.")
        if state.diagram:
            hint = self.tr("Dumps hold tensors, but not how they are connected. Layers and Comparison list them.")
            example = self.tr("To see the graph, open the model together with one of the folders.")
        self.set_hint("" if state.diagram and state.diagram.cards else f"{hint}\n\n{example}")
        self.notices.follow()
        if "diagram" in changed:
            self._find()
        if changed & {"overlays", "overlay", "theme", "diagram", "outcome"}:
            self._list_overlays()
        self._draw()
        if changed & {"diagram", "selected"} and state.selected is not None:
            self.view.reveal(state.selected)
        if "position" in changed and state.position is not None:
            self.view.reveal(state.position)
            if state.selected is not None:
                self.view.reveal(state.selected)
        self._show_reference(reveal="selected" in changed)

    def _toggle_reference(self, on: bool) -> None:
        if on and (scene := self.view.scene) and scene.selected is not None and not self.view.fold:
            fitting = self.view.width() / 2 / (scene.box(scene.selected).width() * _ROOM_FOR_CARD)
            self.view.zoom = min(self.view.zoom, max(fitting, TEXT_ZOOM))
            self.view.look_at(scene.box(scene.selected).center())
        self.reference.unlink()
        self._show_reference(reveal=True)

    def _show_reference(self, *, reveal: bool) -> None:
        state = self.bench.state
        models = [side.model for side in state.session.sides] if state.session and not state.callers else []
        has_two = len(models) == 2 and models[0].graph is not models[1].graph and bool(models[0].graph.nodes)
        shown = has_two and self.beside.isChecked()
        self.beside.setVisible(has_two)
        for widget in (self.reference, *self._names):
            widget.setVisible(shown)
        if shown:
            self._names[0].setText(self.tr("Reference: {0}").format(models[0].name))
            self._names[1].setText(self.tr("Candidate: {0}").format(models[1].name))
            self.reference.follow(reveal=reveal)

    def _draw(self) -> None:
        state = self.bench.state
        edits = state.outcome.edits if state.outcome else {}
        edited = frozenset(layer for tensor in edits if (layer := state.layer_of(tensor)) is not None)
        marks = (
            state.shown_overlay,
            state.selected,
            state.position,
            self._matches,
            breakpoint_dots(state),
            edited,
            self.commands.tracing,
        )
        self.view.show_scene(Scene(state.diagram, self.bench.theme, *marks) if state.diagram else None)
        self.minimap.update()

    def _list_overlays(self) -> None:
        state, theme = self.bench.state, self.bench.theme
        offers = self._maker.offers()
        titles = {name: overlay.title for name, overlay in state.overlays.items() if name not in offers} | offers
        if (listed := [("", self.tr("No overlay")), *titles.items()]) != self._listed:
            self._listed = listed
            self.overlays.clear()
            for name, title in listed:
                self.overlays.addItem(title, name)
        chosen = next((name for name, overlay in state.overlays.items() if overlay is state.shown_overlay), "")
        self.overlays.setCurrentIndex(self.overlays.findData(chosen))
        self.overlays.setEnabled(bool(titles))
        entries = []
        if shown := state.shown_overlay:
            for mark in shown.legend:
                entries.append(
                    (theme.ramp_color(shown.ramp, mark.level) if mark.level else theme.color("base"), mark.text)
                )
        self.legend.set_entries(entries)

    def _pick(self, layer: int, tensor: int | None) -> None:
        self.bench.store.select(layer, None if tensor is None else Focus(tensor))

    def _show_menu(self, place: QPoint) -> None:
        layer_menu(self.bench).popup(place)

    def _focus_search(self) -> None:
        self.bench.show_panel("graph")
        self.search.setFocus()
        self.search.selectAll()

    def _find(self) -> None:
        diagram, query = self.bench.state.diagram, self.search.text().strip()
        self._matches = tuple(find_layers(diagram.graph, query)) if diagram and query else ()
        self.found.setText(self.tr("No match") if query and not self._matches else "")

    def _search(self) -> None:
        self._find()
        self._draw()
        self._go_to_match(0)

    def _go_to_match(self, step: int) -> None:
        if not self._matches:
            return
        selected = self.bench.state.selected
        place = (self._matches.index(selected) + step) % len(self._matches) if selected in self._matches else 0
        self.found.setText(self.tr("{0} of {1}").format(place + 1, len(self._matches)))
        self.bench.store.select(self._matches[place])
        self.view.reveal(self._matches[place])
