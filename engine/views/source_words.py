"""A layer's op and attributes as the user's own file has them, where Ruyi's graph has TFLite's."""

from collections.abc import Iterator
from typing import Any
from weakref import WeakKeyDictionary

from ruyi.engine.graph import Graph, Model, Tensor
from ruyi.engine.graph.layers import Layer, layers_of
from ruyi.engine.views.state import State

Attribute = tuple[str, str]
"""A name, and its value as text."""
_LONGEST_VALUE = 200
_CAFFE_WIRING = frozenset({"name", "type", "bottom", "top", "param"})
_layers_in_file: WeakKeyDictionary[Model, dict[str, Any]] = WeakKeyDictionary()


def op_name(graph: Graph, layer: Layer) -> str:
    return graph.nodes[layer.node].source_op or layer.op


def own_constants(graph: Graph, layer: Layer) -> list[int]:
    """Without the shapes and axes that a reader made up, which are in Ruyi's order and not in the file."""

    def is_made_up(tensor: Tensor) -> bool:
        return tensor.internal and tensor.quantization is None and tensor.dtype.kind == "i" and tensor.size <= 8

    return [index for index in layer.weights if not is_made_up(graph.tensors[index])]


def op_writing(state: State, tensor: int, otherwise: str, *, of_reference: bool = False) -> str:
    """For a row that names a tensor, by default of the shown model, and has Ruyi's word for its op."""
    if state.session is None:
        return otherwise
    graph = state.session.sides[0 if of_reference else -1].model.graph
    layer = layers_of(graph).of_tensor.get(tensor)
    return op_name(graph, layer) if layer else otherwise


def attributes_of(state: State, layer: Layer) -> list[Attribute]:
    """A candidate that Ruyi mapped names its ops as the reference does, and so has the reference's attributes."""
    if state.session is None or state.model is None:
        return []
    node = state.model.graph.nodes[layer.node]
    found = [(name, str(value)) for name, value in node.attrs.items()]
    for model in (state.model, state.session.reference.model) if node.source_op else ():
        if (written := _written(model).get(node.name)) is not None:
            found = list(_onnx_attributes(written) if model.format == "onnx" else _caffe_fields(written.message))
            break
    return [(name, value[:_LONGEST_VALUE]) for name, value in found]


def _written(model: Model) -> dict[str, Any]:
    """The file's own layers, by the names that Ruyi gives them."""
    if model not in _layers_in_file:
        found = {layer.name: layer for layer in model.extras.get("layers", ())} if model.format == "caffe" else {}
        if model.format == "onnx":
            from ruyi.engine.formats.onnx.reader import nodes_by_name

            found = nodes_by_name(model)
        _layers_in_file[model] = found
    return _layers_in_file[model]


def _onnx_attributes(node: Any) -> Iterator[Attribute]:
    from onnx.helper import printable_attribute

    for attribute in node.attribute:
        yield attribute.name, printable_attribute(attribute, subgraphs=True)[0].partition(" = ")[2]


def _caffe_fields(message: Any, inner: bool = False) -> Iterator[Attribute]:
    """The fields of its parameter blocks. One that is repeated has all its values."""
    values: dict[str, list[str]] = {}
    for field in message.fields:
        if not inner and field.name in _CAFFE_WIRING:
            continue
        if isinstance(field.value, str):
            values.setdefault(field.name, []).append(field.value)
        else:
            prefix = f"{field.name}." if inner else ""
            yield from ((prefix + name, value) for name, value in _caffe_fields(field.value, inner=True))
    yield from ((name, ", ".join(each)) for name, each in values.items())
