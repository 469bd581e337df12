"""The window's evaluation."""

from collections.abc import Sequence
from pathlib import Path

from ruyi.engine.analysis.evaluation.accuracy import Accuracy
from ruyi.engine.analysis.evaluation.precision import IOU_THRESHOLDS, RECALLS
from ruyi.engine.analysis.evaluation.uncertainty import Difference
from ruyi.engine.session.evaluation.evaluated_models import line_up, rival_of
from ruyi.engine.session.evaluation.evaluating import Evaluation, Result, evaluate
from ruyi.engine.session.evaluation.scoring import TruthSource
from ruyi.engine.session.session import Session
from ruyi.engine.support.progress import Progress

__all__ = [
    "IOU_THRESHOLDS", "RECALLS", "Accuracy", "Difference", "Evaluation", "Result",
]  # fmt: skip


def evaluate_with(others: Sequence[Path], session: Session, progress: Progress) -> Evaluation:
    """The session's models and these further ones, against the project's labels."""
    first = session.mapped(progress) if session.needs_mapping else session
    evaluated_models, samples = line_up([first, *(rival_of(first, path, progress) for path in others)])
    source = TruthSource(first.project.truth, first.project.samples)
    return evaluate(evaluated_models, samples, source, progress).with_differences()
