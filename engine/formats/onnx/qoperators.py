"""Spelling a QOperator node out in the QDQ form, which onnxruntime fuses back, so that it can be edited."""

import numpy as np
from onnx import NodeProto

from ruyi.engine.formats.onnx.editable import EditableGraph, layer_name
from ruyi.engine.formats.onnx.qdq import PER_CHANNEL_OPSET
from ruyi.engine.formats.onnx.steps import DEQUANTIZE, MADE_UP, QUANTIZE, qdq_steps

_NOT_STANDARD = frozenset({"channels_last", "opset"})


def spell_out(graph: EditableGraph, node: NodeProto) -> None:
    """Other nodes are left as they are."""
    steps = qdq_steps(node, graph.path)
    if len(steps) == 1:
        return
    assert graph.opset >= PER_CHANNEL_OPSET
    names: dict[str, str] = {}
    for step in steps:
        inputs = [names.get(name, name) for name in step.inputs]
        if step.node is not None and step.node is not node:  # The bias's scale, which is a product of two others.
            first, second = (np.asarray(graph.value(name)) for name in inputs)
            names[step.outputs[0]] = graph.constant(f"{layer_name(node)}/bias_scale", first * second)
            continue
        names |= {name: graph.fresh(name.replace(MADE_UP, "/") + "real") for name in step.outputs if MADE_UP in name}
        outputs = [names.get(name, name) for name in step.outputs]
        attrs = {key: value for key, value in step.attrs.items() if key not in _NOT_STANDARD}
        if step.op == "Conv":
            attrs.pop("beta", None)
        if step.op == DEQUANTIZE and np.size(np.asarray(graph.value(inputs[1]))) == 1:
            attrs = {}
        name = graph.fresh(f"{outputs[0]}_{step.op}") if step.op in {QUANTIZE, DEQUANTIZE} else layer_name(node)
        graph.add(step.op, inputs, outputs, name, **attrs)
    for slot in range(len(node.input)):
        graph.set_input(node, slot, "")
    graph.nodes[:] = [other for other in graph.nodes if other is not node]
