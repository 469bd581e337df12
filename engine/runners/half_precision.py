"""Running a float16 model as a GPU or an NPU does. A processor computes it in float32, and hides what overflows."""

from collections.abc import Collection
from functools import partial

import numpy as np

from ruyi.engine.graph import Array, Model
from ruyi.engine.ops.context import Kernel, OpContext
from ruyi.engine.ops.registry import Prepare, Registration
from ruyi.engine.ops.resolver import AllOpsResolver, MutableOpResolver


def halves_of(model: Model) -> tuple[int, ...]:
    """In running order: the tensors that the file says are float16, and that are held in float32."""
    if model.format != "onnx":
        return ()
    from ruyi.engine.formats.onnx.halves import half_tensors

    return half_tensors(model)


def in_half_precision(model: Model, resolver: MutableOpResolver | None) -> MutableOpResolver | None:
    """Each op sums in float32, and its result is rounded to float16."""
    if not (halves := frozenset(halves_of(model))):
        return resolver
    given, rounding, graph = resolver or AllOpsResolver(), MutableOpResolver(), model.graph
    ops = {graph.nodes[graph.producers[tensor]].op for tensor in halves}
    for name in given:
        if (found := given.find(name)) is not None:
            wrapped = Registration(partial(_prepare, found.prepare, halves), found.stateful)
            rounding.register(name, wrapped if name in ops else found)
    return rounding


def _prepare(prepare: Prepare, halves: Collection[int], ctx: OpContext) -> Kernel:
    kernel, outputs = prepare(ctx), ctx.node.outputs
    if ctx.graph_index or not any(tensor in halves for tensor in outputs):
        return kernel

    def rounded(*inputs: Array) -> list[Array]:
        found = kernel(*inputs)
        results = [np.asarray(found)] if isinstance(found, np.ndarray | np.generic) else found
        pairs = zip(outputs, results, strict=True)
        return [array.astype(np.float16).astype(array.dtype) if tensor in halves else array for tensor, array in pairs]

    return rounded
