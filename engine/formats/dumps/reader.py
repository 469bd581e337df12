"""Opening a dump. Files are checked at once, and most are parsed only when their values are asked for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from ruyi.engine.formats.dumps.entries import (
    RAW_SUFFIXES,
    TEXT_SUFFIXES,
    Entry,
    Opener,
    archived_entry,
    listed_entry,
    npy_entry,
    raw_entry,
    text_entry,
    vendor_entry,
    without_twins,
)
from ruyi.engine.formats.dumps.index import read_index
from ruyi.engine.formats.dumps.matching import match_entries
from ruyi.engine.formats.dumps.places import (
    archives_in,
    dump_files,
    is_archive,
    is_dump,
    polygraphy_run,
    sample_folders,
    samples_within,
)
from ruyi.engine.formats.dumps.toolchains import espdl, polygraphy, qualcomm, rknn
from ruyi.engine.formats.dumps.trace import Contents, DumpedTrace, Reading
from ruyi.engine.formats.inputs.array_files import open_numpy
from ruyi.engine.formats.inputs.splits import split_part
from ruyi.engine.formats.nnie.dot import DOT_NAME, DotLayer, read_dot
from ruyi.engine.formats.nnie.naming import comparable
from ruyi.engine.formats.nnie.values import parse_blob_name
from ruyi.engine.graph import Graph, Model, Shape
from ruyi.engine.interpreter import Trace
from ruyi.engine.support.errors import Problem, RuyiError, skipping
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress


@dataclass(frozen=True)
class Dump:
    trace: Trace
    problems: tuple[Problem, ...] = ()
    """Files that are damaged or match nothing. The trace holds the others."""


def read_dump(folder: Path, model: Model | None = None, progress: Progress = no_progress) -> Dump:
    """With a model, the trace is over its graph, and values are converted to its tensors' formats.

    Without one, the trace's graph has a tensor for each file, and no nodes.
    """
    if not is_dump(folder):
        raise RuyiError("no such folder", "Name the folder that holds the dumps.", folder)
    problems: list[Problem] = []
    openers, entries = _openers(folder, problems), []
    for done, opener in enumerate(openers):
        progress(phrase("Reading the dump"), done, len(openers))
        try:
            entries.append(opener())
        except RuyiError as error:
            problems += error.problems
    trace = _matched(entries, model, problems) if model else _bare_trace(entries, folder, problems)
    if not trace.arrays and problems:
        raise RuyiError.from_problems("none of the folder's files can be used", problems[:20], folder)
    if not trace.arrays:
        raise RuyiError("this folder holds no dumps", "Name a folder of .npy, .bin, .hex or text files.", folder)
    return Dump(trace, tuple(problems))


def dumped_samples(folder: Path, model: Model | None) -> tuple[Path, ...]:
    """As `sample_folders`. A model shows where the folder's own files are only strays, such as labels or inputs."""
    found = sample_folders(folder)
    if not (model and found == (folder,) and folder.is_dir() and any(map(_may_be_a_sample, folder.iterdir()))):
        return found
    within = () if count_layers_named(folder, model) else samples_within(folder)
    return within if any(count_layers_named(place, model) for place in within[:2]) else found


def _may_be_a_sample(path: Path) -> bool:
    return path.is_dir() or is_archive(path)


def count_layers_named(place: Path, model: Model) -> int:
    """How many of the model's computed tensors one sample's dump holds under their names."""
    with skipping("looking for layers in a dump", RuyiError):
        dump = read_dump(place, model)
        if all(problem.cause != "paired-by-order" for problem in dump.problems):
            return len(model.graph.producers.keys() & {*dump.trace.arrays})
    return 0


def dumped_input_shapes(folder: Path, model: Model) -> dict[str, Shape]:
    """Of the inputs whose sizes the model leaves open, where the dump's files give them."""
    entries = []
    for opener in _openers(folder, []):
        with skipping("looking for the inputs in a dump", RuyiError):
            entries.append(opener())
    return _input_shapes(entries, model)


def _input_shapes(entries: Sequence[Entry], model: Model) -> dict[str, Shape]:
    if (sizes := model.open_sizes) is None:
        return {}
    dumped = {comparable(entry.model_name or entry.tensor.name): entry.tensor.source_shape for entry in entries}
    named = (name for name in sizes.declared if comparable(name) in dumped)
    return {name: shape for name in named if (shape := sizes.sample_shape(name, dumped[comparable(name)]))}


def _matched(entries: Sequence[Entry], model: Model, problems: list[Problem]) -> Trace:
    """Its sample may have other sizes than the graph shows."""
    blanks = {name: np.broadcast_to(0, shape) for name, shape in _input_shapes(entries, model).items()}
    variant = model.open_sizes.for_inputs(blanks) if model.open_sizes and blanks else None
    return DumpedTrace(
        model.graph, match_entries(entries, (variant(model) if variant else model).graph, problems).contents
    )


def _openers(folder: Path, problems: list[Problem]) -> list[Opener]:
    if not folder.is_dir():
        return _in_one_file(folder)
    if (listed := read_index(folder)) is not None:
        return [partial(listed_entry, folder, item) for item in listed]
    if analysis := rknn.analysis_of(folder):
        return rknn.rknn_openers(folder, analysis, problems)
    if qualcomm.is_qualcomm(folder):
        return qualcomm.qualcomm_openers(folder, problems)
    if not (files := dump_files(folder)):
        return [opener for archive in archives_in(folder) for opener in _in_one_file(archive)]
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
    openers: list[Opener] = [partial(vendor_entry, *found) for found in placed]
    return openers + [partial(_plain_entry, path) for path in files if not parse_blob_name(path.name)]


def _plain_entry(path: Path) -> Entry:
    if path.suffix.lower() in TEXT_SUFFIXES:
        return text_entry(path)
    return raw_entry(path) if path.suffix.lower() in RAW_SUFFIXES else npy_entry(path)


def _in_one_file(path: Path) -> list[Opener]:
    file, part = split_part(path)
    if polygraphy.is_polygraphy(file):
        run, iteration = polygraphy_run(path), part.partition(".")[2] or "0"
        if iteration not in map(str, range(len(run.iterations))):
            raise RuyiError(f"it has no iteration {iteration}", f"Give a number below {len(run.iterations)}.", file)
        return polygraphy.polygraphy_openers(file, run, int(iteration))
    if path.suffix.lower() == ".info":
        return espdl.espdl_openers(path)
    if path.suffix.lower() == ".npz":
        return [partial(archived_entry, path, name, array) for name, array in open_numpy(path).items()]
    return [partial(_plain_entry, path)]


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
    tensors, names = [], set()
    for entry in entries:
        tensors.append(replace(entry.tensor, name=entry.path.name) if entry.tensor.name in names else entry.tensor)
        names.add(entry.tensor.name)
    if guessed := sorted({entry.tensor.type_name for entry in entries if entry.untyped and not entry.by_a_tool}):
        hint = "Give the model too, or put the type in each name, as in conv1_int8.bin."
        problems.append(Problem("warning", f"raw files were taken for {' and '.join(guessed)}", hint, folder))
    inputs, outputs = (
        tuple(index for index, entry in enumerate(entries) if entry.role == role) for role in ("input", "output")
    )
    readings = {index: [Reading(entry.load)] for index, entry in enumerate(entries)}
    ranges = {index: entry.ranges for index, entry in enumerate(entries)}
    return DumpedTrace(Graph(tuple(tensors), (), inputs, outputs, folder.name), Contents(readings, ranges))
