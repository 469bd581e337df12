"""Finding malformed nodes without running a model."""

from dataclasses import replace

from ruyi.engine.graph import OMITTED, Graph, Model, Node
from ruyi.engine.graph.traits import ARITHMETIC, CONVOLUTIONS
from ruyi.engine.graph.validity import shape_fault
from ruyi.engine.interpreter.runtime import ModelRuntime
from ruyi.engine.ops.profiles import DEFAULT_PROFILE, find_profile
from ruyi.engine.ops.resolver import AllOpsResolver
from ruyi.engine.support.errors import RuyiError

_WITHOUT_RESULT = frozenset({"ASSIGN_VARIABLE", "CALL_ONCE", "IF", "WHILE"})
_BINARY = ARITHMETIC | {"MAXIMUM", "MINIMUM", "POW", "SQUARED_DIFFERENCE"}
_ON_MAPS = CONVOLUTIONS | {"AVERAGE_POOL_2D", "L2_POOL_2D", "MAX_POOL_2D"}


def require_sound_nodes(model: Model) -> None:
    """Raises for each node whose operands or attributes do not fit its op. Unknown ops are passed over.

    Passes take that for granted. The Caffe and ONNX readers see to it as they translate; the TFLite reader does not,
    so that any file can be browsed.
    """
    if model.format != "tflite":
        return
    resolver = AllOpsResolver()
    for graph in model.graphs:
        for node in graph.nodes:
            if resolver.find(node.op) is None:
                resolver.add_custom(node.op, lambda *inputs: ())
            elif fault := _undeclared(graph, node):
                hint = "Convert the model again, with fixed input sizes."
                raise RuyiError(f"{node.op} '{node.name}' {fault}", hint, model.path)
    ModelRuntime(replace(model, problems=()), find_profile(DEFAULT_PROFILE), 1, resolver)


def _undeclared(graph: Graph, node: Node) -> str | None:
    """What a run can do without, and a pass cannot."""
    if not node.outputs and node.op not in _WITHOUT_RESULT:
        return "has no output"
    if node.op in _BINARY and len(node.inputs) != 2:
        return f"has {len(node.inputs)} inputs, not 2"
    for tensor in (graph.tensors[index] for index in (*node.inputs[:1], *node.outputs) if index != OMITTED):
        if tensor.is_variable:
            return f"has the state variable '{tensor.name}' where an activation belongs"
    if node.op not in _ON_MAPS:
        return None
    operands = node.inputs[1:3] if node.op == "TRANSPOSE_CONV" else node.inputs[:2]
    for tensor in (graph.tensors[index] for index in (*operands, *node.outputs) if index != OMITTED):
        if len(tensor.shape) != 4 or not tensor.size:
            return f"needs four dimensions, none of them 0, but the file gives '{tensor.name}' as {tensor.describe()}"
    for tensor in (graph.tensors[index] for index in graph.activation_inputs(node)):
        if not tensor.shape:  # Its node would not be prepared, and so not checked.
            return f"reads '{tensor.name}', to which the file gives no shape"
    if node.op == "TRANSPOSE_CONV" and len(operands) == 2 and operands[1] != OMITTED:
        _, rows, columns, _ = graph.tensors[operands[1]].shape
        spread = rows * node.attrs.get("stride_h", 1), columns * node.attrs.get("stride_w", 1)
        if fault := shape_fault(spread):
            return f"spreads its input over a map that {fault}"
    return None
