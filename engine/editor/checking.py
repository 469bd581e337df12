"""Finding the problems of a text that has not been saved. Nothing in it is run."""

import re
import tomllib
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from ruyi.engine.editor import languages
from ruyi.engine.editor.cfg_fields import fields_of
from ruyi.engine.editor.marks import Section, outline
from ruyi.engine.formats.caffe.binary import read_caffemodel
from ruyi.engine.formats.caffe.network import CaffeLayer, deployed_layers
from ruyi.engine.formats.caffe.reader import StoredBlobs, translate_caffe
from ruyi.engine.formats.nnie.cfg import parse_config
from ruyi.engine.formats.prototext import Span, parse_prototext
from ruyi.engine.graph import Shape
from ruyi.engine.mapper.nnie.opened import missing_files
from ruyi.engine.mapper.nnie.settings import settings_of, with_settings
from ruyi.engine.mapper.pipeline import check_model
from ruyi.engine.project import PROJECT_FILE, Project
from ruyi.engine.project.building import project_target
from ruyi.engine.project.toml_file import parse_project
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import Problem, RuyiError

_MOST_PROBLEMS = 200
_LAYER_FIELDS = frozenset({
    "name", "type", "bottom", "top", "phase", "loss_weight", "param", "blobs", "propagate_down", "include", "exclude",
    "blobs_lr", "weight_decay", "blob_share_mode",
})  # fmt: skip


@dataclass(frozen=True)
class Checked:
    problems: tuple[Problem, ...] = ()
    sections: tuple[Section, ...] | None = None
    """A prototxt's layers, if the text could be parsed."""


def check_text(text: str, path: Path, session: Session | None = None) -> Checked:
    """The session's own prototxt is also held against its weights and its target. Only a compiler checks C."""
    language, problems, sections = languages.language_of(path), list[Problem](), None
    try:
        if language is languages.PROTOTXT:
            problems, sections = _check_prototxt(text, path, session)
        elif language is languages.CFG:
            problems = _check_config(text, path, session)
        elif language is languages.TOML:
            problems = _check_toml(text, path, session)
        elif language is languages.PYTHON:
            problems = _check_python(text, path)
    except RuyiError as error:
        problems = list(error.problems)
    # A node's number means nothing outside the model that was made for this check.
    return Checked(tuple(replace(problem.at(path), node=None) for problem in problems[:_MOST_PROBLEMS]), sections)


def _is(path: Path, other: Path | None) -> bool:
    return other is not None and other.resolve() == path.resolve()


def _check_prototxt(text: str, path: Path, session: Session | None) -> tuple[list[Problem], tuple[Section, ...]]:
    session = session if session and _is(path, session.reference.model.path) else None
    stray_braces: list[Span] = []
    net = parse_prototext(text, path, stray_braces)
    if session is None and "layer" not in net and "layers" not in net:
        parse_prototext(text, path)  # A solver or a label map has only its syntax to get wrong.
        return [], ()
    layers = deployed_layers(net)
    weights = session.reference.model.extras.get("weights") if session else None
    shapes = session.project.input_shapes if session else None
    try:
        model = translate_caffe(net, path, weights, shapes, stray_braces, _stand_in_weights)
        problems = [problem for problem in model.problems if problem.cause != "no-weights"]
        if any(problem.severity == "error" for problem in problems):
            # One misspelt bottom leaves every later layer with a guessed shape.
            problems = [problem for problem in problems if problem.cause != "unknown-shape"]
        maps = session and (session.project.target or session.project.config or session.project.calibration)
        if session and maps and not any(problem.severity == "error" for problem in problems):
            model = with_settings(model, settings_of(session.reference.model))
            problems += check_model(model, project_target(session.project))
    except RuyiError as error:
        problems = list(error.problems)
    by_line = {layer.line: layer for layer in layers}
    problems = [_at_field(problem, by_line.get(problem.line or 0)) for problem in problems]
    return [*problems, *_stray_fields(layers, path)], outline(layers, text)


def _stray_fields(layers: list[CaffeLayer], path: Path) -> Iterator[Problem]:
    """The reader looks only inside the parameter blocks, so it misses a setting that slipped out of its braces."""
    for layer in layers:
        for field in layer.message.unread():
            if field.name not in _LAYER_FIELDS and not field.name.endswith("_param"):
                message = f"'{field.name}' is not a field of a layer, and has no effect in '{layer.name}'"
                hint = "Check its spelling, and whether it belongs inside a _param block."
                yield Problem("warning", message, hint, path, field.span.line, cause="unknown-field")


