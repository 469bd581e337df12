"""The window's evaluation."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ruyi.engine.analysis.evaluation.accuracy import Accuracy
from ruyi.engine.analysis.evaluation.precision import IOU_THRESHOLDS, RECALLS
from ruyi.engine.analysis.evaluation.uncertainty import Difference
from ruyi.engine.project import Project
from ruyi.engine.session.evaluation.evaluated_models import line_up, rival_of
from ruyi.engine.session.evaluation.evaluating import Evaluation, Result, evaluate
from ruyi.engine.session.evaluation.scoring import TruthSource
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress

__all__ = [
    "IOU_THRESHOLDS", "RECALLS", "Accuracy", "Difference", "Evaluation", "Result",
]  # fmt: skip


def evaluate_with(others: Sequence[Path], session: Session, progress: Progress) -> Evaluation:
    """The session's models and these further ones, against the project's labels."""
    first = session.mapped(progress) if session.needs_mapping else session
    evaluated_models, samples = line_up([first, *(rival_of(first, path, progress) for path in others)])
    source = TruthSource(first.project.truth, first.project.samples)
    found = evaluate(evaluated_models, samples, source, progress).with_differences()
    return replace(found, problems=(*found.problems, *_labels_of_other_samples(first.project)))


def _labels_of_other_samples(project: Project) -> Iterator[Problem]:
    """They are matched by name or by order, which other samples may well share."""
    own = project.dropped["samples"].in_file if "samples" in project.dropped else ()
    is_part = all(any(path.is_relative_to(source) for source in own) for path in project.samples)
    if own and not is_part and project.truth and project.truth.exists() and "truth" not in project.dropped:
        message = phrase("these are the labels of the project's own samples, and other samples are open")
        yield Problem("warning", message, phrase("If they do not belong together, choose other labels."), project.truth)
