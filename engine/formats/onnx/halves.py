"""Which tensors of an ONNX file are float16. Ruyi computes them in float32."""

from onnx import TensorProto

from ruyi.engine.formats.onnx.file import text
from ruyi.engine.formats.onnx.reader import FILE
from ruyi.engine.graph import Model


def half_tensors(model: Model) -> tuple[int, ...]:
    """Those that its nodes compute, in running order."""
    if (file := model.extras.get(FILE)) is None:
        return ()
    source, graph = file.proto.graph, model.graph
    halves = {value.name for value in source.input if value.type.tensor_type.elem_type == TensorProto.FLOAT16}
    halves |= {tensor.name for tensor in source.initializer if tensor.data_type == TensorProto.FLOAT16}
    for node in source.node:
        if node.op_type == "Cast":
            is_half = any(each.name == "to" and each.i == TensorProto.FLOAT16 for each in node.attribute)
        else:
            is_half = not halves.isdisjoint(node.input)
        halves.update(node.output if is_half else ())
    found = {graph.names[name] for name in map(text, halves) if name in graph.names}
    computed = (tensor for node in graph.nodes for tensor in node.outputs if tensor not in graph.constants)
    return tuple(tensor for tensor in computed if tensor in found and graph.tensors[tensor].dtype.kind == "f")
