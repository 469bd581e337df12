"""Reading and changing `ruyi.toml`."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ruyi.engine.formats.inputs import FeedOptions, ImageOptions
from ruyi.engine.formats.inputs.feed import FEATURES
from ruyi.engine.formats.inputs.preprocessing import ORDERS, RESIZES
from ruyi.engine.mapper.job import ACTIVATIONS, METHODS, PRECISIONS, LayerOverride, MapOptions
from ruyi.engine.mapper.target import target_names
from ruyi.engine.ops.profiles import PROFILES
from ruyi.engine.project import PROJECT_FILE, Project
from ruyi.engine.project.stored import exists
from ruyi.engine.simulator.sdk.library import Program
from ruyi.engine.support.encoding import checked_encoding
from ruyi.engine.support.errors import RuyiError, skipping
from ruyi.engine.support.files import read_text
from ruyi.engine.support.toml_table import Table, parse_toml, spelling

VERSION = 1
LARGEST_COUNT = 1_000_000
"""Of a hop or a sample rate."""
_LIBRARY_FILES = frozenset({".a", ".dylib", ".lib", ".o", ".so"})


class ChangedOnDisk(RuyiError):
    def __init__(self, path: Path) -> None:
        super().__init__("the file has changed since it was read", "Reload the project and try again.", path)


def split_configuration(path: Path) -> tuple[Path, str | None]:
    """`project@name` is that configuration of the project, unless a file has this very name."""
    text = str(path)
    for at in () if exists(path) else re.finditer("@", text):
        project = Path(text[: at.start()])
        if exists(project / PROJECT_FILE) or (project.suffix.lower() == ".toml" and exists(project)):
            return project, text[at.end() :]
    return path, None


def read_project(path: Path, configuration: str | None = None) -> Project:
    """`path` is the file or its folder. With no `configuration`, the path or the file says which; "" is none."""
    path, named = split_configuration(path)
    path = path / PROJECT_FILE if path.is_dir() else path
    return parse_project(read_text(path, own=True), path, named if configuration is None else configuration)


def reread_project(project: Project) -> Project:
    """As its file is now. It stays in its configuration, unless that is gone or the file has chosen another."""
    assert project.file is not None
    now = read_project(project.file)
    with skipping("staying in the configuration", RuyiError):
        if now.configuration == parse_project(project.text, project.file).configuration != project.configuration:
            return parse_project(now.text, project.file, project.configuration)
    return now


def parse_project(text: str, path: Path, configuration: str | None = None) -> Project:
    values = parse_toml(text, path)
    plain = Table(values, "", path)
    version = plain.number("version", VERSION)
    if version > VERSION:
        cause = f"a newer Ruyi wrote this project (version {version:g}; this one reads up to {VERSION})"
        raise RuyiError(cause, "Upgrade Ruyi to open it.", path)
    named = plain.table("configurations")
    chosen = plain.text("configuration") or "" if configuration is None else configuration
    if chosen and chosen not in named.keys:
        hint = f"Choose one of {', '.join(named.keys)}." if named.keys else f"Add a [configurations.{chosen}] table."
        raise RuyiError(f"the project has no configuration '{chosen}'", hint, path)
    root = Table(_overlaid(values, named.table(chosen).values if chosen else {}), "", path)
    root.pass_over("version", "configuration", "configurations")
    models, inputs, mapper, detection = map(root.table, ("models", "inputs", "mapper", "detection"))
    shapes, plugins = models.table("input_shapes"), root.table("plugins")
    project = Project(
        name=root.text("name") or path.resolve().parent.name,
        file=path,
        reference=models.path("reference"),
        candidate=models.path("candidate"),
        board=models.path("board"),
        plugins={layer: file for layer in plugins.keys if (file := plugins.path(layer))},
        program=_program(root.table("program")),
        weights=models.path("weights"),
        input_shapes={name: shapes.shape(name) for name in shapes.keys},
        signature=models.text("signature"),
        task=models.text("task"),
        labels=models.path("labels"),
        reference_profile=models.choice("reference_profile", PROFILES) or "",
        candidate_profile=models.choice("candidate_profile", PROFILES) or "",
        reference_runner=models.text("reference_runner") or "",
        candidate_runner=models.text("candidate_runner") or "",
        samples=inputs.paths("samples"),
        image=ImageOptions(
            inputs.choice("order", ORDERS),
            inputs.numbers("mean"),
            inputs.numbers("scale"),
            inputs.choice("resize", RESIZES),
        ),
        feed=_feed_options(inputs),
        target=mapper.choice("target", target_names()),
        calibration=mapper.paths("calibration"),
        config=mapper.path("config"),
        map_options=_map_options(mapper),
        decoder=detection.text("decoder"),
        truth=detection.path("truth"),
        encoding=checked_encoding(encoding, path) if (encoding := root.text("encoding")) else None,
        decoder_settings=detection.rest(),
        problems=tuple(root.unknown_keys()),
        configuration=chosen,
        configurations=tuple(named.keys),
        text=text,
    )
    if project.reference is None and project.config is None:
        hint = " ".join(['Add reference = "model.tflite" under [models].', *(p.message for p in project.problems)])
        raise RuyiError("the project names no model", hint, path)
    return project


def change_project(path: Path, changes: Mapping[tuple[str, ...], Any], expected: str | None = None) -> None:
    """Set each key, given with the tables that hold it, or remove it for None. Comments and other keys stay.

    If the file no longer has the `expected` text, it is left alone and `ChangedOnDisk` is raised.
    """
    from ruyi.engine.support.text_file import open_text_file

    file = open_text_file(path)
    if expected is not None and file.text != expected:
        raise ChangedOnDisk(path)
    parse_project(file.text, path, "")
    changed = changed_text(file.text, changes)
    parse_project(changed, path)
    # A code page is only guessed, and new characters could tip the guess.
    new_characters = any(not character.isascii() for character in set(changed) - set(file.text))
    (replace(file, encoding="utf-8") if new_characters and not file.byte_order_mark else file).saved(changed)


def changed_text(text: str, changes: Mapping[tuple[str, ...], Any]) -> str:
    import tomlkit

    document = tomlkit.parse(text)
    for (*tables, key), value in changes.items():
        holder: Any = document
        for name in tables:
            holder = holder.get(spelling(holder, name), {}) if value is None else _inner_table(holder, name)
        if value is None:
            holder.pop(spelling(holder, key), None)
        else:
            holder[spelling(holder, key)] = value
    return tomlkit.dumps(document)


def _inner_table(holder: Any, name: str) -> Any:
    return holder.setdefault(spelling(holder, name), {})


def _overlaid(base: Mapping[str, Any], over: Mapping[str, Any], depth: int = 4) -> dict[str, Any]:
    """A configuration's tables add to the file's own, and its empty text takes a setting away."""
    merged = dict(base)
    for name, value in over.items():
        key = spelling(merged, name.lower()) if depth > 2 else name
        key = key if key in merged else name
        if isinstance(value, dict) and isinstance(below := merged.get(key, {}), dict) and depth:
            merged[key] = _overlaid(below, value, depth - 1)
        elif value == "":
            merged.pop(key, None)
        else:
            merged[key] = value
    return merged


def _program(table: Table) -> Program:
    names = zip(table.texts("libraries"), table.paths("libraries"), strict=True)
    return Program(
        sources=table.paths("sources"),
        include=table.paths("include"),
        libraries=tuple(str(file) if file.suffix.lower() in _LIBRARY_FILES else name for name, file in names),
        defines=table.texts("defines"),
        arguments=table.texts("arguments"),
        chip=table.choice("chip", [name for name in target_names() if name.startswith("hi")]),
    )


def _feed_options(inputs: Table) -> FeedOptions:
    def count(key: str) -> int | None:
        numbers = inputs.numbers(key)
        if numbers and not (len(numbers) == 1 and 1 <= numbers[0] <= LARGEST_COUNT and numbers[0].is_integer()):
            inputs.refuse(key, f"a whole number from 1 to {LARGEST_COUNT}")
        return int(numbers[0]) if numbers else None

    values, state, sequence = inputs.table("values"), inputs.table("state"), inputs.flag("sequence", False)
    return FeedOptions(
        {name: values.numbers(name) or () for name in values.keys},
        {name: state.text(name) or "" for name in state.keys},
        sequence if sequence == inputs.flag("sequence", True) else None,
        count("hop"),
        count("sample_rate"),
        inputs.choice("features", FEATURES),
    )


def _map_options(mapper: Table) -> MapOptions:
    defaults, layers, overrides = MapOptions(), mapper.table("layers"), {}
    for name in layers.keys:
        layer = layers.table(name)
        limits = layer.numbers("range")
        if limits is not None and not (len(limits) == 2 and limits[0] < limits[1]):
            layer.refuse("range", "[lowest, highest]")
        span = (limits[0], limits[1]) if limits else None
        overrides[name] = LayerOverride(layer.choice("precision", PRECISIONS), layer.choice("method", METHODS), span)
    return MapOptions(
        method=mapper.choice("method", METHODS) or defaults.method,
        percentile=mapper.number("percentile", defaults.percentile),
        per_channel=mapper.flag("per_channel", defaults.per_channel),
        overrides=overrides,
        activations=mapper.choice("activations", ACTIVATIONS),
        power_of_two=mapper.flag("power_of_two", defaults.power_of_two),
        keep_wider=mapper.flag("keep_wider", defaults.keep_wider),
    )
