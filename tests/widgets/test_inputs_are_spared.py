"""The window's exports write over nothing that is open, and under no other format's suffix."""

import pytest
from PySide6.QtWidgets import QFileDialog

from ruyi.engine.formats.load import load_model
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
