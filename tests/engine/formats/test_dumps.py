import shutil

import numpy as np
import pytest

from ruyi.engine.formats.dumps import is_dump_folder, read_dump, write_dump
from ruyi.engine.formats.load import load_model
from ruyi.engine.formats.nnie.dot import DotLayer, write_dot
from ruyi.engine.formats.nnie.values import write_values
from ruyi.engine.graph import GraphBuilder, Model, Quantization
from ruyi.engine.interpreter import Interpreter, Trace
from ruyi.engine.mapper.nnie.configured import map_config, open_config
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.progress import Cancelled
from tests.helpers.corpus import ROOT, corpus
from tests.helpers.nnie import run, write_project


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    path = write_project(tmp_path_factory.mktemp("project"))
    opened, mapped = open_config(path), map_config(path).mapped.model
    return {
        kind: (model, run(model, opened.samples.read(0)))
        for kind, model in (("float", opened.model), ("mapped", mapped))
    }


def int8_model(names=("in", "a", "b")):
    builder, codes = GraphBuilder(), Quantization.of(0.5, 3)
    tensors = [builder.input(names[0], (1, 2, 3, 4), np.int8, codes)]
    for name in names[1:]:
        tensors.append(builder.tensor(name, (1, 2, 3, 4), np.int8, codes))
        builder.node("RELU", tensors[-2:-1], tensors[-1:])
    model = Model((builder.build(tensors[-1:]),), "tflite")
    return model, Interpreter(model).run(np.arange(-12, 12, dtype=np.int8).reshape(1, 2, 3, 4))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("kind", ["float", "mapped"])
@pytest.mark.parametrize("format", ["npy", "nnie"])
@pytest.mark.parametrize("indexed", [True, False])
def test_a_dump_reads_back(tmp_path, runs, kind, format, indexed):
    model, trace = runs[kind]
    write_dump(trace, tmp_path / "d", format)
    if not indexed:
        (tmp_path / "d/index.json").unlink()
    assert is_dump_folder(tmp_path / "d")
    dump, bare = read_dump(tmp_path / "d", model), read_dump(tmp_path / "d")
    assert not dump.problems and not bare.problems
    assert dump.trace.graph is model.graph
    assert set(dump.trace) >= {"data", "relu1", "conv2", "fc", "prob"}
    for name in dump.trace:
        assert np.array_equal(dump.trace[name].raw, trace[name].raw)
    assert np.array_equal(bare.trace["conv2"].raw, trace["conv2"].raw)
    if indexed:
        assert np.array_equal(bare.trace.outputs[0].real, trace.outputs[0].real)


def test_the_vendors_format_files_in_place_layers_under_their_producer(tmp_path, runs):
    _, trace = runs["float"]
    write_dump(trace, tmp_path, "nnie")
    assert not list(tmp_path.glob("relu1*")) and (tmp_path / "fc_output0_5_caffe.linear.float").exists()
    values = np.loadtxt(tmp_path / "conv1_output0_4_8_8_caffe.linear.float", np.float32)
    assert np.array_equal(values, trace["relu1"].real.ravel())


def test_channels_last_models_are_planar_in_the_vendors_format(tmp_path):
    model, trace = int8_model()
    write_dump(trace, tmp_path, "nnie")
    lines = (tmp_path / "a_output0_4_2_3_quant.linear.hex").read_text(encoding="ascii").split()
    assert [int(line, 16) / 4096 for line in lines] == trace["a"].real.transpose(0, 3, 1, 2).ravel().tolist()
    (tmp_path / "index.json").unlink()
    assert np.array_equal(read_dump(tmp_path, model).trace["in"].raw, trace["in"].raw)


def test_any_names_give_safe_distinct_files(tmp_path):
    names = ("../x", "a/b", "a_b", "A_B", "con", "卷积")
    _, trace = int8_model(names)
    write_dump(trace, tmp_path / "d")
    assert len({path.name.casefold() for path in (tmp_path / "d").iterdir()}) == len(names) + 1
    assert [path.name for path in tmp_path.iterdir()] == ["d"]
    assert list(read_dump(tmp_path / "d").trace) == list(names)


def test_writing_again_replaces_only_the_earlier_dump(tmp_path):
    (tmp_path / "a.npy").write_bytes(b"mine")
    write_dump(int8_model()[1], tmp_path)
    before = contents(tmp_path)

    def cancel(what, done, total):
        if done == 2:
            raise Cancelled

    with pytest.raises(Cancelled):
        write_dump(int8_model(("x", "y", "z"))[1], tmp_path, progress=cancel)
    assert contents(tmp_path) == before
    write_dump(int8_model(("x", "a"))[1], tmp_path)
    assert set(contents(tmp_path)) == {"a.npy", "a~2.npy", "x.npy", "index.json"}
    assert (tmp_path / "a.npy").read_bytes() == b"mine"


def test_another_programs_index_is_left_alone(tmp_path):
    (tmp_path / "index.json").write_text("{}", encoding="utf-8")
    assert not is_dump_folder(tmp_path)
    with pytest.raises(RuyiError, match="another program"):
        write_dump(int8_model()[1], tmp_path)


