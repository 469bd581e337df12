"""The parts of the window's benchmark that drive a window from inside its process."""

import gc
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QEventLoop, QPointF, QSize, Qt, QTimer
from PySide6.QtWidgets import QApplication

from benchmarks.window import SAMPLES, Row
from ruyi.app import _OBJECTS_BETWEEN_COLLECTIONS
from ruyi.widgets.shell.main_window import MainWindow

Times = NDArray[np.float64]
"""Elapsed and processor seconds, on the last axis."""

_PASSES = 3
_ZOOMS = (2.0, 1.0, 0.7, 0.5, 0.41, 0.3, 0.19, 0.1, 0.03, 0.01, 0.003)
_SAMPLE_CHANGES = 200
_OTHER_TABS = {"graph": "Graph", "detections": "Results"}


def _now(processor: Callable[[], float] = time.process_time) -> Times:
    return np.array([time.perf_counter(), processor()])


def _row(figure: str, target: int, times: Times) -> Row:
    elapsed, processor = (f"{1000 * seconds:,.{int(seconds < 0.02)}f} ms" for seconds in times)
    return figure, f"{target:,} ms", elapsed, processor


def _wait(until: Callable[[], object]) -> None:
    loop, timer = QEventLoop(), QTimer(interval=1)
    timer.timeout.connect(lambda: loop.quit() if until() else None)
    timer.start()
    loop.exec()
    timer.stop()


def _settle(window: MainWindow) -> None:
    _wait(lambda: window.bench.worker.idle and not window.bench.io.pending)
    if window.bench.state.failure or window.crash_dialog.faults:
        raise RuntimeError(window.bench.state.failure or window.crash_dialog.faults)


def _open(window: MainWindow, *paths: Path) -> None:
    window.bench.projects.open(paths)
    _settle(window)


def _slowest(actions: Sequence[Callable[[], object]], rest: float = 0) -> Times:
    """The slowest action with its painting. Each counts with its best pass, which leaves out other programs' work."""
    times = np.zeros((_PASSES, len(actions), 2))
    for turn, place in np.ndindex(times.shape[:2]):
        if rest:
            _wait(partial(lambda end: time.perf_counter() > end, time.perf_counter() + rest))
        began = _now()
        actions[place]()
        QApplication.processEvents()
        times[turn, place] = _now() - began
    return np.asarray(times.min(axis=0).max(axis=0))


def _opening(window: MainWindow, folder: Path) -> Iterator[Row]:
    began = _now()
    window.bench.projects.open([folder / "chain.onnx"])
    _wait(lambda: window.bench.state.diagram or window.bench.state.failure)
    window.repaint()
    taken = _now() - began
    _settle(window)
    yield _row(f"From opening an ONNX model of {len(window.bench.state.layers):,} nodes to its graph", 1000, taken)


def _frames(window: MainWindow, folder: Path) -> Iterator[Row]:
    _open(window, folder / "wide.tflite", folder / "wide.tflite", folder / "wide.npy")
    view = window.bench.show_panel("graph").view
    width, height = view.scene.diagram.layout.size

    def pan(zoom: float, step: int) -> None:
        view.zoom = zoom
        view.look_at(QPointF(width / 2 + 15 * step, height / 2 + 40 * step / zoom))

    pans = [partial(pan, zoom, step) for zoom in _ZOOMS for step in range(8)]
    zooms = [view.fit, *[partial(view.zoom_by, 1.2)] * 45]
    size = f"{len(window.bench.state.layers):,} nodes"
    yield _row(f"Slowest frame of panning {size}", 16, _slowest(pans))
    yield _row(f"Slowest frame of zooming {size}", 16, _slowest(zooms))


def _after(window: MainWindow, action: Callable[[int], object], place: int) -> None:
    action(place)
    if window.bench.worker.busy:
        _wait(lambda: not window.bench.worker.busy)


