"""What a network will be shown of a sample, for settings that are still being chosen."""

from dataclasses import dataclass, replace

import numpy as np

from ruyi.engine.detection.boxes import Detection
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.formats.inputs.preprocessing import ImageSlot
from ruyi.engine.graph import Array, Model
from ruyi.engine.project import Project
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import Problem, RuyiError


@dataclass(frozen=True, eq=False)
class Preview:
    models: tuple[Model, ...]
    failure: RuyiError | None = None
    """Why it stops short of what was asked for, though the models open."""
    count: int = 0
    problems: tuple[Problem, ...] = ()
    """How the samples were read."""
    stimulus: Stimulus | None = None
    pixels: Array | None = None
    """The fitted picture, with its channels in the order that the network gets them."""
    values: Array | None = None
    """The real values that enter the reference."""
    clipped: float = 0.0
    """The share of them that a quantized input cannot hold."""
    decoder: str = ""
    detections: tuple[Detection, ...] = ()


class Previewer:
    """Keeps the models loaded while the other settings change. For one thread."""

    def __init__(self) -> None:
        self._session: Session | None = None

    def preview(self, project: Project, index: int = 0, detect: bool = False) -> Preview:
        session = self._session_for(replace(project, plugins={}))
        preview = Preview(tuple(side.model for side in session.sides))
        try:
            if (samples := session.samples) is None:
                return preview
            preview = _shown(
                replace(preview, count=len(samples), problems=samples.problems), samples.read(index % len(samples))
            )
            if detect and (stimulus := preview.stimulus) and (decoder := session.decoder):
                preview = replace(preview, decoder=decoder.name)
                found = session.detections(session.reference, session.reference.run(stimulus), stimulus)
                return replace(preview, detections=tuple(found))
        except RuyiError as error:
            return replace(preview, failure=error)
        return preview

    def _session_for(self, project: Project) -> Session:
        known = self._session
        if known is None or _model_files(known.project) != _model_files(project):
            known = self._session = Session.open(project)
        return replace(known, project=project)


def _model_files(project: Project) -> tuple[object, ...]:
    return (
        project.reference,
        project.candidate,
        project.weights,
        project.config,
        project.input_shapes,
        project.signature,
    )


def _shown(preview: Preview, stimulus: Stimulus) -> Preview:
    model = next((model for model in preview.models if model.inputs), None)
    if model is None:
        return preview
    stored, pixels = stimulus.inputs(model), None
    slots = [slot for tensor in model.inputs if (slot := ImageSlot.of(tensor))]
    if stimulus.image is not None:
        pixels = stimulus.preprocessing.pixels(stimulus.image, slots[0])
        values = stimulus.preprocessing.normalize(pixels)
    else:
        values = model.inputs[0].to_real(stored[0])
    clipped = 0.0
    for tensor in (each.inputs[0] for each in preview.models if each.inputs):
        steps = tensor.quantization
        if steps is not None and values.size:
            lost = np.abs(tensor.to_real(tensor.from_real(values)) - values) > 1.5 * np.max(steps.scales)
            clipped = max(clipped, float(lost.mean()))
    return replace(preview, stimulus=stimulus, pixels=pixels, values=values, clipped=clipped)
