"""What each layer costs, as overlays on the graph: time, bytes, multiplications, and its segment."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ruyi.engine.graph import Graph, Model
from ruyi.engine.graph.cost import layer_cost
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.mapper.target import load_target, target_names
from ruyi.engine.project.building import project_target
from ruyi.engine.support.progress import Progress
from ruyi.engine.views.diagram import Mark, Overlay
from ruyi.engine.views.groups import segments_of
from ruyi.engine.views.source_words import op_name
from ruyi.engine.views.state import State

_PREFIXES = ((10**9, "G"), (10**6, "M"), (10**3, "k"), (1, ""))


@dataclass(frozen=True)
class LayerWork:
    """What a layer takes on any processor."""

    index: int
    label: str
    op: str
    macs: int
    weight_bytes: int
    output_bytes: int


def work_by_layer(graph: Graph) -> list[LayerWork]:
    rows = []
    for layer in layers_of(graph).layers:
        cost, written = layer_cost(graph, layer), sum(graph.tensors[tensor].nbytes for tensor in layer.outputs)
        rows.append(
            LayerWork(layer.index, layer.label, op_name(graph, layer), cost.macs, cost.parameter_bytes, written)
        )
    return rows


def has_layers(state: State) -> bool:
    return state.model is not None and bool(state.model.graph.nodes)


def chip_of(state: State) -> str | None:
    """The NNIE chip that the shown model is mapped for, or that its project names."""
    if state.session is None or state.model is None or not has_layers(state):
        return None
    name = state.model.notes.get("target")
    target = load_target(name) if name in target_names() else project_target(state.session.project)
    return target.name if target.family == "nnie" else None


def cost_overlay(state: State, name: str, title: str, progress: Progress) -> Overlay:
    """For the worker. `name` is host-time, output-bytes, weight-bytes, macs, memory or segments."""
    assert state.session is not None
    side, layers = state.session.sides[-1], state.layers
    graph = side.model.graph
    if name == "host-time" and state.outcome is not None:
        from ruyi.engine.analysis.inspection.profiling import layer_seconds

        return _amounts(
            title,
            layer_seconds(side.simulation, state.outcome.shown, progress),
            lambda seconds: duration(1000 * seconds),
        )
    if name == "output-bytes":
        return _amounts(title, [row.output_bytes for row in work_by_layer(graph)], size_text)
    if name == "weight-bytes":
        return _amounts(title, [row.weight_bytes for row in work_by_layer(graph)], size_text)
    if name == "macs":
        return _amounts(title, [row.macs for row in work_by_layer(graph)], _count_text)
    if name == "segments":
        return _segment_overlay(title, side.model)
    from ruyi.engine.analysis.inspection.profiling import layer_live_bytes
    from ruyi.engine.interpreter.arena import tflm_plan

    return _amounts(title, layer_live_bytes(tflm_plan(side.model), layers), size_text)


def _amounts(title: str, values: Sequence[float], text: Callable[[float], str]) -> Overlay:
    most = max(values, default=0) or 1
    marks = {layer: Mark(value / most, text(value)) for layer, value in enumerate(values) if value}
    return Overlay(title, marks, tuple(Mark(share, text(share * most)) for share in (0.1, 0.5, 1)), "amount")


def _count_text(count: float, unit: str = "") -> str:
    size, prefix = next((size, prefix) for size, prefix in _PREFIXES if count >= 0.9995 * size or size == 1)
    return f"{count / size:.3g} {prefix}{unit}".strip()


def size_text(size: float) -> str:
    return _count_text(size, "B")


def _segment_overlay(title: str, model: Model) -> Overlay:
    """Segments on the CPU have no colour, and neighbours on the device differ in theirs."""
    marks, legend = dict[int, Mark](), list[Mark]()
    for segment in segments_of(model):
        on_device = sum(mark.level > 0 for mark in legend)
        legend.append(Mark(0 if segment.name.startswith("CPU") else (0.45, 0.85)[on_device % 2], segment.name))
        marks |= dict.fromkeys(segment.layers, legend[-1])
    return Overlay(title, marks, tuple(legend[:6]), "amount")


def duration(milliseconds: float) -> str:
    return (
        f"{1000 * milliseconds:.3g} µs" if milliseconds < 0.9995 else f"{milliseconds:,.{int(milliseconds < 100)}f} ms"
    )
