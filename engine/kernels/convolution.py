"""The plain sums of products behind every convolution, in NumPy and BLAS.

Images are NHWC and filters OHWI. A filter with fewer channels than the image splits it into groups. Integers come
as floats with their zero points taken off, in a type that `exact_type` says is wide enough.
"""

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ruyi.engine.graph import Array
from ruyi.engine.graph.windows import Window
from ruyi.engine.kernels.threads import matmul

_PATCH_BUDGET = 2**20
"""How many values are copied out of their windows at a time."""


def exact_type(filters: Array, largest_input: int) -> type[np.floating]:
    """The narrower float in which no partial sum of these integer filters is rounded."""
    reach = int(np.abs(filters).reshape(len(filters), -1).sum(axis=1, dtype=np.int64).max(initial=0))
    return np.float32 if reach * largest_input <= 2**24 else np.float64


def padded(image: Array, window: Window, fill: float = 0) -> Array:
    (top, left), (bottom, right) = window.before, window.after
    if not (top or left or bottom or right):
        return image
    batch, height, width, channels = image.shape
    result = np.full((batch, top + height + bottom, left + width + right, channels), fill, image.dtype)
    result[:, top : top + height, left : left + width] = image
    return result


def windows(image: Array, window: Window, fill: float = 0) -> Array:
    """A view of what each output pixel sees: (batch, row, column, window row, window column, channel)."""
    image = padded(image, window, fill)
    batch, row, column, channel = image.strides
    steps = [
        row * window.strides[0],
        column * window.strides[1],
        row * window.dilations[0],
        column * window.dilations[1],
    ]
    shape = len(image), *window.output, *window.size, image.shape[3]
    return as_strided(image, shape, (batch, *steps, channel), writeable=False)


def convolve(image: Array, filters: Array, window: Window, threads: int = 1) -> Array:
    count, depth = len(filters), filters.shape[3]
    groups = image.shape[3] // depth
    if depth == 1 and groups > 1:
        return _convolve_depthwise(image, filters, window)
    seen = windows(image, window)
    matrices = filters.reshape(groups, count // groups, -1).transpose(0, 2, 1)
    band = max(1, _PATCH_BUDGET // max(1, seen[:, 0].size))
    bands = []
    for top in range(0, window.output[0], band):
        part = seen[:, top : top + band]
        patches = part.reshape(-1, window.size[0] * window.size[1], groups, depth).transpose(2, 0, 1, 3)
        sums = matmul(np.ascontiguousarray(patches).reshape(groups, -1, matrices.shape[1]), matrices, threads)
        bands.append(sums.transpose(1, 0, 2).reshape(*part.shape[:3], count))
    return np.ascontiguousarray(bands[0] if len(bands) == 1 else np.concatenate(bands, axis=1))


def _convolve_depthwise(image: Array, filters: Array, window: Window) -> Array:
    seen = windows(repeat_channels(image, len(filters)), window)
    return np.ascontiguousarray(np.einsum("nyxijc,ijc->nyxc", seen, filters[..., 0].transpose(1, 2, 0).copy()))


def repeat_channels(image: Array, count: int) -> Array:
    """One input channel for each of a depthwise convolution's `count` outputs."""
    return image if image.shape[3] == count else image.repeat(count // image.shape[3], axis=3)


def convolve_transposed(image: Array, filters: Array, window: Window, threads: int = 1) -> Array:
    """Each pixel spreads over a window of the result. `window.before` is cropped off, and `window.output` is kept."""
    batch, height, width, channels = image.shape
    count, depth = len(filters), filters.shape[3]
    groups = channels // depth
    pixels = np.ascontiguousarray(image.reshape(-1, groups, depth).transpose(1, 0, 2))
    result = np.zeros((batch, *window.output, count), image.dtype)
    for row, column in np.ndindex(*window.size):
        from_rows, to_rows = _landing(window, 0, row, height)
        from_columns, to_columns = _landing(window, 1, column, width)
        if groups == channels == count:  # Depthwise, as in upsampling. One tiny matrix a channel is far slower.
            result[:, to_rows, to_columns] += image[:, from_rows, from_columns] * filters[:, row, column, 0]
            continue
        matrices = filters[:, row, column].reshape(groups, count // groups, depth).transpose(0, 2, 1)
        spread = matmul(pixels, np.ascontiguousarray(matrices), threads).transpose(1, 0, 2)
        result[:, to_rows, to_columns] += spread.reshape(batch, height, width, count)[:, from_rows, from_columns]
    return result


def _landing(window: Window, axis: int, tap: int, length: int) -> tuple[slice, slice]:
    """The input positions whose product with this tap lands inside the result, and where they land."""
    stride, offset = window.strides[axis], tap * window.dilations[axis] - window.before[axis]
    first = max(0, -(offset // stride))
    stop = min(length, (window.output[axis] - 1 - offset) // stride + 1)
    if stop <= first:
        return slice(0), slice(0)
    return slice(first, stop), slice(first * stride + offset, (stop - 1) * stride + offset + 1, stride)
