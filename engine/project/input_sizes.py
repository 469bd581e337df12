"""Choosing the sizes that a model's file leaves open: from the other model, its metadata, the samples or a dump."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ruyi.engine.formats.dumps.reader import dumped_input_shapes, dumped_samples
from ruyi.engine.formats.inputs import Stimulus, open_samples
from ruyi.engine.formats.inputs.audio import frame_length
from ruyi.engine.formats.inputs.feed import is_sample_rate
from ruyi.engine.formats.inputs.preprocessing import ImageSlot
from ruyi.engine.formats.inputs.samples import NUMPY_SUFFIXES
from ruyi.engine.formats.inputs.speech_features import SPEECH_RATE, WHISPER_BANDS, WHISPER_ROWS
from ruyi.engine.formats.translation.inputs import shape_option
from ruyi.engine.graph import Model, Shape, Tensor, format_shape
from ruyi.engine.graph.sizes import UNTOLD, Sizes, Sizing, fits, format_sizes, with_batch_of_one
from ruyi.engine.project import Project
from ruyi.engine.support.errors import Problem, RuyiError, skipping
from ruyi.engine.support.phrases import phrase

_STRIDE = 32
"""Feature pyramids add maps whose sizes agree only where the picture's is a multiple of this."""
_LONGEST_SIDE = 1024
_PHOTO_SIDE = 128
_LINE_ASPECT = 2


def with_sizes(model: Model, other: Model | None, project: Project, dumps: Sequence[Path] = ()) -> Model:
    """A model whose sizes nothing tells can be browsed, and has an error that asks for them."""
    if model.open_sizes is None:
        return model
    failure = None
    try:
        model = _from_metadata(model if other is None else sized_like(model, other))
        model = _from_samples(_for_sound(_with_usual_rate(model), project), project)
        for dump in dumps:
            model = _from_dump(model, dump)
    except RuyiError as error:
        failure = error
    if model.open_sizes is None or not model.open_sizes.guessed:
        return model
    others = (problem for problem in model.problems if problem.cause != UNTOLD)
    return replace(model, problems=(*others, *_questions(model, failure)))


def sized_like(model: Model, other: Model) -> Model:
    """With the other's sizes, and open only where the other is."""
    own, theirs = model.open_sizes, other.open_sizes
    if own is None or (theirs and theirs.guessed):
        return model
    if (
        not own.guessed
        and not own.deciding
        and not _is_closed(model)
        and _is_closed(other)
        and _shapes(model) == _shapes(other)
    ):
        return model.with_fixed_sizes()
    fixed, usual = dict(own.sizing.fixed), dict(own.sizing.usual)
    by_name = {tensor.name: tensor for tensor in other.inputs}
    for place, tensor in enumerate(model.inputs):
        known = by_name.get(tensor.name, other.inputs[place] if len(other.inputs) == len(model.inputs) else None)
        if known is None or not own.varies(tensor.name):
            continue
        sizes = theirs.declared.get(known.name) if theirs and theirs.varies(known.name) else None
        if sizes is not None and own.admits(tensor.name, known.source_shape):
            if tensor.name not in own.guessed and tensor.source_shape == known.source_shape:
                continue
            usual[tensor.name] = known.source_shape
            fixed[tensor.name] = [None if isinstance(size, str) else size for size in sizes]
        elif shape := own.sample_shape(tensor.name, known.source_shape):
            fixed[tensor.name] = shape
            usual.pop(tensor.name, None)
    values = {name: value for name, value in theirs.sizing.values.items() if name in own.deciding} if theirs else {}
    return _read(model, Sizing(fixed, usual, {**own.sizing.values, **values}))


def _is_closed(model: Model) -> bool:
    return model.open_sizes is None or not any(map(model.open_sizes.varies, model.open_sizes.declared))


def _shapes(model: Model) -> list[Shape]:
    return [tensor.shape for tensor in model.inputs]


