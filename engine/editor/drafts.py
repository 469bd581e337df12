"""Copies of unsaved text, kept where the next start finds them."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from ruyi.engine.project.stored import change_stored, read_stored
from ruyi.engine.support.errors import RuyiError


@dataclass(frozen=True)
class Draft:
    path: Path
    text: str
    digest: str
    """Of the file that the text was edited from, to tell whether that has changed since."""


def drafts_root() -> Path:
    """It holds a folder for each window that has had unsaved text."""
    import platformdirs

    return platformdirs.user_state_path("ruyi", appauthor=False) / "unsaved"


def draft_file(folder: Path, path: Path) -> Path:
    return folder / f"{hashlib.sha256(os.fsencode(path)).hexdigest()[:16]}.json"


def write_draft(folder: Path, draft: Draft) -> None:
    change_stored(draft_file(folder, draft.path), {"path": str(draft.path), "text": draft.text, "digest": draft.digest})


def read_draft(file: Path) -> Draft:
    match read_stored(file):
        case {"path": str(path), "text": str(text), "digest": str(digest)} if path and "\0" not in path:
            return Draft(Path(path), text, digest)
    raise RuyiError("this copy of unsaved text is damaged", "Delete it.", file)
