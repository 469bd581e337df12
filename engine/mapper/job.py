"""What the mapper is asked for, and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from ruyi.engine.graph import Model
from ruyi.engine.support.errors import Problem

Method = Literal["minmax", "percentile", "mse", "kl"]
Precision = Literal["int8", "int16", "float"]
METHODS: tuple[Method, ...] = ("minmax", "percentile", "mse", "kl")
PRECISIONS: tuple[Precision, ...] = ("int8", "int16", "float")


@dataclass(frozen=True)
class LayerOverride:
    """What differs for one layer; None keeps the model-wide choice."""

    precision: Precision | None = None
    method: Method | None = None
    range: tuple[float, float] | None = None
    """Of the layer's output, in real values."""


@dataclass(frozen=True)
class MapOptions:
    method: Method = "minmax"
    percentile: float = 99.99
    per_channel: bool = True
    overrides: Mapping[str, LayerOverride] = field(default_factory=dict)
    """By the layer's name in the source model."""


@dataclass(frozen=True)
class Segment:
    """A run of layers on one device. Inputs and outputs are tensor names."""

    device: str
    layers: tuple[str, ...]
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]


@dataclass(frozen=True)
class Mapped:
    model: Model
    segments: tuple[Segment, ...]
    problems: tuple[Problem, ...] = ()
    """Warnings and notes. Errors are raised instead."""
