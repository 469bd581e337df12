"""Letting a layer clamp its own result."""

from ruyi.engine.graph import Model, Node
from ruyi.engine.graph.traits import WEIGHTED
from ruyi.engine.mapper.rewriter import NOTHING, Keep, Rewriter, rewrite
from ruyi.engine.ops.activation import float_range

FUSED = "fused_activation_function"
_CLAMPS = {float_range({FUSED: name}): name for name in ("RELU", "RELU6", "RELU_N1_TO_1")}
_HOSTS = frozenset({*WEIGHTED, "ADD", "SUB", "MUL", "AVERAGE_POOL_2D", "MAX_POOL_2D"})


def fuse_activations(model: Model, keep: Keep = NOTHING) -> Model:
    return rewrite(model, keep, _fuse)


def has_activation(node: Node) -> bool:
    return bool(node.attrs.get(FUSED, "NONE") != "NONE")


def _fuse(graph: Rewriter, node: Node) -> bool:
    bounds, host = _bounds(graph, node), graph.sole_producer(node.inputs[0])
    if bounds is None or host is None or host.op not in _HOSTS:
        return False
    if has_activation(host) and host.attrs[FUSED] not in _CLAMPS.values():
        return False
    low, high = float_range(host.attrs)
    both = _CLAMPS.get((max(low, bounds[0]), min(high, bounds[1])))
    if both:
        graph.merge(host, node, attrs={**host.attrs, FUSED: both})
    return both is not None


def _bounds(graph: Rewriter, node: Node) -> tuple[float, float] | None:
    """What the node clamps its first input to, if that is all it does."""
    if node.op in _CLAMPS.values():
        return float_range({FUSED: node.op})
    if node.op not in {"MAXIMUM", "MINIMUM"} or (limit := graph.value(node.inputs[-1])) is None or limit.size != 1:
        return None
    if graph.tensors[node.inputs[0]].shape != graph.tensors[node.outputs[0]].shape:
        return None
    return (limit.item(), float("inf")) if node.op == "MAXIMUM" else (float("-inf"), limit.item())
