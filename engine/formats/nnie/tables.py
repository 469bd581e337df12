"""The text files of numbers that a configuration names: means, tensors, sequences and boxes."""

import math
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ruyi.engine.graph import Array, Shape, format_shape
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_text

_COMMENT = re.compile(r"(#|//|^\s*;).*")
_SEPARATORS = str.maketrans(",;[]", "    ")


def read_channel_means(path: Path, channels: int) -> tuple[float, ...]:
    """One number a line, or all on one line, in the order that the network takes its channels."""
    means = tuple(float(number) for _, row in _rows(path) for number in row)
    if len(means) != channels:
        cause = f"it holds {len(means)} numbers, but the input has {channels} channels"
        raise RuyiError(cause, "Give one mean a line, with a point for decimals.", path)
    return means


def read_tensor_list(path: Path, shape: Shape) -> Array:
    """One whole tensor a line; the result has the samples on its first axis."""
    size, rows = math.prod(shape), []
    for line, row in _rows(path):
        if row.size != size:
            cause = f"the line holds {row.size:,} numbers, but the input ({format_shape(shape)}) takes {size:,}"
            raise RuyiError(cause, "Put one whole tensor on each line.", path, line)
        rows.append(row)
    return np.stack(rows).reshape(-1, *shape)


def read_sequences(path: Path, steps: int, width: int) -> Array:
    """One vector a line, each sequence padded to `steps` lines. A line may also hold a whole sequence."""
    rows = []
    for line, row in _rows(path):
        if row.size not in {width, steps * width}:
            cause = f"the line holds {row.size:,} numbers, but a step of the sequence takes {width:,}"
            raise RuyiError(cause, "Put one step's vector on each line.", path, line)
        rows.append(row)
    values = np.concatenate(rows)
    if values.size % (steps * width):
        cause = f"its {values.size // width:,} vectors are not whole sequences of {steps} steps"
        raise RuyiError(cause, "Pad each sequence with lines of zeros to the length in the prototxt.", path)
    return values.reshape(-1, steps, width)


def read_boxes(path: Path, images: int) -> dict[int, Array]:
    """Image number, from 0 -> its rows of x0, y0, x1, y1, in the input's pixels."""
    boxes: dict[int, list[Array]] = {}
    for line, row in _rows(path):
        if row.size != 5 or row[0] % 1:
            raise RuyiError("this is not a box", "Write: image x0 y0 x1 y1.", path, line)
        if not 0 <= row[0] < images:
            cause = f"the box is of image {row[0]:.0f}, but the list has {images}"
            raise RuyiError(cause, "Count the images from 0.", path, line)
        boxes.setdefault(int(row[0]), []).append(row[1:])
    return {image: np.stack(rows) for image, rows in boxes.items()}


def _rows(path: Path) -> Iterator[tuple[int, Array]]:
    empty = True
    for line, text in enumerate(read_text(path).split("\n"), start=1):
        if words := _COMMENT.sub("", _plain(text)).translate(_SEPARATORS).split():
            empty = False
            yield line, np.array([_number(word, path, line) for word in words], np.float32)
    if empty:
        raise RuyiError("it holds no numbers", "Check that it is the right file.", path)


def _plain(text: str) -> str:
    """Chinese keyboards give full-width digits and marks, and typeset pages another minus sign."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")


def _number(word: str, path: Path, line: int) -> float:
    try:
        number = float(word[1:-1] if word[0] == word[-1] == '"' else word)
    except ValueError:
        number = math.nan
    if not abs(number) < 3.4e38:
        hint = "Check that this file is meant to hold numbers, split by spaces or commas."
        raise RuyiError(f"{word[:60]!r} is not a finite number", hint, path, line)
    return number
