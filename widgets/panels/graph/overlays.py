"""Overlays that are worked out only once they are chosen: each comparison metric, time, size and segment."""

import math
from collections.abc import Callable, Sequence

from PySide6.QtCore import QObject

from ruyi.engine.analysis.comparison.comparison import Comparison
from ruyi.engine.analysis.comparison.table import COLUMNS
from ruyi.engine.graph import Graph, Model
from ruyi.engine.graph.cost import layer_cost
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.interpreter import Trace
from ruyi.engine.runners import Runner
from ruyi.engine.support.progress import Progress
from ruyi.engine.views.diagram import Mark, Overlay
from ruyi.engine.views.groups import segments_of
from ruyi.engine.views.state import Changes
from ruyi.widgets.workbench import Workbench

_METRIC = "metric:"


class OverlayMaker(QObject):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench.window)
        self._bench = bench
        self._metrics = {
            "cosine": self.tr("Cosine"),
            "isolated_cosine": self.tr("Isolated cosine"),
            "max_abs_error": self.tr("Max error"),
            "isolated_max_abs_error": self.tr("Isolated max error"),
            "relative_distance": self.tr("Distance"),
            "isolated_relative_distance": self.tr("Isolated distance"),
            "saturated_share": self.tr("Saturated"),
            "isolated_saturated_share": self.tr("Isolated saturated"),
            "reference_mean": self.tr("Reference mean"),
            "candidate_mean": self.tr("Candidate mean"),
            "reference_std": self.tr("Reference deviation"),
            "candidate_std": self.tr("Candidate deviation"),
        }
        bench.store.subscribe(self._follow, "session", "outcome", "overall", "tabulate_all", "overlay")

    def offers(self) -> dict[str, str]:
        """Name -> title, of those that can be made now."""
        state = self._bench.state
        if state.session is None or state.model is None or not state.layers:
            return {}
        offers = {_METRIC + key: title for key, title in self._metrics.items()} if state.comparison else {}
        if state.outcome and state.session.sides[-1].runs_spans and not state.callers:
            offers["host-time"] = self.tr("Time on this computer")
        offers |= {"macs": self.tr("MACs"), "memory": self.tr("Live arena bytes")}
        offers |= {"output-bytes": self.tr("Output bytes"), "weight-bytes": self.tr("Weight bytes")}
        return offers | ({"segments": self.tr("Segment")} if state.model.format == "rwk" else {})

    def _follow(self, changed: Changes) -> None:
        state, store = self._bench.state, self._bench.store
        name, title = state.overlay, self.offers().get(state.overlay)
        if changed != {"overlay"}:
            store.update(overlays={n: o for n, o in state.overlays.items() if not n.startswith(_METRIC)})
        if title is None or state.session is None or name in store.state.overlays:
            return
        side, comparison = state.session.sides[-1], state.tabulated
        trace = state.outcome.shown if state.outcome else None
        if name.startswith(_METRIC) and comparison:
            store.set_overlay(name, metric_overlay(title, side.model.graph, comparison, name.removeprefix(_METRIC)))
        else:
            self._bench.worker.submit(
                "overlay",
                self.tr("Measuring the layers"),
                lambda progress: _measured(name, title, side, trace, progress),
                lambda overlay: store.set_overlay(name, overlay),
            )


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


def _measured(name: str, title: str, side: Runner, trace: Trace | None, progress: Progress) -> Overlay:
    from ruyi.engine.analysis.inspection.profiling import layer_seconds
    from ruyi.engine.interpreter.arena import tflm_plan
    from ruyi.widgets.panels.memory.overlays import cost_overlays

    graph = side.model.graph
    layers = layers_of(graph).layers
    if name == "host-time" and trace is not None:
        return _amounts(title, layer_seconds(side.simulation, trace, progress), _time_text)
    if name == "output-bytes":
        return _amounts(title, [sum(graph.tensors[t].nbytes for t in layer.outputs) for layer in layers], _size_text)
    if name == "weight-bytes":
        return _amounts(title, [layer_cost(graph, layer).parameter_bytes for layer in layers], _size_text)
    if name == "segments":
        return _segment_overlay(title, side.model)
    return cost_overlays(graph, tflm_plan(side.model))[name]


def _amounts(title: str, values: Sequence[float], text: Callable[[float], str]) -> Overlay:
    most = max(values, default=0) or 1
    marks = {layer: Mark(value / most, text(value)) for layer, value in enumerate(values) if value}
    return Overlay(title, marks, tuple(Mark(share, text(share * most)) for share in (0.1, 0.5, 1)), "amount")


def _time_text(seconds: float) -> str:
    return f"{seconds * 1e6:.0f} µs" if seconds < 1e-3 else f"{seconds * 1e3:,.1f} ms"


def _size_text(size: float) -> str:
    return f"{size:.0f} B" if size < 1e3 else f"{size / 1e3:.1f} kB" if size < 1e6 else f"{size / 1e6:,.1f} MB"


def _segment_overlay(title: str, model: Model) -> Overlay:
    """Segments on the CPU have no colour, and neighbours on the device differ in theirs."""
    marks, legend = dict[int, Mark](), list[Mark]()
    for segment in segments_of(model):
        on_device = sum(mark.level > 0 for mark in legend)
        legend.append(Mark(0 if segment.name.startswith("CPU") else (0.45, 0.85)[on_device % 2], segment.name))
        marks |= dict.fromkeys(segment.layers, legend[-1])
    return Overlay(title, marks, tuple(legend[:6]), "amount")
