"""Maximising, help, opening files, and the words that panels use."""

import json
import shutil

import numpy as np
import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit

from ruyi.engine.formats.inputs.images import write_image
from ruyi.engine.support.shipped import manual_folder
from ruyi.widgets.panels.detections.view_model import BoxViewModel
from ruyi.widgets.panels.graph.commands import layer_menu
from ruyi.widgets.panels.table import MANUAL_PAGES, PANELS
from ruyi.widgets.shell.manual import Manual
from tests.helpers.corpus import ROOT
from tests.helpers.shell import answer, problem_texts, rest, small_project, trigger
from tests.helpers.window import cell_texts, drop, press, small_model


def pictures(folder, count):
    folder.mkdir()
    for number in range(count):
        write_image(folder / f"{number}.png", np.full((8, 8, 3), number, np.uint8))
    return folder


def properties(window, label):
    window.bench.store.select(next(layer.index for layer in window.bench.state.layers if layer.label == label))
    return {row.name: row.value for row in window.panel("node").table.rows}


def test_a_panel_is_maximised_by_a_double_click_or_a_key_and_the_layout_comes_back(broken_pair):
    window, docking = broken_pair, broken_pair.docking
    in_view, width, stored = docking.panels_in_view(), docking.hosts["blob"].width(), docking.arrangement()
    QTest.mouseDClick(docking.docks["blob"].titleBarWidget(), Qt.MouseButton.LeftButton)
    rest(window)
    assert docking.panels_in_view() == ["blob"] and docking.hosts["blob"].width() == window.width()
    assert docking.arrangement() == stored
    press(window, "F11")
    assert (docking.panels_in_view(), docking.hosts["blob"].width()) == (in_view, width)
    bar = docking.centre.tabBar()
    QTest.mouseDClick(bar, Qt.MouseButton.LeftButton, pos=bar.tabRect(0).center() - bar.tabRect(0).center() / 4)
    rest(window)
    assert docking.panels_in_view() == ["overview"]
    window.panel("node")
    assert docking.maximised is None and docking.panels_in_view() == in_view


def test_help_opens_the_panels_page_and_follows_links(broken_pair):
    assert set(MANUAL_PAGES) <= {spec.id for spec in PANELS}
    assert all((manual_folder() / f"{page}.md").is_file() for page in MANUAL_PAGES.values())
    broken_pair.navigation.go_to("comparison")
    press(broken_pair, "Shift+F1")
    manual = broken_pair.bench.service(Manual)
    assert manual.isVisible() and manual.page.source().fileName() == "comparison.md"
    manual.page.anchorClicked.emit(QUrl("window.md#the-graph"))
    assert (
        manual.page.textCursor().block().text() == "The graph" and manual.contents.currentItem().text() == "The window"
    )
    trigger(broken_pair, "help.tutorial")
    assert manual.page.toPlainText().startswith("Tutorial")


def test_choosing_samples_takes_a_folder_and_leaves_out_a_stray_file(broken_pair, tmp_path, monkeypatch):
    def choose(dialog):
        dialog.setDirectory(str(tmp_path))
        dialog.findChild(QLineEdit, "fileNameEdit").setText('"photos" "notes.json"')
        dialog.accept()
        return dialog.result()

    pictures(tmp_path / "photos", 5)
    (tmp_path / "notes.json").write_text("{}", encoding="utf-8")
    monkeypatch.setattr(QFileDialog, "exec", choose)
    trigger(broken_pair, "file.samples")
    assert len(broken_pair.bench.state.samples) == 5 and broken_pair.bench.projects.current.truth is None
    assert "notes.json" in broken_pair.statusBar().currentMessage()
    broken_pair.bench.projects.use_samples([tmp_path / "input.npy"], adding=True)
    rest(broken_pair)
    assert len(broken_pair.bench.state.samples) == 8
    (tmp_path / "Thumbs.db").write_bytes(b"\0")
    drop(broken_pair, *sorted((tmp_path / "photos").iterdir())[:3], tmp_path / "notes.json", tmp_path / "Thumbs.db")
    assert len(broken_pair.bench.state.samples) == 3 and broken_pair.bench.projects.current.truth is None
    assert "notes.json, Thumbs.db" in broken_pair.statusBar().currentMessage()


