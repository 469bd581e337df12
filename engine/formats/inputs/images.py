"""Image files. In memory an image is rows x columns x RGB bytes, upright."""

import io
from pathlib import Path

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_bytes, write_bytes

IMAGE_SUFFIXES = frozenset(
    {".bmp", ".gif", ".jfif", ".jpe", ".jpeg", ".jpg", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp"}
)
_TIFF_MARKS = (b"II*\0", b"MM\0*")


def read_image(path: Path) -> Array:
    """Honours EXIF rotation, drops alpha, and brings grey, palette, CMYK and 16-bit images to 8-bit RGB."""
    from ruyi.engine.support.opencv import cv2

    data = read_bytes(path)
    if data.startswith(_TIFF_MARKS) and (opaque := _tiff_without_alpha(data)) is not None:
        return opaque
    try:
        image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
    except cv2.error as error:
        if "CV_IO_MAX_IMAGE" in str(error) or error.code == cv2.Error.StsNoMem:
            raise RuyiError("the image claims more pixels than fit in memory", "Scale it down.", path) from None
        image = None
    if image is None:
        raise RuyiError("this is not an image, or it is cut off", "Save it again as PNG or JPEG.", path)
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB)


def _tiff_without_alpha(data: bytes) -> Array | None:
    """OpenCV darkens a TIFF's colours by its alpha, as it does in no other format. None where there is no alpha."""
    from PIL import Image

    try:
        with Image.open(io.BytesIO(data), formats=["TIFF"]) as image:
            return np.array(image.convert("RGB")) if image.mode == "RGBA" else None
    except Exception:  # Pillow raises a dozen kinds, and OpenCV may yet read the file.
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
