"""The arguments that commands share, and the project that they add up to."""

from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from ruyi.engine.formats.inputs import ImageOptions
from ruyi.engine.project import Project
from ruyi.engine.project.opening import project_at
from ruyi.engine.project.settings import parse_numbers
from ruyi.engine.project.trust import trust
from ruyi.engine.support.errors import RuyiError

_IMAGES = "Images"
_MODELS = "Models"


class OrderChoice(StrEnum):
    rgb = "rgb"
    bgr = "bgr"


class ResizeChoice(StrEnum):
    stretch = "stretch"
    letterbox = "letterbox"
    crop = "crop"


ModelPath = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A model file, a project folder, or FOLDER@CONFIGURATION.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
Inputs = Annotated[
    list[Path] | None,
    typer.Option(
        "--input", "-i", metavar="X", help="An image, folder, list file, raw buffer or .npy. May be repeated."
    ),
]
Calibration = Annotated[
    list[Path] | None, typer.Option(metavar="X", help="Typical inputs, in any form that --input takes.")
]
TargetName = Annotated[str | None, typer.Option("--target", help="tflite-int8, tflite-int16x8, an NNIE chip, edgetpu.")]
Order = Annotated[
    OrderChoice | None, typer.Option(help="Channel order.", case_sensitive=False, rich_help_panel=_IMAGES)
]
Mean = Annotated[
    str | None,
    typer.Option(
        help="value = (pixel - mean) * scale. One number, or one a channel with commas.", rich_help_panel=_IMAGES
    ),
]
Scale = Annotated[
    str | None, typer.Option(help="As --mean; a fraction such as 1/255 will do.", rich_help_panel=_IMAGES)
]
Resize = Annotated[
    ResizeChoice | None, typer.Option(help="How to fit the input.", case_sensitive=False, rich_help_panel=_IMAGES)
]
Weights = Annotated[Path | None, typer.Option(help="A prototxt's caffemodel.", rich_help_panel=_MODELS)]
InputShapes = Annotated[
    list[str] | None,
    typer.Option(
        "--input-shape", metavar="NAME=1,3,H,W", help="Set a Caffe or ONNX input's size.", rich_help_panel=_MODELS
    ),
]
Labels = Annotated[Path | None, typer.Option(help="Class names, one a line.", rich_help_panel=_MODELS)]
ProfileName = Annotated[
    str | None,
    typer.Option(
        "--profile", help="Arithmetic: tflm, litert, litert-optimized, xnnpack or onnxruntime.", rich_help_panel=_MODELS
    ),
]
ReferenceProfile = Annotated[str | None, typer.Option(help="--profile for the reference alone.")]
CandidateProfile = Annotated[str | None, typer.Option(help="--profile for the candidate alone.")]
Trust = Annotated[bool, typer.Option("--trust", help="Let this project's code run, now and later.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Spread the samples over this Dask cluster.")]
Threads = Annotated[int, typer.Option(min=1, help="Threads for each inference.", rich_help_panel=_MODELS)]


def image_options(order: Order = None, mean: Mean = None, scale: Scale = None, resize: Resize = None) -> ImageOptions:
    return ImageOptions(
        order.value if order else None,
        _numbers("--mean", mean),
        _numbers("--scale", scale),
        resize.value if resize else None,
    )


def project_from(
    first: Path,
    second: Path | None = None,
    *,
    inputs: Sequence[Path] | None = None,
    calibration: Sequence[Path] | None = None,
    image: ImageOptions | None = None,
    input_shapes: Sequence[str] | None = None,
    profile: str | None = None,
    trusted: bool = False,
    **fields: Any,
) -> Project:
    """`first` is a project, an NNIE `.cfg`, a model or a dump folder. Flags that were given beat the project's values.

    Further keywords are fields of `Project`; None leaves one as it is.
    """
    if found := project_at(first):
        project = found
        if trusted and project.file is not None:
            trust(project.folder)
    elif first.suffix.lower() == ".cfg":
        project = Project(name=first.stem, config=first)
    else:
        project = Project(name=first.name, reference=first)
    given: dict[str, Any] = {
        "candidate": second,
        "samples": tuple(inputs) if inputs else None,
        "calibration": tuple(calibration) if calibration else None,
        "image": image.over(project.image) if image else None,
        "input_shapes": dict(map(_input_shape, input_shapes)) if input_shapes else None,
        "reference_profile": profile,
        "candidate_profile": profile,
    }
    changes = {name: value for source in (given, fields) for name, value in source.items() if value is not None}
    return replace(project, **changes)


def _numbers(flag: str, text: str | None) -> tuple[float, ...] | None:
    if text is None:
        return None
    try:
        return parse_numbers(text)
    except RuyiError as error:
        raise RuyiError(f"{flag} is '{text}'", error.hint) from None


def _input_shape(text: str) -> tuple[str, tuple[int, ...]]:
    name, _, sizes = text.rpartition("=")
    lengths = [part.strip() for part in sizes.lower().replace("x", ",").split(",")]
    if not name or not all(length.isdecimal() and int(length) > 0 for length in lengths):
        raise RuyiError(f"--input-shape is '{text}'", "Give the input's name and its sizes, as in data=1,3,224,224.")
    return name, tuple(map(int, lengths))
