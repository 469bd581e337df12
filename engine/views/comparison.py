"""A comparison's rows and columns, and one of its metrics as an overlay on the graph."""

import math

from ruyi.engine.analysis.comparison.comparison import Comparison, LayerComparison, Unpaired
from ruyi.engine.analysis.comparison.layer_verdict import CUMULATIVE_DB
from ruyi.engine.analysis.comparison.metrics import Stats
from ruyi.engine.analysis.comparison.table import COLUMNS, write_csv
from ruyi.engine.graph import Graph
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.views.diagram import Diagram, Mark, Overlay

__all__ = ["COLUMNS", "CUMULATIVE_DB", "Comparison", "LayerComparison", "Stats", "Unpaired", "write_csv"]


def listed_rows(comparison: Comparison, diagram: Diagram | None) -> list[LayerComparison]:
    """The steps of a spelled-out layer are listed while the graph shows them, or if they are in trouble."""
    if diagram is None:
        return list(comparison.layers)
    folded, layers = set(comparison.folded), layers_of(diagram.graph).of_tensor
    hidden = {layer for group in diagram.collapsed if group.kind == "composite" for layer in group.layers}
    steps = {row: layers.get(row.pair.candidate) for row in comparison.layers if row not in folded}
    return [row for row in comparison.layers if not (step := steps.get(row)) or step.index not in hidden]


def metric_overlay(title: str, graph: Graph, comparison: Comparison, key: str) -> Overlay:
    """Darker is further from the ideal: a cosine of 1, and 0 for the rest."""
    column, layers = COLUMNS[key], layers_of(graph).of_tensor
    ideal = 1.0 if key.endswith("cosine") else 0.0
    values: dict[int, float] = {}
    for row in comparison.layers:
        value, layer = column.value(row), layers.get(row.pair.candidate)
        if layer and value is not None and math.isfinite(value):
            values[layer.index] = max(values.get(layer.index, value), value, key=lambda each: abs(each - ideal))
    worst = max(values.values(), key=lambda each: abs(each - ideal), default=ideal)

    def mark(value: float) -> Mark:
        return Mark(abs(value - ideal) / (abs(worst - ideal) or 1), format(value, column.style))

    legend = tuple(dict.fromkeys(mark(ideal + share * (worst - ideal)) for share in (0, 0.5, 1)))
    return Overlay(title, {layer: mark(value) for layer, value in values.items()}, legend, "amount")