def _read(model: Model, sizing: Sizing) -> Model:
    sizes = model.open_sizes
    if sizes is None or sizing == sizes.sizing:
        return model
    return replace(sizes.read(sizing), path=model.path)


def _picture_shape(tensor: Tensor, height: int, width: int) -> Shape:
    slot = ImageSlot.of(tensor)
    assert slot is not None
    return slot.resized(tensor, height, width).source_shape


def _from_metadata(model: Model) -> Model:
    """Ultralytics keeps the size that it trained at."""
    if (sizes := model.open_sizes) is None or "imgsz" not in model.metadata:
        return model
    for tensor in model.inputs:
        if tensor.name in sizes.guessed and len(tensor.shape) == 4 and ImageSlot.of(tensor):
            with skipping("reading the picture size in the metadata", ValueError, TypeError, RecursionError):
                height, width = map(int, json.loads(model.metadata["imgsz"]))
                fixed = {**sizes.sizing.fixed, tensor.name: _picture_shape(tensor, height, width)}
                return _read(model, replace(sizes.sizing, fixed=fixed))
    return model


def _for_sound(model: Model, project: Project) -> Model:
    """A waveform or a spectrogram of any length is given one, so that sound can be cut into frames."""
    sizes, sources = model.open_sizes, project.samples or project.calibration
    if sizes is None or not sizes.guessed or not sources:
        return model
    name = model.inputs[0].name
    declared = with_batch_of_one(sizes.declared.get(name, ()))
    if name in sizes.guessed and len(declared) == 3 and declared[1] in WHISPER_BANDS:
        with skipping("taking the model for Whisper", RuyiError):
            fixed = {**sizes.sizing.fixed, name: (1, int(declared[1]), WHISPER_ROWS)}
            whisper = _read(model, replace(sizes.sizing, fixed=fixed))
            if open_samples(sources, [whisper], project.image, feed=project.feed).has_sound:
                return whisper
    found = open_samples(sources, [model], project.image, feed=project.feed)
    if not found.has_sound or (sound := found.read(0).sound) is None:
        return model
    name = found.fed_models[0].inputs[0].name
    declared = with_batch_of_one(sizes.declared.get(name, ()))
    if name not in sizes.guessed or sum(size != 1 for size in declared) != 1:
        return model
    length = frame_length(sound, found.wiring, found.request.feed)
    shape = [length if isinstance(size, str) else size for size in declared]
    return _read(model, replace(sizes.sizing, fixed={**sizes.sizing.fixed, name: shape}))


def _with_usual_rate(model: Model) -> Model:
    """Until a branch is chosen its outputs have no shapes, and without those no sample can be fed."""
    if (sizes := model.open_sizes) is None:
        return model
    values = {name: SPEECH_RATE for name in sizes.deciding if is_sample_rate(name)}
    return _read(model, replace(sizes.sizing, values={**values, **sizes.sizing.values}))


def _from_samples(model: Model, project: Project) -> Model:
    if (sizes := model.open_sizes) is None or not (sizes.guessed or sizes.deciding):
        return model
    if not (sources := project.samples or project.calibration):
        return model
    found = open_samples(sources, [model], project.image, feed=project.feed)
    stimulus = next(found.readable([], ""))
    if stimulus.image is not None:
        return _for_picture(model, stimulus)
    fed = {tensor.name for tensor in found.wiring.fed(model).inputs}
    # Sound, tables and raw files are cut to whatever size the model has.
    if stimulus.path.suffix.lower() not in NUMPY_SUFFIXES and not fed.isdisjoint(sizes.guessed):
        return model
    arrays = dict(zip((tensor.name for tensor in model.inputs), stimulus.inputs(model), strict=True))
    shapes = {name: arrays[name].shape for name in fed}
    usual = {name: shapes.get(name) or _ones(sizes.beside(name, shapes)) for name in sizes.guessed}
    values = {name: int(arrays[name].item()) for name in sizes.deciding}
    return _read(model, Sizing(sizes.sizing.fixed, {**sizes.sizing.usual, **usual}, values))


