"""The integer LSTM. Gates are Q3.12 before their activation and Q0.15 after it; the cell state is int16.

LiteRT and TFLite Micro share that plan but not its rounding.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.kernels import fixed_point, sigmoid
from ruyi.engine.kernels.rounding import (
    Integers,
    Requantization,
    Rounding,
    quantize_multiplier,
    rounding_shift_right,
    scale_double,
    scale_q15,
    wrap_int32,
)
from ruyi.engine.kernels.routines.lstm import IntegerCell
from ruyi.engine.kernels.routines.rescaling import Scaling, scaling
from ruyi.engine.kernels.tables import Unary
from ruyi.engine.ops.context import OpContext, require
from ruyi.engine.ops.lstm import layout
from ruyi.engine.ops.operands import affine, require_types
from ruyi.engine.ops.recurrent import integer_product

_GATE_SCALE = np.float32(2**-12)
_HIDDEN_INTERMEDIATE = 4

_Gate = Callable[[Array, Array, Array], Array]


def integer_step(context: OpContext) -> layout.StepMaker:
    dtype, cell = context.output.dtype, context.input(layout.CELL_STATE)
    weights = [context.input(slot) for gate in layout.gates(context) for slot in (gate.weights, gate.recurrent)]
    require_types(context, cell.dtype == np.int16 and all(tensor.dtype == np.int8 for tensor in weights))
    require_types(context, dtype == np.int8 or (dtype == np.int16 and layout.is_plain(context)))
    cell_scale = affine(cell)[0]
    exponent = round(math.log2(cell_scale))
    require(-30 <= exponent <= 0, f"its cell state's scale {cell_scale} is out of range")
    if layout.is_plain(context) and (context.profile.micro or dtype == np.int16):
        return _micro_step(context, float(cell_scale), exponent)
    return _litert_step(context, cell_scale, exponent)


def integer_cell(context: OpContext) -> IntegerCell:
    """The same arithmetic for the tuned kernel, of a plain LSTM of int8 values."""
    micro, gates = context.profile.micro, layout.gates(context)
    cell_scale, hidden = affine(context.input(layout.CELL_STATE))[0], context.input(layout.OUTPUT_STATE)
    exponent, real = round(math.log2(cell_scale)), float if micro else np.float32

    def scaled(factor: float | np.float32) -> Scaling:
        return scaling(Requantization(Rounding.DOUBLE, np.array(float(factor)), 0, -1, 1))

    def gate_scalings(source: int, slots: Sequence[int]) -> tuple[Scaling, ...]:
        scale = real(affine(context.input(source))[0])
        return tuple(scaled(real(affine(context.input(slot))[0]) * scale / real(_GATE_SCALE)) for slot in slots)

    if not micro:
        complete = len(context.intermediates) > _HIDDEN_INTERMEDIATE
        hidden = context.intermediates[_HIDDEN_INTERMEDIATE] if complete else context.output
    clip = _clipping(context, "cell_clip", real(cell_scale), 32767)(np.array([-32768, 32767]))
    return IntegerCell(
        gate_scalings(0, [gate.weights for gate in gates]),
        gate_scalings(layout.OUTPUT_STATE, [gate.recurrent for gate in gates]),
        *_tables(exponent, micro=micro),
        (scaled(2**-15), scaled(2**-30 / float(cell_scale))) if micro else None,
        30 + exponent,
        int(clip[0]),
        int(clip[1]),
        scaled(real(2**-30 / float(affine(hidden)[0]))),
        affine(hidden)[1],
    )


@cache
def _tables(exponent: int, *, micro: bool) -> tuple[Array, Array, Array]:
    """The logistic and tanh of a gate, and the tanh of the cell."""
    if micro:
        every = np.arange(2**16).astype(np.int16).astype(np.int64)
        found = sigmoid.logistic_int16(3 * every), sigmoid.tanh_int16(3 * every), _micro_squash(every, exponent)
    else:
        logistic, tanh = (_gemmlowp_table(function, 3) for function in (fixed_point.logistic, fixed_point.tanh))
        found = logistic, tanh, _gemmlowp_table(fixed_point.tanh, 15 + exponent)
    return found[0].astype(np.int16), found[1].astype(np.int16), found[2].astype(np.int16)


def _micro_squash(cell: Integers, exponent: int) -> Integers:
    left, right = max(exponent + 12, 0), max(-exponent - 12, 0)
    return sigmoid.tanh_int16((cell * (3 << left) + (1 << right >> 1)) >> right)


def _clamp(values: Array, bits: int = 16) -> Integers:
    return fixed_point.shift_left(values, 0, bits)


def _clipping(context: OpContext, name: str, scale: float | np.float32, highest: int) -> Unary:
    limit = context.attrs.get(name, 0)
    if not limit > 0:
        return lambda values: values
    steps = int(min(limit / scale, highest))
    return lambda values: values.clip(-steps, steps)


def _micro_step(context: OpContext, cell_scale: float, exponent: int) -> layout.StepMaker:
    sources = affine(context.input(0)), affine(context.input(layout.OUTPUT_STATE))
    bits = 8 * context.output.dtype.itemsize
    scale_sum = scale_double if bits == 8 else scale_q15
    multipliers = {
        slot: quantize_multiplier(float(scale) * float(affine(context.input(slot))[0]) / float(_GATE_SCALE))
        for gate in layout.gates(context)
        for slot, (scale, _) in zip((gate.weights, gate.recurrent), sources, strict=True)
    }
    kept, admitted, shown = map(quantize_multiplier, (2**-15, 2**-30 / cell_scale, 2**-30 / float(sources[1][0])))
    clip = _clipping(context, "cell_clip", cell_scale, 32767)

    def gate_of(gate: layout.Gate, inputs: Sequence[Array]) -> Callable[[Array, Array], Array]:
        from_input = integer_product(inputs[gate.weights], sources[0][1])
        from_last = integer_product(inputs[gate.recurrent], sources[1][1])
        activate = sigmoid.tanh_int16 if gate == layout.CELL_GATE else sigmoid.logistic_int16

        def opening(values: Array, last: Array) -> Array:
            first = _clamp(scale_sum(from_input(values) + inputs[gate.bias], *multipliers[gate.weights]))
            return activate(3 * _clamp(first + _clamp(scale_sum(from_last(last), *multipliers[gate.recurrent]))))

        return opening

    def make(inputs: Sequence[Array]) -> layout.Step:
        gates = [gate_of(gate, inputs) for gate in layout.gates(context)]

        def step(values: Array, last: Array, cell: Array) -> tuple[Array, Array]:
            admit, keep, news, show = (gate(values, last) for gate in gates)
            old, new = _clamp(scale_double(keep * cell, *kept)), _clamp(scale_double(admit * news, *admitted))
            cell = clip(_clamp(old + new))
            squashed = _micro_squash(cell, exponent)
            return _clamp(scale_double(squashed * show, *shown) + sources[1][1], bits), cell

        return step

    return make


@cache
def _gemmlowp_table(function: Callable[[Integers, int, int], Integers], integer_bits: int) -> Integers:
    """Indexed by an int16, the negative ones from the end."""
    return function(np.arange(2**16).astype(np.int16).astype(np.int64), integer_bits, 16)


def _litert_step(context: OpContext, cell_scale: np.float32, exponent: int) -> layout.StepMaker:
    require(-15 <= exponent <= -9, f"its cell state's scale is 2^{exponent}, and must be from 2^-15 to 2^-9")
    state_scale, state_zero_point = affine(context.input(layout.OUTPUT_STATE))
    projects, intermediates = layout.has(context, layout.PROJECTION), context.intermediates
    complete = len(intermediates) > _HIDDEN_INTERMEDIATE
    require(complete or layout.is_plain(context), "it lacks the five tensors that hold its inner scales")
    hidden_scale, hidden_zero_point = affine(intermediates[_HIDDEN_INTERMEDIATE] if complete else context.output)
    shown = quantize_multiplier(float(np.float32(2**-30 / float(hidden_scale))))
    clip_cell = _clipping(context, "cell_clip", cell_scale, 32767)
    clip_output = _clipping(context, "proj_clip", affine(context.output)[0], 127)
    squash = _gemmlowp_table(fixed_point.tanh, 15 + exponent)

    def projection(inputs: Sequence[Array]) -> Unary:
        product = integer_product(inputs[layout.PROJECTION], hidden_zero_point)
        bias = inputs[layout.PROJECTION_BIAS] if layout.has(context, layout.PROJECTION_BIAS) else 0
        multiplier = quantize_multiplier(
            float(affine(context.input(layout.PROJECTION))[0] * hidden_scale / state_scale)
        )
        return lambda hidden: clip_output(
            _clamp(scale_double(product(hidden) + bias, *multiplier) + state_zero_point, 8)
        )

    def make(inputs: Sequence[Array]) -> layout.Step:
        gates = {gate: _litert_gate(context, gate, inputs, exponent) for gate in layout.gates(context)}
        project = projection(inputs) if projects else None

        def step(values: Array, last: Array, cell: Array) -> tuple[Array, Array]:
            keep = gates[layout.FORGET_GATE](values, last, cell)
            admit = gates[layout.INPUT_GATE](values, last, cell) if layout.INPUT_GATE in gates else 32767 - keep
            news = rounding_shift_right(admit * gates[layout.CELL_GATE](values, last, cell), 30 + exponent)
            cell = clip_cell(_clamp(rounding_shift_right(keep * cell, 15) + news))
            show = gates[layout.OUTPUT_GATE](values, last, cell)
            hidden = _clamp(scale_double(show * squash[cell], *shown) + hidden_zero_point, 8)
            return project(hidden) if project else hidden, cell

        return step

    return make


def _litert_gate(context: OpContext, gate: layout.Gate, inputs: Sequence[Array], cell_exponent: int) -> _Gate:
    normalizes = layout.has(context, gate.norm)
    scale = affine(context.intermediates[gate.intermediate])[0] if normalizes else _GATE_SCALE
    table = _gemmlowp_table(fixed_point.tanh if gate == layout.CELL_GATE else fixed_point.logistic, 3)

    def scaled(slot: int, source_scale: np.float32) -> Unary:
        multiplier = quantize_multiplier(float(affine(context.input(slot))[0] * source_scale / scale))
        return lambda sums: scale_double(sums, *multiplier)

    input_scale, input_zero_point = affine(context.input(0))
    state_scale, state_zero_point = affine(context.input(layout.OUTPUT_STATE))
    from_input, scale_input = integer_product(inputs[gate.weights], input_zero_point), scaled(gate.weights, input_scale)
    from_last, scale_last = (
        integer_product(inputs[gate.recurrent], state_zero_point),
        scaled(gate.recurrent, state_scale),
    )
    peephole = gate.peephole if layout.has(context, gate.peephole) else None
    scale_cell = None if peephole is None else scaled(peephole, np.float32(2.0**cell_exponent))
    whole_batch = context.node.op == "LSTM" or bool(context.attrs.get("time_major"))

    def opening(values: Array, last: Array, cell: Array) -> Array:
        total = _clamp(scale_input(from_input(values) + (0 if normalizes else inputs[gate.bias])))
        total = _clamp(total + scale_last(from_last(last)))
        if peephole is not None and scale_cell:
            total = _clamp(total + scale_cell(_peephole_products(cell, inputs[peephole], last.shape[1], whole_batch)))
        if normalizes:
            total = _layer_norm(total, inputs[gate.norm], inputs[gate.bias], affine(context.input(gate.norm))[0])
        return table[total]

    return opening


def _peephole_products(cell: Array, weights: Array, outputs: int, whole_batch: bool) -> Integers:
    """LiteRT takes the rows to be as long as the output, so with a shorter projection it misses some cells."""
    cells = cell.reshape(1, -1) if whole_batch else cell
    used = np.tile(weights[:outputs].astype(np.int64), len(cell) if whole_batch else 1)
    products = np.zeros(cells.shape, np.int64)
    products[:, : used.size] = cells[:, : used.size] * used
    return products.reshape(cell.shape)


def _layer_norm(values: Integers, gains: Array, bias: Array, gain_scale: np.float32) -> Integers:
    count = values.shape[1]
    total = values.sum(1, keepdims=True)
    mean = np.sign(total) * (np.abs(total) * 1024 // count)
    variance = wrap_int32((np.square(values).sum(1, keepdims=True) * (2**20 // count) - mean**2) >> 20)
    variance = np.where(variance < 1, max(1, int(10000 * gain_scale)), variance)
    normalized = scale_double(1024 * values - mean, *fixed_point.inverse_sqrt(variance))
    multiplier, shift = quantize_multiplier(float(gain_scale))
    return _clamp(scale_double(rounding_shift_right(normalized * gains + bias, 10), multiplier, shift + 12))
