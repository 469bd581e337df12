"""Very different ranges under one scale, as when boxes are concatenated with scores."""

import math
from collections.abc import Iterator

import numpy as np

from ruyi.engine.analysis.diagnosis import limits, pictures
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Evidence, Finding, Remedy
from ruyi.engine.analysis.diagnosis.shared import and_more
from ruyi.engine.analysis.pairing.parameters import stored_constant
from ruyi.engine.analysis.sensitivity.unrounded import limits_of
from ruyi.engine.graph import Graph, Node, Quantization
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.graph.spans import sharing_scale, span_from
from ruyi.engine.graph.traits import CONVERSIONS, FIXED_RANGE, REARRANGING, WEIGHTED
from ruyi.engine.support.errors import Severity
from ruyi.engine.support.phrases import phrase

CAUSE = phrase("shared-scale")
_LONGEST_CHAIN = 64


def find(case: Case) -> Iterator[Finding]:
    graph = case.graph
    joins = (index for index, node in enumerate(graph.nodes) if node.op == "CONCATENATION" and node.outputs)
    found = {
        index: codes for index in joins if case.output_of(index) not in case.claimed and (codes := _codes(case, index))
    }
    worst = min((min(codes.values()) for codes in found.values()), default=limits.NOTABLE_SHARED_LEVELS)
    if worst >= limits.NOTABLE_SHARED_LEVELS:
        return
    limit = limits.FEWEST_SHARED_LEVELS if worst < limits.FEWEST_SHARED_LEVELS else limits.NOTABLE_SHARED_LEVELS
    nodes = [index for index, codes in found.items() if min(codes.values()) < limit]
    codes, outputs = found[nodes[0]], {_quantized_form(graph, graph.nodes[index].outputs[0]) for index in nodes}
    small = min(codes, key=codes.__getitem__)
    joined = graph.tensors[_quantized_form(graph, graph.nodes[nodes[0]].outputs[0])]
    assert joined.quantization is not None
    step, (low, high) = joined.quantization.scale, limits_of(joined)
    summary = phrase(
        "It stores {0:.4g} to {1:.4g} in steps of {2:.3g}, so its input '{3}', whose values span {4:.3g}, is left "
        "with {5:.3g} steps.{6}",
        low,
        high,
        step,
        _input_label(case, nodes[0], small),
        codes[small] * step,
        codes[small],
        and_more(len(nodes)),
    )
    severity: Severity = "warning" if worst < limits.FEWEST_SHARED_LEVELS else "note"
    if worst < limits.RUINOUS_SHARED_LEVELS:
        severity = "error"
    inputs = {tensor for index in nodes for tensor in found[index]}
    labels = [_input_label(case, nodes[0], tensor) for tensor in codes]
    yield Finding(
        CAUSE,
        severity,
        case.place_of_node(nodes[0]),
        Evidence(summary, {"scale": step, "codes": codes[small], "layers": len(nodes)}),
        phrase(
            "A concatenation has one scale, which its widest input sets. A narrow one, such as scores beside boxes, "
            "is rounded to a few values or to zero, while cosine and SQNR over the whole tensor stay excellent."
        ),
        phrase(
            "Keep the decoding in float, give each part an output of its own, or bring the parts to one range before "
            "joining them."
        ),
        pictures.bars(
            phrase("Steps that each input spans"),
            list(codes.values()),
            [list(codes).index(small)],
            labels,
            limits.FEWEST_SHARED_LEVELS,
        ),
        remedy=_remedy(case, outputs) if case.examples and case.model.format != "rwk" else None,
        others=tuple(case.place_of_node(index) for index in nodes[1:]),
        explains=frozenset(inputs).union(*(sharing_scale(graph, tensor) for tensor in outputs)),
    )


def _remedy(case: Case, joined: set[int]) -> Remedy:
    """A join at the end takes the arithmetic that decodes the head with it: pixel coordinates need more than 8 bits."""
    graph = case.graph
    tensors = {tied for tensor in joined for tied in sharing_scale(graph, tensor)}
    tensors |= {
        tensor
        for node in span_from(graph, joined).nodes
        for tensor in graph.nodes[node].outputs
        if not _is_inner(graph, joined)
    }
    waiting, seen = list(joined) if not _is_inner(graph, joined) else [], set[int]()
    while waiting:
        tensor = waiting.pop()
        node = graph.nodes[graph.producers[tensor]] if tensor in graph.producers else None
        if tensor not in seen and node is not None and not _ends_decoding(graph, node):
            seen.add(tensor)
            waiting += graph.activation_inputs(node)
    quantized = frozenset(t for t in tensors | seen if graph.tensors[t].quantization and t not in graph.constants)
    return Remedy(phrase("With the parts joined in float"), unrounded=quantized)


