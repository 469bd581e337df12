"""The rest of the arena: the tail, and what TFLite Micro borrows while it prepares a model.

The sizes are those of a 64-bit build with portable kernels and the recording allocator. A 32-bit microcontroller's
records are smaller and its optimized kernels ask for more scratch, so for a board this is only an estimate.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from ruyi.engine.graph import OMITTED, Graph, Model, Node, Tensor
from ruyi.engine.graph.traits import CONVOLUTIONS
from ruyi.engine.interpreter.arena.plan import ArenaPlan
from ruyi.engine.interpreter.arena.planner import aligned
from ruyi.engine.interpreter.arena.scratch import POINTER

_ALLOCATORS = 464
_PER_GRAPH = 24
_PER_TENSOR = 24
_PER_NODE = 64
_FULL_TENSOR = 64
_QUANTIZATION = 24
_PER_RESOURCE = 40
_SCRATCH_REQUEST = 16
_SPARE_SCRATCH_REQUESTS = 12
_ALLOCATION_RECORD = 32
_PLANNER_RECORD = 40
_SOFTMAX_TABLE = 1026

# Op -> bytes of its parsed options, and of what its kernel keeps.
_OP_BYTES = {
    "ADD": (8, 60), "AVERAGE_POOL_2D": (40, 32), "BATCH_MATMUL": (3, 144), "CALL_ONCE": (4, 8),
    "CONCATENATION": (8, 80), "CONV_2D": (28, 80), "DEPTHWISE_CONV_2D": (28, 80), "DEQUANTIZE": (0, 32), "DIV": (4, 28),
    "ELU": (0, 256),
    "FULLY_CONNECTED": (32, 72), "HARD_SWISH": (0, 20), "IF": (8, 8), "LOGISTIC": (0, 16), "MAX_POOL_2D": (40, 32),
    "MEAN": (1, 44), "MUL": (4, 36), "PAD": (0, 56), "PADV2": (0, 56), "QUANTIZE": (0, 32), "SOFTMAX": (4, 80),
    "STRIDED_SLICE": (24, 84), "SUB": (8, 52), "SUM": (1, 44), "SVDF": (12, 36), "TANH": (0, 16),
    "TFLite_Detection_PostProcess": (0, 112), "TRANSPOSE_CONV": (20, 88), "UNIDIRECTIONAL_SEQUENCE_LSTM": (16, 688),
    "VAR_HANDLE": (16, 4), "WHILE": (8, 8),
    **dict.fromkeys(("RESHAPE", "SQUEEZE"), (36, 0)),
    **dict.fromkeys(("ASSIGN_VARIABLE", "MAXIMUM", "MINIMUM", "READ_VARIABLE", "TRANSPOSE"), (0, 0)),
    **dict.fromkeys(("ARG_MAX", "RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR", "SHAPE", "SPLIT", "SPLIT_V"), (4, 0)),
    **dict.fromkeys(("CAST", "PACK", "UNPACK"), (8, 0)),
}  # fmt: skip
_TYPICAL_OP = (8, 32)


@dataclass(frozen=True)
class ArenaEstimate:
    head: int
    """Exact."""
    tail: int
    needed: int
    """The smallest arena that gets through preparation too. For a tiny model that is more than head and tail."""

    @property
    def total(self) -> int:
        return self.head + self.tail


def estimate_arena(model: Model, plan: ArenaPlan) -> ArenaEstimate:
    nodes = [(graph, node) for graph in model.graphs for node in graph.nodes]
    tensors = [tensor for graph in model.graphs for tensor in graph.tensors]
    scratch = sum(tenant.tensor is None for tenant in plan.tenants)
    resources = _resources(model)
    records = _ALLOCATORS + len(model.graphs) * _PER_GRAPH + len(tensors) * _PER_TENSOR + len(nodes) * _PER_NODE
    records += sum(_OP_BYTES.get(node.op, _TYPICAL_OP)[0] for _, node in nodes) + len(resources) * _PER_RESOURCE
    kept = [size for graph, node in nodes for size in _kept_by(graph, node)]
    prepared = aligned(records) + sum(map(aligned, (*kept, *resources.values())))
    planned = prepared + aligned(scratch * POINTER) + sum(aligned(t.nbytes) for t in tensors if t.is_variable)
    tail = planned + sum(aligned(POINTER) + _opened(tensor) for tensor in (*model.inputs, *model.outputs))

    requests = (scratch + _SPARE_SCRATCH_REQUESTS) * _SCRATCH_REQUEST
    preparing = max((_borrowed_by(graph, node) for graph, node in nodes), default=0)
    planning = len(model.graphs) * POINTER + (len(tensors) + scratch) * _ALLOCATION_RECORD
    planning = aligned(planning) + len(plan.buffers) * _PLANNER_RECORD
    needed = max(plan.head + tail, prepared + requests + preparing, planned + requests + planning)
    return ArenaEstimate(plan.head, tail, aligned(needed))


def _kept_by(graph: Graph, node: Node) -> Iterator[int]:
    yield _OP_BYTES.get(node.op, _TYPICAL_OP)[1]
    if not node.outputs or not (output := graph.tensors[node.outputs[0]]).shape:
        return
    operands = [graph.tensors[tensor] for tensor in node.inputs if tensor != OMITTED]
    per_channel = any(tensor.quantization and tensor.quantization.per_channel for tensor in operands)
    if node.op in CONVOLUTIONS or (node.op == "FULLY_CONNECTED" and per_channel):
        yield from [4 * output.shape[-1]] * 2  # A multiplier and a shift for each channel.
    elif node.op == "SOFTMAX" and operands and operands[0].dtype.name == "int16":
        yield from [_SOFTMAX_TABLE] * 2
    elif node.op == "BATCH_MATMUL" and len(operands) == 2:
        yield from (tensor.nbytes for tensor, copied in zip(operands, _transposes(node), strict=True) if copied)
    elif node.op in {"SignalIrfft", "SignalRfft"}:
        yield 6 * output.nbytes // 2  # Twiddle factors and a working copy.


def _transposes(node: Node) -> tuple[bool, bool]:
    return bool(node.attrs.get("adj_x")), not node.attrs.get("adj_y")


def _resources(model: Model) -> dict[str, int]:
    """Resource variable -> its bytes."""
    sizes = {}
    for graph in model.graphs:
        for node in graph.nodes:
            if node.op == "ASSIGN_VARIABLE" and len(node.inputs) == 2 and node.inputs[0] in graph.producers:
                handle = graph.nodes[graph.producers[node.inputs[0]]]
                sizes[str(handle.attrs.get("shared_name"))] = graph.tensors[node.inputs[1]].nbytes
    return sizes


def _opened(tensor: Tensor) -> int:
    """A tensor's full record, which the inputs and outputs keep and a kernel borrows while it is prepared."""
    if tensor.quantization is None:
        return _FULL_TENSOR
    return _FULL_TENSOR + _QUANTIZATION + aligned(4 + 4 * tensor.quantization.scales.size, POINTER)


def _borrowed_by(graph: Graph, node: Node) -> int:
    once = sum(_opened(graph.tensors[tensor]) for tensor in (*node.inputs, *node.outputs) if tensor != OMITTED)
    return once * 2 if node.op in CONVOLUTIONS else once
