"""Computing now what does not depend on the inputs: fp16 and sparse weights, shapes, prior boxes."""

from dataclasses import replace

import numpy as np

from ruyi.engine.graph import Model
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.mapper.rewriter import NOTHING, Keep, Rewriter
from ruyi.engine.ops.resolver import AllOpsResolver


def fold_constants(model: Model, keep: Keep = NOTHING) -> Model:
    model = _fold_shapes(model, keep)
    source, graph, resolver = model.graph, Rewriter(model, keep), AllOpsResolver()
    folded = []
    unknown: set[int] = set()
    for node in graph:
        runs = source.is_constant(node) and resolver.find(node.op) and unknown.isdisjoint(node.inputs)
        if runs and not graph.is_kept(node):
            folded.append(node)
        else:
            unknown.update(node.outputs)
            graph.emit(node)
    if folded:
        part = Model((replace(source, nodes=tuple(folded), inputs=(), outputs=()),), model.format, model.path)
        arrays = Interpreter(part).run().arrays
        for index in (tensor for node in folded for tensor in node.outputs):
            graph.tensors[index] = graph.tensors[index].with_data(arrays[index], graph.tensors[index].quantization)
    return graph.finish()


def _fold_shapes(model: Model, keep: Keep) -> Model:
    """A mapped model has the sizes that its source declares, so a SHAPE is a constant."""
    if not any(node.op == "SHAPE" for node in model.graph.nodes):
        return model
    graph = Rewriter(model, keep)
    for node in graph:
        # Files leave the shape empty where only a run can tell it.
        if node.op == "SHAPE" and not graph.is_kept(node) and (shape := graph.tensors[node.inputs[0]].shape):
            result = graph.tensors[node.outputs[0]]
            graph.tensors[node.outputs[0]] = result.with_data(np.array(shape, result.dtype))
        else:
            graph.emit(node)
    for index, tensor in enumerate(graph.tensors):
        graph.tensors[index] = replace(tensor, extras={**tensor.extras, "shape_signature": ()})
    return graph.finish()
