"""`ruyi detect`."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from ruyi.arguments import Options, project_from
from ruyi.cli import detector_options, options, output
from ruyi.engine.detection.boxes import Detection
from ruyi.engine.detection.fonts import can_draw
from ruyi.engine.detection.matching import count_fates, match_boxes
from ruyi.engine.detection.presets import preset_names, read_preset
from ruyi.engine.formats.annotations import Annotations, Sheet, read_annotations
from ruyi.engine.formats.annotations.files import converted
from ruyi.engine.formats.inputs import Stimulus, open_samples
from ruyi.engine.formats.labels import read_labels
from ruyi.engine.project.decoder import no_decoder
from ruyi.engine.session.evaluation.evaluated_models import runnable_decoder
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.views.detections.box_files import (
    PictureSaver,
    annotated,
    annotations_of,
    detect_all,
    refuse_truth,
    sheet_of_last,
    write_keeping_copies,
)
from ruyi.engine.views.detections.box_results import holds_boxes
from ruyi.engine.views.detections.scene import CANDIDATE, REFERENCE, detections_in, result_sheet
from ruyi.results.records import problem_record


class FormatChoice(StrEnum):
    image = "image"
    coco = "coco"
    voc = "voc"
    yolo = "yolo"
    detresult = "detresult"


@dataclass
class _Report:
    titles: Mapping[str, str]
    """Layer -> the model or file behind it. The last is the one that `detections` holds."""
    images: list[tuple[str, Mapping[str, Sequence[Detection]]]] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    lowest_score: float | None = None

    def boxes(self, layer: str) -> Iterator[tuple[str, Detection]]:
        return ((name, one) for name, layers in self.images for one in layers[layer])


def _list_decoders(wanted: bool) -> None:
    if wanted:
        rows = [[name, read_preset(name)["description"]] for name in preset_names()]
        output.print_table(["Decoder", "For"], rows, text_columns=2)
        raise typer.Exit


def detect(
    path: Annotated[
        Path, typer.Argument(metavar="MODEL", help="A model, a project folder, or a file or folder of boxes to draw.")
    ],
    inputs: options.Inputs = None,
    decoder: detector_options.DecoderName = None,
    destination: Annotated[
        Path | None, typer.Option("--output", "-o", help="An image with the boxes, a folder, or a COCO .json.")
    ] = None,
    kind: Annotated[FormatChoice | None, typer.Option("--format", help="What -o writes.", case_sensitive=False)] = None,
    score: Annotated[float | None, typer.Option(min=0, max=1, help="The lowest score to keep.")] = None,
    iou: detector_options.Iou = None,
    agnostic: detector_options.Agnostic = None,
    anchors: detector_options.Anchors = None,
    box_order: detector_options.BoxOrder = None,
    trusted: options.Trust = False,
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
    list_decoders: Annotated[
        bool, typer.Option("--list-decoders", help="Show the presets.", callback=_list_decoders, is_eager=True)
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Find boxes in images, or draw and convert those of a file. A project runs both of its models."""
    if kind is not None and destination is None:
        raise RuyiError("--format says what -o writes, but there is no -o", "Give -o a file or a folder.")
    is_json = destination is not None and destination.suffix.lower() == ".json"
    by_suffix = "coco" if is_json else "image"
    written = kind.value if kind else by_suffix
    if written == "coco" and destination is not None and not is_json:
        destination /= "boxes.json"
    if holds_boxes(path):
        results = read_annotations(path, read_labels(labels) if labels else (), box_order)
        report = _from_file(results, inputs, score, destination, written)
    else:
        given = Options(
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
            decoder=decoder,
            anchors=anchors,
            score=score,
            iou=iou,
            agnostic=agnostic,
        )
        project = project_from(path, None, inputs, given)
        report = _from_models(Session.open(project), decoder is not None, destination, written)
    shown = (one.label for layer in report.titles for _, one in report.boxes(layer))
    if destination is not None and written == "image" and not all(map(can_draw, shown)):
        message = "no Chinese font was found, so the pictures show class numbers"
        report.problems.append(Problem("warning", message, "Install Noto Sans CJK or WenQuanYi Micro Hei."))
    output.tell_problems(report.problems)
    if as_json:
        output.print_json({**_json(report), "output": destination})
        return
    _print(report)
    if destination is not None:
        key = " (reference in blue, candidate in orange)" * (CANDIDATE in report.titles and written == "image")
        output.say(f"Wrote the {'pictures with ' * (written == 'image')}boxes to {destination}{key}")


def _picture_writer(saver: PictureSaver | None) -> Callable[[Stimulus, Mapping[str, Sequence[Detection]]], None]:
    def write(stimulus: Stimulus, layers: Mapping[str, Sequence[Detection]]) -> None:
        if saver is not None and stimulus.image is None:
            raise RuyiError("it is not an image, so there is nothing to draw on", "Leave out -o.", stimulus.path)
        if saver is not None and stimulus.image is not None:
            saver.save(stimulus.name, annotated(stimulus.image, layers))

    return write


