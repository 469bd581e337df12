"""Whole commands beside a peer, and on two cores against one. Linux only.

python -m benchmarks.jobs [peers] [cores] [tune] [others] [batches]
"""

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.dataset import measure_process
from benchmarks.timing import CORPUS, corpus_file, print_table

_RUYI = sys.executable, "-m", "ruyi"
_LOSS_DEBUG = """
import sys, pathlib, cv2, numpy
from onnxruntime.quantization import CalibrationDataReader, qdq_loss_debug as debug
class Photos(CalibrationDataReader):
    def __init__(self):
        self.paths = iter(sorted(pathlib.Path(sys.argv[3]).iterdir()))
    def get_next(self):
        if (path := next(self.paths, None)) is not None:
            pixels = cv2.resize(cv2.imread(str(path)), (320, 320))[None, ..., ::-1]
            return {"images": (pixels / numpy.float32(255)).transpose(0, 3, 1, 2)}
found = []
for number, model in enumerate(sys.argv[1:3]):
    augmented = f"{sys.argv[4]}/{number}.onnx"
    debug.modify_model_output_intermediate_tensors(model, augmented)
    found.append(debug.collect_activations(augmented, Photos()))
for row in debug.compute_activation_error(debug.create_activation_matching(found[1], found[0])).items():
    print(*row)
"""

_TIMING = """
import atexit, collections, json, pathlib, pkgutil, sys, time
from ruyi.app import start
note, seconds, ends, running = pathlib.Path(sys.argv.pop(1)), collections.Counter(), {}, set()
def timed(place, function):
    def run(*given, **named):
        began = time.perf_counter()
        running.add(place)
        result = function(*given, **named)
        running.remove(place)
        ends[place] = time.perf_counter()
        if not (place.endswith(".trial") and running):  # `measure` may call it.
            seconds[place] += ends[place] - began
        return result
    return run
for place in sys.argv.pop(1).split():
    path, _, name = place.rpartition(".")
    owner = pkgutil.resolve_name(f"ruyi.engine.{path}")
    setattr(owner, name, timed(place, getattr(owner, name)))
atexit.register(lambda: note.write_text(json.dumps([seconds, ends]), "utf-8"))
start()
"""

_WITHOUT_BATCHES = """
from ruyi.app import start
from ruyi.engine.dataset import batches
batches._MOST_VALUES = 0
start()
"""

_SURVEY, _DIAGNOSIS = "session.diagnosis.diagnosing._examine_pair", "session.diagnosis.ranking.diagnose_and_rank"
_SHARED_OUT = {
    "compare": ["session.session.compare_samples"],
    "eval": ["session.evaluation.predicting.reduce_samples"],
    "map": ["mapper.calibrate.reduce_samples"],
    "diagnose": [_SURVEY, _DIAGNOSIS],
    "tune": ["analysis.tuning.sites.probe", "analysis.tuning.judge:Judge.trial", "analysis.tuning.judge:Judge.measure"],
}
"""The functions that run a command's samples or trials. Those of `diagnose` lie between the ends of its two."""

_OTHER_PAIRS = {
    "FastestDet": ("fastestdet.onnx", "fastestdet_int8_qdq.onnx"),
    "YuNet": ("yunet_s_320.onnx", "yunet_s_320_int8_qdq.onnx"),
    "MobileNet v1 0.25": ("mobilenet_v1_025_224_float.tflite", "mobilenet_v1_025_224_uint8.tflite"),
}

Command = Sequence[str | Path]


def _photos(scratch: Path, count: int) -> Path:
    """Past the 128 that there are, they repeat."""
    folder = scratch / str(count)
    folder.mkdir(exist_ok=True)
    for number, path in enumerate(islice(cycle(sorted((CORPUS / "images" / "coco128").rglob("*.jpg"))), count)):
        shutil.copy(path, folder / f"{number:04}.jpg")
    return folder


def _pair() -> list[Path]:
    return [corpus_file("yolov8n_320.onnx"), corpus_file("yolov8n_320_qdq.onnx")]


def _peers(scratch: Path) -> Iterator[list[str]]:
    def row(name: str, command: Command, rounds: int = 1) -> list[str]:
        wall, processor, memory = min(measure_process(command) for _ in range(rounds))
        return [name, f"{wall:.2f}", f"{processor:.2f}", f"{memory:.0f}"]

    yield row('`python -c "import typer, rich.console"`', [sys.executable, "-c", "import typer, rich.console"], 5)
    yield row("`ruyi --help`", [*_RUYI, "--help"], 5)
    os.environ["RUYI_KERNEL_CACHE"] = str(scratch / "kernels")
    for name in ("the first start", "a later start"):
        yield row(f"`ruyi compare`, 1 photo, {name}", [*_RUYI, "compare", *_pair(), "-i", _photos(scratch, 1)])
    photos = _photos(scratch, 32)
    peer: Command = [sys.executable, "-c", _LOSS_DEBUG, *_pair(), photos, scratch]
    yield row("`qdq_loss_debug`, 32 photos, its first run", peer)
    yield row("`qdq_loss_debug`, 32 photos, run again", peer, 2)
    yield row("`ruyi compare`, 32 photos", [*_RUYI, "compare", *_pair(), "-i", photos], 3)
    yield row("`ruyi diagnose`, 32 photos", [*_RUYI, "diagnose", *_pair(), "-i", photos], 3)


