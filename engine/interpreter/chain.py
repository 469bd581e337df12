"""Nodes that follow each other and all have tuned kernels, run in one compiled call."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ruyi.engine.graph import Array, Shape
from ruyi.engine.interpreter.program import Program
from ruyi.engine.interpreter.store import Packed, Spot
from ruyi.engine.kernels.native.flow import Memory, loop
from ruyi.engine.kernels.native.lanes import Value
from ruyi.engine.kernels.native.plan import Entry, Form, Plan, Script, allocate, scratch, whole_lines
from ruyi.engine.kernels.native.routine import ABSOLUTE, SCRATCH, address_of, routine
from ruyi.engine.support.errors import RuyiError

_SMALL_BYTES = 2**17
"""Smaller tensors share one block, because allocating each would take as long as computing it."""
_MOST_BYTES = 2**25
"""Between chains a run can be interrupted, and its tensors can move to disk."""
_MOST_REMEMBERED_NODES = 20_000
_BLOCK, _FIRST_ARRAY = SCRATCH + 1, SCRATCH + 2
"""The rows of a chain's table of addresses go on with the shared block, then the arrays that it reads and makes."""


class _Location(NamedTuple):
    row: int
    offset: int
    form: Form


class _Reshaped(NamedTuple):
    tensor: int
    source: int
    shape: Shape


class Results(NamedTuple):
    packed: Packed
    arrays: dict[int, Array]


