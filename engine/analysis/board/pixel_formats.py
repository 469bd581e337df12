"""What a picture turns into when a camera's frame is decoded as another format."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ruyi.engine.analysis.board import limits
from ruyi.engine.analysis.board.resizes import Rendering
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.formats.inputs.preprocessing import ImageSlot
from ruyi.engine.graph import Array
from ruyi.engine.support.phrases import phrase

CAUSE = "pixel-format"
_WHITE = 255
_BLACK, _LIMITED = 16, 219 / 255
"""Limited-range luma runs from 16 to 235."""
_BT601, _BT709 = (0.299, 0.114), (0.2126, 0.0722)
"""The shares of red and blue in luma."""
_RGB565_GAINS = np.array([1 / 8, 1 / 4, 1 / 8])


@dataclass(frozen=True, eq=False)
class Levels:
    """Between a picture's real values and its pixels: real = (pixel - mean) * scale."""

    mean: Array
    scale: Array
    is_bgr: bool = False

    @classmethod
    def of(cls, stimulus: Stimulus | None, expected: Array) -> "Levels":
        """For an array, by the usual range that its values lie in."""
        if stimulus is not None and stimulus.image is not None:
            said = stimulus.preprocessing
            return cls(np.array(said.mean), np.array(said.scale), said.order == "bgr")
        is_signed, is_unit = expected.min() < -limits.ALIKE, np.abs(expected).max() < 1 + limits.ALIKE
        half = _WHITE / 2
        unit = 1 / half if is_signed else 1 / _WHITE
        return cls(np.array([half * is_signed]), np.array([unit if is_unit else 1.0]))

    def pixels(self, real: Array) -> Array:
        with np.errstate(all="ignore"):
            return np.asarray(real / self.scale + self.mean)

    def real(self, pixels: Array) -> Array:
        return np.asarray((pixels - self.mean) * self.scale)

    def through(self, change: Callable[[Array], Array], real: Array) -> Array:
        """`change` takes and gives pixels in RGB order."""
        order = slice(None, None, -1 if self.is_bgr else 1)
        pixels = np.clip(np.rint(np.nan_to_num(self.pixels(real))), 0, _WHITE)[..., order]
        return self.real(np.clip(change(pixels), 0, _WHITE)[..., order]).astype(np.float32)


def with_bytes_swapped(pixels: Array) -> Array:
    """Packed as RGB565, and unpacked in the other byte order. Doing it twice undoes it."""
    red, green, blue = np.moveaxis(pixels.astype(np.uint16), -1, 0)
    words = ((red >> 3) << 11 | (green >> 2) << 5 | blue >> 3).byteswap()
    return np.stack([words >> 11 << 3, (words >> 5 & 63) << 2, (words & 31) << 3], -1).astype(np.float64)


BYTES_SWAPPED = phrase("an RGB565 frame that was unpacked with its two bytes swapped")
_SWAPPED_CHROMA = phrase("a YUV frame with U and V swapped, as when NV12 is decoded as NV21, or I420 as YV12")
_LOSSY = (
    phrase("a frame that was rightly decoded from RGB565, which keeps 5 or 6 bits of each colour"),
    phrase("a frame that was rightly decoded from YUV 4:2:0, which has one colour for four pixels"),
)


def pixel_formats(stimulus: Stimulus | None, expected: Array, levels: Levels) -> Iterator[Rendering]:
    """`expected` is rows x columns x channels of real values."""
    image = stimulus.image if stimulus else None
    if expected.shape[2] == 3:
        for words, change in _changes():
            values = np.where(np.isnan(expected), np.nan, levels.through(change, expected))
            yield Rendering(words, values, cause=CAUSE, is_right=words in _LOSSY)
    if stimulus is None or image is None:
        return
    preprocessing, slot = stimulus.preprocessing, ImageSlot(*expected.shape)

    def resized(frame: Array) -> Array:
        return preprocessing.normalize(preprocessing.pixels(np.clip(frame, 0, _WHITE).astype(np.uint8), slot))

    # These mix neighbouring values, so it matters whether the frame was resized first.
    yield Rendering(BYTES_SWAPPED, resized(with_bytes_swapped(image)), cause=CAUSE)
    if expected.shape[2] == 3:
        for words, change in _of_planes():
            yield Rendering(words, resized(change(image.astype(np.float32))), cause=CAUSE, is_right=words in _LOSSY)
    else:
        words = phrase("a grey picture that was made with red and blue exchanged")
        yield Rendering(words, resized(image[..., ::-1]), cause=CAUSE)
        for channel, name in enumerate((phrase("red"), phrase("green"), phrase("blue"))):
            words = phrase("the {0} channel alone, in place of grey", name)
            yield Rendering(words, resized(image[..., [channel] * 3]), cause=CAUSE)


