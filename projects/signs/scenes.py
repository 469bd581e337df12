"""Composes street scenes: a photograph on the horizon, a road in front of it, and signs on posts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
import skimage.data
from sklearn.datasets import load_sample_image

from ruyi.projects.signs.artwork import FACE_SIZE, LABELS, Image, draw_distractor, draw_sign

WIDTH, HEIGHT = 480, 360
SMALLEST_SIGN, LARGEST_SIGN = 42, 124

TRAINING_PHOTOGRAPHS = (
    "astronaut", "brick", "camera", "chelsea", "clock", "coffee", "flower", "hubble_deep_field", "retina", "text",
)  # fmt: skip
HELD_OUT_PHOTOGRAPHS = ("china", "rocket")

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Scene:
    image: Image  # RGB
    boxes: list[Box]  # x0, y0, x1, y1
    classes: list[int]


def training_scene(rng: np.random.Generator) -> Scene:
    """Deliberately garish: recoloured, cluttered backdrops stand in for the photographs the detector never sees."""
    backdrop = _crop(_photograph(str(rng.choice(TRAINING_PHOTOGRAPHS))), rng, smallest_share=0.3)
    if rng.random() < 0.6:
        backdrop = cv2.transform(backdrop, np.eye(3)[rng.permutation(3)] * rng.uniform(0.6, 1.4, (3, 1)))
    if rng.random() < 0.7:
        _scribble(backdrop, rng)
    return _compose(backdrop, rng, with_road=rng.random() < 0.7, distractor_chance=0.7)


def held_out_scene(rng: np.random.Generator) -> Scene:
    """A scene in front of a photograph that training never uses."""
    backdrop = _crop(_photograph(str(rng.choice(HELD_OUT_PHOTOGRAPHS))), rng, smallest_share=0.6)
    return _compose(backdrop, rng, with_road=True, distractor_chance=0.4)


def _compose(image: Image, rng: np.random.Generator, with_road: bool, distractor_chance: float) -> Scene:
    horizon = int(rng.integers(205, 240))
    road_centre = rng.uniform(0.38, 0.62) * WIDTH
    if with_road:
        image[:horizon] = image[HEIGHT - horizon - 70 : HEIGHT - 70].copy()
        _lay_road(image, horizon, road_centre, rng)

    classes: list[int | None] = [int(index) for index in rng.integers(len(LABELS), size=rng.integers(1, 5))]
    if rng.random() < distractor_chance:
        classes.append(None)
    stands = _find_stands(len(classes), horizon, road_centre if with_road else None, rng)

    boxes, drawn_classes = [], []
    for stand, index in sorted(zip(stands, classes, strict=False), key=lambda pair: pair[0].size):  # far to near
        _draw_post(image, stand, rng)
        box = _mount(image, draw_distractor(rng) if index is None else draw_sign(LABELS[index], rng), stand, rng)
        if index is not None:
            boxes.append(box)
            drawn_classes.append(index)
    return Scene(_through_camera(image, rng), boxes, drawn_classes)


@cache
def _photograph(name: str) -> Image:
    image: Image = load_sample_image(f"{name}.jpg") if name in ("china", "flower") else getattr(skimage.data, name)()
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)


def _crop(photograph: Image, rng: np.random.Generator, smallest_share: float) -> Image:
    rows, columns = photograph.shape[:2]
    zoom = min(rows / HEIGHT, columns / WIDTH) * rng.uniform(smallest_share, 1)
    height, width = int(HEIGHT * zoom), int(WIDTH * zoom)
    top, left = rng.integers(rows - height + 1), rng.integers(columns - width + 1)
    crop = cv2.resize(photograph[top : top + height, left : left + width], (WIDTH, HEIGHT))
    return cv2.flip(crop, 1) if rng.random() < 0.5 else crop


def _scribble(image: Image, rng: np.random.Generator) -> None:
    """Knots of bars and wedges, as busy as roofs, masts and branches."""
    for _ in range(rng.integers(1, 6)):
        centre, spread = rng.uniform(0, (WIDTH, HEIGHT)), rng.uniform(15, 70)
        colours = rng.integers(0, 256, (3, 3)).tolist()
        for stroke in range(rng.integers(4, 40)):
            points = (rng.normal(centre, spread) + rng.normal(0, 16, (3, 2))).astype(np.int32)
            if rng.random() < 0.4:
                cv2.fillPoly(image, [points], colours[stroke % 3])
            else:
                cv2.polylines(image, [points], False, colours[stroke % 3], int(rng.integers(1, 5)))


def _lay_road(image: Image, horizon: int, road_centre: float, rng: np.random.Generator) -> None:
    """Projects grass, asphalt and paint onto the ground plane, and hides the seam behind a hedge."""
    below = np.arange(HEIGHT - horizon, dtype=np.float32)[:, None] + 5
    across = (np.arange(WIDTH, dtype=np.float32) - float(road_centre)) / below  # in camera heights
    along = np.broadcast_to(400 / below + rng.uniform(0, 9), across.shape)

    def texture(name: str, pixels_per_unit: float) -> Image:
        columns, rows = across * pixels_per_unit, along * pixels_per_unit / 2
        return cv2.remap(_photograph(name), columns % 511, rows % 511, cv2.INTER_LINEAR)

    def band(offset: float, half_width: float) -> Image:
        return np.asarray(np.clip((half_width - abs(abs(across) - offset)) * below + 0.5, 0, 1), np.float32)

    def tinted(grey: Image, colour: Sequence[float], contrast: float) -> Image:
        tint = np.array(colour)
        return cv2.transform(grey, np.column_stack([np.diag(tint * contrast / 128), tint * (1 - contrast)]))

    green = (rng.uniform(70, 105), rng.uniform(105, 125), rng.uniform(45, 62))
    gravel, asphalt = texture("gravel", 420), rng.uniform(66, 100)
    ground = tinted(texture("grass", 220), green, 0.6)
    ground = _blend(ground, tinted(gravel, (158, 150, 134), 0.5), band(0, 1.2))
    ground = _blend(ground, tinted(gravel, (asphalt, asphalt, asphalt + 6), 0.22), band(0, 1.05))
    paint = band(0.95, 0.018) + band(0, 0.022) * (along % 2.2 < 1.2)
    ground = _blend(ground, tinted(gravel, (222, 220, 208), 0.1), paint)
    image[horizon:] = _blend(ground, np.full_like(ground, 150), np.broadcast_to(3 / (below + 3), across.shape))

    hedge_rows = 40
    outline = sum(cv2.resize(rng.random((1, knots)), (WIDTH, 1)) * size for knots, size in ((9, 17), (45, 8), (200, 3)))
    hedge_height = (outline + 4) * np.clip(abs(np.arange(WIDTH) - road_centre) / 70, 0.25, 1)
    coverage = np.clip((hedge_height - np.arange(hedge_rows)[::-1, None]) / 2, 0, 1)
    leaves = tinted(_photograph("grass")[:hedge_rows, :WIDTH], [channel * 0.55 for channel in green], 0.9)
    strip = image[horizon + 2 - hedge_rows : horizon + 2]
    strip[:] = _blend(strip, leaves, coverage)


def _blend(under: Image, over: Image, coverage: Image) -> Image:
    weights = coverage.astype(np.float32)
    return cv2.blendLinear(under, over, 1 - weights, weights)


@dataclass(frozen=True)
class _Stand:
    """Where a face hangs (its centre and size), and the row at which its post meets the ground."""

    x: float
    y: float
    size: float
    foot: float


def _find_stands(count: int, horizon: int, road_centre: float | None, rng: np.random.Generator) -> list[_Stand]:
    """Up to `count` places, off the road and clear of each other. Larger signs stand nearer."""
    stands: list[_Stand] = []
    for _ in range(count):
        for _attempt in range(40):
            size = SMALLEST_SIGN * (LARGEST_SIGN / SMALLEST_SIGN) ** rng.random()
            margin = 0.62 * size
            foot = horizon + 0.85 * size - 10
            x = rng.uniform(margin, WIDTH - margin)
            y = rng.uniform(margin, HEIGHT - margin) if road_centre is None else foot - size * rng.uniform(1.6, 2.9)
            on_road = road_centre is not None and abs(x - road_centre) < 1.15 * (foot - horizon + 5)
            crowded = any(abs(x - other.x) < 0.5 * (size + other.size) for other in stands)
            if y >= margin and not on_road and not crowded:
                stands.append(_Stand(x, y, size, max(foot, y + size)))
                break
    return stands


def _draw_post(image: Image, stand: _Stand, rng: np.random.Generator) -> None:
    x, top, foot, radius = round(stand.x), round(stand.y), round(stand.foot), max(1, round(stand.size / 32))
    cv2.ellipse(image, (x + radius, foot), (radius * 4, radius), 0, 0, 360, (44, 56, 34), cv2.FILLED, cv2.LINE_AA)
    shading = np.interp(np.linspace(0, 1, 2 * radius + 1), (0, 0.35, 1), (130, 200, 80)) * rng.uniform(0.75, 1.1)
    image[top:foot, x - radius : x + radius + 1] = shading[:, None]


def _mount(image: Image, face: Image, stand: _Stand, rng: np.random.Generator) -> Box:
    """Turns, lights and pastes a face. Returns the tight box around it."""
    yaw, roll = rng.uniform(-0.6, 0.6), rng.normal(0, 0.05)
    square = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)], np.float32)
    turned = square * (np.cos(yaw), 1) / (1 + 0.16 * np.sin(yaw) * square[:, :1])
    turned[:, 1] += turned[:, 0] * rng.uniform(-0.1, 0.1)
    turned = turned @ np.array([(np.cos(roll), np.sin(roll)), (-np.sin(roll), np.cos(roll))])

    # Warped at twice the size and averaged down, for smooth edges.
    reach = int(0.62 * stand.size)
    corners = (turned * stand.size + 2 * reach).astype(np.float32)
    warp = cv2.getPerspectiveTransform((square + 1) * (FACE_SIZE / 2), corners)
    large = cv2.warpPerspective(face, warp, (4 * reach, 4 * reach))
    patch = cv2.resize(large, (2 * reach, 2 * reach), interpolation=cv2.INTER_AREA).astype(np.float32)
    coverage = patch[..., 3:] / 255

    ramp = np.linspace(-1, 1, 2 * reach, dtype=np.float32)
    light = rng.uniform(0.7, 1.05) + rng.normal(0, 0.08) * ramp + rng.normal(0, 0.08) * ramp[:, None]
    fading = rng.uniform(0, 0.18)
    lit = (patch[..., :3] * (1 - fading) + 190 * fading * coverage) * light[..., None]

    top, left = int(stand.y) - reach, int(stand.x) - reach
    region = image[top : top + 2 * reach, left : left + 2 * reach]
    region[:] = np.clip(region * (1 - coverage) + lit, 0, 255)
    x, y, width, height = cv2.boundingRect((coverage[..., 0] > 0.5).astype(np.uint8))
    return left + x, top + y, left + x + width, top + y + height


def _through_camera(image: Image, rng: np.random.Generator) -> Image:
    exposure = rng.uniform(0.85, 1.12) * rng.uniform(0.95, 1.05, 3)
    image = cv2.GaussianBlur(cv2.transform(image, np.diag(exposure)), (5, 5), rng.uniform(0.3, 0.9))
    noise, strength = rng.integers(0, 256, image.shape, np.uint8), rng.uniform(0, 0.04)
    return cv2.addWeighted(image, 1, noise, strength, -128 * strength)
