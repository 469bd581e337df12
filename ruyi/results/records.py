"""Values as JSON has them."""

import json
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ruyi.engine.graph import Graph, Tensor
from ruyi.engine.support.errors import Problem

EXACT_DB = 300.0
"""JSON has no infinity, so this is the SQNR of equal tensors."""


@dataclass(frozen=True)
class Rows:
    """A table that is made a row at a time, since thousands of classes make a confusion matrix of gigabytes."""

    make: Callable[[], Iterator[list[int]]]


def json_pieces(value: Any, key: str = "") -> Iterator[str]:
    """`json.dumps(plain(value))`, without ever holding all of it."""
    if isinstance(value, Rows):
        yield "["
        yield from (", " * bool(place) + json.dumps(row) for place, row in enumerate(value.make()))
        yield "]"
    elif isinstance(value, Mapping):
        yield "{"
        for place, (name, entry) in enumerate(value.items()):
            yield f"{', ' * bool(place)}{json.dumps(str(name))}: "
            yield from json_pieces(entry, str(name))
        yield "}"
    elif isinstance(value, list) and value and isinstance(value[0], Mapping):
        for place, entry in enumerate(value):
            yield ", " if place else "["
            yield from json_pieces(entry, key)
        yield "]"
    else:
        yield json.dumps(plain(value, key), allow_nan=False)


def plain(value: Any, key: str = "") -> Any:
    if isinstance(value, Rows):
        return list(value.make())
    if isinstance(value, Mapping):
        return {name: plain(entry, str(name)) for name, entry in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist() if value.dtype.kind != "f" or np.isfinite(value).all() else plain(value.tolist(), key)
    if isinstance(value, list | tuple):
        return [plain(entry, key) for entry in value]
    if isinstance(value, float) and not math.isfinite(value):
        return math.copysign(EXACT_DB, value) if key.endswith("_db") and not math.isnan(value) else None
    return str(value) if isinstance(value, Path | str) else value


def tensor_record(tensor: Tensor) -> dict[str, Any]:
    record = {"name": tensor.name, "shape": tensor.source_shape, "dtype": tensor.type_name}
    if (quantization := tensor.quantization) is not None and not quantization.per_channel:
        return {**record, "scale": quantization.scale, "zero_point": quantization.zero_point}
    return record


def problem_record(problem: Problem, graph: Graph | None = None) -> dict[str, Any]:
    known = graph is not None and problem.node is not None and problem.node < len(graph.nodes)
    return {
        "severity": problem.severity,
        "cause": problem.cause or None,
        "message": problem.message,
        "hint": problem.hint,
        "file": problem.path,
        "line": problem.line,
        "layer": graph.nodes[problem.node].name if known and graph and problem.node is not None else None,
    }
