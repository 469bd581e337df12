"""`ruyi diagnose`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

import ruyi
from ruyi.cli import detector_options, options, output
from ruyi.cli.ports import log_of
from ruyi.engine.support.errors import RuyiError


class Figure(StrEnum):
    result = "result"
    weights = "weights"
    activations = "activations"
    rounding = "rounding"
    clipping = "clipping"


class Level(StrEnum):
    error = "error"
    warning = "warning"
    degraded = "degraded"
    broken = "broken"


@options.with_feed
def diagnose(
    reference: Annotated[Path, typer.Argument(help="The float model, a project, or the model that a dump is of.")],
    candidate: Annotated[Path | None, typer.Argument(help="The quantized model, or a dump folder.")] = None,
    inputs: options.Inputs = None,
    candidate_input: Annotated[
        Path | None, typer.Option(metavar="RAW", help="The first sample as the application sent it: bytes or .npy.")
    ] = None,
    board: Annotated[Path | None, typer.Option(metavar="DIR", help="A board's dumps of the candidate.")] = None,
    report: Annotated[
        Path | None, typer.Option(help="Write a page with findings (.html), or the table of layers (.csv).")
    ] = None,
    fail_on: Annotated[
        Level | None, typer.Option(help="Exit with 1 on a finding this severe, or at this verdict, or worse.")
    ] = None,
    repair: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the model with its faults fixed.")] = None,
    target: options.TargetName = None,
    arena_size: Annotated[int | None, typer.Option(min=1, help="The firmware's tensor arena, in bytes.")] = None,
    effects: Annotated[bool, typer.Option(help="Rank the layers by their effect on the result.")] = True,
    rank_by: Annotated[Figure, typer.Option(help="The part of the error to rank them by.")] = Figure.result,
    top: Annotated[int, typer.Option(min=1, help="How many of them to print.")] = 5,
    budget: Annotated[float, typer.Option(metavar="SECONDS", help="How long it may take.")] = 30.0,
    reference_names: options.ReferenceNames = False,
    task: options.TaskName = None,
    decoder: detector_options.DecoderName = None,
    anchors: detector_options.Anchors = None,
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
    trusted: options.Trust = False,
    as_json: options.Json = False,
    **feed: Any,
) -> None:
    """Say why a quantized model or a board diverges from its reference, and what fixes it."""
    candidate, board = log_of(candidate), log_of(board)
    with output.progress_bar() as progress:
        result = ruyi.diagnose(
            reference,
            candidate,
            inputs,
            candidate_input=candidate_input,
            board=board,
            report=report,
            target=target,
            arena_size=arena_size,
            effects=effects,
            rank_by=rank_by,
            top=top,
            reference_names=reference_names,
            budget=budget,
            judge_all=fail_on is not None,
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
            progress=progress,
            **feed,
        )
    try:
        if repair is not None:
            result.repair(repair)
    except RuyiError:
        output.show(result, as_json)  # The findings say what to do instead.
        raise
    output.show(result, as_json)
    if fail_on in {Level.degraded, Level.broken}:
        output.fail_on(fail_on, result.verdict)
    elif fail_on is not None and any(finding.severity in {"error", fail_on} for finding in result.findings):
        raise typer.Exit(output.THRESHOLD_MISSED)
    elif fail_on is not None:
        output.fail_if_damaged(f"--fail-on {fail_on}", result, result.verdict)
