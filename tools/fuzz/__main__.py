"""python -m tools.fuzz [SUBJECT...] [--seconds 600] [--first 0] [--keep FOLDER]

Prints each kind of fault once, with its case number, and copies its files into FOLDER.
`SUBJECT --first N --seconds 0` runs that case alone, with a traceback; `SUBJECT --replay FILE` does so for a kept file.
Linux and macOS only.
"""

import argparse
import faulthandler
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path
from unittest import mock

from tools.fuzz.fences import fence_kernels
from tools.fuzz.subjects import SUBJECTS

_MEMORY_CAP = 4 * 2**30
_HANG_SECONDS = 20


def _set_traps() -> None:
    fence_kernels(lambda name, value: mock.patch(name, value).start())
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_CAP, _MEMORY_CAP))
    warnings.simplefilter("error", RuntimeWarning)
    faulthandler.enable()
    faulthandler.register(signal.SIGPROF, chain=True)


def _report(name: str, number: int, what: str, scratch: Path, keep: Path | None) -> None:
    print(f"{name} {number}: {what}", flush=True)
    if keep:
        shutil.copytree(scratch / "files", keep / f"{name}-{number}", dirs_exist_ok=True)


def _work(name: str, first: int, seconds: float, scratch: Path, keep: Path | None) -> None:
    """In a child process, which leaves the number of its current case on the disk in case it dies."""
    _set_traps()
    subject, number, seen = SUBJECTS[name], first, set()
    seeds = subject.seeds(scratch)
    deadline = time.process_time() + seconds
    while number == first or time.process_time() < deadline:
        (scratch / "case").write_text(str(number), encoding="ascii")
        signal.setitimer(signal.ITIMER_PROF, _HANG_SECONDS)
        try:
            subject.accepts(subject.write_case(number, seeds, scratch / "files"))
        except Exception as error:
            if not seconds:
                raise
            frames = reversed(traceback.extract_tb(error.__traceback__))
            place = next(frame for frame in frames if "site-packages" not in frame.filename)
            if (kind := (type(error), place.filename, place.lineno)) not in seen:
                seen.add(kind)
                where = "/".join(Path(place.filename).parts[-2:])
                _report(name, number, f"{where}:{place.lineno} {error!r:.160}", scratch, keep)
        number += 1


def _supervise(name: str, first: int, seconds: float, scratch: Path, keep: Path | None) -> None:
    """Counts processor time, so that a busy machine does not shorten the run."""

    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    number, deadline = first, spent() + seconds
    while number == first or spent() < deadline:
        (scratch / "case").unlink(missing_ok=True)
        flags = ["--first", str(number), "--seconds", str(max(deadline - spent(), 0)), "--child", str(scratch)]
        flags += ["--keep", str(keep)] if keep else []
        status = subprocess.run([sys.executable, "-m", "tools.fuzz", name, *flags], check=False).returncode
        if not (scratch / "case").exists():
            print(f"{name}: could not start (status {status})", flush=True)
            return
        number = int((scratch / "case").read_text(encoding="ascii")) + 1
        if status:
            _report(name, number - 1, f"crashed or hung (status {status})", scratch, keep)
    print(f"{name}: cases {first} to {number - 1} in {seconds:g} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("subjects", nargs="*", help=", ".join(SUBJECTS))
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--replay", type=Path)
    parser.add_argument("--child", type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if unknown := set(given.subjects) - SUBJECTS.keys():
        parser.error(f"there is no subject {', '.join(sorted(unknown))}")
    if given.child:
        _work(given.subjects[0], given.first, given.seconds, given.child, given.keep)
    elif given.replay:
        if len(given.subjects) != 1:
            parser.error("--replay needs one subject")
        _set_traps()
        print("accepted" if SUBJECTS[given.subjects[0]].accepts(given.replay) else "refused with a message")
    else:
        with tempfile.TemporaryDirectory() as scratch:
            for name in given.subjects or SUBJECTS:
                if SUBJECTS[name].seeds(Path(scratch)):
                    _supervise(name, given.first, given.seconds, Path(scratch), given.keep)
                else:
                    print(f"{name}: skipped, because it has no files to start from without the corpus")


if __name__ == "__main__":
    main()
