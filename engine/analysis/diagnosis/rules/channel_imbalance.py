"""Channels of very different sizes under one scale, in weights or in activations."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ruyi.engine.analysis.diagnosis import pictures, ranges
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Evidence, Finding
from ruyi.engine.analysis.diagnosis.shared import and_more, layer_places, reweighting, severity_of
from ruyi.engine.analysis.pairing.parameters import WeightedLayer
from ruyi.engine.graph import Array
from ruyi.engine.support.phrases import phrase

CAUSE = phrase("channel-imbalance")
_STARVED_DB = 26.0
"""A channel's weights, when they reach about ten codes."""
_SOUND_LAYER_DB = 31.0
_RUINED_LAYER_DB = 20.0
_HARMFUL_DB = 18.0
_FELT_DB = 25.0
_NOTABLE_DB = 34.0
_IMBALANCE = 10
_FEWEST_CODES = 12


def find(case: Case) -> Iterator[Finding]:
    found = [*_in_weights(case), *_in_activations(case)]
    if len(found) == 2 and found[0].place == found[1].place:
        # One layer's small channels starve in both ways, which is one fault.
        worse, other = sorted(found, key=lambda finding: finding.evidence.numbers["output_sqnr_db"])
        evidence = replace(worse.evidence, summary=worse.evidence.summary + " " + other.evidence.summary)
        severity = min(worse.severity, other.severity, key=("error", "warning", "note").index)
        others = tuple(dict.fromkeys((*worse.others, *other.others)))
        found = [replace(worse, severity=severity, evidence=evidence, others=others)]
    yield from found


def _channel_db(case: Case, layer: WeightedLayer) -> Array:
    wanted = case.twins[layer.index].rows.astype(np.float64)
    signal, error = (np.square(side).sum(axis=1) for side in (wanted, layer.parameters.rows - wanted))
    return np.asarray(np.minimum(10 * np.log10((signal + 1e-60) / (error + 1e-66)), 60))


def _in_weights(case: Case) -> Iterator[Finding]:
    local = {
        layer: case.survey.sqnr_db(case.paired_output(layer.index), "weights")
        for layer in case.unexplained(case.weighted)
        if layer.index in case.twins and layer.weights.quantization and layer not in case.altered and not case.retrained
    }
    starved = {layer: np.flatnonzero(_channel_db(case, layer) < _STARVED_DB).tolist() for layer in local}
    # A layer's own SQNR is that of its large channels, so one with many starved channels is measured whatever it says.
    suspects = [
        layer
        for layer, sqnr in local.items()
        if starved[layer]
        and (sqnr < _SOUND_LAYER_DB or (len(starved[layer]) > layer.channels / 4 and _shares_scale(layer)))
    ]
    costs = {layer: case.cost_db([case.paired_output(layer.index)], "weights") for layer in suspects}
    cost = case.cost_db([case.paired_output(layer.index) for layer in suspects], "weights")
    if not suspects or (cost > _NOTABLE_DB and min(local.values()) > _RUINED_LAYER_DB):
        return
    layers = sorted(suspects, key=costs.__getitem__)
    first = layers[0]
    peaks = np.abs(case.twins[first.index].rows).max(axis=1)
    erased = int(np.count_nonzero(~first.parameters.rows.any(axis=1) & (peaks > 0)))
    ratio = float(peaks.max() / max(np.median(peaks[starved[first]]), 1e-30))
    summary = phrase(
        "{0} of its {1} channels have weights with an SQNR under {2:.0f} dB, and {3} are all zero: the largest "
        "channel is {4:.3g} times their size. These weights alone bring the final result down to {5:.1f} dB.{6}",
        len(starved[first]),
        first.channels,
        _STARVED_DB,
        erased,
        ratio,
        costs[first],
        and_more(len(layers)),
    )
    remedy = reweighting(
        case,
        [layer for layer in layers if layer.weights.dtype == np.int8],
        phrase("With a scale for each channel"),
        per_channel=True,
    )
    serious = cost < _HARMFUL_DB or (local[first] < _RUINED_LAYER_DB and cost < _FELT_DB)
    yield Finding(
        CAUSE,
        severity_of(cost) if serious else "note",
        case.place_of_node(first.index),
        Evidence(
            summary,
            {
                "starved_channels": len(starved[first]),
                "erased_channels": erased,
                "ratio": ratio,
                "output_sqnr_db": cost,
            },
        ),
        phrase(
            "The largest channel sets the weights' scale, and the small ones get a few codes or none. It is typical "
            "of depthwise layers after batch norm is folded in."
        ),
        phrase(
            "Use a scale for each channel. Where the target cannot, `ruyi tune` equalizes layers and corrects biases."
        ),
        pictures.bars(phrase("Each channel's largest weight"), peaks, starved[first], logarithmic=True),
        remedy=remedy,
        others=layer_places(case, layers[1:]),
    )


def _shares_scale(layer: WeightedLayer) -> bool:
    return layer.weights.quantization is not None and not np.ptp(layer.weights.quantization.scales)


def _in_activations(case: Case) -> Iterator[Finding]:
    found = [
        usage
        for usage in case.usages()
        if usage.is_even
        and usage.tensor.size >= 4 * usage.channel_peaks.size
        and usage.peak > _IMBALANCE * usage.typical_channel
        and usage.typical_channel < _FEWEST_CODES * usage.step
    ]
    measured = sorted(found, key=lambda usage: usage.typical_channel / usage.step)[:8]
    if not found or (cost := case.cost_db([usage.layer for usage in measured], "rounding")) > _NOTABLE_DB:
        return
    first = min(measured, key=lambda usage: case.cost_db([usage.layer], "rounding"))
    summary = phrase(
        "Its largest channel reaches {0:.4g} and the median one {1:.4g}, which is {2:.1f} steps.",
        first.peak,
        first.typical_channel,
        first.typical_channel / first.step,
    )
    explanation = phrase(
        "An activation has one scale, which its largest channel sets. The other channels get a few codes."
    )
    fix = phrase("Equalize this layer with the next (`ruyi tune`), or give it 16 bits.")
    found = [first, *(usage for usage in found if usage is not first)]
    finding = ranges.range_finding(
        case, CAUSE, found, "rounding", summary, explanation, fix, serious=cost < _HARMFUL_DB
    )
    small = np.flatnonzero(first.channel_peaks < _FEWEST_CODES * first.step).tolist()
    yield replace(
        finding,
        picture=pictures.bars(
            phrase("Each channel's largest value"), first.channel_peaks, small, limit=first.step, logarithmic=True
        ),
        confirmation=ranges.sparing(case, {usage.index for usage in found}, phrase("With these tensors in float")),
    )
