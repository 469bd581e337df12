"""Whether a classifier keeps its answer when a picture is slightly cropped, as it does with the right scaling."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ruyi.engine.dataset.cores import Crew
from ruyi.engine.detection.heads.maths import last_ops
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.graph import Array
from ruyi.engine.runners import InterpreterRunner, Runner
from ruyi.engine.tasks.classes import are_logits, chances

_TRIMMED = 12
"""One row and one column in so many are cut off for a second view."""


class Answers(NamedTuple):
    classes: Array
    """One for each picture."""
    steadiness: Array
    """How far beyond chance a second view of each gets the same answer."""
    are_logits: bool
    """On the first picture."""


def answers_to(pictures: Sequence[Stimulus], reference: Runner) -> Answers:
    graph = reference.model.graph
    output, ops = graph.outputs[0], last_ops(graph, graph.outputs[0])

    def scores_of(runner: InterpreterRunner, picture: Stimulus) -> list[Array]:
        runs = (runner.run_for(view, [output]) for view in (picture, _trimmed(picture)))
        return [np.nan_to_num(run[output].reshape(-1)) for run in runs]

    by_picture = Crew[InterpreterRunner](InterpreterRunner.fresh).map(reference.simulation, scores_of, pictures)
    views = list(zip(*by_picture, strict=True))
    whole, trimmed = (np.array([chances(scores, are_logits(scores, ops)) for scores in view]) for view in views)
    steadiness = (whole * (trimmed - trimmed.mean(axis=0))).sum(axis=1)
    return Answers(whole.argmax(axis=1), steadiness, are_logits(views[0][0], ops))


def _trimmed(picture: Stimulus) -> Stimulus:
    image = np.asarray(picture.image)
    top, left = (length // _TRIMMED for length in image.shape[:2])
    return replace(picture, image=np.ascontiguousarray(image[top:, left:]))
