"""Which tensor of the candidate stands for which of the reference."""

import statistics
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ruyi.engine.analysis.pairing.alignment import correspond
from ruyi.engine.analysis.pairing.structure import SAME_WEIGHTS, StructureMatcher
from ruyi.engine.formats.nnie.naming import comparable
from ruyi.engine.formats.translation.emitter import INVALID_LAYER
from ruyi.engine.graph import Graph, Node
from ruyi.engine.graph.composites import composites_of
from ruyi.engine.graph.curves import limits_of
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.graph.traits import CLAMPS, CONVERSIONS, PROBABILITIES, SELF_QUANTIZING

_ONNX_PRODUCTS = SELF_QUANTIZING | {"Conv", "Gemm", "MatMul", "QLinearConv", "QLinearMatMul"}


@dataclass(frozen=True)
class TensorPair:
    reference: int
    candidate: int
    by: str
    """`provenance`, `structure`, `name` or `position`."""


@dataclass(frozen=True, eq=False)
class Pairing:
    pairs: tuple[TensorPair, ...]
    """In the candidate's running order."""
    unpaired_reference: tuple[int, ...]
    unpaired_candidate: tuple[int, ...]
    """Neither has the steps of a layer that is paired as a whole."""
    weight_likeness: float | None = None
    """The median over the candidate's layers: 1 for the same weights. None where there are none to hold together."""
    reordered: frozenset[int] = frozenset()
    """The candidate's nodes whose filters each hold their counterpart's weights in another order."""

    @property
    def related(self) -> bool:
        """When they are not, only inputs and outputs are paired."""
        return self.weight_likeness is None or self.weight_likeness >= SAME_WEIGHTS

    @cached_property
    def reference_of(self) -> Mapping[int, int]:
        return {pair.candidate: pair.reference for pair in self.pairs}

    @cached_property
    def candidate_of(self) -> Mapping[int, int]:
        return {pair.reference: pair.candidate for pair in self.pairs}


def visible_tensors(graph: Graph) -> list[int]:
    """What a user can compare: the inputs, and each layer's outputs. A dump's graph has only tensors."""
    if not graph.nodes:
        return list(range(len(graph.tensors)))
    outputs = [tensor for layer in layers_of(graph).layers for tensor in layer.outputs]
    return [tensor for tensor in (*graph.inputs, *outputs) if graph.tensors[tensor].storage != "RESOURCE"]


def has_guesses(graph: Graph) -> bool:
    """Layers did not fit the shapes that were guessed after an unknown op, so nothing follows from its shapes."""
    return any(node.op == INVALID_LAYER for node in graph.nodes)


def pair_graphs(reference: Graph, candidate: Graph) -> Pairing:
    theirs, ours = visible_tensors(reference), visible_tensors(candidate)
    found = _Found(reference, candidate)
    likeness, inside, reordered = None, set[int](), set[int]()
    if reference is candidate:
        found.add("provenance", zip(ours, ours, strict=True))
    elif not reference.nodes or not candidate.nodes:
        found.add("name", _by_name(reference, candidate, theirs, ours))
        found.add("position", _in_order(found, theirs, ours))
    else:
        found.add_ends(reference.inputs, candidate.inputs)
        found.add("provenance", _by_provenance(reference, candidate, theirs, ours))
        matcher = found.matched()
        if kept := _kept_names(found, matcher, theirs, ours):
            found.add("name", kept)
            matcher = found.matched()
        found.add("structure", (pair for pair in matcher.pairs.items() if not found.lacks_its_scale(*pair)))
        likeness = statistics.median(matcher.likenesses) if matcher.likenesses else None
        are_unlike = likeness is not None and likeness < SAME_WEIGHTS
        if are_unlike and (has_guesses(reference) or has_guesses(candidate)):
            likeness, are_unlike = None, False
        if are_unlike:
            found = _Found(reference, candidate)
            found.add_ends(reference.inputs, candidate.inputs)
        else:
            inside, reordered = matcher.inside, matcher.reordered
            found.add("structure", list(_before_idle_clamps(found)))
        added = added_activations(reference, candidate, {one: pair.reference for one, pair in found.pairs.items()})
        found.add_ends(reference.outputs, [output for output in candidate.outputs if output not in added])
    pairs = tuple(found.pairs[tensor] for tensor in ours if tensor in found.pairs)
    used = {pair.reference for pair in pairs}
    unpaired = _unpaired(reference, theirs, used), _unpaired(candidate, ours, found.pairs.keys() | inside)
    return Pairing(pairs, *unpaired, likeness, frozenset(reordered))


def added_activations(reference: Graph, candidate: Graph, reference_of: Mapping[int, int]) -> dict[int, Node]:
    """By output: a last softmax or sigmoid that reads what the reference gives as it is."""
    found = {}
    for output in (output for output in candidate.outputs if output not in reference_of):
        layers = layers_of(candidate).of_tensor
        layer = layers.get(output)
        while layer is not None and layer.op in CONVERSIONS and layer.inputs:
            layer = layers.get(layer.inputs[0])
        read = reference_of.get(layer.inputs[0]) if layer and layer.op in PROBABILITIES and layer.inputs else None
        if layer is not None and read in reference.outputs and read not in map(reference_of.get, candidate.outputs):
            found[output] = candidate.nodes[layer.node]
    return found


