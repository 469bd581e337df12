"""A feature map as one value for each place, laid on the photo that the model was given."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ruyi.engine.detection.boxes import Box
from ruyi.engine.graph import Array
from ruyi.engine.support.errors import RuyiError, skipping
from ruyi.engine.views.blob_view import (
    CALM_SHARE,
    CLIPPED,
    DIFFERENCES,
    BlobPair,
    Cell,
    MosaicSettings,
    Side,
    shade,
)
from ruyi.engine.views.state import State

_MOST_DISTORTION = 1.25


@dataclass(frozen=True, eq=False)
class Photo:
    image: Array
    covered: Box
    """Where the model's input lies on it. A letterbox reaches beyond it."""


@dataclass(frozen=True, eq=False)
class Heat:
    pair: BlobPair
    photo: Photo
    channel: int | None
    pixels: dict[Side, NDArray[np.uint8]]
    levels: dict[Side, tuple[float, float]]

    def cell_at(self, side: Side, x: float, y: float) -> Cell | None:
        """For a point on the photo. Of all channels, the one that adds most there."""
        (left, top, right, bottom), plan = self.photo.covered, self.pair.arrangement
        if not (left <= x < right and top <= y < bottom):
            return None
        row, column = int((y - top) / (bottom - top) * plan.rows), int((x - left) / (right - left) * plan.columns)
        largest = int(np.abs(self.pair.values[side][0, row, column]).argmax())
        return largest if self.channel is None else self.channel, row, column


def photo_under(state: State, pair: BlobPair) -> Photo | None:
    """None unless the tensor is a feature map in the proportions of the model's picture."""
    stimulus, shape = state.run.stimulus if state.run else None, pair.arrangement.shape
    is_map = len(shape) == 4 and shape[0] == 1 and min(shape[1:3]) > 1 and pair.lead.tensor.data is None
    if stimulus is None or stimulus.image is None or state.model is None or not is_map or state.callers:
        return None
    with skipping("placing the photo", RuyiError):
        placement = stimulus.placement(state.model)
        width, height = placement.input_size
        if (
            pair.arrangement.axis == 3
            and 1 / _MOST_DISTORTION <= shape[2] * height / (shape[1] * width) <= _MOST_DISTORTION
        ):
            return Photo(stimulus.image, tuple(placement.to_image(np.array([0, 0, width, height])).tolist()))
    return None


def heat_of(pair: BlobPair, photo: Photo, settings: MosaicSettings) -> Heat:
    """The root mean square of all channels, or the magnitude of one."""
    channels = slice(None) if settings.channel is None else slice(settings.channel, settings.channel + 1)
    with np.errstate(all="ignore"):
        maps = {
            side: np.sqrt(np.square(values[0, ..., channels], dtype=np.float64).mean(axis=2))
            for side, values in pair.values.items()
        }
    peaks = {side: float(each.max(where=np.isfinite(each), initial=0)) for side, each in maps.items()}
    highest = max(peaks[side] for side in pair.blobs)
    pixels, levels = {}, {}
    for side, each in maps.items():
        reach = max(peaks[side], highest * CALM_SHARE) if side in DIFFERENCES else highest
        low, high = (reach * share for share in settings.range_of(side))
        pixels[side], levels[side] = shade(each, np.array(low), np.array(high)), (low, high)
        if settings.marks_clipped and settings.channel is not None and side in pair.clipped:
            pixels[side][pair.clipped[side][0, ..., settings.channel]] = CLIPPED
    return Heat(pair, photo, settings.channel, pixels, levels)
