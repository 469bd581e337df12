from dataclasses import replace

import numpy as np
import pytest

from ruyi.engine.mapper import optimize as passes
from ruyi.engine.mapper.optimize import Keep, optimize
from tests.helpers.float_nets import Net, assert_same_floats, classifier
from tests.helpers.graphs import ops_of, tensor_named

TO_PLANES, FROM_PLANES = [0, 3, 1, 2], [0, 2, 3, 1]


def after(simplify, model, *keep):
    changed = simplify(passes.record_origins(model), *keep)
    assert_same_floats(model, changed)
    return changed


def batch_norm(net, x):
    for op in ("SUB", "DIV", "MUL", "ADD"):
        x = net.op(op, x, net.noise(net.shape(x)[-1]) + 2)
    return x


def test_constants_and_shapes_fold():
    net = Net(1, 4, 4, 2)
    halves = net.builder.constant("halves", net.noise(3, 1, 1, 2).astype(np.float16))
    result = net.op("CONV_2D", net.x, net.op("DEQUANTIZE", halves))
    net.op("ADD", result, net.op("FILL", net.op("SHAPE", result, dtype=np.int32), np.float32(2)))
    folded = after(passes.fold_constants, net.model())
    assert ops_of(folded) == ["CONV_2D", "ADD"]
    assert "halves" not in folded.graph.names


@pytest.mark.parametrize(
    "layer",
    [
        lambda net: net.conv(net.x, bias=False),
        lambda net: net.dense(net.x),
        lambda net: net.op("DEPTHWISE_CONV_2D", net.x, net.noise(1, 3, 3, 4), net.noise(4)),
        lambda net: net.op("TRANSPOSE_CONV", [1, 5, 5, 3], net.noise(3, 3, 3, 2), net.x),
    ],
)
def test_batch_norm_folds_into_each_kind_of_weights(layer):
    net = Net(1, 5, 5, 2)
    batch_norm(net, layer(net))
    (node,) = after(passes.fold_scales, net.model()).graph.nodes
    assert node.sources == tuple(source.name for source in net.builder.nodes)


def test_batch_norm_without_a_layer_becomes_two_steps():
    net = Net(1, 5, 5, 2)
    batch_norm(net, batch_norm(net, net.op("MUL", net.x, net.noise(2))))
    assert ops_of(after(passes.fold_scales, net.model())) == ["MUL", "ADD"]


def test_scales_do_not_fold_past_an_activation_a_second_reader_or_along_rows():
    net = Net(1, 4, 4, 4)
    clamped = net.op("MUL", net.conv(net.x, fused_activation_function="RELU"), net.noise(4))
    shared = net.conv(clamped)
    net.op("MUL", net.conv(net.op("ADD", net.op("MUL", shared, net.noise(4)), shared)), net.noise(4, 1))
    assert ops_of(after(optimize, net.model())) == ops_of(net.model())


def test_shared_weights_are_left_alone_for_the_other_layer():
    net = Net(1, 4, 4, 2)
    weights = net.constant(net.noise(2, 1, 1, 2))
    net.op("CONV_2D", net.op("MUL", net.op("CONV_2D", net.x, weights), [2.0, 3.0]), weights)
    assert ops_of(after(passes.fold_scales, net.model())) == ["CONV_2D", "CONV_2D"]


def test_activations_fuse_where_one_clamp_does_the_same():
    net = Net(1, 4, 4, 2)
    six = net.op("MINIMUM", net.op("RELU", net.conv(net.op("MUL", net.x, [30.0]))), [6.0])
    net.op("RELU", net.op("RELU_N1_TO_1", net.conv(six)))
    fused = after(passes.fuse_activations, net.model()).graph.nodes
    assert [node.attrs.get("fused_activation_function", node.op) for node in fused[1:]] == [
        "RELU6",
        "RELU_N1_TO_1",
        "RELU",
    ]


@pytest.mark.parametrize(("pads", "padding"), [((1, 1), "SAME"), ((2, 0), "EXPLICIT")])
def test_padding_folds(pads, padding):
    net = Net(1, 5, 5, 2)
    net.conv(net.op("PAD", net.x, [(0, 0), pads, (1, 1), (0, 0)]), padding="VALID")
    (node,) = after(passes.fold_padding, net.model()).graph.nodes
    assert node.attrs["padding"] == padding
    assert ("PAD" in ops_of(optimize(net.model(), explicit_padding=False))) == (padding == "EXPLICIT")


