"""The Results, Box and Evaluation panels, driven as a user does."""

import json
import shutil
import time

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QInputDialog, QMessageBox

from ruyi.engine.formats.annotations import read_annotations
from ruyi.engine.runners import InterpreterRunner
from ruyi.widgets.panels.detections.tiles import badge
from tests.helpers.boxes import write_video
from tests.helpers.corpus import ROOT, corpus
from tests.helpers.window import cell_texts, click, click_row, drop, small_model

CTRL = Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def project(tmp_path):
    """The broken sample, with five of its pictures."""
    late = ("build", "calibration", "street_0[5-9]*", "street_[1-9]*")
    for name in ("signs", "signs-broken"):
        shutil.copytree(ROOT / "projects" / name, tmp_path / name, ignore=shutil.ignore_patterns(*late))
    return tmp_path / "signs-broken"


def calm(window):
    """Until the worker and the reading that follows it are done."""
    deadline, bench = time.monotonic() + 120, window.bench
    QApplication.processEvents()
    while not bench.worker.idle or bench.io.pending:
        assert time.monotonic() < deadline
        time.sleep(0.005)
        QApplication.processEvents()


def shown(window, *paths):
    drop(window, *paths)
    panel = window.panel("detections")
    calm(window)
    return panel


def on_screen(canvas, x, y):
    return canvas.transform().map(QPointF(x, y)).toPoint()


def drag(canvas, start, end):
    QTest.mousePress(canvas, Qt.MouseButton.LeftButton, pos=on_screen(canvas, *start))
    QTest.mouseMove(canvas, on_screen(canvas, *end))
    QTest.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=on_screen(canvas, *end))


def answer(monkeypatch, path):
    for dialog in ("getSaveFileName", "getOpenFileName"):
        monkeypatch.setattr(QFileDialog, dialog, lambda *_: (str(path), ""))
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(path)], ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(path))


def test_from_a_lost_box_to_its_layer(window, project):
    panel, bench = shown(window, project), window.bench
    bench.store.select(20)
    assert panel.sidebar.summary.text() == "3 lost"
    click(panel.canvas, on_screen(panel.canvas, 395, 150))
    calm(window)
    trail = window.docking.hosts["box"].panel
    text = trail.story.toPlainText()
    for part in ("Lost: speed limit", "head8 (24×24), row 10, column 19, anchor 0", "stem is wrong", "the box is back"):
        assert part in text
    assert cell_texts(trail.values, 0)[:2] == ["objectness", "speed limit"]
    assert (bench.state.layer.name, bench.state.focus.cell is not None) == ("stem", True)
    click_row(trail.values, 0)
    assert (bench.state.layer.name, bench.state.focus.cell) == ("head8", (4, 10, 19))
    click(trail.chart, trail.chart.point_of(8, trail.chart.errors[8].inside))
    assert bench.state.layer.name == "block3/depthwise"
    bench.controller.show_sample(1)
    calm(window)
    assert "Click a box" in trail.hint


def test_sliders_layers_and_the_filter_run_no_model(window, project, monkeypatch):
    panel = shown(window, project)
    sidebar, canvas = panel.sidebar, panel.canvas
    monkeypatch.setattr(InterpreterRunner, "run", lambda *_: pytest.fail("a model ran"))
    sidebar.sliders["iou"].setValue(100)
    assert len(canvas.boxes["reference"]) > 3
    sidebar.sliders["iou"].setValue(45)
    sidebar.sliders["score"].setValue(0)
    assert canvas.boxes["candidate"]
    sidebar.sliders["score"].setValue(50)
    panel.side_by_side.click()
    panes = [each for each in panel.canvases if each.isVisible()]
    assert [(list(each.boxes), len(each.truth)) for each in panes] == [(["reference"], 0), (["candidate"], 0), ([], 3)]
    panes[1].zoom_by(3)
    assert panes[0].viewport.magnification == pytest.approx(3)
    panel.side_by_side.click()
    sidebar.layers["truth"].click()
    sidebar.only_class.setCurrentText("no entry")
    sidebar.only_class.activated.emit(sidebar.only_class.currentIndex())
    assert ([tag.text for tag in canvas.tags()], canvas.truth) == (["✖ lost: no entry 1.00"], ())
    calm(window)


