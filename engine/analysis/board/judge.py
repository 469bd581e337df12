"""The one judge of a board. Comparison, the three-way table and diagnosis all go by it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ruyi.engine.analysis.board import conduct, limits
from ruyi.engine.analysis.board.checks import (
    LayerCheck,
    LayerChecks,
    check_dumps,
    check_layers,
    count_layers,
)
from ruyi.engine.analysis.board.divergences import Divergence, divergences
from ruyi.engine.analysis.board.input_fit import InputFit
from ruyi.engine.analysis.board.misreadings import MISREADINGS
from ruyi.engine.analysis.board.patterns import pattern_of
from ruyi.engine.analysis.comparison.comparison import Comparator
from ruyi.engine.analysis.comparison.layer_verdict import LayerVerdict
from ruyi.engine.analysis.comparison.metrics import Stats
from ruyi.engine.analysis.comparison.reordering import reordering
from ruyi.engine.formats.dumps.packing import Packing
from ruyi.engine.formats.dumps.trace import Contents, DumpedTrace
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.formats.inputs.preprocessing import ImageSlot
from ruyi.engine.graph import Array, Graph
from ruyi.engine.interpreter.trace import ProbedTrace, Trace
from ruyi.engine.runners import InterpreterRunner
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.phrases import phrase
from ruyi.engine.tasks import Record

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
    packings: Mapping[int, Packing] = field(default_factory=dict)
    """Tensors whose files had to be unpacked."""
    overwritten: conduct.Overwritten | None = None
    stale: Mapping[int, str] = field(default_factory=dict)
    """Tensors that began with an old state, and what shows it."""
    unchecked_inputs: frozenset[int] = frozenset()
    """Those that the board dumped, where there is no sample to hold them against."""
    recoding: str = ""
    """How the whole dump had to be read to fit the model, if so."""
    fitted: frozenset[int] = frozenset()
    """Tensors whose scales were fitted, which hides any fault of scale."""
    wrapped: Sequence[int] = ()
    """Outputs that were saved with the other sign, and so may be read with it."""
    is_unrepeatable: bool = False

    @property
    def sent(self) -> InputFit | None:
        """The first input that differs; failing that, the first."""
        return min(self.inputs, key=lambda fit: fit.agrees, default=None)

    @cached_property
    def divergences(self) -> list[Divergence]:
        spoilt = frozenset(fit.index for fit in self.inputs if not fit.agrees)
        found = divergences(self.graph, self.layers.checks, spoilt)
        return [
            Divergence(one.check, "stale-state", self.stale[one.check.index]) if one.check.index in self.stale else one
            for one in found
        ]

    @property
    def padded_outputs(self) -> list[int]:
        return [index for index in self.graph.outputs if index in self.packings and self.packings[index].is_padded]

    @property
    def wrapped_outputs(self) -> list[int]:
        """Those whose bytes are right."""
        wrong = {one.check.index for one in self.divergences if one.matters}
        return [index for index in self.wrapped if index not in wrong and index in self.layers.values]

    @cached_property
    def faults(self) -> Mapping[int, LayerVerdict]:
        """By tensor: where the board differs by more than rounding, and how."""
        found = {fit.index: _input_verdict(fit) for fit in self.inputs if fit.matters}
        found |= {tensor: LayerVerdict("error", reason) for tensor, reason in self.unequal.items()}
        for index in self.padded_outputs:
            found[index] = LayerVerdict("warning", phrase("it is stored {0}", self.packings[index].words))
        for index in self.wrapped_outputs:
            found[index] = LayerVerdict("warning", phrase("it {0}", self.wrapping(index)))
        reused = LayerVerdict("warning", phrase("it was dumped after its memory had been reused"))
        found |= dict.fromkeys(self.overwritten.tensors if self.overwritten else (), reused)
        return found | {one.check.index: self._layer_verdict(one) for one in self.divergences if one.matters}

    def marked(self, record: Record) -> Record:
        """A result can be near enough on one sample although the board is fed, run or read wrongly."""
        names = [tensor.name for tensor in self.graph.tensors]
        for one in self.divergences:
            if one.cause in MISREADINGS and one.check.index in self.graph.outputs:
                clause = phrase("the output '{0}' {1}", names[one.check.index], one.description)
                caveat = phrase("the board's output '{0}' is wrong on some samples", names[one.check.index])
                return replace(record, misreading=clause, caveat=caveat)
        doubts = [
            phrase("the output '{0}' is right only if its reader skips the padding", names[index])
            for index in self.padded_outputs
        ]
        doubts += (phrase("the output '{0}' {1}", names[index], self.wrapping(index)) for index in self.wrapped_outputs)
        if self.overwritten and self.overwritten.witness is None:
            doubts.append(phrase("the tensors were dumped after their memory had been reused"))
        return replace(record, doubt=record.doubt or next(iter(doubts), ""), caveat=self._caveat)

    @property
    def _caveat(self) -> str:
        if any(fit.matters for fit in self.inputs):
            return phrase("the board was given another input, and these samples do not show what that costs")
        if any(one.cause == "stale-state" for one in self.divergences):
            return phrase("the board began with an old state, and these samples do not show what that costs")
        if any(one.cause == "target-kernel" for one in self.divergences):
            return phrase("the board computes a layer wrongly, and these samples do not show what that costs")
        if self.is_unrepeatable:
            return phrase("a later run on the board gave other values for the same input")
        if self.fitted:
            return phrase("the dump's scales were fitted, which would hide a wrong one; give the quantized model")
        return ""

    def wrapping(self, output: int) -> str:
        """Goes on from "the tensor"."""
        name = self.graph.tensors[output].type_name
        return phrase("was saved with values that {0} cannot hold, and is right only if it is read as {0}", name)

    def unseen_inputs(self, check: LayerCheck) -> list[int]:
        """The model's inputs that the check rests on, and that the board did not dump."""
        dumped = self.unchecked_inputs | {fit.index for fit in self.inputs}
        return [index for index in check.span.sources if index in self.graph.inputs and index not in dumped]

    def fitted_sources(self, check: LayerCheck) -> list[int]:
        """What the check rests on, and the board dumped without a scale. A wrong one there shows only here."""
        return [index for index in check.span.sources if index in self.fitted]

    def is_reordered(self, tensor: int) -> bool:
        """The tensor holds the right values, in other places."""
        causes = dict.fromkeys(self.padded_outputs, "stride")
        causes |= {one.check.index: one.cause for one in self.divergences if one.matters}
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
        elif pattern := pattern_of(check):
            reason = phrase("{0}: {1}", reason, pattern)
        if graph.nodes:
            reason = phrase("fed the same input, {0}", reason)
        if (layers := count_layers(graph, check.span)) > 1:
            reason += phrase(", in one of the {0} layers since the last dump", layers)
        if unknown := self.unseen_inputs(check):
            name = graph.tensors[unknown[0]].name
            reason += phrase(", unless the board's '{0}', which it did not dump, is another", name)
        elif unknown := self.fitted_sources(check):
            reason += phrase(", unless the board's '{0}' has another mean or scale", graph.tensors[unknown[0]].name)
        return LayerVerdict(
            "warning" if divergence.truncates or divergence.cause == "calibration-range" else "error", reason
        )


