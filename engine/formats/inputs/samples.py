"""A data set: samples by index, each read only when it is asked for."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

import numpy as np

from ruyi.engine.formats.inputs.array_files import Stamp, changed
from ruyi.engine.formats.inputs.arrays import Batch, Request, as_picture, read_numpy, read_text_numbers
from ruyi.engine.formats.inputs.audio import AUDIO_SUFFIXES, read_audio
from ruyi.engine.formats.inputs.buffers import BUFFER_SUFFIXES, read_buffer_picture
from ruyi.engine.formats.inputs.feed import Wiring
from ruyi.engine.formats.inputs.images import FULL_WHITE, IMAGE_SUFFIXES, read_image
from ruyi.engine.formats.inputs.listing import LIST_SUFFIXES
from ruyi.engine.formats.inputs.preprocessing import ImageOptions, ImageSlot, Preprocessing
from ruyi.engine.formats.inputs.raw import read_raw
from ruyi.engine.formats.inputs.sequence import Timeline
from ruyi.engine.formats.inputs.stimulus import Stimulus, fit_input
from ruyi.engine.formats.inputs.tables import TABLE_SUFFIXES
from ruyi.engine.formats.inputs.video import VIDEO_SUFFIXES, count_frames, read_frame
from ruyi.engine.graph import Array, Model
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress

NUMPY_SUFFIXES = frozenset({".npy", ".npz"})
RAW_SUFFIXES = frozenset({".bin", ".dat", ".raw"})

Content = Literal["picture", "pixels", "scalable", "values"]
"""An image file; an array of its bytes; other integers or sound, which `mean` and `scale` apply to; or the input."""


@dataclass(frozen=True)
class Sample:
    name: str
    path: Path
    index: int = 0
    """Its place in a file that holds several."""
    part: str = ""
    """The array or the columns that it is taken from."""
    content: Content = field(default="picture", compare=False)
    position: int = field(default=0, compare=False)
    """Its place in its set's timeline, which a subset keeps."""


@dataclass(frozen=True)
class PictureKind:
    """A kind of file that holds pictures."""

    suffixes: frozenset[str]
    read: Callable[[Sample, "SampleSet"], Array]
    count: Callable[[Path, list[Problem]], int] = lambda path, problems: 1


_PICTURE_KINDS = (
    PictureKind(IMAGE_SUFFIXES, lambda sample, among: read_image(sample.path, among.deep_white)),
    PictureKind(BUFFER_SUFFIXES, lambda sample, among: read_buffer_picture(sample.path, among.models)),
    PictureKind(VIDEO_SUFFIXES, lambda sample, among: read_frame(sample.path, sample.index), count_frames),
)
KINDS = (*(kind.suffixes for kind in _PICTURE_KINDS), AUDIO_SUFFIXES, NUMPY_SUFFIXES, RAW_SUFFIXES, TABLE_SUFFIXES)


def picture_kind(path: Path) -> PictureKind | None:
    return next((kind for kind in _PICTURE_KINDS if path.suffix.lower() in kind.suffixes), None)


def is_sample_file(path: Path) -> bool:
    return any(path.suffix.lower() in suffixes for suffixes in (*KINDS, LIST_SUFFIXES))


def read_batch(path: Path, models: Sequence[Model], request: Request) -> Batch:
    if path.suffix.lower() in AUDIO_SUFFIXES:
        return read_audio(path, models, request)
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
    request: Request = field(default_factory=Request, kw_only=True)
    wiring: Wiring = field(default_factory=Wiring, kw_only=True)
    timeline: Timeline | None = field(default=None, kw_only=True)
    """Set where state carries over from each sample to the next."""
    _open_batch: dict[tuple[Path, str, Stamp], Batch] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.samples)

    @cached_property
    def fed_models(self) -> tuple[Model, ...]:
        return tuple(map(self.wiring.fed, self.models))

    @property
    def has_sound(self) -> bool:
        return any(sample.path.suffix.lower() in AUDIO_SUFFIXES for sample in self.samples)

    @property
    def has_images(self) -> bool:
        return any(picture_kind(sample.path) or self._is_pixels(sample) for sample in self.samples)

    @property
    def problems(self) -> tuple[Problem, ...]:
        """How the files were read, where that was open to doubt, and what was left out."""
        unscaled = next((s for s in self.samples if s.content == "pixels" and not self._is_pixels(s)), None)
        if (slip := self.preprocessing.slip) and self.has_images:
            return (*self.findings, slip)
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
        stimulus = partial(
            Stimulus, sample.name, sample.path, self.preprocessing, index=index, wiring=self.wiring,
            frame=sample.index, past=self.timeline, position=sample.position,
        )  # fmt: skip
        if kind := picture_kind(sample.path):
            return stimulus(image=kind.read(sample, self))
        batch = self._batch_of(sample)
        arrays = tuple(np.array(array[sample.index], array.dtype.newbyteorder("=")) for array in batch.arrays)
        stimulus, first = partial(stimulus, sound=batch.sound), self.fed_models[0].inputs[0]
        if self._is_pixels(sample) and (image := as_picture(arrays[0], first)) is not None:
            # An array's channels are in the model's order already, unless the user asks for one.
            swapped = self.preprocessing.order == "bgr" and self.given.order is None
            return stimulus(image=np.ascontiguousarray(image[..., ::-1]) if swapped else image)
        if sample.content == "scalable" and (fitted := fit_input(arrays[0], first)) is not None:
            own, slot = first.from_source(fitted), ImageSlot.of(first)
            axis = 1 if slot and slot.planar else -1
            last = np.moveaxis(np.atleast_1d(own), axis, -1)
            real = self.preprocessing.normalize(last.reshape(1, -1, last.shape[-1])).reshape(last.shape)
            return stimulus(arrays=(first.to_source(np.moveaxis(real, -1, axis)),))
        return stimulus(arrays=arrays, stored_as=batch.stored_as)

    def _batch_of(self, sample: Sample) -> Batch:
        key = sample.path, sample.part, Stamp.of(sample.path)
        if (batch := self._open_batch.get(key)) is None:
            batch = read_batch(sample.path, self.fed_models, replace(self.request, part=sample.part))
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
