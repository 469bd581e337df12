"""From an open project to findings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ruyi.engine.analysis.board.input_fit import InputFit
from ruyi.engine.analysis.board.judge import Judgement
from ruyi.engine.analysis.diagnosis import Confirmation, Finding
from ruyi.engine.analysis.diagnosis.case import Case, Example
from ruyi.engine.analysis.diagnosis.examination import examine, repairs_of
from ruyi.engine.analysis.diagnosis.sent import read_sent
from ruyi.engine.analysis.pair import Pair
from ruyi.engine.analysis.result import Quality
from ruyi.engine.analysis.sensitivity.effect import MEASURING, EffectMeter, Effects
from ruyi.engine.analysis.sensitivity.repair import apply_repairs
from ruyi.engine.formats.inputs import SampleSet, Stimulus
from ruyi.engine.formats.inputs.preprocessing import ImageSlot
from ruyi.engine.formats.package import write_package
from ruyi.engine.formats.tflite import write_tflite
from ruyi.engine.graph import Array, Model
from ruyi.engine.runners import InterpreterRunner
from ruyi.engine.runners.dumps import DumpRunner
from ruyi.engine.session.diagnosis import board_case
from ruyi.engine.session.diagnosis.fitness import target_problems
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress

MOST_SAMPLES = 32
_NOT_FINITE = phrase("the reference itself gives NaN or infinity")
_ONLY_STATIC = phrase("only the checks that need no data were made")
_MOST_EXAMPLES = 6
_EXAMPLE_BYTES = 256 * 2**20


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


def static_problems(model: Model) -> list[Problem]:
    """The faults in one model's own numbers, for a list of problems. They need no reference and no target."""
    return [
        Problem(
            finding.severity,
            f"{finding.cause} at '{finding.place.label}': {finding.evidence.summary.rstrip('.')}",
            finding.fix,
            model.path,
            node=finding.place.node,
            cause=finding.cause,
        )
        for finding in examine(Case(InterpreterRunner(model)))
        if finding.severity != "note"
    ]


def diagnose(
    session: Session,
    progress: Progress = no_progress,
    candidate_input: Path | None = None,
    arena_size: int | None = None,
) -> Diagnosis:
    """On up to `MOST_SAMPLES` samples, spread over the set. `candidate_input` is the first sample as it was sent."""
    case, side = _open_case(session, arena_size), session.examined
    problems, count = case.notes, 0
    dumped = next((other for other in reversed(session.sides) if isinstance(other, DumpRunner)), None)
    if blocked := [other for other in session.sides if not other.can_run]:
        findings = examine(case)
        wants_more = session.samples is not None or dumped is not None
        if wants_more and all(finding.severity == "note" for finding in findings):
            blocked[0].require_runnable()
        message = phrase("it cannot run, so {0}", _ONLY_STATIC)
        return Diagnosis(case.model, findings, 0, (Problem("warning", message, path=blocked[0].model.path),))
    if dumped is not None and session.pair is not None:
        count = _judge_dumps(session, session.pair, dumped, case, progress)
    elif session.samples is None:
        if candidate_input is not None:
            raise RuyiError("there is no sample to hold it against", "Give its picture with --input.", candidate_input)
        if session.project.board is None:
            hint = phrase("Give an image, a folder or a .npy file with --input.")
            problems.append(Problem("note", phrase("with no input, {0}", _ONLY_STATIC), hint))
    elif session.pair is not None and board_case.runs_one_model(session):
        case.runner, case.pair = session.reference, None
        indices = _spread(range(len(session.samples)), MOST_SAMPLES)
        case.board, count = board_case.judge_runs(session, session.pair, indices, problems, progress)
    elif case.pair is not None:
        count = _survey(case, case.pair, session.samples, progress)
    elif candidate_input is None and session.project.board is None:
        hint = phrase("Name the float model and then the quantized one, or give a dump folder or two profiles.")
        problems.append(Problem("note", phrase("with nothing to hold it against, {0}", _ONLY_STATIC), hint))
    if session.project.board is not None and dumped is None and case.board is None:
        on_board = session.against_board().require_pair()
        count = max(count, _judge_dumps(session, on_board, session.require_board(), case, progress))
    if candidate_input is not None and session.samples is not None:
        sent = _sent_input(case.model, session.samples.read(0), candidate_input)
        case.board, count = replace(case.board or Judgement(case.graph), inputs=(sent,)), max(count, 1)
    findings = examine(case, progress)
    if case.sent is not None and not side.recorded:
        findings = _with_input_undone(case, findings)
    return Diagnosis(
        case.model, findings, count, tuple(dict.fromkeys([*problems, *(case.meter.problems if case.meter else ())]))
    )


