"""Finding in the reference what the user points at in the shown model, and the other way round."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from ruyi.engine.analysis.pairing.alignment import aligned
from ruyi.engine.analysis.pairing.pairing import Pairing
from ruyi.engine.graph import Graph, Tensor
from ruyi.engine.graph.composites import composites_of
from ruyi.engine.graph.curves import limits_of
from ruyi.engine.graph.layers import Layer, layers_of
from ruyi.engine.interpreter import Blob, Trace
from ruyi.engine.support.errors import Problem, RuyiError, skipping
from ruyi.engine.views.blob_view import BlobPair
from ruyi.engine.views.state import State

_MOST_CHANNELS = 1024


@dataclass(frozen=True)
class LayerLinks:
    """Between the layers' indices in the two models. A layer that was folded into another has none."""

    reference_of: Mapping[int, int]
    candidate_of: Mapping[int, int]

    def nearest_candidate(self, layer: int) -> int | None:
        """For a reference's layer without a counterpart, that of the next one, which ends what it was folded into."""
        later = min((each for each in self.candidate_of if each >= layer), default=max(self.candidate_of, default=-1))
        return self.candidate_of.get(later)


def layer_links(reference: Graph, candidate: Graph, pairing: Pairing) -> LayerLinks:
    theirs, ours = layers_of(reference).of_tensor, layers_of(candidate).of_tensor
    paired = (pair for pair in pairing.pairs if pair.reference in theirs and pair.candidate in ours)
    links = [(theirs[pair.reference].index, ours[pair.candidate].index) for pair in paired]
    return LayerLinks({second: first for first, second in links}, dict(links))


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


def blob_pair(state: State, tensor: int, *, with_board: bool = False) -> BlobPair | None:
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
    board = None
    if with_board and run and run.board is not None and tensor in run.board and tensor not in graph.constants:
        with skipping("the board's dump", RuyiError):
            board = run.board[tensor]
    if state.session.candidate is None:
        return BlobPair(shown, None, axis, board)
    source = reference_tensor(state, tensor)
    reference = None if source is None else _blob(state.session.reference.model.graph, theirs, source)
    if reference is not None:
        array = aligned(reference.array, reference.tensor, shown.tensor)
        reference = None if array is None else replace(reference, array=array)
    return BlobPair(reference, shown, axis, board, floor=_floor(state, tensor))


def _floor(state: State, tensor: int) -> float | None:
    row = state.comparison.of_candidate.get(tensor) if state.comparison else None
    if row is None or not row.cumulative.saturated or state.session is None:
        return None
    comparator = state.session.comparator
    is_harmless = comparator and comparator.floor_of(row.pair) is not None
    return limits_of(row.tensor)[0] if is_harmless else None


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
    if _is_row_by_row(graph, described):
        return 1
    readers = {graph.nodes[node].op for node in graph.consumers[tensor]} if tensor in graph.constants else set()
    return 0 if readers & {"CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV"} else -1


def _is_row_by_row(graph: Graph, tensor: Tensor) -> bool:
    """A detector's 84 rows of 8,400 proposals, say. Only a model with attention has so many channels."""
    shape = tensor.shape
    if len(shape) != 3 or tensor.source_axes is not None or tensor.data is not None or shape[1] < 2:
        return False
    is_long = shape[2] >= max(_MOST_CHANNELS, 8 * shape[1])
    return is_long and all(each.whole.op != "ATTENTION" for each in composites_of(graph).composites)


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