@pytest.mark.parametrize(("choice", "sides"), [("Open", 1), ("Compare", 2)])
def test_an_unrelated_model_is_opened_or_compared_as_the_user_says(window, tmp_path, choice, sides):
    drop(window, small_model(tmp_path / "one.tflite"))
    drop(window, other := ROOT / "projects" / "digits" / "digits.prototxt")
    assert "no layers in common" in answer(window, choice)
    paths = [side.model.path for side in window.bench.state.session.sides]
    assert len(paths) == sides and other in paths


def test_a_mistyped_key_comes_forward_on_reload(window, tmp_path):
    drop(window, project := small_project(tmp_path / "small"))
    with (project / "ruyi.toml").open("a", encoding="utf-8") as file:
        file.write('\n[inputs]\nsampels = "input.npy"\n')
    trigger(window, "file.reload")
    assert "problems" in window.docking.panels_in_view() and "sampels" in " ".join(problem_texts(window))


def test_a_mapped_caffe_layer_has_its_own_files_op_attributes_and_weights(window, tmp_path):
    drop(window, shutil.copytree(ROOT / "projects" / "digits", tmp_path / "digits"))
    shown = properties(window, "conv2")
    assert shown["Weights"].startswith("32×16×3×3") and (shown["num_output"], shown["kernel_size"]) == ("32", "3")
    layers, comparison = window.panel("layers").table, window.panel("comparison").table
    assert [cell_texts(layers, column)[2] for column in range(3)] == ["2", "conv2", "Convolution"]
    texts = [text for column in range(comparison.model().columnCount()) for text in cell_texts(comparison, column)]
    assert "Convolution" in texts and "CONV_2D" not in texts


def test_an_onnx_layer_has_the_pads_that_its_file_has(window, tmp_path):
    onnx = pytest.importorskip("onnx")
    text = """<ir_version: 8, opset_import: ["" : 13]> net (float[1,1,4,4] x) => (float[1,1,4,4] y)
        <float[1,1,2,2] w = {1, 2, 3, 4}> { y = Conv <pads = [0, 0, 1, 1]> (x, w) }"""
    onnx.save(onnx.parser.parse_model(text), tmp_path / "net.onnx")
    drop(window, tmp_path / "net.onnx")
    shown = properties(window, "y")
    assert (shown["Op"], shown["pads"]) == ("Conv", "[0, 0, 1, 1]") and "padding" not in shown


def test_the_layer_menu_is_short_and_performance_lists_a_tflite_models_work(broken_pair):
    entries = [action for action in layer_menu(broken_pair.bench).actions() if not action.isSeparator()]
    assert len(entries) <= 10 and all(action.isEnabled() for action in (*entries, *entries[-1].menu().actions()))
    panel = broken_pair.panel("performance")
    rest(broken_pair)
    assert panel.work.isVisible() and cell_texts(panel.work, 2) == [f"{64 * 8 * depth:,}" for depth in (3, 8, 8)]


def test_the_comparison_plot_forgets_the_last_projects_axes(broken_pair, tmp_path):
    plot = broken_pair.panel("comparison").plot.plot
    plot.setRange(xRange=(50, 90), yRange=(30, 60))
    same = small_model(tmp_path / "a.tflite", ["only"]), small_model(tmp_path / "b.tflite", ["only"])
    drop(broken_pair, *same, tmp_path / "input.npy")
    assert np.allclose(plot.viewRange(), [(0, 1), (0, 1)], atol=0.2)


def test_the_filmstrip_has_no_frame_of_the_larger_set_before(window, tmp_path):
    view_model, panel = window.bench.service(BoxViewModel), window.panel("detections")
    for count in (6, 2):
        folder = pictures(tmp_path / str(count), count)
        images = [{"id": n, "file_name": f"{n}.png", "width": 8, "height": 8} for n in range(count)]
        boxes = [{"id": 1, "image_id": 0, "category_id": 1, "bbox": [1, 1, 4, 4], "score": 0.9}]
        coco = {"images": images, "annotations": boxes, "categories": [{"id": 1, "name": "sign"}]}
        (folder / "boxes.json").write_text(json.dumps(coco), encoding="utf-8")
        before = view_model.album
        view_model.open_file(folder / "boxes.json", [folder])
        while view_model.album is before and window.bench.worker.busy:
            QApplication.processEvents()
        assert len(panel.filmstrip.tiles) == count
        view_model.go_to(5)
        rest(window)
    assert view_model.index == 0 and view_model.scene.name == "0.png"
