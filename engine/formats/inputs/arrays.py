"""Samples that are already numbers: `.npy`, `.npz` and tables of text."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ruyi.engine.formats.inputs.array_files import AnyArray, open_numpy
from ruyi.engine.formats.inputs.feed import LABEL_NAME, FeedOptions, bare_name
from ruyi.engine.formats.inputs.preprocessing import ImageSlot
from ruyi.engine.formats.inputs.recordings import Cut, find_cut, roughness
from ruyi.engine.formats.inputs.splits import by_purpose
from ruyi.engine.formats.inputs.stimulus import Sound, fit_input, fit_shape
from ruyi.engine.formats.inputs.tables import Table, read_table
from ruyi.engine.graph import Array, Model, Shape, Tensor, format_shape
from ruyi.engine.graph.tensor import squeezed
from ruyi.engine.support.errors import Doubt, Problem, RuyiError, Severity
from ruyi.engine.support.phrases import phrase

_MOST_NAMED = 12
_WINDOWS_JUDGED, _COLUMNS_JUDGED = 16, 12
_CLEARLY_SMOOTHER = 0.5


@dataclass(frozen=True)
class Request:
    """What is wanted of a file."""

    part: str = ""
    """The name of an array, or of a table's columns."""
    calibrating: bool = False
    feed: FeedOptions = field(default_factory=FeedOptions)
    sequence: bool = False


@dataclass(frozen=True, eq=False)
class Batch:
    """One array for each input, with samples on the first axis."""

    arrays: tuple[AnyArray, ...]
    stored_as: tuple[Tensor, ...] = ()
    """The inputs whose stored values these are; empty for real values."""
    part: str = ""
    problems: tuple[Problem, ...] = ()
    sound: Sound | None = None

    def __len__(self) -> int:
        return min(len(array) for array in self.arrays)

    def saying(self, severity: Severity, message: str, hint: str, path: Path) -> "Batch":
        return replace(self, problems=(*self.problems, Problem(severity, message, hint, path, cause="input-reading")))

    def doubting(self, message: str, hint: str, path: Path) -> "Batch":
        return replace(self, problems=(*self.problems, Doubt("warning", message, hint, path, cause="input-reading")))


def read_numpy(path: Path, models: Sequence[Model], request: Request = Request()) -> Batch:
    """Real values, unless their type is exactly that of a model's quantized inputs."""
    loaded = {name: array for name, array in open_numpy(path).items() if array.dtype.kind != "c"}
    if not loaded:
        raise RuyiError("it holds no array of real numbers", "Save float32 values.", path)
    if request.part and request.part not in loaded:
        hint = f"Choose one of {', '.join(loaded)}." if any(loaded) else "Only a .npz has named arrays."
        raise RuyiError(f"it has no array '{request.part}'", hint, path)
    batches = (
        _fitted(loaded, _sized_inputs(loaded, model, request), request, path) for model in models if model.inputs
    )
    if (batch := next((found for found in batches if found is not None), None)) is None:
        held = ", ".join(f"{name} {format_shape(array.shape)}".strip() for name, array in loaded.items())
        hint = "Put the samples on the first axis; for several inputs, use a .npz with an array under each name."
        hint += " An input can also be given a fixed value." * (len(models[0].inputs) > 1)
        raise RuyiError(f"it holds {held}, but {_takes(models[0])}", hint, path)
    if not len(batch):
        raise RuyiError("it holds no samples", "Put the samples on the array's first axis.", path)
    types = [array.dtype for array in batch.arrays]
    owners = (m.inputs for m in models if [t.dtype for t in m.inputs if t.dtype.kind in "iu"] == types)
    batch = replace(batch, stored_as=next(owners, ()))
    if coded := [tensor for tensor in batch.stored_as if tensor.quantization and tensor.dtype.kind == "i"]:
        message = phrase("its {0} values are taken as the stored codes of '{1}'", coded[0].type_name, coded[0].name)
        return batch.saying("note", message, phrase("If they are real values, save them as float32."), path)
    return batch


