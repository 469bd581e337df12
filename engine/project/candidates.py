"""A project's candidates: the user's own files, and each model that Map, Fix, Tune or a what-if made.

They are listed in `candidates/index.json`, beside the models. `ruyi.toml` only names the active one.
"""

import filecmp
import os
import shutil
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path
from typing import Any

from ruyi.engine.project import Project
from ruyi.engine.project.settings import written_path
from ruyi.engine.project.stored import build_folder, change_stored, damaged, exists, own_folder, read_stored
from ruyi.engine.project.toml_file import read_project
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_bytes, write_bytes, write_failure
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.writes import claim_folder, place_for

CANDIDATES_FOLDER = "candidates"
OWN = "own"
"""The origin of a file that the user brought. The others are `map`, `fix`, `tune` and `whatif`."""
_INDEX = "index.json"
_changing = threading.RLock()


@dataclass(frozen=True)
class Candidate:
    path: Path | None
    """None is the mapper's build, which follows the project's settings."""
    name: str
    origin: str = OWN
    summary: str = ""
    """What changed."""
    parent: Path | None = None
    """The candidate that it was made from; None is the reference."""
    build: str = ""
    """The fingerprint of the mapper's build of which it is a copy."""
    new_ends: str = ""
    """How its inputs and outputs are stored otherwise than its parent's."""


def candidates_folder(project: Project) -> Path:
    """Beside `ruyi.toml`. Loose files and read-only projects get one among the user's data."""
    beside = whole(project.folder / CANDIDATES_FOLDER)
    return beside if build_folder(project) and claim_folder(beside) else whole(own_folder(project) / CANDIDATES_FOLDER)


def whole(path: Path) -> Path:
    """The form in which candidates' paths are compared. Links stay links."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def read_candidates(project: Project) -> tuple[Candidate, ...]:
    """Oldest first. The one that the project names is among them, even if the index lacks it."""
    folder = candidates_folder(project)
    try:
        found = [_parsed(entry, folder) for entry in read_stored(folder / _INDEX).get("candidates", [])]
    except (LookupError, TypeError, ValueError, AttributeError):
        raise damaged(folder / _INDEX) from None
    if project.candidate and whole(project.candidate) not in {one.path for one in found}:
        found.insert(sum(one.origin == OWN for one in found), own_candidate(project.candidate))
    return tuple(found)


def own_candidate(path: Path) -> Candidate:
    return Candidate(whole(path), path.name)


def add_candidate(project: Project, new: Candidate, file_name: str, write: Callable[[Path], object]) -> Candidate:
    """`write` makes its file. Name and file are numbered where they are taken; an equal model is not kept twice."""
    with _changing:
        folder, known = candidates_folder(project), read_candidates(project)
        path = _free_path(folder / file_name)
        write(path)
        saved = (one for one in known if one.origin != OWN and one.path and one.path.is_file())
        if same := next((one for one in saved if one.path and filecmp.cmp(one.path, path, shallow=False)), None):
            path.unlink()
            added = replace(same, build=new.build or same.build)
            _write_index(project, [added if one is same else one for one in known])
            return added
        names = chain([new.name], (f"{new.name} {number}" for number in count(2)))
        added = replace(new, path=path, name=next(name for name in names if all(name != one.name for one in known)))
        _write_index(project, [*known, added])
        return added


def remember_active(project: Project) -> None:
    """Before the project names another, so that the user's own file stays in the list."""
    with _changing:
        if project.candidate is not None:
            _write_index(project, read_candidates(project))


def rename_candidate(project: Project, path: Path | None, name: str) -> None:
    """Its file keeps its name, since scripts may use that."""
    with _changing:
        known = read_candidates(project)
        if any(one.name == name and one.path != path for one in known):
            raise RuyiError(phrase("there is a candidate '{0}' already", name), phrase("Choose another name."))
        _write_index(project, [replace(one, name=name) if one.path == path else one for one in known])


