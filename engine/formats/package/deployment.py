"""What a board program needs to know of a mapped model, besides its graph."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from ruyi.engine.graph import Array, Model
from ruyi.engine.support.errors import RuyiError

BlobType = Literal["S32", "U8", "YVU420SP", "YVU422SP", "VEC_S32", "SEQ_S32"]
BLOB_TYPES: tuple[BlobType, ...] = get_args(BlobType)
"""In the order of the SDK's numbers."""

DEPLOYMENT = "deployment"
"""Its key in `Model.extras`."""


@dataclass(frozen=True)
class Port:
    """A blob that a segment reads or writes. Its values are those of the tensor, in planar order."""

    name: str
    tensor: int
    type: BlobType
    count: int
    """Frames, boxes or steps, as the graph declares them."""
    channels: int
    height: int
    width: int


@dataclass(frozen=True)
class DeviceSegment:
    device: str
    """nnie or cpu"""
    net_type: int
    """0 plain, 1 with ROI layers, 2 recurrent."""
    nodes: tuple[int, ...]
    """For `Interpreter.evaluate`. Segments run in order."""
    layers: tuple[str, ...]
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    boxes: tuple[Port, ...] = ()
    """One for each ROI layer; these are not among the inputs."""


@dataclass(frozen=True)
class InputStage:
    """What the chip does to the pixels of an image input: (pixel - mean - mean_image) * scale."""

    tensor: int
    order: str
    mean: tuple[float, ...]
    scale: tuple[float, ...]
    mean_image: Array | None = field(default=None, compare=False)
    """Rows x columns x channels of the input, flat."""


@dataclass(frozen=True)
class Deployment:
    segments: tuple[DeviceSegment, ...]
    stages: tuple[InputStage, ...]
    nnie_version: str
    batch: int
    """The most frames in one forward call."""
    stride: int
    """Rows are aligned to this many bytes."""
    max_rois: int
    max_steps: int
    functional_only: bool
    packed_weights: bool


def deployment_of(model: Model) -> Deployment:
    deployment = model.extras.get(DEPLOYMENT)
    if not isinstance(deployment, Deployment):
        raise RuyiError("the model has not been mapped for NNIE", "Map it for an NNIE target first.", model.path)
    return deployment
