"""A model with a fixed batch gets one sample in every place of it, so its result is read from one of them."""

from dataclasses import replace
from functools import lru_cache

from ruyi.engine.graph import Graph
from ruyi.engine.interpreter import Trace


def batch_size(graph: Graph) -> int:
    """The length of the first axis, if all inputs and outputs share it."""
    shapes = [graph.tensors[tensor].shape for tensor in (*graph.inputs, *graph.outputs)]
    batched = graph.inputs and all(len(shape) > 1 for shape in shapes[: len(graph.inputs)])
    firsts = {shape[0] if shape else 1 for shape in shapes}
    return max(firsts.pop(), 1) if batched and len(firsts) == 1 else 1


def for_one_sample(graph: Graph) -> Graph:
    """To read results by, and not to run."""
    return graph if batch_size(graph) == 1 else _narrowed(graph)


@lru_cache(maxsize=4)
def _narrowed(graph: Graph) -> Graph:
    size = batch_size(graph)
    tensors = (
        replace(tensor, shape=(1, *tensor.shape[1:])) if tensor.data is None and tensor.shape[:1] == (size,) else tensor
        for tensor in graph.tensors
    )
    return replace(graph, tensors=tuple(tensors))


def one_of_batch(trace: Trace, place: int = 0) -> Trace:
    """With only the outputs and what their layers read, which is all that decoders look at."""
    graph = trace.graph
    if batch_size(graph) == 1:
        return trace
    last = (graph.nodes[graph.producers[tensor]] for tensor in graph.outputs if tensor in graph.producers)
    narrow, wanted = for_one_sample(graph), {*graph.outputs, *(tensor for node in last for tensor in node.inputs)}
    arrays = {tensor: trace.arrays[tensor] for tensor in wanted if tensor in trace.arrays}
    batched = (tensor for tensor in arrays if narrow.tensors[tensor] is not graph.tensors[tensor])
    return Trace(narrow, arrays | {tensor: arrays[tensor][place : place + 1] for tensor in batched})
