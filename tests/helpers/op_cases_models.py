"""Random nodes of the ops that stand for a whole part of a model: recurrent layers and box selection."""

import numpy as np
from flatbuffers import flexbuffers

from ruyi.engine.graph import OMITTED, Quantization
from tests.helpers.op_draws import case


def _weights(draw, shape, dtype, span=(1, 3)):
    if np.dtype(dtype).kind == "f":
        return draw.constant(draw.values(shape, dtype, -0.6, 0.6))
    highest = np.iinfo(dtype).max
    return draw.constant(draw.values(shape, dtype, -highest, highest), draw.quantization(dtype, span, 0))


def _bias(draw, count, dtype="int32"):
    if not draw.quantized:
        return _weights(draw, [count], "float32")
    return draw.constant(draw.values([count], dtype, -3000, 3000), Quantization.of(1e-4))


def _sequence_shape(draw, batch, features):
    if "SEQUENCE" not in draw.op:
        return [batch, features], {}
    steps, time_major = draw.integer(1, 5), draw.flag()
    return [steps, batch, features] if time_major else [batch, steps, features], {"time_major": time_major}


def _weight_type(draw):
    """Half of LiteRT's float draws are hybrid."""
    if draw.quantized or draw.micro or draw.seed % 2 == 0:
        return "int8" if draw.quantized else "float32", {}
    return "int8", {"asymmetric_quantize_inputs": draw.flag()}


@case("UNIDIRECTIONAL_SEQUENCE_LSTM", "LSTM")
def lstm(draw):
    batch, features, cells = draw.integer(1, 3), draw.integer(2, 20), draw.integer(3, 20)
    coupled, peephole, projection, norm = (not draw.micro and draw.flag() for _ in range(4))
    outputs = draw.integer(2, cells) if projection else cells
    (shape, attrs), (dtype, hybrid) = _sequence_shape(draw, batch, features), _weight_type(draw)
    fine = "int16" if draw.quantized else "float32"

    def each_gate(make, present=True, gates=4):
        return [make() if present and (gate or not coupled) else OMITTED for gate in range(gates)]

    shown = draw.quantization(span=(2, 3), zero_point=0 if draw.dtype == np.int16 else draw.integer(-9, 9))
    cell = Quantization.of(2.0 ** draw.integer(-14, -10)) if draw.quantized else None
    inputs = [
        draw.input(shape, draw.quantization(span=(1, 4)), **({} if draw.quantized else {"low": -2, "high": 2})),
        *each_gate(lambda: _weights(draw, [cells, features], dtype)),
        *each_gate(lambda: _weights(draw, [cells, outputs], dtype)),
        *each_gate(lambda: _weights(draw, [cells], fine if draw.quantized else dtype), peephole, gates=3),
        *each_gate(lambda: _bias(draw, cells, "int64" if draw.dtype == np.int16 else "int32")),
        _weights(draw, [outputs, cells], dtype) if projection else OMITTED,
        _bias(draw, outputs) if projection and draw.flag() else OMITTED,
        draw.state([batch, outputs], shown),
        draw.state([batch, cells], cell, fine),
        *each_gate(lambda: _weights(draw, [cells], fine), norm),
    ]
    inner = []
    if draw.quantized:
        inner = [draw.output(draw.quantization("int16", (10, 30)), "int16", [0]) for _ in range(4)]
        inner.append(draw.output(Quantization.of(1 / 120, draw.integer(-5, 5)) if projection else shown, shape=[0]))
    attrs |= {"cell_clip": draw.choice(0.0, 0.75, 10.0), "proj_clip": draw.choice(0.0, 0.5) if projection else 0.0}
    squash = "TANH" if draw.quantized or draw.micro else draw.choice("TANH", "TANH", "RELU6")
    draw.node(inputs, [draw.output(shown)], inner, fused_activation_function=squash, **attrs, **hybrid)


