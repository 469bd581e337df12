"""From an open project to findings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ruyi.engine.analysis.diagnosis import Confirmation, Finding
from ruyi.engine.analysis.diagnosis.board import check_dumps, check_layers
from ruyi.engine.analysis.diagnosis.case import Case, Trial
from ruyi.engine.analysis.diagnosis.examination import examine, repairs_of
from ruyi.engine.analysis.diagnosis.input_fit import InputFit
from ruyi.engine.analysis.diagnosis.sent import read_sent
from ruyi.engine.analysis.effect import EffectMeter, Effects, Noise, final_results
from ruyi.engine.analysis.repair import apply_repairs
from ruyi.engine.debugger.fitness import target_problems
from ruyi.engine.debugger.session import Session
from ruyi.engine.debugger.side import Side
from ruyi.engine.formats.inputs import SampleSet, Stimulus
from ruyi.engine.formats.inputs.preprocessing import ImageSlot
from ruyi.engine.formats.package import write_package
from ruyi.engine.formats.tflite import write_tflite
from ruyi.engine.graph import Array, Model
from ruyi.engine.interpreter import Trace
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.progress import Progress, no_progress

MOST_SAMPLES = 32
_NOT_FINITE = "the reference itself gives NaN or infinity"
_MOST_TRIALS = 6
_TRIAL_BYTES = 256 * 2**20


@dataclass(frozen=True, eq=False)
class Diagnosis:
    model: Model
    """The one that the findings' tensors and nodes are of: the candidate, or the model that a dump is of."""
    findings: tuple[Finding, ...]
    samples: int = 0
    """How many were run."""
    problems: tuple[Problem, ...] = ()
    """What could not be examined."""

    def repaired(self, findings: Sequence[Finding] | None = None) -> Model | None:
        """With the repairs of these findings, or of every error and warning. None where there are none."""
        chosen = self.findings if findings is None else [replace(finding, severity="error") for finding in findings]
        repairs = repairs_of(chosen)
        return apply_repairs(self.model, repairs) if repairs else None


def static_findings(session: Session, arena_size: int | None = None) -> tuple[Finding, ...]:
    """What the files alone show. Nothing is run."""
    return examine(_open_case(session, arena_size))


def diagnose(
    session: Session,
    progress: Progress = no_progress,
    candidate_input: Path | None = None,
    arena_size: int | None = None,
) -> Diagnosis:
    """On up to `MOST_SAMPLES` samples, spread over the set. `candidate_input` is the first sample as it was sent."""
    case, side = _open_case(session, arena_size), _examined(session)
    problems: list[Problem] = []
    count = 0
    dump = next((other.dump for other in reversed(session.sides) if other.dump is not None), None)
    if blocked := [other for other in session.sides if not other.can_run]:
        findings = examine(case)
        wants_more = session.samples is not None or dump is not None
        if wants_more and all(finding.severity == "note" for finding in findings):
            blocked[0].require_runnable()
        message = "it cannot run, so only the checks that need no data were made"
        return Diagnosis(case.model, findings, 0, (Problem("warning", message, path=blocked[0].model.path),))
    if dump is not None and session.candidate is not None:
        count = _examine_dump(session, case, dump, problems)
    elif session.samples is None:
        if candidate_input is not None:
            raise RuyiError("there is no sample to hold it against", "Give its picture with --input.", candidate_input)
        hint = "Give an image, a folder or a .npy file with --input."
        problems.append(Problem("note", "with no input, only the checks that need no data were made", hint))
    elif _differs_only_in_profile(session):
        count = _examine_profiles(session, case, session.samples.read(0))
    elif case.comparator is not None:
        count = _survey(session, case, session.samples, problems, progress)
    if candidate_input is not None and session.samples is not None:
        case.sent = _sent_input(case.model, session.samples.read(0), candidate_input)
        count = max(count, 1)
    findings = examine(case, progress)
    if case.sent is not None and side.dump is None:
        findings = _with_input_undone(session, side, case, findings)
    return Diagnosis(case.model, findings, count, tuple(problems))


