"""Which files a folder or a list file stands for."""

import os
import re
import unicodedata
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.files import read_text
from ruyi.engine.support.names import natural_key

LIST_SUFFIXES = frozenset({".txt", ".lst", ".list"})
_CLASS_NUMBER = re.compile(r"[\s,;]{1,20}-?\d{1,9}(\.0*)?$")
_FIRST_COLUMN = re.compile(r'"([^"]+)"|([^,;\t]+)')


def files_in(folder: Path, kinds: Iterable[Collection[str]]) -> list[Path]:
    """The files of the first kind that the folder has, in natural order; failing that, those in its subfolders.

    A kind is a set of suffixes. Hidden and stray files are passed over.
    """
    try:
        for pattern in ("*", "*/*"):
            paths = [path for path in folder.glob(pattern) if not _hidden(path.relative_to(folder))]
            for suffixes in kinds:
                if found := [path for path in paths if path.suffix.lower() in suffixes and path.is_file()]:
                    return sorted(found, key=lambda path: natural_key(str(path)))
    except OSError as error:
        raise RuyiError(f"cannot be listed ({error.strerror})", "Check its permissions.", folder) from None
    raise RuyiError("this folder holds no images, .npy files or raw buffers", "Name the folder that does.", folder)


def _hidden(relative: Path) -> bool:
    return any(part.startswith((".", "__MACOSX")) for part in relative.parts)


def locate(written: str, beside: Path) -> Path | None:
    """Find a path as written in the file `beside`, on any system: relative to that file or the working directory."""
    return _exact(written, beside) or _Folders().find(written, beside)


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
            with suppress(OSError):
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
    found, missing, folders = [], [], _Folders()
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        line = line.strip()
        if not line.strip(",;\t ") or line.startswith(("#", ";", "//")):
            continue
        places = (find(text, path) for find in (_exact, folders.find) for text in _readings(line))
        if located := next(filter(None, places), None):
            found.append(located)
        else:
            missing.append(Problem("error", f"no such file: {line[:200]}", path=path, line=number))
    if missing:
        summary = f"{len(missing)} of the listed files are neither beside the list nor in the working directory"
        raise RuyiError.from_problems(summary, missing[:20], path)
    if not found:
        raise RuyiError("the list names no files", "Put one image's path on each line.", path)
    return found
