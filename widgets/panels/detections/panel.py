"""The Detections panel."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPen

from ruyi.engine.debugger.state import Changes
from ruyi.engine.detection.boxes import Detection
from ruyi.widgets.canvas import Canvas
from ruyi.widgets.controls import check_box, tool_row
from ruyi.widgets.panel import Panel
from ruyi.widgets.text import ElidedLabel
from ruyi.widgets.theme import Theme
from ruyi.widgets.workbench import Workbench

_SIDES = ("reference", "candidate")


class BoxCanvas(Canvas):
    """The reference's boxes are solid and labelled above; the candidate's are dashed and labelled below."""

    def __init__(self, theme: Theme) -> None:
        super().__init__(smooth=True)
        self.theme = theme
        self.boxes: dict[str, Sequence[Detection]] = {}

    def paint_over(self, painter: QPainter) -> None:
        transform, tags = self.transform(), []
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for side, detections in self.boxes.items():
            for detection in detections:
                box = transform.mapRect(QRectF(QPointF(*detection.box[:2]), QPointF(*detection.box[2:])))
                if side == "reference":
                    painter.setPen(QPen(self.theme.color("on_box", 0.6), 4.5))
                    painter.drawRect(box)
                style = Qt.PenStyle.SolidLine if side == "reference" else Qt.PenStyle.DashLine
                painter.setPen(QPen(self.theme.color(f"box_{side}"), 2.5, style))
                painter.drawRect(box)
                if box.intersects(QRectF(self.rect())):
                    tags.append((side, box, f"{detection.label} {detection.score:.2f}"))
        painter.setPen(self.theme.color("on_box"))
        taken: list[QRectF] = []
        for side, box, text in tags:
            taken.append(self._place(box, text, side == "reference", taken))
            painter.fillRect(taken[-1], self.theme.color(f"box_{side}"))
            painter.drawText(taken[-1], Qt.AlignmentFlag.AlignCenter, text)

    def _place(self, box: QRectF, text: str, above: bool, taken: list[QRectF]) -> QRectF:
        """Inside the view, and clear of other labels if a few steps allow it."""
        width, height = self.fontMetrics().horizontalAdvance(text) + 8, self.fontMetrics().height() + 2
        left = max(min(box.left() - 1, self.width() - width), 0)
        start = box.top() - height - 1 if above else box.bottom() + 1
        tops = (start + step * (height + 1) * (-1 if above else 1) for step in (0, 1, -1, 2, -2))
        options = [QRectF(left, max(min(top, self.height() - height), 0), width, height) for top in tops]
        return next((place for place in options if not any(map(place.intersects, taken))), options[0])


class DetectionsPanel(Panel):
    follows = frozenset({"session", "outcome", "position"})

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.canvas = BoxCanvas(bench.theme)
        self.canvas.setAccessibleName(self.tr("Detections"))
        self.shown = {side: check_box("", True) for side in _SIDES}
        self.note = ElidedLabel(muted=True)
        self.body.addLayout(tool_row(*self.shown.values(), self.note, stretch=self.note))
        self.body.addWidget(self.canvas, 1)
        self.setFocusProxy(self.canvas)
        self.canvas.double_clicked.connect(self.canvas.viewport.reset)
        for check in self.shown.values():
            check.toggled.connect(self._show_boxes)

    def refresh(self, changed: Changes) -> None:
        outcome = self.bench.state.outcome
        image = outcome.run.stimulus.image if outcome and outcome.run.stimulus else None
        self.set_hint(self.tr("Run an image through a detector to see its boxes here.") if image is None else "")
        if image is not None and "outcome" in changed:
            pixels, (height, width) = np.ascontiguousarray(image), image.shape[:2]
            picture = QImage(pixels.data, width, height, 3 * width, QImage.Format.Format_RGB888)
            if picture.size() != self.canvas.image.size():
                self.canvas.viewport.reset()
            self.canvas.set_image(picture.convertToFormat(QImage.Format.Format_RGB32))
        self._show_boxes()

    def _show_boxes(self) -> None:
        state, theme = self.bench.state, self.bench.theme
        found = dict(zip(_SIDES, (state.outcome and state.outcome.detections) or (), strict=False))
        titles = {"reference": self.tr("Reference: {0} (solid)"), "candidate": self.tr("Candidate: {0} (dashed)")}
        for side, check in self.shown.items():
            check.setVisible(side in found)
            check.setText(titles[side].format(len(found.get(side, ()))))
            check.setIcon(theme.icon("square-rounded", f"box_{side}"))
        if not found:
            self.note.setText(self.tr("No boxes: if this is a detector, name its decoder in ruyi.toml."))
        else:
            self.note.setText("" if state.position is None else self.tr("Paused: Run (F5) for the boxes."))
        finished = state.position is None
        self.canvas.boxes = {side: boxes for side, boxes in found.items() if finished and self.shown[side].isChecked()}
        self.canvas.theme = theme
        self.canvas.update()
