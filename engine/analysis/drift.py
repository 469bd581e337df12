"""How two models move apart over a sequence, each carrying its own state."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ruyi.engine.analysis.comparison.noise import Noise, decibels
from ruyi.engine.analysis.pair import Pair
from ruyi.engine.dataset import reduce_samples
from ruyi.engine.formats.inputs import SampleSet, Stimulus
from ruyi.engine.formats.inputs.feed import Wiring
from ruyi.engine.graph import Array, Model
from ruyi.engine.interpreter import Trace
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.phrases import joined, phrase
from ruyi.engine.support.progress import Progress, no_progress

_MOST_VALUES_KEPT = 64
_FEWEST_FOR_A_TREND = 8


@dataclass(frozen=True, eq=False)
class Frame:
    index: int
    """In the sample set."""
    step: int
    """From the start of its sequence."""
    seconds: float | None
    reference: Array
    candidate: Array
    """The first values of each model's result."""
    result: Noise
    state: Noise | None
    """None where the models show no state that can be paired."""
    alone: Noise | None
    """The result's, had the candidate been given the reference's state. None for state inside the model."""


@dataclass(frozen=True, eq=False)
class Drift:
    frames: tuple[Frame, ...]

    def __add__(self, other: "Drift") -> "Drift":
        return Drift(self.frames + other.frames)

    @property
    def has_state(self) -> bool:
        return self.frames[0].state is not None

    def errors(self, of: Callable[[Frame], Noise | None]) -> Array | None:
        """Each frame's RMS error as a share of the signal's RMS over all frames, so that silence makes no peak."""
        noises = [noise for frame in self.frames if (noise := of(frame)) is not None]
        if len(noises) < len(self.frames):
            return None
        power = sum(float(noise.signal.sum()) for noise in noises) / len(noises)
        return np.asarray(np.sqrt(np.array([noise.error.sum() for noise in noises]) / (power or 1)))

    def traced(self) -> tuple[int, Array, Array]:
        """The value of the result that varies most in the reference: its index, and its course in both models."""
        reference = np.stack([frame.reference for frame in self.frames])
        index = int(np.nan_to_num(reference).std(axis=0).argmax())
        return index, reference[:, index], np.array([frame.candidate[index] for frame in self.frames])

    @property
    def sqnr_db(self) -> float | None:
        return _sqnr([frame.result for frame in self.frames])

    @property
    def alone_sqnr_db(self) -> float | None:
        return _sqnr([frame.alone for frame in self.frames])

    def quarters_db(self) -> tuple[float | None, float | None]:
        """The SQNR of the state, or else of the result, early and late in the longest sequences."""
        steps = max(frame.step for frame in self.frames) + 1
        early = [frame for frame in self.frames if frame.step < steps / 4]
        late = [frame for frame in self.frames if frame.step >= steps * 3 / 4]
        first, last = (_sqnr([frame.state or frame.result for frame in part]) for part in (early, late))
        return (first, last) if steps >= _FEWEST_FOR_A_TREND else (None, None)

    def describe(self) -> str:
        whole, alone, (first, last) = self.sqnr_db, self.alone_sqnr_db, self.quarters_db()
        if whole is None:
            parts = [phrase("The reference's result is zero in all {0} steps.", len(self.frames))]
        elif math.isinf(whole):
            parts = [phrase("The results are equal in all {0} steps.", len(self.frames))]
        elif alone is None:
            parts = [phrase("Over {0} steps the result has an SQNR of {1:.1f} dB.", len(self.frames), whole)]
        else:
            sentence = phrase(
                "Over {0} steps the result has an SQNR of {1:.1f} dB, or {2:.1f} dB if each step starts from the "
                "reference's state.",
                len(self.frames),
                whole,
                alone,
            )
            parts = [sentence]
        if first is not None and last is not None and math.isfinite(min(first, last)):
            what = phrase("The state") if self.has_state else phrase("The result")
            parts.append(phrase("{0} has {1:.1f} dB in the first quarter, and {2:.1f} in the last.", what, first, last))
        return joined(" ", parts)


def _sqnr(noises: Sequence[Noise | None]) -> float | None:
    known = [noise for noise in noises if noise is not None]
    signal = sum(float(noise.signal.sum()) for noise in known)
    return decibels(sum(float(noise.error.sum()) for noise in known) / signal) if signal else None


def measure_drift(pair: Pair, samples: SampleSet, progress: Progress = no_progress) -> Drift:
    drift = reduce_samples(_DriftJob(pair.fresh()), samples, phrase("Following the sequence"), progress).total
    assert drift is not None
    return drift


@dataclass(frozen=True)
class _DriftJob:
    pair: Pair

    def start(self) -> Callable[[Stimulus], Drift]:
        pair = self.pair.fresh()
        return lambda stimulus: Drift((_frame(pair, stimulus),))


def results_of(model: Model, wiring: Wiring) -> list[int]:
    """The outputs that are not state, if it has any."""
    carried = [wiring.output_for(slot, model) for slot in wiring.links]
    return [tensor for tensor in model.graph.outputs if tensor not in carried] or carried


def _frame(pair: Pair, stimulus: Stimulus) -> Frame:
    model, wiring = pair.reference.model, stimulus.wiring
    graph, reference, candidate = model.graph, pair.reference.run(stimulus), pair.candidate.run(stimulus)
    carried = [wiring.output_for(slot, model) for slot in wiring.links]
    kept = [node.inputs[1] for node in graph.nodes if node.op == "ASSIGN_VARIABLE"]
    results = results_of(model, wiring)
    if not (actual := pair.as_reference(candidate, results)):
        raise RuyiError("the two models have no output in common", "Open a float model and its quantized form.")
    alone = None
    if carried and stimulus.past is not None and not pair.candidate.recorded:
        blobs = {slot: reference[graph.inputs[slot]] for slot in wiring.links}
        lent = stimulus.carrying({slot: blob.tensor.to_source(blob.values) for slot, blob in blobs.items()})
        alone = _noise(reference, pair.as_reference(pair.candidate.run(lent), results))
    first, state = next(iter(actual)), pair.as_reference(candidate, [t for t in carried + kept if t in reference])
    values = (array.ravel()[:_MOST_VALUES_KEPT].copy() for array in (reference[first].values, actual[first]))
    step = stimulus.position - stimulus.past.starts[stimulus.position] if stimulus.past else stimulus.frame
    seconds = stimulus.sound.seconds(stimulus.frame)[1] if stimulus.sound else None
    frame = Frame(stimulus.index, step, seconds, next(values), next(values), _noise(reference, actual), None, alone)
    return replace(frame, state=_noise(reference, state)) if state else frame


def _noise(reference: Trace, actual: Mapping[int, Array]) -> Noise:
    return Noise.of((reference[tensor].values for tensor in actual), actual.values())
