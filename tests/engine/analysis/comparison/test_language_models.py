"""Forms that today's exports of language models have: causal masks, guards against NaN, and logits for each token."""

import gc
import weakref

import numpy as np
import onnx
import pytest
import soundfile

import ruyi
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.interpreter.interpreter import program_of
from ruyi.engine.support.names import short_labels
from ruyi.engine.tasks import choose_task
from tests.helpers import transformer
from tests.helpers.onnx_models import node, run_onnxruntime, write_model

RANDOM = np.random.default_rng(0)


def attention(path, hidden, gain=1.0):
    """Four tokens, four heads and a depth of four."""
    nodes = [node("Mul", "x,gain", "scaled"), node("Reshape", "scaled,split", "parts")]
    nodes += [node("Transpose", "parts", "q", perm=[0, 2, 1, 3]), node("Transpose", "parts", "k", perm=[0, 2, 3, 1])]
    nodes += [node("MatMul", "q,k", "scores"), node("Add", "scores,causal", "masked"), node("Softmax", "masked", "p")]
    nodes += [node("IsNaN", "p", "bad"), node("Where", "bad,zero,p", "safe"), node("MatMul", "safe,q", "y")]
    causal = np.where(np.tri(4, dtype=bool), 0, hidden).astype(np.float32)
    constants = {"gain": np.float32(gain), "split": np.array([1, 4, 4, 4]), "causal": causal, "zero": np.float32(0)}
    return write_model(path, nodes, {"x": [1, 4, 16], "attention_mask": [1, 4]}, constants)


@pytest.mark.parametrize("hidden", [-np.inf, np.finfo(np.float32).min])
def test_masked_scores_are_neither_a_fault_nor_signal(tmp_path, hidden):
    pair = attention(tmp_path / "a.onnx", hidden), attention(tmp_path / "b.onnx", hidden, 1.01)
    feeds = {"x": RANDOM.normal(size=(1, 4, 16)).astype(np.float32), "attention_mask": np.float32([[1, 1, 1, 0]])}
    np.savez(tmp_path / "x.npz", **feeds)
    result = ruyi.compare(*pair, tmp_path / "x.npz")
    rows, theirs = {layer.name: layer for layer in result.layers}, run_onnxruntime(pair[0], feeds)
    assert result.first_departure is None and rows["safe"].part_of == "Attention"
    assert rows["masked"].relative_distance == pytest.approx(1.01**2 - 1, rel=1e-3)
    # The hidden token is left out, and no head or channel in its place.
    for name, visible in {
        "q": np.s_[:, :, :3],
        "k": np.s_[..., :3],
        "p": np.s_[..., :3, :3],
        "y": np.s_[:, :, :3],
    }.items():
        assert rows[name].reference_std == pytest.approx(theirs[name][visible].std(), rel=1e-4), name


@pytest.mark.parametrize("hidden", [-np.inf, np.finfo(np.float32).min])
def test_diagnosis_blames_the_dynamic_product_and_not_the_mask(tmp_path, hidden):
    source = onnx.load(attention(tmp_path / "float.onnx", hidden))
    weights = RANDOM.normal(size=(16, 16)).astype(np.float32)
    weights[0, 0] = 60
    source.graph.initializer.append(onnx.numpy_helper.from_array(weights / 4, "w"))
    source.graph.node[0].CopyFrom(node("MatMul", "x,w", "scaled"))
    onnx.save(source, tmp_path / "float.onnx")
    x = RANDOM.normal(size=(8, 1, 4, 16)).astype(np.float32) * (np.arange(16) > 0)
    np.savez(tmp_path / "x.npz", x=x.astype(np.float32), attention_mask=np.ones((8, 1, 4), np.float32))
    quantized = transformer.dynamic(tmp_path / "float.onnx", tmp_path / "int8.onnx")
    result = ruyi.diagnose(tmp_path / "float.onnx", quantized, tmp_path / "x.npz")
    assert [(one.cause, one.layer) for one in result.findings] == [("channel-imbalance", "scaled")]


def task_for(path, *nodes, given=np.int64):
    table = {"table": RANDOM.normal(size=(9, 12)).astype(np.float32), "rows": np.array([1, -1, 12])}
    return choose_task(ruyi.load(write_model(path, nodes, {"x": np.zeros((1, 48), given)}, table)))


