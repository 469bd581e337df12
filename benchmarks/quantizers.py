"""Ruyi's `map` and `tune` beside onnxruntime's quantizer and NNCF, measured in onnxruntime or LiteRT.

python -m benchmarks.quantizers [SUBJECT...] [WAY...]

RUYI_NNCF names the Python of an environment that has NNCF. RUYI_MODELS is the folder of the larger models.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import ruyi
from benchmarks.subjects import Subject, subjects
from benchmarks.timing import print_table
from ruyi.arguments import Options

_TENTH = 0.1


@dataclass(frozen=True)
class Made:
    path: Path
    verdict: str = ""
    wide_share: str = ""


def _options(subject: Subject) -> Options:
    images = subject.images
    return Options(
        order=images.order, mean=images.mean, scale=images.scale, resize=images.resize, input_shape=subject.shapes
    )


def _mapped(subject: Subject, folder: Path, suffix: str) -> Made:
    result = ruyi.quantize(
        subject.path, subject.calibrating, output=(path := folder / f"map{suffix}"), **_options(subject)
    )
    return Made(path, result.verdict.summary if result.verdict else "")


def _tuned(subject: Subject, folder: Path, suffix: str) -> Made:
    path, share = folder / f"tune{suffix}", subject.wide_share or _TENTH
    result = ruyi.tune(subject.path, subject.calibrating, output=path, max_16bit_share=share, **_options(subject))
    print(result, file=sys.stderr)
    return Made(path, result.verdict.summary, f"{result.share_16bit:.1%}")


def _repaired(subject: Subject, folder: Path) -> Made | None:
    if not (broken := subject.path.with_stem(f"{subject.path.stem}_qdq")).exists():
        return None
    ruyi.diagnose(
        subject.path, broken, subject.calibrating, repair=folder / "repair.onnx", effects=False, **_options(subject)
    )
    return Made(folder / "repair.onnx")


def _by_peer(subject: Subject, folder: Path, tool: str) -> Made | None:
    python = os.environ.get("RUYI_NNCF") if tool == "nncf" else sys.executable
    if python is None or subject.path.suffix != ".onnx":
        return None
    feeds = [stimulus.inputs(subject.model) for stimulus in subject.calibration.readable([], "")]
    arrays: dict[str, Any] = {
        tensor.name: [feed[at] for feed in feeds] for at, tensor in enumerate(subject.model.inputs)
    }
    np.savez(samples := folder / "feeds.npz", **arrays)
    script, path = Path(__file__).with_name("peer_quantizers.py"), folder / f"{tool}.onnx"
    flags = ["transformer"] * subject.transformer
    done = subprocess.run(
        [python, script, tool, subject.path, samples, path, subject.tail, *flags], capture_output=True
    )
    if done.returncode:
        print(f"{tool} failed: {done.stderr.decode(errors='replace')[-400:]}", file=sys.stderr)
    return None if done.returncode else Made(path)


WAYS: dict[str, Callable[[Subject, Path], Made | None]] = {
    "onnxruntime": partial(_by_peer, tool="onnxruntime"),
    "nncf": partial(_by_peer, tool="nncf"),
    "map-onnx": partial(_mapped, suffix=".onnx"),
    "map-tflite": partial(_mapped, suffix=".tflite"),
    "tune-onnx": partial(_tuned, suffix=".onnx"),
    "tune-tflite": partial(_tuned, suffix=".tflite"),
    "repair": _repaired,
}


def _processor_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def rows(name: str, subject: Subject, ways: list[str], folder: Path) -> Iterator[list[object]]:
    yield [name, "float", f"{subject.score(subject.expected):.4g} {subject.metric}", "", "", "", "", ""]
    for way in ways:
        start = _processor_seconds()
        try:
            made = WAYS[way](subject, folder)
        except ruyi.RuyiError as error:
            yield [name, way, "refused", "", "", "", "", error.problems[0].message]
            continue
        if made is not None:
            seconds, results = _processor_seconds() - start, subject.results(made.path)
            score, loss = subject.score(results), subject.task_loss(results)
            change = "" if subject.metric == "dB" else "{:+.2g} to {:+.2g}".format(*subject.change(results))
            yield [name, way, f"{score:.4g}", change, f"{loss:.2g}", made.wide_share, f"{seconds:.0f}", made.verdict]


def main() -> None:
    ways = [way for way in WAYS if way in sys.argv] or list(WAYS)
    with tempfile.TemporaryDirectory() as name:
        known = subjects(Path(name))
        chosen = {key: known[key]() for key in [key for key in known if key in sys.argv] or known}
        found = (row for key, one in chosen.items() if one.path.exists() for row in rows(key, one, ways, Path(name)))
        print_table(
            ("Model", "By", "Score", "From float, 90%", "Task loss", "Wide MACs", "CPU seconds", "Ruyi's verdict"),
            found,
        )


if __name__ == "__main__":
    main()
