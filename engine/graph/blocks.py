"""A transformer's blocks, found by their wiring: an attention with its projections, and an MLP."""

from dataclasses import dataclass
from functools import lru_cache

from ruyi.engine.graph.composites import composites_of
from ruyi.engine.graph.layers import Layer, layers_of
from ruyi.engine.graph.model import Graph
from ruyi.engine.graph.traits import CLAMPS, WEIGHTED
from ruyi.engine.support.names import shared_scope

_ACTIVATIONS = frozenset({*CLAMPS, "APPROXIMATE_GELU", "GELU", "HARD_SWISH", "QUICK_GELU", "SILU"})
_MOST_LAYERS = 96


@dataclass(frozen=True)
class Block:
    title: str
    name: str
    """The scope that its projections share, or else the last one's name."""
    layers: tuple[int, ...]


@lru_cache(maxsize=8)
def blocks_of(graph: Graph) -> tuple[Block, ...]:
    """Each ends in a projection, and starts at the projections before that one."""
    wiring, blocks, taken = _Wiring(graph), [], set[int]()
    for last in wiring.steps:
        if last.op not in WEIGHTED or not (members := wiring.leading_to(last)):
            continue
        ops, firsts = {step.op for step in members}, [step for step in members[1:] if step.op in WEIGHTED]
        fused = any(graph.nodes[step.node].attrs.get("fused_activation_function") in CLAMPS for step in firsts)
        is_mlp = ops & WEIGHTED.keys() == {"FULLY_CONNECTED"} and (fused or not ops.isdisjoint(_ACTIVATIONS))
        if not firsts or not ("ATTENTION" in ops or (is_mlp and len({step.inputs for step in firsts}) == 1)):
            continue
        layers = wiring.parts([*members, *wiring.bias_of(last)])
        if taken.isdisjoint(layers):
            taken.update(layers)
            scope = shared_scope([step.name for step in (last, *firsts)])
            blocks.append(Block("Attention" if "ATTENTION" in ops else "MLP", scope or last.name, layers))
    return tuple(blocks)


class _Wiring:
    """The graph with each composite as one step."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._composites = graph, composites_of(graph)
        wholes = {index: each.whole for index, each in self._composites.of_layer.items()}
        self.steps = list(dict.fromkeys(wholes.get(layer.index, layer) for layer in layers_of(graph).layers))
        self._maker = {tensor: step for step in self.steps for tensor in step.outputs}
        self._readers: dict[int, set[Layer]] = {}
        for step in self.steps:
            for tensor in step.inputs if step.op != "DYNAMIC_QUANTIZE" else ():
                self._readers.setdefault(tensor, set()).add(step)

    def leading_to(self, last: Layer) -> list[Layer]:
        """Last first: the steps that serve only this one, back to those with weights. Empty if they are many."""
        members, waiting = [last], set(last.inputs)
        while made := [self._maker[tensor] for tensor in waiting if tensor in self._maker]:
            step = max(made, key=lambda each: each.index)
            waiting -= {*step.outputs}
            if all(self._readers.get(t, set()) <= {*members} and t not in self._graph.outputs for t in step.outputs):
                members.append(step)
                waiting.update(() if step.op in WEIGHTED else step.inputs)
            if len(members) > _MOST_LAYERS:
                return []
        return members

    def bias_of(self, step: Layer) -> list[Layer]:
        readers = [reader for tensor in step.outputs for reader in self._readers.get(tensor, ())]
        return readers if len(readers) == 1 and readers[0].op == "ADD" and readers[0].inputs == step.outputs else []

    def parts(self, steps: list[Layer]) -> tuple[int, ...]:
        """The file's layers, with a quantizer that the projections share."""
        read = {step.inputs for step in steps if step.op in WEIGHTED}
        shared = [step for step in self.steps if step.op == "DYNAMIC_QUANTIZE" and step.inputs in read]
        wholes = {step.index for step in (*steps, *shared)}
        parts = (index for index, each in self._composites.of_layer.items() if each.whole.index in wholes)
        return tuple(sorted(wholes.union(parts)))
