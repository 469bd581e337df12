"""Opening a folder of dumps. Files are checked at once, and parsed when their values are asked for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ruyi.engine.formats.dumps.entries import (
    RAW_SUFFIXES,
    Entry,
    listed_entry,
    npy_entry,
    raw_entry,
    vendor_entry,
    without_twins,
)
from ruyi.engine.formats.dumps.index import INDEX_NAME, read_index
from ruyi.engine.formats.dumps.matching import match_entries
from ruyi.engine.formats.nnie.dot import DOT_NAME, DotLayer, read_dot
from ruyi.engine.formats.nnie.naming import comparable
from ruyi.engine.formats.nnie.values import parse_blob_name
from ruyi.engine.graph import Graph, Model
from ruyi.engine.interpreter import Trace
from ruyi.engine.interpreter.store import ArrayStore
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.names import natural_key
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress

_Opener = Callable[[], Entry]


@dataclass(frozen=True)
class Dump:
    trace: Trace
    problems: tuple[Problem, ...] = ()
    """Files that are damaged or match nothing. The trace holds the others."""


def is_dump_folder(path: Path) -> bool:
    """Folders of arrays in a folder are as likely a data set's classes, so there it takes an index to tell."""
    if not path.is_dir() or (path / "ruyi.toml").exists():
        return False
    try:
        return _holds_dump(path) or read_index(sample_folders(path)[0]) is not None
    except RuyiError:
        return (path / INDEX_NAME).is_file()


def sample_folders(folder: Path) -> tuple[Path, ...]:
    """The folder itself; or, where it has no dumps of its own, each of its folders that holds a sample's."""
    if not folder.is_dir() or _holds_dump(folder):
        return (folder,)
    inner = (path for path in folder.iterdir() if path.is_dir() and not path.name.startswith("."))
    return tuple(sorted(filter(_holds_dump, inner), key=lambda path: natural_key(path.name))) or (folder,)


def _holds_dump(folder: Path) -> bool:
    return bool(_dump_files(folder)) or read_index(folder) is not None


def read_dump(folder: Path, model: Model | None = None, progress: Progress = no_progress) -> Dump:
    """With a model, the trace is over its graph, and values are converted to its tensors' formats.

    Without one, the trace's graph has a tensor for each file, and no nodes.
    """
    if not folder.is_dir():
        raise RuyiError("no such folder", "Name the folder that holds the dumps.", folder)
    problems: list[Problem] = []
    openers, entries = _openers(folder, problems), []
    for done, opener in enumerate(openers):
        progress(phrase("Reading the dump"), done, len(openers))
        try:
            entries.append(opener())
        except RuyiError as error:
            problems += error.problems
    trace = match_entries(entries, model.graph, problems) if model else _bare_trace(entries, folder, problems)
    if not trace.arrays and problems:
        raise RuyiError.from_problems("none of the folder's files can be used", problems[:20], folder)
    if not trace.arrays:
        raise RuyiError("this folder holds no dumps", "Name a folder of .npy, .bin, .hex or .float files.", folder)
    return Dump(trace, tuple(problems))


def _dump_files(folder: Path) -> list[Path]:
    try:
        files = [path for path in folder.iterdir() if not path.name.startswith(".") and path.is_file()]
    except OSError as error:
        raise RuyiError(f"cannot be listed ({error.strerror})", "Check its permissions.", folder) from None
    dumps = [path for path in files if path.suffix.lower() in {".npy", *RAW_SUFFIXES} or parse_blob_name(path.name)]
    return sorted(dumps, key=lambda path: natural_key(path.name))


def _openers(folder: Path, problems: list[Problem]) -> list[_Opener]:
    listed = read_index(folder)
    if listed is not None:
        return [partial(listed_entry, folder, item) for item in listed]
    files = _dump_files(folder)
    blobs = [(path, blob) for path in files if (blob := parse_blob_name(path.name))]
    layers = _nearest_dot(folder, problems) if blobs else []
    by_number = {(layer.segment, layer.id): layer for layer in layers}
    by_name = {comparable(layer.name): layer for layer in layers}
    placed = [
        (path, blob, by_number.get(blob.number) if blob.number else by_name.get(comparable(blob.layer)))
        for path, blob in without_twins(blobs)
    ]
    positions = {layer: position for position, layer in enumerate(layers)}
    placed.sort(key=lambda found: positions[found[2]] if found[2] else len(layers))
    openers: list[_Opener] = [partial(vendor_entry, *found) for found in placed]
    openers += [partial(npy_entry, path) for path in files if path.suffix.lower() == ".npy"]
    return openers + [partial(raw_entry, path) for path in files if path.suffix.lower() in RAW_SUFFIXES]


def _nearest_dot(folder: Path, problems: list[Problem]) -> list[DotLayer]:
    """The mapper leaves it in the project's folder, which is two above the simulator's dumps."""
    for place in (folder, *folder.resolve().parents[:2]):
        if (place / DOT_NAME).is_file():
            try:
                return read_dot(place / DOT_NAME)
            except RuyiError as error:
                problems += error.problems
                break
    return []


def _bare_trace(entries: Sequence[Entry], folder: Path, problems: list[Problem]) -> Trace:
    arrays, tensors, names = ArrayStore(), [], set()
    for index, entry in enumerate(entries):
        arrays.defer(index, entry.load)
        tensors.append(replace(entry.tensor, name=entry.path.name) if entry.tensor.name in names else entry.tensor)
        names.add(entry.tensor.name)
    if guessed := sorted({entry.tensor.type_name for entry in entries if entry.untyped}):
        hint = "Give the model too, or put the type in each name, as in conv1_int8.bin."
        problems.append(Problem("warning", f"raw files were taken for {' and '.join(guessed)}", hint, folder))
    inputs, outputs = (
        tuple(index for index, entry in enumerate(entries) if entry.role == role) for role in ("input", "output")
    )
    return Trace(Graph(tuple(tensors), (), inputs, outputs, folder.name), arrays)
