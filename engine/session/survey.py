"""The verdict over all samples, with the samples that fare worst and the layers where those go wrong."""

import random
from dataclasses import dataclass, replace

from ruyi.engine.analysis.comparison.comparison import Comparison
from ruyi.engine.analysis.comparison.conclusion import concluded
from ruyi.engine.analysis.over_samples import SampleRecord, compare_samples, record_each
from ruyi.engine.analysis.pair import Pair
from ruyi.engine.analysis.verdict import Verdict, inconclusive, without_unread
from ruyi.engine.dataset import Reduced
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Cancelled, Progress, no_progress, so_far, so_far_as, watching
from ruyi.engine.tasks import Record

_WORST_SAMPLES = 12
_EXAMINED_SAMPLES = 3
_MOST_PLACES = 3


@dataclass(frozen=True)
class SampleLoss:
    index: int
    loss: float
    summary: str
    """What this one sample lost."""


@dataclass(frozen=True)
class Trouble:
    """A layer that goes wrong."""

    tensor: int | None
    label: str
    level: str
    reason: str


@dataclass(frozen=True)
class Survey(Verdict):
    total: int = 0
    """How many samples there are, of which it rests on `samples`."""
    worst: tuple[SampleLoss, ...] = ()
    places: tuple[Trouble, ...] = ()
    cancelled: bool = False
    problems: tuple[Problem, ...] = ()
    """The samples that could not be read."""


def survey(session: Session, progress: Progress = no_progress) -> Survey:
    """It offers what it has as it goes, and Cancel keeps that. A model that cannot run here is no error."""
    pair = session.require_pair()
    if obstacle := pair.reference.obstacle or pair.candidate.obstacle:
        return Survey(**vars(inconclusive(obstacle.problems[0].message, pair.task)))
    samples = session.runnable_samples()
    order = list(range(len(samples)))
    if samples.timeline is None:  # A folder is often sorted by class, and a part of it should speak for the whole.
        random.Random(0).shuffle(order)

    def summed(part: Reduced[tuple[SampleRecord, ...]]) -> Survey:
        records = {order[one.index]: one.record for one in part.total or ()}
        ranked = sorted((index for index in records if not records[index].equal), key=lambda at: -records[at].loss)
        worst = tuple(SampleLoss(at, records[at].loss, _words(pair, records[at])) for at in ranked[:_WORST_SAMPLES])
        verdict = pair.referee.verdict([records[index] for index in sorted(records)])
        verdict = session.scaling.qualified(without_unread(verdict, len(part.skipped)))
        return Survey(**vars(verdict), total=len(samples), worst=worst, cancelled=part.cancelled, problems=part.skipped)

    with so_far_as(Reduced, summed):
        found = summed(record_each(pair, samples.subset(order), progress))
    if found.cancelled or not found.worst or found.status == "sound":
        return found
    so_far(found)
    try:
        with watching(None):
            worst = samples.subset(sorted(one.index for one in found.worst[:_EXAMINED_SAMPLES]))
            comparison = compare_samples(pair, worst, progress)
    except Cancelled:
        return replace(found, cancelled=True)
    if comparison and found.status != "inconclusive":
        comparison = concluded(comparison, found)
    return replace(found, places=troubles_in(comparison) if comparison else ())


def troubles_in(comparison: Comparison) -> tuple[Trouble, ...]:
    """The earliest layers at the worst level."""
    layers = comparison.layers if comparison.pairing.related else ()
    rows = [row for level in ("error", "warning") for row in layers if row.verdict.level == level][:_MOST_PLACES]
    return tuple(Trouble(row.pair.candidate, row.label, row.verdict.level, row.verdict.reason) for row in rows)


def _words(pair: Pair, record: Record) -> str:
    tallies = [one for one in record.tallies if one.measure == pair.task.measure and one.total]
    if not tallies:
        return record.fault or record.misreading or record.doubt or phrase("the outputs differ")
    share = sum(one.lost for one in tallies) / sum(one.total for one in tallies)
    measure = pair.task.measure
    return measure.words(measure.shown(min(share, 1) if measure.scale == "share" else share), "")
