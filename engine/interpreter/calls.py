"""Looking inside the subgraphs that control-flow ops call."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ruyi.engine.graph import Array, Model, Node
from ruyi.engine.interpreter.runtime import ModelRuntime
from ruyi.engine.interpreter.trace import Trace

MOST_CALLS = 1000
"""Of one subgraph by one node. Later ones run, but are not kept."""

_ROLES = {
    "CALL_ONCE": ("init",),
    "IF": ("then", "else"),
    "STABLEHLO_COMPOSITE": ("decomposition",),
    "WHILE": ("body", "cond"),
}


@dataclass(frozen=True, eq=False)
class Call:
    """All that it takes to run a graph again as it ran once."""

    graph: int
    inputs: tuple[Array, ...]
    state: Mapping[Hashable, Any] = field(default_factory=dict)
    edits: Mapping[int, Array] = field(default_factory=dict)
    """Tensors that take these values in place of their own."""


def called_graphs(model: Model, node: Node) -> dict[str, int]:
    """Role, such as `then` or `body` -> the subgraph's index."""
    indices = {role: int(node.attrs.get(f"{role}_subgraph_index", 0)) for role in _ROLES.get(node.op, ())}
    return {role: index for role, index in indices.items() if 0 < index < len(model.graphs)}


def trace_of(runtime: ModelRuntime, call: Call) -> Trace:
    """Every tensor of the called graph. The runtime's variables are left as the call leaves them."""
    program = runtime.programs[call.graph]
    return Trace(program.graph, program.constants | _run(runtime, call, len(program.graph.nodes)))


def calls_made(runtime: ModelRuntime, call: Call, node: int) -> list[Call]:
    """What this node of the called graph calls in its turn, in order."""
    program, arrays = runtime.programs[call.graph], _run(runtime, call, node)
    calls: list[Call] = []
    counts = [0] * len(runtime.programs)

    def record(graph: int, inputs: tuple[Array, ...]) -> None:
        counts[graph] += 1
        if counts[graph] <= MOST_CALLS:
            calls.append(Call(graph, inputs, dict(runtime.state)))

    runtime.on_call = record
    try:
        with np.errstate(all="ignore"):
            program.invoke(node, program.gather(node, arrays))
    finally:
        runtime.on_call = None
    return calls


def _run(runtime: ModelRuntime, call: Call, stop: int) -> dict[int, Array]:
    program = runtime.programs[call.graph]
    runtime.state.clear()
    runtime.state.update(call.state)
    arrays = dict(zip(program.graph.inputs, call.inputs, strict=False)) | dict(call.edits)
    with np.errstate(all="ignore"):
        for index, node in enumerate(program.graph.nodes[:stop]):
            if not program.folded[index]:
                results = program.invoke(index, program.gather(index, arrays))
                arrays.update((t, call.edits.get(t, array)) for t, array in zip(node.outputs, results, strict=True))
    return arrays