def test_the_filmstrip_puts_the_worst_picture_first(window, project, qtbot):
    panel = shown(window, project)
    strip = panel.filmstrip
    qtbot.waitUntil(lambda: not strip.thumbnail(0).isNull())
    panel.worst_first.click()
    calm(window)
    lost = [int(badge(frame, strip.choice).removeprefix("✖")) for frame in strip.tiles]
    assert (lost, len(lost), lost[0] > lost[-1]) == (sorted(lost, reverse=True), 5, True)
    click(strip.viewport(), strip.visualRect(strip.model().index(4)).center())
    calm(window)
    assert panel.sidebar.summary.text() == f"{lost[4]} lost"
    assert window.bench.state.sample == strip.tiles[4].index


def test_the_worst_first_order_follows_the_suppression(window, project, qtbot):
    panel = shown(window, project)
    strip = panel.filmstrip

    def lost():
        return sum(len(tile.view.matches) for tile in strip.tiles)

    panel.worst_first.click()
    calm(window)
    click(strip.viewport(), strip.visualRect(strip.model().index(4)).center())
    calm(window)
    before, sample = lost(), window.bench.state.sample
    panel.sidebar.sliders["iou"].setValue(100)
    qtbot.waitUntil(lambda: lost() > before, timeout=60_000)
    calm(window)
    assert strip.choice.worst_first and window.bench.state.sample == sample


def test_drawing_survives_a_crash_and_is_saved(make_window, project):
    window, path = make_window(), project.parent / "signs" / "test" / "boxes.json"
    panel, before = shown(window, project), path.read_bytes()
    canvas, truth = panel.canvas, panel.view_model.truth
    panel.draw.click()
    drag(canvas, (100, 250), (200, 320))
    drag(canvas, (150, 280), (170, 290))
    drag(canvas, (220, 330), (900, 350))
    assert truth.current.box == pytest.approx((120, 260, 480, 350), abs=4)
    panel.drawing_bar.label.setCurrentText("行人")
    QTest.keyClick(panel.drawing_bar.label.lineEdit(), Qt.Key.Key_Return)
    click(canvas, on_screen(canvas, 395, 150))
    QTest.keyClick(canvas, Qt.Key.Key_Delete)
    assert len(canvas.truth) == 3
    QTest.keyClick(canvas, Qt.Key.Key_Z, CTRL)
    assert len(canvas.truth) == 4
    QTest.keyClick(canvas, Qt.Key.Key_Y, CTRL)
    labels = [one.label for one in canvas.truth]
    assert (sorted(labels), path.read_bytes()) == (["direction", "no entry", "行人"], before)

    second = make_window()  # The first has had no chance to save anything.
    panel = shown(second, project)
    assert ([one.label for one in panel.canvas.truth], "recovered" in panel.notice.text()) == (labels, True)
    basis = second.bench.state.basis
    panel.notice_button.click()
    calm(second)
    second.bench.freshness.look()
    calm(second)
    now = second.bench.state.basis
    assert not second.bench.freshness.stale
    assert now.key("diagnosis") == basis.key("diagnosis") and now.key("evaluation") != basis.key("evaluation")
    saved = read_annotations(path)
    assert [saved.label(mark.category) for mark in saved.sheets["street_00.jpg"].marks] == labels
    assert (len(saved.sheets), panel.notice.text()) == (40, "")


def test_a_models_boxes_start_a_new_ground_truth(window, project, monkeypatch):
    settings = project / "ruyi.toml"
    settings.write_text(settings.read_text(encoding="utf-8").replace("truth =", "# truth ="), encoding="utf-8")
    panel = shown(window, project)
    panel.draw.click()
    panel.drawing_bar.accept.menu().aboutToShow.emit()
    panel.drawing_bar.accept.menu().actions()[0].trigger()
    answer(monkeypatch, project / "mine")
    QTest.keyClick(panel.canvas, Qt.Key.Key_S, CTRL)
    calm(window)
    assert len(json.loads((project / "mine.json").read_text(encoding="utf-8"))["annotations"]) == 3
    assert 'truth = "mine.json"' in settings.read_text(encoding="utf-8")
    assert (len(panel.canvas.truth), panel.view_model.truth.unsaved) == (3, 0)