def test_an_output_named_logits_tells_the_task(tmp_path):
    looked_up = node("Gather", "table,x", "states")
    mean = node("ReduceMean", "states", "logits", axes=[1], keepdims=0)
    assert task_for(tmp_path / "sentence.onnx", looked_up, mean).name == "classes"
    assert task_for(tmp_path / "speech.onnx", node("Reshape", "x,rows", "logits"), given=np.float32).name == "sequence"
    tagger = task_for(tmp_path / "tagger.onnx", node("Gather", "table,x", "logits"))
    # One of two entities is lost, among 46 tokens that are none.
    tags = np.zeros(48, int)
    tags[:2] = 3
    tally = tagger.record(
        [9 * np.eye(12)[tags][None]], [9 * np.eye(12)[np.where(np.arange(48), tags, 0)][None]]
    ).tallies[0]
    assert tagger.name == "classes" and tally.lost / tally.total > 0.45


def test_a_cache_beside_the_logits_is_no_result(tmp_path):
    nodes = [node("Gather", "table,x", "present.0.key"), node("Neg", "present.0.key", "logits")]
    table, outputs = {"table": np.ones((9, 12), np.float32)}, ["present.0.key", "logits"]
    path = write_model(tmp_path / "net.onnx", nodes, {"x": np.zeros((1, 5), np.int64)}, table, outputs=outputs)
    task = choose_task(ruyi.load(path))
    assert (task.name, task.state) == ("classes", {0})


def test_sound_tells_the_open_sizes_of_whispers_input(tmp_path):
    weights = {"w": RANDOM.normal(size=(4, 80, 3)).astype(np.float32)}
    source = write_model(tmp_path / "a.onnx", [node("Conv", "x,w", "y")], {"x": ["batch", "bands", "frames"]}, weights)
    soundfile.write(tmp_path / "noise.wav", RANDOM.normal(0, 0.1, 8000), 16000)
    quantized = transformer.dynamic(source, tmp_path / "b.onnx")
    assert [tensor.source_shape[1] for tensor in ruyi.load(quantized).inputs] == [80]
    assert ruyi.compare(source, quantized, tmp_path / "noise.wav").verdict.status == "sound"


def test_a_long_name_keeps_its_blocks_number():
    names = [
        f"/bert/layer.{block}/{norm}_layer_norm/LayerNormalization" for block in (0, 1) for norm in ("a", "output")
    ]
    assert short_labels(names)[1::2] == ["layer.0/output_layer_norm", "layer.1/output_layer_norm"]


def test_other_sizes_share_the_weights_and_a_dropped_interpreter_frees_its_own(tmp_path):
    weights = {"w": RANDOM.normal(size=(2100, 2048)).astype(np.float32)}
    path = write_model(tmp_path / "large.onnx", [node("MatMul", "x,w", "y")], {"x": [1, "tokens", 2100]}, weights)
    model = ruyi.load(path)
    other = model.open_sizes.read(model.open_sizes.sizing)
    assert np.shares_memory(*(one.graph.tensors[one.graph.names["w"]].data for one in (model, other)))
    stored = model.extras["file"].stored
    assert stored.outline.ByteSize() < 1000 and stored.whole().SerializeToString() == path.read_bytes()
    interpreter = Interpreter(model)
    for tokens in (1, 30, 7):
        x = RANDOM.normal(size=(1, tokens, 2100)).astype(np.float32)
        np.testing.assert_allclose(interpreter.run(x)["y"].raw, x @ weights["w"], atol=2e-3)
    program = weakref.ref(program_of(interpreter))
    gc.disable()
    try:
        del interpreter
        assert program() is None
    finally:
        gc.enable()


def test_diagnosis_experiments_on_sentences_of_different_lengths(tmp_path):
    nodes = [node("Shape", "x", "length", start=1, end=2), node("Slice", "places,zero,length", "own")]
    nodes += [node("Add", "x,own", "placed"), node("MatMul", "placed,w", "wide"), node("MatMul", "wide,v", "y")]
    constants = {name: RANDOM.normal(size=(16, 16)).astype(np.float32) for name in ("places", "w", "v")}
    constants["w"][:, 0] *= 100
    constants["v"][0] /= 100
    source = write_model(tmp_path / "float.onnx", nodes, {"x": [1, "tokens", 16]}, constants | {"zero": np.array([0])})
    (samples := tmp_path / "sentences").mkdir()
    for length in (5, 9, 12, 7):
        np.save(samples / f"{length}.npy", RANDOM.normal(size=(1, length, 16)).astype(np.float32))
    quantization, feeds = (
        pytest.importorskip("onnxruntime.quantization"),
        ({"x": np.load(f)} for f in samples.iterdir()),
    )

    class Reader(quantization.CalibrationDataReader):
        def get_next(self):
            return next(feeds, None)

    quantization.quantize_static(source, tmp_path / "int8.onnx", Reader(), per_channel=True)
    result = ruyi.diagnose(source, tmp_path / "int8.onnx", samples)
    assert result.findings[0].cause in {"channel-imbalance", "outliers"} and "Confirmed" in str(result)
    assert "cannot run" not in str(result.to_dict())