def _from_models(session: Session, asked_for: bool, destination: Path | None, written: str) -> _Report:
    decoder = runnable_decoder(session, asked_for=asked_for)
    if decoder is None:
        raise no_decoder(session.reference.model)
    if destination is not None and written != "image":
        refuse_truth(destination, session.project.truth)
    sheets, names = [], tuple[str, ...]()
    with output.progress_bar() as progress:
        session = session.mapped(progress) if session.needs_mapping else session
        samples, sides = session.runnable_samples(), dict(zip((REFERENCE, CANDIDATE), session.sides, strict=False))
        titles = {layer: side.model.name for layer, side in sides.items()}
        report = _Report(titles, [], [*session.problems, *decoder.problems], decoder.score)
        draw = _picture_writer(PictureSaver(destination, samples) if destination and written == "image" else None)
        found = detect_all(session, samples, decoder, decoder.thresholds, report.problems, progress)
        for stimulus, scene, layers in found:
            names = scene.names
            report.images.append((stimulus.name, layers))
            sheets.append(sheet_of_last(scene, layers))
            draw(stimulus, layers)
    output.tell_preprocessing(samples)
    output.tell(f"Decoder: {decoder.name}")
    if destination is not None and written != "image":
        report.problems += write_keeping_copies(annotations_of(sheets, names, written, destination))
    return report


def _from_file(
    results: Annotations, inputs: list[Path] | None, score: float | None, destination: Path | None, written: str
) -> _Report:
    report = _Report({REFERENCE: results.path.name}, [], list(results.problems), score)

    def add(name: str, sheet: Sheet) -> Mapping[str, Sequence[Detection]]:
        report.images.append(
            (name, {REFERENCE: [d for d in detections_in(sheet, results) if not d.score < (score or 0)]})
        )
        rows = [one.row for one in report.images[-1][1][REFERENCE]]
        sheets[name] = Sheet(name, tuple(sheet.marks[row] for row in rows), sheet.size, kept=sheet.kept)
        return report.images[-1][1]

    sheets: dict[str, Sheet] = {}
    if inputs:
        samples = open_samples(inputs, [])
        report.problems += samples.problems
        draw = _picture_writer(PictureSaver(destination, samples) if destination and written == "image" else None)
        with output.progress_bar() as progress:
            for stimulus in samples.readable(report.problems, "Drawing", progress):
                assert stimulus.image is not None
                size = stimulus.image.shape[1], stimulus.image.shape[0]
                if sheet := result_sheet(results, stimulus.name, size, alone=len(samples) == 1):
                    draw(stimulus, add(stimulus.name, sheet))
        if not sheets:
            raise RuyiError("it names none of these images", "Give the images that it describes.", results.path)
    else:
        unsized = written == "yolo" and any(sheet.size is None for sheet in results.sheets.values())
        if results.format == "yolo" or unsized or (destination is not None and written == "image"):
            raise RuyiError("this needs the images too", "Name them with --input.", results.path)
        for name, sheet in results.sheets.items():
            add(name, sheet)
    if destination is not None and written != "image":
        kept = Annotations(results.format, results.path, results.classes, sheets, kept=results.kept)
        report.problems += write_keeping_copies(converted(kept, written, destination))
    return report


def _json(report: _Report) -> dict[str, Any]:
    records = {layer: [_record(name, one) for name, one in report.boxes(layer)] for layer in report.titles}
    content: dict[str, Any] = {"detections": records.get(CANDIDATE, records[REFERENCE])}
    if CANDIDATE in records:
        content |= {"reference_detections": records[REFERENCE], "fates": _fates(report)}
    return {**content, "problems": [problem_record(problem) for problem in dict.fromkeys(report.problems)]}


def _record(image: str, found: Detection) -> dict[str, Any]:
    record = {"image": image, "label": found.label, "class": found.class_index, "score": found.score, "box": found.box}
    return {**record, "keypoints": found.keypoints} if found.keypoints else record


def _fates(report: _Report) -> Mapping[Any, int]:
    return count_fates(
        [match for _, found in report.images for match in match_boxes(found[REFERENCE], found[CANDIDATE])]
    )


def _print(report: _Report) -> None:
    rows = [
        [name, title, one.label, "" if math.isnan(one.score) else f"{one.score:.2f}", *(f"{x:.0f}" for x in one.box)]
        for name, layers in report.images
        for layer, title in report.titles.items()
        for one in layers[layer]
    ]
    if rows:
        output.print_table(["Image", "Model", "Label", "Score", "x0", "y0", "x1", "y1"], rows, text_columns=3)
    limit = "" if report.lowest_score is None else f" with a score of {report.lowest_score:g} or more"
    for layer, title in report.titles.items():
        count = sum(1 for _ in report.boxes(layer))
        output.say(f"{title}: {count} {'box' if count == 1 else 'boxes'}{limit}.")
    if CANDIDATE in report.titles:
        output.say(", ".join(f"{count} {fate}" for fate, count in _fates(report).items()) + ".")
