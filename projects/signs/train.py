"""Trains the detector and saves a checkpoint for `export.py`: python -m ruyi.projects.signs.train CHECKPOINT"""

import argparse
import itertools
import math
import time
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ruyi.projects.signs.artwork import LABELS
from ruyi.projects.signs.network import ANCHORS, INPUT_SIZE, STRIDES, VALUES_PER_ANCHOR, Detector
from ruyi.projects.signs.scenes import HEIGHT, WIDTH, Scene, training_scene

SEED = 1
SCENE_COUNT = 7000
STEPS = 10000
BATCH_SIZE = 16
CROP_SIZE = 144  # the net is fully convolutional, and a crop spends less time on letterbox bars
LOGIT_LIMIT = 7.0


def augment(scene: Scene, rng: np.random.Generator) -> Scene:
    """A shifted, recoloured crop at roughly the scale that letterboxing gives."""
    scale = INPUT_SIZE / WIDTH * rng.uniform(0.85, 1.25) * rng.uniform(0.94, 1.06, 2)
    slack = CROP_SIZE - scale * (WIDTH, HEIGHT)
    shift = slack * rng.random(2) + rng.uniform(-14, 14, 2)
    saturation, contrast = rng.uniform(0.65, 1.2), rng.uniform(0.7, 1.2)
    mixing = (np.eye(3) * saturation + (1 - saturation) / 3) * contrast * rng.uniform(0.92, 1.08, (3, 1))
    recoloured = cv2.transform(scene.image, np.column_stack([mixing, np.full(3, rng.uniform(-15, 25))]))
    warp = np.column_stack([np.diag(scale), shift + (scale - 1) / 2])  # OpenCV maps pixel centres, boxes use edges
    image = cv2.warpAffine(recoloured, warp, (CROP_SIZE, CROP_SIZE), borderValue=(114, 114, 114))
    boxes = np.reshape(scene.boxes, (-1, 4)) * np.tile(scale, 2) + np.tile(shift, 2)
    return Scene(image, [tuple(box) for box in boxes], scene.classes)


def assign(batch: Sequence[Scene], stride: int, anchors: Sequence[tuple[int, int]]) -> Tensor:
    """Rows of image, cell row, cell column, anchor, class, centre x, centre y, width, height.

    As in YOLOv5, a sign belongs to its own cell and the two nearest, for each anchor of about its size.
    """
    rows = []
    cells = range(CROP_SIZE // stride)
    for image_index, scene in enumerate(batch):
        for (x0, y0, x1, y1), class_index in zip(scene.boxes, scene.classes, strict=True):
            x, y, width, height = (x0 + x1) / 2, (y0 + y1) / 2, x1 - x0, y1 - y0
            column, row = math.floor(x / stride), math.floor(y / stride)
            if row not in cells or column not in cells:
                continue
            next_column = column + (1 if x / stride - column > 0.5 else -1)
            next_row = row + (1 if y / stride - row > 0.5 else -1)
            owners = ((row, column), (row, next_column), (next_row, column))
            for (anchor_index, anchor), (owner_row, owner_column) in itertools.product(enumerate(anchors), owners):
                mismatch = max(width / anchor[0], anchor[0] / width, height / anchor[1], anchor[1] / height)
                if mismatch < 1.7 and owner_row in cells and owner_column in cells:
                    rows.append((image_index, owner_row, owner_column, anchor_index, class_index, x, y, width, height))
    return torch.tensor(rows, dtype=torch.float32).reshape(-1, 9)


def head_loss(logits: Tensor, batch: Sequence[Scene], stride: int, anchors: Sequence[tuple[int, int]]) -> Tensor:
    logits = logits.unflatten(3, (len(anchors), VALUES_PER_ANCHOR))
    targets = assign(batch, stride, anchors)
    image, row, column, anchor, class_index = targets[:, :5].long().T
    true_centre, true_size = targets[:, 5:7], targets[:, 7:9]

    owners = logits[image, row, column, anchor]
    centre = (2 * owners[:, :2].sigmoid() - 0.5 + torch.stack([column, row], 1)) * stride
    size = (2 * owners[:, 2:4].sigmoid()) ** 2 * torch.tensor(anchors)[anchor]
    box_loss = (2 * (centre - true_centre).abs() / true_size + (size / true_size).log().abs()).sum()

    true_classes = functional.one_hot(class_index, len(LABELS)).float()
    class_loss = functional.binary_cross_entropy_with_logits(owners[:, 5:], true_classes, reduction="sum")

    occupied = torch.zeros(logits.shape[:4])
    occupied[image, row, column, anchor] = 1
    object_loss = functional.binary_cross_entropy_with_logits(logits[..., 4], occupied, reduction="sum")

    # Boxes and scores share one int8 scale per head, so runaway logits would cost the boxes their precision.
    range_loss = (logits.abs() - LOGIT_LIMIT).relu().square().sum()
    return (2 * box_loss + class_loss + object_loss + 0.02 * range_loss) / len(batch)


def train(steps: int, scene_count: int) -> Detector:
    torch.manual_seed(SEED)
    rng = np.random.default_rng(SEED)
    scenes = [training_scene(rng) for _ in range(scene_count)]
    detector = Detector()
    detector.to(memory_format=torch.channels_last)
    weights = [parameter for parameter in detector.parameters() if parameter.ndim > 1]
    others = [parameter for parameter in detector.parameters() if parameter.ndim == 1]
    optimizer = torch.optim.AdamW([{"params": weights}, {"params": others, "weight_decay": 0}], weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 8e-3, total_steps=steps, pct_start=0.1)

    losses = []
    for step in range(1, steps + 1):
        batch = [augment(scenes[index], rng) for index in rng.integers(len(scenes), size=BATCH_SIZE)]
        heads = detector(torch.from_numpy(np.stack([scene.image for scene in batch])) / 255)
        layouts = zip(heads, STRIDES, ANCHORS, strict=True)
        loss = torch.stack([head_loss(logits, batch, stride, anchors) for logits, stride, anchors in layouts]).sum()
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(detector.parameters(), 50)
        optimizer.step()
        schedule.step()
        losses.append(loss.item())
        if step % 100 == 0:
            print(f"step {step}/{steps}  loss {np.mean(losses[-100:]):.2f}  {time.process_time():.0f} s", flush=True)
    return detector


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the road-sign detector.")
    parser.add_argument("checkpoint", type=Path, help="where to save the weights")
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--scenes", type=int, default=SCENE_COUNT, help="scenes to draw; each takes 0.5 MB of memory")
    arguments = parser.parse_args()
    arguments.checkpoint.parent.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    torch.save(train(arguments.steps, arguments.scenes).state_dict(), arguments.checkpoint)


if __name__ == "__main__":
    main()