def measure_effects(session: Session, progress: Progress = no_progress, most_samples: int = 4) -> Effects | None:
    """Each layer's effect on the final result. None unless there are two related models that run, and samples."""
    runnable = all(side.dump is None and side.can_run for side in session.sides)
    if not runnable or session.samples is None or session.candidate is None or session.comparator is None:
        return None
    meter = EffectMeter(session.comparator, session.reference.interpreter, session.candidate.model)
    total = None
    for stimulus in _spread(session.samples, most_samples).readable([], "Measuring each layer's effect", progress):
        effects = meter.measure(
            session.reference.run(stimulus), lambda *_: progress("Measuring each layer's effect", 0, 0)
        )
        total = total + effects if total else effects
    return total if total and total.layers else None


def write_repaired(session: Session, diagnosis: Diagnosis, path: Path) -> Model:
    """Writes the model with every error and warning mended that Ruyi can mend, and returns it."""
    model = diagnosis.repaired()
    if model is None:
        hint = "Follow each finding's fix. Most repairs need the float model as the reference, and --input."
        raise RuyiError("nothing was found that Ruyi can repair in the file", hint, diagnosis.model.path)
    if path.resolve() in {side.model.path.resolve() for side in session.sides if side.model.path}:
        raise RuyiError(
            "this is one of the models under examination", "Choose another name for the repaired one.", path
        )
    if model.format == "tflite":
        write_tflite(model, path)
    elif model.format == "rwk":
        write_package(model, path)
    else:
        hint = "Follow the fix in the tool that made it, or quantize the float model with `ruyi map`."
        raise RuyiError("Ruyi repairs only .tflite and .rwk files", hint, model.path)
    return replace(model, path=path)


def _examined(session: Session) -> Side:
    """The last side that is a model; of two dumps, the candidate."""
    return next((side for side in reversed(session.sides) if side.dump is None), session.sides[-1])


def _differs_only_in_profile(session: Session) -> bool:
    reference, candidate = session.reference, session.candidate
    if candidate is None or reference.profile == candidate.profile:
        return False
    return reference.model is candidate.model or (
        reference.model.path is not None and reference.model.path == candidate.model.path
    )


def _open_case(session: Session, arena_size: int | None) -> Case:
    side = _examined(session)
    on_a_board = any(other.dump is not None for other in session.sides)
    problems = [*side.model.problems, *target_problems(session, side, arena_size, has_run=on_a_board)]
    return Case(side.model, side.profile, None if on_a_board else session.comparator, list(dict.fromkeys(problems)))


def _spread(samples: SampleSet, most: int) -> SampleSet:
    return samples.subset(np.unique(np.linspace(0, len(samples) - 1, most).round().astype(int)).tolist())


