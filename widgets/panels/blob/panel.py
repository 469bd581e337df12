"""The Blob panel: which tensor and channel to look at, and the value under the cursor."""

from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSpinBox, QStackedWidget, QTabWidget, QToolButton, QWidget

from ruyi.engine.graph import Graph
from ruyi.engine.graph.layers import Layer
from ruyi.engine.views.blob_heat import photo_under
from ruyi.engine.views.blob_view import BlobPair, Cell
from ruyi.engine.views.counterparts import blob_pair
from ruyi.engine.views.diagram import shape_text
from ruyi.engine.views.source_words import own_constants
from ruyi.engine.views.state import Changes, Focus, State
from ruyi.engine.views.stepping import Operation, edited
from ruyi.engine.views.tokens import holds_tokens, selected_attention
from ruyi.widgets.panel import Panel
from ruyi.widgets.panels.blob.channels import ChannelsTab
from ruyi.widgets.panels.blob.charts import HistogramTab, ScatterTab, VectorTab
from ruyi.widgets.panels.blob.tab import Subject, side_name
from ruyi.widgets.panels.blob.tokens import AttentionTab, OutliersTab
from ruyi.widgets.panels.blob.values import ValuesTab
from ruyi.widgets.panels.debugging.blobs import can_edit
from ruyi.widgets.panels.debugging.words import read_number
from ruyi.widgets.panels.node import constant_role
from ruyi.widgets.parts.controls import hint_label, narrow_combo, tool_row
from ruyi.widgets.parts.text import ElidedLabel, localized, tooltip
from ruyi.widgets.workbench import Workbench

_MOST_VALUES_AT_ONCE = 300_000
"""A blob up to this size takes a few milliseconds, and should not have to queue behind a long job."""
_WIDTH_FOR_NAME = 380


