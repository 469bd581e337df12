from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from ruyi.engine.formats.edgetpu import compiled_of, cpu_ops, device_nodes, read_packages, runnable, stand_in
from ruyi.engine.formats.edgetpu.buffers import captured_trace, device_inputs, prepare_input, untile
from ruyi.engine.formats.tflite import read_tflite
from ruyi.engine.graph import Quantization
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.mapper.edgetpu import cpu_fallback
from ruyi.engine.support.errors import RuyiError
from tests.helpers import edgetpu as made
from tests.helpers.corpus import corpus
from tests.helpers.micro import residual
from tests.helpers.oracles import random_inputs, run_litert

Y = np.arange(-9, 9, dtype=np.int8).reshape(made.SHAPE)
TWINS = {
    "split_concat": "edgetpu/split_concat",
    "mobilenet_v1_0.25_128_quant": "edgetpu/mobilenet_v1_0.25_128_quant",
    "keras_lstm_mnist_ptq": "edgetpu/keras_lstm_mnist_ptq",
    "deeplabv3_mnv2_dm05_pascal_quant": "tflite/deeplabv3_mnv2_dm05_uint8",
    "movenet_single_pose_lightning_ptq": "tflite/movenet_lightning_int8",
}


def with_output(**given):
    model = made.compiled_model(made.executable(slots={9: [made.layer("y", **given)]}))
    return model, read_packages(model)[0]


def test_a_tiled_signed_output_becomes_its_tensor_for_each_batch_item():
    layer = with_output(output=made.tiled())[1].main.outputs[0]
    raw = made.as_the_device_sends(Y) + made.as_the_device_sends(-Y)
    np.testing.assert_array_equal(untile(layer, raw), np.concatenate([Y, -Y]))


def test_sixteen_bit_values_flip_only_their_top_bit_and_offsets_count_elements():
    layer = with_output(size=48, data_type=9, output=made.tiled())[1].main.outputs[0]
    values = Y.astype(np.int16) * 1000
    raw = np.pad(values[0].astype(np.int32) + 32768, ((0, 0), (0, 0), (0, 1)))[::-1].astype("<u2").tobytes()
    np.testing.assert_array_equal(untile(layer, raw), values)
    assert prepare_input(layer, values) == (values.astype(np.int32) + 32768).astype("<u2").tobytes() + bytes(12)


def test_slices_beat_the_tile_layout():
    rows = [{0: {0: np.int32([[0, 0], [row, row], [0, 2], [0, 2]])}, 1: np.int32([12, 12, 4, 1])} for row in (0, 1)]
    wrong = made.tiled(([0, 0], *made.TILING[1:]))
    _, package = with_output(
        output=wrong | {2: {0: rows, 1: np.int32([12, 0])}}, ranges=[[0, 0], [0, 1], [0, 2], [0, 2]]
    )
    np.testing.assert_array_equal(untile(package.main.outputs[0], made.as_the_device_sends(Y))[0], Y)


@pytest.mark.parametrize("starts", [[16, 0], [-4, 0], [0]])
def test_a_layout_that_leaves_its_buffer_is_refused(starts):
    _, package = with_output(output=made.tiled((*made.TILING[:2], starts, *made.TILING[3:])))
    with pytest.raises(RuyiError, match="leads outside its 24 bytes"):
        untile(package.main.outputs[0], bytes(24))


def test_a_capture_must_have_the_devices_size_or_whole_pages(tmp_path):
    (model, package), file = with_output(output=made.tiled()), tmp_path / "out.bin"
    file.write_bytes(made.as_the_device_sends(Y).ljust(4096, b"\1"))
    np.testing.assert_array_equal(captured_trace(model, package, {"": file})["y"].raw, Y)
    with pytest.raises(RuyiError, match="no layer 'z'"):
        captured_trace(model, package, {"z": file})
    file.write_bytes(Y.tobytes())
    with pytest.raises(RuyiError, match="it has 18 bytes, but the device sends 'y' as 24"):
        captured_trace(model, package, {"0": file})


