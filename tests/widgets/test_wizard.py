import numpy as np
import pytest
from PIL import Image
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QPushButton, QWizard

from ruyi.engine.project.toml_file import read_project
from tests.helpers.shell import PROJECT, dialog, rest, small_project, trigger
from tests.helpers.window import drop, press, small_input, small_model

NEXT, FINISH = QWizard.WizardButton.NextButton, QWizard.WizardButton.FinishButton


@pytest.fixture
def fill(qtbot):
    def fill(form, key, text):
        field = form.fields[tuple(key.split("."))]
        if hasattr(field, "combo"):
            field.combo.setCurrentText(text)
        else:
            field.edit.setText(str(text))
        qtbot.waitUntil(lambda: form.is_current, timeout=60_000)

    return fill


def test_the_wizard_previews_what_the_network_sees_and_makes_a_project_that_runs(window, fill, tmp_path, monkeypatch):
    model, images = small_model(tmp_path / "net_float.tflite"), tmp_path / "图片"
    images.mkdir()
    Image.new("RGB", (16, 8), (200, 100, 50)).save(images / "wide.png")
    press(window, "Ctrl+Shift+N")
    wizard = dialog(window, QWizard)
    form, (models, samples, seen, _) = wizard.form, wizard.pages
    assert not wizard.button(NEXT).isEnabled()
    fill(form, "models.reference", tmp_path / "typo.tflite")
    assert "typo.tflite: no such file" in models.status.text() and not wizard.button(NEXT).isEnabled()
    fill(form, "models.reference", model)
    assert "3 ops, input 1x8x8x3" in models.status.text()
    wizard.button(NEXT).click()

    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(images))
    form.fields["inputs", "samples"].findChildren(QPushButton)[-1].click()
    fill(form, "mapper.target", "tflite-int16x8")
    assert samples.status.text() == "Samples found: 1."
    wizard.button(NEXT).click()

    fill(form, "inputs.mean", "1O0")
    assert "not a number" in seen.status.text()
    for key, text in {"mean": "100", "scale": "1/50", "order": "BGR", "resize": "Letterbox"}.items():
        fill(form, f"inputs.{key}", text)
    previewed = form.preview.values
    np.testing.assert_allclose(previewed[4, 4], [-1, 0, 2], atol=1e-6)
    picture = seen.seen.grab().toImage()
    assert picture.pixelColor(picture.rect().center()).getRgb()[:3] == (50, 100, 200)
    assert form.preview.pixels[0, 4].tolist() == [114] * 3
    wizard.button(NEXT).click()
    wizard.button(FINISH).click()
    rest(window)

    state = window.bench.state
    assert window.windowTitle() == "net – Ruyi" and state.model.inputs[0].dtype == "int16"
    np.testing.assert_array_equal(state.run.reference.inputs[0].real[0], previewed)
    assert str(tmp_path) not in (tmp_path / "ruyi.toml").read_text(encoding="utf-8")


def test_the_wizard_shows_the_decoders_boxes(window, fill, signs, qtbot):
    trigger(window, "file.new")
    wizard = dialog(window, QWizard)
    fill(wizard.form, "models.reference", signs / "signs_float.tflite")
    fill(wizard.form, "inputs.samples", signs / "test" / "street_00.jpg")
    for _ in range(3):
        wizard.button(NEXT).click()
    fill(wizard.form, "inputs.resize", "Letterbox")
    fill(wizard.form, "detection.decoder", "yolo-v5")
    fill(wizard.form, "detection.anchors", "[[[16, 18], [22, 24]], [[30, 32], [42, 46]]")
    assert "closing each [" in wizard.pages[3].status.text() and not wizard.button(FINISH).isEnabled()
    fill(wizard.form, "detection.anchors", "[[[16, 18], [22, 24]], [[30, 32], [42, 46]]]")
    assert len(wizard.pages[3].picture.detections) == 3 and wizard.button(FINISH).isEnabled()


def test_loose_files_become_a_project_but_never_over_another(window, tmp_path, qtbot):
    taken = small_project(tmp_path / "taken")
    drop(window, small_model(tmp_path / "net.tflite"), small_input(tmp_path / "input.npy"))
    trigger(window, "file.keep")
    wizard = dialog(window, QWizard)
    qtbot.waitUntil(wizard.button(NEXT).isEnabled)
    assert wizard.pages[2].signals.lines.shape == (3, 64)
    wizard.folder.set_value(taken)
    wizard.button(NEXT).click()
    assert wizard.currentId() == 0 and "holds no ruyi.toml" in wizard.pages[0].status.text()
    wizard.folder.set_value(tmp_path / "new")
    for button in (NEXT, NEXT, NEXT, FINISH):
        wizard.button(button).click()
    rest(window)
    assert window.bench.projects.current.file == tmp_path / "new" / "ruyi.toml" and window.banner.tone == "good"
    assert read_project(taken).text == PROJECT


def test_the_settings_dialog_writes_only_what_was_changed_and_works(window, fill, tmp_path, qtbot):
    folder = small_project(tmp_path / "small")
    drop(window, folder)
    press(window, "Ctrl+,")
    settings = dialog(window, QDialog)
    accept = settings.findChild(QDialogButtonBox).button(QDialogButtonBox.StandardButton.Ok)
    fill(settings.form, "models.reference", "typo.tflite")
    accept.click()
    assert settings.isVisible() and read_project(folder).text == PROJECT
    fill(settings.form, "models.reference", "net.tflite")
    QTest.keyClicks(settings.form.fields["name",].edit, "er")
    settings.form.fields["mapper", "method"].combo.setCurrentText("mse")
    with qtbot.waitSignal(settings.accepted):
        accept.click()
    rest(window)
    wanted = PROJECT.replace("Small", "Smaller").replace('"input.npy"\n', '"input.npy"\nmethod = "mse"\n')
    assert read_project(folder).text == wanted and window.windowTitle() == "Smaller – Ruyi"


def test_the_task_is_a_setting(window, tmp_path, qtbot):
    folder = small_project(tmp_path / "small")
    drop(window, folder)
    press(window, "Ctrl+,")
    settings = dialog(window, QDialog)
    settings.form.fields["models", "task"].combo.setCurrentText("Embedding")
    with qtbot.waitSignal(settings.accepted):
        settings.findChild(QDialogButtonBox).button(QDialogButtonBox.StandardButton.Ok).click()
    rest(window)
    assert read_project(folder).task == window.bench.state.leading_verdict.task == "embedding"
