"""Running a candidate with parts of it given the reference's values or precision.

Whatever is not named runs on the candidate's own kernels. So the run needs nothing but a pairing, and shows faults that
no rule knows.
"""

import threading
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from ruyi.engine.analysis.comparison.metrics import as_stored
from ruyi.engine.analysis.pair import Pair
from ruyi.engine.analysis.pairing.alignment import aligned
from ruyi.engine.analysis.sensitivity.unrounded import Unrounded, rectified
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.graph import Array, Tensor
from ruyi.engine.graph.spans import inherits_codes, span_to
from ruyi.engine.graph.traits import CONVERSIONS, MOVING
from ruyi.engine.interpreter import Trace
from ruyi.engine.interpreter.interpreter import program_of
from ruyi.engine.runners import InterpreterRunner
from ruyi.engine.support.errors import RuyiError

_HANDING_ON = MOVING | CONVERSIONS


@dataclass(frozen=True)
class _Counterpart:
    """How the reference computes one of the candidate's tensors."""

    tensor: int
    nodes: tuple[int, ...]
    sources: Mapping[int, int]
    """What those nodes read -> the candidate's tensor for it."""
    written: frozenset[int] = frozenset()


@dataclass
class _Step:
    """Nodes of the candidate."""

    nodes: list[int] = field(default_factory=list)
    in_float: bool = False
    read: set[int] = field(default_factory=set)
    """What the nodes take from earlier steps."""
    written: set[int] = field(default_factory=set)
    needed: frozenset[int] = frozenset()
    """Those of them that later steps or the result read."""


@dataclass
class _Replacement:
    """Tensors that the reference computes in one run."""

    untouched: bool
    """No error has reached them, so that the reference's own run has them."""
    places: dict[int, int] = field(default_factory=dict)
    """The reference's tensor for each."""
    nodes: set[int] = field(default_factory=set)
    """The reference's."""
    given: dict[int, int] = field(default_factory=dict)
    """What those nodes take from earlier steps -> the candidate's tensor for it."""
    computed: set[int] = field(default_factory=set)
    needed: frozenset[int] = frozenset()

    def take(self, tensor: int, counterpart: _Counterpart) -> bool:
        """Not where a tensor of the reference would have two values in the run."""
        given = {place: source for place, source in counterpart.sources.items() if source not in self.places}
        clashes = (place in self.computed or self.given.get(place, own) != own for place, own in given.items())
        if self.places and ((given and any(clashes)) or not self.given.keys().isdisjoint(counterpart.written)):
            return False
        self.places[tensor] = counterpart.tensor
        self.nodes.update(counterpart.nodes)
        self.given |= given
        self.computed |= counterpart.written
        return True


_AnyStep = _Step | _Replacement


@dataclass
class _Values:
    """Of one run, by the candidate's tensors."""

    stored: dict[int, Array] = field(default_factory=dict)
    real: dict[int, Array] = field(default_factory=dict)
    """Of quantized tensors that are not rounded."""
    theirs: dict[int, Array] = field(default_factory=dict)
    """Of replaced tensors, as the reference stores them."""


