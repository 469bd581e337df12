import numpy as np
import pytest

from ruyi.engine.formats.tflite import read_tflite
from ruyi.engine.graph import GraphBuilder
from ruyi.engine.graph.cost import Cost, graph_cost, layer_cost
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.interpreter import Interpreter
from tests.helpers.corpus import corpus
from tests.helpers.micro import one_op

VALID = {"padding": "VALID", "stride_h": 2, "stride_w": 2}


@pytest.mark.parametrize(
    ("op", "inputs", "result", "attrs"),
    [
        ("CONV_2D", [(1, 7, 7, 4), np.ones((5, 3, 3, 4), np.float32)], (1, 3, 3, 5), VALID),
        ("DEPTHWISE_CONV_2D", [(1, 7, 7, 4), np.ones((1, 3, 3, 8), np.float32)], (1, 3, 3, 8), VALID),
        ("FULLY_CONNECTED", [(3, 6), np.ones((5, 6), np.float32)], (3, 5), {}),
        ("BATCH_MATMUL", [(2, 6, 3), (2, 6, 5)], (2, 3, 5), {"adj_x": True}),
        (
            "TRANSPOSE_CONV",
            [np.int32([1, 7, 7, 5]), np.ones((5, 3, 3, 4), np.float32), (1, 3, 3, 4)],
            (1, 7, 7, 5),
            VALID,
        ),
    ],
)
def test_macs_are_the_sum_of_the_output_when_every_factor_is_one(op, inputs, result, attrs):
    model = one_op(op, inputs, result, **attrs)
    output = Interpreter(model).run([np.ones(tensor.shape, np.float32) for tensor in model.inputs]).outputs[0]
    assert graph_cost(model.graph).macs == output.raw.sum()


def test_a_recurrent_layer_passes_through_its_matrices_at_each_step():
    inputs = [(28, 2, 10), np.ones((1, 32, 10), np.float32), np.ones((1, 32, 8), np.float32)]
    assert graph_cost(one_op("SEQUENCE_LSTM", inputs, (28, 2, 8)).graph).macs == 28 * 2 * 4 * 8 * (10 + 8)


def test_packed_and_shared_weights_count_once_as_stored_and_shapes_not_at_all():
    builder = GraphBuilder()
    x, packed = builder.input("x", (1, 4)), builder.constant("packed", np.ones((4, 4), np.float16))
    weights, first, second = builder.tensor("w", (4, 4)), builder.tensor("a", (1, 4)), builder.tensor("b", (1, 4))
    builder.node("DEQUANTIZE", [packed], [weights])
    builder.node("FULLY_CONNECTED", [x, weights], [first])
    builder.node("FULLY_CONNECTED", [first, weights], [second])
    builder.node("RESHAPE", [second, builder.constant("shape", np.int32([4]))], [builder.tensor("y", (4,))])
    graph = builder.build([len(builder.tensors) - 1])
    assert graph_cost(graph) == Cost(32, 16, 32)
    assert [layer_cost(graph, layer) for layer in layers_of(graph).layers] == [Cost(16, 16, 32)] * 2 + [Cost()]


def test_mobilenet_v2_has_its_published_cost():
    cost = graph_cost(read_tflite(corpus("tflite/mobilenet_v2_pytorch_int8.tflite")).graph)
    assert (round(cost.macs / 1e6), round(cost.parameters / 1e6, 1)) == (301, 3.5)
