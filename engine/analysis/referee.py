"""From the traces of a reference and a candidate to their verdict."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from ruyi.engine.analysis.interface import lacking_outputs, mismatches, misnamed
from ruyi.engine.analysis.pairing.alignment import aligned
from ruyi.engine.analysis.pairing.pairing import Pairing, added_activations
from ruyi.engine.analysis.result import logits_of, results_of
from ruyi.engine.analysis.tokens import TokenMask
from ruyi.engine.analysis.verdict import Labelled, Verdict, judge
from ruyi.engine.formats.edgetpu.twin import STANDING_IN, stands_in
from ruyi.engine.formats.tflite.hazards import miscomputed, quantized_floats, unquantizable
from ruyi.engine.graph import Array, Graph, Model
from ruyi.engine.graph.traits import SELF_QUANTIZING
from ruyi.engine.interpreter import Trace
from ruyi.engine.runners import Runner
from ruyi.engine.runners.half_precision import halves_of
from ruyi.engine.support.errors import RuyiError, skipping
from ruyi.engine.support.phrases import phrase
from ruyi.engine.tasks import Expected, Outputs, Record, Task
from ruyi.engine.tasks.blind_spots import Hidden, errors_in_change, errors_in_unread
from ruyi.engine.tasks.classes import logit_tally
from ruyi.engine.tasks.measures import SIGNAL
from ruyi.engine.tasks.task import RUINED

_CHECKED_VALUES = 4096
_ROUNDING = frozenset({"FAKE_QUANT", "ROUND"})
_UNROUNDED_DB = 40.0
"""float16 weights usually leave over 60 dB."""


class Referee:
    """It holds no runner, so threads can share it."""

    def __init__(self, task: Task, reference: Model, candidate: Model, pairing: Pairing, *, simulated: bool) -> None:
        """A `simulated` candidate runs in Ruyi's interpreter, which cannot speak for what runtimes leave undefined."""
        self.task, self._pairing = task, pairing
        self._theirs, self._ours = reference.graph, candidate.graph
        self.mismatches = mismatches(reference, candidate, pairing)
        self._outputs = [tensor for place, tensor in enumerate(self._theirs.outputs) if place not in task.state]
        self._guessed = [self._theirs.outputs[place] for place in sorted(task.guessed_state)]
        self._logits = _scores_of(self._theirs)[:1] if task.name == "classes" else []
        self._caveats = [
            phrase("the candidate lacks the output '{0}'", self._theirs.tensors[output].name)
            for output in lacking_outputs(reference, candidate, pairing, self._outputs)
        ]
        self._caveats += (
            phrase("the logits agree, but the candidate ends in a {0} that the reference lacks", node.op)
            for node in added_activations(self._theirs, self._ours, pairing.reference_of).values()
        )
        self._caveats += (
            phrase("the candidate's signature gives the name '{0}' to another tensor", name)
            for name in misnamed(reference, candidate, pairing)
        )
        if simulated and stands_in(reference, candidate):
            self._caveats.insert(0, STANDING_IN)
        self._is_unrounded = simulated and not any(map(is_rounded, (reference, candidate)))
        self._quantized = quantized_floats(self._ours) if simulated and candidate.format == "tflite" else {}
        is_own = not simulated or "target" in candidate.notes  # Mapping lists what it has left to the application.
        self._unfinished = [] if is_own else [at for at in self._outputs if at not in pairing.candidate_of]
        if not any(miscomputed(reference.graphs)):
            self._caveats += (problem.message for problem in miscomputed(candidate.graphs))
        if simulated and not _refusals(reference):
            self._caveats += _refusals(candidate)

    @property
    def wanted(self) -> tuple[frozenset[int], frozenset[int]] | None:
        """All that `record` reads of each side. None where the reference may have to finish for the candidate."""
        read, paired = [*self._outputs, *self._logits, *self._guessed], self._pairing.candidate_of
        if not paired.keys() >= set(self._outputs):
            return None
        ours = (paired[at] for at in read if at in paired)
        return frozenset([*read, *self._theirs.inputs]), frozenset([*ours, *self._quantized])

    def record(
        self, reference: Trace, candidate: Trace, finisher: Runner | None = None, expected: Expected | None = None
    ) -> Record:
        """Where the candidate stops short of the reference's last layers, the reference's runner can finish for it."""
        outputs, actual = self._outputs, self.as_reference(candidate.arrays, self._outputs)
        if not outputs:
            return Record(doubt=phrase("nothing says which tensors are the outputs"))
        if finisher is not None and len(actual) < len(set(outputs)):
            actual = self._finished(reference, candidate, finisher) | actual
        for output in outputs:
            if output not in reference.arrays or output not in actual:
                return Record(
                    doubt=phrase("one side has no value for the output '{0}'", self._theirs.tensors[output].name)
                )
        if any(at in reference.arrays and np.isnan(reference[at].values).any() for at in self._logits):
            return Record(loss=RUINED, bad_reference=True, source=sample_checksum(reference))  # An index hides it.
        record = self.task.record(*self._sides(reference, actual, expected))
        if self.task.name == "signal":
            record = replace(record, hidden=(*record.hidden, *self._errors_in_changes(reference, actual)))
        if self._guessed:
            record = replace(record, hidden=(*record.hidden, *self._errors_in_state(reference, candidate)))
        for tensor, values in self.as_reference(candidate.arrays, self._logits).items():
            if tensor in reference.arrays and values.shape == reference.arrays[tensor].shape:
                record = replace(record, logits=logit_tally(reference[tensor].values, values))
        if caveat := unquantizable(self._ours, self._quantized, candidate.arrays):
            record = replace(record, caveat=caveat)
        return replace(record, source=sample_checksum(reference))

    def _errors_in_changes(self, reference: Trace, actual: Mapping[int, Array]) -> Iterator[Hidden]:
        tensors = self._theirs.tensors
        for source, output in product(self._theirs.inputs, self._outputs):
            if source in reference.arrays and tensors[source].shape == tensors[output].shape:
                given, expected = reference[source].values, reference[output].values
                yield from errors_in_change(tensors[output].name, given, expected, actual[output])

    def _errors_in_state(self, reference: Trace, candidate: Trace) -> Iterator[Hidden]:
        for tensor, values in self.as_reference(candidate.arrays, self._guessed).items():
            if tensor in reference.arrays:
                yield from errors_in_unread("state", reference[tensor].name, reference[tensor].values, values)

    def loss_with(self, reference: Trace, stored: Mapping[int, Array], expected: Expected | None = None) -> float:
        """With these stored values of the candidate's in place of the reference's own outputs."""
        outputs = self._outputs
        actual = self.as_reference(stored, outputs)
        if not actual or not all(output in reference.arrays for output in outputs):
            return 0.0
        return self.task.loss(*self._sides(reference, actual, expected))

    def _sides(
        self, reference: Trace, actual: Mapping[int, Array], expected: Expected | None
    ) -> tuple[Outputs, Outputs]:
        return expected or _outputs_with(self.task, reference, {}), _outputs_with(self.task, reference, actual)

    def verdict(self, records: Sequence[Record], labelled: Labelled | None = None) -> Verdict:
        misread = [mismatch.clause for mismatch in self.mismatches]
        verdict = judge(self.task, records, misread=misread, labelled=labelled)
        if verdict.status == "sound" and self._caveats:
            verdict = judge(self.task, records, doubts=self._caveats, labelled=labelled)
        if verdict.status == "sound" and self._is_unrounded and verdict.metric == SIGNAL.metric:
            verdict = self._beyond_float_noise(verdict, records, labelled)
        if verdict.status == "sound" and self._unfinished:
            name = self._theirs.tensors[self._unfinished[0]].name
            clause = phrase("the candidate ends before '{0}', so the application must compute the rest", name)
            verdict = replace(verdict, summary=phrase("{0}; {1}", verdict.summary, clause))
        # Any two good classifiers agree on easy samples, but other weights give the same values only if reordered.
        same_values = self.task.name == "signal" or all(record.equal for record in records)
        if self._pairing.related or (verdict.status == "sound" and same_values):
            return verdict
        doubt = phrase("the two models are unrelated, since their weights differ")
        return judge(self.task, records, doubts=[doubt], labelled=labelled)

    def _beyond_float_noise(self, verdict: Verdict, records: Sequence[Record], labelled: Labelled | None) -> Verdict:
        """Such an error comes from a change, and is no noise that would average out."""
        if verdict.value is None or verdict.value >= _UNROUNDED_DB:
            return verdict
        doubt = phrase(
            "neither model has a quantized tensor, yet the SQNR is only {0:.1f} dB, so they differ", verdict.value
        )
        return replace(judge(self.task, records, doubts=[doubt], labelled=labelled), is_misleading=True)

    def as_reference(self, stored: Mapping[int, Array], wanted: Sequence[int]) -> dict[int, Array]:
        """For those of these tensors of the reference that it has: the candidate's real values, in their layout."""
        found = {}
        for tensor in wanted:
            if (ours := self._pairing.candidate_of.get(tensor)) is not None and ours in stored:
                given = self._ours.tensors[ours]
                if (values := aligned(given.to_real(stored[ours]), given, self._theirs.tensors[tensor])) is not None:
                    found[tensor] = values
        return found

    def _finished(self, reference: Trace, candidate: Trace, finisher: Runner) -> dict[int, Array]:
        computed = (output for output in self._ours.outputs if output not in self._ours.constants)
        ends = [self._pairing.reference_of.get(output, -1) for output in computed]
        given, tensors = self.as_reference(candidate.arrays, ends), self._theirs.tensors
        if finisher.recorded or len(given) < len(ends) or not finisher.simulation.can_run:
            return {}
        with skipping("the reference's last layers", RuyiError):
            changed = {tensor: tensors[tensor].from_real(values) for tensor, values in given.items()}
            arrays = finisher.simulation.run_on(reference.arrays, changed, self._theirs.outputs)
            return {
                tensor: tensors[tensor].to_real(arrays[tensor]) for tensor in self._theirs.outputs if tensor in arrays
            }
        return {}


