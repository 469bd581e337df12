"""What each layer costs the final result.

A layer's error is worked out on the reference's values, put into the reference at that one place, and carried to the
result. So it needs nothing but a pairing, whoever converted the model and whatever its number format.
"""

import copy
import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from ruyi.engine.analysis.comparison.noise import Noise, decibels
from ruyi.engine.analysis.pair import Pair
from ruyi.engine.analysis.pairing.alignment import aligned
from ruyi.engine.analysis.result import before_decisions
from ruyi.engine.analysis.sensitivity.dynamic import dynamically_rounded, looked_up_codes, rounds_its_input
from ruyi.engine.analysis.sensitivity.unrounded import Unrounded, clipped, may_hide_a_relu, rectified, rounded
from ruyi.engine.analysis.tokens import masked_in_both, without_masked
from ruyi.engine.dataset.cores import Crew
from ruyi.engine.graph import Array, Tensor
from ruyi.engine.graph.composites import shown_layer
from ruyi.engine.graph.spans import Span, inherits_codes, span_to
from ruyi.engine.graph.traits import CONVERSIONS
from ruyi.engine.interpreter import Trace
from ruyi.engine.interpreter.interpreter import stand_as, standing_of
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase

Part = Literal["weights", "rounding", "clipping"]
PARTS: tuple[Part, ...] = ("weights", "rounding", "clipping")

FIGURES: dict[str, tuple[Part, ...]] = {
    "result": PARTS,
    "weights": ("weights",),
    "activations": ("rounding", "clipping"),
    "rounding": ("rounding",),
    "clipping": ("clipping",),
}
"""The ways to count a layer's effect, and the parts of its error that each takes."""
NEGLIGIBLE_DB = 100.0
MEASURING = phrase("Measuring each layer's effect")


@dataclass(frozen=True, eq=False)
class LayerEffect:
    tensor: int
    """The candidate's."""
    name: str
    label: str
    op: str
    local: Mapping[Part, Noise]
    """In the layer's own output. `weights` also holds whatever else makes the layer differ in float."""
    output: Mapping[Part, Noise]
    """In the final result, if nothing else were quantized."""

    def cost(self, *parts: Part) -> float:
        """Error power over signal power in the final result, of these parts or of all, taken as independent."""
        return sum(self.output[part].ratio for part in parts or PARTS)

    def sqnr_db(self, *parts: Part) -> float:
        return decibels(self.cost(*parts))

    def text(self, *parts: Part) -> str:
        return f"{sqnr:.1f}" if (sqnr := self.sqnr_db(*parts)) < NEGLIGIBLE_DB else "-"

    def __add__(self, other: "LayerEffect") -> "LayerEffect":
        local = {part: self.local[part] + other.local[part] for part in PARTS}
        return replace(self, local=local, output={part: self.output[part] + other.output[part] for part in PARTS})


@dataclass(frozen=True, eq=False)
class Effects:
    layers: tuple[LayerEffect, ...]
    """In running order."""
    samples: int = 1
    omitted: int = 0
    """How many layers, those with the least error of their own, were left out to save time."""

    @cached_property
    def ranked(self) -> tuple[LayerEffect, ...]:
        return self.ranked_by(*PARTS)

    @cached_property
    def of_tensor(self) -> dict[int, LayerEffect]:
        return {layer.tensor: layer for layer in self.layers}

    def ranked_by(self, *parts: Part) -> tuple[LayerEffect, ...]:
        return tuple(sorted(self.layers, key=lambda layer: -layer.cost(*parts)))

    def share(self, layer: LayerEffect) -> float:
        return layer.cost() / self._total if self._total else 0.0

    @cached_property
    def _total(self) -> float:
        return sum(layer.cost() for layer in self.layers)

    def __add__(self, other: "Effects") -> "Effects":
        merged = {layer.tensor: layer for layer in self.layers}
        for layer in other.layers:
            merged[layer.tensor] = merged[layer.tensor] + layer if layer.tensor in merged else layer
        return Effects(tuple(merged.values()), self.samples + other.samples, self.omitted)