def measure_effects(session: Session, progress: Progress = no_progress, most_samples: int = 4) -> Effects | None:
    """Each layer's effect on the final result. None without a float reference, a related model, and samples."""
    runnable = all(not side.recorded and side.simulation.can_run for side in session.sides)
    if not runnable or session.samples is None or session.pair is None:
        return None
    # A quantized reference's own rounding would be counted against every layer.
    if session.reference.model.is_quantized or board_case.runs_one_model(session):
        return None
    meter, total = EffectMeter(session.pair), None
    chosen = session.samples.subset(_spread(range(len(session.samples)), most_samples))
    for stimulus in chosen.readable([], MEASURING, progress):
        effects = meter.measure(session.reference.simulation.run(stimulus), lambda *_: progress(MEASURING, 0, 0))
        total = total + effects if total else effects
    return total if total and total.layers else None


def write_repaired(session: Session, diagnosis: Diagnosis, path: Path) -> Model:
    """Writes the model with every error and warning mended that Ruyi can mend, and returns it."""
    model = diagnosis.repaired()
    if model is None:
        hint = phrase("Follow each finding's fix. Most repairs need the float model as the reference, and --input.")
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
        hint = phrase("Follow the fix in the tool that made it, or quantize the float model with `ruyi map`.")
        raise RuyiError("Ruyi repairs only .tflite and .rwk files", hint, model.path)
    return replace(model, path=path, problems=())


def _open_case(session: Session, arena_size: int | None) -> Case:
    side = session.examined
    on_a_board = any(other.recorded for other in session.sides)
    has_run = on_a_board or session.project.board is not None
    problems = [*side.model.problems, *target_problems(session, side, arena_size, has_run=has_run)]
    return Case(side, None if on_a_board else session.pair, list(dict.fromkeys(problems)))


def _spread(indices: Sequence[int], most: int) -> list[int]:
    return [indices[place] for place in np.unique(np.linspace(0, len(indices) - 1, most).round().astype(int))]


def _judge_dumps(session: Session, pair: Pair, dump: DumpRunner, case: Case, progress: Progress) -> int:
    indices = _spread(session.held_by(dump), MOST_SAMPLES)
    case.notes += board_case.dump_notes(session, dump, indices)
    case.board, count = board_case.judge_runs(session, pair, indices, case.notes, progress)
    return count


def _survey(case: Case, pair: Pair, samples: SampleSet, progress: Progress) -> int:
    case.meter = meter = EffectMeter(pair)
    reference, problems = pair.reference.simulation, case.notes
    if not meter.spans:
        hint = phrase("Give a model and its quantized form, or dumps of it.")
        raise RuyiError(f"{reference.model.name} and {case.model.name} are unrelated", hint)
    chosen, graph = samples.subset(_spread(range(len(samples)), MOST_SAMPLES)), reference.model.graph
    size = sum(graph.tensors[tensor].nbytes for tensor in graph.producers)
    stride = -(-len(chosen) // min(_MOST_EXAMPLES, max(_EXAMPLE_BYTES // max(size, 1), 1)))
    count = 0
    for stimulus in chosen.readable(problems, phrase("Examining samples"), progress):
        trace = reference.run(stimulus)
        if not all(np.isfinite(blob.values).all() for blob in trace.outputs):
            problems.append(
                Problem("warning", phrase("skipped {0}: {1}", stimulus.name, _NOT_FINITE), path=stimulus.path)
            )
            continue
        case.survey.add(meter, trace)
        if count % stride == 0:
            case.examples.append(Example(stimulus, trace))
        count += 1
    if not count:
        raise RuyiError(f"on every sample, {_NOT_FINITE}", "Check the samples' type and scale.", chosen.samples[0].path)
    return count


def _sent_input(model: Model, stimulus: Stimulus, path: Path) -> InputFit:
    slot = next((slot for slot, tensor in enumerate(model.inputs) if ImageSlot.of(tensor)), 0)
    tensor = model.inputs[slot]
    return InputFit(tensor, model.graph.inputs[slot], read_sent(path, tensor), stimulus.inputs(model)[slot], stimulus)


def _with_input_undone(case: Case, findings: Sequence[Finding]) -> tuple[Finding, ...]:
    """Runs the model on the buffer as it came, and with its faults reversed."""
    fit, model = case.sent, case.model
    faults = [finding for finding in findings if finding.stage == "input" and fit and not fit.agrees]
    if not faults or fit is None or fit.stimulus is None:
        return tuple(findings)
    stimulus, pair = fit.stimulus, case.pair or Pair.of(case.runner, case.runner)
    reference = pair.reference.run(stimulus)

    def quality(values: Array) -> Quality:
        inputs = stimulus.inputs(model)
        inputs[model.graph.inputs.index(fit.index)] = values
        return pair.measure(reference, pair.candidate.run(Stimulus.from_inputs(model, inputs)))

    action = phrase("With the input's faults undone") if len(faults) > 1 else phrase("With that undone")
    confirmation = Confirmation.between(action, quality(fit.as_read), quality(fit.undone))
    return tuple(replace(finding, confirmation=confirmation) if finding in faults else finding for finding in findings)
