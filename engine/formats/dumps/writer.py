"""Writing a trace as a folder of files."""

import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from ruyi.engine.formats.dumps.index import INDEX_NAME, Listed, read_index, write_index
from ruyi.engine.formats.dumps.places import ASIDE
from ruyi.engine.formats.nnie.naming import filed_blobs, frame_shape, planar_axes
from ruyi.engine.formats.nnie.values import write_values
from ruyi.engine.graph import Array, Graph
from ruyi.engine.graph.logarithmic import FIXED_20_12
from ruyi.engine.interpreter import Trace
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import write_failure
from ruyi.engine.support.names import file_safe
from ruyi.engine.support.progress import Progress, no_progress
from ruyi.engine.support.writes import place_for

DumpFormat = Literal["npy", "nnie"]
DUMP_FORMATS: tuple[DumpFormat, ...] = ("npy", "nnie")
_SAMPLE_FOLDER = re.compile(r"\d{4,}_")


def write_dump(trace: Trace, folder: Path, format: DumpFormat = "npy", progress: Progress = no_progress) -> None:
    """One file for each computed tensor, and an index."""
    write_dumps([("", trace)], folder, format, progress)


def sample_folder_name(number: int, sample: str) -> str:
    return f"{number:04}_{file_safe(sample)}"


