"""Keeping one copy of a large file's weights in memory: the graph's."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from ruyi.engine.formats.onnx.file import read_tensor, stored_type, text
from ruyi.engine.graph import NCHW, Array, Graph
from ruyi.engine.interpreter.store import Loader, SpillFile
from ruyi.engine.support.errors import skipping

_LARGE_FILE = 16 * 2**20
_LARGE_TENSOR, _GLANCE = 2**12, 64
_ORDERS = (0,), (0, 1), (1, 0), (0, 1, 2), (0, 1, 2, 3), NCHW


@dataclass(frozen=True, eq=False)
class StoredModel:
    outline: onnx.ModelProto
    """Never changed. The initializers that have loaders lack their values."""
    path: Path
    loaders: Mapping[str, Loader] = field(default_factory=dict)

    @classmethod
    def spilled(cls, file: onnx.ModelProto, path: Path) -> "StoredModel":
        """Large initializers move out of `file` into a temporary one, as far as that has room."""
        large = [one for one in file.graph.initializer if math.prod(one.dims) > _LARGE_TENSOR]
        large = [one for one in large if one.HasField("raw_data")]
        names, loaders = {text(one.name) for one in file.graph.initializer}, {}
        if sum(math.prod(one.dims) for one in large) * 4 < _LARGE_FILE or len(names) < len(file.graph.initializer):
            return cls(file, path)
        with skipping("moving weights to a temporary file", OSError):
            spill = SpillFile()
            for tensor in large:
                if (values := read_tensor(tensor, path)).dtype == stored_type(tensor.data_type):
                    loaders[text(tensor.name)] = spill.add(values)
                    tensor.ClearField("raw_data")
        # A message frees its memory only as a whole.
        return cls(onnx.ModelProto.FromString(file.SerializeToString()), path, loaders)

    def whole(self) -> onnx.ModelProto:
        """Not to be changed."""
        if not self.loaders:
            return self.outline
        file: onnx.ModelProto = onnx.ModelProto.FromString(self.outline.SerializeToString())
        for tensor in file.graph.initializer:
            if load := self.loaders.get(text(tensor.name)):
                tensor.raw_data = load().tobytes()
        return file

    def sharing_with(self, graph: Graph) -> dict[str, Loader]:
        """Loaders that give views of the graph's arrays where they can, so that a graph read with them shares those."""
        by_size, loaders = defaultdict[int, list[Array]](list), dict(self.loaders)
        for tensor in graph.tensors:
            if tensor.data is not None and tensor.size > _LARGE_TENSOR:
                by_size[tensor.size].append(tensor.data)
        for stored in self.outline.graph.initializer:
            if choices := by_size.get(math.prod(stored.dims)):
                load = self.loaders.get(text(stored.name))
                wanted = load() if load else read_tensor(stored, self.path)
                views = (data.transpose(order) for data in choices for order in _ORDERS if len(order) == data.ndim)
                alike = (view for view in views if (view.shape, view.dtype) == (wanted.shape, wanted.dtype))
                likely = (view for view in alike if np.array_equal(view.flat[:_GLANCE], wanted.flat[:_GLANCE]))
                if (view := next((view for view in likely if np.array_equal(view, wanted)), None)) is not None:
                    loaders[text(stored.name)] = view.view
        return loaders

    def __reduce__(self) -> tuple[Any, ...]:
        return StoredModel, (self.whole(), self.path)
