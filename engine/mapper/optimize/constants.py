"""Computing now what does not depend on the inputs: fp16 and sparse weights, shapes, prior boxes."""

from dataclasses import replace

import numpy as np

from ruyi.engine.graph import OMITTED, Array, Graph, Model, Node
from ruyi.engine.graph.traits import SHAPE_ONLY
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.mapper.rewriter import NOTHING, Keep, Rewriter
from ruyi.engine.ops.resolver import AllOpsResolver


def fold_constants(model: Model, keep: Keep = NOTHING) -> Model:
    graph = Rewriter(model, keep)
    resolver = AllOpsResolver()
    for node in graph:
        registration = resolver.find(node.op)
        pure = registration and not registration.stateful and node.custom_options is None
        if not (pure and not graph.is_kept(node) and _fold(graph, node, model, resolver)):
            graph.emit(node)
    if any(node.op == "SHAPE" for node in model.graph.nodes):
        # With its shapes frozen, the model can no longer be resized.
        graph.tensors[:] = [replace(t, extras={**t.extras, "shape_signature": ()}) for t in graph.tensors]
    return graph.finish()


def _fold(graph: Rewriter, node: Node, model: Model, resolver: AllOpsResolver) -> bool:
    given = list(dict.fromkeys(tensor for tensor in node.inputs if tensor != OMITTED))
    values = [_known(graph, node, tensor) for tensor in given]
    if not given or not node.outputs or node.intermediates or any(value is None for value in values):
        return False
    tensors = [replace(graph.tensors[tensor], data=value) for tensor, value in zip(given, values, strict=True)]
    inputs = tuple(OMITTED if tensor == OMITTED else given.index(tensor) for tensor in node.inputs)
    outputs = tuple(range(len(given), len(given) + len(node.outputs)))
    alone = Graph(
        (*tensors, *(graph.tensors[tensor] for tensor in node.outputs)),
        (replace(node, inputs=inputs, outputs=outputs),),
        (),
        outputs,
    )
    results = Interpreter(Model((alone,), model.format, model.path), resolver=resolver).run().outputs
    for index, result in zip(node.outputs, results, strict=True):
        graph.tensors[index] = result.tensor.with_data(result.array, result.tensor.quantization)
    return True


def _known(graph: Rewriter, node: Node, tensor: int) -> Array | None:
    described = graph.tensors[tensor]
    # Files leave the shape empty where only a run can tell it.
    if node.op in SHAPE_ONLY and described.shape and not described.is_variable:
        return np.zeros(described.shape, described.dtype)
    return graph.value(tensor)
