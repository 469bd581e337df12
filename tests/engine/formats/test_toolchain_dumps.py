"""Other toolchains' dumps, as they lie. The real ones are of the corpus's MNIST model."""

import json
import shutil

import numpy as np
import onnx.reference
import pytest

from ruyi.engine.formats.dumps import read_dump
from ruyi.engine.formats.load import load_model
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.project.opening import open_project
from tests.helpers import faults, transformer
from tests.helpers.commands import ruyi
from tests.helpers.corpus import corpus
from tests.helpers.onnx_models import node, run_onnxruntime, write_model
from tests.helpers.window import small_input, small_model

RELU = "ReLU114_Output_0"


@pytest.fixture
def mnist():
    return corpus("onnx/mnist_cntk.onnx")


def compared(*arguments):
    return ruyi("compare", *arguments, "--json").json


def rows(*arguments):
    return {row["name"]: row for row in compared(*arguments)["layers"]}


@pytest.mark.parametrize(
    ("dump", "count"),
    [
        ("rknn/mnist_int8", 6),
        ("rknn/mnist_hybrid_relu_only", 6),
        ("qualcomm/aimet_layers", 9),
        ("espdl/mnist_p4_mixed.info", 6),
        ("polygraphy/polygraphy_outputs.json", 9),
    ],
)
def test_a_real_dump_agrees_with_the_float_model_on_its_own_input(mnist, dump, count):
    path = corpus(f"toolchains/{dump}")
    found = compared(mnist, path)
    assert len(found["layers"]) == count and min(row["sqnr_db"] for row in found["layers"]) > 30
    assert not [problem for problem in found["problems"] if problem["severity"] != "note"]
    assert faults.findings(mnist, path) == []
    assert open_project([path, mnist]).candidate == path


def test_an_rknn_analysis_alone_gives_the_figures_of_its_own_report():
    found = rows(corpus("toolchains/rknn/mnist_odd_names"))
    assert list(found)[2:5] == ["/model.0/act/Relu_output_0", "onnx::Conv_12", "a b;c/Relu:0"]
    assert found["a b;c/Relu:0"]["cosine"] == pytest.approx(0.99997, abs=1e-5)


def test_rknns_text_files_alone(mnist, tmp_path):
    whole = corpus("toolchains/rknn/mnist_int8")
    text = shutil.copytree(whole, tmp_path / "analysis", ignore=shutil.ignore_patterns("npy"))
    assert rows(mnist, text)[RELU]["sqnr_db"] == pytest.approx(rows(mnist, whole)[RELU]["sqnr_db"], abs=0.01)


def writable(source, folder):
    shutil.copytree(source, folder, copy_function=shutil.copyfile)
    for inner in (folder, *folder.rglob("*/")):
        inner.chmod(0o755)
    return folder


def test_rknns_board_is_the_third_side(mnist, tmp_path):
    folder = writable(corpus("toolchains/rknn/mnist_int8"), tmp_path / "analysis")
    (folder / "runtime").mkdir()
    for number, name in enumerate(("ReLU32_Output_0", "Pooling66_Output_0", RELU, "Plus214_Output_0")):
        values = np.load(folder / f"simulator/npy/{name}.npy")
        if name == RELU:
            values[:, ::4] = 0
        np.save(folder / f"runtime/{number:03}_Conv_{name}_shape_{'_'.join(map(str, values.shape))}_float.npy", values)
    for arguments in ([folder], [mnist, folder]):
        board = compared(*arguments)["board"]
        assert {row["name"]: row["cause"] for row in board["layers"] if row["cause"]} == {RELU: "board-kernel"}
        first = faults.findings(*arguments)[0]
        assert (first["cause"], first["layer"]) == ("target-kernel", RELU)
        assert "One channel in every 4" in first["evidence"]["summary"]


