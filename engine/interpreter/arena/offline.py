"""The `OfflineMemoryAllocation` entry: a plan that a model carries with it."""

from collections.abc import Mapping

import numpy as np

from ruyi.engine.graph import Model
from ruyi.engine.support.errors import Problem, RuyiError

ENTRY = "OfflineMemoryAllocation"
_AT_RUN_TIME = -1
_HEADER_WORDS = 3

TensorKey = tuple[int, int]
"""A graph's index, and a tensor's index in it."""


def _keys(model: Model) -> list[TensorKey]:
    return [(number, index) for number, graph in enumerate(model.graphs) for index in range(len(graph.tensors))]


def read_offline_plan(model: Model) -> dict[TensorKey, int]:
    """The offsets that the file fixes; none where it has no plan."""
    if ENTRY not in model.metadata:
        return {}
    raw, keys = model.metadata[ENTRY], _keys(model)
    words = np.frombuffer(raw, "<i4", len(raw) // 4).tolist()
    offsets = words[_HEADER_WORDS:][: len(keys)]
    if len(words) >= _HEADER_WORDS and words[2] != len(keys):
        fault = f"is for {words[2]} tensors, but the model has {len(keys)}"
    elif len(offsets) < len(keys):
        fault = "is cut off"
    elif min(offsets, default=0) < _AT_RUN_TIME:
        fault = f"holds the offset {min(offsets)}"
    else:
        return {key: offset for key, offset in zip(keys, offsets, strict=True) if offset != _AT_RUN_TIME}
    cause, hint = f"its offline memory plan {fault}", "Write a new one with `ruyi export plan`."
    raise RuyiError(cause, hint, model.path, problems=[Problem("error", cause, hint, model.path, cause="arena-size")])


def offline_entry(model: Model, offsets: Mapping[TensorKey, int]) -> bytes:
    table = [offsets.get(key, _AT_RUN_TIME) for key in _keys(model)]
    if max(table, default=0) >= 2**31:
        raise RuyiError("its arena is past the 2 GiB that a plan can address", "Use a smaller input.", model.path)
    return np.array([1, len(model.graphs), len(table), *table], "<i4").tobytes()
