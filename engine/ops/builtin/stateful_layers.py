"""Ops that carry a state from one time step, and one run, to the next."""

from functools import cache, partial

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.kernels.rounding import rescale, wrap_int32
from ruyi.engine.kernels.tables import saturate
from ruyi.engine.ops.context import Kernel, OpContext, require, require_shape
from ruyi.engine.ops.lstm import layout
from ruyi.engine.ops.lstm.integer import integer_step
from ruyi.engine.ops.lstm.real import real_step
from ruyi.engine.ops.lstm.tuned import tuned_lstm
from ruyi.engine.ops.operands import affine, common_type, require_types
from ruyi.engine.ops.recurrent import (
    activation,
    integer_product,
    real_product,
    real_weights,
    require_input_shape,
    require_real_weights,
    require_state,
)
from ruyi.engine.ops.registry import op

_RNN_STATE = _SVDF_STATE = 4


def _by_time(context: OpContext, array: Array) -> Array:
    """A view with the axes time, batch and features. A single step has no time axis of its own."""
    if array.ndim == 2:
        return array[None]
    return array if context.attrs.get("time_major") else array.swapaxes(0, 1)


def _batch_and_features(context: OpContext) -> tuple[int, int]:
    shape = context.input(0, 3 if "SEQUENCE" in context.node.op else 2).shape
    return shape[1 if len(shape) == 3 and context.attrs.get("time_major") else 0], shape[-1]


def _keep(context: OpContext, slot: int, state: Array) -> None:
    tensor = context.input(slot)
    context.write_variable(slot, np.ascontiguousarray(state, tensor.dtype).reshape(tensor.shape))


@op("UNIDIRECTIONAL_SEQUENCE_LSTM", "LSTM", stateful=True)
def lstm(context: OpContext) -> Kernel:
    require(len(context.inputs) in {20, 24}, f"it has {len(context.inputs)} inputs, and needs 20 or 24")
    dtype, (batch, features) = common_type(context, 0, layout.OUTPUT_STATE), _batch_and_features(context)
    shape = (*context.input(0).shape[:-1], layout.check_shapes(context, batch, features))
    require_shape(shape)
    make_step = real_step(context) if dtype == np.float32 else integer_step(context)
    tuned = cache(partial(tuned_lstm, context, batch))

    def kernel(*inputs: Array) -> Array:
        last, cell = (inputs[slot].reshape(batch, -1) for slot in (layout.OUTPUT_STATE, layout.CELL_STATE))
        if (plan := tuned()) is not None:
            result, last, cell = plan(inputs[0].reshape(plan.inputs[0].shape), last, cell)
        else:
            step, result = make_step(inputs), np.empty(shape, dtype)
            for values, output in zip(_by_time(context, inputs[0]), _by_time(context, result), strict=True):
                last, cell = step(values, last, cell)
                output[:] = last
        _keep(context, layout.OUTPUT_STATE, last)
        _keep(context, layout.CELL_STATE, cell)
        return np.asarray(result).reshape(shape)

    return kernel


@op("UNIDIRECTIONAL_SEQUENCE_RNN", "RNN", stateful=True)
def rnn(context: OpContext) -> Kernel:
    require_types(context, common_type(context, 0, 3, _RNN_STATE) == np.float32)
    require_real_weights(context)
    (batch, features), units = _batch_and_features(context), context.input(3, 1).size
    require_input_shape(context, 1, (units, features))
    require_input_shape(context, 2, (units, units))
    require_state(context, _RNN_STATE, batch * units)
    shape, activate = (*context.input(0).shape[:-1], units), activation(context.attrs)
    require_shape(shape)

    def kernel(sequence: Array, weights: Array, recurrent: Array, bias: Array, state: Array) -> Array:
        from_input, from_last = real_product(context, 1, weights), real_product(context, 2, recurrent)
        result, last = np.empty(shape, np.float32), state.reshape(batch, units)
        for values, output in zip(_by_time(context, sequence), _by_time(context, result), strict=True):
            output[:] = last = activate(bias + from_input(values) + from_last(last))
        _keep(context, _RNN_STATE, last)
        return result

    return kernel


@op("SVDF", stateful=True)
def svdf(context: OpContext) -> Kernel:
    """Each filter weighs the features, then its own last few results. `rank` filters add up to one output."""
    (batch, features), (filters, memory) = context.input(0, 2).shape, context.input(2, 2).shape
    rank = context.attrs.get("rank", 1)
    require(rank > 0 and memory > 0 and filters % rank == 0, f"its {filters} filters do not make groups of {rank}")
    require_input_shape(context, 1, (filters, features))
    require_state(context, _SVDF_STATE, batch * filters * memory)
    if context.optional(3) is not None:
        require_input_shape(context, 3, (filters // rank,))

    def remember(state: Array, newest: Array) -> Array:
        history = np.concatenate([state.reshape(batch, filters, memory)[..., 1:], newest[..., None]], axis=2)
        _keep(context, _SVDF_STATE, history)
        return history

    def combine(history: Array, weights: Array, bias: Array | None) -> Array:
        sums = (history * weights).sum(2).reshape(batch, filters // rank, rank).sum(2)
        return np.asarray(sums if bias is None else sums + bias)

    if common_type(context, 0) == np.float32:
        require_real_weights(context)
        activate = activation(context.attrs)

        def in_float(values: Array, weights: Array, time_weights: Array, bias: Array | None, state: Array) -> Array:
            history = remember(state, real_product(context, 1, weights)(values))
            return activate(combine(history, real_weights(context.input(2), time_weights), bias))

        return in_float

    state_type = context.input(_SVDF_STATE).dtype
    require_types(context, common_type(context, 0, 1) == np.int8 and state_type == context.input(2).dtype)
    (scale, zero_point), (state_scale, state_zero_point) = affine(context.input(0)), affine(context.input(_SVDF_STATE))
    output_scale, output_zero_point = affine(context.output)
    to_state = scale * affine(context.input(1))[0] / state_scale
    to_output = state_scale * affine(context.input(2))[0] / output_scale

    def in_integers(codes: Array, weights: Array, time_weights: Array, bias: Array | None, state: Array) -> Array:
        # Neither runtime applies the fused activation here.
        newest = rescale(integer_product(weights, zero_point)(codes), to_state)
        # TFLite Micro adds the zero point of an int8 state after clamping, so the sum can wrap.
        newest = (saturate(newest, state_type).astype(np.int64) + state_zero_point).astype(state_type)
        history = remember(state, newest).astype(np.int64) - state_zero_point
        steps = rescale(wrap_int32(combine(history, time_weights, bias)), to_output)
        return saturate(steps + output_zero_point, context.output.dtype)

    return in_integers
