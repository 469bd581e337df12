"""`<image>_detResult.txt`: the boxes that the vendor's sample programs found."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_text, write_text


class FoundBox(NamedTuple):
    image: str
    """Empty in the files of the later SDK, which has no such column."""
    label: int
    score: float
    corners: tuple[float, ...]
    """x0, y0, x1, y1, in pixels."""


@dataclass(frozen=True)
class DetectionResults:
    size: tuple[int, int]
    """As the first line has it: width and height, though one sample program writes the height first."""
    boxes: tuple[FoundBox, ...]


def read_detections(path: Path, *, x_pair_first: bool | None = None) -> DetectionResults:
    """Some programs write x0 x1 y0 y1. Unless told, that order is taken only where the usual one is impossible."""
    rows = [(line, text.split()) for line, text in enumerate(read_text(path).split("\n"), start=1) if text.strip()]
    line, words = rows[0] if rows else (1, [])
    try:
        width, height = map(int, words)
    except ValueError:
        raise RuyiError("this is not a width and a height", "Start the file with them.", path, line) from None
    boxes = [_box(words, path, line) for line, words in rows[1:]]
    swapped = [box._replace(corners=tuple(box.corners[slot] for slot in (0, 2, 1, 3))) for box in boxes]
    if x_pair_first is None:
        x_pair_first = not all(map(_is_upright, boxes)) and all(map(_is_upright, swapped))
    return DetectionResults((width, height), tuple(swapped if x_pair_first else boxes))


def write_detections(path: Path, results: DetectionResults) -> None:
    lines = [f"{results.size[0]}  {results.size[1]}"]
    for box in results.boxes:
        corners = "  ".join(f"{corner:g}" for corner in box.corners)
        lines.append(f"{box.image}  {box.label}  {box.score:.8f}  {corners}".strip())
    write_text(path, "\n".join([*lines, ""]))


def _box(words: list[str], path: Path, line: int) -> FoundBox:
    try:
        label, (score, *corners) = int(words[-6]), map(float, words[-5:])
        if all(map(math.isfinite, (score, *corners))):
            return FoundBox(" ".join(words[:-6]), label, score, tuple(corners))
    except (ValueError, IndexError):
        pass
    raise RuyiError("this is not a box", "Write: image class score x0 y0 x1 y1.", path, line)


def _is_upright(box: FoundBox) -> bool:
    return box.corners[0] <= box.corners[2] and box.corners[1] <= box.corners[3]