class BlobPanel(Panel):
    follows = frozenset({"session", "outcome", "paused", "selected", "focus"})

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.subject: Subject | None = None
        self._tensor: int | None = None
        self._picked: Focus | None = None
        self.tensors = narrow_combo(self.tr("Tensor"), 17)
        self.channel = QSpinBox(minimum=-1, value=-1)
        self.channel.setSpecialValueText(self.tr("All channels"))
        self.channel.setKeyboardTracking(False)
        self.channel.setPrefix(self.tr("Channel "))
        self.channel.setAccessibleName(self.tr("Channel"))
        self.channel.setToolTip(tooltip(self.tr("Or double-click a channel; double-click again for all.")))
        self.channels, self.vector, self.values = ChannelsTab(), VectorTab(), ValuesTab()
        self.histogram, self.scatter = HistogramTab(), ScatterTab()
        self.attention, self.outliers = AttentionTab(bench, self._draw), OutliersTab(bench)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.attention, self.tr("Attention"))
        self.tabs.addTab(self.channels, self.tr("Channels"))
        self.tabs.addTab(self.vector, self.tr("Plot"))
        self.tabs.addTab(self.outliers, self.tr("Outliers"))
        self.tabs.addTab(self.values, self.tr("Values"))
        self.tabs.addTab(self.histogram, self.tr("Histogram"))
        self.tabs.addTab(self.scatter, self.tr("Scatter"))
        self.tabs.setTabVisible(0, False)
        self.notice = hint_label()
        self._stack = QStackedWidget()
        self._stack.addWidget(self.tabs)
        self._stack.addWidget(self.notice)
        self.readout = ElidedLabel(muted=True)
        self.name = ElidedLabel()
        self.name.elide = Qt.TextElideMode.ElideMiddle  # Layers' names often differ only at the end.
        self.more = QToolButton(autoRaise=True)
        self.more.setText("⋯")
        self.more.setToolTip(tooltip(self.tr("Watch, edit, load or export")))
        self.more.setAccessibleName(self.tr("Watch, edit, load or export"))
        self.more.clicked.connect(self._show_menu)
        self.values.typed.connect(self._edit_cell)
        self.body.addLayout(tool_row(self.name, self.tensors, self.channel, self.more, stretch=self.name))
        self.body.addWidget(self._stack, 1)
        self.body.addLayout(tool_row(self.readout, stretch=self.readout))
        self.setFocusProxy(self.tensors)
        self.tensors.activated.connect(lambda: bench.store.update(focus=Focus(self.tensors.currentData())))
        self.channel.valueChanged.connect(lambda channel: self._choose_channel(None if channel < 0 else channel))
        self.channels.channel_chosen.connect(self._choose_channel)
        for changed in (self.tabs.currentChanged, self.channels.settings_changed, self.histogram.settings_changed):
            changed.connect(self._draw)
        for tab in (self.channels, self.vector, self.values):
            tab.pointed.connect(self._point)
            tab.picked.connect(self._pick)

    def refresh(self, changed: Changes) -> None:
        state = self.bench.state
        picked, self._picked = self._picked, None
        if changed == {"focus"} and picked is not None and state.focus is picked:
            return  # Drawing again would scroll the view away from under the click.
        self.subject = None
        self.bench.worker.drop("blob")
        layer = state.layer
        self._tensor = tensor = state.tensor
        self.set_hint(self.tr("Select a layer to see its values.") if tensor is None else "")
        if tensor is None or state.model is None:
            return
        name = layer.label if layer else ""
        self.name.setText(
            self.tr("{0} (edited)").format(name) if state.outcome and tensor in state.outcome.edits else name
        )
        self._list_tensors(state.model.graph, layer, tensor)
        read = partial(blob_pair, state, tensor, with_board=True)
        if state.model.graph.tensors[tensor].size <= _MOST_VALUES_AT_ONCE:
            self._take(read())
        else:
            self.bench.worker.submit("blob", self.tr("Reading the blob"), lambda _: read(), self._take)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.name.setVisible(self.width() >= _WIDTH_FOR_NAME)

    def _list_tensors(self, graph: Graph, layer: Layer | None, shown: int) -> None:
        roles = {shown: graph.tensors[shown].name}
        if layer:
            known = dict.fromkeys(layer.outputs, self.tr("Output")) | dict.fromkeys(layer.inputs, self.tr("Input"))
            known |= {index: constant_role(layer, graph.tensors[index]) for index in own_constants(graph, layer)}
            roles = known if shown in known else known | roles
        self.tensors.clear()
        for index, role in roles.items():
            self.tensors.addItem(f"{role}  {shape_text(self.bench.state.source_shape(index))}", index)
        self.tensors.setCurrentIndex(self.tensors.findData(shown))
        self.tensors.setToolTip(tooltip(graph.tensors[shown].name))

    def _take(self, pair: BlobPair | None) -> None:
        state = self.bench.state
        if pair is None:
            notice = self._why_not(state)
        else:
            notice = "" if pair.lead.array.size else self.tr("This tensor is empty.")
        self.notice.setText(notice)
        self._stack.setCurrentIndex(1 if notice else 0)
        self.channel.setVisible(pair is not None and not pair.is_vector)
        if pair is None or notice:
            self.readout.setText("")
            return
        channel = state.focus.channel if state.focus and not pair.is_vector else None
        channel = None if channel is None else min(channel, pair.arrangement.channels - 1)
        self.channel.blockSignals(True)
        self.channel.setMaximum(pair.arrangement.channels - 1)
        self.channel.setValue(-1 if channel is None else channel)
        self.channel.blockSignals(False)
        self._offer_tabs(pair)
        is_constant = pair.lead.tensor.data is not None
        labels = state.labels if pair.lead.array.size == len(state.labels) and not is_constant else ()
        self.subject = Subject(pair, channel, self.bench.theme, labels, can_edit(state), photo_under(state, pair))
        self._draw()

    def _why_not(self, state: State) -> str:
        if self._tensor is not None and not state.has_run(self._tensor):
            return self.tr("This layer has not run yet.\n\nStep (F10) or Run to Layer (Ctrl+F10) takes you there.")
        if state.outcome is None and state.callers:
            return self.tr("This subgraph did not run.\n\nWeights can be chosen above.")
        if state.outcome is None:
            return self.tr("No values until a sample has run.\n\nWeights can be chosen above.")
        if state.session and state.session.sides[-1].recorded:
            return self.tr("The dump has no file for this tensor.")
        return self.tr("The run holds no value for this tensor.")

    def _offer_tabs(self, pair: BlobPair) -> None:
        current = self.tabs.currentWidget()
        picture: QWidget = self.vector if pair.is_vector else self.channels
        offered = [picture, self.values, self.histogram, *([self.scatter] if "difference" in pair.values else [])]
        offered += [self.vector] if pair.is_series else []
        offered += [self.outliers] if holds_tokens(self.bench.state, pair) else []
        if selected_attention(self.bench.state):
            offered.append(picture := self.attention)
            current = current if self.tabs.isTabVisible(0) else picture
        for index in range(self.tabs.count()):
            if (shown := self.tabs.widget(index) in offered) != self.tabs.isTabVisible(index):
                self.tabs.setTabVisible(index, shown)  # It lays the panel out and paints it again.
        self.tabs.setCurrentWidget(current if current in offered else picture)

    def _draw(self) -> None:
        subject = self.subject
        if subject is None:
            return
        tab: Any = self.tabs.currentWidget()
        work = tab.plan(subject)

        def display(result: object) -> None:
            tab.display(subject, result)
            focus = self.bench.state.focus
            self._point(None)
            if focus and focus.cell and tab is self.values:
                self.values.mark(focus.cell)

        if subject.pair.lead.array.size <= _MOST_VALUES_AT_ONCE and tab is not self.attention:
            display(work())
        else:
            self.bench.worker.submit("blob", self.tr("Reading the blob"), lambda _: work(), display)

    def _show_menu(self) -> None:
        menu = self.bench.actions.context_menu("debug/blob", "file/blob")
        menu.insertAction(menu.actions()[0], self.bench.actions["debug.watch"])
        menu.popup(self.more.mapToGlobal(self.more.rect().bottomLeft()))

    def _edit_cell(self, cell: Cell, text: str) -> None:
        number, index = read_number(text), self.subject.pair.position(cell) if self.subject else None
        if number is None:
            self.bench.controller.noted.emit(self.tr("“{0}” is not a number.").format(text))
        elif self._tensor is not None and index is not None:
            operation: Operation = "set" if self.values.notation.currentData() == "real" else "store"
            # The channel is fixed, or the view would jump to whichever is worst after the edit.
            self._picked = Focus(self._tensor, cell[0], cell)
            self.bench.store.update(focus=self._picked)
            self.bench.controller.edit_blob(self._tensor, lambda blob: edited(blob, index, operation, number))

    def _choose_channel(self, channel: int | None) -> None:
        if self._tensor is not None:
            self.bench.store.update(focus=Focus(self._tensor, channel))

    def _pick(self, cell: Cell) -> None:
        """Other panels follow the focus, such as the one that shows a value's arithmetic."""
        if self._tensor is not None and self.subject is not None and self.subject.pair.position(cell) is not None:
            self._picked = Focus(self._tensor, self.subject.channel, cell)
            self.bench.store.update(focus=self._picked)
            self._point(cell)

    def _point(self, cell: Cell | None) -> None:
        focus = self.bench.state.focus
        cell = cell or (focus.cell if focus else None)
        self.channels.mark(cell)
        if self.subject is None:
            return
        pair = self.subject.pair
        position = pair.position(cell) if cell else None
        if cell is None or position is None:
            self.readout.setText(self._summary(pair))
            return
        parts = [str(list(position))]
        for side in (side for side in pair.values if side != "board_difference"):
            blob = pair.blobs.get(side)
            stored = f" ({pair.text(side, cell, 'stored')})" if blob and blob.tensor.quantization else ""
            name = "Δ" if side == "difference" else side_name(side).lower()
            parts.append(f"{name} {pair.text(side, cell, digits=4)}{stored}")
        self.readout.setText("  ".join(parts))

    def _summary(self, pair: BlobPair) -> str:
        state, quantization = self.bench.state, pair.lead.tensor.quantization
        parts = [pair.lead.tensor.type_name, localized(quantization.describe())] if quantization else []
        if pair.floor is not None:
            parts.insert(0, self.tr("The activation discards values below {0:.3g}").format(pair.floor))
        if state.session and state.session.candidate and "difference" not in pair.values:
            lacking = self.tr("Not in the dump: this is the reference's")
            parts.insert(0, self.tr("No counterpart in the reference") if "candidate" in pair.blobs else lacking)
        return " · ".join(parts) or self.tr("Point at a value to read it. Scroll to zoom.")
