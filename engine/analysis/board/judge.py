"""The one judge of a board. Comparison, the three-way table and diagnosis all go by it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ruyi.engine.analysis.board.checks import (
    AS_CODES,
    LayerCheck,
    LayerChecks,
    are_codes,
    check_dumps,
    check_layers,
    count_layers,
)
from ruyi.engine.analysis.board.divergences import Divergence, divergences
from ruyi.engine.analysis.board.input_fit import InputFit
from ruyi.engine.analysis.comparison.comparison import Comparator
from ruyi.engine.analysis.comparison.layer_verdict import LayerVerdict
from ruyi.engine.analysis.comparison.metrics import Stats
from ruyi.engine.analysis.comparison.reordering import reordering
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.formats.inputs.preprocessing import ImageSlot
from ruyi.engine.graph import Array, Graph
from ruyi.engine.interpreter.trace import ProbedTrace, Trace
from ruyi.engine.runners import InterpreterRunner
from ruyi.engine.support.phrases import phrase

REORDERINGS = frozenset({"layout", "stride"})


@dataclass(frozen=True, eq=False)
class Judgement:
    """Of one sample."""

    graph: Graph
    layers: LayerChecks = field(default_factory=LayerChecks)
    inputs: tuple[InputFit, ...] = ()
    """Those that the board dumped, held against the sample."""
    unequal: Mapping[int, str] = field(default_factory=dict)
    """Tensors of which a probe gave only a checksum, which differs."""

    @property
    def sent(self) -> InputFit | None:
        """The first input that differs; failing that, the first."""
        return min(self.inputs, key=lambda fit: fit.agrees, default=None)

    @cached_property
    def divergences(self) -> list[Divergence]:
        spoilt = frozenset(fit.index for fit in self.inputs if not fit.agrees)
        return divergences(self.graph, self.layers.checks, spoilt)

    @cached_property
    def faults(self) -> Mapping[int, LayerVerdict]:
        """By tensor: where the board differs by more than rounding, and how."""
        found = {fit.index: _input_verdict(fit) for fit in self.inputs if fit.matters}
        found |= {tensor: LayerVerdict("error", reason) for tensor, reason in self.unequal.items()}
        return found | {one.check.index: self._layer_verdict(one) for one in self.divergences if one.matters}

    def is_reordered(self, tensor: int) -> bool:
        """The tensor holds the right values, in other places."""
        causes = {one.check.index: one.cause for one in self.divergences}
        causes |= {fit.index: fit.hypothesis.arrangement.cause for fit in self.inputs if fit.matters}
        return causes.get(tensor) in REORDERINGS

    def _layer_verdict(self, divergence: Divergence) -> LayerVerdict:
        graph, check = self.graph, divergence.check
        if divergence.cause in REORDERINGS:
            if words := reordering(check.expected, check.values, Stats.of(check.expected, check.values)):
                return LayerVerdict("warning", phrase("a layout difference, with {0}", words))
            return LayerVerdict("warning", phrase("a layout difference: it {0}", divergence.description))
        reason = phrase("it gives other values ({0})", _size(check))
        if divergence.description:
            reason = phrase("it {0}", divergence.description)
        if graph.nodes:
            reason = phrase("fed the same input, {0}", reason)
        if (layers := count_layers(graph, check.span)) > 1:
            reason += phrase(", in one of the {0} layers since the last dump", layers)
        dumped = {fit.index for fit in self.inputs}
        if unknown := [index for index in check.span.sources if index in graph.inputs and index not in dumped]:
            name = graph.tensors[unknown[0]].name
            reason += phrase(", unless the board's '{0}', which it did not dump, is another", name)
        return LayerVerdict("warning" if divergence.truncates else "error", reason)


def judge_board(simulation: InterpreterRunner, dump: Trace, stimulus: Stimulus | None) -> Judgement:
    """`dump` is over the simulation's graph, and was made from `stimulus` where that is known."""
    model, values = simulation.model, dict(dump.arrays)
    stimulus = None if isinstance(dump, ProbedTrace) and dump.on_noise else stimulus
    wanted: dict[int, Array] = {}
    inputs = []
    for index, array in zip(model.graph.inputs, stimulus.inputs(model) if stimulus else (), strict=False):
        tensor = model.graph.tensors[index]
        wanted[index] = np.ascontiguousarray(tensor.from_source(array))
        if index in values:
            inputs.append(InputFit(tensor, index, _buffer(tensor.to_source(values[index])), array, stimulus))
    layers = check_layers(simulation, wanted | values)
    if layers.recoded == AS_CODES and inputs and are_codes(inputs[0].buffer):
        # Among quantized values, the input is quantized too, and no sign of a wrong scale.
        return Judgement(model.graph, check_layers(simulation, values | wanted))
    unequal = dump.unequal if isinstance(dump, ProbedTrace) else {}
    # What follows such a layer had an input that nobody knows, and cannot be judged.
    blind = {model.graph.producers[tensor] for tensor in unequal}
    layers = replace(layers, checks=[check for check in layers.checks if blind.isdisjoint(check.span.nodes)])
    return Judgement(model.graph, layers, tuple(inputs), unequal)


def judge_dumps(comparator: Comparator, reference: Trace, dump: Trace) -> Judgement:
    """Two dumps and no model."""
    layers = check_dumps(comparator, reference, dump)
    first = next(iter(layers.checks), None)
    is_input = first is not None and (first.index in dump.graph.inputs or not dump.graph.inputs)
    if first is None or not (is_input and len(first.tensor.shape) == 4 and ImageSlot.of(first.tensor)):
        return Judgement(dump.graph, layers)
    sent, wanted = (first.tensor.to_source(array) for array in (first.actual, first.simulated))
    return Judgement(dump.graph, layers, (InputFit(first.tensor, first.index, _buffer(sent), wanted, None),))


def _buffer(array: Array) -> Array:
    return np.ascontiguousarray(array).reshape(-1)


def _input_verdict(fit: InputFit) -> LayerVerdict:
    if (arrangement := fit.hypothesis.arrangement).cause:
        return LayerVerdict("warning", phrase("a layout difference: it is {0}", arrangement.description))
    return LayerVerdict(
        "error", phrase("it was given another input ({0:.1f} dB): check its preprocessing", fit.sqnr_db)
    )


def _size(check: LayerCheck) -> str:
    if not np.isfinite(check.values).all():
        return phrase("NaN or infinite")
    if not check.values.any():
        return phrase("all zero")
    return phrase("off by up to {0:.3g}, {1:.1f} dB", float(check.error.max()), check.sqnr_db)
