"""`ruyi compare`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import ruyi
from ruyi.cli import detector_options, options, output
from ruyi.cli.ports import log_of


@options.with_feed
def compare(
    reference: Annotated[Path, typer.Argument(help="The float model, a dump folder, or a project folder.")],
    candidate: Annotated[Path | None, typer.Argument(help="The quantized model, or a dump folder.")] = None,
    inputs: options.Inputs = None,
    board: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A board's dumps, to hold against both float and simulation.")
    ] = None,
    fail_below: Annotated[
        float | None, typer.Option(metavar="COSINE", help="Exit with 1 if any layer's cosine is lower.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(help="Write a page with findings (.html), or the table (.csv).")
    ] = None,
    reference_names: options.ReferenceNames = False,
    unfold: Annotated[
        bool, typer.Option("--unfold", help="List each step of a spelled-out GELU, LayerNorm or attention.")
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
    runner: options.RunnerName = None,
    reference_runner: options.ReferenceRunner = None,
    candidate_runner: options.CandidateRunner = None,
    profile: options.ProfileName = None,
    reference_profile: options.ReferenceProfile = None,
    candidate_profile: options.CandidateProfile = None,
    scheduler: options.Scheduler = None,
    trusted: options.Trust = False,
    as_json: options.Json = False,
    **feed: Any,
) -> None:
    """Compare two models layer by layer, one model under two profiles, or either with a board's dumps."""
    candidate, board = log_of(candidate), log_of(board)
    with output.progress_bar() as progress:
        result = ruyi.compare(
            reference,
            candidate,
            inputs,
            board=board,
            report=report,
            reference_names=reference_names,
            unfold=unfold,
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
            runner=runner,
            reference_runner=reference_runner,
            candidate_runner=candidate_runner,
            profile=profile,
            reference_profile=reference_profile,
            candidate_profile=candidate_profile,
            scheduler=scheduler,
            progress=progress,
            **feed,
        )
    output.show(result, as_json)
    if fail_below is not None:
        output.fail_if(result.missed(fail_below))
        output.fail_if_damaged("--fail-below", result, result.verdict)
    output.fail_if_stopped(fail_on, result)
    output.fail_on(fail_on, result.verdict)
