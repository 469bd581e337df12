"""An inconclusive verdict leads to the setting that settles it."""

import numpy as np
from PySide6.QtWidgets import QDialogButtonBox

from ruyi.widgets.forms.settings import SettingsDialog
from tests.engine.formats.test_doubted_samples import ROWS, stream
from tests.helpers.greys import SIGNED, UNIT, grey_pair, write_greys
from tests.helpers.onnx_models import node, write_model
from tests.helpers.shell import problem_texts
from tests.helpers.window import drop, settle


def confirm(window, dialog, qtbot):
    qtbot.waitUntil(lambda: dialog.form.is_current)
    dialog.findChild(QDialogButtonBox).button(QDialogButtonBox.StandardButton.Ok).click()
    settle(window)


def test_a_doubted_scaling_is_set_from_the_overview(window, tmp_path, qtbot):
    drop(window, *grey_pair(tmp_path, SIGNED, UNIT), write_greys(tmp_path / "pictures"))
    overview = window.panel("overview")
    assert overview.step.text() == "Set Scaling…"
    assert "interval" not in overview.detail.text()
    overview.step.click()
    dialog = window.findChild(SettingsDialog)
    assert dialog.form.preset.isVisible()
    dialog.form.preset.combo.setCurrentText("-1 to 1")
    dialog.form.preset.combo.activated.emit(dialog.form.preset.combo.currentIndex())
    confirm(window, dialog, qtbot)
    assert overview.headline.text().startswith("Broken")


def test_the_task_of_raw_scores_is_chosen_from_the_overview(window, tmp_path, qtbot):
    nodes = [node("Mul", "x,gain", "scaled"), node("Add", "scaled,one", "y")]
    models = [
        write_model(tmp_path / name, nodes, {"x": [1, 6]}, {"gain": np.float32(gain), "one": np.float32(1)})
        for name, gain in (("a.onnx", 20), ("b.onnx", 17))
    ]
    np.save(tmp_path / "rows.npy", np.random.default_rng(0).normal(size=(200, 6)).astype("f4"))
    drop(window, *models, tmp_path / "rows.npy")
    overview = window.panel("overview")
    assert overview.step.text() == "Choose Task…"
    overview.step.click()
    dialog = window.findChild(SettingsDialog)
    task = dialog.form.fields["models", "task"]
    assert task.isVisible()
    task.combo.setCurrentText("Classes")
    confirm(window, dialog, qtbot)
    assert overview.headline.text().startswith("Sound")


def test_samples_that_may_be_misread_lead_to_their_warning(window, tmp_path):
    np.savez(tmp_path / "x.npz", x=ROWS, h=np.zeros((1, 8)))
    drop(window, stream(tmp_path / "a.onnx"), stream(tmp_path / "b.onnx"), tmp_path / "x.npz")
    overview = window.panel("overview")
    assert "looks like state" in overview.headline.text() and "interval" not in overview.detail.text()
    assert overview.step.text() == "Show Problems"
    overview.step.click()
    assert any("sequence in time" in text for text in problem_texts(window))
