"""A data set: samples by index, each read only when it is asked for."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np

from ruyi.engine.formats.inputs.array_files import Stamp, changed
from ruyi.engine.formats.inputs.arrays import Batch, Request, as_picture, read_numpy, read_text_numbers
from ruyi.engine.formats.inputs.buffers import BUFFER_SUFFIXES, read_buffer_picture
from ruyi.engine.formats.inputs.conventions import choose_preprocessing
from ruyi.engine.formats.inputs.data_sets import find_data_set
from ruyi.engine.formats.inputs.images import FULL_WHITE, IMAGE_SUFFIXES, find_deep_white, read_image
from ruyi.engine.formats.inputs.listing import LIST_SUFFIXES, files_listed, list_folder
from ruyi.engine.formats.inputs.preprocessing import ImageOptions, ImageSlot, Preprocessing
from ruyi.engine.formats.inputs.raw import read_raw
from ruyi.engine.formats.inputs.splits import split_part
from ruyi.engine.formats.inputs.stimulus import Stimulus, fit_input
from ruyi.engine.formats.inputs.tables import TABLE_SUFFIXES, holds_text_numbers
from ruyi.engine.formats.inputs.video import VIDEO_SUFFIXES, count_frames, read_frame
from ruyi.engine.graph import Array, Model
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.files import read_bytes
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress

NUMPY_SUFFIXES = frozenset({".npy", ".npz"})
RAW_SUFFIXES = frozenset({".bin", ".dat", ".raw"})

Content = Literal["picture", "pixels", "integers", "values"]
"""A picture's file; an array of a picture's bytes; other integers, which `mean` and `scale` apply to; or the input."""


@dataclass(frozen=True)
class Sample:
    name: str
    path: Path
    index: int = 0
    """Its place in a file that holds several."""
    part: str = ""
    """The array or the columns that it is taken from."""
    content: Content = field(default="picture", compare=False)


@dataclass(frozen=True)
class PictureKind:
    """A kind of file that holds pictures."""

    suffixes: frozenset[str]
    read: Callable[[Sample, "SampleSet"], Array]
    count: Callable[[Path], int] = lambda path: 1


_PICTURE_KINDS = (
    PictureKind(IMAGE_SUFFIXES, lambda sample, among: read_image(sample.path, among.deep_white)),
    PictureKind(BUFFER_SUFFIXES, lambda sample, among: read_buffer_picture(sample.path, among.models)),
    PictureKind(VIDEO_SUFFIXES, lambda sample, among: read_frame(sample.path, sample.index), count_frames),
)
_KINDS = (*(kind.suffixes for kind in _PICTURE_KINDS), NUMPY_SUFFIXES, RAW_SUFFIXES, TABLE_SUFFIXES)


def _picture_kind(path: Path) -> PictureKind | None:
    return next((kind for kind in _PICTURE_KINDS if path.suffix.lower() in kind.suffixes), None)


def is_sample_file(path: Path) -> bool:
    return any(path.suffix.lower() in suffixes for suffixes in (*_KINDS, LIST_SUFFIXES))


def read_batch(path: Path, models: Sequence[Model], request: Request) -> Batch:
    if path.suffix.lower() in TABLE_SUFFIXES:
        return read_text_numbers(path, models, request)
    return (read_numpy if path.suffix.lower() in NUMPY_SUFFIXES else read_raw)(path, models, request)


@dataclass(frozen=True, eq=False)
class SampleSet:
    samples: tuple[Sample, ...]
    preprocessing: Preprocessing
    models: tuple[Model, ...]
    """Whose inputs tell how to read arrays and raw buffers."""
    scheduler: str | None = None
    """The address of a Dask cluster on which to work through them."""
    given: ImageOptions = field(default_factory=ImageOptions, kw_only=True)
    deep_white: int = field(default=FULL_WHITE, kw_only=True)
    findings: tuple[Problem, ...] = field(default=(), kw_only=True)
    _open_batch: dict[tuple[Path, str, Stamp], Batch] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.samples)

    @property
    def has_images(self) -> bool:
        return any(_picture_kind(sample.path) or self._is_pixels(sample) for sample in self.samples)

    @property
    def problems(self) -> tuple[Problem, ...]:
        """How the files were read, where that was open to doubt, and what was left out."""
        unscaled = next((s for s in self.samples if s.content == "pixels" and not self._is_pixels(s)), None)
        if unscaled is None:
            return self.findings
        message = phrase("it holds 8-bit pixels, and nothing says how to scale them, so the model gets 0 to 255")
        hint = phrase("Set the mean and the scale that it was trained with, such as a scale of 1/255.")
        return (*self.findings, Problem("warning", message, hint, unscaled.path, cause="input-reading"))

    def _is_pixels(self, sample: Sample) -> bool:
        return sample.content == "pixels" and self.preprocessing.source != Preprocessing.source

    def subset(self, indices: Iterable[int]) -> "SampleSet":
        return replace(self, samples=tuple(self.samples[index] for index in indices))

    def read(self, index: int) -> Stimulus:
        sample = self.samples[index]
        stimulus = Stimulus(sample.name, sample.path, self.preprocessing, index=index)
        if kind := _picture_kind(sample.path):
            return replace(stimulus, image=kind.read(sample, self))
        batch = self._batch_of(sample)
        arrays = tuple(np.array(array[sample.index], array.dtype.newbyteorder("=")) for array in batch.arrays)
        first = self.models[0].inputs[0]
        if self._is_pixels(sample) and (image := as_picture(arrays[0], first)) is not None:
            # An array's channels are in the model's order already, unless the user asks for one.
            swapped = self.preprocessing.order == "bgr" and self.given.order is None
            return replace(stimulus, image=np.ascontiguousarray(image[..., ::-1]) if swapped else image)
        if sample.content == "integers" and (fitted := fit_input(arrays[0], first)) is not None:
            own, slot = first.from_source(fitted), ImageSlot.of(first)
            axis = 1 if slot and slot.planar else -1
            last = np.moveaxis(np.atleast_1d(own), axis, -1)
            real = self.preprocessing.normalize(last.reshape(1, -1, last.shape[-1])).reshape(last.shape)
            return replace(stimulus, arrays=(first.to_source(np.moveaxis(real, -1, axis)),))
        return replace(stimulus, arrays=arrays, stored_as=batch.stored_as)

    def _batch_of(self, sample: Sample) -> Batch:
        key = sample.path, sample.part, Stamp.of(sample.path)
        if (batch := self._open_batch.get(key)) is None:
            batch = read_batch(sample.path, self.models, Request(sample.part))
            self._open_batch.clear()
            self._open_batch[key] = batch
        if sample.index >= len(batch):
            raise changed(sample.path)
        return batch

    def read_or_error(self, index: int) -> Stimulus | RuyiError:
        try:
            return self.read(index)
        except RuyiError as error:
            return error

    def readable(self, skipped: list[Problem], what: str, progress: Progress = no_progress) -> Iterator[Stimulus]:
        """Every sample that can be read; the others are added to `skipped`. Raises if none can."""
        failures = 0
        for index in range(len(self)):
            progress(what, index, len(self))
            found = self.read_or_error(index)
            if isinstance(found, Stimulus):
                yield found
                continue
            failures += 1
            if failures == len(self):
                raise found
            skipped.append(found.as_skipped())
        progress(what, len(self), len(self))


def open_samples(
    sources: Path | Sequence[Path],
    models: Sequence[Model],
    options: ImageOptions | None = None,
    *,
    calibrating: bool = False,
) -> SampleSet:
    """Each source is anything that docs/inputs.md lists. Of a split data set, `calibrating` takes the training part."""
    options, samples, problems = options or ImageOptions(), list[Sample](), list[Problem]()
    for source in [sources] if isinstance(sources, Path) else sources:
        for file in _files(source, calibrating, problems):
            if kind := _picture_kind(file.path):
                count = kind.count(file.path)
            elif models:
                batch = read_batch(file.path, models, Request(file.part, calibrating))
                count, content = len(batch), _content(file.path, batch, models[0], options, problems)
                file = replace(file, part=batch.part, content=content)
                problems += batch.problems
            else:
                raise RuyiError("this is not a picture", "Give an image, a video or a folder of images.", file.path)
            samples += (
                [file] if count == 1 else (replace(file, name=f"{file.name}[{i}]", index=i) for i in range(count))
            )
    white, doubts = find_deep_white([sample.path for sample in samples])
    preprocessing = choose_preprocessing(models, options) if models else Preprocessing()
    findings = _once_each([*problems, *doubts])
    return SampleSet(tuple(samples), preprocessing, tuple(models), given=options, deep_white=white, findings=findings)


def _content(path: Path, batch: Batch, model: Model, options: ImageOptions, problems: list[Problem]) -> Content:
    first, scaled = batch.arrays[0], bool(options.mean or options.scale)
    if len(batch.arrays) == 1 and first.dtype.kind in "iu":
        overruled = scaled and path.suffix.lower() in NUMPY_SUFFIXES
        if (overruled or not batch.stored_as) and as_picture(np.asarray(first[0]), model.inputs[0]) is not None:
            return "pixels"
        if scaled and not batch.stored_as:
            return "integers"
    if scaled:
        held = phrase("the input's quantized values") if batch.stored_as else phrase("values that are ready")
        message = phrase("the mean and the scale are not applied to it, since it is taken to hold {0}", held)
        hint = phrase("They apply to pictures, and to arrays of integer pixels such as uint8.")
        problems.append(Problem("warning", message, hint, path, cause="input-reading"))
    return "values"


def _once_each(problems: Sequence[Problem]) -> tuple[Problem, ...]:
    """What is said of how each of many files is read, is said of the first."""
    alike: dict[object, list[Problem]] = {}
    for problem in dict.fromkeys(problems):
        wording = re.sub(r"\d+", "", problem.message)
        alike.setdefault(wording if problem.cause == "input-reading" else problem, []).append(problem)
    return tuple(
        replace(first, message=first.message + phrase(" (likewise for {0} more files)", len(rest))) if rest else first
        for first, *rest in alike.values()
    )


def _files(source: Path, calibrating: bool, problems: list[Problem]) -> list[Sample]:
    """One sample for each file."""
    path, part = split_part(source)
    if (data_set := find_data_set(path)) is None:
        return _plain_files(path, part, problems)
    split = data_set.choose(part, calibrating)
    if (others := [name for name in data_set.splits if name != split]) and not part:
        message = phrase("its '{0}' split is taken, and not {1}", split, ", ".join(others))
        hint = phrase("To take another, write {0}@{1}.", path.resolve().name, others[0])
        problems.append(Problem("note", message, hint, path, cause="split"))
    return [file for place in data_set.splits[split] for file in _plain_files(place, "", problems)]


def _plain_files(source: Path, part: str, problems: list[Problem]) -> list[Sample]:
    if source.is_dir():
        listing = list_folder(source, _KINDS)
        problems += listing.problems
        found = [Sample(path.relative_to(source).as_posix(), path, part=part) for path in listing.files]
    else:
        if not source.is_file():
            read_bytes(source)
        found = [Sample(path.name, path, part=part) for path in _listed(source)]
    if part and _picture_kind(found[0].path):
        raise RuyiError(f"it has no part '{part}'", "Only a data set, a .npz and a table have parts.", source)
    return found


def _listed(source: Path) -> list[Path]:
    try:
        return files_listed(source) if source.suffix.lower() in LIST_SUFFIXES else [source]
    except RuyiError:
        if holds_text_numbers(source):
            return [source]
        raise
