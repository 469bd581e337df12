"""Taking layers of a QDQ graph out of 8 bits. Their neighbours keep their quantizers and their integers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from onnx import NodeProto

from ruyi.engine.formats.onnx import qdq
from ruyi.engine.formats.onnx.editable import EditableGraph
from ruyi.engine.formats.onnx.quantizers import Codes
from ruyi.engine.formats.onnx.steps import DEQUANTIZE, QUANTIZE
from ruyi.engine.formats.onnx.writer import layer_nodes
from ruyi.engine.graph import Array, Quantization, Tensor

_ROOM_IN_16_BITS = 2


@dataclass(frozen=True, eq=False)
class FloatWeights:
    weights: Tensor
    bias: Array
    depthwise: bool
    flat: bool


@dataclass(frozen=True, eq=False)
class WiderLayer:
    names: Sequence[str]
    """Of its nodes in the file."""
    int16: bool
    """Or else float."""
    range: tuple[float, float] | None = None
    """Of its 16-bit output. By default it has some room beyond the 8-bit one."""
    clamp: tuple[float, float] | None = None
    """The activation that ends it. Quantizers leave out one whose work the 8-bit range does."""
    weights: FloatWeights | None = None
    operand: Array | None = None
    """The float value of an element-wise op's constant."""


def widen(graph: EditableGraph, layers: Sequence[WiderLayer]) -> None:
    """The graph must be at an opset that has the quantizers which are asked for."""
    members = [(node, layer) for layer in layers for node in layer_nodes(graph, layer.names)]
    wide: dict[str, str] = {}
    integer = {name for node in graph.nodes if _reads_integers(graph, node) for name in node.output}
    fixed = graph.fixed_names()
    for node, layer in members:
        for name in list(node.output):
            if quantizers := [reader for reader in graph.readers(name) if reader.op_type == QUANTIZE]:
                wide[name] = _widened_output(graph, node, name, layer, quantizers)
    for node, layer in members:
        for slot, name in enumerate(node.input):
            source = _unrounded(graph, name, wide)
            if layer.operand is not None and name in fixed:
                graph.set_input(node, slot, graph.constant(f"{source}_float", layer.operand))
            elif source in wide or (source not in integer and source not in fixed and not layer.int16):
                graph.set_input(node, slot, wide.get(source, source))
    for node, layer in members:
        if layer.weights and node.op_type in qdq.WITH_WEIGHTS:
            qdq.set_weights(graph, node, layer.weights.weights, layer.weights.depthwise, layer.weights.flat)
            qdq.set_bias(graph, node, layer.weights.bias)
            qdq.guard_float_weights(graph, node)
    for output in graph.outputs:
        if (source := _unrounded(graph, output, wide)) in wide:
            qdq.make_output(graph, output, wide.pop(source))


def _widened_output(
    graph: EditableGraph, node: NodeProto, name: str, layer: WiderLayer, quantizers: list[NodeProto]
) -> str:
    """The name of the values that wide readers get."""
    if (old := qdq.codes_at(graph, quantizers[0])) is None:
        return name
    low, high = old.quantization.limits(old.dtype)
    if layer.clamp and low == 0 and node.op_type not in qdq.CLAMP_OPS:
        qdq.add_clamp(graph, name, *layer.clamp)
    if not layer.int16:
        return name
    low, high = layer.range or (_ROOM_IN_16_BITS * low, _ROOM_IN_16_BITS * high)
    unsigned = old.dtype.kind == "u"
    quantization = Quantization.of(max(-low, high) / 32767, 32768 if unsigned else 0)
    rounded = qdq.add_quantizer(graph, name, Codes(quantization, np.dtype(np.uint16 if unsigned else np.int16)))
    graph.redirect(name, rounded, quantizers)
    return rounded


def _unrounded(graph: EditableGraph, name: str, wide: dict[str, str]) -> str:
    """What the values were before the quantizers that lead to this name."""
    while name not in wide and (dequantizer := qdq.producer_of_type(graph, name, DEQUANTIZE)):
        if (quantizer := qdq.producer_of_type(graph, dequantizer.input[0], QUANTIZE)) is None:
            break
        name = quantizer.input[0]
    return name


def _reads_integers(graph: EditableGraph, node: NodeProto) -> bool:
    """Then a runtime fuses it with its quantizer, which a second reader of its float result would prevent."""
    if node.op_type in qdq.CLAMP_OPS and (host := graph.producer(node.input[0])) and host.op_type != DEQUANTIZE:
        return host.op_type not in qdq.CLAMP_OPS and _reads_integers(graph, host)
    running = [name for name in node.input if name and not graph.is_stored(name)]
    return bool(running) and all(qdq.producer_of_type(graph, name, DEQUANTIZE) for name in running)
