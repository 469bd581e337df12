"""A project's settings as plain values by key, for forms to show and to write back."""

import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ruyi.engine.project import BUILD_FOLDER, PROJECT_FILE, Project
from ruyi.engine.project.stored import exists
from ruyi.engine.project.toml_file import (
    VERSION,
    ChangedOnDisk,
    change_project,
    changed_text,
    parse_project,
    read_project,
)
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.files import read_text, write_text
from ruyi.engine.support.toml_table import parse_toml

Key = tuple[str, ...]
"""A key of `ruyi.toml` with the tables that hold it."""
Settings = Mapping[Key, Any]
"""Paths are `Path`s, several are a tuple, and None is a key that is left out."""


def settings_of(project: Project) -> dict[Key, Any]:
    image, options = project.image, project.map_options
    return {
        ("name",): project.name or None,
        ("encoding",): project.encoding,
        ("models", "reference"): project.reference,
        ("models", "weights"): project.weights,
        ("models", "candidate"): project.candidate,
        ("models", "board"): project.board,
        ("models", "signature"): project.signature,
        ("models", "task"): project.task,
        ("models", "labels"): project.labels,
        ("models", "reference_runner"): project.reference_runner or None,
        ("models", "candidate_runner"): project.candidate_runner or None,
        **{("models", "input_shapes", name): tuple(shape) for name, shape in project.input_shapes.items()},
        ("inputs", "samples"): project.samples or None,
        ("inputs", "order"): image.order,
        ("inputs", "mean"): image.mean,
        ("inputs", "scale"): image.scale,
        ("inputs", "resize"): image.resize,
        ("inputs", "hop"): project.feed.hop,
        ("inputs", "sample_rate"): project.feed.sample_rate,
        ("inputs", "features"): project.feed.features,
        ("inputs", "sequence"): project.feed.sequence,
        ("inputs", "state"): dict(project.feed.state) or None,
        ("inputs", "values"): dict(project.feed.fixed) or None,
        ("mapper", "target"): project.target,
        ("mapper", "calibration"): project.calibration or None,
        ("mapper", "config"): project.config,
        ("mapper", "method"): None if options.method == Project().map_options.method else options.method,
        **{("plugins", layer): file for layer, file in project.plugins.items()},
        ("detection", "decoder"): project.decoder,
        ("detection", "truth"): project.truth,
        **{("detection", name): value for name, value in project.decoder_settings.items()},
    }


def as_changes(project: Project, settings: Settings) -> dict[Key, Any]:
    """What `change_project` takes. While a configuration is chosen, the settings go into it."""
    changes = {}
    for key, value in settings.items():
        written = _written(value, project.folder)
        if project.configuration and len(key) > 1:
            changes["configurations", project.configuration, *key] = "" if written is None else written
        else:
            changes[key] = written
    return changes


def with_settings(project: Project, settings: Settings) -> Project:
    """The project as it would be, without touching its file."""
    if project.file is not None:
        return _with_changes(project, project.file, as_changes(project, settings))
    file = Path(PROJECT_FILE).absolute()
    changed = parse_project(_new_text({**settings_of(project), **settings}, file.parent), file)
    return replace(changed, file=None, scheduler=project.scheduler)


def save_changes(project: Project, changes: Mapping[Key, Any], *, merge: bool = False) -> Project:
    """Write them to the project's file, which must be as it was read unless they `merge` into whatever it holds now.

    If the file cannot be written, they hold for the project that is returned, and the next save tries them again.
    """
    file = project.file
    assert file is not None
    changed = _with_changes(project, file, changes)
    if not merge and exists(file) and read_text(file, own=True) != project.text:
        raise ChangedOnDisk(file)
    if merge:
        read_project(file, "")  # One that is broken or newer by now is refused.
    try:
        change_project(file, changed.unsaved, None if merge else project.text)
    except ChangedOnDisk:
        raise
    except RuyiError as error:
        cause = f"changed settings are not saved, and last until the project is reloaded or closed: {error.cause}"
        warning = Problem("warning", cause, "Once that is fixed, the next change saves them all.", file)
        return replace(changed, problems=(*changed.problems, warning))
    saved = read_project(file, "")
    return read_project(file, changed.configuration) if changed.configuration in saved.configurations else saved


