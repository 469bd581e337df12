"""The steps for NNIE targets. A Caffe model gets only what the vendor's mapper can be told: `_hp` marks."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from ruyi.engine.analysis.pair import Pair
from ruyi.engine.analysis.tuning.job import Goal, StepName, Tuned
from ruyi.engine.analysis.tuning.judge import Judge, runner_for
from ruyi.engine.analysis.tuning.probe import Perturbation, probe
from ruyi.engine.analysis.tuning.samples import split_samples
from ruyi.engine.analysis.tuning.search import NO_GAINS, Search
from ruyi.engine.analysis.tuning.widening import Noisy, share_of, widening_order
from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.graph import Array, Graph, Model
from ruyi.engine.graph.gains import with_gains
from ruyi.engine.graph.layers import Layer, layers_of
from ruyi.engine.graph.logarithmic import LogQuantization
from ruyi.engine.interpreter import Trace
from ruyi.engine.mapper.calibrate import Remembering
from ruyi.engine.mapper.equalize import equalize
from ruyi.engine.mapper.job import LayerOverride, MapOptions
from ruyi.engine.mapper.nnie.checking import check
from ruyi.engine.mapper.nnie.mapping import refuse_errors
from ruyi.engine.mapper.nnie.placement import place, reported_tensors, source_names
from ruyi.engine.mapper.nnie.quantize import input_codes
from ruyi.engine.mapper.optimize import Keep, optimize
from ruyi.engine.mapper.pipeline import map_model
from ruyi.engine.mapper.target import Target
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress

_KEEPS_WEIGHTS = phrase("the vendor's mapper is to read the caffemodel as it is")
_NOT_HERE: Mapping[StepName, str] = {
    "range-search": phrase("logarithmic codes follow the peak that the mapper measures"),
    "bias-correction": phrase("not done for logarithmic codes"),
    "weight-rounding": phrase("not done for logarithmic codes"),
}


@dataclass(frozen=True, eq=False)
class _Choice:
    model: Model
    options: MapOptions
    gains: Mapping[str, Array] = field(default_factory=dict)
    calibrator: Remembering = field(default_factory=Remembering)
    """Of this model on the samples for fitting."""


_Proposals = list[tuple[_Choice, str]] | str


class NnieTuner:
    def __init__(
        self, model: Model, target: Target, samples: SampleSet, options: MapOptions, progress: Progress
    ) -> None:
        refuse_errors([*model.problems, *check(model, target, options)], model, target)
        self._split = split = split_samples(model, samples, progress)
        self._target, self._samples, self._progress = target, samples, progress
        judge = Judge(model, split.held_out.stimuli, progress)
        self._search = Search(judge, self._fitted, _Choice(model, options))

    def run(self, goal: Goal) -> Tuned:
        """The package is calibrated on all samples in the end, as the vendor's mapper will be."""
        search = self._search
        search.step("split-outputs", lambda: phrase("outputs are 20.12 fixed point, which needs no scale"))
        search.step("equalization", self._equalized)
        for name, reason in _NOT_HERE.items():
            search.step(name, partial(str, reason))
        search.step("16-bit", lambda: self._widened(*goal.limits()))
        mapped = map_model(search.best.model, self._target, self._samples, search.best.options, self._progress)
        graph = mapped.model.graph
        wide = _layers_of_width(graph, 16)
        return Tuned(
            replace(
                mapped,
                model=with_gains(mapped.model, search.best.gains),
                problems=(*self._split.warnings, *mapped.problems),
            ),
            search.before,
            search.quality.sqnr_db,
            tuple(search.steps),
            share_of(graph, frozenset(layer.node for layer in wide)),
            tuple(_first_name(graph, layer) for layer in wide),
            len(self._split.fitting),
            self._split.held_count,
        )

    def _fitted(self, choice: _Choice) -> Model:
        samples = self._split.fitting
        return map_model(choice.model, self._target, samples, choice.options, self._progress, choice.calibrator).model

    def _equalized(self) -> _Proposals:
        model, options = self._search.best.model, self._search.best.options
        if model.format == "caffe":
            return _KEEPS_WEIGHTS
        if any(override.range for override in options.overrides.values()):
            return phrase("it would change what the ranges in the project mean")
        placement = place(model, self._target, options)
        outputs = tuple(dict.fromkeys((*model.graph.outputs, *reported_tensors(model.graph, placement))))
        simple = optimize(model.with_graph(replace(model.graph, outputs=outputs)), Keep(nodes=placement.cpu))
        inputs = (stimulus.inputs(simple) for stimulus in self._split.views.stimuli)
        results = equalize(simple, inputs, False, self._progress)
        return [
            (_Choice(one.model, options, one.gains), phrase("channels rescaled in {0} layers", one.layers))
            for one in results
        ] or NO_GAINS

    def _widened(self, share: float, target_db: float) -> _Proposals:
        search, best = self._search, self._search.best
        if search.quality.sqnr_db >= target_db:
            return phrase("not needed: {0:g} dB is reached", target_db)
        mapped = self._fitted(best)
        graph = mapped.graph
        chosen = {name for name, override in best.options.overrides.items() if override.precision}
        narrow = [layer for layer in _layers_of_width(graph, 8) if chosen.isdisjoint(source_names(graph, layer))]
        perturbations = self._perturbations(best.model, mapped, narrow if share else [])
        what, stimuli = phrase("Measuring each layer's effect"), self._split.views.stimuli
        costs = probe(
            best.model, list(perturbations.values()), stimuli, search.quality, what, self._progress, effort=0.5
        )
        sources = [Noisy(frozenset({node}), float(cost)) for node, cost in zip(perturbations, costs, strict=True)]
        wide = frozenset(layer.node for layer in _layers_of_width(graph, 16))
        # The chip codes the pixels before any layer sees them, which no probe shows. It is often the largest error.
        first = (layer for layer in narrow if share and not set(layer.inputs).isdisjoint(graph.inputs))
        if pixels := frozenset(layer.node for layer in first if "pixel_levels" in mapped.notes):
            sources.append(Noisy(pixels, self._pixel_cost(best.model, mapped)))
        if not (order := widening_order(graph, sources, wide, share)):
            return phrase("no layer is left that the share allows")

        def choose(nodes: frozenset[int]) -> _Choice:
            overrides = dict(best.options.overrides)
            for node in sorted(nodes - wide):
                name = _first_name(graph, layers_of(graph).of_node[node])
                overrides[name] = replace(overrides.get(name, LayerOverride()), precision="int16")
            return replace(best, options=replace(best.options, overrides=overrides))

        nodes = search.fewest(order, choose, target_db)
        return [(choose(nodes), phrase("{0} layers, with {1:.1%} of the MACs", len(nodes), share_of(graph, nodes)))]

    def _pixel_cost(self, model: Model, mapped: Model) -> float:
        coded = replace(model, notes={**model.notes, "pixel_levels": mapped.notes["pixel_levels"]})
        quality = Judge(model, self._split.views.stimuli[:16], self._progress).measure(coded)
        return float((quality.ratios / self._search.quality.ratios).mean())

    def _perturbations(self, model: Model, mapped: Model, layers: list[Layer]) -> dict[int, Perturbation]:
        """By node: the mapped layer alone, fed the float model's values."""
        reference, graph = runner_for(model), mapped.graph
        pair = Pair.of(reference, reference.with_model(mapped))
        paired = pair.pairing.reference_of

        def alone(tensor: int, arrays: Mapping[int, Array]) -> Array:
            stored = pair.run_alone(Trace(model.graph, arrays), tensor)
            return arrays[paired[tensor]] if stored is None else graph.tensors[tensor].to_real(stored[tensor])

        outputs = {layer.node: layer.outputs[0] for layer in layers if layer.outputs[0] in paired}
        return {node: Perturbation(paired[tensor], partial(alone, tensor)) for node, tensor in outputs.items()}


def _layers_of_width(graph: Graph, bits: int) -> list[Layer]:
    def has_width(layer: Layer) -> bool:
        formats = (graph.tensors[tensor].quantization for tensor in input_codes(graph, layer))
        return any(isinstance(codes, LogQuantization) and codes.bits == bits for codes in formats)

    return [layer for layer in layers_of(graph).layers if has_width(layer)]


def _first_name(graph: Graph, layer: Layer) -> str:
    """The source layer that reads the codes, as opposed to a batch norm or an activation that was merged into it."""
    node = graph.nodes[layer.node]
    return node.sources[0] if node.sources else node.name
