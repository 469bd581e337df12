"""A plan's buffers as rectangles: time runs to the right, and offsets upwards."""

from collections.abc import Collection
from typing import Any

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QVBoxLayout, QWidget

from ruyi.engine.views.memory import ArenaPlan
from ruyi.widgets.parts.plots import new_plot, pg, reset_plot
from ruyi.widgets.parts.text import tooltip
from ruyi.widgets.parts.theme import Theme

_KIB = 1024
_HALF_TICK = 0.5


class ArenaChart(QWidget):
    picked = Signal(int)
    """A buffer's index in the plan."""

    def __init__(self) -> None:
        super().__init__()
        self.plan: ArenaPlan | None = None
        self.plot = new_plot(self.tr("Arena by offset and lifetime"))
        self._selection: list[Any] = []
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.plot)
        self.plot.scene().sigMouseClicked.connect(self._click)
        self.plot.scene().sigMouseMoved.connect(self._hover)

    def kinds(self, theme: Theme) -> dict[str, tuple[QColor, str]]:
        return {
            "tensor": (theme.color("op_convolution"), self.tr("tensor")),
            "end": (theme.color("op_pooling"), self.tr("input or output")),
            "scratch": (theme.color("op_activation"), self.tr("scratch")),
            "overlap": (theme.color("error", 0.55), self.tr("overlap")),
        }

    def show_plan(self, plan: ArenaPlan, kinds: list[str], ceiling: int, theme: Theme) -> None:
        """`ceiling` is the same for each of a model's plans, so that switching between them shows the gain."""
        self.plan, self._selection = plan, []
        reset_plot(self.plot, theme, self.tr("time, in ops"), self.tr("offset, KiB"))
        colors = self.kinds(theme)
        brushes = [colors[kind][0] for kind in kinds]
        self.plot.addItem(self._bars(plan, range(len(plan.buffers)), brushes=brushes, pen=theme.color("edge")))
        lines = [(plan.head, self.tr("head {0:,}"), "text"), (plan.lower_bound, self.tr("lower bound {0:,}"), "good")]
        if plan.lower_bound == plan.head and not plan.overlaps:
            lines = [(plan.head, self.tr("head {0:,}, the lower bound"), "good")]
        elif plan.overlaps:
            del lines[1]
        for size, text, color in lines:
            pen = pg.mkPen(theme.color(color), style=Qt.PenStyle.DashLine)
            # The head's label stands above its line and the bound's below, so that they never meet.
            anchors = [(1, int(size == plan.head))] * 2
            label = {"position": 1.0, "color": theme.color(color), "anchors": anchors}
            self.plot.addItem(pg.InfiniteLine(size / _KIB, 0, pen, label=text.format(size), labelOpts=label))
        left, right = min(buffer.first for buffer in plan.buffers) - 1, len(plan.clock)
        top = 1.12 * ceiling / _KIB
        self.plot.setLimits(xMin=left, xMax=right, yMin=0, yMax=top)
        self.plot.setRange(xRange=(left, right), yRange=(0, top), padding=0)

    def show_selection(self, buffers: Collection[int], times: Collection[int], theme: Theme) -> None:
        for item in self._selection:
            self.plot.removeItem(item)
        self._selection = []
        if self.plan and times:
            span = (min(times) - _HALF_TICK, max(times) + _HALF_TICK)
            band = pg.LinearRegionItem(span, brush=theme.color("accent", 0.12), pen=pg.mkPen(None), movable=False)
            self._selection.append(band)
        if self.plan and buffers:
            outline = pg.mkPen(theme.color("accent"), width=2)
            self._selection.append(self._bars(self.plan, buffers, brush=theme.color("accent", 0.25), pen=outline))
        for item in self._selection:
            self.plot.addItem(item, ignoreBounds=True)

    def buffer_at(self, place: QPointF) -> int | None:
        """`place` is in the scene's pixels. Of buffers that overlap, the smallest."""
        if (plan := self.plan) is None or not self.plot.getViewBox().sceneBoundingRect().contains(place):
            return None
        point = self.plot.getViewBox().mapSceneToView(place)
        time, byte = round(point.x()), point.y() * _KIB
        hits = [
            index
            for index, (buffer, offset) in enumerate(zip(plan.buffers, plan.offsets, strict=True))
            if buffer.first <= time <= buffer.last and offset <= byte < offset + buffer.size
        ]
        return min(hits, key=lambda index: plan.buffers[index].size, default=None)

    def _bars(self, plan: ArenaPlan, indices: Collection[int], **style: Any) -> Any:
        buffers = [plan.buffers[index] for index in indices]
        return pg.BarGraphItem(
            x0=[buffer.first - _HALF_TICK for buffer in buffers],
            width=[buffer.last - buffer.first + 1 for buffer in buffers],
            y0=[plan.offsets[index] / _KIB for index in indices],
            height=[buffer.size / _KIB for buffer in buffers],
            **style,
        )

    def _click(self, event: Any) -> None:
        if (index := self.buffer_at(event.scenePos())) is not None:
            self.picked.emit(index)

    def _hover(self, place: QPointF) -> None:
        if self.plan is None or (index := self.buffer_at(place)) is None:
            self.plot.setToolTip("")
            return
        where = self.tr("{0:,} bytes at {1:,}").format(self.plan.buffers[index].size, self.plan.offsets[index])
        self.plot.setToolTip(tooltip(self.plan.tenants[index].name, where))