def read_text_numbers(path: Path, models: Sequence[Model], request: Request) -> Batch:
    """A recording with a column for each channel, or a sample in each row."""
    table = read_table(path)
    if len(models[0].inputs) != 1:
        raise RuyiError(f"a table feeds one input, but {_takes(models[0])}", "Use a .npz.", path)
    tensor, choices = models[0].inputs[0], _column_choices(table, request.part)
    for columns in choices:
        values = table.values(columns)
        batch = _direct(values, tensor, request, path) or _recorded(values, tensor, request, path, table=True)
        if batch is None:
            continue
        if not request.part and (table.titles or len(columns) < table.width):
            message = phrase("the columns are taken in this order: {0}", _titles(table, columns))
            if others := [column for column in range(table.width) if column not in columns]:
                message += phrase("; {0} left out", _titles(table, others))
            hint = phrase("To choose the columns, write their names after the file's, as in {0}@x,y,z.", path.name)
            if _may_be_other_columns(table, columns, is_windowed=len(batch) != len(values)):
                return batch.doubting(phrase("by a guess, {0}", message), hint, path)
            batch = batch.saying("note", message, hint, path)
        return replace(batch, part=request.part)
    names = _titles(table, choices[0])
    cause = f"it has {len(table.rows)} rows of {len(choices[0])} numbers (columns {names}), but {_takes(models[0])}"
    raise RuyiError(cause, f"Give enough rows, and choose the columns, as in {path.name}@x,y,z or @2,3,4.", path)


def _may_be_other_columns(table: Table, taken: Sequence[int], *, is_windowed: bool) -> bool:
    """One that is left out may be the one series itself, or makes room for what looks like labels."""
    others = (one for one in range(table.width) if one not in taken and table.is_numeric(one))
    left = [one for one in others if not table.is_surely_no_signal(one)]
    if is_windowed and len(taken) == 1 and not all(table.holds_classes(one) or table.rises(one) for one in left):
        return True
    last = taken[-_COLUMNS_JUDGED:]
    if not left or left[-1] > last[-1] or not table.holds_classes(last[-1]):
        return False
    return 2 * sum(map(table.holds_classes, last)) <= len(last)


def _titles(table: Table, columns: Sequence[int]) -> str:
    return ", ".join(map(table.title, columns[:_MOST_NAMED])) + ", …" * (len(columns) > _MOST_NAMED)


def _column_choices(table: Table, names: str) -> list[list[int]]:
    """Without a heading, a first column that only rises is a clock or a counter."""
    if names:
        return [table.named_columns(names)]
    if not (columns := table.signal_columns()):
        raise RuyiError("it has no column of numbers", "A list of images must end in .txt, .lst or .list.", table.path)
    first = table.values(columns[:1])[:, 0]
    is_clock = len(columns) > 1 and len(first) > 8 and (np.diff(first) >= 0).all() and len(set(first)) > len(first) / 2
    return [columns[1:], columns] if is_clock else [columns]


def _takes(model: Model) -> str:
    wanted = ", ".join(f"'{tensor.name}' {format_shape(tensor.source_shape)}" for tensor in model.inputs)
    return f"{model.name} takes {wanted}"


def _name_for(tensor: Tensor, loaded: Mapping[str, AnyArray]) -> str:
    return next((name for name in (tensor.name, bare_name(tensor.name)) if name in loaded), "")


def _sized_inputs(loaded: Mapping[str, AnyArray], model: Model, request: Request) -> list[Tensor]:
    """Sizes that the model leaves open are the file's."""

    def sized(tensor: Tensor) -> Tensor:
        unlabelled = [name for name in loaded if not LABEL_NAME.search(name)]
        own = _name_for(tensor, loaded) if model.inputs[1:] else tensor.name
        for name in (request.part, own, *by_purpose(unlabelled, request.calibrating)):
            for shape in (loaded[name].shape[1:], loaded[name].shape) if name in loaded else ():
                if (found := model.sized_for(tensor, shape)) is not tensor:
                    return found
        return tensor

    return list(map(sized, model.inputs)) if model.open_sizes else list(model.inputs)


