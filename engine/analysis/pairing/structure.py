"""Pairing two graphs that share no provenance, by following their structure and checking their weights.

Names only break ties: converters give the same generated name to different tensors.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from ruyi.engine.analysis.pairing.alignment import correspond
from ruyi.engine.analysis.pairing.units import Unit, units_of, weight_likeness
from ruyi.engine.graph import Graph

SAME_WEIGHTS = 0.8
"""Twins score 0.98 or more, and separately trained layers rarely 0.5."""
_MOST_TRIED = 256


class StructureMatcher:
    """Walks the candidate in running order; each unit takes the best free reference unit that reads the same values."""

    def __init__(self, reference: Graph, candidate: Graph, known: Mapping[int, int]) -> None:
        self.pairs = dict(known)
        """Candidate tensor -> reference tensor."""
        self.likenesses: list[float] = []
        """One for each layer of the candidate that has weights; 0 where it found no counterpart."""
        self._reference, self._candidate = reference, candidate
        self._taken: set[Unit] = set()
        theirs, ours = units_of(reference), units_of(candidate)
        self._reference_roots, self._candidate_roots = _roots(theirs), _roots(ours)
        self._maker = {tensor: unit for unit in theirs for layer in unit.chain for tensor in layer.outputs}
        self._readers: dict[int, list[Unit]] = defaultdict(list)
        self._by_weights: dict[tuple[int, ...], list[Unit]] = defaultdict(list)
        for unit in theirs:
            for root in {self._reference_roots.get(tensor, tensor) for tensor in unit.inputs}:
                self._readers[root].append(unit)
            if unit.filters is not None:
                self._by_weights[unit.filters.shape].append(unit)
        for unit in ours:
            self._match(unit)

    def _match(self, unit: Unit) -> None:
        paired = [self.pairs[tensor] for layer in unit.chain for tensor in layer.outputs if tensor in self.pairs]
        twin = self._maker.get(paired[0]) if paired else self._best(unit, self._reading_the_same(unit))
        likeness = None if twin is None else weight_likeness(unit, twin)
        if unit.filters is not None and not paired and (twin is None or (likeness or 1) < SAME_WEIGHTS):
            free = [other for other in self._by_weights[unit.filters.shape] if other not in self._taken]
            elsewhere = self._best(unit, free[:_MOST_TRIED])
            if elsewhere is not None and (found := weight_likeness(unit, elsewhere) or 0) >= SAME_WEIGHTS:
                twin, likeness = elsewhere, found
        if twin is None and not paired:
            twin = self._best(unit, self._named_the_same(unit))
        if unit.filters is not None and (twin is None or likeness is not None):
            self.likenesses.append(likeness or 0.0)
        if twin is not None:
            self._taken.add(twin)
            if not paired:
                self._pair(unit, twin)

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
        names = [self._candidate.tensors[tensor].name for tensor in unit.outputs]
        makers = (self._maker.get(self._reference.names.get(name, -1)) for name in names)
        return [maker for maker in makers if maker is not None and unit.filters is None]

    def _best(self, unit: Unit, choices: Iterable[Unit]) -> Unit | None:
        def merit(other: Unit) -> tuple[float, bool]:
            return round(weight_likeness(unit, other) or 0, 2), other.chain[-1].name == unit.chain[-1].name

        fitting = [
            other
            for other in choices
            if other not in self._taken and other.kind == unit.kind and self._fit(unit.outputs, other.outputs)
        ]
        return max(fitting, key=merit, default=None)

    def _fit(self, ours: tuple[int, ...], theirs: tuple[int, ...]) -> bool:
        return len(ours) == len(theirs) and all(
            correspond(self._reference.tensors[other], self._candidate.tensors[one])
            for one, other in zip(ours, theirs, strict=True)
        )

    def _pair(self, unit: Unit, twin: Unit) -> None:
        # Inside a chain, values agree only if neither side has folded a step away.
        same_steps = [layer.op for layer in unit.chain] == [layer.op for layer in twin.chain]
        for ours, theirs in (
            zip(unit.chain, twin.chain, strict=True) if same_steps else [(unit.chain[-1], twin.chain[-1])]
        ):
            if self._fit(ours.outputs, theirs.outputs):
                self.pairs.update(zip(ours.outputs, theirs.outputs, strict=True))


def _roots(units: Iterable[Unit]) -> dict[int, int]:
    """Tensor -> the tensor whose values it holds, padded, reshaped or converted."""
    roots: dict[int, int] = {}
    for unit in units:
        if unit.passes_values_on and unit.inputs:
            roots.update(dict.fromkeys(unit.outputs, roots.get(unit.inputs[0], unit.inputs[0])))
    return roots
