"""Ranking the layers by what each costs the result."""

import threading
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ruyi.engine.analysis.diagnosis.budget import Budget
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.sensitivity.effect import MEASURING, EffectMeter, Effects
from ruyi.engine.analysis.sensitivity.local import LocalError, LocalMeter
from ruyi.engine.dataset.cores import SECONDS_BETWEEN_REPORTS
from ruyi.engine.interpreter import Trace
from ruyi.engine.interpreter.store import SMALL_TRACE_BYTES, trace_bytes
from ruyi.engine.session.diagnosis.board_case import runs_one_model
from ruyi.engine.session.diagnosis.conversion_case import spread
from ruyi.engine.session.diagnosis.diagnosing import Diagnosis, diagnose
from ruyi.engine.session.session import Session
from ruyi.engine.support.progress import Cancelled, Progress, no_progress

_MOST_SAMPLES = 4
_EFFECT_SHARE, _LAYER_EFFECT_RUNS = 0.15, 1.5
"""Its share of the budget, and its work for one layer and sample, in runs of the reference."""
_EARLY = 0.3
"""Later in the budget, the search for causes may need all that is left."""


class _Surveyed(NamedTuple):
    """What a diagnosis has prepared."""

    meter: EffectMeter
    first_errors: Mapping[int, LocalError] | None


def diagnose_and_rank(
    session: Session,
    progress: Progress = no_progress,
    candidate_input: Path | None = None,
    arena_size: int | None = None,
    budget: Budget | None = None,
) -> tuple[Diagnosis, Effects | None]:
    """Ranking is mostly kernels and the search for causes much Python, so for a small model they run side by side."""
    time, stopping, known = budget or Budget(), threading.Event(), list[_Surveyed]()
    beside: list[Future[Effects | None]] = []

    def heed(*_: object) -> None:
        if stopping.is_set():
            raise Cancelled

    def surveyed(case: Case) -> None:
        if case.meter is None or session.samples is None:
            return
        known.append(_Surveyed(case.meter.apart(), case.first_errors))
        is_small = trace_bytes(session.reference.model.graph) <= SMALL_TRACE_BYTES
        if is_small and session.samples.timeline is None and not time.has_spent(_EARLY):
            executor = stack.enter_context(ThreadPoolExecutor(1, "ruyi-ranking"))
            stack.callback(stopping.set)
            beside.append(executor.submit(measure_effects, session, heed, time, *known))

    with ExitStack() as stack:
        diagnosis = diagnose(session, progress, candidate_input, arena_size, time, surveyed)
        while wait(beside, SECONDS_BETWEEN_REPORTS).not_done:
            progress(MEASURING, 0, 0)
    return diagnosis, beside[0].result() if beside else measure_effects(session, progress, time, *known)


def measure_effects(
    session: Session, progress: Progress = no_progress, budget: Budget | None = None, known: _Surveyed | None = None
) -> Effects | None:
    """Each layer's sensitivity. None without a float reference, a related model, and samples."""
    runnable = all(not side.recorded and side.simulation.can_run for side in session.sides)
    if not runnable or session.samples is None or session.pair is None:
        return None
    # A quantized reference's own rounding would be counted against every layer.
    if session.reference.model.is_quantized or runs_one_model(session):
        return None
    meter, errors = known or (EffectMeter(session.pair), None)
    total, budget = None, budget or Budget()
    affordable = budget.affords(_EFFECT_SHARE, _LAYER_EFFECT_RUNS, session.reference.model)
    count = int(np.clip(affordable // max(len(meter.spans), 1), 1, _MOST_SAMPLES))
    layers: list[int] = []

    def stop() -> bool:
        progress(MEASURING, 0, 0)
        return budget.has_spent()

    every = range(len(session.samples))
    chosen = session.samples.subset(dict.fromkeys([*spread(every, count), *spread(every, 2 * _MOST_SAMPLES)]))
    for stimulus in chosen.readable([], MEASURING, progress):
        if not count or stop():
            break
        trace = meter.pair.reference.simulation.run(stimulus)
        if not all((trace[at].values < np.inf).all() for at in meter.pair.meter.tensors):  # -inf may be a mask.
            continue
        count -= 1
        meter.pair.candidate.simulation.learn_sizes(stimulus)
        layers = layers or _noisiest(meter, errors or _local_errors(meter, trace))[:affordable]
        effects = meter.measure(trace, layers, stop)
        if total is None or len(effects.layers) == len(total.layers):
            total = total + effects if total else effects
    if total is None or not total.layers:
        return None
    return Effects(
        total.layers,
        total.samples,
        len(meter.spans) - len(total.layers) if affordable < len(meter.spans) or budget.has_spent() else 0,
    )


def _local_errors(meter: EffectMeter, trace: Trace) -> dict[int, LocalError]:
    known = LocalMeter(meter).at_once(trace, 0)
    rest = [tensor for tensor in meter.spans if tensor not in known]
    apart = meter.crew.map(meter, lambda own, tensor: LocalMeter(own).of_layer(trace, tensor, 0), rest)
    return known | {tensor: error for tensor, error in zip(rest, apart, strict=True) if error}


def _noisiest(meter: EffectMeter, errors: Mapping[int, LocalError]) -> list[int]:
    """Those with the most error of their own come first, after the outputs, where large values can hide it."""
    noise = {
        tensor: sum(error / signal for signal, error in layer.energies.tolist() if signal > 0)
        for tensor in meter.spans
        if (layer := errors.get(tensor))
    }
    return sorted(noise, key=lambda tensor: (not (noise[tensor] and tensor in meter.graph.outputs), -noise[tensor]))