def as_a_tool_would(mnist, clipped):
    """Each activation in 8 bits over its own range, but for one whose range is too narrow."""
    model, ranges = load_model(mnist), {}
    graph, interpreter = model.graph, Interpreter(model)
    digit = np.fromfile(corpus("toolchains/qualcomm/aimet_layers/inputs/input_0.raw"), np.float32)
    arrays = {graph.inputs[0]: digit.reshape(1, 28, 28, 1)}
    for index, layer in enumerate(graph.nodes):
        arrays = interpreter.evaluate([index], arrays)
        if layer.outputs[0] in arrays and not (tensor := graph.tensors[layer.outputs[0]]).internal:
            values = arrays[layer.outputs[0]]
            low, high = min(values.min(), 0), values.max() * (0.15 if tensor.name == clipped else 1)
            step = float(high - low) / 255
            offset = round(float(low) / step)
            arrays[layer.outputs[0]] = np.float32(np.clip(np.rint(values / step), offset, offset + 255) * step)
            ranges[tensor.name] = {"name": tensor.name, "bw": 8, "scale": [step], "offset": [offset]}
    return graph, {at: array for at, array in arrays.items() if not graph.tensors[at].internal}, ranges


@pytest.mark.parametrize("form", ["npz", "channels last", "native"])
@pytest.mark.parametrize("clipped", [None, RELU])
def test_a_range_that_the_tool_clipped_is_no_wrong_kernel(mnist, tmp_path, form, clipped):
    graph, arrays, ranges = as_a_tool_would(mnist, clipped)
    dump = tmp_path / ("layers.npz" if form == "npz" else "output")
    if form == "npz":
        np.savez(dump, **{f"{graph.tensors[at].name}_Op": graph.tensors[at].to_source(arrays[at]) for at in arrays})
    for index, values in arrays.items() if form != "npz" else ():
        (dump / "Result_0").mkdir(parents=True, exist_ok=True)
        (tmp_path / "net.encodings").write_text(json.dumps({"activation_encodings": [*ranges.values()]}), "utf-8")
        name = graph.tensors[index].name
        if form == "native" and name in ranges:
            name, values = f"{name}_native", np.uint8(np.rint(values / ranges[name]["scale"]) - ranges[name]["offset"])
        values.tofile(dump / "Result_0" / f"{name}.raw")
    assert faults.alarms(mnist, dump) == ([("calibration-range", RELU)] if clipped else [])


def test_polygraphy_with_two_runners_and_two_iterations(tmp_path):
    stored = json.loads(corpus("toolchains/polygraphy/polygraphy_outputs.json").read_text("utf-8"))
    name, iterations = stored["lst"][0]
    stored["lst"] = [["trt-runner", iterations * 2], [name, iterations * 2]]
    (path := tmp_path / "run.json").write_text(json.dumps(stored), "utf-8")
    found = compared(path)
    assert found["samples"] == 2 and {row["max_abs_error"] for row in found["layers"]} == {0}
    path.write_text(json.dumps(stored)[:-99], "utf-8")
    assert "run.json:1: it is cut off" in ruyi("compare", path).err


def test_a_cut_info_names_the_tensor(mnist, tmp_path):
    (path := tmp_path / "net.info").write_text(
        corpus("toolchains/espdl/mnist_s3_int8.info").read_text("utf-8")[:-60], "utf-8"
    )
    (problem,) = read_dump(path, load_model(mnist)).problems
    assert "'Plus214_Output_0' are cut off" in problem.message and problem.line


def test_decimal_text(tmp_path):
    (folder := tmp_path / "dump").mkdir()
    path, inputs = small_model(tmp_path / "a.tflite"), small_input(tmp_path / "x.npy", count=1)
    model = load_model(path)
    trace = Interpreter(model).run(model.inputs[0].from_real(np.load(inputs).reshape(model.inputs[0].shape)))
    first, last = trace.inputs[0], trace.outputs[0]
    (folder / f"{first.name}.txt").write_text("{" + ", ".join(map(str, first.raw.ravel())) + "};\r\n", "utf-8")
    np.savetxt(folder / f"{last.name}.txt", last.real.ravel(), header="after the run")
    assert {row["max_abs_error"] for row in rows(path, folder).values()} == {0}
    (folder / f"{last.name}.txt").write_text("0.5\n0.25\n...\n1.5\n2\n3\n", "utf-8")
    assert ":3: '...' is not a number" in ruyi("compare", path, folder).err


