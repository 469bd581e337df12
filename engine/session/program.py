"""Getting a project's board program ready to run on the simulator."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ruyi.engine.formats.inputs.images import write_image
from ruyi.engine.project.stored import own_folder
from ruyi.engine.session.exporting import chip_of
from ruyi.engine.session.session import Session
from ruyi.engine.simulator.sdk.library import Program
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import write_failure
from ruyi.engine.support.names import file_safe
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress
from ruyi.engine.support.writes import place_for

PACKAGE, PICTURE, RESULTS = "{package}", "{picture}", "{results}"


def results_folder(session: Session) -> Path:
    return own_folder(session.project) / "results"


def with_files(program: Program, session: Session, sample: int, scratch: Path, progress: Progress) -> Program:
    """With files in place of the three names in braces. Only those that its arguments ask for are made."""
    makers: dict[str, Callable[[], Path]] = {
        PACKAGE: lambda: _package(session, program.chip, progress),
        PICTURE: lambda: _picture(session, sample, scratch),
        RESULTS: lambda: _made(results_folder(session)),
    }
    arguments = program.arguments
    for name, make in makers.items():
        if any(name in argument for argument in arguments):
            file = str(make().absolute())
            arguments = tuple(argument.replace(name, file) for argument in arguments)
    return replace(program, arguments=arguments)


def _package(session: Session, chip: str | None, progress: Progress) -> Path:
    """The project's own if it is a package; otherwise the last build for the chip, or a new one."""
    project = session.project
    for path in (project.candidate, project.reference):
        if path is not None and path.suffix.lower() == ".rwk":
            return path
    build = replace(session, project=replace(project, target=chip or chip_of(project))).build()
    if build.current() is None and build.run(progress).model is None:
        raise RuyiError(phrase("it asks only for a check, so there is no package to run"), path=project.config)
    return build.output


def _picture(session: Session, sample: int, folder: Path) -> Path:
    stimulus = session.samples.read(sample) if session.samples else None
    if stimulus is None or stimulus.image is None:
        cause = phrase("the program's arguments ask for a picture, and the project's samples are none")
        raise RuyiError(cause, path=session.project.file)
    path = folder / f"{file_safe(Path(stimulus.name).stem)}.ppm"
    write_image(path, stimulus.image)
    return path


def _made(folder: Path) -> Path:
    try:
        place_for(folder / "result").parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise write_failure(error, folder) from None
    return folder
