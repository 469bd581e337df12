"""Saving what was detected: as annotated pictures, or in an annotation format."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ruyi.engine.detection import drawing
from ruyi.engine.detection.boxes import Detection, Thresholds
from ruyi.engine.detection.decoder import Decoder
from ruyi.engine.formats.annotations import Annotations, Mark, Sheet, write_annotations
from ruyi.engine.formats.annotations.records import file_for, image_stem
from ruyi.engine.formats.inputs import SampleSet, Stimulus
from ruyi.engine.formats.inputs.images import IMAGE_SUFFIXES, write_image
from ruyi.engine.formats.labels import same_name
from ruyi.engine.graph import Array
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.names import as_the_system_sees
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress
from ruyi.engine.support.writes import keeping_copies
from ruyi.engine.views.detections.box_view import BoxView, ViewSettings
from ruyi.engine.views.detections.scene import BOARD, CANDIDATE, REFERENCE, TRUTH, Decoded, Scene

LAYER_COLOURS = {
    TRUTH: drawing.TRUTH_COLOUR,
    REFERENCE: drawing.REFERENCE_COLOUR,
    CANDIDATE: drawing.CANDIDATE_COLOUR,
    BOARD: drawing.BOARD_COLOUR,
}


def annotated(image: Array, layers: Mapping[str, Sequence[Detection]]) -> Array:
    inks = [
        drawing.Ink(layers[layer], colour, below=layer in {CANDIDATE, BOARD} and len(layers) > 1)
        for layer, colour in LAYER_COLOURS.items()
        if layer in layers
    ]
    return drawing.draw_layers(image, inks)


class PictureSaver:
    """Into one file, or a folder with a picture for each sample. It never writes over a sample or its own work."""

    def __init__(self, destination: Path, samples: SampleSet) -> None:
        self._destination = destination
        self._single = destination.suffix.lower() in IMAGE_SUFFIXES and not destination.is_dir()
        if self._single and len(samples) > 1:
            raise RuyiError("several images cannot go into one file", "Give a folder.", destination)
        self._taken = {as_the_system_sees(path.resolve()) for path in {sample.path for sample in samples.samples}}

    def save(self, name: str, picture: Array) -> None:
        path, number = self._destination if self._single else file_for(Sheet(name), self._destination, ".png"), 1
        while as_the_system_sees(path.resolve()) in self._taken:
            if self._single:
                raise RuyiError("this is the input image", "Save the picture under another name.", path)
            number += 1
            path = file_for(Sheet(image_stem(name)), self._destination, f"-{number}.png")
        self._taken.add(as_the_system_sees(path.resolve()))
        write_image(path, picture)


def detect_all(
    session: Session,
    samples: SampleSet,
    decoder: Decoder,
    thresholds: Thresholds,
    skipped: list[Problem],
    progress: Progress = no_progress,
) -> Iterator[tuple[Stimulus, Scene, dict[str, list[Detection]]]]:
    """Each sample with its boxes by layer."""
    for stimulus in samples.readable(skipped, phrase("Detecting"), progress):
        decoded = {}
        for layer, side in zip((REFERENCE, CANDIDATE), session.sides, strict=False):
            decoded[layer] = Decoded.of(side.run(stimulus), stimulus.placement(side.model), decoder, session.labels)
        scene = Scene(stimulus.name, stimulus.image, decoded=decoded)
        yield stimulus, scene, {layer: each.select(thresholds) for layer, each in decoded.items()}


def visible(view: BoxView, settings: ViewSettings) -> dict[str, Sequence[Detection]]:
    layers = {**({TRUTH: view.truth} if view.truth else {}), **view.boxes}
    return {layer: found for layer, found in layers.items() if layer not in settings.hidden}


def sheet_of_last(scene: Scene, layers: Mapping[str, Sequence[Detection]]) -> Sheet:
    """The candidate's boxes, if there is a candidate."""
    last = list(layers)[-1]
    marks = tuple(Mark(one.box, one.class_index, one.score) for one in layers[last])
    return Sheet(scene.name, marks, scene.decoded[last].placement.image_size)


def refuse_truth(destination: Path, truth: Path | None) -> None:
    if truth is not None and destination.resolve() == truth.resolve():
        raise RuyiError("this is the project's ground truth", "Save the model's boxes elsewhere.", destination)


def annotations_of(sheets: Sequence[Sheet], names: Sequence[str], kind: str, path: Path) -> Annotations:
    """Classes keep the model's numbers."""
    used = {mark.category for sheet in sheets for mark in sheet.marks}
    classes = {index: name for index, name in enumerate(names) if same_name(name) != "???" or index in used}
    classes |= {index: str(index) for index in sorted(used - classes.keys())}
    return Annotations(kind, path, classes, {sheet.name: sheet for sheet in sheets})


def write_keeping_copies(annotations: Annotations) -> list[Problem]:
    """What it replaces may be someone's labels, so it says where their copies are."""
    path = annotations.path
    with keeping_copies(path.parent if annotations.format == "coco" else path) as copies:
        write_annotations(annotations)
    if copies.folder is None:
        return []
    message = phrase("files were replaced ({0}); their copies are in {1}", copies.count, str(copies.folder))
    return [Problem("warning", message, path=path, cause="replaced-files")]


def write_boxes(
    session: Session,
    decoder: Decoder,
    thresholds: Thresholds,
    names: Sequence[str],
    kind: str,
    path: Path,
    progress: Progress,
    skipped: list[Problem],
) -> None:
    """The last side's boxes on all samples, in the format `kind`."""
    refuse_truth(path, session.project.truth)
    found = detect_all(session, session.runnable_samples(), decoder, thresholds, skipped, progress)
    sheets = [sheet_of_last(each, layers) for _, each, layers in found]
    skipped += write_keeping_copies(annotations_of(sheets, names, kind, path))
