"""The window's exports write over nothing that is open, and under no other format's suffix."""

import pytest
from PySide6.QtWidgets import QFileDialog

from ruyi.engine.detection.boxes import Detection
from ruyi.engine.formats.load import load_model
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.writes import sparing_inputs
from ruyi.engine.views.detections.truth_editor import TruthEditor
from ruyi.widgets.panels.editor.open_files import OpenFiles
from tests.cli.test_failed_saves import contents
from tests.cli.test_inputs_are_spared import SPARED, external, touch  # noqa: F401
from tests.helpers.commands import ruyi
from tests.helpers.shell import rest, trigger
from tests.helpers.window import drop


@pytest.fixture
def export(window, tmp_path, monkeypatch):
    def run(command, name):
        window.bench.store.update(failure=None)
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / name), ""))
        trigger(window, command)
        return str(window.bench.state.failure)

    return run


def test_exports_are_refused(broken_pair, export, tmp_path):
    before = contents(tmp_path)
    assert SPARED in export("file.candidate", "good.tflite")
    assert SPARED in export("memory.plan", "bad.tflite")
    assert SPARED in export("file.export", "input.npy")
    for command in ("file.candidate", "memory.plan", "memory.resolver"):
        assert "says otherwise" in export(command, "out.onnx")
    assert contents(tmp_path) == before


def test_an_onnx_candidate_exports_as_onnx_and_external_data_is_watched(window, export, external, tmp_path):  # noqa: F811
    assert ruyi("map", "m.onnx", "--calibration", "x.npy", "-o", "q.onnx").status == 0
    drop(window, *(tmp_path / name for name in ("m.onnx", "q.onnx", "x.npy")))
    rest(window)
    assert export("file.candidate", "out.onnx") == "None"
    assert load_model(tmp_path / "out.onnx").is_quantized
    touch("m.data")
    window.bench.freshness.look(lambda: None)
    rest(window)
    assert [path.name for path in window.bench.freshness.stale] == ["m.data"]


def test_the_editor_saves_under_no_inputs_name(broken_pair, tmp_path, monkeypatch):
    (tmp_path / "notes.txt").write_text("notes", encoding="utf-8")
    before, files = contents(tmp_path), broken_pair.bench.service(OpenFiles)
    broken_pair.bench.open_file(tmp_path / "notes.txt")
    rest(broken_pair)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "good.tflite"), ""))
    files.save_as(files.documents[0])
    assert "one of the inputs" in files.documents[0].notice.text and contents(tmp_path) == before


def test_new_ground_truth_goes_into_no_input(tmp_path):
    (labels := tmp_path / "labels.json").write_text('{"images": [], "annotations": []}', encoding="utf-8")
    editor, before = TruthEditor(None, ["cat"], None), contents(tmp_path)
    editor.add("a.png", (8, 8), [Detection((1, 1, 4, 4), 1, 0, "cat")])
    with sparing_inputs(lambda: [labels]), pytest.raises(RuyiError, match="one of the inputs"):
        editor.write(editor.unsaved, labels)
    assert contents(tmp_path) == before
