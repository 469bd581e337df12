"""The window's runs over all samples: an evaluation, and the answers by which the samples are ranked."""

from collections.abc import Sequence
from pathlib import Path

from ruyi.engine.analysis.evaluation.accuracy import Accuracy
from ruyi.engine.analysis.evaluation.precision import IOU_THRESHOLDS, RECALLS
from ruyi.engine.dataset import Reduced
from ruyi.engine.detection.boxes import Thresholds
from ruyi.engine.session.evaluation.entrants import entrants_of, line_up, rival_of, runnable_decoder
from ruyi.engine.session.evaluation.evaluating import Evaluation, Result, TruthSource, evaluate
from ruyi.engine.session.evaluation.predicting import Predictions, predict
from ruyi.engine.session.session import Session
from ruyi.engine.support.progress import Progress

__all__ = [
    "IOU_THRESHOLDS", "RECALLS", "Accuracy", "Evaluation", "Predictions", "Reduced", "Result",
]  # fmt: skip

_LOWEST_RANKED_SCORE = 0.01


def evaluate_with(others: Sequence[Path], session: Session, progress: Progress) -> Evaluation:
    """The session's models and these further ones, against the project's labels."""
    first = session.mapped(progress) if session.needs_mapping else session
    entrants, samples = line_up([first, *(rival_of(first, path, progress) for path in others)])
    return evaluate(entrants, samples, TruthSource(first.project.truth, first.project.samples), progress)


def run_all(session: Session, thresholds: Thresholds, progress: Progress) -> Reduced[Predictions]:
    """Weak boxes are kept, so that the score can change without another run."""
    samples = session.runnable_samples()
    entrants = entrants_of(session, samples, runnable_decoder(session))
    return predict(entrants, samples, progress, thresholds=thresholds, lowest_score=_LOWEST_RANKED_SCORE)