def judge_board(simulation: InterpreterRunner, dump: Trace, stimulus: Stimulus | None) -> Judgement:
    """`dump` is over the simulation's graph, and was made from `stimulus` where that is known."""
    graph, values = simulation.model.graph, dict(dump.arrays)
    contents = dump.contents if isinstance(dump, DumpedTrace) else Contents()
    if contents.lacks_scales:
        hint = "Give the quantized model in its place, or the sample with --input."
        raise RuyiError("the dump holds integers, and this model has no scales for them", hint, simulation.model.path)
    stimulus = None if isinstance(dump, ProbedTrace) and dump.on_noise else stimulus
    right = _right_inputs(simulation, stimulus)
    wanted = {fit.index: np.ascontiguousarray(fit.tensor.from_source(fit.wanted)) for fit in right}
    if stimulus is not None and conduct.keeps_state(graph, range(len(graph.nodes))):
        simulation.run(stimulus)  # A layer that runs alone starts from the state that it had in the last run.
    layers = check_layers(simulation, wanted | values, dump)
    inputs = tuple(
        replace(fit, buffer=_buffer(fit.tensor.to_source(values[fit.index])), is_fitted=fit.index in contents.fitted)
        for fit in right
        if fit.index in values
    )
    packings = dump.packings if isinstance(dump, DumpedTrace) else {}
    unequal = dump.unequal if isinstance(dump, ProbedTrace) else {}
    # What follows such a layer had an input that nobody knows, and cannot be judged.
    blind = {graph.producers[tensor] for tensor in unequal}
    layers = replace(layers, checks=[check for check in layers.checks if blind.isdisjoint(check.span.nodes)])
    unchecked = frozenset(index for index in graph.inputs if index in values and index not in wanted)
    found = Judgement(
        graph,
        layers,
        inputs,
        unequal,
        packings,
        unchecked_inputs=unchecked,
        recoding=contents.recoding,
        fitted=contents.fitted,
        wrapped=dump.wrapped_outputs if isinstance(dump, DumpedTrace) else (),
        is_unrepeatable=isinstance(dump, ProbedTrace) and dump.is_unrepeatable,
    )
    return _with_conduct(found, simulation, dump, right)


