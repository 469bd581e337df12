"""The sizes that a `.tflite` file marks with -1. Its ops work out their shapes as they run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from ruyi.engine.graph import Array, Graph, Model, Node, Shape, Tensor, format_shape
from ruyi.engine.graph.model import OPEN_SIZES
from ruyi.engine.graph.sizes import OpenSizes, Sizes, Sizing, Variant, format_sizes
from ruyi.engine.graph.validity import shape_fault
from ruyi.engine.support.errors import RuyiError, skipping


@dataclass(frozen=True, eq=False)
class TfliteSizes(OpenSizes[Model]):
    format: ClassVar[str] = "tflite"
    as_read: Model

    def read(self, sizing: Sizing) -> Model:
        return with_open_sizes(self.as_read, sizing)

    def for_inputs(self, inputs: Mapping[str, Array]) -> None:
        return None

    def for_tensors(self, shapes: Mapping[str, Shape], likely: Variant[Model] | None) -> None:
        return None


def with_open_sizes(model: Model, sizing: Sizing) -> Model:
    """An open batch alone does not count: samples run one at a time. Sizes for inputs that it lacks are another's."""
    in_file = {tensor.name: sizes for tensor in model.inputs if "?" in (sizes := _sizes(tensor))}
    if not any("?" in (sizes[1:] or sizes) for sizes in in_file.values()):
        return _settled(model)
    declared, shapes, guessed = {}, {}, []
    for tensor in (tensor for tensor in model.inputs if tensor.name in in_file):
        name = tensor.name
        sizes = _fixed(model, name, in_file[name], sizing.fixed.get(name))
        given = sizing.usual.get(name, tensor.shape)
        shapes[name] = tuple(size if isinstance(size, int) else told for size, told in zip(sizes, given, strict=True))
        if "?" in sizes:
            declared[name] = sizes
        # Converters put 1 in the place of an open size.
        places = list(zip(sizes, given, strict=True))
        if name not in sizing.usual and ("?", 1) in (places[1:] or places):
            guessed.append(name)
    found = TfliteSizes(in_file, declared, tuple(guessed), (), sizing, model)
    changed = any(shapes.get(tensor.name, tensor.shape) != tensor.shape for tensor in model.inputs)
    return replace(_resized(model, shapes) if changed else _settled(model), extras={**model.extras, OPEN_SIZES: found})


def _sizes(tensor: Tensor) -> Sizes:
    marks = tensor.extras.get("shape_signature", ())
    if len(marks) != len(tensor.shape):
        return tensor.shape
    return tuple("?" if mark < 0 else size for mark, size in zip(marks, tensor.shape, strict=True))


def _fixed(model: Model, name: str, sizes: Sizes, given: Sequence[int | None] | None) -> Sizes:
    if given is None:
        return sizes
    if len(given) != len(sizes) or any(own not in ("?", told) and told for own, told in zip(sizes, given, strict=True)):
        cause = f"input '{name}' is {format_sizes(sizes)}, and cannot be {format_sizes(tuple(n or '?' for n in given))}"
        raise RuyiError(cause, "Only the sizes that are marked ? can be set.", model.path)
    return tuple(told or own for own, told in zip(sizes, given, strict=True))


def _settled(model: Model) -> Model:
    """With an open batch, the converter also loses track of other sizes, as in Keras's upsampling, and stores 1."""
    graph = model.graph
    for node in graph.nodes:
        for output in (graph.tensors[index] for index in node.outputs):
            sizes = _sizes(output)
            if "?" in sizes[1:] or ("?" in sizes and _changes_the_batch(graph, node, output)):
                return _as_run(model)
    return model


def _changes_the_batch(graph: Graph, node: Node, output: Tensor) -> bool:
    if node.op in {"CONCATENATION", "RESHAPE"}:
        sources = node.inputs[:1] if node.op == "RESHAPE" else node.inputs
        return sum(graph.tensors[index].size for index in sources) != output.size
    return node.op in {"BROADCAST_TO", "FILL", "RANGE", "SPACE_TO_BATCH_ND", "TILE"}


def _as_run(model: Model) -> Model:
    """One that cannot run is still opened. Sizes that depend on the values are empty on zeros, and stay as stored."""
    with skipping("working out the open sizes", RuyiError):
        found = _resized(model, {})
        if all(found.graph.tensors[index].size for index in found.graph.producers):
            return found
    return model


def _resized(model: Model, shapes: Mapping[str, Shape]) -> Model:
    """One run on zeros tells every other tensor's shape."""
    from ruyi.engine.interpreter import Interpreter

    graph, tensors = model.graph, list(model.graph.tensors)
    for index in graph.inputs:
        tensors[index] = replace(tensors[index], shape=shapes.get(tensors[index].name, tensors[index].shape))
        if fault := shape_fault(tensors[index].shape):
            raise RuyiError(f"input '{tensors[index].name}' {fault}", "Set a smaller size.", model.path)
    computed = graph.producers.keys() - graph.constants
    blank = tuple(replace(tensor, shape=()) if index in computed else tensor for index, tensor in enumerate(tensors))
    zeros = [np.zeros(tensors[index].shape, tensors[index].dtype) for index in graph.inputs]
    try:
        arrays = Interpreter(model.with_graph(replace(graph, tensors=blank))).run(*zeros).arrays
    except RuyiError as error:
        cause = f"it does not run at {', '.join(map(format_shape, shapes.values()))}: {error.cause}"
        raise RuyiError(cause, "Set sizes that it was made for.", model.path) from None
    for index in computed:
        tensors[index] = replace(tensors[index], shape=arrays[index].shape)
    return model.with_graph(replace(graph, tensors=tuple(tensors)))
