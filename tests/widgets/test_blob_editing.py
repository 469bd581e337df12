import cv2
import numpy as np
from PySide6.QtWidgets import QFileDialog

from ruyi.engine.formats.tflite import parse_tflite
from ruyi.widgets.panels.debugging.edit_dialog import EditDialog
from tests.helpers.debugging import command, save_as, type_into
from tests.helpers.oracles import run_litert
from tests.helpers.window import drop, press, settle


def third_layer_of(state, second):
    weights, bias = (state.model.graph.tensors[index].data for index in state.layers[2].weights)
    return second @ weights[:, 0, 0].T + bias


def test_an_edit_runs_on_from_where_execution_stands_and_can_be_discarded(broken_pair):
    window, bench = broken_pair, broken_pair.bench
    before = bench.state.outcome
    press(window, "F10", "F10")
    command(window, "blob.edit")
    dialog = window.findChild(EditDialog)
    type_into(dialog.index, "[..., 8]")
    assert not dialog.ok.isEnabled() and "outside axis 3" in dialog.verdict.text()
    type_into(dialog.index, "[..., 2]")
    dialog.operation.setCurrentIndex(dialog.operation.findData("add"))
    type_into(dialog.number, "-50")
    assert "64 of 512" in dialog.verdict.text()
    dialog.ok.click()
    window.activateWindow()
    settle(window)
    assert bench.state.position == 2 and "second" in window.panel("graph").notices.edits.text()

    # That undid the planted fault, so the rest now agrees with the reference.
    press(window, "F5")
    run = bench.state.run
    np.testing.assert_allclose(run.candidate["third"].real, run.reference["third"].real, atol=1e-4)
    assert not np.allclose(before.shown["third"].real, run.reference["third"].real, atol=1)
    press(window, "F5")
    assert bench.state.outcome.edits
    window.panel("graph").notices.discard.click()
    settle(window)
    np.testing.assert_array_equal(bench.state.outcome.shown["third"].real, before.shown["third"].real)


def test_cells_typed_in_quick_succession_all_count_and_last_for_one_sample(broken_pair):
    window, bench = broken_pair, broken_pair.bench
    blob = window.panel("blob")
    blob.tabs.setCurrentWidget(blob.values)
    blob.channel.setValue(4)
    expected, grid = bench.state.outcome.shown["second"].real.copy(), blob.values.grid.model()
    for row, column, text in ((1, 2, "7"), (3, 0, "-2,5"), (0, 0, "many")):
        grid.setData(grid.index(row, column), text)
    settle(window)
    expected[0, 1, 2, 4], expected[0, 3, 0, 4] = 7, -2.5
    shown = bench.state.outcome.shown
    np.testing.assert_array_equal(shown["second"].real, expected)
    np.testing.assert_allclose(shown["third"].real, third_layer_of(bench.state, expected), atol=1e-4)
    assert "not a number" in window.statusBar().currentMessage()
    press(window, "Alt+Right")
    assert not bench.state.outcome.edits


def test_the_reference_s_blob_goes_out_to_a_file_and_into_the_candidate(broken_pair, tmp_path, monkeypatch):
    window, bench = broken_pair, broken_pair.bench
    healthy = bench.state.run.reference["second"].real
    for name in ("健康.npy", "healthy.csv"):
        path = save_as(window, monkeypatch, "blob.export-reference", tmp_path / name)
        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_, path=path: (str(path), ""))
        command(window, "blob.load")
        np.testing.assert_array_equal(bench.state.outcome.shown["second"].real, healthy)
        command(window, "blob.discard")
    np.testing.assert_array_equal(np.loadtxt(path, np.float32, delimiter=","), healthy.reshape(64, 8))
    path.write_text("1, 2, 3\n", encoding="utf-8")
    command(window, "blob.load")
    assert "healthy.csv" in str(bench.state.failure) and "1x8x8x8" in str(bench.state.failure)
    assert bench.state.outcome and not bench.state.outcome.edits


def test_a_quantized_layer_exports_as_values_codes_a_picture_and_a_model(window, signs, tmp_path, monkeypatch):
    drop(window, signs)
    bench = window.bench
    bench.store.select(4)
    blob = bench.state.outcome.shown[bench.state.tensor]
    real = save_as(window, monkeypatch, "blob.export", tmp_path / "real.npy", "real")
    codes = save_as(window, monkeypatch, "blob.export", tmp_path / "codes.csv", "CSV, stored")
    np.testing.assert_array_equal(np.load(real), blob.real)
    np.testing.assert_array_equal(np.loadtxt(codes, np.int8, delimiter=",").reshape(blob.shape), blob.raw)
    window.panel("blob").channel.setValue(3)
    picture = cv2.imread(str(save_as(window, monkeypatch, "blob.export", tmp_path / "blob.png", "Picture")), 0)
    shrunk = cv2.resize(picture, blob.shape[2:0:-1], interpolation=cv2.INTER_AREA)
    assert np.corrcoef(shrunk.ravel(), blob.real[0, :, :, 3].ravel())[0, 1] > 0.95

    data = save_as(window, monkeypatch, "layer.export", tmp_path / "bug.tflite").read_bytes()
    graph = parse_tflite(data).graph
    assert [node.op for node in graph.nodes] == ["DEPTHWISE_CONV_2D"]
    with np.load(tmp_path / "bug_inputs.npz") as inputs, np.load(tmp_path / "bug_outputs.npz") as outputs:
        found = run_litert(data, list(inputs.values()))[graph.outputs[0]]
        np.testing.assert_array_equal(found, outputs[blob.name])
    np.testing.assert_array_equal(found, blob.raw)
