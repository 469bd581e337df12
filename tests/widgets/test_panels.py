import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

from ruyi.engine.views.state import Focus
from tests.helpers.window import cell_texts, click, drop, press, settle, small_input, small_model


def test_the_first_departure_is_selected_and_only_it_is_coloured(broken_pair):
    state = broken_pair.bench.state
    assert state.layer.name == "second"
    assert [mark.level for mark in state.overlays["isolated"].marks.values()] == [0, 1, 0]
    assert [mark.level for mark in state.overlays["cumulative"].marks.values()] == [0, 1, 1]
    assert any("Channel 2 of 8" in text for text in cell_texts(broken_pair.panel("node").table, 1))
    broken_pair.bench.store.select(2)
    press(broken_pair, "Alt+Right")
    assert broken_pair.bench.state.selected == 2
    press(broken_pair, "F8")
    assert broken_pair.bench.state.selected == 1


def test_the_graph_by_keyboard_and_search(broken_pair):
    window, graph = broken_pair, broken_pair.panel("graph")
    for key, name in (
        (Qt.Key.Key_Up, "first"),
        (Qt.Key.Key_Up, "first"),
        (Qt.Key.Key_Down, "second"),
        (Qt.Key.Key_End, "third"),
    ):
        QTest.keyClick(graph.view, key)
        assert window.bench.state.layer.name == name
    press(window, "Ctrl+F")
    QTest.keyClicks(window.focusWidget(), "IR conv")
    assert graph.view.scene.matches == (0, 2)
    press(window, "F3")
    assert (window.bench.state.layer.name, graph.found.text()) == ("first", "1 of 2")
    QTest.keyClicks(graph.search, "x")
    assert graph.found.text() == "No match"


def test_a_long_graph_pans_zooms_and_shows_trouble_from_afar(window, tmp_path):
    names = [f"layer{number}" for number in range(30)]
    models = small_model(tmp_path / "a.tflite", names), small_model(tmp_path / "b.tflite", names, bias_fault=50)
    drop(window, *models, small_input(tmp_path / "input.npy"))
    graph, trouble = window.panel("graph"), window.bench.theme.ramp_color("trouble", 1)
    view = graph.view
    click(graph.minimap, QPointF(30, graph.minimap.height() - 8))
    assert view.visible_rect().contains(view.scene.box(29))
    top = view.visible_rect().top()
    QTest.mousePress(view, Qt.MouseButton.LeftButton, pos=QPoint(10, 10))
    QTest.mouseMove(view, QPoint(10, 110))
    QTest.mouseRelease(view, Qt.MouseButton.LeftButton, pos=QPoint(10, 110))
    assert view.visible_rect().top() == top - 100
    press(window, "Ctrl+9")
    picture = view.grab().toImage()
    corners = (view.from_diagram(view.scene.box(layer).topLeft()) + QPointF(3, 3) for layer in range(30))
    colours = [picture.pixelColor(corner.toPoint()) for corner in corners]
    assert [layer for layer, colour in enumerate(colours) if colour == trouble] == [1]


def test_the_inspector_zooms_together_and_opens_a_channel(broken_pair):
    blob = broken_pair.panel("blob")
    reference, candidate, _, difference = blob.channels.canvases.values()
    fitting = [candidate.zoom, difference.zoom]
    QTest.keyClicks(reference, "++")
    np.testing.assert_allclose([candidate.zoom, difference.zoom], np.multiply(fitting, 1.5**2))
    QTest.keyClicks(candidate, "0")
    QTest.mouseDClick(difference, Qt.MouseButton.LeftButton, pos=difference.transform().map(QPointF(4, 4)).toPoint())
    assert blob.channel.value() == 2 and blob.channels.mosaic.channels == [2]
    for tab in (blob.histogram, blob.scatter):
        blob.tabs.setCurrentWidget(tab)
        assert tab.plot.getPlotItem().listDataItems()
    points = blob.scatter.plot.getPlotItem().listDataItems()[0].getData()
    np.testing.assert_allclose(points[1] - points[0], np.full(64, 50), rtol=1e-4)


def test_weights_are_set_beside_the_reference_and_copy_as_text(broken_pair):
    bench, blob = broken_pair.bench, broken_pair.panel("blob")
    bench.store.update(focus=Focus(bench.state.layer.weights[1]))
    assert blob.tensors.currentText().startswith("Bias")
    blob.tabs.setCurrentWidget(blob.values)
    blob.values.side.setCurrentText("Difference")
    blob.values.side.activated.emit(2)
    blob.values.grid.selectAll()
    QTest.keyClick(blob.values.grid, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert QGuiApplication.clipboard().text().split() == ["0", "0", "50", "0", "0", "0", "0", "0"]


def test_a_large_blob_is_prepared_on_the_worker(window, tmp_path):
    drop(window, small_model(tmp_path / "net.tflite", side=200), small_input(tmp_path / "input.npy", 200, 1))
    for layer in (1, 2):
        window.bench.store.select(layer)
    assert window.bench.worker.busy
    settle(window)
    assert window.panel("blob").channels.mosaic.pair.lead.name == "third"


def test_stepping_goes_back_to_the_sample_after_other_work(broken_pair):
    bench = broken_pair.bench
    session, whole = bench.state.session, bench.state.run
    bench.worker.submit("other", "", lambda _: session.run(2), lambda _: None)
    press(broken_pair, "F10")
    assert bench.state.position == 1
    np.testing.assert_array_equal(bench.state.run.candidate["first"].raw, whole.candidate["first"].raw)
    press(broken_pair, "F7")
    assert bench.state.position == 0 and not bench.actions["debug.back"].isEnabled()
    press(broken_pair, "F10", "F10", "F10")
    assert (bench.state.position, bench.state.selected) == (None, 2)