@dataclass(frozen=True, eq=False)
class Errors:
    """One layer on one sample: its real output as it should be, and with each part of its error alone."""

    expected: Array
    parts: Mapping[Part, Array]
    """A part that changes nothing is left out."""
    stored: Mapping[int, Array]
    """For each of the layer's quantized tensors that can lose something, the real values that it has to hold."""

    def noise(self, part: Part) -> Noise:
        expected, actual = without_masked(self.expected, self.parts.get(part, self.expected))
        return Noise.of([expected], [actual])


class EffectMeter:
    """Prepares once for a pair of models, then measures sample by sample."""

    def __init__(self, pair: Pair) -> None:
        self.pair, self.comparator = pair, pair.comparator
        comparator = pair.comparator
        self.graph = graph = comparator.candidate
        self._paired = paired = comparator.pairing.reference_of
        numeric = (t for t in paired if graph.tensors[t].quantization or graph.tensors[t].dtype.kind == "f")
        spans = {
            tensor: Span((), ()) if tensor in graph.inputs else span_to(graph, tensor, pair.sources)
            for tensor in numeric
        }
        self.spans = {tensor: span for tensor, span in spans.items() if span and comparator.pairing.related}
        """Candidate tensor -> what computes it from other paired tensors."""
        self.results = before_decisions(graph, paired)
        """The candidate's tensors at which a layer's error is measured."""
        self.lossy = {
            t for t, tensor in enumerate(graph.tensors) if tensor.quantization and not inherits_codes(graph, t)
        } - looked_up_codes(graph)
        unrounded = Unrounded(pair.candidate)
        self.unrounded = None if unrounded.obstacle else unrounded
        self.problems: list[Problem] = []
        """What could not be measured."""
        if obstacle := unrounded.obstacle:
            cause = obstacle.problems[0].message
            message = phrase("the candidate cannot be computed in float, so its weights are not examined: {0}", cause)
            self.problems.append(Problem("note", message, path=pair.candidate.model.path))
        self.crew = Crew(EffectMeter.fresh)

    def fresh(self) -> "EffectMeter":
        other = copy.copy(self)
        other.pair, other.unrounded = self.pair.fresh(), self.unrounded and self.unrounded.fresh()
        return other

    def apart(self) -> "EffectMeter":
        """A fresh one with threads and problems of its own."""
        other = self.fresh()
        other.problems, other.crew = [], Crew(EffectMeter.fresh)
        return other

    def measure(self, reference: Trace, layers: Iterable[int], stop: Callable[[], bool] = bool) -> Effects:
        """`reference` is the reference's last run. The `layers` are measured in turn, until `stop` says so."""
        tensors, stopped = list(layers), [stop()]
        standing = standing_of(self.pair.reference.simulation.interpreter)

        def effect(own: EffectMeter, tensor: int) -> LayerEffect | None:
            if stopped[-1] or (errors := own.errors(reference, tensor)) is None:
                return None
            if own is not self:
                stand_as(own.pair.reference.simulation.interpreter, standing)
            local = {part: errors.noise(part) for part in PARTS}
            output = {part: own.carried(reference, tensor, errors.parts.get(part)) for part in PARTS}
            return LayerEffect(tensor, *self.describe(tensor), local, output)

        effects = self.crew.map(self, effect, tensors, progress=lambda *_: stopped.append(stopped[-1] or stop()))
        found = {effect.tensor: effect for effect in effects if effect is not None}
        return Effects(tuple(found[tensor] for tensor in self.spans if tensor in found))

    def describe(self, tensor: int) -> tuple[str, str, str]:
        """The reference's name for a paired tensor, its layer's label, and its op."""
        name = self.comparator.reference.tensors[self._paired[tensor]].name
        layer = shown_layer(self.graph, tensor)
        return (name, layer.label, layer.op) if layer else (name, self.graph.tensors[tensor].name, "INPUT")

    def given(self, reference: Trace, tensor: int) -> dict[int, Array] | None:
        """The reference's real values for what this tensor's layer reads."""
        values = {source: self.comparator.expected(reference, source) for source in self.spans[tensor].sources}
        known = {source: array for source, array in values.items() if array is not None}
        return known if len(known) == len(values) else None

    def errors(self, reference: Trace, tensor: int) -> Errors | None:
        """None where the layer cannot be fed the reference's values."""
        expected, given = self.comparator.expected(reference, tensor), self.given(reference, tensor)
        if expected is None or given is None or not expected.size:
            return None
        tensors, nodes = self.graph.tensors, self.spans[tensor].nodes
        last, own = self.holders(tensor), self.quantized_in(tensor)
        inner: dict[int, Array] = {}

        def through(loss: Callable[[Tensor, Array], Array] | None) -> Array | None:
            def hook(index: int, values: Array) -> Array:
                values = rectified(tensors[index], values) if may_hide_a_relu(self.graph, index) else values
                if index in last or index not in self.lossy or index not in own:
                    return values
                inner.setdefault(index, values)
                return loss(tensors[index], values) if loss else values

            try:
                result = self.unrounded.evaluate(nodes, given, hook)[tensor] if self.unrounded and nodes else None
            except RuyiError as error:
                logging.getLogger(__name__).info("'%s' cannot run in float: %s", tensors[tensor].name, error.cause)
                return None
            return result if result is not None and result.shape == expected.shape else None

        parts: dict[Part, Array] = {}
        losses: dict[Part, Callable[[Tensor, Array], Array]] = {"rounding": rounded, "clipping": clipped}
        final = [index for index in last if index in self.lossy]
        with np.errstate(all="ignore"):
            if (exact := through(None)) is not None:
                # A dropped activation function leaves its work to the range, so both sides are held to that.
                ends = [tensors[index] for index in last]
                parts["weights"] = expected + (_apply(rectified, ends, exact) - _apply(rectified, ends, expected))
            for part, loss in losses.items():
                lossy = through(loss) if inner else None
                start = expected if lossy is None or exact is None else expected + (lossy - exact)
                parts[part] = _apply(loss, [tensors[index] for index in final], start)
            if exact is not None and (coarse := self._from_rounded_input(reference, tensor, given)) is not None:
                parts["weights"], parts["rounding"] = expected + (exact - coarse), coarse
        if exact is not None and (hidden := masked_in_both(expected, exact)).any():
            parts["weights"] = np.where(hidden, expected, parts["weights"])
        changed = {part: values for part, values in parts.items() if not np.array_equal(values, expected)}
        return Errors(expected, changed, inner | dict.fromkeys(final, expected))

    def _from_rounded_input(self, reference: Trace, tensor: int, given: Mapping[int, Array]) -> Array | None:
        """For a dynamically quantized layer: what the reference's gives for the input that it rounds to."""
        if not rounds_its_input(self.graph, self.spans[tensor]):
            return None
        place, coarse = self._paired[tensor], {source: dynamically_rounded(real) for source, real in given.items()}
        found = self.pair.run_reference_on(reference, coarse, [place]).get(place)
        theirs, ours = self.comparator.reference.tensors[place], self.graph.tensors[tensor]
        return None if found is None else aligned(found, theirs, ours)

    def carried(self, reference: Trace, tensor: int, values: Array | None) -> Noise:
        """The error in the final result when the reference goes on from these values of a candidate's tensor."""
        results = [self._paired[result] for result in self.results]
        changed: dict[int, Array] = {}
        try:
            changed = {} if values is None else self.pair.run_reference_on(reference, {tensor: values}, results)
        except RuyiError as error:
            message = phrase("the error of '{0}' cannot be carried on: {1}", self.describe(tensor)[1], error.cause)
            self.problems.append(Problem("note", message))
        return self.pair.meter.noise_by_part({result: reference[result].values for result in results}, changed)

    def quantized_in(self, tensor: int) -> list[int]:
        """What its layer writes. A split's other outputs are layers of their own."""
        nodes = [self.graph.nodes[index] for index in self.spans[tensor].nodes]
        read = {tensor, *(index for node in nodes for index in node.inputs)}
        written = (index for node in nodes for index in node.outputs if index in read or index not in self.spans)
        return [index for index in written if self.graph.tensors[index].quantization]

    def holders(self, tensor: int) -> list[int]:
        """The quantized tensors that hold the very values of this one, in running order."""
        graph, span, chain = self.graph, self.spans[tensor], [tensor]
        while (producer := graph.producers.get(chain[0])) is not None and graph.nodes[producer].op in CONVERSIONS:
            if (source := graph.nodes[producer].inputs[0]) in span.sources:
                break
            chain.insert(0, source)
        return [index for index in chain if graph.tensors[index].quantization]


def _apply(loss: Callable[[Tensor, Array], Array], tensors: Iterable[Tensor], values: Array) -> Array:
    for tensor in tensors:
        values = loss(tensor, values)
    return values
