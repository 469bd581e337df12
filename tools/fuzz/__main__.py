"""python -m tools.fuzz [SUBJECT...] [--seconds 600] [--first 0]

Prints each kind of fault once, with its case number: `--first N --seconds 0` runs that case alone, with a traceback.
Linux and macOS only.
"""

import argparse
import faulthandler
import resource
import signal
import subprocess
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path

_MEMORY_CAP = 4 * 2**30
_HANG_SECONDS = 20


def _work(name: str, first: int, seconds: float, folder: Path) -> None:
    """In a child process, which leaves the number of its current case on the disk in case it dies."""
    from ruyi.engine.kernels.compiled import warm_up
    from tools.fuzz.subjects import SUBJECTS

    warm_up()
    resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_CAP, _MEMORY_CAP))
    warnings.simplefilter("error", RuntimeWarning)
    faulthandler.enable()
    faulthandler.register(signal.SIGPROF, chain=True)
    subject, number, seen = SUBJECTS[name], first, set()
    deadline = time.process_time() + seconds
    while number == first or time.process_time() < deadline:
        (folder / "case").write_text(str(number), encoding="ascii")
        signal.setitimer(signal.ITIMER_PROF, _HANG_SECONDS)
        try:
            subject.accepts(subject.write_case(number, folder / "files"))
        except Exception as error:
            if not seconds:
                raise
            place = next(
                frame
                for frame in reversed(traceback.extract_tb(error.__traceback__))
                if "site-packages" not in frame.filename
            )
            if (kind := (type(error), place.filename, place.lineno)) not in seen:
                seen.add(kind)
                print(f"{name} {number}: {Path(place.filename).name}:{place.lineno} {error!r:.160}", flush=True)
        number += 1


def _supervise(name: str, first: int, seconds: float) -> None:
    """Counts processor time, so that a busy machine does not shorten the run."""

    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    number, deadline = first, spent() + seconds
    with tempfile.TemporaryDirectory() as folder:
        while number == first or spent() < deadline:
            flags = ["--first", str(number), "--seconds", str(max(deadline - spent(), 0)), "--child", folder]
            status = subprocess.run([sys.executable, "-m", "tools.fuzz", name, *flags], check=False).returncode
            number = int((Path(folder) / "case").read_text(encoding="ascii")) + 1
            if status:
                print(f"{name} {number - 1}: crashed or hung (status {status})", flush=True)
    print(f"{name}: cases {first} to {number - 1} in {seconds:g} s", flush=True)


def main() -> None:
    from tools.fuzz.subjects import SUBJECTS

    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("subjects", nargs="*", help=", ".join(SUBJECTS))
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--child", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    for name in arguments.subjects or SUBJECTS:
        if not SUBJECTS[name].seeds:
            print(f"{name}: skipped, because it has no files to start from without the corpus")
        elif arguments.child:
            _work(name, arguments.first, arguments.seconds, arguments.child)
        else:
            _supervise(name, arguments.first, arguments.seconds)


if __name__ == "__main__":
    main()
