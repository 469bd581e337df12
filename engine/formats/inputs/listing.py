"""Which files a folder or a list file stands for."""

import os
import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from ruyi.engine.support.encoding import encoding_hint, existing_spelling
from ruyi.engine.support.errors import Problem, RuyiError, skipping
from ruyi.engine.support.files import read_text
from ruyi.engine.support.names import natural_key
from ruyi.engine.support.phrases import phrase

LIST_SUFFIXES = frozenset({".txt", ".lst", ".list"})
_HIDDEN = (".", "__MACOSX", "__pycache__")
# What lies beside samples without being one: labels, notes and the system's own files.
_COMPANIONS = frozenset(
    {"", ".cache", ".csv", ".data", ".db", ".html", ".ini", ".json", ".labels", ".log", ".md", ".names", ".py"}
    | {".toml", ".tsv", ".xml", ".yaml", ".yml", *LIST_SUFFIXES}
)
_CLASS_NUMBER = re.compile(r"[\s,;]{1,20}-?\d{1,9}(\.0*)?$")
_FIRST_COLUMN = re.compile(r'"([^"]+)"|([^,;\t]+)')


@dataclass(frozen=True)
class Listing:
    files: list[Path]
    problems: tuple[Problem, ...] = ()


def files_in(folder: Path, kinds: Sequence[Collection[str]]) -> list[Path]:
    return list_folder(folder, kinds).files


def list_folder(folder: Path, kinds: Sequence[Collection[str]]) -> Listing:
    """The files of one kind, in natural order, with a warning that counts the others. A kind is a set of suffixes.

    The first kind wins, unless its files are a few strays among another's.
    """
    paths = walk(folder)
    known = {suffix for suffixes in kinds for suffix in suffixes}
    # Tables also hold labels and results, so they are the samples only where nothing else is.
    usable = [path for path in paths if path.suffix.lower() in known - _COMPANIONS]
    usable = main_level(usable or [path for path in paths if path.suffix.lower() in known], folder)
    by_kind = [[path for path in usable if path.suffix.lower() in suffixes] for suffixes in kinds]
    if not usable:
        raise RuyiError("this folder holds no images, .npy files or raw buffers", "Name the folder that does.", folder)
    files = next(found for found in by_kind if 4 * len(found) >= max(map(len, by_kind)))
    taken, problems = set(files), list[Problem]()
    if 0 < (own := sum(path.parent == folder for path in files)) < len(files):
        message = phrase("{0} of the {1} files that are taken lie in its subfolders", len(files) - own, len(files))
        problems.append(Problem("note", message, phrase("To leave them out, give a list of files."), folder))
    left = [path for path in paths if path not in taken and path.suffix.lower() not in _COMPANIONS]
    if not left:
        return Listing(files, tuple(problems))
    some = ", ".join(path.relative_to(folder).as_posix() for path in left[:3]) + ", …" * (len(left) > 3)
    message = phrase("{0} of its files are taken, and {1} left out: {2}", len(files), len(left), some)
    hint = phrase("A folder gives files of one kind. Name other files or subfolders as further inputs.")
    return Listing(files, (Problem("warning", message, hint, folder, cause="files-left-out"), *problems))


def main_level(paths: Sequence[Path], folder: Path) -> list[Path]:
    """The folder's own files, if its subfolders hold no more, or only results under their names; otherwise all."""
    own = [path for path in paths if path.parent == folder]
    are_results = {path.stem for path in own} >= {path.stem for path in paths}
    return own if are_results or 2 * len(own) >= len(paths) else list(paths)


def walk(folder: Path) -> list[Path]:
    """Every file at any depth that is not hidden, in natural order."""

    def refuse(error: OSError) -> None:
        if Path(error.filename) == folder:
            raise RuyiError(f"cannot be listed ({error.strerror})", "Check its permissions.", folder)
        found.append(Path(error.filename))

    found, seen = list[Path](), set[str]()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        repeated = (real := os.path.realpath(parent)) in seen
        seen.add(real)
        folders[:] = [] if repeated else sorted(name for name in folders if not name.startswith(_HIDDEN))
        found += [Path(parent, name) for name in names if not (repeated or name.startswith(_HIDDEN))]
    return sorted(found, key=lambda path: natural_key(str(path)))


def locate(written: str, beside: Path) -> Path | None:
    """Find a path as written in the file `beside`, on any system: relative to that file or the working directory."""
    return _exact(written, beside) or _Folders().find(written, beside) or _in_other_encoding(written, beside)


def _in_other_encoding(written: str, beside: Path) -> Path | None:
    return existing_spelling(written.strip().strip("\"'"), (beside.parent, Path()))


def _exact(written: str, beside: Path) -> Path | None:
    written = written.strip().strip("\"'")
    for text in dict.fromkeys((written, written.replace("\\", "/"))):
        for base in (beside.parent, Path()):
            if text and os.path.exists(base / text):  # noqa: PTH110  (Path.exists raises for an impossible name.)
                return base / text
    return None


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class _Folders:
    """Finds names as Windows and macOS do, whatever their case or accents' form. Each folder is listed once."""

    def __init__(self) -> None:
        self._listed: dict[Path, dict[str, list[Path]]] = {}

    def find(self, written: str, beside: Path) -> Path | None:
        parts = Path(written.strip().strip("\"'").replace("\\", "/")).parts
        for base in (beside.parent, Path()) if parts else ():
            found: Path | None = base
            for part in parts:
                found = found and self._child(found, part)
            if found:
                return found
        return None

    def _child(self, folder: Path, name: str) -> Path | None:
        if os.path.exists(folder / name):  # noqa: PTH110
            return folder / name
        if folder not in self._listed:
            self._listed[folder] = {}
            with skipping(f"listing {folder}", OSError):
                for path in folder.iterdir():
                    self._listed[folder].setdefault(_folded(path.name), []).append(path)
        alike = self._listed[folder].get(_folded(name), [])
        return alike[0] if len(alike) == 1 else None


def _readings(line: str) -> list[str]:
    """What may be the path in this line, longest first: a name may itself hold spaces, commas or numbers."""
    bare = re.split(r"[ \t]#", line)[0].strip()
    column = _FIRST_COLUMN.match(bare)
    readings = (line, bare, _CLASS_NUMBER.sub("", bare), column[1] or column[2] if column else bare)
    return list(dict.fromkeys(readings))


def files_listed(path: Path) -> list[Path]:
    """One path a line; a class, other columns or a comment may follow. Missing files are reported together."""
    found, missing, folders = [], list[Problem](), _Folders()
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        line = line.strip()
        if not line.strip(",;\t ") or line.startswith(("#", ";", "//")):
            continue
        places = (find(text, path) for find in (_exact, folders.find, _in_other_encoding) for text in _readings(line))
        # Darknet's and CVAT's lists begin each path with a `data/` that stands for their own folder.
        darknet = (_exact(text.removeprefix("data/"), path) for text in _readings(line))
        if located := next(filter(None, chain(places, darknet)), None):
            found.append(located)
        else:
            hint = "" if missing else encoding_hint(line, path)
            missing.append(Problem("error", f"no such file: {line[:200]}", hint, path, number))
    if missing:
        summary = f"{len(missing)} of the listed files are neither beside the list nor in the working directory"
        raise RuyiError.from_problems(summary, missing[:20], path)
    if not found:
        raise RuyiError("the list names no files", "Put one image's path on each line.", path)
    return found
