"""Every layer's own error on one sample, and how its values sit in their range.

`EffectMeter.errors` is the definition. Most layers give the same in one compiled call.
"""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ruyi.engine.analysis.comparison.layer_script import LayerScript, UnsuitedError
from ruyi.engine.analysis.comparison.noise import bounded
from ruyi.engine.analysis.sensitivity.dynamic import rounds_its_input
from ruyi.engine.analysis.sensitivity.effect import PARTS, EffectMeter, Errors
from ruyi.engine.analysis.sensitivity.unrounded import (
    limits_of,
    may_hide_a_relu,
    rectified,
    rectifying,
    rounding_formula,
)
from ruyi.engine.analysis.tokens import MASKING, TokenMask
from ruyi.engine.graph import Array, Tensor
from ruyi.engine.graph.traits import CONVERSIONS
from ruyi.engine.interpreter import Trace
from ruyi.engine.kernels.native.flow import Number
from ruyi.engine.kernels.native.lanes import Value
from ruyi.engine.kernels.native.linking import Location
from ruyi.engine.kernels.routines.elementwise import Formula, plan_of_floats
from ruyi.engine.kernels.routines.functions import Function
from ruyi.engine.kernels.routines.summaries import Extent, energies_plan, extent, extent_plan

_KEPT_VALUES = 2048
_MOST_CHANNELS = 4096
_UNBOUNDED = -math.inf, math.inf


class Held(NamedTuple):
    """The real values that a quantized tensor has to hold."""

    extent: Extent
    some: Array
    """Drawn at random."""


class LocalError(NamedTuple):
    energies: Array
    """For each of `PARTS`: the sums of squares of the signal and of the error."""
    held: Mapping[int, Held]


class _Differing(NamedTuple):
    """The expected values, moved by what the float layer gives otherwise, with both kept within bounds."""

    low: Number
    high: Number

    def __call__(self, expected: Value, exact: Value) -> Value:
        return expected + (exact.clamp(self.low, self.high) - expected.clamp(self.low, self.high))


class _Carried(NamedTuple):
    """The expected values, moved as a loss in the layer's inputs moves its result, and then with the result's own."""

    low: Number
    high: Number
    loss: Formula

    def __call__(self, expected: Value, lossy: Value, exact: Value) -> Value:
        moved: Value = self.loss(expected + (lossy.clamp(self.low, self.high) - exact.clamp(self.low, self.high)))
        return moved


class _Holding(NamedTuple):
    source: int
    """The paired tensor whose expected values it has to hold."""
    rectifies: bool
    extent: list[Location]


class _Places(NamedTuple):
    energies: list[Location | None]
    """None for a part that changes nothing."""
    held: dict[int, _Holding]


class LocalMeter:
    """For one thread."""

    def __init__(self, meter: EffectMeter) -> None:
        self.meter = meter
        self._script = _Script(meter) if meter.unrounded else None

    def fresh(self) -> "LocalMeter":
        return LocalMeter(self.meter.fresh())

    def measure(self, reference: Trace, seed: int) -> dict[int, LocalError]:
        """In running order, for the layers that can be fed the reference's values."""
        known = self.at_once(reference, seed)
        found = {tensor: known.get(tensor) or self.of_layer(reference, tensor, seed) for tensor in self.meter.spans}
        return {tensor: error for tensor, error in found.items() if error is not None}

    def at_once(self, reference: Trace, seed: int) -> dict[int, LocalError]:
        """Those that one compiled call can take."""
        is_masked = TokenMask.of(reference.graph, reference.arrays) is not None
        is_resized = any(blob.array.shape != blob.tensor.shape for blob in reference.inputs)
        known = self._script.measure(reference, seed) if self._script and not (is_masked or is_resized) else {}
        return {tensor: error for tensor, error in known.items() if error.energies[0, 0] < -MASKING}

    def of_layer(self, reference: Trace, tensor: int, seed: int) -> LocalError | None:
        if (errors := self.meter.errors(reference, tensor)) is None:
            return None
        errors, held = self._of_visible_tokens(errors, reference, tensor), {}
        for index, values in errors.stored.items():
            if values.size:
                bounds = _bounds(self.meter.graph.tensors[index])
                seen = extent(np.asarray(values, np.float32), _channels(values.shape), bounds)
                held[index] = Held(seen, _drawn(values, seed))
        noises = (errors.noise(part) for part in PARTS)
        return LocalError(np.array([(noise.signal[0], noise.error[0]) for noise in noises]), held)

    def _of_visible_tokens(self, errors: Errors, reference: Trace, tensor: int) -> Errors:
        place, shape = self.meter.comparator.pairing.reference_of[tensor], errors.expected.shape
        if not (mask := TokenMask.of(reference.graph, reference.arrays)) or reference.arrays[place].shape != shape:
            return errors
        axes = mask.axes(reference, place)

        def visible(values: Array) -> Array:
            return mask.select(values, axes) if values.shape == shape else values

        parts = {part: visible(values) for part, values in errors.parts.items()}
        stored = {index: visible(values) for index, values in errors.stored.items()}
        return Errors(visible(errors.expected), parts, stored)


