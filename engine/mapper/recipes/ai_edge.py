"""A recipe for ai-edge-quantizer, and the ranges as its calibration result."""

import json
import re
from collections.abc import Iterator, Sequence

import numpy as np

from ruyi.engine.graph import OMITTED, Tensor
from ruyi.engine.graph.traits import WEIGHTED
from ruyi.engine.mapper.job import Precision
from ruyi.engine.mapper.recipes.decisions import Decisions, Draft
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.phrases import phrase

RANGES = ".ranges.json"
_LEAST_REACH = 1e-9


def for_ai_edge_quantizer(decisions: Decisions) -> Draft:
    ranges = {
        # It makes a 16-bit range symmetric, with the larger end on 32767.
        name: {"min": [max(found.low, -found.high) if found.bits == 16 else found.low], "max": [found.high]}
        for name, found in decisions.ranges.items()
    }
    wider = {layer.name: layer.precision for layer in decisions.layers if layer.precision != "int8"}
    text = json.dumps(list(_rules(decisions)), indent=2) + "\n"
    problems = []
    if not decisions.source.extras.get("signatures"):
        message = phrase("ai-edge-quantizer calibrates only a model that has a signature, and this one has none")
        problems.append(Problem("warning", message, phrase("Convert it again with one."), decisions.source.path))
    if overflowing := list(_overflowing(decisions)):
        message = phrase(
            "ai-edge-quantizer will clip biases of {0} layers, '{1}' the first", len(overflowing), overflowing[0]
        )
        hint = phrase("Their channels have almost no weights. Ruyi's own model widens those scales; a recipe cannot.")
        problems.append(Problem("warning", message, hint, decisions.source.path, cause="bias-overflow"))
    return Draft(text, wider, len(ranges), tuple(problems), {RANGES: json.dumps(ranges, indent=2) + "\n"})


def _overflowing(decisions: Decisions) -> Iterator[str]:
    """The 8-bit layers with a bias that int32 cannot hold at the scales that the weights' own ranges give."""
    graph, narrow = decisions.source.graph, {layer.name for layer in decisions.layers if layer.precision == "int8"}
    for node in (node for node in graph.nodes if node.op in WEIGHTED and node.name in narrow):
        slots = WEIGHTED[node.op]
        source, weights = (graph.tensors[node.inputs[slot]] for slot in (slots.source, slots.weights))
        bias = None if slots.bias_of(node) == OMITTED else graph.tensors[slots.bias_of(node)].data
        if weights.data is not None and bias is not None and source.name in decisions.ranges:
            rows = np.abs(weights.data).swapaxes(0, slots.channel_axis).reshape(bias.size, -1)
            reach = np.maximum(rows.max(1 if decisions.per_channel else None), _LEAST_REACH)
            if (np.abs(bias) > 2.0**31 * decisions.ranges[source.name].scale * reach / 127).any():
                yield node.name


def _rules(decisions: Decisions) -> Iterator[dict[str, object]]:
    """The last rule that fits an op counts. A pattern is searched for in the op's outputs, each ended by `;`."""

    def rule(pattern: str, precision: Precision, operation: str = "*") -> dict[str, object]:
        if precision == "float":
            return {"regex": pattern, "operation": operation, "algorithm_key": "no_quantize"}
        config = {
            "activation_tensor_config": _integers(16 if precision == "int16" else 8, precision == "int16", False),
            "weight_tensor_config": _integers(8, True, decisions.per_channel),
            "compute_precision": "INTEGER",
            "explicit_dequantize": False,
        }
        return rule(pattern, "float", operation) | {"algorithm_key": "min_max_uniform_quantize", "op_config": config}

    yield rule(".*", "int8")
    graph = decisions.source.graph
    for layer in (layer for layer in decisions.layers if layer.precision != "int8"):
        node = graph.nodes[graph.producers[graph.names[layer.outputs[0]]]]
        scope = re.escape("".join(f"{graph.tensors[tensor].name};" for tensor in node.outputs))
        # An op without a 16-bit form then stays in float, and does not fall back to 8 bits. A rule replaces an
        # earlier one with the same pattern, so the two differ.
        yield rule(f"^{scope}$", "float")
        if layer.precision == "int16":
            yield rule(f"^({scope})$", "int16")
    yield rule("^", _widest(decisions.candidate.inputs), "INPUT")
    yield rule("^", _widest(decisions.candidate.outputs), "OUTPUT")


def _integers(bits: int, symmetric: bool, per_channel: bool) -> dict[str, object]:
    granularity = "CHANNELWISE" if per_channel else "TENSORWISE"
    return {"num_bits": bits, "symmetric": symmetric, "granularity": granularity, "dtype": "INT"}


def _widest(ends: Sequence[Tensor]) -> Precision:
    if any(tensor.dtype.kind == "f" for tensor in ends):
        return "float"
    return "int16" if any(tensor.quantization and tensor.dtype.itemsize == 2 for tensor in ends) else "int8"
