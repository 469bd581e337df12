"""How quickly the window starts, draws and answers, and whether it grows. Prints the table of its page in the docs.

    python -m benchmarks.window [start] [open] [frames] [steps] [large] [stalls] [memory]

Each part has a process of its own, and settings and projects in a temporary folder.
"""

import compileall
import multiprocessing
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.timing import print_table

PARTS = ("start", "open", "frames", "steps", "large", "stalls", "memory")
SAMPLES = ("signs", "digits", "gesture")
Row = tuple[str, str, str, str]

_ROOT = Path(__file__).resolve().parents[1]
_STARTS = 5
_BRANCHES, _DEPTH = 8, 3
# The real command, which says when its panels have been painted and leaves.
_START = """
import os, time
from ruyi.app import start
from ruyi.widgets.shell.main_window import MainWindow
build = MainWindow.start
def report(window):
    build(window)
    window.repaint()
    print(time.time(), time.process_time(), flush=True)
    os._exit(0)
MainWindow.start = report
start()
"""


def write_wide(path: Path, nodes: int) -> None:
    """Blocks of eight branches, so that a screen is full of cards at any zoom. Samples go under the same stem."""
    from ruyi.engine.formats.tflite import write_tflite
    from ruyi.engine.graph import GraphBuilder, Model, Node

    random, builder, shape = np.random.default_rng(0), GraphBuilder(), (1, 8, 8, 8)
    window = {"padding": "VALID", "stride_h": 1, "stride_w": 1}
    value = builder.input("x", shape)
    for block in range(nodes // (_BRANCHES * _DEPTH + 1)):
        ends = []
        for branch in range(_BRANCHES):
            end = value
            for depth in range(_DEPTH):
                name, last = f"block{block}/branch{branch}/conv{depth}", depth == _DEPTH - 1
                weights = np.linalg.qr(random.normal(size=(8, 8)))[0].astype(np.float32)[: 1 if last else 8, None, None]
                bias = np.zeros(len(weights), np.float32)
                inputs = end, builder.constant(f"{name}/w", weights), builder.constant(f"{name}/b", bias)
                end = builder.tensor(name, (*shape[:3], len(weights)))
                builder.nodes.append(Node("CONV_2D", inputs, (end,), window, name))
            ends.append(end)
        builder.node("CONCATENATION", ends, [value := builder.tensor(f"block{block}/concat", shape)], axis=3)
    write_tflite(Model((builder.build([value]),), "tflite"), path)
    np.save(path.with_suffix(".npy"), random.random((2, *shape[1:]), np.float32))


def _prepare(folder: Path, parts: list[str]) -> None:
    from benchmarks.scale_models import write_chain

    for name in ("CONFIG", "DATA", "STATE"):
        os.environ[f"XDG_{name}_HOME"] = str(folder / name.lower())
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    for package in ("ruyi", "widgets", "engine"):  # As pip does, and as a first run would unless told not to.
        compileall.compile_dir(_ROOT / package, quiet=1)
    for sample in SAMPLES:
        shutil.copytree(_ROOT / "projects" / sample, folder / sample, ignore=shutil.ignore_patterns("build"))
    write_chain(folder / "chain.onnx", 1000)
    if {"frames", "large"} & {*parts}:
        write_wide(folder / "wide.tflite", 10_000)


def _start() -> Row:
    times = []
    for _ in range(_STARTS + 1):
        began = time.time()
        answer = subprocess.run([sys.executable, "-c", _START], capture_output=True, check=True, timeout=120)
        ended, used = map(float, answer.stdout.split())
        times.append((ended - began, used))
    elapsed, processor = (f"{1000 * statistics.median(column):,.0f} ms" for column in zip(*times[1:], strict=True))
    return "From the command to the window with its panels", "1,500 ms", elapsed, processor


def _measure(part: str, folder: Path) -> list[Row]:
    from benchmarks.window_parts import measure

    return measure(part, folder)


def _rows(parts: list[str], folder: Path) -> Iterator[Row]:
    for part in parts:
        if part == "start":
            yield _start()
            continue
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            yield from process.submit(_measure, part, folder).result()


def main() -> None:
    parts = sys.argv[1:] or list(PARTS)
    if not set(parts) <= set(PARTS):
        sys.exit(f"The parts are {', '.join(PARTS)}.")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        _prepare(Path(folder), parts)
        print_table(("Figure", "Target", "Measured", "Processor time"), _rows(parts, Path(folder)))


if __name__ == "__main__":
    main()
