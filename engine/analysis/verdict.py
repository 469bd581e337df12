"""How bad it is: one status and one sentence, from a task's records of the samples."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from ruyi.engine.analysis.estimates import Estimate, estimates_of
from ruyi.engine.analysis.second_look import objections, tasks_it_may_do
from ruyi.engine.support.phrases import phrase
from ruyi.engine.tasks import Record, Task
from ruyi.engine.tasks.measures import ANSWERS, BOXES, CUSTOM, FEWEST_SAMPLES, FIFTH, MOVED_BOXES, SIGNAL

Status = Literal["sound", "degraded", "broken", "inconclusive"]

FEWEST_ANSWERS = 8
"""A classifier gives one answer for a sample, where other models give many values."""
_MANY_ANSWERS = 100
"""Of fewer, a classifier that loses 7% may by chance get all but one or two right."""
_MANY_IMAGES = 32
_QUIET_BOXES = 0.015
"""A detector's smooth loss, which varies little between images. Those that lose two points of mAP have more."""
_MANY_UNITS = 50
"""Answers or objects, with which the value itself decides between sound and degraded."""
_AS_GOOD_AS_EQUAL = 0.1
"""Of a signal's limit."""
_FEW_OF_THEM = 0.1
"""Of the boxes that are lost or moved: the share that is lost."""
_WORST_FIRST: tuple[Status, ...] = ("broken", "degraded", "inconclusive", "sound")
_LEVELS: dict[Status, Literal["ok", "note", "warning", "error"]] = {
    "sound": "ok",
    "inconclusive": "note",
    "degraded": "warning",
    "broken": "error",
}
_LABELLED_NOISE = 0.03
_FEWEST_LABELLED = 32
_MANY_LABELLED = 500
_POINT = 0.01


@dataclass(frozen=True)
class Labelled:
    """What both models score against labels, from 0 to 1."""

    metric: str
    reference: float
    candidate: float
    fits: bool = True
    """The reference scores well above chance. Labels that are misread show no loss, whatever it is."""
    luck: float = 0.0
    """A loss that the choice of samples would explain one time in twenty."""

    @property
    def lost(self) -> float:
        return self.reference - self.candidate

    @property
    def share_lost(self) -> float:
        return max(self.lost, 0) / self.reference if self.reference else 0.0


@dataclass(frozen=True)
class Verdict:
    status: Status
    task: str
    metric: str
    value: float | None
    """None where nothing could be measured."""
    interval: tuple[float, float] | None
    """Of 95%."""
    samples: int
    summary: str
    loss: float = 0.0
    """The mean of the task's smooth loss."""
    labelled: Labelled | None = None
    is_misleading: bool = False
    """The value hides a loss, which the summary names."""
    as_signal: Status | None = None
    """Where it is inconclusive only because the outputs may be logits or angles."""
    doubts_scaling: bool = False
    """The pictures may have been scaled wrongly, so the value says nothing."""
    doubts_samples: bool = False
    """It would be sound, but the samples may have been read wrongly."""
    assumes_scaling: bool = False
    """It is sound if Ruyi's guess at the scaling is right, as the summary says."""
    is_mostly_unread: bool = False
    """It would be sound, but most of the samples could not be read."""

    @property
    def at_worst(self) -> Status:
        return self.as_signal or self.status

    def fails(self, gate: str) -> bool:
        """At `degraded` or `broken`. A gate is not passed for want of evidence."""
        return self.status in {gate, "broken", "inconclusive"}

    @property
    def level(self) -> Literal["ok", "note", "warning", "error"]:
        """As problems and layers are coloured."""
        return _LEVELS[self.status]

    def to_dict(self) -> dict[str, Any]:
        found: dict[str, Any] = {
            "status": self.status,
            "task": self.task,
            "metric": self.metric,
            "value": self.value,
            "interval": list(self.interval) if self.interval else None,
            "samples": self.samples,
            "summary": str(self.summary),
        }
        if scores := self.labelled:
            found["labelled"] = {"metric": scores.metric, "reference": scores.reference, "candidate": scores.candidate}
        return found


