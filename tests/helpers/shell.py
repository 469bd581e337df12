"""Small projects, and the window's dialogs, for tests of what surrounds the panels."""

from PySide6.QtCore import QCoreApplication, QEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QInputDialog, QMessageBox

from tests.helpers.window import settle, small_input, small_model

PROJECT = """\
version = 1
name = "Small"  # shown in the title

[models]
reference = "net.tflite"

[mapper]
calibration = "input.npy"

[configurations.wide.mapper]
target = "tflite-int16x8"
"""


def small_project(folder, count=3):
    folder.mkdir(parents=True)
    small_model(folder / "net.tflite")
    small_input(folder / "input.npy", count=count)
    (folder / "ruyi.toml").write_text(PROJECT, encoding="utf-8")
    return folder


def rest(window):
    """Until the window's own chores are done too."""
    settle(window)
    while window.bench.io.pending:
        QTest.qWait(1)
        settle(window)


def trigger(window, command):
    action = window.bench.actions[command]
    assert action.isEnabled(), command
    action.trigger()
    rest(window)


def dialog(window, kind=QMessageBox):
    (shown,) = (each for each in window.findChildren(kind) if each.isVisible())
    return shown


def answer(window, label):
    """Click that button of the open question, and return the question."""
    box = dialog(window)
    text = box.text()
    (button,) = (each for each in box.buttons() if each.text().replace("&", "").startswith(label))
    button.click()
    _closed(window)
    return text


def give_name(window, name):
    box = dialog(window, QInputDialog)
    box.setTextValue(name)
    box.accept()
    _closed(window)


def problem_texts(window):
    return [str(problem) for problem in window.bench.state.all_problems]


def _closed(window):
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    window.activateWindow()
    rest(window)
