import numpy as np
import pytest

from ruyi.engine.graph import GraphBuilder, Model, Quantization
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.graph.validity import validate
from ruyi.engine.support.errors import RuyiError


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda b: (b.node("RELU", [2], [1]), b.node("RELU", [1], [2])), "cycle"),
        (lambda b: b.node("RELU", [9], [1]), "tensor 9"),
        (lambda b: (b.node("RELU", [0], [1]), b.node("RELU", [0], [1])), "written twice"),
        (lambda b: b.tensor("huge", (2**20, 2**20)), "limit"),
        (lambda b: b.tensor("w", (4, 2), np.int8, Quantization.of([1, 2, 3])), "3 scales"),
    ],
)
def test_a_broken_graph_is_refused(spoil, cause):
    builder = GraphBuilder()
    builder.input("x", (1,))
    builder.tensor("y", (1,))
    builder.tensor("z", (1,))
    spoil(builder)
    with pytest.raises(RuyiError, match=cause):
        validate(Model((builder.build([1]),), "tflite"))


def test_conversions_and_unpacked_weights_fold_into_their_layer():
    builder = GraphBuilder()
    x, half = builder.input("x", (1, 2)), builder.constant("half", np.ones((2, 2), np.float16))
    weights, codes, dense, y = (builder.tensor(name, (1, 2)) for name in ("weights", "codes", "dense", "y"))
    builder.node("DEQUANTIZE", [half], [weights])
    builder.node("QUANTIZE", [x], [codes])
    builder.node("FULLY_CONNECTED", [codes, weights], [dense])
    builder.node("DEQUANTIZE", [dense], [y])
    (layer,) = layers_of(builder.build([y])).layers
    assert (layer.op, layer.nodes, layer.inputs, layer.outputs, layer.weights) == (
        "FULLY_CONNECTED",
        (1, 2, 3),
        (x,),
        (y,),
        (weights,),
    )
