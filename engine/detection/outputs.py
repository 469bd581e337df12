"""A model's outputs seen as tables with one row for each box, in a way that can be followed back to the tensor."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ruyi.engine.graph import Array, Graph, Shape, Tensor
from ruyi.engine.interpreter.trace import Blob

Size = tuple[int, int]
"""Width and height."""

_MOST_STEPS_BACK = 8
_CONVOLUTIONS = frozenset({"CONV_2D", "DEPTHWISE_CONV_2D"})


@dataclass(frozen=True)
class Level:
    """One feature map's boxes, which are consecutive rows."""

    rows: int
    columns: int
    anchors: int = 1
    anchor_major: bool = False
    """All cells of one anchor come before those of the next; otherwise a cell's anchors are together."""

    @classmethod
    def at_stride(cls, size: Size, stride: float, anchors: int = 1, *, anchor_major: bool = False) -> "Level":
        return cls(math.ceil(size[1] / stride), math.ceil(size[0] / stride), anchors, anchor_major)

    @property
    def count(self) -> int:
        return self.rows * self.columns * self.anchors

    def places(self) -> Array:
        """Each box's (column, row, anchor). Read-only."""
        return _places(self)

    def cells(self) -> Array:
        return self.places()[:, :2]


@lru_cache(maxsize=16)
def _places(level: Level) -> Array:
    if level.anchor_major:
        places = np.indices((level.anchors, level.rows, level.columns)).reshape(3, -1)[::-1].T
    else:
        places = np.indices((level.rows, level.columns, level.anchors)).reshape(3, -1)[[1, 0, 2]].T
    places.flags.writeable = False
    return places


def box_count(levels: Sequence[Level]) -> int:
    return sum(level.count for level in levels)


@dataclass(frozen=True, eq=False)
class Table:
    blob: Blob
    arrange: Callable[[Array], Array]
    """From any array of the blob's shape to rows x columns, only by moving values."""
    columns: tuple[str, ...] = ()
    """The names of the first columns."""
    first_class: int | None = None
    """The column of class 0, where the table holds class scores."""

    @classmethod
    def of_rows(cls, blob: Blob, count: int, columns: tuple[str, ...] = (), first_class: int | None = None) -> "Table":
        """`count` rows in the source's order, or as many columns."""
        shape = blob.shape
        across = len(shape) > 1 and shape[-1] == count and shape[-2] != count

        def arrange(array: Array) -> Array:
            source = blob.tensor.to_source(array)
            return source.reshape(-1, count).T if across else source.reshape(count, -1)

        return cls(blob, arrange, columns, first_class)

    @classmethod
    def of_map(
        cls, blob: Blob, size: Size, anchors: int, columns: tuple[str, ...] = (), first_class: int | None = None
    ) -> "Table":
        """A feature map whose channels are anchor after anchor."""
        rows, across, channels = map_shape(blob.tensor, size, blob.array.shape)
        if channels % anchors:
            raise ValueError(f"the {channels} channels of '{blob.name}' do not divide among {anchors} anchors")
        count = rows * across * anchors
        return cls(blob, lambda array: as_map(array, blob.tensor, size).reshape(count, -1), columns, first_class)

    @property
    def values(self) -> Array:
        return self.arrange(self.blob.values)


def _is_planar(tensor: Tensor, shape: Shape, size: Size) -> bool:
    """After a reshape, or from PyTorch, a map may have its channels first. Its grid has the input's proportions."""

    def misfit(rows: int, columns: int) -> float:
        return abs(math.log(max(rows, 1) * size[0] / (max(columns, 1) * size[1])))

    return tensor.source_axes is None and misfit(*shape[2:]) + 0.02 < misfit(*shape[1:3])


class MapShape(NamedTuple):
    rows: int
    columns: int
    channels: int


def map_shape(tensor: Tensor, size: Size, shape: Shape | None = None) -> MapShape:
    shape = tensor.shape if shape is None else shape
    if len(shape) != 4:
        raise ValueError(f"'{tensor.name}' is not a feature map")
    return MapShape(shape[2], shape[3], shape[1]) if _is_planar(tensor, shape, size) else MapShape(*shape[1:])


def as_map(array: Array, tensor: Tensor, size: Size) -> Array:
    """The first image's rows x columns x channels."""
    return np.asarray(array[0].transpose(1, 2, 0) if _is_planar(tensor, array.shape, size) else array[0])


def row_shape(shape: Shape) -> tuple[int, int]:
    """The rows and columns of a list of boxes, which is longer than it is wide."""
    lengths = [length for length in shape if length != 1] or [1]
    if len(lengths) > 2:
        raise ValueError("an output is not a list of boxes")
    return max(lengths), min(lengths) if lengths[1:] else 1


def levels_behind(graph: Graph, tensor: int, count: int) -> tuple[Level, ...]:
    """The feature maps that were flattened and joined into `count` rows; nothing if the graph does not show them."""
    join = _step_back(graph, tensor, frozenset({"CONCATENATION"}))
    parts = (tensor,) if join is None else graph.nodes[join].inputs
    heads = [_step_back(graph, part, _CONVOLUTIONS) for part in parts]
    shapes = [graph.tensors[graph.nodes[head].outputs[0]].shape for head in heads if head is not None]
    width = sum(math.prod(shape[1:]) for shape in shapes) // max(count, 1)
    if len(shapes) != len(parts) or not width or any(len(shape) != 4 or shape[3] % width for shape in shapes):
        return ()
    levels = tuple(Level(shape[1], shape[2], shape[3] // width) for shape in shapes)
    return levels if box_count(levels) == count else ()


def column_groups(graph: Graph, tensor: int, count: int) -> tuple[int, ...]:
    """The tensors that were joined side by side into `count` rows, boxes first; nothing if the graph does not tell."""
    join = _step_back(graph, tensor, frozenset({"CONCATENATION"}))
    parts = () if join is None else graph.nodes[join].inputs
    sizes = [graph.tensors[part].size for part in parts]
    whole = sum(sizes) == graph.tensors[tensor].size and not any(size % count for size in sizes)
    return parts if whole and sizes[:1] == [4 * count] else ()


def _step_back(graph: Graph, tensor: int, ops: frozenset[str]) -> int | None:
    for _ in range(_MOST_STEPS_BACK):
        node = graph.producers.get(tensor)
        if node is None or graph.nodes[node].op in ops:
            return node
        sources = graph.activation_inputs(graph.nodes[node])
        if len(sources) != 1 or graph.nodes[node].op in _CONVOLUTIONS:
            return None
        tensor = sources[0]
    return None
