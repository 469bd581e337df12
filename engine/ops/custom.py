"""Turning a user's plain function into an op."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from ruyi.engine.graph import Array, Tensor, format_shape
from ruyi.engine.ops.context import Kernel, OpContext
from ruyi.engine.support.errors import Problem, RuyiError


def prepare_custom(function: Callable[..., Any], context: OpContext) -> Kernel:
    node = context.node
    offered = {"attrs": dict(node.attrs), "options": node.custom_options or b""}
    keywords = {name: value for name, value in offered.items() if name in _parameter_names(function)}

    def kernel(*arrays: Array | None) -> list[Array]:
        inputs = [_for_user(tensor, array) for tensor, array in zip(context.inputs, arrays, strict=True)]
        try:
            returned = function(*inputs, **keywords)
        except Exception as error:
            raise _failure(context, f"raised {type(error).__name__}: {error}") from error
        alone = [] if returned is None else [returned]
        results = list(returned) if isinstance(returned, tuple | list) else alone
        if len(results) != len(context.outputs):
            raise _failure(context, f"returned {len(results)} arrays for the layer's {len(context.outputs)} outputs")
        return [_from_user(context, tensor, result) for tensor, result in zip(context.outputs, results, strict=True)]

    return kernel


def _parameter_names(function: Callable[..., Any]) -> set[str]:
    try:
        return set(inspect.signature(function).parameters)
    except (TypeError, ValueError):  # NumPy's own functions have no signature.
        return set()


def _for_user(tensor: Tensor | None, array: Array | None) -> Array | None:
    # A copy, so that a function that works in place cannot spoil the trace.
    return None if tensor is None or array is None else tensor.to_source(array).copy()


def _from_user(context: OpContext, tensor: Tensor, result: Any) -> Array:
    if not isinstance(result, np.ndarray | np.generic | int | float):
        raise _failure(context, f"returned a {type(result).__name__} for '{tensor.name}', which is not an array")
    array = np.asarray(result)
    # Files leave the shape empty where only a run can tell it.
    fits = array.shape == tensor.source_shape or not tensor.shape
    if not fits or not _holds(tensor.dtype, array):
        given = f"{format_shape(array.shape)} {array.dtype}"
        raise _failure(context, f"returned {given} for '{tensor.name}', which is {tensor.describe()}")
    return np.array(tensor.from_source(array), tensor.dtype, order="C")


def _holds(dtype: np.dtype[Any], array: Array) -> bool:
    if dtype.kind in "iu" and array.dtype.kind in "iu":
        return not array.size or np.iinfo(dtype).min <= int(array.min()) <= int(array.max()) <= np.iinfo(dtype).max
    return np.can_cast(array.dtype, dtype, "same_kind")


def _failure(context: OpContext, what: str) -> RuyiError:
    node = context.node
    cause, hint = (
        f"{node.op} '{node.name}' cannot run: its function {what}",
        "Correct the function that you registered.",
    )
    index = None if context.graph_index else context.node_index
    return RuyiError(cause, hint, problems=[Problem("error", cause, hint, line=node.line, node=index)])
