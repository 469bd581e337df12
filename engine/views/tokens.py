"""A transformer's own pictures: attention by head, and outlier channels by token."""

import math
from dataclasses import dataclass

import numpy as np

from ruyi.engine.analysis.tokens import TokenMask
from ruyi.engine.graph import Array, Graph, Tensor
from ruyi.engine.graph.composites import Composite, composites_of
from ruyi.engine.graph.tensor import squeezed
from ruyi.engine.graph.traits import CONVERSIONS
from ruyi.engine.interpreter import Blob, Trace
from ruyi.engine.views.blob_view import BlobPair, Side
from ruyi.engine.views.state import State

_MOST_LISTED = 8


def selected_attention(state: State) -> Composite | None:
    """The attention that the selected layer is a step of, once its softmax has run."""
    found = composites_of(state.model.graph).of_layer.get(state.layer.index) if state.model and state.layer else None
    if found is None or state.model is None or state.run is None or found.whole.op != "ATTENTION":
        return None
    shown = state.run.reference if state.run.candidate is None else state.run.candidate
    weights = _weights_of(state.model.graph, found)
    return found if state.has_run(weights) and weights in shown else None


def attention_maps(state: State, attention: Composite) -> BlobPair:
    """Its softmax as a feature map: a channel for each head, a row for each query and a column for each key."""
    assert state.run is not None
    theirs, ours, mask = state.run.reference, state.run.candidate, _mask(state)
    if ours is None:
        return BlobPair(_maps(theirs, attention, mask), None)
    paired = state.comparison.pairing.reference_of if state.comparison else {}
    counterpart = composites_of(theirs.graph).of_output.get(paired.get(attention.whole.outputs[0], -1))
    known = counterpart and counterpart.whole.op == "ATTENTION" and _weights_of(theirs.graph, counterpart) in theirs
    return BlobPair(_maps(theirs, counterpart, mask) if counterpart and known else None, _maps(ours, attention, mask))


def _weights_of(graph: Graph, attention: Composite) -> int:
    """As the product with the values reads them: after any rounding."""
    tensor = graph.nodes[attention.whole.node].outputs[0]
    while len(readers := graph.consumers[tensor]) == 1 and graph.nodes[readers[0]].op in CONVERSIONS:
        tensor = graph.nodes[readers[0]].outputs[0]
    return tensor


def _maps(trace: Trace, attention: Composite, mask: TokenMask | None) -> Blob:
    graph = trace.graph
    product = next(graph.nodes[node] for node in attention.whole.nodes if graph.nodes[node].op == "BATCH_MATMUL")
    values = trace[_weights_of(graph, attention)].values
    maps = values.reshape(math.prod(graph.tensors[product.outputs[0]].shape[:-2]), -1, values.shape[-1])
    if mask and mask.visible.shape == (1, maps.shape[1]) == (1, maps.shape[2]):
        maps = maps[:, mask.visible[0]][:, :, mask.visible[0]]
    array = np.ascontiguousarray(maps.transpose(1, 2, 0)[None])
    return Blob(Tensor(attention.whole.name, array.shape, array.dtype), array)


def _mask(state: State) -> TokenMask | None:
    return TokenMask.of(state.run.reference.graph, state.run.reference.arrays) if state.run else None


@dataclass(frozen=True)
class Outlier:
    channel: int
    token: int
    value: float
    """The channel's value of the largest magnitude, which is at that token."""
    ratio: float
    """That magnitude over the median channel's."""


@dataclass(frozen=True, eq=False)
class Outliers:
    channels: list[Outlier]
    """The largest first. They are the reference's where there is one, since the candidate may have clipped them."""
    tokens: Array
    """The places of those that no mask hides."""
    values: dict[Side, Array]
    """By token and channel."""
    usual: float
    """The largest magnitude in the median channel."""
    usual_steps: float | None
    """How many quantization steps that is."""


def holds_tokens(state: State, pair: BlobPair) -> bool:
    """A vector for each token, in a model with attention."""
    tensor, shape = pair.lead.tensor, pair.lead.array.shape
    is_real = tensor.data is None and (tensor.quantization is not None or tensor.dtype.kind == "f")
    composites = composites_of(state.model.graph).composites if state.model else ()
    is_sequence = len(squeezed(shape)) == 2 and len(shape) <= 3
    return is_real and is_sequence and any(each.whole.op == "ATTENTION" for each in composites)


def outliers_of(state: State, pair: BlobPair) -> Outliers:
    tensor, mask = pair.lead.tensor, _mask(state)
    values = {side: np.squeeze(tensor.to_source(pair.values[side])) for side in pair.blobs}
    tokens = np.arange(len(next(iter(values.values()))))
    if mask and mask.visible.shape == (1, len(tokens)):
        tokens = tokens[mask.visible[0]]
    values = {side: array[tokens] for side, array in values.items()}
    first = next(iter(values.values()))
    magnitudes = np.abs(np.nan_to_num(first))
    peaks, places = magnitudes.max(axis=0), magnitudes.argmax(axis=0)
    usual = float(np.median(peaks))
    channels = [
        Outlier(at, int(tokens[places[at]]), float(first[places[at], at]), float(peaks[at]) / max(usual, 1e-30))
        for at in np.argsort(-peaks, kind="stable")[:_MOST_LISTED].tolist()
    ]
    step = float(tensor.quantization.scales.max()) if tensor.quantization else 0.0
    return Outliers(channels, tokens, values, usual, usual / step if step else None)
