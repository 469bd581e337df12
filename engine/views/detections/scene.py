"""One picture with what each side made of it, kept so that thresholds can change without another run."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ruyi.engine.detection.boxes import Detection, Proposals, Thresholds
from ruyi.engine.detection.decoder import Decoder
from ruyi.engine.detection.readings import Reading, class_mask, class_scores, mask_on_image, task_without_boxes
from ruyi.engine.detection.recognition import recognise
from ruyi.engine.formats.annotations import Annotations, Sheet
from ruyi.engine.formats.inputs import Placement
from ruyi.engine.formats.labels import same_name
from ruyi.engine.graph import Array
from ruyi.engine.interpreter import Trace
from ruyi.engine.session.evaluation.evaluated_models import runnable_decoder
from ruyi.engine.session.session import Run, Session
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase

REFERENCE, CANDIDATE, BOARD, TRUTH = LAYERS = ("reference", "candidate", "board", "truth")


@dataclass(frozen=True, eq=False)
class Decoded:
    trace: Trace
    placement: Placement
    proposals: Proposals
    names: tuple[str, ...]

    @classmethod
    def of(cls, trace: Trace, placement: Placement, decoder: Decoder, labels: Sequence[str]) -> "Decoded":
        proposals = decoder.propose(trace, placement)
        return cls(trace, placement, proposals, decoder.class_names(proposals, labels))

    def select(self, thresholds: Thresholds) -> list[Detection]:
        return self.proposals.select(self.placement, self.names, thresholds)


@dataclass(frozen=True, eq=False)
class Scene:
    """The mappings are by layer."""

    name: str
    image: Array | None
    run: Run | None = None
    task: Reading | None = None
    decoder: Decoder | None = None
    decoded: Mapping[str, Decoded] = field(default_factory=dict)
    scores: Mapping[str, Array] = field(default_factory=dict)
    masks: Mapping[str, Array] = field(default_factory=dict)
    candidates: tuple[str, ...] = ()
    """The decoders that fit the model."""
    failure: RuyiError | None = None
    """Why there are no boxes."""
    problems: tuple[Problem, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return next((side.names for side in self.decoded.values()), ())

    @property
    def size(self) -> tuple[int, int]:
        return (1, 1) if self.image is None else (self.image.shape[1], self.image.shape[0])


def scene_of(session: Session, run: Run, labels: Sequence[str] = ()) -> Scene:
    stimulus, graph = run.stimulus, session.reference.model.graph
    scene = Scene(stimulus.name if stimulus else "", stimulus.image if stimulus else None, run)
    scene = replace(scene, candidates=recognise(graph).candidates)
    try:
        decoder = runnable_decoder(session)
    except RuyiError as error:
        return replace(scene, failure=error)
    task = "boxes" if decoder else task_without_boxes(graph)
    traces = {REFERENCE: run.reference, CANDIDATE: run.candidate, BOARD: run.board}
    decoded, scores, masks, failure = {}, {}, {}, None
    problems = list(decoder.problems if decoder else ())
    for layer, trace in traces.items():
        model = (session.reference if layer == REFERENCE else session.sides[-1]).model
        if trace is None or task is None or (decoder is None and not all(t in trace for t in trace.graph.outputs)):
            continue
        try:
            if task == "classes":
                scores[layer] = class_scores(trace)
            elif stimulus is not None:
                placement = stimulus.placement(model)
                if decoder is None:
                    masks[layer] = mask_on_image(class_mask(trace, placement.input_size), placement)
                else:
                    decoded[layer] = Decoded.of(trace, placement, decoder, labels)
                    decoded[layer].select(decoder.thresholds)  # The first call loads a kernel, which takes a while.
        except RuyiError as error:
            if layer == BOARD:
                problems.append(
                    Problem("note", phrase("the board's boxes cannot be shown: {0}", error.cause), error.hint)
                )
            else:
                failure = failure or error
    found = replace(scene, decoded=decoded, scores=scores, masks=masks, failure=failure, problems=tuple(problems))
    return replace(found, task=task, decoder=decoder)


def detections_in(sheet: Sheet, annotations: Annotations, names: Sequence[str] = ()) -> list[Detection]:
    """A sheet's boxes for drawing; `row` is each one's place in it. `names` beat those of the file."""
    return [
        Detection(
            mark.box,
            math.nan if mark.score is None else mark.score,
            mark.category,
            names[mark.category] if 0 <= mark.category < len(names) else annotations.label(mark.category),
            row=row,
        )
        for row, mark in enumerate(sheet.marks)
    ]


def results_beside(scene: Scene, results: Annotations, *, alone: bool = False) -> list[Detection] | None:
    """A file's boxes for this picture, numbered and named as the scene's model does."""
    sheet = result_sheet(results, scene.name, scene.size, alone=alone)
    if sheet is None or results.format in {"detresult", "yolo"}:
        return detections_in(sheet, results, scene.names) if sheet else None
    indices = {same_name(name): index for index, name in enumerate(scene.names)}
    found = detections_in(sheet, results)
    return [replace(one, class_index=indices.get(same_name(one.label), one.class_index)) for one in found]


def result_sheet(results: Annotations, name: str, size: tuple[int, int], *, alone: bool = False) -> Sheet | None:
    """In the image's pixels. A file about one image fits an image that is `alone`, whatever they are called."""
    only = next(iter(results.sheets.values())) if alone and len(results.sheets) == 1 else None
    sheet = results.sheet_of(name) or only
    if sheet is not None and sheet.scales and sheet.size == size[::-1]:
        return replace(sheet, size=size)  # Some programs write the height first.
    return sheet.sized(size) if sheet else None
