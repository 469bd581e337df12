"""From the files that a project names to the runners of its reference and its candidate."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ruyi.engine.formats.dumps import is_dump, parts_of
from ruyi.engine.formats.load import load_model
from ruyi.engine.formats.probe_log import is_probe_log
from ruyi.engine.graph import Model
from ruyi.engine.project import Project
from ruyi.engine.project.input_sizes import with_sizes
from ruyi.engine.project.plugins import load_plugins
from ruyi.engine.runners import Runner
from ruyi.engine.runners.choice import named_runner
from ruyi.engine.runners.dumps import DumpRunner
from ruyi.engine.support.encoding import CHOSEN, checked_encoding
from ruyi.engine.support.errors import RuyiError


class Sides(NamedTuple):
    project: Project
    """With the board and the problems that opening has found."""
    reference: Runner
    candidate: Runner | None
    log: Path | None
    """A probe's log that stands for the candidate. Reading it takes the samples."""


def open_sides(project: Project, threads: int, reference: Model | None, candidate: Model | None) -> Sides:
    """Loads the models that are not given."""
    CHOSEN.project = project.encoding and checked_encoding(project.encoding)
    first, second, board = _places_of(project)
    project = project if board == project.board else replace(project, board=board)
    log = second if second is not None and candidate is None and is_probe_log(second) else None
    second = None if log else second
    reference, candidate = _models(project, first, second, reference, candidate)
    plugins = load_plugins(project, [model for model in (reference, candidate) if model is not None])
    if plugins.problems:
        project = replace(project, problems=tuple(dict.fromkeys((*project.problems, *plugins.problems))))
    if reference is not None and plugins.resolver is not None:
        from ruyi.engine.mapper.nnie.settings import settings_of, with_settings

        reference = with_settings(reference, replace(settings_of(reference), resolver=plugins.resolver))

    def side(path: Path | None, model: Model | None, runner: str, profile: str, other: Model | None) -> Runner | None:
        if path is not None and is_dump(path):
            return DumpRunner.open(path, model or other, plugins.resolver)
        return named_runner(runner, model, profile, threads, plugins.resolver, plugins.refusal) if model else None

    reference_side = side(first, reference, project.reference_runner, project.reference_profile, candidate)
    if reference_side is None:
        raise RuyiError("the project names no model", "Open a model.", project.file)
    candidate_side = side(second, candidate, project.candidate_runner, project.candidate_profile, reference)
    return Sides(project, reference_side, candidate_side, log)


def _models(
    project: Project, first: Path | None, second: Path | None, reference: Model | None, candidate: Model | None
) -> tuple[Model | None, Model | None]:
    """Each with the sizes that the other, or a dump, fixes."""
    # Dumps are shown over the graph that a configuration names.
    if reference is None and project.config is not None and (first is None or is_dump(first)):
        from ruyi.engine.mapper.nnie.configured import open_config

        reference = open_config(project.config).model
    reference = reference or _model_at(first, project, project.weights)
    candidate = candidate or _model_at(second, project)
    dumps = [path for path in (first, second, project.board) if path is not None and is_dump(path)]
    reference = reference and with_sizes(reference, candidate, project, dumps)
    candidate = candidate and with_sizes(candidate, reference, project, dumps)
    if reference and candidate and reference.format == candidate.format == "tflite":
        from ruyi.engine.formats.edgetpu import runnable

        return runnable(reference, candidate), runnable(candidate, reference)
    return reference, candidate


def _places_of(project: Project) -> list[Path | None]:
    """Of the reference, the candidate and the board. A toolchain's analysis gives those that nothing else does."""
    first, second = (parts_of(path) if path else None for path in (project.reference, project.candidate))
    if first and first.float_run and second is None:
        return [first.float_run, first.simulation, project.board or first.board]
    board = project.board or (second.board if second else None)
    return [(first.float_run or first.simulation) if first else None, second.simulation if second else None, board]


def _model_at(path: Path | None, project: Project, weights: Path | None = None) -> Model | None:
    """None for a dump."""
    if path is None or is_dump(path):
        return None
    return load_model(path, weights, input_shapes=project.input_shapes, signature=project.signature)
