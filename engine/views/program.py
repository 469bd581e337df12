"""A board program in the window: building it, what its run left behind, and opening one of its calls."""

from dataclasses import dataclass, replace
from pathlib import Path

from ruyi.engine.formats.annotations.det_result import is_det_result
from ruyi.engine.project import Project
from ruyi.engine.session.session import Session
from ruyi.engine.simulator.compiler import SOURCE_SUFFIXES
from ruyi.engine.simulator.sdk.journal import Call, read_record, start_record
from ruyi.engine.simulator.sdk.library import Program, build_program, environment_for
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.progress import Progress

__all__ = ["SOURCE_SUFFIXES", "Call", "Program", "Project"]


@dataclass(frozen=True)
class Launch:
    command: tuple[str, ...]
    """Empty if the build failed."""
    problems: tuple[Problem, ...]
    environment: dict[str, str]
    record: Path
    results: Path | None = None
    earlier_results: frozenset[tuple[Path, int]] = frozenset()


@dataclass(frozen=True)
class Aftermath:
    problems: tuple[Problem, ...]
    calls: tuple[Call, ...]
    boxes: Path | None
    """The result file that the run wrote, or the folder of several."""


def prepare(program: Program, project: Project | None, sample: int, scratch: Path, progress: Progress) -> Launch:
    from ruyi.engine.session.program import results_folder, with_files

    executable, problems = build_program(program, scratch, progress)
    record, results = scratch / "calls", None
    if executable is None:
        return Launch((), tuple(problems), {}, record)
    if project is not None:
        session = Session.open(project)
        program, results = with_files(program, session, sample, scratch, progress), results_folder(session)
    start_record(record)
    command = (str(executable), *program.arguments)
    return Launch(command, tuple(problems), environment_for(program, record), record, results, _results_in(results))


def aftermath(launch: Launch) -> Aftermath:
    record, written = (
        read_record(launch.record),
        [path for path, _ in _results_in(launch.results) - launch.earlier_results],
    )
    boxes = launch.results if written[1:] else next(iter(written), None)
    return Aftermath((*launch.problems, *record.problems), record.calls, boxes)


def project_for(call: Call, project: Project | None, *, as_sample: bool) -> Project:
    """The call's blobs as the board's dump. With `as_sample`, what the program sent is the input too."""
    own = Project(name=call.package.name, reference=call.package)
    opened = replace(project, candidate=call.package) if project and _maps_to(project, call.package) else own
    samples = (call.sample,) if call.sample and (as_sample or opened is own) else opened.samples
    return replace(opened, board=call.dump, samples=samples)


def _maps_to(project: Project, package: Path) -> bool:
    """A program may load other models than its project's."""
    pair = Session.open(replace(project, candidate=package, board=None)).pair
    return pair is not None and pair.pairing.related and pair.reference.model.format != "rwk"


def _results_in(folder: Path | None) -> frozenset[tuple[Path, int]]:
    files = folder.glob("*") if folder else ()
    return frozenset((path, path.stat().st_mtime_ns) for path in files if is_det_result(path) and path.is_file())
