"""Running the rules, confirming what they find, and putting the root cause first."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import STAGES, Confirmation, Finding
from ruyi.engine.analysis.diagnosis.rules import RULES
from ruyi.engine.analysis.sensitivity.repair import Repair, Resave, apply_repairs
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress

_SLIGHT_DB = 30.0


def examine(case: Case, progress: Progress = no_progress) -> tuple[Finding, ...]:
    findings: list[Finding] = []
    for done, rule in enumerate(RULES.values()):
        progress(phrase("Looking for causes"), done, len(RULES))
        for finding in rule(case):
            findings.append(finding)
            if finding.stage == "model" and finding.severity != "note":
                places = (finding.place, *finding.others)
                case.claimed |= {place.tensor for place in places if place.tensor is not None} | finding.explains
    if case.examples:
        progress(phrase("Confirming the causes"), 0, 0)
        findings = [_confirmed(case, finding, findings) for finding in findings]
    return tuple(sorted(findings, key=_rank))


def _rank(finding: Finding) -> tuple[bool, bool, int, float]:
    """Within a stage: on a board the earliest layer, of notes the costliest, and otherwise the order of the rules."""
    is_note, place = finding.severity == "note", 0.0
    if is_note:
        cost = finding.evidence.numbers.get("output_sqnr_db")
        place = min(cost, _SLIGHT_DB) if isinstance(cost, float) else _SLIGHT_DB
    elif finding.stage == "board":
        place = finding.place.node or 0
    return is_note, finding.inconclusive, STAGES.index(finding.stage), place


def repairs_of(findings: Iterable[Finding]) -> list[Repair]:
    """What mends the errors and warnings. A note is no reason to change a model."""
    remedies = (finding.remedy for finding in findings if finding.severity != "note")
    return [repair for remedy in remedies if remedy for repair in remedy.repairs]


def _confirmed(case: Case, finding: Finding, findings: Sequence[Finding]) -> Finding:
    """With the other faults mended on both runs, or they would hide what this repair gains."""
    remedy = finding.remedy
    if remedy is None or all(isinstance(repair, Resave) for repair in remedy.repairs) or finding.confirmation:
        return finding
    others = repairs_of(other for other in findings if other is not finding)
    try:
        together = repairs_of(findings) if finding.severity != "note" else [*others, *remedy.repairs]
        before, after = (case.quality(apply_repairs(case.model, repairs)) for repairs in (others, together))
        action = remedy.action + (phrase(" (and the other faults mended in both runs)") if others else "")
    except RuyiError as error:
        case.notes.append(
            Problem("note", phrase("the repair of {0} could not be tried: {1}", finding.cause, error.cause))
        )
        return finding
    return replace(finding, confirmation=Confirmation.between(action, before, after))
