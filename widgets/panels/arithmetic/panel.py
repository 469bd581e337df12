"""The Arithmetic panel: the products, accumulator, multiplier, rounding and clamp behind one value."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter

from ruyi.engine.graph import Array, Tensor
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.views.arithmetic import Arithmetic, can_explain, explain_value
from ruyi.engine.views.blob_view import Arrangement
from ruyi.engine.views.counterparts import channel_axis
from ruyi.engine.views.state import Changes, State
from ruyi.widgets.panel import Panel
from ruyi.widgets.parts.controls import tool_row
from ruyi.widgets.parts.table import Column, RecordTable
from ruyi.widgets.parts.text import ElidedLabel, advice
from ruyi.widgets.workbench import Workbench


def _number(value: float) -> str:
    return str(value) if isinstance(value, int) else f"{value:.7g}"


def _place(tensor: Tensor, index: list[int]) -> str:
    """In the source's own axes."""
    return f"[{', '.join(str(index[axis]) for axis in tensor.source_axes or range(len(index)))}]"


class ArithmeticPanel(Panel):
    follows = frozenset({"session", "outcome", "paused", "selected", "focus"})

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.shown: Arithmetic | None = None
        self._source: Tensor | None = None
        self.title = ElidedLabel()
        self.steps = RecordTable(
            self.tr("Steps"),
            [
                Column(self.tr("Step"), lambda step: step.name, characters=13),
                Column(self.tr("Value"), lambda step: _number(step.value), lambda step: step.value, 12),
                Column(self.tr("How"), lambda step: step.formula),
            ],
        )
        self.steps.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.steps.horizontalHeader().setSectionsClickable(False)
        columns = [
            Column(self.tr("Input at"), self._input_place, characters=13),
            self._figures(self.tr("Input"), lambda shown: shown.inputs),
            self._figures(self.tr("Weight"), lambda shown: shown.weights),
            self._figures(self.tr("Product"), lambda shown: shown.products, self.tr("With the zero points taken off.")),
        ]
        self.products = RecordTable(self.tr("Products"), columns)
        for table in (self.steps, self.products):
            table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 2)
        self.products.horizontalHeader().setStretchLastSection(True)
        halves = QSplitter(childrenCollapsible=False)
        halves.addWidget(self.steps)
        halves.addWidget(self.products)
        halves.setSizes([6000, 4000])
        self.body.addLayout(tool_row(self.title, stretch=self.title))
        self.body.addWidget(halves, 1)
        self.setFocusProxy(self.steps)

    def refresh(self, changed: Changes) -> None:
        state = self.bench.state
        self.bench.worker.drop("arithmetic")
        session, outcome, focus = state.session, state.outcome, state.focus
        if hint := self._obstacle(state):
            self.set_hint(hint)
        elif session and outcome and focus and focus.cell:
            trace, tensor = outcome.shown, focus.tensor
            shape = trace.graph.tensors[tensor].shape
            position = Arrangement.of(shape, channel_axis(trace.graph, tensor)).index(focus.cell) or ()
            self.bench.worker.submit(
                "arithmetic",
                self.tr("Working it out"),
                lambda _: explain_value(trace, tensor, position, session.sides[-1].profile),
                lambda found: self._show(state, tensor, found),
                self._refuse,
            )

    def _obstacle(self, state: State) -> str:
        if state.model is None or state.outcome is None:
            return self.tr("Run a sample, then click a value of a convolution or a fully connected layer.")
        if state.tensor is None or not can_explain(state.model.graph, state.tensor):
            return self.tr("Select a convolution or a fully connected layer, and click a value of its output.")
        if not state.has_run(state.tensor):
            return self.tr("This layer has not run yet.")
        return "" if state.focus and state.focus.cell else self.tr("Click a value in the Blob panel.")

    def _refuse(self, error: RuyiError) -> None:
        self.set_hint(advice(error.cause, error.hint))

    def _show(self, state: State, index: int, found: Arithmetic) -> None:
        assert state.model is not None
        graph, layer = state.model.graph, state.layer_of(index)
        tensor = graph.tensors[index]
        self.shown, self._source = found, graph.tensors[graph.nodes[found.node].inputs[0]]
        name = tensor.name if layer is None else state.layers[layer].label
        text = f"{name}{_place(tensor, list(found.position))} = {_number(found.result)}"
        if tensor.quantization is not None:
            text += self.tr(", which stands for {0:.6g}").format(found.real)
        if found.stored is not None and found.stored != found.result and found.result == found.result:
            text += self.tr(". The blob holds {0} instead.").format(_number(found.stored))
        self.title.setText(text)
        self.steps.set_rows(found.steps)
        self.products.set_rows(range(len(found.products)))
        self.set_hint("")

    def _input_place(self, row: int) -> str:
        return _place(self._source, self.shown.input_positions[row].tolist()) if self.shown and self._source else ""

    def _figures(self, title: str, values: Callable[[Arithmetic], Array], meaning: str = "") -> Column:
        def number(row: int) -> float:
            value: float = values(self.shown)[row].item() if self.shown else 0
            return value

        return Column(title, lambda row: _number(number(row)), number, 7, meaning)
