"""Large published models, which are downloaded by name."""

import numpy as np
import pytest

import ruyi
from tests.helpers.corpus import published
from tests.helpers.oracles import assert_matches

RANDOM = np.random.default_rng(0)


def assert_outputs_match(path, *samples):
    runtime = pytest.importorskip("onnxruntime")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    session, interpreter = runtime.InferenceSession(path, options), ruyi.Interpreter(ruyi.load(path))
    for arrays in samples:
        feeds = {tensor.name: array for tensor, array in zip(interpreter.model.inputs, arrays, strict=True)}
        assert_matches(interpreter.run(*arrays).outputs[0].raw, session.run(None, feeds)[0])


def test_whispers_encoder():
    path = published("Xenova/whisper-tiny", "onnx/encoder_model.onnx")
    assert_outputs_match(path, [RANDOM.uniform(-1, 1, (1, 80, 3000)).astype(np.float32)])


def test_minilm_on_sentences_of_two_lengths():
    sentences = [RANDOM.integers(1000, 9000, (1, length)) for length in (5, 12)]
    path = published("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    assert_outputs_match(path, *([ids, np.ones_like(ids), np.zeros_like(ids)] for ids in sentences))