class _Script(LayerScript[_Places]):
    def __init__(self, meter: EffectMeter) -> None:
        assert meter.unrounded is not None
        super().__init__(meter.comparator, meter.unrounded.interpreter)
        self._meter = meter

    def measure(self, reference: Trace, seed: int) -> dict[int, LocalError]:
        layers, found = self._run([reference.arrays], list(self._meter.spans)), {}
        energies = np.zeros((len(layers), len(PARTS), 2))
        for own, (tensor, places) in zip(energies, layers.items(), strict=True):
            for part, place in enumerate(places.energies):
                own[part] = (own[0, 0], 0) if place is None else self._result(place)
            held = {}
            for index, (source, rectifies, sums) in places.held.items():
                if (values := self._comparator.expected(reference, source)) is not None:
                    seen, some = (
                        Extent.of(*map(self._result, sums), channels=_channels(values.shape)),
                        _drawn(values, seed),
                    )
                    held[index] = Held(seen, rectified(self._meter.graph.tensors[index], some) if rectifies else some)
            found[tensor] = LocalError(own, held)
        energies[...] = bounded(energies)
        return found

    def _plan_layer(self, tensor: int) -> _Places:
        meter, graph = self._meter, self._meter.graph
        span, holders, expected = meter.spans[tensor], meter.holders(tensor), self._expected(tensor)
        if not span.nodes or len(holders) > 1 or rounds_its_input(graph, span):
            raise UnsuitedError
        given = {source: self._expected(source) for source in span.sources}
        held, nodes = dict[int, _Holding](), list(span.nodes)
        # Any other quantizer must be one that only rescales an input, as before a concatenation.
        for inner in (index for index in meter.quantized_in(tensor) if index not in holders):
            node = graph.nodes[graph.producers[inner]]
            if node.op not in CONVERSIONS or node.inputs[0] not in span.sources:
                raise UnsuitedError
            nodes.remove(graph.producers[inner])
            (low, high), given[inner] = self._bounds_of_a_relu(inner), given[node.inputs[0]]
            if low == 0:
                given[inner] = self._applied(Function("IDENTITY", low, high), given[inner])
            if inner in meter.lossy:
                held[inner] = _Holding(node.inputs[0], low == 0, self._extent(inner, given[inner]))
        if (exact := self._run_nodes(nodes, given, tensor)).form != expected.form:
            raise UnsuitedError

        def energies(formula: Formula, *others: Location) -> Location:
            plan = energies_plan(expected.form.shape, formula, len(others))
            return self._step(plan, [expected, *others], self._results)[0]

        last = [index for index in holders if index in meter.lossy]
        parts: list[Location | None] = [
            energies(_Differing(*rectifying(graph.tensors[holders[0]]) if holders else _UNBOUNDED), exact)
        ]
        for loss in (_rounding, _clipping):
            own = loss(graph.tensors[last[0]]) if last else Function("IDENTITY")
            if held:
                lossy = {index: self._applied(loss(graph.tensors[index]), given[index]) for index in held}
                bounds = self._bounds_of_a_relu(holders[0]) if holders else _UNBOUNDED
                parts.append(energies(_Carried(*bounds, own), self._run_nodes(nodes, given | lossy, tensor), exact))
            else:
                parts.append(energies(own) if last else None)
        return _Places(parts, held | {index: _Holding(tensor, False, self._extent(index, expected)) for index in last})

    def _bounds_of_a_relu(self, tensor: int) -> tuple[float, float]:
        graph = self._meter.graph
        return rectifying(graph.tensors[tensor]) if may_hide_a_relu(graph, tensor) else _UNBOUNDED

    def _applied(self, formula: Formula, values: Location) -> Location:
        return self._step(plan_of_floats(formula, values.form.shape), [values])[0]

    def _extent(self, holder: int, values: Location) -> list[Location]:
        plan = extent_plan(values.form.shape, _channels(values.form.shape), _bounds(self._meter.graph.tensors[holder]))
        return self._step(plan, [values], self._results)


def _rounding(tensor: Tensor) -> Formula:
    if (formula := rounding_formula(tensor)) is None:
        raise UnsuitedError
    return formula


def _clipping(tensor: Tensor) -> Formula:
    return Function("IDENTITY", *limits_of(tensor))


def _channels(shape: tuple[int, ...]) -> int:
    return shape[-1] if shape and shape[-1] <= _MOST_CHANNELS else 1


def _bounds(tensor: Tensor) -> tuple[float, float]:
    """A value beyond these is clipped."""
    (low, high), step = limits_of(tensor), tensor.quantization.scale if tensor.quantization else 0.0
    return low - step, high + step


def _drawn(values: Array, seed: int) -> Array:
    flat = values.reshape(-1)
    return flat[_places(flat.size, seed)] if flat.size > _KEPT_VALUES else flat


@lru_cache(maxsize=256)
def _places(size: int, seed: int) -> Array:
    return np.random.default_rng(seed).integers(0, size, _KEPT_VALUES)
