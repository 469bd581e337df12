"""The fastest layer that this processor has for a convolution, and the packing of its weights.

Depthwise layers run in vector tiles everywhere. Dense ones do with AVX2 or AVX-512, and otherwise go through BLAS.
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.kernels.convolution import exact_type, repeat_channels
from ruyi.engine.kernels.lanes import LANES
from ruyi.engine.kernels.layer import Codes, Convolution, Layer, exact_sums, float_layer, integer_sums, quantized_layer
from ruyi.engine.kernels.rounding import Requantization, Rounding, quantize_multipliers
from ruyi.engine.kernels.sixteen_bit import LARGEST_HALF, split_layer
from ruyi.engine.kernels.threads import share
from ruyi.engine.kernels.tiled import STAGED_CODE, Plan, convolve_rows, finish_rows
from ruyi.engine.kernels.tiles import CODES_PER_TAP, COLUMNS, FIELDS, HAS_DENSE_TILES, ROWS, VECTOR_RULES, Field

_BAND_BYTES = 128 * 2**10
_STEPS_WORTH_A_THREAD = 125_000
"""Vector instructions, roughly: waking a thread takes as long as these."""


def tuned_float_layer(convolution: Convolution, bounds: tuple[float, float]) -> Layer:
    if not _suits_tiles(convolution):
        return float_layer(convolution, bounds)
    tables = _tables({Field.BIAS: convolution.bias, Field.LOW: bounds[0], Field.HIGH: bounds[1]}, np.float32)
    weights = _panels(convolution.filters.reshape(len(convolution.filters), -1))
    return _tiled_layer(convolution, _aligned(weights), np.empty(0, np.float32), tables)


def tuned_quantized_layer(convolution: Convolution, codes: Codes) -> Layer:
    rule = _vector_rule(codes.requantization)
    if rule is Rounding.Q15 and codes.wide and codes.input_type == codes.output_type == np.int16:
        return (
            split_layer(convolution, codes, tuned_sums)
            if _fits_float32(convolution)
            else quantized_layer(convolution, codes)
        )
    if codes.input_type.itemsize > 1 or codes.output_type.itemsize > 1 or rule not in VECTOR_RULES:
        return quantized_layer(convolution, codes)
    if not _suits_tiles(convolution):
        return _blas_layer(convolution, codes)
    filters = convolution.filters.reshape(len(convolution.filters), -1)
    flip = 128 if codes.input_type == np.int8 else 0
    zero_point = codes.input_zero_point + flip
    tables = _code_tables(convolution.bias - zero_point * filters.sum(axis=1, dtype=np.int64), codes.requantization)
    if _is_depthwise(convolution):
        weights, offsets = _panels(filters.astype(np.int32)), np.empty(0, np.int32)
    else:
        weights, offsets = _code_panels(convolution)
    layer = _tiled_layer(convolution, _aligned(weights), offsets, tables, rule, flip, zero_point)
    return lambda image: layer(image.view(np.uint8)).view(codes.output_type)


def tuned_sums(convolution: Convolution) -> Layer:
    """`exact_sums`, for float32 inputs that are whole numbers no larger than `LARGEST_HALF`."""
    if not _fits_float32(convolution):
        return exact_sums(convolution, LARGEST_HALF)
    filters = convolution.filters.astype(np.float32)
    unbiased = replace(convolution, filters=filters, bias=np.zeros(len(filters), np.float32))
    return tuned_float_layer(unbiased, (-math.inf, math.inf))


def _fits_float32(convolution: Convolution) -> bool:
    return exact_type(convolution.filters, LARGEST_HALF) is np.float32


def _blas_layer(convolution: Convolution, codes: Codes) -> Layer:
    sums_of, tables = integer_sums(convolution, codes), _code_tables(convolution.bias, codes.requantization)
    shape, rule = convolution.output_shape, int(_vector_rule(codes.requantization))

    def run(image: Array) -> Array:
        sums = sums_of(image).reshape(-1)
        wrapped, result = np.empty(sums.size + LANES, np.int32), np.empty(shape, np.uint8)
        wrapped[: sums.size] = sums if sums.dtype == np.float32 else sums.astype(np.int64)
        finish_rows(wrapped, sums.size // shape[3], shape[3], rule, tables, result)
        return result.view(codes.output_type)

    return run


def _is_depthwise(convolution: Convolution) -> bool:
    return convolution.filters.shape[3] == 1 and (convolution.input_shape[3] > 1 or not HAS_DENSE_TILES)


def _suits_tiles(convolution: Convolution) -> bool:
    ungrouped = convolution.filters.shape[3] == convolution.input_shape[3]
    return not convolution.transposed and (_is_depthwise(convolution) or (ungrouped and HAS_DENSE_TILES))


def _run_length(convolution: Convolution) -> int:
    """How many of a window's values lie side by side in the image."""
    _, _, width, depth = convolution.filters.shape
    return int(width * depth if convolution.window.dilations[1] == 1 else depth)


