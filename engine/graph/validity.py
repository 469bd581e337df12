"""The rules that every model obeys. Readers and passes check them, so that nothing later has to."""

import math
from collections.abc import Iterator, Sequence

from ruyi.engine.graph.model import OMITTED, Graph, Model
from ruyi.engine.graph.tensor import Tensor, format_shape
from ruyi.engine.support.errors import RuyiError

MAX_RANK = 8
MAX_TENSOR_ELEMENTS = 2**29
"""2 GiB of float32: four times the largest tensor of a ResNet-152 at 1920x1080, or of VGG-16."""


def validate(model: Model) -> Model:
    """Returns the model, or raises for the first rule that it breaks."""
    if not model.graphs:
        raise RuyiError("the model holds no graph", "Export it again.", model.path)
    for graph in model.graphs:
        for fault in _faults(graph):
            raise RuyiError(fault, "The model is damaged or was converted wrongly: export it again.", model.path)
    return model


def shape_fault(shape: Sequence[int]) -> str | None:
    """Why no tensor may have this shape, if so."""
    if len(shape) > MAX_RANK:
        return f"has {len(shape)} dimensions, and the limit is {MAX_RANK}"
    if min(shape, default=0) < 0:
        return f"has a negative size ({format_shape(shape)})"
    if math.prod(filter(None, shape)) > MAX_TENSOR_ELEMENTS:
        return f"claims {format_shape(shape)} values, and the limit is {MAX_TENSOR_ELEMENTS:,}"
    return None


def sparse_fault(elements: int) -> str | None:
    """A few bytes can describe any number of huge sparse tensors, so they share the limit of one."""
    if elements > MAX_TENSOR_ELEMENTS:
        return f"its sparse tensors claim {elements:,} values together, and the limit is {MAX_TENSOR_ELEMENTS:,}"
    return None


def _faults(graph: Graph) -> Iterator[str]:
    for tensor in graph.tensors:
        if fault := shape_fault(tensor.shape) or _tensor_fault(tensor):
            yield f"tensor '{tensor.name}' {fault}"
    count = len(graph.tensors)
    for index in (*graph.inputs, *graph.outputs):
        if not 0 <= index < count:
            yield f"an input or output of the graph is tensor {index}, but there are only {count}"
    for node in graph.nodes:
        for index in (*(given for given in node.inputs if given != OMITTED), *node.outputs, *node.intermediates):
            if not 0 <= index < count:
                yield f"{node.op} '{node.name}' uses tensor {index}, but there are only {count}"
    yield from _order_faults(graph)


def _tensor_fault(tensor: Tensor) -> str | None:
    if tensor.data is not None and (tensor.data.shape != tensor.shape or tensor.data.dtype != tensor.dtype):
        return f"is {tensor.describe()} but holds {format_shape(tensor.data.shape)} {tensor.data.dtype}"
    if tensor.source_axes is not None and sorted(tensor.source_axes) != list(range(len(tensor.shape))):
        return f"has the axis order {tensor.source_axes}, which does not fit its shape"
    quantization = tensor.quantization
    if quantization is None:
        return None
    if tensor.dtype.kind not in "iu":
        return f"is {tensor.dtype} and cannot be quantized"
    scales = quantization.scales.size
    if scales == 0 or quantization.zero_points.size != scales:
        return f"has {scales} scales and {quantization.zero_points.size} zero points"
    if scales > 1 and not (0 <= quantization.axis < len(tensor.shape) and tensor.shape[quantization.axis] == scales):
        return f"has {scales} scales for axis {quantization.axis} of {format_shape(tensor.shape)}"
    return None


def _order_faults(graph: Graph) -> Iterator[str]:
    written = set(graph.inputs)
    for position, node in enumerate(graph.nodes):
        for index in node.inputs:
            if graph.producers.get(index, -1) >= position and not graph.tensors[index].is_variable:
                name = graph.tensors[index].name
                yield f"{node.op} '{node.name}' reads '{name}' before it is computed: the graph has a cycle"
        for index in node.outputs:
            if index in written:
                yield f"tensor '{graph.tensors[index].name}' is written twice"
            written.add(index)
