"""The Compiled Model panel: a `.wk` file's header, its nodes, its layers and where they write."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QSplitter, QTabWidget

from ruyi.engine.support.errors import RuyiError
from ruyi.engine.views.board import Wk, WkLayer, read_wk
from ruyi.engine.views.diagram import shape_text
from ruyi.engine.views.state import Changes
from ruyi.widgets.panel import Panel
from ruyi.widgets.parts.controls import tool_row
from ruyi.widgets.parts.plots import new_plot, pg, reset_plot
from ruyi.widgets.parts.table import Column, RecordTable
from ruyi.widgets.parts.text import ElidedLabel, advice, plain_label, tooltip
from ruyi.widgets.workbench import Workbench

_KIB = 1024


class WkPanel(Panel):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.wk: Wk | None = None
        self._outline: Any = None
        self.title, self.facts, self.trouble = ElidedLabel(), ElidedLabel(muted=True), plain_label(wrap=True)
        self.trouble.setMargin(4)
        self.map = new_plot(self.tr("Temp buffer by layer"))
        self.layers = RecordTable(self.tr("Layers"), self._layer_columns())
        self.nodes = RecordTable(self.tr("Inputs and outputs"), self._node_columns())
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(self.layers, self.tr("Layers"))
        self.tabs.addTab(self.nodes, self.tr("Inputs and Outputs"))
        parts = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        parts.addWidget(self.map)
        parts.addWidget(self.tabs)
        parts.setSizes([1000, 1200])
        self.body.addLayout(tool_row(self.title, stretch=self.title))
        self.body.addLayout(tool_row(self.facts, stretch=self.facts))
        self.body.addWidget(self.trouble)
        self.body.addWidget(parts, 1)
        self.setFocusProxy(self.layers)
        self.layers.chosen.connect(self._outline_layer)
        self.map.scene().sigMouseClicked.connect(self._click)
        self.map.scene().sigMouseMoved.connect(self._hover)
        self.set_hint(self.tr("Drop a .wk file on the window to see what the vendor's mapper put in it."))

    def _layer_columns(self) -> list[Column]:
        def figure(title: str, value: Callable[[WkLayer], int | None], characters: int, help: str) -> Column:
            return Column(title, lambda row: "" if value(row) is None else f"{value(row):,}", value, characters, help)

        inferred = self.tr("A question mark means that the type's number is inferred")
        return [
            Column(self.tr("Id"), lambda row: f"{row.segment}/{row.id}", characters=6, help=self.tr("Segment and id")),
            Column(self.tr("Type"), lambda row: row.type_name, help=inferred),
            Column(self.tr("Output"), lambda row: shape_text(row.shape), characters=12),
            figure(self.tr("Bits"), lambda row: 8 * row.value_bytes, 3, self.tr("Of each output value")),
            figure(self.tr("Stride"), lambda row: row.stride, 5, self.tr("The row stride that the file records")),
            figure(self.tr("Delta"), lambda row: row.delta, 6, self.tr("The smallest magnitude, in 1/128 octaves")),
            figure(self.tr("Offset"), lambda row: row.offset if row.size else None, 10, self.tr("In the temp buffer")),
            figure(self.tr("Size"), lambda row: row.size or None, 10, self.tr("Bytes in the temp buffer")),
        ]

    def _node_columns(self) -> list[Column]:
        return [
            Column(self.tr("Segment"), lambda row: row[0], characters=16),
            Column(self.tr("Role"), lambda row: row[1], characters=8),
            Column(self.tr("Name"), lambda row: row[2].name),
            Column(self.tr("Shape"), lambda row: shape_text(row[2].shape), characters=14),
            Column(self.tr("Type"), lambda row: row[2].blob_type, characters=11),
        ]

    def open(self, path: Path) -> None:
        def failed(error: RuyiError) -> None:
            self.wk = None
            self.set_hint(str(error))
            self.bench.store.update(failure=error)

        self.bench.worker.submit("wk", self.tr("Reading"), lambda _: read_wk(path), self._opened, failed)

    def refresh(self, changed: Changes) -> None:
        if self.wk is not None:
            self._draw(self.wk)

    def _opened(self, wk: Wk) -> None:
        self.wk, unknown = wk, self.tr("unknown")
        if (failure := self.bench.state.failure) and failure.path and failure.path.suffix.lower() == ".wk":
            self.bench.store.update(failure=None)
        chips = self.tr("the functional simulator only") if wk.functional else ", ".join(wk.chips) or unknown
        self.title.setText(self.tr("{0}: NNIE {1}, for {2}").format(wk.path.name, wk.nnie_version or unknown, chips))
        checksum = self.tr("Checksum correct") if wk.crc_ok else self.tr("Checksum wrong")
        facts = self.tr("{0} · mapper {1} · segments: {2} · temp buffer {3:,} B · rows aligned to {4}")
        self.facts.setText(
            facts.format(checksum, wk.mapper_version or unknown, len(wk.segments), wk.temp_buffer_bytes, wk.alignment)
        )
        self.trouble.setText(" ".join(f"▲ {advice(problem.message, problem.hint)}" for problem in wk.problems))
        self.trouble.setVisible(bool(wk.problems))
        self.layers.set_rows(wk.layers)
        self.nodes.set_rows(
            [
                (f"{number}, {segment.kind}", role, node)
                for number, segment in enumerate(wk.segments)
                for role, nodes in ((self.tr("input"), segment.inputs), (self.tr("output"), segment.outputs))
                for node in nodes
            ]
        )
        self.tabs.setTabEnabled(0, bool(wk.layers))
        self.tabs.setCurrentIndex(0 if wk.layers else 1)
        self.map.setVisible(bool(wk.memory_map))
        self.set_hint("")
        self._draw(wk)

    def _draw(self, wk: Wk) -> None:
        theme = self.bench.theme
        self.trouble.setStyleSheet(f"color: {theme.color('error').name()}")
        reset_plot(self.map, theme, self.tr("layers in running order"), self.tr("temp buffer, KiB"))
        self._outline = None
        if not wk.memory_map:
            return
        places = [place for place, layer in enumerate(wk.layers) if layer.size]
        self.map.addItem(self._bars(wk, places, brush=theme.color("reference", 0.55), pen=theme.color("reference")))
        pen = pg.mkPen(theme.color("muted"), style=Qt.PenStyle.DashLine)
        self.map.addItem(pg.InfiniteLine(wk.temp_buffer_bytes / _KIB, 0, pen))
        top = 1.05 * max(wk.temp_buffer_bytes, *(layer.offset + layer.size for layer in wk.layers)) / _KIB
        self.map.setLimits(xMin=-1, xMax=len(wk.layers), yMin=0, yMax=top)
        self.map.setRange(xRange=(-1, len(wk.layers)), yRange=(0, top), padding=0)
        if self.layers.current:
            self._outline_layer(self.layers.current)

    def _bars(self, wk: Wk, places: list[int], **style: Any) -> Any:
        layers = [wk.layers[place] for place in places]
        starts, sizes = [layer.offset / _KIB for layer in layers], [layer.size / _KIB for layer in layers]
        return pg.BarGraphItem(x=places, width=0.9, y0=starts, height=sizes, **style)

    def _outline_layer(self, layer: WkLayer) -> None:
        if self._outline is not None:
            self.map.removeItem(self._outline)
        if self.wk is not None:
            color = self.bench.theme.color("candidate")
            self._outline = self._bars(
                self.wk, [self.wk.layers.index(layer)], brush=color, pen=pg.mkPen(color, width=3)
            )
            self.map.addItem(self._outline, ignoreBounds=True)

    def layer_at(self, place: QPointF) -> WkLayer | None:
        position = round(self.map.getViewBox().mapSceneToView(place).x())
        return self.wk.layers[position] if self.wk and 0 <= position < len(self.wk.layers) else None

    def _click(self, event: Any) -> None:
        if layer := self.layer_at(event.scenePos()):
            self.tabs.setCurrentIndex(0)
            self.layers.select(lambda row: row is layer)
            self._outline_layer(layer)

    def _hover(self, place: QPointF) -> None:
        layer, where = self.layer_at(place), self.tr("{0:,} bytes at {1:,}")
        lines = (f"{layer.id} {layer.type_name}", where.format(layer.size, layer.offset)) if layer else ()
        self.map.setToolTip(tooltip(*lines))
