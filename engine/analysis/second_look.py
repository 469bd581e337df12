"""Reasons not to trust a good mean: a rare class that is lost, or an error that a large constant dwarfs."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.support.phrases import phrase
from ruyi.engine.tasks import Record, Task
from ruyi.engine.tasks.blind_spots import Confidence, Decisions, Fate, Hidden, Kind, Sketch, far_off, unpacked
from ruyi.engine.tasks.measures import ANSWERS, COSINE, FEWEST_SAMPLES, FIFTH, SIGNAL, SMALL_SIGNAL, percent

_FEWEST_ANSWERS = 4
"""Of one class. Fewer may be lost by chance."""
_HALF = 0.5**2
"""An error of half the signal, as a ratio of powers."""
_FLOAT_NOISE = 1e-10
"""Of an output's power. A value that varies less is a constant."""
_HIDDEN_LIMITS: dict[Kind, float] = {
    "relative": FIFTH,
    "change": _HALF,
    "residual": 0.05,
    "contrast": 0.1**2,
    "sum": 0.1,
    "beside": SIGNAL.broken,
    "state": SIGNAL.broken,
    "ceiling": 0.9,
}
"""Anomalies are rare, so a few samples whose reconstruction error moves may be all that matter."""
_BELOW_THE_CEILING = 0.05
_FALL, _SATURATED, _FEWEST_SURE = 0.04, 0.99, 20
"""Scores of over 0.99 hardly move, whatever their logits do."""
_OVERTURNED = 1 / 400
"""Of the samples. Rounding noise only turns near ties, so among many samples it takes more than one."""
_LEAST_LOGIT = 3.0
"""A trained model's largest logit is mostly beyond this, and a normalized quantity is not."""
_VARIATION_LIMITS = {SIGNAL: SIGNAL.broken, COSINE: 0.25**2}
"""An error of a quarter leaves embeddings a cosine of 0.97 once their common mean is taken out."""


class Objection(NamedTuple):
    status: Literal["broken", "degraded", "inconclusive"]
    clause: str
    needs_samples: bool = False


def objections(task: Task, records: Sequence[Record], is_accurate: bool) -> Iterator[Objection]:
    """Only a lost class is certain to matter. For the others, Ruyi cannot know what the application needs.

    `is_accurate` says that labels have shown as much.
    """
    yield from _lost_classes(records, task.labels)
    are_copies = len(records) >= FEWEST_SAMPLES and all(record == records[0] for record in records)
    if are_copies and records[0].sketches and not records[0].equal:
        yield Objection("inconclusive", phrase("they all give the same result"), needs_samples=True)
    for clause in (
        *_ceilings(records, task.labels),
        *_lowered_scores(records),
        *_rare_answers(records),
        *(() if is_accurate else _overturned_answers(records)),
        *_hidden_errors(records),
        *_across_samples(task, records),
        *_quiet_samples(records),
    ):
        yield Objection("inconclusive", clause)


def tasks_it_may_do(records: Sequence[Record]) -> list[str]:
    """Logits, judged as a signal, can be far off while every answer stays."""
    by_task: dict[str, list[Decisions]] = defaultdict(list)
    for task, decisions in (entry for record in records for entry in record.as_logits):
        by_task[task].append(decisions)
    return [task for task, found in by_task.items() if _are_kept_logits(found)]


def _are_kept_logits(found: Sequence[Decisions]) -> bool:
    if len(found) < 2 * FEWEST_SAMPLES or np.median([one.size for one in found]) < _LEAST_LOGIT:
        return False
    varies = len({one.answer for one in found}) > 1
    return (
        varies
        and any(one.is_signed for one in found)
        and bool(np.mean([one.changed for one in found]) <= ANSWERS.sound)
    )


def _class_name(output: str, number: int, labels: Sequence[str]) -> str:
    if number < len(labels):
        return phrase("the class '{0}'", labels[number])
    return phrase("channel {0} of the output '{1}'", number, output) if output else phrase("class {0}", number)


