"""Draws digits, and writes the calibration and test images: python -m ruyi.projects.digits.dataset"""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

SIZE = 28
PIXEL_SCALE = 1 / 256
CALIBRATION_SEED, TEST_SEED = 2, 3

# The Hershey stroke fonts are built into OpenCV 4, so no font file is needed.
FONTS = (
    cv2.FONT_HERSHEY_SIMPLEX,
    cv2.FONT_HERSHEY_PLAIN,
    cv2.FONT_HERSHEY_DUPLEX,
    cv2.FONT_HERSHEY_COMPLEX,
    cv2.FONT_HERSHEY_TRIPLEX,
    cv2.FONT_HERSHEY_SCRIPT_SIMPLEX,
    cv2.FONT_HERSHEY_SCRIPT_COMPLEX,
)
_CANVAS = 4 * SIZE


def draw_digit(digit: int, rng: np.random.Generator) -> NDArray[Any]:
    """A light digit on a dark ground: slanted, bent, blurred and noisy."""
    font, thickness = int(rng.choice(FONTS)), int(rng.integers(3, 11))
    ink = np.zeros((_CANVAS, _CANVAS), np.uint8)
    cv2.putText(ink, str(digit), (20, 92), font, 6.6 if font == cv2.FONT_HERSHEY_PLAIN else 3.3, (255,), thickness)
    left, top, width, height = cv2.boundingRect(ink)

    # For each output pixel, where to look in the ink: an affine map about the digit's centre, plus a smooth wobble.
    angle = rng.uniform(-0.3, 0.3)
    rotation = np.array([(np.cos(angle), np.sin(angle)), (-np.sin(angle), np.cos(angle))])
    stretch = np.array([(rng.uniform(0.85, 1.35), 0), (rng.uniform(-0.3, 0.3), rng.uniform(0.85, 1.25))])
    offsets = np.stack(np.meshgrid(np.arange(_CANVAS), np.arange(_CANVAS)), axis=-1) - _CANVAS / 2
    centre = np.array([left + width / 2, top + height / 2]) + rng.uniform(-8, 8, 2)
    wobble = cv2.resize(rng.normal(0, 3.5, (4, 4, 2)), (_CANVAS, _CANVAS), interpolation=cv2.INTER_CUBIC)
    source = (offsets @ (rotation @ stretch) + centre + wobble).astype(np.float32)
    bent = cv2.remap(ink, source[..., 0], source[..., 1], cv2.INTER_LINEAR)

    small = cv2.GaussianBlur(
        cv2.resize(bent, (SIZE, SIZE), interpolation=cv2.INTER_AREA), (3, 3), rng.uniform(0.2, 0.8)
    )
    lit = small * rng.uniform(0.55, 1) + rng.uniform(0, 30) + rng.normal(0, rng.uniform(0, 14), small.shape)
    return np.asarray(lit.clip(0, 255), np.uint8)


def draw_digits(count: int, seed: int) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """Images and their labels, which cycle through 0 to 9."""
    rng = np.random.default_rng(seed)
    labels = np.arange(count, dtype=np.int64) % 10
    return np.stack([draw_digit(int(label), rng) for label in labels]), labels


def write_digits(folder: Path, count: int, seed: int) -> list[Path]:
    folder.mkdir(exist_ok=True)
    paths = []
    for index, (image, label) in enumerate(zip(*draw_digits(count, seed), strict=True)):
        paths.append(folder / f"{index:02}_label{label}.png")
        paths[-1].write_bytes(cv2.imencode(".png", image)[1].tobytes())
    return paths


def main() -> None:
    project = Path(__file__).parent
    write_digits(project / "test", 30, TEST_SEED)
    calibration = write_digits(project / "calibration", 40, CALIBRATION_SEED)
    listing = "".join(f"{path.name}\n" for path in calibration)
    (project / "calibration" / "images.txt").write_text(listing, encoding="utf-8")
    (project / "labels.txt").write_text("".join(f"{digit}\n" for digit in range(10)), encoding="utf-8")


if __name__ == "__main__":
    main()