def write_dumps(
    traces: Iterable[tuple[str, Trace]], folder: Path, format: DumpFormat = "npy", progress: Progress = no_progress
) -> None:
    """Each trace goes into the inner folder of that name; one without a name, into the folder itself.

    Nothing in the folder changes until all of them are written. They then replace the whole of an earlier dump of
    Ruyi's, of one sample or of many; any other file stays as it is.
    """
    if format not in DUMP_FORMATS:
        raise RuyiError(f"there is no dump format '{format}'", f"Choose one of {', '.join(DUMP_FORMATS)}.")
    _require_free(folder)
    draft = (folder if folder.is_dir() else folder.parent) / f".ruyi-dump.{secrets.token_hex(4)}.tmp"
    try:
        earlier, written = _earlier_files(folder), list[Path]()
        replaced = set(earlier)
        for file in (file for file in earlier if file.name != INDEX_NAME):
            place_for(folder / file)
        for name, trace in traces:
            _require_free(folder / name)
            others = (path for path in (folder / name).glob("*") if path.relative_to(folder) not in replaced)
            planned = dict((_plan_npy if format == "npy" else _plan_nnie)(trace, {p.name.casefold() for p in others}))
            (draft / name).mkdir(parents=True)
            for done, (index, item) in enumerate(planned.items()):
                progress("Writing the dump", done, len(planned))
                _write(draft / name / item.file, _stored(trace, index, item))
            progress("Writing the dump", len(planned), len(planned))
            write_index(draft / name, list(planned.values()))
            written += [Path(name, file) for file in (INDEX_NAME, *(item.file for item in planned.values()))]
        if written:
            _move_in(draft, folder, written, earlier)
    except OSError as error:
        raise write_failure(error, folder) from None
    except RuyiError as error:
        if error.path is None or not error.path.is_relative_to(draft):
            raise
        raise RuyiError(error.cause, error.hint, folder) from None  # The draft is about to go.
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _require_free(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise RuyiError("this is a file, not a folder", "Name a folder for the dump.", folder)
    if read_index(folder) is None and (folder / INDEX_NAME).exists():
        raise RuyiError(f"it holds another program's {INDEX_NAME}", "Name another folder for the dump.", folder)


def _earlier_files(folder: Path) -> list[Path]:
    """Relative to the folder, each index after the files that it lists."""
    inner = sorted(path for path in folder.glob("*") if _SAMPLE_FOLDER.match(path.name) and not path.is_symlink())
    found: list[Path] = []
    for place in (folder, *inner):
        if (listed := read_index(place)) is not None:
            files = (place / name for name in (*(item.file for item in listed), INDEX_NAME))
            found += [file.relative_to(folder) for file in files if file.is_file()]
    return found


def unique_name(stem: str, ending: str, taken: set[str]) -> str:
    """A safe file name that is not in `taken` on any file system, and is from now on."""
    name, copies = file_safe(stem) + ending, 1
    while name.casefold() in taken:
        copies += 1
        name = f"{file_safe(stem)}~{copies}{ending}"
    taken.add(name.casefold())
    return name


def _move_in(draft: Path, folder: Path, files: list[Path], earlier: list[Path]) -> None:
    if not folder.exists():
        draft.rename(folder)
        return
    # The earlier dump moves aside whole before the new one moves in, so that a kill neither loses it nor mixes the two.
    # Whichever index is in a folder lists every dump file beside it.
    aside = folder / f"{ASIDE}{secrets.token_hex(4)}"
    moves = [*((folder / name, aside / name) for name in earlier), *((draft / name, folder / name) for name in files)]
    done = []
    try:
        for source, destination in moves:
            destination.parent.mkdir(parents=True, exist_ok=True)
            source.replace(destination)
            done.append((source, destination))
    except BaseException:
        for source, destination in reversed(done):
            destination.replace(source)
        _tidy(folder, aside, files)
        raise
    _tidy(folder, aside, earlier)


def _tidy(folder: Path, aside: Path, gone: list[Path]) -> None:
    shutil.rmtree(aside, ignore_errors=True)
    for inner in {folder / name.parent for name in gone} - {folder}:
        if inner.is_dir() and not any(inner.iterdir()):
            inner.rmdir()


def _role(graph: Graph, index: int) -> str:
    if index in graph.inputs:
        return "input"
    return "output" if index in graph.outputs else ""


def _running_order(trace: Trace) -> list[int]:
    graph = trace.graph
    written = (tensor for node in graph.nodes for tensor in node.outputs)
    return [
        index
        for index in dict.fromkeys((*graph.inputs, *written, *trace.arrays))
        if index in trace.arrays
        and graph.tensors[index].dtype.kind in "biufc"
        and (index in graph.outputs or not (index in graph.constants or graph.tensors[index].internal))
    ]


def _plan_npy(trace: Trace, taken: set[str]) -> Iterator[tuple[int, Listed]]:
    for index in _running_order(trace):
        tensor = replace(trace.graph.tensors[index], shape=trace.arrays[index].shape, data=None)
        yield index, Listed(unique_name(tensor.name, ".npy", taken), tensor, tensor.name, _role(trace.graph, index))


def _plan_nnie(trace: Trace, taken: set[str]) -> Iterator[tuple[int, Listed]]:
    graph = trace.graph
    filed = {blob.tensor: blob for blob in filed_blobs(graph)}
    for index in _running_order(trace):
        tensor = replace(graph.tensors[index], shape=trace.arrays[index].shape, data=None)
        if (graph.nodes and index not in filed) or not tensor.size:
            continue
        layer, slot = (filed[index].layer, filed[index].slot) if index in filed else (tensor.name, 0)
        fixed = tensor.quantization is not None
        shape = "_".join(map(str, frame_shape(graph, tensor)))
        ending = f"_output{slot}_{shape}_{'quant.linear.hex' if fixed else 'caffe.linear.float'}"
        file = unique_name(layer, ending, taken)
        stored = replace(
            tensor,
            name=file.removesuffix(ending) + (f":{slot}" if slot else ""),
            dtype=np.dtype(np.int32 if fixed else np.float32),
            quantization=FIXED_20_12 if fixed else None,
            source_axes=planar_axes(graph, tensor),
            aliases=(tensor.name,),
            origin=tensor.origin or tensor.name,
        )
        yield index, Listed(file, stored, tensor.name, _role(graph, index))


def _stored(trace: Trace, index: int, item: Listed) -> Array:
    blob = trace[index]
    as_it_is = blob.tensor.dtype == item.tensor.dtype and blob.tensor.quantization is item.tensor.quantization
    return item.tensor.to_source(blob.array if as_it_is else item.tensor.from_real(blob.values))


def _write(path: Path, array: Array) -> None:
    if path.suffix == ".npy":
        np.save(path, np.asarray(array, order="C"), allow_pickle=False)
    else:
        write_values(path, array)
