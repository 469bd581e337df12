"""Making a project of whatever the user opened or dropped."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ruyi.engine.formats.dumps import is_dump, is_dump_folder
from ruyi.engine.formats.dumps.index import INDEX_NAME
from ruyi.engine.formats.dumps.places import (
    archives_in,
    count_arrays,
    dump_files,
    is_archive,
    is_tool_file,
    samples_within,
)
from ruyi.engine.formats.dumps.reader import count_layers_named
from ruyi.engine.formats.inputs.array_files import archived_names
from ruyi.engine.formats.inputs.arrays import Request
from ruyi.engine.formats.inputs.data_sets import YAML_SUFFIXES, find_data_set
from ruyi.engine.formats.inputs.images import IMAGE_SUFFIXES
from ruyi.engine.formats.inputs.listing import LIST_SUFFIXES
from ruyi.engine.formats.inputs.samples import is_sample_file, read_batch
from ruyi.engine.formats.inputs.splits import split_in, split_part
from ruyi.engine.formats.inputs.tables import TABLE_SUFFIXES, holds_text_numbers
from ruyi.engine.formats.load import is_model_file, load_model
from ruyi.engine.formats.nnie.naming import comparable
from ruyi.engine.formats.probe_log import is_probe_log
from ruyi.engine.graph import Model
from ruyi.engine.project import PROJECT_FILE, Project
from ruyi.engine.project.studio import import_studio, is_studio_project
from ruyi.engine.project.toml_file import read_project, reread_project, split_configuration
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_bytes, read_text

_MOST_ARRAYS_TRIED = 32
_MOST_ARRAYS_A_TENSOR = 4
"""A data set's class may have thousands, and each would have to be opened."""
_CLUTTER = frozenset({"thumbs.db", "desktop.ini", ".ds_store"})
_OF_BOXES = re.compile(r'"(?:annotations|bbox|shapes|images)"\s*:\s*\[|<annotations?[\s>]')
_WHAT_OPENS = "Open a project folder, or one or two models (.tflite, .onnx, .prototxt, .rwk) with images."


def is_project(path: Path) -> bool:
    path, _ = split_configuration(path)
    return (path / PROJECT_FILE).is_file() if path.is_dir() else path.suffix.lower() == ".toml"


def holds_samples(path: Path) -> bool:
    """Whether it would be opened as samples, or as a folder of arrays that may be."""
    try:
        return _kind(path) in {"samples", "dump"}
    except RuyiError:
        return False


def without_strays(paths: Sequence[Path]) -> list[Path]:
    """Leaves out what lies among samples by chance. A damaged file of labels stays, so that its fault is told."""
    samples = [path for path in paths if holds_samples(path)]
    return [path for path in paths if path in samples or not (samples and _is_stray(path, samples))]


def _is_stray(path: Path, samples: Sequence[Path]) -> bool:
    if path.name.lower() in _CLUTTER or path.suffix.lower() == ".md":
        return True
    try:
        text = read_text(path, allow_empty=True) if path.suffix.lower() in {".json", ".xml"} else None
    except RuyiError:
        return False
    if text is None or is_tool_file(path):
        return False
    return not (_OF_BOXES.search(text) or any(sample.name in text for sample in samples if sample.is_file()))


def project_at(path: Path) -> Project | None:
    """Ours or RuyiStudio's, if the path is either."""
    if is_project(path):
        return read_project(path)
    return import_studio(path).require_project() if is_studio_project(path) else None


def with_samples(project: Project, paths: Sequence[Path]) -> Project:
    """For what the user has named as samples, however much it looks like a dump."""
    project = project.with_dropped(samples=tuple(paths))
    return _with_data_set(project, paths[0], keep_truth=False) if len(paths) == 1 else project