@case("UNIDIRECTIONAL_SEQUENCE_RNN", "RNN")
def rnn(draw):
    batch, features, units = draw.shape(3, 9)
    (shape, attrs), (dtype, hybrid) = _sequence_shape(draw, batch, features), _weight_type(draw)
    weights = [_weights(draw, [units, length], dtype) for length in (features, units)]
    inputs = [draw.input(shape, low=-1, high=1), *weights, _bias(draw, units), draw.state([batch, units])]
    draw.node(inputs, fused_activation_function=draw.choice("TANH", "RELU"), **attrs, **hybrid)


@case("SVDF")
def svdf(draw):
    (batch, rank), (features, units, memory) = draw.shape(2, 3), draw.shape(3, 12)
    dtype, hybrid = _weight_type(draw)
    kept = ("int8" if draw.micro and draw.flag() else "int16") if draw.quantized else "float32"
    source = draw.input([batch, features], draw.quantization(span=(2, 6)))
    time_weights = _weights(draw, [units * rank, memory], kept if draw.quantized else dtype, (0.5, 1))
    state = draw.state([batch, units * rank * memory], draw.quantization(kept, (60, 90)), kept)
    bias = _bias(draw, units)
    if draw.quantized:
        scale = draw.like(state).scale * draw.like(time_weights).scale
        bias = draw.constant(draw.values([units], "int32"), Quantization.of(scale))
    inputs = [source, _weights(draw, [units * rank, features], dtype), time_weights, bias, state]
    activation = "RELU" if draw.quantized else draw.choice("NONE", "RELU")
    draw.node(
        inputs,
        [draw.output(draw.quantization(span=(5, 20)))],
        rank=rank,
        fused_activation_function=activation,
        **hybrid,
    )


def detection_node(draw, inputs, **options):
    options = {"y_scale": 10.0, "x_scale": 10.0, "h_scale": 5.0, "w_scale": 5.0} | options
    outputs = [draw.output(dtype="float32") for _ in range(4)]
    draw.node(inputs, outputs, custom_options=bytes(flexbuffers.Dumps(options)), **options)


@case("TFLite_Detection_PostProcess")
def detection_postprocess(draw):
    """There are always more boxes than places, because the runtimes leave unused places as they find them.

    With several classes for a box, TFLite Micro writes past the end of its outputs, so it gets one.
    """
    count, classes = 150, draw.integer(2, 4)
    anchors = np.hstack([draw.values([count, 2], "float32", 0, 1), draw.values([count, 2], "float32", 0.2, 0.4)])
    anchor_steps = Quantization.of(1 / 256, np.iinfo(draw.dtype).min) if draw.quantized else None
    inputs = [
        draw.input([1, count, draw.choice(4, 6) if not draw.quantized else 4], draw.quantization(span=(4, 8))),
        draw.input(
            [1, count, classes + draw.flag()], anchor_steps, **({} if draw.quantized else {"low": 0, "high": 1})
        ),
        draw.constant(anchor_steps.quantize(anchors, draw.dtype) if anchor_steps else anchors, anchor_steps),
    ]
    regular = bool(draw.seed % 2)
    detection_node(
        draw,
        inputs,
        num_classes=classes,
        max_detections=draw.integer(3, 8),
        max_classes_per_detection=1 if regular or draw.micro else draw.integer(1, 2),
        detections_per_class=draw.integer(4, 9),
        use_regular_nms=regular,
        nms_score_threshold=0.25,
        nms_iou_threshold=draw.choice(0.125, 0.5),
    )


@case("NON_MAX_SUPPRESSION_V4", "NON_MAX_SUPPRESSION_V5")
def suppression(draw):
    soft = draw.op.endswith("V5")
    limits = [draw.choice(0.25, 0.5), draw.choice(0.125, 0.75), *[draw.choice(0, 0.5)] * soft]
    inputs = [draw.input([40, 4], low=0, high=1), draw.input([40], low=0, high=1), draw.constant(draw.integer(1, 30))]
    outputs = [draw.output(dtype=dtype) for dtype in ("int32", *["float32"] * soft, "int32")]
    draw.node([*inputs, *(draw.constant(np.float32(limit)) for limit in limits)], outputs)
