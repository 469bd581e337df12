"""Synthesizes accelerometer recordings and writes the shipped ones: python -m ruyi.projects.gesture.motion"""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

PROJECT = Path(__file__).parent
LABELS = ("idle", "circle", "zigzag", "shake", "double tap", "flip")
RATE = 50
LENGTH = 96
GRAVITY = 9.81
FULL_SCALE = 4.0
"""In g: the sensor clips beyond it."""
TRAINING_SEED, CALIBRATION_SEED, TEST_SEED = 1, 2, 3

Floats = NDArray[np.float64]
_TIMES = np.arange(LENGTH) / RATE


def _eased(share: Floats) -> Floats:
    """The minimum-jerk profile, which a hand follows from rest to rest."""
    share = np.clip(share, 0, 1)
    return np.asarray(share**3 * (10 - 15 * share + 6 * share**2))


def _turn(axis: int, angles: Floats) -> Floats:
    """One rotation matrix for each angle."""
    first, second = (axis + 1) % 3, (axis + 2) % 3
    matrices = np.tile(np.eye(3), (len(angles), 1, 1))
    matrices[:, first, first] = matrices[:, second, second] = np.cos(angles)
    matrices[:, second, first], matrices[:, first, second] = np.sin(angles), -np.sin(angles)
    return matrices


def _path(label: str, share: Floats, rng: np.random.Generator) -> Floats:
    """The hand's position in metres; z is up. `share` runs from 0 to 1 during the gesture."""
    path = np.zeros((LENGTH, 3))
    if label == "circle":
        angle, radius = 2 * np.pi * _eased(share) * rng.choice([-1, 1]), rng.uniform(0.04, 0.12)
        path[:, 0], path[:, 2] = radius * np.sin(angle), radius * rng.uniform(0.7, 1.3) * np.cos(angle)
    elif label == "zigzag":
        height = rng.uniform(0.04, 0.14)
        for stroke in range(4):
            path += _eased(4 * share - stroke)[:, None] * (height / 2, 0, height * (-1) ** (stroke + 1))
    elif label == "shake":
        swell = np.sin(np.pi * np.clip(share, 0, 1)) ** 2 * rng.uniform(0.006, 0.03)
        path[:, rng.integers(2)] = swell * np.sin(2 * np.pi * rng.uniform(3.5, 6) * _TIMES)
    return path


def record(label: str, rng: np.random.Generator) -> NDArray[np.float32]:
    """LENGTH readings of x, y and z, in g."""
    duration = rng.uniform(1.0, 1.6)
    start = rng.uniform(0.05, _TIMES[-1] - duration - 0.05)
    share = (_TIMES - start) / duration
    path = _path(label, share, rng)
    for _ in range(3):  # No hand is quite still.
        path += rng.normal(0, 0.004, 3) * np.sin(2 * np.pi * rng.uniform(0.3, 2) * _TIMES + rng.uniform(0, 7))[:, None]
    force = np.gradient(np.gradient(path, _TIMES, axis=0), _TIMES, axis=0) / GRAVITY + (0, 0, 1)
    if label == "double tap":
        for moment in (start, start + rng.uniform(0.15, 0.4)):
            since = np.maximum(_TIMES - moment, 0)
            force[:, 2] -= rng.uniform(0.8, 3.5) * np.exp(-since / 0.04) * np.sin(2 * np.pi * 14 * since)

    grip = np.full(LENGTH, 1.0)
    roll = rng.normal(0, 0.3) + (label == "flip") * rng.choice([-1, 1]) * rng.uniform(2.2, 3.3) * _eased(share)
    pose = _turn(2, grip * rng.normal(0, 0.4)) @ _turn(0, grip * rng.normal(0, 0.3)) @ _turn(1, roll)
    readings = np.einsum("tij,ti->tj", pose, force) * rng.normal(1, 0.02, 3) + rng.normal(0, 0.03, 3)
    return np.asarray(np.clip(readings + rng.normal(0, 0.04, (LENGTH, 3)), -FULL_SCALE, FULL_SCALE), np.float32)


def recordings(count: int, seed: int) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """The gestures in turn, and their class numbers."""
    rng, classes = np.random.default_rng(seed), np.arange(count, dtype=np.int64) % len(LABELS)
    return np.stack([record(LABELS[number], rng) for number in classes]), classes


def main() -> None:
    np.save(PROJECT / "calibration.npy", recordings(60, CALIBRATION_SEED)[0])
    (PROJECT / "test").mkdir(exist_ok=True)
    lines = []
    for place, (readings, number) in enumerate(zip(*recordings(30, TEST_SEED), strict=True)):
        name = f"{place:02}_{LABELS[number].replace(' ', '_')}.npy"
        np.save(PROJECT / "test" / name, readings[None])
        lines.append(f"{name} {number}\n")
    (PROJECT / "test" / "classes.txt").write_text("".join(lines), encoding="utf-8")
    (PROJECT / "labels.txt").write_text("".join(f"{label}\n" for label in LABELS), encoding="utf-8")


if __name__ == "__main__":
    main()
