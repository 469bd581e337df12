"""Feature maps as pictures: side by side, flipped in place, wiped, or laid on the photo."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal

from PySide6.QtCore import QPointF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QResizeEvent, QStandardItemModel
from PySide6.QtWidgets import QGridLayout, QMenu, QSizePolicy, QTabBar, QToolButton, QVBoxLayout, QWidget

from ruyi.engine.views.blob_heat import Heat, heat_of
from ruyi.engine.views.blob_view import DIFFERENCES, Cell, Mosaic, MosaicSettings, Side, mosaic_of
from ruyi.widgets.panels.blob.bars import ChannelStrip, RangeBar
from ruyi.widgets.panels.blob.pictures import BlobCanvas, colours
from ruyi.widgets.panels.blob.tab import Subject, side_name
from ruyi.widgets.parts.canvas import Viewport
from ruyi.widgets.parts.controls import check_box, narrow_combo, tool_row
from ruyi.widgets.parts.text import ElidedLabel, tooltip

Mode = Literal["apart", "flip", "wipe", "photo"]
SIDES: tuple[Side, ...] = ("reference", "candidate", "board", "difference")
"""Those that stand side by side. In the other modes, the first one's canvas shows whichever is chosen."""


class ChannelsTab(QWidget):
    pointed = Signal(object)
    """The cell under the cursor, or None."""
    picked = Signal(object)
    """The cell that was clicked."""
    channel_chosen = Signal(object)
    settings_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.mosaic: Mosaic | Heat | None = None
        self._subject: Subject | None = None
        self._ranges = MosaicSettings()
        self._ranged: object = None
        """What the ranges were dragged for."""
        self._wanted: dict[Mode, Side] = {"flip": "candidate", "wipe": "candidate"}
        self._offered: list[Side] = []
        self._looks_at: object = None
        self._tiled_for = 1.0
        self.viewport = Viewport(self)
        self.canvases = {side: BlobCanvas(side, self.viewport) for side in SIDES}
        self.canvas = self.canvases[SIDES[0]]
        self.titles = {side: ElidedLabel() for side in SIDES}
        self.ranges = {side: RangeBar() for side in SIDES}
        self.strip = ChannelStrip()
        self.modes = narrow_combo(self.tr("View"), 9)
        self.modes.addItem(self.tr("Side by side"), "apart")
        self.modes.addItem(self.tr("Flip"), "flip")
        self.modes.addItem(self.tr("Wipe"), "wipe")
        self.modes.addItem(self.tr("On the photo"), "photo")
        self.sides = QTabBar(expanding=False, usesScrollButtons=False, elideMode=Qt.TextElideMode.ElideRight)
        self.sides.setStyleSheet("QTabBar::tab { padding: 4px 5px; }")  # With a board there are five.
        self.sides.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.sides.setToolTip(tooltip(self.tr("Space flips between the models.")))
        # Of a fixed size, or each new figure would have the panel laid out and painted a second time.
        self.clipped = check_box(self.tr("Clipped: {0}").format("<00.0%"), True)
        self.clipped.setFixedSize(self.clipped.sizeHint() + QSize(4, 2))
        about = self.tr("Mark in red the saturated values whose reference lies beyond the quantized range.")
        self.clipped.setToolTip(tooltip(about))
        options = QMenu(self, toolTipsVisible=True)
        self.worst_first = QAction(self.tr("Worst first"), self, checkable=True, checked=True)
        self.worst_first.setToolTip(tooltip(self.tr("Order the channels by their error, largest at the top left.")))
        self.each_scaled = QAction(self.tr("Scale each channel"), self, checkable=True)
        self.each_scaled.setToolTip(tooltip(self.tr("Stretch each channel's colours to its own range.")))
        options.addActions([self.worst_first, self.each_scaled])
        self._options = QToolButton(autoRaise=True, popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self._options.setAccessibleName(self.tr("Options"))
        self._options.setToolTip(tooltip(self.tr("Options")))
        self._options.setMenu(options)
        self._lay_out()
        self._resized = QTimer(self, singleShot=True, interval=120)
        self._resized.timeout.connect(self.settings_changed)
        for changed in (self.worst_first.toggled, self.each_scaled.toggled, self.clipped.toggled):
            changed.connect(self.settings_changed)
        self.modes.currentIndexChanged.connect(self.settings_changed)
        self.sides.currentChanged.connect(self._choose_side)
        self.strip.chosen.connect(self.channel_chosen)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """The tiles are arranged anew for another shape, unless the user has zoomed in on some."""
        if (
            self.mosaic is not None
            and self.viewport.magnification == 1
            and not 0.8 < self._aspect / self._tiled_for < 1.25
        ):
            self._resized.start()

    @property
    def _aspect(self) -> float:
        return max(self.width(), 1) / max(self.height() - 110, 1)

    def _lay_out(self) -> None:
        self._grid = QGridLayout()
        self._grid.setContentsMargins(4, 0, 4, 0)
        self._grid.setHorizontalSpacing(8)
        self._grid.setVerticalSpacing(1)
        self._grid.setRowStretch(2, 1)
        self._grid.addWidget(self.sides, 0, 0)
        for column, (side, canvas) in enumerate(self.canvases.items()):
            for row, part in enumerate(self._parts(side), 1):
                self._grid.addWidget(part, row, column)
            self.titles[side].setAlignment(Qt.AlignmentFlag.AlignCenter)
            canvas.hovered.connect(lambda point, canvas=canvas: self.pointed.emit(canvas.cell_at(point)))
            canvas.clicked.connect(partial(self._pick, canvas))
            canvas.double_clicked.connect(partial(self._open_channel, canvas))
            canvas.flipped.connect(self._flip)
            self.ranges[side].dragged.connect(partial(self._set_range, canvas))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(tool_row(self.modes, self.clipped, None, self._options))
        layout.addLayout(self._grid, 1)
        layout.addLayout(tool_row(self.strip, stretch=self.strip))

    def _mode(self, subject: Subject) -> Mode:
        """The chosen one, where this tensor allows it."""
        chosen: Mode = self.modes.currentData()
        return chosen if self._allows(subject, chosen) else "flip"

    def _allows(self, subject: Subject, mode: Mode) -> bool:
        return {"wipe": len(subject.pair.blobs) > 1, "photo": subject.photo is not None}.get(mode, True)

    def plan(self, subject: Subject) -> Callable[[], Mosaic | Heat]:
        pair, mode = subject.pair, self._mode(subject)
        if (ranged := (pair.lead.name, mode == "photo")) != self._ranged:
            self._ranged, self._ranges = ranged, MosaicSettings()
        self._tiled_for = self._aspect
        across = len(pair.blobs) + (len(pair.blobs) > 1) if mode == "apart" else 1
        settings = replace(
            self._ranges,
            channel=subject.channel,
            worst_first=self.worst_first.isChecked(),
            each_channel_scaled=self.each_scaled.isChecked(),
            aspect=self._aspect / across,
            marks_clipped=self.clipped.isChecked(),
        )

        def work() -> Mosaic | Heat:
            _ = pair.channel_errors, pair.clipped  # Here, since a large tensor is worked out on another thread.
            if mode == "photo" and subject.photo:
                return heat_of(pair, subject.photo, settings)
            return mosaic_of(pair, settings)

        return work

    def display(self, subject: Subject, shown: Mosaic | Heat) -> None:
        if self._subject is None or self._subject.theme is not subject.theme:
            self._options.setIcon(subject.theme.icon("tune-variant"))
        self._subject, self.mosaic = subject, shown
        looks_at = shown.photo.image.shape if isinstance(shown, Heat) else (shown.pitch, len(shown.channels))
        if looks_at != self._looks_at:
            self._looks_at = looks_at
            self.viewport.reset()
        pair, mode, model = subject.pair, self._mode(subject), self.modes.model()
        assert isinstance(model, QStandardItemModel)
        for place in range(self.modes.count()):
            model.item(place).setEnabled(self._allows(subject, self.modes.itemData(place)))
        self.worst_first.setEnabled(pair.channel_errors is not None and subject.channel is None)
        share = pair.clipped_share(subject.channel)
        self.clipped.setVisible(bool(pair.clipped))
        figure = "<0.1%" if 0 < share < 0.001 else f"{share:.1%}"
        self.clipped.setText(self.tr("Clipped: {0}").format(figure if share else "0"))
        self.strip.show_errors(pair.channel_errors, subject.channel, subject.theme)
        self._offer_sides([*pair.blobs][1:] if mode == "wipe" else [*pair.values], mode)
        self._show()

    def mark(self, cell: Cell | None) -> None:
        for canvas in self.canvases.values():
            if canvas.cursor_cell != cell:
                canvas.cursor_cell = cell
                canvas.update()

    def _offer_sides(self, sides: list[Side], mode: Mode) -> None:
        self.sides.setVisible(mode != "apart" and len(sides) > 1)
        self.sides.blockSignals(True)
        if sides != self._offered:
            self._offered = sides
            while self.sides.count():
                self.sides.removeTab(0)
            for side in sides:
                self.sides.addTab(side_name(side))
        wanted = self._wanted.get(mode, self._subject and self._subject.pair.larger_difference)
        self.sides.setCurrentIndex(sides.index(wanted) if wanted in sides else len(sides) - 1)
        self.sides.blockSignals(False)

    def _show(self) -> None:
        subject, shown = self._subject, self.mosaic
        if subject is None or shown is None:
            return
        mode = self._mode(subject)
        chosen = self._offered[self.sides.currentIndex()]
        placed = {side: side for side in subject.pair.blobs} if mode == "apart" else {SIDES[0]: chosen}
        if mode == "apart" and (difference := subject.pair.larger_difference):
            placed["difference"] = difference
        for column, slot in enumerate(SIDES):
            if self._grid.columnStretch(column) != (slot in placed):  # Setting it has the tab painted a second time.
                self._grid.setColumnStretch(column, int(slot in placed))
            for part in self._parts(slot)[slot in placed :]:
                part.setVisible(slot in placed)
        for slot, side in placed.items():
            canvas, title, on_photo = self.canvases[slot], self._title(subject, side), isinstance(shown, Heat)
            canvas.side = side
            canvas.setAccessibleName(side_name(side))
            wiped = next(iter(subject.pair.blobs)) if mode == "wipe" else None
            if isinstance(shown, Heat):
                canvas.show_heat(shown, subject.theme)
            else:
                canvas.show_mosaic(shown, subject.theme, wiped)
            self.titles[slot].setText(f"◂ {self._title(subject, wiped)} | {title} ▸" if wiped else title)
            # The tabs name the side. A title that came and went with its note would make the picture jump.
            noted = any(subject.pair.condition(each, subject.channel) for each in shown.pixels if mode != "apart")
            self.titles[slot].setVisible(self.sides.isHidden() or wiped is not None or noted)
            levels = shown.levels.get(side)
            ends = (f"{levels[0]:.3g}", f"{levels[1]:.3g}") if levels else (self.tr("low"), self.tr("high"))
            table, shares = colours(subject.theme, side, on_photo), self._ranges.range_of(side)
            self.ranges[slot].show_scale(table, ends, shares, mirrored=side in DIFFERENCES and not on_photo)

    def _parts(self, side: Side) -> tuple[QWidget, ...]:
        return self.titles[side], self.canvases[side], self.ranges[side]

    def _title(self, subject: Subject, side: Side) -> str:
        notes = {"zero": self.tr("all zero"), "constant": self.tr("constant"), "invalid": self.tr("NaN or ∞")}
        note = notes.get(subject.pair.condition(side, subject.channel) or "")
        return f"{side_name(side)}: {note}" if note else side_name(side)

    def _choose_side(self, place: int) -> None:
        if self._subject is not None:
            self._wanted[self._mode(self._subject)] = self._offered[place]
            self._show()

    def _flip(self) -> None:
        if self._subject is None:
            return
        if self._mode(self._subject) == "apart":
            self.modes.setCurrentIndex(self.modes.findData("flip"))
            self.canvas.setFocus()
            return
        models = [place for place, side in enumerate(self._offered) if side not in DIFFERENCES]
        self.sides.setCurrentIndex(next((place for place in models if place > self.sides.currentIndex()), 0))

    def _set_range(self, canvas: BlobCanvas, shares: tuple[float, float]) -> None:
        if canvas.side in DIFFERENCES:
            self._ranges = replace(self._ranges, difference_range=shares)
        else:
            self._ranges = replace(self._ranges, value_range=shares)
        self.settings_changed.emit()

    def _pick(self, canvas: BlobCanvas, point: QPointF) -> None:
        if cell := canvas.cell_at(point):
            self.picked.emit(cell)

    def _open_channel(self, canvas: BlobCanvas, point: QPointF) -> None:
        if self._subject and self._subject.channel is not None:
            self.channel_chosen.emit(None)
        elif cell := canvas.cell_at(point):
            self.channel_chosen.emit(cell[0])
