"""The memory of `ruyi run` on ONNX files, against their weights: `python -m benchmarks.memory MODEL...`. Linux only."""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.dataset import measure_process
from benchmarks.timing import corpus_file, print_table
from ruyi.engine.interpreter.store import DEFAULT_BUDGET

_MIB = 2**20
# In a process of its own, because a child's peak memory starts from its parent's.
_WRITE_SAMPLE = """
import sys, numpy, ruyi
numpy.savez(sys.argv[2], **{x.name: numpy.ones(x.source_shape, x.dtype) for x in ruyi.load(sys.argv[1]).inputs})
"""


def _peak(model: Path) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        sample = Path(scratch) / "sample.npz"
        subprocess.run([sys.executable, "-c", _WRITE_SAMPLE, model, sample], check=True)
        return measure_process([sys.executable, "-m", "ruyi", "run", model, "--input", sample])[2]


def _row(model: Path, start: float) -> list[str]:
    weights = sum(file.stat().st_size for file in model.parent.glob(f"{model.name}*")) / _MIB
    sizes = weights, _peak(model) - start, 3 * weights + DEFAULT_BUDGET / _MIB
    return [model.name, *(f"{size:,.0f}" for size in sizes)]


def main() -> None:
    start = _peak(corpus_file("mnist_cntk.onnx"))
    header = "Model", "Weights, MiB", "Peak beyond a tiny model's", "Three times the weights, and the budget"
    print_table(header, (_row(Path(name), start) for name in sys.argv[1:]))


if __name__ == "__main__":
    main()
