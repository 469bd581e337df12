"""Measuring all the ordinary layers of a sample, or of a batch, at once.

The results are those of `Comparator` and `Pair.run_alone`, which take the layers that are left out here.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ruyi.engine.analysis.comparison.comparison import INPUT_OP, Comparator, op_of
from ruyi.engine.analysis.comparison.layer_script import CANDIDATE, LayerScript, UnsuitedError
from ruyi.engine.analysis.comparison.metrics import quantizing_plan, ranks, summing_plan
from ruyi.engine.analysis.comparison.sums import ABSENT, Arrangement, LayerSums
from ruyi.engine.analysis.tokens import MASKING
from ruyi.engine.graph import Array
from ruyi.engine.graph.logarithmic import LogQuantization
from ruyi.engine.graph.spans import Span
from ruyi.engine.interpreter import Trace
from ruyi.engine.interpreter.batch import Batch
from ruyi.engine.interpreter.interpreter import Interpreter
from ruyi.engine.kernels.native.linking import Location
from ruyi.engine.kernels.routines.statistics import (
    CANDIDATE_SQUARED,
    COUNT,
    ERROR_SQUARED,
    REFERENCE,
    REFERENCE_SQUARED,
)
from ruyi.engine.ops.tuned.formats import is_float


class _Sums(NamedTuple):
    size: int
    cumulative: Location
    isolated: Location | None


class BatchMeter(LayerScript[_Sums]):
    def __init__(self, comparator: Comparator, candidate: Interpreter, span_of: Callable[[int], Span | None]) -> None:
        """`span_of` gives the nodes that make a tensor when its layer runs alone."""
        super().__init__(comparator, candidate)
        # There a layer's saturation is that of its inputs.
        logarithmic = any(isinstance(t.quantization, LogQuantization) for t in comparator.candidate.tensors)
        self._spans = {pair.candidate: span_of(pair.candidate) for pair in comparator.pairing.pairs if not logarithmic}
        self._order = {tensor: place for place, tensor in enumerate(self._spans)}
        self._planned: object = None

    def measure(
        self, reference: Trace, candidate: Trace, samples: Sequence[int], batches: Sequence[Batch] = ()
    ) -> tuple[LayerSums | None, Array]:
        """The traces may be the first of `batches`. Also gives what `Comparator.compare` takes as known, for each."""
        known = np.full((len(samples), 2, len(self._comparator.pairing.pairs)), np.nan)
        if not (planned := self._run([reference.arrays, candidate.arrays], list(self._spans), batches)):
            return None, known
        if planned is not self._planned:
            self._arrange(planned)
        arrangement, sums = self._arrangement, self._found.view(np.float64)
        sqnrs = ranks(*(arrangement.totals(sums, row) for row in (REFERENCE_SQUARED, CANDIDATE_SQUARED, ERROR_SQUARED)))
        sqnrs[:, arrangement.starts == ABSENT] = np.nan
        for sample, layer in np.argwhere(self._left_out(sums)).tolist():
            sqnrs[sample, :, layer] = np.nan
            for table in arrangement.tables(sums[sample], layer):
                table[...] = 0
        known[..., self._places] = sqnrs
        return LayerSums.of(arrangement, sums, sqnrs[:, 0], np.array(samples)), known

    def _arrange(self, planned: dict[int, _Sums]) -> None:
        self._planned, self._places = planned, [self._order[tensor] for tensor in planned]
        rows = tuple(self._comparator.row(self._comparator.pairing.pairs[place]) for place in self._places)
        starts = [
            [ABSENT if table is None else table.offset // table.form.dtype.itemsize for table in tables]
            for _, *tables in planned.values()
        ]
        columns, sizes = np.array([(layer.cumulative.form.shape[1], layer.size) for layer in planned.values()]).T
        self._arrangement = Arrangement(rows, np.array(starts).T, columns, sizes, self._found[0].view(np.float64).size)

    def _left_out(self, sums: Array) -> Array:
        """By sample and layer: those with values that are not finite, or that a mask may have set."""
        arrangement = self._arrangement
        count, total = (arrangement.totals(sums, row) for row in (COUNT, REFERENCE))
        lacking = (count < arrangement.sizes) & (arrangement.starts != ABSENT)
        return np.asarray(lacking.any(axis=1) | ~(total[:, 0] > MASKING))

    def _plan_layer(self, tensor: int) -> _Sums:
        expected, described = self._expected(tensor), self._comparator.candidate.tensors[tensor]
        actual = [self._stored(CANDIDATE, tensor)]
        if (span := self._spans[tensor]) is not None:
            actual += [self._run_nodes(span.nodes, {source: self._fed_with(source) for source in span.sources}, tensor)]
        if any(one.form != (expected.form.shape, described.dtype) for one in actual):
            raise UnsuitedError
        floor = self._comparator.floor_of(self._comparator.pairing.pairs[self._order[tensor]])
        plan = summing_plan(expected.form.shape, described, len(actual), floor)
        sums = self._step(plan, [expected, *actual], self._results)
        is_isolated = span is not None or op_of(self._comparator.candidate, tensor) == INPUT_OP
        return _Sums(math.prod(expected.form.shape), sums[0], sums[-1] if is_isolated else None)

    def _fed_with(self, source: int) -> Location:
        """The reference's values are quantized once for all the layers that read them."""
        if is_float(described := self._comparator.candidate.tensors[source]):
            return self._expected(source)
        if source not in (made := self._made.setdefault("fed", {})):
            real = self._expected(source)
            (made[source],) = self._step(quantizing_plan(real.form.shape, described), [real])
        return made[source]
