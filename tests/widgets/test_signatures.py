"""File > Signature, and File > Input Sizes for a TFLite model."""

from PySide6.QtWidgets import QInputDialog

from ruyi.widgets.forms.input_sizes import InputSizesDialog
from tests.helpers.litert_files import open_sized, two_signatures
from tests.helpers.window import drop, settle


def test_another_signature_is_shown(window, tmp_path):
    assert not window.bench.actions["file.signature"].isEnabled()
    drop(window, two_signatures(tmp_path / "net.tflite"))
    assert window.bench.state.model.graph.name == "encode"
    window.bench.actions["file.signature"].trigger()
    dialog = window.findChild(QInputDialog)
    assert dialog.comboBoxItems() == ["encode", "decode"]
    dialog.setTextValue("decode")
    dialog.accept()
    settle(window)
    assert window.bench.state.model.graph.name == "decode"


def test_the_open_sizes_of_a_tflite_model_are_set(window, tmp_path):
    drop(window, open_sized(tmp_path / "net.tflite"))
    window.bench.actions["file.input-sizes"].trigger()
    dialog = window.findChild(InputSizesDialog)
    assert [box.isEnabled() for box in dialog.boxes["main_0"]] == [True, True, True, False]
    for box in dialog.boxes["main_0"][1:3]:
        box.setValue(10)
    dialog.ok.click()
    settle(window)
    assert window.bench.state.model.outputs[0].shape == (1, 8, 8, 4)