class Chain:
    """As many of these nodes as can run together, from the first. One thread may use it at a time."""

    def __init__(self, program: Program, nodes: Sequence[int], arrays: Mapping[int, Array]) -> None:
        self.length = self.nbytes = 0
        self._program = program
        self._plans: list[Plan] = []
        self._operands: list[list[_Location]] = []
        self._locations: dict[int, _Location] = {}
        self._read: dict[int, _Location] = {}
        self._large: dict[int, _Location] = {}
        self._spots: dict[int, Spot] = {}
        self._reshaped: list[_Reshaped] = []
        self._block_bytes = 0
        for index in nodes:
            if not (program.folded[index] or self._add(index, arrays)):
                break
            self.length += 1
        self.worthwhile = len(self._plans) > 1
        if self.worthwhile:
            self._link()

    def run(self, arrays: Mapping[int, Array]) -> Results | None:
        """None if what it reads does not have the shapes and types that it was made for."""
        addresses, read, made = self._addresses, {}, {}
        for tensor, (row, _, form) in self._read.items():
            read[tensor] = array = np.asarray(self._program.value(tensor, arrays), order="C")
            if (array.shape, array.dtype) != form:
                return None
            addresses[row] = address_of(array)
        for tensor, (row, _, form) in self._large.items():
            made[tensor], addresses[row] = allocate(form)
        block, addresses[_BLOCK] = allocate(self._block)
        addresses[SCRATCH] = scratch(self._scratch_bytes)
        self._script(self._table)
        for tensor, source, shape in self._reshaped:
            made[tensor] = (made[source] if source in made else read[source]).reshape(shape)
        return Results(Packed(block, self._spots, self._packed_bytes), made)

    def _add(self, index: int, arrays: Mapping[int, Array]) -> bool:
        program, node = self._program, self._program.graph.nodes[index]
        if program.stateful[index] or any(tensor in self._locations for tensor in node.outputs):
            return False
        try:
            forms = [self._form(tensor, arrays) for tensor in program.varying_inputs(index)]
            plan = program.plan(index, forms)
        except RuyiError:  # It is raised again when the node's turn comes.
            return False
        if plan is None or plan.threads > 1:
            return False
        sources = [node.inputs[slot] for slot in plan.inputs]
        size = 0 if plan.only_reshapes else sum(form.nbytes for form in plan.outputs)
        if self.nbytes + size > _MOST_BYTES or (plan.only_reshapes and sources[0] in program.constants):
            return False
        # Even an input that only lends its shape is watched for changes.
        for tensor, form in zip(program.varying_inputs(index), forms, strict=True):
            if tensor not in self._locations:
                self._read[tensor] = self._locations[tensor] = self._new_row(form)
        operands = [self._location(tensor, form) for tensor, form in zip(sources, plan.inputs.values(), strict=True)]
        for tensor, form in zip(node.outputs, plan.outputs, strict=True):
            operands.append(self._alias(tensor, sources[0], form) if plan.only_reshapes else self._place(tensor, form))
            self._locations[tensor] = operands[-1]
            if operands[-1].row == _BLOCK:
                self._spots[tensor] = Spot(*form, operands[-1].offset)
        self._plans.append(plan)
        self._operands.append(operands)
        self.nbytes += size
        return True

    def _form(self, tensor: int, arrays: Mapping[int, Array]) -> Form:
        if tensor in self._locations:
            return self._locations[tensor].form
        array = self._program.value(tensor, arrays)
        return Form(array.shape, array.dtype)

    def _location(self, tensor: int, form: Form) -> _Location:
        return self._locations.get(tensor) or _Location(ABSOLUTE, address_of(self._program.constants[tensor]), form)

    def _new_row(self, form: Form) -> _Location:
        return _Location(_FIRST_ARRAY + len(self._read) + len(self._large), 0, form)

    def _alias(self, tensor: int, source: int, form: Form) -> _Location:
        if source not in self._spots:
            self._reshaped.append(_Reshaped(tensor, source, form.shape))
        return self._locations[source]._replace(form=form)

    def _place(self, tensor: int, form: Form) -> _Location:
        if form.nbytes >= _SMALL_BYTES:
            self._large[tensor] = self._new_row(form)
            return self._large[tensor]
        offset, self._block_bytes = self._block_bytes, self._block_bytes + whole_lines(form.nbytes)
        return _Location(_BLOCK, offset, form)

    def _link(self) -> None:
        """Each plan gets its own rows, after the chain's. The script's first call fills them in."""
        first = _FIRST_ARRAY + len(self._read) + len(self._large)
        entries: list[Entry] = []
        sources: list[tuple[int, int]] = []
        for plan, operands in zip(self._plans, self._operands, strict=True):
            entries += plan.entries(first + len(sources))
            sources += (ABSOLUTE, 0), (SCRATCH, 0), *((row, offset) for row, offset, _ in operands)
        self._addresses = np.zeros(first + len(sources), np.int64)
        self._table = address_of(self._addresses)
        self._linking = Plan().add(_fill_rows(self._addresses, first, np.array(sources, np.int64), len(sources)))
        self._script = Script([*self._linking.entries(0), *entries], self.nbytes)
        self._scratch_bytes = max(plan.scratch_bytes for plan in self._plans)
        self._block = Form((self._block_bytes,), np.dtype(np.uint8))
        self._packed_bytes = sum(spot.nbytes for spot in self._spots.values())


@routine
def _fill_rows(table: Memory, first: Value, sources: Memory, count: Value) -> None:
    for index in loop(count):
        table[first + index] = table[sources[index * 2]] + sources[index * 2 + 1]


class Chains:
    """A program's chains, for each sequence of nodes that it has been asked to run."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._known: dict[Sequence[int], dict[int, Chain]] = {}
        self._nodes = 0

    def run(self, nodes: Sequence[int], arrays: Mapping[int, Array]) -> Iterator[tuple[int, Results | None]]:
        """Gives how many of the nodes are then done, and their results, which the caller adds to `arrays`.

        With None for results, the caller runs the last of those nodes itself. `nodes` must be hashable.
        """
        if len(nodes) == 1:
            yield 1, None
            return
        if nodes not in self._known:
            self._nodes += len(nodes)
            if self._nodes > _MOST_REMEMBERED_NODES:
                self._known, self._nodes = {}, len(nodes)
        chains, done = self._known.setdefault(nodes, {}), 0
        while done < len(nodes):
            chain, results = chains.get(done), None
            if chain is not None and chain.worthwhile:
                results = chain.run(arrays)
            if chain is None or (chain.worthwhile and results is None):
                chain = chains[done] = Chain(self._program, nodes[done:], arrays)
                results = chain.run(arrays) if chain.worthwhile else None
            done += 1 if results is None else chain.length
            yield done, results
