import numpy as np
import pytest

from ruyi.engine.graph import GraphBuilder, Quantization
from ruyi.engine.support.errors import RuyiError
from tests.helpers.weighted_models import (
    ACTIVATIONS,
    assert_like_oracle,
    one_op,
    pick,
    quantization_for,
    run,
    signed_inputs,
    with_attrs,
    with_tensor,
)

OPS = ("ADD", "SUB", "MUL")
SHAPES = [
    ((2, 9, 9, 21), (2, 9, 9, 21)),
    ((1, 9, 9, 16), (16,)),
    ((1, 1, 1, 7), (2, 5, 5, 7)),
    ((4, 1, 6), (1, 5, 1)),
    ((33,), ()),
    ((), ()),
    ((2, 1, 3, 1, 2), (1, 4, 3, 5, 1)),
]


def binary_model(seed, op, dtype, shapes):
    random, builder = np.random.default_rng(seed), GraphBuilder()
    inputs = [
        builder.input(name, shape, dtype, quantization_for(random, dtype, pick(random, 0.05, 1, 3)))
        for name, shape in zip("ab", shapes, strict=True)
    ]
    quantization, activation = quantization_for(random, dtype, 3), pick(random, *ACTIVATIONS)
    shape = np.broadcast_shapes(*shapes)
    return one_op(builder, op, inputs, shape, dtype, quantization, fused_activation_function=activation)


@pytest.mark.parametrize("op", OPS)
@pytest.mark.parametrize(
    ("dtype", "profile"),
    [(dtype, profile) for dtype in ("float32", "int8", "int16") for profile in ("tflm", "litert")]
    + [("uint8", "litert")],
)
def test_quantized_and_float(op, dtype, profile):
    for seed, shapes in enumerate(SHAPES[: 5 if profile == "tflm" else None]):
        assert_like_oracle(binary_model(seed, op, dtype, shapes), profile)


@pytest.mark.parametrize("op", OPS)
@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_plain_integers(op, dtype):
    for seed, shapes in enumerate(SHAPES):
        random = np.random.default_rng(seed)
        inputs = [random.integers(-9, 9, shape, dtype) * 1001 ** (seed % 2) for shape in shapes]
        assert_like_oracle(binary_model(seed, op, dtype, shapes), "litert", [np.asarray(array) for array in inputs])


@pytest.mark.parametrize("profile", ["tflm", "litert"])
def test_the_precision_of_a_product_s_multiplier(profile):
    """Only int16 is fine enough to tell a float32 multiplier from a float64 one."""
    for seed in range(6):
        assert_like_oracle(binary_model(seed, "MUL", "int16", [(40_000,)] * 2), profile)


@pytest.mark.parametrize("op", ["ADD", "SUB"])
@pytest.mark.parametrize("profile", ["tflm", "litert"])
@pytest.mark.parametrize("flagged", [False, True])
def test_int16_with_power_of_two_scales(op, profile, flagged):
    model = with_attrs(binary_model(0, op, "int16", [(999,)] * 2), pot_scale_int16=flagged)
    for name, exponent in (("a", -12), ("b", -15), ("out", -12)):
        model = with_tensor(model, name, quantization=Quantization.of(2.0**exponent))
    assert_like_oracle(model, profile)


@pytest.mark.parametrize("scale", [1e-35, 1e-9, 1e9])
@pytest.mark.parametrize(("dtype", "profile"), [("int8", "tflm"), ("int8", "litert"), ("uint8", "litert")])
def test_a_product_with_an_extreme_scale(scale, dtype, profile):
    model = with_attrs(binary_model(0, "MUL", dtype, SHAPES[0]), fused_activation_function="NONE")
    assert_like_oracle(with_tensor(model, "out", quantization=Quantization.of(scale, 3)), profile)


@pytest.mark.parametrize("op", OPS)
@pytest.mark.parametrize("scale", [0, np.nan])
def test_a_scale_that_means_nothing_gives_the_zero_point(op, scale):
    model = with_attrs(binary_model(0, op, "int8", SHAPES[0]), fused_activation_function="NONE")
    model = with_tensor(model, "out", quantization=Quantization.of(scale, 3))
    assert (run(model, signed_inputs(model)) == 3).all()


@pytest.mark.parametrize(
    ("changes", "message"), [({"shape": (5,)}, "do not broadcast"), ({"dtype": np.dtype(np.int16)}, "not supported")]
)
def test_operands_that_do_not_fit_are_refused(changes, message):
    model = with_tensor(binary_model(0, "ADD", "int8", SHAPES[0]), "b", **changes)
    with pytest.raises(RuyiError, match=message):
        run(model, signed_inputs(model))
