"""What the labels say of the boxes in which two models differ. The verdict itself knows no labels."""

from collections import Counter

from ruyi.engine.session.evaluation.evaluated_models import runnable_decoder
from ruyi.engine.session.session import Session
from ruyi.engine.support.progress import Progress
from ruyi.engine.views.detections.box_view import ViewSettings
from ruyi.engine.views.detections.labelled import Standing
from ruyi.engine.views.detections.sample_grid import answers_of, tiles_of
from ruyi.engine.views.detections.scene import REFERENCE
from ruyi.engine.views.detections.truth_editor import TruthEditor
from ruyi.engine.views.results import LabelledLoss


def labelled_loss(session: Session, progress: Progress) -> LabelledLoss | None:
    """None if no sample has labels."""
    decoder = runnable_decoder(session)
    if decoder is None or (answers := answers_of(session, decoder.thresholds, progress)) is None:
        return None
    space = answers.predictions.spaces[0]
    truth = TruthEditor(session.project.truth, space.names[space.background :], None)
    tiles = tiles_of(answers, ViewSettings(decoder.thresholds), REFERENCE, truth)
    if len(tiles) < len(session.runnable_samples()) or not any("true" in tile.counts for tile in tiles):
        return None
    counts: Counter[Standing] = Counter()
    true_lost = 0
    for tile in tiles:
        counts.update(tile.standings)
        if (view := tile.view) and (judged := view.judged.get(REFERENCE)):
            gone = (match for match in view.matches if view.standing(match) in {"lost", "relabelled"})
            true_lost += sum(match.reference in judged.true for match in gone)
    others = counts["lost"] + counts["relabelled"] - true_lost + counts["new"] + counts["shifted"]
    true = sum(tile.counts.get("true", 0) for tile in tiles)
    return LabelledLoss(true, true_lost, counts["false gone"], counts["new false"], others)
