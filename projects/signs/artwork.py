"""Draws sign faces, and the look-alike boards that the detector must learn to ignore."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

Image = NDArray[Any]
Colour = tuple[int, ...]

LABELS = ("stop", "give way", "no entry", "speed limit", "direction", "warning")
FACE_SIZE = 192

RED, BLUE, YELLOW = (200, 24, 34), (16, 78, 176), (250, 196, 20)
WHITE, BLACK = (244, 244, 240), (22, 22, 24)


def draw_sign(label: str, rng: np.random.Generator) -> Image:
    """An RGBA face that fills its square. Alpha is premultiplied, so warping leaves no dark fringe."""
    face = np.zeros((FACE_SIZE, FACE_SIZE, 4), np.uint8)
    match label:
        case "stop":
            _fill(face, _regular_polygon(8, 1.06, 22.5), WHITE)
            _fill(face, _regular_polygon(8, 0.98, 22.5), RED)
            _write(face, "STOP", WHITE, width=1.5, height=0.6)
        case "give way":
            triangle = _regular_polygon(3, 1.13, 90)
            _fill(face, triangle - (0, 0.25), RED)
            _fill(face, triangle * 0.6 - (0, 0.25), WHITE)
        case "no entry":
            _fill(face, _disc(0.98), WHITE)
            _fill(face, _disc(0.93), RED)
            _fill(face, _rectangle(0.7, 0.17), WHITE)
        case "speed limit":
            _fill(face, _disc(0.98), RED)
            _fill(face, _disc(0.75), WHITE)
            _write(face, f"{rng.integers(2, 10)}0", BLACK, width=0.98, height=0.76)
        case "direction":
            _fill(face, _disc(0.98), WHITE)
            _fill(face, _disc(0.93), BLUE)
            half = [(-0.66, 0.13), (0.14, 0.13), (0.14, 0.44)]
            arrow = np.array([*half, (0.72, 0), *((x, -y) for x, y in reversed(half))])
            _fill(face, arrow @ _rotation(float(rng.choice([0, 45, 135, 180, 270]))), WHITE)
        case "warning":
            for radius, colour in ((0.99, YELLOW), (0.93, BLACK), (0.87, YELLOW)):
                _fill(face, _regular_polygon(4, radius, 0), colour)
            _fill(face, [(-0.12, -0.5), (0.12, -0.5), (0.06, 0.18), (-0.06, 0.18)], BLACK)
            _fill(face, np.add(_disc(0.11), (0, 0.39)), BLACK)
        case _:
            raise ValueError(f"no artwork for {label!r}")
    return face


def draw_distractor(rng: np.random.Generator) -> Image:
    """A shop board or a plain shape, often in a sign's colours, so that colour alone cannot find a sign."""
    face = np.zeros((FACE_SIZE, FACE_SIZE, 4), np.uint8)
    palette = (RED, BLUE, YELLOW, (20, 112, 66), (112, 66, 40), (226, 116, 30), (96, 54, 130))
    colour = palette[rng.integers(len(palette))]
    if rng.random() < 0.6:
        half_height = rng.uniform(0.35, 0.65)
        _fill(face, _rectangle(0.98, half_height), WHITE)
        _fill(face, _rectangle(0.93, half_height - 0.05), colour)
        word = str(rng.choice(["CAFE", "HOTEL", "PARK", "MUSEUM", "TAXI", "MARKET"]))
        _write(face, word, BLACK if colour == YELLOW else WHITE, width=1.5, height=0.4)
    else:
        _fill(face, _regular_polygon(int(rng.choice([5, 6, 48])), 0.9, rng.uniform(0, 90)), colour)
    return face


# Shapes are in units of half a face, with the origin at its centre and y pointing down.


def _regular_polygon(corners: int, radius: float, first_corner_degrees: float) -> Image:
    angles = np.radians(first_corner_degrees + np.arange(corners) * 360 / corners)
    return np.stack([radius * np.cos(angles), radius * np.sin(angles)], axis=1)


def _disc(radius: float) -> Image:
    return _regular_polygon(48, radius, 0)


def _rectangle(half_width: float, half_height: float) -> Image:
    return np.array([(x * half_width, y * half_height) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))])


def _rotation(degrees: float) -> Image:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([(cos, sin), (-sin, cos)])


def _fill(face: Image, outline: ArrayLike, colour: Colour) -> None:
    pixels = np.rint((np.asarray(outline) + 1) * (FACE_SIZE - 1) / 2).astype(np.int32)
    cv2.fillPoly(face, [pixels], (*colour, 255), cv2.LINE_AA)


def _write(face: Image, text: str, colour: Colour, width: float, height: float) -> None:
    ink = np.zeros((100, 80 * len(text)), np.uint8)
    cv2.putText(ink, text, (10, 80), cv2.FONT_HERSHEY_SIMPLEX, 3, (255,), 12, cv2.LINE_AA)
    x, y, ink_width, ink_height = cv2.boundingRect(ink)
    columns, rows = round(width * FACE_SIZE / 2), round(height * FACE_SIZE / 2)
    coverage = cv2.resize(ink[y : y + ink_height, x : x + ink_width], (columns, rows))[..., None] / 255
    top, left = (FACE_SIZE - rows) // 2, (FACE_SIZE - columns) // 2
    region = face[top : top + rows, left : left + columns, :3]
    region[:] = region * (1 - coverage) + coverage * np.array(colour)
