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


def best_times(
    contenders: Mapping[str, Callable[[], object]], rounds: int = 10, burst_seconds: float = 0.03
) -> dict[str, float]:
    """Each contender's shortest call, in seconds.

    They take turns, so that a busy spell on the machine falls on all alike. A turn is a burst of calls, so that the
    best one finds the caches warm.
    """
    best = dict.fromkeys(contenders, math.inf)
    for _ in range(rounds):
        for name, call in contenders.items():
            turn_ends = time.perf_counter() + burst_seconds
            while (start := time.perf_counter()) < turn_ends:
                call()
                best[name] = min(best[name], time.perf_counter() - start)
    return best


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, each row as soon as it is known."""
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
