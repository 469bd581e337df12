"""Measures precision and recall: python -m ruyi.projects.signs.evaluate [FOLDER]

It runs LiteRT and does its own decoding, so that the figures are a check on Ruyi and not a product of it.
"""

import argparse
import json
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter  # LiteRT ships no types
from numpy.typing import NDArray

PROJECT = Path(__file__).parent
MATCH_IOU, SUPPRESSION_IOU = 0.5, 0.45

Array = NDArray[Any]


@dataclass
class Tally:
    signs: int = 0
    detections: int = 0
    correct: int = 0

    @property
    def precision(self) -> float:
        return self.correct / max(self.detections, 1)

    @property
    def recall(self) -> float:
        return self.correct / max(self.signs, 1)


def read_rgb(path: Path) -> Array:
    image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR_RGB)
    if image is None:
        raise ValueError(f"{path} is not an image")
    return image


def letterbox(image: Array, size: int) -> tuple[Array, float, tuple[int, int]]:
    """The square image, and the zoom and (left, top) offset that lead to it."""
    zoom = size / max(image.shape[:2])
    height, width = (round(length * zoom) for length in image.shape[:2])
    left, top = (size - width) // 2, (size - height) // 2
    square = np.full((size, size, 3), 114, np.uint8)
    square[top : top + height, left : left + width] = cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR)
    return square, zoom, (left, top)


def decode(head: Array, anchors: Sequence[Sequence[float]], size: int) -> Array:
    """One row per cell and anchor: x, y, width and height in input pixels, then a score per class."""
    rows, columns = head.shape[1:3]
    values = 1 / (1 + np.exp(-head.reshape(rows, columns, len(anchors), -1)))
    cells = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1)[:, :, None]
    centres = (2 * values[..., :2] - 0.5 + cells) * size / rows
    sizes = (2 * values[..., 2:4]) ** 2 * np.array(anchors)
    decoded = np.concatenate([centres - sizes / 2, sizes, values[..., 4:5] * values[..., 5:]], axis=-1)
    return decoded.reshape(-1, decoded.shape[-1])


def overlap(first: Array, second: Array) -> float:
    """Intersection over union of two boxes given as x, y, width, height."""
    extent = np.minimum(first[:2] + first[2:], second[:2] + second[2:]) - np.maximum(first[:2], second[:2])
    shared = extent.clip(0).prod()
    return float(shared / (first[2:].prod() + second[2:].prod() - shared))


def detect(interpreter: Any, image: Array, settings: dict[str, Any]) -> list[tuple[int, Array]]:
    """Class index and box (x, y, width, height in the RGB image's pixels), best score first."""
    (model_input,) = interpreter.get_input_details()
    size = model_input["shape"][1]
    square, zoom, offset = letterbox(image, size)
    interpreter.set_tensor(model_input["index"], square[None].astype(np.float32) / 255)
    interpreter.invoke()
    heads = [interpreter.get_tensor(output["index"]) for output in interpreter.get_output_details()]
    rows = np.vstack([decode(head, anchors, size) for head, anchors in zip(heads, settings["anchors"], strict=True)])

    kept: list[tuple[int, Array]] = []
    for row in sorted(rows[rows[:, 4:].max(axis=1) >= settings["score"]], key=lambda row: -row[4:].max()):
        class_index, box = int(row[4:].argmax()), (row[:4] - (*offset, 0, 0)) / zoom
        if all(overlap(box, other) <= SUPPRESSION_IOU for other_class, other in kept if other_class == class_index):
            kept.append((class_index, box))
    return kept


def evaluate(folder: Path) -> Tally:
    """Scores the shipped model on the images that `boxes.json` in the folder lists."""
    project = tomllib.loads((PROJECT / "ruyi.toml").read_text(encoding="utf-8"))
    interpreter = Interpreter(model_content=(PROJECT / project["models"]["reference"]).read_bytes())
    interpreter.allocate_tensors()
    truth = json.loads((folder / "boxes.json").read_text(encoding="utf-8"))
    tally = Tally(signs=len(truth["annotations"]))
    for entry in truth["images"]:
        image = read_rgb(folder / entry["file_name"])
        unmatched = [sign for sign in truth["annotations"] if sign["image_id"] == entry["id"]]
        for class_index, box in detect(interpreter, image, project["detection"]):
            tally.detections += 1
            for sign in unmatched:
                if sign["category_id"] == class_index and overlap(box, np.array(sign["bbox"])) >= MATCH_IOU:
                    unmatched.remove(sign)
                    tally.correct += 1
                    break
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the road-sign detector with LiteRT.")
    parser.add_argument("folder", type=Path, nargs="?", default=PROJECT / "test", help="images and their boxes.json")
    tally = evaluate(parser.parse_args().folder)
    print(f"{tally.signs} signs, {tally.detections} detections, {tally.correct} correct")
    print(f"precision {tally.precision:.4f}, recall {tally.recall:.4f}")


if __name__ == "__main__":
    main()
