"""`ruyi tune`."""

from pathlib import Path
from typing import Annotated, Any, cast

import typer

from ruyi.api import mapping_session, tune_project
from ruyi.arguments import Options
from ruyi.cli import detector_options, options, output
from ruyi.engine.analysis.tuning import Goal
from ruyi.engine.analysis.verdict import FEWEST_ANSWERS, Verdict
from ruyi.engine.session.tuning import tuned_path


def _share(text: str) -> float:
    return float(text.removesuffix("%")) / 100 if text.endswith("%") else float(text)


def _doubt_in_loss(verdict: Verdict) -> str:
    if verdict.status == "inconclusive" and verdict.samples < FEWEST_ANSWERS:
        return f"Too few samples were held out to show that --max-loss is met. Give {4 * FEWEST_ANSWERS} or more."
    if verdict.doubts_samples or (verdict.is_misleading and verdict.status != "inconclusive"):
        return f"The share that is lost does not show that --max-loss is met. {verdict.summary}"
    return ""


@options.with_feed
def tune(
    path: Annotated[
        Path, typer.Argument(metavar="MODEL|CFG", help="A float model, an NNIE .cfg, or a project folder.")
    ],
    calibration: options.Calibration = None,
    target: options.TargetName = None,
    destination: Annotated[Path | None, typer.Option("--output", "-o", help="The file to write.")] = None,
    max_loss: Annotated[
        float | None,
        typer.Option(
            metavar="F",
            parser=_share,
            help="Use the fewest 16-bit layers that lose no more of the result than this, such as 0.01 or 1%.",
        ),
    ] = None,
    max_16bit_share: Annotated[
        float | None, typer.Option("--max-16bit-share", metavar="F", help="The share of MACs that may be 16-bit.")
    ] = None,
    target_sqnr: Annotated[
        float | None, typer.Option(metavar="DB", help="Use the fewest 16-bit layers that reach this output SQNR.")
    ] = None,
    per_tensor: Annotated[bool, typer.Option("--per-tensor", help="One weight scale for each layer.")] = False,
    activations: options.Activations = None,
    power_of_two: options.PowerOfTwo = False,
    keep_wider: options.KeepWider = None,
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
    """Quantize a float model, keeping each change that brings its task's result closer to float."""
    given = Options(
        order=order,
        mean=mean,
        scale=scale,
        resize=resize,
        weights=weights,
        input_shape=input_shapes,
        signature=signature,
        trust=trusted,
        target=target,
        per_tensor=per_tensor,
        activations=activations,
        power_of_two=power_of_two or None,
        keep_wider=keep_wider,
        task=task,
        decoder=decoder,
        anchors=anchors,
        scheduler=scheduler,
    ) | cast(Options, feed)
    session = mapping_session(path, calibration, given, output=destination)
    if destination is None and session.project.file is None:
        destination = Path(tuned_path(session).name)
    with output.progress_bar() as progress:
        result = tune_project(session, Goal(max_16bit_share, target_sqnr, max_loss), destination, progress)
    output.show(result, as_json)
    if result.cancelled:
        raise KeyboardInterrupt
    if max_loss is not None and (result.lost is None or result.lost > max_loss):
        output.fail_if(f"The goal of losing at most {max_loss:.2%} was missed. {result.verdict.summary}")
    if max_loss is not None:
        output.fail_if(_doubt_in_loss(result.verdict))
    if target_sqnr is not None and result.after < target_sqnr:
        output.fail_if(f"The target of {target_sqnr:g} dB was missed: tuning reached {result.after:.1f} dB.")
    output.fail_on(fail_on, result.verdict)