def test_a_dump_replaces_the_whole_of_an_earlier_one(tmp_path, monkeypatch):
    path, folder = small_model(tmp_path / "a.tflite"), tmp_path / "dump"

    def dump(count):
        return ruyi("run", path, "--input", small_input(tmp_path / f"x{count}.npy", count=count), "--dump", folder)

    def interrupt():
        raise KeyboardInterrupt

    def contents():
        return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}

    assert dump(3).status == 0
    (mine := sorted(folder.iterdir())[2] / "notes.md").write_text("mine", "utf-8")
    before, runs, run = contents(), iter(range(9)), Interpreter.run
    with monkeypatch.context() as patch:
        patch.setattr(Interpreter, "run", lambda *given: interrupt() if next(runs) else run(*given))
        assert dump(2).status != 0
    assert contents() == before
    for count in (2, 1, 2):
        assert dump(count).status == 0
        assert len(list(folder.rglob("index.json"))) == compared(path, folder)["samples"] == count
    assert list(mine.parent.iterdir()) == [mine]


@pytest.mark.parametrize(("order", "kind"), [((0, 2, 3, 1), np.float32), ((0, 1, 2, 3), np.float16)])
def test_a_clipped_range_shows_in_flat_files_with_channels_last_or_in_float16(tmp_path, order, kind):
    random = np.random.default_rng(0)
    weights = {name: random.normal(0, 0.2, (8, 8, 3, 3)).astype(np.float32) for name in ("u", "v", "w")}
    nodes = [node("Conv", "x,u", "a"), node("Conv", "a,v", "b"), node("Conv", "b,w", "c"), node("Relu", "c", "y")]
    model = write_model(tmp_path / "net.onnx", nodes, {"x": [1, 8, 30, 34]}, weights)
    np.save(tmp_path / "x.npy", values := random.normal(size=(1, 8, 30, 34)).astype(np.float32))
    (dump := tmp_path / "dump").mkdir()
    for step in nodes:
        values = onnx.reference.ReferenceEvaluator(step).run(None, {step.input[0]: values, **weights})[0]
        scale = np.abs(values).max() / (700 if step.output == ["b"] else 127)
        values = np.rint(values / scale).clip(-128, 127) * scale
        values.transpose(order).astype(kind).tofile(dump / f"{step.output[0]}.raw")
    found = ruyi("diagnose", model, dump, "--input", tmp_path / "x.npy", "--json").json["findings"]
    assert [(one["cause"], one["layer"]) for one in found] == [("calibration-range", "b")]


def test_dumps_of_sentences_tell_their_sizes_and_outliers_are_no_wrong_kernel(tmp_path):
    random = np.random.default_rng(0)
    weights = {name: random.normal(0, 0.2, (64, 64)).astype(np.float32) for name in "tuvw"}
    weights["u"][:, 0] *= 60
    weights["v"][0] /= 60
    nodes = [node("MatMul", f"{x},{w}", y) for x, w, y in zip("xabc", "twuv", "abcy", strict=True)]
    model = write_model(tmp_path / "net.onnx", nodes, {"x": [1, "tokens", 64]}, weights)
    quantized = transformer.dynamic(model, tmp_path / "int8.onnx")
    for length in (9, 20):
        x = random.normal(size=(1, length, 64)).astype(np.float32)
        (folder := tmp_path / "dumps" / f"sentence{length}").mkdir(parents=True)
        found = run_onnxruntime(quantized, {"x": x}) | {"x": x}
        for name in "xabcy":
            np.save(folder / f"{name}.npy", found[name])
    result = compared(model, tmp_path / "dumps")
    assert result["samples"] == 2 and not result["problems"] and result["layers"][-1]["sqnr_db"] < 22
    assert "target-kernel" not in str(ruyi("diagnose", model, tmp_path / "dumps", "--json").json["findings"])
    assert compared(quantized, tmp_path / "dumps")["verdict"]["status"] == "sound"