def sample_checksum(trace: Trace) -> int | None:
    """Of its inputs. Of a large one it takes only some values, since a copy has the same record too."""
    inputs = [trace.arrays[at].reshape(-1) for at in trace.graph.inputs if at in trace.arrays]
    return zlib.crc32(b"".join(one[:: one.size // _CHECKED_VALUES | 1].tobytes() for one in inputs)) if inputs else None


def _refusals(model: Model) -> list[str]:
    return [problem.message for problem in model.problems if problem.cause == "invalid-onnx"]


def is_rounded(model: Model) -> bool:
    """By more than storing its weights in float16 does."""
    rounds = any(node.source_op in SELF_QUANTIZING or node.op in _ROUNDING for node in model.graph.nodes)
    return model.is_quantized or rounds or any(one.rounding for one in model.graph.tensors) or bool(halves_of(model))


def _scores_of(graph: Graph) -> list[int]:
    """The logits, or else what an index is chosen from."""
    return logits_of(graph) or [tensor for tensor in results_of(graph) if tensor not in graph.outputs]


def expecting(task: Task, reference: Trace) -> Expected | None:
    """Saves reading the reference's result again for each candidate. None if it is not all there."""
    outputs = (output for place, output in enumerate(reference.graph.outputs) if place not in task.state)
    is_whole = all(output in reference.arrays for output in outputs)
    return task.expecting(_outputs_with(task, reference, {})) if is_whole else None


def _outputs_with(task: Task, reference: Trace, actual: Mapping[int, Array]) -> list[Array]:
    """Tokens that an attention mask hides are read by nobody, and become zeros."""
    found = [
        np.zeros(0) if place in task.state else actual[at] if at in actual else reference[at].values
        for place, at in enumerate(reference.graph.outputs)
    ]
    if mask := TokenMask.of(reference.graph, reference.arrays):
        for place, values in enumerate(found):
            if values.ndim == 3 and values.shape[:2] == mask.visible.shape:
                found[place] = np.where(mask.visible[..., None], values, 0)
    return found
