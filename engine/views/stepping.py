"""The debugger as the window uses it: breakpoints, subgraphs, and edited blobs."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ruyi.engine.graph import Model
from ruyi.engine.graph.layers import Layer
from ruyi.engine.interpreter.calls import called_graphs
from ruyi.engine.session.breakpoints import (
    NEED_TWO_SIDES,
    Breakpoint,
    Hit,
    SampleScan,
    conditions,
    first_hit,
    search_samples,
    toggled,
)
from ruyi.engine.session.edits import Operation, edited
from ruyi.engine.session.frames import CallSession, enter
from ruyi.engine.session.outcome import Outcome, run_sample
from ruyi.engine.session.places import layer_key, parse_index
from ruyi.engine.support.progress import Progress
from ruyi.engine.views.blob_view import Arrangement
from ruyi.engine.views.counterparts import channel_axis, reference_layer
from ruyi.engine.views.diagram import diagram_of
from ruyi.engine.views.state import Focus, State

__all__ = [
    "NEED_TWO_SIDES", "Breakpoint", "CallSession", "Hit", "Operation", "SampleScan",
    "conditions", "edited", "first_hit", "layer_key", "parse_index", "search_samples", "toggled",
]  # fmt: skip


def calls_a_graph(state: State) -> bool:
    return bool(state.model and state.layer and called_graphs(state.model, state.model.graph.nodes[state.layer.node]))


def state_inside(caller: State, role: str, progress: Progress) -> State:
    """With a subgraph of the selected layer in place of the graph. By default it is the one that ran."""
    session, layer = caller.session, caller.layer
    assert session is not None and layer is not None
    inner = enter(session, caller.outcome, layer, reference_layer(caller, layer), role)
    diagram = diagram_of(inner.sides[-1].model.graph, progress)
    outcome = run_sample(inner, 0) if inner.samples else None
    problems = {"session": inner.problems} if outcome else {}
    inside = State(inner, diagram, inner.samples, outcome=outcome, problems=problems, callers=(*caller.callers, caller))
    standing: dict[str, Any] = inside.paused_at(None if caller.position is None else 0)
    return replace(inside, selected=0 if inside.layers else None, **standing)


def focus_on(state: State, hit: Hit) -> Focus | None:
    """The value that tripped a condition. Before a layer, what it is about to read."""
    tensor = next(iter(state.layers[hit.layer].inputs), None) if hit.tensor is None else hit.tensor
    if tensor is None or hit.index is None or state.outcome is None:
        return None if tensor is None else Focus(tensor)
    shown = state.outcome.shown
    cell = Arrangement.of(shown.arrays[tensor].shape, channel_axis(shown.graph, tensor)).cell(hit.index)
    return Focus(tensor, cell[0], cell)


def write_layer(model: Model, layer: Layer, outcome: Outcome, path: Path) -> list[Path]:
    """As a model of its own, with what it read and wrote in this run."""
    from ruyi.engine.analysis.inspection.extraction import extract_layer, write_extract

    return write_extract(extract_layer(model, layer, outcome.shown), path)
