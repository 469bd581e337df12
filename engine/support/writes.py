"""The one place that decides what may be written. `atomic_writer` asks it about every file."""

import filecmp
import itertools
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.phrases import phrase

_Value = TypeVar("_Value")


class Stamp(NamedTuple):
    """Changes when a file does."""

    size: int
    modified: int


class _Identity(NamedTuple):
    """The same under each of a file's names. Some file systems give every file the same number, hence the stamp."""

    device: int
    number: int
    stamp: Stamp


@dataclass
class _Inputs:
    unlisted: list[Callable[[], Iterable[Path]]] = field(default_factory=list)
    files: set[_Identity | None] = field(default_factory=set)
    written: set[_Identity | None] = field(default_factory=set)
    """What a job wrote and then read back is still its own."""

    def holds(self, file: _Identity) -> bool:
        while self.unlisted:
            self.files.update(map(_identity, self.unlisted.pop()()))
        return file in self.files and file not in self.written


@dataclass
class Copies:
    top: Path
    folder: Path | None = None
    """None until a file is replaced."""
    count: int = 0

    def keep(self, path: Path) -> None:
        if self.folder is None:
            names = (self.top / f".replaced-{number}" for number in itertools.count(1))
            self.folder = next(name for name in names if not os.path.lexists(name))
        copy = self.folder / (path.relative_to(self.top) if path.is_relative_to(self.top) else path.name)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, copy)
        self.count += 1


_INPUTS = ContextVar[_Inputs | None]("inputs", default=None)
_READS = ContextVar[dict[Path, Stamp] | None]("reads", default=None)
_COPIES = ContextVar[Copies | None]("copies", default=None)
_OWN_FOLDERS: set[Path] = set()


@contextmanager
def _setting(variable: ContextVar[_Value], value: _Value) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


@contextmanager
def sparing_inputs(files: Callable[[], Iterable[Path]] = tuple) -> Iterator[None]:
    """For a job: it writes over none of `files`, and over nothing that it reads. Inside another job, it joins that."""
    with _setting(_INPUTS, _INPUTS.get() or _Inputs()):
        spare(files)
        yield


def spare(files: Callable[[], Iterable[Path]]) -> None:
    """Adds to the running job's inputs. They are listed only if it comes to replace a file."""
    if inputs := _INPUTS.get():
        inputs.unlisted.append(files)


@contextmanager
def rewriting() -> Iterator[None]:
    """For a write that is meant to replace what was read: saving an edit, or renewing one of Ruyi's own files."""
    with _setting(_INPUTS, None):
        yield


@contextmanager
def recording_reads() -> Iterator[dict[Path, Stamp]]:
    """The files that this thread reads, each as it was then."""
    reads: dict[Path, Stamp] = {}
    with _setting(_READS, reads):
        yield reads


def note_read(path: Path) -> None:
    if (file := _identity(path)) is None:
        return
    if inputs := _INPUTS.get():
        inputs.files.add(file)
    if (reads := _READS.get()) is not None:
        reads.setdefault(path.absolute(), file.stamp)


@contextmanager
def keeping_copies(top: Path) -> Iterator[Copies]:
    """A file whose content changes is first copied to a new hidden folder in `top`."""
    with _setting(_COPIES, copies := Copies(top)):
        yield copies


def claim_folder(folder: Path) -> bool:
    """Whether Ruyi may write there unasked, which it may not through a link. No link inside it is then followed."""
    if _is_link(folder):
        return False
    _OWN_FOLDERS.add(folder.absolute())
    return True


def is_input(path: Path) -> bool:
    inputs, file = _INPUTS.get(), _identity(path)
    return inputs is not None and file is not None and inputs.holds(file)


def place_for(path: Path) -> Path:
    """The file that writing to `path` replaces. Raises where that is not allowed."""
    whole = path.absolute()
    own = next((folder for folder in whole.parents if folder in _OWN_FOLDERS), None)
    if own and (link := next(filter(_is_link, whole.parents[: whole.parents.index(own)]), None)):
        cause = phrase("this is a link, and Ruyi writes its own files only inside the project")
        raise RuyiError(cause, phrase("Delete the link."), link)
    if is_input(path):
        cause = phrase("this file is one of the inputs, and Ruyi does not write over those")
        raise RuyiError(cause, phrase("Choose another name for the output."), path)
    return whole if own else Path(os.path.realpath(path))  # A user's link stays a link.


def put_in_place(draft: Path, place: Path, named: Path) -> None:
    if place.is_file():
        shutil.copymode(place, draft)
        if (copies := _COPIES.get()) and not filecmp.cmp(draft, place, shallow=False):
            copies.keep(named)
    draft.replace(place)
    if inputs := _INPUTS.get():
        inputs.written.add(_identity(place))


def stamp_of(path: Path) -> Stamp | None:
    """None for what does not exist."""
    file = _identity(path)
    return file.stamp if file else None


def _identity(path: Path) -> _Identity | None:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return _Identity(status.st_dev, status.st_ino, Stamp(status.st_size, status.st_mtime_ns))


def _is_link(path: Path) -> bool:
    """Windows' junctions count, which `is_symlink` overlooks."""
    return Path(os.path.realpath(path)) != Path(os.path.realpath(path.parent), path.name)
