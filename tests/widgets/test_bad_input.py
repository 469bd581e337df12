import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QTextDocument
from PySide6.QtWidgets import QLabel

from ruyi.widgets.application import run_window
from tests.helpers.window import cell_texts, click_row, drop, press, small_input, small_model


def test_a_bad_file_gets_one_message_and_what_was_open_stays(broken_pair, tmp_path):
    window, outcome = broken_pair, broken_pair.bench.state.outcome
    cases = {
        "missing.tflite": (None, "no such file"),
        "empty.tflite": (b"", "empty"),
        "cut.tflite": ((tmp_path / "good.tflite").read_bytes()[:300], "cut off"),
        "notes.docx": (b"PK some document", "cannot open"),
    }
    for name, (content, words) in cases.items():
        if content is not None:
            (tmp_path / name).write_bytes(content)
        drop(window, tmp_path / name)
        assert name in window.banner.text and words in window.banner.text
        assert cell_texts(window.docking.hosts["problems"].panel.table, 2) == [name]
        assert window.bench.state.outcome is outcome
    window.banner.dismiss.click()
    assert "goes wrong at second" in window.banner.text


def test_unsupported_ops_are_all_listed_and_the_graph_still_shows(window, tmp_path):
    drop(window, small_model(tmp_path / "odd.tflite", ops=("CONV_2D", "Frobnicate", "Quux")))
    assert "cannot run" in window.banner.text
    table, scene = window.panel("problems").table, window.panel("graph").view.scene
    assert [text.split()[1] for text in cell_texts(table, 1)] == ["Frobnicate", "Quux"]
    assert len(scene.diagram.cards) == 5 and set(scene.overlay.marks) == {1, 2}
    click_row(table, 1)
    assert window.bench.state.layer.name == "third"
    assert not window.bench.actions["debug.step"].isEnabled()


def test_a_sample_of_the_wrong_shape_can_be_replaced(window, tmp_path):
    drop(window, small_model(tmp_path / "net.tflite"), small_input(tmp_path / "large.npy", side=9))
    assert window.banner.tone == "error" and "large.npy" in window.banner.text
    assert window.bench.state.diagram is not None
    drop(window, small_input(tmp_path / "right.npy"))
    assert window.bench.state.failure is None and window.bench.state.outcome is not None


def test_what_stops_the_mapper_lands_in_problems(window, tmp_path):
    drop(window, small_model(tmp_path / "net.tflite"))
    press(window, "Ctrl+B")
    assert "nothing to calibrate on" in cell_texts(window.docking.hosts["problems"].panel.table, 1)[0]
    drop(window, small_input(tmp_path / "input.npy"))
    press(window, "Ctrl+B")
    assert window.bench.state.model.is_quantized and window.bench.state.comparison is not None


def test_names_from_files_stay_text(window, tmp_path):
    name = "<b>x&lt<img src=a>"
    names = ("first", name, "third")
    models = small_model(tmp_path / "a.tflite", names), small_model(tmp_path / "b.tflite", names, bias_fault=50)
    drop(window, *models, small_input(tmp_path / "input.npy"))
    labels = [label for label in window.findChildren(QLabel) if name in label.text()]
    assert len(labels) >= 2 and all(label.textFormat() == Qt.TextFormat.PlainText for label in labels)
    view = window.panel("graph").view
    tips = [
        view.tooltip_at(view.from_diagram(view.scene.box(1).center())),
        window.panel("layers").table.model().index(1, 1).data(Qt.ItemDataRole.ToolTipRole),
        window.panel("blob").tensors.toolTip(),
    ]
    for tip in tips:
        document = QTextDocument()
        document.setHtml(tip)
        assert Qt.mightBeRichText(tip) and name in document.toPlainText()


@pytest.mark.parametrize(("model", "code"), [("net.tflite", 0), ("absent.tflite", 2)])
def test_a_screenshot_waits_for_the_run_and_reports_bad_input(qapp, tmp_path, capsys, model, code):
    small_model(tmp_path / "net.tflite")
    assert run_window([tmp_path / model, small_input(tmp_path / "input.npy")], tmp_path / "window.png") == code
    assert QImage(str(tmp_path / "window.png")).width() >= 800
    assert ("absent.tflite: no such file" in capsys.readouterr().err) == bool(code)
