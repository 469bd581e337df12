"""Whole commands beside a peer, and on two cores against one. Linux only.

python -m benchmarks.jobs [peers] [cores] [tune]
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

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

Command = Sequence[str | Path]


def _photos(scratch: Path, count: int) -> Path:
    folder = scratch / str(count)
    folder.mkdir(exist_ok=True)
    for path in sorted((CORPUS / "images" / "coco128").rglob("*.jpg"))[:count]:
        shutil.copy(path, folder)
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
    yield row("`qdq_loss_debug`, 32 photos", [sys.executable, "-c", _LOSS_DEBUG, *_pair(), photos, scratch])
    yield row("`ruyi compare`, 32 photos", [*_RUYI, "compare", *_pair(), "-i", photos], 2)
    yield row("`ruyi diagnose`, 32 photos", [*_RUYI, "diagnose", *_pair(), "-i", photos])


def _jobs(scratch: Path, wanted: Sequence[str]) -> dict[str, Command]:
    many, few, small = _photos(scratch, 128), _photos(scratch, 16), corpus_file("fomo_person_float.tflite")
    jobs: dict[str, Command] = {}
    if "cores" in wanted:
        jobs = {
            "`compare`, YOLOv8n, 128 photos": ["compare", *_pair(), "-i", many],
            "`eval`, YOLOv8n, 128 photos": ["eval", *_pair(), "-i", many],
            "`map`, YOLOv8n, 128 photos": ["map", _pair()[0], "--calibration", many, "-o", scratch / "mapped.onnx"],
            "`diagnose`, YOLOv8n, 16 photos": ["diagnose", *_pair(), "-i", few],
        }
    if "tune" in wanted:
        jobs["`tune`, FOMO, 16 photos"] = ["tune", small, "--calibration", few, "-o", scratch / "tuned.tflite"]
    return jobs


def _cores(jobs: dict[str, Command]) -> Iterator[list[str]]:
    cores = sorted(os.sched_getaffinity(0))
    for name, job in jobs.items():
        seconds = {}
        for count in (2, 1):  # What is still to be compiled counts against two cores.
            os.sched_setaffinity(0, cores[:count])
            seconds[count] = measure_process([*_RUYI, *job])[0]
            for made in (word for word in job if isinstance(word, Path) and word.stem in ("mapped", "tuned")):
                made.unlink()
        yield [name, f"{seconds[1]:.1f}", f"{seconds[2]:.1f}", f"{seconds[1] / seconds[2]:.2f}x"]
    os.sched_setaffinity(0, cores)


def main(wanted: Sequence[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        if "peers" in wanted:
            print_table(("Process", "Elapsed, s", "Processor, s", "Peak MiB"), _peers(Path(scratch)))
        if jobs := _jobs(Path(scratch), wanted):
            print_table(("Command", "One core, s", "Two cores, s", "Speed"), _cores(jobs))


if __name__ == "__main__":
    main(sys.argv[1:] or ("peers", "cores"))
