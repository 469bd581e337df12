"""Running both models within the call that measures their layers, so that a tensor is let go once it is measured.

It then stays in the cache, and a large model needs no trace.
"""

from collections.abc import Callable, Collection, Mapping

import numpy as np

from ruyi.engine.analysis.comparison.batch import BatchMeter
from ruyi.engine.analysis.comparison.comparison import Comparator
from ruyi.engine.analysis.comparison.layer_script import CANDIDATE, REFERENCE, UnsuitedError
from ruyi.engine.analysis.comparison.sums import LayerSums
from ruyi.engine.analysis.tokens import MASKING, takes_a_mask
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.graph import Array
from ruyi.engine.graph.spans import Span, span_to
from ruyi.engine.graph.traits import WEIGHTED
from ruyi.engine.interpreter import Interpreter, Trace
from ruyi.engine.interpreter.interpreter import program_of
from ruyi.engine.kernels.native.linking import Location


class _NoPlanError(Exception):
    """For one of a model's own nodes."""


class StreamMeter(BatchMeter):
    def __init__(
        self,
        comparator: Comparator,
        sides: tuple[Interpreter, Interpreter],
        span_of: Callable[[int], Span | None],
        judged: tuple[Collection[int], Collection[int]],
    ) -> None:
        """`judged` has the tensors of each side that make its result."""
        super().__init__(comparator, sides[CANDIDATE], span_of)
        self._sides, self._judged = sides, judged

    def working_bytes(self) -> int | None:
        """For one sample. None if the models do not suit."""
        if not self._spans or any(map(_masks_or_resizes, self._sides)):
            return None
        for side in self._sides:
            side.start(*(np.zeros(tensor.source_shape, tensor.dtype) for tensor in side.model.inputs))
        try:
            self._linked = self._linked_for([side.trace.arrays for side in self._sides], list(self._spans))
        except _NoPlanError:
            return None
        return sum(block.form.nbytes for block in self._linked.blocks) if self._linked.layers else None

    def run(self, stimulus: Stimulus) -> tuple[list[Trace], LayerSums | None, Array] | None:
        """As `measure`, with traces of what is left to compare. None if a layer has values that are not finite."""
        for side in self._sides:
            side.start(*stimulus.prepare(side))
        traces = [side.trace for side in self._sides]
        try:
            sums, (known,) = self.measure(traces[REFERENCE], traces[CANDIDATE], [stimulus.index])
        except _NoPlanError:  # For this sample's batch size.
            return None
        if sums is None or not sums.samples.all():
            return None
        arrays = [dict(trace.arrays) for trace in traces]
        for (number, tensor), array in self._kept_arrays().items():
            arrays[number][tensor] = array
        return [Trace(trace.graph, own) for trace, own in zip(traces, arrays, strict=True)], sums, known

    def _stored(self, side: int, tensor: int) -> Location:
        program = program_of(self._sides[side])
        if tensor not in program.graph.producers or tensor in program.constants:
            return super()._stored(side, tensor)
        known = self._made.setdefault(side, {})
        if tensor not in known:
            try:
                known |= {at: super(StreamMeter, self)._stored(side, at) for at in program.graph.inputs}
                span = span_to(program.graph, tensor, known)
                self._add_nodes(program, span.nodes if span else (), known)
            except UnsuitedError:
                raise _NoPlanError from None
        if tensor not in known:
            raise _NoPlanError
        return known[tensor]

    def _to_keep(self, planned: Collection[int]) -> Mapping[tuple[int, int], Location]:
        """For the result, for each output's own loss, and for the layers that `Comparator` must take."""
        comparator = self._comparator
        apart = [tensor for tensor in self._spans if tensor not in planned or tensor in comparator.candidate.outputs]
        read = {source for tensor in apart if (span := self._spans[tensor]) for source in span.sources}
        theirs = {*self._judged[REFERENCE], *(comparator.pairing.reference_of[tensor] for tensor in (*apart, *read))}
        wanted = {REFERENCE: theirs, CANDIDATE: {*self._judged[CANDIDATE], *apart}}
        programs = [program_of(side) for side in self._sides]
        kept = {
            (side, tensor): self._stored(side, tensor)
            for side, tensors in wanted.items()
            for tensor in sorted(tensors)
            if tensor in programs[side].graph.producers and tensor not in programs[side].constants
        }
        if any(place.row >= 0 for place in kept.values()):  # An input in another shape, which no step writes.
            raise _NoPlanError
        return kept


def _masks_or_resizes(interpreter: Interpreter) -> bool:
    """Masked values need a whole trace, and each size would need a call of its own."""
    program, sizes = program_of(interpreter), interpreter.model.open_sizes
    graph = program.graph
    read = {tensor for node in graph.nodes if node.op not in WEIGHTED for tensor in node.inputs}
    constants = (program.constants[tensor] for tensor in read & program.constants.keys())
    holds_a_mask = any(array.dtype.kind == "f" and float(array.min(initial=0)) <= MASKING for array in constants)
    return (
        holds_a_mask
        or takes_a_mask(graph)
        or bool(sizes and (sizes.deciding or any(map(sizes.varies, sizes.declared))))
    )
