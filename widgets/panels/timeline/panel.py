"""The waveform with the current frame, the result of both models over time, and the error between them."""

from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QSizePolicy, QVBoxLayout, QWidget

from ruyi.engine.graph import Array
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.views.state import Changes
from ruyi.engine.views.timeline import Drift, Recording, drift_of, has_timeline, recording_of
from ruyi.widgets.panel import Panel
from ruyi.widgets.parts.controls import tool_row
from ruyi.widgets.parts.legend import Legend
from ruyi.widgets.parts.plots import new_plot, pg, reset_plot
from ruyi.widgets.parts.text import ElidedLabel, localized, plain_label
from ruyi.widgets.parts.theme import Theme
from ruyi.widgets.workbench import Workbench

_AXIS_WIDTH = 48
_MOST_DOTS = 40


class _Track(QWidget):
    """One plot under its title and legend, with the current frame marked."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.title, self.legend, self.plot = ElidedLabel(name), Legend(), new_plot(name)
        self.frame = pg.LinearRegionItem(movable=False)
        self.curves: dict[str, Array] = {}
        self._entries: list[Any] = []
        self.plot.getAxis("left").setWidth(_AXIS_WIDTH)
        self.plot.setMouseEnabled(y=False)
        # By their own size hints, three plots would make the panel scroll.
        self.plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(tool_row(self.title, self.legend, stretch=self.title))
        layout.addWidget(self.plot, 1)

    def clear(self, theme: Theme) -> None:
        reset_plot(self.plot, theme)
        self.curves, self._entries = {}, []
        self.legend.set_entries([])
        self.frame.setBrush(theme.color("accent", 0.2))
        for line in self.frame.lines:
            line.setPen(pg.mkPen(theme.color("accent", 0.6)))
        self.plot.addItem(self.frame, ignoreBounds=True)

    def add(self, name: str, times: Array, values: Array, color: Any, style: Qt.PenStyle) -> None:
        dots = {"symbol": "o", "symbolSize": 4, "symbolBrush": color, "symbolPen": None}
        pen = pg.mkPen(color, width=1.5, style=style)
        self.plot.plot(
            times, values, pen=pen, antialias=True, connect="finite", **dots if len(times) < _MOST_DOTS else {}
        )
        self.curves[name] = values
        self._entries.append((color, name))
        self.legend.set_entries(self._entries)


class TimelinePanel(Panel):
    follows = frozenset({"session", "samples", "sample"})

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.recording: Recording | None = None
        self.drift: Drift | None = None
        self.place, self.summary = ElidedLabel(), plain_label(wrap=True)
        self.summary.setContentsMargins(6, 2, 6, 4)
        self.waveform, self.result = _Track(self.tr("Waveform")), _Track(self.tr("Result"))
        self.error = _Track(self.tr("Error, in % of the signal's RMS"))
        self._tracks = self.waveform, self.result, self.error
        self.body.addLayout(tool_row(self.place, stretch=self.place))
        self.body.addWidget(self.summary)
        for track in self._tracks:
            self.body.addWidget(track, 1)
            track.plot.scene().sigMouseClicked.connect(lambda event, plot=track.plot: self._click(plot, event))
        for track in self._tracks[:-1]:
            track.plot.setXLink(self.error.plot)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def refresh(self, changed: Changes) -> None:
        state = self.bench.state
        samples, index = state.samples, state.sample
        if samples is None or not has_timeline(samples):
            self.recording = self.drift = None
            self.set_hint(self.tr("Drop a sound file on the window, or run the samples as a sequence in the settings."))
        elif changed & {"session", "samples"} or self.recording is None or index not in self.recording.samples:
            self.recording = self.drift = None
            self.set_hint(self.tr("Reading the recording…"))
            title = self.tr("Reading the recording")
            self.bench.worker.submit("timeline", title, lambda _: recording_of(samples, index), self._read, self._fail)
        elif "theme" in changed:
            self._draw()
        else:
            self._mark()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}.get(Qt.Key(event.key()))
        if step and self.recording and self.bench.state.sample + step in self.recording.samples:
            self.bench.controller.show_sample(self.bench.state.sample + step)
        else:
            super().keyPressEvent(event)

    def _read(self, recording: Recording) -> None:
        session, samples = self.bench.state.session, self.bench.state.samples
        self.recording = recording
        self.set_hint("")
        self._draw()
        if session is not None and samples is not None:
            self.bench.worker.submit(
                "timeline",
                self.tr("Following the sequence"),
                lambda progress: drift_of(session, samples, recording, progress),
                self._followed,
                lambda error: self.summary.setText(str(error)),
            )

    def _followed(self, drift: Drift | None) -> None:
        self.drift = drift
        self._draw()

    def _fail(self, error: RuyiError) -> None:
        self.set_hint(str(error))

    def _draw(self) -> None:
        recording, drift, theme, session = self.recording, self.drift, self.bench.theme, self.bench.state.session
        if recording is None:
            return
        paired = drift is not None and session is not None and session.candidate is not None
        for track, shown in zip(self._tracks, (recording.sound, drift, paired), strict=True):
            track.clear(theme)
            track.setVisible(bool(shown))
        lowest = next((track for track in self._tracks[::-1] if not track.isHidden()), self.error)
        unit = self.tr("Seconds") if recording.sound else self.tr("Step")
        lowest.plot.getAxis("bottom").setLabel(unit, **{"color": theme.color("muted").name(), "font-size": "8pt"})
        self.waveform.plot.plot(*recording.outline.T, pen=pg.mkPen(theme.color("edge")))
        self.summary.setText(localized(drift.describe()) if drift and paired else "")
        self.summary.setVisible(paired)
        if drift is not None:
            self._draw_drift(recording.times[[frame.step for frame in drift.frames]], drift, paired)
        for track in self._tracks:
            track.plot.setXRange(0, max(float(recording.times[-1]), 1e-3), padding=0.01)
        self._mark()

    def _draw_drift(self, times: Array, drift: Drift, paired: bool) -> None:
        color, solid, dashed = self.bench.theme.color, Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine
        index, reference, candidate = drift.traced()
        lone = drift.frames[0].reference.size == 1
        self.result.title.setText(self.tr("Result") if lone else self.tr("Result, value {0}").format(index))
        self.result.add(self.tr("reference"), times, reference, color("reference"), solid)
        if not paired:
            return
        self.result.add(self.tr("candidate"), times, candidate, color("candidate"), solid)
        for name, errors, shade, style in (
            (self.tr("result"), drift.errors(lambda frame: frame.result), "candidate", solid),
            (self.tr("result from the reference's state"), drift.errors(lambda frame: frame.alone), "edge", dashed),
            (self.tr("state"), drift.errors(lambda frame: frame.state), "text", solid),
        ):
            if errors is not None:
                self.error.add(name, times, np.asarray(100 * errors), color(shade), style)

    def _mark(self) -> None:
        recording, sample = self.recording, self.bench.state.sample
        if recording is None or sample not in recording.samples:
            return
        span, place = recording.span(sample), (recording.name, sample - recording.samples.start, len(recording.samples))
        for track in self._tracks:
            track.frame.setRegion(span)
        timed = self.tr("{0}[{1}], of {2} frames: {3:.3f} to {4:.3f} s")
        self.place.setText((timed if recording.sound else self.tr("{0}[{1}], of {2} steps")).format(*place, *span))

    def _click(self, plot: Any, event: Any) -> None:
        if self.recording is not None:
            self.setFocus()
            self.bench.controller.show_sample(
                self.recording.sample_at(plot.getViewBox().mapSceneToView(event.scenePos()).x())
            )
