"""Running the rules, weighing what they find, and accounting for the rest of the loss."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ruyi.engine.analysis.diagnosis import limits, unexplained
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.experiments import Experiments
from ruyi.engine.analysis.diagnosis.finding import STAGES, Finding, Remedy
from ruyi.engine.analysis.diagnosis.rules import RULES
from ruyi.engine.analysis.diagnosis.weighing import among, undoing, weighed
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress


@np.errstate(all="ignore")  # A broken layer may overflow, and NaN then matches no rule's pattern.
def examine(case: Case, progress: Progress = no_progress) -> tuple[Finding, ...]:
    findings: list[Finding] = []
    for done, rule in enumerate(RULES.values()):
        progress(phrase("Looking for causes"), done, len(RULES))
        for suggested in rule(case):
            finding = _weighed(case, suggested)
            if _backfires(finding) or any(_is_same(finding, earlier) for earlier in findings):
                continue
            # Mild signs that cost nothing are in every model.
            if suggested.severity != "note" or finding.recovered is None or finding.recovered >= limits.WORTH_SPLITTING:
                findings.append(finding)
            elif finding.remedy is not None and not finding.remedy.is_fitted:
                findings.append(replace(finding, is_minor=True))
            if finding.stage == "model" and finding.severity != "note" and not finding.is_partial:
                places = (finding.place, *finding.others)
                case.claimed |= {place.tensor for place in places if place.tensor is not None} | finding.explains
    settled = any(finding.stage == "interface" and finding.recovered for finding in findings)
    if case.status in {"broken", "degraded", "inconclusive"} and not settled:
        findings = _with_the_rest(case, findings)
    return tuple(sorted((finding for finding in findings if not finding.is_minor), key=_rank))


def remedy_of(findings: Iterable[Finding]) -> Remedy:
    """What fixes the errors and warnings, and the notes that count once those are fixed."""
    chosen = (finding for finding in findings if finding.is_worth_fixing and finding.repairable)
    return Remedy.joined(finding.remedy for finding in chosen if finding.remedy is not None)


def _weighed(case: Case, finding: Finding) -> Finding:
    if case.experiments is None or not _is_of_values(finding) or not case.layers_of(finding):
        harmless = case.status == "sound" and _is_of_values(finding) and not finding.is_defect
        return replace(finding, severity="note") if harmless else finding
    if case.is_out_of_time(limits.CONFIRMED_BY, "confirming"):
        # Mild signs are in every model, so only a trial can make them an alarm.
        stands = case.status != "sound" and (finding.severity == "error" or finding.is_defect)
        return finding if stands else replace(finding, severity="note")
    try:
        return weighed(case, case.experiments, finding)
    except RuyiError as error:
        case.notes.append(Problem("note", phrase("undoing {0} could not be tried: {1}", finding.cause, error.cause)))
        return finding


def _backfires(finding: Finding) -> bool:
    """A harmless difference whose undoing ruins the result is by design: another layer makes up for it."""
    tried = finding.confirmation
    return finding.severity == "note" and tried is not None and tried.after < tried.before - limits.RESTORED_DB


def _is_same(finding: Finding, earlier: Finding) -> bool:
    """Two rules may see one sign, and then the first has named it better."""
    one, other = finding.confirmation, earlier.confirmation
    return one is not None and one == other and finding.place == earlier.place and finding.severity == earlier.severity


def _is_of_values(finding: Finding) -> bool:
    return finding.stage == "model" and finding.place.tensor is not None and not finding.inconclusive


def _with_the_rest(case: Case, findings: list[Finding]) -> list[Finding]:
    faults = [finding for finding in findings if _is_of_values(finding) and finding.severity != "note"]
    reason = phrase("The two models' layers cannot be exchanged, so Ruyi cannot tell where it arises.")
    if case.experiments is not None:
        undone = Remedy.joined(undoing(case, finding) for finding in faults)
        try:
            findings = [_among(case, case.experiments, finding, faults) for finding in findings]
            is_mild = all(finding.severity != "error" for finding in faults)
            rest = unexplained.remaining(case, case.experiments, undone, is_mild=is_mild)
            findings += [rest] if rest else []
            in_the_runtime = case.experiments.share(case.experiments.unsimulated) >= limits.MOST_OF_THE_LOSS
            if in_the_runtime and case.board is None and case.status != "inconclusive":
                reason = phrase("Most of it arises in the runtime's own kernels: Ruyi's simulation does not show it.")
                return [*findings, unexplained.unlocated(case, reason)]
            reason = phrase("The samples that were tried do not show it.")
        except RuyiError as error:
            case.notes.append(Problem("note", phrase("the rest of the loss could not be located: {0}", error.cause)))
    explained = any(finding.severity != "note" and finding.stage != "target" for finding in findings)
    return findings if explained or case.status == "inconclusive" else [*findings, unexplained.unlocated(case, reason)]


def _among(case: Case, experiments: Experiments, finding: Finding, faults: Sequence[Finding]) -> Finding:
    remedy = finding.remedy
    is_lesser = _is_of_values(finding) and remedy is not None and bool(remedy.repairs) and not remedy.is_fitted
    has_others = any(other is not finding for other in faults)
    if not has_others or not (finding in faults or is_lesser) or case.is_out_of_time(limits.CONFIRMED_BY, "confirming"):
        return finding
    return among(case, experiments, finding, faults)


def _rank(finding: Finding) -> tuple[float, ...]:
    """Within a stage: on a board the earliest layer; otherwise what recovers most, and of equals the earlier rule."""
    is_note, is_rest = finding.severity == "note", finding.cause == unexplained.CAUSE and finding.stage == "model"
    untried = limits.MOST_OF_THE_LOSS if finding.severity == "error" else 0.0
    place = -round(untried if finding.recovered is None else finding.recovered, 1)
    if finding.stage == "board" and not is_note:
        place = finding.place.node or 0
    return is_note, finding.inconclusive, STAGES.index(finding.stage), is_rest, place
