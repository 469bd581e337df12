"""The Blob panel as a viewer, the map of error by layer and sample, and the two graphs."""

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest

import ruyi
from ruyi.engine.views.state import Focus
from tests.helpers.board import board_dump, weak_channel
from tests.helpers.commands import copy_sample
from tests.helpers.shell import rest
from tests.helpers.window import click, drop, press, small_input, small_model

LEFT = Qt.MouseButton.LeftButton


def drag(widget, start, end):
    QTest.mousePress(widget, LEFT, pos=QPoint(*map(round, start)))
    QTest.mouseMove(widget, QPoint(*map(round, end)))
    QTest.mouseRelease(widget, LEFT, pos=QPoint(*map(round, end)))


def viewer(window, mode):
    tab = window.panel("blob").channels
    tab.modes.setCurrentIndex(tab.modes.findData(mode))
    rest(window)
    return tab


def seen(canvas, x, y):
    return canvas.grab().toImage().pixelColor(canvas.transform().map(QPointF(x, y)).toPoint()).name()


def test_the_strip_the_wipe_and_the_range(broken_pair):
    tab, blob = viewer(broken_pair, "wipe"), broken_pair.panel("blob")
    canvas, strip = tab.canvas, tab.strip
    np.testing.assert_allclose(strip.errors.rms, np.eye(8)[2] * 50, atol=1e-3)
    bars = [
        strip.grab().toImage().pixelColor(strip.bar_of(channel).center().toPoint() + QPoint(0, 4))
        for channel in range(8)
    ]
    assert [channel for channel, bar in enumerate(bars) if bar == broken_pair.bench.theme.color("error")] == [2]
    click(strip, strip.bar_of(2).center())
    assert blob.channel.value() == 2

    candidate = canvas.image.pixelColor(5, 1).name()
    assert seen(canvas, 5.5, 1.5) == candidate != seen(canvas, 2.5, 1.5)
    drag(canvas, (canvas.width() / 2, 20), (canvas.width() - 3, 20))
    assert seen(canvas, 5.5, 1.5) != candidate

    low, high = tab.mosaic.levels["candidate"]
    shades, bar = len(np.unique(tab.mosaic.pixels["reference"])), tab.ranges["reference"]
    drag(bar, (bar.place_of(1), 6), (bar.place_of(0.1), 6))
    assert tab.mosaic.levels["reference"] == pytest.approx((low, low + 0.1 * (high - low)), abs=0.2)
    assert len(np.unique(tab.mosaic.pixels["reference"])) > shades
    QTest.mouseDClick(bar, LEFT)
    assert tab.mosaic.levels["candidate"] == (low, high)


def test_space_flips_through_reference_candidate_and_board_in_place(window, tmp_path):
    digits = copy_sample("digits", tmp_path)
    drop(window, digits)
    drop(window, board_dump(digits, tmp_path / "board", "relu2", weak_channel))
    tab, frames = viewer(window, "flip"), {}
    tab.canvas.zoom_by(2)
    for _ in range(3):
        QTest.keyClick(tab.canvas, Qt.Key.Key_Space)
        rest(window)
        frames[tab.canvas.side] = tab.canvas.image, tab.canvas.transform(), tab.canvas.geometry()
    assert list(frames) == ["board", "reference", "candidate"]
    assert frames["board"][0] != frames["candidate"][0] and frames["board"][1:] == frames["reference"][1:]
    run, tensor = window.bench.state.run, window.bench.state.tensor
    expected = run.board[tensor].values - run.candidate[tensor].values
    assert expected.any() and np.array_equal(tab.mosaic.pair.values["board_difference"], expected)
    assert viewer(window, "apart").titles["difference"].text() == "Board − simulation"
    assert tab.strip.errors.rms.argmax() == np.abs(expected).sum(axis=(0, 1, 2)).argmax()


