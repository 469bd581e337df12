"""Files that TFLite Micro runs without complaint, and computes wrongly."""

import numpy as np
import pytest

import ruyi
from ruyi.engine.formats.tflite import parse_tflite, serialize_tflite
from ruyi.engine.graph import GraphBuilder, Quantization
from ruyi.engine.interpreter.arena import estimate_arena, tflm_plan
from tests.helpers.micro import WINDOW, as_model, tflm_interpreter, tflm_outputs

IMAGE = (1, 4, 4, 4)


def layer(op, dtype, zero_point=0, bias=np.int32):
    builder, random = GraphBuilder(), np.random.default_rng(0)
    x = builder.input("x", IMAGE, dtype, Quantization.of(0.05))
    shape, axis = ((4, 1, 1, 4), 0) if op == "CONV_2D" else ((1, 1, 1, 4), 3)
    codes = random.integers(-90, 90, shape).astype(np.int8)
    weights = builder.constant("w", codes, Quantization.of([0.01] * 4, zero_point, axis))
    sums = builder.constant("b", np.array([900, 0, -700, 0], bias), Quantization.of([0.0005] * 4))
    y = builder.tensor("y", IMAGE, dtype, Quantization.of(0.1))
    builder.node(op, [x, weights, sums], [y], **WINDOW, **({} if op == "CONV_2D" else {"depth_multiplier": 1}))
    return as_model(builder.build([y]))


def joined(scale):
    builder = GraphBuilder()
    x = builder.input("x", IMAGE, np.int16, Quantization.of(0.05))
    y = builder.tensor("y", (1, 4, 4, 8), np.int16, Quantization.of(scale))
    builder.node("CONCATENATION", [x, x], [y], axis=3)
    return as_model(builder.build([y]))


CASES = {
    "symmetric weights": (layer("CONV_2D", np.int8), False),
    "shifted weights": (layer("CONV_2D", np.int8, 25), True),
    "shifted depthwise weights": (layer("DEPTHWISE_CONV_2D", np.int8, 25), True),
    "a wide bias": (layer("DEPTHWISE_CONV_2D", np.int16, bias=np.int64), False),
    "a narrow bias": (layer("DEPTHWISE_CONV_2D", np.int16), True),
    "one scale": (joined(0.05), False),
    "two scales": (joined(0.1), True),
}


@pytest.mark.parametrize("name", CASES)
def test_a_warning_comes_exactly_where_the_runtime_differs(name):
    model, is_wrong = parse_tflite(data := serialize_tflite(CASES[name][0])), CASES[name][1]
    x = np.random.default_rng(1).integers(-100, 100, IMAGE).astype(model.inputs[0].dtype)
    ours, (theirs,) = ruyi.Interpreter(model).run(x).outputs[0].raw, tflm_outputs(data, [x], 1)
    warned = "invalid-quantization" in [problem.cause for problem in model.problems]
    assert (not np.array_equal(ours, theirs), warned) == (is_wrong, is_wrong)


def test_the_arena_has_room_for_the_table_of_each_elu():
    builder = GraphBuilder()
    last = builder.input("x", (1, 8), np.int8, Quantization.of(0.05))
    for number in range(10):
        builder.node("ELU", [last], [last := builder.tensor(f"t{number}", (1, 8), np.int8, Quantization.of(0.05))])
    data = serialize_tflite(model := as_model(builder.build([last])))
    needed = estimate_arena(model, tflm_plan(model)).needed
    tflm_interpreter(data, round(1.02 * needed))
    with pytest.raises(RuntimeError):
        tflm_interpreter(data, round(0.95 * needed))
