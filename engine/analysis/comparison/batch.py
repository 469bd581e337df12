"""Measuring all the ordinary layers of a sample in one compiled call, which needs no GIL and keeps its work in cache.

The results are those of `Comparator` and `Pair.run_alone`, which take the layers that are left out here.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from ruyi.engine.analysis.comparison.comparison import Comparator
from ruyi.engine.analysis.comparison.metrics import Measured, Stats, quantizing_plan, summing_plan
from ruyi.engine.graph import Array
from ruyi.engine.graph.gains import gains_of
from ruyi.engine.graph.logarithmic import LogQuantization
from ruyi.engine.graph.spans import Span
from ruyi.engine.interpreter import tables
from ruyi.engine.interpreter.interpreter import Interpreter, program_of
from ruyi.engine.interpreter.program import Program
from ruyi.engine.interpreter.store import ArrayStore
from ruyi.engine.kernels.native.linking import Block, Linker, Location
from ruyi.engine.kernels.native.plan import Form, Plan, allocate
from ruyi.engine.kernels.routines.elementwise import plan_formula
from ruyi.engine.ops.tuned.formats import dequantizer, is_affine, is_float

_REFERENCE, _CANDIDATE = range(2)
_Stores = tuple[ArrayStore, ArrayStore]
_SpanOf = Callable[[int], Span | None]


class _Sums(NamedTuple):
    tensor: int
    size: int
    cumulative: Location
    isolated: Location | None


class _UnsuitedError(Exception):
    """The layer needs something that has no plan."""


class BatchMeter:
    """For one thread. It is made for the shapes of one sample, and again when another has others."""

    def __init__(self, comparator: Comparator, candidate: Interpreter) -> None:
        self._comparator, self._interpreter = comparator, candidate
        self._read: dict[tuple[int, int], Location] = {}
        # There a layer's saturation is that of its inputs.
        self._logarithmic = any(isinstance(t.quantization, LogQuantization) for t in comparator.candidate.tensors)
        self._program: Program | None = None

    def measure(
        self, reference: Mapping[int, Array], candidate: Mapping[int, Array], span_of: _SpanOf
    ) -> dict[int, Measured]:
        """`span_of` gives the nodes that make a tensor when its layer runs alone."""
        if self._logarithmic or not (isinstance(reference, ArrayStore) and isinstance(candidate, ArrayStore)):
            return {}
        stores = reference, candidate
        # A model with open sizes has a program for each.
        if self._program is not program_of(self._interpreter) or not self._locate(stores):
            self._program = program_of(self._interpreter)
            self._layers = self._plan(stores, span_of)
            self._locate(stores)
        addresses = self._linker.addresses
        sums, addresses[self._sums.row] = allocate(self._sums.form)
        _held, addresses[self._passing.row] = allocate(self._passing.form)
        _also_held, addresses[self._feeding.row] = allocate(self._feeding.form)
        self._linker.run()
        tensors = self._comparator.candidate.tensors

        def stats(layer: _Sums, place: Location) -> Stats:
            found = np.ndarray(*place.form, sums, place.offset)
            return Stats.of_sums(found, layer.size, quantized=tensors[layer.tensor].quantization is not None)

        return {
            layer.tensor: Measured(stats(layer, layer.cumulative), layer.isolated and stats(layer, layer.isolated))
            for layer in self._layers
        }

    def _locate(self, stores: _Stores) -> bool:
        for (side, tensor), (row, _, form) in self._read.items():
            found = stores[side].locate(tensor)
            if found is None or found[1:] != form:
                return False
            self._linker.addresses[row] = found[0]
        return True

    def _plan(self, stores: _Stores, span_of: _SpanOf) -> list[_Sums]:
        self._linker, self._read, layers = Linker(), {}, []
        self._sums, self._passing, self._feeding = (Block(self._linker.new_row()) for _ in range(3))
        spans = {pair.candidate: span_of(pair.candidate) for pair in self._comparator.pairing.pairs}
        last_reader = {source: at for at, span in enumerate(spans.values()) if span for source in span.sources}
        fed: dict[int, Location] = {}
        for at, (tensor, span) in enumerate(spans.items()):
            self._steps: list[tuple[Plan, list[Location], list[Location]]] = []
            # The reference's values are quantized once for all the layers that read them.
            self._fed = {source: place for source, place in fed.items() if last_reader[source] >= at}
            self._passing.used = 0
            try:
                layers.append(self._plan_layer(tensor, span, stores))
            except _UnsuitedError:
                continue
            fed = self._fed
            for step in self._steps:
                self._linker.add(*step)
        self._linker.link()
        return layers

    def _plan_layer(self, tensor: int, span: Span | None, stores: _Stores) -> _Sums:
        expected = self._expected(tensor, stores)
        alone = None if span is None else self._run_alone(span, stores).get(tensor)
        if span is not None and alone is None:
            raise _UnsuitedError
        isolated = alone and self._summed(tensor, expected, alone)
        cumulative = self._summed(tensor, expected, self._stored(_CANDIDATE, tensor, stores))
        return _Sums(tensor, int(np.prod(expected.form.shape)), cumulative, isolated)

    def _stored(self, side: int, tensor: int, stores: _Stores) -> Location:
        if (found := stores[side].locate(tensor)) is None or 0 in found[1]:
            raise _UnsuitedError
        if (side, tensor) not in self._read:
            self._read[side, tensor] = Location(self._linker.new_row(), 0, Form(*found[1:]))
        return self._read[side, tensor]

    def _expected(self, tensor: int, stores: _Stores) -> Location:
        comparator = self._comparator
        if (index := comparator.pairing.reference_of.get(tensor)) is None:
            raise _UnsuitedError
        given, wanted = comparator.reference.tensors[index], comparator.candidate.tensors[tensor]
        if given.shape != wanted.shape or gains_of(given) is not None or gains_of(wanted) is not None:
            raise _UnsuitedError
        stored = self._stored(_REFERENCE, index, stores)
        if stored.form.dtype != given.dtype or not (is_float(given) or is_affine(given)):
            raise _UnsuitedError
        if is_float(given):
            return stored
        return self._step(plan_formula(dequantizer(given), [stored.form], np.dtype(np.float32)), [stored])[0]

    def _fed_with(self, source: int, stores: _Stores) -> Location:
        if is_float(described := self._comparator.candidate.tensors[source]):
            return self._expected(source, stores)
        if source not in self._fed:
            real = self._expected(source, stores)
            if (plan := quantizing_plan(real.form.shape, described)) is None:
                raise _UnsuitedError
            self._fed[source] = self._feeding.place_beside(plan.outputs[0], self._fed.values())
            self._steps.append((plan, [real], [self._fed[source]]))
        return self._fed[source]

    def _run_alone(self, span: Span, stores: _Stores) -> dict[int, Location]:
        graph, program = self._comparator.candidate, program_of(self._interpreter)
        known = {source: self._fed_with(source, stores) for source in span.sources}
        waiting = [index for index in span.nodes if not program.folded[index]]
        while waiting:
            if table := tables.table_at(program, waiting, {tensor: place.form for tensor, place in known.items()}):
                (known[table.output],) = self._step(table.plan, [known[table.source]])
                del waiting[: tables.NODES]
                continue
            index = waiting.pop(0)
            node, varying = graph.nodes[index], program.varying_inputs(index)
            plan = (
                program.plan(index, [known[tensor].form for tensor in varying]) if known.keys() >= {*varying} else None
            )
            if plan is None:
                raise _UnsuitedError
            read = (node.inputs[slot] for slot in plan.inputs)
            inputs = [known.get(tensor) or Location.of_constant(program.constants[tensor]) for tensor in read]
            known.update(zip(node.outputs, self._step(plan, inputs), strict=True))
        return known

    def _summed(self, tensor: int, expected: Location, actual: Location) -> Location:
        described = self._comparator.candidate.tensors[tensor]
        if actual.form != (expected.form.shape, described.dtype):
            raise _UnsuitedError
        return self._step(summing_plan(expected.form.shape, described), [expected, actual], self._sums)[0]

    def _step(self, plan: Plan | None, inputs: list[Location], block: Block | None = None) -> list[Location]:
        if plan is None:
            raise _UnsuitedError
        if plan.only_reshapes:
            return [inputs[0]._replace(form=plan.outputs[0])]
        outputs = [(block or self._passing).place(form) for form in plan.outputs]
        self._steps.append((plan, inputs, outputs))
        return outputs
