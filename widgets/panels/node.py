"""The Node panel: the selected layer's attributes, tensors and error."""

from collections.abc import Iterator
from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from ruyi.engine.graph import Graph, Tensor
from ruyi.engine.graph.composites import composites_of
from ruyi.engine.graph.cost import layer_cost
from ruyi.engine.graph.layers import Layer, layers_of
from ruyi.engine.views.counterparts import reference_layer
from ruyi.engine.views.diagram import op_family, op_title, shape_text, stored_form
from ruyi.engine.views.source_words import attributes_of, own_constants
from ruyi.engine.views.state import Changes, Focus
from ruyi.widgets.panel import Panel
from ruyi.widgets.parts.table import Column, RecordTable
from ruyi.widgets.parts.text import sentence, translate
from ruyi.widgets.services.overlays import SIGNS, decibels
from ruyi.widgets.workbench import Workbench

_MOST_NEIGHBOURS = 20


@dataclass(frozen=True)
class Property:
    name: str
    value: str
    tensor: int | None = None
    """Choosing the row shows this tensor in the inspector."""
    color: str = "text"
    layer: int | None = None
    """A click on the row goes to this layer."""


def constant_role(layer: Layer, tensor: Tensor) -> str:
    learned = tensor.quantization is not None or tensor.dtype.kind == "f"
    if not learned or op_family(layer.op) not in {"convolution", "depthwise", "dense"}:
        return translate("Node", "Constant")
    return translate("Node", "Bias") if len(tensor.shape) == 1 else translate("Node", "Weights")


