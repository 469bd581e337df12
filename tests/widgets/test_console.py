"""The Python console."""

import sys

import pytest
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.helpers.editor import keys, until, write


@pytest.fixture
def console(broken_pair):
    broken_pair.bench.actions["console.show"].trigger()
    panel = broken_pair.panel("console")
    until(panel.prompt.hasFocus)
    return panel


def said(console, source):
    console.log.catch_up()
    console.log.clear()
    write(source + "\n")
    until(lambda: not console.console.busy)
    return "\n".join(line for line in console.log.toPlainText().splitlines() if line[:3] not in (">>>", "..."))


def test_the_api_and_the_current_run_are_in_scope(console, window):
    assert said(console, "layer.name, blob.name, sample") == "('second', 'second', 0)"
    assert said(console, "print(round(float((candidate['second'].real - reference['second'].real).max())))") == "50"
    again = "ruyi.Interpreter(model).run(candidate.inputs[0].real)"
    assert said(console, f"np.array_equal({again}['third'].raw, candidate['third'].raw)") == "True"
    assert "second: cumulative" in said(console, "comparison")
    window.bench.store.select(2)
    assert said(console, "sample = 'mine'; blob.name") == "'third'"
    assert said(console, "sample, session.run(1).comparison.first_departure.name") == "('mine', 'second')"


def test_blocks_history_completion_and_faults(console):
    streams = sys.stdin, sys.stdout, sys.stderr
    assert said(console, "for i in range(2):\nprint(i)\n") == "0\n1"
    assert said(console, "1 / 0").endswith("ZeroDivisionError: division by zero")
    assert said(console, "ruyi.load('nothing.tflite')").startswith("RuyiError: nothing.tflite: no such file")
    assert said(console, "raise SystemExit") == "The console stays open."
    assert "EOFError" in said(console, "input()")
    assert (sys.stdin, sys.stdout, sys.stderr) == streams
    write("1 ")
    keys("Up")
    assert console.prompt.toPlainText() == "1 / 0"
    keys("Esc")
    write("refer")
    keys("Tab")
    write("['se")
    keys("Tab")
    write("'].r")
    keys("Tab")
    assert console.prompt.completer.model().stringList() == ["raw", "real"]
    popup = QApplication.activePopupWidget()
    for key in ("Down", "Return"):
        QTest.keySequence(popup, QKeySequence(key))
    assert console.prompt.toPlainText() == "reference['second'].real"


def test_an_endless_statement_is_interrupted(console):
    write("while True: n = 1\n\n")
    until(lambda: "n" in console.console.names)
    keys("Ctrl+C")
    until(lambda: not console.console.busy)
    assert "KeyboardInterrupt" in console.log.toPlainText()
    assert said(console, "n + 1") == "2"