def range_mistake(levels: Levels, gains: Array, offsets: Array) -> str:
    """The format that a line of these gains and offsets, in real values, stands for; empty if none."""
    shifts = levels.pixels(gains * levels.real(np.zeros(1)) + offsets)
    for gain, shift, words in (
        (_LIMITED, _BLACK, phrase("limited-range YUV (16 to 235) that was converted as if it were full range")),
        (1 / _LIMITED, -_BLACK / _LIMITED, phrase("full-range YUV that was converted as if it ran from 16 to 235")),
        (_RGB565_GAINS, 0, phrase("RGB565 fields that were not widened to 8 bits")),
    ):
        is_alike = np.size(gain) in {1, gains.size} and np.allclose(gains / gain, 1, 0, 2 * limits.SAME_GAIN)
        if is_alike and np.allclose(shifts, shift, 0, limits.SAME_PIXEL):
            return words
    return ""


def _matrix(shares: tuple[float, float]) -> Array:
    """From RGB to Y, U and V, with the last two about zero."""
    red, blue = shares
    luma = np.array([red, 1 - red - blue, blue])
    return np.stack([luma, (np.eye(3)[2] - luma) / (2 - 2 * blue), (np.eye(3)[0] - luma) / (2 - 2 * red)])


def _decoded(change: Callable[[Array], Array], read: tuple[float, float] = _BT601) -> Callable[[Array], Array]:
    return lambda pixels: np.asarray(change(pixels @ _matrix(_BT601).T) @ np.linalg.inv(_matrix(read)).T)


def _changes() -> Iterator[tuple[str, Callable[[Array], Array]]]:
    yield _SWAPPED_CHROMA, _decoded(lambda yuv: yuv[..., [0, 2, 1]])
    yield phrase("a BT.601 frame that was decoded as BT.709"), _decoded(lambda yuv: yuv, _BT709)
    yield (
        phrase("a BT.709 frame that was decoded as BT.601"),
        lambda pixels: pixels @ _matrix(_BT709).T @ np.linalg.inv(_matrix(_BT601)).T,
    )
    yield phrase("Y, U and V, never converted to RGB"), lambda pixels: pixels @ _matrix(_BT601).T + (0, 128, 128)
    yield phrase("the picture without its colour, as when only Y is read"), _decoded(lambda yuv: yuv * (1, 0, 0))
    yield (
        phrase("a YUV frame whose U and V were read as signed bytes"),
        _decoded(lambda yuv: np.concatenate([yuv[..., :1], yuv[..., 1:] - np.copysign(128, yuv[..., 1:])], -1)),
    )
    yield phrase("linear light, without sRGB's gamma"), lambda pixels: _WHITE * (pixels / _WHITE) ** 2.2
    yield phrase("a picture with sRGB's gamma applied twice"), lambda pixels: _WHITE * (pixels / _WHITE) ** (1 / 2.2)
    yield BYTES_SWAPPED, with_bytes_swapped
    yield _LOSSY[0], lambda pixels: pixels // (1 / _RGB565_GAINS) / _RGB565_GAINS
    yield from _of_planes()


def _of_planes() -> Iterator[tuple[str, Callable[[Array], Array]]]:
    def chroma(shuffle: Callable[[Array], Array], *, averaged: bool = False) -> Callable[[Array], Array]:
        def change(yuv: Array) -> Array:
            even = np.pad(yuv[..., 1:], [(0, yuv.shape[0] % 2), (0, yuv.shape[1] % 2), (0, 0)], "edge")
            cells = even.reshape(len(even) // 2, 2, -1, 2, 2)
            full = (
                shuffle(cells.mean(axis=(1, 3)) if averaged else cells[:, 0, :, 0]).repeat(2, axis=0).repeat(2, axis=1)
            )
            return np.concatenate([yuv[..., :1], full[: yuv.shape[0], : yuv.shape[1]]], -1)

        return _decoded(change)

    def luma_for_chroma(yuv: Array) -> Array:
        pairs = np.arange(yuv.shape[1]) // 2 * 2
        luma = np.where(np.arange(yuv.shape[1]) % 2, yuv[:, pairs, 2], yuv[:, pairs, 1]) + 128
        return np.stack([luma, yuv[:, pairs, 0] - 128, yuv[:, np.minimum(pairs + 1, pairs.size - 1), 0] - 128], -1)

    for averaged in (False, True):
        yield _LOSSY[1], chroma(np.asarray, averaged=averaged)
        yield _SWAPPED_CHROMA, chroma(lambda half: half[..., ::-1], averaged=averaged)
    yield (
        phrase("an NV12 frame that was decoded as planar I420"),
        chroma(lambda half: half.reshape(2, *half.shape[:2]).transpose(1, 2, 0)),
    )
    yield (
        phrase("a planar I420 frame that was decoded as NV12"),
        chroma(lambda half: half.transpose(2, 0, 1).reshape(half.shape)),
    )
    yield phrase("a YUYV frame that was decoded as UYVY, or the reverse"), _decoded(luma_for_chroma)
