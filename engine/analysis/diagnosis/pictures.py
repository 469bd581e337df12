"""The five kinds of picture that a finding can have."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.support.phrases import phrase

_MOST_BARS = 64
_MOST_POINTS = 600
_BINS = 64
_LONGEST_SIDE = 256


@dataclass(frozen=True)
class Bars:
    title: str
    labels: tuple[str, ...]
    values: tuple[float, ...]
    marked: tuple[int, ...] = ()
    """The bars at fault."""
    limit: float | None = None
    logarithmic: bool = False


@dataclass(frozen=True)
class Histogram:
    title: str
    edges: tuple[float, ...]
    counts: tuple[int, ...]
    limits: tuple[float, ...] = ()
    """Values to draw a line at."""


@dataclass(frozen=True)
class Scatter:
    title: str
    x_label: str
    y_label: str
    x: tuple[float, ...]
    y: tuple[float, ...]
    line: tuple[float, float] | None = None
    """Slope and intercept."""


@dataclass(frozen=True)
class Matrix:
    title: str
    rows: tuple[str, ...]
    columns: tuple[str, ...]
    values: tuple[tuple[float, ...], ...]


@dataclass(frozen=True, eq=False)
class Images:
    title: str
    captions: tuple[str, ...]
    images: tuple[Array, ...]
    """Rows x columns x 3, uint8."""


Picture = Bars | Histogram | Scatter | Matrix | Images


def picture_record(picture: Picture) -> dict[str, Any]:
    """Pixels are left out."""
    values = {field.name: getattr(picture, field.name) for field in fields(picture) if field.name != "images"}
    return {"kind": type(picture).__name__.lower(), **values}


def bars(
    title: str,
    values: Array | Sequence[float],
    marked: Collection[int] = (),
    labels: Sequence[str] | None = None,
    limit: float | None = None,
    *,
    logarithmic: bool = False,
) -> Bars:
    """Of too many bars, the tallest, some of the marked ones and an even spread. Labels are indices unless given."""
    shown = list(range(len(values)))
    if len(shown) > _MOST_BARS:
        half = _MOST_BARS // 2
        shown = sorted({int(np.argmax(values)), *list(marked)[: half - 1], *shown[:: -(-len(shown) // half)]})
    names = tuple(labels[index] if labels else str(index) for index in shown)
    at_fault = tuple(place for place, index in enumerate(shown) if index in marked)
    return Bars(title, names, _finite(np.asarray(values, np.float64)[shown]), at_fault, limit, logarithmic)


def histogram(title: str, values: Array, limits: Sequence[float] = ()) -> Histogram:
    finite = values[np.isfinite(values)].astype(np.float64)
    ends = np.concatenate([finite, np.array([0, *limits], np.float64)])
    counts, edges = np.histogram(finite, _BINS, (ends.min(), ends.max()))
    return Histogram(title, _finite(edges), tuple(counts.tolist()), tuple(limits))


def scatter(title: str, x_label: str, y_label: str, x: Array, y: Array, line: tuple[float, float] | None) -> Scatter:
    chosen = np.random.default_rng(0).integers(0, x.size, _MOST_POINTS) if x.size > _MOST_POINTS else slice(None)
    return Scatter(title, x_label, y_label, _finite(x.reshape(-1)[chosen]), _finite(y.reshape(-1)[chosen]), line)


def images(title: str, planes: Mapping[str, Array]) -> Images:
    """Each is rows x columns x one or three channels of real values, and is drawn on the levels of the first."""
    first = np.nan_to_num(next(iter(planes.values())).astype(np.float64), posinf=0, neginf=0)
    low, span = first.min(), np.ptp(first) or 1.0
    drawn = []
    for plane in planes.values():
        stride = -(-max(plane.shape[:2]) // _LONGEST_SIDE)
        levels = np.clip(np.nan_to_num((plane[::stride, ::stride].astype(np.float64) - low) / span), 0, 1) * 255
        drawn.append(np.broadcast_to(levels.round(), (*levels.shape[:2], 3)).astype(np.uint8))
    return Images(title, tuple(planes), tuple(drawn))


def difference(title: str, expected: Array, actual: Array, names: tuple[str, str]) -> Picture:
    """The worst channel of two feature maps side by side; other tensors as a scatter."""
    if expected.ndim != 4 or min(expected.shape[1:3]) < 4 or expected.shape != actual.shape:
        return scatter(title, *names, expected, actual, (1.0, 0.0))
    with np.errstate(all="ignore"):
        worst = int(np.nan_to_num(np.abs(actual - expected), nan=1e30)[0].mean(axis=(0, 1)).argmax())
    planes = (side[0, :, :, worst : worst + 1] for side in (expected, actual))
    return images(phrase("{0}, channel {1}", title, worst), dict(zip(names, planes, strict=True)))


def _finite(values: Array) -> tuple[float, ...]:
    return tuple(np.nan_to_num(values.astype(np.float64), posinf=3e38, neginf=-3e38).tolist())
