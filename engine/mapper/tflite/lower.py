"""Spelling a float model out in TFLite's own ops, in the forms that have integer kernels."""

from dataclasses import replace
from functools import partial

import numpy as np

from ruyi.engine.graph import Model, Node
from ruyi.engine.mapper.optimize.activations import FUSED, has_activation
from ruyi.engine.mapper.optimize.constants import fold_constants
from ruyi.engine.mapper.rewriter import NOTHING, Rewriter, rewrite
from ruyi.engine.mapper.target import Target
from ruyi.engine.mapper.tflite import lower_convolutions as convolutions
from ruyi.engine.mapper.tflite import lower_windows as windows
from ruyi.engine.mapper.tflite.integer_ops import DETECTIONS
from ruyi.engine.mapper.tflite.lower_sequences import unrolled
from ruyi.engine.mapper.tflite.lower_slices import plain_slices

_MOST_CONCATENATED = 10
"""TFLite Micro's limit."""
_NEVER_FUSED = {"CONCATENATION", "L2_NORMALIZATION"}
"""TFLite Micro refuses an activation in these."""
_NEVER_FUSED_ON_CORAL = {"AVERAGE_POOL_2D", "MAX_POOL_2D", "TRANSPOSE_CONV"}
# What the interpreter assumes, where a file would say 0.
_DEFAULTS = {"SOFTMAX": {"beta": 1.0}}


def lower(model: Model, target: Target) -> Model:
    """The results stay as they were."""
    swish = () if target.settings["precision"] in target.settings["ops"]["HARD_SWISH"] else (_hard_swish,)
    bare = _NEVER_FUSED | (_NEVER_FUSED_ON_CORAL if target.settings["precision"] == "int8" else set())
    for rules in (
        (unrolled, *swish, plain_slices, partial(_unfused, bare)),
        (convolutions.from_mediapipe, _sum, _product, _concatenation, _broadcast, _detections, _defaults),
        (convolutions.with_bias,),
        (convolutions.cropped_transposed, windows.padded_convolution, windows.padded_pool),
        (convolutions.ungrouped,),
    ):
        model = rewrite(model, NOTHING, *rules)
    # An unrolled layer's first step may read nothing but constants.
    return fold_constants(model)


def _defaults(graph: Rewriter, node: Node) -> bool:
    if node.op in _DEFAULTS:
        graph.emit(replace(node, attrs={**_DEFAULTS[node.op], **node.attrs}))
    return node.op in _DEFAULTS


def _unfused(ops: set[str], graph: Rewriter, node: Node) -> bool:
    """RELU_N1_TO_1 stays, since TFLite Micro has it only fused."""
    if node.op not in ops or node.attrs.get(FUSED) not in {"RELU", "RELU6"} or not _is_float(graph, node):
        return False
    shape = graph.tensors[node.outputs[0]].shape
    bare = graph.emit_part(node, node.op, node.inputs, shape, **{**node.attrs, FUSED: "NONE"})
    graph.emit_part(node, node.attrs[FUSED], (bare,), node.outputs[0])
    return True


def _detections(graph: Rewriter, node: Node) -> bool:
    """Converters leave the shapes of its outputs empty, and TFLite Micro then sets no memory aside for them."""
    if node.op != DETECTIONS or len(node.outputs) != 4 or "max_detections" not in node.attrs:
        return False
    rows = int(node.attrs["max_detections"]) * int(node.attrs.get("max_classes_per_detection", 1))
    for tensor, shape in zip(node.outputs, ((1, rows, 4), (1, rows), (1, rows), (1,)), strict=True):
        graph.tensors[tensor] = replace(graph.tensors[tensor], shape=shape)
    graph.emit(node)
    return True


def _is_float(graph: Rewriter, node: Node) -> bool:
    return bool(graph.tensors[node.outputs[0]].dtype == np.float32)


def _sum(graph: Rewriter, node: Node) -> bool:
    if node.op != "ADD_N" or len(node.inputs) < 2 or not _is_float(graph, node):
        return False
    total, shape = node.inputs[0], graph.tensors[node.outputs[0]].shape
    for term in node.inputs[1:-1]:
        total = graph.emit_part(node, "ADD", (total, term), shape)
    graph.emit_part(node, "ADD", (total, node.inputs[-1]), node.outputs[0])
    return True


def _product(graph: Rewriter, node: Node) -> bool:
    source, last = node.inputs[0], graph.value(node.inputs[-1])
    if not _is_float(graph, node):
        return False
    if node.op == "SQUARE" or (node.op == "POW" and last is not None and last.size == 1 and last.item() == 2):
        factor = source
    elif node.op == "NEG":
        factor = graph.constant(f"{node.name}/factor", np.array([-1], np.float32))
    elif node.op == "DIV" and last is not None and (np.abs(last) > np.finfo(np.float32).tiny).all():
        factor = graph.constant(f"{node.name}/factor", 1 / last)
    else:
        return False
    graph.emit_part(node, "MUL", (source, factor), node.outputs[0], **{FUSED: node.attrs.get(FUSED, "NONE")})
    return True


def _hard_swish(graph: Rewriter, node: Node) -> bool:
    if node.op != "HARD_SWISH":
        return False
    source, shape = node.inputs[0], graph.tensors[node.outputs[0]].shape
    three, sixth = (graph.constant(f"{node.name}/term", np.array([value], np.float32)) for value in (3, 1 / 6))
    gate = graph.emit_part(node, "ADD", (source, three), shape, **{FUSED: "RELU6"})
    graph.emit_part(node, "MUL", (source, graph.emit_part(node, "MUL", (gate, sixth), shape)), node.outputs[0])
    return True


def _broadcast(graph: Rewriter, node: Node) -> bool:
    """TFLite Micro has no TILE, but one that repeats only single values is a BROADCAST_TO."""
    if node.op != "TILE" or graph.value(node.inputs[1]) is None:
        return False
    source, result = graph.tensors[node.inputs[0]].shape, graph.tensors[node.outputs[0]].shape
    if not 0 < len(source) == len(result) <= 5 or any(a not in {1, b} for a, b in zip(source, result, strict=True)):
        return False
    graph.emit_part(node, "BROADCAST_TO", (node.inputs[0], graph.indices(node, "shape", result)), node.outputs[0])
    return True


def _concatenation(graph: Rewriter, node: Node) -> bool:
    if node.op != "CONCATENATION" or len(node.inputs) <= _MOST_CONCATENATED:
        return False
    if has_activation(node) or not _is_float(graph, node):
        return False
    axis, parts = node.attrs.get("axis", 0), list(node.inputs)

    def joined(run: list[int]) -> int:
        shape = list(graph.tensors[run[0]].shape)
        shape[axis] = sum(graph.tensors[part].shape[axis] for part in run)
        return run[0] if len(run) == 1 else graph.emit_part(node, node.op, run, shape, axis=axis)

    while len(parts) > _MOST_CONCATENATED:
        starts = range(0, len(parts), _MOST_CONCATENATED)
        parts = [joined(parts[start : start + _MOST_CONCATENATED]) for start in starts]
    graph.emit(replace(node, inputs=tuple(parts)))
    return True