def open_project(paths: Sequence[Path], current: Project | None = None) -> Project:
    """A project, or loose models, dumps, samples and labels in any order.

    Samples or labels alone join `current`. So does one model, if `current` is a loose model that lacks a partner.
    Dumps beside a whole pair are the board's.
    """
    kinds: dict[str, list[Path]] = {}
    for path in paths:
        kinds.setdefault(_kind(path), []).append(path)
    models, dumps = kinds.get("model", []), kinds.get("dump", [])
    readers = models or ([path for path in (current.reference, current.candidate) if path] if current else [])
    for folder in [folder for folder in dumps if any(_holds_inputs(folder, model) for model in readers)]:
        dumps.remove(folder)
        kinds.setdefault("samples", []).append(folder)
    for path in [path for path in kinds.get("samples", ()) if any(_holds_layers(path, model) for model in readers)]:
        dumps.append(path)
        kinds["samples"].remove(path)
    kinds = {kind: found for kind, found in kinds.items() if found}
    weights = next(iter(kinds.get("weights", [])), None)
    if weights and not any(path.suffix.lower() == ".prototxt" for path in models):
        models, weights = [weights, *models], None
    has_pair = current is not None and (current.candidate or current.calibration or current.config)
    joins = has_pair and current and not (current.reference and is_dump(current.reference)) and len(paths) == 1
    board = dumps.pop() if len(dumps) == 1 and (len(models) == 2 or joins) else None
    sides = [*models, *dumps]
    if current is not None and list(paths) == [current.file]:
        project = reread_project(current)
    elif "project" in kinds and (found := project_at(kinds["project"][0])):
        project = found.with_dropped(candidate=sides[-1]) if sides else found
    elif "config" in kinds:
        config = kinds["config"][0]
        project = Project(name=config.stem, config=config, candidate=sides[-1] if sides else None)
    elif current and current.reference and not (current.file or current.candidate) and len(sides) == 1:
        project = _with_sides(current, [current.reference, *sides] if sides[0] != current.reference else sides)
    elif sides:
        project = _with_sides(Project(weights=weights), sides)
    elif current is not None:
        project = current
    else:
        raise RuyiError("there is no model among these files", _WHAT_OPENS, paths[0] if paths else None)
    labels = next(iter(kinds.get("labels", [])), project.labels)
    samples, truth = tuple(kinds.get("samples", project.samples)), next(iter(kinds.get("truth", [])), project.truth)
    project = project.with_dropped(samples=samples, labels=labels, truth=truth, board=board or project.board)
    return _with_data_set(project, samples[0], "truth" in kinds) if len(kinds.get("samples", ())) == 1 else project


def _with_data_set(project: Project, source: Path, keep_truth: bool) -> Project:
    """Its labels are the truth, and its training split calibrates where nothing else does."""
    from ruyi.engine.formats.annotations.files import has_truth

    if not keep_truth and has_truth(source):
        project = project.with_dropped(truth=source)
    data_set = find_data_set(path := split_part(source)[0])
    trains = data_set is not None and len(data_set.splits) > 1 and "train" in map(split_in, data_set.splits)
    has_its_own = project.candidate or project.config or (project.calibration and "calibration" not in project.dropped)
    if not trains or has_its_own or not (project.reference and project.reference.is_file()):
        return project
    is_float = not load_model(project.reference, project.weights, input_shapes=project.input_shapes).is_quantized
    return project.with_dropped(calibration=(path,)) if is_float else project


def _holds_inputs(folder: Path, model_file: Path) -> bool:
    """Arrays are samples, and not dumps, if each fits the model's input and none is named after a tensor."""
    if not folder.is_dir() or (folder / INDEX_NAME).exists() or not model_file.is_file():
        return False
    try:
        if not (files := sorted(dump_files(folder))):
            return False
        model = load_model(model_file)
        if {comparable(path.stem) for path in files} & {comparable(name) for name in model.graph.names}:
            return False
        for path in files[:_MOST_ARRAYS_TRIED]:
            if read_batch(path, [model], Request()).problems:
                return False
    except RuyiError:
        return False
    return True


