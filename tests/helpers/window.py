"""Driving the real window as a user does."""

import numpy as np
from PySide6.QtCore import QEventLoop, QMimeData, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from ruyi.engine.formats.tflite import write_tflite
from ruyi.engine.graph import GraphBuilder, Model, Node


def settle(window, seconds=120):
    """Until the worker has nothing left to do. The limit allows for compiling the kernels once."""
    worker, loop, limit = window.bench.worker, QEventLoop(), QTimer(singleShot=True)
    limit.timeout.connect(loop.quit)
    for signal in (worker.busy_changed, worker.jobs_changed):
        signal.connect(loop.quit)
    limit.start(seconds * 1000)
    QApplication.processEvents()
    while limit.isActive():
        if not worker.idle:
            loop.exec()
        QApplication.processEvents()
        QApplication.processEvents()  # An answer may lead to another request.
        if worker.idle:
            break
    for signal in (worker.busy_changed, worker.jobs_changed):
        signal.disconnect(loop.quit)
    assert worker.idle, "the worker did not finish"


def drop(window, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    rest = (Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    QApplication.sendEvent(window, QDragEnterEvent(QPointF(window.rect().center()), *rest))
    QApplication.sendEvent(window, QDropEvent(QPointF(window.rect().center()), *rest))
    settle(window)


def press(window, *shortcuts):
    for keys in shortcuts:
        QTest.keySequence(window, QKeySequence(keys))
    settle(window)


def click(widget, point):
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=QPointF(point).toPoint())


def click_row(table, row):
    table.scrollTo(table.model().index(row, 0))
    click(table.viewport(), table.visualRect(table.model().index(row, 0)).center())


def cell_texts(table, column):
    return [table.model().index(row, column).data() for row in range(table.model().rowCount())]


def small_model(path, names=("first", "second", "third"), ops=None, bias_fault=0.0, side=8):
    """A chain of 1x1 convolutions on an RGB image. `bias_fault` breaks channel 2 of the second."""
    random, builder, channels = np.random.default_rng(0), GraphBuilder(), 3
    value = builder.input("image", (1, side, side, channels))
    for place, name in enumerate(names):
        result = builder.tensor(name, (1, side, side, 8))
        bias = np.full(8, 0.1, np.float32)
        bias[2] += bias_fault * (place == 1)
        weights = random.normal(size=(8, 1, 1, channels)).astype(np.float32)
        constants = builder.constant(f"w{place}", weights), builder.constant(f"b{place}", bias)
        op = ops[place] if ops else "CONV_2D"
        attrs = {"padding": "VALID", "stride_h": 1, "stride_w": 1} if op == "CONV_2D" else {}
        custom = None if op == "CONV_2D" else b""
        builder.nodes.append(Node(op, (value, *constants), (result,), attrs, name, custom_options=custom))
        value, channels = result, 8
    write_tflite(Model((builder.build([value]),), "tflite"), path)
    return path


def small_input(path, side=8, count=3):
    np.save(path, np.random.default_rng(1).random((count, side, side, 3), np.float32))
    return path
