"""Export Recipe, from the File menu and from the Tuning panel."""

import json

from PySide6.QtWidgets import QFileDialog

from ruyi.widgets.panels.tuning.recipes import RecipeDialog
from tests.helpers import qdq
from tests.helpers.window import drop, settle


def test_a_recipe_is_written_for_the_chosen_tool(window, tmp_path, monkeypatch):
    action = window.bench.actions["export.recipe"]
    assert not action.isEnabled()
    model, samples = qdq.detector(tmp_path)
    drop(window, model.path, samples.samples[0].path)
    window.bench.show_panel("tuning")
    settle(window)
    assert action.isEnabled()
    window.panel("tuning").recipe.click()
    dialog = window.findChild(RecipeDialog)
    offered = [dialog.tool.itemData(row) for row in range(dialog.tool.count())]
    assert offered == ["onnxruntime", "rknn", "qualcomm", "esp-ppq"] and "never" not in dialog.about.text()
    dialog.tool.setCurrentIndex(offered.index("qualcomm"))
    assert "never been run" in dialog.about.text()
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda _parent, _title, suggestion, _kinds: (suggestion, ""))
    dialog.export.click()
    settle(window)
    entries = json.loads((tmp_path / "net_encodings.json").read_text("utf-8"))["activation_encodings"]
    assert entries["x"][0]["bitwidth"] == 8 and entries["y"][0]["bitwidth"] == 16
