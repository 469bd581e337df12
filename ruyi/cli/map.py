"""`ruyi map`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from ruyi.api import map_project, mapping_session
from ruyi.arguments import Options
from ruyi.cli import detector_options, options, output
from ruyi.engine.project.building import project_target
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import RuyiError


class MethodChoice(StrEnum):
    minmax = "minmax"
    percentile = "percentile"
    mse = "mse"
    kl = "kl"


@options.with_feed
def map_command(
    path: Annotated[
        Path, typer.Argument(metavar="MODEL|CFG", help="A float model, an NNIE .cfg, or a project folder.")
    ],
    calibration: options.Calibration = None,
    target: options.TargetName = None,
    destination: Annotated[Path | None, typer.Option("--output", "-o", help="The file to write.")] = None,
    method: Annotated[MethodChoice | None, typer.Option(help="How ranges are chosen.", case_sensitive=False)] = None,
    per_tensor: Annotated[bool, typer.Option("--per-tensor", help="One weight scale for each layer.")] = False,
    activations: options.Activations = None,
    power_of_two: options.PowerOfTwo = False,
    keep_wider: options.KeepWider = None,
    layers: Annotated[
        list[str] | None, typer.Option("--layer", metavar="NAME=int16|float", help="Keep one layer more precise.")
    ] = None,
    mark: Annotated[
        bool, typer.Option("--mark", help="Only write a prototxt with unsupported layers made Custom.")
    ] = False,
    task: options.TaskName = None,
    decoder: detector_options.DecoderName = None,
    anchors: detector_options.Anchors = None,
    fail_on: options.FailOn = None,
    order: options.Order = None,
    mean: options.Mean = None,
    scale: options.Scale = None,
    resize: options.Resize = None,
    weights: options.Weights = None,
    input_shapes: options.InputShapes = None,
    signature: options.Signature = None,
    scheduler: options.Scheduler = None,
    trusted: options.Trust = False,
    as_json: options.Json = False,
    **feed: Any,
) -> None:
    """Quantize a float model for a target."""
    given = Options(
        task=task,
        decoder=decoder,
        anchors=anchors,
        order=order,
        mean=mean,
        scale=scale,
        resize=resize,
        weights=weights,
        input_shape=input_shapes,
        signature=signature,
        trust=trusted,
        calibration=calibration,
        target=target,
        method=method,
        per_tensor=per_tensor,
        activations=activations,
        power_of_two=power_of_two or None,
        keep_wider=keep_wider,
        layer=layers,
        scheduler=scheduler,
    ) | cast(Options, feed)
    session = mapping_session(path, None, given, output=destination)
    if mark:
        _mark(session, destination, as_json)
        return
    with output.progress_bar() as progress:
        result = map_project(session, destination or session.build().default_destination(), progress)
    output.show(result, as_json)
    output.fail_on(fail_on, result.verdict)


def _mark(session: Session, destination: Path | None, as_json: bool) -> None:
    from ruyi.engine.formats.save import require_suffix
    from ruyi.engine.mapper.nnie.mark import mark_prototxt
    from ruyi.engine.support.files import write_text

    model, target = session.reference.model, project_target(session.project)
    if model.format != "caffe" or model.path is None or target.family != "nnie":
        raise RuyiError("--mark is for a prototxt and an NNIE target", "Add --target hi3559a, for example.", model.path)
    destination = destination or Path(f"{model.path.stem}_marked.prototxt")
    require_suffix(destination, ".prototxt")
    write_text(destination, mark_prototxt(model.path, target))
    if as_json:
        output.print_json({"output": destination, "target": target.name, "segments": [], "problems": []})
    else:
        output.say(f"Wrote {destination}")
