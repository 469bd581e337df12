"""Nodes that follow each other and all have tuned kernels, run in one compiled call."""

import math
import threading
from bisect import bisect_left
from collections.abc import Hashable, Iterator, Mapping, Sequence, Set
from functools import cached_property, partial
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from ruyi.engine.graph import Array, Shape
from ruyi.engine.interpreter import tables
from ruyi.engine.interpreter.program import Program
from ruyi.engine.interpreter.store import Loader, Packed, Spot
from ruyi.engine.kernels.native.linking import Block, Linker, Location
from ruyi.engine.kernels.native.plan import Form, Plan, allocate
from ruyi.engine.kernels.native.routine import address_of

_SMALL_BYTES = 2**17
"""Smaller tensors share one block, because allocating each would take as long as computing it."""
_MOST_BYTES = 2**25
"""Between chains a run can be interrupted, and its tensors can move to disk."""
_MOST_PASSING_BYTES = 2**27
"""Where most tensors are not kept, only the first of those reasons holds."""
_MOST_REMEMBERED_NODES = 20_000
_SHARED_ENDS, _FEWEST_BETWEEN_ENDS = 8, 12


class Reshaped(NamedTuple):
    tensor: int
    source: int
    shape: Shape


class Results(NamedTuple):
    packed: Packed
    arrays: dict[int, Array]
    on_demand: dict[int, Loader]
    """Tensors that the run did without."""


class Layout(NamedTuple):
    linker: Linker
    read: Mapping[int, Location]
    block: Block
    spots: Mapping[int, Spot]
    nbytes: int
    reshaped: Sequence[Reshaped]
    constants: Mapping[int, Array]
    """The linker holds their addresses, and they may be those of another thread's program."""


class _Step(NamedTuple):
    position: int
    plan: Plan
    sources: list[int]
    outputs: tuple[int, ...]


class Chain:
    """As many of these nodes as can run together, from the first, up to the `most`. Threads may share it.

    With `keep`, other tensors are left out of the results unless a later node reads them, and their memory is reused.
    """

    def __init__(
        self, program: Program, nodes: Sequence[int], arrays: Mapping[int, Array], keep: Set[int] | None, most: int
    ) -> None:
        self.length = self._nbytes = 0
        self._nodes, self._most_bytes = nodes, _MOST_BYTES if keep is None else _MOST_PASSING_BYTES
        self._program = program
        """Also keeps the constants alive."""
        self._linker = Linker()
        self._steps: list[_Step] = []
        self._forms: dict[int, Form] = {}
        self._read: dict[int, Location] = {}
        self._large: dict[int, Location] = {}
        self._spots: dict[int, Spot] = {}
        self._reshaped: list[Reshaped] = []
        self._tables: list[tables.Table] = []
        while self.length < most:
            if self._add_table(nodes[self.length : min(self.length + tables.NODES, most)], keep):
                self.length += tables.NODES
            elif program.folded[nodes[self.length]] or self._add(nodes[self.length], arrays):
                self.length += 1
            else:
                break
        self.worthwhile = len(self._steps) > 1
        if self.worthwhile:
            later = (tensor for index in nodes[self.length :] for tensor in program.graph.nodes[index].inputs)
            self._link(self._forms.keys() if keep is None else {*keep, *later})

    def run(self, program: Program, arrays: Mapping[int, Array]) -> Results | None:
        """None if what it reads does not have the shapes and types that it was made for.

        `program` is the calling thread's, and has its variables.
        """
        addresses, read, made = {}, {}, {}
        for tensor, (row, _, form) in self._read.items():
            read[tensor] = array = np.asarray(program.value(tensor, arrays), order="C")
            if (array.shape, array.dtype) != form:
                return None
            addresses[row] = address_of(array)
        for tensor, (row, _, form) in self._large.items():
            made[tensor], addresses[row] = allocate(form)
        block = self._linker.run(addresses, self._blocks)[0]
        for tensor, source, shape in self._reshaped:
            made[tensor] = (made[source] if source in made else read[source]).reshape(shape)
        packed, on_demand = Packed(block, self._spots, self._packed_bytes), dict[int, Loader]()
        for table in self._tables:
            held = made.get(table.source, read.get(table.source))
            codes = packed.read(table.source) if held is None else held
            on_demand |= {tensor: partial(tables.looked_up, column, codes) for tensor, column in table.skipped.items()}
        return Results(packed, made, on_demand)

    @cached_property
    def layout(self) -> Layout | None:
        """Where all that it writes lies in one block."""
        if self._tables and self._nbytes < _SMALL_BYTES:  # They leave tensors out, and save it next to nothing.
            blanks = {tensor: np.zeros(*place.form) for tensor, place in self._read.items()}
            everything = self._program.graph.producers.keys()
            return Chain(self._program, self._nodes, blanks, everything, self.length).layout
        if not self.worthwhile or self._large or self._tables or len(self._blocks) > 1:
            return None
        block, nbytes = self._blocks[0], self._packed_bytes
        return Layout(self._linker, self._read, block, self._spots, nbytes, self._reshaped, self._program.constants)

    def _add_table(self, nodes: Sequence[int], keep: Set[int] | None) -> bool:
        table = tables.table_at(self._program, nodes, self._forms)
        if table is None or table.output in self._forms or not (keep is None or keep.isdisjoint(table.skipped)):
            return False
        self._forms[table.output] = table.plan.outputs[0]
        self._steps.append(_Step(len(self._steps), table.plan, [table.source], (table.output,)))
        self._nbytes += table.plan.outputs[0].nbytes
        if keep is None:
            self._tables.append(table)
        return True

    def _add(self, index: int, arrays: Mapping[int, Array]) -> bool:
        program, node, known = self._program, self._program.graph.nodes[index], self._forms
        forms, entering = [], {}
        for tensor in program.varying_inputs(index):
            if (form := known.get(tensor)) is None:
                if tensor not in arrays:
                    return False
                form = entering[tensor] = Form((array := arrays[tensor]).shape, array.dtype)
            forms.append(form)
        plan = program.plan(index, forms) if known.keys().isdisjoint(node.outputs) else None
        if plan is None or plan.threads > 1:
            return False
        sources, only_reshapes = [node.inputs[slot] for slot in plan.inputs], plan.only_reshapes
        size = 0 if only_reshapes else plan.written_bytes
        if self._nbytes + size > self._most_bytes or (only_reshapes and sources[0] in program.constants):
            return False
        # Even an input that only lends its shape is watched for changes.
        for tensor, form in entering.items():
            known[tensor], self._read[tensor] = form, Location(self._linker.new_row(), 0, form)
        known.update(zip(node.outputs, plan.outputs, strict=True))
        self._steps.append(_Step(len(self._steps), plan, sources, node.outputs))
        self._nbytes += size
        return True

    def _link(self, kept: Set[int]) -> None:
        block, passing, places = Block(self._linker.new_row()), Block(self._linker.new_row()), dict(self._read)
        ends = self._last_uses(kept)
        for position, plan, sources, outputs in self._steps:
            for tensor, form in zip(outputs, plan.outputs, strict=True):
                if plan.only_reshapes:
                    place = places[sources[0]]._replace(form=form)
                    if ends[tensor] == math.inf and place.row != block.row:
                        self._reshaped.append(Reshaped(tensor, sources[0], form.shape))
                elif ends[tensor] < math.inf:
                    place = passing.place_during(form, position, ends[tensor])
                elif form.nbytes < _SMALL_BYTES:
                    place = block.place(form)
                else:
                    place = self._large[tensor] = Location(self._linker.new_row(), 0, form)
                places[tensor] = place
                if place.row == block.row:
                    self._spots[tensor] = Spot(*form, place.offset)
            inputs = [places.get(tensor) or Location.of_constant(self._program.constants[tensor]) for tensor in sources]
            self._linker.add(plan, inputs, [places[tensor] for tensor in outputs])
        self._linker.link()
        self._blocks = [block, passing] if passing.form.nbytes else [block]
        self._packed_bytes = sum(spot.nbytes for spot in self._spots.values())

    def _last_uses(self, kept: Set[int]) -> dict[int, float]:
        """For each tensor, the last step that needs its memory; infinity for one that outlives the chain."""
        ends: dict[int, float] = dict.fromkeys(kept, math.inf)
        for position, plan, sources, outputs in reversed(self._steps):
            for tensor in outputs:
                ends.setdefault(tensor, position)
            end = ends[outputs[0]] if plan.only_reshapes else position
            for tensor in sources:
                if ends.get(tensor, -1) < end:
                    ends[tensor] = end
        return ends


