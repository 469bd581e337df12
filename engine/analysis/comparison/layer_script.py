"""Doing the same for every ordinary layer of a sample in one compiled call, which needs no GIL and works in cache."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar
from weakref import WeakValueDictionary

import numpy as np

from ruyi.engine.analysis.comparison.comparison import Comparator
from ruyi.engine.graph import Array
from ruyi.engine.graph.gains import gains_of
from ruyi.engine.interpreter import tables
from ruyi.engine.interpreter.batch import Batch
from ruyi.engine.interpreter.interpreter import Interpreter, program_of
from ruyi.engine.interpreter.store import ArrayStore
from ruyi.engine.kernels.native.linking import Block, Linker, Location
from ruyi.engine.kernels.native.plan import Form, Plan, allocate
from ruyi.engine.kernels.routines.elementwise import plan_formula
from ruyi.engine.ops.tuned.formats import dequantizer, is_affine, is_float

REFERENCE, CANDIDATE = range(2)

Planned = TypeVar("Planned")


class UnsuitedError(Exception):
    """The layer needs something that has no plan."""


@dataclass(frozen=True, eq=False)
class _Linked:
    """Threads share it."""

    linker: Linker
    read: Mapping[tuple[int, int], Location]
    """By side and tensor."""
    blocks: Sequence[Block]
    layers: dict[int, Any]
    made_from: object

    def locate(self, stores: Sequence[ArrayStore]) -> dict[int, int] | None:
        addresses = {}
        for (side, tensor), (row, _, form) in self.read.items():
            found = stores[side].locate(tensor)
            if found is None or found[1:] != form:
                return None
            addresses[row] = found[0]
        return addresses


_IN_USE: WeakValueDictionary[Hashable, _Linked] = WeakValueDictionary()
_LINKING = threading.Lock()


class LayerScript(ABC, Generic[Planned]):
    """For one thread. It is made for the shapes of one sample, and again when another has others."""

    def __init__(self, comparator: Comparator, interpreter: Interpreter) -> None:
        """`interpreter` runs the layers. Its tensors have the candidate's indices."""
        self._comparator, self._interpreter = comparator, interpreter
        self._linked: _Linked | None = None

    @abstractmethod
    def _plan_layer(self, tensor: int) -> Planned:
        """Adds its steps, and says where their results will be. May raise `UnsuitedError`."""

    def _run(
        self, traces: Sequence[Mapping[int, Array]], layers: Sequence[int], batches: Sequence[Batch] = ()
    ) -> dict[int, Planned]:
        """Of the reference, and perhaps of the candidate. Gives the layers that were suited.

        The traces may be the first of `batches`. `_found` then has a row of results for each of their samples.
        """
        stores = [trace for trace in traces if isinstance(trace, ArrayStore)]
        if len(stores) < len(traces):
            return {}
        # A model with open sizes has a program for each.
        key = type(self), id(self._comparator), program_of(self._interpreter).identity
        with _LINKING:
            if (linked := _IN_USE.get(key)) is None or (addresses := linked.locate(stores)) is None:
                linked = _IN_USE[key] = self._link(stores, layers)
                addresses = linked.locate(stores) or {}
        (results, *working), count = linked.blocks, len(batches[0]) if batches else 1
        found, address = allocate(Form((count, *results.form.shape), results.form.dtype))
        memory = [allocate(block.form) for block in working]
        places = {block.row: (start, 0) for block, (_, start) in zip(working, memory, strict=True)}
        places[results.row] = address, results.form.nbytes
        for (side, _), (row, _, _) in linked.read.items():
            places[row] = addresses[row], batches[side].stride if batches else 0
        linked.linker.run_each(count, places)
        self._linked, self._found = linked, found[:, : results.used]
        return linked.layers

    def _result(self, place: Location) -> Array:
        return np.ndarray(*place.form, self._found[0], place.offset)

    def _link(self, stores: Sequence[ArrayStore], layers: Sequence[int]) -> _Linked:
        self._linker, self._stores, planned = Linker(), stores, {}
        self._read: dict[tuple[int, int], Location] = {}
        self._results, self._passing, self._lasting = (Block(self._linker.new_row()) for _ in range(3))
        self._kept: dict[int, Location] = {}
        """What a layer has left in `_lasting` for later ones."""
        for tensor in layers:
            self._steps: list[tuple[Plan, list[Location], list[Location]]] = []
            self._passing.used, before = 0, (dict(self._kept), self._results.used)
            try:
                planned[tensor] = self._plan_layer(tensor)
            except UnsuitedError:
                self._kept, self._results.used = before
                continue
            for step in self._steps:
                self._linker.add(*step)
        self._linker.link()
        self._stores, blocks = (), [self._results, self._passing, self._lasting]
        return _Linked(self._linker, self._read, blocks, planned, (self._comparator, program_of(self._interpreter)))

    def _stored(self, side: int, tensor: int) -> Location:
        if (found := self._stores[side].locate(tensor)) is None or 0 in found[1]:
            raise UnsuitedError
        if (side, tensor) not in self._read:
            self._read[side, tensor] = Location(self._linker.new_row(), 0, Form(*found[1:]))
        return self._read[side, tensor]

    def _expected(self, tensor: int) -> Location:
        """As `Comparator.expected`."""
        comparator = self._comparator
        if (index := comparator.pairing.reference_of.get(tensor)) is None:
            raise UnsuitedError
        given, wanted = comparator.reference.tensors[index], comparator.candidate.tensors[tensor]
        if given.shape != wanted.shape or gains_of(given) is not None or gains_of(wanted) is not None:
            raise UnsuitedError
        stored = self._stored(REFERENCE, index)
        if stored.form.dtype != given.dtype or not (is_float(given) or is_affine(given)):
            raise UnsuitedError
        if is_float(given):
            return stored
        return self._step(plan_formula(dequantizer(given), [stored.form], np.dtype(np.float32)), [stored])[0]

    def _run_nodes(self, nodes: Sequence[int], given: Mapping[int, Location], wanted: int) -> Location:
        program, known = program_of(self._interpreter), dict(given)
        waiting = [index for index in nodes if not program.folded[index]]
        while waiting:
            if table := tables.table_at(program, waiting, {tensor: place.form for tensor, place in known.items()}):
                (known[table.output],) = self._step(table.plan, [known[table.source]])
                del waiting[: tables.NODES]
                continue
            index = waiting.pop(0)
            node, varying = program.graph.nodes[index], program.varying_inputs(index)
            if not known.keys() >= {*varying} or not (plan := program.plan(index, [known[t].form for t in varying])):
                raise UnsuitedError
            read = (node.inputs[slot] for slot in plan.inputs)
            inputs = [known.get(tensor) or Location.of_constant(program.constants[tensor]) for tensor in read]
            known.update(zip(node.outputs, self._step(plan, inputs), strict=True))
        if wanted not in known:
            raise UnsuitedError
        return known[wanted]

    def _step(self, plan: Plan | None, inputs: list[Location], block: Block | None = None) -> list[Location]:
        if plan is None:
            raise UnsuitedError
        if plan.only_reshapes:
            return [inputs[0]._replace(form=plan.outputs[0])]
        outputs = [(block or self._passing).place(form) for form in plan.outputs]
        self._steps.append((plan, inputs, outputs))
        return outputs
