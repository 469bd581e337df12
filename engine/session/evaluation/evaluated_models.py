"""Sessions' models made ready to be evaluated side by side."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ruyi.engine.analysis.referee import is_rounded
from ruyi.engine.detection.decoder import Decoder
from ruyi.engine.formats.dumps import is_dump
from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.graph import Model
from ruyi.engine.project import Project
from ruyi.engine.project.decoder import decoder_of, require_allowed
from ruyi.engine.project.preprocessing import preprocessing_of
from ruyi.engine.project.task import task_of
from ruyi.engine.runners import Runner
from ruyi.engine.runners.dumps import DumpRunner
from ruyi.engine.session.evaluation.predicting import EvaluatedModel
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import Doubt, RuyiError
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress


def runnable_decoder(session: Session, *, asked_for: bool = False) -> Decoder | None:
    """Raises `Untrusted` for a project's Python, unless the user `asked_for` that very file."""
    decoder = decoder_of(session.project, session.reference.model)
    decoder = decoder.allowed() if decoder and asked_for else decoder
    require_allowed(decoder, session.project)
    return decoder


def evaluated_models_of(session: Session, samples: SampleSet, decoder: Decoder | None) -> list[EvaluatedModel]:
    labels = session.labels
    task = task_of(session.project, session.reference.model, labels, decoder, session.state_wiring)
    return [
        EvaluatedModel(_name(session, side), side, decoder, labels, samples.preprocessing, task)
        for side in session.sides
    ]


def _name(session: Session, side: Runner) -> str:
    return "@".join(filter(None, (side.model.name, session.project.configuration)))


def rival_of(first: Session, path: Path, progress: Progress = no_progress) -> Session:
    """Another model on a session's samples. One with the same inputs and outputs takes its settings too."""
    if is_dump(path):
        return dumps_after([first], path)
    project = first.project
    samples = project.samples or project.calibration
    rival = Session.open(Project(name=path.name, reference=path, samples=samples, encoding=project.encoding), progress)
    if not _alike(rival.reference.model, first.reference.model):
        return rival
    return Session(replace(project, name=path.name, reference=path, candidate=None, board=None), rival.reference)


def dumps_after(earlier: Sequence[Session], path: Path) -> Session:
    """A board's dumps, beside the last model before them. They are read as that is."""
    model = earlier[-1].examined.model
    together = replace(earlier[0].project, reference=model.path, candidate=path, board=None)
    session = Session.open(together, reference=model)
    held = 1 if session.dumped_sample is not None else len(session.runnable_samples())
    if held < (count := len(earlier[0].runnable_samples())):
        raise RuyiError(f"it holds {held} of the {count} samples", "Give only those, or dump every sample.", path)
    return session


def line_up(sessions: Sequence[Session], *, asked_for: bool = False) -> tuple[list[EvaluatedModel], SampleSet]:
    """Each model keeps its own decoder and preprocessing, but the first and its quantized twins share theirs."""
    first = sessions[0]
    samples, reference = first.runnable_samples(), first.reference.model
    twins = [s for s in sessions[1:] if is_rounded(s.reference.model) and _alike(s.reference.model, reference)]
    twins = [session for session in twins if session.project.file is None and session.project.config is None]
    twins = [session for session in twins if not session.sides[-1].recorded]
    if twins:
        models = [side.model for session in (first, *twins) for side in session.sides]
        if first.project.samples and first.candidate is None and not samples.has_images:
            samples = _as_codes(first, models) or samples
        samples = replace(samples, preprocessing=preprocessing_of(first.project, models))
    evaluated_models = evaluated_models_of(first, samples, runnable_decoder(first, asked_for=asked_for))
    for session in sessions[1:]:
        like = next((one for one in evaluated_models if one.side.model is session.reference.model), None)
        if like is not None and isinstance(dump := session.candidate, DumpRunner):
            evaluated_models.append(replace(like, name=dump.model.name, side=dump))
        elif session in twins:
            evaluated_models += [
                replace(evaluated_models[0], name=side.model.name, side=side) for side in session.sides
            ]
        else:
            evaluated_models += evaluated_models_of(
                session, session.runnable_samples(), runnable_decoder(session, asked_for=asked_for)
            )
    counts = Counter(evaluated.name for evaluated in evaluated_models)
    named = [
        e if counts[e.name] == 1 else replace(e, name=f"{e.name} ({place})")
        for place, e in enumerate(evaluated_models, 1)
    ]
    return named, samples


def _as_codes(first: Session, models: Sequence[Model]) -> SampleSet | None:
    """An array of integers holds the codes of the first twin that takes integers."""
    if not (coded := [model for model in models if any(tensor.quantization for tensor in model.inputs)]):
        return None
    samples = first.with_candidate(coded[0]).runnable_samples()
    owned = () if isinstance(stimulus := samples.read_or_error(0), RuyiError) else stimulus.stored_as
    for other in coded[1:]:
        for one, own in zip(owned, other.inputs, strict=False):
            if one.dtype == own.dtype and one.quantization and not one.quantization.same_as(own.quantization):
                message = phrase("the samples may be the codes of {0} or of {1}", coded[0].name, other.name)
                doubt = Doubt("warning", message, phrase("Save their real values as float32."), cause="input-reading")
                return replace(samples, findings=(*samples.findings, doubt))
    return samples


def _alike(one: Model, other: Model) -> bool:
    def sizes(model: Model) -> tuple[list[int], list[int]]:
        return [tensor.size for tensor in model.inputs], sorted(tensor.size for tensor in model.outputs)

    return sizes(one) == sizes(other)
