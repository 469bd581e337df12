"""The editor on a very long prototxt, beside Qt's plain text widget: python benchmarks/editor.py [LAYERS]

Times are the UI thread's CPU time, with the repaint. The stall is wall time, so it needs a quiet machine.
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import QEventLoop, QSize, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from ruyi.widgets.panels.editor.checker import Checker
from ruyi.widgets.panels.editor.panel import EditorPanel
from ruyi.widgets.shell.main_window import MainWindow


def chain(layers: int) -> str:
    head = 'input: "b0"\ninput_shape { dim: 1 dim: 3 dim: 8 dim: 8 }\n'
    block = 'layer {{\n  name: "r{0}"\n  type: "ReLU"\n  bottom: "b{0}"\n  top: "b{1}"\n}}\n'
    return head + "".join(block.format(index, index + 1) for index in range(layers))


def milliseconds(action: Callable[[], object]) -> float:
    start = time.thread_time()
    action()
    QApplication.processEvents()
    return 1000 * (time.thread_time() - start)


def key_times(view: QPlainTextEdit) -> list[float]:
    keys = (Qt.Key.Key_Space, Qt.Key.Key_Return, Qt.Key.Key_PageDown)
    return [statistics.median(milliseconds(partial(QTest.keyClick, view, key)) for _ in range(30)) for key in keys]


def longest_stall(checker: Checker) -> float:
    loop, timer, ticks = QEventLoop(), QTimer(interval=5), [time.perf_counter()]
    timer.timeout.connect(loop.quit)
    timer.start()
    while checker.busy:
        loop.exec()
        ticks.append(time.perf_counter())
    return 1000 * max((after - before for before, after in pairwise(ticks)), default=0)


def main(layers: int) -> None:
    application, text = QApplication([]), chain(layers)
    plain = QPlainTextEdit(lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap)
    plain.resize(1100, 500)
    plain.show()
    theirs = [milliseconds(lambda: plain.setPlainText(text)), *key_times(plain)]
    plain.close()
    window = MainWindow(size=QSize(1366, 768), remembers=False)
    window.show()
    panel = window.panel("editor")
    checker = window.findChild(Checker)
    assert checker is not None
    assert isinstance(panel, EditorPanel)
    with tempfile.TemporaryDirectory() as folder:
        for name, content in (("warm", chain(1)), ("long", text)):
            longest_stall(checker)
            (path := Path(folder) / f"{name}.prototxt").write_text(content, "utf-8")
            opening = milliseconds(partial(window.bench.open_file, path))
        longest_stall(checker)
        ours = [opening, *key_times(panel.page.view)]
        stall = longest_stall(checker)
        panel.page.document.content.setModified(False)
        window.shut_down()
    print(f"{layers:,} layers, {len(text.splitlines()):,} lines")
    for name, own, peer in zip(("open", "a letter", "Enter", "Page Down"), ours, theirs, strict=True):
        print(f"{name:10} {own:7.1f} ms   plain widget {peer:7.1f} ms")
    print(f"longest stall while it is checked: {stall:.0f} ms")
    application.quit()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
