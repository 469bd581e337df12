"""Ops that keep values from one run to the next, as streaming models do."""

import numpy as np

from ruyi.engine.graph import Array, format_shape
from ruyi.engine.ops.context import Kernel, OpContext, require, variable_key
from ruyi.engine.ops.operands import common_type, zero_code
from ruyi.engine.ops.registry import op

_NAMES = "resource names"
_WAITING = "waiting buffer"
# Files without `cycles_max` rely on TFLite Micro knowing these lengths as the buffers that never wait.
_UNSTRIDED_LENGTHS = {5, 13, 25}


@op("VAR_HANDLE", stateful=True)
def variable_handle(context: OpContext) -> Kernel:
    """Handles count up from 0, in the order in which their names are first met."""
    name = context.attrs.get("container", ""), context.attrs.get("shared_name", "")

    def kernel() -> Array:
        state = context.runtime.state
        if name not in state.get(_NAMES, ()):
            state[_NAMES] = (*state.get(_NAMES, ()), name)
        return np.full(context.output.shape, state[_NAMES].index(name), np.int32)

    return kernel


@op("ASSIGN_VARIABLE", stateful=True)
def assign_variable(context: OpContext) -> Kernel:
    context.input(1)

    def kernel(handle: Array, value: Array) -> list[Array]:
        context.runtime.state["resource", handle.item()] = value.copy()
        return []

    return kernel


@op("READ_VARIABLE", stateful=True)
def read_variable(context: OpContext) -> Kernel:
    output = context.output

    def kernel(handle: Array) -> Array:
        value: Array | None = context.runtime.state.get(("resource", handle.item()))
        if value is None:
            require(context.profile.micro, "its variable has not been given a value")
            return np.full(output.shape, zero_code(output), output.dtype)
        return value

    return kernel


@op("CIRCULAR_BUFFER", stateful=True)
def circular_buffer(context: OpContext) -> Kernel:
    """Keeps the last few inputs along axis 1, and is ready on every `cycles_max`-th run.

    A second output says whether it is. Without one, TFLite Micro ends a run at a buffer that is not ready.
    Here the run goes on, but later buffers stand still, so each run that TFLite Micro finishes gives the same result.
    """
    common_type(context, 0)
    output, shape = context.output, context.input(0, 4).shape
    fits = len(output.shape) == 4 and output.shape[1] > 0 and shape == (output.shape[0], 1, *output.shape[2:])
    require(fits, f"{format_shape(shape)} is not one slot of {format_shape(output.shape)}")
    period = max(context.attrs.get("cycles_max", 0), 0) or (1 if output.shape[1] in _UNSTRIDED_LENGTHS else 2)
    contents_key = variable_key(context.graph_index, context.node.outputs[0])
    count_key, waiting_key = ("runs", contents_key), (_WAITING, context.graph_index)
    empty, reports = np.full(output.shape, zero_code(output), output.dtype), len(context.outputs) > 1

    def kernel(newest: Array) -> list[Array]:
        state, ready = context.runtime.state, False
        contents = state.get(contents_key, empty)
        if state.get(waiting_key, context.node_index) >= context.node_index:
            contents = state[contents_key] = np.concatenate([contents[:, 1:], newest], axis=1)
            state[count_key] = (state.get(count_key, 0) + 1) % period
            ready = state[count_key] == 0
            state.pop(waiting_key, None)
            if not ready and not reports:
                state[waiting_key] = context.node_index
        return [contents, np.full(context.outputs[1].shape, ready)] if reports else [contents]

    return kernel