def _panels(matrix: Array) -> Array:
    """(channel, tap) in the order that tiles read it: by tile of channels, then by tap, in whole vectors."""
    whole = np.zeros((math.ceil(len(matrix) / LANES) * LANES, matrix.shape[1]), matrix.dtype)
    whole[: len(matrix)] = matrix
    return np.concatenate([whole[column : column + COLUMNS].T.ravel() for column in range(0, len(whole), COLUMNS)])


def _code_panels(convolution: Convolution) -> tuple[Array, Array]:
    """Weights as signed codes, several to a tap, and what was taken off each channel to make them fit."""
    channels, length = len(convolution.filters), _run_length(convolution)
    runs = convolution.filters.reshape(channels, -1, length)
    limits = np.iinfo(f"int{32 // CODES_PER_TAP}")
    highest, lowest = runs.max(axis=(1, 2)), runs.min(axis=(1, 2))
    offsets = np.maximum(highest, limits.max) - limits.max + (np.minimum(lowest, limits.min) - limits.min)

    def pack(values: Array) -> Array:
        whole = np.zeros((*values.shape[:2], math.ceil(length / CODES_PER_TAP) * CODES_PER_TAP), limits.dtype)
        whole[..., :length] = values
        return _panels(whole.reshape(len(values), -1).view(np.int32))

    if not offsets.any():
        return pack(runs), np.empty(0, np.int32)
    ones = np.ones((LANES, *runs.shape[1:]), np.int8)
    return np.concatenate([pack(runs - offsets[:, None, None]), pack(ones)]), _panels(offsets[:, None].astype(np.int32))


def _tables(fields: dict[Field, Array | float], dtype: type[np.generic]) -> Array:
    channels = np.size(fields[Field.BIAS])
    rows = np.zeros((FIELDS, math.ceil(channels / LANES) * LANES), dtype)
    for field, values in fields.items():
        rows[field, :channels] = values
    return _aligned(rows.reshape(FIELDS, -1, LANES).transpose(1, 0, 2).ravel())


def _vector_rule(to_codes: Requantization) -> Rounding:
    """The cheapest rule that gives the same codes."""
    if to_codes.rule not in (Rounding.DOUBLE, Rounding.DOUBLE_UP):
        return to_codes.rule
    # The two differ only below the zero point, which a ReLU cuts off.
    ties_up = to_codes.low >= to_codes.zero_point or (to_codes.rule is Rounding.DOUBLE_UP and not to_codes.leftover)
    shifts_right = (quantize_multipliers(to_codes.real)[1] < 0).all()
    return Rounding.DOUBLE_UP if ties_up and shifts_right else Rounding.DOUBLE


def _code_tables(bias: Array, to_codes: Requantization) -> Array:
    multipliers, shifts = quantize_multipliers(to_codes.real)
    right = np.maximum(-shifts, 0)
    ties_away = (to_codes.rule is Rounding.DOUBLE) | (np.arange(len(right)) >= len(right) - to_codes.leftover)
    fields: dict[Field, Array | float] = {
        Field.BIAS: bias.astype(np.int32),
        Field.LOW: np.clip(to_codes.low, -(2**30), 2**30),
        Field.HIGH: np.clip(to_codes.high, -(2**30), 2**30),
        Field.ZERO_POINT: to_codes.zero_point,
        Field.LEFT_SHIFT: np.maximum(shifts, 0) & 31,
        Field.RIGHT_SHIFT: right,
        Field.HALF: (1 << right) >> 1,
        Field.NEGATIVE_HALF: ((1 << right) >> 1) - (ties_away & (right > 0)),
        Field.MULTIPLIER: multipliers,
    }
    tables = _tables(fields, np.int32)
    if to_codes.rule in (Rounding.F32, Rounding.F64):
        blocks = tables.reshape(-1, FIELDS * LANES)[:, Field.MULTIPLIER * LANES :]
        real = blocks.view(np.float32 if to_codes.rule is Rounding.F32 else np.float64)
        real[:, :LANES] = np.resize(to_codes.real, (len(blocks), LANES))
    return tables


