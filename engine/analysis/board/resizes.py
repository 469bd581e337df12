"""Other ways in which an application may have fitted the picture to the input."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ruyi.engine.formats.inputs import Placement, Stimulus
from ruyi.engine.formats.inputs.preprocessing import RESIZES, ImageSlot
from ruyi.engine.graph import Array
from ruyi.engine.support.phrases import phrase

_CENTRE_SHARES = (0.875, 0.9, 0.8, 0.75)
_LARGEST_SHIFT = 1 / 4


@dataclass(frozen=True, eq=False)
class Resizing:
    description: str
    values: Array
    """Rows x columns x channels of real input values; NaN where the picture does not reach."""
    interpolation_only: bool = False
    setting: str | None = None
    """Ruyi's own `resize` that does the same."""


def resizings(stimulus: Stimulus | None, expected: Array, sent: Array) -> Iterator[Resizing]:
    """`expected` and `sent` are rows x columns x channels."""
    yield from _shifts(expected, sent)
    if stimulus is None or stimulus.image is None:
        return
    from ruyi.engine.support.opencv import cv2

    image, preprocessing, slot = stimulus.image, stimulus.preprocessing, ImageSlot(*expected.shape)
    sizes = (image.shape[1], image.shape[0]), (slot.width, slot.height)
    filters = {
        phrase("bilinear"): cv2.INTER_LINEAR,
        phrase("nearest-neighbour"): cv2.INTER_NEAREST,
        phrase("centred nearest-neighbour"): cv2.INTER_NEAREST_EXACT,
        phrase("area"): cv2.INTER_AREA,
        phrase("bicubic"): cv2.INTER_CUBIC,
    }
    placements = {str(mode): Placement.fit(*sizes, mode) for mode in RESIZES}
    placements[phrase("letterbox at the top left")] = replace(placements["letterbox"], offset=(0, 0))
    placements[phrase("crop at the top left")] = replace(placements["crop"], offset=(0, 0))
    for mode in ("crop", "stretch"):
        for share in _CENTRE_SHARES:
            width, height = (round(length / share) for length in placements[mode].scaled_size)
            offset = int((slot.width - width) / 2), int((slot.height - height) / 2)
            placements[phrase("{0} to the central {1:.1%}", mode, share)] = Placement(*sizes, (width, height), offset)
    own = placements[preprocessing.resize]
    for mode, placement in placements.items():
        if placement == own and mode != preprocessing.resize:
            continue
        for name, interpolation in filters.items():
            if mode not in RESIZES and name not in {"bilinear", "area"}:
                continue
            scaled = cv2.resize(image, placement.scaled_size, interpolation=interpolation)
            fitted, covered = _placed(scaled, placement)
            values = np.where(covered, preprocessing.normalize(preprocessing.pixels(fitted, slot)), np.nan)
            words = phrase("{0}, with {1} interpolation", mode, name)
            if placement != own:
                yield Resizing(words, values, setting=mode if mode in RESIZES else None)
            elif name != "bilinear":
                yield Resizing(words, np.where(covered, values, expected), interpolation_only=True)
            elif not covered.all():
                yield Resizing(phrase("{0}, with another colour in the margins", mode), values)


def _placed(scaled: Array, placement: Placement) -> tuple[Array, Array]:
    (width, height), (x, y) = placement.input_size, placement.offset
    visible = scaled[max(-y, 0) :, max(-x, 0) :][: height - max(y, 0), : width - max(x, 0)]
    canvas, covered = np.zeros((height, width, scaled.shape[2]), scaled.dtype), np.zeros((height, width, 1), bool)
    window = np.s_[max(y, 0) : max(y, 0) + visible.shape[0], max(x, 0) : max(x, 0) + visible.shape[1]]
    canvas[window], covered[window] = visible, True
    return canvas, covered


def _shifts(expected: Array, sent: Array) -> Iterator[Resizing]:
    """The displacement that phase correlation finds."""
    height, width, _ = expected.shape
    one, other = (np.fft.rfft2(np.nan_to_num(side.mean(axis=2, dtype=np.float64))) for side in (expected, sent))
    cross = other * one.conj()
    peak = np.fft.irfft2(cross / (np.abs(cross) + 1e-30), (height, width))
    down, right = (
        int((place + length // 2) % length - length // 2)
        for place, length in zip(np.unravel_index(peak.argmax(), peak.shape), peak.shape, strict=True)
    )
    if (down or right) and abs(down) <= _LARGEST_SHIFT * height and abs(right) <= _LARGEST_SHIFT * width:
        moved, covered = _placed(expected, Placement((width, height), (width, height), (width, height), (right, down)))
        yield Resizing(
            phrase("a shift of {0} pixels to the right and {1} down", right, down), np.where(covered, moved, np.nan)
        )
