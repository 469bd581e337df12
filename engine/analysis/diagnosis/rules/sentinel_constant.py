"""A mask or a pad value that stands for minus infinity, and has set a range."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from ruyi.engine.analysis.diagnosis import limits, pictures, ranges
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Evidence, Finding, Remedy
from ruyi.engine.analysis.diagnosis.shared import and_more
from ruyi.engine.analysis.pairing.parameters import stored_constant
from ruyi.engine.analysis.sensitivity.repair import Requantize, covering
from ruyi.engine.analysis.sensitivity.unrounded import limits_of
from ruyi.engine.graph import Array, Graph, Quantization
from ruyi.engine.graph.spans import sharing_scale
from ruyi.engine.graph.traits import ARITHMETIC, CONVERSIONS, MOVING, PADDING
from ruyi.engine.support.phrases import phrase

CAUSE = phrase("sentinel-constant")
_SOFTMAXES = frozenset({"LOG_SOFTMAX", "SOFTMAX"})
_IGNORING = _SOFTMAXES | {"ARG_MAX", "MAXIMUM", "MAX_POOL_2D", "REDUCE_MAX", "TOPK_V2"}
"""They take no notice of a value that lies far below the others."""
_BRINGING = ARITHMETIC | PADDING | {"MINIMUM", "SELECT", "SELECT_V2"}
_EXPLANATION = phrase(
    "A very low constant stands for minus infinity in float. Calibration takes it for data, and the real "
    "values are left with a level or two. Calibrating again does not help."
)
_FOR_A_MASK = phrase("Use a mask of about 20 below the lowest score, or keep the masking and the softmax in float.")


@dataclass(frozen=True)
class _Sentinel:
    node: int
    """Where it joins the real values."""
    reader: str
    """The op that ignores it; empty where the application does."""
    value: float
    tensors: frozenset[int]
    """The quantized ones whose range it has set."""


def find(case: Case) -> Iterator[Finding]:
    graph = case.graph
    readers = [index for index, node in enumerate(graph.nodes) if node.op in _IGNORING]
    if masks := {reader: join for reader in readers if (join := _infinite_mask(graph, reader)) is not None}:
        yield _infinite(case, masks)
    yield from _finite(case, [reader for reader in readers if reader not in masks])


def _infinite_mask(graph: Graph, reader: int) -> int | None:
    """The node before a softmax whose constant has no scale that a runtime can work with."""
    tensor = graph.nodes[reader].inputs[0] if graph.nodes[reader].op in _SOFTMAXES else -1
    while (index := graph.producers.get(tensor)) is not None and graph.nodes[index].op in MOVING | CONVERSIONS:
        tensor = next(iter(graph.activation_inputs(graph.nodes[index])), -1)
    if index is None or graph.nodes[index].op not in _BRINGING:
        return None
    for constant in filter(None, (stored_constant(graph, tensor) for tensor in graph.nodes[index].inputs)):
        if constant.quantization is not None and not constant.quantization.scales.max() < limits.WIDEST_RANGE:
            return index
        # Codes under an infinite scale are read as NaN.
        if constant.data is not None and constant.dtype.kind == "f" and np.isnan(constant.data).any():
            return index
    return None


def _infinite(case: Case, masks: Mapping[int, int]) -> Finding:
    """`masks` has the node that brings the mask, by its softmax."""
    places = [case.place_of_node(join) for join in masks.values()]
    nodes = *masks, *masks.values()
    layers = frozenset(map(case.paired_output, nodes))
    summary = phrase("Its mask stands for minus infinity and has been quantized, which no scale can hold.")
    remedy = Remedy(phrase("With the masking and the softmax in float"), replaced=layers) if case.pair else None
    if all(finite := [_finite_mask(case.graph, join) for join in masks.values()]):
        remedy = Remedy(phrase("With a finite mask"), tuple(repair for repairs in finite for repair in repairs))
    return Finding(
        CAUSE,
        "error",
        places[0],
        Evidence(summary + and_more(len(places)), {"layers": len(places)}),
        _EXPLANATION,
        _FOR_A_MASK,
        remedy=remedy,
        others=tuple(places[1:]),
        explains=layers | set(map(case.output_of, nodes)),
        is_defect=True,
    )


def _finite_mask(graph: Graph, join: int) -> tuple[Requantize, ...]:
    """For an integer sum: the highest score, once masked, is to lie well below the lowest."""
    node = graph.nodes[join]
    ends = [*sorted(node.inputs, key=graph.constants.__contains__), *node.outputs]
    if node.op != "ADD" or any(type(graph.tensors[end].quantization) is not Quantization for end in ends):
        return ()
    scores, mask, result = (graph.tensors[end] for end in ends)
    low, high = limits_of(scores)
    if not high - low < limits.SENTINEL:
        return ()
    depth = high - low + limits.MASK_MARGIN
    return Requantize(ends[1], covering(mask, -depth, 0)), Requantize(ends[2], covering(result, low - depth, high))


def _finite(case: Case, readers: list[int]) -> Iterator[Finding]:
    graph = case.graph
    nodes = (graph.nodes[reader] for reader in readers)
    found = [sentinel for node in nodes if (sentinel := _before(case, graph.activation_inputs(node), node.op))]
    ends = (_before(case, [output], "") for output in graph.outputs)
    found += (sentinel for sentinel in ends if sentinel and _stands_apart(case, sentinel))
    if not found:
        return
    first, tensors = found[0], frozenset().union(*(sentinel.tensors for sentinel in found))
    step = max(q.scale for tensor in first.tensors if (q := graph.tensors[tensor].quantization))
    is_pad = graph.nodes[first.node].op in PADDING
    summary = phrase("The mask {0:.4g} in an output has set the range, so a step is {1:.3g}.", first.value, step)
    if first.reader:
        summary = phrase(
            "The value {0:.4g}, which the {1} after it is meant to ignore, has set the range, so a step is {2:.3g}.",
            *(first.value, first.reader, step),
        )
    real = _real_values(case, first)
    if real.size:
        summary += phrase(" The real values span {0:.3g} steps.", float(np.ptp(real)) / step)
    fix = phrase("Pad with 0 after a ReLU, or with the lowest real value.") if is_pad else _FOR_A_MASK
    fix = fix if first.reader else phrase("Apply the mask in the application, or keep this layer in float.")
    places = list(dict.fromkeys(case.place_of_node(sentinel.node) for sentinel in found))
    coarse = real.size or step >= limits.SENTINEL_STEP
    yield Finding(
        CAUSE,
        "error" if coarse else "note",
        places[0],
        Evidence(summary + and_more(len(places)), {"constant": first.value, "scale": step, "layers": len(places)}),
        _EXPLANATION,
        fix,
        pictures.histogram(phrase("The real values and the step"), real, (-step,)) if real.size else None,
        remedy=_remedy(case, found) if case.examples else None,
        others=tuple(places[1:]),
        explains=tensors
        | case.readers_of(tensors)
        | {case.output_of(graph.producers[t]) for t in tensors if t in graph.producers},
    )


def _before(case: Case, read: Iterable[int], reader: str) -> _Sentinel | None:
    """Goes back from what is read, for as long as the range reaches that low."""
    graph = case.graph
    tensors, joins = set[int](), list[int]()
    waiting, seen, lowest = list(read), set[int](), 0.0
    while waiting:
        if (tensor := waiting.pop()) in seen:
            continue
        seen.add(tensor)
        stored = graph.tensors[tensor]
        if stored.quantization is not None:
            if type(stored.quantization) is not Quantization or limits_of(stored)[0] > -limits.SENTINEL:
                continue
            tensors |= sharing_scale(graph, tensor)
            lowest = min(lowest, limits_of(stored)[0])
        node = graph.nodes[graph.producers[tensor]] if tensor in graph.producers else None
        if node is not None and (node.op in MOVING | CONVERSIONS or (tensors and node.op in _BRINGING)):
            joins += [graph.producers[tensor]] if node.op in _BRINGING else []
            waiting += graph.activation_inputs(node)
    if not tensors or not joins:
        return None
    for index in joins:
        if (value := _constant_near(graph, index, lowest)) is not None:
            return _Sentinel(joins[0], reader, -value, frozenset(tensors))
    # A mask that is an input of the model shows only in the values: none lie between it and the real ones.
    given = _Sentinel(joins[0], reader, lowest, frozenset(tensors))
    return given if _stands_apart(case, given) else None


def _stands_apart(case: Case, sentinel: _Sentinel) -> bool:
    """Some values are the mask and others are real, with none between them."""
    values, lowest = _values(case, sentinel), sentinel.value
    between = (values < lowest / limits.SENTINEL_RATIO) & (values > lowest * (1 - 1 / limits.SENTINEL_RATIO))
    return bool(values.size and values.min() < lowest / 2 < values.max() and not between.any())


def _constant_near(graph: Graph, index: int, lowest: float) -> float | None:
    """The magnitude of a constant of the node's whose values are about as large as the range, or else tiny."""
    for constant in filter(None, (stored_constant(graph, tensor) for tensor in graph.nodes[index].inputs)):
        if constant.data is not None and constant.size and (constant.quantization or constant.dtype.kind == "f"):
            sizes = np.abs(np.nan_to_num(constant.to_real(constant.data).astype(np.float64)))
            large = sizes[sizes > -lowest / limits.SENTINEL_RATIO]
            if large.size and large.min() > -lowest / 2:
                return float(large.max())
    return None