def _rare_answers(records: Sequence[Record]) -> Iterator[str]:
    """Where most samples have one class, such as silence, the model is judged by its F1 on the others."""
    counts = Counter(record.answer for record in records)
    rare = len(records) - max(counts.values(), default=0)
    if None in counts or not 2 * _FEWEST_ANSWERS <= rare <= len(records) / 3:
        return
    if (share := _answers_lost(records) * len(records) / (2 * rare)) > ANSWERS.sound:
        yield phrase(
            "that may cost {0} of the F1 score, since only {1} are not of the commonest class", percent(share), rare
        )


def _answers_lost(records: Sequence[Record]) -> float:
    tallies = [tally for record in records for tally in record.tallies if tally.measure == ANSWERS]
    return sum(tally.lost for tally in tallies) / (sum(tally.total for tally in tallies) or 1)


def _overturned_answers(records: Sequence[Record]) -> Iterator[str]:
    """Near the limit, a loss that comes from near ties costs next to nothing, and any other may cost a few points."""
    turned = sum(any(one.actual < 0.5 for one in record.confidences) for record in records)
    if turned >= _OVERTURNED * len(records) and _answers_lost(records) > ANSWERS.sound / 2:
        yield phrase("on {0} of them it gives under a half to an answer of which the reference is sure", turned)


def _ceilings(records: Sequence[Record], labels: Sequence[str]) -> Iterator[str]:
    """Clipped logits keep every answer, and no longer reach a high threshold."""
    by_class: dict[tuple[str, int], list[Confidence]] = defaultdict(list)
    for record in records:
        for one in record.confidences:
            by_class[one.output, one.number].append(one)
    for key, sure in by_class.items():
        ceiling = max(one.actual for one in sure)
        if len(above := [one for one in sure if one.expected > ceiling + _BELOW_THE_CEILING]) >= _FEWEST_ANSWERS:
            yield phrase(
                "the score of {0} stops at {1:.2f}, where the reference's is higher on {3} of them, up to {2:.2f}",
                *(_class_name(*key, labels), ceiling, max(one.expected for one in above), len(above)),
            )


def _lowered_scores(records: Sequence[Record]) -> Iterator[str]:
    """Another temperature keeps every answer too. Noise lowers only some, which the median passes over."""
    sure = [one for record in records for one in record.confidences if one.expected < _SATURATED]
    if len(sure) >= _FEWEST_SURE and (fall := float(np.median([one.expected - one.actual for one in sure]))) > _FALL:
        yield phrase("the scores of its sure answers are typically {0:.2f} lower", fall)


def _lost_classes(records: Sequence[Record], labels: Sequence[str]) -> Iterator[Objection]:
    """Each class counts alike, since the rare one is often what the model is for."""
    fates: dict[tuple[str, int], Counter[Fate]] = defaultdict(Counter)
    for record in records:
        for answer in record.answers:
            fates[answer.output, answer.number][answer.fate] += 1
    wrong = {key: max(counts["lost"], counts["new"]) for key, counts in fates.items()}
    failing = [key for key in fates if wrong[key] >= fates[key]["kept"]]
    certain = [key for key in failing if wrong[key] >= fates[key]["kept"] + _FEWEST_ANSWERS]
    if not certain and len(failing) < FIFTH * max(len(fates), 1):
        return
    worst = max(certain or failing, key=lambda key: (fates[key]["lost"] >= wrong[key], wrong[key]))
    counts = _class_name(*worst, labels), wrong[worst], wrong[worst] + fates[worst]["kept"]
    clause = phrase("{0} is lost on {1} of the {2} that have it", *counts)
    if fates[worst]["lost"] < wrong[worst]:
        clause = phrase("{0} is wrong on {1} of the {2} where the candidate finds it", *counts)
    if certain:
        yield Objection("broken" if len(certain) >= FIFTH * len(fates) else "degraded", clause)
    else:
        yield Objection("inconclusive", phrase("{0}; more samples would tell", clause), needs_samples=True)


def _hidden_errors(records: Sequence[Record]) -> Iterator[str]:
    sums: dict[tuple[Kind, str], Array] = defaultdict(lambda: np.zeros(2))
    for record in records:
        for one in record.hidden:
            sums[one.kind, one.output] += one.lost, one.total
    for (kind, output), (lost, total) in sums.items():
        yield from _in_words(Hidden(kind, output, lost, total))


