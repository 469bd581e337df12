import csv
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

import ruyi
from tests.helpers.corpus import corpus
from tests.helpers.window import cell_texts, click, click_row, drop, press, settle


def test_the_whole_job_on_the_sample_project(window, signs, tmp_path, monkeypatch):
    bench = window.bench
    drop(window, signs)

    # The mapper has built the candidate, and a healthy pair looks calm.
    assert bench.state.model.is_quantized and bench.state.model.path.is_relative_to(signs)
    assert window.banner.tone == "good"
    assert bench.state.selected == 0
    marks = bench.state.shown_overlay.marks
    assert len(marks) == len(bench.state.layers) >= 15
    assert not any(mark.level for mark in marks.values())
    assert window.minimumSizeHint().width() <= 1366 and window.minimumSizeHint().height() <= 700

    # Both sides step together.
    press(window, "F10", "F10", "F10", "F7")
    state = bench.state
    assert (state.position, state.selected) == (2, 1)
    counterparts = state.comparison.pairing.reference_of
    done, ahead = state.layers[1].outputs[0], state.layers[2].outputs[0]
    for trace, tensors in (
        (state.run.candidate, (done, ahead)),
        (state.run.reference, map(counterparts.get, (done, ahead))),
    ):
        assert [tensor in trace for tensor in tensors] == [True, False]

    # A click in the graph selects everywhere, without moving execution.
    view, blob, table = window.panel("graph").view, window.panel("blob"), window.panel("comparison").table
    click(view, view.from_diagram(view.scene.box(2).center()))
    assert (bench.state.position, bench.state.selected) == (2, 2)
    assert window.panel("layers").table.current.index == 2
    assert table.current.pair.candidate == ahead
    assert "has not run yet" in blob.notice.text()
    press(window, "Ctrl+F10")
    assert bench.state.position == 3 and not blob.notice.text()

    # The value under the cursor is the one that a run of its own computes.
    blob.channel.setValue(5)
    canvas = blob.channels.canvases["candidate"]
    QTest.mouseMove(canvas, canvas.transform().map(QPointF(7.5, 20.5)).toPoint())
    model = ruyi.load(state.model.path)
    expected = ruyi.Interpreter(model).run(*state.run.stimulus.inputs(model))[ahead]
    assert blob.readout.text().startswith("[0, 20, 7, 5]")
    assert f"candidate {expected.real[0, 20, 7, 5]:.4g} ({expected.raw[0, 20, 7, 5]})" in blob.readout.text()

    # Run to the end, and see both models' boxes on the next sample.
    detections = window.panel("detections")
    assert not detections.canvas.boxes
    press(window, "F5")
    assert bench.state.position is None
    press(window, "Alt+Right")
    assert bench.state.run.stimulus.name == window.pickers.sample.currentText() == bench.state.samples.samples[1].name
    reference, candidate = (sorted(found, key=lambda box: box.box) for found in detections.canvas.boxes.values())
    assert reference and [box.label for box in reference] == [box.label for box in candidate]
    np.testing.assert_allclose([box.box for box in candidate], [box.box for box in reference], atol=4)

    # Sort by isolated error, go to the worst layer, export.
    header = table.horizontalHeader()
    click(header.viewport(), QPointF(header.sectionViewportPosition(3) + 20, 8))
    figures = [float(text) for text in cell_texts(table, 3) if text != "exact"]
    assert figures == sorted(figures)
    click_row(table, 0)
    worst = min(bench.state.comparison.layers, key=lambda row: row.isolated.sqnr_db)
    assert bench.state.layer.label == worst.label
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "layers.csv"), ""))
    press(window, "Ctrl+E")
    with (tmp_path / "layers.csv").open(encoding="utf-8-sig", newline="") as stream:
        assert len(list(csv.DictReader(stream))) == len(table.rows)

    # Map builds it afresh, and stays on the sample.
    built = bench.state.model
    built.path.unlink()
    press(window, "Ctrl+B")
    assert bench.state.model is not built and built.path.exists()
    assert bench.state.outcome.sample == 1


def test_it_is_plain_where_the_class_score_dies(window):
    names = ("swift_yolo_person_int8.tflite", "inputs/grace_hopper.bmp", "swift_yolo_person_float.tflite")
    drop(window, *(corpus(f"tflite/{name}") for name in names))
    layer, graph = window.bench.state.layer, window.bench.state.model.graph
    # The head whose bias overflowed int32.
    assert np.abs(graph.tensors[layer.weights[1]].data.astype(np.int64)).max() >= 2**31 - 1
    assert window.banner.tone == "error"
    for words in (layer.label, "5, 11, 17", "Broken: 100% of the boxes are lost", "1 in the reference, 0 in"):
        assert words in window.banner.text
    view = window.panel("graph").view
    assert view.zoom == 1 and view.visible_rect().contains(view.scene.box(layer.index))
    assert sorted(window.panel("blob").channels.mosaic.channels[:3]) == [5, 11, 17]


def test_a_classifier_shows_its_top_labels(window):
    names = ("mobilenet_v1_025_224_float.tflite", "mobilenet_v1_025_224_uint8.tflite", "inputs/grace_hopper.bmp")
    drop(window, *(corpus(f"tflite/{name}") for name in (*names, "labels/imagenet_labels.txt")))
    QTest.keyClick(window.panel("graph").view, Qt.Key.Key_End)
    blob = window.panel("blob")
    assert blob.tabs.currentWidget() is blob.vector
    assert "military uniform" in cell_texts(blob.vector.top, 1)


@pytest.mark.parametrize("name", ["blazeface_short_fp16", "ssd_mobilenet_v1_coco_uint8_postprocess"])
def test_every_layer_of_a_lone_model_can_be_inspected(window, name):
    drop(window, corpus(f"tflite/{name}.tflite"), corpus("tflite/inputs/grace_hopper.bmp"))
    assert "Nothing to compare with" in window.banner.text
    blob = window.panel("blob")
    for layer in {layer.op: layer for layer in window.bench.state.layers}.values():
        window.bench.store.select(layer.index)
        for entry in range(blob.tensors.count()):
            blob.tensors.setCurrentIndex(entry)
            blob.tensors.activated.emit(entry)
            settle(window)
            assert blob.subject.pair.lead.tensor is window.bench.state.model.graph.tensors[blob.tensors.currentData()]


def test_the_banner_leads_with_the_verdict_on_all_samples(broken_pair):
    window, state = broken_pair, broken_pair.bench.state
    project = state.session.project
    expected = ruyi.compare(project.reference, project.candidate, project.samples).verdict
    assert (expected.status, expected.samples) == ("broken", 3)
    assert (window.banner.headline.text(), window.banner.tone) == (f"{expected.summary}.", "error")
    assert any(mark.level for mark in state.shown_overlay.marks.values())
    window.bench.store.keep("verdict", replace(expected, status="sound"), state.basis)
    assert not any(mark.level for mark in window.bench.state.shown_overlay.marks.values())