def _survey(session: Session, case: Case, samples: SampleSet, problems: list[Problem], progress: Progress) -> int:
    assert case.comparator is not None
    case.meter = meter = EffectMeter(case.comparator, session.reference.interpreter, case.model)
    if not meter.spans:
        hint = "Give a model and its quantized form, or dumps of it."
        raise RuyiError(f"{session.reference.model.name} and {case.model.name} are unrelated", hint)
    chosen, graph = _spread(samples, MOST_SAMPLES), session.reference.model.graph
    size = sum(graph.tensors[tensor].nbytes for tensor in graph.producers)
    stride = -(-len(chosen) // min(_MOST_TRIALS, max(_TRIAL_BYTES // max(size, 1), 1)))
    count = 0
    for stimulus in chosen.readable(problems, "Examining samples", progress):
        trace = session.reference.run(stimulus)
        if not all(np.isfinite(blob.values).all() for blob in trace.outputs):
            problems.append(Problem("warning", f"skipped {stimulus.name}: {_NOT_FINITE}", path=stimulus.path))
            continue
        case.survey.add(meter, trace)
        if count % stride == 0:
            case.trials.append(Trial(stimulus, trace))
        count += 1
    if not count:
        raise RuyiError(f"on every sample, {_NOT_FINITE}", "Check the samples' type and scale.", chosen.samples[0].path)
    return count


def _examine_profiles(session: Session, case: Case, stimulus: Stimulus) -> int:
    """One model under two profiles: the candidate's run stands for a board's."""
    assert session.candidate is not None
    case.profile, case.comparator = session.reference.profile, None
    case.board = check_layers(session.reference.interpreter, session.candidate.run(stimulus).arrays)
    return 1


def _examine_dump(session: Session, case: Case, dump: Trace, problems: list[Problem]) -> int:
    side, samples = _examined(session), session.samples
    if side.dump is not None:
        assert session.comparator is not None and session.reference.dump is not None
        case.board = check_dumps(session.comparator, session.reference.dump, dump)
        first = next(iter(case.board.checks), None)
        if (
            first
            and (first.index in dump.graph.inputs or not dump.graph.inputs)
            and len(first.tensor.shape) == 4
            and ImageSlot.of(first.tensor)
        ):
            sent, wanted = (first.tensor.to_source(array) for array in (first.actual, first.simulated))
            case.sent = InputFit(first.tensor, first.index, np.ascontiguousarray(sent).reshape(-1), wanted, None)
    else:
        if samples is not None and len(samples) > 1:
            message = f"a dump holds one sample, so it is held against the last of the {len(samples)} inputs"
            problems.append(Problem("warning", message, "Give just the input that was dumped."))
        values = dict(dump.arrays)
        if samples is not None:
            _add_inputs(case, values, samples.read(len(samples) - 1))
        elif not all(index in dump.arrays for index in side.model.graph.inputs):
            problems.append(
                Problem("note", "the dump lacks the input, so the first layer is not checked", "Give it with --input.")
            )
        other = Side(side.model, "litert" if side.profile == "xnnpack" else "xnnpack")
        case.board = check_layers(side.interpreter, values, other.interpreter if other.can_run else None)
    if not case.board.checks and case.sent is None:
        names = " and ".join(other.model.name for other in session.sides)
        raise RuyiError(f"{names} have no layer in common that can be checked", "Dump more tensors, or give --input.")
    return 1


def _add_inputs(case: Case, values: dict[int, Array], stimulus: Stimulus) -> None:
    """The dump's own input is held against the sample; one that it lacks is taken from the sample."""
    for index, tensor, wanted in zip(case.graph.inputs, case.model.inputs, stimulus.inputs(case.model), strict=True):
        if index not in values:
            values[index] = np.ascontiguousarray(tensor.from_source(wanted))
        elif case.sent is None:
            buffer = np.ascontiguousarray(tensor.to_source(values[index])).reshape(-1)
            case.sent = InputFit(tensor, index, buffer, wanted, stimulus)


def _sent_input(model: Model, stimulus: Stimulus, path: Path) -> InputFit:
    slot = next((slot for slot, tensor in enumerate(model.inputs) if ImageSlot.of(tensor)), 0)
    tensor = model.inputs[slot]
    return InputFit(tensor, model.graph.inputs[slot], read_sent(path, tensor), stimulus.inputs(model)[slot], stimulus)


def _with_input_undone(session: Session, side: Side, case: Case, findings: Sequence[Finding]) -> tuple[Finding, ...]:
    """Runs the model on the buffer as it came, and with its faults reversed."""
    fit, model = case.sent, side.model
    faults = [finding for finding in findings if finding.stage == "input" and fit and not fit.agrees]
    if not faults or fit is None or fit.stimulus is None:
        return tuple(findings)
    stimulus, meter = fit.stimulus, case.meter
    reference = session.reference.run(stimulus) if meter else side.run(stimulus)
    results = meter.results if meter else final_results(model.graph, range(len(model.graph.tensors)))

    def result_db(values: Array) -> float:
        inputs = stimulus.inputs(model)
        inputs[model.graph.inputs.index(fit.index)] = values
        trace = side.run(Stimulus.from_inputs(model, inputs))
        actual = {tensor: trace[tensor].values for tensor in results}
        if meter:
            return meter.end_to_end(reference, actual).sqnr_db
        return Noise.of([reference[tensor].values for tensor in results], actual.values()).sqnr_db

    action = "With the input's faults undone" if len(faults) > 1 else "With that undone"
    confirmation = Confirmation(action, result_db(fit.as_read), result_db(fit.undone))
    return tuple(replace(finding, confirmation=confirmation) if finding in faults else finding for finding in findings)
