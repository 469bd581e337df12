import numpy as np
import pytest

from ruyi.engine.graph import GraphBuilder
from ruyi.engine.support.errors import RuyiError
from tests.helpers.weighted_models import assert_like_oracle, one_op, quantization_for, run, signed_inputs


def pad_model(op, dtype, shape, pads, *, constant=True):
    builder, quantization = GraphBuilder(), quantization_for(np.random.default_rng(0), dtype, 1)
    inputs = [builder.input("in", shape, dtype, quantization)]
    inputs.append(builder.constant("pads", pads) if constant else builder.input("pads", pads.shape, pads.dtype))
    if op == "PADV2":
        inputs.append(builder.constant("fill", np.array([77], dtype), quantization))
    return one_op(builder, op, inputs, np.resize(pads.sum(axis=1), len(shape)) + shape, dtype, quantization)


@pytest.mark.parametrize("op", ["PAD", "PADV2"])
@pytest.mark.parametrize(
    ("dtype", "profile"),
    [(dtype, "tflm") for dtype in ("float32", "int8", "int16", "int32")]
    + [(dtype, "litert") for dtype in ("float32", "int8", "uint8", "int16", "int64")],
)
def test_pad(op, dtype, profile):
    for rank in range(1, 5):
        random = np.random.default_rng(rank)
        pads = random.integers(0, 3, (rank, 2), np.int32)
        assert_like_oracle(pad_model(op, dtype, tuple(random.integers(1, 6, rank)), pads), profile)


def test_paddings_that_are_an_input():
    pads = np.array([[1, 0], [2, 3]], np.int64)
    model = pad_model("PAD", "int8", (2, 3), pads, constant=False)
    assert_like_oracle(model, "litert", [signed_inputs(model)[0], pads])


@pytest.mark.parametrize(
    ("pads", "message"),
    [([[0, 0], [-1, 0]], "must not be negative"), ([[0, 2**20], [0, 2**20]], "the limit is"), ([[1, 1]], "be 2x2")],
)
def test_bad_paddings_are_refused(pads, message):
    model = pad_model("PAD", "float32", (2, 3), np.array(pads, np.int32))
    with pytest.raises(RuyiError, match=message):
        run(model, signed_inputs(model))