def _fitted(loaded: Mapping[str, AnyArray], inputs: Sequence[Tensor], request: Request, path: Path) -> Batch | None:
    if len(inputs) == 1:
        return _chosen(loaded, inputs[0], request, path)
    named = ((_name_for(tensor, loaded), tensor) for tensor in inputs)
    found = [_direct(loaded[name], tensor, request, path) for name, tensor in named if name]
    arrays = tuple(batch.arrays[0] for batch in found if batch is not None)
    if len(arrays) != len(inputs):
        return None
    if len(counts := {len(array) for array in arrays} - {1}) > 1:
        held = ", ".join(f"{len(array)} for '{tensor.name}'" for array, tensor in zip(arrays, inputs, strict=True))
        raise RuyiError(f"its arrays hold different numbers of samples: {held}", "Give each as many, or one.", path)
    count = max(counts, default=1)
    return Batch(tuple(a if len(a) == count else np.broadcast_to(a, (count, *a.shape[1:])) for a in arrays))


def _chosen(loaded: Mapping[str, AnyArray], tensor: Tensor, request: Request, path: Path) -> Batch | None:
    named = request.part or (tensor.name if tensor.name in loaded else "")
    unlabelled = [name for name in loaded if not LABEL_NAME.search(name)] or list(loaded)
    names = [named] if named else by_purpose(unlabelled, request.calibrating)
    for read in (_direct, _recorded):
        found = {name: batch for name in names if (batch := read(loaded[name], tensor, request, path)) is not None}
        for name, batch in found.items():
            if others := [other for other in found if other != name]:
                message = phrase("the samples are its array '{0}', and not {1}", name, ", ".join(others))
                hint = phrase("To take another, write {0}@{1}.", path.name, others[0])
                return replace(batch, part=name).saying("note", message, hint, path)
            return replace(batch, part=name)
    return None


def _fits(shape: Shape, tensor: Tensor, *, whole: bool = False) -> bool:
    blank = np.broadcast_to(False, shape)
    return (fit_shape(blank, tensor.source_shape) if whole else fit_input(blank, tensor)) is not None


def _direct(array: AnyArray, tensor: Tensor, request: Request, path: Path) -> Batch | None:
    """An array of whole samples, or one sample."""
    want = squeezed(tensor.source_shape)
    if array.ndim and _fits(array.shape[1:], tensor, whole=True):
        flat = len(want) == 2 and len(squeezed(array.shape[1:])) == 1 and len(array)
        return _flat_rows(array, tensor, request, path) if flat else Batch((array,))
    if _fits(array.shape, tensor, whole=True):
        return Batch((np.asarray(array)[None],))
    if array.ndim and _fits(array.shape[1:], tensor):
        return Batch((array,))
    if _fits(array.shape, tensor) or _is_picture(array.shape, array, tensor):
        return Batch((np.asarray(array)[None],))
    if _is_picture(array.shape[1:], array, tensor):
        return Batch((array,))
    if len(tensor.shape) == 4 and array.ndim == 5 and _fits(array.shape[2:], tensor):  # A data loader's batches.
        return Batch((np.asarray(array).reshape(-1, *array.shape[2:]),))
    if len(want) == 2 and array.ndim > 2 and squeezed(array.shape[1:]) == want[::-1] and find_cut(want, want):
        turned = Batch((np.asarray(array).reshape(-1, *want[::-1]).transpose(0, 2, 1),))
        message = phrase("its samples are {0}, and are transposed to {1}", *map(format_shape, (want[::-1], want)))
        return turned.saying("note", message, "", path)
    return None


def _is_picture(shape: Shape, array: AnyArray, tensor: Tensor) -> bool:
    """Of any size, since it can be resized."""
    colour = len(shape) == 3 and shape[2] == 3 and min(shape[:2]) > 4
    return colour and array.dtype == np.uint8 and len(tensor.shape) == 4 and ImageSlot.of(tensor) is not None


