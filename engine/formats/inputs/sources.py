"""Opening what the user named as samples."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ruyi.engine.formats.inputs.array_files import archived_names
from ruyi.engine.formats.inputs.arrays import Batch, Request, as_picture
from ruyi.engine.formats.inputs.audio import AUDIO_SUFFIXES, takes_sound
from ruyi.engine.formats.inputs.conventions import choose_preprocessing
from ruyi.engine.formats.inputs.data_sets import find_data_set
from ruyi.engine.formats.inputs.feed import (
    FeedOptions,
    Wiring,
    could_feed,
    is_named_as_state,
    is_sample_rate,
    keeps_state,
    wire,
)
from ruyi.engine.formats.inputs.images import find_deep_white, later_pages
from ruyi.engine.formats.inputs.listing import LIST_SUFFIXES, files_listed, list_folder
from ruyi.engine.formats.inputs.preprocessing import ImageOptions, ImageSlot, Preprocessing
from ruyi.engine.formats.inputs.samples import (
    KINDS,
    NUMPY_SUFFIXES,
    Content,
    Sample,
    SampleSet,
    picture_kind,
    read_batch,
)
from ruyi.engine.formats.inputs.sequence import Timeline
from ruyi.engine.formats.inputs.splits import split_part
from ruyi.engine.formats.inputs.stimulus import Stimulus, takes_image_size
from ruyi.engine.formats.inputs.tables import TABLE_SUFFIXES, holds_text_numbers
from ruyi.engine.graph import Model
from ruyi.engine.support.errors import Doubt, Problem, RuyiError
from ruyi.engine.support.files import read_bytes
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.writes import spare

_Kinds = Sequence[Collection[str]]
_SOUND_LAST = sorted(KINDS, key=lambda suffixes: suffixes == AUDIO_SUFFIXES)
_SEQUENCE_OR_NOT = phrase("Say whether the samples are a sequence in time.")
_MOST_LOOKED_AT = 1000


def open_samples(
    sources: Path | Sequence[Path],
    models: Sequence[Model],
    options: ImageOptions | None = None,
    *,
    feed: FeedOptions | None = None,
    calibrating: bool = False,
) -> SampleSet:
    """Each source is anything that docs/inputs.md lists. Of a split data set, `calibrating` takes the training part."""
    options, problems = options or ImageOptions(), list[Problem]()
    sources = [sources] if isinstance(sources, Path) else sources
    # Clips often lie beside the features that were made of them.
    kinds = KINDS if not models or takes_sound(models, feed.features if feed else None) else _SOUND_LAST
    files = [file for source in sources for file in _files(source, calibrating, problems, kinds)]
    spare(lambda: (file.path for file in files))
    empty = SampleSet((), choose_preprocessing(models, options) if models else Preprocessing(), tuple(models))
    if models and files:
        empty = _wired(empty, files, feed or FeedOptions(), problems)
    samples, errors = list[Sample](), list[RuyiError]()
    for file in files:
        try:
            count, first = _counted(file, empty, options, calibrating, problems)
        except RuyiError as error:  # It keeps its place, and is skipped and reported when its turn comes.
            count, first = 1, file
            errors.append(error)
            if 2 * len(errors) >= len(files) or empty.request.sequence:
                raise errors[0] from None
        samples += [first] if count == 1 else (replace(first, name=f"{file.name}[{i}]", index=i) for i in range(count))
    paths = [file.path for file in files]
    white, doubts = find_deep_white(paths)
    findings = _once_each([*problems, *doubts, *later_pages(paths)])
    found = replace(empty, samples=tuple(samples), given=options, deep_white=white)
    found = replace(found, findings=(*findings, *_resting_state(found)))
    return _in_sequence(found) if found.request.sequence else found


def sample_files(sources: Sequence[Path], *, calibrating: bool = False) -> list[Path]:
    """Those that `open_samples` would take."""
    return [file.path for source in sources for file in _files(source, calibrating, [], KINDS)]


def _wired(samples: SampleSet, files: Sequence[Sample], feed: FeedOptions, problems: list[Problem]) -> SampleSet:
    """Sound is a sequence for a model with state, and so is whatever leaves a model's state inputs unfed."""
    model, audio = samples.models[0], files[0].path.suffix.lower() in AUDIO_SUFFIXES
    wiring, said = wire(model, feed, _supplied(files), audio=audio)
    problems += said
    # A model that is told a rate must get sound of that rate.
    told = (numbers[0] for name, numbers in feed.fixed.items() if is_sample_rate(name) and 1e3 <= numbers[0] <= 1e6)
    feed = replace(feed, sample_rate=feed.sample_rate or int(next(told, 0)) or None)
    sequence = bool(wiring.links or (audio and keeps_state(model))) if feed.sequence is None else feed.sequence
    if feed.sequence is None and not sequence and keeps_state(model):
        message = phrase("it keeps state between runs, but each sample starts from fresh state")
        problems.append(Doubt("warning", message, _SEQUENCE_OR_NOT, model.path, cause="state"))
    if picture_kind(files[0].path):
        problems += _unfed_inputs(model, wiring)
    return replace(samples, wiring=wiring, request=Request(feed=feed, sequence=sequence))


def _unfed_inputs(model: Model, wiring: Wiring) -> Iterator[Problem]:
    """Beside a picture, as the second of a stereo pair. State is not among them, since it does start at zero."""
    free = [tensor for slot, tensor in enumerate(model.inputs) if slot not in {*wiring.fixed, *wiring.links}]
    fed = next(filter(ImageSlot.of, free), None)
    for tensor in free:
        if fed is None or tensor is fed or takes_image_size(tensor) or is_named_as_state(model, tensor):
            continue
        if ImageSlot.of(tensor) or not any(could_feed(output, tensor) for output in model.outputs):
            message = phrase("pictures feed only '{0}', and '{1}' gets zeros", fed.name, tensor.name)
            hint = phrase("Give that input a fixed value, or give a .npz with an array for each input.")
            yield Doubt("warning", message, hint, model.path)


