"""Running a model at other input sizes than it was read for, while every node and tensor keeps its index.

The file is translated again for the new sizes. Nearly always that gives the same nodes with other constants, and those
are patched in. Where it gives other nodes, as when a length of 1 saves a transpose, one node runs them all.
"""

import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ruyi.engine.graph import OMITTED, Array, Graph, Model, Node, Shape, Tensor
from ruyi.engine.graph.sizes import OpenSizes, Sizing, Variant
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.ops.builtin.onnx.table import DEFERRED, Computation
from ruyi.engine.support.errors import RuyiError

_MOST_KEPT = 256
_LOCK = threading.Lock()


def _mismatch() -> RuyiError:
    return RuyiError("this form of the model runs only at the sizes that it shows", "Give samples of one size.")


@dataclass(frozen=True)
class _Substitute:
    """What a DEFERRED node runs in place of its own op. An output that `model` does not give is left empty."""

    model: Model
    places: Sequence[int | None]

    def prepare(self, profile: str) -> Computation:
        interpreter = Interpreter(self.model, profile)

        def compute(inputs: Sequence[Array | None]) -> list[Array]:
            results = interpreter.run([np.asarray(x) for x in inputs]).outputs if self.model.outputs else []
            return [np.zeros(0, bool) if place is None else results[place].raw for place in self.places]

        return compute


@dataclass(frozen=True, eq=False)
class _Patch:
    """By index in the graph as it was read."""

    read: Graph
    tensors: dict[int, Tensor] = field(default_factory=dict)
    nodes: dict[int, Node] = field(default_factory=dict)

    def __call__(self, model: Model) -> Model:
        if model.graph is not self.read:
            return model.with_graph(_carried_over(self.read, self, model.graph))
        tensors = tuple(self.tensors.get(index, tensor) for index, tensor in enumerate(self.read.tensors))
        nodes = tuple(self.nodes.get(index, node) for index, node in enumerate(self.read.nodes))
        return model.with_graph(replace(self.read, tensors=tensors, nodes=nodes))


def _is_landmark(tensor: Tensor) -> bool:
    """It has a name of the file's, and so the same meaning at any size."""
    return tensor.data is None and not (tensor.internal and "/part" in tensor.name)


def _same_values(one: Any, other: Any) -> bool:
    if not isinstance(one, np.ndarray):
        return bool(one == other)
    return one.__array_interface__ == getattr(other, "__array_interface__", None) or bool(np.array_equal(one, other))


