"""Real windows that fail their test on an unhandled exception or a leaked thread. See also tests/helpers/window.py."""

import shutil
import threading

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QSize

from ruyi.widgets.shell.main_window import MainWindow
from tests.helpers.corpus import ROOT
from tests.helpers.window import drop, small_input, small_model


@pytest.fixture
def make_window(qtbot, tmp_path, monkeypatch):
    """`make_window(*extra_panel_specs)`. pytest-qt catches exceptions in slots; the worker's end in the dialog."""
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path / "cache")
    threads, windows = set(threading.enumerate()), []

    def make(*extra_panels):
        window = MainWindow(extra_panels, QSize(1366, 768))
        windows.append(window)
        with qtbot.waitActive(window):
            window.show()
            window.activateWindow()
        qtbot.waitUntil(lambda: window.is_started)
        return window

    yield make
    faults = [fault for window in windows for fault in window.crash_dialog.faults]
    for window in reversed(windows):
        window.shut_down()
        window.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not faults, "\n".join(faults)
    assert set(threading.enumerate()) <= threads


@pytest.fixture
def window(make_window):
    return make_window()


@pytest.fixture
def signs(tmp_path):
    """A copy of the sample project, not yet mapped."""
    return shutil.copytree(ROOT / "projects" / "signs", tmp_path / "路标 signs", ignore=shutil.ignore_patterns("build"))


@pytest.fixture
def broken_pair(window, tmp_path):
    """The window on two three-layer models and three samples. Channel 2 of `second` is wrong in the candidate."""
    models = small_model(tmp_path / "good.tflite"), small_model(tmp_path / "bad.tflite", bias_fault=50)
    drop(window, *models, small_input(tmp_path / "input.npy"))
    return window