def test_clipped_values_are_marked_and_their_heat_lies_on_the_photo(window, tmp_path):
    photo = np.random.default_rng(0).integers(0, 60, (32, 48, 3), np.uint8)
    cv2.imwrite(str(tmp_path / "dark.png"), photo)
    photo[8:16, 36:48] = 255
    cv2.imwrite(str(tmp_path / "lamp.png"), photo)
    reference = small_model(tmp_path / "float.tflite")
    ruyi.save(ruyi.quantize(reference, tmp_path / "dark.png", target="tflite-int8"), tmp_path / "int8.tflite")
    drop(window, reference, tmp_path / "int8.tflite", tmp_path / "lamp.png")
    window.bench.store.select_tensor(Focus(window.bench.state.layers[0].outputs[0]))
    tab, red = viewer(window, "flip"), window.bench.theme.color("clipped")
    image = tab.canvas.image
    marked = [(x, y) for x in range(image.width()) for y in range(image.height()) if image.pixelColor(x, y) == red]
    assert marked and {tab.mosaic.cell_at(x, y)[1:] for x, y in marked} <= {(2, 6), (2, 7), (3, 6), (3, 7)}
    assert tab.clipped.text() == f"Clipped: {len(marked) / 512:.1%}"
    tab.clipped.click()
    assert tab.canvas.image.pixelColor(*marked[0]) != red

    canvas = viewer(window, "photo").canvas
    assert canvas.image.size().toTuple() == (48, 32)
    spreads = [int(np.ptp(list(bytes.fromhex(seen(canvas, x, 14)[1:])))) for x in (45, 9)]
    assert spreads[0] > 100 > 30 > spreads[1]
    QTest.mouseMove(canvas, canvas.transform().map(QPointF(45, 14)).toPoint())
    assert window.panel("blob").readout.text().startswith("[0, 3, 7, ")


def test_a_click_on_the_map_opens_that_layer_on_that_sample(broken_pair):
    bench, panel = broken_pair.bench, broken_pair.panel("comparison")
    panel.scope.by_sample.click()
    rest(broken_pair)
    cells = panel.error_map.cells
    assert cells.isVisible() and [row.label for row in cells.map.layers] == ["image", "first", "second", "third"]
    picture = cells.grab().toImage()
    colours = [picture.pixelColor(cells.place_of(1, column).center().toPoint()) for column in range(4)]
    assert [colour.red() > colour.blue() for colour in colours] == [False, False, True, False]
    panel.error_map.measure.setCurrentIndex(1)
    click(cells, cells.place_of(2, 3).center())
    rest(broken_pair)
    state = bench.state
    assert (state.outcome.sample, state.layer.name, cells.row, cells.column) == (2, "third", 2, 3)
    assert cells.map.sqnrs[2, 3] == pytest.approx(state.comparison.layers[3].cumulative.sqnr_db, abs=0.02)
    assert cells.map.pooled(1, 2)[0, 1] == cells.map.sqnrs[:, 2:].min()


def test_the_two_graphs_move_together_and_wrap_into_blocks(window, tmp_path):
    names = [f"layer{number}" for number in range(80)]
    models = small_model(tmp_path / "a.tflite", names), small_model(tmp_path / "b.tflite", names, bias_fault=50)
    drop(window, *models, small_input(tmp_path / "input.npy", count=1))
    graph = window.panel("graph")
    view, beside = graph.view, graph.reference
    graph.beside.click()
    rest(window)
    assert beside.scene.diagram.graph is window.bench.state.session.reference.model.graph
    window.bench.store.select(40)
    assert beside.scene.selected == 40 and beside.visible_rect().contains(beside.scene.box(40))
    beside.zoom_by(0.6 / beside.zoom)
    drag(beside, (5, 150), (5, 20))
    assert (view.zoom, view.visible_rect().center().y()) == pytest.approx((0.6, beside.visible_rect().center().y()))
    click(beside, beside.from_diagram(beside.scene.box(42).center()))
    assert window.bench.state.selected == 42

    press(window, "Ctrl+9")
    assert beside.fold
    graph.beside.click()
    rest(window)
    corners = [(view.scene.box(layer).topLeft(), view.scene.box(layer).bottomRight()) for layer in range(80)]
    for first, last in ((view.from_diagram(one), view.from_diagram(other)) for one, other in corners):
        assert view.rect().contains(first.toPoint()) and view.rect().contains(last.toPoint())
        assert (last - first).x() > 30 and (last - first).y() > 8
    middle = view.from_diagram(view.scene.box(70).center())
    click(view, middle)
    assert window.bench.state.selected == 70 and view.fold
    QTest.mouseDClick(view, LEFT, pos=middle.toPoint())
    assert view.zoom == 1 and view.visible_rect().contains(view.scene.box(70))
