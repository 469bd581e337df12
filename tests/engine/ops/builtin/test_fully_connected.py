import numpy as np
import pytest

from ruyi.engine.graph import GraphBuilder, Quantization
from ruyi.engine.support.errors import RuyiError
from tests.helpers.weighted_models import (
    KINDS,
    PROFILES,
    assert_like_oracle,
    fully_connected_model,
    one_op,
    quantization_for,
    run,
    signed_inputs,
    with_attrs,
    with_tensor,
)

NOT_ON = {"tflm": ("int4", "uint8", "dynamic", "dynamic-per-tensor"), "xnnpack": ("dynamic", "dynamic-per-tensor")}


@pytest.mark.parametrize(
    ("kind", "profile"),
    [(kind, profile) for kind in KINDS for profile in PROFILES if kind not in NOT_ON.get(profile, ())],
)
def test_fully_connected(kind, profile):
    for seed in range(12):
        assert_like_oracle(fully_connected_model(seed, kind, bias=seed % 4 > 0), profile)


@pytest.mark.parametrize("kind", ["dynamic", "dynamic-per-tensor"])
def test_asymmetric_dynamic_range(kind):
    for seed in range(6):
        model = fully_connected_model(seed, kind, asymmetric_quantize_inputs=True)
        (values,) = signed_inputs(model)
        values[0, 0] = 0
        assert_like_oracle(model, "litert", [values])


@pytest.mark.parametrize("kind", ["float32", "int8"])
def test_weights_that_are_an_input(kind):
    for seed in range(3):
        assert_like_oracle(fully_connected_model(seed, kind, constant=False), "litert")


@pytest.mark.parametrize("scale", [1e-35, 1e-12, 1e-6, 30.0, 1e12])
@pytest.mark.parametrize("profile", ["tflm", "litert"])
def test_extreme_scales(scale, profile):
    for seed in range(3):
        model = with_attrs(fully_connected_model(seed, "int8"), fused_activation_function="NONE")
        assert_like_oracle(with_tensor(model, "out", quantization=Quantization.of(scale, -7)), profile)


def matmul_model(seed, dtype, right_type=None, **attrs):
    random = np.random.default_rng(seed)
    rows, depth, columns = map(int, random.integers(1, 20, 3))
    batches = [((), ()), ((3,), (3,)), ((2, 1), (3,)), ((2,), ())][seed % 4]
    attrs |= {"adj_x": seed % 3 == 1, "adj_y": seed % 2 == 1}
    builder = GraphBuilder()
    shape = *batches[0], *((depth, rows) if attrs["adj_x"] else (rows, depth))
    left = builder.input("left", shape, dtype, quantization_for(random, dtype, 1))
    shape = *batches[1], *((columns, depth) if attrs["adj_y"] else (depth, columns))
    if right_type:
        right = builder.constant("right", random.integers(-127, 127, shape, right_type), Quantization.of(0.01))
    else:
        right = builder.input("right", shape, dtype, quantization_for(random, dtype, 1))
    shape = *np.broadcast_shapes(*batches), rows, columns
    return one_op(builder, "BATCH_MATMUL", [left, right], shape, dtype, quantization_for(random, dtype, 3), **attrs)


@pytest.mark.parametrize("dtype", [np.float32, np.int8, np.int16])
@pytest.mark.parametrize("profile", ["tflm", "litert"])
def test_batch_matmul(dtype, profile):
    for seed in range(12):
        assert_like_oracle(matmul_model(seed, dtype), profile)


@pytest.mark.parametrize("asymmetric", [False, True])
def test_dynamic_range_batch_matmul(asymmetric):
    for seed in range(8):
        assert_like_oracle(matmul_model(seed, np.float32, np.int8, asymmetric_quantize_inputs=asymmetric), "litert")


def test_batch_matmul_to_int32():
    model = with_tensor(matmul_model(1, np.int8), "out", dtype=np.dtype(np.int32), quantization=Quantization.of(1))
    for name in ("left", "right"):
        model = with_tensor(model, name, quantization=Quantization.of(1))
    assert_like_oracle(model, "litert")


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (with_tensor(fully_connected_model(0, "int8"), "in", shape=(1, 131)), "do not fit its 1x131 input"),
        (with_tensor(matmul_model(0, np.int8), "left", shape=(50, 50)), "cannot be multiplied"),
        (with_tensor(matmul_model(0, np.int8), "left", shape=(50,)), "two dimensions or more"),
    ],
)
def test_shapes_that_do_not_fit_are_refused(model, message):
    with pytest.raises(RuyiError, match=message):
        run(model, signed_inputs(model))
