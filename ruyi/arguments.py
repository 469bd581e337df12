"""The arguments that the API's functions and the commands share, and the session that they add up to."""

import difflib
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypedDict, TypeVar

import numpy as np

from ruyi.engine.detection.settings import parse_anchors
from ruyi.engine.formats.inputs import FeedOptions, ImageOptions
from ruyi.engine.formats.inputs.feed import FEATURES
from ruyi.engine.formats.inputs.preprocessing import ORDERS, RESIZES
from ruyi.engine.formats.inputs.video import close_video
from ruyi.engine.graph import Array, Model
from ruyi.engine.mapper.job import ACTIVATIONS, METHODS, PRECISIONS, LayerOverride, MapOptions
from ruyi.engine.project import Project
from ruyi.engine.project.opening import is_project, project_at
from ruyi.engine.project.settings import parse_input_values, parse_numbers, parse_state
from ruyi.engine.project.toml_file import LARGEST_COUNT
from ruyi.engine.project.trust import trust
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_text
from ruyi.engine.support.progress import Progress, no_progress
from ruyi.engine.tasks import TASKS

PathLike = str | os.PathLike[str]
ModelSource = PathLike | Model
"""A model, or the path of one, of a project, of an NNIE `.cfg` or of a folder of dumps."""
Sample = PathLike | Array | Mapping[str, Array]
Samples = Sample | Sequence[Sample]
"""What `--input` takes; or an array of one sample or many, an RGB picture, or arrays by the names of the inputs."""
Numbers = float | Sequence[float] | str
_Choice = TypeVar("_Choice", bound=str)


class FeedArguments(TypedDict, total=False):
    hop: int | None
    sample_rate: int | None
    features: str | None
    sequence: bool | None
    state: Mapping[str, str] | Sequence[str] | None
    """Output -> input."""
    input_value: Mapping[str, Numbers] | Sequence[str] | None


class Options(FeedArguments, total=False):
    """Named as the commands' options. What is given beats the project's value, and None leaves that as it is."""

    order: str | None
    mean: Numbers | None
    scale: Numbers | None
    resize: str | None
    weights: PathLike | None
    input_shape: Mapping[str, Sequence[int]] | Sequence[str] | None
    signature: str | None
    labels: PathLike | None
    profile: str | None
    reference_profile: str | None
    candidate_profile: str | None
    runner: str | None
    reference_runner: str | None
    candidate_runner: str | None
    encoding: str | None
    board: PathLike | None
    truth: PathLike | None
    target: str | None
    calibration: Samples | None
    method: str | None
    per_tensor: bool
    activations: str | None
    power_of_two: bool | None
    keep_wider: bool | None
    layer: Mapping[str, str | tuple[float, float]] | Sequence[str] | None
    task: PathLike | None
    decoder: PathLike | None
    anchors: str | None
    score: float | None
    iou: float | None
    agnostic: bool | None
    scheduler: str | None
    trust: bool


def project_from(
    first: ModelSource,
    second: ModelSource | None,
    samples: Samples | None,
    options: Options,
    scratch: Path | None = None,
) -> Project:
    """Arrays are saved in the `scratch` folder, and so are read exactly as files are."""
    _refuse_unknown(options)
    project = _project_of(first)
    if options.get("trust") and project.file is not None:
        trust(project.folder)
    profile = options.get("profile")
    given: dict[str, Any] = {
        "candidate": _path_of(second),
        "samples": _sample_files(samples, scratch, "samples"),
        "calibration": _sample_files(options.get("calibration"), scratch, "calibration"),
        "image": image_options(options).over(project.image),
        "feed": feed_options(options).over(project.feed),
        "input_shapes": _input_shapes(options.get("input_shape")),
        "signature": options.get("signature"),
        "reference_profile": options.get("reference_profile") or profile,
        "candidate_profile": options.get("candidate_profile") or profile,
        "reference_runner": options.get("reference_runner") or options.get("runner"),
        "candidate_runner": options.get("candidate_runner") or options.get("runner"),
        "encoding": options.get("encoding"),
        "weights": _path_of(options.get("weights")),
        "labels": _path_of(options.get("labels")),
        "board": _path_of(options.get("board")),
        "truth": _path_of(options.get("truth")),
        "target": options.get("target"),
        "task": _task(options.get("task")),
        "scheduler": options.get("scheduler"),
        "map_options": _map_options(project.map_options, options),
    }
    project = replace(project, **{name: value for name, value in given.items() if value is not None})
    return _with_decoder(project, options)


