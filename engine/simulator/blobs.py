"""Blobs as the SDK lays them out: rows of bytes or of 20.12 values, each padded to the stride."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from ruyi.engine.formats.inputs.buffers import BufferLayout, decode_picture, encode_picture
from ruyi.engine.formats.inputs.preprocessing import Placement
from ruyi.engine.formats.package.deployment import BLOB_TYPES, BlobType, Port
from ruyi.engine.graph import Array, Shape, format_shape
from ruyi.engine.graph.logarithmic import FIXED_20_12
from ruyi.engine.graph.tensor import squeezed
from ruyi.engine.interpreter.arena.planner import aligned
from ruyi.engine.simulator.errors import require_parameter
from ruyi.engine.simulator.memory import Memory

PICTURE_TYPES = frozenset({"U8", "YVU420SP", "YVU422SP"})
MOST_ROWS = 5000

_MOST_FRAMES = 256
_MOST_STEPS = 1024
_PICTURE_SIDES = range(8, 4097)


def row_stride(row_bytes: int, align: int = 16) -> int:
    """`align` is 16, 32 or 256, which gives an odd multiple of 256."""
    require_parameter(align in {16, 32, 256}, f"rows cannot be aligned to {align} bytes", "Choose 16, 32 or 256.")
    stride = aligned(row_bytes, align)
    return stride | 256 if align == 256 else stride


class Blob(Memory):
    """`count` frames of channels x height x width. A SEQ_S32 has `steps` instead: the length of each sequence."""

    def __init__(
        self,
        type: BlobType,
        *,
        count: int = 1,
        channels: int | None = None,
        height: int = 1,
        width: int,
        steps: Sequence[int] = (),
        align: int = 16,
        stride: int | None = None,
        cached: bool = True,
    ) -> None:
        require_parameter(type in BLOB_TYPES, f"there is no blob type {type!r}", f"Use {', '.join(BLOB_TYPES)}.")
        sizes = (count, channels or 0, height, width, stride or 0, *steps)
        require_parameter(all(isinstance(size, Integral) for size in sizes), "a blob's sizes are whole numbers")
        self.type, self.steps = type, tuple(steps)
        self.count = len(self.steps) if type == "SEQ_S32" else count
        usual_channels = 3 if type.startswith("YVU") else 1
        self.channels = usual_channels if channels is None else channels
        self.height, self.width = height, width
        self._row_bytes = width * (1 if type in PICTURE_TYPES else 4)
        self.stride = row_stride(self._row_bytes, align) if stride is None else stride
        fault = self._fault()
        require_parameter(not fault, f"a {type} blob {fault}")
        super().__init__(self._row_count * self.stride, cached=cached)

    @classmethod
    def for_port(
        cls, port: Port, count: int | None = None, *, steps: Sequence[int] = (), align: int = 16, cached: bool = True
    ) -> "Blob":
        """By default with the count, or the one sequence, that the model declares."""
        if port.type == "SEQ_S32":
            steps = steps or [port.count] * (1 if count is None else count)
        frames = port.count if count is None else count
        shape = {"count": frames, "channels": port.channels, "height": port.height, "width": port.width}
        return cls(port.type, **shape, steps=steps, align=align, cached=cached)

    @classmethod
    def of_boxes(cls, boxes: ArrayLike, *, align: int = 16, cached: bool = True) -> "Blob":
        """Holding rows of x0, y0, x1, y1, and not yet flushed. A leading column of image numbers is dropped."""
        rows = np.asarray(boxes)
        fits = rows.ndim == 2 and rows.shape[1] in {4, 5} and 1 <= len(rows) <= MOST_ROWS
        require_parameter(fits, f"boxes are {format_shape(rows.shape)}, not 1 to {MOST_ROWS} rows of four corners")
        blob = cls("S32", height=len(rows), width=4, align=align, cached=cached)
        blob.write(rows[:, -4:])
        return blob

    @property
    def shape(self) -> Shape:
        """Of what `read` gives."""
        if self.type in {"VEC_S32", "SEQ_S32"}:
            return self._row_count, self.width
        return self.count, self.channels, self.height, self.width

    @property
    def rows(self) -> Array:
        """A view of the stored rows without their padding: uint8, or int32 in 20.12."""
        return stored_rows(self, self.bytes)

    def write(self, values: ArrayLike) -> None:
        """Real values, or for the picture types planes of B, G and R bytes. Axes of length 1 may be left out."""
        array, is_picture = np.asarray(values), self.type in PICTURE_TYPES
        fits = array.shape == (int(np.prod(self.shape)),) or squeezed(array.shape) == squeezed(self.shape)
        hint = "Give planes; write_image takes rows x columns x RGB." if is_picture else ""
        require_parameter(fits, f"{format_shape(array.shape)} values do not fit {self!r}", hint)
        require_parameter(array.dtype.kind in "biuf", f"a blob cannot hold {array.dtype} values")
        if not is_picture:
            self.rows[:] = FIXED_20_12.quantize(array, np.dtype(np.int32)).reshape(self.rows.shape)
            return
        are_bytes = array.dtype == np.uint8 or np.array_equal(array, np.clip(np.rint(array), 0, 255))
        require_parameter(are_bytes, f"a {self.type} blob holds whole numbers from 0 to 255", "Give the raw pixels.")
        if self.type == "U8":
            self.rows[:] = array.reshape(self.rows.shape)
        else:
            for frame, planes in enumerate(array.astype(np.uint8).reshape(self.shape)):
                self.write_image(planes[::-1].transpose(1, 2, 0), frame)

    def write_image(self, image: ArrayLike, frame: int = 0) -> None:
        """Rows x columns x RGB bytes, or grey ones, stretched to the blob's size and converted to its type."""
        pixels = np.asarray(image)
        require_parameter(self.type in PICTURE_TYPES, f"a {self.type} blob holds no picture", "Use write().")
        is_image = pixels.dtype == np.uint8 and pixels.size and pixels.ndim > 1 and pixels.shape[2:] in {(), (1,), (3,)}
        require_parameter(is_image, f"{format_shape(pixels.shape)} {pixels.dtype} is not rows x columns x RGB bytes")
        require_parameter(0 <= frame < self.count, f"{self!r} has no frame {frame}")
        pixels = np.ascontiguousarray(np.broadcast_to(np.atleast_3d(pixels), (*pixels.shape[:2], 3)))
        fitted = Placement.fit((pixels.shape[1], pixels.shape[0]), (self.width, self.height), "stretch").apply(pixels)
        self.bytes.reshape(self.count, -1)[frame] = np.frombuffer(
            encode_picture(fitted, picture_layout(self)), np.uint8
        )

    def read(self) -> Array:
        """A copy, in the form that `write` takes."""
        return values_in(self, self.bytes)

    def __repr__(self) -> str:
        return f"<Blob {self.type} {format_shape(self.shape)}, stride {self.stride}>"

    @property
    def _row_count(self) -> int:
        if self.type in PICTURE_TYPES:
            return self.count * picture_layout(self).rows
        return sum(self.steps) if self.type == "SEQ_S32" else self.count * self.channels * self.height

    def _fault(self) -> str:
        most = MOST_ROWS if self.type in {"S32", "VEC_S32"} else _MOST_FRAMES
        if bool(self.steps) != (self.type == "SEQ_S32") or not all(1 <= step <= _MOST_STEPS for step in self.steps):
            return f"needs steps of 1 to {_MOST_STEPS} for each sequence" if self.type == "SEQ_S32" else "has no steps"
        if not 1 <= self.count <= most:
            return f"has a count of 1 to {most}, not {self.count}"
        if min(self.channels, self.height, self.width) < 1:
            return "cannot be empty"
        if self.type in {"VEC_S32", "SEQ_S32"} and (self.channels, self.height) != (1, 1):
            return "has one channel and one row"
        if self.stride < self._row_bytes or self.stride % 16:
            return f"with rows of {self._row_bytes} bytes needs a multiple of 16 that holds one, not {self.stride}"
        if self.type not in PICTURE_TYPES:
            return ""
        if self.height not in _PICTURE_SIDES or self.width not in _PICTURE_SIDES:
            return f"has sides of 8 to 4096, not {self.width}x{self.height}"
        if self.channels not in ({1, 3} if self.type == "U8" else {3}):
            return f"cannot have {self.channels} channels"
        return f"is not possible: {fault}" if (fault := picture_layout(self).fault) else ""


def stored_rows(blob: Blob, data: Array) -> Array:
    """`data` is the program's or the engine's view of the blob's bytes."""
    rows = data.reshape(-1, blob.stride)
    return (rows if blob.type in PICTURE_TYPES else rows.view("<i4"))[:, : blob.width]


def values_in(blob: Blob, data: Array) -> Array:
    if blob.type.startswith("YVU"):
        frames = [decode_picture(frame.tobytes(), picture_layout(blob)) for frame in data.reshape(blob.count, -1)]
        return np.stack(frames)[..., ::-1].transpose(0, 3, 1, 2)
    stored = np.array(stored_rows(blob, data)).reshape(blob.shape)
    return stored if blob.type == "U8" else FIXED_20_12.dequantize(stored)


def picture_layout(blob: Blob) -> BufferLayout:
    planes = "bgr" if blob.channels == 3 else "y"
    name = planes if blob.type == "U8" else blob.type.lower()
    return BufferLayout(name, blob.width, blob.height, blob.stride)
