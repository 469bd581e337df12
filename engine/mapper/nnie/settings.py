"""What a configuration adds to the options that every target has."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from ruyi.engine.formats.inputs import Preprocessing
from ruyi.engine.formats.package.deployment import BlobType
from ruyi.engine.graph import Array, Model
from ruyi.engine.mapper.plugins import SETTINGS
from ruyi.engine.ops.resolver import MutableOpResolver


@dataclass(frozen=True)
class ImageInput:
    type: BlobType
    preprocessing: Preprocessing


@dataclass(frozen=True, eq=False)
class Settings:
    """They travel in the float model's extras, so that whoever maps that model again maps it as its `.cfg` says."""

    wide: Literal["none", "all", "marked"] = "marked"
    """Which layers are 16-bit. Overrides apply whatever this says."""
    images: Mapping[str, ImageInput] | None = None
    """By input name. None leaves it to the samples; other inputs are 20.12 tensors."""
    boxes: tuple[Mapping[str, Array], ...] = ()
    """For each ROI layer, its calibration boxes by sample name."""
    sparse_rate: float = 0.0
    batch: int = 256
    stride: int = 16
    max_rois: int = 300
    max_steps: int = 1024
    functional_only: bool = False
    packed_weights: bool = True
    log_level: int | None = None
    resolver: MutableOpResolver | None = field(default=None, repr=False)
    """Knows the Custom layers that calibration has to pass through, besides the built-in ops."""


def settings_of(model: Model) -> Settings:
    settings: Settings = model.extras.get(SETTINGS, Settings())
    return settings


def with_settings(model: Model, settings: Settings) -> Model:
    return replace(model, extras={**model.extras, SETTINGS: settings})