def _in_words(error: Hidden) -> Iterator[str]:
    if (share := error.lost / error.total) < _HIDDEN_LIMITS[error.kind]:
        return
    size = percent(math.sqrt(share))
    if error.kind == "change":
        yield phrase("the error in '{0}' is {1} of what the model changes in its input", error.output, size)
    elif error.kind == "contrast":
        yield phrase("the error in '{0}' is {1} of how much its values differ from each other", error.output, size)
    elif error.kind == "beside":
        yield phrase("the error in '{0}', which holds no boxes, is {1} of its signal", error.output, size)
    elif error.kind == "state":
        text = phrase("the error in '{0}' is {1} of its signal", error.output, size)
        yield phrase("{0}; if that is only state, name the input that it feeds", text)
    elif error.kind == "sum":
        yield phrase("the sum of the values in '{0}' is off by {1}", error.output, percent(share))
    elif error.lost < _FEWEST_ANSWERS:
        return
    elif error.kind == "ceiling":
        yield phrase(
            "'{0}' stays under a quarter on {1:.0f} where the reference's passes 0.8", error.output, error.lost
        )
    elif error.kind == "relative":
        yield phrase("{0} of the values in '{1}' are off by over a quarter", percent(share), error.output)
    else:
        yield phrase("the reconstruction error is off by over a quarter on {0} of them", percent(share))


def _across_samples(task: Task, records: Sequence[Record]) -> Iterator[str]:
    by_output: dict[tuple[str, int], list[Sketch]] = defaultdict(list)
    for record in records:
        for one in record.sketches:
            by_output[one.output, len(one.numbers)].append(one)
    for (output, _), sketches in by_output.items():
        if len(sketches) < FEWEST_SAMPLES:
            continue
        values, errors = unpacked(sketches)
        limit = _VARIATION_LIMITS.get(task.measure, _HALF)
        if _varies(values).any():
            yield from _lost_variation(sketches[0], values, errors, limit)
        if sketches[0].is_by_value and values.shape[1] == 1:
            yield from _lost_sign(output, values, values + errors)
        for own, error in zip(values.T, errors.T, strict=True) if sketches[0].is_by_value else ():
            yield from (clause for far in far_off(output, own, own + error) for clause in _in_words(far))


def _varies(values: Array) -> Array:
    return np.asarray(values.var(axis=0) > _FLOAT_NOISE * np.square(values).mean())


def _lost_variation(of: Sketch, values: Array, errors: Array, limit: float) -> Iterator[str]:
    """Either the candidate does not follow its input, or the samples are too alike to show that it does."""
    variation, noise = values.var(axis=0), np.square(errors).mean(axis=0)
    each = np.divide(noise, variation, np.zeros_like(noise), where=_varies(values))
    if (ratio := noise.sum() / variation.sum()) >= limit:
        part = phrase("the output '{0}'", of.output)
    elif of.is_by_value and (ratio := each.max()) >= SMALL_SIGNAL.sound:
        part = phrase("value {0} of {1}", int(each.argmax()), phrase("the output '{0}'", of.output))
    else:
        return
    yield phrase("the error in {0} is {1} of how much it varies between samples", part, percent(math.sqrt(ratio)))


def _lost_sign(output: str, expected: Array, actual: Array) -> Iterator[str]:
    """A lone value may be a logit, which says yes above zero."""
    lost, kept = (np.count_nonzero((expected > 0) & side) for side in (actual <= 0, actual > 0))
    if lost >= kept + _FEWEST_ANSWERS:
        yield phrase("'{0}' is not positive on {1} of the {2} where it should be", output, lost, lost + kept)


def _quiet_samples(records: Sequence[Record]) -> Iterator[str]:
    """Energies are summed, so a few loud samples can speak for all."""
    ruined = sum(
        any(one.measure == SIGNAL and not one.fallback and one.lost > _HALF * one.total > 0 for one in record.tallies)
        for record in records
    )
    if 2 * ruined >= max(len(records), FEWEST_SAMPLES):
        yield phrase("on the {0} faintest the error is over half of the signal", ruined)