def test_exported_boxes_come_back_as_the_boards(window, project, monkeypatch, tmp_path):
    panel = shown(window, project)
    panel.sidebar.sliders["score"].setValue(0)
    answer(monkeypatch, tmp_path / "out")
    panel.menu.save_all.trigger()
    calm(window)
    assert len(list((tmp_path / "out").glob("*.png"))) == 5
    answer(monkeypatch, tmp_path / "found.json")
    panel.menu.exports.actions()[0].trigger()
    calm(window)
    drop(window, tmp_path / "found.json")
    boxes = panel.canvas.boxes
    assert boxes["candidate"]
    np.testing.assert_allclose(*([one.box for one in boxes[layer]] for layer in ("board", "candidate")), atol=1e-4)


def test_a_result_file_opens_with_no_model(window, tmp_path, monkeypatch):
    cv2.imwrite(str(tmp_path / "a.png"), np.zeros((100, 200, 3), np.uint8))
    (tmp_path / "a_detResult.txt").write_text("200 100\na 1 0.9 10 20 60 80\n", encoding="utf-8")
    drop(window, tmp_path / "a_detResult.txt")
    next(b for b in window.findChild(QMessageBox).buttons() if b.text() == "xmin xmax ymin ymax").click()
    calm(window)
    panel = window.docking.hosts["detections"].panel
    assert (panel.isVisible(), panel.canvas.boxes["board"][0].box, panel.notice.text()) == (True, (10, 60, 20, 80), "")
    answer(monkeypatch, tmp_path / "drawn.png")
    panel.menu.save_one.trigger()
    calm(window)
    assert cv2.imread(str(tmp_path / "drawn.png"))[70, 10].any()

    (tmp_path / "b_detResult.txt").write_text("100 50\nb 1 0.9 40 80 20 40\n", encoding="utf-8")
    drop(window, tmp_path / "b_detResult.txt")
    assert "was not found" in panel.notice.text()
    drop(window, tmp_path / "b_detResult.txt", tmp_path / "a.png")
    assert (panel.canvas.boxes["board"][0].box, window.bench.state.failure) == ((80, 40, 160, 80), None)


def test_a_decoder_is_offered_and_chosen_on_a_video(window, tmp_path):
    face = cv2.imread(str(corpus("images/photos/astronaut.png")))
    video = write_video(tmp_path / "drive.avi", [face * 0, face])
    panel = shown(window, corpus("caffe/yoloface_50k/yoloface_50k.prototxt"), video)
    assert "fit yolo-v3, yolo-v5" in panel.notice.text()
    assert [frame.name for frame in panel.filmstrip.tiles] == ["drive.avi[0]", "drive.avi[1]"]
    panel.menu.decoders.aboutToShow.emit()
    panel.menu.decoders.actions()[0].trigger()
    calm(window)
    assert "Give the anchors" in panel.notice.text()
    panel.notice_button.click()
    dialog = window.findChild(QInputDialog)
    dialog.setTextValue("9,14 12,17 22,21")
    dialog.accept()
    calm(window)
    panel.filmstrip.setCurrentIndex(panel.filmstrip.model().index(1))
    calm(window)
    assert (panel.notice.text(), panel.view_model.scene.name) == ("", "drive.avi[1]")
    assert panel.canvas.boxes["reference"][0].box == pytest.approx((170, 41, 277, 175), abs=6)


