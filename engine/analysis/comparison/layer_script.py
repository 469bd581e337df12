"""Doing the same for every ordinary layer of a sample in one compiled call, which needs no GIL and works in cache."""

import itertools
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar
from weakref import WeakValueDictionary

import numpy as np

from ruyi.engine.analysis.comparison.comparison import Comparator
from ruyi.engine.graph import Array
from ruyi.engine.graph.gains import gains_of
from ruyi.engine.interpreter import tables
from ruyi.engine.interpreter.batch import Batch
from ruyi.engine.interpreter.interpreter import Interpreter, program_of
from ruyi.engine.interpreter.program import Program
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
    """For results, for what is kept, and for what passes."""
    kept: Mapping[tuple[int, int], Location]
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


class _Step(NamedTuple):
    plan: Plan
    inputs: list[Location]
    outputs: list[Location]


_UNPLACED = itertools.count(-1, -1)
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
        if not all(isinstance(trace, ArrayStore) for trace in traces):
            return {}
        self._linked = linked = self._linked_for(traces, layers)
        (results, *working), count = linked.blocks, len(batches[0]) if batches else 1
        found, address = allocate(Form((count, *results.form.shape), results.form.dtype))
        memory = [allocate(block.form) for block in working]
        places = {block.row: (start, 0) for block, (_, start) in zip(working, memory, strict=True)}
        places[results.row] = address, results.form.nbytes
        for (side, _), (row, _, _) in linked.read.items():
            places[row] = self._addresses[row], batches[side].stride if batches else 0
        linked.linker.run_each(count, places)
        self._found, self._kept_memory = found[:, : results.used], memory[0][0]
        return linked.layers

    def _result(self, place: Location) -> Array:
        return np.ndarray(*place.form, self._found[0], place.offset)

    def _kept_arrays(self) -> dict[tuple[int, int], Array]:
        kept = self._linked.kept if self._linked else {}
        return {key: np.ndarray(*place.form, self._kept_memory, place.offset) for key, place in kept.items()}

    def _to_keep(self, planned: Collection[int]) -> Mapping[tuple[int, int], Location]:
        """By side and tensor: what has been computed and is to outlive the call."""
        return {}

    def _linked_for(self, traces: Sequence[Mapping[int, Array]], layers: Sequence[int]) -> _Linked:
        stores = [trace for trace in traces if isinstance(trace, ArrayStore)]
        # A model with open sizes has a program for each.
        key = type(self), id(self._comparator), program_of(self._interpreter).identity
        with _LINKING:
            if (linked := _IN_USE.get(key)) is None or (addresses := linked.locate(stores)) is None:
                linked = _IN_USE[key] = self._link(stores, layers)
                addresses = linked.locate(stores) or {}
        self._addresses = addresses
        return linked

    def _link(self, stores: Sequence[ArrayStore], layers: Sequence[int]) -> _Linked:
        linker = self._linker = Linker()
        self._stores, planned, self._results = stores, {}, Block(linker.new_row())
        self._read: dict[tuple[int, int], Location] = {}
        self._steps: list[_Step] = []
        self._made_from: set[object] = {self._comparator, program_of(self._interpreter)}
        self._made: dict[Hashable, dict[int, Location]] = {}
        """Tensors that later layers may use again, in groups of the subclass's choosing."""
        for tensor in layers:
            count, used = len(self._steps), self._results.used
            try:
                planned[tensor] = self._plan_layer(tensor)
            except UnsuitedError:
                self._undo(count)
                self._results.used = used
        blocks, kept = [self._results, Block(linker.new_row()), Block(linker.new_row())], self._to_keep(planned)
        placed = _placing(self._steps, kept.values(), *blocks[1:])
        for plan, inputs, outputs in self._steps:
            linker.add(plan, list(map(placed, inputs)), list(map(placed, outputs)))
        linker.link()
        self._stores, self._steps, self._made = (), [], {}
        kept = {key: placed(place) for key, place in kept.items()}
        return _Linked(linker, self._read, blocks, kept, planned, self._made_from)

    def _undo(self, count: int) -> None:
        """All but so many steps."""
        dropped = {output.row for step in self._steps[count:] for output in step.outputs if output.row < 0}
        del self._steps[count:]
        for made in self._made.values() if dropped else ():
            for tensor in [tensor for tensor, place in made.items() if place.row in dropped]:
                del made[tensor]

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
        self._add_nodes(program_of(self._interpreter), nodes, known := dict(given))
        if wanted not in known:
            raise UnsuitedError
        return known[wanted]

    def _add_nodes(self, program: Program, nodes: Sequence[int], known: dict[int, Location]) -> None:
        """`known` gains what they write."""
        self._made_from.add(program)  # It has the constants.
        waiting = [index for index in nodes if not program.folded[index]]
        while waiting:
            node, varying = program.graph.nodes[waiting[0]], program.varying_inputs(waiting[0])
            if not known.keys() >= {*varying}:
                raise UnsuitedError
            if table := tables.table_at(program, waiting, {tensor: known[tensor].form for tensor in varying}):
                (known[table.output],) = self._step(table.plan, [known[table.source]])
                del waiting[: tables.NODES]
                continue
            if not (plan := program.plan(waiting.pop(0), [known[tensor].form for tensor in varying])):
                raise UnsuitedError
            read = (node.inputs[slot] for slot in plan.inputs)
            inputs = [known.get(tensor) or Location.of_constant(program.constants[tensor]) for tensor in read]
            known.update(zip(node.outputs, self._step(plan, inputs), strict=True))

    def _step(self, plan: Plan | None, inputs: list[Location], block: Block | None = None) -> list[Location]:
        """Without a block, an output has a negative row of its own until it is placed."""
        if plan is None:
            raise UnsuitedError
        if plan.only_reshapes:
            return [inputs[0]._replace(form=plan.outputs[0])]
        outputs = [block.place(form) if block else Location(next(_UNPLACED), 0, form) for form in plan.outputs]
        self._steps.append(_Step(plan, inputs, outputs))
        return outputs


def _placing(
    steps: Sequence[_Step], kept: Iterable[Location], lasting: Block, passing: Block
) -> Callable[[Location], Location]:
    """What is not kept gives up its memory after the last step that reads it."""
    ends = {place.row: number for number, step in enumerate(steps) for place in (*step.outputs, *step.inputs)}
    places = {row: lasting.place(form) for row, form in {place.row: place.form for place in kept}.items() if row < 0}
    for number, step in enumerate(steps):
        for row, _, form in step.outputs:
            if row < 0 and row not in places:
                places[row] = passing.place_during(form, number, ends[row])
    return lambda place: Location(*places[place.row][:2], place.form) if place.row < 0 else place