def judge(
    task: Task,
    records: Sequence[Record],
    *,
    misread: Sequence[str] = (),
    doubts: Sequence[str] = (),
    labelled: Labelled | None = None,
) -> Verdict:
    """`misread` says why an application would read the outputs wrongly, and `doubts` why no sample can tell."""
    # On a few samples a changed result may score as well by luck, so only many labels can clear a candidate.
    is_accurate = labelled is not None and labelled.fits and len(records) >= _MANY_LABELLED and labelled.lost <= _POINT
    verdict = _measured(task, records, is_accurate)
    if labelled is not None:
        verdict = _with_labels(verdict, labelled)
    if verdict.status == "sound" and len(distinct := _without_copies(records)) < len(records):
        verdict = _on_distinct(verdict, judge(task, distinct, labelled=labelled))
    if verdict.status == "sound":
        doubts = [*doubts, *(record.caveat for record in records if record.caveat)]
    if doubts:
        return replace(verdict, status="inconclusive", summary=_sentence("inconclusive", doubts[0]))
    if misread:
        return replace(verdict, status="broken", summary=_sentence("broken", misread[0]))
    return verdict


def gravest(*verdicts: Verdict) -> Verdict:
    """Of equals, the first."""
    return min(verdicts, key=lambda verdict: _WORST_FIRST.index(verdict.status))


def without_unread(verdict: Verdict, unread: int) -> Verdict:
    """A few samples cannot speak for a set of which most could not be read."""
    if verdict.status != "sound" or unread <= verdict.samples:
        return verdict
    clause = phrase("only {0:,} of the {1:,} samples could be read", verdict.samples, verdict.samples + unread)
    return replace(verdict, status="inconclusive", summary=_sentence("inconclusive", clause), is_mostly_unread=True)


def _without_copies(records: Sequence[Record]) -> list[Record]:
    keys = (place if one.source is None else (one.source, one.loss) for place, one in enumerate(records))
    return list(dict(zip(keys, records, strict=True)).values())


def _on_distinct(verdict: Verdict, distinct: Verdict) -> Verdict:
    """Copies of a sample are no further evidence."""
    if distinct.status == "sound":
        return verdict
    clause = phrase("only {0:,} of the {1:,} samples differ from each other", distinct.samples, verdict.samples)
    return replace(verdict, status="inconclusive", summary=_sentence("inconclusive", clause))


