import numpy as np
import pytest

from ruyi.engine.formats.tflite.schema import OP_CODES
from ruyi.engine.graph import Quantization
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.ops.resolver import AllOpsResolver
from tests.helpers.op_cases import CASES, MICRO_OPS, TYPES
from tests.helpers.op_draws import QUANTIZED, Draw, check_case, check_draw


@pytest.mark.parametrize(("runtime", "op"), [(runtime, op) for runtime, ops in TYPES.items() for op in sorted(ops)])
def test_random_nodes_match_the_runtime_in_every_type_that_it_runs(runtime, op):
    for dtype in TYPES[runtime][op]:
        for seed in range(9 if dtype in QUANTIZED or len(TYPES[runtime][op]) <= 3 else 3):
            check_case(op, dtype, seed, runtime)


def test_every_builtin_of_tflite_micro_is_registered():
    builtins = MICRO_OPS.keys() & OP_CODES.keys()
    assert len(builtins) == 100
    assert builtins | {"CIRCULAR_BUFFER", "TFLite_Detection_PostProcess"} <= set(AllOpsResolver())
    assert len({entry["method"] for entry in MICRO_OPS.values()}) == len(MICRO_OPS)


def test_every_case_is_held_against_litert():
    assert TYPES["litert"].keys() == CASES.keys()


@pytest.mark.parametrize("op", sorted(TYPES["tflm"]))
def test_types_that_micro_lacks_run_as_in_litert(op):
    for dtype in sorted(set(TYPES["litert"][op]) - set(TYPES["tflm"][op])):
        draw = Draw(op, dtype, 1)
        CASES[op](draw)
        model, inputs = draw.model(), draw.inputs()
        micro, litert = (Interpreter(model, profile).run(*inputs).outputs for profile in ("tflm", "litert"))
        for ours, expected in zip(micro, litert, strict=True):
            np.testing.assert_array_equal(ours.raw, expected.raw, dtype)


@pytest.mark.parametrize("runtime", ["litert", "tflm"])
@pytest.mark.parametrize(
    ("op", "output"), [("LOGISTIC", (2**-8, -128)), ("TANH", (2**-7, 0)), ("SOFTMAX", (2**-8, -128))]
)
@pytest.mark.parametrize("scale", [1e-6, 1e-3, 3.0, 14.0])
def test_int8_activations_at_the_ends_of_their_scales(runtime, op, output, scale):
    draw = Draw(op, "int8", 0, runtime)
    source = draw.feed(lambda: np.arange(-128, 128, dtype=np.int8)[None], Quantization.of(scale, 5))
    draw.node([source], [draw.output(Quantization.of(*output))], **({"beta": 1.0} if op == "SOFTMAX" else {}))
    check_draw(draw)


@pytest.mark.parametrize("runtime", ["litert", "tflm"])
@pytest.mark.parametrize("op", ["LOGISTIC", "TANH"])
def test_every_int16_code_of_the_sigmoid_table(runtime, op):
    draw = Draw(op, "int16", 0, runtime)
    source = draw.feed(lambda: np.arange(-(2**15), 2**15, dtype=np.int16), Quantization.of(11 / 2**15))
    draw.node([source], [draw.output(Quantization.of(2**-15))])
    check_draw(draw)


@pytest.mark.parametrize("runtime", ["litert", "tflm"])
def test_quantizing_ties_and_values_that_overflow(runtime):
    values = np.float32([0.25, -0.25, 0.75, 0.24999999, -0.0, 1e3, -1e3, 1e9, -1e9, 3e9, -3e9, np.inf, -np.inf, np.nan])
    for zero_point in (-7, 0, 7):
        draw = Draw("QUANTIZE", "float32", 0, runtime)
        draw.node([draw.feed(lambda: values)], [draw.output(Quantization.of(0.5, zero_point), "int8")])
        check_draw(draw)


def test_quantizing_by_channel():
    draw = Draw("QUANTIZE", "float32", 0)
    draw.node(
        [draw.input([5, 3, 40])], [draw.output(Quantization.of([0.01, 0.1, 0.3], [3, 0, -9], 1), "int8", [5, 3, 40])]
    )
    check_draw(draw)


@pytest.mark.parametrize(
    "op", ["RESHAPE", "TILE", "SLICE", "STRIDED_SLICE", "TRANSPOSE", "MEAN", "RESIZE_BILINEAR", "FILL"]
)
def test_sizes_and_axes_may_arrive_at_run_time(op):
    class Late(Draw):
        def constant(self, values, quantization=None):
            return self.feed(lambda: np.array(values, np.int32))

    for seed in range(3):
        draw = Late(op, "float32", seed)
        CASES[op](draw)
        check_draw(draw)


@pytest.mark.parametrize("op", ["CONCATENATION", "REDUCE_MAX"])
def test_picked_values_keep_their_meaning_under_a_scale_that_the_runtimes_refuse(op):
    draw = Draw(op, "int8", 0)
    source = draw.feed(lambda: np.int8([[-6, 10]]), Quantization.of(0.5, 2))
    draw.node(
        [source, draw.constant([0])] if op == "REDUCE_MAX" else [source], [draw.output(Quantization.of(0.25, -1))]
    )
    assert Interpreter(draw.model()).run(*draw.inputs()).outputs[0].real.ravel().tolist() == [-4, 4]


@pytest.mark.parametrize("shape", [(), (2, 0, 3)])
@pytest.mark.parametrize(
    "op", ["ABS", "DEQUANTIZE", "EXP", "GELU", "LEAKY_RELU", "LOGISTIC", "QUANTIZE", "RELU", "RSQRT"]
)
def test_scalars_and_empty_tensors_keep_their_shape(op, shape):
    class Shaped(Draw):
        def input(self, _, quantization, **bounds):
            return super().input(shape, quantization, **bounds)

    for dtype in TYPES["litert"][op]:
        draw = Shaped(op, dtype, 0)
        CASES[op](draw)
        assert Interpreter(draw.model()).run(*draw.inputs()).outputs[0].shape == shape
