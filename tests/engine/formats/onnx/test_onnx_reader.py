import random

import numpy as np
import onnx
import pytest
from onnx import helper

from ruyi.engine.formats.onnx import read_onnx
from ruyi.engine.formats.tflite import serialize_tflite
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.support.errors import RuyiError
from tests.helpers.graphs import ops_of
from tests.helpers.onnx_models import assert_every_tensor_matches, node, run_onnxruntime, write_model
from tests.helpers.oracles import assert_matches, run_litert

RANDOM = np.random.default_rng(0)


def noise(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


FEEDS = {"x": noise(1, 4, 5, 6)}


def test_a_channel_shuffle_moves_data_once(tmp_path):
    nodes = [
        node("Shape", "x", "shape"),
        node("Slice", "shape,two,four", "plane"),
        node("Concat", "groups,plane", "view", axis=0),
        node("Reshape", "x,view", "grouped"),
        node("Transpose", "grouped", "swapped", perm=[0, 2, 1, 3, 4]),
        node("Reshape", "swapped,shape", "shuffled"),
        node("Conv", "shuffled,w", "y"),
    ]
    constants = {"two": [2], "four": [4], "groups": [1, 2, 2], "w": noise(3, 4, 1, 1)}
    model = assert_every_tensor_matches(write_model(tmp_path / "net.onnx", nodes, FEEDS, constants), FEEDS)
    assert ops_of(model).count("TRANSPOSE") == 1
    assert [layer.name for layer in layers_of(model.graph).layers] == [entry.name for entry in nodes[3:]]


def yolo_head(path):
    """YOLOv8's, with its softmax over the bins of each box side."""
    nodes = [
        node("Conv", "x,w", "head", pads=[1] * 4),
        node("Reshape", "head,rows", "cells"),
        node("Concat", "cells,cells", "levels", axis=2),
        node("Split", "levels,parts", "sides,classes", axis=1),
        node("Reshape", "sides,bins", "binned"),
        node("Transpose", "binned", "by_bin", perm=[0, 2, 1, 3]),
        node("Softmax", "by_bin", "shares", axis=1),
        node("Conv", "shares,ramp", "expected"),
        node("Reshape", "expected,corners", "boxes"),
        node("Sigmoid", "classes", "scores"),
        node("Concat", "boxes,scores", "y", axis=1),
    ]
    constants = {"rows": [1, 14, -1], "parts": [12, 2], "bins": [1, 4, 3, -1], "corners": [1, 4, -1]}
    return write_model(path, nodes, FEEDS, constants | {"w": noise(14, 4, 3, 3), "ramp": noise(1, 3, 1, 1)})


def test_a_yolo_head_is_lean_and_runs_in_litert(tmp_path):
    path = yolo_head(tmp_path / "net.onnx")
    model = assert_every_tensor_matches(path, FEEDS)
    assert ops_of(model).count("TRANSPOSE") <= 3
    assert model.outputs[0].source_axes is None
    results = run_litert(serialize_tflite(model), [model.inputs[0].from_source(FEEDS["x"]).copy()])
    assert_matches(results[model.graph.outputs[0]], run_onnxruntime(path, FEEDS)["y"])


def test_a_channels_last_input_stays_as_it_is(tmp_path):
    nodes = [node("Mul", "x,half", "a"), node("Transpose", "a", "b", perm=[0, 3, 1, 2]), node("Conv", "b,w", "y")]
    constants = {"w": noise(2, 6, 1, 1), "half": np.float32(0.5)}
    model = assert_every_tensor_matches(write_model(tmp_path / "net.onnx", nodes, FEEDS, constants), FEEDS)
    assert model.inputs[0].source_axes is None
    assert "TRANSPOSE" not in ops_of(model)


def test_random_reshapes_and_transposes(tmp_path):
    chance = random.Random(0)
    for _ in range(20):
        nodes, constants, name = [], {}, "x"
        for step in range(4):
            shape = [1] * chance.randint(1, 6)
            for factor in (2, 2, 5, 2, 3):
                shape[chance.randrange(len(shape))] *= factor
            constants[f"shape{step}"] = shape
            nodes.append(node("Reshape", f"{name},shape{step}", f"view{step}"))
            name = f"moved{step}"
            nodes.append(node("Transpose", f"view{step}", name, perm=chance.sample(range(len(shape)), len(shape))))
        assert_every_tensor_matches(write_model(tmp_path / "net.onnx", nodes, FEEDS, constants), FEEDS)


def test_dynamic_sizes(tmp_path):
    relu = [node("Relu", "x", "y")]
    assert read_onnx(write_model(tmp_path / "a.onnx", relu, {"x": ["N", 3]})).inputs[0].shape == (1, 3)
    path = write_model(tmp_path / "b.onnx", relu, {"x": [None, 3, "height", "width"], "mask": ["N", "height"]})
    assert read_onnx(path).open_sizes.guessed == ("x", "mask")
    assert [tensor.source_shape for tensor in read_onnx(path, {"x": (1, 3, 8, 9)}).inputs] == [(1, 3, 8, 9), (1, 8)]
    with pytest.raises(RuyiError, match="has 4 dimensions, but 2 were given"):
        read_onnx(path, {"x": (8, 9)})


def test_unsupported_nodes_are_all_listed_and_the_graph_opens(tmp_path):
    nodes = [node("Bernoulli", "x", "a"), node("Warp", "a", "b", domain="acme"), node("MatMul", "b,w", "y")]
    nodes += [node("LRN", "x", "z", size=2)]
    model = read_onnx(write_model(tmp_path / "net.onnx", nodes, FEEDS, {"w": noise(9, 2)}, outputs=["y", "z"]))
    assert len(layers_of(model.graph).layers) == 4
    assert model.outputs[1].source_shape == (1, 4, 5, 6)
    with pytest.raises(RuyiError, match=r"(?s)not supported with an even size.*op Bernoulli.*op acme\.Warp"):
        Interpreter(model)


def test_unsorted_nodes_functions_and_a_settled_if(tmp_path):
    def branch(op):
        return helper.make_graph([node(op, "a", op)], op, [], [helper.make_empty_tensor_value_info(op)])

    nodes = [
        node("If", "small", "y", then_branch=branch("Abs"), else_branch=branch("Neg")),
        node("Twice", "x", "a", domain="local"),
        node("Size", "x", "size"),
        node("Less", "size,limit", "small"),
    ]
    path = write_model(tmp_path / "net.onnx", nodes, FEEDS, {"limit": np.int64(1000)}, outputs=["y"])
    file = onnx.load(path)
    file.functions.append(
        helper.make_function("local", "Twice", ["i"], ["o"], [node("Add", "i,i", "o")], file.opset_import)
    )
    file.opset_import.append(helper.make_opsetid("local", 1))
    onnx.save(file, path)
    assert_matches(Interpreter(read_onnx(path)).run(FEEDS["x"])["y"].raw, np.abs(2 * FEEDS["x"]))


def test_half_precision_runs_in_float32(tmp_path):
    feeds, weights = {"x": noise(2, 3).astype(np.float16)}, noise(3, 2).astype(np.float16)
    model = read_onnx(write_model(tmp_path / "net.onnx", [node("MatMul", "x,w", "y")], feeds, {"w": weights}))
    assert_matches(Interpreter(model).run(feeds["x"])["y"].raw, feeds["x"].astype(np.float32) @ weights)


def test_external_data_stays_inside_the_folder(tmp_path):
    path = tmp_path / "模型" / "net.onnx"
    path.parent.mkdir()
    file = onnx.load(yolo_head(path))
    expected = run_onnxruntime(path, FEEDS)["y"]
    onnx.save(file, path, save_as_external_data=True, location="net.data", size_threshold=0)
    assert_matches(Interpreter(read_onnx(path)).run(FEEDS["x"])["y"].raw, expected)
    data = path.with_suffix(".data").rename(tmp_path / "net.data")
    with pytest.raises(RuyiError, match=r"'net\.data' is missing"):
        read_onnx(path)
    path.with_suffix(".data").write_bytes(data.read_bytes()[:100])
    with pytest.raises(RuyiError, match="too short"):
        read_onnx(path)
    for location in ("../net.data", str(data)):
        file.graph.initializer[0].external_data[0].value = location
        path.write_bytes(file.SerializeToString())
        with pytest.raises(RuyiError, match="outside its folder"):
            read_onnx(path)


@pytest.mark.parametrize(
    ("nodes", "opset", "message"),
    [
        ([node("Relu", "x", "y")], 6, "opset 6"),
        ([node("Relu", "b", "a"), node("Relu", "a", "b")], 17, "cycle"),
        ([node("Relu", "typo", "y")], 17, "reads 'typo'"),
        ([node("Reshape", "x,big", "y")], 17, "cannot reshape 1x4x5x6"),
        ([node("ConstantOfShape", "big", "y")], 17, "too many"),
        ([node("Conv", "x", "y")], 17, "input 1 is missing"),
    ],
)
def test_refusals(tmp_path, nodes, opset, message):
    with pytest.raises(RuyiError, match=message):
        read_onnx(write_model(tmp_path / "net.onnx", nodes, FEEDS, {"big": [20_000, 20_000]}, opset))


def test_damaged_files_never_give_a_traceback(tmp_path):
    path, chance, refused = yolo_head(tmp_path / "net.onnx"), random.Random(0), 0
    whole = path.read_bytes()
    for _ in range(400):
        data = bytearray(whole)
        data[chance.randrange(1000)] = chance.randrange(256)
        path.write_bytes(data)
        try:
            Interpreter(read_onnx(path))
        except RuyiError:
            refused += 1
    assert refused > 100


def test_ten_thousand_nodes_of_one_name(tmp_path):
    nodes = [helper.make_node("Softsign", [f"t{index}"], [f"t{index + 1}"], "same") for index in range(10_000)]
    model = read_onnx(write_model(tmp_path / "net.onnx", nodes, {"t0": [1, 2]}))
    assert len({tensor.name for tensor in model.graph.tensors}) == len(model.graph.tensors) > 30_000
