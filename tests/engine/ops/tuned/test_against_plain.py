import numpy as np
import pytest

from ruyi.engine.graph import GraphBuilder, Quantization
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.ops.builtin import stateful_layers
from ruyi.engine.ops.lstm.tuned import tuned_lstm
from ruyi.engine.ops.tuned import PLANNERS
from tests.helpers.kernels import check_tuned_nodes, fenced  # noqa: F401
from tests.helpers.op_cases import CASES, TYPES
from tests.helpers.op_draws import Draw
from tests.helpers.oracles import assert_matches
from tests.helpers.weighted_models import one_op

pytestmark = pytest.mark.usefixtures("fenced")
PROFILES = "litert", "onnxruntime"
ODD = [0, -0.0, np.nan, np.inf, -np.inf, 1e-40, 3e38, -3e38, 2.0**31, -(2.0**31), 0.49999997, 88.7, 89, -87, -104]


@pytest.mark.parametrize("op", sorted(PLANNERS.keys() & CASES.keys()))
def test_random_nodes(op):
    for dtype in {"float32", "int8", "uint8", "int16"}.intersection(TYPES["litert"][op]):
        for seed in range(4):
            draw = Draw(op, dtype, seed)
            CASES[op](draw)
            check_tuned_nodes(draw.model(), draw.inputs(), PROFILES[seed % 2])


def check(op, arrays, dtype=None, profile="litert", constants=(), output=None, **attrs):
    """One node, which must have a tuned kernel."""
    builder, dtype = GraphBuilder(), np.dtype(dtype or arrays[0].dtype)

    def steps(dtype, n):
        return Quantization.of(0.031 * 1.7**n, 9 + 14 * n) if dtype.kind != "f" and dtype.itemsize <= 2 else None

    inputs = [builder.input(f"in{n}", x.shape, x.dtype, steps(x.dtype, n)) for n, x in enumerate(arrays)]
    inputs += [builder.constant(f"constant{n}", np.int32(values)) for n, values in enumerate(constants)]
    assert check_tuned_nodes(
        one_op(builder, op, inputs, (), dtype, output or steps(dtype, 2), **attrs), arrays, profile
    )


def noise(shape, dtype, seed=0):
    random = np.random.default_rng(seed)
    return (
        random.standard_normal(shape, np.float32)
        if dtype == "float32"
        else random.integers(0, 256, shape).astype(dtype)
    )


@pytest.mark.parametrize("op", ["ADD", "SUB", "MUL"])
@pytest.mark.parametrize("scale", [2.0**-10, 3e-3, 0.11])
def test_pairs_of_16_bit_values(op, scale):
    builder, random = GraphBuilder(), np.random.default_rng(0)
    ends = np.array([-32768, -32767, -1, 0, 1, 32767])
    sides = (np.r_[edge, random.integers(-32768, 32768, 999)] for edge in (ends.repeat(6), np.tile(ends, 6)))
    arrays = [side.astype(np.int16) for side in sides]
    inputs = [builder.input(f"in{n}", x.shape, x.dtype, Quantization.of(1e-3 * 1.7**n)) for n, x in enumerate(arrays)]
    attrs = {} if op == "MUL" else {"pot_scale_int16": False}
    model = one_op(builder, op, inputs, (), arrays[0].dtype, Quantization.of(scale), **attrs)
    assert check_tuned_nodes(model, arrays, "litert")


@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize("op", ["ADD", "SUB", "MUL", "PRELU"])
def test_every_pair_of_bytes(op, profile):
    codes = np.arange(256).astype(np.int8)
    check(op, [codes.repeat(256), np.tile(codes, 256)], profile=profile)


@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16"])
def test_quantizing_ties_and_what_is_out_of_range(dtype, profile):
    values = np.float32([*np.arange(-300, 300) / 2, *ODD])
    for zero_point in (3, np.iinfo(dtype).min):
        check("QUANTIZE", [values], dtype, profile, output=Quantization.of(1, zero_point))


@pytest.mark.parametrize("op", ["ERF", "EXP", "GELU", "HARD_SWISH", "LOGISTIC", "RELU6", "RSQRT", "TANH"])
def test_float_functions_at_every_scale(op):
    for reach in (0.5, 3, 12, 80):
        check(op, [np.linspace(-reach, reach, 1001, dtype=np.float32)])
    for value in ODD:
        check(op, [np.float32([value, 1])])


@pytest.mark.parametrize("dtype", ["float32", "int8"])
@pytest.mark.parametrize("length", [2, 16, 1001])
def test_softmax_of_many_rows(dtype, length):
    output = None if dtype == "float32" else Quantization.of(1 / 256, -128)
    check("SOFTMAX", [noise((1 + 5000 // length, length), dtype)], output=output)


def test_softmax_and_max_pooling_keep_nan():
    values = noise((1, 4, 4, 20), "float32")
    values[0, 0, 0, 3], values[0, 1, 2, 19], values[0, 3, 3] = np.nan, -np.inf, -np.inf
    check("SOFTMAX", [values])
    check("MAX_POOL_2D", [values], filter_height=2, filter_width=2)


@pytest.mark.parametrize("dtype", ["float32", "int8"])
def test_transposing_in_squares(dtype):
    check("TRANSPOSE", [noise((2, 75, 3, 21), dtype)], constants=[(0, 3, 2, 1)])


@pytest.mark.parametrize(("dtype", "profile"), [("float32", "litert"), ("int8", "litert"), ("uint8", "onnxruntime")])
def test_products_of_matrices(dtype, profile):
    output = None if dtype == "float32" else Quantization.of(0.3, 100)
    left, right = noise((2, 1, 19, 37), dtype), noise((3, 37, 41), dtype, 1)
    check("BATCH_MATMUL", [left, right], profile=profile, output=output)
    check("BATCH_MATMUL", [left.mT.copy(), right.mT.copy()], profile=profile, output=output, adj_x=True, adj_y=True)


def test_the_first_of_equal_largest_values_wins():
    check("ARG_MAX", [noise((300, 41), "int8") // 16], "int32", constants=[[-1]])


@pytest.mark.parametrize(("dtype", "profile"), [("float32", "litert"), ("int8", "litert"), ("int8", "tflm")])
def test_lstms_over_several_runs(dtype, profile, monkeypatch):
    for seed in range(9):
        # Drawn as for TFLite Micro, they are of the plain kind.
        draw = Draw(("UNIDIRECTIONAL_SEQUENCE_LSTM", "LSTM")[seed % 4 == 3 and profile != "tflm"], dtype, seed, "tflm")
        CASES[draw.op](draw)
        model, runs, plans = draw.model(), [draw.inputs() for _ in range(3)], []
        results = []
        for planner in (lambda *given, kept=plans: kept.append(tuned_lstm(*given)) or kept[-1], lambda *_: None):
            monkeypatch.setattr(stateful_layers, "tuned_lstm", planner)
            interpreter = Interpreter(model, profile)
            results.append([*(interpreter.run(*x).outputs[0].array for x in runs), *interpreter.variables.values()])
        assert plans[0] is not None
        for tuned, plain in zip(*results, strict=True):
            assert_matches(tuned, plain)
