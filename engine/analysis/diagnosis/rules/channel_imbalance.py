"""Channels of very different sizes under one scale, in weights or in activations."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ruyi.engine.analysis.comparison.noise import Noise
from ruyi.engine.analysis.diagnosis import advice, dynamic_layers, limits, mixed_units, pictures, ranges
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Evidence, Finding, Remedy
from ruyi.engine.analysis.diagnosis.shared import and_more, layer_places, reweighting
from ruyi.engine.analysis.pairing.parameters import WeightedLayer
from ruyi.engine.graph import Array
from ruyi.engine.support.errors import RuyiError, skipping
from ruyi.engine.support.phrases import phrase

CAUSE = phrase("channel-imbalance")
DECIBELS_PER_BIT = 6.02


def find(case: Case) -> Iterator[Finding]:
    yield from mixed_units.find(case, CAUSE)
    found = [*_in_weights(case), *_in_activations(case)]
    if len(found) == 2 and found[0].place == found[1].place:
        # One layer's small channels starve in both ways, which is one fault.
        evidence = replace(found[0].evidence, summary=found[0].evidence.summary + " " + found[1].evidence.summary)
        others = tuple(dict.fromkeys((*found[0].others, *found[1].others)))
        remedies = [finding.remedy for finding in found if finding.remedy]
        remedy = Remedy.joined(remedies, phrase("With the small channels given room"))
        found = [replace(found[0], evidence=evidence, others=others, remedy=remedy if remedies[1:] else None)]
    yield from found
    yield from dynamic_layers.with_starved_weights(case, CAUSE)


def _channel_db(case: Case, layer: WeightedLayer) -> Array:
    wanted = case.twins[layer.index].rows.astype(np.float64)
    signal, error = (np.square(side).sum(axis=1) for side in (wanted, layer.parameters.rows - wanted))
    sqnr = np.minimum(10 * np.log10((signal + 1e-60) / (error + 1e-66)), 60)
    return np.where(signal > limits.DEAD_CHANNEL**2 * signal.max(), sqnr, 60)


def _starved_db(layer: WeightedLayer) -> float:
    """Weights of fewer bits are that much coarser in every channel, which is no imbalance."""
    return limits.STARVED_DB - DECIBELS_PER_BIT * (8 - min(layer.bits, 8))


def _in_weights(case: Case) -> Iterator[Finding]:
    local = {
        layer: case.survey.sqnr_db(case.paired_output(layer.index), "weights")
        for layer in case.unexplained(case.weighted)
        if layer.index in case.twins and layer.weights.quantization and layer not in case.altered and not case.retrained
    }
    starved = {layer: np.flatnonzero(_channel_db(case, layer) < _starved_db(layer)).tolist() for layer in local}
    # A layer's own SQNR is that of its large channels, so one with many starved channels is measured whatever it says.
    suspects = [
        layer
        for layer, sqnr in local.items()
        if starved[layer]
        and (
            sqnr < limits.SOUND_WEIGHTS_DB
            or (len(starved[layer]) > layer.channels * limits.MANY_CHANNELS and _shares_scale(layer))
        )
    ]
    crosswise = [layer for layer in local if local[layer] < limits.RUINED_WEIGHTS_DB and _starves_inputs(case, layer)]
    if not suspects:
        return
    layers = list(dict.fromkeys([*sorted(suspects, key=local.__getitem__), *crosswise]))
    first = layers[0]
    peaks = np.abs(case.twins[first.index].rows).max(axis=1)
    erased = int(np.count_nonzero(~first.parameters.rows.any(axis=1) & (peaks > 0)))
    ratio = float(peaks.max() / max(np.median(peaks[starved[first]]), 1e-30))
    summary = phrase(
        "{0} of its {1} channels have weights with an SQNR under {2:.0f} dB, and {3} are all zero: the largest "
        "channel is {4:.3g} times their size.{5}",
        len(starved[first]),
        first.channels,
        _starved_db(first),
        erased,
        ratio,
        and_more(len(layers)),
    )
    remedy = reweighting(
        case,
        [one for one in layers if (one.weights.dtype == np.int8 or case.model.format == "onnx") and _shares_scale(one)],
        phrase("With a scale for each channel"),
        per_channel=True,
    )
    if crosswise and not (remedy and _is_enough(case, remedy)):
        exact = frozenset(case.paired_output(layer.index) for layer in layers)
        remedy = Remedy(phrase("With these layers in float"), remedy.repairs if remedy else (), replaced=exact)
    yield Finding(
        CAUSE,
        "warning",
        case.place_of_node(first.index),
        Evidence(
            summary,
            {
                "starved_channels": len(starved[first]),
                "erased_channels": erased,
                "ratio": ratio,
            },
        ),
        phrase(
            "The largest channel sets the weights' scale, and the small ones get a few levels or none. It is typical "
            "of depthwise layers after batch norm is folded in."
        ),
        advice.better_weights(case, case.paired_output(first.index)),
        pictures.bars(phrase("Each channel's largest weight"), peaks, starved[first], logarithmic=True),
        remedy=remedy,
        others=layer_places(case, layers[1:]),
    )


def _is_enough(case: Case, remedy: Remedy) -> bool:
    """Layers in float are four times the size, so they come second."""
    if (experiments := case.experiments) is not None:
        with skipping("a scale for each channel", RuyiError):
            return experiments.share(experiments.measure(remedy).loss) <= 1 - limits.NEARLY_ALL_OF_THE_LOSS
    return False


def _starves_inputs(case: Case, layer: WeightedLayer) -> bool:
    """The weights for large input channels are small, and no scale for each output channel helps with that."""
    if layer.node.op == "DEPTHWISE_CONV_2D":
        return False
    wanted, stored = (np.moveaxis(side.weights, -1, 0) for side in (case.twins[layer.index], layer.parameters))
    noise = Noise.of(wanted, stored)
    return bool(np.mean(noise.error > noise.signal * 10 ** (-_starved_db(layer) / 10)) > limits.MANY_CHANNELS)


def _shares_scale(layer: WeightedLayer) -> bool:
    return layer.weights.quantization is not None and not np.ptp(layer.weights.quantization.scales)


def _in_activations(case: Case) -> Iterator[Finding]:
    found = [
        usage
        for usage in case.usages()
        if usage.is_even
        and usage.tensor.size >= limits.FEWEST_PER_CHANNEL * usage.channel_peaks.size
        and usage.peak > limits.IMBALANCE * usage.typical_channel
        and usage.typical_channel < limits.STARVED_LEVELS * usage.step
    ]
    if not found:
        return
    first = min(found, key=lambda usage: usage.typical_channel / usage.step)
    summary = phrase(
        "Its largest channel reaches {0:.4g} and the median one {1:.4g}, which is {2:.1f} steps.",
        first.peak,
        first.typical_channel,
        first.typical_channel / first.step,
    )
    explanation = phrase(
        "An activation has one scale, which its largest channel sets. The other channels get a few levels."
    )
    fix = advice.equalized(case)
    found = [first, *(usage for usage in found if usage is not first)]
    finding = ranges.range_finding(case, CAUSE, found, "rounding", summary, explanation, fix, serious=True)
    small = np.flatnonzero(first.channel_peaks < limits.STARVED_LEVELS * first.step).tolist()
    yield replace(
        finding,
        picture=pictures.bars(
            phrase("Each channel's largest value"), first.channel_peaks, small, limit=first.step, logarithmic=True
        ),
        remedy=ranges.sparing(case, found),
    )
