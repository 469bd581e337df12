"""Reading files with errors a user can act on, and writing them so that a failure loses nothing."""

import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from ruyi.engine.support.encoding import encoding_name, encoding_of
from ruyi.engine.support.errors import RuyiError, skipping
from ruyi.engine.support.writes import note_read, place_for, put_in_place


def read_bytes(path: Path, *, allow_empty: bool = False) -> bytes:
    """The file's content. Refuses what a failed download leaves under a file's name."""
    if path.is_dir():
        raise RuyiError("this is a folder, not a file", "Name a file inside it.", path)
    if not path.exists():
        raise RuyiError("no such file", "Check the path and its spelling.", path)
    if not path.is_file():
        raise RuyiError("this is a device or a pipe, not a file", "Save its content to a file first.", path)
    note_read(path)
    try:
        data = path.read_bytes()
    except OSError as error:
        raise RuyiError(f"cannot be read ({error.strerror})", "Check its permissions.", path) from None
    if not data and not allow_empty:
        raise RuyiError("the file is empty", "Export or download it again.", path)
    head = data[:256].lstrip().lower()
    if head.startswith(b"version https://git-lfs"):
        raise RuyiError("this is a Git LFS pointer, not the file itself", "Run `git lfs pull`.", path)
    if head.startswith((b"<!doctype html", b"<html")):
        raise RuyiError("this is a web page, not the file itself", "Download it again from the raw link.", path)
    return data


def read_text(path: Path, *, allow_empty: bool = False, own: bool = False) -> str:
    """The file's text with `\\n` line ends, whatever encoding and line ends it was saved with.

    The user's `encoding` setting does not apply to a file of Ruyi's `own`.
    """
    data = read_bytes(path, allow_empty=allow_empty)
    encoding = encoding_of(data, overridable=not own)
    try:
        text = data.decode(encoding) if encoding else "\0"
    except UnicodeError:
        hint = f"Check that it is the right file, and {'' if own else 'set its encoding or '}save it as UTF-8."
        raise RuyiError(f"this is not {encoding_name(str(encoding))} text", hint, path) from None
    if "\0" in text:
        raise RuyiError("this is not a text file", "Check that it is the right file, or save it as UTF-8.", path)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_failure(error: OSError, path: Path) -> RuyiError:
    hint = "Check the folder's permissions and free space, or choose another place."
    # NumPy's short writes come without a reason.
    return RuyiError(f"cannot be written ({error.strerror or 'the disk may be full'})", hint, path)


@contextmanager
def atomic_writer(path: Path) -> Iterator[BinaryIO]:
    """A stream whose content replaces `path` only once it is whole and on the disk."""
    target = place_for(path)
    draft = target.parent / f".{target.name[:60]}.{secrets.token_hex(4)}.tmp"
    try:
        if path.exists() and not path.is_file():
            kind = "a folder" if path.is_dir() else "a device or a pipe"
            raise RuyiError(f"this is {kind}, not a file", "Name the file to write.", path)
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        put_in_place(draft, target, path)
    except OSError as error:
        raise write_failure(error, path) from None
    finally:
        with skipping(f"removing {draft}", OSError):
            draft.unlink(missing_ok=True)


def write_bytes(path: Path, data: bytes) -> None:
    with atomic_writer(path) as stream:
        stream.write(data)


def write_together(contents: Mapping[Path, bytes]) -> None:
    """Files that are of no use apart: none is replaced until all are written."""
    with ExitStack() as drafts:
        for path, data in contents.items():
            stream = drafts.enter_context(atomic_writer(path))
            stream.write(data)
            stream.flush()


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode("utf-8"))
