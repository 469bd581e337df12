"""Which files a folder or a list file stands for."""

from collections.abc import Collection, Iterable
from pathlib import Path

from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.files import read_text
from ruyi.engine.support.names import natural_key

LIST_SUFFIXES = frozenset({".txt", ".lst", ".list"})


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
    written = written.strip().strip("\"'")
    for text in dict.fromkeys((written, written.replace("\\", "/"))):
        for base in (beside.parent, Path()):
            try:
                if text and (base / text).exists():
                    return base / text
            except (OSError, ValueError):
                continue
    return None


def files_listed(path: Path) -> list[Path]:
    """One path a line, optionally followed by a class number or a comment. Missing files are reported together."""
    found, missing = [], []
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        line = line.strip()
        if not line or line.startswith(("#", ";", "//")):
            continue
        bare = line.split(" #")[0].split("\t#")[0].strip()
        words = bare.replace(",", " ").rsplit(maxsplit=1)
        unlabelled = bare[: len(words[0])] if len(words) == 2 and words[1].isdigit() else bare
        if located := locate(line, path) or locate(bare, path) or locate(unlabelled, path):
            found.append(located)
        else:
            missing.append(Problem("error", f"no such file: {line[:200]}", path=path, line=number))
    if missing:
        summary = f"{len(missing)} of the listed files are neither beside the list nor in the working directory"
        raise RuyiError.from_problems(summary, missing[:20], path)
    if not found:
        raise RuyiError("the list names no files", "Put one image's path on each line.", path)
    return found
