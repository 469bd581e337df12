"""How the vendor's tools name and lay out a graph's tensors in their dumps."""

import re
from collections.abc import Container
from dataclasses import dataclass, replace

from ruyi.engine.graph import NCHW, Graph, Shape, Tensor
from ruyi.engine.graph.layers import Layer, layers_of


@dataclass(frozen=True)
class FiledBlob:
    """A tensor, under the layer and the output number that the vendor's tools would file it."""

    tensor: int
    layer: str
    slot: int = 0
    first: int | None = None
    """The index of that layer; None for an input."""


def comparable(name: str) -> str:
    """The tools turn punctuation into underscores, but not all of them the same punctuation."""
    return re.sub(r"\W", "_", name)


def filed_blobs(graph: Graph, apart: Container[str] = ()) -> list[FiledBlob]:
    """In running order. An in-place layer has no entry: its result is filed under the layer that it overwrites.

    Layers whose `comparable` name is in `apart` have one all the same.
    """
    filed = {index: FiledBlob(index, graph.tensors[index].name) for index in graph.inputs}
    for layer in layers_of(graph).layers:
        names = source_layers(graph, layer)
        for slot, index in enumerate(layer.outputs):
            if graph.tensors[index].internal:
                continue
            read = layer.inputs[0] if layer.inputs else -1
            merges = read in filed and read not in graph.inputs and comparable(names[0]) not in apart
            if merges and same_blob(graph.tensors[read], graph.tensors[index]):
                overwritten = filed.pop(read)
                filed[index] = replace(overwritten, tensor=index)
            else:
                # Of layers that the mapper merged, the one that first wrote this very blob in the source.
                known = {graph.tensors[index].name, *graph.tensors[index].aliases}
                name = next((name for name in names if name in known), names[-1])
                filed[index] = FiledBlob(index, name, slot, layer.index)
    return list(filed.values())


def source_layers(graph: Graph, layer: Layer) -> tuple[str, ...]:
    return graph.nodes[layer.node].sources or (layer.name,)


def planar_axes(graph: Graph, tensor: Tensor) -> tuple[int, ...]:
    """`array.transpose(these)` has the dumps' order. Only TFLite's feature maps are not in it already."""
    if tensor.source_axes is not None:
        return tensor.source_axes
    if len(tensor.shape) == 4 and all(other.source_axes is None for other in graph.tensors):
        return NCHW
    return tuple(range(len(tensor.shape)))


def frame_shape(graph: Graph, tensor: Tensor) -> Shape:
    """The shape as the dumps give it: planar, and without a batch of one."""
    shape = tuple(tensor.shape[axis] for axis in planar_axes(graph, tensor))
    return shape[1:] if len(shape) > 1 and shape[0] == 1 else shape or (1,)


def same_blob(before: Tensor, after: Tensor) -> bool:
    """Whether a layer that reads the one and writes the other works in place."""
    return before.shape == after.shape and not {before.name, *before.aliases}.isdisjoint(after.aliases)
