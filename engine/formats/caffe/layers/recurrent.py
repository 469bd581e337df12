"""LSTM and RNN. Every run starts from a cleared state, unless the layer exposes it."""

import math

import numpy as np

from ruyi.engine.formats.caffe.context import LayerContext, translates
from ruyi.engine.formats.translation import arithmetic, layout
from ruyi.engine.formats.translation.emitter import Value, checked_shape, require
from ruyi.engine.graph import Array, format_shape


@translates("ContinuationIndicator")
def continuation(layer: LayerContext) -> Value:
    param = layer.param("continuation_indicator")
    flags = np.ones(checked_shape((param.integer("time_step"), param.integer("batch_size"))), np.float32)
    flags[:1] = 0
    return layer.out.weights(flags, "value")


def _in_gate_order(blob: Array) -> Array:
    """From Caffe's input, forget, output, candidate to the op's input, output, forget, candidate."""
    if not any(blob.strides):
        return blob
    return blob.reshape(4, -1, *blob.shape[1:])[[0, 2, 1, 3]].reshape(blob.shape)


@translates("LSTM", "RNN")
def recurrent(layer: LayerContext) -> list[Value]:
    param, out, is_lstm = layer.param("recurrent"), layer.out, layer.layer.type == "LSTM"
    units, flags = param.integer("num_output"), layer.bottom(1)
    fits = layer.x.ndim > 1 and flags.shape[:2] == layer.x.shape[:2] and flags.size == math.prod(flags.shape[:2])
    require(fits, f"its flags are {format_shape(flags.shape)} and must be the T x N of {format_shape(layer.x.shape)}")
    steps, batch = layer.x.shape[:2]
    state_count = (1 + is_lstm) * param.flag("expose_hidden")
    static_count = len(layer.bottoms) - 2 - state_count
    require(static_count in {0, 1}, f"it has {len(layer.bottoms)} bottoms and needs {2 + state_count}, or one more")

    x = layout.reshape(out, layer.x, (steps, batch, -1))
    rows = units * (4 if is_lstm else 1)
    weights, bias = layer.blob((rows, x.shape[2])), layer.blob([rows])
    if static_count:
        static = layout.tile(out, layout.reshape(out, layer.bottom(2), (1, batch, -1)), (steps, 1, 1))
        x = layout.concatenate(out, [x, static], 2)
        weights = np.hstack([weights, layer.blob((rows, static.shape[2]))])
    blobs = {"weights": weights, "recurrent_weights": layer.blob((rows, units)), "bias": bias}
    constants = [out.weights((_in_gate_order(blob) if is_lstm else blob)[None], role) for role, blob in blobs.items()]
    states = [layout.reshape(out, state, (1, batch, units)) for state in layer.bottoms[2 + static_count :]]
    x, flags, *states = (layout.as_in_source(out, v) for v in (x, layout.reshape(out, flags, (steps, batch)), *states))

    tops = [out.result((length, batch, units), (0, 1, 2)) for length in [steps] + [1] * state_count]
    out.connect(f"SEQUENCE_{layer.layer.type}", [x, *constants, flags, *states], tops)
    if not is_lstm:
        projected = arithmetic.dense(out, tops[0], 2, layer.blob((units, units)), layer.blob([units]))
        tops[0] = arithmetic.unary(out, "TANH", projected)
    return tops
