"""A damaged node runs or gives a RuyiError. Nothing else may escape, and nothing huge may be allocated."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from ruyi.engine.graph import OMITTED, Quantization
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.support.errors import RuyiError
from tests.helpers.op_cases import CASES, TYPES
from tests.helpers.op_draws import Draw

HUGE = 2**31 - 1


def damage(draw):
    nodes, tensors = draw.builder.nodes, draw.builder.tensors
    node, index = nodes[0], draw.integer(0, len(tensors) - 1)
    tensor, slot = tensors[index], draw.integer(0, len(node.inputs) - 1)
    number = draw.choice(0, -1, -7, 9, HUGE)
    match draw.integer(0, 6):
        case 0:
            nodes[0] = replace(node, inputs=(*node.inputs[:slot], draw.choice(OMITTED, 0), *node.inputs[slot + 1 :]))
        case 1:
            nodes[0] = replace(node, inputs=node.inputs[:slot])
        case 2 if node.attrs:
            nodes[0] = replace(node, attrs={**node.attrs, draw.choice(*node.attrs): number})
        case 3 if tensor.quantization:
            broken = draw.choice(None, *(Quantization.of(scale) for scale in (0, 1e-38, 1e38, np.nan)))
            tensors[index] = replace(tensor, quantization=broken)
        case 4 if tensor.data is None:
            tensors[index] = replace(tensor, shape=draw.choice((), (0,), (2, 0, 1, 3), (*tensor.shape, 2)))
        case 5 if tensor.data is None:
            tensors[index] = replace(tensor, dtype=np.dtype(draw.choice("bool", "int64", "float32")), quantization=None)
        case _ if tensor.data is not None:
            tensors[index] = tensor.with_data(np.full(tensor.shape, number).astype(tensor.dtype), tensor.quantization)


@pytest.mark.parametrize("op", sorted(CASES))
def test_damage_is_reported_or_harmless(op):
    for seed in range(30):
        draw = Draw(op, TYPES["litert"][op][seed % len(TYPES["litert"][op])], seed)
        CASES[op](draw)
        damage(draw)
        model = draw.model()
        with suppress(RuyiError):
            inputs = [draw.values(tensor.shape, tensor.dtype, 0, 3) for tensor in model.inputs]
            trace = Interpreter(model, draw.choice("tflm", "litert")).run(*inputs)
            assert all(blob.raw.size < 2**22 for blob in trace.outputs)


@pytest.mark.parametrize(
    ("op", "constants", "attrs", "message"),
    [
        ("RESHAPE", [[5, -1]], {}, "1x2x3x4 cannot be reshaped to 5x-1"),
        ("TILE", [[HUGE, 1, 1, 1]], {}, "the limit is"),
        ("RESIZE_BILINEAR", [[60000, 60000]], {}, "the limit is"),
        ("RESIZE_NEAREST_NEIGHBOR", [[0, 4]], {}, "2x3 cannot be resized to 0x4"),
        ("TRANSPOSE", [[0, 1, 1, 3]], {}, "is not an order of 4 axes"),
        ("MEAN", [[4]], {}, "axis 4 is outside 4 dimensions"),
        ("GATHER", [[0, -1]], {"axis": 3}, "index -1 is outside 0 to 3"),
        ("GATHER_ND", [[[0, 2]]], {}, "index 2 is outside 0 to 1"),
        ("SLICE", [[0, 1, 0, 0], [1, 2, 3, 4]], {}, "leave 1x2x3x4"),
        ("STRIDED_SLICE", [[0], [1], [0]], {}, "strides must not be 0"),
        ("SQUEEZE", [], {"squeeze_dims": (1,)}, "must have length 1"),
        ("TOPK_V2", [5], {}, "two outputs"),
        ("DEPTH_TO_SPACE", [], {"block_size": 3}, "4 channels do not make blocks of 3x3"),
        ("MAXIMUM", [np.zeros(5, np.int32)], {}, "1x2x3x4 and 5 do not broadcast"),
        ("DIV", [0], {}, "divides by zero"),
        ("SOFTMAX", [], {}, "not supported from int32 to int32"),
    ],
)
def test_the_message_names_the_layer_and_the_fault(op, constants, attrs, message):
    draw = Draw(op, "float32" if "RESIZE" in op else "int32", 0)
    draw.node([draw.input([1, 2, 3, 4]), *map(draw.constant, constants)], **attrs)
    with pytest.raises(RuyiError, match=f"{op} 'layer' cannot run: .*{message}"):
        Interpreter(draw.model()).run(*draw.inputs())
