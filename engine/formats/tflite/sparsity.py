"""Sparse constants: read as dense arrays, and written back as they were stored."""

import math
from dataclasses import dataclass
from typing import Any

import flatbuffers
import numpy as np
import tflite

from ruyi.engine.formats.tflite.schema import write_offsets, write_table
from ruyi.engine.graph import Array, Shape

_INDEX_TABLES = {1: "Int32Vector", 2: "Uint16Vector", 3: "Uint8Vector"}
_INDEX_TAGS = {"int32": 1, "uint16": 2, "uint8": 3}


@dataclass(frozen=True)
class Level:
    """One traversed dimension: dense, or compressed as in CSR when it has segments."""

    dense_size: int
    segments: Array | None = None
    indices: Array | None = None


@dataclass(frozen=True)
class Sparsity:
    traversal_order: tuple[int, ...]
    block_map: tuple[int, ...]
    levels: tuple[Level, ...]
    values: Array

    def densify(self, shape: Shape) -> Array:
        """Raises ValueError or IndexError where the description does not fit the shape or the values."""
        coordinates: list[Array] = []
        count = 1
        # Each entry of a level leads to a stored value or to a segment.
        most = max([self.values.size, *(level.segments.size for level in self.levels if level.segments is not None)])
        for level in self.levels:
            if level.segments is None or level.indices is None:
                if not 0 <= count * level.dense_size <= min(math.prod(shape), most):
                    raise ValueError("a sparse tensor has more entries than its shape or its values")
                repeats, own = np.full(count, level.dense_size), np.tile(np.arange(level.dense_size), count)
            else:
                repeats, own = np.diff(level.segments.astype(np.int64)), level.indices.astype(np.int64)
                if repeats.sum() != own.size:
                    raise ValueError("a sparse tensor's segments do not match its indices")
            coordinates = [np.repeat(coordinate, repeats) for coordinate in coordinates] + [own]
            count = own.size
        by_axis = dict(zip(self.traversal_order, coordinates, strict=True))
        for block, axis in enumerate(self.block_map, start=len(shape)):
            size = self.levels[self.traversal_order.index(block)].dense_size
            by_axis[axis] = by_axis[axis] * size + by_axis[block]
        dense = np.zeros(shape, self.values.dtype)
        dense[tuple(by_axis[axis] for axis in range(len(shape)))] = self.values
        return dense


def read_sparsity(table: Any, values: Array) -> Sparsity:
    levels = []
    for index in range(min(table.DimMetadataLength(), table.TraversalOrderLength())):
        level = table.DimMetadata(index)
        if level.Format() == tflite.DimensionType.DENSE:
            levels.append(Level(level.DenseSize()))
        else:
            segments = _read_indices(level.ArraySegmentsType(), level.ArraySegments())
            levels.append(Level(0, segments, _read_indices(level.ArrayIndicesType(), level.ArrayIndices())))
    block_map = () if table.BlockMapIsNone() else tuple(table.BlockMapAsNumpy().tolist())
    return Sparsity(tuple(table.TraversalOrderAsNumpy().tolist()), block_map, tuple(levels), values)


def write_sparsity(builder: flatbuffers.Builder, sparsity: Sparsity) -> int:
    levels = []
    for level in sparsity.levels:
        fields: dict[str, int] = {"DenseSize": level.dense_size}
        for name, array in (("ArraySegments", level.segments), ("ArrayIndices", level.indices)):
            if array is not None:
                tag = _INDEX_TAGS[array.dtype.name]
                vector = write_table(builder, _INDEX_TABLES[tag], Values=builder.CreateNumpyVector(array))
                fields |= {"Format": tflite.DimensionType.SPARSE_CSR, f"{name}Type": tag, name: vector}
        levels.append(write_table(builder, "DimensionMetadata", **fields))
    return write_table(
        builder,
        "SparsityParameters",
        TraversalOrder=builder.CreateNumpyVector(np.array(sparsity.traversal_order, np.int32)),
        BlockMap=builder.CreateNumpyVector(np.array(sparsity.block_map, np.int32)),
        DimMetadata=write_offsets(builder, levels),
    )


def _read_indices(tag: int, position: Any) -> Array:
    vector = getattr(tflite, _INDEX_TABLES[tag])()
    vector.Init(position.Bytes, position.Pos)
    return np.asarray(vector.ValuesAsNumpy())
