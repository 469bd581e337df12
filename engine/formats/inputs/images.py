"""Image files. In memory an image is rows x columns x RGB bytes, upright."""

from pathlib import Path

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_bytes, write_bytes

IMAGE_SUFFIXES = frozenset(
    {".bmp", ".gif", ".jfif", ".jpe", ".jpeg", ".jpg", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp"}
)


def read_image(path: Path) -> Array:
    """Honours EXIF rotation, drops alpha, and brings grey, palette, CMYK and 16-bit images to 8-bit RGB."""
    from ruyi.engine.support.opencv import cv2

    try:
        image = cv2.imdecode(np.frombuffer(read_bytes(path), np.uint8), cv2.IMREAD_COLOR)
    except cv2.error:
        image = None
    if image is None:
        raise RuyiError("this is not an image, or it is cut off", "Save it again as PNG or JPEG.", path)
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB)


def write_image(path: Path, image: Array) -> None:
    from ruyi.engine.support.opencv import cv2

    try:
        done, data = cv2.imencode(path.suffix, cv2.cvtColor(image, cv2.COLOR_RGB2BGR))
    except cv2.error:
        done = False
    if not done:
        raise RuyiError("an image cannot be saved under this name", "End it with .png or .jpg.", path)
    write_bytes(path, data.tobytes())
