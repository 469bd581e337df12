"""Boxes painted into a copy of their image, for saving."""

from collections.abc import Sequence

from ruyi.engine.detection.boxes import Detection
from ruyi.engine.graph import Array

Colour = tuple[int, int, int]
REFERENCE_COLOUR: Colour = (86, 180, 233)
CANDIDATE_COLOUR: Colour = (230, 159, 0)


def draw_detections(image: Array, detections: Sequence[Detection], colour: Colour, *, below: bool = False) -> Array:
    """`below` puts the labels under their boxes, so that two models' labels do not cover each other."""
    from ruyi.engine.support.opencv import cv2

    canvas = image.copy()
    height, width = canvas.shape[:2]
    size, thickness = max(min(height, width) / 900, 0.4), max(round(min(height, width) / 300), 1)
    for detection in detections:
        x0, y0, x1, y1 = map(round, detection.box)
        text = f"{detection.label} {detection.score:.2f}"
        (text_width, text_height), descent = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, size, 1)
        tall = text_height + descent + 2
        left, top = max(min(x0, width - text_width - 4), 0), max(min(y1 if below else y0 - tall, height - tall), 0)
        cv2.rectangle(canvas, (x0, y0), (x1, y1), colour, thickness)
        cv2.rectangle(canvas, (left, top), (left + text_width + 4, top + tall), colour, cv2.FILLED)
        origin = (left + 2, top + text_height + 2)
        cv2.putText(canvas, text, origin, cv2.FONT_HERSHEY_SIMPLEX, size, (0, 0, 0), 1, cv2.LINE_AA)
    return canvas