def test_damaged_files_are_named_and_the_others_load(tmp_path, runs):
    model, trace = runs["mapped"]
    write_dump(trace, tmp_path, "nnie")
    cut, stray = next(tmp_path.glob("conv2_*")), next(tmp_path.glob("fc_*"))
    cut.write_bytes(cut.read_bytes()[:94])
    stray.write_bytes(b"done!\n" + stray.read_bytes())
    dump = read_dump(tmp_path, model)
    assert [(problem.path, problem.line) for problem in dump.problems] == [(cut, 11), (stray, 1)]
    assert list(dump.trace) == ["data", "relu1", "prob"]


def test_a_cut_npy_is_named(tmp_path):
    write_dump(int8_model()[1], tmp_path)
    (tmp_path / "a.npy").write_bytes((tmp_path / "a.npy").read_bytes()[:-3])
    dump = read_dump(tmp_path)
    assert list(dump.trace) == ["in", "b"]
    assert "a.npy: it is cut off (it ends at byte 149)" in str(dump.problems[0])


@pytest.mark.parametrize("with_dot", [True, False])
def test_the_simulators_numbered_files(tmp_path, runs, with_dot):
    model, trace = runs["float"]
    layers = {"data": "data", "conv1": "relu1", "conv2": "conv2", "fc": "fc", "prob": "prob"}
    folder = tmp_path / "sim_out/inst_layer_output_linear"
    for number, tensor in enumerate(layers.values()):
        write_values(folder / f"seg0_layer{5 * number}_output0_inst.linear.hex", trace[tensor].real * 4096)
    if with_dot:
        shapes = [trace[tensor].shape[1:] for tensor in layers.values()]
        write_dot(
            tmp_path / "cnn_net_tree.dot", [DotLayer(n, 0, 5 * i, 0, "", (), shapes[i]) for i, n in enumerate(layers)]
        )
        assert list(read_dump(folder).trace) == list(layers)
    dump = read_dump(folder, model)
    assert [problem.cause for problem in dump.problems] == ([] if with_dot else ["paired-by-order"])
    for tensor in layers.values():
        np.testing.assert_allclose(dump.trace[tensor].real, trace[tensor].real, atol=1 / 4096)


@pytest.mark.parametrize(
    "names", [("in", "a", "b"), ("000_in", "001_a", "002_b"), ("t0", "t1", "t2"), ("d1", "d2", "d10")]
)
def test_raw_files_from_a_board(tmp_path, names):
    model, trace = int8_model()
    trace["in"].raw.tofile(tmp_path / f"{names[0]}.bin")
    trace["a"].real.tofile(tmp_path / f"{names[1]}.bin")
    trace["b"].raw.tofile(tmp_path / f"{names[2]}.bin")
    (tmp_path / "notes.bin").write_bytes(b"12345")
    dump = read_dump(tmp_path, model)
    assert all(np.array_equal(dump.trace[name].raw, trace[name].raw) for name in ("in", "a", "b"))
    assert [problem.path.name for problem in dump.problems if problem.cause == "unmatched-file"] == ["notes.bin"]


def test_raw_files_without_a_model_go_by_their_names(tmp_path):
    np.arange(6, dtype=np.int16).tofile(tmp_path / "expand_3x3_1x2x3_int16.bin")
    np.ones(2, np.float32).tofile(tmp_path / "prob.bin")
    dump = read_dump(tmp_path)
    assert dump.trace["expand_3x3"].raw.tolist() == [[[0, 1, 2], [3, 4, 5]]]
    assert dump.trace["prob"].real.tolist() == [1, 1]
    assert "taken for float32" in dump.problems[0].message


def test_a_bare_trace_can_be_written_in_the_other_format(tmp_path, runs):
    write_dump(runs["mapped"][1], tmp_path / "a")
    bare = read_dump(tmp_path / "a").trace
    write_dump(Trace(bare.graph, bare.arrays), tmp_path / "b", "nnie")
    assert np.array_equal(read_dump(tmp_path / "b").trace["fc"].raw, runs["mapped"][1]["fc"].raw)


def test_the_stored_format(tmp_path):
    fixture = ROOT / "tests/fixtures/dump_v1"
    assert read_dump(fixture).trace["in"].real.ravel()[:2].tolist() == [-7.5, -7]
    index = shutil.copytree(fixture, tmp_path / "d") / "index.json"
    text = index.read_text(encoding="utf-8")
    for old, new, said in (
        ('"version": 1', '"version": 2', "version 2"),
        ("a.npy", "../a.npy", "damaged"),
        ("]}", "", "damaged"),
    ):
        index.write_text(text.replace(old, new), encoding="utf-8")
        with pytest.raises(RuyiError, match=said):
            read_dump(index.parent)


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(RuyiError, match="no dumps"):
        read_dump(tmp_path)


def test_the_vendors_own_folder():
    project = corpus("nnie/sfd_project")
    bare = read_dump(project / "mapper_quant")
    assert not bare.problems
    assert bare.trace["conv7_2:input0"].shape == (1, 64, 10, 10)
    model = load_model(next(project.glob("mark_prototxt/*.prototxt")))
    trace = read_dump(project / "mapper_quant", model).trace
    assert trace["data"].shape == (1, 3, 640, 640) and 240 < trace["data"].real.max() < 255
    assert np.array_equal(trace["conv7_2_relu"].real, bare.trace["conv7_2"].real)
    assert np.array_equal(trace["fc7_mbox_loc_perm"].real, trace["fc7_mbox_loc"].real.transpose(0, 2, 3, 1))