def _measured(task: Task, records: Sequence[Record], is_accurate: bool) -> Verdict:
    count = len(records)
    loss = sum(task.losses(records)) / max(count, 1)

    def unmeasured(status: Status, clause: str) -> Verdict:
        return Verdict(status, task.name, task.measure.metric, None, None, count, _sentence(status, clause), loss)

    if not records:
        return unmeasured("inconclusive", phrase("there are no samples"))
    where = _samples(task, count)
    if bad := sum(record.bad_candidate for record in records):
        return unmeasured(
            "broken", phrase("the candidate gives NaN, infinity or another shape on {0} of {1}", bad, where)
        )
    if fault := next((record.fault for record in records if record.fault), "") or _usual_misreading(records):
        return unmeasured("broken", fault)
    if doubt := next((record.doubt for record in records if record.doubt), ""):
        return unmeasured("inconclusive", doubt)
    usable = [record for record in records if not record.bad_reference]
    estimates = estimates_of(usable)
    if usable and all(record.blank for record in usable):
        return unmeasured("inconclusive", phrase("the reference gives only zeros on {0}", where))
    statuses = [_status(estimate, usable) for estimate in estimates]
    answers = [at for at, estimate in enumerate(estimates) if estimate.measure == ANSWERS]
    if is_accurate and [statuses[at] for at in answers] == ["degraded"]:  # Labels speak for one output only.
        statuses[answers[0]] = "sound"
    if len(usable) < count and "broken" not in statuses:
        clause = phrase("the reference gives NaN or infinity on {0} of {1}", count - len(usable), where)
        return unmeasured("inconclusive", clause)
    if not any(estimate.measure == task.measure for estimate in estimates) and "broken" not in statuses:
        return unmeasured("inconclusive", phrase("the reference finds nothing clearly in {0}", where))

    def rank(at: int) -> tuple[int, bool, bool, float]:
        estimate = estimates[at]
        return _WORST_FIRST.index(statuses[at]), estimate.measure != task.measure, estimate.fallback, -estimate.lost

    worst = min(range(len(estimates)), key=rank)
    estimate, status = estimates[worst], statuses[worst]
    measure = estimate.measure
    value = measure.shown(estimate.lost)
    low, high = sorted((measure.shown(estimate.low), measure.shown(estimate.high)))
    equal = all(record.equal for record in usable)
    clause = phrase(
        "{0} on {1}", phrase("the outputs are equal") if equal else measure.words(value, estimate.part), where
    )
    objection = min(objections(task, usable, is_accurate), key=lambda one: _WORST_FIRST.index(one.status), default=None)
    if objection and _WORST_FIRST.index(objection.status) < _WORST_FIRST.index(status):
        summary = _sentence(objection.status, phrase("{0}, but {1}", clause, objection.clause))
        figures = measure.metric, value, (low, high), count
        return Verdict(objection.status, task.name, *figures, summary, loss, is_misleading=not objection.needs_samples)
    if status == "sound" and (doubt := _doubt_in_answers(usable, where) or _doubt_in_boxes(task, usable, where)):
        status, clause = "inconclusive", doubt
    elif status == "inconclusive" and estimate.units < measure.fewest:
        clause = phrase("the reference finds too little to judge by in {0}", where)
    elif status == "inconclusive":
        clause = phrase("{0}; more samples would tell", clause)
    elif status != "sound" and (excuse := _other_meaning(estimates, usable)):
        figures = measure.metric, value, (low, high), count
        summary = _sentence("inconclusive", phrase("{0}; {1}", clause, excuse))
        return Verdict("inconclusive", task.name, *figures, summary, loss, is_misleading=True, as_signal=status)
    elif status != "sound":
        clause = _with_what_stays(clause, estimate, estimates)
    elif measure == CUSTOM and (answered := sum(bool(record.tallies) for record in usable)) < count:
        clause = phrase("{0}, of which the task could judge {1:,}", clause, answered)
    elif measure == SIGNAL and task.name == "signal" and not equal:
        clause = _with_its_size(clause, estimate, usable)
    return Verdict(status, task.name, measure.metric, value, (low, high), count, _sentence(status, clause), loss)


def _usual_misreading(records: Sequence[Record]) -> str:
    """A program that reads an output wrongly does so every time, though a plain result may not show it."""
    found = Counter(record.misreading for record in records if record.misreading)
    return found.most_common(1)[0][0] if 2 * found.total() >= len(records) else ""


def _with_what_stays(clause: str, worst: Estimate, estimates: Sequence[Estimate]) -> str:
    """That may be all that the application needs."""
    gone = sum(one.lost for one in estimates if one.measure == BOXES)
    if worst.measure == MOVED_BOXES and gone < _FEW_OF_THEM * worst.lost:
        return phrase("{0}; nearly all of those are only moved", clause)
    return clause


def _other_meaning(estimates: Sequence[Estimate], records: Sequence[Record]) -> str:
    """Of a signal that fails, under which nothing would be lost."""
    if tasks := tasks_it_may_do(records):
        named = phrase("{0} or {1}", *tasks) if tasks[1:] else tasks[0]
        return phrase("if these are logits, their decisions stay, so choose the task {0}, or else signal", named)
    # A quaternion's values are also tallied one by one, where its sign cannot be told.
    whole = [one for one in estimates if not one.fallback]
    if any(one.turned for one in whole) and all(one.lost - one.turned <= one.measure.sound for one in whole):
        return phrase(
            "it is sound but for angles that wrap round or quaternions of the other sign, if that is what they are"
        )
    return ""


def _with_its_size(clause: str, worst: Estimate, records: Sequence[Record]) -> str:
    """In the output's own units, since only the user knows the tolerance."""
    own = [one for record in records for one in record.tallies if (one.measure, one.part) == (SIGNAL, worst.part)]
    size = math.sqrt(sum(one.lost for one in own) / max(sum(one.count for one in own), 1))
    return phrase("{0} (an RMS error of {1:.2g})", clause, size)


