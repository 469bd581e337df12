"""Measuring all the ordinary layers of a sample at once.

The results are those of `Comparator` and `Pair.run_alone`, which take the layers that are left out here.
"""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

from ruyi.engine.analysis.comparison.comparison import Comparator
from ruyi.engine.analysis.comparison.layer_script import CANDIDATE, LayerScript, UnsuitedError
from ruyi.engine.analysis.comparison.metrics import Measured, Stats, quantizing_plan, summing_plan
from ruyi.engine.graph import Array
from ruyi.engine.graph.logarithmic import LogQuantization
from ruyi.engine.graph.spans import Span
from ruyi.engine.interpreter.interpreter import Interpreter
from ruyi.engine.kernels.native.linking import Location
from ruyi.engine.ops.tuned.formats import is_float


class _Sums(NamedTuple):
    size: int
    quantized: bool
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
        self._last_reader = {
            source: self._order[tensor] for tensor, span in self._spans.items() if span for source in span.sources
        }

    def measure(self, reference: Mapping[int, Array], candidate: Mapping[int, Array]) -> dict[int, Measured]:
        def stats(layer: _Sums, place: Location) -> Stats:
            return Stats.of_sums(self._result(place), layer.size, quantized=layer.quantized)

        return {
            tensor: Measured(stats(layer, layer.cumulative), layer.isolated and stats(layer, layer.isolated))
            for tensor, layer in self._run([reference, candidate], list(self._spans)).items()
        }

    def _plan_layer(self, tensor: int) -> _Sums:
        self._kept = {at: place for at, place in self._kept.items() if self._last_reader[at] >= self._order[tensor]}
        expected, isolated = self._expected(tensor), None
        if (span := self._spans[tensor]) is not None:
            alone = self._run_nodes(span.nodes, {source: self._fed_with(source) for source in span.sources}, tensor)
            isolated = self._summed(tensor, expected, alone)
        cumulative = self._summed(tensor, expected, self._stored(CANDIDATE, tensor))
        quantized = self._comparator.candidate.tensors[tensor].quantization is not None
        return _Sums(math.prod(expected.form.shape), quantized, cumulative, isolated)

    def _fed_with(self, source: int) -> Location:
        """The reference's values are quantized once for all the layers that read them."""
        if is_float(described := self._comparator.candidate.tensors[source]):
            return self._expected(source)
        if source not in self._kept:
            real = self._expected(source)
            if (plan := quantizing_plan(real.form.shape, described)) is None:
                raise UnsuitedError
            self._kept[source] = self._lasting.place_beside(plan.outputs[0], self._kept.values())
            self._steps.append((plan, [real], [self._kept[source]]))
        return self._kept[source]

    def _summed(self, tensor: int, expected: Location, actual: Location) -> Location:
        described = self._comparator.candidate.tensors[tensor]
        if actual.form != (expected.form.shape, described.dtype):
            raise UnsuitedError
        return self._step(summing_plan(expected.form.shape, described), [expected, actual], self._results)[0]
