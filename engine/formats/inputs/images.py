"""Image files. In memory an image is rows x columns x RGB bytes, upright."""

import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.support.errors import Problem, RuyiError, log_skipped, skipping
from ruyi.engine.support.files import read_bytes, write_bytes
from ruyi.engine.support.phrases import phrase

IMAGE_SUFFIXES = frozenset(
    {".bmp", ".gif", ".jfif", ".jpe", ".jpeg", ".jpg", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp"}
)
FULL_WHITE = 65535

_PNM_MAXIMUM = re.compile(rb"P([2356])(?:(?:\s|#[^\n]*\n)+\d+){2}(?:\s|#[^\n]*\n)+(\d{1,5})")
_MOST_HEADERS = 2000
_MOST_DECODED = 8
_PAGED = frozenset({".gif", ".tif", ".tiff", ".webp"})
_TIFF_MARKS = (b"II*\0", b"MM\0*")


def read_image(path: Path, deep_white: int = FULL_WHITE) -> Array:
    """Honours EXIF rotation, drops alpha, and brings grey, palette, CMYK, 16-bit and float images to 8-bit RGB.

    `deep_white` is white in a 16-bit file that does not state it.
    """
    data = read_bytes(path)
    image = _decode(data, path)
    if image.dtype.kind == "f":
        white = _white_of_floats(image, path)
    elif stated := _PNM_MAXIMUM.match(data):
        # OpenCV scales the 8-bit text forms itself.
        white = 255 if image.dtype == np.uint8 and stated[1] in b"23" else max(int(stated[2]), 1)
    else:
        white = 255 if image.dtype == np.uint8 else deep_white
    if white == FULL_WHITE:
        return (image >> 8).astype(np.uint8)
    return image if white == 255 and image.dtype == np.uint8 else _bytes(image * np.float32(255 / white))


def find_deep_white(paths: Sequence[Path]) -> tuple[int, tuple[Problem, ...]]:
    """A sensor's 10 or 12 bits are often saved in 16 as they are. The brightest of some of the files tells."""
    tried = [path for path in paths if path.suffix.lower() in {".png", ".tif", ".tiff"}]
    deep = [path for path in _spread(tried, _MOST_HEADERS) if _is_deep(path)]
    peaks = []
    for path in _spread(deep, _MOST_DECODED):
        with skipping("the bit depth of a picture", RuyiError):
            image = _decode(read_bytes(path), path)
            peaks += [int(image.max())] if image.dtype == np.uint16 else []
    peak = max(peaks, default=0)
    if not 0 < peak < 2**14:
        return FULL_WHITE, ()
    bits = next((bits for bits in (8, 10, 12) if peak < 2**bits), 16)
    message = phrase("the brightest value in the 16-bit images is {0}, and they are read as {1}-bit", peak, bits)
    hint = phrase("If that is wrong, save them with 8 bits, or as a .npy of the model's input.")
    return 2**bits - 1, (Problem("warning", message, hint, deep[0], cause="input-reading"),)


def later_pages(paths: Sequence[Path]) -> Iterator[Problem]:
    """Of stacks and animations, among some of the files."""
    for path in _spread([path for path in paths if path.suffix.lower() in _PAGED], _MOST_DECODED):
        from PIL import Image

        with skipping(f"the pages of {path}", Exception), Image.open(path, formats=["TIFF", "GIF", "WEBP"]) as image:
            if (count := getattr(image, "n_frames", 1)) > 1:
                message = phrase("it holds {0} pictures, and only the first is read", count)
                yield Problem("warning", message, phrase("Save each as a file."), path, cause="input-reading")


def _spread(paths: Sequence[Path], most: int) -> Sequence[Path]:
    return paths[:: len(paths) // most + 1]


def _is_deep(path: Path) -> bool:
    with skipping(f"the header of {path}", OSError):
        if path.is_file():
            with path.open("rb") as stream:
                head = stream.read(25)
            return head.startswith(_TIFF_MARKS) or (head.startswith(b"\x89PNG") and head[24:] == b"\x10")
    return False


def _white_of_floats(image: Array, path: Path) -> int:
    """Floats are 0 to 1 or 0 to 255, give or take what resampling overshoots."""
    low, high = float(image.min()), float(image.max())
    white = 1 if high <= 1.5 else 255
    if not -0.1 * white <= low <= high <= 1.5 * white:
        cause = f"its values run from {low:.4g} to {high:.4g}, and a picture's are 0 to 1 or 0 to 255"
        raise RuyiError(cause, "Save the model's input as a .npy.", path)
    return white


def _bytes(values: Array) -> Array:
    return np.asarray(np.clip(np.rint(values), 0, 255), np.uint8)


def _decode(data: bytes, path: Path) -> Array:
    """RGB, at the file's own depth."""
    from ruyi.engine.support.opencv import cv2

    if data.startswith(_TIFF_MARKS) and (opaque := _tiff_without_alpha(data)) is not None:
        return opaque
    try:
        image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH)
    except cv2.error as error:
        if "CV_IO_MAX_IMAGE" in str(error) or error.code == cv2.Error.StsNoMem:
            raise RuyiError("the image claims more pixels than fit in memory", "Scale it down.", path) from None
        image = None
    if image is None:
        raise RuyiError("this is not an image, or it is cut off", "Save it again as PNG or JPEG.", path)
    if image.dtype not in {np.dtype(np.uint8), np.dtype(np.uint16)}:
        image = image.astype(np.float32)
    return cv2.cvtColor(image, cv2.COLOR_GRAY2RGB if image.ndim == 2 else cv2.COLOR_BGR2RGB)


def _tiff_without_alpha(data: bytes) -> Array | None:
    """OpenCV darkens a TIFF's colours by its alpha, as it does in no other format. None where there is no alpha."""
    from PIL import Image

    try:
        with Image.open(io.BytesIO(data), formats=["TIFF"]) as image:
            return np.array(image.convert("RGB")) if image.mode == "RGBA" else None
    except Exception as error:  # Pillow raises a dozen kinds, and OpenCV may yet read the file.
        log_skipped("reading a TIFF with Pillow", error)
        return None


def write_image(path: Path, image: Array) -> None:
    from ruyi.engine.support.opencv import cv2

    try:
        done, data = cv2.imencode(path.suffix, cv2.cvtColor(image, cv2.COLOR_RGB2BGR))
    except cv2.error:
        done = False
    if not done:
        raise RuyiError("an image cannot be saved under this name", "End it with .png or .jpg.", path)
    write_bytes(path, data.tobytes())
