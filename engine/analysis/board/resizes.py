"""Other ways in which an application may have fitted the picture to the input."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ruyi.engine.analysis.board import limits
from ruyi.engine.analysis.comparison.noise import decibels
from ruyi.engine.formats.inputs import Placement, Stimulus
from ruyi.engine.formats.inputs.preprocessing import RESIZES, ImageSlot
from ruyi.engine.graph import Array
from ruyi.engine.support.phrases import phrase

_CENTRE_SHARES = (0.875, 0.9, 0.8, 0.75)
_ZOOMS = (0.5, 0.5625, 0.625, 2 / 3, 0.7, 0.75, 0.8, 0.875, 0.9)
_BLUR = 1.5


@dataclass(frozen=True, eq=False)
class Rendering:
    """The picture as some mistake would leave it."""

    description: str
    values: Array
    """Rows x columns x channels of real input values; NaN where the picture does not reach."""
    interpolation_only: bool = False
    setting: str | None = None
    """Ruyi's own `resize` that does the same."""
    cause: str = "resize"
    margins_only: bool = False
    """The picture itself is the expected one."""
    is_right: bool = False
    """It is no mistake, but what a camera's format loses."""


def resizings(stimulus: Stimulus | None, expected: Array, sent: Array) -> Iterator[Rendering]:
    """`expected` and `sent` are rows x columns x channels."""
    yield from _shifts(expected, sent)
    yield from _aligned(expected, sent)
    yield from _from_the_input(expected, sent, zooms=stimulus is None or stimulus.image is None)
    if stimulus is None or stimulus.image is None:
        return
    image, preprocessing, slot = stimulus.image, stimulus.preprocessing, ImageSlot(*expected.shape)
    sizes = (image.shape[1], image.shape[0]), (slot.width, slot.height)
    own = preprocessing.placement(image, slot)
    placements = {str(mode): Placement.fit(*sizes, mode) for mode in RESIZES}
    placements[phrase("letterbox at the top left")] = replace(placements["letterbox"], offset=(0, 0))
    placements[phrase("crop at the top left")] = replace(placements["crop"], offset=(0, 0))
    placements[phrase("a crop of the centre, without scaling")] = _centred(*sizes, sizes[0])
    for mode in ("crop", "stretch"):
        for share in _CENTRE_SHARES:
            width, height = (round(length / share) for length in placements[mode].scaled_size)
            placements[phrase("{0} to the central {1:.1%}", mode, share)] = _centred(*sizes, (width, height))
    seen: set[Placement] = set()
    for mode, placement in sorted(placements.items(), key=lambda item: item[0] != preprocessing.resize):
        if placement in seen:
            continue
        seen.add(placement)
        for name, resize in list(_filters().items())[: None if mode in RESIZES else 2]:
            fitted, covered = _placed(resize(image, placement.scaled_size), placement)
            values = np.where(covered, preprocessing.normalize(preprocessing.pixels(fitted, slot)), np.nan)
            words = phrase("{0}, with {1} interpolation", mode, name)
            if placement != own:
                yield Rendering(words, values, setting=mode if mode in RESIZES else None)
            elif name != "bilinear":
                yield Rendering(words, np.where(covered, values, expected), interpolation_only=True)
            if placement == own and not covered.all():
                yield Rendering(words, values, margins_only=True)