class _Differ:
    def __init__(self, old: Graph, new: Graph) -> None:
        self._old, self._new, self._patch = old, new, _Patch(old)
        self._old_names, self._new_names = (
            {tensor.name: index for index, tensor in enumerate(graph.tensors) if _is_landmark(tensor)}
            for graph in (old, new)
        )
        self._matched: dict[int, int] = {}
        self._substituted: set[int] = set()

    def patch(self) -> _Patch:
        old, new = self._old, self._new
        for one, other in zip((*old.inputs, *old.outputs), (*new.inputs, *new.outputs), strict=True):
            if one not in old.producers:
                if other in new.producers:
                    raise _mismatch()
                self._take(one, other)
        for index, node in enumerate(old.nodes):
            names = [old.tensors[tensor].name for tensor in node.outputs if _is_landmark(old.tensors[tensor])]
            if names and not self._matches(index, names[0]):
                self._substitute(index)
        for index in range(len(old.nodes)):
            if index not in self._matched and index not in self._substituted:
                self._substitute(index)
        return self._patch

    def _matches(self, index: int, name: str) -> bool:
        """Whether the node, and those before it as far as the landmarks, are the other graph's."""
        old, new, nodes, tensors = self._old, self._new, dict[int, int](), dict[int, int]()
        waiting = [(index, new.producers.get(self._new_names.get(name, OMITTED)))]
        while waiting:
            one, other = waiting.pop()
            if other is None or one in self._substituted or nodes.get(one, self._matched.get(one, other)) != other:
                return False
            if one in nodes or one in self._matched:
                continue
            nodes[one] = other
            ours, theirs = old.nodes[one], new.nodes[other]
            if (ours.op, len(ours.inputs), len(ours.outputs)) != (theirs.op, len(theirs.inputs), len(theirs.outputs)):
                return False
            for a, b in zip(ours.inputs + ours.outputs, theirs.inputs + theirs.outputs, strict=True):
                if a == b == OMITTED:
                    continue
                if OMITTED in (a, b) or not _alike(old.tensors[a], new.tensors[b]) or tensors.setdefault(a, b) != b:
                    return False
                if a in ours.inputs and a in old.producers and not _is_landmark(old.tensors[a]):
                    waiting.append((old.producers[a], new.producers.get(b)))
        self._matched |= nodes
        for one, other in nodes.items():
            if _changed_attributes(old.nodes[one], new.nodes[other]):
                self._patch.nodes[one] = replace(old.nodes[one], attrs=new.nodes[other].attrs)
        for one, other in tensors.items():
            self._take(one, other)
        return True

    def _take(self, one: int, other: int) -> None:
        ours, theirs = self._old.tensors[one], self._new.tensors[other]
        if ours.shape != theirs.shape or not _same_values(ours.data, theirs.data):
            self._patch.tensors[one] = replace(theirs, name=ours.name)

    def _substitute(self, index: int) -> None:
        old, new, node = self._old, self._new, self._old.nodes[index]
        wanted: list[int] = []
        places: list[int | None] = []
        for place in node.outputs:
            tensor = old.tensors[place]
            found = self._new_names.get(tensor.name) if _is_landmark(tensor) else None
            if found is None and place in old.outputs:
                found = new.outputs[old.outputs.index(place)]
            places.append(None if found is None else len(wanted))
            if found is None:
                self._patch.tensors[place] = replace(tensor, shape=(0,), source_axes=None)
                continue
            wanted.append(found)
            shape = new.tensors[found].source_shape
            if len(shape) != len(tensor.shape):
                tensor = replace(tensor, source_axes=None)
            self._patch.tensors[place] = replace(tensor.with_source_shape(shape), is_open=new.tensors[found].is_open)
        part = self._part(wanted, index)
        inputs = tuple(self._old_names[tensor.name] for tensor in part.inputs)
        self._patch.nodes[index] = replace(
            node, op=DEFERRED, inputs=inputs, attrs={"computation": _Substitute(part, places)}, custom_options=None
        )
        self._substituted.add(index)

    def _part(self, wanted: Sequence[int], before: int) -> Model:
        """What the new graph computes these from, back to landmarks that the old one has by that node."""
        old, new = self._old, self._new
        nodes, sources, waiting = set[int](), set[int](), list(wanted)
        while waiting:
            tensor = waiting.pop()
            known = self._old_names.get(new.tensors[tensor].name) if _is_landmark(new.tensors[tensor]) else None
            if known is not None and old.producers.get(known, -1) < before:
                sources.add(tensor)
            elif tensor in new.producers and new.producers[tensor] not in nodes:
                nodes.add(new.producers[tensor])
                waiting += set(new.nodes[new.producers[tensor]].inputs) - {OMITTED}
        kept = [new.nodes[index] for index in sorted(nodes)]
        sources -= {tensor for node in kept for tensor in node.outputs}
        used = sorted({*wanted, *(t for node in kept for t in (*node.inputs, *node.outputs))} - {OMITTED})
        places = {OMITTED: OMITTED} | {tensor: place for place, tensor in enumerate(used)}
        inputs, outputs = (tuple(places[tensor] for tensor in ends) for ends in (sorted(sources), wanted))
        tensors = tuple(self._shared(new.tensors[tensor]) for tensor in used)
        return Model((Graph(tensors, tuple(node.renumbered(places) for node in kept), inputs, outputs),), "onnx")

    def _shared(self, tensor: Tensor) -> Tensor:
        """Weights are held once, however many sizes there are."""
        place = self._old.names.get(tensor.name)
        data = None if place is None or tensor.data is None else self._old.tensors[place].data
        same = data is not None and data.dtype == tensor.dtype and _same_values(data, tensor.data)
        return replace(tensor, data=data) if same else tensor


def _alike(one: Tensor, other: Tensor) -> bool:
    kinds = [(t.dtype, t.data is None, _is_landmark(t) and (t.name, t.source_axes)) for t in (one, other)]
    return kinds[0] == kinds[1]


def _changed_attributes(one: Node, other: Node) -> list[str]:
    keys = one.attrs.keys() | other.attrs.keys()
    return [key for key in keys if not _same_values(one.attrs.get(key), other.attrs.get(key))]


def _same_node(node: Node, read: Graph, graph: Graph) -> int:
    """A node that absorbs the next one writes another tensor, but keeps its name."""
    place = graph.producers.get(graph.names.get(read.tensors[node.outputs[0]].name, OMITTED))
    if place is not None and graph.nodes[place].op == node.op:
        return place
    named = [place for place, other in enumerate(graph.nodes) if (other.name, other.op) == (node.name, node.op)]
    if len(named) != 1:
        raise _mismatch()
    return named[0]


