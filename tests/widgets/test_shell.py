import subprocess
import sys
import threading

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtGui import QGuiApplication

from ruyi.engine.views.diagram import Mark, Overlay
from ruyi.widgets.application import run_window
from ruyi.widgets.panel import Panel, PanelSpec
from ruyi.widgets.panels.table import PANELS
from ruyi.widgets.parts.theme import THEMES, load_theme
from ruyi.widgets.services.actions import Command
from ruyi.widgets.shell.main_window import MainWindow
from tests.helpers.window import drop, press, settle, small_input, small_model


class HistoryRecorder(Panel):
    follows = frozenset({"selected", "sample"})

    def __init__(self, bench):
        super().__init__(bench)
        self.calls = []

    def refresh(self, changed):
        self.calls.append(changed)


@pytest.mark.parametrize("area", ["centre", "bottom"])
def test_a_panel_is_built_when_first_seen_and_rests_while_hidden(make_window, area):
    window = make_window(PanelSpec("recorder", "HistoryRecorder", area, HistoryRecorder))
    assert window.docking.hosts["recorder"].panel is None
    panel = window.panel("recorder")
    window.bench.store.update(overlay="")
    assert len(panel.calls) == 1
    window.panel("graph" if area == "centre" else "comparison")
    settle(window)
    window.bench.store.update(sample=1)
    window.bench.store.update(sample=2)
    assert len(panel.calls) == 1
    window.panel("recorder")
    assert panel.calls[1:] == [{"sample"}]


def test_a_panel_brings_commands_and_overlays_before_it_is_built(make_window, tmp_path):
    def setup(bench):
        time = Overlay("Time", {0: Mark(1, "3 ms")}, (Mark(1, "slow"),), "amount")
        show = lambda: bench.store.set_overlay("time", time)  # noqa: E731
        bench.actions.add(Command("time", "Time It", show, "tools/time", ("Ctrl+Alt+F12",), enabled=lambda s: s.model))

    window = make_window(PanelSpec("time", "Time", "bottom", HistoryRecorder, setup, open=False))
    assert not window.bench.actions["time"].isEnabled()
    drop(window, small_model(tmp_path / "net.tflite"))
    press(window, "Ctrl+Alt+F12")
    graph = window.panel("graph")
    assert graph.view.scene.overlay.title == graph.overlays.currentText() == "Time"
    assert [text for _, text in graph.legend.entries] == ["slow"]
    assert window.docking.hosts["time"].panel is None
    with pytest.raises(ValueError, match=r"debug\.step"):
        window.bench.actions.add(Command("mine", "Mine", print, shortcuts=("F10",)))


def test_every_panel_says_what_to_do_when_empty_and_takes_both_themes(broken_pair):
    window = broken_pair
    for theme in THEMES:
        window.bench.store.update(theme=theme)
        for spec in PANELS:
            assert not window.panel(spec.id).grab().isNull()
        assert window.panel("graph").view.grab().toImage().pixelColor(1, 1) == load_theme(theme).color("canvas")
    press(window, "Ctrl+Shift+W")
    assert window.docking.open_panels() == ["welcome"]
    always_useful = {"welcome", "console", "editor", "output"}
    assert [spec.id for spec in PANELS if not window.panel(spec.id).hint and spec.id not in always_useful] == []


def test_the_newest_request_of_a_kind_wins(window):
    worker, started, release, ran, replies = window.bench.worker, threading.Event(), threading.Event(), [], []

    def job(number):
        started.set()
        release.wait(30)
        ran.append(number)
        return number

    for number in range(3):
        worker.submit("same", "", lambda _, number=number: job(number), replies.append)
        assert started.wait(30)
    worker.submit("other", "", lambda _: "other", replies.append)
    release.set()
    settle(window)
    assert (ran, replies) == ([0, 2], [2, "other"])


def test_cancel_stops_the_work(window, qtbot):
    stopped, replies = threading.Event(), []

    def job(progress):
        try:
            while not stopped.wait(0.01):
                progress("Counting", 1, 4)
        finally:
            stopped.set()

    window.bench.worker.submit("count", "Counting", job, replies.append)
    qtbot.waitUntil(window.status.cancel.isVisible)
    assert (window.status.doing.text(), window.status.progress.value()) == ("Counting  1 / 4", 250)
    window.status.cancel.click()
    assert stopped.wait(30)
    settle(window)
    assert not replies and not window.status.cancel.isVisible()


def test_opening_during_a_map_is_not_lost(window, tmp_path):
    drop(window, small_model(tmp_path / "net.tflite"), small_input(tmp_path / "input.npy"))
    others = [small_model(tmp_path / f"{name}.tflite") for name in ("one", "two")]
    window.bench.controller.map()
    window.bench.controller.open_paths(others)
    window.bench.controller.map()
    settle(window)
    assert window.bench.state.model.name == "two.tflite"


def test_an_unexpected_exception_shows_copyable_details_and_the_window_goes_on(broken_pair):
    window, dialog = broken_pair, broken_pair.crash_dialog
    window.bench.worker.submit("fault", "", lambda _: 1 / 0, print)
    settle(window)
    assert dialog.isVisible()
    dialog.copy.click()
    assert "ZeroDivisionError" in QGuiApplication.clipboard().text()
    dialog.faults.clear()
    window.bench.actions["debug.step"].trigger()
    settle(window)
    assert window.bench.state.position == 1


def test_closing_the_window_ends_the_program_after_a_fault_in_a_slot(qapp, capsys):
    seen = []

    def close():
        window = next(w for w in qapp.topLevelWidgets() if isinstance(w, MainWindow) and w.isVisible())
        seen.extend(window.crash_dialog.faults)
        window.close()

    QTimer.singleShot(0, lambda: 1 / 0)
    QTimer.singleShot(0, close)
    assert run_window([]) == 0
    assert "ZeroDivisionError" in seen[0] and "ZeroDivisionError" in capsys.readouterr().err


def test_the_first_frame_needs_no_heavy_module():
    heavy = {"cv2", "llvmlite.binding", "onnx", "pyqtgraph", "qtawesome"}
    code = f"import sys, ruyi.widgets.application; print({heavy} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "set()"
