"""A finding earns its severity: it is undone, and what comes back is measured."""

from collections.abc import Sequence
from dataclasses import replace

from ruyi.engine.analysis.diagnosis import limits
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.experiments import NOTHING, Experiments, Measured
from ruyi.engine.analysis.diagnosis.finding import Confirmation, Finding, Remedy
from ruyi.engine.support.errors import Severity
from ruyi.engine.support.phrases import phrase


def undoing(case: Case, finding: Finding) -> Remedy:
    """Its own remedy; failing that, its layers as the reference has them."""
    if finding.remedy is not None and finding.remedy.changes_values:
        return finding.remedy
    if len(layers := case.layers_of(finding)) > 1:
        return Remedy(phrase("With the reference's layers in the place of these {0}", len(layers)), replaced=layers)
    return Remedy(phrase("With the reference's layer in its place"), replaced=layers)


def weighed(case: Case, experiments: Experiments, finding: Finding) -> Finding:
    """Another fault may hide what this one costs, so it is also tried with no other layer at fault."""
    remedy, own, whole = undoing(case, finding), case.layers_of(finding), experiments.whole
    alone, undone = experiments.measure_each([(NOTHING, own), (remedy, None)])
    gain = experiments.share(whole.loss - undone.loss)
    confirmation = Confirmation.between(remedy.action, whole.quality, undone.quality)
    own_gain = whole.loss - undone.loss
    if limits.BACKFIRING < gain < limits.MOST_OF_THE_LOSS and experiments.share(alone.loss) > limits.REAL_GAIN:
        alone_undone = experiments.measure(remedy, only=own)
        own_gain = alone.loss - alone_undone.loss
        if (hidden := experiments.share(own_gain)) > max(2 * gain, limits.REAL_GAIN):
            action = remedy.action + phrase(" (and all other layers as the reference has them, in both runs)")
            confirmation = Confirmation.between(action, alone.quality, alone_undone.quality)
            gain, confirmation = hidden, replace(confirmation, amid_others=max(gain, 0.0))
    gain = min(max(gain, 0.0), 1.0)
    numbers = {**finding.evidence.numbers, "output_sqnr_db": alone.quality.lowest_db}
    return replace(
        finding,
        severity=_severity(case, finding, remedy, gain, alone),
        evidence=replace(finding.evidence, numbers=numbers),
        confirmation=replace(confirmation, recovered=gain),
        recovered=gain,
        is_partial=own_gain < limits.MOST_OF_THE_LOSS * min(alone.loss, whole.loss),
    )


def among(case: Case, experiments: Experiments, finding: Finding, faults: Sequence[Finding]) -> Finding:
    """Weighed again with the other `faults` undone in both runs, since they hide what it costs.

    Beside a grave fault, a lesser one recovers nothing. It is worth fixing if it counts once that has gone.
    """
    remedy = undoing(case, finding)
    others = [undoing(case, other) for other in faults if other is not finding]
    together = [undoing(case, fault) for fault in faults] if finding in faults else [*others, remedy]
    before, after = experiments.measure_each([(Remedy.joined(remedies), None) for remedies in (others, together)])
    action = remedy.action + phrase(" (and the other faults fixed in both runs)")
    of_the_rest = 1 - after.loss / before.loss if before.loss else 0.0
    confirmation = Confirmation.between(action, before.quality, after.quality)
    if of_the_rest >= limits.REAL_GAIN:
        confirmation = replace(confirmation, recovered=of_the_rest)
    elif finding in faults or after.quality.sqnr_db < before.quality.sqnr_db + limits.CLEANER_DB:
        return finding
    if before.status == "sound":
        return finding
    if finding not in faults:
        return replace(finding, confirmation=confirmation, counts_later=True, is_minor=False)
    gain = min(max(finding.recovered or 0, experiments.share(before.loss - after.loss)), 1.0)
    ruins = before.status == "broken" and of_the_rest >= limits.MOST_OF_THE_LOSS
    return replace(finding, confirmation=confirmation, recovered=gain, severity="error" if ruins else finding.severity)


def _severity(case: Case, finding: Finding, remedy: Remedy, gain: float, alone: Measured) -> Severity:
    """The finding comes with the severity that its signs suggest."""
    stands = finding.is_defect or (finding.is_foreign and gain >= limits.MOST_OF_THE_LOSS)
    harmless: Severity = "warning" if stands else "note"
    if case.status == "sound" or gain < limits.REAL_GAIN:
        return harmless
    if case.status == "inconclusive" and not (case.hides_loss and gain >= limits.MOST_OF_THE_LOSS):
        stands_out = gain >= limits.MOST_OF_THE_LOSS and alone.quality.lowest_db < limits.HARMFUL_DB
        if finding.severity == "note" or not stands_out:
            return harmless
        return "error" if alone.quality.lowest_db < limits.RUINOUS_DB else finding.severity
    overfitted = remedy.is_fitted and case.survey.samples < limits.FEWEST_TO_JUDGE_RANGES
    if finding.severity == "note" and (gain < limits.PROMOTING_GAIN or overfitted):
        return harmless
    ruins = case.status == "broken" and gain >= limits.MOST_OF_THE_LOSS
    return "error" if ruins or finding.severity == "error" else "warning"
