"""The files that a project depends on: which have changed, which are missing, and where those may have gone."""

import os
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from ruyi.engine.formats.inputs.data_sets import find_data_set
from ruyi.engine.formats.inputs.images import IMAGE_SUFFIXES
from ruyi.engine.formats.inputs.listing import LIST_SUFFIXES, files_in, files_listed, locate
from ruyi.engine.formats.inputs.samples import is_sample_file
from ruyi.engine.formats.inputs.splits import split_part
from ruyi.engine.graph import Model
from ruyi.engine.project import BUILD_FOLDER, Project
from ruyi.engine.project.settings import Key, settings_of
from ruyi.engine.project.stored import exists
from ruyi.engine.support.errors import RuyiError, skipping
from ruyi.engine.support.names import natural_key
from ruyi.engine.support.writes import stamp_of

Stamps = Mapping[Path, int | None]
"""A number that changes with the file, or with what the folder or list holds. None if it does not exist."""

TEXT_SUFFIXES = frozenset({".toml", ".cfg", ".prototxt", ".py", ".c", ".h", ".cc", ".txt", ".md", ".json", ".names"})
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


def stamps_of(project: Project, models: Iterable[Model] = ()) -> Stamps:
    """Its `models` know of files that the project does not, such as ONNX's external data."""
    data = {split_part(path)[0] for path in (*project.samples, *project.calibration)}
    files = own_files(project)
    named = {path.absolute() for path in files}
    read = (model.files for model in models if model.path and model.path.absolute() in named & model.files.keys())
    files += [path for paths in read for path in paths if path not in named]
    return {path: _stamp(path, path in data) for path in files}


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
    found += [project.folder / name for name in (project.decoder, project.task) if name and Path(name).suffix]
    return found + (config_files(project.config) if project.config else [])


def config_files(path: Path, *, with_pictures: bool = False) -> list[Path]:
    """Those that a `.cfg` names, and perhaps the pictures of its image lists."""
    from ruyi.engine.formats.nnie.cfg import read_config
    from ruyi.engine.formats.nnie.cfg_keys import KEYS

    found = []
    with skipping("the files that the .cfg names", RuyiError):
        config = read_config(path)
        written = (one.value for key in KEYS.values() if key.kind == "file" for one in config.given(key.name))
        found += [file for text in written if (file := locate(text, path))]
        for group, setting in enumerate(config.given("image_list") if with_pictures else ()):
            if config.integer("image_type", group) and (source := locate(setting.value, path)):
                found += files_in(source, [IMAGE_SUFFIXES]) if source.is_dir() else files_listed(source)
    return found


def _stamp(path: Path, holds_samples: bool) -> int | None:
    if (own := stamp_of(path)) is None:
        return None
    with skipping("watching the files of a list", RuyiError):
        if holds_samples and (data_set := find_data_set(path)):
            places = [place for split in data_set.splits.values() for place in split if place != path]
            return hash((own, *(_stamp(place, holds_samples) for place in places)))
    if path.is_dir():
        # Reports and notes that are saved among the samples change no result.
        inside = (file for file in _walk(path, _DEEPEST) if is_sample_file(file) or not holds_samples)
        # Not the path itself, whose hash differs from one run of Python to the next.
        return hash(frozenset((zlib.crc32(os.fsencode(file.absolute())), stamp_of(file)) for file in inside))
    with suppress(RuyiError):
        if holds_samples and path.suffix.lower() in LIST_SUFFIXES:
            return hash((own, *map(stamp_of, files_listed(path))))
        if path.suffix.lower() == ".cfg":
            return hash((own, *map(stamp_of, config_files(path, with_pictures=True))))
    return hash(own)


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
