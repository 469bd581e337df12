"""A decoder is a kind of head plus its settings, or the user's own function."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from ruyi.engine.detection.batches import one_of_batch
from ruyi.engine.detection.boxes import Detection, Proposals, Thresholds
from ruyi.engine.detection.heads import HEADS, INSIDE_THE_MODEL
from ruyi.engine.detection.presets import find_preset, preset_names, read_preset
from ruyi.engine.detection.recognition import recognise
from ruyi.engine.detection.script import Script
from ruyi.engine.detection.settings import Settings, check_settings
from ruyi.engine.formats.inputs import Placement
from ruyi.engine.formats.labels import coco_labels
from ruyi.engine.graph import Graph
from ruyi.engine.interpreter import Trace
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.files import read_text
from ruyi.engine.support.versions import refuse_newer

VERSION = 1

_TRAINED_IN = ("anchors", "min_sizes", "min_scale")
_BACKGROUND_NAMES = frozenset({"background", "__background__", "_background_", "bg", "???", "none", "背景"})


@dataclass(frozen=True, eq=False)
class Decoder:
    name: str
    settings: Settings
    script: Script | None = None
    problems: tuple[Problem, ...] = ()

    @property
    def score(self) -> float:
        return float(self.settings.get("score", Thresholds.score))

    @property
    def iou(self) -> float:
        return float(self.settings.get("iou", Thresholds.iou))

    @property
    def thresholds(self) -> Thresholds:
        return Thresholds(self.score, self.iou, self.settings.get("agnostic", False))

    @property
    def reads_only_outputs(self) -> bool:
        return self.script is not None or self.settings["head"] not in INSIDE_THE_MODEL

    def allowed(self) -> "Decoder":
        """With leave to run its Python code."""
        return replace(self, script=replace(self.script, allowed=True)) if self.script else self

    def propose(self, trace: Trace, placement: Placement) -> Proposals:
        if self.script is not None:
            return self.script.propose(trace, placement.input_size)
        trace = one_of_batch(trace)
        graph = trace.graph
        try:
            with np.errstate(all="ignore"):
                return HEADS[self.settings["head"]](trace, placement.input_size, self.settings)
        except (ValueError, TypeError, IndexError, KeyError, ZeroDivisionError) as error:
            if absent := [graph.tensors[tensor].name for tensor in graph.outputs if tensor not in trace]:
                raise RuyiError(
                    f"there is no value for the output '{absent[0]}'", "Dump the last layers too."
                ) from None
            shapes = ", ".join(graph.tensors[tensor].describe() for tensor in graph.outputs)
            cause = f"the decoder '{self.name}' does not fit the outputs {shapes}: {error}"
            others = [name for name in recognise(graph).candidates if name != self.name]
            advice = "Give the anchors that it was trained with" if "anchors" in self.settings else "Check its settings"
            hint = f"{advice}, or try {', '.join(others)}." if others else f"{advice}."
            raise RuyiError(cause, hint) from None

    def class_names(self, proposals: Proposals, labels: Sequence[str] = ()) -> tuple[str, ...]:
        """By class index. A list that leaves out the background is moved up by one."""
        objects = proposals.class_count - proposals.background
        if not labels:
            own = self.settings.get("labels", ())
            labels = own if objects in {len(own), 0} else coco_labels(objects)
        named = bool(labels) and labels[0].lower() in _BACKGROUND_NAMES
        if proposals.background and not named and len(labels) == objects:
            return ("background", *labels)
        if not proposals.background and named and len(labels) == objects + 1:
            return tuple(labels[1:])
        return tuple(labels)

    def detect(self, trace: Trace, placement: Placement, labels: Sequence[str] = ()) -> list[Detection]:
        proposals = self.propose(trace, placement)
        return proposals.select(placement, self.class_names(proposals, labels), self.thresholds)


def load_decoder(name: str, overrides: Mapping[str, object] | None = None, folder: Path = Path()) -> Decoder:
    """A preset's name, or a TOML or Python file relative to `folder`. Python runs only once it is `allowed`."""
    given, path = dict(overrides or {}), folder / name.replace("\\", "/")
    if name.lower().endswith(".py"):
        script = Script(path, read_text(path, own=True))
        return Decoder(name, cast(Settings, given), script, tuple(check_settings(given, name)))
    if name.lower().endswith(".toml"):
        given = {**_read_file(path), **given}
        preset = _preset(str(given["extends"])) if "extends" in given else None
    else:
        name = preset = _preset(name)
    settings = {**(read_preset(preset) if preset else {}), **given}
    problems = check_settings(settings, name)
    if settings.get("head") not in HEADS:
        hint = f'Start it with extends = "PRESET", or set head to one of {", ".join(HEADS)}.'
        raise RuyiError(f"the decoder '{name}' names no known head", hint)
    if any(key in settings for key in _TRAINED_IN) and not any(key in given for key in _TRAINED_IN):
        message = f"the anchors are not in the model, so those of the published {preset} are used"
        problems.append(Problem("note", message, "If it was trained with others, set them.", cause="usual-anchors"))
    return Decoder(name, cast(Settings, settings), None, tuple(problems))


def recognise_decoder(graph: Graph) -> str | None:
    """The preset for this graph, where it leaves no doubt."""
    found = recognise(graph)
    return found.candidates[0] if found.sure else None


def _preset(name: str) -> str:
    if preset := find_preset(name):
        return preset
    hint = f"Give a .toml or .py file, or one of {', '.join(preset_names())}."
    raise RuyiError(f"there is no decoder '{name}'", hint)


def _read_file(path: Path) -> dict[str, Any]:
    try:
        settings = tomllib.loads(read_text(path, own=True))
    except (ValueError, RecursionError) as error:
        raise RuyiError(f"this is not valid TOML: {error}", "Correct that line.", path) from None
    if isinstance(version := settings.get("version"), int):
        refuse_newer("decoder", version, VERSION, path)
    return settings
