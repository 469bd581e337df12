"""The arguments that commands share."""

import inspect
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

_IMAGES = "Images"
_MODELS = "Models"
_SOUND = "Sound and state"
_Command = TypeVar("_Command", bound=Callable[..., None])


class OrderChoice(StrEnum):
    rgb = "rgb"
    bgr = "bgr"


class ResizeChoice(StrEnum):
    stretch = "stretch"
    letterbox = "letterbox"
    crop = "crop"


class Gate(StrEnum):
    degraded = "degraded"
    broken = "broken"


FailOn = Annotated[
    Gate | None,
    typer.Option(help="Exit with 1 at this verdict or worse, or an inconclusive one.", case_sensitive=False),
]
TaskName = Annotated[
    str | None,
    typer.Option(
        "--task",
        metavar="NAME|FILE.py",
        help="What the outputs mean: auto, classes, multilabel, boxes, masks, keypoints, embedding, sequence or "
        "signal.",
    ),
]
ModelPath = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A model file, a project folder, or FOLDER@CONFIGURATION.")
]
ReferenceNames = Annotated[
    bool, typer.Option("--reference-names", help="In the table, name each layer as the reference does.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
Inputs = Annotated[
    list[Path] | None,
    typer.Option(
        "--input",
        "-i",
        metavar="X",
        help="An image, folder, data set, list, array, table, sound or raw buffer. May be repeated.",
    ),
]
Calibration = Annotated[
    list[Path] | None, typer.Option(metavar="X", help="Typical inputs, in any form that --input takes.")
]
TargetName = Annotated[
    str | None,
    typer.Option("--target", help="tflite-int8, tflite-int16x8, onnx-int8, onnx-int16x8, an NNIE chip, edgetpu."),
]
Activations = Annotated[
    str | None, typer.Option(metavar="unsigned|signed|symmetric", help="How an ONNX target stores activations.")
]
PowerOfTwo = Annotated[bool, typer.Option("--power-of-two", help="Make every scale of an ONNX target a power of two.")]
KeepWider = Annotated[
    bool | None,
    typer.Option("--keep-wider/--no-keep-wider", help="Keep a part wider where one 8-bit scale would ruin the result."),
]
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
    typer.Option("--input-shape", metavar="NAME=1,3,H,W", help="Set an input's open sizes.", rich_help_panel=_MODELS),
]
Signature = Annotated[
    str | None, typer.Option(metavar="KEY", help="Which signature of a TFLite file runs.", rich_help_panel=_MODELS)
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
RunnerName = Annotated[
    str | None,
    typer.Option(
        "--runner",
        help="What runs the models: ruyi (the default), onnxruntime, litert, litert-reference or tflite-micro.",
        rich_help_panel=_MODELS,
    ),
]
ReferenceRunner = Annotated[str | None, typer.Option(help="--runner for the reference alone.", rich_help_panel=_MODELS)]
CandidateRunner = Annotated[str | None, typer.Option(help="--runner for the candidate alone.", rich_help_panel=_MODELS)]
Trust = Annotated[bool, typer.Option("--trust", help="Let this project's code run, now and later.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Spread the samples over this Dask cluster.")]
Threads = Annotated[int, typer.Option(min=1, help="Threads for each inference.", rich_help_panel=_MODELS)]


def _feed(kind: Any, *names: str, metavar: str | None = None, help: str) -> Any:
    return Annotated[kind | None, typer.Option(*names, metavar=metavar, help=help, rich_help_panel=_SOUND)]


_FEED = {
    "hop": _feed(int, metavar="N", help="Audio samples, or rows of a recording, from one frame to the next."),
    "sample_rate": _feed(int, metavar="HZ", help="Resample sound to this."),
    "features": _feed(str, metavar="KIND", help="What the model gets of sound: waveform, micro or whisper."),
    "sequence": _feed(bool, "--sequence/--no-sequence", help="Carry state from each sample to the next."),
    "state": _feed(list[str], metavar="OUTPUT=INPUT", help="This output feeds that input in the next step."),
    "input_value": _feed(list[str], metavar="NAME=VALUE", help="Give an input a fixed value, as in sr=16000."),
}


def with_feed(command: _Command) -> _Command:
    """Gives a command the options for sound and state, which it receives as `**feed`."""
    *own, _ = inspect.signature(command).parameters.values()
    more = (inspect.Parameter(name, own[-1].kind, default=None, annotation=kind) for name, kind in _FEED.items())
    vars(command)["__signature__"] = inspect.Signature([*own, *more])
    return command
