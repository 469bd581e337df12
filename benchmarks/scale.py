"""Each command as a whole process, on a usual job and on one ten times as large.

python -m benchmarks.scale [depth] [weights] [pixels] [nodes] [images] [trace]
"""

import argparse
import multiprocessing
import sys
import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import scale_models
from benchmarks.dataset import measure_process
from benchmarks.timing import print_table

_COMMANDS = ("info", "run", "map", "compare")


class Job(NamedTuple):
    name: str
    write: Callable[..., None]
    arguments: tuple[Any, ...]


_SMALLEST = Job("4 nodes", scale_models.write_chain, (4,))
_PAIRS = {
    "depth": (
        Job("ResNet-14", scale_models.write_resnet, ((1, 1, 1, 1), 224, 224)),
        Job("ResNet-152", scale_models.write_resnet, ((3, 8, 36, 3), 224, 224)),
    ),
    "weights": (Job("10 MB", scale_models.write_dense, (10,)), Job("100 MB", scale_models.write_dense, (100,))),
    "pixels": (
        Job("ResNet-14, 608x342", scale_models.write_resnet, ((1, 1, 1, 1), 342, 608)),
        Job("ResNet-14, 1920x1080", scale_models.write_resnet, ((1, 1, 1, 1), 1080, 1920)),
    ),
    "nodes": (
        Job("1,000 nodes", scale_models.write_chain, (1000,)),
        Job("10,000 nodes", scale_models.write_chain, (10_000,)),
    ),
    "images": (
        Job("1,000 images", scale_models.write_photos, (1000,)),
        Job("10,000 images", scale_models.write_photos, (10_000,)),
    ),
}
_KINDS = (*_PAIRS, "trace")
_BUDGETS_MIB = (128, 512, 4096)


def _measure(job: Job) -> list[tuple[float, float]]:
    """Processor seconds and peak MiB of each command."""
    with tempfile.TemporaryDirectory() as scratch:
        model, samples, mapped = (Path(scratch) / f"net{suffix}" for suffix in (".onnx", ".npy", ".tflite"))
        # Elsewhere, because a child's peak memory starts from its parent's.
        writer = multiprocessing.get_context("spawn").Process(target=job.write, args=(model, *job.arguments))
        writer.start()
        writer.join()
        samples = folder if (folder := model.with_suffix("")).is_dir() else samples
        options: dict[str, list[str | Path]] = {
            "info": [],
            "run": ["--input", samples],
            "map": ["--calibration", samples, "-o", mapped],
            "compare": [mapped, "--input", samples],
        }
        return [measure_process([sys.executable, "-m", "ruyi", name, model, *options[name]])[1:] for name in _COMMANDS]


def _rows(kinds: list[str]) -> Iterator[list[str]]:
    _measure(_SMALLEST)  # Compiles the kernels, if they are not cached.
    for job in (_SMALLEST, *(job for kind in kinds for job in _PAIRS[kind])):
        yield [job.name, *(f"{seconds:.1f} s, {memory:,.0f} MiB" for seconds, memory in _measure(job))]


def _trace_rows() -> Iterator[list[str]]:
    """One run at 1920x1080 under each budget, counting the memory that NumPy takes after the model is prepared."""
    import numpy as np

    import ruyi

    with tempfile.TemporaryDirectory() as scratch:
        scale_models.write_resnet(path := Path(scratch) / "net.onnx", (1, 1, 1, 1), 1080, 1920)
        model, x = ruyi.load(path), np.load(path.with_suffix(".npy"))[:1]
    for budget in _BUDGETS_MIB:
        interpreter = ruyi.Interpreter(model, memory_budget=budget * 2**20)
        tracemalloc.start()
        trace = interpreter.run(x)
        held, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        computed = sum(trace[index].raw.nbytes for index in model.graph.producers if index not in model.graph.constants)
        yield [f"{size / 2**20:,.0f}" for size in (budget * 2**20, computed, held, peak)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", help=f"what to scale: {', '.join(_KINDS)}; by default all")
    kinds = parser.parse_args().kinds or list(_KINDS)
    if unknown := set(kinds) - set(_KINDS):
        parser.error(f"there is no job for {', '.join(sorted(unknown))}")
    if paired := [kind for kind in kinds if kind in _PAIRS]:
        print_table(("Job", *(f"`{name}`" for name in _COMMANDS)), _rows(paired))
    if "trace" in kinds:
        print()
        print_table(("Budget, MiB", "Tensors computed", "In memory after the run", "At the peak"), _trace_rows())


if __name__ == "__main__":
    main()
