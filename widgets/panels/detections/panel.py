"""The Results panel: a sample with what each side made of it, or all samples as a grid."""

from collections.abc import Callable

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage, QResizeEvent
from PySide6.QtWidgets import (
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QPushButton,
    QScrollArea,
    QSpinBox,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ruyi.engine.views.detections.box_view import OVERLAID, BoxView, class_rows
from ruyi.engine.views.detections.scene import LAYERS, TRUTH, Scene
from ruyi.engine.views.projects import Untrusted
from ruyi.engine.views.state import Changes
from ruyi.widgets.file_dialogs import ask_file, ask_folder
from ruyi.widgets.panel import Panel
from ruyi.widgets.panels.detections import style
from ruyi.widgets.panels.detections.canvas import BoxCanvas
from ruyi.widgets.panels.detections.drawing import DrawingBar, DrawingCanvas
from ruyi.widgets.panels.detections.filmstrip import Filmstrip
from ruyi.widgets.panels.detections.filter_bar import FilterBar
from ruyi.widgets.panels.detections.menu import BoxMenu
from ruyi.widgets.panels.detections.sidebar import Sidebar
from ruyi.widgets.panels.detections.top_classes import ClassBars
from ruyi.widgets.panels.detections.view_model import MOST_CLASSES, BoxViewModel
from ruyi.widgets.parts.canvas import Viewport, picture_of
from ruyi.widgets.parts.controls import tool_row
from ruyi.widgets.parts.text import plain_label, sentence
from ruyi.widgets.workbench import Workbench

_SIDE_CHARACTERS = 27
_Notice = tuple[str, str, Callable[[], object] | None]
"""What to say, and a button's text and action."""


class DetectionsPanel(Panel):
    follows = frozenset({"session", "outcome", "position", "sample", "samples"})

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.view_model = view_model = bench.service(BoxViewModel)
        self.sidebar, self.filmstrip, self.drawing_bar = (
            Sidebar(bench, view_model),
            Filmstrip(bench, view_model),
            DrawingBar(view_model),
        )
        viewport = Viewport(self)
        self.canvas = DrawingCanvas(viewport, view_model.truth, lambda: self.drawing_bar.new_label)
        self.canvases: list[BoxCanvas] = [self.canvas, *(BoxCanvas(viewport) for _ in LAYERS[1:])]
        self.classes, self.menu = ClassBars(), BoxMenu(bench, view_model, self)
        self.top = QSpinBox(minimum=1, maximum=MOST_CLASSES, value=5, prefix=self.tr("Top "))
        self.notice, self.notice_button = plain_label(wrap=True), QPushButton()
        self.side_by_side = style.tool_button(self.tr("Side by side"))
        self.draw = style.tool_button(self.tr("Draw the ground truth"))
        self.worst_first = style.tool_button(self.tr("Run all samples, and sort them by how much the models disagree"))
        self.grid = style.tool_button(self.tr("All samples as a grid"))
        self.filter_bar = FilterBar(self.filmstrip)
        self._more = style.tool_button(self.tr("Decoder, files and pictures"))
        self._pictures: dict[str, QImage] = {}
        self._position: int | None = None
        self._arranged: object = None
        self._on_notice: Callable[[], object] | None = None
        self._lay_out()
        self._connect()
        self._new_scene()

    def refresh(self, changed: Changes) -> None:
        self.view_model.follow()
        scene = self.view_model.scene
        # Another sample's scene is on its way, and brings its own drawing.
        if scene and self._position == self.bench.state.position and not changed & {"session", "samples", "theme"}:
            self.filmstrip.follow()
        else:
            self._show()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._arrange()

    def _lay_out(self) -> None:
        self._notice_bar, self._stage, self._strip, self._side = QFrame(), QWidget(), QWidget(), QWidget()
        self._notice_bar.setLayout(tool_row(self.notice, self.notice_button, stretch=self.notice))
        self._grid = QGridLayout(self._stage)
        self._grid.setSpacing(3)
        self._grid.setContentsMargins(0, 0, 0, 0)
        for canvas in self.canvases:
            canvas.setParent(self._stage)
            canvas.setAccessibleName(self.tr("Results"))
        self.grid.setText(self.tr("Grid"))
        self.worst_first.setText(self.tr("Worst first"))
        buttons = QVBoxLayout()
        buttons.setSpacing(0)
        for button in (self.grid, self.worst_first):
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            buttons.addWidget(button)
        buttons.addStretch()
        self._strip.setLayout(strip := tool_row(self.filmstrip, stretch=self.filmstrip))
        strip.insertLayout(0, buttons)
        self._strip_buttons = buttons
        strip.setContentsMargins(2, 2, 0, 0)
        for toggle in (self.side_by_side, self.draw, self.worst_first, self.grid):
            toggle.setCheckable(True)
        self._more.setMenu(self.menu)
        self._more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self._more.setStyleSheet("QToolButton::menu-indicator { image: none; }")
        self._classes_area = QScrollArea(widgetResizable=True)
        self._classes_area.setFrameShape(QFrame.Shape.NoFrame)
        self._classes_area.setWidget(self.classes)
        self._classes_area.setViewportMargins(4, 2, 0, 0)
        tools = tool_row(self.sidebar.only_class, self.top, None, self.side_by_side, self.draw, self._more)
        tools.setContentsMargins(0, 0, 0, 0)
        tools.setSpacing(1)
        side, main, columns = QVBoxLayout(self._side), QVBoxLayout(), QHBoxLayout()
        self._side_column, self._main_column = side, main
        side.setContentsMargins(6, 3, 2, 0)
        side.setSpacing(3)
        side.addLayout(tools)
        side.addWidget(self.sidebar, 1)
        side.addWidget(self._classes_area, 1)
        side.addStretch()
        main.addWidget(self.drawing_bar)
        main.addWidget(self._stage, 1)
        main.addWidget(self._strip)
        columns.addLayout(main, 1)
        columns.addWidget(self._side)
        self.body.addWidget(self._notice_bar)
        self.body.addWidget(self.filter_bar)
        self.body.addLayout(columns, 1)
        self.setFocusProxy(self.canvas)

    def _connect(self) -> None:
        view_model = self.view_model
        view_model.scene_changed.connect(self._new_scene)
        view_model.view_changed.connect(self._show)
        for canvas in self.canvases:
            canvas.picked.connect(view_model.choose)
        self.side_by_side.toggled.connect(self._show)
        self.top.valueChanged.connect(self._show)
        self.draw.toggled.connect(self._toggle_drawing)
        self.worst_first.clicked.connect(lambda on: self.filmstrip.choose(worst_first=on))
        self.grid.toggled.connect(self._toggle_grid)
        self.filmstrip.activated.connect(lambda: self.grid.setChecked(False))
        self.filmstrip.listed.connect(self._show_choice)
        self.notice_button.clicked.connect(lambda: self._on_notice and self._on_notice())

    def show_class(self, label: str | None) -> None:
        """The pictures that hold this class, or in which a model finds it, worst first."""
        self.view_model.change(only_class=label)
        self.grid.setChecked(True)
        self.filmstrip.choose(kind="all", worst_first=True)

    def _toggle_grid(self, on: bool) -> None:
        for place, button in enumerate((self.grid, self.worst_first)):
            (self.filter_bar.row if on else self._strip_buttons).insertWidget(place, button)
        self._main_column.setStretchFactor(self._strip, int(on))
        self.filmstrip.set_grid(on)
        self._show()

    def _show_choice(self) -> None:
        strip = self.filmstrip
        self.worst_first.setChecked(strip.choice.worst_first)
        self.filter_bar.follow()
        self.filter_bar.setVisible(strip.is_grid or strip.is_filtered)
        self.sidebar.offer_classes(strip.classes)

    def _toggle_drawing(self, on: bool) -> None:
        self.view_model.choose(None)
        self.view_model.change(hidden=self.view_model.settings.hidden - {TRUTH})
        if on:
            self.canvas.setFocus()

    def _new_scene(self) -> None:
        scene, before = self.view_model.scene, self.canvas.image.size()
        arrays = {"": scene.image, **self.view_model.masks[0]} if scene and scene.image is not None else {}
        self._pictures = {name: picture_of(array) for name, array in arrays.items()}
        if self._pictures and self._pictures[""].size() != before:
            self.canvas.viewport.reset()
        self._show()

    def _show(self) -> None:
        view_model, scene, theme = self.view_model, self.view_model.scene, self.bench.theme
        if len(view_model.names) == 1:
            self.grid.setChecked(False)
        self.filmstrip.follow()
        self._show_choice()
        self.set_hint(self._hint_text())
        if scene is None:
            return
        self._position = self.bench.state.position
        paused = self._position is not None and view_model.album is None
        has_boxes = scene.task == "boxes" or view_model.album is not None
        can_draw = has_boxes and view_model.truth.editor is not None and scene.image is not None
        is_grid = self.grid.isChecked()
        drawing = can_draw and not is_grid and self.draw.isChecked()
        self.sidebar.follow()
        self.drawing_bar.follow(theme)
        rows = [] if paused else view_model.mask_rows or class_rows(scene, self.top.value())
        self.classes.show_rows(rows, self.bench.state.labels, swatches=bool(scene.masks))
        several = len(view_model.names) > 1
        in_main = scene.image is None and not is_grid
        if in_main and self._main_column.indexOf(self._classes_area) < 0:
            self._main_column.insertWidget(1, self._classes_area, 1)  # It takes the picture's place.
        elif not in_main and self._side_column.indexOf(self._classes_area) < 0:
            self._side_column.insertWidget(1, self._classes_area, 1)
        for widget, shown in (
            (self.sidebar, has_boxes and not paused),
            (self.sidebar.only_class, has_boxes or is_grid or self.filmstrip.is_filtered),
            (self._classes_area, not has_boxes or paused),
            (self.top, scene.task == "classes" and not (is_grid or self.filmstrip.is_filtered)),
            (self.draw, can_draw and not is_grid),
            (self.drawing_bar, drawing),
            (self.side_by_side, (has_boxes or len(scene.masks) > 1) and not is_grid),
            (self._stage, scene.image is not None and not is_grid),
            (self._strip, several),
            (self.worst_first, not view_model.album and len({*scene.decoded, *scene.scores, *scene.masks}) > 1),
        ):
            widget.setVisible(shown)
        self.side_by_side.setEnabled(not drawing)
        self._side.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * _SIDE_CHARACTERS)
        icons = ("view-column-outline", "vector-square-edit", "sort-descending", "dots-horizontal", "view-grid")
        buttons = self.side_by_side, self.draw, self.worst_first, self._more, self.grid
        for button, icon in zip(buttons, icons, strict=True):
            if button.icon().cacheKey() != theme.icon(icon).cacheKey():
                button.setIcon(theme.icon(icon))
        self._show_canvases(scene, BoxView() if paused else view_model.view, drawing, paused)
        text, title, self._on_notice = (
            (self.tr("Paused: Run (F5) for the result."), "", None) if paused else self._notice(scene)
        )
        self.notice.setText(text)
        self.notice_button.setText(title)
        self.notice_button.setVisible(bool(title))
        self._notice_bar.setVisible(bool(text))

    def _show_canvases(self, scene: Scene, view: BoxView, drawing: bool, paused: bool) -> None:
        view_model, apart = self.view_model, self.side_by_side.isChecked() and not drawing
        layers = [layer for layer in (*view.boxes, TRUTH) if layer not in view_model.settings.hidden]
        panes: list[tuple[str, str, list[str]]] = [("", "", layers)]
        if scene.masks and not paused:
            names = [name for name in view_model.masks[0] if name != OVERLAID]
            whole = [("", OVERLAID if OVERLAID in view_model.masks[0] else names[0], list[str]())] if names else panes
            panes = [(style.layer_title(name), name, []) for name in names] if apart and names else whole
        elif apart and (own := [layer for layer in layers if layer != TRUTH or view.truth]):
            panes = [(self.sidebar.layers[layer].text(), "", [layer]) for layer in own]
        self.canvas.names_truth = drawing
        for place, canvas in enumerate(self.canvases):
            canvas.setVisible(place < len(panes))
            if place < len(panes):
                canvas.title, picture, shown = panes[place]
                canvas.set_image(self._pictures.get(picture, QImage()))
                canvas.show_boxes(view, shown, view_model.chosen)
        self._arrange()

    def _arrange(self) -> None:
        """In as many columns as make the pictures largest."""
        shown, size = [canvas for canvas in self.canvases if not canvas.isHidden()], self.canvas.image.size()
        width, height = (
            self.width() - self._side.width(),
            self.height() - self._strip.height() * self._strip.isVisible(),
        )

        def zoom(columns: int) -> float:
            rows = -(-len(shown) // columns)
            return min(width / columns / max(size.width(), 1), height / rows / max(size.height(), 1))

        columns = max(range(len(shown), 0, -1), key=zoom, default=1)
        if (columns, shown) == self._arranged:
            return
        self._arranged = columns, shown
        for canvas in self.canvases:
            self._grid.removeWidget(canvas)
        for place, canvas in enumerate(shown):
            self._grid.addWidget(canvas, *divmod(place, columns))

    def _hint_text(self) -> str:
        scene = self.view_model.scene
        if scene is None and self.bench.state.outcome is not None and not self.bench.state.callers:
            return self.tr("Decoding…")
        if scene is None or (scene.image is None and not scene.scores and not scene.decoded):
            return self.tr(
                "Run an image or a video through a model to see its boxes, classes or mask here.\n\n"
                "To draw a result file with no model, drop it on the window."
            )
        return ""

    def _notice(self, scene: Scene) -> _Notice:
        view_model, failure = self.view_model, scene.failure or self.view_model.truth.failure
        choose = self.tr("Decoder…"), lambda: self.menu.decoders.popup(self._under_button())
        if isinstance(failure, Untrusted):
            return sentence(failure.cause), self.tr("Trust…"), lambda: self.bench.projects.ask_trust(failure.folder)
        if scene.failure and scene.decoder and "anchors" in scene.decoder.settings:
            return str(failure), self.tr("Anchors…"), self.menu.decoders.ask_anchors
        if failure is not None:
            return (str(failure), *choose) if failure is scene.failure else (str(failure), "", None)
        if view_model.album and view_model.album.samples is None:
            return self.tr("The picture {0} was not found.").format(scene.name), self.tr("Locate…"), self._locate
        if view_model.truth.editor and view_model.truth.editor.recovered and view_model.truth.unsaved:
            text = self.tr("Unsaved boxes were recovered. Pictures with changes: {0}.").format(view_model.truth.unsaved)
            return text, self.tr("Save"), view_model.truth.save
        if view_model.truth.unsaved and not self.draw.isChecked():
            return self.tr("The ground truth has unsaved changes."), self.tr("Save"), view_model.truth.save
        if scene.task is None and not view_model.album:
            if scene.candidates:
                text = self.tr("These outputs fit {0}. Choose the one that the model was trained as.")
                return text.format(", ".join(scene.candidates)), *choose
            return self.tr("If this model is a detector, choose its decoder."), *choose
        guessed = any(problem.cause == "usual-anchors" for problem in scene.problems)
        if guessed and scene.decoder and "anchors" in scene.decoder.settings:
            text = self.tr("These are the published anchors of {0}. If the boxes have the wrong size, set the model's.")
            return text.format(scene.decoder.name), self.tr("Anchors…"), self.menu.decoders.ask_anchors
        if (share := view_model.masks[1]) is not None:
            return self.tr("The masks differ in {0:.2%} of the pixels, shown in magenta.").format(share), "", None
        return "", "", None

    def _under_button(self) -> QPoint:
        return self.notice_button.mapToGlobal(self.notice_button.rect().bottomLeft())

    def _locate(self) -> None:
        if (album := self.view_model.album) is None:
            return
        title, start = self.tr("Locate the Pictures"), album.annotations.path
        ask = ask_file if len(album.annotations.sheets) == 1 else ask_folder
        if chosen := ask(self, title, start):
            self.view_model.use_pictures([chosen])