def _doubt_in_answers(records: Sequence[Record], where: str) -> str:
    """Answers may agree because the samples are easy, or all alike. Then the logits have to agree too."""
    answers, logits = {record.answer for record in records}, [record.logits for record in records if record.logits]
    if None in answers or (len(answers) > 1 and len(records) >= _MANY_ANSWERS):
        return ""
    if not logits:
        alike = len(answers) == 1 and not all(record.equal for record in records)
        return phrase("the reference gives the same answer for all {0}", where) if alike else ""
    noise = sum(tally.lost for tally in logits) / sum(tally.total for tally in logits)
    if noise < SIGNAL.broken:
        return ""
    text = phrase("the answers agree, but the logits have an SQNR of {0:.1f} dB", SIGNAL.shown(noise))
    return phrase("{0}; more samples would tell", phrase("{0} on {1}", text, where))


def _doubt_in_boxes(task: Task, records: Sequence[Record], where: str) -> str:
    """A few images may lose no box by chance. Then the scores and corners have to agree too."""
    loss = sum(record.loss for record in records) / len(records)
    if task.measure != BOXES or len(records) >= _MANY_IMAGES or loss < _QUIET_BOXES:
        return ""
    text = phrase("the same boxes are found, but their scores and corners differ")
    return phrase("{0}; more samples would tell", phrase("{0} on {1}", text, where))


def _status(estimate: Estimate, records: Sequence[Record]) -> Status:
    measure = estimate.measure
    if all(record.equal for record in records):
        return "sound"
    plain = len(records) >= FEWEST_SAMPLES or max(record.loss for record in records) >= measure.least_ruin
    if plain and estimate.lost >= measure.broken and estimate.low >= measure.broken / 2:
        return "broken"
    fewest = FEWEST_SAMPLES if records[0].answer is None else FEWEST_ANSWERS
    enough = len(records) >= fewest and estimate.units >= measure.fewest
    if estimate.lost > measure.sound:
        narrow = estimate.low > estimate.lost / 2 or (estimate.units >= _MANY_UNITS and estimate.high < measure.broken)
        clear = estimate.low > measure.sound or (enough and narrow)
        return "degraded" if clear else "inconclusive"
    if measure.scale == "decibels" and estimate.lost <= _AS_GOOD_AS_EQUAL * measure.sound:
        return "sound"
    return "sound" if enough and estimate.high < measure.broken else "inconclusive"


def _with_labels(verdict: Verdict, labelled: Labelled) -> Verdict:
    lost, status = labelled.lost, verdict.status
    scores = phrase(
        "{0} goes from {1:.1f} to {2:.1f}", labelled.metric, 100 * labelled.reference, 100 * labelled.candidate
    )
    if lost > _LABELLED_NOISE and verdict.samples >= _FEWEST_LABELLED and status != "broken":
        if lost > labelled.luck:
            status = "broken" if lost >= FIFTH * labelled.reference else "degraded"
        elif status == "sound":
            status, scores = "inconclusive", phrase("{0}; more samples would tell", scores)
    elif status == "sound" and verdict.metric == ANSWERS.metric and (verdict.value or 0) > ANSWERS.sound:
        where = phrase("{0} on {1}", scores, phrase("{0:,} samples", verdict.samples))
        return replace(verdict, summary=_sentence(status, where), labelled=labelled)  # They overrule the estimate.
    if status == verdict.status:
        return replace(verdict, summary=phrase("{0}; {1}", verdict.summary, scores), labelled=labelled)
    return replace(verdict, status=status, summary=_sentence(status, scores), labelled=labelled)


def _samples(task: Task, count: int) -> str:
    if task.takes_images:
        return phrase("1 image") if count == 1 else phrase("{0:,} images", count)
    return phrase("1 sample") if count == 1 else phrase("{0:,} samples", count)


def _sentence(status: Status, clause: str) -> str:
    return {
        "sound": phrase("Sound: {0}", clause),
        "degraded": phrase("Degraded: {0}", clause),
        "broken": phrase("Broken: {0}", clause),
        "inconclusive": phrase("Inconclusive: {0}", clause),
    }[status]


def inconclusive(clause: str, task: Task | None = None) -> Verdict:
    """Where nothing could be measured."""
    names = (task.name, task.measure.metric) if task else ("", "")
    return Verdict("inconclusive", *names, None, None, 0, _sentence("inconclusive", clause))


UNJUDGED = inconclusive(phrase("there are no samples"))
