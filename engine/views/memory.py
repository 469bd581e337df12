"""TFLite Micro's arena for the shown model: its plans, and their buffers as rows."""

from dataclasses import dataclass

from ruyi.engine.analysis.inspection.profiling import MemoryProfile, profile_memory
from ruyi.engine.graph import Model
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.interpreter.arena import ArenaPlan
from ruyi.engine.interpreter.arena.lifetimes import Tenant
from ruyi.engine.interpreter.arena.planner import Buffer
from ruyi.engine.mapper.micro import check_micro
from ruyi.engine.simulator.cost import chip_names
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.progress import Progress
from ruyi.engine.views.state import State

__all__ = ["ArenaPlan", "MemoryProfile"]


@dataclass(frozen=True)
class BufferRow:
    index: int
    label: str
    kind: str
    tenant: Tenant
    buffer: Buffer
    offset: int


def buffer_rows(model: Model, plan: ArenaPlan) -> list[BufferRow]:
    graph, layers = model.graph, layers_of(model.graph)
    spoilt = {index for pair in plan.overlaps for index in pair}
    rows = []
    for index, (tenant, buffer, offset) in enumerate(zip(plan.tenants, plan.buffers, plan.offsets, strict=True)):
        layer = layers.of_node.get(tenant.node) if tenant.graph == 0 and tenant.node is not None else None
        is_end = tenant.graph == 0 and tenant.tensor in (*graph.inputs, *graph.outputs)
        kinds = {"overlap": index in spoilt, "scratch": tenant.tensor is None, "end": is_end}
        kind = next((kind for kind, applies in kinds.items() if applies), "tensor")
        rows.append(BufferRow(index, layer.label if layer else tenant.name, kind, tenant, buffer, offset))
    return rows


def planned(model: Model, progress: Progress) -> tuple[MemoryProfile, list[Problem]]:
    """With what keeps TFLite Micro from running the model."""
    return profile_memory(model, progress), check_micro(model) if model.format == "tflite" else []


def is_nnie_build(state: State) -> bool:
    """A board's dump counts too: it has the graph of the simulation beside it."""
    models = [side.model for side in state.session.sides] if state.session else []
    return any(model.graph is models[-1].graph and model.notes.get("target") in chip_names() for model in models)