def _jobs(scratch: Path, wanted: Sequence[str]) -> dict[str, Command]:
    many, few, written = _photos(scratch, 128), _photos(scratch, 16), scratch / "written.onnx"
    jobs: dict[str, Command] = {}
    if "cores" in wanted:
        jobs = {
            "`compare`, 128 photos": ["compare", *_pair(), "-i", many],
            "`eval`, 128 photos": ["eval", *_pair(), "-i", many],
            "`eval`, 512 photos": ["eval", *_pair(), "-i", _photos(scratch, 512)],
            "`map`, 128 photos": ["map", _pair()[0], "--calibration", many, "-o", written],
            "`diagnose`, 16 photos": ["diagnose", *_pair(), "-i", few],
            "`diagnose`, 32 photos": ["diagnose", *_pair(), "-i", _photos(scratch, 32)],
            "The same with `--budget 120`": ["diagnose", *_pair(), "-i", _photos(scratch, 32), "--budget", "120"],
        }
    if "tune" in wanted:
        jobs["`tune`, 64 photos"] = ["tune", _pair()[0], "--calibration", _photos(scratch, 64), "-o", written]
    return jobs


class _Times(NamedTuple):
    whole: float
    on_cores: float
    """The part of it that goes to samples or trials."""


def _on_cores(job: Command, cores: Sequence[int], scratch: Path) -> _Times:
    allowed, note, parts = os.sched_getaffinity(0), scratch / "seconds", _SHARED_OUT[str(job[0])]
    os.sched_setaffinity(0, cores)
    whole = measure_process([sys.executable, "-c", _TIMING, note, " ".join(parts), *job])[0]
    os.sched_setaffinity(0, allowed)
    (scratch / "written.onnx").unlink(missing_ok=True)
    seconds, ends = json.loads(note.read_text("utf-8"))
    return _Times(whole, ends[_DIAGNOSIS] - ends[_SURVEY] if _SURVEY in parts else sum(seconds.values()))


def _cores(jobs: dict[str, Command], scratch: Path, rounds: int) -> Iterator[list[str]]:
    cores = sorted(os.sched_getaffinity(0))
    for name, job in jobs.items():
        turns = [[_on_cores(job, cores[:count], scratch) for count in (1, 2)] for _ in range(rounds)]
        one, two = (_Times(*np.min(times, axis=0)) for times in zip(*turns, strict=True))
        speeds = (f"{alone / shared:.2f}x" for alone, shared in zip(one, two, strict=True))
        yield [name, f"{one.whole:.1f}", f"{two.whole:.1f}", *speeds]


def _others(scratch: Path) -> Iterator[list[str]]:
    """Smaller models, whose time goes more to Python. Only the speed in samples and trials."""
    for name, files in _OTHER_PAIRS.items():
        pair = list(map(corpus_file, files))
        jobs: dict[str, Command] = {}
        for photos in (_photos(scratch, 128), _photos(scratch, 1024)):
            jobs |= {f"{command} {photos.name}": [command, *pair, "-i", photos] for command in ("compare", "eval")}
            jobs[f"map {photos.name}"] = ["map", pair[0], "--calibration", photos, "-o", scratch / "written.onnx"]
        jobs["diagnose"] = ["diagnose", *pair, "-i", _photos(scratch, 32)]
        yield [name, *(row[-1] for row in _cores(jobs, scratch, 2))]


def _ceiling(job: Command) -> float:
    """What the machine gives to two processes that share nothing."""
    cores = sorted(os.sched_getaffinity(0))[:2]
    commands = [["taskset", "-c", str(core), *_RUYI, *job] for core in cores]
    with ThreadPoolExecutor() as pool:
        return 2 * measure_process(commands[0])[0] / max(pool.map(measure_process, commands))[0]


def _batches(scratch: Path) -> Iterator[list[str]]:
    """On one core, so that no worker process takes part."""
    pair, rows = [corpus_file(f"ad01_{kind}.tflite") for kind in ("float", "int8")], scratch / "rows.npy"
    np.save(rows, np.random.default_rng(0).random((10_000, 640), np.float32))
    jobs: dict[str, Command] = {
        "`map`": ["map", pair[0], "--calibration", rows, "-o", scratch / "written.tflite"],
        "`compare`": ["compare", *pair, "-i", rows],
        "`eval`": ["eval", *pair, "-i", rows],
    }
    python = "taskset", "-c", str(min(os.sched_getaffinity(0))), sys.executable
    for name, job in jobs.items():
        commands = [*python, "-c", _WITHOUT_BATCHES, *job], [*python, "-m", "ruyi", *job]
        turns = [[measure_process(command)[0] for command in commands] for _ in range(2)]
        alone, together = map(min, zip(*turns, strict=True))
        yield [name, f"{alone:.1f}", f"{together:.1f}", f"{alone / together:.1f}x"]


def main(wanted: Sequence[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        if "peers" in wanted:
            print_table(("Process", "Elapsed, s", "Processor, s", "Peak MiB"), _peers(Path(scratch)))
        if jobs := _jobs(Path(scratch), wanted):
            titles = "Command", "One core, s", "Two cores, s", "Speed", "In samples and trials"
            print_table(titles, _cores(jobs, Path(scratch), 5))
        if "others" in wanted:
            columns = (f"`{command}`, {count}" for count in (128, 1024) for command in ("compare", "eval", "map"))
            print_table(("Model", *columns, "`diagnose`, 32"), _others(Path(scratch)))
        if "batches" in wanted:
            print_table(("Command", "One by one, s", "In batches, s", "Speed"), _batches(Path(scratch)))
        if "cores" in wanted:
            print(f"Two processes at once: {_ceiling(next(iter(jobs.values()))):.2f}x")


if __name__ == "__main__":
    main(sys.argv[1:] or ("peers", "cores"))