def test_a_python_decoder_waits_for_trust(window, project):
    script = "def decode(outputs, size):\n    return [[0, 24, 96, 96]], [0.9], [2]\n"
    (project / "own.py").write_text(script, encoding="utf-8")
    settings = project / "ruyi.toml"
    settings.write_text(settings.read_text(encoding="utf-8").replace("yolo-v5", "own.py"), encoding="utf-8")
    panel = shown(window, project)
    assert (panel.canvas.boxes, "not trusted" in panel.notice.text()) == ({}, True)
    panel.notice_button.click()
    next(each for each in window.findChild(QMessageBox).buttons() if each.text() == "&Trust").click()
    calm(window)
    click_row(panel.sidebar.table, 0)
    calm(window)
    assert "False: no entry" in window.docking.hosts["box"].panel.story.toPlainText()


def test_masks_and_where_they_differ(window, tmp_path):
    models = small_model(tmp_path / "good.tflite"), small_model(tmp_path / "bad.tflite", bias_fault=3)
    cv2.imwrite(str(tmp_path / "a.png"), np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8))
    panel = shown(window, *models, tmp_path / "a.png")
    run = window.bench.state.run
    differs = np.not_equal(*(side.outputs[0].real[0].argmax(axis=2) for side in (run.reference, run.candidate)))
    assert 0 < differs.mean() < 1
    assert f"{differs.mean():.2%}" in panel.notice.text()
    marked = [[panel.canvas.image.pixelColor(x, y).name() == "#ff2fd0" for x in range(8)] for y in range(8)]
    assert marked == differs.tolist()
    panel.side_by_side.click()
    assert [each.title for each in panel.canvases if each.isVisible()] == ["Reference", "Candidate", "Difference"]


def test_a_classifier_shows_its_best_classes_and_confusions(window):
    models = corpus("onnx/mnist_cntk.onnx"), corpus("onnx/mnist_cntk_int8_qop.onnx")
    panel = shown(window, *models, *sorted(corpus("images/mnist").glob("000*.png")))
    panel.top.setValue(1)
    assert (panel.classes.rows[0].index, list(panel.classes.rows[0].shares)) == (7, ["reference", "candidate"])
    window.bench.actions["evaluation.run"].trigger()
    calm(window)
    evaluation = window.panel("evaluation")
    click_row(evaluation.models, 0)
    assert cell_texts(evaluation.models, 2)[0] == "100.00%"
    ones = evaluation.matrix.model().index(1, 1)
    assert ones.data() == "2"
    for name in ("0002_label1.png", "0005_label1.png"):
        click(evaluation.matrix.viewport(), evaluation.matrix.visualRect(ones).center())
        calm(window)
        assert window.bench.state.run.stimulus.name == name


def test_models_are_evaluated_side_by_side(window, project, monkeypatch):
    drop(window, project)
    panel = window.panel("evaluation")
    answer(monkeypatch, shutil.copy(project.parent / "signs" / "signs_float.tflite", project / "copy.tflite"))
    panel.add_button.menu().actions()[0].trigger()
    calm(window)
    first, broken, copy = map(float, cell_texts(panel.models, 2))
    assert first == copy > 0.9 > 0.3 > broken
    click_row(panel.classes, 1)
    assert panel.caption.text() == cell_texts(panel.classes, 0)[1]
    curves = [item.getData()[1].mean() for item in panel.curves.listDataItems()]
    assert curves == pytest.approx([float(cell_texts(panel.classes, column)[1]) for column in (2, 3, 5)], abs=1e-3)
    panel.truth_button.menu().actions()[-1].trigger()
    calm(window)
    assert ("no labels" in panel.note.text(), cell_texts(panel.models, 2)) == (True, ["", "0.00%", "100.00%"])


def test_the_filmstrip_may_be_clicked_while_a_smaller_set_opens(window, project, qtbot):
    panel = shown(window, project)
    strip, bench = panel.filmstrip, window.bench
    last = strip.tiles[-1].index

    def click_last(_=None):
        strip.setCurrentIndex(strip.model().index(len(strip.tiles) - 1))
        panel.view_model.go_to(last)

    bench.store.subscribe(click_last, "session", "samples")
    bench.projects.open([bench.state.samples.samples[0].path])
    click_last()
    calm(window)
    assert (len(strip.tiles), bench.state.sample, bench.state.failure) == (1, 0, None)
