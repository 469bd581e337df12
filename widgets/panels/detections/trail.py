"""The Box panel: from one box to the layer that lost it."""

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QSplitter, QTextBrowser

from ruyi.engine.views.detections.box_trail import HeadValue, RawValue, RegionError
from ruyi.engine.views.detections.scene import BOARD
from ruyi.engine.views.state import Changes, Focus
from ruyi.widgets.panel import Panel
from ruyi.widgets.panels.detections import story
from ruyi.widgets.panels.detections.trail_chart import TrailChart
from ruyi.widgets.panels.detections.view_model import BoxViewModel
from ruyi.widgets.parts.table import Column, RecordTable
from ruyi.widgets.workbench import Workbench


class BoxPanel(Panel):
    follows = frozenset({"selected", "focus", "outcome"})

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.view_model = bench.service(BoxViewModel)
        self.story = QTextBrowser(openLinks=False)
        self.story.setAccessibleName(self.tr("What happened to the box"))
        self.values = RecordTable(self.tr("Raw values"), self._columns())
        self.values.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 3)
        self.chart = TrailChart(bench.theme)
        self._parts = QSplitter(Qt.Orientation.Horizontal, childrenCollapsible=False)
        for place, (widget, share) in enumerate(((self.story, 1), (self.values, 0), (self.chart, 1))):
            self._parts.addWidget(widget)
            self._parts.setStretchFactor(place, share)
        self._parts.setSizes([350, 1, 280])
        self.body.addWidget(self._parts)
        self.view_model.trail_changed.connect(self._show_trail)
        self.story.anchorClicked.connect(self._follow_link)
        self.values.chosen.connect(lambda value: self._look_at(value.focus))
        self.chart.chosen.connect(self._look_at_error)

    def refresh(self, changed: Changes) -> None:
        self.view_model.follow()
        if "theme" in changed:
            self._show_trail()
        trail = self.view_model.trail
        self.chart.show_errors(trail.errors if trail else (), self.bench.state.tensor, self.bench.theme)

    def _show_trail(self) -> None:
        view_model, state = self.view_model, self.bench.state
        trail, score = view_model.trail, view_model.settings.thresholds.score
        if trail is None:
            waiting = view_model.chosen is not None and view_model.album is None
            idle = self.tr("Click a box in Results to see where it was read, and which layer lost it.")
            self.set_hint(self.tr("Following the box…") if waiting else idle)
            return
        self.set_hint("")
        layer = state.layer_of(trail.values[0].focus.tensor) if trail.values else None
        head = "" if layer is None else state.layers[layer].label
        lines = [story.headline(trail, view_model.view, score), *story.blame(trail, score)]
        lines.insert(1, story.place(trail, head))
        self.story.document().setDefaultStyleSheet(f"a {{ color: {self.bench.theme.color('accent').name()}; }}")
        self.story.setHtml("".join(f"<p style='margin: 0 0 3px 0'>{line}</p>" for line in lines if line))
        self.values.set_rows(trail.values)
        self.values.setVisible(bool(trail.values))
        self.values.setColumnHidden(2, trail.other is None or view_model.view.other == BOARD)
        self.values.setColumnHidden(3, trail.other is None or view_model.view.other != BOARD)
        self._fit_values()
        self.chart.setVisible(bool(trail.errors))
        self.chart.show_errors(trail.errors, state.tensor, self.bench.theme)

    def _fit_values(self) -> None:
        table = self.values
        for column in (1, 2, 3):
            table.resizeColumnToContents(column)
        margins = 2 * table.frameWidth() + table.verticalScrollBar().sizeHint().width()
        table.setMinimumWidth(table.horizontalHeader().length() + margins)

    def _columns(self) -> list[Column]:
        def text(reading: RawValue | None) -> str:
            code = "" if reading is None or reading.stored is None else f" ({reading.stored})"
            return f"{reading.real:.4g}{code}" if reading else ""

        def tip(value: HeadValue) -> str:
            lines = [self.tr("In brackets is the stored integer. Click to see this value in the blob inspector.")]
            if value.at_head and value.at_head[0] is not None:
                said = self.tr("Before the model's own decoding it is {0:.4g} in the reference, against {1:.4g}.")
                lines.insert(0, said.format(*value.at_head))
            return "\n".join(lines)

        def colour(value: HeadValue) -> QColor | None:
            trail = self.view_model.trail
            to_blame = (
                trail
                and trail.absence(self.view_model.settings.thresholds.score) == "score"
                and value is trail.values[0]
            )
            return self.bench.theme.color("error") if to_blame else None

        def figures(title: str, first: bool, characters: int) -> Column:
            def reading(value: HeadValue) -> RawValue | None:
                return value.reference if first else value.other

            def number(value: HeadValue) -> float | None:
                return own.real if (own := reading(value)) else None

            return Column(title, lambda value: text(reading(value)), number, characters, tip=tip, color=colour)

        return [
            Column(
                self.tr("Output"),
                lambda value: story.value_name(value.name, self._names()),
                None,
                10,
                tip=tip,
                color=colour,
            ),
            figures(self.tr("Reference"), True, 7),
            figures(self.tr("Candidate"), False, 11),
            figures(self.tr("Board"), False, 11),
        ]

    def _names(self) -> tuple[str, ...]:
        return self.view_model.scene.names if self.view_model.scene else ()

    def _follow_link(self, link: QUrl) -> None:
        if trail := self.view_model.trail:
            if link.toString() == story.HEAD_LINK:
                self._look_at(trail.values[0].focus)
            else:
                self._look_at_error(trail.errors[int(link.toString())])

    def _look_at_error(self, error: RegionError) -> None:
        if trail := self.view_model.trail:
            self._look_at(trail.focus_on(error))

    def _look_at(self, focus: Focus) -> None:
        self.bench.store.select_tensor(focus)
        self.bench.show_panel("blob")
