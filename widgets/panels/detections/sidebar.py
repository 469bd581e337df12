"""Beside the picture: its layers, the thresholds, and what became of each box."""

from collections.abc import Iterable
from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QCheckBox, QGridLayout, QPushButton, QSizePolicy, QSlider, QVBoxLayout, QWidget

from ruyi.engine.views.detections.box_view import Match, caption
from ruyi.engine.views.detections.scene import BOARD, LAYERS, TRUTH
from ruyi.widgets.panels.detections import style
from ruyi.widgets.panels.detections.view_model import BoxViewModel
from ruyi.widgets.parts.controls import check_box, narrow_combo
from ruyi.widgets.parts.table import Column, RecordTable
from ruyi.widgets.parts.text import plain_label
from ruyi.widgets.workbench import Workbench


class Sidebar(QWidget):
    def __init__(self, bench: Workbench, view_model: BoxViewModel) -> None:
        super().__init__()
        self._bench, self._view_model = bench, view_model
        self.layers: dict[str, QCheckBox] = {layer: check_box("", True) for layer in LAYERS}
        self.sliders = {name: QSlider(Qt.Orientation.Horizontal) for name in ("score", "iou")}
        self._figures = {name: plain_label("0.00") for name in self.sliders}
        self._titles = {"score": plain_label(self.tr("Score")), "iou": plain_label(self.tr("NMS"))}
        self.only_class = narrow_combo(self.tr("Class"), 8)
        self.summary = plain_label(wrap=True)
        self.table = RecordTable(self.tr("Boxes"), self._columns(), header=False)
        # It takes the room that is left. By its own size hint it would make a low panel scroll.
        self.table.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.trace = QPushButton(self.tr("Trace This Box"))
        self.trace.setToolTip(self.tr("Open the Box and Blob panels, which show where it was read and lost"))
        self.trace.clicked.connect(lambda: [bench.show_panel(name) for name in ("blob", "box")])
        self._lay_out()
        for layer, check in self.layers.items():
            check.setIcon(style.layer_icon(layer))
            check.toggled.connect(self._hide_layers)
        for name, slider in self.sliders.items():
            slider.setMaximum(100)
            slider.setAccessibleName(self._titles[name].text())
            slider.valueChanged.connect(lambda value, name=name: self._set_threshold(name, value / 100))
        self.sliders["score"].setToolTip(self.tr("The lowest score that counts, here and in the verdict and Evaluate"))
        self.sliders["iou"].setToolTip(self.tr("A box that overlaps a better one by more than this is suppressed"))
        self.only_class.activated.connect(lambda: view_model.change(only_class=self.only_class.currentData()))
        self.table.chosen.connect(view_model.choose)

    def follow(self) -> None:
        view_model = self._view_model
        view, settings = view_model.view, view_model.settings
        counts = {layer: len(found) for layer, found in view.boxes.items()}
        if view_model.truth.editor and (view_model.truth.editor.path or view_model.truth.unsaved):
            counts[TRUTH] = len(view.truth)
        for layer, check in self.layers.items():
            title = self.tr("File") if layer == BOARD and view_model.results else style.layer_title(layer)
            check.setVisible(layer in counts)
            check.setText(f"{title}: {counts.get(layer, 0)}")
            judged, text = view.judged.get(layer), self.tr("{0} true, {1} false, {2} missed")
            check.setToolTip(text.format(len(judged.true), len(judged.false), len(judged.missed)) if judged else "")
            with QSignalBlocker(check):
                check.setChecked(layer not in settings.hidden)
        for name, slider in self.sliders.items():
            value = getattr(settings.thresholds, name)
            self._figures[name].setText(f"{value:.2f}")
            with QSignalBlocker(slider):
                slider.setValue(round(value * 100))
            for widget in (slider, self._titles[name], self._figures[name]):
                widget.setVisible(
                    bool(view.boxes if name == "score" else view_model.scene and view_model.scene.decoded)
                )
        self.summary.setText(style.account(view.counts) if view.other or view.judged else "")
        self.summary.setVisible(bool(self.summary.text()))
        if self.table.rows != view.matches:
            self.table.set_rows(view.matches)
        self.table.viewport().update()
        self.trace.setVisible(view_model.chosen is not None and view_model.album is None)
        self.table.select(lambda match: match == view_model.chosen)

    def _lay_out(self) -> None:
        column, grid = QVBoxLayout(self), QGridLayout()
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(2)
        grid.setHorizontalSpacing(5)
        for row, name in enumerate(self.sliders):
            for place, widget in enumerate((self._titles[name], self.sliders[name], self._figures[name])):
                grid.addWidget(widget, row, place)
        column.addLayout(grid)  # First, so that nothing which comes and goes moves the sliders.
        for check in self.layers.values():
            column.addWidget(check)
        column.addWidget(self.summary)
        column.addWidget(self.table, 1)
        column.addWidget(self.trace)

    def _columns(self) -> list[Column]:
        def text(match: Match) -> str:
            view = self._view_model.view
            sign = f"{style.SIGNS[view.standing(match)]} " if view.other or view.judged else ""
            after = f" → {match.candidate.score:.2f}" if match.reference and match.candidate else ""
            return sign + caption(match.either) + after

        def tip(match: Match) -> str:
            sides = [caption(one) if one else self.tr("none") for one in (match.reference, match.candidate)]
            view = self._view_model.view
            return f"{style.fate_word(view.standing(match))}: {' → '.join(sides)}" if view.other else text(match)

        def colour(match: Match) -> QColor:
            return self._bench.theme.color(style.TONES[self._view_model.view.standing(match)])

        return [Column(self.tr("Box"), text, tip=tip, color=colour)]

    def offer_classes(self, others: Iterable[str]) -> None:
        """Those of this picture, and these."""
        chosen = self._view_model.settings.only_class
        labels = sorted({*self._view_model.view.labels, *others, *filter(None, [chosen])})
        if [None, *labels] != [self.only_class.itemData(place) for place in range(self.only_class.count())]:
            self.only_class.clear()
            self.only_class.addItem(self.tr("All classes"))
            for label in labels:
                self.only_class.addItem(label, label)
        self.only_class.setCurrentIndex(labels.index(chosen) + 1 if chosen else 0)

    def _hide_layers(self) -> None:
        self._view_model.change(
            hidden=frozenset(layer for layer, check in self.layers.items() if not check.isChecked())
        )

    def _set_threshold(self, name: str, value: float) -> None:
        now = self._view_model.settings.thresholds
        self._view_model.change(thresholds=replace(now, score=value) if name == "score" else replace(now, iou=value))
