"""How often the first finding names a planted fault. Give causes as arguments to plant only those.

python -m benchmarks.diagnosis
"""

import sys
import tempfile
from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from benchmarks.timing import CORPUS, corpus_file, print_table

faults: Any = import_module("tests.helpers.faults")


def rows(subjects: Mapping[str, Any], causes: list[str], misses: list[str]) -> Iterator[tuple[object, ...]]:
    totals = [0, 0, 0]
    for cause in causes:
        counts = [0, 0, 0]
        for name, subject in subjects.items():
            for label, arguments in faults.PLANTERS[cause](subject):
                found = faults.findings(*arguments)
                named = bool(found) and found[0]["cause"] == cause
                alone = named and all(other["severity"] == "note" or other["cause"] == cause for other in found)
                counts = [counts[0] + 1, counts[1] + named, counts[2] + alone]
                if not alone:
                    said = ", ".join(f"{one['severity']} {one['cause']}" for one in found)
                    misses.append(f"{cause}, {name}, {label}: {said or 'nothing'}")
        totals = [total + count for total, count in zip(totals, counts, strict=True)]
        yield (f"`{cause}`", *counts)
    yield ("All", *totals)


def main() -> None:
    corpus_file("resnet8_int8.tflite")
    misses: list[str] = []
    with tempfile.TemporaryDirectory() as folder:
        subjects = {
            "signs": faults.signs_subject(Path(folder) / "signs"),
            **faults.corpus_subjects(CORPUS, Path(folder)),
        }
        header = "Cause", "Planted", "Named first", "With no other alarm"
        print_table(header, rows(subjects, sys.argv[1:] or list(faults.PLANTERS), misses))
    print("", *misses, sep="\n")


if __name__ == "__main__":
    main()
