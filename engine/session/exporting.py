"""Exports that need a project's samples and preprocessing besides its model."""

from pathlib import Path

from ruyi.engine.mapper.nnie.caffe.export import CaffeExport, export_caffe
from ruyi.engine.mapper.nnie.configured import DEFAULT_CHIP
from ruyi.engine.mapper.target import load_target
from ruyi.engine.project import Project
from ruyi.engine.project.building import project_target
from ruyi.engine.project.preprocessing import preprocessing_of
from ruyi.engine.session.session import Session
from ruyi.engine.support.progress import Progress


def chip_of(project: Project) -> str:
    """The NNIE chip that a project means, even if its mapper has another kind of target."""
    own = project_target(project)
    return project.program.chip or (own.name if own.family == "nnie" else DEFAULT_CHIP)


def export_as_caffe(
    session: Session, folder: Path, progress: Progress, chip: str | None = None, *, standard: bool = False
) -> CaffeExport:
    project, model, samples = session.project, session.reference.model, session.calibration
    steps = samples.preprocessing if samples else preprocessing_of(project, [model])
    target = load_target(chip or chip_of(project))
    return export_caffe(
        model, target, folder, steps, samples, project.map_options, standard=standard, progress=progress
    )