def _values(case: Case, sentinel: _Sentinel) -> Array:
    """Of the reference, where the constant has joined them."""
    layer, comparator = case.paired_output(sentinel.node), case.comparator
    seen = (comparator.expected(example.reference, layer) for example in case.examples) if comparator else ()
    return np.concatenate([np.zeros(0), *(values.ravel() for values in seen if values is not None)])


def _real_values(case: Case, sentinel: _Sentinel) -> Array:
    values = _values(case, sentinel)
    return np.asarray(values[values > sentinel.value / limits.SENTINEL_RATIO])


def _remedy(case: Case, found: list[_Sentinel]) -> Remedy:
    """A pad value may saturate, since it then still loses to every real one. A mask must stay far below them."""
    graph, remedies = case.graph, []
    for sentinel in found:
        real = _real_values(case, sentinel)
        if sentinel.reader in {*_SOFTMAXES, ""} or not real.size:
            remedies.append(Remedy("", unrounded=sentinel.tensors - graph.constants))
            continue
        low, high = min(float(real.min()), 0) * limits.HEADROOM, max(float(real.max()), 0) * limits.HEADROOM
        repairs = [Requantize(t, covering(graph.tensors[t], low, high)) for t in sentinel.tensors - graph.constants]
        remedies.append(Remedy("", (*repairs, *ranges.rebiasing(case, set(sentinel.tensors)))))
    return Remedy.joined(remedies, phrase("With the constant kept out of the range"))
