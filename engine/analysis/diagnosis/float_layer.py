"""One layer of the candidate, computed in float on the reference's input, and what would make it agree."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from ruyi.engine.analysis.comparison.noise import Noise
from ruyi.engine.analysis.diagnosis import limits
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Remedy
from ruyi.engine.analysis.diagnosis.variants import Variant, padding_words, variants, window_of
from ruyi.engine.analysis.pairing.alignment import aligned
from ruyi.engine.analysis.pairing.parameters import Parameters
from ruyi.engine.analysis.sensitivity.effect import EffectMeter
from ruyi.engine.analysis.sensitivity.repair import Reconfigure, apply_repairs
from ruyi.engine.analysis.sensitivity.unrounded import Unrounded, rectified
from ruyi.engine.graph import Array, Model, Node
from ruyi.engine.graph.spans import Span, span_to
from ruyi.engine.graph.traits import CLAMPS, CONVERSIONS, WEIGHTED
from ruyi.engine.interpreter import Trace
from ruyi.engine.support.errors import RuyiError, skipping
from ruyi.engine.support.phrases import joined, phrase

_MOST_NODES = 32
_ACTIVATION = "fused_activation_function"
_DEFAULTS: dict[str, object] = {_ACTIVATION: "NONE", "dilation_h_factor": 1, "dilation_w_factor": 1, "beta": 1.0}
_PADDING = ("padding", "pads", "counted_pads")
_SETTINGS = (
    _PADDING, ("stride_h", "stride_w"), ("filter_height", "filter_width"), ("dilation_h_factor", "dilation_w_factor"),
    ("align_corners", "half_pixel_centers"), (_ACTIVATION,), ("beta",), ("alpha",), ("axis",), ("mode",),
    ("approximate",), ("radius", "bias", "alpha", "beta"),
)  # fmt: skip
"""The attributes that make one choice together."""


@dataclass(frozen=True, eq=False)
class FloatLayer:
    case: Case
    meter: EffectMeter
    tensor: int
    reference: Trace
    """Of the sample that shows the difference best."""
    expected: Array
    actual: Array

    @cached_property
    def sqnr_db(self) -> float:
        return Noise.of([self.expected], [self.actual]).sqnr_db

    @cached_property
    def theirs(self) -> Span | None:
        """The reference's nodes for it, unless they are very many."""
        paired, graph = self.meter.comparator.pairing.reference_of, self.meter.comparator.reference
        sources = {paired[source] for source in self.meter.spans[self.tensor].sources}
        return span_to(graph, paired[self.tensor], sources, _MOST_NODES)

    def is_restored(self, sqnr_db: float) -> bool:
        return sqnr_db > max(self.sqnr_db + limits.CURED_DB, limits.WITH_WEIGHTS_DB)

    def variant(self) -> Variant | None:
        """The one that best turns the reference's values into the candidate's, if any does."""
        reference, trace = self.meter.pair.reference.simulation, self.reference
        graph, place = reference.model.graph, self.meter.comparator.pairing.reference_of[self.tensor]
        best, best_db = None, max(self.sqnr_db + 2 * limits.CURED_DB, limits.RESTORED_DB)
        if self.theirs is None or reference.model.is_quantized:
            return None
        for variant in variants(graph, self.theirs, trace.arrays):
            with skipping(f"the variant that {variant.words}", RuyiError):
                values = variant.run(reference, self.theirs, trace.arrays, place)
                moved = aligned(values, graph.tensors[place], self.case.graph.tensors[self.tensor])
                if moved is not None and (sqnr := Noise.of([self.actual], [moved]).sqnr_db) > best_db:
                    best, best_db = variant, sqnr + limits.CURED_DB
        return best

    def reconfiguration(self) -> tuple[Reconfigure, str] | None:
        """The fewest of the reference's attributes, or its op, that make one of the nodes agree; and what differs."""
        graph = self.meter.comparator.reference
        originals = [graph.nodes[index] for index in self.theirs.nodes] if self.theirs else []
        for index in self.meter.spans[self.tensor].nodes:
            for repair, words in self._alternatives(index, originals):
                if self.is_restored(self.sqnr_with(apply_repairs(self.case.model, [repair]))):
                    return repair, words
        return None

    def replacement(self) -> Remedy | None:
        """The reference's layer fits in its place only where the two keep their axes in one order."""
        comparator, ends = self.meter.comparator, (self.tensor, *self.meter.spans[self.tensor].sources)
        theirs = (comparator.reference.tensors[comparator.pairing.reference_of[end]].shape for end in ends)
        if any(self.case.graph.tensors[end].shape != shape for end, shape in zip(ends, theirs, strict=True)):
            return None
        return Remedy(phrase("With the reference's layer in its place"), replaced=frozenset({self.tensor}))

    def sqnr_with(self, model: Model, parameters: Mapping[int, Parameters] | None = None) -> float:
        """In a variant of the candidate."""
        tensors, nodes = self.case.graph.tensors, self.meter.spans[self.tensor].nodes
        given = self.meter.given(self.reference, self.tensor) or {}
        with skipping("a variant of the layer", RuyiError):
            unrounded = Unrounded(self.case.runner.with_model(model), parameters)
            values = unrounded.evaluate(nodes, given, lambda index, real: rectified(tensors[index], real))
            return Noise.of([self.expected], [values[self.tensor]]).sqnr_db
        return -math.inf

    def _alternatives(self, index: int, originals: list[Node]) -> Iterator[tuple[Reconfigure, str]]:
        node = self.case.graph.nodes[index]
        for original in originals if node.op not in CONVERSIONS else ():
            if original.op == node.op:
                following = next(
                    (one.op for one in originals if one.op in CLAMPS and one.inputs == original.outputs), None
                )
                wanted = {
                    **original.attrs,
                    **({_ACTIVATION: following} if following and _ACTIVATION in node.attrs else {}),
                }
                yield from self._settings(index, original, wanted)
            elif len(original.inputs) == len(node.inputs) and original.op not in WEIGHTED.keys() | CONVERSIONS:
                words = phrase("computes {0} where the reference has {1}", node.op, original.op)
                yield Reconfigure(index, original.op, original.attrs), words

    def _settings(self, index: int, original: Node, wanted: Mapping[str, object]) -> Iterator[tuple[Reconfigure, str]]:
        """Each choice that differs by itself, and then all of them."""
        node = self.case.graph.nodes[index]

        def values(key: str) -> list[object]:
            return [side.get(key, _DEFAULTS.get(key)) for side in (node.attrs, wanted)]

        def words(keys: tuple[str, ...]) -> str:
            ours, theirs = window_of(self.case.graph, node), window_of(self.meter.comparator.reference, original)
            if keys[0] in _PADDING and ours and theirs and (ours.before, ours.after) != (theirs.before, theirs.after):
                return padding_words(ours, theirs)
            return joined(
                phrase(", and "), (phrase("has {0} {1} where the reference has {2}", key, *values(key)) for key in keys)
            )

        groups = (
            tuple(key for key in keys if any(values(key)) and len(set(map(str, values(key)))) > 1) for keys in _SETTINGS
        )
        differing = [keys for keys in groups if keys]
        for chosen in [[keys] for keys in differing] + [differing] * (len(differing) > 1):
            attrs = {**node.attrs, **{key: values(key)[1] for keys in chosen for key in keys}}
            repair = Reconfigure(index, node.op, {key: value for key, value in attrs.items() if value is not None})
            yield repair, joined(phrase(", and "), map(words, chosen))