def _ends_decoding(graph: Graph, node: Node) -> bool:
    """A layer with weights does, unless it has one filter: that is the expectation over a box's distribution."""
    slots = WEIGHTED.get(node.op)
    return slots is not None and graph.tensors[node.inputs[slots.weights]].shape[slots.channel_axis] > 1


def _is_inner(graph: Graph, tensors: set[int]) -> bool:
    """Inside a network, the next layer's weights decide whether a small input matters."""
    return any(graph.nodes[node].op in WEIGHTED for node in span_from(graph, tensors).nodes)


def _input_label(case: Case, join: int, tensor: int) -> str:
    """Of the layer that makes it, behind any conversions that count as part of the concatenation's own."""
    graph, inside = case.graph, layers_of(case.graph).of_node[join].nodes
    while graph.producers.get(tensor) in inside and (
        read := graph.activation_inputs(graph.nodes[graph.producers[tensor]])
    ):
        tensor = read[0]
    return case.place(tensor).label or ""


def _quantized_form(graph: Graph, tensor: int) -> int:
    """The tensor itself, or what a float concatenation is at once quantized to."""
    readers = [graph.nodes[index] for index in graph.consumers[tensor]]
    follows = graph.tensors[tensor].quantization is None and len(readers) == 1 and readers[0].op == "QUANTIZE"
    return readers[0].outputs[0] if follows else tensor


def _codes(case: Case, index: int) -> dict[int, float]:
    """The steps that each input spans, for a concatenation where that matters and is lopsided."""
    graph = case.graph
    output = _quantized_form(graph, graph.nodes[index].outputs[0])
    quantization = graph.tensors[output].quantization
    if type(quantization) is not Quantization or not quantization.scale > 0:
        return {}
    inner = _is_inner(graph, {output})
    codes, widest = {}, _observed(case, case.output_of(index))
    for tensor in graph.activation_inputs(graph.nodes[index]):
        seen, bounds = _observed(case, tensor), None if inner else _bounds(graph, tensor, quantization)
        if span := bounds[1] - bounds[0] if bounds else seen:
            codes[tensor] = span / quantization.scale
    if (
        not codes
        or min(codes.values()) * limits.LOPSIDED > np.ptp(limits_of(graph.tensors[output])) / quantization.scale
    ):
        return {}
    filled = math.inf if widest is None else widest / quantization.scale
    if filled < limits.LOPSIDED * min(codes.values()) and (inner or filled < limits.FEWEST_SHARED_LEVELS):
        return {}  # The whole range is too wide, which is another cause.
    if inner and min(codes.values()) >= limits.FEWEST_SHARED_LEVELS:
        return {}
    return codes


def _observed(case: Case, tensor: int) -> float | None:
    graph, comparator = case.graph, case.comparator
    if comparator is None:
        return None
    while tensor not in comparator.pairing.reference_of and tensor in graph.producers:
        if (node := graph.nodes[graph.producers[tensor]]).op not in CONVERSIONS:
            return None
        tensor = node.inputs[0]
    seen = [
        values for example in case.examples if (values := comparator.expected(example.reference, tensor)) is not None
    ]
    return float(max(v.max(initial=0) for v in seen) - min(v.min(initial=0) for v in seen)) if seen else None


def _bounds(graph: Graph, tensor: int, shared: Quantization, depth: int = 0) -> tuple[float, float] | None:
    """What the tensor can hold on any input: by the op that makes it, or by a range of its own before the join."""
    own = graph.tensors[tensor].quantization
    if own is not None and not own.same_as(shared):
        return limits_of(graph.tensors[tensor])
    if tensor not in graph.producers or depth > _LONGEST_CHAIN:
        return None
    node = graph.nodes[graph.producers[tensor]]
    if (fixed := FIXED_RANGE.get(node.op)) and math.isfinite(fixed.low):
        return fixed.low, fixed.high
    sources = graph.activation_inputs(node)
    inner = _bounds(graph, sources[0], shared, depth + 1) if len(sources) == 1 else None
    if inner is None or node.op in REARRANGING | CONVERSIONS:
        return inner
    factor = next(filter(None, (stored_constant(graph, index) for index in node.inputs)), None)
    if node.op != "MUL" or factor is None or factor.data is None or not factor.size:
        return None
    products = np.outer(inner, factor.to_real(factor.data))
    return float(products.min()), float(products.max())