def _right_inputs(simulation: InterpreterRunner, stimulus: Stimulus | None) -> list[InputFit]:
    model = simulation.model
    if stimulus is None:
        return []
    arrays, slots = stimulus.inputs(model), stimulus.wiring.slots(model)
    found = []
    for index, tensor, array, slot in zip(model.graph.inputs, model.inputs, arrays, slots, strict=True):
        is_state = slot in stimulus.wiring.links or (len(arrays) > 1 and not tensor.to_real(array).any())
        found.append(
            InputFit(model.sized_for(tensor, array.shape), index, _buffer(array), array, stimulus, is_state=is_state)
        )
    return found


def _with_conduct(found: Judgement, simulation: InterpreterRunner, dump: Trace, right: Sequence[InputFit]) -> Judgement:
    """How the board was run and read is ruled out before a kernel is blamed."""
    layers = found.layers
    wrong = (one for one in found.divergences if one.cause in {"target-kernel", "fp16-overflow"} or one.is_doubtful)
    blamed = [one.check for one in wrong]
    is_strange = any(fit.matters and fit.is_unexplained for fit in found.inputs)
    if not blamed and not is_strange:
        return found
    if isinstance(dump, DumpedTrace) and (reused := _overwritten(found, simulation, dump, right)):
        return reused
    given = [fit.wanted for fit in right]
    stale = {check.index: words for check in blamed if (words := conduct.stale_state(simulation, check, given))}
    unseen = [fit for fit in right if blamed and fit.index in blamed[0].span.sources and fit.index not in dump.arrays]
    for fit in unseen if not stale else ():
        if fit.is_state and (words := conduct.other_state(simulation, blamed[0], fit)):
            stale = {check.index: words for check in blamed if fit.index in check.span.sources}
        elif sent := conduct.other_input(simulation, blamed[0], layers.values, fit):
            values = {**layers.values, fit.index: np.ascontiguousarray(fit.tensor.from_source(sent.as_read))}
            return replace(found, layers=check_layers(simulation, values, dump), inputs=(*found.inputs, sent))
    return replace(found, stale=stale) if stale else found


def _overwritten(
    found: Judgement, simulation: InterpreterRunner, dump: Trace, right: Sequence[InputFit]
) -> Judgement | None:
    stimulus, layers = right[0].stimulus if right else None, found.layers
    whole = simulation.run(stimulus).arrays if stimulus else {}
    wrong = [one.check for check in layers.checks for one in divergences(found.graph, [check]) if one.matters]
    dumped = {index: layers.values[index] for index in dump.arrays if index in layers.values}
    if (reused := conduct.overwritten(found.graph, wrong, dumped, whole)) is None:
        return None
    graph, spoilt = found.graph, set(reused.tensors)
    if reused.witness is None:
        layers = replace(layers, checks=[check for check in layers.checks if check not in wrong])
    while reused.witness is not None:
        kept = {index: array for index, array in found.layers.values.items() if index not in spoilt}
        layers = check_layers(simulation, {index: whole[index] for index in graph.inputs} | kept, dump)
        # A tensor of which only a corner was reused still looks like the simulation.
        left = divergences(graph, layers.checks)
        before = (one.check.index for one in left if one.matters or one.check.steps > limits.ROUNDING_STEPS)
        if not (more := {at for at in before if graph.producers[at] < graph.producers[reused.witness]}):
            break
        spoilt |= more
    reused = replace(reused, tensors=tuple(sorted(spoilt, key=lambda index: graph.producers.get(index, -1))))
    inputs = tuple(fit for fit in found.inputs if fit.index not in spoilt)
    return replace(found, layers=layers, inputs=inputs, overwritten=reused)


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
    if fit.is_state:
        return LayerVerdict("error", phrase("it holds another state than the sample's, so it may not have been reset"))
    if (arrangement := fit.hypothesis.arrangement).cause in REORDERINGS:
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