def other_sharpness(expected: Array, sent: Array) -> str:
    """How a picture differs, if it is only in the fine detail, as another resize filter leaves it."""
    from ruyi.engine.support.opencv import cv2

    if min(expected.shape[:2]) < limits.FEW_VALUES:
        return ""
    one, other = (side.astype(np.float32) for side in (expected, sent))
    smooth, other_smooth = (cv2.GaussianBlur(side, (0, 0), _BLUR).reshape(side.shape) for side in (one, other))
    detail, other_detail, error = np.abs(one - smooth), np.abs(other - other_smooth), np.abs(other - one)
    gain = decibels(float(np.mean((smooth - other_smooth) ** 2) / np.mean(error**2)))
    nearby = cv2.GaussianBlur(detail.mean(axis=2), (0, 0), 1)
    with np.errstate(all="ignore"):
        at_edges = np.corrcoef(nearby.reshape(-1), error.mean(axis=2).reshape(-1))[0, 1]
    if gain < limits.SMOOTHED_GAIN_DB or not at_edges >= limits.AT_EDGES:
        return ""
    ratio = float(np.mean(other_detail**2) / np.mean(detail**2))
    if ratio > 1 + limits.ALIKE:
        return phrase(
            "It has {0:.1f} times the fine detail, so it aliases: OpenCV's plain bilinear filter does that when it "
            "shrinks, and Pillow's antialiased one does not.",
            ratio,
        )
    if ratio < 1 - limits.ALIKE:
        return phrase("It has {0:.0%} of the fine detail, as an antialiased or an area filter leaves.", ratio)
    return ""


def _centred(image: tuple[int, int], size: tuple[int, int], scaled: tuple[int, int]) -> Placement:
    return Placement(image, size, scaled, (int((size[0] - scaled[0]) / 2), int((size[1] - scaled[1]) / 2)))


def _filters() -> dict[str, Callable[[Array, tuple[int, int]], Array]]:
    from PIL import Image

    from ruyi.engine.support.opencv import cv2

    def in_opencv(method: int, image: Array, size: tuple[int, int]) -> Array:
        return cv2.resize(image, size, interpolation=method)

    def in_pillow(method: Image.Resampling, image: Array, size: tuple[int, int]) -> Array:
        return np.asarray(Image.fromarray(image).resize(size, method))

    def from_corners(aligned: bool, image: Array, size: tuple[int, int]) -> Array:
        x, y = ((old - aligned) / max(new - aligned, 1) for old, new in zip(image.shape[1::-1], size, strict=True))
        flags, matrix = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, np.array([[x, 0, 0], [0, y, 0]])
        return cv2.warpAffine(image, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)

    return {
        phrase("bilinear"): partial(in_opencv, cv2.INTER_LINEAR),
        phrase("area"): partial(in_opencv, cv2.INTER_AREA),
        phrase("nearest-neighbour"): partial(in_opencv, cv2.INTER_NEAREST),
        phrase("centred nearest-neighbour"): partial(in_opencv, cv2.INTER_NEAREST_EXACT),
        phrase("bicubic"): partial(in_opencv, cv2.INTER_CUBIC),
        phrase("Pillow's antialiased bilinear"): partial(in_pillow, Image.Resampling.BILINEAR),
        phrase("Pillow's antialiased bicubic"): partial(in_pillow, Image.Resampling.BICUBIC),
        phrase("TensorFlow 1's bilinear"): partial(from_corners, False),
        phrase("corner-aligned bilinear"): partial(from_corners, True),
    }


def _from_the_input(expected: Array, sent: Array, *, zooms: bool) -> Iterator[Rendering]:
    """What needs no original: bars around the picture, and crops of it."""
    from ruyi.engine.support.opencv import cv2

    size, (theirs, ours) = (expected.shape[1], expected.shape[0]), (_inside_bars(side) for side in (expected, sent))
    (x, y), (width, height) = theirs.offset, theirs.scaled_size
    picture = expected[y : y + height, x : x + width].astype(np.float32)

    def drawn(placement: Placement) -> Array:
        scaled = cv2.resize(picture, placement.scaled_size, interpolation=cv2.INTER_LINEAR)
        fitted, covered = _placed(scaled.reshape(*scaled.shape[:2], -1), placement)
        return np.where(covered, fitted, np.nan)

    if theirs.scaled_size != size:
        yield Rendering(phrase("a letterbox"), drawn(theirs), margins_only=True)
    if ours != theirs:
        words = phrase(
            "the whole picture at {0}x{1} pixels, from column {2} and row {3}", *ours.scaled_size, *ours.offset
        )
        yield Rendering(words, drawn(ours))
    for share in _ZOOMS if zooms else ():
        for across, down in ((share, 1), (1, share), (share, share)):
            scaled = round(size[0] / across), round(size[1] / down)
            words = phrase("a crop to the central {0:.0%} of the width and {1:.0%} of the height", across, down)
            yield Rendering(words, drawn(_centred(size, size, scaled)))