def _unpaired(graph: Graph, tensors: list[int], paired: Container[int]) -> tuple[int, ...]:
    steps = {
        tensor
        for each in composites_of(graph).composites
        if each.whole.op == "DYNAMIC_QUANTIZE" or each.whole.outputs[0] in paired
        for part in each.parts
        for tensor in part.outputs
    }
    return tuple(tensor for tensor in tensors if tensor not in paired and tensor not in steps)


class _Found:
    """The pairs so far. The first claim on a candidate tensor stands."""

    def __init__(self, reference: Graph, candidate: Graph) -> None:
        self.reference, self.candidate = reference, candidate
        self.pairs: dict[int, TensorPair] = {}
        self.used: set[int] = set()

    def fits(self, ours: int, theirs: int) -> bool:
        return correspond(self.reference.tensors[theirs], self.candidate.tensors[ours])

    def matched(self) -> StructureMatcher:
        known = {one: pair.reference for one, pair in self.pairs.items()}
        return StructureMatcher(self.reference, self.candidate, known)

    def lacks_its_scale(self, ours: int, theirs: int) -> bool:
        """Integers that are scaled only later, as an integer product's are, cannot be held against real values."""
        one, other = self.candidate.tensors[ours], self.reference.tensors[theirs]
        is_bare = one.dtype.kind in "iu" and one.quantization is None and ours not in self.candidate.outputs
        return is_bare and other.dtype.kind == "f"

    def add(self, by: str, claims: Iterable[tuple[int, int]]) -> None:
        for ours, theirs in claims:
            if ours not in self.pairs and self.fits(ours, theirs):
                self.pairs[ours] = TensorPair(theirs, ours, by)
                self.used.add(theirs)

    def add_ends(self, theirs: Sequence[int], ours: Sequence[int]) -> None:
        """Graph inputs or outputs, which converters reorder."""
        self.add("name", _by_name(self.reference, self.candidate, theirs, ours))
        for one in ours:
            self.add("position", ((one, other) for other in theirs if other not in self.used))


def _kept_names(found: _Found, matcher: StructureMatcher, theirs: list[int], ours: list[int]) -> list[tuple[int, int]]:
    """An ONNX optimizer fuses layers in ways that the structure cannot follow, but keeps the names of their results.

    Empty where the structure gives the same, or where the weights show that names mean something else in each file.
    """
    graphs = found.reference, found.candidate
    are_onnx = all(any(node.source_op in _ONNX_PRODUCTS for node in graph.nodes) for graph in graphs)
    if not (are_onnx and matcher.keeps_names and all(matcher.keeps_names)):
        return []
    named = {found.reference.tensors[index].name: index for index in theirs}
    # Codes may stand for the result of a clamp that has been left to their range.
    real = ((index, tensor.name) for index in ours if (tensor := found.candidate.tensors[index]).dtype.kind == "f")
    kept = [(index, named[name]) for index, name in real if name in named and found.fits(index, named[name])]
    return kept if any(matcher.pairs.get(index) != other for index, other in kept) else []


def _before_idle_clamps(found: _Found) -> Iterable[tuple[int, int]]:
    """A tensor whose range leaves its clamp nothing to do holds that clamp's values, as in a folded hard sigmoid."""
    graph = found.candidate
    for layer in layers_of(graph).layers:
        if layer.op in CLAMPS and len(layer.inputs) == 1 and (pair := found.pairs.get(layer.outputs[0])):
            (low, high), (least, most) = limits_of(graph.tensors[layer.inputs[0]]), CLAMPS[layer.op]
            if graph.tensors[layer.inputs[0]].quantization and least <= low and high <= most * 1.001:
                yield layer.inputs[0], pair.reference


def _by_provenance(reference: Graph, candidate: Graph, theirs: list[int], ours: list[int]) -> Iterable[tuple[int, int]]:
    """One was mapped from the other, or both from one source."""
    by_origin = {origin: index for index in theirs if (origin := reference.tensors[index].origin)}
    for index in ours:
        tensor = candidate.tensors[index]
        if (source := tensor.origin or tensor.name) in by_origin:
            yield index, by_origin[source]
        elif tensor.origin and tensor.origin in reference.names:
            yield index, reference.names[tensor.origin]


def _by_name(
    reference: Graph, candidate: Graph, theirs: Sequence[int], ours: Sequence[int]
) -> Iterable[tuple[int, int]]:
    for spelling in (str, comparable):
        named = {spelling(reference.tensors[index].name): index for index in theirs}
        for index in ours:
            if (name := spelling(candidate.tensors[index].name)) in named:
                yield index, named[name]


def _in_order(found: _Found, theirs: list[int], ours: list[int]) -> Iterable[tuple[int, int]]:
    """Numbered dumps: each takes the next free tensor of its shape. Not tried once names have proved meaningful."""
    if len(found.pairs) > min(len(theirs), len(ours)) / 2:
        return
    start = 0
    for one in ours:
        if one in found.pairs:
            start = theirs.index(found.pairs[one].reference) + 1
            continue
        for position in range(start, len(theirs)):
            if theirs[position] not in found.used and found.fits(one, theirs[position]):
                yield one, theirs[position]
                start = position + 1
                break