@dataclass(frozen=True)
class Deleted:
    candidate: Candidate
    place: int
    moved_to: Path | None


def delete_candidate(project: Project, candidate: Candidate) -> Deleted:
    """A file that Ruyi made goes to `build/deleted/`. The user's own only leaves the list."""
    with _changing:
        known, path, moved_to = read_candidates(project), candidate.path, None
        place = next((at for at, one in enumerate(known) if one.path == path), len(known))
        if path and candidate.origin != OWN and path.is_file():
            _require_unused(project, path)
            _move(path, moved_to := _free_path(own_folder(project) / "deleted" / path.name))
        _write_index(project, [one for one in known if one.path != path])
        return Deleted(candidate, place, moved_to)


def _require_unused(project: Project, path: Path) -> None:
    if project.file is None:
        return
    for name in ("", *project.configurations):
        if (named := read_project(project.file, name).candidate) and whole(named) == path:
            cause = phrase("the configuration '{0}' uses this candidate", name or phrase("Default"))
            raise RuyiError(cause, phrase("Choose another candidate there first."), path)


def restore_candidate(project: Project, deleted: Deleted) -> Candidate:
    with _changing:
        known, candidate = list(read_candidates(project)), deleted.candidate
        if deleted.moved_to and candidate.path:
            _move(deleted.moved_to, path := _free_path(candidate.path))
            candidate = replace(candidate, path=path)
        known = [one for one in known if one.path != candidate.path]
        known.insert(deleted.place, candidate)
        _write_index(project, known)
        return candidate


def carry_over(loose: Project, project: Project) -> dict[Path, Path]:
    """Copies the candidates of loose files into their new project. Returns where each file has gone."""
    folder, known = candidates_folder(project), read_candidates(loose)
    made = [one.path for one in known if one.path and one.origin != OWN and one.path.is_file()]
    copies: dict[Path, Path] = {}
    for path in made:
        copies[path] = _free_path(folder / path.name)
        write_bytes(copies[path], read_bytes(path))

    def moved(path: Path | None) -> Path | None:
        return path and copies.get(path, path)

    if copies:
        kept = (one for one in known if one.origin == OWN or one.path in copies)
        _write_index(project, [replace(one, path=moved(one.path), parent=moved(one.parent)) for one in kept])
    return copies


def _parsed(entry: Any, folder: Path) -> Candidate:
    path, origin, parent = whole(folder / entry["file"]), str(entry["origin"]), entry.get("parent")
    # Deleting moves a file, so an index from elsewhere must not pass other files off as Ruyi's.
    origin = origin if path.parent == folder else OWN
    summary, build, new_ends = (str(entry.get(key, "")) for key in ("summary", "build", "new_ends"))
    made_from = whole(folder / parent) if parent else None
    return Candidate(path, str(entry["name"]), origin, summary, made_from, build, new_ends)


def _write_index(project: Project, candidates: Sequence[Candidate]) -> None:
    folder = candidates_folder(project)

    def written(path: Path | None) -> str | None:
        if path is None or path.parent == folder:
            return path.name if path else None
        from_project = written_path(path, folder.parent)
        return from_project if Path(from_project).is_absolute() else f"../{from_project}"

    entries = [
        {"file": written(one.path), "name": one.name, "origin": one.origin, "summary": str(one.summary)}
        | {"parent": written(one.parent), "build": one.build, "new_ends": str(one.new_ends)}
        for one in candidates
    ]
    change_stored(folder / _INDEX, {"candidates": entries})


def _free_path(wanted: Path) -> Path:
    numbered = (wanted.with_stem(f"{wanted.stem}{number}") for number in count(2))
    return next(path for path in chain([wanted], numbered) if not exists(path))


def _move(source: Path, destination: Path) -> None:
    try:
        place_for(destination).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(source, destination)
    except OSError as error:
        raise write_failure(error, destination) from None