def _aligned(expected: Array, sent: Array) -> Iterator[Rendering]:
    """Any other scale and place, by maximizing the two pictures' correlation from coarse to fine."""
    from ruyi.engine.support.opencv import cv2

    height, width, _ = expected.shape
    if min(height, width) < limits.FEW_VALUES or np.array_equal(expected, sent):
        return
    one, other = (side.mean(axis=2, dtype=np.float32) for side in (expected, sent))
    warp = np.eye(2, 3, dtype=np.float32)
    try:
        for blur in (max(width, height) / limits.FEW_VALUES, _BLUR):
            smooth = (cv2.GaussianBlur(side, (0, 0), blur) for side in (other, one))
            warp = cv2.findTransformECC(next(smooth), next(smooth), warp, cv2.MOTION_AFFINE)[1].astype(np.float32)
    except cv2.error:  # They have too little in common.
        return
    corners = np.array([[0, 0, 1], [width, height, 1]], np.float32)
    if np.abs(corners @ warp.T - corners[:, :2]).max() < limits.SMALLEST_MOVE:
        return
    flags, outside = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, (np.nan,) * 4
    moved = cv2.warpAffine(expected.astype(np.float32), warp, (width, height), flags=flags, borderValue=outside)
    if np.isfinite(moved).mean() > 1 - limits.MOST_OF_A_TENSOR:
        (across, _, left), (_, down, top) = cv2.invertAffineTransform(warp)
        words = phrase(
            "the expected one at {0:.0%} of its width and {1:.0%} of its height, from column {2:.0f} and row {3:.0f}",
            *(across, down, left, top),
        )
        yield Rendering(words, moved.reshape(expected.shape))


def _inside_bars(picture: Array) -> Placement:
    """What is left without the rows and columns of one colour at its edges."""
    size, varied = (picture.shape[1], picture.shape[0]), []
    for axis in (0, 1):
        lines = np.flatnonzero(np.ptp(picture, axis=axis).any(axis=-1))
        varied.append((int(lines[0]), int(lines[-1] - lines[0]) + 1) if lines.size else (0, size[axis]))
    (x, width), (y, height) = varied
    # Bars lie on opposite sides, or right and below. A plain background lies all round.
    if width < size[0] and height < size[1] and (x or y):
        return Placement(size, size, size, (0, 0))
    return Placement(size, size, (width, height), (x, y))


def _placed(scaled: Array, placement: Placement) -> tuple[Array, Array]:
    (width, height), (x, y) = placement.input_size, placement.offset
    visible = scaled[max(-y, 0) :, max(-x, 0) :][: height - max(y, 0), : width - max(x, 0)]
    canvas, covered = np.zeros((height, width, scaled.shape[2]), scaled.dtype), np.zeros((height, width, 1), bool)
    window = np.s_[max(y, 0) : max(y, 0) + visible.shape[0], max(x, 0) : max(x, 0) + visible.shape[1]]
    canvas[window], covered[window] = visible, True
    return canvas, covered


def _shifts(expected: Array, sent: Array) -> Iterator[Rendering]:
    """The displacement that phase correlation finds."""
    height, width, _ = expected.shape
    one, other = (np.fft.rfft2(np.nan_to_num(side.mean(axis=2, dtype=np.float64))) for side in (expected, sent))
    cross = other * one.conj()
    peak = np.fft.irfft2(cross / (np.abs(cross) + 1e-30), (height, width))
    down, right = (
        int((place + length // 2) % length - length // 2)
        for place, length in zip(np.unravel_index(peak.argmax(), peak.shape), peak.shape, strict=True)
    )
    if (down or right) and abs(down) <= limits.LARGEST_SHIFT * height and abs(right) <= limits.LARGEST_SHIFT * width:
        moved, covered = _placed(expected, Placement((width, height), (width, height), (width, height), (right, down)))
        yield Rendering(
            phrase("a shift of {0} pixels to the right and {1} down", right, down), np.where(covered, moved, np.nan)
        )
