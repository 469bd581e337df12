"""A decoder is a kind of head plus its settings. Presets live in `resources/decoders/`."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from ruyi.engine.detection.boxes import Detection, Proposals
from ruyi.engine.detection.heads import HEADS
from ruyi.engine.formats.inputs import Placement
from ruyi.engine.formats.inputs.preprocessing import ImageSlot
from ruyi.engine.graph import Graph
from ruyi.engine.interpreter import Trace
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_text

_POST_PROCESS = "TFLite_Detection_PostProcess"


@dataclass(frozen=True, eq=False)
class Decoder:
    name: str
    settings: Mapping[str, Any]

    @property
    def score(self) -> float:
        return float(self.settings.get("score", 0.25))

    @property
    def iou(self) -> float:
        return float(self.settings.get("iou", 0.45))

    def propose(self, trace: Trace, placement: Placement) -> Proposals:
        graph = trace.graph
        tensors = next((node.outputs for node in graph.nodes if node.op == _POST_PROCESS), graph.outputs)
        try:
            with np.errstate(all="ignore"):
                outputs = [trace[tensor].values for tensor in tensors]
                return HEADS[self.settings["head"]](outputs, placement.input_size, self.settings)
        except (ValueError, TypeError, IndexError, KeyError) as error:
            shapes = ", ".join(graph.tensors[tensor].describe() for tensor in tensors)
            cause = f"the decoder '{self.name}' does not fit the outputs {shapes}: {error}"
            raise RuyiError(cause, f"Check its settings, or choose one of {', '.join(preset_names())}.") from None

    def detect(self, trace: Trace, placement: Placement, labels: Sequence[str] = ()) -> list[Detection]:
        return self.propose(trace, placement).select(placement, labels, self.score, self.iou)


def preset_names() -> list[str]:
    files = (resources.files("ruyi.resources") / "decoders").iterdir()
    return sorted(file.name.removesuffix(".toml") for file in files if file.name.endswith(".toml"))


def load_decoder(name: str, overrides: Mapping[str, Any] | None = None, folder: Path = Path()) -> Decoder:
    """A preset's name, or a TOML file like a preset's, relative to `folder`."""
    if name.lower() in preset_names():
        text = (resources.files("ruyi.resources") / "decoders" / f"{name.lower()}.toml").read_text("utf-8")
    elif name.lower().endswith(".toml"):
        text = read_text(folder / name)
    else:
        raise RuyiError(f"there is no decoder '{name}'", f"Give a .toml file, or one of {', '.join(preset_names())}.")
    try:
        return Decoder(name, {**tomllib.loads(text), **(overrides or {})})
    except tomllib.TOMLDecodeError as error:
        raise RuyiError(f"this is not valid TOML: {error}", "Correct that line.", folder / name) from None


def recognise_decoder(graph: Graph) -> str | None:
    """The preset for this graph, where its shape leaves no doubt."""
    if any(node.op == _POST_PROCESS for node in graph.nodes):
        return "ssd-postprocess"
    slot = ImageSlot.of(graph.tensors[graph.inputs[0]]) if graph.inputs else None
    if slot is None or len(graph.outputs) != 1 or len(shape := graph.tensors[graph.outputs[0]].shape) != 3:
        return None
    cells = sum((slot.height // stride) * (slot.width // stride) for stride in (8, 16, 32))
    if shape[1] == 3 * cells and shape[2] >= 6:
        return "swift-yolo" if _scales_by_a_hundred(graph) else "yolo-v5-decoded"
    return "yolo-v8" if shape[2] == cells and shape[1] >= 5 else None


def _scales_by_a_hundred(graph: Graph) -> bool:
    factors = (graph.tensors[tensor] for node in graph.nodes if node.op == "MUL" for tensor in node.inputs)
    return any(factor.data is not None and np.allclose(factor.to_real(factor.data), 100, 0.01) for factor in factors)
