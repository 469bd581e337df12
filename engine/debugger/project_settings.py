"""A project's settings as plain values by key, for forms to show and to write back."""

import math
import os
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ruyi.engine.debugger.project import BUILD_FOLDER, PROJECT_FILE, Project
from ruyi.engine.debugger.project_file import VERSION, changed_text, parse_project
from ruyi.engine.debugger.stored import exists
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import write_text

Key = tuple[str, ...]
"""A key of `ruyi.toml` with the tables that hold it."""
Settings = Mapping[Key, Any]
"""Paths are `Path`s, several are a tuple, and None is a key that is left out."""


def settings_of(project: Project) -> dict[Key, Any]:
    image, options = project.image, project.map_options
    return {
        ("name",): project.name or None,
        ("models", "reference"): project.reference,
        ("models", "weights"): project.weights,
        ("models", "candidate"): project.candidate,
        ("models", "board"): project.board,
        ("models", "labels"): project.labels,
        **{("models", "input_shapes", name): tuple(shape) for name, shape in project.input_shapes.items()},
        ("inputs", "samples"): project.samples or None,
        ("inputs", "order"): image.order,
        ("inputs", "mean"): image.mean,
        ("inputs", "scale"): image.scale,
        ("inputs", "resize"): image.resize,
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
        text = changed_text(project.text, as_changes(project, settings))
        return replace(parse_project(text, project.file, project.configuration), text=project.text)
    file = Path(PROJECT_FILE).absolute()
    return replace(parse_project(_new_text({**settings_of(project), **settings}, file.parent), file), file=None)


def create_project(folder: Path, settings: Settings) -> Project:
    file = folder / PROJECT_FILE
    if exists(file):
        raise RuyiError("this folder holds a project already", "Choose another folder, or open that project.", folder)
    project = parse_project(_new_text(settings, folder), file)
    write_text(file, project.text)
    if not (folder / ".gitignore").exists():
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


def parse_value(text: str) -> Any:
    """A value as it is written in TOML."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (tomllib.TOMLDecodeError, RecursionError):
        raise RuyiError(f"'{text}' is not a number or a list", "Write a list as [1, 2], closing each [.") from None


def _new_text(settings: Settings, folder: Path) -> str:
    given = {key: _written(value, folder) for key, value in settings.items() if value is not None}
    return changed_text(f"version = {VERSION}\n", given)


def _written(value: Any, folder: Path) -> Any:
    if isinstance(value, tuple):
        values = [_written(each, folder) for each in value]
        return values[0] if len(values) == 1 else values
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return written_path(value, folder) if isinstance(value, Path) else value
