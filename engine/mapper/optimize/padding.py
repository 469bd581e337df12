"""Folding a PAD into the convolution that reads it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ruyi.engine.graph import Model, Node
from ruyi.engine.graph.traits import PADDING
from ruyi.engine.graph.windows import Window, sliding_window
from ruyi.engine.mapper.rewriter import NOTHING, Keep, Rewriter, joined_sources, rewrite


def fold_padding(model: Model, keep: Keep = NOTHING, *, explicit: bool = True) -> Model:
    """Without `explicit`, only where SAME or VALID can stand for the result."""
    return rewrite(model, keep, partial(_fold, explicit=explicit))


def with_padding(attrs: Mapping[str, Any], padding: str) -> dict[str, Any]:
    return {name: value for name, value in attrs.items() if name not in {"pads", "counted_pads"}} | {"padding": padding}


def standard_padding(attrs: Mapping[str, Any], plane: tuple[int, int], window: Window) -> dict[str, Any] | None:
    """The attributes with VALID or SAME, if either puts the window in the same places."""
    for padding in ("VALID", "SAME"):
        with suppress(ValueError):
            other = sliding_window(standard := with_padding(attrs, padding), plane, window.size)
            if (other.before, other.output) == (window.before, window.output):
                return standard
    return None


def _fold(graph: Rewriter, node: Node, explicit: bool) -> bool:
    pad = graph.sole_producer(node.inputs[0]) if node.op in {"CONV_2D", "DEPTHWISE_CONV_2D"} else None
    if pad is None or pad.op not in PADDING:
        return False
    amounts = graph.value(pad.inputs[1])
    if amounts is None or amounts.shape != (4, 2) or amounts[[0, 3]].any() or amounts.min() < 0:
        return False
    if len(pad.inputs) > 2 and ((filler := graph.value(pad.inputs[2])) is None or filler.any()):
        return False
    source, padded, weights = (graph.tensors[tensor].shape for tensor in (pad.inputs[0], *node.inputs[:2]))
    if not len(source) == len(padded) == len(weights) == 4:
        return False
    plane, size = (source[1], source[2]), (weights[1], weights[2])
    try:
        own = sliding_window(node.attrs, (padded[1], padded[2]), size)
    except ValueError:
        return False
    pads = (amounts[1:3].T + np.array([own.before, own.after])).reshape(-1).tolist()
    attrs = {**node.attrs, "padding": "EXPLICIT", "pads": tuple(pads)}
    standard = standard_padding(attrs, plane, sliding_window(attrs, plane, size))
    if standard is None and not explicit:
        return False
    inputs = (pad.inputs[0], *node.inputs[1:])
    graph.emit(replace(node, inputs=inputs, attrs=standard or attrs, sources=joined_sources(pad, node)))
    return True
