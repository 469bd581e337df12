"""The memory of run, compare, eval and diagnose, against the weights. Linux only.

python -m benchmarks.memory REFERENCE CANDIDATE --input SAMPLES [OPTION...]
"""

import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks.dataset import measure_process
from benchmarks.timing import print_table
from ruyi.engine.interpreter.store import DEFAULT_BUDGET

_MIB = 2**20
_TINY = Path(__file__).parent.parent / "projects" / "digits"


def _peak(*arguments: str | Path) -> float:
    return measure_process([sys.executable, "-m", "ruyi", *arguments])[2]


def _row(command: str, models: Sequence[Path], options: Sequence[str]) -> list[str]:
    weights = sum(file.stat().st_size for model in models for file in model.parent.glob(f"{model.name}*")) / _MIB
    sizes = weights, _peak(command, *models, *options) - _peak(command, _TINY), 3 * weights + DEFAULT_BUDGET / _MIB
    return [command, *(f"{size:,.0f}" for size in sizes)]


def main() -> None:
    models, options = [Path(name) for name in sys.argv[1:3]], sys.argv[3:]
    header = "Command", "Weights, MiB", "Peak beyond a tiny model's", "Three times the weights, and the budget"
    jobs = ("run", models[:1]), ("compare", models), ("eval", models), ("diagnose", models)
    print_table(header, (_row(command, given, options) for command, given in jobs))


if __name__ == "__main__":
    main()
