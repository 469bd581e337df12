"""Each layer's costs as overlays on the graph."""

from collections.abc import Sequence

from ruyi.engine.analysis.inspection.profiling import layer_live_bytes
from ruyi.engine.graph import Graph
from ruyi.engine.graph.cost import layer_cost
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.interpreter.arena import ArenaPlan
from ruyi.engine.views.diagram import Mark, Overlay
from ruyi.widgets.parts.text import translate

_PREFIXES = ((10**9, "G"), (10**6, "M"), (10**3, "k"), (1, ""))


def cost_overlays(graph: Graph, plan: ArenaPlan) -> dict[str, Overlay]:
    layers = layers_of(graph).layers
    return {
        "memory": _amounts(translate("Memory", "Live arena bytes"), layer_live_bytes(plan, layers), "B"),
        "macs": _amounts(translate("Memory", "MACs"), [layer_cost(graph, layer).macs for layer in layers], ""),
    }


def _amounts(title: str, values: Sequence[int], unit: str) -> Overlay:
    def mark(value: int) -> Mark:
        size, prefix = next((size, prefix) for size, prefix in _PREFIXES if value >= 0.9995 * size or size == 1)
        return Mark(value / most, f"{value / size:.3g} {prefix}{unit}".strip())

    most = max([1, *values])
    marks = {layer: mark(value) for layer, value in enumerate(values) if value}
    return Overlay(title, marks, (mark(most // 10), mark(most // 2), mark(most)), "amount")
