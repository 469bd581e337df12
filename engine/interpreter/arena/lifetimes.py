"""What TFLite Micro puts in the head of its arena, and for how long.

Inputs are born at time 0 and each op takes one tick. A subgraph runs on the same clock, inside the op that calls it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ruyi.engine.graph import OMITTED, Model, Node
from ruyi.engine.interpreter.arena.offline import TensorKey
from ruyi.engine.interpreter.arena.planner import Buffer, aligned
from ruyi.engine.interpreter.arena.scratch import scratch_sizes
from ruyi.engine.support.errors import Problem, RuyiError

_NEVER = -1
"""The time of tensors that no op touches. They take room all the same."""
_LONGEST_CLOCK = 200_000
_DEEPEST_CALL = 32
_CALLS = {
    "CALL_ONCE": ("init_subgraph_index",),
    "IF": ("then_subgraph_index", "else_subgraph_index"),
    "STABLEHLO_COMPOSITE": ("decomposition_subgraph_index",),
    "WHILE": ("cond_subgraph_index", "body_subgraph_index"),
}


@dataclass(frozen=True)
class Tenant:
    """Whose a buffer is."""

    name: str
    graph: int
    tensor: int | None
    """None for an op's scratch."""
    node: int | None
    """The node of that graph that writes it."""


@dataclass(frozen=True)
class Lifetimes:
    tenants: tuple[Tenant, ...]
    buffers: tuple[Buffer, ...]
    clock: tuple[int | None, ...]
    """For each time, the node of the main graph that is running."""


def lifetimes_of(model: Model, fixed: Mapping[TensorKey, int]) -> Lifetimes:
    """Tensors in the file's order, then scratch buffers."""
    walk = _Walk(model)
    walk.visit(0)
    found = [*_tensors(model, walk, fixed), *_scratch(model, walk)]
    return Lifetimes(tuple(tenant for tenant, _ in found), tuple(buffer for _, buffer in found), tuple(walk.clock))


def _tensors(model: Model, walk: "_Walk", fixed: Mapping[TensorKey, int]) -> Iterator[tuple[Tenant, Buffer]]:
    for number, graph in enumerate(model.graphs):
        for index, tensor in enumerate(graph.tensors):
            key = (number, index)
            if tensor.is_variable:
                planned = key in fixed  # Otherwise it is in the tail.
            elif tensor.storage == "RESOURCE":
                planned = False  # A handle lives in its kernel's own record.
            else:
                missing_weights = model.format != "tflite" and key not in walk.first
                planned = tensor.data is None and "stored" not in tensor.extras and not missing_weights
            if planned and tensor.nbytes:
                span = walk.first.get(key, _NEVER), walk.last.get(key, _NEVER)
                tenant = Tenant(tensor.name, number, index, graph.producers.get(index))
                yield tenant, Buffer(aligned(tensor.nbytes), *span, fixed.get(key))


def _scratch(model: Model, walk: "_Walk") -> Iterator[tuple[Tenant, Buffer]]:
    for number, graph in enumerate(model.graphs):
        for index, node in enumerate(graph.nodes):
            span = walk.spans.get((number, index), (_NEVER, _NEVER))
            for size in scratch_sizes(graph, node):
                yield Tenant(f"scratch of {node.name}", number, None, index), Buffer(aligned(size), *span)


class _Walk:
    def __init__(self, model: Model) -> None:
        self._model = model
        self.clock: list[int | None] = [None]
        self.first: dict[TensorKey, int] = {}
        self.last: dict[TensorKey, int] = {}
        self.spans: dict[tuple[int, int], tuple[int, int]] = {}

    def visit(self, number: int, depth: int = 0) -> None:
        graph = self._model.graphs[number]
        self._use(number, graph.inputs, born=True)
        for index, node in enumerate(graph.nodes):
            start = self._tick(self.clock[-1] if depth else index)
            self._use(number, node.outputs, born=True)
            for called in self._called(node, depth):
                self._tick(self.clock[-1])
                self.visit(called, depth + 1)
            self._use(number, (*node.inputs, *node.outputs))
            self.spans[number, index] = (self.spans.get((number, index), (start,))[0], len(self.clock) - 1)
        self._use(number, graph.outputs, born=True)

    def _use(self, number: int, tensors: tuple[int, ...], *, born: bool = False) -> None:
        now = len(self.clock) - 1
        for tensor in set(tensors) - {OMITTED}:
            self.last[number, tensor] = now
            if born:
                self.first.setdefault((number, tensor), now)

    def _tick(self, running: int | None) -> int:
        self.clock.append(running)
        return len(self.clock) - 1

    def _called(self, node: Node, depth: int) -> list[int]:
        called = [int(node.attrs.get(name, 0)) for name in _CALLS.get(node.op, ())]
        if not all(0 < number < len(self._model.graphs) for number in called):
            cause = f"{node.op} '{node.name}' calls a subgraph that the model does not have"
        elif called and (depth >= _DEEPEST_CALL or len(self.clock) > _LONGEST_CLOCK):
            cause = f"its subgraphs call each other without end, through {node.op} '{node.name}'"
        else:
            return called
        hint, path = "No arena can be planned for it: convert the model again.", self._model.path
        raise RuyiError(cause, hint, path, problems=[Problem("error", cause, hint, path, cause="arena-size")])
