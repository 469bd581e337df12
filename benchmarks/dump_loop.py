"""Holds the dumps of every Caffe model in the corpus against the model, and against comparing in memory.

python -m benchmarks.dump_loop [PROTOTXT...]
"""

import shutil
import sys
import tempfile
import time
import traceback
from importlib import import_module
from pathlib import Path

# The tests are untyped, so mypy must not follow them.
loop = import_module("tests.engine.simulator.test_dump_loop")
corpus = import_module("tests.helpers.corpus").corpus


def _beside_its_weights(prototxt: Path, folder: Path) -> Path:
    """One net of the corpus names its weights otherwise."""
    if prototxt.with_suffix(".caffemodel").exists():
        return prototxt
    shutil.copy(next(prototxt.parent.glob("*.caffemodel")), folder / f"{prototxt.stem}.caffemodel")
    return Path(shutil.copy(prototxt, folder))


def main() -> int:
    trained = (path for path in corpus("caffe").parent.rglob("*.prototxt") if any(path.parent.glob("*.caffemodel")))
    failures = 0
    for path in map(Path, sys.argv[1:]) if sys.argv[1:] else sorted(trained):
        started = time.process_time()
        with tempfile.TemporaryDirectory() as folder:
            try:
                loop.check_the_loop(
                    _beside_its_weights(path, Path(folder)), loop.sample_for(path, Path(folder)), Path(folder)
                )
                print(f"{path.stem}: agrees ({time.process_time() - started:.0f} s of processor time)", flush=True)
            except Exception:
                failures += 1
                print(f"{path.stem}: fails\n{traceback.format_exc(limit=-2)}", flush=True)
    return failures


if __name__ == "__main__":
    sys.exit(main())
