"""Watches: a tensor, or part of one, summed up wherever execution stands."""

import re
from dataclasses import dataclass

import numpy as np

from ruyi.engine.analysis.comparison.metrics import Stats
from ruyi.engine.graph import Array, Graph, Shape
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.session.places import parse_index
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.phrases import phrase
from ruyi.engine.views.counterparts import blob_pair
from ruyi.engine.views.state import State

_INDEXED = re.compile(r"(.*?)\s*(\[[^\[\]]*\])", re.DOTALL)
_MOST_LISTED = 6


@dataclass(frozen=True)
class Summary:
    first: tuple[float, ...]
    """All the values, if there are only a few."""
    lowest: float
    highest: float
    mean: float

    @classmethod
    def of(cls, values: Array) -> "Summary":
        first = tuple(values.reshape(-1).tolist()) if values.size <= _MOST_LISTED else ()
        with np.errstate(all="ignore"):
            return cls(first, float(values.min()), float(values.max()), float(values.mean(dtype=np.float64)))


@dataclass(frozen=True, eq=False)
class WatchValue:
    watch: str
    tensor: int | None = None
    shape: Shape = ()
    shown: Summary | None = None
    """None while the tensor has no value."""
    reference: Summary | None = None
    stats: Stats | None = None
    saturated_share: float | None = None
    fault: str = ""


def watch_name(graph: Graph, tensor: int) -> str:
    """The shortest of the names that find the tensor."""
    layer = layers_of(graph).of_tensor.get(tensor)
    names = [graph.tensors[tensor].name, *([layer.label] if layer and "#" not in layer.label else [])]
    return min((name for name in names if name and _find(graph, name) == tensor), key=len, default=f"#{tensor}")


def read_watch(state: State, watch: str) -> WatchValue:
    """`watch` is a tensor's name, a layer's, or `#` and a tensor's number; an index in brackets may follow."""
    graph = state.model.graph if state.model else Graph((), (), (), ())
    tensor, part = _find(graph, watch), ""
    if tensor is None and (match := _INDEXED.fullmatch(watch)):
        tensor, part = _find(graph, match[1]), match[2]
    if tensor is None:
        return WatchValue(watch, fault=phrase("there is no tensor or layer of this name here"))
    pair, described = blob_pair(state, tensor), graph.tensors[tensor]
    shape = pair.lead.shape if pair else described.source_shape
    try:
        index = parse_index(part, shape)
    except RuyiError as error:
        return WatchValue(watch, tensor, fault=error.cause)
    if pair is None or not pair.lead.array.size:
        return WatchValue(watch, tensor, np.broadcast_to(0, shape)[index].shape)

    def chosen(values: Array) -> Array:
        return np.asarray(described.to_source(values)[index])

    shown = chosen(pair.values.get("candidate", pair.values.get("reference", pair.lead.array)))
    reference = chosen(pair.values["reference"]) if len(pair.blobs) == 2 else None
    quantization = described.quantization
    return WatchValue(
        watch,
        tensor,
        shown.shape,
        Summary.of(shown),
        None if reference is None else Summary.of(reference),
        None if reference is None else Stats.of(reference.reshape(-1, 1), shown.reshape(-1, 1)),
        float(chosen(quantization.saturated(pair.lead.array)).mean()) if quantization else None,
    )


def _find(graph: Graph, name: str) -> int | None:
    if name in graph.names:
        return graph.names[name]
    if re.fullmatch(r"#[0-9]{1,9}", name) and int(name[1:]) < len(graph.tensors):
        return int(name[1:])
    named = (layer for layer in layers_of(graph).layers if name in (layer.label, layer.name) and layer.outputs)
    return next((layer.outputs[0] for layer in named), None)
