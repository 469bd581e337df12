"""Putting a layer of one ONNX file in the place of another's."""

from collections.abc import Mapping

from onnx import NodeProto

from ruyi.engine.formats.onnx.editable import EditableGraph
from ruyi.engine.support.errors import RuyiError


def graft(graph: EditableGraph, result: str, donor: EditableGraph, wanted: str, sources: Mapping[str, str]) -> None:
    """`result` is then computed as the donor computes `wanted`. `sources` go from the donor's names to the graph's."""
    names: dict[str, str] = {"": "", **{name: name for name in graph.inputs if name in donor.inputs}, **sources}

    def copied(name: str) -> str:
        if name in names:
            return names[name]
        if (data := donor.value(name)) is not None:
            names[name] = graph.constant(name, data)
        elif (node := donor.producer(name)) is not None:
            _copy(node)
        else:
            raise RuyiError(f"the reference computes '{wanted}' from other inputs", "Convert it again.", graph.path)
        return names[name]

    def _copy(node: NodeProto) -> None:
        # A size is the same in both, and is not worth a copy of all that leads to its tensor.
        is_size = node.op_type == "Shape" and graph.producer(node.input[0]) is not None
        inputs = node.input if is_size else list(map(copied, node.input))
        names.update({name: result if name == wanted else graph.fresh(name) for name in filter(None, node.output)})
        made = graph.add(node.op_type, inputs, [names[name] for name in node.output], graph.fresh(node.name or wanted))
        made.attribute.extend(node.attribute)
        made.domain = node.domain

    if (old := graph.producer(result)) is not None:
        graph.set_output(old, result, graph.fresh(result))
    copied(wanted)