class NodePanel(Panel):
    follows = frozenset({"session", "selected", "outcome", "focus"})

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        columns = [
            Column(
                self.tr("Property"), lambda row: row.name, characters=15, color=lambda _: bench.theme.color("muted")
            ),
            Column(self.tr("Value"), lambda row: row.value, color=self._color),
        ]
        self.table = RecordTable(self.tr("Node"), columns, header=False)
        self.table.setWordWrap(True)
        self.table.setVerticalScrollMode(RecordTable.ScrollMode.ScrollPerPixel)
        self.table.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.table.resized.connect(self._share_width)
        self.table.chosen.connect(self._inspect)
        self.table.clicked.connect(self._go_to_layer)
        self.table.activated.connect(self._go_to_layer)
        self.body.addWidget(self.table)
        self.setFocusProxy(self.table)

    def refresh(self, changed: Changes) -> None:
        state = self.bench.state
        alone = state.tensor if state.layer is None else None
        self.set_hint("" if state.layer or alone is not None else self.tr("Select a layer to see its properties."))
        if alone is not None and state.model:
            tensor = state.model.graph.tensors[alone]
            rows = [Property(self.tr("Tensor"), tensor.name), *self._error((alone,))]
            rows.append(Property(self.tr("Shape"), f"{shape_text(state.source_shape(alone))} {tensor.type_name}"))
            self.table.set_rows(rows + ([Property("", tensor.quantization.describe())] if tensor.quantization else []))
        elif state.layer and state.model and changed != {"focus"}:
            graph, layer = state.model.graph, state.layer
            parts = (
                self._identity(graph, layer),
                self._error(layer.outputs),
                self._tensors(graph, layer),
                self._details(graph, layer),
                self._neighbours(graph, layer),
            )
            show = self.table.set_rows if changed & {"session", "selected"} else self.table.change_rows
            show([row for part in parts for row in part])

    def _share_width(self) -> None:
        self.table.setColumnWidth(0, min(self.fontMetrics().horizontalAdvance("0") * 16, self.table.width() // 3))
        self.table.share_width()

    def _color(self, row: Property) -> QColor:
        return self.bench.theme.color(row.color)

    def _inspect(self, row: Property) -> None:
        if row.tensor is not None:
            self.bench.store.update(focus=Focus(row.tensor))

    def _go_to_layer(self) -> None:
        if (row := self.table.current) and row.layer is not None:
            self.bench.store.select(row.layer)

    def _neighbours(self, graph: Graph, layer: Layer) -> Iterator[Property]:
        layers = layers_of(graph)
        before = (layers.of_tensor.get(tensor) for tensor in layer.inputs)
        after = (layers.of_node.get(node) for tensor in layer.outputs for node in graph.consumers[tensor])
        for role, found in ((self.tr("Reads from"), before), (self.tr("Read by"), after)):
            others = {other.index: other for other in found if other and other is not layer}
            for other in list(others.values())[:_MOST_NEIGHBOURS]:
                yield Property(role, other.label, color="accent", layer=other.index)

    def _identity(self, graph: Graph, layer: Layer) -> Iterator[Property]:
        yield Property(self.tr("Layer"), layer.label)
        twin = reference_layer(self.bench.state, layer)
        if twin and twin.label != layer.label:
            yield Property(self.tr("In the reference"), twin.label)
        yield Property(self.tr("Op"), op_title(graph, layer))
        if (composite := composites_of(graph).of_layer.get(layer.index)) and len(composite.parts) > 1:
            yield Property(self.tr("Part of"), f"{composite.whole.label} ({composite.title})")

    def _error(self, tensors: tuple[int, ...]) -> Iterator[Property]:
        comparison = self.bench.state.comparison
        for tensor in tensors if comparison else ():
            row = comparison.of_candidate.get(tensor) if comparison else None
            if row is None:
                outcome = self.bench.state.outcome
                held = outcome is None or tensor in outcome.shown
                why = self.tr("no counterpart in the reference") if held else self.tr("not in the dump")
                if held and comparison and tensor not in comparison.pairing.unpaired_candidate:
                    why = self.tr("compared at the end of its layer")
                yield Property(self.tr("SQNR"), why, color="muted")
                continue
            text = self.tr("{0} isolated, {1} cumulative") if row.isolated else self.tr("{1} cumulative")
            yield Property(
                self.tr("SQNR"), text.format(decibels(row.isolated or row.cumulative), decibels(row.cumulative))
            )
            if (level := row.verdict.level) != "ok":
                yield Property(self.tr("Trouble"), SIGNS[level] + sentence(row.verdict.reason), color=level)

    def _tensors(self, graph: Graph, layer: Layer) -> Iterator[Property]:
        roles = [(self.tr("Input"), index) for index in layer.inputs]
        roles += [(constant_role(layer, graph.tensors[index]), index) for index in own_constants(graph, layer)]
        for role, index in (*roles, *((self.tr("Output"), index) for index in layer.outputs)):
            tensor = stored_form(graph, index)
            few = tensor.data is not None and tensor.size <= 8 and tensor.quantization is None
            values = f"  {tensor.data.tolist()}" if few and tensor.data is not None else ""
            shape = self.bench.state.source_shape(index)
            yield Property(role, f"{shape_text(shape)} {tensor.type_name}{values}", index, "accent")
            if tensor.quantization:
                yield Property("", tensor.quantization.describe(), index)

    def _details(self, graph: Graph, layer: Layer) -> Iterator[Property]:
        node, cost = graph.nodes[layer.node], layer_cost(graph, layer)
        yield from (Property(name, value) for name, value in attributes_of(self.bench.state, layer))
        if layer.name != layer.label:
            yield Property(self.tr("Full name"), layer.name)
        others = (graph.nodes[index] for index in layer.nodes if index != layer.node)
        # A helper that a reader made for the layer is not in the user's file.
        if folded := [one.source_op or one.op for one in others if not one.source_op or one.name != node.name]:
            yield Property(self.tr("Folded in"), ", ".join(folded))
        if node.sources and node.sources != (layer.name,):
            yield Property(self.tr("Stands for"), ", ".join(node.sources))
        if cost.macs:
            yield Property(self.tr("MACs"), f"{cost.macs:,}")
        if cost.parameters:
            yield Property(self.tr("Parameters"), f"{cost.parameters:,}")
