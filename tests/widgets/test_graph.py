from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from PySide6.QtWidgets import QFileDialog

from ruyi.engine.formats.tflite import write_tflite
from tests.helpers import edgetpu
from tests.helpers.corpus import corpus
from tests.helpers.debugging import command, double_click_layer, save_as
from tests.helpers.window import cell_texts, click_row, drop, press, settle, small_input, small_model

SCOPED = ("stem", "a/in/x", "a/in/y", "a/out", "b/one", "b/<two> & co")


def titles(window):
    return [card.title if card.group else card.lines[0] for card in window.bench.state.diagram.cards[1:-1]]


def test_scopes_collapse_open_one_level_at_a_time_and_give_way_to_a_breakpoint(window, tmp_path):
    models = small_model(tmp_path / "good.tflite", SCOPED), small_model(tmp_path / "bad.tflite", SCOPED, bias_fault=50)
    drop(window, *models, small_input(tmp_path / "input.npy"))
    bench, view = window.bench, window.panel("graph").view
    labels = titles(window)
    command(window, "graph.scopes")
    assert titles(window) == ["stem", "a", "b"]
    assert [view.scene.mark(card).level for card in (2, 3)] == [1, 0]  # The fault inside `a` still shows.
    double_click_layer(window, 1)
    assert titles(window) == ["stem", "a/in", "a/out", "b"]
    press(window, "Ctrl+[")
    assert titles(window) == ["stem", "a", "b"]
    bench.store.select(2)
    press(window, "F9", "F5")
    assert titles(window) == [*labels[:4], "b"] and bench.state.position == 2
    command(window, "graph.expand-all")
    assert titles(window) == labels


def test_tracing_lights_just_what_a_layer_depends_on_or_feeds(window):
    drop(window, corpus("caffe/topologies/googlenet.prototxt"))
    bench, view = window.bench, window.panel("graph").view
    names = {layer.name: layer.index for layer in bench.state.layers}
    bench.store.select(names["inception_3a/3x3"])

    def lit():
        near = (name for name in names if name.startswith("inception_3a/"))
        return {name.split("/")[1] for name in near if view.scene.traced[bench.state.diagram.card_of(names[name])]}

    press(window, "Ctrl+Shift+U")
    assert lit() == {"3x3_reduce", "relu_3x3_reduce", "3x3"}
    lowest = bench.state.diagram.layout.segments[view.scene.selected_segments, 3].max()
    assert lowest == view.scene.box(bench.state.selected).top()
    press(window, "Ctrl+Shift+U", "Ctrl+Shift+D")
    assert lit() == {"3x3", "relu_3x3", "output"}
    assert [card.window for card in bench.state.diagram.cards[1:4]] == ["s2", "", "max 3×3 s2"]


def test_every_overlay_on_offer_marks_the_layers(broken_pair):
    window, bench = broken_pair, broken_pair.bench
    panel, texts = window.panel("graph"), {}
    for name in [panel.overlays.itemData(row) for row in range(1, panel.overlays.count())]:
        panel.overlays.setCurrentIndex(row := panel.overlays.findData(name))
        panel.overlays.activated.emit(row)
        settle(window)
        assert panel.view.scene.overlay is bench.state.overlays[name] and panel.overlays.currentData() == name
        texts[name] = cell_texts(window.panel("layers").table, 3)
    assert texts["output-bytes"] == ["2.05 kB"] * 3 and texts["weight-bytes"] == ["128 B", "288 B", "288 B"]
    assert [float(text) for text in texts["metric:isolated_max_abs_error"]] == pytest.approx([0, 50, 0], abs=1e-3)
    assert all(text.endswith("s") for text in texts["host-time"]) and all(texts["memory"]) and all(texts["macs"])


def test_the_graph_exports_whole_as_svg_with_real_text_and_as_png(window, tmp_path, monkeypatch):
    drop(window, small_model(tmp_path / "net.tflite", SCOPED))
    drawing = ElementTree.parse(save_as(window, monkeypatch, "graph.export", tmp_path / "图.svg"))
    assert {text.text for text in drawing.iter("{http://www.w3.org/2000/svg}text")} >= {*titles(window), "1×8×8×8"}
    picture = cv2.imread(str(save_as(window, monkeypatch, "graph.export", tmp_path / "graph.png", "PNG")))
    header = window.bench.theme.color("op_convolution").getRgb()[2::-1]
    rows = (picture == header).all(axis=2).any(axis=1)
    assert np.count_nonzero(np.diff(rows.astype(int)) == 1) == len(SCOPED)
    save_as(window, monkeypatch, "graph.export", tmp_path / "graph.pdf")
    assert ".svg or .png" in str(window.bench.state.failure) and not (tmp_path / "graph.pdf").exists()


@pytest.mark.parametrize("with_twin", [False, True])
def test_a_double_click_on_what_the_edge_tpu_runs_opens_its_executable(window, tmp_path, with_twin):
    paths = [tmp_path / "net.tflite", tmp_path / "net_edgetpu.tflite"]
    for model, path in zip((edgetpu.twin_model(), edgetpu.compiled_model()), paths, strict=True):
        write_tflite(model, path)
    drop(window, *paths[not with_twin :])
    graph, last = window.panel("graph"), len(window.bench.state.layers) - 1
    assert (last > 1) == with_twin == ("stand in" in graph.notices.stand_in.text())
    marks = [graph.view.scene.mark(graph.view.scene.diagram.card_of(layer)) for layer in range(last + 1)]
    assert [(mark.text, mark.level > 0) for mark in marks] == [("Edge TPU", True)] * last + [("CPU", False)]
    double_click_layer(window, last)
    assert not window.bench.is_panel_open("executable")
    double_click_layer(window, 0)
    assert window.bench.is_panel_open("executable") and not graph.isVisible()


def test_the_diff_lists_changes_marks_the_graph_and_survives_a_bad_file(broken_pair, tmp_path, monkeypatch):
    window, bench = broken_pair, broken_pair.bench
    command(window, "diff.reference")
    panel = window.panel("diff")
    assert cell_texts(panel.layers, 0) == ["≠ second"] and panel.summary.text().startswith("1 changed, 3 same")
    assert "1 of 8 differ, by up to 50" in cell_texts(panel.changes, 2)[0]
    assert list(window.panel("graph").view.scene.overlay.marks) == [1]

    old = small_model(tmp_path / "old.tflite", ("first", "second"), bias_fault=50)
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(old), ""))
    command(window, "diff.file")
    assert cell_texts(panel.layers, 0) == ["+ third"]
    panel.filter.setCurrentIndex(panel.filter.count() - 1)
    click_row(panel.layers, 1)
    assert bench.state.layer.name == "first"
    old.write_bytes(b"not a model")
    command(window, "diff.file")
    assert "old.tflite" in str(bench.state.failure) and "good.tflite" in panel.summary.text()
