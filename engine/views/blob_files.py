"""One blob to and from a file, in the source's layout."""

import re
from pathlib import Path

import numpy as np

from ruyi.engine.formats.inputs.array_files import load_numpy
from ruyi.engine.formats.inputs.images import write_image
from ruyi.engine.formats.inputs.stimulus import fit_shape
from ruyi.engine.graph import Array, format_shape
from ruyi.engine.interpreter import Blob
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import atomic_writer, read_bytes, read_text
from ruyi.engine.views.blob_view import BLANK, INVALID, SHADES, BlobPair, MosaicSettings, mosaic_of

_SMALLEST_PICTURE = 512
_MAGENTA, _WHITE = (255, 47, 208), (255, 255, 255)


def write_values(blob: Blob, path: Path, *, stored: bool = False) -> None:
    """As `.npy`, or as `.csv` with the last axis across. Real values, unless `stored`."""
    values = blob.raw if stored or blob.tensor.quantization is None else blob.real
    if path.suffix.lower() not in {".npy", ".csv"}:
        raise RuyiError("a blob cannot be saved under this name", "End it with .npy, .csv or .png.", path)
    with atomic_writer(path) as stream:
        if path.suffix.lower() == ".npy":
            np.save(stream, np.asarray(values, order="C"), allow_pickle=False)
        elif values.size:
            rows = values.reshape(-1, values.shape[-1] if values.ndim else 1)
            real = "%.17g" if values.itemsize > 4 else "%.9g"
            style = real if values.dtype.kind == "f" else "%d"
            np.savetxt(stream, rows, style, ",")


def write_picture(blob: Blob, path: Path, ramp: Array, channel: int | None = None, channel_axis: int = -1) -> None:
    """The channels as tiles in their own order, on one scale. `ramp` has 256 colours, from lowest to highest."""
    if not blob.array.size:
        raise RuyiError("an empty tensor makes no picture", "Choose another.", path)
    mosaic = mosaic_of(BlobPair(blob, None, channel_axis), MosaicSettings(channel, worst_first=False))
    colours = np.zeros((256, 3), np.uint8)
    colours[:SHADES] = ramp[np.linspace(0, 255, SHADES).round().astype(int)]
    colours[INVALID], colours[BLANK] = _MAGENTA, _WHITE
    shades = mosaic.pixels["reference"]
    times = max(_SMALLEST_PICTURE // max(shades.shape), 1)
    write_image(path, colours[shades.repeat(times, 0).repeat(times, 1)])


def read_values(path: Path, like: Blob) -> Array:
    """Stored values to take the place of `like`, in the engine's layout.

    An array of the tensor's own type and a raw buffer hold stored values; other arrays and CSV hold real ones.
    """
    tensor, suffix = like.tensor, path.suffix.lower()
    reader = {".npy": _read_npy, ".csv": _read_csv}.get(suffix)
    array = reader(path) if reader else _read_raw(path, like)
    has_no_shape = suffix != ".npy" or array.ndim == 1
    fitted = (
        array.reshape(like.shape) if has_no_shape and array.size == like.array.size else fit_shape(array, like.shape)
    )
    if fitted is None:
        cause = f"it holds {format_shape(array.shape)} values, but '{tensor.name}' is {format_shape(like.shape)}"
        raise RuyiError(cause, "Export the blob to see its layout.", path)
    fitted = tensor.from_source(fitted)
    return np.array(fitted if fitted.dtype == tensor.dtype else tensor.from_real(fitted), order="C")


def _read_npy(path: Path) -> Array:
    data = read_bytes(path)
    try:
        array = load_numpy(data)
    except Exception:  # NumPy passes on whatever its header parser raises.
        array = None
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "biuf":
        raise RuyiError("it is cut off, or not a NumPy file of numbers", "Save it again with numpy.save.", path)
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def _read_csv(path: Path) -> Array:
    numbers: list[float] = []
    for line, text in enumerate(read_text(path).split("\n"), 1):
        # Where semicolons or tabs part the cells, a comma is the decimal mark.
        cells = re.split(r"[;\t]", text.replace(",", ".")) if re.search(r"[;\t]", text) else text.split(",")
        try:
            numbers += [float(cell.strip(' "')) for cell in cells if cell.strip()]
        except ValueError:
            raise RuyiError("this line holds something other than numbers", "Remove any heading.", path, line) from None
    return np.array(numbers)


def _read_raw(path: Path, like: Blob) -> Array:
    data = read_bytes(path)
    if len(data) != like.array.nbytes:
        cause = f"as a raw buffer it has {len(data):,} bytes, but '{like.name}' takes {like.array.nbytes:,}"
        raise RuyiError(cause, "Give a .npy or .csv file, or the tensor's own bytes.", path)
    return np.frombuffer(data, like.array.dtype)