def _carried_over(read: Graph, patch: _Patch, graph: Graph) -> Graph:
    """The patch on a graph that was changed after reading, provided that the changes leave what it touches alone."""
    places = {tensor.name: index for index, tensor in enumerate(graph.tensors)}
    known = {tensor.name for tensor in read.tensors}
    # What a change has added takes its shape from the run.
    tensors = [
        t if t.name in known or t.data is not None else replace(t, shape=(), is_open=True) for t in graph.tensors
    ]
    nodes = list(graph.nodes)

    def counterpart(index: int) -> int:
        if read.tensors[index].name not in places:
            raise _mismatch()
        return places[read.tensors[index].name]

    def shape(index: int) -> Shape:
        return patch.tensors.get(index, read.tensors[index]).shape

    # A pass may have dropped a node that does nothing at the graph's own sizes.
    idle = set[int]()
    for node in (node for node in read.nodes if node.inputs and node.inputs[0] != OMITTED):
        source, result = node.inputs[0], node.outputs[0]
        if read.tensors[source].shape != read.tensors[result].shape:
            continue
        if shape(source) == shape(result):
            idle.update(node.inputs[1:] if node.op == "RESHAPE" else ())
        else:
            _same_node(node, read, graph)
    for index, new in patch.tensors.items():
        if (new.data is None or index in idle) and new.name not in places:
            continue
        own = tensors[counterpart(index)]
        if not _same_values(own.data, read.tensors[index].data) or own.shape != read.tensors[index].shape:
            raise _mismatch()
        tensors[counterpart(index)] = replace(own, shape=new.shape, data=new.data, source_axes=new.source_axes)
    for index, node in patch.nodes.items():
        old = read.nodes[index]
        place, changed = _same_node(old, read, graph), _changed_attributes(old, node)
        if set(changed) & set(_changed_attributes(old, nodes[place])):
            raise _mismatch()
        if node.op == old.op:
            kept = {key: value for key, value in nodes[place].attrs.items() if key not in changed}
            nodes[place] = replace(
                nodes[place], attrs=kept | {key: node.attrs[key] for key in node.attrs.keys() & changed}
            )
            continue
        ends = [tensor for tensor in (*old.inputs, *node.inputs, *old.outputs) if tensor != OMITTED]
        if _changed_attributes(old, nodes[place]) or any(
            graph.tensors[counterpart(t)] is not read.tensors[t] for t in ends
        ):
            raise _mismatch()
        nodes[place] = replace(node, inputs=tuple(map(counterpart, node.inputs)), outputs=nodes[place].outputs)
    return replace(graph, tensors=tuple(tensors), nodes=tuple(nodes))


@dataclass(frozen=True, eq=False)
class OnnxSizes(OpenSizes[Model]):
    graph: Graph
    """As it was read."""
    reader: Callable[[Sizing], Model]
    _patches: dict[Hashable, _Patch] = field(default_factory=dict, repr=False)

    def read(self, sizing: Sizing) -> Model:
        return self.reader(sizing)

    def for_inputs(self, inputs: Mapping[str, Array]) -> Variant[Model] | None:
        shapes = {name: array.shape for name, array in inputs.items() if name in self.declared}
        values = {name: int(inputs[name].item()) for name in self.sizing.values if name in inputs}
        own = {self.graph.tensors[index].name: self.graph.tensors[index].source_shape for index in self.graph.inputs}
        if shapes.items() <= own.items() and values.items() <= self.sizing.values.items():
            return None
        key = (*shapes.items(), *values.items())
        with _LOCK:  # Weights that a translation converts are held once more meanwhile.
            if key not in self._patches:
                if len(self._patches) >= _MOST_KEPT:
                    del self._patches[next(iter(self._patches))]
                model = self.read(Sizing(self.sizing.fixed, own | shapes, values))
                if errors := [problem for problem in model.problems if problem.severity == "error"]:
                    raise RuyiError.from_problems("the model cannot run", errors, model.path)
                self._patches[key] = _Differ(self.graph, model.graph).patch()
            return self._patches[key]

    def for_tensors(self, shapes: Mapping[str, Shape], likely: Variant[Model] | None) -> Variant[Model] | None:
        graph = self.graph
        known = ((graph.names.get(name), shape) for name, shape in shapes.items())
        wanted = {index: shape for index, shape in known if index is not None and not graph.tensors[index].is_open}
        for patch in (likely, None, *self._patches.values()):
            changed = patch.tensors if isinstance(patch, _Patch) else {}
            if all(changed.get(index, graph.tensors[index]).shape == shape for index, shape in wanted.items()):
                return patch
        return likely