def _aligned(values: Array) -> Array:
    """A copy that begins on a cache line."""
    spare = np.empty(values.nbytes + 64, np.uint8)
    copy = spare[-spare.ctypes.data % 64 :][: values.nbytes].view(values.dtype)
    copy[:] = values
    return copy


def _tiled_layer(
    convolution: Convolution, weights: Array, offsets: Array, tables: Array, rule: int = 0, flip: int = 0, fill: int = 0
) -> Layer:
    window, shape, depthwise = convolution.window, convolution.output_shape, _is_depthwise(convolution)
    dtype = np.dtype(np.float32 if weights.dtype == np.float32 else np.uint8)
    staged = dtype if dtype == np.float32 else STAGED_CODE
    batch, height, width, depth = convolution.input_shape
    depth = shape[3] if depthwise else depth
    output_height, output_width = window.output
    if window.size == window.strides == (1, 1) and window.output == (height, width):
        # Pixels that need no neighbours are one tall column, which fills every tile whatever the image's size.
        batch, height, width = 1, batch * height * width, 1
        output_height, output_width = height, width
    staged_row = (window.before[1] + width + window.after[1]) * depth
    span = (window.size[0] - 1) * window.dilations[0] + 1
    band = _band_height(staged_row * staged.itemsize, span, window.strides[0], output_height, output_width)
    plan = Plan(
        height, width * depth, window.before[0], window.before[1] * depth, staged_row, window.strides[0], span, band,
        output_height, output_width, shape[3], depthwise, rule, flip,
    )  # fmt: skip
    starts = _grid((band, output_width), window.strides, staged_row, depth)
    starts = np.concatenate([starts, np.zeros(ROWS, np.int64)])
    taps = _grid(window.size, window.dilations, staged_row, depth)
    if not depthwise:
        length = _run_length(convolution)
        taps = np.add.outer(taps[:: length // depth], np.arange(0, length, 4 // staged.itemsize)).ravel()
    constants = np.array(plan, np.int64), starts, taps, weights, offsets, tables, np.full(1, fill, staged)
    rows, repeats = batch * output_height, depth != convolution.input_shape[3]
    steps = math.prod(shape[:3]) * math.ceil(shape[3] / LANES) * (len(taps) + 10)
    threads, kernel = min(convolution.threads, steps // _STEPS_WORTH_A_THREAD), convolve_rows.load()
    everything = *constants, 0, rows

    def run(image: Array) -> Array:
        result = np.empty(shape, dtype)
        if repeats:
            image = repeat_channels(image, depth)
        if threads > 1:
            share(partial(kernel, image, result, *constants), rows, threads)
        else:
            kernel(image, result, *everything)
        return result

    return run


def _band_height(row_bytes: int, span: int, stride: int, output_height: int, output_width: int) -> int:
    """Enough rows to fill whole tiles and to outweigh those that two bands both stage."""
    wanted = max(_BAND_BYTES // max(row_bytes * stride, 1), 2 * (span - 1) // stride, 1)
    whole_tiles = ROWS // math.gcd(ROWS, output_width)
    return min(math.ceil(wanted / whole_tiles) * whole_tiles, output_height)


def _grid(counts: tuple[int, int], steps: tuple[int, int], row_length: int, depth: int) -> Array:
    """The offsets of a grid of pixels in a staged band."""
    rows, columns = (np.arange(count, dtype=np.int64) * step for count, step in zip(counts, steps, strict=True))
    return np.add.outer(rows * row_length, columns * depth).ravel()
