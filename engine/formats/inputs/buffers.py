"""Headerless pictures, as board programs read and write them: `.bgr`, `.rgb`, `.y` and `.yuv`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ruyi.engine.formats.inputs.preprocessing import ImageSlot
from ruyi.engine.graph import Array, Model
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_bytes, write_bytes
from ruyi.engine.support.phrases import phrase

FORMATS = {
    "bgr": phrase("planes of B, G and R"),
    "rgb": phrase("planes of R, G and B"),
    "bgr-packed": phrase("B, G and R interleaved"),
    "rgb-packed": phrase("R, G and B interleaved"),
    "y": phrase("one grey plane"),
    "yvu420sp": phrase("Y, then V and U interleaved at half height (NV21)"),
    "yvu422sp": phrase("Y, then V and U interleaved at full height"),
    "nv12": phrase("Y, then U and V interleaved at half height"),
    "i420": phrase("planes of Y, U and V"),
    "yv12": phrase("planes of Y, V and U"),
}
FORMATS_BY_SUFFIX = {
    ".bgr": ("bgr", "bgr-packed"),
    ".rgb": ("rgb", "rgb-packed"),
    ".y": ("y",),
    ".yuv": ("yvu420sp", "yvu422sp", "nv12", "i420", "yv12"),
}
"""The first of each is the chip's own."""
BUFFER_SUFFIXES = frozenset(FORMATS_BY_SUFFIX)
LONGEST_SIDE = 16384

_NICKNAMES = {"nv21": "yvu420sp", "420sp": "yvu420sp", "422sp": "yvu422sp", "nv61": "yvu422sp", "420p": "i420"}
_ALIGNMENTS = (1, 16, 32, 64, 128, 256)
_SIZE = re.compile(r"(?<!\d)(?:[13]x)?(\d{1,5})[x×](\d{1,5})(?!\d)")
_LOOSE_SIZE = re.compile(r"(?<![^_-])(?=([1-9]\d{1,4})[_-]([1-9]\d{1,4})(?![^_.-]))")
_STRIDE = re.compile(r"stride(\d{1,6})")
# BT.601 with studio swing, which is what OpenCV and FFmpeg write.
_TO_YUV = np.array([[65.481, 128.553, 24.966], [-37.797, -74.203, 112], [112, -93.786, -18.214]], np.float32) / 255
_YUV_ZERO = np.array([16, 128, 128], np.float32)
# JPEG's, which uses all 256 levels.
_TO_FULL_YUV = _TO_YUV * np.array([[255 / 219], [255 / 224], [255 / 224]], np.float32)
_FULL_YUV_ZERO = np.array([0, 128, 128], np.float32)
_FULL_RANGE = re.compile(r"full[_-]?range|yuvj")


