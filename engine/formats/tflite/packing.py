"""Weights of fewer than 8 bits, and weights with a scale for each block. The bindings are older than both."""

import math
from dataclasses import dataclass, replace
from typing import Any

import flatbuffers
import numpy as np
from flatbuffers import number_types

from ruyi.engine.graph import OMITTED, Array, Shape, Tensor
from ruyi.engine.graph.tensor import BLOCKS, Rounding

BLOCKWISE = 2
"""Its tag among the kinds of a quantization's details."""
_SCALES, _ZERO_POINTS, _BLOCK_SIZE, _BLOCK_SHAPE = range(4)


def unpack(stored: Array, count: int, bits: int, dtype: np.dtype[Any]) -> Array:
    """The first value is in the lowest bits."""
    raised = stored[: math.ceil(count * bits / 8), None] << np.arange(8 - bits, -1, -bits, dtype=np.uint8)
    return np.asarray(raised.view(dtype) >> (8 - bits)).reshape(-1)[:count]


def pack(values: Array, bits: int) -> bytes:
    padded = np.append(values, np.zeros(-values.size % (8 // bits), values.dtype)).view(np.uint8) % 2**bits
    placed = padded.reshape(-1, 8 // bits) << np.arange(0, 8, bits, dtype=np.uint8)
    return bytes(np.bitwise_or.reduce(placed, axis=1).tobytes())


@dataclass(frozen=True, eq=False)
class Blocks:
    """How the file has a tensor that the engine holds as its real values."""

    integers: Tensor
    scales: Tensor
    zero_points: Tensor | None
    size: int
    """Along the last axis. The older form has only this."""
    shape: Shape


def read_blocks(details: Any, tensor: Tensor, tensors: tuple[Tensor, ...]) -> Tensor:
    """Raises ValueError where the parts do not fit."""
    scales, zero_points, size = (
        details.GetSlot(4 + 2 * field, 0, number_types.Int32Flags) for field in (_SCALES, _ZERO_POINTS, _BLOCK_SIZE)
    )
    offset = details.Offset(4 + 2 * _BLOCK_SHAPE)
    shape = tuple(details.GetVectorAsNumpy(number_types.Int32Flags, offset).tolist()) if offset else ()
    # The older form has no zero points, and its writers often leave that field at 0.
    blocks = Blocks(tensor, tensors[scales], tensors[zero_points] if shape and zero_points >= 0 else None, size, shape)
    block = shape or (*[1] * (len(tensor.shape) - 1), size)
    if tensor.data is None or scales < 0 or len(block) != len(tensor.shape) or min(block) < 1:
        raise ValueError(block)
    real = tensor.data.astype(np.float32)
    with np.errstate(all="ignore"):
        if blocks.zero_points is not None:
            real -= _spread(blocks.zero_points, block, tensor.shape)
        real *= (steps := _spread(blocks.scales, block, tensor.shape))
        rounding = Rounding(tensor.bits, float(np.square(steps, dtype=np.float64).sum()) / max(steps.size, 1))
    storage, extras = tensor.type_name.upper(), {BLOCKS: blocks}
    return replace(tensor.with_data(real), storage=storage, extras=extras, rounding=rounding)


def _spread(parameters: Tensor, block: Shape, shape: Shape) -> Array:
    """One value for each block, to one for each weight. The last block of an axis may be short."""
    if (values := parameters.data) is None:
        raise ValueError(parameters.name)
    if parameters.storage == "BFLOAT16":
        values = (values.astype(np.uint32) << 16).view(np.float32)
    grid = tuple(math.ceil(length / step) for length, step in zip(shape, block, strict=True))
    values = values.reshape(grid) if values.size == math.prod(grid) else np.broadcast_to(values, grid)
    places = np.ix_(*(np.arange(length) // step for length, step in zip(shape, block, strict=True)))
    return np.asarray(values.astype(np.float32)[places])


def with_block_parameters(tensors: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    """As the file has them. No op reads the scales, so a pass may have dropped them."""
    blocks = [tensor.extras[BLOCKS] for tensor in tensors if tensor.is_blockwise]
    present = {id(tensor.data) for tensor in tensors}
    parts = {id(part.data): part for one in blocks for part in (one.scales, one.zero_points) if part is not None}
    return (*tensors, *(part for key, part in parts.items() if key not in present))


def write_blocks(builder: flatbuffers.Builder, blocks: Blocks, tensors: tuple[Tensor, ...]) -> int:
    def place(part: Tensor | None) -> int:
        return OMITTED if part is None else next(at for at, tensor in enumerate(tensors) if tensor.data is part.data)

    shape = builder.CreateNumpyVector(np.array(blocks.shape, np.int32)) if blocks.shape else 0
    builder.StartObject(4)
    builder.PrependInt32Slot(_SCALES, place(blocks.scales), 0)
    builder.PrependInt32Slot(_ZERO_POINTS, place(blocks.zero_points), 0)
    builder.PrependInt32Slot(_BLOCK_SIZE, blocks.size, 0)
    builder.PrependUOffsetTRelativeSlot(_BLOCK_SHAPE, shape, 0)
    return int(builder.EndObject())