def _holds_layers(path: Path, model_file: Path) -> bool:
    """A `.npz`, or a folder of samples, is a dump if several of its arrays are named after layers, or all are."""
    try:
        archives = archives_in(path)[:_MOST_ARRAYS_TRIED] if path.is_dir() else list(filter(is_archive, [path]))
        inner = samples_within(path)[:2] if path.is_dir() and not archives[1:] else ()
        folders = {place: count_arrays(place) for place in inner}
        if not ((archives or any(folders.values())) and model_file.is_file()):
            return False
        graph = (model := load_model(model_file)).graph
        names = {name for archive in archives for name in archived_names(archive)}
        likely = (place for place, count in folders.items() if count <= _MOST_ARRAYS_A_TENSOR * len(graph.tensors))
        counts = [(count_layers_named(place, model), folders[place]) for place in likely]
        counts.append((len({*map(graph.names.get, names)} & graph.producers.keys()), len(names)))
        return any(named > len(graph.outputs) or 0 < named == count for named, count in counts)
    except (RuyiError, OSError):
        return False


def _with_sides(project: Project, sides: list[Path]) -> Project:
    if len(sides) > 2:
        raise RuyiError(f"{len(sides)} models were given", "Give a reference and one candidate.", sides[2])
    if len(sides) == 2 and all(path.is_file() and not (is_probe_log(path) or is_dump(path)) for path in sides):
        # Files are dropped in no particular order, and the float one is the reference.
        sides = sorted(
            sides, key=lambda path: _distance_from_float(load_model(path, input_shapes=project.input_shapes))
        )
    name = " vs ".join(path.name for path in sides)
    return replace(project, name=name, reference=sides[0], candidate=sides[1] if sides[1:] else None)


def _distance_from_float(model: Model) -> tuple[bool, bool]:
    from ruyi.engine.formats.edgetpu.package import is_compiled

    return is_compiled(model), model.is_quantized


def _kind(path: Path) -> str:
    path, _ = split_part(path) if not is_project(path) else (path, "")
    suffix = path.suffix.lower()
    if is_project(path) or is_studio_project(path):
        return "project"
    if suffix == ".wk":
        raise RuyiError("a .wk can be inspected, but not run", "Open it by itself.", path)
    if path.is_dir():
        return "dump" if is_dump_folder(path) else "samples"
    if is_tool_file(path) or (suffix in {".log", *LIST_SUFFIXES} and is_probe_log(path)):
        return "dump"
    if suffix == ".cfg":
        return "config"
    if suffix == ".caffemodel":
        return "weights"
    if is_model_file(path):
        return "model"
    if suffix in YAML_SUFFIXES:
        return "samples" if re.search(r"^(train|val|test)\w*\s*:", read_text(path), re.MULTILINE) else "labels"
    if suffix in {".names", ".labels"} or (suffix in LIST_SUFFIXES and not (_names_files(path) or _has_decimals(path))):
        return "labels"
    if suffix in {".json", ".xml"} or (suffix in TABLE_SUFFIXES and _holds_classes(path)):
        return "truth"
    if is_sample_file(path):
        return "samples"
    if read_bytes(path)[4:8] == b"TFL3":
        return "model"
    raise RuyiError("Ruyi cannot open this kind of file", _WHAT_OPENS, path)


def _names_files(path: Path) -> bool:
    text = read_text(path).lower()
    return any(suffix in text for suffix in (*IMAGE_SUFFIXES, ".npy", ".npz", ".bin", ".dat", ".wav", ".csv"))


def _has_decimals(path: Path) -> bool:
    return holds_text_numbers(path) and re.search(r"\d\.\d", read_text(path)) is not None


def _holds_classes(table: Path) -> bool:
    """Files' names, one column, or one-hot rows: a recording has none of these."""
    rows = [row for row in read_text(table).split("\n")[1:] if row.strip()]
    one_hot = all(re.fullmatch(r"(?:[01](?:\.0*)?(?:e\+00)?(?:[\s,;]+|$))+", row) for row in rows)
    return _names_files(table) or one_hot or all(re.fullmatch(r"\w[\w ]*", row) for row in rows)