@dataclass(frozen=True)
class BufferLayout:
    format: str
    width: int
    height: int
    stride: int = 0
    """Bytes from one row to the next; 0 for rows without padding."""
    full_range: bool = False
    """For YUV: black is 0 and not 16."""

    @property
    def row_bytes(self) -> int:
        return self.width * (3 if self.format.endswith("packed") else 1)

    @property
    def pitch(self) -> int:
        return self.stride or self.row_bytes

    @property
    def is_yuv(self) -> bool:
        return self.format in FORMATS_BY_SUFFIX[".yuv"]

    @property
    def rows(self) -> int:
        if self.is_yuv:
            return self.height + (self.height if self.format == "yvu422sp" else self.height // 2)
        return self.height * (3 if self.format in {"bgr", "rgb"} else 1)

    @property
    def nbytes(self) -> int:
        return self.rows * self.pitch

    @property
    def fault(self) -> str:
        """Why no buffer can have this layout, if so."""
        if self.format not in FORMATS:
            return f"the format '{self.format}' is none of {', '.join(FORMATS)}"
        if not (0 < self.width <= LONGEST_SIDE and 0 < self.height <= LONGEST_SIDE):
            return f"its sides must be 1 to {LONGEST_SIDE}, not {self.width}x{self.height}"
        if not self.row_bytes <= self.pitch <= 4 * LONGEST_SIDE:
            return f"its stride is {self.pitch}, and must be {self.row_bytes} to {4 * LONGEST_SIDE}"
        if self.is_yuv and (self.width % 2 or self.pitch % 2 or (self.height % 2 and self.format != "yvu422sp")):
            return f"{self.format} needs even sides and an even stride, not {self.describe()}"
        return ""

    def describe(self) -> str:
        stride = f", stride {self.pitch}" if self.pitch != self.row_bytes else ""
        return f"{self.width}x{self.height} {self.format}{stride}{', full range' * self.full_range}"


def read_buffer_picture(path: Path, models: Sequence[Model] = ()) -> Array:
    """Rows x columns x RGB. The size comes from the file's name, or else from the models' image input."""
    data = read_bytes(path)
    return decode_picture(data, find_layout(path, data, input_sizes(models)), path)


def input_sizes(models: Sequence[Model]) -> list[tuple[int, int]]:
    return [(slot.width, slot.height) for model in models for tensor in model.inputs if (slot := ImageSlot.of(tensor))]


def write_buffer_picture(path: Path, image: Array, layout: BufferLayout) -> None:
    write_bytes(path, encode_picture(image, layout, path))


def size_in_name(name: str) -> tuple[int, int] | None:
    """Width and height, as in `dog_416x416.bgr`."""
    found = _SIZE.findall(name.lower())
    return (int(found[-1][0]), int(found[-1][1])) if found else None


def stride_in_name(name: str) -> int:
    return int(found[1]) if (found := _STRIDE.search(name.lower())) else 0


def full_range_in_name(name: str) -> bool:
    return bool(_FULL_RANGE.search(name.lower()))


def format_in_name(path: Path) -> str | None:
    """Where the name says more than its suffix does, as `frame_nv12.yuv` and `frame_packed.bgr` do."""
    possible, stem = FORMATS_BY_SUFFIX.get(path.suffix.lower(), ()), path.stem.lower()
    words = {name.rpartition("-")[2]: name for name in possible[1:]} | _NICKNAMES
    return next((name for word, name in words.items() if word in stem and name in possible), None)


def named_for(path: Path, layout: BufferLayout) -> Path:
    """The path with all that a reader needs in its name."""
    usual = layout.format == FORMATS_BY_SUFFIX[path.suffix][0]
    words = [
        path.stem,
        "" if size_in_name(path.stem) == (layout.width, layout.height) else f"{layout.width}x{layout.height}",
        "" if usual else layout.format.rpartition("-")[2],
        "" if layout.pitch == layout.row_bytes else f"stride{layout.pitch}",
    ]
    return path.with_stem("_".join(filter(None, words)))


def find_layout(
    path: Path,
    data: bytes,
    sizes: Sequence[tuple[int, int]] = (),
    *,
    size: tuple[int, int] | None = None,
    format: str | None = None,
    stride: int = 0,
) -> BufferLayout:
    """The layout that takes exactly these bytes. The keywords beat the name, which beats `sizes`."""
    if given := size or size_in_name(path.stem):
        sizes = [given]
    else:
        # Numbers such as `_224_224` may as well be a date or a counter, so they count only where they fit.
        loose = [(int(width), int(height)) for width, height in _LOOSE_SIZE.findall(path.stem)[::-1]]
        kinds = [format] if format else FORMATS_BY_SUFFIX.get(path.suffix.lower(), tuple(FORMATS))
        fits = [
            each for each in _layouts(kinds, loose, stride or stride_in_name(path.stem)) if each.nbytes == len(data)
        ]
        sizes = [*((each.width, each.height) for each in fits), *(sizes or loose)]
    if not sizes:
        hint = f"Put its width and height in its name, as in {path.stem}_416x416{path.suffix}."
        raise RuyiError("a raw buffer does not hold its size", hint, path)
    named = format or format_in_name(path)
    formats = [named] if named else FORMATS_BY_SUFFIX.get(path.suffix.lower(), tuple(FORMATS))
    tried = list(_layouts(formats, sizes, stride or stride_in_name(path.stem)))
    layout = next((each for each in tried if not each.fault and each.nbytes == len(data)), None)
    if layout is None:
        first = tried[0]
        cause = first.fault or f"it ends at byte {len(data):,}, but {first.describe()} takes {first.nbytes:,}"
        hint = "Check that it is whole, and that its name gives its size and any stride, as in a_100x80_stride112.bgr."
        raise RuyiError(cause, hint, path)
    if not named and layout.format == "yvu420sp" and _has_chroma_planes(data, layout):
        layout = replace(layout, format="i420")
    return replace(layout, full_range=layout.is_yuv and full_range_in_name(path.stem))


def _layouts(formats: Sequence[str], sizes: Sequence[tuple[int, int]], stride: int) -> Iterator[BufferLayout]:
    for alignment in _ALIGNMENTS:
        for name in formats:
            for width, height in sizes:
                row = BufferLayout(name, width, height).row_bytes
                yield BufferLayout(name, width, height, stride or -(-row // alignment) * alignment)


def _has_chroma_planes(data: bytes, layout: BufferLayout) -> bool:
    """In a plane a byte resembles the next one; where V and U alternate, the next but one."""
    chroma = np.frombuffer(data, np.uint8).reshape(-1, layout.pitch)[layout.height :, : layout.width].astype(np.int16)
    if layout.width < 8:
        return False
    near, far = (float(np.abs(chroma[:, gap:] - chroma[:, :-gap]).mean()) for gap in (1, 2))
    return near < 0.85 * far


def decode_picture(data: bytes, layout: BufferLayout, path: Path | None = None) -> Array:
    """Rows x columns x RGB. Bytes after the picture are ignored."""
    if layout.fault or len(data) < layout.nbytes:
        cause = layout.fault or f"it ends at byte {len(data):,}, but {layout.describe()} takes {layout.nbytes:,}"
        raise RuyiError(cause, "Check the size, the stride and the format.", path)
    planes = _planes(np.frombuffer(data, np.uint8, layout.nbytes), layout)
    if not layout.is_yuv:
        return np.stack(planes * (3 // len(planes)), axis=-1)
    luma, *chroma = planes
    full = [plane.repeat(layout.height // len(plane), axis=0).repeat(2, axis=1) for plane in chroma]
    matrix, zero = _colour_space(layout)
    return _bytes((np.stack([np.maximum(luma, zero[0]), *full], axis=-1) - zero) @ np.linalg.inv(matrix).T)


def encode_picture(image: Array, layout: BufferLayout, path: Path | None = None) -> bytes:
    """`image` is RGB, and of the layout's size. Padding is zero."""
    if layout.fault:
        raise RuyiError(layout.fault, "Choose another size, stride or format.", path)
    data = np.zeros(layout.nbytes, np.uint8)
    if layout.format == "y":
        from ruyi.engine.support.opencv import cv2

        image = cv2.cvtColor(np.ascontiguousarray(image), cv2.COLOR_RGB2GRAY)[..., None]
    matrix, zero = _colour_space(layout)
    values = image @ matrix.T + zero if layout.is_yuv else image
    for channel, plane in enumerate(_planes(data, layout)):
        blocks = values[..., channel].reshape(len(plane), layout.height // len(plane), plane.shape[1], -1)
        plane[:] = _bytes(blocks.mean(axis=(1, 3)))
    return data.tobytes()


def _colour_space(layout: BufferLayout) -> tuple[Array, Array]:
    return (_TO_FULL_YUV, _FULL_YUV_ZERO) if layout.full_range else (_TO_YUV, _YUV_ZERO)


def _planes(data: Array, layout: BufferLayout) -> list[Array]:
    """Views of R, G and B; of Y, U and V; or of grey."""
    name, width, height = layout.format, layout.width, layout.height
    rows = data.reshape(layout.rows, layout.pitch)[:, : layout.row_bytes]
    if name == "y":
        return [rows]
    if not layout.is_yuv:
        planes = [rows[:, c::3] if name.endswith("packed") else rows[c * height :][:height] for c in range(3)]
        return planes[::-1] if name.startswith("bgr") else planes
    if name in {"i420", "yv12"}:
        chroma = list(data[height * layout.pitch :].reshape(2, height // 2, -1)[..., : width // 2])
    else:
        chroma = [rows[height:, 0::2], rows[height:, 1::2]]
    return [rows[:height], *(chroma if name in {"i420", "nv12"} else chroma[::-1])]


def _bytes(values: Array) -> Array:
    return np.asarray(np.clip(np.rint(values), 0, 255), np.uint8)
