"""Starting provenance, which every later pass hands on."""

from dataclasses import replace

from ruyi.engine.graph import Model
from ruyi.engine.mapper.rewriter import Rewriter


def record_origins(model: Model) -> Model:
    """Each tensor and node that stands for nothing yet stands for itself. Repeated tensor names are told apart."""
    graph, namer = model.graph, Rewriter(model)
    tensors, seen = [], set()
    for tensor in graph.tensors:
        repeated = tensor.name in seen
        seen.add(tensor.name)
        origin = tensor.origin or (None if tensor.internal else tensor.name)
        tensors.append(replace(tensor, name=namer.fresh_name(tensor.name) if repeated else tensor.name, origin=origin))
    nodes = tuple(replace(node, sources=node.sources or (node.name,)) for node in graph.nodes)
    return model.with_graph(replace(graph, tensors=tuple(tensors), nodes=nodes))
