"""Finding in the reference what the user points at in the shown model, and the other way round."""

from collections.abc import Iterable
from dataclasses import replace

from ruyi.engine.analysis.pairing.alignment import aligned
from ruyi.engine.graph import Graph
from ruyi.engine.graph.layers import Layer, layers_of
from ruyi.engine.interpreter import Blob, Trace
from ruyi.engine.support.errors import Problem
from ruyi.engine.views.blob_view import BlobPair
from ruyi.engine.views.state import State


def reference_layer(state: State, layer: Layer) -> Layer | None:
    if state.session is None or state.comparison is None:
        return None
    counterparts, theirs = state.comparison.pairing.reference_of, layers_of(state.session.reference.model.graph)
    return next((theirs.of_tensor.get(counterparts[t]) for t in layer.outputs if t in counterparts), None)


def shown_label(state: State, tensors: Iterable[int], own: str) -> str:
    """For a row about these tensors of the shown model: the reference's name for it, if the user asked for those."""
    rows = state.comparison.of_candidate if state.reference_names and state.comparison else {}
    return next((rows[tensor].called(by_reference=True) for tensor in tensors if tensor in rows), own)


def reference_tensor(state: State, tensor: int) -> int | None:
    """Activations go by the pairing; weights by their place in the paired layers, if their shapes agree."""
    if state.session is None or state.model is None or state.comparison is None:
        return None
    ours, theirs, layer = state.model.graph, state.session.reference.model.graph, state.layer
    if tensor not in ours.constants:
        return state.comparison.pairing.reference_of.get(tensor)
    twin = reference_layer(state, layer) if layer and tensor in layer.weights else None
    if layer is None or twin is None or twin.op != layer.op:
        return None
    place = layer.weights.index(tensor)
    fits = place < len(twin.weights) and theirs.tensors[twin.weights[place]].shape == ours.tensors[tensor].shape
    return twin.weights[place] if fits else None


def blob_pair(state: State, tensor: int) -> BlobPair | None:
    """None where the tensor has no value yet. Stored weights have one without a run."""
    if state.session is None or state.model is None or not state.has_run(tensor):
        return None
    graph, run = state.model.graph, state.run
    theirs = run.reference if run else None
    shown = _blob(graph, run.candidate if run and state.session.candidate else theirs, tensor)
    axis = channel_axis(graph, tensor)
    if shown is None:
        # A dump seldom has every tensor of the reference's graph, which it shares.
        shares_graph = theirs is not None and theirs.graph is graph and tensor in theirs
        return BlobPair(theirs[tensor], None, axis) if theirs is not None and shares_graph else None
    if state.session.candidate is None:
        return BlobPair(shown, None, axis)
    source = reference_tensor(state, tensor)
    reference = None if source is None else _blob(state.session.reference.model.graph, theirs, source)
    if reference is not None:
        array = aligned(reference.array, reference.tensor, shown.tensor)
        reference = None if array is None else replace(reference, array=array)
    return BlobPair(reference, shown, axis)


def _blob(graph: Graph, trace: Trace | None, tensor: int) -> Blob | None:
    if trace is not None and tensor in trace:
        return trace[tensor]
    data = graph.tensors[tensor].data
    return None if data is None else Blob(graph.tensors[tensor], data)


def channel_axis(graph: Graph, tensor: int) -> int:
    """For filters, the output channel."""
    described = graph.tensors[tensor]
    if described.quantization is not None and described.quantization.per_channel:
        return described.quantization.axis
    readers = {graph.nodes[node].op for node in graph.consumers[tensor]} if tensor in graph.constants else set()
    return 0 if readers & {"CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV"} else -1


def layer_of_problem(state: State, problem: Problem) -> int | None:
    """A problem's node is in the model whose file it names, else in the reference, as the mapper's are."""
    if problem.node is None or state.session is None or state.model is None:
        return None
    source = state.model if problem.path == state.model.path else state.session.reference.model
    layer = layers_of(source.graph).of_node.get(problem.node)
    if layer is None or problem.path not in (None, source.path):
        return None
    if source is state.model:
        return layer.index
    counterparts = state.comparison.pairing.candidate_of if state.comparison else {}
    return next((state.layer_of(counterparts[t]) for t in layer.outputs if t in counterparts), None)
