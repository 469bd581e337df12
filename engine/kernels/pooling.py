"""Reducing each window of an NHWC image. Only what lies inside the image is visited, however wide the padding."""

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.graph.windows import Window


def pool(image: Array, window: Window, combine: np.ufunc, start: np.generic) -> Array:
    """Combines down the rows and then along the columns, beginning from `start`, whose type the result has."""
    for axis in (0, 1):
        image = _pool_axis(image, window, axis, combine, start)
    return image


def window_counts(window: Window, plane: tuple[int, int], counted_pads: tuple[int, ...]) -> Array:
    """How many positions of each window lie in the image or its counted padding, as (row, column, 1)."""
    counts = []
    for axis in (0, 1):
        first = np.arange(window.output[axis]) * window.strides[axis] - window.before[axis]
        step = window.dilations[axis]
        skipped = np.maximum(-((first + counted_pads[axis]) // step), 0)
        reached = np.minimum(-((first - plane[axis] - counted_pads[axis + 2]) // step), window.size[axis])
        counts.append(np.maximum(reached - skipped, 0))
    return np.outer(counts[0], counts[1]).reshape(*window.output, 1)


def _pool_axis(image: Array, window: Window, axis: int, combine: np.ufunc, start: np.generic) -> Array:
    size, stride, step = window.size[axis], window.strides[axis], window.dilations[axis]
    before, count, length = window.before[axis], window.output[axis], image.shape[axis + 1]
    result = np.full((*image.shape[: axis + 1], count, *image.shape[axis + 2 :]), start)
    source, target = image.swapaxes(0, axis + 1), result.swapaxes(0, axis + 1)
    if count < size:  # Few wide windows, as in global pooling: take each whole.
        for position in range(count):
            first = position * stride - before
            inside = source[first if first >= 0 else first % step : max(first + (size - 1) * step + 1, 0) : step]
            combine.reduce(inside, axis=0, dtype=result.dtype, out=target[position], initial=start)
        return result
    for tap in range(size):
        offset = tap * step - before
        first, stop = max(0, -(offset // stride)), min(count, (length - 1 - offset) // stride + 1)
        if first < stop:
            part = target[first:stop]
            combine(part, source[first * stride + offset :: stride][: stop - first], out=part)
    return result
