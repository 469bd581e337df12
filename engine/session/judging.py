"""A session's verdict: from its outputs alone, which is quicker than comparing every layer, and with its board."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ruyi.engine.analysis.board.three_way import FloatRun, ThreeWay, compare_board
from ruyi.engine.analysis.comparison.comparison import Comparison
from ruyi.engine.analysis.drift import Drift, measure_drift, results_of
from ruyi.engine.analysis.over_samples import record_samples
from ruyi.engine.analysis.verdict import Verdict, inconclusive, without_unread
from ruyi.engine.formats.edgetpu.twin import stands_in
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress
from ruyi.engine.tasks import Record

QUICK_SAMPLES = 64


def chosen_samples(session: Session, most: int = QUICK_SAMPLES) -> list[int]:
    """Spread over the set, since a folder is often sorted by class."""
    if session.dumped_sample is not None or session.samples is None:
        return [session.dumped_sample or 0]
    count = len(session.samples)
    return [int(index) for index in np.linspace(0, count - 1, min(count, most)).round()]


def records_of(session: Session, indices: Sequence[int], progress: Progress = no_progress) -> Sequence[Record]:
    pair = session.require_pair()
    if session.samples is None:
        return session.compare_all(progress).records
    return record_samples(pair, session.runnable_samples().subset(indices), progress)


def quick_verdict(session: Session, progress: Progress = no_progress, most: int = QUICK_SAMPLES) -> Verdict:
    """A model that cannot run here is no error: it may be for a device."""
    pair = session.require_pair()
    if obstacle := pair.reference.obstacle or pair.candidate.obstacle:
        return inconclusive(obstacle.problems[0].message, pair.referee.task)
    indices = chosen_samples(session, most)
    return session.scaling.qualified(verdict_of(session, indices, records_of(session, indices, progress)))


def verdict_of(session: Session, indices: Sequence[int], records: Sequence[Record]) -> Verdict:
    """`records` are of those of these samples that could be read."""
    return without_unread(session.require_pair().referee.verdict(records), len(indices) - len(records))


def judged_board(session: Session, progress: Progress = no_progress) -> ThreeWay:
    """The board's layers, with the verdict on its result unless that is the simulation's."""
    layers = _board_layers(session, progress)
    layers = replace(layers, on_a_stand_in=stands_in(session.reference.model, session.sides[-1].model))
    if layers.is_exact and not layers.departs and not layers.on_a_stand_in:
        return layers
    against = session.against_board()
    try:
        return replace(layers, verdict=quick_verdict(against, progress, max(layers.samples, QUICK_SAMPLES)))
    except RuyiError as error:
        return replace(layers, verdict=inconclusive(error.cause, against.require_pair().task))


def _board_layers(session: Session, progress: Progress) -> ThreeWay:
    """Float, simulation and board, on the samples that the board was given."""
    if session.board_ran_noise:
        return _board_layers(Session(session.project, session.sides[-1]), progress)
    on_board, total, records = session.against_board().require_pair(), None, list[Record]()
    for done, index in enumerate(session.board_samples):
        progress(phrase("Comparing with the board"), done, len(session.board_samples))
        run = session.run(index)
        board, simulation = (
            on_board.candidate.run(run.stimulus),
            run.reference if run.candidate is None else run.candidate,
        )
        floats = (
            FloatRun(session.comparator, run.reference, run.comparison)
            if session.comparator and run.comparison
            else None
        )
        judgement = on_board.judge_board(run.stimulus)
        name = run.stimulus.name if run.stimulus and session.samples else ""
        result = compare_board(simulation, board, judgement, floats, name)
        total = total + result if total else result
        records += run.comparison.records if run.comparison else ()
    if total is None or not total.layers:
        hint = phrase("Check that they were made with this model.")
        raise RuyiError(
            f"none of these dumps is of a layer of {session.sides[-1].model.name}", hint, session.project.board
        )
    return total.cleared() if session.pair and session.pair.referee.verdict(records).status == "sound" else total


def with_board(verdict: Verdict, layers: ThreeWay) -> Verdict:
    """A sound simulation says nothing for a board that computes something else."""
    if verdict.status == "broken" or (own := layers.verdict) is None:
        return verdict
    harmless = {"sound"} if layers.departs or own.is_misleading else {"sound", "inconclusive"}
    is_kept = own.status in harmless or (verdict.status == "degraded" and own.status != "broken")
    if is_kept and not layers.on_a_stand_in:
        return verdict
    return replace(own, summary=phrase("{0} (the board against its simulation)", own.summary))


def drift_of(session: Session, comparison: Comparison, progress: Progress) -> Drift | None:
    """For a sequence that was compared to its end."""
    pair, samples = session.pair, session.samples
    if pair is None or samples is None or samples.timeline is None or comparison.samples < len(samples):
        return None
    paired = not comparison.pairing.candidate_of.keys().isdisjoint(results_of(pair.reference.model, samples.wiring))
    return measure_drift(pair, samples, progress) if paired and comparison.pairing.related else None
