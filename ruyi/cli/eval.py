"""`ruyi eval`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import ruyi
from ruyi.cli import detector_options, options, output


@options.with_feed
def eval_command(
    paths: Annotated[
        list[Path], typer.Argument(metavar="MODEL...", help="Models or project folders. The first is the reference.")
    ],
    inputs: options.Inputs = None,
    truth: Annotated[
        Path | None,
        typer.Option(
            help="COCO JSON, or a folder of VOC or YOLO files. For a classifier: a list, a .npy or .npz, "
            "or the word `names` or `folders`."
        ),
    ] = None,
    fail_below: Annotated[
        float | None,
        typer.Option(min=0, max=1, help="Exit with 1 if a top-1, mAP@0.5 or, without labels, agreement is lower."),
    ] = None,
    label_offset: Annotated[int, typer.Option(help="Add this to a classifier's labels.")] = 0,
    decoder: detector_options.DecoderName = None,
    score: Annotated[
        float | None, typer.Option(min=0, max=1, help="The lowest score that counts; for mAP 0.001.")
    ] = None,
    iou: detector_options.Iou = None,
    agnostic: detector_options.Agnostic = None,
    anchors: detector_options.Anchors = None,
    box_order: detector_options.BoxOrder = None,
    trusted: options.Trust = False,
    task: options.TaskName = None,
    fail_on: options.FailOn = None,
    order: options.Order = None,
    mean: options.Mean = None,
    scale: options.Scale = None,
    resize: options.Resize = None,
    weights: options.Weights = None,
    input_shapes: options.InputShapes = None,
    signature: options.Signature = None,
    labels: options.Labels = None,
    runner: options.RunnerName = None,
    reference_runner: options.ReferenceRunner = None,
    candidate_runner: options.CandidateRunner = None,
    profile: options.ProfileName = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
    **feed: Any,
) -> None:
    """Measure accuracy or mAP for several models side by side, and their agreement with the first."""
    with output.progress_bar() as progress:
        result = ruyi.evaluate(
            paths,
            inputs,
            truth=truth,
            label_offset=label_offset,
            decoder=decoder,
            score=score,
            iou=iou,
            agnostic=agnostic,
            anchors=anchors,
            box_order=box_order,
            task=task,
            order=order,
            mean=mean,
            scale=scale,
            resize=resize,
            weights=weights,
            input_shape=input_shapes,
            signature=signature,
            trust=trusted,
            labels=labels,
            runner=runner,
            reference_runner=reference_runner,
            candidate_runner=candidate_runner,
            profile=profile,
            scheduler=scheduler,
            progress=progress,
            **feed,
        )
    output.show(result, as_json)
    output.fail_if("" if fail_below is None else result.missed(fail_below))
    output.fail_if_stopped(fail_on, result)
    output.fail_on(fail_on, *(model.verdict for model in result.models))