@pytest.mark.parametrize(("data_type", "sent"), [(5, np.float32([-3, 1.4, 999])), (1, np.uint16([0, 2, 999]))])
def test_an_old_classifiers_wide_output_is_narrowed(data_type, sent, tmp_path):
    model, package = with_output(size=sent.nbytes, yxz=(1, 1, 3), data_type=data_type, output={})
    narrow = [replace(t, shape=(1, 3), dtype=np.dtype(np.uint8)) if t.name == "y" else t for t in model.graph.tensors]
    model = model.with_graph(replace(model.graph, tensors=tuple(narrow)))
    (file := tmp_path / "out.bin").write_bytes(sent.tobytes())
    assert captured_trace(model, package, {"y": file})["y"].raw.tolist() == [[0, 2, 255]]


def test_an_input_passes_the_cpu_ops_and_is_flipped_and_padded():
    model = made.compiled_model()
    buffers = device_inputs(model, read_packages(model)[0], [Y.astype(np.float32) / 2])
    assert buffers == {"x": bytes(range(128 - 9, 128 + 9)) + bytes(6)}


def test_recurrent_state_starts_at_the_devices_zero_point():
    model = read_tflite(corpus("edgetpu/keras_lstm_mnist_ptq_edgetpu.tflite"))
    (package,) = read_packages(model)
    _, hidden, cell = device_inputs(model, package, random_inputs(model)).values()
    zeros = [layer.zero_point for layer in package.main.inputs]
    assert (hidden, cell) == (bytes([zeros[1]] * 20 + [0] * 4), np.full(20, zeros[2], "<u2").tobytes())


def test_the_twin_stands_in_and_says_so():
    compiled, twin = made.compiled_model(), made.twin_model()
    model = stand_in(compiled, twin)
    assert device_nodes(compiled, twin) == device_nodes(compiled, model) == {1, 2}
    assert [(problem.severity, problem.cause) for problem in model.problems] == [("note", "stand-in")]
    trace = Interpreter(model).run(Y.astype(np.float32) / 2)
    np.testing.assert_array_equal(trace["y"].raw, np.maximum(Y + np.int8([-9, 0, 9]), 0))


def test_a_stranger_cannot_stand_in():
    compiled, twin = made.compiled_model(), made.twin_model()
    rescaled = [replace(t, quantization=Quantization.of(0.25)) if t.name == "y" else t for t in twin.graph.tensors]
    for stranger, fault in (
        (twin.with_graph(replace(twin.graph, tensors=tuple(rescaled))), "its 'y' is .*scale 0.25"),
        (residual(), "its 'x' is 1x8 float32"),
        (compiled, "it is compiled too"),
    ):
        with pytest.raises(RuyiError, match=f"was not compiled from this model: {fault}"):
            stand_in(compiled, stranger)


@pytest.mark.parametrize("name", TWINS)
def test_corpus_twins_split_as_the_compiler_did_and_give_litert_results(name):
    compiled, path = read_tflite(corpus(f"edgetpu/{name}_edgetpu.tflite")), corpus(f"{TWINS[name]}.tflite")
    twin = read_tflite(path)
    on_device = device_nodes(compiled, twin)
    assert Counter(n.op for index, n in enumerate(twin.graph.nodes) if index not in on_device) == cpu_ops(compiled)
    model, inputs = stand_in(compiled, twin), random_inputs(twin)
    assert len(model.graph.nodes) == len(twin.graph.nodes)
    if "deeplab" not in name:  # LiteRT's reference kernels take seconds on it.
        expected = run_litert(path.read_bytes(), inputs)
        for blob in Interpreter(model, "litert").run(inputs).outputs:
            np.testing.assert_array_equal(blob.raw, expected[twin.graph.names[blob.name]])


def test_of_two_models_the_compiled_one_runs_or_says_why_not():
    compiled, twin = made.compiled_model(), made.twin_model()
    assert runnable(twin, compiled) is twin and runnable(compiled, None) is compiled
    assert compiled_of(runnable(compiled, twin)) is compiled and compiled_of(twin) is None
    assert [problem.node for problem in cpu_fallback(runnable(compiled, twin))] == [3]
    assert "not compiled from this model" in runnable(compiled, residual()).problems[0].message
    with pytest.raises(RuyiError, match="together with the one it was compiled from"):
        Interpreter(compiled)
