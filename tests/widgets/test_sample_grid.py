"""The grid of samples, what the labels make of each box, and how the picture behaves under the mouse."""

import json
import shutil
from dataclasses import replace

import pytest
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtTest import QTest

import ruyi
from ruyi.widgets.panels.detections.canvas import rectangle
from tests.helpers.corpus import ROOT, corpus
from tests.helpers.fitting import misfits
from tests.helpers.shell import rest, trigger
from tests.helpers.window import cell_texts, click, click_row, drop

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def project(tmp_path):
    """The broken sample with six pictures. The labels of the first leave out its speed limit, and gain a ghost."""
    late = ("build", "calibration", "street_0[6-9]*", "street_[1-9]*")
    for name in ("signs", "signs-broken"):
        shutil.copytree(ROOT / "projects" / name, tmp_path / name, ignore=shutil.ignore_patterns(*late))
    path = tmp_path / "signs" / "test" / "boxes.json"
    truth = json.loads(path.read_text(encoding="utf-8"))
    image = next(each["id"] for each in truth["images"] if each["file_name"].endswith("street_00.jpg"))
    kind = next(each["id"] for each in truth["categories"] if each["name"] == "speed limit")
    sign = next(each for each in truth["annotations"] if (each["image_id"], each["category_id"]) == (image, kind))
    sign["bbox"] = [20, 300, 40, 40]
    path.write_text(json.dumps(truth), encoding="utf-8")
    return tmp_path / "signs-broken"


def results(window, *paths):
    drop(window, *paths)
    window.layouts.choose("detect")
    panel = window.panel("detections")
    rest(window)
    return panel


def pick(window, combo, key):
    combo.setCurrentIndex(combo.findData(key))
    combo.activated.emit(combo.currentIndex())
    rest(window)


def at(canvas, x, y):
    return canvas.transform().map(QPointF(x, y)).toPoint()


def test_boxes_follow_the_labels_and_keep_still_under_the_mouse(window, project):
    panel = results(window, project)
    canvas, sidebar = panel.canvas, panel.sidebar
    assert window.docking.centre.tabText(window.docking.centre.currentIndex()) == "Results"
    assert sidebar.summary.text() == "2 lost, 1 missed, 1 false gone"
    canvas.grab()
    assert len(canvas.placed) == 4
    for tag, place in canvas.placed.items():
        assert canvas.transform().mapRect(rectangle(tag.box)).adjusted(-2, -2, 2, 2).intersects(place)
        red = canvas.grab().toImage().pixelColor((place.topLeft() + QPointF(2, 2)).toPoint()).name() == "#c0290a"
        assert red == (tag.fate == "lost")

    def places():
        return [QRectF(each.mapTo(window, QPointF()), each.size()) for each in (canvas, *sidebar.sliders.values())]

    before = places()
    click(canvas, at(canvas, 395, 150))
    rest(window)
    assert panel.view_model.trail is not None and places() == before
    sidebar.trace.click()
    rest(window)
    assert "False gone: speed limit" in window.docking.hosts["box"].panel.story.toPlainText()

    window.layouts.choose("compare")
    window.panel("detections")
    panel.view_model.choose(None)
    rest(window)
    before = places()
    click(canvas, at(canvas, 395, 150))
    rest(window)
    assert "box" in window.docking.panels_in_view() and places() == before

    window.layouts.choose("detect")
    window.layouts.reset()
    panel.draw.click()
    rest(window)
    for start, end, keys in (((30, 310), (60, 300), Qt.NoModifier), ((55, 295), (80, 320), Qt.ShiftModifier)):
        QTest.mousePress(canvas, LEFT, keys, at(canvas, *start))
        QTest.mouseMove(canvas, at(canvas, *end))
        QTest.mouseRelease(canvas, LEFT, keys, at(canvas, *end))
    assert len(canvas.truth) == 4
    assert any(one.box == pytest.approx((50, 290, 90, 330), abs=2) for one in canvas.truth)


def test_the_grid_filters_by_each_models_mistakes_as_evaluation_counts_them(window, project):
    panel = results(window, project)
    strip, bar = panel.filmstrip, panel.filter_bar
    panel.grid.click()
    rest(window)
    assert (len(strip.tiles), panel.canvas.isVisible()) == (6, False)
    counted = {}
    for layer in ("reference", "candidate"):
        for kind in ("true", "false", "missed"):
            pick(window, bar.kind, kind)
            pick(window, bar.layer, layer)
            assert all(tile.counts[kind] for tile in strip.tiles)
            counted[layer, kind] = sum(tile.counts[kind] for tile in strip.tiles)
    panel.worst_first.click()
    rest(window)
    missed = [tile.counts["missed"] for tile in strip.tiles]
    assert missed == sorted(missed, reverse=True) and missed[0] > missed[-1]
    pick(window, bar.kind, "false")
    pick(window, bar.layer, "reference")
    assert "street_00.jpg" in [tile.name for tile in strip.tiles] and bar.count.text().endswith("of 6 · ? 1")
    QTest.keyClick(strip, Qt.Key.Key_Return)
    assert panel.canvas.isVisible() and bar.isVisible()

    trigger(window, "evaluation.run")
    evaluation = window.panel("evaluation")
    for layer, result in zip(("reference", "candidate"), evaluation.evaluation.results, strict=True):
        assert vars(result.box_counts) == {kind: counted[layer, kind] for kind in ("true", "false", "missed")}
    assert cell_texts(evaluation.models, 3)[1].startswith("▼ -0.") and " ± 0." in cell_texts(evaluation.classes, 4)[0]
    row = cell_texts(evaluation.classes, 0).index("no entry")
    click_row(evaluation.classes, row)
    evaluation.pictures.click()
    rest(window)
    assert strip.isVisible() and strip.is_grid and panel.sidebar.only_class.currentText() == "no entry"
    assert sum(len(tile.view.truth) for tile in strip.tiles) == int(cell_texts(evaluation.classes, 1)[row])
    assert all("no entry" in tile.classes for tile in strip.tiles) and len(strip.tiles) < 6


