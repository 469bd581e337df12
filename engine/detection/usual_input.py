"""The preprocessing that a detector's family is usually trained with, for when nothing better is known."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ruyi.engine.detection.decoder import Decoder
from ruyi.engine.detection.settings import CORNER_LETTERBOX, UsualInput
from ruyi.engine.formats.inputs import ImageOptions, Preprocessing
from ruyi.engine.formats.inputs.preprocessing import ImageSlot
from ruyi.engine.graph import Model


def with_usual_input(
    chosen: Preprocessing, models: Sequence[Model], decoder: Decoder | None, given: ImageOptions
) -> Preprocessing:
    """What the user gave comes first, then what a model records, and only then the decoder's custom."""
    slots = (ImageSlot.of(tensor) for model in models for tensor in model.inputs)
    grey = next((slot.channels == 1 for slot in slots if slot), False)
    usual: UsualInput = decoder.settings.get("input", {}) if decoder else {}
    if decoder is None or not usual or any("preprocessing" in model.notes for model in models):
        return chosen
    if grey:
        usual = usual | decoder.settings.get("grey_input", {})
    if chosen.source == Preprocessing.source and ("mean" in usual or "scale" in usual):
        mean, scale = (tuple(np.ravel(each).tolist()) for each in (usual.get("mean", 0), usual.get("scale", 1)))
        if not grey or len(mean) == len(scale) == 1:
            chosen = replace(chosen, mean=mean, scale=scale, source=f"as usual for {decoder.name}")
    resize = given.resize or usual.get("resize", chosen.resize)
    chosen = replace(chosen, order=given.order or usual.get("order", chosen.order))
    if resize == CORNER_LETTERBOX or (resize == "letterbox" and usual.get("resize") == CORNER_LETTERBOX):
        return replace(chosen, resize="letterbox", in_corner=True)
    return replace(chosen, resize=resize)