def options_among_many(options: Options, source: ModelSource, place: int) -> Options:
    """For one of several models: the first is the reference, and each other a candidate. A project may hold both."""
    own: Options = {**options, "weights": None} if place else {**options}
    if isinstance(source, Model) or not is_project(Path(source)):
        runner = options.get("candidate_runner") if place else options.get("reference_runner")
        own["reference_runner"] = own["candidate_runner"] = runner
    return own


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """For the time of a job, and the samples that were given as arrays. An error names the array, and not its file."""
    with TemporaryDirectory(prefix="ruyi-samples-", ignore_cleanup_errors=True) as name:
        try:
            yield Path(name)
        except RuyiError as error:
            if error.path is None or not error.path.is_relative_to(name):
                raise
            raise RuyiError(f"the array '{error.path.stem}': {error.cause}", error.hint) from None
        finally:
            close_video()


def open_session(
    project: Project, first: ModelSource, second: ModelSource | None = None, progress: Progress = no_progress
) -> Session:
    """Of a project from `project_from`, with those of the two that are models already."""
    reference, candidate = (_plain(one) if isinstance(one, Model) else None for one in (first, second))
    for model in filter(None, (reference, candidate)):
        _require_signature(model, project.signature)
    return Session.open(project, progress, reference=reference, candidate=candidate)


def _require_signature(model: Model, key: str | None) -> None:
    signatures = model.extras.get("signatures", ())
    if key is not None and signatures[1:] and not any(one.key == key and one.graph == 0 for one in signatures):
        raise RuyiError(f"it was not loaded with the signature '{key}'", "Give that to ruyi.load too.", model.path)


def image_options(options: Options) -> ImageOptions:
    return ImageOptions(
        _choice("order", options.get("order"), ORDERS),
        _numbers("mean", options.get("mean")),
        _numbers("scale", options.get("scale")),
        _choice("resize", options.get("resize"), RESIZES),
    )


def feed_options(options: FeedArguments) -> FeedOptions:
    hop, rate = options.get("hop"), options.get("sample_rate")
    for name, count in (("hop", hop), ("sample-rate", rate)):
        if count is not None and not 1 <= count <= LARGEST_COUNT:
            raise RuyiError(f"--{name} is {count}", f"Give a whole number from 1 to {LARGEST_COUNT}.")
    fixed, state = parse_input_values(_assignments(options.get("input_value"))), options.get("state")
    features = _choice("features", options.get("features"), FEATURES)
    return FeedOptions(fixed, parse_state(_assignments(state)), options.get("sequence"), hop, rate, features)


def _assignments(given: Mapping[str, Any] | Sequence[str] | None) -> Sequence[str]:
    if isinstance(given, Mapping):
        return [f"{name}={','.join(map(str, np.ravel(value).tolist()))}" for name, value in given.items()]
    return [given] if isinstance(given, str) else given or ()


def _refuse_unknown(options: Options) -> None:
    for name in options.keys() - Options.__annotations__.keys():
        close = difflib.get_close_matches(name, Options.__annotations__, 1)
        raise TypeError(f"there is no keyword argument '{name}'" + (f"; did you mean '{close[0]}'?" if close else ""))


def _plain(model: Model) -> Model:
    """Without the figures of a result that is a model too, which would not hold for a changed one."""
    plain: Model = getattr(model, "model", model)
    return plain


def _path_of(source: ModelSource | None) -> Path | None:
    if source is None or isinstance(source, Model):
        return source.path if source else None
    return Path(source)


def _project_of(source: ModelSource) -> Project:
    if isinstance(source, Model):
        return Project(name=source.name, reference=source.path)
    path = Path(source)
    if found := project_at(path):
        return found
    if path.suffix.lower() == ".cfg":
        return Project(name=path.stem, config=path)
    return Project(name=path.name, reference=path)


def _sample_files(samples: Samples | None, scratch: Path | None, name: str) -> tuple[Path, ...] | None:
    if samples is None:
        return None
    if isinstance(samples, str) or not isinstance(samples, Sequence):
        return (_sample_file(samples, scratch, name),)
    return tuple(_sample_file(one, scratch, f"{name}[{place}]") for place, one in enumerate(samples)) or None


def _sample_file(sample: Sample, scratch: Path | None, name: str) -> Path:
    if isinstance(sample, str | os.PathLike):
        return Path(sample)
    assert scratch is not None, "only the API takes arrays"
    if isinstance(sample, Mapping):
        arrays: dict[str, Any] = {key: _numeric(array, name) for key, array in sample.items()}
        np.savez(path := scratch / f"{name}.npz", **arrays)
    elif (array := _numeric(sample, name)).dtype == np.uint8 and array.ndim == 3 and array.shape[2] == 3:
        from PIL import Image

        Image.fromarray(array).save(path := scratch / f"{name}.png", compress_level=0)
    else:
        np.save(path := scratch / f"{name}.npy", array)
    return path


