"""What every benchmark shares: finding the corpus, timing peers fairly, and printing the result."""

import math
import os
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

CORPUS = Path(os.environ.get("RUYI_CORPUS", Path(__file__).resolve().parents[2] / "shared" / "corpus"))


def corpus_file(name: str) -> Path:
    """The file of this name, wherever in the corpus it is."""
    found = next(CORPUS.rglob(name), None)
    if found is None:
        sys.exit(f"{name} is not under {CORPUS}. Set RUYI_CORPUS to the folder that holds it.")
    return found


# Processor time leaves out what other programs take. Windows counts it in ticks too coarse for one call.
CPU_CLOCK = time.perf_counter if sys.platform == "win32" else time.process_time


def best_times(
    contenders: Mapping[str, Callable[[], object]],
    rounds: int = 40,
    burst_seconds: float = 0.02,
    clock: Callable[[], float] = CPU_CLOCK,
) -> dict[str, float]:
    """Each contender's shortest call, in seconds. Work on several threads needs `time.perf_counter` for its clock.

    They take turns, so that a busy spell on the machine falls on all alike. A turn is a burst of calls, so that the
    best one finds the caches warm.
    """
    best = dict.fromkeys(contenders, math.inf)
    for _ in range(rounds):
        for name, call in contenders.items():
            turn_ends = clock() + burst_seconds
            while (start := clock()) < turn_ends:
                call()
                best[name] = min(best[name], clock() - start)
    return best


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, each row as soon as it is known."""
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
