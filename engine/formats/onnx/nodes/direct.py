"""Nodes that run as the ONNX op that they are."""

import numpy as np

from ruyi.engine.formats.onnx import folding
from ruyi.engine.formats.onnx.context import NodeContext, RunTimeValueError
from ruyi.engine.formats.onnx.inference import Described, inferred_outputs
from ruyi.engine.formats.translation.emitter import CHANNELS_LAST, Value, plain_order
from ruyi.engine.ops.builtin.onnx.table import ONNX_OPS

# Op -> the input whose values decide a size, for those that ONNX has no rules for.
_SIZED_BY = {"com.microsoft.GroupQueryAttention": 6}
_WEIGHTED = frozenset({"Conv", "ConvTranspose", "com.microsoft.Attention", "com.microsoft.QAttention"})
_WEIGHT_ROLES = {1: "weights", 2: "bias"}


def direct(node: NodeContext) -> list[Value]:
    out, first = node.out, node.optional(0)
    folding.require_heeded(node.step, node.inputs)
    maps = isinstance(first, Value) and first.order == CHANNELS_LAST
    results = []
    for entry in _outputs(node)[: node.wanted]:
        if entry is None or entry.shape is None:
            raise RunTimeValueError("sizes that only a run can tell", 0)
        rank = len(entry.shape)
        results.append(out.result(entry.shape, CHANNELS_LAST if maps and rank == 4 else plain_order(rank), entry.dtype))
    roles = _WEIGHT_ROLES if node.op in _WEIGHTED else {}
    inputs = [
        out.weights(x, roles.get(slot, "")) if isinstance(x, np.ndarray) else x for slot, x in enumerate(node.inputs)
    ]
    out.connect(node.op, inputs, results, **ONNX_OPS[node.op].settings(node.attrs, node.opset))
    return results


def _outputs(node: NodeContext) -> list[Described | None]:
    # Before opset 22, ONNX's rules count a last pooling window that no runtime makes.
    if "." not in node.op and not node.attrs.get("ceil_mode"):
        return inferred_outputs(node.step, node.inputs, node.opset)
    if node.op in _SIZED_BY:
        node.constant(_SIZED_BY[node.op])
    zeros = [np.zeros(x.shape, x.dtype) if isinstance(x, Value) else x for x in node.inputs]
    return [Described(result.dtype, result.shape) for result in folding.computed(node.step, zeros, node.opset)]
