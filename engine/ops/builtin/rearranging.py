"""Ops that put the same values in another order."""

import math
from collections.abc import Sequence

import numpy as np

from ruyi.engine.graph import Array, Shape, format_shape
from ruyi.engine.ops.context import Kernel, OpContext, require, require_shape
from ruyi.engine.ops.operands import check_indices, checked_axis, planned, zero_code
from ruyi.engine.ops.registry import op

_Margins = list[tuple[int, int]]


@op("TRANSPOSE")
def transpose(context: OpContext) -> Kernel:
    rank = len(context.input(0).shape)

    def checked(order: list[int]) -> list[int]:
        axes = [checked_axis(axis, rank) for axis in order]
        require(sorted(axes) == list(range(rank)), f"{order} is not an order of {rank} axes")
        return axes

    plan = planned(context, [1], checked)
    return lambda *inputs: inputs[0].transpose(plan(inputs))


@op("REVERSE_V2")
def reverse(context: OpContext) -> Kernel:
    rank = len(context.input(0).shape)
    plan = planned(context, [1], lambda axes: tuple(checked_axis(axis, rank) for axis in axes))
    return lambda *inputs: np.flip(inputs[0], plan(inputs))


@op("REVERSE_SEQUENCE")
def reverse_sequence(context: OpContext) -> Kernel:
    shape = context.input(0).shape
    axes = [checked_axis(context.attrs.get(name, 0), len(shape)) for name in ("batch_dim", "seq_dim")]
    require(axes[0] != axes[1], "its batch and sequence axes must differ")
    require(context.input(1, 1).size == shape[axes[0]], "it needs one length for each sequence")

    def kernel(values: Array, lengths: Array) -> Array:
        check_indices(lengths, shape[axes[1]] + 1)
        result = values.copy()
        for sequence, length in zip(np.moveaxis(result, axes, (0, 1)), lengths, strict=True):
            sequence[:length] = sequence[:length][::-1]
        return result

    return kernel


@op("DEPTH_TO_SPACE")
def depth_to_space(context: OpContext) -> Kernel:
    batch, rows, columns, depth = context.input(0, 4).shape
    block = context.attrs.get("block_size", 1)
    require(block > 0 and depth % block**2 == 0, f"{depth} channels do not make blocks of {block}x{block}")
    blocks = (batch, rows, columns, block, block * depth // block**2)
    shape = (batch, rows * block, columns * block, depth // block**2)
    return lambda values: values.reshape(blocks).swapaxes(2, 3).reshape(shape)


@op("SPACE_TO_DEPTH")
def space_to_depth(context: OpContext) -> Kernel:
    batch, rows, columns, depth = context.input(0, 4).shape
    block = context.attrs.get("block_size", 1)
    require(block > 0 and rows % block == columns % block == 0, f"{rows}x{columns} does not make blocks of {block}")
    blocks = (batch, rows // block, block, columns // block, block * depth)
    shape = (batch, rows // block, columns // block, depth * block**2)
    return lambda values: values.reshape(blocks).swapaxes(2, 3).reshape(shape)


def _margins(numbers: Sequence[int], axes: int) -> _Margins:
    require(len(numbers) == 2 * axes and min(numbers, default=0) >= 0, f"it needs {axes} pairs of margins from 0 up")
    return list(zip(numbers[::2], numbers[1::2], strict=True))


def _padded_shape(shape: Shape, margins: _Margins) -> Shape:
    padded = tuple(length + sum(margin) for length, margin in zip(shape, margins, strict=True))
    require_shape(padded)
    return padded


def _block_margins(shape: Shape, block: list[int], numbers: list[int]) -> _Margins:
    """A pair for every axis, from those of the axes that follow the batch."""
    require(0 < len(block) < len(shape) and min(block) > 0, f"its block {block} does not fit {format_shape(shape)}")
    return [(0, 0), *_margins(numbers, len(block)), *[(0, 0)] * (len(shape) - len(block) - 1)]


@op("SPACE_TO_BATCH_ND")
def space_to_batch(context: OpContext) -> Kernel:
    shape = context.input(0).shape
    # TFLite Micro pads with the integer 0, whatever the zero point.
    zero = 0 if context.profile.micro and context.output.dtype == np.int8 else zero_code(context.output)

    def checked(block: list[int], numbers: list[int]) -> tuple[list[int], _Margins]:
        margins = _block_margins(shape, block, numbers)
        padded = _padded_shape(shape, margins)
        whole = all(length % size == 0 for length, size in zip(padded[1:], block, strict=False))
        require(whole, f"{format_shape(padded)} does not make blocks of {format_shape(block)}")
        return block, margins

    plan = planned(context, [1, 2], checked)

    def kernel(*inputs: Array) -> Array:
        block, margins = plan(inputs)
        padded = np.pad(inputs[0], margins, constant_values=zero)
        return np.concatenate([padded[phase] for phase in _phases(block)])

    return kernel


@op("BATCH_TO_SPACE_ND")
def batch_to_space(context: OpContext) -> Kernel:
    shape = context.input(0).shape

    def checked(block: list[int], numbers: list[int]) -> tuple[list[int], Shape, tuple[slice, ...]]:
        crops, count = _block_margins(shape, block, numbers), math.prod(block)
        require(shape[0] and shape[0] % count == 0, f"a batch of {shape[0]} does not make blocks of {count}")
        grown = (length * size for length, size in zip(shape[1:], block, strict=False))
        whole = (shape[0] // count, *grown, *shape[len(block) + 1 :])
        kept = tuple(slice(before, length - after) for length, (before, after) in zip(whole, crops, strict=True))
        require(all(part.start <= part.stop for part in kept), f"it crops more than {format_shape(whole)}")
        return block, whole, kept

    plan = planned(context, [1, 2], checked)

    def kernel(*inputs: Array) -> Array:
        block, whole, kept = plan(inputs)
        result = np.empty(whole, inputs[0].dtype)
        for phase, part in zip(_phases(block), np.split(inputs[0], math.prod(block)), strict=True):
            result[phase] = part
        return result[kept]

    return kernel


def _phases(block: list[int]) -> list[tuple[slice, ...]]:
    """For each place in a block, the index that picks it from every block."""
    return [
        (slice(None), *(slice(start, None, size) for start, size in zip(place, block, strict=True)))
        for place in np.ndindex(*block)
    ]


@op("MIRROR_PAD")
def mirror_pad(context: OpContext) -> Kernel:
    shape, mode = context.input(0).shape, context.attrs.get("mode", "REFLECT")
    require(mode in {"REFLECT", "SYMMETRIC"}, f"its mode {mode} is not known")

    def checked(numbers: list[int]) -> _Margins:
        margins = _margins(numbers, len(shape))
        _padded_shape(shape, margins)
        return margins

    plan = planned(context, [1], checked)
    return lambda *inputs: np.pad(inputs[0], plan(inputs), "reflect" if mode == "REFLECT" else "symmetric")
