"""Driving the graph and the debugger's dialogs."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from tests.helpers.window import settle


def command(window, name):
    action = window.bench.actions[name]
    assert action.isEnabled(), f"{name} is disabled"
    action.trigger()
    settle(window)


def save_as(window, monkeypatch, name, path, kind=""):
    """Run a command that asks where to save, and answer with `path` and the first filter that holds `kind`."""

    def answer(dialog):
        dialog.selectNameFilter(next(each for each in dialog.nameFilters() if kind in each))
        dialog.selectFile(str(path))
        return True

    monkeypatch.setattr(QFileDialog, "exec", answer)
    command(window, name)
    return path


def double_click_layer(window, layer):
    view = window.panel("graph").view
    view.reveal(layer)
    place = view.from_diagram(view.scene.box(layer).center()).toPoint()
    QTest.mouseDClick(view, Qt.MouseButton.LeftButton, pos=place)
    settle(window)


def type_into(field, text):
    field.selectAll()
    QTest.keyClick(field, Qt.Key.Key_Delete)
    QTest.keyClicks(field, text)
