"""Sizes that a file leaves open."""

from dataclasses import replace

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from PIL import Image

import ruyi
from ruyi.engine.formats.inputs.feed import FeedOptions
from ruyi.engine.formats.onnx import read_onnx
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.project import Project
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import RuyiError
from tests.helpers.corpus import corpus, corpus_files
from tests.helpers.onnx_models import node, open_picture_model, run_onnxruntime, write_model
from tests.helpers.oracles import assert_matches

RANDOM = np.random.default_rng(0)
WEIGHTS = RANDOM.standard_normal((12, 6)).astype(np.float32)


def noise(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


def sentence_model(path, length="tokens"):
    """Its position table is cut to the sentence, and its heads are split by a computed shape."""
    nodes = [
        node("Shape", "x", "lead", end=2),
        node("Shape", "x", "count", start=1, end=2),
        node("Slice", "table,zero,count", "positions"),
        node("Add", "x,positions", "sum"),
        node("Concat", "lead,heads", "view", axis=0),
        node("Reshape", "sum,view", "split"),
        node("Transpose", "split", "queries", perm=[0, 2, 1, 3]),
        node("Transpose", "split", "keys", perm=[0, 2, 3, 1]),
        node("MatMul", "queries,keys", "scores"),
        node("Softmax", "scores", "shares"),
        node("MatMul", "shares,queries", "mixed"),
        node("Transpose", "mixed", "back", perm=[0, 2, 1, 3]),
        node("Reshape", "back,flat", "y"),
    ]
    constants = {"table": WEIGHTS, "zero": [0], "heads": [2, 3], "flat": [0, 0, 6]}
    return write_model(path, nodes, {"x": ["batch", length, 6]}, constants)


def assert_all_layers_match(interpreter, path, feeds):
    trace, expected = interpreter.run(*feeds.values()), run_onnxruntime(path, feeds)
    names = {name for name in expected.keys() & set(trace) if trace[name].tensor.data is None}
    for name in names:
        assert trace[name].shape == expected[name].shape, name
        assert_matches(trace[name].raw, expected[name], name)
    assert names >= {tensor.name for tensor in interpreter.model.outputs}
    return trace


def sized(path, shape):
    sizes = read_onnx(path).open_sizes
    return sizes.read(replace(sizes.sizing, usual={"x": shape}))


@pytest.mark.parametrize("first", [1, 5, 12])
def test_one_interpreter_takes_every_length(tmp_path, first):
    path = sentence_model(tmp_path / "net.onnx")
    interpreter = Interpreter(sized(path, (1, first, 6)))
    graph = interpreter.model.graph
    shapes = [(1, 5, 6), (1, 1, 6), (1, 12, 6), (3, 2, 6), (1, 3, 6)]
    traces = [assert_all_layers_match(interpreter, path, {"x": noise(*shape)}) for shape in shapes]
    for trace in traces:
        for layer in layers_of(graph).layers:
            alone = interpreter.evaluate(layer.nodes, {index: trace.arrays[index] for index in layer.inputs})
            for index in layer.outputs:
                np.testing.assert_allclose(alone[index], trace.arrays[index], atol=1e-6)
    with pytest.raises(RuyiError, match="do not match"):
        interpreter.run(noise(1, 13, 6))
    with pytest.raises(RuyiError, match="but got 1x5x7"):
        interpreter.run(noise(1, 5, 7))


def test_a_paused_run_keeps_its_size_while_another_is_examined(tmp_path):
    interpreter = Interpreter(sized(sentence_model(tmp_path / "net.onnx"), (1, 5, 6)))
    x, other = noise(1, 7, 6), interpreter.run(noise(1, 4, 6))
    expected = interpreter.run(x)["y"].raw
    interpreter.start(x)
    interpreter.step()
    interpreter.evaluate([0], {0: other.arrays[0]})
    np.testing.assert_allclose(interpreter.resume()["y"].raw, expected, atol=1e-6)


def test_a_changed_model_keeps_its_change_at_other_sizes_or_says_that_it_cannot(tmp_path):
    model = sized(sentence_model(tmp_path / "net.onnx"), (1, 5, 6))
    nodes = tuple(
        replace(entry, attrs={"beta": 0.0}) if entry.op == "SOFTMAX" else entry for entry in model.graph.nodes
    )
    trace = Interpreter(model.with_graph(replace(model.graph, nodes=nodes))).run(noise(1, 4, 6))
    np.testing.assert_allclose(trace["shares"].raw, np.full((1, 2, 4, 4), 0.25))
    tensors = tuple(t.with_data(t.data * 2) if t.name.endswith("operand") else t for t in model.graph.tensors)
    with pytest.raises(RuyiError, match="only at the sizes that it shows"):
        Interpreter(model.with_graph(replace(model.graph, tensors=tensors))).run(noise(1, 4, 6))


def sentences(folder, *lengths):
    folder.mkdir()
    for length in lengths:
        np.save(folder / f"{length}.npy", noise(2, length, 6))
    return folder


def test_sentences_of_different_lengths_are_quantized_and_compared(tmp_path):
    path, samples = sentence_model(tmp_path / "net.onnx"), sentences(tmp_path / "text", 3, 7, 12)
    ruyi.save(ruyi.quantize(path, samples, target="onnx-int8"), tmp_path / "int8.onnx")
    session = Session.open(Project(reference=path, candidate=tmp_path / "int8.onnx", samples=(samples,)))
    assert [session.run(index).candidate["y"].shape[1] for index in range(6)] == [3, 3, 7, 7, 12, 12]
    result = ruyi.compare(path, tmp_path / "int8.onnx", samples)
    assert result.verdict.samples == 6
    assert min(layer.cosine for layer in result.layers) > 0.99


def test_an_input_of_one_fixed_value_follows_each_sentences_length(tmp_path):
    inputs = {"x": ["batch", "tokens", 6], "mask": ["batch", "tokens", 1]}
    path = write_model(tmp_path / "net.onnx", [node("Mul", "x,mask", "y")], inputs)
    samples, feed = sentences(tmp_path / "text", 3, 7), FeedOptions(fixed={"mask": (2.0,)})
    session = Session.open(Project(reference=path, samples=(samples,), feed=feed))
    for index, length in ((0, 3), (2, 7)):
        trace = session.run(index).reference
        assert trace["mask"].shape == (1, length, 1)
        np.testing.assert_array_equal(trace["y"].raw, 2 * trace["x"].raw)


def test_a_fixed_model_tells_the_other_its_sizes(tmp_path):
    paths = sentence_model(tmp_path / "open.onnx"), sentence_model(tmp_path / "fixed.onnx", 9)
    for reference, candidate in (paths, paths[::-1]):
        session = Session.open(Project(reference=reference, candidate=candidate))
        assert [side.model.inputs[0].shape for side in session.sides] == [(1, 9, 6)] * 2
        assert all(side.can_run for side in session.sides)


def test_a_model_whose_sizes_nothing_tells_opens_and_asks(tmp_path):
    path = sentence_model(tmp_path / "net.onnx")
    (tmp_path / "x.bin").write_bytes(noise(1, 16, 6).tobytes())
    for samples in ((), (tmp_path / "x.bin",)):
        with pytest.raises(RuyiError, match=r"1 x tokens x 6.*--input-shape x=1,N,6"):
            Session.open(Project(reference=path, samples=samples)).runnable_samples()


def test_a_model_that_fits_no_guess_opens_and_takes_the_samples_size(tmp_path):
    nodes = [node("Conv", "x,w", "a"), node("MatMul", "a,table", "y")]
    constants = {"w": noise(2, 5, 1), "table": noise(37, 37)}
    path = write_model(tmp_path / "net.onnx", nodes, {"x": ["batch", "features", "steps"]}, constants)
    assert read_onnx(path).open_sizes.declared["x"] == ("batch", 5, "steps")
    with pytest.raises(RuyiError, match="fits none of the sizes that were guessed"):
        Interpreter(read_onnx(path))
    np.save(tmp_path / "x.npy", noise(3, 5, 37))
    assert Session.open(Project(reference=path, samples=(tmp_path / "x.npy",))).run(2).reference["y"].shape == (
        1,
        2,
        37,
    )


def test_a_guess_is_still_one_behind_a_quantizer(tmp_path):
    def stored(source, result):
        return [
            node("QuantizeLinear", f"{source},s,z", f"{source}q"),
            node("DequantizeLinear", f"{source}q,s,z", result),
        ]

    nodes = [*stored("x", "d"), node("Add", "d,d", "a"), *stored("a", "b"), node("MatMul", "b,table", "y")]
    constants = {"table": noise(37, 37), "s": np.array(0.1, np.float32), "z": np.array(0, np.int8)}
    path = write_model(tmp_path / "net.onnx", nodes, {"x": [1, 5, "steps"]}, constants)
    np.save(tmp_path / "x.npy", noise(3, 5, 37))
    assert Session.open(Project(reference=path, samples=(tmp_path / "x.npy",))).run(2).reference["y"].shape == (
        1,
        5,
        37,
    )


def pictures(folder, *sizes):
    folder.mkdir()
    for number, size in enumerate(sizes):
        Image.fromarray(RANDOM.integers(0, 255, (*size, 3), np.uint8)).save(folder / f"{number}.png")
    return folder


@pytest.mark.parametrize(
    ("height", "sizes", "given"),
    [
        ("h", [(16, 40), (32, 100)], [(16, 40), (16, 50)]),
        (8, [(16, 20), (8, 30)], [(8, 10), (8, 30)]),
        ("h", [(28, 28), (10, 90)], [(28, 28)] * 2),
        ("h", [(150, 203), (300, 200)], [(160, 192)] * 2),
    ],
)
def test_pictures_tell_sizes(tmp_path, height, sizes, given):
    path = open_picture_model(tmp_path / "net.onnx", height)
    session = Session.open(Project(reference=path, samples=(pictures(tmp_path / "in", *sizes),)))
    assert [session.run(index).reference["x"].shape[2:] for index in (0, 1)] == given


def test_a_mapped_model_of_one_size_fixes_its_reference(tmp_path):
    path, lines = open_picture_model(tmp_path / "net.onnx"), pictures(tmp_path / "in", (16, 40), (16, 90))
    session = Session.open(Project(reference=path, samples=(lines,))).with_candidate(ruyi.quantize(path, lines))
    run = session.run(1)
    assert run.reference.inputs[0].array.shape == run.candidate.inputs[0].array.shape == (1, 16, 40, 3)


def test_lines_of_odd_and_even_widths_calibrate_an_onnx_model(tmp_path):
    path, lines = open_picture_model(tmp_path / "net.onnx"), pictures(tmp_path / "in", (16, 40), (16, 91))
    result = ruyi.compare(path, ruyi.quantize(path, lines, target="onnx-int8"), lines)
    assert min(layer.cosine for layer in result.layers) > 0.99


def test_ultralytics_metadata_tells_sizes(tmp_path):
    file = onnx.load(path := open_picture_model(tmp_path / "net.onnx"))
    helper.set_model_props(file, {"imgsz": "[32, 64]"})
    onnx.save(file, path)
    session = Session.open(Project(reference=path, samples=(pictures(tmp_path / "in", (16, 90)),)))
    assert session.run(0).reference["x"].shape == (1, 3, 32, 64)


def test_the_branch_that_an_input_chooses_shows_its_layers(tmp_path):
    def branch(*ops):
        names = ["x", *ops]
        nodes = [node(op, names[place], op) for place, op in enumerate(ops)]
        return helper.make_graph(nodes, "branch", [], [helper.make_tensor_value_info(ops[-1], TensorProto.FLOAT, None)])

    nodes = [
        node("Equal", "mode,one", "first"),
        node("If", "first", "chosen", then_branch=branch("Abs", "Sqrt"), else_branch=branch("Neg")),
        node("Tanh", "chosen", "y"),
    ]
    feeds = {"x": noise(1, 4), "mode": np.array(1)}
    path = write_model(tmp_path / "net.onnx", nodes, feeds, {"one": np.array(1)})
    np.savez(tmp_path / "in.npz", x=feeds["x"], mode=[1])
    model = Session.open(Project(reference=path, samples=(tmp_path / "in.npz",))).reference.model
    assert {"Abs", "Sqrt"} <= model.graph.names.keys()
    interpreter = Interpreter(model)
    for mode in (1, 0, 1):
        assert_all_layers_match(interpreter, path, feeds | {"mode": np.array(mode)})


@pytest.mark.parametrize("path", corpus_files("modern/*.onnx"))
def test_published_models_open(path):
    assert read_onnx(path).problems == ()


@pytest.mark.parametrize("name", ["ocr_cls", "ocr_rec"])
def test_published_models_read_lines_of_any_width(name):
    path = corpus(f"modern/{name}.onnx")
    interpreter = Interpreter(read_onnx(path))
    for width in (64, 99):
        assert_all_layers_match(interpreter, path, {"x": noise(1, 3, 48, width)})


def test_published_silero_runs_at_both_rates():
    path = corpus("modern/silero_vad.onnx")
    session = Session.open(Project(reference=path, samples=(corpus("modern/inputs/silero_frames.npz"),)))
    assert len(layers_of(session.reference.model.graph).layers) > 40
    for rate, length in ((16000, 576), (8000, 288)):
        feeds = {"input": noise(1, length) / 9, "state": noise(2, 1, 128), "sr": np.array(rate)}
        assert_all_layers_match(session.reference.interpreter, path, feeds)
