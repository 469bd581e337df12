"""What the mapper is asked for, and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from ruyi.engine.graph import Model
from ruyi.engine.support.errors import Problem, RuyiError

Method = Literal["minmax", "percentile", "mse", "kl"]
Precision = Literal["int8", "int16", "float"]
Activations = Literal["unsigned", "signed", "symmetric"]
ACTIVATIONS: tuple[Activations, ...] = ("unsigned", "signed", "symmetric")
METHODS: tuple[Method, ...] = ("minmax", "percentile", "mse", "kl")
PRECISIONS: tuple[Precision, ...] = ("int8", "int16", "float")
_FURTHEST = 1e30
"""Scales are float32, and are multiplied by each other."""


@dataclass(frozen=True)
class LayerOverride:
    """What differs for one layer; None keeps the model-wide choice."""

    precision: Precision | None = None
    method: Method | None = None
    range: tuple[float, float] | None = None
    """Of the layer's output, in real values."""

    def check_range(self, layer: str) -> None:
        if self.range and not -_FURTHEST <= self.range[0] < self.range[1] <= _FURTHEST:
            cause = f"layer '{layer}' is given the range {self.range[0]:g} to {self.range[1]:g}"
            raise RuyiError(cause, f"Give two finite numbers within ±{_FURTHEST:g}, the lower first.")


@dataclass(frozen=True)
class MapOptions:
    method: Method = "minmax"
    percentile: float = 99.99
    per_channel: bool = True
    overrides: Mapping[str, LayerOverride] = field(default_factory=dict)
    """By the layer's name in the source model."""
    activations: Activations | None = None
    """How an ONNX target stores them. None is the target's own choice."""
    power_of_two: bool = False
    """Every scale of an ONNX target is one."""
    keep_wider: bool = True
    """The mapper may by itself keep a part wider than the target's precision, where one scale would ruin it."""
    useful_ranges: bool = False
    """A range leaves out what the next activation discards. ONNX targets always do this."""


@dataclass(frozen=True)
class Segment:
    """A run of layers on one device. Inputs and outputs are tensor names."""

    device: str
    layers: tuple[str, ...]
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]


def whole_segment(model: Model) -> Segment:
    """Of a model that runs on one device."""
    layers = tuple(dict.fromkeys(source for node in model.graph.nodes for source in node.sources))
    inputs, outputs = (tuple(tensor.name for tensor in ends) for ends in (model.inputs, model.outputs))
    return Segment("cpu", layers, inputs, outputs)


@dataclass(frozen=True)
class Mapped:
    model: Model
    segments: tuple[Segment, ...]
    problems: tuple[Problem, ...] = ()
    """Warnings and notes. Errors are raised instead."""
