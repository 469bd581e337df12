"""Writes the calibration and test images with their true boxes: python -m ruyi.projects.signs.dataset"""

import argparse
import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ruyi.projects.signs.artwork import LABELS
from ruyi.projects.signs.scenes import HEIGHT, WIDTH, held_out_scene

CALIBRATION_SEED, TEST_SEED = 2, 3
JPEG_QUALITY = 86


def write_scenes(folder: Path, stem: str, count: int, seed: int) -> None:
    """Writes JPEGs and `boxes.json`, in COCO's form. A category's id is the class index, counted from 0."""
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(seed)
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for index in range(count):
        scene, name = held_out_scene(rng), f"{stem}_{index:02}.jpg"
        bgr = cv2.cvtColor(scene.image, cv2.COLOR_RGB2BGR)
        _, jpeg = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
        (folder / name).write_bytes(jpeg.tobytes())
        images.append({"id": index + 1, "file_name": name, "width": WIDTH, "height": HEIGHT})
        for (x0, y0, x1, y1), class_index in zip(scene.boxes, scene.classes, strict=True):
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": index + 1,
                    "category_id": class_index,
                    "bbox": [x0, y0, x1 - x0, y1 - y0],
                    "area": (x1 - x0) * (y1 - y0),
                    "iscrowd": 0,
                }
            )
    truth = {
        "info": {"description": "Drawn road signs. The script that drew them generated the boxes."},
        "categories": [{"id": index, "name": label} for index, label in enumerate(LABELS)],
        "images": images,
        "annotations": annotations,
    }
    (folder / "boxes.json").write_text(json.dumps(truth, indent=1) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description="Draw the road-sign sample's calibration and test images.")
    parser.add_argument("--folder", type=Path, default=Path(__file__).parent)
    parser.add_argument("--test-images", type=int, default=40)
    arguments = parser.parse_args()
    write_scenes(arguments.folder / "calibration", "road", 32, CALIBRATION_SEED)
    write_scenes(arguments.folder / "test", "street", arguments.test_images, TEST_SEED)
    (arguments.folder / "labels.txt").write_text("\n".join(LABELS) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
