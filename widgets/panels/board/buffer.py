"""The Raw Picture panel: a headerless buffer, under a size, stride and format that the user can correct."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPointF, QSignalBlocker
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QCheckBox, QComboBox, QSpinBox, QToolButton

from ruyi.engine.graph import Array
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.views.board import FORMATS, LONGEST_SIDE, BufferLayout, buffer_picture, read_buffer
from ruyi.engine.views.exports import write_image
from ruyi.engine.views.state import Changes
from ruyi.widgets.file_dialogs import ask_destination
from ruyi.widgets.panel import Panel
from ruyi.widgets.parts.canvas import Canvas, picture_of
from ruyi.widgets.parts.controls import tool_row
from ruyi.widgets.parts.text import ElidedLabel, plain_label, sentence, tooltip
from ruyi.widgets.workbench import Workbench

_MOST_PIXELS = 2**26


class BufferPanel(Panel):
    follows = frozenset({"session"})

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.picture: Array | None = None
        self._path, self._data = Path(), b""
        self._unfinished: Callable[[], None] | None = None
        self.format = QComboBox()
        self.format.setAccessibleName(self.tr("Format"))
        self.format.addItems(list(FORMATS))
        self.columns = self._spin(self.tr("Width"), 1, LONGEST_SIDE)
        self.rows = self._spin(self.tr("Height"), 1, LONGEST_SIDE)
        self.stride = self._spin(self.tr("Stride"), 0, 4 * LONGEST_SIDE)
        self.stride.setSpecialValueText(self.tr("tight"))
        self.full_range = QCheckBox(self.tr("Full range"))
        self.full_range.setToolTip(tooltip(self.tr("Black is 0, as in a JPEG, and not 16, as in video")))
        self.save = QToolButton()
        self.save.setText(self.tr("Save Image…"))
        self.canvas, self.status, self.readout = Canvas(), ElidedLabel(), plain_label(muted=True)
        labels = [plain_label(text, muted=True) for text in (self.tr("Size"), "×", self.tr("Stride"))]
        tools = (self.format, labels[0], self.columns, labels[1], self.rows, labels[2], self.stride)
        self.body.addLayout(tool_row(*tools, self.full_range, None, self.save))
        self.body.addWidget(self.canvas, 1)
        self.body.addLayout(tool_row(self.status, self.readout, stretch=self.status))
        self.setFocusProxy(self.canvas)
        self.format.currentIndexChanged.connect(self._decode)
        self.full_range.toggled.connect(self._decode)
        self.canvas.hovered.connect(self._read_out)
        self.save.clicked.connect(self._save)
        self.set_hint(self.tr("Drop a .bgr, .rgb, .y or .yuv file on the window to see it."))

    def _spin(self, name: str, lowest: int, highest: int) -> QSpinBox:
        spin = QSpinBox(minimum=lowest, maximum=highest)
        spin.setKeyboardTracking(False)
        spin.setAccessibleName(name)
        spin.valueChanged.connect(self._decode)
        return spin

    def refresh(self, changed: Changes) -> None:
        """It shows a file, not the project; but a new session drops what the worker had still to do."""
        if "session" in changed and self._unfinished:
            self._unfinished()

    def open(self, path: Path) -> None:
        session, self._unfinished = self.bench.state.session, partial(self.open, path)

        def failed(error: RuyiError) -> None:
            self._unfinished = None
            self.set_hint(str(error))
            self.bench.store.update(failure=error)

        self.bench.worker.submit(
            "buffer",
            self.tr("Reading"),
            lambda _: read_buffer(path, session),
            lambda found: self._opened(path, *found),
            failed,
        )

    def _opened(self, path: Path, data: bytes, layout: BufferLayout) -> None:
        self._path, self._data = path, data
        with QSignalBlocker(self.format), QSignalBlocker(self.columns), QSignalBlocker(self.rows):
            self.format.setCurrentText(layout.format)
            self.columns.setValue(layout.width)
            self.rows.setValue(layout.height)
        self.full_range.setChecked(layout.full_range)
        self.stride.setValue(0 if layout.pitch == layout.row_bytes else layout.pitch)
        self.canvas.viewport.reset()
        self.set_hint("")
        self._decode()

    def _decode(self) -> None:
        layout = BufferLayout(self.format.currentText(), self.columns.value(), self.rows.value(), self.stride.value())
        layout, self._unfinished = replace(layout, full_range=self.full_range.isChecked()), self._decode
        self.full_range.setVisible(layout.is_yuv)
        self.format.setToolTip(tooltip(FORMATS[layout.format]))
        data, name = self._data, self._path.name
        if layout.fault or layout.pitch * layout.height > _MOST_PIXELS:
            self.bench.worker.drop("buffer")
            self._show(None, "▲ " + (sentence(layout.fault) or self.tr("That is too large to show.")))
            return
        text = self.tr("{0}: {1:,} bytes, as this layout takes.")
        if len(data) != layout.nbytes:
            text = self.tr("▲ {0} has {1:,} bytes, but this layout takes {2:,}.")
        status = text.format(name, len(data), layout.nbytes)

        def decode(_: object) -> Array:
            return buffer_picture(data, layout)

        self.bench.worker.submit("buffer", self.tr("Reading"), decode, lambda picture: self._show(picture, status))

    def _show(self, picture: Array | None, status: str) -> None:
        self.picture, self._unfinished = picture, None
        self.canvas.set_image(QImage() if picture is None else picture_of(picture))
        self.status.setText(status)
        self.save.setEnabled(picture is not None)

    def _read_out(self, point: QPointF | None) -> None:
        x, y = (math.floor(point.x()), math.floor(point.y())) if point is not None else (-1, -1)
        inside = self.picture is not None and self.canvas.image.valid(x, y)
        pixel = self.picture[y, x] if inside and self.picture is not None else None
        self.readout.setText("" if pixel is None else self.tr("({0}, {1}): R {2}, G {3}, B {4}").format(x, y, *pixel))

    def _save(self) -> None:
        suggestion, picture = self._path.with_suffix(".png"), self.picture
        chosen = ask_destination(self, self.tr("Save Image"), suggestion, "*.png *.jpg *.bmp")
        if chosen and picture is not None:
            self.bench.worker.submit(
                f"save {chosen}",
                self.tr("Saving"),
                lambda _: write_image(chosen, picture),
                lambda _: self.bench.window.statusBar().showMessage(self.tr("Saved {0}").format(chosen), 8000),
            )
