"""Small versioned JSON files that Ruyi keeps for itself, and where they are kept."""

import hashlib
import json
import os
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from ruyi.engine.project import BUILD_FOLDER, Project
from ruyi.engine.support.errors import RuyiError, skipping
from ruyi.engine.support.files import read_text, write_text
from ruyi.engine.support.versions import refuse_newer
from ruyi.engine.support.writes import claim_folder, rewriting

VERSION = 1
_KEPT = ("window.json", "boxes-draft-*.json", "history/*.json")


def exists(path: Path) -> bool:
    """`Path.exists` raises for a name that is too long, or a folder that may not be entered."""
    return os.path.exists(path)  # noqa: PTH110


def damaged(path: Path) -> RuyiError:
    return RuyiError("this file is damaged", "Delete it, and Ruyi starts a new one.", path)


def read_stored(path: Path) -> dict[str, Any]:
    """Nothing for a file that does not exist. A damaged or newer one is refused."""
    if not exists(path):
        return {}
    try:
        content = json.loads(read_text(path, own=True))
        refuse_newer("file", content["version"], VERSION, path)
    except (ValueError, TypeError, KeyError, RecursionError):
        raise damaged(path) from None
    return {key: value for key, value in content.items() if key != "version"}


def change_stored(path: Path, changes: Mapping[str, Any]) -> None:
    """Other keys stay as the file has them now, which may be the work of another window."""
    with rewriting():
        write_text(path, json.dumps({"version": VERSION, **read_stored(path), **changes}, indent=1) + "\n")


class SharedFile:
    """A stored file that several windows write. A key that another has changed since this one read it is theirs."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._known: dict[str, Any] = {}

    def read(self) -> dict[str, Any]:
        self._known = read_stored(self.path)
        return dict(self._known)

    def write(self, values: Mapping[str, Any], regardless: Collection[str] = ()) -> list[str]:
        """Store those that have changed here, and return the keys that were left to another window."""
        now = read_stored(self.path)
        changes = {key: value for key, value in values.items() if value != self._known.get(key)}
        differing = (key for key in changes if now.get(key) not in (self._known.get(key), changes[key]))
        theirs = [key for key in differing if key not in regardless]
        if ours := {key: value for key, value in changes.items() if key not in theirs}:
            change_stored(self.path, ours)
            self._known |= ours
        return theirs


def build_folder(project: Project) -> Path | None:
    """`build/`, which moves with the project. None for loose files, and where it is read-only or a link."""
    folder = project.folder / BUILD_FOLDER
    writable = os.access(folder if exists(folder) else project.folder, os.W_OK) or not exists(project.folder)
    return folder if project.file and writable and claim_folder(folder) else None


def own_folder(project: Project) -> Path:
    """The project's `build_folder`, or else one among the user's data."""
    if folder := build_folder(project):
        return folder.absolute()
    import platformdirs

    named = project.file or project.config or project.reference or Path()
    digest = hashlib.sha256(os.fsencode(named.resolve())).hexdigest()[:16]
    own = platformdirs.user_data_path("ruyi", appauthor=False) / "projects" / digest
    if project.file and (linked := project.folder / BUILD_FOLDER).is_symlink() and not exists(own):
        _carry_over(linked, own)
    return own


def _carry_over(linked: Path, own: Path) -> None:
    """Earlier releases kept these behind the link, where Ruyi must not write."""
    for path in (path for pattern in _KEPT for path in linked.glob(pattern) if path.is_file()):
        with skipping(f"taking over {path}", OSError):
            (own / path.relative_to(linked)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, own / path.relative_to(linked))


def is_orphan(folder: Path) -> bool:
    """Whether this `own_folder` belonged to a project that is no longer there."""
    return folder.name == BUILD_FOLDER and not folder.parent.is_dir()
