import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from tests.helpers.debugging import command, type_into
from tests.helpers.oracles import run_litert
from tests.helpers.window import cell_texts, click, click_row, drop, press, settle, small_input, small_model


def add_condition(window, kind, low=None, high=None):
    panel = window.panel("breakpoints")
    panel.kind.setCurrentIndex(panel.kind.findData(kind))
    for field, text in ((panel.low, low), (panel.high, high)):
        if text is not None:
            type_into(field, text)
    panel.add.click()
    return panel


def test_a_run_stops_before_a_marked_layer_and_after_one_that_trips(broken_pair):
    window, bench = broken_pair, broken_pair.bench
    graph = window.panel("graph")
    graph.view.reveal(0)
    click(graph.view, graph.view.from_diagram(graph.view.scene.box(0).topLeft() + QPointF(-10, 10)))
    panel = add_condition(window, "cosine", low="0,99")
    assert cell_texts(panel.table, 2) == ["always, before it runs", "cosine below 0.99"]
    assert cell_texts(window.panel("layers").table, 1)[0] == "● first"

    press(window, "F5")
    assert (bench.state.position, graph.notices.stop.text()) == (0, "Stopped at the breakpoint before first.")
    press(window, "F5")
    assert (bench.state.position, bench.state.layer.name) == (2, "second")
    one, other = (trace["second"].real.ravel() for trace in (bench.state.run.reference, bench.state.run.candidate))
    cosine = one @ other / np.linalg.norm(one) / np.linalg.norm(other)
    assert abs(float(cell_texts(panel.table, 3)[1].split(": ")[1]) - cosine) < 2e-5

    # One that is switched off stays in the list, and no longer stops anything.
    click_row(panel.table, 1)
    assert [each.enabled for each in bench.state.breakpoints] == [True, False]
    press(window, "F5")
    assert (bench.state.position, bench.state.hit, graph.notices.stop.text()) == (None, None, "")
    panel.remove.click()
    bench.store.select(0)
    press(window, "F9")
    assert not bench.state.breakpoints


def test_a_condition_that_cannot_be_meant_is_refused_in_words(broken_pair):
    for kind, low, high, words in (
        ("cosine", "99", None, "between -1 and 1"),
        ("sqnr", "loud", None, "Give a number"),
        ("saturation", None, "100", "0 to 100%"),
        ("range", "3", "1", "lower limit first"),
    ):
        assert words in add_condition(broken_pair, kind, low, high).help.text()
    assert not broken_pair.bench.state.breakpoints
    assert cell_texts(add_condition(broken_pair, "saturation", high="5").table, 3) == ["needs a quantized model"]


def test_the_data_set_stops_at_each_sample_that_trips_and_points_at_the_value(window, tmp_path):
    samples = np.load(small_input(tmp_path / "input.npy", count=6))
    samples[2, 3, 4, 1], samples[4, 5, 6, 0] = 1000, np.nan
    np.save(tmp_path / "input.npy", samples)
    model = small_model(tmp_path / "net.tflite")
    drop(window, model, tmp_path / "input.npy")
    bench = window.bench
    press(window, "Alt+F5")
    assert "Add a condition first" in window.statusBar().currentMessage()
    add_condition(window, "range", "-100", "100")
    add_condition(window, "nan")

    press(window, "Alt+F5")
    hit = bench.state.hit
    expected = run_litert(model.read_bytes(), [samples[2:3]])[hit.tensor]
    assert (bench.state.sample, bench.state.position) == (2, 1)
    assert hit.index == np.unravel_index(np.abs(expected).argmax(), expected.shape)
    assert window.panel("blob").readout.text().startswith(str(list(hit.index)))
    press(window, "Alt+F5")
    assert (bench.state.sample, bench.state.hit.breakpoint.kind, bench.state.hit.value) == (4, "nan", 8)
    press(window, "Alt+F5")
    assert bench.state.hit is None and "No condition tripped" in window.statusBar().currentMessage()


def test_watches_follow_steps_and_samples(broken_pair, tmp_path):
    window, bench = broken_pair, broken_pair.bench
    bench.store.select(0)
    press(window, "Shift+F9")
    panel = window.panel("watches")
    for text in ("second[0, 1, 2, 2]", "second[9]", "<b>nothing"):
        type_into(panel.entry, text)
        panel.entry.completer().popup().hide()
        QTest.keyClick(panel.entry, Qt.Key.Key_Return)
        settle(window)
    for sample in (0, 1):
        inputs, tensor = [np.load(tmp_path / "input.npy")[sample : sample + 1]], bench.state.layers[1].outputs[0]
        for column, name in ((2, "bad"), (3, "good")):
            expected = run_litert((tmp_path / f"{name}.tflite").read_bytes(), inputs)[tensor][0, 1, 2, 2]
            np.testing.assert_allclose(float(cell_texts(panel.table, column)[1]), expected, rtol=1e-4)
        press(window, "Alt+Right")
    assert "outside axis 0" in cell_texts(panel.table, 2)[2] and "no tensor or layer" in cell_texts(panel.table, 2)[3]
    press(window, "F10")
    assert [text == "not run yet" for text in cell_texts(panel.table, 2)[:2]] == [False, True]
    click_row(panel.table, 3)
    panel.remove.click()
    assert bench.state.watches == ("first", "second[0, 1, 2, 2]", "second[9]")


def test_breakpoints_and_watches_come_back_with_their_project_only(make_window, tmp_path):
    for name in ("one", "other"):
        (tmp_path / name).mkdir()
        small_model(tmp_path / name / "net.tflite")
        small_input(tmp_path / name / "input.npy")
        text = 'version = 1\n[models]\nreference = "net.tflite"\ncandidate = "net.tflite"\n'
        (tmp_path / name / "ruyi.toml").write_text(text + '[inputs]\nsamples = "input.npy"\n', encoding="utf-8")
    window = make_window()
    drop(window, tmp_path / "one")
    window.bench.store.select(1)
    press(window, "F9", "Shift+F9")
    add_condition(window, "range", "", "7.5")
    kept = window.bench.state.breakpoints
    assert len(kept) == 2
    drop(window, tmp_path / "other")
    assert window.bench.state.breakpoints == window.bench.state.watches == ()
    window.close()

    # The model was exported again meanwhile, with a new first layer.
    small_model(tmp_path / "one" / "net.tflite", ("new", "first", "second", "third"))
    window = make_window()
    drop(window, tmp_path / "one")
    assert (window.bench.state.breakpoints, window.bench.state.watches) == (kept, ("second",))
    assert window.panel("graph").view.scene.dots == {2: "always"}
    command(window, "debug.clear")
    assert not window.panel("graph").view.scene.dots
