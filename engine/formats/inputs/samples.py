"""A data set: samples by index, each read only when it is asked for."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ruyi.engine.formats.inputs.arrays import Batch, read_numpy, read_raw
from ruyi.engine.formats.inputs.conventions import choose_preprocessing
from ruyi.engine.formats.inputs.images import IMAGE_SUFFIXES, read_image
from ruyi.engine.formats.inputs.listing import LIST_SUFFIXES, files_in, files_listed
from ruyi.engine.formats.inputs.preprocessing import ImageOptions, Preprocessing
from ruyi.engine.formats.inputs.stimulus import Stimulus
from ruyi.engine.formats.inputs.video import VIDEO_SUFFIXES, count_frames, read_frame
from ruyi.engine.graph import Array, Model
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.files import read_bytes
from ruyi.engine.support.progress import Progress, no_progress

NUMPY_SUFFIXES = frozenset({".npy", ".npz"})
RAW_SUFFIXES = frozenset({".bin", ".dat", ".raw"})


@dataclass(frozen=True)
class Sample:
    name: str
    path: Path
    index: int = 0
    """Its place in a file that holds several."""


@dataclass(frozen=True)
class PictureKind:
    """A kind of file that holds pictures."""

    suffixes: frozenset[str]
    read: Callable[[Sample, Sequence[Model]], Array]
    count: Callable[[Path], int] = lambda path: 1


def _picture_kinds() -> tuple[PictureKind, ...]:
    from ruyi.engine.formats.inputs.buffers import BUFFER_SUFFIXES, read_buffer_picture  # It imports this package.

    return (
        PictureKind(IMAGE_SUFFIXES, lambda sample, models: read_image(sample.path)),
        PictureKind(BUFFER_SUFFIXES, lambda sample, models: read_buffer_picture(sample.path, models)),
        PictureKind(VIDEO_SUFFIXES, lambda sample, models: read_frame(sample.path, sample.index), count_frames),
    )


def _picture_kind(path: Path) -> PictureKind | None:
    return next((kind for kind in _picture_kinds() if path.suffix.lower() in kind.suffixes), None)


def is_sample_file(path: Path) -> bool:
    return _picture_kind(path) is not None or path.suffix.lower() in NUMPY_SUFFIXES | RAW_SUFFIXES | LIST_SUFFIXES


def _read_batch(path: Path, models: Sequence[Model]) -> Batch:
    return (read_numpy if path.suffix.lower() in NUMPY_SUFFIXES else read_raw)(path, models)


@dataclass(frozen=True, eq=False)
class SampleSet:
    samples: tuple[Sample, ...]
    preprocessing: Preprocessing
    models: tuple[Model, ...]
    """Whose inputs tell how to read arrays and raw buffers."""
    scheduler: str | None = None
    """The address of a Dask cluster on which to work through them."""
    _open_batch: dict[Path, Batch] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.samples)

    @property
    def has_images(self) -> bool:
        return any(_picture_kind(sample.path) for sample in self.samples)

    def subset(self, indices: Iterable[int]) -> "SampleSet":
        return replace(self, samples=tuple(self.samples[index] for index in indices))

    def read(self, index: int) -> Stimulus:
        sample = self.samples[index]
        if kind := _picture_kind(sample.path):
            return Stimulus(sample.name, sample.path, self.preprocessing, kind.read(sample, self.models), index=index)
        batch = self._open_batch.get(sample.path)
        if batch is None:
            batch = _read_batch(sample.path, self.models)
            self._open_batch.clear()
            self._open_batch[sample.path] = batch
        arrays = tuple(np.array(array[sample.index], array.dtype.newbyteorder("=")) for array in batch.arrays)
        return Stimulus(sample.name, sample.path, self.preprocessing, None, arrays, batch.stored_as, index)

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
    sources: Path | Sequence[Path], models: Sequence[Model], options: ImageOptions | None = None
) -> SampleSet:
    """Each source is an image, a video, a folder, a list file, a raw buffer, or a `.npy` or `.npz` of real values."""
    samples = []
    for source in [sources] if isinstance(sources, Path) else sources:
        for path, name in _files(source):
            kind = _picture_kind(path)
            if kind is None and not models:
                raise RuyiError("this is not a picture", "Give an image, a video or a folder of images.", path)
            count = kind.count(path) if kind else len(_read_batch(path, models))
            samples += [Sample(name if count == 1 else f"{name}[{index}]", path, index) for index in range(count)]
    preprocessing = choose_preprocessing(models, options or ImageOptions()) if models else Preprocessing()
    return SampleSet(tuple(samples), preprocessing, tuple(models))


def _files(source: Path) -> list[tuple[Path, str]]:
    if source.is_dir():
        kinds = [*(kind.suffixes for kind in _picture_kinds()), NUMPY_SUFFIXES, RAW_SUFFIXES]
        return [(path, path.relative_to(source).as_posix()) for path in files_in(source, kinds)]
    if not source.exists():
        read_bytes(source)
    paths = files_listed(source) if source.suffix.lower() in LIST_SUFFIXES else [source]
    return [(path, path.name) for path in paths]
