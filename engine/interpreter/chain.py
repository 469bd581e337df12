"""Nodes that follow each other and all have tuned kernels, run in one compiled call."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ruyi.engine.graph import Array, Shape
from ruyi.engine.interpreter.program import Program
from ruyi.engine.interpreter.store import Packed, Spot
from ruyi.engine.kernels.native.linking import Block, Linker, Location
from ruyi.engine.kernels.native.plan import Form, allocate
from ruyi.engine.kernels.native.routine import address_of

_SMALL_BYTES = 2**17
"""Smaller tensors share one block, because allocating each would take as long as computing it."""
_MOST_BYTES = 2**25
"""Between chains a run can be interrupted, and its tensors can move to disk."""
_MOST_REMEMBERED_NODES = 20_000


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
        self._linker = Linker()
        self._block = Block(self._linker.new_row())
        self._locations: dict[int, Location] = {}
        self._read: dict[int, Location] = {}
        self._large: dict[int, Location] = {}
        self._spots: dict[int, Spot] = {}
        self._reshaped: list[_Reshaped] = []
        for index in nodes:
            if not (program.folded[index] or self._add(index, arrays)):
                break
            self.length += 1
        self.worthwhile = len(self._linker.plans) > 1
        if self.worthwhile:
            self._linker.link()
            self._block_form, self._packed_bytes = self._block.form, sum(spot.nbytes for spot in self._spots.values())

    def run(self, arrays: Mapping[int, Array]) -> Results | None:
        """None if what it reads does not have the shapes and types that it was made for."""
        addresses, read, made = self._linker.addresses, {}, {}
        for tensor, (row, _, form) in self._read.items():
            read[tensor] = array = np.asarray(self._program.value(tensor, arrays), order="C")
            if (array.shape, array.dtype) != form:
                return None
            addresses[row] = address_of(array)
        for tensor, (row, _, form) in self._large.items():
            made[tensor], addresses[row] = allocate(form)
        block, addresses[self._block.row] = allocate(self._block_form)
        self._linker.run()
        for tensor, source, shape in self._reshaped:
            made[tensor] = (made[source] if source in made else read[source]).reshape(shape)
        return Results(Packed(block, self._spots, self._packed_bytes), made)

    def _add(self, index: int, arrays: Mapping[int, Array]) -> bool:
        program, node, known = self._program, self._program.graph.nodes[index], self._locations
        varying = program.varying_inputs(index)
        if any(tensor in known for tensor in node.outputs) or not all(t in known or t in arrays for t in varying):
            return False
        forms = [known[t].form if t in known else Form((array := arrays[t]).shape, array.dtype) for t in varying]
        plan = program.plan(index, forms)
        if plan is None or plan.threads > 1:
            return False
        sources = [node.inputs[slot] for slot in plan.inputs]
        size = 0 if plan.only_reshapes else sum(form.nbytes for form in plan.outputs)
        if self.nbytes + size > _MOST_BYTES or (plan.only_reshapes and sources[0] in program.constants):
            return False
        # Even an input that only lends its shape is watched for changes.
        for tensor, form in zip(varying, forms, strict=True):
            if tensor not in known:
                self._read[tensor] = known[tensor] = Location(self._linker.new_row(), 0, form)
        inputs = [known.get(tensor) or Location.of_constant(program.constants[tensor]) for tensor in sources]
        for tensor, form in zip(node.outputs, plan.outputs, strict=True):
            known[tensor] = self._alias(tensor, sources[0], form) if plan.only_reshapes else self._place(tensor, form)
            if known[tensor].row == self._block.row:
                self._spots[tensor] = Spot(*form, known[tensor].offset)
        self._linker.add(plan, inputs, [known[tensor] for tensor in node.outputs])
        self.nbytes += size
        return True

    def _alias(self, tensor: int, source: int, form: Form) -> Location:
        if source not in self._spots:
            self._reshaped.append(_Reshaped(tensor, source, form.shape))
        return self._locations[source]._replace(form=form)

    def _place(self, tensor: int, form: Form) -> Location:
        if form.nbytes < _SMALL_BYTES:
            return self._block.place(form)
        self._large[tensor] = Location(self._linker.new_row(), 0, form)
        return self._large[tensor]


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