def _resting_state(samples: SampleSet) -> Iterator[Doubt]:
    """The state with which a stream begins is often saved with its samples, and then tests none that follows."""
    if not samples.models or samples.request.feed.sequence is not None or len(samples) < 2 or samples.has_images:
        return
    whole, inputs = samples.models[0], samples.fed_models[0].inputs
    spread = range(0, len(samples), len(samples) // _MOST_LOOKED_AT + 1)
    for place, tensor in enumerate(inputs if inputs[1:] else ()):
        is_real = tensor.dtype.kind == "f" or tensor.quantization is not None
        if not is_real or not any(could_feed(output, tensor) for output in whole.outputs):
            continue
        read = (one for one in map(samples.read_or_error, spread) if isinstance(one, Stimulus))
        values = (one.arrays[place] for one in read if len(one.arrays) == len(inputs))
        if (first := next(values, None)) is None or (first.any() and not is_named_as_state(whole, tensor)):
            continue
        if all(np.array_equal(first, other) for other in values):
            message = phrase("'{0}' looks like state, but is the same in every sample", tensor.name)
            yield Doubt("warning", message, _SEQUENCE_OR_NOT, samples.samples[0].path, cause="state")


def _supplied(files: Sequence[Sample]) -> Collection[str] | None:
    """As `wire` takes it."""
    if (suffix := files[0].path.suffix.lower()) == ".npz":
        return next(filter(None, (archived_names(file.path) for file in files)), None)
    return () if suffix in {".npy", *AUDIO_SUFFIXES, *TABLE_SUFFIXES} else None


def _counted(
    file: Sample, among: SampleSet, options: ImageOptions, calibrating: bool, problems: list[Problem]
) -> tuple[int, Sample]:
    """How many samples the file holds, and the first."""
    if kind := picture_kind(file.path):
        return kind.count(file.path, problems), file
    if not among.models:
        raise RuyiError("this is not a picture", "Give an image, a video or a folder of images.", file.path)
    batch = read_batch(file.path, among.fed_models, replace(among.request, part=file.part, calibrating=calibrating))
    problems += batch.problems
    tensor = among.fed_models[0].inputs[0]
    is_batched = len(tensor.shape) > 3 and tensor.shape[0] > 1
    if is_batched and math.prod(batch.arrays[0].shape[1:]) == tensor.size:
        message = phrase("each batch of {0} in it is one sample, whose class or boxes are its first's", tensor.shape[0])
        hint = phrase("To have each counted, save single samples, of any number but {0}.", tensor.shape[0])
        problems.append(Problem("note", message, hint, file.path, cause="input-reading"))
    content = _content(file.path, batch, among.fed_models[0], options, problems)
    return len(batch), replace(file, part=batch.part, content=content)


def _in_sequence(plain: SampleSet) -> SampleSet:
    """Each file is a sequence. Files of one sample each, such as a video's frames, make one together."""
    together = not any(sample.index for sample in plain.samples) and plain.read(0).sound is None
    starts = [0 if together else position - sample.index for position, sample in enumerate(plain.samples)]
    samples = tuple(replace(sample, position=position) for position, sample in enumerate(plain.samples))
    return replace(plain, samples=samples, timeline=Timeline(plain.read, starts, plain.models[0]))


def _content(path: Path, batch: Batch, model: Model, options: ImageOptions, problems: list[Problem]) -> Content:
    first, scaled = batch.arrays[0], bool(options.mean or options.scale)
    if scaled and batch.sound is not None:
        return "scalable"
    if len(batch.arrays) == 1 and first.dtype.kind in "iu":
        overruled = scaled and path.suffix.lower() in NUMPY_SUFFIXES
        if (overruled or not batch.stored_as) and as_picture(np.asarray(first[0]), model.inputs[0]) is not None:
            return "pixels"
        if scaled and not batch.stored_as:
            return "scalable"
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


def _files(source: Path, calibrating: bool, problems: list[Problem], kinds: _Kinds) -> list[Sample]:
    """One sample for each file."""
    path, part = split_part(source)
    if (data_set := find_data_set(path)) is None:
        return _plain_files(path, part, problems, kinds)
    split = data_set.choose(part, calibrating)
    if (others := [name for name in data_set.splits if name != split]) and not part:
        message = phrase("the samples are its '{0}' split", split)
        message = phrase("the calibration samples are its '{0}' split", split) if calibrating else message
        hint = phrase("To take another, write {0}@{1}.", path.resolve().name, others[0])
        problems.append(Problem("note", message, hint, path, cause="split"))
    return [file for place in data_set.splits[split] for file in _plain_files(place, "", problems, kinds)]


def _plain_files(source: Path, part: str, problems: list[Problem], kinds: _Kinds) -> list[Sample]:
    if source.is_dir():
        listing = list_folder(source, kinds)
        problems += listing.problems
        found = [Sample(path.relative_to(source).as_posix(), path, part=part) for path in listing.files]
    else:
        if not source.is_file():
            read_bytes(source)
        found = [Sample(path.name, path, part=part) for path in _listed(source)]
    if part and picture_kind(found[0].path):
        raise RuyiError(f"it has no part '{part}'", "Only a data set, a .npz and a table have parts.", source)
    return found


def _listed(source: Path) -> list[Path]:
    try:
        return files_listed(source) if source.suffix.lower() in LIST_SUFFIXES else [source]
    except RuyiError:
        if holds_text_numbers(source):
            return [source]
        raise
