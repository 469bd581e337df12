"""The ops with which exporters spell out sizes, on constants. ONNX's own evaluator takes long to import and to call."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ruyi.engine.graph import Array

SINCE_OPSET = 7
"""Before it, arithmetic had other rules for broadcasting."""

_Attributes = Mapping[str, Any]


def _divide(_: _Attributes, left: Array, right: Array) -> Any:
    return left / right if left.dtype.kind == "f" else (left - np.fmod(left, right)) // right


def _expand(_: _Attributes, values: Array, shape: Array) -> Array:
    return np.broadcast_to(values, np.broadcast_shapes(values.shape, tuple(shape))).copy()


def _reshape(attrs: _Attributes, values: Array, shape: Array) -> Array:
    if attrs.get("allowzero"):
        return values.reshape(shape)
    return values.reshape([length or values.shape[axis] for axis, length in enumerate(shape)])


def _unsqueeze(attrs: _Attributes, values: Array, axes: Array | None = None) -> Array:
    return np.expand_dims(values, tuple(attrs["axes"] if axes is None else axes.reshape(-1)))


SHAPE_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "Add": lambda _, left, right: left + right,
    "Concat": lambda attrs, *parts: np.concatenate([np.atleast_1d(part) for part in parts], attrs["axis"]),
    "Div": _divide,
    "Expand": _expand,
    "Gather": lambda attrs, values, indices: values.take(indices, attrs.get("axis", 0)),
    "Mul": lambda _, left, right: left * right,
    "Reshape": _reshape,
    "Sub": lambda _, left, right: left - right,
    "Transpose": lambda attrs, values: values.transpose(attrs.get("perm")),
    "Unsqueeze": _unsqueeze,
}