class Mixer:
    """Prepares once for a candidate, or for a repaired one whose tensors keep their indices."""

    def __init__(
        self, pair: Pair, candidate: InterpreterRunner, unrounded: Unrounded | None = None, like: "Mixer | None" = None
    ) -> None:
        """`unrounded` is the candidate's, if there is one already. `like` is another thread's mixer for the models."""
        self._like, self._given = like, unrounded
        self._pair, self._candidate = pair, candidate
        self._graph, self._reference = candidate.model.graph, pair.reference.simulation
        self._inputs: dict[Stimulus, dict[int, Array]] = like._inputs if like else {}
        self._plans: dict[Hashable, tuple[list[_AnyStep], set[int]]] = like._plans if like else {}
        self._planning: threading.Lock = like._planning if like else threading.Lock()

    def with_pair(self, pair: Pair) -> "Mixer":
        """For the thread that has this fresh copy of the pair."""
        return Mixer(pair, self._candidate.fresh(), like=self)

    @cached_property
    def counterparts(self) -> dict[int, _Counterpart]:
        """In running order: the tensors that can be replaced."""
        if self._like is not None:
            return self._like.counterparts
        pairing, theirs, producers = self._pair.pairing, self._reference.model.graph, self._graph.producers
        known: dict[int, int] = {}
        found = {}
        for tensor in sorted(pairing.reference_of, key=lambda index: producers.get(index, -1)):
            place = pairing.reference_of[tensor]
            if place in known or place in theirs.inputs:
                found[tensor] = _Counterpart(place, (), {place: known[place]} if place in known else {})
            elif span := span_to(theirs, place, known):
                written = frozenset(output for index in span.nodes for output in theirs.nodes[index].outputs)
                found[tensor] = _Counterpart(place, span.nodes, {at: known[at] for at in span.sources}, written)
            known[place] = tensor
        return found

    @cached_property
    def _unrounded(self) -> Unrounded:
        known = self._like._unrounded if self._like else self._given
        return known.fresh() if known else Unrounded(self._candidate)

    def run(
        self, stimulus: Stimulus, reference: Trace, replaced: Collection[int], unrounded: Collection[int]
    ) -> dict[int, Array]:
        """From a sample and the reference's run of it: the real values of the result, by the reference's tensors.

        The reference computes the `replaced` tensors, and the `unrounded` ones stay in float.
        """
        pairing, graph = self._pair.pairing, self._graph
        theirs = [*self._reference.model.graph.outputs, *self._pair.meter.tensors]
        wanted = {pairing.candidate_of[tensor] for tensor in theirs if tensor in pairing.candidate_of}
        wanted |= set(graph.outputs) & pairing.reference_of.keys()
        key = frozenset(replaced), frozenset(unrounded)
        if key not in self._plans:
            with self._planning:  # One thread can then run its trial while the next one plans.
                plan = self._plans.get(key)
                self._plans[key] = plan or self._plan(wanted, set(replaced) & self.counterparts.keys(), set(unrounded))
        steps, loose = self._plans[key]
        if stimulus not in self._inputs:
            given = zip(graph.inputs, stimulus.inputs(self._candidate.model), strict=True)
            self._inputs[stimulus] = {index: graph.tensors[index].from_source(array) for index, array in given}
        for runner in (self._candidate, self._reference) if stimulus.past else ():
            if any(program_of(runner.interpreter).stateful):
                stimulus.prepare(runner.interpreter)
        values = _Values(dict(self._inputs[stimulus]))
        for step in steps:
            if isinstance(step, _Step):
                self._compute(step, values, loose)
            else:
                self._replace(step, values, reference)
        return self._result(wanted, theirs, values, reference)

    def _plan(self, wanted: set[int], replaced: set[int], unrounded: set[int]) -> tuple[list[_AnyStep], set[int]]:
        """Also the quantized tensors that hold real values."""
        graph = self._graph
        replaced |= unrounded & set(graph.inputs) & self.counterparts.keys()
        nodes, reached, waiting = set[int](), set[int](), list(wanted)
        while waiting:
            if (tensor := waiting.pop()) in reached:
                continue
            reached.add(tensor)
            if tensor in replaced:
                waiting += self.counterparts[tensor].sources.values()
            elif tensor in graph.producers:
                nodes.add(graph.producers[tensor])
                waiting += graph.activation_inputs(graph.nodes[graph.producers[tensor]])
        taken = reached & replaced
        steps, untouched, free = list[_AnyStep](), set[int](), set(taken)

        def replace(tensors: Iterable[int]) -> None:
            for tensor in filter(taken.__contains__, tensors):
                counterpart, last = self.counterparts[tensor], steps[-1] if steps else None
                if clean := untouched.issuperset(counterpart.sources.values()):
                    untouched.add(tensor)
                alike = last if isinstance(last, _Replacement) and last.untouched == clean else None
                if not (alike and alike.take(tensor, counterpart)):
                    steps.append(started := _Replacement(clean))
                    started.take(tensor, counterpart)

        replace(graph.inputs)
        for index, node in enumerate(graph.nodes):
            if index in nodes:
                read = free.intersection(node.inputs)
                free.update(unrounded.intersection(node.outputs))
                for tensor in node.outputs if read and node.op in _HANDING_ON else ():
                    if graph.tensors[tensor].quantization is None or inherits_codes(graph, tensor):
                        free.add(tensor)
                loose = read | free.intersection(node.outputs)
                in_float = bool(loose) and any(graph.tensors[tensor].quantization for tensor in loose)
                if not (steps and isinstance(step := steps[-1], _Step) and step.in_float == in_float):
                    steps.append(step := _Step(in_float=in_float))
                step.nodes.append(index)
            replace(node.outputs)
        self._connect(steps, wanted)
        return steps, {tensor for tensor in free if graph.tensors[tensor].quantization}

    def _connect(self, steps: list[_AnyStep], wanted: set[int]) -> None:
        graph, later = self._graph, set(wanted)
        for step in reversed(steps):
            if isinstance(step, _Replacement):
                step.needed = frozenset(step.places.keys() & later)
                later.update(() if step.untouched else step.given.values())
                continue
            nodes = [graph.nodes[index] for index in step.nodes]
            step.written = {tensor for node in nodes for tensor in node.outputs}
            step.read = {tensor for node in nodes for tensor in graph.activation_inputs(node)} - step.written
            step.needed = frozenset(step.written & later)
            later.update(step.read)

    def _compute(self, step: _Step, values: _Values, loose: set[int]) -> None:
        graph, read, written = self._graph, step.read, step.written
        if not step.in_float or self._unrounded.obstacle:
            values.stored |= self._candidate.run_span(
                step.nodes, {t: self._stored(t, values) for t in read}, step.needed
            )
            return

        def hook(index: int, real: Array) -> Array:
            tensor = graph.tensors[index]
            if index in loose:
                values.real[index] = rectified(tensor, real)
                return values.real[index]
            values.stored[index] = as_stored(tensor, real)
            return tensor.to_real(values.stored[index])

        results = self._unrounded.evaluate(step.nodes, {tensor: self._real(tensor, values) for tensor in read}, hook)
        plain = (tensor for tensor in written if graph.tensors[tensor].quantization is None and tensor in results)
        values.stored |= {tensor: results[tensor].astype(graph.tensors[tensor].dtype, copy=False) for tensor in plain}

    def _replace(self, step: _Replacement, values: _Values, reference: Trace) -> None:
        arrays = reference.arrays
        if not step.untouched:
            given = {place: self._theirs(source, values) for place, source in step.given.items()}
            keep = (step.places[tensor] for tensor in step.needed)
            arrays = self._reference.run_span(sorted(step.nodes), given, keep)
        for tensor in step.needed:
            values.stored.pop(tensor, None)
            values.theirs[tensor] = arrays[step.places[tensor]]

    def _result(self, wanted: set[int], theirs: list[int], values: _Values, reference: Trace) -> dict[int, Array]:
        """Where the candidate stops short of the reference's last layers, the reference finishes for it."""
        graph, places = self._reference.model.graph, self._pair.pairing.reference_of
        arrays = {places[tensor]: self._theirs(tensor, values) for tensor in wanted}
        if missing := [tensor for tensor in graph.outputs if tensor not in arrays]:
            arrays = self._reference.run_on(reference.arrays, arrays, missing)
        return {tensor: graph.tensors[tensor].to_real(arrays[tensor]) for tensor in theirs if tensor in arrays}

    def _counterpart_of(self, tensor: int) -> Tensor:
        return self._reference.model.graph.tensors[self._pair.pairing.reference_of[tensor]]

    def _theirs(self, tensor: int, values: _Values) -> Array:
        if tensor in values.theirs:
            return values.theirs[tensor]
        theirs = self._counterpart_of(tensor)
        return theirs.from_real(_moved(self._real(tensor, values), self._graph.tensors[tensor], theirs))

    def _real(self, tensor: int, values: _Values) -> Array:
        """Plain integers stay as they are."""
        ours = self._graph.tensors[tensor]
        if tensor in values.theirs:
            theirs = self._counterpart_of(tensor)
            return _moved(_as_real(theirs, values.theirs[tensor]), theirs, ours)
        return values.real[tensor] if tensor in values.real else _as_real(ours, values.stored[tensor])

    def _stored(self, tensor: int, values: _Values) -> Array:
        if tensor in values.stored:
            return values.stored[tensor]
        return as_stored(self._graph.tensors[tensor], self._real(tensor, values))


def _as_real(tensor: Tensor, stored: Array) -> Array:
    return tensor.to_real(stored) if tensor.quantization else stored


def _moved(array: Array, given: Tensor, wanted: Tensor) -> Array:
    if (moved := aligned(array, given, wanted)) is None:
        raise RuyiError(f"'{given.name}' does not have the shape of '{wanted.name}' on this sample")
    return moved
