from dataclasses import replace

import numpy as np
import pytest

from ruyi.engine.formats.tflite import read_tflite
from ruyi.engine.graph import GraphBuilder
from ruyi.engine.mapper.pipeline import check_model
from ruyi.engine.mapper.target import load_target
from tests.helpers import edgetpu as made
from tests.helpers.corpus import CORPUS, corpus
from tests.helpers.micro import WINDOW, Q, as_model, one_op, residual, weights
from tests.helpers.weighted_models import with_node

IMAGE = (1, 6, 6, 4)


def check(model):
    return check_model(model, load_target("edgetpu"))


def int8(op, inputs, shape, **attrs):
    return one_op(op, inputs, shape, np.int8, **attrs)


def strided(stride):
    return int8("STRIDED_SLICE", [(1, 8), np.int32([0, 0]), np.int32([1, 4 * stride]), np.int32([1, stride])], (1, 4))


@pytest.mark.parametrize(
    ("refused", "accepted", "reason"),
    [
        (int8("LEAKY_RELU", [IMAGE], IMAGE), int8("RELU", [IMAGE], IMAGE), "not among"),
        (int8("RELU", [(2, 6, 6, 4)], (2, 6, 6, 4)), int8("RELU", [(1, *IMAGE)], (1, *IMAGE)), "3 innermost"),
        (int8("SOFTMAX", [(1, 16385)], (1, 16385)), int8("SOFTMAX", [(1, 16384)], (1, 16384)), "16,384"),
        (
            int8("MEAN", [(1, 6, 6, 6), np.int32([3])], (1, 6, 6)),
            int8("MEAN", [IMAGE, np.int32([-1])], (1, 6, 6)),
            "of 4",
        ),
        (int8("MEAN", [IMAGE, np.int32([-4])], IMAGE[1:]), int8("MEAN", [IMAGE, np.int32([1, 2])], (1, 4)), "batch"),
        (int8("PACK", [(1, 4)] * 2, (2, 1, 4), axis=0), int8("PACK", [(1, 4)] * 2, (1, 2, 4), axis=1), "batch"),
        (
            int8("PRELU", [IMAGE, weights((6, 6, 4))], IMAGE),
            int8("PRELU", [IMAGE, weights((1, 1, 4))], IMAGE),
            "slopes",
        ),
        (strided(2), strided(1), "strides"),
        (
            int8("MAX_POOL_2D", [IMAGE], IMAGE, fused_activation_function="RELU"),
            int8("MAX_POOL_2D", [IMAGE], IMAGE),
            "fused RELU",
        ),
        (
            int8("CONV_2D", [IMAGE, weights((4, 3, 3, 4))], IMAGE, dilation_h_factor=2, **WINDOW),
            int8("CONV_2D", [IMAGE, weights((4, 3, 3, 4))], IMAGE, **WINDOW),
            "dilations",
        ),
        (
            int8("FULLY_CONNECTED", [(1, 4), (2, 4)], (1, 2)),
            int8("FULLY_CONNECTED", [(1, 4), weights((2, 4))], (1, 2)),
            "at run time",
        ),
        (
            int8("CONCATENATION", [(1, 4), weights((1, 4))], (1, 8), axis=1),
            int8("CONCATENATION", [(1, 4), (1, 4)], (1, 8), axis=1),
            "constant",
        ),
    ],
)
def test_published_limits(refused, accepted, reason):
    assert reason in check(refused)[0].message
    assert check(accepted) == []


@pytest.mark.parametrize(("op", "version"), [("TRANSPOSE_CONV", 4), ("CONV_2D", 6), ("GELU", 1)])
def test_what_the_compiler_cannot_read_is_an_error(op, version):
    def errors(version):
        return [
            each for each in check(with_node(int8(op, [IMAGE], IMAGE), version=version)) if each.severity == "error"
        ]

    assert [each.message.split()[0] for each in errors(version)] == [op]
    assert op == "GELU" or errors(version - 1) == []


def test_the_softmax_that_the_compiler_mapped_raises_no_alarm():
    if not (path := CORPUS.parent / "cases" / "board" / "bright_128x128.tflite").exists():
        pytest.skip("the cases are not beside the corpus")
    assert check(read_tflite(path)) == check(read_tflite(path.with_name("bright_128x128_edgetpu.tflite"))) == []


def test_float_models_and_dynamic_shapes_are_errors():
    assert "not fully quantized" in check(residual())[0].message and check(residual())[0].severity == "error"
    model = int8("RELU", [IMAGE], IMAGE)
    free = [replace(tensor, extras={"shape_signature": (1, -1, -1, 4)}) for tensor in model.graph.tensors]
    (problem,) = check(model.with_graph(replace(model.graph, tensors=tuple(free))))
    assert problem.severity == "error" and "dynamic shapes" in problem.message


@pytest.mark.parametrize(("ops", "count"), [(("RELU", "ELU", "RELU"), 2), (("ELU", "RELU", "RELU"), 1)])
def test_what_follows_a_refused_op_stays_on_the_cpu_once_the_devices_part_has_begun(ops, count):
    builder = GraphBuilder()
    builder.input("x", IMAGE, np.int8, Q)
    for index, op in enumerate(ops):
        builder.node(op, [index], [builder.tensor(f"t{index}", IMAGE, np.int8, Q)])
    fallback = check(as_model(builder.build([3])))[-1]
    assert (fallback.cause, fallback.node) == ("cpu-fallback", ops.index("ELU"))
    assert f"{count} of 3 ops" in fallback.message


def test_a_compiled_model_tells_what_it_left_on_the_cpu_and_whether_it_is_damaged():
    (problem,) = check(made.compiled_model())
    assert (problem.severity, problem.cause, problem.node) == ("warning", "cpu-fallback", 2)
    assert "1 QUANTIZE, 1 ARG_MAX" in problem.message
    assert "damaged" in check(made.compiled_model(options=b"\0"))[0].message


@pytest.mark.parametrize("name", ["split_concat", "mobilenet_v1_0.25_128_quant", "keras_lstm_mnist_ptq"])
def test_models_that_the_compiler_mapped_whole_raise_no_alarm(name):
    assert check(read_tflite(corpus(f"edgetpu/{name}.tflite"))) == []
    assert check(read_tflite(corpus(f"edgetpu/{name}_edgetpu.tflite"))) == []


def test_the_forecast_for_movenet_is_the_compilers_own_count():
    forecast = [p.message for p in check(read_tflite(corpus("tflite/movenet_lightning_int8.tflite")))][-2:]
    (real,) = check(read_tflite(corpus("edgetpu/movenet_single_pose_lightning_ptq_edgetpu.tflite")))
    assert (
        "58 of 156 ops" in forecast[0] and forecast[1].startswith("1 DEQUANTIZE") and real.message.startswith("59 ops")
    )
