"""What a target's table of ops says about a node."""

from collections.abc import Iterable

import numpy as np

from ruyi.engine.graph import OMITTED, Graph, Node, Quantization
from ruyi.engine.graph.traits import WEIGHTED
from ruyi.engine.mapper.job import Precision
from ruyi.engine.mapper.target import Target

DETECTIONS = "TFLite_Detection_PostProcess"
LSTM = "UNIDIRECTIONAL_SEQUENCE_LSTM"
_PEEPHOLES_AND_PROJECTION = (9, 10, 11, 16, 17, 20, 21, 22, 23)


def floats(graph: Graph, tensors: Iterable[int]) -> list[int]:
    return [tensor for tensor in tensors if tensor != OMITTED and graph.tensors[tensor].dtype == np.float32]


def has_kernel(graph: Graph, node: Node, precision: Precision, target: Target) -> bool:
    if precision not in target.settings["ops"].get(node.op, ()) or node.custom_options is not None:
        return False
    if node.op == LSTM:
        extras = (node.inputs[slot] for slot in _PEEPHOLES_AND_PROJECTION if slot < len(node.inputs))
        plain = OMITTED not in node.inputs[1:9] and all(tensor == OMITTED for tensor in extras)
        return plain and node.attrs.get("fused_activation_function") == "TANH" and _only_input_varies(graph, node, 0)
    if node.op == "PRELU":
        return _only_input_varies(graph, node, 0)
    if node.op in WEIGHTED:
        return _only_input_varies(graph, node, WEIGHTED[node.op].source)
    return not any(graph.tensors[tensor].is_variable for tensor in floats(graph, node.inputs))


def shares_scale(node: Node, target: Target) -> bool:
    return bool(target.settings["ops"].get(node.op, {}).get("same_scale"))


def fixed_scale(node: Node, precision: Precision, target: Target) -> Quantization | None:
    fixed = target.settings["ops"].get(node.op, {}).get("fixed", {})
    return Quantization.of(*fixed[precision]) if precision in fixed else None


def _only_input_varies(graph: Graph, node: Node, slot: int) -> bool:
    others = floats(graph, node.inputs[:slot] + node.inputs[slot + 1 :])
    return all(tensor in graph.constants or graph.tensors[tensor].is_variable for tensor in others)
