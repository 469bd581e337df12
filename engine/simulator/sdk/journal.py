"""The record of a program's run: its problems and forward calls, one JSON object to a line."""

import json
import shutil
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.files import read_text, write_failure, write_text
from ruyi.engine.support.names import printable

FOLDER_VARIABLE = "RUYI_RECORD"
CALL_PREFIX, PACKAGE_PREFIX = "call-", "package-"

_NAME = "calls.jsonl"


@dataclass(frozen=True)
class Call:
    """One frame of a forward call."""

    number: int
    function: str
    segment: int
    frame: int
    inputs: str
    """The blobs, in words."""
    package: Path
    dump: Path
    """The blobs that the engine read and wrote for this frame, in this call and in those of earlier segments."""
    sample: Path | None
    """The model's input, if the engine has read it."""
    path: Path | None
    line: int | None


@dataclass(frozen=True)
class Record:
    problems: tuple[Problem, ...] = ()
    calls: tuple[Call, ...] = ()


class Journal:
    """Problems also go to standard error, each of them once. Without a `folder`, that is all."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self._said: set[Problem] = set()

    def report(self, problem: Problem) -> None:
        if problem not in self._said:
            self._said.add(problem)
            print(printable(f"{problem.severity}: {problem}"), file=sys.stderr, flush=True)
            self._append({"problem": asdict(problem) | {"path": problem.path and problem.path.absolute()}})

    def add(self, call: Call) -> None:
        assert self.folder
        inside = {"package": call.package, "dump": call.dump, "sample": call.sample}
        names = {key: path and path.relative_to(self.folder).as_posix() for key, path in inside.items()}
        self._append({"call": asdict(call) | names | {"path": call.path and call.path.absolute()}})

    def _append(self, entry: dict[str, Any]) -> None:
        if self.folder is not None:
            try:
                with (self.folder / _NAME).open("a", encoding="utf-8") as stream:
                    stream.write(json.dumps(entry, default=str) + "\n")
            except OSError as error:
                folder, self.folder = self.folder, None
                self.report(write_failure(error, folder).problems[0])


def start_record(folder: Path) -> None:
    """It takes the place of an earlier record, and of nothing else."""
    own = [path for prefix in (CALL_PREFIX, PACKAGE_PREFIX) for path in folder.glob(f"{prefix}[0-9]*")]
    if own and not (folder / _NAME).is_file():
        raise RuyiError(f"{own[0].name} is in the way of the record", "Name another folder.", folder)
    try:
        for path in own:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    except OSError as error:
        raise write_failure(error, folder) from None
    write_text(folder / _NAME, "")


def read_record(folder: Path) -> Record:
    problems, calls = [], []
    # What follows the last line end was cut off when the program was stopped.
    for line in read_text(folder / _NAME, allow_empty=True).split("\n")[:-1]:
        ((kind, fields),) = json.loads(line).items()
        fields |= {key: folder / fields[key] for key in ("path", "package", "dump", "sample") if fields.get(key)}
        if kind == "call":
            calls.append(Call(**fields))
        else:
            problems.append(Problem(**fields))
    return Record(tuple(problems), tuple(calls))