class _Known:
    """The chains of one graph, for each sequence of nodes that it has been asked to run."""

    def __init__(self) -> None:
        self.chains: dict[tuple[Sequence[int], frozenset[int] | None, int], dict[int, Chain]] = {}
        self.nodes = 0
        self.making = threading.Lock()


_IN_USE: WeakValueDictionary[Hashable, _Known] = WeakValueDictionary()


class Chains:
    """A program's chains. Making one takes as long as running it, so programs that are alike share them."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._known = _IN_USE.setdefault(program.identity, _Known())

    def first_of(self, nodes: Sequence[int]) -> Chain | None:
        """The chain with which a run of these nodes has begun."""
        return self._known.chains.get((nodes, None, len(nodes)), {}).get(0)

    def run(
        self, nodes: Sequence[int], arrays: Mapping[int, Array], keep: frozenset[int] | None = None
    ) -> Iterator[tuple[int, Results | None]]:
        """Gives how many of the nodes are then done, and their results, which the caller adds to `arrays`.

        With None for results, the caller runs the last of those nodes itself. `nodes` must be hashable.
        """
        if len(nodes) == 1:
            yield 1, None
            return
        own = len(nodes) if keep is None else self._before_the_shared_end(nodes)
        yield from self._run_to(own, nodes, arrays, keep)
        if rest := nodes[own:]:
            yield from ((own + done, results) for done, results in self._run_to(len(rest), rest, arrays, keep))

    def _before_the_shared_end(self, nodes: Sequence[int]) -> int:
        """Trials start at every layer and run to the result. From the next of a few fixed nodes, they are alike."""
        stride = max(len(self._program.graph.nodes) // _SHARED_ENDS, _FEWEST_BETWEEN_ENDS)
        count = bisect_left(nodes, -(-nodes[0] // stride) * stride) if nodes else 0
        return count if 0 < count <= len(nodes) - stride else len(nodes)

    def _run_to(
        self, stop: int, nodes: Sequence[int], arrays: Mapping[int, Array], keep: frozenset[int] | None
    ) -> Iterator[tuple[int, Results | None]]:
        known, program, key = self._known, self._program, (nodes, keep, stop)
        if key not in known.chains:
            known.nodes += stop
            if known.nodes > _MOST_REMEMBERED_NODES:
                known.chains, known.nodes = {}, stop
        chains, done = known.chains.setdefault(key, {}), 0
        while done < stop:
            if (chain := chains.get(done)) is None:
                with known.making:
                    chain = chains[done] = chains.get(done) or Chain(program, nodes[done:], arrays, keep, stop - done)
            results = chain.run(program, arrays) if chain.worthwhile else None
            if chain.worthwhile and results is None:
                chain = chains[done] = Chain(program, nodes[done:], arrays, keep, stop - done)
                results = chain.run(program, arrays) if chain.worthwhile else None
            done += 1 if results is None else chain.length
            yield done, results
