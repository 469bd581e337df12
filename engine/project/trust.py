"""The folders whose code the user has agreed to run. The list is the user's own: a project cannot vouch for itself."""

import json
import os
from pathlib import Path

from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_text, write_text
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.versions import refuse_newer
from ruyi.engine.support.writes import rewriting

VERSION = 1


class Untrusted(RuyiError):
    """Code would run from a folder that the user has not trusted. The window asks; a command names `--trust`."""

    def __init__(self, folder: Path, what: str) -> None:
        hint = phrase("Read the code first; then pass --trust, or trust the project when the window asks.")
        super().__init__(phrase("this project is not trusted, and {0} would run its code", what), hint, folder)
        self.folder, self.what = folder, what

    def __reduce__(self) -> tuple[type["Untrusted"], tuple[Path, str]]:
        return Untrusted, (self.folder, self.what)


def trust_file() -> Path:
    import platformdirs

    return platformdirs.user_config_path("ruyi", appauthor=False) / "trusted.json"


def is_trusted(folder: Path) -> bool:
    """Only that very folder: trusting Downloads must not trust whatever is unpacked there later."""
    return _key(folder) in _trusted()


def trust(folder: Path) -> None:
    folders = sorted({*_trusted(), _key(folder)})
    with rewriting():
        write_text(trust_file(), json.dumps({"version": VERSION, "folders": folders}, indent=2) + "\n")


def require_trust(folder: Path, what: str) -> None:
    """`what` names the code, as in "the decoder boxes.py"."""
    if not is_trusted(folder):
        raise Untrusted(folder, what)


def _key(folder: Path) -> str:
    return os.path.normcase(folder.resolve())


def _trusted() -> list[str]:
    path = trust_file()
    if not path.exists():
        return []
    try:
        content = json.loads(read_text(path, own=True))
        refuse_newer("list", content["version"], VERSION, path)
        return [folder for folder in content["folders"] if isinstance(folder, str)]
    except (ValueError, TypeError, KeyError, RecursionError):
        raise RuyiError("the list of trusted projects is damaged", "Delete it and trust them again.", path) from None
