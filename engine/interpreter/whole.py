"""A model that is one chain, run with little Python. The usual way in takes longer than a tiny model does."""

from collections.abc import Sequence

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.interpreter.batch import Batch
from ruyi.engine.interpreter.chain import Chains, Layout
from ruyi.engine.interpreter.program import Program
from ruyi.engine.interpreter.store import ArrayStore, Packed, Spot
from ruyi.engine.kernels.native.linking import Block
from ruyi.engine.kernels.native.plan import Form, allocate
from ruyi.engine.kernels.native.routine import ALIGNMENT, address_of

_BYTE = np.dtype(np.uint8)
_LEAST_ROOM = 4
"""How many times the budget must hold the run."""


class WholeRun:
    """For one thread."""

    def __init__(self, program: Program, layout: Layout, blank: ArrayStore) -> None:
        graph = program.graph
        self.nodes, self._graph = len(graph.nodes), graph
        self._layout, self._blank, self._table = layout, blank, layout.linker.new_table()
        self._spare_bytes = layout.block.form.nbytes + ALIGNMENT
        self._inputs = [
            (index, tensor, tensor.source_shape, layout.read[index].row)
            for index, tensor in zip(graph.inputs, program.model.inputs, strict=True)
        ]

    @classmethod
    def of(cls, program: Program, chains: Chains, blank: ArrayStore) -> "WholeRun | None":
        """After a run in the usual way, which has made the chain."""
        graph = program.graph
        chain = chains.first_of(range(len(graph.nodes)))
        if chain is None or chain.length < len(graph.nodes) or (layout := chain.layout) is None:
            return None
        declared = {index: (graph.tensors[index].shape, graph.tensors[index].dtype) for index in graph.inputs}
        if len(declared) < len(graph.inputs) or {index: place.form for index, place in layout.read.items()} != declared:
            return None
        nbytes = layout.nbytes + sum(place.form.nbytes for place in layout.read.values())
        keeps_state = any(graph.tensors[index].is_variable for index in declared)
        return None if keeps_state or nbytes * _LEAST_ROOM > blank.budget else cls(program, layout, blank)

    def run(self, inputs: Sequence[object]) -> ArrayStore | None:
        """None unless the inputs are arrays of just the right shapes and types."""
        if len(inputs) != len(self._inputs):
            return None
        layout, table, arrays = self._layout, self._table, {}
        for given, (index, tensor, shape, row) in zip(inputs, self._inputs, strict=True):
            if type(given) is not np.ndarray or given.shape != shape or given.dtype != tensor.dtype:
                return None
            arrays[index] = own = tensor.from_source(given).copy()
            table[row] = address_of(own)
        spare = np.empty(self._spare_bytes, _BYTE)
        skipped = -(address := address_of(spare)) % ALIGNMENT
        table[layout.block.row] = address + skipped
        layout.linker.run_with(table)
        for index, source, shape in layout.reshaped:
            arrays[index] = arrays[source].reshape(shape)
        return self._blank.with_run(arrays, Packed(spare[skipped:], layout.spots, layout.nbytes))

    def run_batch(self, samples: Sequence[Sequence[Array]]) -> Batch:
        """Each sample's inputs have the declared shapes and types."""
        layout, row = self._layout, Block(self._layout.block.row)
        row.place(layout.block.form)
        spots = {index: Spot(*place.form, row.place(place.form).offset) for index, place in layout.read.items()}
        spots |= layout.spots
        for index, source, shape in layout.reshaped:
            spots[index] = spots[source]._replace(shape=shape)
        block, address = allocate(Form((len(samples), row.form.nbytes), _BYTE))
        batch = Batch(self._graph, self._blank, Packed(block, spots, row.form.nbytes))
        places = {row.row: (address, batch.stride)}
        for (index, tensor, _, own_row), given in zip(self._inputs, zip(*samples, strict=True), strict=True):
            batch.stacked(index)[...] = [tensor.from_source(array) for array in given]
            places[own_row] = address + spots[index].offset, batch.stride
        layout.linker.run_each(len(samples), places)
        return batch
