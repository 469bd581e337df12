"""Whether the comparison is of this sample or of all, and the way from a layer to its worst samples."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QCheckBox, QRadioButton, QSizePolicy, QToolButton, QWidget

from ruyi.engine.views.comparison import LayerComparison
from ruyi.widgets.parts.controls import tool_row
from ruyi.widgets.parts.text import plain_label, tooltip
from ruyi.widgets.workbench import Workbench

_NAME_WIDTH = 110
_MOST_SHOWN = 5
_GAP = 8


class ScopeBar(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self._worst: tuple[int, ...] = ()
        self.this_sample, self.all_samples = QRadioButton(self.tr("This sample")), QRadioButton()
        self.by_sample = QCheckBox(self.tr("By sample"))
        self.by_sample.setToolTip(
            tooltip(self.tr("A map of each layer's error on each sample. A click opens that cell."))
        )
        self.by_sample.clicked.connect(self._run_for_map)
        self._caption = plain_label(self.tr("Worst for this layer:"), muted=True)
        self.worst = [QToolButton(autoRaise=True) for _ in range(_MOST_SHOWN)]
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setLayout(tool_row(self.this_sample, self.all_samples, self.by_sample, None, self._caption, *self.worst))
        self.setFixedHeight(self.sizeHint().height())  # With the buttons, which come and go as it is resized.
        self.this_sample.clicked.connect(lambda: bench.store.update(tabulate_all=False))
        self.all_samples.clicked.connect(self._choose_all)
        for place, button in enumerate(self.worst):
            button.clicked.connect(partial(self._open_worst, place))

    def show_row(self, row: LayerComparison | None) -> None:
        state = self._bench.state
        samples = state.samples.samples if state.samples else ()
        (self.all_samples if state.tabulate_all else self.this_sample).setChecked(True)
        self.setVisible(len(samples) > 1 and not state.callers)
        if state.overall is None and "overall" not in state.running:
            self.by_sample.setChecked(False)
        done = state.overall.samples if state.overall else len(samples)
        whole = self.tr("All {0} samples") if done == len(samples) else self.tr("{0} of {1} samples")
        self.all_samples.setText(whole.format(done, len(samples)))
        overall = state.overall.of_candidate.get(row.pair.candidate) if state.overall and row else None
        worst = overall.worst_samples if overall and samples else ()
        self._worst = tuple(index for _, index in worst)
        for button, (sqnr, index) in zip(self.worst, worst, strict=False):
            name = samples[index].name
            shown = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideLeft, _NAME_WIDTH)
            button.setText(shown.replace("&", "&&"))
            button.setToolTip(tooltip(name, f"{sqnr:.1f} dB"))
        self._show_those_that_fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._show_those_that_fit()

    def _show_those_that_fit(self) -> None:
        def width(widget: QWidget) -> int:
            return widget.sizeHint().width() + _GAP

        room = (
            self.width() - sum(map(width, (self.this_sample, self.all_samples, self.by_sample, self._caption))) - _GAP
        )
        for place, button in enumerate(self.worst):
            room -= width(button)
            button.setVisible(place < len(self._worst) and room >= 0)
        self._caption.setVisible(not self.worst[0].isHidden())

    def _run_for_map(self, wanted: bool) -> None:
        state = self._bench.state
        if wanted and not (state.overall and state.overall.by_sample) and "overall" not in state.running:
            self._bench.analyses.compare_all()

    def _choose_all(self) -> None:
        overall, samples = self._bench.state.overall, self._bench.state.samples
        if overall is None or (samples and overall.samples + overall.skipped < len(samples)):
            self._bench.analyses.compare_all()
        self._bench.store.update(tabulate_all=overall is not None)
        # Until the answer is here, the table still shows this sample.
        self.this_sample.setChecked(overall is None)

    def _open_worst(self, place: int) -> None:
        self._bench.controller.show_sample(self._worst[place])
        self._bench.show_panel("blob")
