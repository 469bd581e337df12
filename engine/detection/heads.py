"""One function for each kind of detector head. Each raises ValueError when the outputs are not of its kind."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ruyi.engine.detection.boxes import Proposals
from ruyi.engine.graph import Array

Size = tuple[int, int]
Head = Callable[[Sequence[Array], Size, Mapping[str, Any]], Proposals]
"""(real outputs with channels last, the input's width and height, settings) -> proposals."""


def _sigmoid(logits: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


def yolo_grid(outputs: Sequence[Array], size: Size, settings: Mapping[str, Any]) -> Proposals:
    """Raw heads: for each cell and anchor x, y, w, h, objectness and the classes, as logits."""
    anchors = settings.get("anchors", ())
    if len(anchors) != len(outputs):
        raise ValueError(f"it needs one list of anchors for each of the {len(outputs)} outputs")
    parts = []
    finest_first = sorted(outputs, key=lambda output: -output.size)
    for output, head_anchors in zip(finest_first, sorted(anchors, key=np.mean), strict=True):
        _, rows, columns, _ = output.shape
        cells = output[0].reshape(rows, columns, len(head_anchors), -1)
        if cells.shape[-1] < 6:
            raise ValueError("each anchor needs x, y, w, h, objectness and at least one class")
        squashed = _sigmoid(cells)
        if settings.get("squared_sizes"):
            offsets, growth = 2 * squashed[..., :2] - 0.5, (2 * squashed[..., 2:4]) ** 2
        else:
            offsets, growth = squashed[..., :2], np.exp(np.minimum(cells[..., 2:4], 20))
        grid = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1)[:, :, None]
        centres = (grid + offsets) * size / (columns, rows)
        parts.append(Proposals.from_centres(centres, growth * head_anchors, squashed[..., 4:5] * squashed[..., 5:]))
    return Proposals.joined(parts)


def yolo_rows(outputs: Sequence[Array], size: Size, settings: Mapping[str, Any]) -> Proposals:
    """Decoded in the model: one row or column of centre x, y, w, h, perhaps objectness, and the classes."""
    (output,) = outputs
    table = output.reshape(output.shape[-2:])
    table = table.T if output.shape[-2] < output.shape[-1] else table
    geometry, scores = table[:, :4], table[:, 4:] / settings.get("score_range", 1)
    if np.abs(geometry).max() <= 2:  # Some exporters divide by the input's size.
        geometry = geometry * (size * 2)
    if settings.get("objectness"):
        scores = scores[:, :1] * scores[:, 1:]
    return Proposals.from_centres(geometry[:, :2], geometry[:, 2:], np.clip(scores, 0, 1))


def post_processed(outputs: Sequence[Array], size: Size, settings: Mapping[str, Any]) -> Proposals:
    """The four outputs of `TFLite_Detection_PostProcess`."""
    boxes, classes, scores, count = outputs[:4]
    found = int(count.reshape(-1)[0])
    corners = boxes.reshape(-1, 4)[:found, [1, 0, 3, 2]] * (size * 2)
    return Proposals(corners, scores.reshape(-1)[:found], classes.reshape(-1)[:found].astype(int), suppressed=True)


HEADS: dict[str, Head] = {"yolo-grid": yolo_grid, "yolo-rows": yolo_rows, "post-processed": post_processed}
