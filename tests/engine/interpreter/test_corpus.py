"""Every tensor of every real model, against the runtime that a profile imitates."""

import numpy as np
import pytest

from ruyi.engine.formats.tflite import read_tflite, serialize_tflite
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.opencv import cv2
from tests.helpers.corpus import CORPUS, corpus
from tests.helpers.oracles import assert_matches, random_inputs, run_litert, run_tflm

UNRUNNABLE = {"audio_preprocessor_int8": "SignalWindow", "person_detect_vela": "ethos-u"}
ONLY_ON_XNNPACK = "selfie_segmentation_fp16"
# Micro lacks uint8, hybrid and float16 kernels, and shapes that are computed in the run.
NOT_ON_MICRO = ("uint8", "_quant.", "split_concat", "dynrange", "_mixed", "fp16", "kws_basic_lstm", "movenet")
# It cannot allocate these either.
NOT_ON_MICRO += ("ocr_cls", "palm_detection", "yolo26n")
STATEFUL = ("lstm", "dtln", "keyword", "streaming")

MODELS = [
    path.relative_to(CORPUS).as_posix()
    for path in sorted([*CORPUS.glob("*/*.tflite"), *CORPUS.glob("modern/tflite/*.tflite")])
    if not path.stem.endswith("_edgetpu") and path.stem not in {*UNRUNNABLE, ONLY_ON_XNNPACK}
]
CASES = [("litert", name) for name in MODELS]
CASES += [("tflm", name) for name in MODELS if not any(mark in name for mark in NOT_ON_MICRO)]


def real_input(tensor):
    """A recorded sample where one fits, a photograph for an image, and otherwise speech."""
    for sample in sorted(corpus("tflite/inputs").glob("*.dat")):
        if tensor.dtype.itemsize == 1 and sample.stat().st_size == tensor.size:
            return np.fromfile(sample, tensor.dtype).reshape(tensor.shape)
    shape = tensor.shape
    channels_first = len(shape) == 4 and shape[1] == 3 < shape[3]
    if len(shape) >= 3:
        rows, columns, depth = (*shape[2:], 3) if channels_first else (*shape[1:], 1)[:3]
        photograph = cv2.imdecode(np.fromfile(corpus("tflite/inputs/grace_hopper.bmp"), np.uint8), cv2.IMREAD_COLOR)
        levels = cv2.resize(photograph, (columns, rows))[..., (2 - np.arange(depth)) % 3] / 255
        levels = levels.transpose(2, 0, 1) if channels_first else levels
    else:
        levels = np.fromfile(corpus("tflite/inputs/yes_1000ms.wav"), "<i2", tensor.size, offset=12000) / 2**16 + 0.5
    if tensor.dtype.kind != "f":
        codes = np.iinfo(tensor.dtype)
        levels = np.rint(codes.min + levels * (codes.max - codes.min))
    return np.ascontiguousarray(levels, tensor.dtype).reshape(shape)


def quantizes_floats(graph, node):
    """Where the last bit of a float sum can move a value by a whole step."""
    types = [graph.tensors[index].dtype.kind for index in node.inputs[:2] if index >= 0]
    hybrid = types == ["f", "i"] and node.op in {"CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"}
    return hybrid or (node.op == "QUANTIZE" and types == ["f"] and node.inputs[0] in graph.producers)


def check_run(interpreter, inputs, expected):
    graph = interpreter.model.graph
    actual = interpreter.run(*inputs).arrays
    if any(quantizes_floats(graph, node) for node in graph.nodes):
        given = dict(zip(graph.inputs, inputs, strict=True)) | expected
        actual = dict(actual)
        for index in expected.keys() - graph.constants:
            actual[index] = interpreter.evaluate([graph.producers[index]], given)[index]
    assert expected.keys() >= set(graph.outputs)
    for index, array in expected.items():
        assert_matches(actual[index], array, f"{graph.nodes[graph.producers[index]].op} {graph.tensors[index].name}")


@pytest.mark.parametrize(("profile", "name"), CASES)
def test_every_tensor_matches_the_runtime(profile, name):
    path = corpus(name)
    model = read_tflite(path)
    # LiteRT refuses person_detect until its quantization axes are mended, which reading does.
    data = serialize_tflite(model) if model.problems and profile == "litert" else path.read_bytes()
    oracle = run_litert if profile == "litert" else run_tflm
    interpreter, is_stateful = Interpreter(model, profile), any(mark in name for mark in STATEFUL)
    runs = [[real_input(tensor) for tensor in model.inputs]]
    runs += [random_inputs(model, seed) for seed in range(5 if is_stateful else 1)]
    for number, inputs in enumerate(runs):
        check_run(interpreter, inputs, oracle(data, *runs[0 if is_stateful else number : number + 1]))


def test_the_model_that_only_xnnpack_runs():
    path = corpus(f"tflite/{ONLY_ON_XNNPACK}.tflite")
    model = read_tflite(path)
    inputs = [real_input(model.inputs[0])]
    check_run(Interpreter(model), inputs, run_litert(path.read_bytes(), inputs, kernels="xnnpack"))


def test_the_int16_model_gives_its_publishers_result():
    model = read_tflite(corpus("tflite/ds_cnn_s_int16x8.tflite"))
    given, expected = (np.load(corpus(f"tflite/inputs/ds_cnn_s_int16x8_{part}.npy")) for part in ("input", "expected"))
    np.testing.assert_array_equal(Interpreter(model).run(given).outputs[0].raw, expected)


@pytest.mark.parametrize(("name", "op"), UNRUNNABLE.items())
def test_what_cannot_run_is_named(name, op):
    model = read_tflite(corpus(f"tflite/{name}.tflite"))
    with pytest.raises(RuyiError, match=f"op {op} is not supported"):
        Interpreter(model)