def test_padding_of_channels_or_with_another_value_stays():
    net = Net(1, 5, 5, 2)
    wider = net.conv(net.op("PAD", net.x, [(0, 0), (1, 1), (1, 1), (0, 1)]))
    net.conv(net.op("PADV2", wider, [(0, 0), (1, 1), (1, 1), (0, 0)], [1.0]))
    assert len(after(passes.fold_padding, net.model()).graph.nodes) == 4


def test_no_ops_go_and_the_output_keeps_its_name():
    net = Net(1, 4, 4, 2)
    same = net.op("MUL", [1.0], net.op("RESHAPE", net.conv(net.x), [1, 4, 4, 4]))
    mirrored = net.op("STRIDED_SLICE", same, [0, -1, 0, 0], [1, -5, 4, 4], [1, -1, 1, 1])
    net.op("ADD", net.op("CONCATENATION", mirrored, axis=3), [0.0], name="result")
    model = after(passes.drop_no_ops, net.model())
    assert ops_of(model) == ["CONV_2D", "STRIDED_SLICE"]
    assert model.outputs[0].name == "result"


def test_transposes_cancel_even_around_an_activation():
    net = Net(1, 3, 4, 2)
    back = net.op("TRANSPOSE", net.op("TRANSPOSE", net.conv(net.x), TO_PLANES), FROM_PLANES)
    net.conv(net.op("TRANSPOSE", net.op("TANH", net.op("TRANSPOSE", back, TO_PLANES)), FROM_PLANES))
    assert ops_of(after(optimize, net.model())) == ["CONV_2D", "TANH", "CONV_2D"]


def test_a_channels_first_flattening_moves_into_the_weights():
    net = Net(1, 3, 4, 2)
    net.dense(net.op("RESHAPE", net.op("TRANSPOSE", net.x, TO_PLANES), [1, 24]))
    assert ops_of(after(passes.merge_transposes, net.model())) == ["RESHAPE", "FULLY_CONNECTED"]


def test_provenance_leads_back_to_the_source():
    model = after(optimize, classifier())
    assert [node.sources for node in model.graph.nodes[:2]] == [("conv1", "relu1"), ("conv2", "scale2")]
    assert tensor_named(model, "relu1").origin == "relu1"
    assert "conv1" not in model.graph.names


def test_kept_tensors_survive_and_kept_nodes_stay_apart():
    model = after(optimize, classifier(), Keep(tensors=frozenset({"conv1"}), nodes=frozenset({"scale2"})))
    assert ops_of(model) == ops_of(classifier())


def test_repeated_names_are_told_apart():
    model = classifier()
    twins = tuple(replace(tensor, name="same") for tensor in model.graph.tensors)
    names = [tensor.name for tensor in optimize(model.with_graph(replace(model.graph, tensors=twins))).graph.tensors]
    assert len(set(names)) == len(names)


@pytest.mark.parametrize("seed", range(40))
def test_random_graphs_keep_their_results(seed):
    net, random = Net(1, 3, 3, 3), np.random.default_rng(seed)
    made = [net.x]
    steps = [
        lambda x: net.conv(x, 3),
        lambda x: net.conv(net.op("PAD", x, [(0, 0), (2, 0), (1, 1), (0, 0)]), 3, padding="VALID"),
        lambda x: net.op(str(random.choice(["MUL", "ADD", "SUB"])), x, net.noise(3) + 1),
        lambda x: net.op("SUB", net.noise(1), x),
        lambda x: net.op("ADD", x, made[random.integers(len(made))]),
        lambda x: net.op(str(random.choice(["RELU", "RELU6", "TANH"])), x),
        lambda x: net.op("TRANSPOSE", x, [TO_PLANES, FROM_PLANES][random.integers(2)]),
        lambda x: net.op("RESHAPE", net.op("RESHAPE", x, [9, 3]), [1, 3, 3, 3]),
    ]
    for _ in range(16):
        made.append(steps[random.integers(len(steps))](made[-1 if random.random() < 0.85 else len(made) // 2]))
    kept = Keep(frozenset({net.builder.tensors[made[5]].name}))
    assert kept.tensors <= after(optimize, net.model(made[-1], made[9]), kept).graph.names.keys()
