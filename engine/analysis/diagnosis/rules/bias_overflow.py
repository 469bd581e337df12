"""A bias too large for int32, because its channel's weights are almost zero."""

from collections.abc import Iterator

import numpy as np

from ruyi.engine.analysis.diagnosis import limits, pictures
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Evidence, Finding, Remedy
from ruyi.engine.analysis.diagnosis.shared import and_more, layer_places, listed
from ruyi.engine.analysis.pairing.parameters import WeightedLayer
from ruyi.engine.analysis.sensitivity.repair import Reweight, can_reweight
from ruyi.engine.analysis.sensitivity.unrounded import limits_of
from ruyi.engine.graph import Array
from ruyi.engine.support.phrases import as_sentence, phrase

CAUSE = phrase("bias-overflow")
_LIMIT = 2.0**31
_AT_LIMIT = _LIMIT - 256  # Converters that clamp in float32 stop a little short.


def find(case: Case) -> Iterator[Finding]:
    found = {layer: channels for layer in case.weighted if (channels := _overflowing(case, layer))}
    if not found:
        return
    layers = sorted(found, key=lambda layer: not _is_certain(case, layer, found[layer]))
    first, channels = layers[0], found[layers[0]]
    stored, twin = first.parameters.bias[channels[0]], case.twins.get(first.index)
    assert first.bias is not None and first.bias.data is not None and first.weights.quantization is not None
    scale = float(np.broadcast_to(first.weights.quantization.scales, first.channels)[channels[0]])
    which = phrase("channels {0}", listed(channels)) if channels[1:] else phrase("channel {0}", listed(channels))
    summary = phrase(
        "The bias of {0} does not fit int32. Channel {1} has the weight scale {2:.3g}, and its bias is stored as "
        "{3:,}, which means {4:.4g}",
        which,
        channels[0],
        scale,
        int(first.bias.data.flat[channels[0]]),
        stored,
    )
    numbers: dict[str, float | tuple[float, ...]] = {"channels": channels, "weight_scale": scale, "stored_bias": stored}
    if twin is not None:
        summary += phrase(", where the float model has {0:.4g}", twin.bias[channels[0]])
        numbers["float_bias"] = float(twin.bias[channels[0]])
    # The harmless ones too, or the repaired file would raise the alarm again when it is opened alone.
    repairs = tuple(
        Reweight(layer.index, case.twins[layer.index], spoilt)
        for layer in case.weighted
        if layer.index in case.twins and can_reweight(layer)
        if (spoilt := (*found.get(layer, ()), *np.flatnonzero(_at_limit(layer)).tolist()))
    )
    fix = phrase("Raise those channels' weight scales until the bias fits.")
    yield Finding(
        CAUSE,
        "error" if _is_certain(case, first, channels) else "warning",
        case.place_of_node(first.index),
        Evidence(as_sentence(summary) + and_more(len(layers)), numbers),
        phrase(
            "A bias is stored in units of input scale times weight scale. Weights that are almost zero make that unit "
            "so small that the bias overflows, and the channel is then wrong by a constant for every input."
        ),
        fix if repairs else fix + phrase(" Only the float model still has the true bias."),
        pictures.bars(
            phrase("Bias in accumulator units"), _needed(case, first), channels, limit=_LIMIT, logarithmic=True
        ),
        remedy=Remedy(phrase("With those weight scales raised and the biases stored again"), repairs)
        if repairs
        else None,
        others=layer_places(case, layers[1:]),
    )


def _is_certain(case: Case, layer: WeightedLayer, channels: tuple[int, ...]) -> bool:
    """Before a ReLU, a bias that is too negative only silences a channel that may be dead in float too."""
    return (
        layer.index in case.twins or limits_of(layer.output)[0] < 0 or layer.parameters.bias[list(channels)].max() > 0
    )


def _needed(case: Case, layer: WeightedLayer) -> Array:
    assert layer.bias is not None and layer.bias.data is not None
    stored = np.abs(layer.bias.data.reshape(-1).astype(np.float64))
    if layer.index not in case.twins or layer.accumulator_scales is None:
        return stored
    with np.errstate(all="ignore"):
        return np.asarray(np.fmax(stored, np.abs(case.twins[layer.index].bias / layer.accumulator_scales)))


def _at_limit(layer: WeightedLayer) -> Array:
    """Some converters compute an int64 bias in int32 too."""
    if layer.bias is None or layer.bias.data is None or layer.bias.dtype not in (np.int32, np.int64):
        return np.zeros(layer.channels, bool)
    sizes = np.abs(layer.bias.data.reshape(-1).astype(np.float64))
    return np.asarray((sizes >= _AT_LIMIT) & (sizes <= _LIMIT))


def _overflowing(case: Case, layer: WeightedLayer) -> tuple[int, ...]:
    bias, scales = layer.bias, layer.accumulator_scales
    if bias is None or bias.data is None or bias.dtype not in (np.int32, np.int64) or scales is None:
        return ()
    over = _at_limit(layer)
    if (twin := case.twins.get(layer.index)) is not None:
        claimed = (
            bias.quantization.scales if bias.quantization and bias.quantization.scales.size == scales.size else scales
        )
        # A bias that wrapped round is not at the limit. One whose own scale is sound has met an absurd input scale.
        over |= (
            (_needed(case, layer) >= _LIMIT)
            & (np.abs(twin.bias) >= _LIMIT * claimed.astype(np.float64))
            & (scales > 0)
            & (bias.dtype == np.int32)
            & (layer.source.quantization is not None and layer.source.quantization.scale > limits.SMALLEST_INPUT_SCALE)
        )
        low, high = limits_of(layer.output)
        step = layer.output.quantization.scale if layer.output.quantization else 0
        wanted, stored = (np.clip(side, low, high) for side in (twin.bias, layer.parameters.bias))
        lost = np.abs(twin.rows - layer.parameters.rows).sum(axis=1) * np.ptp(limits_of(layer.source))
        over &= (np.abs(wanted - stored) > limits.HARMLESS_BIAS_STEPS * step) | (
            lost > limits.HARMLESS_WEIGHT_STEPS * step
        )
    return tuple(np.flatnonzero(over).tolist())
