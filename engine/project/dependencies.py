"""The files that a project depends on: which have changed, which are missing, and where those may have gone."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from ruyi.engine.formats.inputs.data_sets import find_data_set
from ruyi.engine.formats.inputs.listing import LIST_SUFFIXES, files_listed, locate
from ruyi.engine.formats.inputs.samples import is_sample_file
from ruyi.engine.formats.inputs.splits import split_part
from ruyi.engine.project import BUILD_FOLDER, Project
from ruyi.engine.project.settings import Key, settings_of
from ruyi.engine.project.stored import exists
from ruyi.engine.support.errors import RuyiError, skipping
from ruyi.engine.support.names import natural_key

Stamps = Mapping[Path, int | None]
"""A number that changes with the file, or with what the folder or list holds. None if it does not exist."""

TEXT_SUFFIXES = frozenset({".toml", ".cfg", ".prototxt", ".py", ".c", ".h", ".cc", ".txt", ".md", ".json", ".names"})
_NAMED_BY_CONFIG = ("prototxt_file", "caffemodel_file", "image_list", "mean_file")
_MOST_SEARCHED = 20_000
_DEEPEST = 6
_MOST_LISTED = 200


def named_paths(project: Project) -> list[Path]:
    """Those that the project file itself names."""
    written = (path for value in settings_of(project).values() for path in _paths_in(value))
    return list(dict.fromkeys(split_part(path)[0] for path in written))


def own_files(project: Project) -> list[Path]:
    """The project file and all that its results are made from."""
    return [*([project.file] if project.file else []), *named_paths(project), *_implied(project)]


def stamps_of(project: Project) -> Stamps:
    data = {split_part(path)[0] for path in (*project.samples, *project.calibration)}
    return {path: _stamp(path, path in data) for path in own_files(project)}


def changed_files(before: Stamps, now: Stamps) -> tuple[Path, ...]:
    return tuple(path for path, stamp in before.items() if path in now and now[path] != stamp)


def missing_files(project: Project) -> tuple[Path, ...]:
    return tuple(path for path in named_paths(project) if not exists(path))


def namesake(project: Project, missing: Path) -> Path | None:
    """The only file or folder of that name in the project's folder, if there is just one."""
    found = [path for path in islice(_walk(project.folder, 4), _MOST_SEARCHED) if path.name == missing.name]
    return found[0] if len(found) == 1 else None


def relocated(project: Project, missing: Path, found: Path) -> dict[Key, Any]:
    """The settings that point at `found` instead, and at other missing files that have made the same move."""
    old, new = missing.parent, found.parent
    moves = [(old, new)]
    while old.name and old.name == new.name:
        old, new = old.parent, new.parent
        moves.append((old, new))

    def place(path: Path) -> Path:
        if path == missing or path.exists():
            return found if path == missing else path
        guesses = (after / path.relative_to(before) for before, after in moves if path.is_relative_to(before))
        return next((guess for guess in guesses if guess.exists()), path)

    changes = {}
    for key, value in settings_of(project).items():
        if (paths := _paths_in(value)) != (places := tuple(map(place, paths))):
            changes[key] = places if len(paths) > 1 else places[0]
    return changes


def text_files(project: Project) -> list[Path]:
    """What can be edited: the project's own first, then the rest of its folder but for the data sets."""
    data = {*project.samples, *project.calibration, project.reference, project.candidate, project.board}
    walked = islice(_walk(project.folder, 2, data), _MOST_SEARCHED) if project.file else ()
    others = sorted(walked, key=lambda path: natural_key(str(path)))
    found = {
        os.path.normpath(p): p
        for p in (*own_files(project), *others)
        if p.suffix.lower() in TEXT_SUFFIXES and p.is_file()
    }
    return list(found.values())[:_MOST_LISTED]


def _paths_in(value: object) -> tuple[Path, ...]:
    return tuple(each for each in (value if isinstance(value, tuple) else (value,)) if isinstance(each, Path))


def _implied(project: Project) -> list[Path]:
    found = []
    if project.reference and project.reference.suffix.lower() == ".prototxt" and not project.weights:
        found.append(project.reference.with_suffix(".caffemodel"))
    if project.decoder and Path(project.decoder).suffix:
        found.append(project.folder / project.decoder)
    if project.config is not None:
        from ruyi.engine.formats.nnie.cfg import read_config

        with skipping("watching the files that the .cfg names", RuyiError):
            config = read_config(project.config)
            written = [setting.value for key in _NAMED_BY_CONFIG for setting in config.given(key)]
            found += [path for text in written if (path := locate(text, project.config))]
    return found


def _stamp(path: Path, holds_samples: bool) -> int | None:
    if (own := _status(path)) is None:
        return None
    with skipping("watching the files of a list", RuyiError):
        if holds_samples and (data_set := find_data_set(path)):
            places = [place for split in data_set.splits.values() for place in split if place != path]
            return hash((own, *(_stamp(place, holds_samples) for place in places)))
    if path.is_dir():
        # Reports and notes that are saved among the samples change no result.
        inside = (file for file in _walk(path, _DEEPEST) if is_sample_file(file) or not holds_samples)
        return hash(frozenset((file, _status(file)) for file in inside))
    with suppress(RuyiError):
        if holds_samples and path.suffix.lower() in LIST_SUFFIXES:
            return hash((own, *map(_status, files_listed(path))))
    return hash(own)


def _status(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns


def _walk(top: Path, levels: int, skipped: set[Path | None] | None = None) -> Iterator[Path]:
    folders = [top]
    for _ in range(levels):
        parents, folders = folders, []
        for parent in parents:
            with skipping(f"searching {parent}", OSError), os.scandir(parent) as entries:
                for entry in entries:
                    if not entry.name.startswith((".", "__")) and entry.name != BUILD_FOLDER:
                        yield (path := parent / entry.name)
                        if entry.is_dir() and path not in (skipped or ()):
                            folders.append(path)
