"""Everything that a rule may look at. What a case lacks is empty, so a rule simply finds nothing there."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from ruyi.engine.analysis.board.checks import LayerCheck
from ruyi.engine.analysis.board.divergences import Divergence
from ruyi.engine.analysis.board.input_fit import InputFit
from ruyi.engine.analysis.board.judge import Judgement
from ruyi.engine.analysis.board.lag import Lag
from ruyi.engine.analysis.comparison.comparison import Comparator
from ruyi.engine.analysis.comparison.noise import Noise
from ruyi.engine.analysis.diagnosis import limits
from ruyi.engine.analysis.diagnosis.budget import Budget
from ruyi.engine.analysis.diagnosis.experiments import Example, Experiments
from ruyi.engine.analysis.diagnosis.finding import Finding, Place
from ruyi.engine.analysis.diagnosis.survey import Survey, Usage
from ruyi.engine.analysis.pair import Pair
from ruyi.engine.analysis.pairing.parameters import (
    Parameters,
    WeightedLayer,
    made_with,
    twin_parameters,
    weighted_layers,
)
from ruyi.engine.analysis.sensitivity.dynamic import holds_codes, quantizes_itself, steps_of_codes
from ruyi.engine.analysis.sensitivity.effect import EffectMeter
from ruyi.engine.analysis.sensitivity.local import LocalError
from ruyi.engine.analysis.sensitivity.unrounded import rounded
from ruyi.engine.analysis.verdict import Status
from ruyi.engine.graph import Array, Graph, Model, Quantization
from ruyi.engine.graph.composites import Composite, composites_of, shown_layer
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.graph.traits import CLAMPS, FIXED_RANGE, SELF_QUANTIZING
from ruyi.engine.runners import Runner
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.phrases import phrase

_CLAMPED_AT = {high for _, high in CLAMPS.values()}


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
    first_errors: Mapping[int, LocalError] | None = None
    """Those of the set's first sample, if it was surveyed. The ranking of layers begins with them."""
    board: Judgement | None = None
    lag: Lag | None = None
    notes: list[Problem] = field(default_factory=list)
    """What could not be examined."""
    claimed: set[int] = field(default_factory=set)
    """Tensors whose error a finding has explained."""
    family: str = ""
    """Of the target that was named."""
    status: Status | None = None
    """What the samples show of the result, whatever the interface. None without samples."""
    hides_loss: bool = False
    """The task's mean is good, and misleads."""
    experiments: Experiments | None = None
    budget: Budget = field(default_factory=Budget)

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
        return [layer for layer in self.weighted if self._excess.get(layer, 0) > limits.ROUNDING_ALLOWANCE]

    @cached_property
    def altered_codes(self) -> dict[int, tuple[Array, Array]]:
        """The same for noisy layers that quantize themselves, by paired tensor: the reference's weights and theirs."""
        own = {self.paired_output(layer.index): layer for layer in self.weighted if holds_codes(layer.node)}
        noisy = [tensor for tensor in own if self.survey.sqnr_db(tensor, "weights") < limits.STARVED_DB]
        if self.comparator is None or not noisy:
            return {}
        places = {self.comparator.pairing.reference_of[tensor]: tensor for tensor in noisy}
        found = {}
        for place, wanted in made_with(self.comparator.reference, places).items():
            codes = own[places[place]].parameters
            if codes.weights.shape == wanted.weights.shape:
                steps = steps_of_codes(codes.rows, wanted.rows)
                error = np.mean(np.square(codes.rows * steps - wanted.rows)) / (np.mean(steps**2) / 12 + 1e-60)
                if error > limits.ROUNDING_ALLOWANCE:
                    found[places[place]] = wanted.weights, (codes.rows * steps).reshape(wanted.weights.shape)
        return found

    @cached_property
    def retrained(self) -> bool:
        """Many layers have other weights, as after quantization-aware training or equalization."""
        drifted = sum(excess > limits.PLAIN_ROUNDING for excess in self._excess.values())
        many = len(self.altered) > 1 and drifted >= max(3, len(self.twins) / 4)
        return many or (len(self.altered) > 1 and self.overall_db > limits.WORKING_DB)

    @cached_property
    def faulty_weights(self) -> list[WeightedLayer]:
        """Of a retrained model, only those that are nothing like the reference's, or all of a model that is ruined."""
        if not self.retrained or (self.examples and self.overall_db < limits.RUINED_DB):
            return self.altered
        pairs = ((layer, self.twins[layer.index].weights) for layer in self.altered)
        return [
            layer
            for layer, wanted in pairs
            if Noise.of([wanted], [layer.parameters.weights]).sqnr_db < limits.UNRELATED_DB
        ]

    @cached_property
    def overall_db(self) -> float:
        """The lowest SQNR of the result, its parts and its logits."""
        return self.experiments.whole.quality.lowest_db if self.experiments else 0.0

    @property
    def is_nnie(self) -> bool:
        return self.family == "nnie" or self.model.format == "rwk"

    @cached_property
    def is_calibration_set(self) -> bool:
        """Most ranges end exactly where these samples' values do. Those of a ReLU6 or of a picture do so on any."""
        free = (usage for usage in self.usages() if usage.is_even and usage.index in self.graph.producers)
        misses = [
            abs(usage.fill - 1)
            for usage in free
            if usage.high not in _CLAMPED_AT and usage.tensor.size >= limits.FEW_VALUES
        ]
        return bool(misses) and bool(np.median(misses) < limits.EXACT_FILL)

    @cached_property
    def dull_samples(self) -> bool:
        """The pictures have so little contrast that no model would fill its ranges."""
        images = [example.stimulus.image for example in self.examples if example.stimulus.image is not None]
        return bool(images) and all(np.ptp(image) < limits.DULLEST_PICTURE for image in images)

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
            and not self._has_its_ops_range(usage)
        ]

    def _has_its_ops_range(self, usage: Usage) -> bool:
        """TFLite fixes the range of a sigmoid or a softmax, where ONNX calibrates it as any other."""
        fixed = FIXED_RANGE.get(self.op_of(usage.index)) if usage.index in self.graph.producers else None
        return fixed is not None and usage.is_even and usage.limits[1] >= fixed.high - 2 * usage.step

    def unexplained(self, layers: Iterable[WeightedLayer]) -> list[WeightedLayer]:
        return [
            layer
            for layer in layers
            if self.claimed.isdisjoint({self.output_of(layer.index), self.paired_output(layer.index)})
        ]

    def op_of(self, tensor: int) -> str:
        layer = layers_of(self.graph).of_tensor.get(tensor)
        return layer.op if layer else ""

    def quantizes_itself(self, tensor: int) -> bool:
        span = self.meter.spans.get(tensor) if self.meter else None
        return span is not None and quantizes_itself(self.graph, span)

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
        graph, layer = self.graph, shown_layer(self.graph, tensor)
        if layer and layer.outputs and tensor not in layer.outputs:
            tensor = layer.outputs[0]
        name = graph.tensors[tensor].name
        if self.comparator and tensor in self.comparator.pairing.reference_of:
            name = self.comparator.reference.tensors[self.comparator.pairing.reference_of[tensor]].name
        return Place(name, layer.label if layer else name, tensor, layer.node if layer else None)

    def place_of_check(self, check: LayerCheck) -> Place:
        place, composite = self.place(check.index), self._composite_of(check)
        return replace(place, label=composite.whole.label) if composite else place

    def op_of_check(self, check: LayerCheck) -> str:
        return composite.title if (composite := self._composite_of(check)) else self.op_of(check.index)

    def _composite_of(self, check: LayerCheck) -> Composite | None:
        """The spelled-out layer that ends there, unless the dump has all that its last step reads."""
        composite = composites_of(self.graph).of_output.get(check.index)
        is_whole = composite and any(part.node in check.span.nodes for part in composite.parts[:-1])
        return composite if is_whole else None

    def place_of_node(self, node: int | None) -> Place:
        known = node is not None and node < len(self.graph.nodes) and self.graph.nodes[node].outputs
        return self.place(self.output_of(node)) if known and node is not None else Place()

    def layers_of(self, finding: Finding) -> frozenset[int]:
        """The paired tensors whose layers the finding is about."""
        paired, producers = self.comparator.pairing.reference_of if self.comparator else {}, self.graph.producers
        tensors = [place.tensor for place in (finding.place, *finding.others) if place.tensor is not None]
        tensors += finding.remedy.unrounded if finding.remedy else ()
        layers = (self.paired_output(producers[t]) if t in producers and t not in paired else t for t in tensors)
        return frozenset(layer for layer in layers if layer in paired)

    def is_out_of_time(self, share: float, step: Literal["confirming", "locating"]) -> bool:
        """Once this share of the budget is spent. It notes what is left out."""
        if not self.budget.has_spent(share):
            return False
        left_out = {
            "confirming": phrase("some findings were not tried, and are notes unless their signs are grave"),
            "locating": phrase("the loss was not traced down to single layers"),
        }
        self.notes.append(self.budget.note(left_out[step]))
        return True

    @cached_property
    def _excess(self) -> dict[WeightedLayer, float]:
        return {layer: self._excess_of(layer) for layer in self.weighted if layer.index in self.twins}

    def _excess_of(self, layer: WeightedLayer) -> float:
        """The weights' error power over what rounding them gives."""
        wanted, stored = self.twins[layer.index].weights, layer.parameters.weights
        noise = Noise.of([wanted], [stored])
        if layer.node.source_op in SELF_QUANTIZING and noise.sqnr_db > limits.UNRELATED_DB:
            return 0.0  # They are held as floats, with their steps unknown.
        if type(quantization := layer.weights.quantization) is Quantization:
            rounding = wanted.size * np.mean(quantization.scales.astype(np.float64) ** 2) / 12
        elif layer.weights.rounding:
            rounding = wanted.size * layer.weights.rounding.mean_square_step / 12
        else:
            laid_out = np.moveaxis(wanted, 0, layer.slots.channel_axis)
            with np.errstate(all="ignore"):
                (rounding,) = Noise.of([laid_out], [rounded(layer.weights, laid_out)]).error
        return float(noise.error[0] / (rounding + 4e-6 * noise.signal[0] + 1e-60))
