"""The two faults of a dynamically quantized layer: one scale for unlike channels, and outliers in its input."""

from collections.abc import Iterator

import numpy as np

from ruyi.engine.analysis.diagnosis import advice, limits, pictures
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Evidence, Finding, Remedy
from ruyi.engine.analysis.diagnosis.shared import and_more
from ruyi.engine.analysis.sensitivity.dynamic import dynamic_step, rounds_its_input
from ruyi.engine.graph import Array
from ruyi.engine.support.phrases import phrase


def with_starved_weights(case: Case, cause: str) -> Iterator[Finding]:
    if not (starved := _starved(case, _layers(case))):
        return
    layers = sorted(starved, key=lambda tensor: case.survey.sqnr_db(tensor, "weights"))
    own = starved[layers[0]]
    largest, typical = float(own.max()), float(np.median(own))
    summary = phrase(
        "Its weights reach {0:.0f} steps, and the median channel uses only {1:.0f} of them.", largest, typical
    )
    small = np.flatnonzero(own < limits.STARVED_LEVELS).tolist()
    yield _finding(
        case,
        cause,
        layers,
        Evidence(summary, {"starved_channels": len(small), "ratio": largest / max(typical, 1)}),
        phrase("The largest channel sets the weights' scale, and the small ones get a few levels or none."),
        advice.for_own_quantization(case, layers, "weights", has_one_scale=True),
        pictures.bars(phrase("Each channel's largest weight"), own, small, logarithmic=True),
    )


def with_stretched_inputs(case: Case, cause: str) -> Iterator[Finding]:
    """A layer in float loses both its errors, so it counts only for the larger."""
    sqnr = case.survey.sqnr_db
    coarse = [t for t in _layers(case) if sqnr(t, "rounding") < min(limits.COARSE_INPUT_DB, sqnr(t, "weights"))]
    starved = _starved(case, coarse)
    layers = sorted((tensor for tensor in coarse if tensor not in starved), key=lambda tensor: sqnr(tensor, "rounding"))
    if not layers or not (values := _input_of(case, layers[0])).any():
        return
    sizes, step = np.abs(values), dynamic_step(values)
    peak, typical = float(sizes.max()), float(np.median(sizes[sizes > 0]))
    summary = phrase(
        "Its input reaches {0:.4g}, but half of it stays under {1:.4g}, which is {2:.1f} steps.",
        *(peak, typical, typical / step),
    )
    yield _finding(
        case,
        cause,
        layers,
        Evidence(summary, {"peak": peak, "scale": step}),
        phrase("Dynamic quantization takes one scale for the whole input, which a few large values set."),
        advice.for_own_quantization(case, layers, "rounding"),
        pictures.histogram(phrase("The input"), values, (step,)),
    )


def _layers(case: Case) -> list[int]:
    spans = case.meter.spans.items() if case.meter else ()
    explained = case.claimed | case.altered_codes.keys()
    return [tensor for tensor, span in spans if rounds_its_input(case.graph, span) and tensor not in explained]


def _starved(case: Case, among: list[int]) -> dict[int, Array]:
    """By layer: each channel's largest weight, in steps. With a scale for each, all would be about the same."""
    found, own, sqnr = {}, set(among), case.survey.sqnr_db
    for layer in (layer for layer in case.weighted if case.paired_output(layer.index) in own):
        tensor, rows = case.paired_output(layer.index), layer.parameters.rows
        peaks = np.maximum(rows.max(axis=1), -rows.min(axis=1))
        is_noisy = sqnr(tensor, "weights") < min(limits.STARVED_DB, sqnr(tensor, "rounding"))
        # A layer's own SQNR is that of its large channels, so it does not show that the others are nearly erased.
        typical = np.median(peaks)
        if peaks.max() > limits.LOPSIDED * typical and (is_noisy or typical <= limits.RUINOUS_SHARED_LEVELS):
            found[tensor] = peaks
    return found


def _input_of(case: Case, tensor: int) -> Array:
    given = case.meter.given(case.examples[0].reference, tensor) if case.meter and case.examples else None
    return next(iter(given.values())) if given else np.zeros(0)


def _finding(
    case: Case, cause: str, layers: list[int], evidence: Evidence, why: str, fix: str, picture: pictures.Picture
) -> Finding:
    return Finding(
        cause,
        "warning",
        case.place(layers[0]),
        Evidence(evidence.summary + and_more(len(layers)), evidence.numbers),
        why,
        fix,
        picture,
        remedy=Remedy(phrase("With these layers in float"), replaced=frozenset(layers)),
        others=tuple(map(case.place, layers[1:])),
    )
