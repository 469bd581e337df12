"""Pairing two graphs that share no provenance, by following their structure and checking their weights.

Names only break ties here: converters give the same generated name to different tensors.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from ruyi.engine.analysis.pairing.alignment import correspond
from ruyi.engine.analysis.pairing.units import (
    Unit,
    clamp_in_range,
    continued_like,
    is_same_step,
    reordering,
    unit_from,
    units_of,
    weight_likeness,
)
from ruyi.engine.graph import Graph
from ruyi.engine.graph.composites import Composite, composites_of
from ruyi.engine.graph.layers import Layer
from ruyi.engine.graph.traits import RECURRENT, RESHAPING

SAME_WEIGHTS = 0.8
"""Twins score 0.98 or more, and separately trained layers rarely 0.5."""
_MOST_TRIED = 256
_MOST_TRIED_REORDERED = 4


class StructureMatcher:
    """Walks the candidate in running order; each unit takes the best free reference unit that reads the same values."""

    def __init__(self, reference: Graph, candidate: Graph, known: Mapping[int, int]) -> None:
        self.pairs = dict(known)
        """Candidate tensor -> reference tensor."""
        self.likenesses: list[float] = []
        """One for each layer of the candidate that has weights; 0 where it found no counterpart."""
        self.inside: set[int] = set()
        """The candidate's tensors inside a paired layer that the mapper, or each model, spells in steps of its own."""
        self.reordered: set[int] = set()
        """The candidate's nodes whose filters each hold their counterpart's weights in another order."""
        self.keeps_names: list[bool] = []
        """For each layer with weights that has a name of the reference: whether that is its counterpart's."""
        self._reference, self._candidate = reference, candidate
        self._taken: set[Unit] = set()
        self._has_cells = any(node.op in RECURRENT for node in reference.nodes)
        theirs, ours = units_of(reference), units_of(candidate)
        self._reference_roots, self._candidate_roots = _roots(theirs), _roots(ours)
        self._maker = {tensor: unit for unit in theirs for layer in unit.chain for tensor in layer.outputs}
        self._readers: dict[int, list[Unit]] = defaultdict(list)
        self._by_weights: dict[tuple[int, ...], list[Unit]] = defaultdict(list)
        self._wholes = {unit_from(reference, each.whole): each for each in composites_of(reference).composites}
        for unit in (*theirs, *self._wholes):
            for root in {self._reference_roots.get(tensor, tensor) for tensor in unit.inputs}:
                self._readers[root].append(unit)
            if unit.filters is not None:
                self._by_weights[unit.filters.shape].append(unit)
        composites, waiting = composites_of(candidate).of_layer, defaultdict[Composite, list[Unit]](list)
        for unit in ours:
            if (composite := composites.get(unit.chain[0].index)) is None:
                self._match(unit)
                continue
            waiting[composite].append(unit)
            if any(layer.index == composite.whole.index for layer in unit.chain):
                self._match_composite(composite, waiting.pop(composite))

    def _match_composite(self, composite: Composite, parts: list[Unit]) -> None:
        """Its parts pair too, unless the other model spells it in another way: like steps then hold other values."""
        whole = unit_from(self._candidate, composite.whole)
        if whole.filters is not None:
            self._match(whole)
            if self._paired(whole):  # A Gemm's product, whose bias a quantizer adds afterwards.
                self.inside.update(tensor for part in composite.parts for tensor in part.outputs)
            return
        twin = self._best(whole, self._reading_the_same(whole))
        theirs = self._wholes.get(twin) if twin else None
        alike = theirs is not None and _steps(theirs.parts) == _steps(composite.parts)
        for part in parts:
            if twin is None or alike or self._named_the_same(part):
                self._match(part)
        if twin is not None and not self._paired(whole):
            self._taken.add(twin)
            self._pair(whole, twin)

    def _paired(self, unit: Unit) -> list[int]:
        return [self.pairs[tensor] for layer in unit.chain for tensor in layer.outputs if tensor in self.pairs]

    def _match(self, unit: Unit) -> None:
        paired = self._paired(unit)
        twin = self._maker.get(paired[0]) if paired else self._best(unit, self._reading_the_same(unit))
        likeness = None if twin is None else weight_likeness(unit, twin)
        if unit.filters is not None and (twin is None or (likeness or 1) < SAME_WEIGHTS):
            free = (
                [] if paired else [other for other in self._by_weights[unit.filters.shape] if other not in self._taken]
            )
            elsewhere = self._best(unit, free[:_MOST_TRIED])
            if elsewhere is not None and (found := weight_likeness(unit, elsewhere) or 0) >= SAME_WEIGHTS:
                twin, likeness = elsewhere, found
            elif self._match_reordered(unit, [twin] if twin else free[:_MOST_TRIED_REORDERED]):
                return
        if twin is None and not paired:
            twin = self._best(unit, self._named_the_same(unit))
        # The products of an unrolled LSTM have their counterparts inside one op.
        is_missed = twin is None and not (self._has_cells and self._has_a_new_shape(unit))
        if unit.filters is not None and (is_missed or likeness is not None):
            self.likenesses.append(likeness or 0.0)
        if twin is not None:
            self._taken.add(twin)
            results = (tensor for layer in unit.chain for tensor in layer.outputs)
            if likeness is not None and (named := self._makers_by_name(results)):
                self.keeps_names.append(any(maker.chain[0].node == twin.chain[0].node for maker in named))
            if not paired:
                self._pair(unit := continued_like(unit, twin), twin)
            if twin.chain[1:] or paired:
                self.inside.update(tensor for layer in unit.chain[:-1] for tensor in layer.outputs)
        elif not paired:
            self._pair_restored(unit)

    def _has_a_new_shape(self, unit: Unit) -> bool:
        return unit.filters is not None and not self._by_weights[unit.filters.shape]

    def _match_reordered(self, unit: Unit, choices: list[Unit]) -> bool:
        """Reordered filters give the same values in other channels, so that layer's result has no counterpart."""
        for twin in choices:
            if order := reordering(unit, twin):
                self.likenesses.append(1.0)
                self._taken.add(twin)
                if order == "weights":
                    self.reordered.add(unit.chain[0].node)
                    if not self._paired(unit):
                        self._pair(unit, twin)
                return True
        return False

    def _pair_restored(self, unit: Unit) -> None:
        """A reshape that gives a paired tensor the name that it has in the reference."""
        source = self.pairs.get(unit.inputs[0]) if unit.kind == "reshape" and unit.inputs else None
        names = [self._candidate.tensors[tensor].name for tensor in unit.outputs]
        if source is not None and names == [self._reference.tensors[source].name]:
            self.pairs[unit.outputs[0]] = source

    def _reading_the_same(self, unit: Unit) -> list[Unit]:
        if unit.passes_values_on:
            # A reshape of other values can have the same shape, so its very input must be paired.
            source = self.pairs.get(unit.inputs[0]) if unit.inputs else None
            readers = [] if source is None else self._readers[self._reference_roots.get(source, source)]
            return [other for other in readers if other.inputs[0] == source]
        sources = [self.pairs.get(self._candidate_roots.get(tensor, tensor)) for tensor in unit.inputs]
        roots = {self._reference_roots.get(source, source) for source in sources if source is not None}
        if not roots:
            return []
        return [
            other
            for other in self._readers[min(roots)]
            if len(other.inputs) == len(unit.inputs)
            and roots <= {self._reference_roots.get(tensor, tensor) for tensor in other.inputs}
        ]

    def _named_the_same(self, unit: Unit) -> list[Unit]:
        return self._makers_by_name(unit.outputs) if unit.filters is None else []

    def _makers_by_name(self, tensors: Iterable[int]) -> list[Unit]:
        names = [self._candidate.tensors[tensor].name for tensor in tensors]
        makers = (self._maker.get(self._reference.names.get(name, -1)) for name in names)
        return [maker for maker in makers if maker is not None]

    def _best(self, unit: Unit, choices: Iterable[Unit]) -> Unit | None:
        def merit(other: Unit) -> tuple[float, bool, bool]:
            alike = unit.filters is None and is_same_step(unit, unit.chain[0], other, other.chain[0])
            return round(weight_likeness(unit, other) or 0, 2), alike, other.chain[-1].name == unit.chain[-1].name

        fitting = [
            other
            for other in choices
            if other not in self._taken and other.kind == unit.kind and self._fit(unit.outputs, other.outputs)
        ]
        return max(fitting, key=merit) if fitting[1:] else next(iter(fitting), None)

    def _fit(self, ours: tuple[int, ...], theirs: tuple[int, ...]) -> bool:
        return len(ours) == len(theirs) and all(
            correspond(self._reference.tensors[other], self._candidate.tensors[one])
            for one, other in zip(ours, theirs, strict=True)
        )

    def _pair(self, unit: Unit, twin: Unit) -> None:
        """From the end. Inside a chain, values agree only back to where one side has folded a step away."""
        ours, theirs = list(unit.chain), list(twin.chain)
        if clamp := clamp_in_range(unit, twin):
            self.pairs.update(zip(unit.outputs, clamp.outputs, strict=True))
            return
        # A batch norm ends in an addition too, but is no bias.
        same_steps = _steps(ours) == _steps(theirs) and all(
            len(one.weights) == len(other.weights) for one, other in zip(ours[1:], theirs[1:], strict=True)
        )
        while ours and theirs:
            if self._fit(ours[-1].outputs, theirs[-1].outputs):
                self.pairs.update(zip(ours[-1].outputs, theirs[-1].outputs, strict=True))
            if not same_steps and ours[-1].op in RESHAPING:
                ours.pop()
            elif not same_steps and theirs[-1].op in RESHAPING:
                theirs.pop()
            elif same_steps or (ours[1:] and theirs[1:] and is_same_step(unit, ours[-1], twin, theirs[-1])):
                del ours[-1], theirs[-1]
            else:
                break


def _steps(layers: Iterable[Layer]) -> list[str]:
    return [layer.op for layer in layers]


def _roots(units: Iterable[Unit]) -> dict[int, int]:
    """Tensor -> the tensor whose values it holds, padded, reshaped or converted."""
    roots: dict[int, int] = {}
    for unit in units:
        if unit.passes_values_on and unit.inputs:
            roots.update(dict.fromkeys(unit.outputs, roots.get(unit.inputs[0], unit.inputs[0])))
    return roots
