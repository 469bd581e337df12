"""`ruyi detect`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from ruyi.cli import options, output
from ruyi.engine.debugger.session import Session
from ruyi.engine.detection.boxes import Detection
from ruyi.engine.detection.presets import preset_names
from ruyi.engine.detection.drawing import CANDIDATE_COLOUR, REFERENCE_COLOUR, draw_detections
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.formats.inputs.images import IMAGE_SUFFIXES, write_image
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.names import file_safe


def detect(
    path: options.ModelPath,
    inputs: options.Inputs = None,
    decoder: Annotated[str | None, typer.Option(metavar="NAME|FILE", help="How outputs become boxes.")] = None,
    destination: Annotated[
        Path | None, typer.Option("--output", "-o", help="Save the boxes on the image: a file, or a folder.")
    ] = None,
    score: Annotated[float | None, typer.Option(min=0, max=1, help="The lowest score to keep.")] = None,
    iou: Annotated[float | None, typer.Option(min=0, max=1, help="Suppress boxes that overlap more.")] = None,
    order: options.Order = None,
    mean: options.Mean = None,
    scale: options.Scale = None,
    resize: options.Resize = None,
    weights: options.Weights = None,
    input_shapes: options.InputShapes = None,
    labels: options.Labels = None,
    profile: options.ProfileName = None,
    as_json: options.Json = False,
) -> None:
    """Find boxes in images. A project runs both of its models."""
    image = options.image_options(order, mean, scale, resize)
    project = options.project_from(
        path,
        inputs=inputs,
        image=image,
        input_shapes=input_shapes,
        profile=profile,
        weights=weights,
        labels=labels,
        decoder=decoder,
    )
    thresholds = {name: value for name, value in (("score", score), ("iou", iou)) if value is not None}
    session = Session.open(replace(project, decoder_settings={**project.decoder_settings, **thresholds}))
    if session.decoder is None:
        hint = f"Choose one with --decoder: {', '.join(preset_names())}."
        raise RuyiError("Ruyi cannot tell how its outputs become boxes", hint, session.reference.model.path)
    lowest_score = session.decoder.score
    skipped: list[Problem] = []
    records: list[list[dict[str, Any]]] = [[], []]
    with output.working() as progress:
        session = session.mapped(progress) if session.needs_mapping else session
        samples = session.runnable_samples()
        for stimulus in samples.readable(skipped, "Detecting", progress):
            found = [session.detections(side, side.run(stimulus), stimulus) for side in session.sides]
            for side_records, detections in zip(records, found, strict=False):
                side_records += [_record(stimulus, detection) for detection in detections]
            if destination is not None:
                _save(stimulus, found, destination, alone=len(samples) == 1)
    output.tell_preprocessing(samples)
    output.tell_problems([*session.problems, *skipped])
    if as_json:
        both = {"detections": records[1], "reference_detections": records[0]}
        output.print_json({**(both if session.candidate else {"detections": records[0]}), "output": destination})
        return
    rows = [
        [
            record["image"],
            side.model.name,
            record["label"],
            f"{record['score']:.2f}",
            *(f"{x:.0f}" for x in record["box"]),
        ]
        for side, side_records in zip(session.sides, records, strict=False)
        for record in side_records
    ]
    if rows:
        output.print_table(
            ["Image", "Model", "Label", "Score", "x0", "y0", "x1", "y1"],
            sorted(rows, key=lambda row: row[0]),
            text_columns=3,
        )
    for side, side_records in zip(session.sides, records, strict=False):
        output.say(f"{side.model.name}: {len(side_records)} boxes with a score of {lowest_score:g} or more.")
    if destination is not None:
        key = " (reference in blue, candidate in orange)" if session.candidate else ""
        output.say(f"Wrote the picture with boxes to {destination}{key}")


def _record(stimulus: Stimulus, detection: Detection) -> dict[str, Any]:
    return {
        "image": stimulus.name,
        "label": detection.label,
        "class": detection.class_index,
        "score": detection.score,
        "box": detection.box,
    }


def _save(stimulus: Stimulus, found: list[list[Detection]], destination: Path, *, alone: bool) -> None:
    if stimulus.image is None:
        raise RuyiError("it is not an image, so there is nothing to draw on", "Leave out -o.", stimulus.path)
    if destination.suffix.lower() not in IMAGE_SUFFIXES:
        destination = destination / f"{file_safe(stimulus.name)}.png"
    elif not alone:
        raise RuyiError("several images cannot go into one file", "Give -o a folder.", destination)
    picture = stimulus.image
    for detections, colour in zip(found, (REFERENCE_COLOUR, CANDIDATE_COLOUR), strict=False):
        picture = draw_detections(picture, detections, colour, below=colour == CANDIDATE_COLOUR)
    write_image(destination, picture)
