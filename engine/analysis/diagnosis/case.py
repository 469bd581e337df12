"""Everything that a rule may look at. What a case lacks is empty, so a rule simply finds nothing there."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ruyi.engine.analysis.board.divergences import Divergence
from ruyi.engine.analysis.board.input_fit import InputFit
from ruyi.engine.analysis.board.judge import Judgement
from ruyi.engine.analysis.comparison.comparison import Comparator
from ruyi.engine.analysis.comparison.noise import Noise, decibels
from ruyi.engine.analysis.diagnosis.finding import Place
from ruyi.engine.analysis.diagnosis.survey import Survey, Usage
from ruyi.engine.analysis.pair import Pair
from ruyi.engine.analysis.pairing.parameters import Parameters, WeightedLayer, twin_parameters, weighted_layers
from ruyi.engine.analysis.result import Quality
from ruyi.engine.analysis.sensitivity.effect import EffectMeter, Part
from ruyi.engine.analysis.sensitivity.unrounded import rounded
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.graph import Graph, Model, Quantization
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.graph.traits import FIXED_RANGE
from ruyi.engine.interpreter import Trace
from ruyi.engine.runners import Runner
from ruyi.engine.support.errors import Problem

RUINED_DB = 2.0
_PLAIN_ROUNDING = 3
_ROUNDING_ALLOWANCE = 25
"""Error-compensating rounding leaves a few times the error power of plain rounding."""
_DULLEST_PICTURE = 96


@dataclass(frozen=True, eq=False)
class Example:
    """A sample that is kept for running again."""

    stimulus: Stimulus
    reference: Trace


@dataclass(eq=False)
class Case:
    runner: Runner
    """Of the model under examination: the candidate, or the model that a board's dump is of."""
    pair: Pair | None = None
    """The reference and `model`, where they are two models."""
    problems: Sequence[Problem] = ()
    """What reading the model and checking it for its target found."""
    meter: EffectMeter | None = None
    survey: Survey = field(default_factory=Survey)
    examples: list[Example] = field(default_factory=list)
    board: Judgement | None = None
    notes: list[Problem] = field(default_factory=list)
    """What could not be examined."""
    claimed: set[int] = field(default_factory=set)
    """Tensors whose error a finding has explained."""
    _costs: dict[tuple[int, Part], float] = field(default_factory=dict)

    @property
    def model(self) -> Model:
        return self.runner.model

    @property
    def comparator(self) -> Comparator | None:
        return self.pair.comparator if self.pair else None

    @property
    def sent(self) -> InputFit | None:
        return self.board.sent if self.board else None

    @property
    def graph(self) -> Graph:
        return self.model.graph

    @cached_property
    def weighted(self) -> list[WeightedLayer]:
        return weighted_layers(self.graph)

    @cached_property
    def twins(self) -> dict[int, Parameters]:
        """Node -> the reference's weights and bias for it."""
        comparator = self.comparator
        return twin_parameters(comparator.reference, self.graph, comparator.pairing) if comparator else {}

    @cached_property
    def altered(self) -> list[WeightedLayer]:
        """Layers whose weights differ from the reference's by more than rounding."""
        return [layer for layer in self.weighted if self._excess.get(layer, 0) > _ROUNDING_ALLOWANCE]

    @cached_property
    def retrained(self) -> bool:
        """Many layers have other weights, as after quantization-aware training or equalization."""
        drifted = sum(excess > _PLAIN_ROUNDING for excess in self._excess.values())
        many = len(self.altered) > 1 and drifted >= max(3, len(self.twins) / 4)
        return many or (len(self.altered) > 1 and self.overall_db > 15)

    @cached_property
    def faulty_weights(self) -> list[WeightedLayer]:
        """Of a retrained model, only those that are nothing like the reference's, or all of a model that is ruined."""
        if not self.retrained or (self.examples and self.overall_db < RUINED_DB):
            return self.altered
        pairs = ((layer, self.twins[layer.index].weights) for layer in self.altered)
        return [layer for layer, wanted in pairs if Noise.of([wanted], [layer.parameters.weights]).sqnr_db < 3]

    @cached_property
    def overall_db(self) -> float:
        """The lower of the result's SQNR and the logits'."""
        if not self.examples:
            return 0.0
        quality = self.quality(self.model)
        return min(quality.sqnr_db, (quality.logits or quality.outputs).sqnr_db)

    @cached_property
    def dull_samples(self) -> bool:
        """The pictures have so little contrast that no model would fill its ranges."""
        images = [example.stimulus.image for example in self.examples if example.stimulus.image is not None]
        return bool(images) and all(np.ptp(image) < _DULLEST_PICTURE for image in images)

    def divergences(self, cause: str) -> list[Divergence]:
        return [one for one in self.board.divergences if one.cause == cause] if self.board else []

    def usages(self) -> list[Usage]:
        """The ranges that calibration chose and that no finding has explained yet, in running order."""
        # Other weights give other values, which the reference's say nothing about.
        foreign = {self.output_of(layer.index) for layer in self.altered}
        return [
            usage
            for usage in self.survey.usages.values()
            if usage.nonzero
            and usage.tensor.dtype.itemsize <= 2
            and self.claimed.isdisjoint({usage.index, usage.layer})
            and not (foreign and (self.retrained or usage.layer in foreign))
            and not (usage.index in self.graph.producers and self.op_of(usage.index) in FIXED_RANGE and usage.is_even)
        ]

    def unexplained(self, layers: Iterable[WeightedLayer]) -> list[WeightedLayer]:
        return [
            layer
            for layer in layers
            if self.claimed.isdisjoint({self.output_of(layer.index), self.paired_output(layer.index)})
        ]

    def op_of(self, tensor: int) -> str:
        layer = layers_of(self.graph).of_tensor.get(tensor)
        return layer.op if layer else ""

    def output_of(self, node: int) -> int:
        """The tensor that users see as the result of this node's layer."""
        layer = layers_of(self.graph).of_node.get(node)
        return layer.outputs[0] if layer and layer.outputs else next(iter(self.graph.nodes[node].outputs), -1)

    def paired_output(self, node: int) -> int:
        """The first tensor after this node that the reference has too."""
        return self._paired_outputs.get(node, self.output_of(node))

    @cached_property
    def _paired_outputs(self) -> dict[int, int]:
        spans = self.meter.spans if self.meter else {}
        return {node: tensor for tensor, span in reversed(spans.items()) for node in span.nodes}

    def readers_of(self, tensors: Iterable[int]) -> frozenset[int]:
        return frozenset(self.output_of(node) for tensor in tensors for node in self.graph.consumers[tensor])

    def place(self, tensor: int) -> Place:
        graph, layer = self.graph, layers_of(self.graph).of_tensor.get(tensor)
        if layer and layer.outputs and tensor not in layer.outputs:
            tensor = layer.outputs[0]
        name = graph.tensors[tensor].name
        if self.comparator and tensor in self.comparator.pairing.reference_of:
            name = self.comparator.reference.tensors[self.comparator.pairing.reference_of[tensor]].name
        return Place(name, layer.label if layer else name, tensor, layer.node if layer else None)

    def place_of_node(self, node: int | None) -> Place:
        known = node is not None and node < len(self.graph.nodes) and self.graph.nodes[node].outputs
        return self.place(self.output_of(node)) if known and node is not None else Place()

    def cost_db(self, tensors: Iterable[int], part: Part) -> float:
        """The SQNR of the final result, if this part of these layers' error were all there is."""
        return decibels(sum(self._cost(tensor, part) for tensor in dict.fromkeys(tensors)))

    def quality(self, model: Model) -> Quality:
        """Of the examined model, or a repaired one."""
        assert self.pair is not None
        pair = replace(self.pair, candidate=self.runner.with_model(model))
        parts = [pair.measure(example.reference, pair.candidate.run(example.stimulus)) for example in self.examples]
        return sum(parts[1:], parts[0])

    def _cost(self, tensor: int, part: Part) -> float:
        if (tensor, part) not in self._costs:
            total: Noise | None = None
            for example in self.examples:
                if (
                    self.meter
                    and tensor in self.meter.spans
                    and (errors := self.meter.errors(example.reference, tensor))
                ):
                    noise = self.meter.carried(example.reference, tensor, errors.parts.get(part))
                    total = total + noise if total else noise
            self._costs[tensor, part] = total.ratio if total else 0.0
        return self._costs[tensor, part]

    @cached_property
    def _excess(self) -> dict[WeightedLayer, float]:
        return {layer: self._excess_of(layer) for layer in self.weighted if layer.index in self.twins}

    def _excess_of(self, layer: WeightedLayer) -> float:
        """The weights' error power over what rounding them gives."""
        wanted, stored = self.twins[layer.index].weights, layer.parameters.weights
        laid_out = np.moveaxis(wanted, 0, layer.slots.channel_axis)
        with np.errstate(all="ignore"):
            error, rounding = Noise.of([wanted, laid_out], [stored, rounded(layer.weights, laid_out)]).error
        if type(quantization := layer.weights.quantization) is Quantization:
            rounding = wanted.size * np.mean(quantization.scales.astype(np.float64) ** 2) / 12
        return float(error / (rounding + 4e-6 * np.square(wanted, dtype=np.float64).sum() + 1e-60))
