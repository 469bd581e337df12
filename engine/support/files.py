"""Reading files with errors a user can act on, and writing them so that a failure loses nothing."""

import codecs
import os
import re
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ruyi.engine.support.errors import RuyiError, skipping

# UTF-32 first: its little-endian mark begins with UTF-16's.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Some Chinese words in GBK are valid UTF-8 by chance, and then read as letters that hardly anyone writes.
_UNLIKELY_UTF8 = re.compile("[\u0180-\u0385\u03cf-\u03ff\u0460-\u05cf\u0670-\u07ff]")


def read_bytes(path: Path, *, allow_empty: bool = False) -> bytes:
    """The file's content. Refuses what a failed download leaves under a file's name."""
    if path.is_dir():
        raise RuyiError("this is a folder, not a file", "Name a file inside it.", path)
    if not path.exists():
        raise RuyiError("no such file", "Check the path and its spelling.", path)
    if not path.is_file():
        raise RuyiError("this is a device or a pipe, not a file", "Save its content to a file first.", path)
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


def detect_encoding(data: bytes) -> str:
    """A byte order mark decides; otherwise UTF-8, then Chinese and Western Windows code pages."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    head = data[:512]
    for zeros, others, encoding in ((head[1::2], head[::2], "utf-16-le"), (head[::2], head[1::2], "utf-16-be")):
        if zeros.count(0) > len(zeros) / 2 and others.count(0) < zeros.count(0) / 8:
            return encoding
    if data.isascii():
        return "utf-8"
    with suppress(UnicodeDecodeError):
        if _UNLIKELY_UTF8.search(data.decode("utf-8")) is None or not _is_gb2312(data):
            return "utf-8"
    with suppress(UnicodeDecodeError):
        # An accented Western letter plus the next letter is valid GBK too, but outside everyday GB2312.
        wide = "".join(char for char in data.decode("gb18030") if not char.isascii())
        if len(wide.encode("gb2312", "ignore")) > len(wide):
            return "gb18030"
    return "cp1252"


def _is_gb2312(data: bytes) -> bool:
    return data.decode("gb2312", "ignore").encode("gb2312") == data


def _is_other_code_page(data: bytes, encoding: str) -> bool:
    """Cyrillic, Greek or Japanese gives mostly rare characters when read as GBK, and runs of accents as Western."""
    if encoding == "gb18030":
        leads = [pair[0] for pair in re.findall(rb"[\x81-\xfe].", data, re.DOTALL)]
        return len(leads) >= 4 and sum(0xA1 <= lead <= 0xD7 for lead in leads) < len(leads) / 2
    return encoding == "cp1252" and re.search(rb"[\x80-\xff]{4}|(?:[\x81-\x83].){2}", data) is not None


def read_text(path: Path, *, allow_empty: bool = False, names: bool = False) -> str:
    """The file's text with `\\n` line ends, whatever encoding and line ends it was saved with.

    In a file of `names`, an unknown code page is refused. Elsewhere it is likely a comment's, and does no harm.
    """
    data = read_bytes(path, allow_empty=allow_empty)
    encoding = detect_encoding(data)
    if names and _is_other_code_page(data, encoding):
        raise RuyiError("its encoding is not UTF-8, UTF-16, GBK or Western", "Save it as UTF-8.", path)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = "\0"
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
    target = Path(os.path.realpath(path))  # A link stays a link.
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
        if target.is_file():
            shutil.copymode(target, draft)
        draft.replace(target)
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