def test_the_score_slider_rules_the_banner_and_evaluate(window, project, qtbot):
    panel, bench = results(window, project), window.bench
    bench.analyses.compare_all()
    trigger(window, "evaluation.run")
    overall, before = bench.state.overall, bench.state.evaluation.results[0].box_counts
    assert bench.state.leading_verdict.status == "broken"
    window.panel("detections").sidebar.sliders["score"].setValue(100)
    qtbot.waitUntil(lambda: bench.state.basis.thresholds is not None)
    rest(window)
    assert bench.state.leading_verdict.status == "inconclusive" and not panel.canvas.boxes["reference"]
    assert "score of 1.00: 0 in the reference" in window.banner.text
    assert bench.state.is_outdated("evaluation") and bench.state.overall is overall
    trigger(window, "evaluation.run")
    assert bench.state.evaluation.results[0].box_counts.missed == before.true + before.missed > before.missed
    trigger(window, "diagnosis.run")
    assert bench.state.diagnosis.verdict.summary == bench.state.verdict.summary


def test_a_classifiers_grid_finds_its_wrong_answers(window, tmp_path):
    models = corpus("onnx/mnist_cntk.onnx"), corpus("onnx/mnist_cntk_int8_qop.onnx")
    pictures = sorted(corpus("images/mnist").glob("000[0-5]*.png"))
    (tmp_path / "digits").mkdir()
    for picture in pictures:
        shutil.copy(picture, tmp_path / "digits" / picture.name.replace("0000_label7", "0000_label3"))
    panel = results(window, *models, tmp_path / "digits")
    panel.grid.click()
    rest(window)
    pick(window, panel.filter_bar.kind, "false")
    assert [(tile.name, tile.classes) for tile in panel.filmstrip.tiles] == [("0000_label3.png", ("7", "7", "3"))]
    window.resize(960, 540)
    rest(window)
    window.layouts.choose("compare")
    window.layouts.reset()
    window.panel("detections")
    rest(window)
    assert not list(misfits(window.docking.hosts["detections"]))


def test_a_loss_of_false_boxes_alone_is_no_alarm(window, project):
    """The candidate is blind to speed limits, and then the labels come to say that there are none."""
    folder = project.parent / "signs"
    names = (folder / "labels.txt").read_text(encoding="utf-8").splitlines()
    graph = (model := ruyi.load(folder / "signs_float.tflite")).graph
    tensors = list(graph.tensors)
    for bias in (graph.nodes[graph.producers[output]].inputs[2] for output in graph.outputs):
        values = tensors[bias].data.reshape(-1, 5 + len(names)).copy()
        values[:, 5 + names.index("speed limit")] -= 30
        tensors[bias] = replace(tensors[bias], data=values.ravel())
    ruyi.save(replace(model, graphs=(replace(graph, tensors=tuple(tensors)),)), folder / "blind.tflite")
    settings = (folder / "ruyi.toml").read_text(encoding="utf-8")
    (folder / "ruyi.toml").write_text(settings.replace("[models]", '[models]\ncandidate = "blind.tflite"'), "utf-8")
    results(window, folder)
    loss, summary = window.bench.state.by_labels, window.bench.state.verdict.summary
    assert (loss.false_gone, loss.new_false) == (1, 0) and window.banner.headline.text() == f"{summary}."
    assert f"{loss.true_lost} of {loss.true} true boxes are lost" in window.banner.text and loss.true_lost

    truth = json.loads((path := folder / "test" / "boxes.json").read_text(encoding="utf-8"))
    kind = next(each["id"] for each in truth["categories"] if each["name"] == "speed limit")
    for box in (each for each in truth["annotations"] if each["category_id"] == kind):
        box["bbox"] = [20, 300, 40, 40]
    path.write_text(json.dumps(truth), encoding="utf-8")
    trigger(window, "file.reload")
    assert window.bench.state.by_labels.false_gone == loss.true_lost + 1 and window.banner.tone != "error"
    assert window.banner.text.startswith("Only false boxes are lost.") and summary in window.banner.text
