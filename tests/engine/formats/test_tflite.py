import numpy as np
import pytest

from ruyi.engine.formats.tflite import parse_tflite, read_tflite, serialize_tflite
from ruyi.engine.graph import GraphBuilder, Model, Quantization
from ruyi.engine.support.errors import RuyiError
from tests.helpers.corpus import corpus, corpus_files
from tests.helpers.oracles import random_inputs, run_litert


def dense_model(**weight_fields):
    builder = GraphBuilder()
    x = builder.input("x", (1, 5), np.int8, Quantization.of(0.5, 3))
    codes = np.arange(-7, 8, dtype=np.int8).reshape(3, 5)
    weights = builder.constant("w", codes, Quantization.of(0.1), **weight_fields)
    y = builder.tensor("y", (1, 3), np.int8, Quantization.of(2.0), origin="float_y")
    builder.node("FULLY_CONNECTED", [x, weights, -1], [y], fused_activation_function="RELU")
    return Model((builder.build([y]),), "tflite", notes={"target": "tflite-int8"})


@pytest.mark.parametrize("path", corpus_files("tflite/*.tflite"))
def test_corpus_model_round_trips(path):
    model = read_tflite(path)
    again = parse_tflite(serialize_tflite(model))
    assert (again.metadata, again.extras["attachments"]) == (model.metadata, model.extras["attachments"])
    assert again.extras["signatures"] == model.extras["signatures"]
    for before, after in zip(model.graphs, again.graphs, strict=True):
        for one, other in zip(before.nodes, after.nodes, strict=True):
            assert (one.op, one.inputs, one.outputs, one.version) == (
                other.op,
                other.inputs,
                other.outputs,
                other.version,
            )
            assert one.attrs.items() <= other.attrs.items()
        for one, other in zip(before.tensors, after.tensors, strict=True):
            assert (one.name, one.shape, one.type_name) == (other.name, other.shape, other.type_name)
            assert np.array_equal(one.data, other.data)
            assert one.quantization.same_as(other.quantization) if one.quantization else other.quantization is None


@pytest.mark.parametrize(
    "name", ["blazeface_full_sparse_fp16", "mnist_lstm_int8", "okay_nabu_streaming_int8", "movenet_lightning_int8"]
)
def test_litert_computes_the_same_from_a_rewritten_file(name):
    path = corpus(f"tflite/{name}.tflite")
    model = read_tflite(path)
    inputs = random_inputs(model)
    expected, actual = run_litert(path.read_bytes(), inputs), run_litert(serialize_tflite(model), inputs)
    for index in model.graph.outputs:
        np.testing.assert_array_equal(actual[index], expected[index])


def test_sparse_weights_are_what_litert_unpacks():
    path = corpus("tflite/blazeface_full_sparse_fp16.tflite")
    model = read_tflite(path)
    expected = run_litert(path.read_bytes(), random_inputs(model))
    unpacking = [node for node in model.graph.nodes if node.op == "DENSIFY"]
    assert unpacking
    for node in unpacking:
        np.testing.assert_array_equal(model.graph.tensors[node.inputs[0]].data, expected[node.outputs[0]])


def test_int4_weights_pack_and_unpack():
    model = dense_model(storage="INT4")
    np.testing.assert_array_equal(
        parse_tflite(serialize_tflite(model)).graph.tensors[1].data, model.graph.tensors[1].data
    )


def test_provenance_and_notes_survive():
    again = parse_tflite(serialize_tflite(dense_model()))
    assert (again.outputs[0].origin, again.notes) == ("float_y", {"target": "tflite-int8"})


def test_a_bias_axis_that_does_not_exist_is_a_warning():
    (problem,) = read_tflite(corpus("tflite/person_detect.tflite")).problems
    assert (problem.severity, problem.cause) == ("warning", "invalid-quantization")


def test_every_cut_that_loses_content_is_refused():
    data = serialize_tflite(dense_model())
    for length in range(0, len(data) - 32, 7):
        with pytest.raises(RuyiError):
            parse_tflite(data[:length])


def test_damage_is_an_error_or_a_model_and_never_a_crash():
    data, random, refused = serialize_tflite(dense_model()), np.random.default_rng(0), 0
    for _ in range(500):
        damaged = np.frombuffer(data, np.uint8).copy()
        damaged[random.integers(0, len(data), 3)] = random.integers(0, 256, 3)
        try:
            parse_tflite(damaged.tobytes())
        except RuyiError:
            refused += 1
    assert refused > 100
