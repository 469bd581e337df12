"""The mapper writes what TFLite Micro and the Edge TPU's compiler take, under the versions that LiteRT asks for."""

import numpy as np
import pytest

import ruyi
from ruyi.engine.formats.tflite import serialize_tflite
from ruyi.engine.graph import GraphBuilder
from ruyi.engine.mapper.pipeline import check_model
from ruyi.engine.mapper.target import load_target
from ruyi.engine.mapper.tflite.lower import lower
from ruyi.engine.mapper.tflite.versions import op_version
from tests.helpers.micro import as_model, one_op
from tests.helpers.micro_draws import bent_model
from tests.helpers.oracles import run_litert, run_tflm
from tests.helpers.weighted_models import run, transposed_model, with_attrs

TARGET = load_target("tflite-int8")


@pytest.mark.parametrize("bend", ["plain", "deep"])
def test_any_strided_slice_is_lowered_to_what_tflite_micro_runs(bend):
    drawn = list(filter(None, (bent_model("STRIDED_SLICE", "float32", bend, seed) for seed in range(40))))
    assert len(drawn) > 20
    for model, inputs in drawn:
        lowered = lower(model, TARGET)
        if model.outputs[0].size:
            assert check_model(lowered, TARGET) == []
            found = run_tflm(serialize_tflite(lowered), inputs, arena_size=2**20)[lowered.graph.outputs[0]]
            np.testing.assert_array_equal(found, run(model, inputs, "litert"))


def pooled():
    builder = GraphBuilder()
    window = {"padding": "VALID", "stride_h": 2, "stride_w": 2, "filter_height": 2, "filter_width": 2}
    builder.node("MAX_POOL_2D", [builder.input("x", (1, 8, 8, 4))], [builder.tensor("pool", (1, 4, 4, 4))], **window)
    builder.node("RELU", [1], [builder.tensor("y", (1, 4, 4, 4))])
    return as_model(builder.build([2]))


@pytest.mark.parametrize(
    "model", [pooled(), with_attrs(transposed_model(1, "float32"), fused_activation_function="RELU")]
)
def test_a_relu_is_not_fused_where_coral_forbids_it(model):
    samples = np.random.default_rng(0).normal(size=(8, *model.inputs[0].shape)).astype(np.float32)
    mapped = ruyi.quantize(model, samples, target="tflite-int8").model
    assert [node.op for node in mapped.graph.nodes][1:] == ["RELU"]
    assert check_model(mapped, load_target("edgetpu")) == []
    result, expected = mapped.outputs[0], run(model, [samples[0]])
    found = run_litert(serialize_tflite(mapped), [mapped.inputs[0].quantization.quantize(samples[0], np.int8)])
    assert np.abs(result.to_real(found[mapped.graph.outputs[0]]) - expected).max() < 0.02 * expected.max()


@pytest.mark.parametrize(
    ("op", "dtype", "version"),
    [
        ("ADD", "int64", 4),
        ("ADD", "int32", 1),
        ("MUL", "int64", 5),
        ("SUB", "int64", 4),
        ("TRANSPOSE", "bool", 3),
        ("GATHER", "bool", 3),
        ("ABS", "int32", 5),
        ("CAST", "uint32", 2),
        ("FLOOR_DIV", "float32", 2),
        ("FLOOR_DIV", "int32", 1),
    ],
)
def test_versions_follow_types_that_are_not_quantized(op, dtype, version):
    graph = one_op(op, [(2, 2)], (2, 2), dtype).graph
    assert op_version(graph.nodes[0], graph.tensors, TARGET) == version
