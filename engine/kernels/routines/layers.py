"""The tuned counterparts of the layers in `kernels/layer.py`. Each gives None where it has nothing better."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from typing import Any
from weakref import WeakValueDictionary, finalize

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.graph.windows import Window
from ruyi.engine.kernels.layer import Codes, Convolution
from ruyi.engine.kernels.native.plan import Form, Plan
from ruyi.engine.kernels.native.routine import Address, address_of, aligned
from ruyi.engine.kernels.rounding import Rounding
from ruyi.engine.kernels.routines.convolution import Operands, Target, Tiling, add_convolution, is_pointwise
from ruyi.engine.kernels.routines.copies import View, add_copy
from ruyi.engine.kernels.routines.dynamic_range import quantize_images
from ruyi.engine.kernels.routines.rescaling import scaling, suits_vectors
from ruyi.engine.kernels.routines.sixteen_bit import LARGEST_HALF, join_halves, q15_table, split_halves
from ruyi.engine.kernels.routines.tiled import Bounds, DynamicRange
from ruyi.engine.kernels.routines.tiles import byte_type, tile_costs

_FLOAT, _INT16 = np.dtype(np.float32), np.dtype(np.int16)
_MOST_PHASES = 256
_IN_USE: WeakValueDictionary[Hashable, Array] = WeakValueDictionary()


def tuned_float_layer(convolution: Convolution, bounds: tuple[float, float]) -> Plan | None:
    def operands(tiling: Tiling, _: Target) -> Operands:
        return Operands(_float_panels(tiling), convolution.bias, Bounds(*map(float, bounds)))

    plan, image, result = _new_plan(convolution, _FLOAT, _FLOAT)
    return _with_layer(plan, convolution, image, result, _FLOAT, operands)


def tuned_quantized_layer(convolution: Convolution, codes: Codes) -> Plan | None:
    to_codes = codes.requantization
    if to_codes.rule is Rounding.Q15 and codes.wide and codes.input_type == codes.output_type == np.int16:
        return _sixteen_bit_layer(convolution, codes)
    if codes.input_type.itemsize > 1 or not suits_vectors(to_codes, codes.output_type):
        return None

    def operands(tiling: Tiling, _: Target) -> Operands:
        finish = scaling(to_codes, tiling.lanes)
        filters, zero_point = tiling.convolution.filters, codes.input_zero_point
        if tiling.staged == np.int16:
            return Operands(_panels(tiling), convolution.bias, finish, zero_point, -zero_point)
        shift = np.iinfo(tiling.staged).min - np.iinfo(codes.input_type).min
        bias = convolution.bias - (zero_point + shift) * filters.sum(axis=(1, 2, 3), dtype=np.int64)
        return _with_byte_weights(tiling, Operands(np.empty(0), bias, finish, zero_point, shift))

    plan, image, result = _new_plan(convolution, codes.input_type, codes.output_type)
    return _with_layer(plan, convolution, image, result, byte_type() or _INT16, operands)


def tuned_dynamic_range_layer(
    convolution: Convolution, filter_scales: Array, bounds: tuple[float, float], asymmetric: bool
) -> Plan | None:
    if not _fits_int32(convolution, 255):
        return None
    plan, image, result = _new_plan(convolution, _FLOAT, _FLOAT)
    batch, size = convolution.input_shape[0], int(np.prod(convolution.input_shape[1:]))
    steps, scales = plan.scratch(batch * size, _INT16), plan.scratch(batch, _FLOAT)
    plan.add(quantize_images(image, steps, scales, batch, size, asymmetric=asymmetric))

    def operands(tiling: Tiling, target: Target) -> Operands | None:
        by_pixel = batch > 1 and is_pointwise(tiling, target)
        if by_pixel and size != convolution.input_shape[3]:
            return None
        tables = (aligned(values[tiling.lanes]) for values in (filter_scales, convolution.bias))
        finish = DynamicRange(next(tables), next(tables), scales, int(by_pixel), Bounds(*map(float, bounds)))
        return Operands(_panels(tiling), np.zeros_like(convolution.bias), finish)

    return _with_layer(plan, convolution, steps, result, _INT16, operands)


def _sixteen_bit_layer(convolution: Convolution, codes: Codes) -> Plan | None:
    """The high and the low bytes are convolved apart, which keeps each sum within 32 bits."""
    if not _fits_int32(convolution, LARGEST_HALF):
        return None
    plan, image, result = _new_plan(convolution, _INT16, _INT16)
    size, channels = int(np.prod(convolution.input_shape)), len(convolution.filters)
    pixels, to_codes = int(np.prod(convolution.output_shape[:3])), codes.requantization
    halves, sums = plan.scratch(2 * size, _INT16), plan.scratch(2 * pixels * channels, np.int32)
    plan.add(split_halves(image, halves, size, codes.input_zero_point))
    both = replace(convolution, input_shape=(2 * convolution.input_shape[0], *convolution.input_shape[1:]))
    zeros = np.zeros(channels, np.int32)
    if not _with_layer(plan, both, halves, sums, _INT16, lambda tiling, _: Operands(_panels(tiling), zeros, None)):
        return None
    table = q15_table(convolution.bias, to_codes.real)
    return plan.add(
        join_halves(sums, result, pixels, channels, table, to_codes.zero_point, to_codes.low, to_codes.high)
    )


def _new_plan(convolution: Convolution, source: np.dtype[Any], result: np.dtype[Any]) -> tuple[Plan, Address, Address]:
    plan = Plan()
    return plan, plan.input(0, Form(convolution.input_shape, source)), plan.output(convolution.output_shape, result)


def _fits_int32(convolution: Convolution, largest_input: int) -> bool:
    return bool(np.abs(convolution.filters).sum(axis=(1, 2, 3), dtype=np.int64).max() * largest_input < 2**31)


def _panels(tiling: Tiling) -> Array:
    return tiling.panels(tiling.pack(tiling.convolution.filters))


def _filters_key(convolution: Convolution) -> Hashable:
    filters = convolution.filters
    return address_of(filters), filters.shape, filters.strides, convolution.input_shape[3]


def _float_panels(tiling: Tiling) -> Array:
    """A model that runs at several input sizes packs its weights once."""
    key = _filters_key(tiling.convolution), tiling.tile.width
    if (panels := _IN_USE.get(key)) is None:
        panels = _IN_USE[key] = _panels(tiling)
        finalize(panels, id, tiling.convolution.filters)  # Holds them, so that no others come to have their address.
    return panels


def _packed_width(convolution: Convolution) -> int | None:
    key = _filters_key(convolution)
    return next((tile.width for tile in tile_costs() if (key, tile.width) in _IN_USE), None)


def _with_byte_weights(tiling: Tiling, operands: Operands) -> Operands:
    """Filters whose zero points have been taken off can reach 255, which a signed byte does not hold."""
    filters = tiling.convolution.filters
    highest, lowest = filters.max(axis=(1, 2, 3)), filters.min(axis=(1, 2, 3))
    offsets = np.maximum(highest - 127, 0) + np.minimum(lowest + 128, 0)
    if not offsets.any():
        return replace(operands, panels=_panels(tiling))
    if tiling.groups == 1:
        panels = tiling.panels(tiling.pack(filters - offsets[:, None, None, None]))
        return replace(operands, panels=panels, offsets=offsets)
    shares = []
    while filters.any():
        shares.append(filters.clip(-128, 127))
        filters = filters - shares[-1]
    return replace(operands, panels=tiling.panels(np.hstack(list(map(tiling.pack, shares)))), repeats=len(shares))


def _with_layer(
    plan: Plan, convolution: Convolution, image: Address, result: Address, staged: np.dtype[Any],
    operands_of: Callable[[Tiling, Target], Operands | None],
) -> Plan | None:  # fmt: skip
    *plane, depth = convolution.input_shape
    if 0 in plane or (convolution.transposed and not _has_phases(convolution)):
        return None
    channels = len(convolution.filters)
    if convolution.filters.shape[3] == 1 and 1 < depth < channels:  # Depthwise, with several filters to a channel.
        shape, repeated = (
            (int(np.prod(plane)) * depth, channels // depth),
            plan.scratch(int(np.prod(plane)) * channels, image.dtype),
        )
        add_copy(plan, shape, View(image, (1, 0)), View(repeated, (shape[1], 1)))
        image, convolution = repeated, replace(convolution, input_shape=(*plane, channels))
    whole = Target.whole(result, convolution.output_shape)
    for part, target in _phases(convolution, whole) if convolution.transposed else [(convolution, whole)]:
        tiling = Tiling(part, staged, _packed_width(part))
        if (operands := operands_of(tiling, target)) is None:
            return None
        add_convolution(plan, tiling, image, target, operands)
    return plan


def _has_phases(convolution: Convolution) -> bool:
    window = convolution.window
    return window.dilations == (1, 1) and window.strides[0] * window.strides[1] <= _MOST_PHASES


def _phases(convolution: Convolution, whole: Target) -> Iterator[tuple[Convolution, Target]]:
    """A transposed convolution as ordinary ones: one for each place in a stride's cell of the result."""
    window = convolution.window
    for phase in np.ndindex(*np.minimum(window.strides, window.output)):
        filters, before, after, output = convolution.filters, [], [], []
        for axis, first in enumerate(phase):
            stride, length = window.strides[axis], convolution.input_shape[axis + 1]
            last_seen, first_tap = divmod(first + window.before[axis], stride)
            taps = filters.take(range(first_tap, window.size[axis], stride)[::-1], axis + 1)
            # Zeros stand for taps that no filter has, and lead up to a first pixel that lies inside the image.
            zeros = max(last_seen + 1 - taps.shape[axis + 1], 0)
            filters = np.pad(taps, [(zeros * (other == axis + 1), 0) for other in range(4)])
            before.append(filters.shape[axis + 1] - 1 - last_seen)
            output.append(len(range(first, window.output[axis], stride)))
            after.append(max(last_seen + output[-1] - length, 0))
        size = filters.shape[1], filters.shape[2]
        seen = Window(size, (1, 1), (1, 1), (before[0], before[1]), (after[0], after[1]), (output[0], output[1]))
        place = whole.place + (phase[0] * whole.row_step + phase[1] * whole.pixel_step)
        steps = window.strides[1] * whole.pixel_step, window.strides[0] * whole.row_step, whole.image_step
        yield replace(convolution, window=seen, filters=filters, transposed=False), Target(place, *steps)
