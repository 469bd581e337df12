"""Boxes and masks painted into a copy of their image."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ruyi.engine.detection.boxes import Box, Detection
from ruyi.engine.detection.fonts import can_draw, font_for
from ruyi.engine.graph import Array

Colour = tuple[int, int, int]
REFERENCE_COLOUR: Colour = (86, 180, 233)
CANDIDATE_COLOUR: Colour = (230, 159, 0)
BOARD_COLOUR: Colour = (232, 140, 200)
TRUTH_COLOUR: Colour = (80, 220, 150)

_CLASS_COLOURS = np.array(
    [(0, 158, 115), (240, 228, 66), (0, 114, 178), (213, 94, 0), (204, 121, 167), (230, 159, 0), (86, 180, 233)]
)


@dataclass(frozen=True)
class Ink:
    """One model's boxes. `below` puts the labels under them, so that two models' labels keep apart."""

    detections: Sequence[Detection]
    colour: Colour
    below: bool = False


def caption(detection: Detection) -> str:
    """Ground truth has no score."""
    label = " ".join(detection.label.split())[:40]
    label = f"#{label}" if label == str(detection.class_index) else label
    return label if math.isnan(detection.score) else f"{label} {detection.score:.2f}"


def place_label(box: Box, size: tuple[float, float], room: tuple[float, float], below: bool, taken: list[Box]) -> Box:
    """On an edge of the box and inside the `room`; clear of the labels that are `taken`, if any such place is."""
    (width, height), options = size, []
    outside, inside = [box[1] - height, box[3]], [box[1], box[3] - height]
    tops = [*outside[::-1], *inside[::-1]] if below else [*outside, *inside]
    for x, y in itertools.product((box[0], box[2] - width), tops):
        left, top = max(min(x, room[0] - width), 0), max(min(y, room[1] - height), 0)
        options.append((left, top, left + width, top + height))
        if not any(left < x1 and x0 < left + width and top < y1 and y0 < top + height for x0, y0, x1, y1 in taken):
            return options[-1]
    return options[0]


def draw_layers(image: Array, layers: Sequence[Ink]) -> Array:
    from PIL import Image, ImageDraw

    picture = Image.fromarray(np.ascontiguousarray(image))
    pen, side = ImageDraw.Draw(picture), min(picture.size)
    size, thickness = max(round(side / 40), 12), max(round(side / 300), 1)
    for layer in layers:
        for found in layer.detections:
            x0, y0, x1, y1 = np.clip(found.box, -thickness, max(picture.size) + thickness).tolist()
            pen.rectangle((min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)), None, layer.colour, thickness)
            for x, y in found.keypoints:
                if 0 <= x <= picture.width and 0 <= y <= picture.height:
                    pen.circle((x, y), thickness + 1.5, layer.colour, (0, 0, 0))
    taken: list[Box] = []
    for layer in layers:
        for found in layer.detections:
            # Without a font for its name, a class's number is of more use than a row of empty squares.
            text = caption(found) if can_draw(found.label) else caption(_numbered(found))
            font = font_for(text, size)
            extent = font.getlength(text) + 6, round(size * 1.3)
            taken.append(place := place_label(found.box, extent, picture.size, layer.below, taken))
            pen.rectangle(place, layer.colour)
            pen.text((place[0] + 3, (place[1] + place[3]) / 2), text, (0, 0, 0), font, anchor="lm")
    return np.array(picture)


def _numbered(found: Detection) -> Detection:
    return Detection(found.box, found.score, found.class_index, str(found.class_index))


def draw_detections(image: Array, detections: Sequence[Detection], colour: Colour, *, below: bool = False) -> Array:
    return draw_layers(image, [Ink(detections, colour, below)])


def mask_colour(index: int | Array) -> Array:
    """Seven hues that stay apart with colour blindness, paler on each round."""
    rounds, hue = np.divmod((np.asarray(index) - 1) % 21, len(_CLASS_COLOURS))
    return np.asarray(255 - (255 - _CLASS_COLOURS[hue]) * (1 - 0.25 * rounds)[..., None], np.uint8)


def draw_mask(image: Array, mask: Array) -> Array:
    """Class 0 is left clear."""
    tint = mask_colour(np.arange(21))[mask % 21]
    return np.where((mask > 0)[..., None], image // 2 + tint // 2, image)


def draw_mask_difference(image: Array, one: Array, other: Array) -> Array:
    """The image dimmed, and bright where the masks differ."""
    return np.where((one != other)[..., None], np.array((255, 47, 208), np.uint8), image // 2)