def _flat_rows(array: AnyArray, tensor: Tensor, request: Request, path: Path) -> Batch:
    """Rows that each have a window's size may also be the channels of one recording, or hold channel after channel."""
    batch, want = Batch((array,)), squeezed(tensor.source_shape)
    if find_cut(want, want) is None:
        return batch
    first = np.stack([array[index] for index in range(min(len(array), _WINDOWS_JUDGED))])
    plain = roughness(first.reshape(-1, *want))
    if (cut := find_cut(array.shape, want)) and not cut.time_first:
        shape, reshape = format_shape(array.shape), phrase("Save it as Nx{0} to leave no doubt.", format_shape(want))
        if roughness(cut.windows(np.asarray(array), None)) < plain:
            message = phrase("{0} is read as one recording with its channels first, not as a sample a row", shape)
            return _windowed(array, cut, request, path).saying("warning", message, reshape, path)
        message = phrase("{0} is read as a sample a row, not as one recording with its channels first", shape)
        return batch.saying("warning", message, reshape, path)
    return doubting_order(batch, tensor, path)


def doubting_order(batch: Batch, tensor: Tensor, path: Path) -> Batch:
    """Warns of flat samples that would be far smoother in time if they were read the other way round."""
    (array, *others), want = batch.arrays, squeezed(tensor.source_shape)
    if others or len(want) != 2 or find_cut(want, want) is None:
        return batch
    first = np.stack([array[index] for index in range(min(len(array), _WINDOWS_JUDGED))])
    turned = first.reshape(-1, *want[::-1]).transpose(0, 2, 1)
    if not roughness(turned) < _CLEARLY_SMOOTHER * roughness(first.reshape(-1, *want)):
        return batch
    shapes = format_shape(want), format_shape(want[::-1])
    message = phrase("its values are read as {0}, but they look like {1}, with the channels on the other axis", *shapes)
    return batch.saying("warning", message, phrase("If so, save them as a .npy of Nx{0}.", shapes[1]), path)


def _recorded(array: AnyArray, tensor: Tensor, request: Request, path: Path, table: bool = False) -> Batch | None:
    cut = find_cut(array.shape, tensor.source_shape, asked=table or request.feed.hop is not None)
    if cut is None and table and len(squeezed(tensor.source_shape)) == 1:
        # A flat input takes its window step by step.
        steps, spare = divmod(tensor.size, array.shape[1])
        cut = Cut(steps, array.shape[1], True, True) if not spare and 1 < steps <= len(array) else None
    return None if cut is None else _windowed(array, cut, request, path)


def _windowed(array: AnyArray, cut: Cut, request: Request, path: Path) -> Batch:
    batch, hop = Batch((cut.windows(np.asarray(array), request.feed.hop),)), request.feed.hop or cut.steps
    steps = math.prod(array.shape) // cut.channels
    if steps == cut.steps:
        return batch
    spare = (steps - cut.steps) % hop
    message = phrase("its {0} steps are cut into {1} windows of {2}, {3} apart", steps, len(batch), cut.steps, hop)
    return batch.saying("note", message + (phrase("; the last {0} are left out", spare) if spare else ""), "", path)


def as_picture(array: Array, tensor: Tensor) -> Array | None:
    """Rows x columns x 3 bytes, if these are the pixels of an image input."""
    slot = ImageSlot.of(tensor)
    if slot is None or array.dtype != np.uint8 or (len(tensor.shape) < 4 and min(slot.height, slot.width) <= 16):
        return None
    if (fitted := fit_input(array, tensor)) is None:
        return array if _is_picture(array.shape, array, tensor) else None
    if array.size != slot.height * slot.width * slot.channels:
        return None
    own = tensor.from_source(fitted)[0] if len(tensor.shape) == 4 else fitted
    pixels = (own.transpose(1, 2, 0) if slot.planar else own).reshape(slot.height, slot.width, slot.channels)
    return np.repeat(pixels, 3 // slot.channels, axis=2)
