"""Typing in the editor, and answering what it asks."""

import shutil

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtGui import QInputMethodEvent, QKeySequence, QTextCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox

from ruyi.widgets.panels.editor.checker import Checker
from ruyi.widgets.panels.editor.prototxt import PrototxtLink
from tests.helpers.corpus import ROOT
from tests.helpers.window import click, settle


def copy_digits(folder):
    return shutil.copytree(ROOT / "projects" / "digits", folder / "数字 digits", ignore=shutil.ignore_patterns("build"))


def until(condition, seconds=60):
    """Unlike `qtbot.waitUntil`, it lets other threads run."""
    loop, tick, limit = QEventLoop(), QTimer(interval=10), QTimer(singleShot=True)
    tick.timeout.connect(loop.quit)
    tick.start()
    limit.start(seconds * 1000)
    while not condition():
        assert limit.isActive(), "it never happened"
        loop.exec()


def checked(window):
    settle(window)
    until(lambda: not window.findChild(PrototxtLink).busy and not window.findChild(Checker).busy)


def edit(window, path):
    """The file's page."""
    window.activateWindow()
    window.bench.open_file(path)
    page = window.panel("editor").page
    until(page.view.hasFocus)
    return page


def keys(*shortcuts):
    for shortcut in shortcuts:
        QTest.keySequence(QApplication.focusWidget(), QKeySequence(shortcut))
    QApplication.processEvents()


def write(text):
    """What a keyboard lacks comes from an input method."""
    for character in text:
        widget = QApplication.focusWidget()
        if character == "\n":
            QTest.keyClick(widget, Qt.Key.Key_Return)
        elif character.isascii():
            QTest.keyClicks(widget, character)
        else:
            event = QInputMethodEvent()
            event.setCommitString(character)
            QApplication.sendEvent(widget, event)


def select(page, text):
    page.view.moveCursor(QTextCursor.MoveOperation.Start)
    assert page.view.find(text)


def click_text(view, text):
    """On its last occurrence, as a link is clicked."""
    cursor = QTextCursor(view.document())
    cursor.setPosition(view.toPlainText().rindex(text) + 1)
    view.setTextCursor(cursor)
    view.ensureCursorVisible()
    click(view.viewport(), view.cursorRect(cursor).center())


def choose(page, title):
    next(button for button in page.notice.buttons if button.text() == title).click()


def question(window):
    return next((box for box in window.findChildren(QMessageBox) if box.isVisible()), None)


def answer(window, title):
    next(button for button in question(window).buttons() if button.text().replace("&", "") == title).click()
    window.activateWindow()


def will_answer(window, button):
    """For a question that blocks."""
    QTimer.singleShot(0, window, lambda: question(window).button(button).click())
