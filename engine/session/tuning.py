"""Tuning a project's reference, and writing what comes of it."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from ruyi.engine.analysis.tuning import Goal, Tuned, tune
from ruyi.engine.graph import Model
from ruyi.engine.mapper.pipeline import output_suffix, write_mapped
from ruyi.engine.mapper.target import Target, load_target
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import write_text
from ruyi.engine.support.progress import Progress, no_progress
from ruyi.engine.support.writes import place_for, rewriting, sparing_inputs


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


def tune_session(
    session: Session,
    goal: Goal,
    destination: Path | None = None,
    progress: Progress = no_progress,
    *,
    write: bool = True,
) -> Tuning:
    """Nothing is written until it ends. Cancelling ends it early, with the best model so far."""
    build, path = session.build(), destination or tuned_path(session)
    if write:
        with _renewing(destination is None):
            _check_destination(session, build.target, path)
    source, samples = build.sources()
    tuned = tune(source, build.target, samples, session.project.map_options, goal, progress, session.task)
    tuned = _qualified(tuned, session)
    if not write:
        return Tuning(tuned, build.target.name, replace(tuned.mapped.model, path=None), ())
    with _renewing(destination is None):
        return write_tuned(session, tuned, build.target.name, path)


def _qualified(tuned: Tuned, session: Session) -> Tuned:
    scaling = session.with_candidate(tuned.mapped.model).scaling
    points = tuple(
        replace(point, figures=replace(point.figures, verdict=scaling.qualified(point.figures.verdict)))
        for point in tuned.points
    )
    chosen = next(new for old, new in zip(tuned.points, points, strict=True) if old is tuned.chosen)
    before = replace(tuned.before, verdict=scaling.qualified(tuned.before.verdict))
    mapped = replace(tuned.mapped, problems=(*tuned.mapped.problems, *scaling.problems))
    return replace(tuned, mapped=mapped, before=before, chosen=chosen, points=points)


def write_tuned(session: Session, tuned: Tuned, target_name: str, path: Path) -> Tuning:
    """For a Caffe model on NNIE, the vendor's mapper gets its files beside the package."""
    project, target, texts = session.project, load_target(target_name), {}
    _check_destination(session, target, path)
    if _is_for_vendor(session, target):
        from ruyi.engine.analysis.tuning.vendor import vendor_files

        source, samples = session.build().sources()
        texts = vendor_files(source, tuned.layers_16bit, samples, path, project.config, project.weights)
    model = replace(tuned.mapped.model, path=path)
    with _sparing_sources(session):
        for file in texts:
            place_for(file)
        write_mapped(model, target, path)
        for file, text in texts.items():
            write_text(file, text)
    return Tuning(tuned, target.name, model, tuple(texts))


def _is_for_vendor(session: Session, target: Target) -> bool:
    return target.family == "nnie" and session.reference.model.format == "caffe"


def _check_destination(session: Session, target: Target, path: Path) -> None:
    if target.family in {"tflite", "onnx", "nnie"} and path.suffix.lower() != output_suffix(target):
        raise RuyiError(f"{target.name} makes a {output_suffix(target)} file", "Give the output that suffix.", path)
    besides = (".prototxt", ".cfg") if _is_for_vendor(session, target) else ()
    with _sparing_sources(session):
        for output in (path, *map(path.with_suffix, besides)):
            place_for(output)


def _sparing_sources(session: Session) -> AbstractContextManager[None]:
    return sparing_inputs(Session(replace(session.project, candidate=None), session.reference).inputs)


def _renewing(own: bool) -> AbstractContextManager[None]:
    """The last tuning may be the open candidate, and is replaced all the same."""
    return rewriting() if own else nullcontext()
