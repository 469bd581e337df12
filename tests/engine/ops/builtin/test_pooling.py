import numpy as np
import pytest

from ruyi.engine.graph import GraphBuilder
from ruyi.engine.graph.windows import sliding_window
from ruyi.engine.support.errors import RuyiError
from tests.helpers.oracles import assert_matches
from tests.helpers.weighted_models import (
    assert_like_oracle,
    one_op,
    oracle,
    pick,
    quantization_for,
    run,
    signed_inputs,
    window_attrs,
    with_attrs,
)


def pool_model(op, dtype, shape, size, **attrs):
    builder, quantization = GraphBuilder(), quantization_for(np.random.default_rng(0), dtype, 8)
    source = builder.input("in", shape, dtype, quantization)
    output = shape[0], *sliding_window(attrs, shape[1:3], size).output, shape[3]
    return one_op(
        builder, op, [source], output, dtype, quantization, filter_height=size[0], filter_width=size[1], **attrs
    )


@pytest.mark.parametrize(
    ("op", "dtype", "profile"),
    [
        (op, dtype, profile)
        for op in ("AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D")
        for dtype in (("float32",) if op == "L2_POOL_2D" else ("float32", "int8", "uint8", "int16"))
        for profile in (("litert",) if dtype == "uint8" else ("tflm", "litert"))
    ],
)
def test_pools(op, dtype, profile):
    for seed in range(12):
        random = np.random.default_rng(seed)
        shape = pick(random, 1, 2), *map(int, random.integers(7, 14, 2)), pick(random, 1, 5, 32)
        size = pick(random, (1, 1), (2, 2), (3, 3), (2, 5), (7, 7), shape[1:3])
        assert_like_oracle(pool_model(op, dtype, shape, size, **window_attrs(random)), profile)


@pytest.mark.parametrize("dtype", ["float32", "int8", "uint8"])
def test_counted_padding_is_real_zeros_and_the_rest_is_left_out(dtype):
    strides = {"stride_h": 2, "stride_w": 2}
    attrs = {"padding": "EXPLICIT", "pads": (1, 1, 2, 2), "counted_pads": (1, 1, 1, 1)}
    model = pool_model("AVERAGE_POOL_2D", dtype, (1, 6, 6, 3), (3, 3), **attrs, **strides)
    (image,), quantization = signed_inputs(model), model.inputs[0].quantization
    zero = quantization.zero_point if quantization else 0
    padded = np.pad(image, [(0, 0), (1, 1), (1, 1), (0, 0)], constant_values=zero)
    overhanging = pool_model("AVERAGE_POOL_2D", dtype, padded.shape, (3, 3), padding="SAME", **strides)
    assert_matches(run(model, [image]), oracle(overhanging, [padded], "litert"))


@pytest.mark.parametrize(("dtype", "lowest"), [("float32", np.finfo(np.float32).min), ("int8", -128), ("uint8", 0)])
@pytest.mark.parametrize("size", [2, 5])
def test_a_maximum_of_nothing_is_the_lowest_value(dtype, lowest, size):
    attrs = {"padding": "EXPLICIT", "pads": (size, 0, size, 0), "stride_h": size, "stride_w": size}
    model = pool_model("MAX_POOL_2D", dtype, (1, size, size, 1), (size, size), **attrs)
    (image,) = signed_inputs(model)
    assert run(model, [image]).ravel().tolist() == [lowest, image.max(), lowest]


def test_a_window_far_larger_than_the_image_costs_nothing():
    model = pool_model("AVERAGE_POOL_2D", "float32", (1, 3, 3, 1), (2**30, 2**30))
    (image,) = signed_inputs(model)
    np.testing.assert_allclose(run(model, [image]), image.mean(), rtol=1e-5)


@pytest.mark.parametrize(
    ("attrs", "message"), [({"filter_width": 0}, "must all be positive"), ({"counted_pads": (1, 1)}, "counted pads")]
)
def test_bad_attributes_are_refused(attrs, message):
    model = with_attrs(pool_model("AVERAGE_POOL_2D", "int8", (1, 4, 4, 1), (2, 2)), **attrs)
    with pytest.raises(RuyiError, match=message):
        run(model, signed_inputs(model))