def _numeric(sample: object, name: str) -> Array:
    array = np.asarray(sample)
    if array.dtype.kind not in "biuf" or not array.ndim:
        hint = "Give a path, a NumPy array, arrays by the names of the inputs, or a list of any of these."
        raise RuyiError(f"{name} is a {type(sample).__name__}, and no array of numbers", hint)
    return array


def _choice(name: str, given: str | None, choices: Sequence[_Choice]) -> _Choice | None:
    found = next((choice for choice in choices if given and choice == given.strip().lower()), None)
    if given is not None and found is None:
        raise RuyiError(f"--{name} is '{given}'", f"Choose one of {', '.join(choices)}.")
    return found


def _numbers(name: str, given: Numbers | None) -> tuple[float, ...] | None:
    if given is None:
        return None
    text = given if isinstance(given, str) else ",".join(map(str, np.ravel(given).tolist()))
    try:
        return parse_numbers(text)
    except RuyiError as error:
        raise RuyiError(f"--{name} is '{text}'", error.hint) from None


def _input_shapes(given: Mapping[str, Sequence[int]] | Sequence[str] | None) -> dict[str, tuple[int, ...]] | None:
    if isinstance(given, Mapping):
        given = [f"{name}={','.join(map(str, shape))}" for name, shape in given.items()]
    return dict(map(_input_shape, [given] if isinstance(given, str) else given)) if given else None


def _input_shape(text: str) -> tuple[str, tuple[int, ...]]:
    name, _, sizes = text.rpartition("=")
    lengths = [part.strip() for part in sizes.lower().replace("x", ",").split(",")]
    if not name or not all(length.isdecimal() and int(length) > 0 for length in lengths):
        raise RuyiError(f"--input-shape is '{text}'", "Give the input's name and its sizes, as in data=1,3,224,224.")
    return name, tuple(map(int, lengths))


def _map_options(base: MapOptions, options: Options) -> MapOptions:
    overrides, layers = dict(base.overrides), options.get("layer") or {}
    if not isinstance(layers, Mapping):
        texts = [layers] if isinstance(layers, str) else layers
        layers = {name: word for name, _, word in (text.rpartition("=") for text in texts)}
    for name, setting in layers.items():
        override = overrides.get(name, LayerOverride())
        if not isinstance(setting, str):
            overrides[name] = replace(override, range=(float(setting[0]), float(setting[1])))
            continue
        precision = next((precision for precision in PRECISIONS if precision == setting.strip().lower()), None)
        if not name or precision is None:
            text = f"{name}={setting}" if name else setting
            raise RuyiError(f"--layer is '{text}'", f"Give a layer's name, = and one of {', '.join(PRECISIONS)}.")
        overrides[name] = replace(override, precision=precision)
    method = _choice("method", options.get("method"), METHODS) or base.method
    per_channel = base.per_channel and not options.get("per_tensor")
    keep_wider, power_of_two = options.get("keep_wider"), options.get("power_of_two")
    return replace(
        base,
        method=method,
        per_channel=per_channel,
        overrides=overrides,
        activations=_choice("activations", options.get("activations"), ACTIVATIONS) or base.activations,
        power_of_two=base.power_of_two if power_of_two is None else power_of_two,
        keep_wider=base.keep_wider if keep_wider is None else keep_wider,
    )


def _task(given: PathLike | None) -> str | None:
    """A file that is named here is relative to the working directory."""
    name = None if given is None else os.fspath(given)
    if name is not None and name.lower().endswith(".py"):
        return str(Path(name).absolute())
    return _choice("task", name, TASKS)


def _with_decoder(project: Project, options: Options) -> Project:
    """A file that is named here is relative to the working directory."""
    decoder, anchors = os.fspath(options.get("decoder") or ""), options.get("anchors")
    if decoder.lower().endswith((".py", ".toml")):
        decoder = str(Path(decoder).absolute())
    settings: dict[str, Any] = {
        "score": options.get("score"),
        "iou": options.get("iou"),
        "agnostic": options.get("agnostic"),
    }
    if anchors is not None:
        is_file = anchors.lower().endswith((".txt", ".cfg", ".anchors"))
        settings["anchors"] = parse_anchors(read_text(Path(anchors)) if is_file else anchors)
    given = {key: value for key, value in settings.items() if value is not None}
    return replace(project, decoder=decoder or project.decoder, decoder_settings={**project.decoder_settings, **given})