def _at_field(problem: Problem, layer: CaffeLayer | None) -> Problem:
    """The reader names a layer's first line. The line of the bottom or type that it speaks of is more use."""
    culprit = "bottom" if problem.cause == "missing-blob" else "type"
    fields = layer.message.find(culprit) if layer else []
    named = (field for field in fields if field.name == "type" or f"reads '{field.value}'" in problem.message)
    return next((replace(problem, line=field.span.line) for field in named), problem)


def _stand_in_weights(path: Path) -> StoredBlobs:
    """Only their shapes matter here, so the file is read once and nothing large is kept."""
    stamp = path.stat().st_mtime_ns if path.is_file() else 0
    return {
        name: [[np.broadcast_to(np.float32(1), shape) for shape in shapes] for shapes in layers]
        for name, layers in _weight_shapes(path, stamp).items()
    }


@lru_cache(maxsize=4)
def _weight_shapes(path: Path, stamp: int) -> dict[str, list[list[Shape]]]:
    stored = read_caffemodel(path)
    return {name: [[blob.shape for blob in blobs] for blobs in layers] for name, layers in stored.items()}


def _check_config(text: str, path: Path, session: Session | None) -> list[Problem]:
    if not fields_of(text) and not (session and _is(path, session.project.config)):
        return []  # Other tools' files end in .cfg too.
    config = parse_config(text, path)
    data = ["caffemodel_file", "image_list", "mean_file", "roi_coordinate_file"]
    # A project may name the calibration images itself, and a check needs none.
    needed = [key for key in data if config.given(key) and not config.integer("is_check_prototxt")]
    return [*config.problems, *missing_files(config, ["prototxt_file", *needed])]


def _check_python(text: str, path: Path) -> list[Problem]:
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            compile(text, str(path), "exec", dont_inherit=True)
    except SyntaxError as error:
        column = f" at column {error.offset}" if error.offset and error.offset > 0 else ""
        return [Problem("error", f"{error.msg}{column}", "", path, error.lineno, cause="syntax")]
    except (ValueError, RecursionError, MemoryError) as error:
        return [Problem("error", f"Python cannot compile this: {error}", "", path, cause="syntax")]
    return [Problem("warning", str(one.message), "", path, one.lineno) for one in caught if one.filename == str(path)]


def _check_toml(text: str, path: Path, session: Session | None) -> list[Problem]:
    try:
        tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        place = re.search(r" \(at (?:line (\d+), column (\d+)|end of document)\)$", str(error))
        message = str(error)[: place.start() if place else None]
        message += f" at column {place[2]}" if place and place[2] else ""
        line = int(place[1]) if place and place[1] else text.rstrip().count("\n") + 1
        return [Problem("error", f"this is not valid TOML: {message}", "", path, line, cause="syntax")]
    if path.name != PROJECT_FILE and not (session and _is(path, session.project.file)):
        return []
    try:
        project = parse_project(text, path)
        problems = [*project.problems, *_missing_paths(project)]
    except RuyiError as error:
        problems = list(error.problems)
    lines = _key_lines(text)
    return [replace(one, line=one.line or lines.get(one.message.partition(" ")[0].lower())) for one in problems]


def _missing_paths(project: Project) -> Iterator[Problem]:
    named = {
        **{
            f"models.{key}": [getattr(project, key)] for key in ("reference", "candidate", "weights", "labels", "board")
        },
        **{f"plugins.{layer}": [file] for layer, file in project.plugins.items()},
        "inputs.samples": list(project.samples),
        "mapper.calibration": list(project.calibration),
        "mapper.config": [project.config],
        "detection.truth": [project.truth],
    }
    for key, paths in named.items():
        for path in paths:
            try:
                missing = path is not None and not path.exists()
            except OSError:
                missing = True
            if missing:
                message = f"{key} names '{path.name}', which does not exist"
                yield Problem("error", message, "Paths count from this file's folder.", cause="missing-file")


def _key_lines(text: str) -> dict[str, int]:
    """`table.key` -> its line. The TOML reader keeps no places."""
    lines, table = dict[str, int](), ""
    for number, line in enumerate(text.lower().replace('"', "").replace("'", "").split("\n"), 1):
        if heading := re.match(r"\s*\[+([^\]=,]+)\]", line):
            table = heading[1].strip() + "."
            lines.setdefault(table[:-1], number)
        elif key := re.match(r"\s*([^\s=#]+)\s*=", line):
            lines.setdefault(table + key[1], number)
    return lines