def _from_dump(model: Model, dump: Path) -> Model:
    if (sizes := model.open_sizes) is None or not sizes.guessed:
        return model
    shapes = dumped_input_shapes(dumped_samples(dump, model)[0], model)
    return _read(model, replace(sizes.sizing, usual={**shapes, **sizes.sizing.usual}))


def _ones(sizes: Sizes) -> Shape:
    return tuple(1 if isinstance(size, str) else size for size in sizes)


def _for_picture(model: Model, stimulus: Stimulus) -> Model:
    """The first picture's size. Lines of text each keep their own width, if the model takes any."""
    sizes, tensor = model.open_sizes, stimulus.image_tensor(model)
    assert sizes is not None and stimulus.image is not None
    if tensor.name not in sizes.guessed:
        return model
    declared, (rows, columns) = with_batch_of_one(sizes.declared[tensor.name]), stimulus.image.shape[:2]
    others = {name: _ones(sizes.declared[name]) for name in sizes.guessed if name != tensor.name}

    def read(height: int, width: int, *, any_width: bool = False) -> Model:
        shape, wider = _picture_shape(tensor, height, width), _picture_shape(tensor, height, width + 1)
        fixed = [None if any_width and size != other else size for size, other in zip(shape, wider, strict=True)]
        return _read(model, Sizing({**sizes.sizing.fixed, tensor.name: fixed}, {**others, tensor.name: shape}))

    slot = ImageSlot.of(tensor)
    assert slot is not None
    any_height = fits(declared, _picture_shape(tensor, slot.height + 1, slot.width))
    if not fits(declared, _picture_shape(tensor, slot.height, slot.width + 1)):
        return read(max(round(rows * slot.width / columns), 1), slot.width)
    ratio = min(_LONGEST_SIDE / max(rows, columns), 1) if any_height else slot.height / rows
    height, width = max(round(rows * ratio), 1), max(round(columns * ratio), 1)
    with skipping("giving the model the first picture's own size", RuyiError):
        if not any_height or columns >= _LINE_ASPECT * rows:
            read(height, width + 1)
            return read(height, width, any_width=True)
        if min(height, width) < _PHOTO_SIDE:
            return _noted(read(height, width), tensor.name)
    coarse = [max(round(length / _STRIDE), 1) * _STRIDE for length in (height, width)]
    return _noted(read(coarse[0] if any_height else height, coarse[1]), tensor.name)


def _noted(model: Model, name: str) -> Model:
    shape = format_shape(model.graph.tensors[model.graph.names[name]].source_shape)
    message = phrase("input '{0}' is set to {1}, after the first picture", name, shape)
    hint = phrase("If the model was trained at another size, set that.")
    return replace(model, problems=(*model.problems, Problem("note", message, hint, model.path, cause="input-size")))


def _questions(model: Model, failure: RuyiError | None) -> list[Problem]:
    assert model.open_sizes is not None
    problems = []
    for name in model.open_sizes.guessed:
        sizes = with_batch_of_one(model.open_sizes.declared[name])
        letters = "NCHW" if len(sizes) == 4 else "N" * len(sizes)
        example = [size if isinstance(size, int) else letter for size, letter in zip(sizes, letters, strict=True)]
        message = phrase("input '{0}' is {1}, and nothing tells its open sizes", name, format_sizes(sizes))
        if failure is not None:
            message += f" ({failure.cause})"
        option = shape_option(name, example)
        hint = phrase(
            "Give pictures or arrays as samples, or set the sizes: choose File > Input Sizes, or pass {0}.", option
        )
        # A TFLite file has sizes of its own, at which it runs.
        runs = model.format == "tflite" and failure is None
        problems.append(Problem("warning" if runs else "error", message, hint, model.path, cause=UNTOLD))
    return problems
