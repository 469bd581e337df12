"""Which encoding a text file has: chardet's answer, unless the user has named one."""

import itertools
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ruyi.engine.support.errors import RuyiError

ENCODINGS = {
    "utf-8": "UTF-8", "gbk": "GBK", "big5": "Big5", "cp932": "Shift-JIS", "cp949": "EUC-KR",
    "cp1251": "Windows-1251", "cp1252": "Windows-1252",
}  # fmt: skip
"""Those that the window offers. A setting takes any of Python's."""

_EVIDENT = ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
"""A byte order mark or a pattern of zero bytes shows these, so no setting overrides them."""
_GUESSED = ("utf-8", "gb18030", "cp1252", "cp1251", "cp932")
"""Big5, EUC-KR and Greek are left out, because short GBK and Western files would often be taken for them."""
_WORD_BEYOND_ASCII = re.compile(rb"[A-Za-z]{0,12}[\x80-\xff][0-9@-\xff]*")


@dataclass
class Chosen:
    """It holds for the process, as a locale does: files are read on many threads, and by readers of every format."""

    flag: str | None = None
    project: str | None = None


CHOSEN = Chosen()


def checked_encoding(name: str, path: Path | None = None) -> str:
    try:
        b"a".decode(name, "ignore")
    except (LookupError, ValueError):
        raise RuyiError(f"there is no encoding '{name}'", f"Try one of {', '.join(ENCODINGS)}.", path) from None
    return name


def encoding_of(data: bytes, *, overridable: bool = True) -> str | None:
    """None for what is not text."""
    if data.isascii() and b"\0" not in data:
        return "utf-8"  # Loading chardet would add 0.15 s to every command.
    import chardet

    # Shown a whole JSON or XML file, it weighs the English around two Chinese names above the names.
    # Without the line end, it takes half a character at the very end for a cut, and names an encoding that fails.
    words = data if b"\0" in data else b" ".join(_WORD_BEYOND_ASCII.findall(data)) + b"\n"
    found = chardet.detect(words, compat_names=False, include_encodings=_EVIDENT + _GUESSED)
    chosen = CHOSEN.flag or CHOSEN.project
    return chosen if chosen and overridable and found["encoding"] not in _EVIDENT else found["encoding"]


def encoding_name(encoding: str) -> str:
    return ENCODINGS.get(encoding) or encoding.upper()


def encoding_hint(name: str, path: Path) -> str:
    """For an error about a name in this file, which a wrong encoding may have garbled."""
    if name.isascii() or not path.is_file() or (encoding := encoding_of(path.read_bytes())) in {None, *_EVIDENT}:
        return ""
    return f"The file was read as {encoding_name(str(encoding))}. If that is wrong, set the encoding."


def existing_spelling(written: str, folders: tuple[Path, ...]) -> Path | None:
    """The file that a path names when its bytes are read in another encoding. `图片` in GBK is valid UTF-8 too."""
    for taken, meant in () if written.isascii() else itertools.permutations(_GUESSED, 2):
        with suppress(UnicodeError):
            text = written.encode(taken).decode(meant).replace("\\", "/")
            for folder in folders:
                if os.path.exists(folder / text):  # noqa: PTH110  (Path.exists raises for an impossible name.)
                    return folder / text
    return None
