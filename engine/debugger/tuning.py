"""Tuning a project's reference, and writing what comes of it."""

from dataclasses import dataclass, replace
from pathlib import Path

from ruyi.engine.analysis.tuning import Goal, Tuned, tune
from ruyi.engine.debugger.session import Session
from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.graph import Model
from ruyi.engine.mapper.pipeline import output_suffix, write_mapped
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import write_text
from ruyi.engine.support.progress import Progress, no_progress


@dataclass(frozen=True, eq=False)
class Tuning:
    tuned: Tuned
    target: str
    model: Model
    """As written: its path is the output."""
    files: tuple[Path, ...]
    """What was written besides, for the vendor's mapper."""


def tuned_path(session: Session) -> Path:
    """Beside the mapper's own result."""
    output = session.build().output
    return output.with_stem(f"{output.stem}_tuned")


def tuning_samples(session: Session) -> SampleSet:
    session.build()
    samples = session.calibration
    assert samples is not None, "a build has something to calibrate on"
    return samples


def tune_session(
    session: Session, goal: Goal, destination: Path | None = None, progress: Progress = no_progress
) -> Tuning:
    """Nothing is written until it is done, so cancelling leaves every file as it was."""
    project, reference, target = session.project, session.reference.model, session.build().target
    samples, path = tuning_samples(session), destination or tuned_path(session)
    for_vendor = target.family == "nnie" and reference.format == "caffe"
    if target.family in {"tflite", "nnie"} and path.suffix.lower() != output_suffix(target):
        raise RuyiError(f"{target.name} makes a {output_suffix(target)} file", "Give the output that suffix.", path)
    _refuse_sources(session, [path, *(path.with_suffix(suffix) for suffix in (".prototxt", ".cfg") if for_vendor)])
    tuned = tune(reference, target, samples, project.map_options, goal, progress)
    texts = {}
    if for_vendor:
        from ruyi.engine.analysis.tuning.vendor import vendor_files

        texts = vendor_files(reference, tuned.layers_16bit, samples, path, project.config, project.weights)
    model = replace(tuned.mapped.model, path=path)
    write_mapped(model, target, path)
    for file, text in texts.items():
        write_text(file, text)
    return Tuning(tuned, target.name, model, tuple(texts))


def with_tuned(session: Session, tuning: Tuning) -> Session:
    """The session with the tuned model as its candidate."""
    project = replace(session.project, candidate=tuning.model.path)
    candidate = replace(session.reference, model=tuning.model, profile=project.candidate_profile)
    return replace(session, project=project, candidate=candidate, build_problems=tuning.tuned.mapped.problems)


def _refuse_sources(session: Session, outputs: list[Path]) -> None:
    sources = {path.resolve() for path in (session.reference.model.path, session.project.config) if path}
    for path in outputs:
        if path.resolve() in sources:
            raise RuyiError("tuning would write over this file", "Choose another name for the output.", path)
