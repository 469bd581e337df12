import numpy as np
import soundfile
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QDialogButtonBox

from ruyi.widgets.forms.settings import SettingsDialog
from tests.helpers.tiny import leaky
from tests.helpers.window import click, drop, settle


def test_sound_opens_the_timeline_with_the_drift_and_a_click_chooses_the_frame(window, qtbot, tmp_path):
    soundfile.write(tmp_path / "hum.wav", np.full(3200, 0.25), 16000)
    drop(window, leaky(tmp_path / "a.tflite", 1), leaky(tmp_path / "b.tflite", 0.99), tmp_path / "hum.wav")
    settle(window)
    panel = window.docking.hosts["timeline"].panel
    steps = np.arange(1, 21)
    np.testing.assert_allclose(panel.result.curves["reference"], steps / 4, rtol=1e-5)
    np.testing.assert_allclose(panel.result.curves["candidate"], 25 * (1 - 0.99**steps), rtol=1e-4)
    own, lent = (panel.error.curves[name] for name in ("result", "result from the reference's state"))
    assert own[-1] > 5 * lent[-1] > 0
    plot = panel.waveform.plot
    click(plot.viewport(), plot.mapFromScene(plot.getViewBox().mapViewToScene(QPointF(0.125, 0.25))))
    settle(window)
    assert (window.bench.state.sample, panel.waveform.frame.getRegion()) == (12, (0.12, 0.13))
    qtbot.keyClick(panel, Qt.Key.Key_Right)
    settle(window)
    assert window.bench.state.run.reference["y"].values[0, 0] == 14 / 4


def test_the_settings_change_the_hop_and_fix_an_input(window, qtbot, tmp_path):
    soundfile.write(tmp_path / "hum.wav", np.full(3200, 0.25), 8000)
    drop(window, leaky(tmp_path / "a.tflite", 1), tmp_path / "hum.wav")
    assert any("8000 samples a second" in problem.message for problem in window.bench.state.problems["session"])
    dialog = SettingsDialog(window.bench, window.bench.state.session.project)
    dialog.show()
    dialog.tabs.setCurrentIndex(4)
    dialog.form.fields["inputs", "hop"].edit.setText("320")
    dialog.form.fields["inputs", "values"].edit.setText("state = 2")
    qtbot.waitUntil(lambda: dialog.form.is_current)
    dialog.findChild(QDialogButtonBox).accepted.emit()
    qtbot.waitUntil(lambda: len(window.bench.state.samples or ()) == 10)
    settle(window)
    assert window.bench.state.run.reference["y"].values[0, 0] == 2.25