def _layer_rows(window: MainWindow, name: str) -> Iterator[Row]:
    count = len(window.bench.state.layers)
    for what, action, places in (
        ("step", window.bench.controller.seek, range(max(count - 30, 0), count + 1)),
        ("change of layer", window.bench.store.select, range(0, count, max(count // 30, 1))),
    ):
        yield _row(f"Slowest {what}, {name}", 50, _slowest([partial(_after, window, action, at) for at in places]))


def _steps(window: MainWindow, folder: Path) -> Iterator[Row]:
    bench = window.bench
    show = partial(_after, window, bench.controller.show_sample)
    changes = [partial(show, at) for at in range(8)]
    for sample in reversed(SAMPLES):
        bench.controller.close()
        _open(window, folder / sample)
        yield from _layer_rows(window, f"`{sample}`")
        yield _row(f"Slowest change of sample, `{sample}`", 50, _slowest(changes))
    for tab, title in _OTHER_TABS.items():
        bench.show_panel(tab)
        yield _row(f"Slowest change of sample, `{SAMPLES[0]}`, with {title} in front", 50, _slowest(changes))
        onward = [lambda: show(bench.state.sample + 1)] * 8
        yield _row("The same, by Next Sample after looking for 0.2 s", 50, _slowest(onward, 0.2))


def _large_steps(window: MainWindow, folder: Path) -> Iterator[Row]:
    _open(window, folder / "wide.tflite", folder / "wide.tflite", folder / "wide.npy")
    yield from _layer_rows(window, "10,000 nodes")


def _longest_stall(window: MainWindow, start: Callable[[], object]) -> Times:
    """The longest gap between the ticks of a 5 ms timer, from the command until its results are on screen."""
    now = partial(_now, time.thread_time)  # The job's own time is no stall.
    ticks, timer = [now()], QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(now()))
    timer.start()
    start()
    _settle(window)
    QApplication.processEvents()
    timer.stop()
    return np.asarray(np.diff([*ticks, now()], axis=0).max(axis=0))


def _stalls(window: MainWindow, folder: Path) -> Iterator[Row]:
    bench = window.bench
    _open(window, folder / "signs")
    for name, start, field in (
        ("Map", bench.actions["build.map"].trigger, "session"),
        ("a comparison of all samples", bench.analyses.compare_all, "overall"),
        ("Diagnose", bench.actions["diagnosis.run"].trigger, "effects"),
        ("Evaluate", bench.actions["evaluation.run"].trigger, "evaluation"),
        ("Tune", bench.actions["build.tune"].trigger, "session"),
    ):
        before, stall = getattr(bench.state, field), _longest_stall(window, start)
        if getattr(bench.state, field) is before:
            raise RuntimeError(f"{name} had no result")
        yield _row(f"Longest stall during {name}", 100, stall)


def _resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text("ascii").split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def _memory(window: MainWindow, folder: Path) -> Iterator[Row]:
    figure = f"Growth over {_SAMPLE_CHANGES} changes of sample"
    if not Path("/proc/self/statm").exists():
        yield figure, "none", "measured on Linux only", ""
        return
    _open(window, folder / "signs")
    count, sizes = len(window.bench.state.samples or ()), []
    for _ in range(2):  # The first round fills the caches that have a limit.
        for change in range(_SAMPLE_CHANGES):
            window.bench.controller.show_sample((change + 1) % count)
            _settle(window)
        sizes.append(_resident_megabytes())
    yield figure, "none", f"{sizes[1] - sizes[0]:+.1f} MB, from {sizes[0]:.0f} MB", ""


_PARTS = {
    "open": _opening,
    "frames": _frames,
    "steps": _steps,
    "large": _large_steps,
    "stalls": _stalls,
    "memory": _memory,
}


def measure(part: str, folder: Path) -> list[Row]:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    application = QApplication(["ruyi"])
    # Elsewhere the settings cannot be sent to the temporary folder.
    window = MainWindow(size=QSize(1600, 1000), remembers=sys.platform == "linux")
    window.show()
    _wait(lambda: window.is_started)
    gc.freeze()  # As the command does.
    try:
        return list(_PARTS[part](window, folder))
    finally:
        window.shut_down()
        application.processEvents()
