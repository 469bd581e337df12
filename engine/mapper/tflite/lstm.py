"""The integer form of a fused LSTM: 8-bit weights, input and output, and a 16-bit cell."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ruyi.engine.graph import Array, Node, Quantization, Tensor
from ruyi.engine.mapper.rewriter import Rewriter
from ruyi.engine.mapper.tflite import codes
from ruyi.engine.ops.context import per_tensor

_INPUT_WEIGHTS, _RECURRENT_WEIGHTS, _BIASES = 1, 5, 12
"""Where each run of four inputs, one for each gate, begins."""
_HIDDEN, _CELL = 18, 19
_GATE_SCALE = 2.0**-12
_LARGEST_CELL = 64
"""The kernels have no coarser scale."""


def quantized_lstm(
    graph: Rewriter, node: Node, data: Callable[[int], Array], store: Callable[[int, Tensor], int]
) -> Node:
    """The node's input and output are integers already. `data` gives a float constant, and `store` replaces it."""
    inputs, tensors = list(node.inputs), graph.tensors
    source, hidden = per_tensor(tensors[inputs[0]]), per_tensor(tensors[node.outputs[0]])

    def weights(slot: int, bias: Array, given: Quantization) -> Quantization:
        real = data(inputs[slot])
        scale = codes.weight_scales(real, 0, per_channel=False)
        quantization = Quantization.of(codes.safe_scales(scale, real, 0, bias, given.scale, _GATE_SCALE, "int8"))
        inputs[slot] = store(
            inputs[slot], tensors[inputs[slot]].with_data(codes.weight_codes(real, quantization), quantization)
        )
        return quantization

    for gate in range(4):
        offsets = inputs[_BIASES + gate]
        bias = data(offsets)
        quantization = weights(_INPUT_WEIGHTS + gate, bias, source)
        weights(_RECURRENT_WEIGHTS + gate, np.zeros_like(bias), hidden)
        inputs[_BIASES + gate] = store(
            offsets, codes.quantized_bias(tensors[offsets], bias, source.scale, quantization, "int8")
        )
    cell = Quantization.of(_cell_limit(node, tensors[inputs[0]]) / 32768)
    for slot, dtype, quantization in ((_HIDDEN, np.int8, hidden), (_CELL, np.int16, cell)):
        state = tensors[inputs[slot]]
        tensors[inputs[slot]] = replace(state, dtype=np.dtype(dtype), quantization=quantization, data=None)
    unused = [Tensor(f"{node.name}/gate", (0,), np.dtype(np.float32), internal=True)] * 4
    result = Tensor(f"{node.name}/hidden", (0,), np.dtype(np.int8), hidden, internal=True)
    return replace(node, inputs=tuple(inputs), intermediates=tuple(map(graph.add, (*unused, result))))


def _cell_limit(node: Node, source: Tensor) -> float:
    """A power of two that the cell cannot pass in one sequence: it gains at most 1 with each step."""
    steps = source.shape[0 if node.attrs.get("time_major") else 1]
    return 2.0 ** math.ceil(math.log2(max(min(node.attrs.get("cell_clip") or steps, _LARGEST_CELL), 8)))
