"""Blobs by tensor, whether they come from a run or from a board."""

import difflib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from ruyi.engine.graph import Array, Graph, Shape, Tensor, format_shape


@dataclass(frozen=True, eq=False, repr=False)
class Blob:
    """A tensor's value."""

    tensor: Tensor
    array: Array
    """As stored, in the engine's channels-last layout."""

    @property
    def name(self) -> str:
        return self.tensor.name

    @property
    def shape(self) -> Shape:
        return self.tensor.to_source(self.array).shape

    @property
    def raw(self) -> Array:
        """As stored, in the source's layout. Read-only."""
        return _read_only(self.tensor.to_source(self.array))

    @property
    def real(self) -> NDArray[np.float32]:
        """Dequantized, in the source's layout. Read-only."""
        return _read_only(self.tensor.to_source(self.values))

    @property
    def values(self) -> NDArray[np.float32]:
        """Dequantized, in the engine's layout."""
        return self.tensor.to_real(self.array)

    def __repr__(self) -> str:
        return f"<Blob {self.name}: {format_shape(self.shape)} {self.tensor.type_name}>"


def _read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


class Trace(Mapping[str | int, Blob]):
    """Finds a blob by tensor name, tensor index or Caffe layer name. Iterating gives the names."""

    def __init__(self, graph: Graph, arrays: Mapping[int, Array]) -> None:
        self.graph = graph
        self.arrays = arrays
        """By tensor index, in the engine's layout."""

    @property
    def inputs(self) -> list[Blob]:
        return [self[index] for index in self.graph.inputs]

    @property
    def outputs(self) -> list[Blob]:
        return [self[index] for index in self.graph.outputs]

    def __getitem__(self, key: str | int) -> Blob:
        index = self._index(key)
        if index is None:
            close = difflib.get_close_matches(str(key), list(self.graph.names), n=3)
            raise KeyError(f"there is no tensor {key!r}" + (f"; close names are {close}" if close else ""))
        if index not in self.arrays:
            raise KeyError(f"tensor {self.graph.tensors[index].name!r} has not been computed")
        return Blob(self.graph.tensors[index], self.arrays[index])

    def __contains__(self, key: object) -> bool:
        return self._index(key) in self.arrays

    def __iter__(self) -> Iterator[str]:
        tensors = self.graph.tensors
        return iter(dict.fromkeys(tensors[index].name for index in self.arrays if not tensors[index].internal))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return f"<Trace of {len(self)} tensors>"

    def _index(self, key: object) -> int | None:
        if isinstance(key, (int, Integral)):
            return int(key) if 0 <= int(key) < len(self.graph.tensors) else None
        return self.graph.names.get(key) if isinstance(key, str) else None


class ProbedTrace(Trace):
    """From a board that printed checksums."""

    is_unrepeatable = False
    """A later run on the same input gave other values."""

    def __init__(self, graph: Graph, arrays: Mapping[int, Array], unequal: Mapping[int, str], on_noise: bool) -> None:
        super().__init__(graph, arrays)
        self.on_noise = on_noise
        """Its input is the known-answer test's own, and none of the user's samples."""
        self.unequal = unequal
        """By tensor, where the board's layer is known to give other values but not which: a clause that says so."""
