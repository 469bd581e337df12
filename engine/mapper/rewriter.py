"""How a pass makes a new graph: it takes the nodes in order and emits, merges or drops each, in constant time."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ruyi.engine.graph import OMITTED, Array, Graph, Model, Node, Tensor
from ruyi.engine.graph.validity import validate


@dataclass(frozen=True)
class Keep:
    """What optimizing must leave as it is."""

    tensors: frozenset[str] = frozenset()
    """Names of tensors that must survive with their values."""
    nodes: frozenset[str] = frozenset()
    """Names of nodes, or of their source layers, that are neither dropped nor merged with others."""


NOTHING = Keep()


class Rewriter:
    """Iterating gives the old nodes. Only those that are emitted again reach the new graph."""

    def __init__(self, model: Model, keep: Keep = NOTHING) -> None:
        self._model, self._keep = model, keep
        graph = model.graph
        self.tensors = list(graph.tensors)
        self.outputs = list(graph.outputs)
        self._nodes: list[Node] = []
        self._positions: dict[int, int] = {}
        self._replacements: dict[int, int] = {}
        self._readers = Counter(tensor for node in graph.nodes for tensor in node.inputs)
        self._names = Counter(tensor.name for tensor in graph.tensors)
        self._kept = {index for index, tensor in enumerate(graph.tensors) if tensor.name in keep.tensors}
        self._needed = self._kept | set(graph.outputs)
        self._inputs = frozenset(graph.inputs)

    def __iter__(self) -> Iterator[Node]:
        for node in self._model.graph.nodes:
            yield replace(node, inputs=tuple(self._replacements.get(tensor, tensor) for tensor in node.inputs))

    def is_kept(self, node: Node) -> bool:
        return not self._keep.nodes.isdisjoint((node.name, *node.sources))

    def value(self, tensor: int) -> Array | None:
        """A constant's stored data."""
        if tensor == OMITTED or tensor in self._inputs or tensor in self._positions or self.tensors[tensor].is_variable:
            return None
        return self.tensors[tensor].data

    def producer(self, tensor: int) -> Node | None:
        return self._nodes[self._positions[tensor]] if tensor in self._positions else None

    def sole_producer(self, tensor: int) -> Node | None:
        """The node that writes only this tensor, if it may be merged with the tensor's only reader."""
        node = self.producer(tensor)
        if node is None or len(node.outputs) != 1 or self.is_kept(node):
            return None
        return node if self._readers[tensor] == 1 and tensor not in self._needed else None

    def fresh_name(self, name: str) -> str:
        fresh = name
        while self._names[fresh]:
            self._names[name] += 1
            fresh = f"{name}_{self._names[name] - 1}"
        self._names[fresh] += 1
        return fresh

    def add(self, tensor: Tensor) -> int:
        """A new tensor, under a name that no other has."""
        self.tensors.append(replace(tensor, name=self.fresh_name(tensor.name)))
        return len(self.tensors) - 1

    def constant(self, name: str, data: ArrayLike) -> int:
        array = np.asarray(data, order="C")
        return self.add(Tensor(name, array.shape, array.dtype, data=array))

    def indices(self, node: Node, role: str, values: int | Sequence[int]) -> int:
        """A shape, an axis or the like."""
        return self.constant(f"{node.name}/{role}", np.array(values, np.int32))

    def helper(self, node: Node, role: str, shape: Sequence[int]) -> int:
        """A float tensor inside the node's layer."""
        name = f"{self.tensors[node.outputs[0]].name}/{role}"
        return self.add(Tensor(name, tuple(shape), np.dtype(np.float32), internal=True))

    def disown(self, tensor: int) -> None:
        """The tensor's value has changed, so it stands for nothing in the source any more."""
        old = self.tensors[tensor]
        name = self.fresh_name(f"{old.name}/part")
        self.tensors[tensor] = replace(old, name=name, origin=None, aliases=(), internal=True)

    def emit(self, node: Node) -> None:
        self._positions.update(dict.fromkeys(node.outputs, len(self._nodes)))
        self._nodes.append(node)

    def emit_part(
        self, node: Node, op: str, inputs: Sequence[int], output: int | Sequence[int], /, **attrs: Any
    ) -> int:
        """One of the nodes that `node` is spelt out in. `output` is a tensor, or the shape of a new helper tensor."""
        if not isinstance(output, int):
            output = self.helper(node, op.lower(), output)
        self.emit(Node(op, tuple(inputs), (output,), attrs, node.name, node.sources, node.source_op, node.line))
        return output

    def emit_reshape(self, node: Node, tensor: int, output: int | Sequence[int]) -> int:
        shape = self.tensors[output].shape if isinstance(output, int) else output
        return self.emit_part(node, "RESHAPE", (tensor, self.indices(node, "shape", shape)), output)

    def emit_split(self, node: Node, tensor: int, count: int) -> tuple[int, ...]:
        """Equal parts along the last axis."""
        if count == 1:
            return (tensor,)
        *leading, length = self.tensors[tensor].shape
        parts = tuple(self.helper(node, "split", (*leading, length // count)) for _ in range(count))
        inputs = (self.indices(node, "axis", len(leading)), tensor)
        self.emit(replace(node, op="SPLIT", inputs=inputs, outputs=parts, attrs={"num_splits": count}, version=1))
        return parts

    def change(self, emitted: Node, **changes: Any) -> None:
        """Alter a node where it stands."""
        position = self._positions[emitted.outputs[0]]
        self._nodes[position] = changed = replace(emitted, **changes)
        for tensor in emitted.outputs:
            del self._positions[tensor]
        self._positions.update(dict.fromkeys(changed.outputs, position))

    def merge(self, producer: Node, node: Node, **changes: Any) -> None:
        """Let an emitted node do the work of `node` too, and write its output."""
        self.change(producer, outputs=node.outputs, sources=joined_sources(producer, node), **changes)

    def read_instead(self, old: int, new: int) -> None:
        """Record that a node now reads `new` where it read `old`."""
        self._readers[old] -= 1
        self._readers[new] += 1
        if not self._readers[old] and old not in self._needed and (unread := self.producer(old)):
            self._readers[new] -= unread.inputs.count(new)

    def bypass(self, node: Node, equal: int) -> bool:
        """Drop a node whose output equals the tensor `equal`, unless the output has to stay."""
        output = node.outputs[0]
        if output in self._needed:
            producer = self.sole_producer(equal) if equal in node.inputs else None
            if producer:
                self.merge(producer, node)
            return producer is not None
        self._replacements[output] = equal
        self._readers[equal] += self._readers[output] - node.inputs.count(equal)
        return True

    def finish(self) -> Model:
        """The new model, validated, without the nodes and tensors that nothing needs."""
        graph = self._model.graph
        used = {*self.outputs, *self._kept}
        nodes = []
        for node in reversed(self._nodes):
            if not node.outputs or not used.isdisjoint(node.outputs) or self.is_kept(node):
                nodes.append(node)
                used.update(node.inputs, node.outputs, node.intermediates)
        order = sorted((used | self._inputs) - {OMITTED})
        places = {OMITTED: OMITTED} | {old: new for new, old in enumerate(order)}

        def moved(tensors: Sequence[int]) -> tuple[int, ...]:
            return tuple(places[tensor] for tensor in tensors)

        renumbered = tuple(node.renumbered(places) for node in reversed(nodes))
        tensors = tuple(self.tensors[tensor] for tensor in order)
        rewritten = Graph(tensors, renumbered, moved(graph.inputs), moved(self.outputs), graph.name)
        return validate(self._model.with_graph(rewritten))


Rule = Callable[[Rewriter, Node], bool]
"""Deals with the node and says so, or does nothing and returns False."""


def rewrite(model: Model, keep: Keep, *rules: Rule) -> Model:
    """Offer each float node that may change to the rules in turn."""
    graph = Rewriter(model, keep)
    for node in graph:
        ends = (graph.tensors[tensor] for tensor in (*node.inputs, *node.outputs) if tensor != OMITTED)
        free = node.inputs and node.outputs and not graph.is_kept(node) and not any(end.quantization for end in ends)
        if not (free and any(rule(graph, node) for rule in rules)):
            graph.emit(node)
    return graph.finish()


def joined_sources(first: Node, second: Node) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*(first.sources or (first.name,)), *(second.sources or (second.name,)))))