def _with_changes(project: Project, file: Path, changes: Mapping[Key, Any]) -> Project:
    unsaved = {**{key: value for key, value in project.unsaved.items() if key not in changes}, **changes}
    chosen = changes.get(("configuration",), project.configuration) or ""
    return replace(parse_project(changed_text(project.text, unsaved), file, chosen), text=project.text, unsaved=unsaved)


def create_project(folder: Path, settings: Settings) -> Project:
    file = folder / PROJECT_FILE
    if exists(file):
        raise RuyiError("this folder holds a project already", "Choose another folder, or open that project.", folder)
    project = parse_project(_new_text(settings, folder), file)
    write_text(file, project.text)
    if not os.path.lexists(folder / ".gitignore"):
        write_text(folder / ".gitignore", f"{BUILD_FOLDER}/\n")
    return project


def written_path(path: Path, folder: Path) -> str:
    """Relative for a file in or beside the folder, which is likely to move with it; otherwise absolute."""
    path, folder = Path(os.path.abspath(path)), Path(os.path.abspath(folder))  # noqa: PTH100  # Links stay links.
    if path.is_relative_to(folder):
        return path.relative_to(folder).as_posix()
    beside = path.is_relative_to(folder.parent) and folder.parent not in (Path.home(), Path(folder.anchor))
    return f"../{path.relative_to(folder.parent).as_posix()}" if beside else path.as_posix()


def parse_numbers(text: str) -> tuple[float, ...]:
    """One number or several with commas between; a fraction such as 1/255 will do."""
    try:
        fractions = [part.partition("/") for part in text.replace("，", ",").split(",")]
        numbers = tuple(float(top) / float(bottom if slash else 1) for top, slash, bottom in fractions)
    except (ValueError, ZeroDivisionError):
        numbers = (math.nan,)
    if not all(map(math.isfinite, numbers)):
        raise RuyiError(f"'{text}' is not a number", "Give one number, or one for each channel with commas between.")
    return numbers


def parse_state(texts: Iterable[str]) -> dict[str, str]:
    """Each is OUTPUT=INPUT. Gives the outputs by input."""
    pairs = (_assignment(text, "Give an output's name, = and an input's, as in stateN=state.") for text in texts)
    return {to: by for by, to in pairs}


def parse_input_values(texts: Iterable[str]) -> dict[str, tuple[float, ...]]:
    pairs = (_assignment(text, "Give an input's name, = and its value, as in sr=16000.") for text in texts)
    return {name: parse_numbers(numbers) for name, numbers in pairs}


def _assignment(text: str, hint: str) -> tuple[str, str]:
    name, _, value = map(str.strip, text.rpartition("="))
    if not (name and value):
        raise RuyiError(f"'{text}' is not two parts with = between them", hint)
    return name, value


def parse_value(text: str) -> Any:
    """A value as it is written in TOML."""
    try:
        return parse_toml(f"value = {text}")["value"]
    except RuyiError:
        raise RuyiError(f"'{text}' is not a number or a list", "Write a list as [1, 2], closing each [.") from None


def _new_text(settings: Settings, folder: Path) -> str:
    given = {key: _written(value, folder) for key, value in settings.items() if value is not None}
    return changed_text(f"version = {VERSION}\n", given)


def _written(value: Any, folder: Path) -> Any:
    if isinstance(value, dict):
        return {name: _written(each, folder) for name, each in value.items()}
    if isinstance(value, tuple):
        values = [_written(each, folder) for each in value]
        return values[0] if len(values) == 1 else values
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return written_path(value, folder) if isinstance(value, Path) else value
