import random
import re
import shutil

import numpy as np
import pytest

from ruyi.engine.formats.caffe import read_binaryproto, read_caffe
from ruyi.engine.graph import NCHW
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.support.errors import RuyiError
from tests.helpers.caffe import layer_text, run_net, write_net
from tests.helpers.corpus import ROOT

STANDARD = ROOT / "tests" / "fixtures" / "caffe" / "standard_layers.prototxt"
SHAPES = {"data": (1, 2, 4, 4)}
CONV = layer_text("Convolution", "convolution_param { num_output: 3 kernel_size: 1 }", tops=["blob"], name="conv")
BLOBS = {"conv": [np.arange(6).reshape(3, 2, 1, 1) - 3.0, np.zeros(3)]}


def causes(model):
    return [(problem.severity, problem.cause, problem.line) for problem in model.problems]


def test_each_in_place_layer_has_a_blob_of_its_own(tmp_path):
    layers = CONV + layer_text("ReLU", "", ["blob"], ["blob"], "relu") + layer_text("TanH", "", ["blob"], ["scores"])
    model, trace = run_net(tmp_path, {"data": np.ones((1, 2, 4, 4), np.float32)}, layers, BLOBS)
    assert trace["conv"].raw[0, :, 0, 0].tolist() == [-5, -1, 3]
    assert trace["relu"].raw[0, :, 0, 0].tolist() == trace["blob"].raw[0, :, 0, 0].tolist() == [0, 0, 3]
    assert trace["conv"].tensor.source_axes == NCHW
    assert trace["it"].name == model.outputs[0].name == "scores"
    assert trace["conv/weights"].shape == (3, 2, 1, 1)
    assert [(layer.name, layer.type, layer.line) for layer in model.extras["layers"]] == [
        (node.name, node.source_op, node.line) for node in model.graph.nodes
    ]


def test_without_weights_it_browses_but_does_not_run(tmp_path):
    huge = layer_text("InnerProduct", "inner_product_param { num_output: 10000 }")
    model = read_caffe(write_net(tmp_path, {"data": (1, 512, 7, 7)}, huge))
    weights = model.graph.tensors[model.graph.names["it/weights"]]
    assert (weights.shape, weights.data.strides) == ((10000, 25088), (0, 0))
    assert causes(model) == [("error", "no-weights", None)]
    with pytest.raises(RuyiError, match=r"Put net\.caffemodel beside it"):
        Interpreter(model)


def test_either_file_finds_the_other(tmp_path):
    weights = write_net(tmp_path, SHAPES, CONV, BLOBS).with_suffix(".caffemodel")
    assert read_caffe(weights).path == weights.with_suffix(".prototxt")
    renamed = weights.rename(tmp_path / "iter_500.caffemodel")
    assert not read_caffe(tmp_path / "net.prototxt", renamed).problems
    with pytest.raises(RuyiError, match=r"iter_500\.prototxt"):
        read_caffe(renamed)


def test_weights_that_do_not_belong(tmp_path):
    with pytest.raises(RuyiError, match=r"net\.prototxt:2: .*must be 3x5x1x1, but the weights file has 3x2x1x1"):
        read_caffe(write_net(tmp_path, {"data": (1, 5, 4, 4)}, CONV, BLOBS))
    renamed = read_caffe(write_net(tmp_path, SHAPES, CONV, {"other": BLOBS["conv"]}))
    assert causes(renamed) == [("error", "missing-weights", 2)]


def test_a_bilinear_filler_stands_in_for_weights(tmp_path):
    params = "num_output: 1 kernel_size: 4 stride: 2 pad: 1 bias_term: false weight_filler { type: 'bilinear' }"
    ramp = np.tile(np.arange(4, dtype=np.float32), (1, 1, 4, 1))
    _, trace = run_net(tmp_path, {"data": ramp}, layer_text("Deconvolution", f"convolution_param {{ {params} }}"))
    np.testing.assert_allclose(trace["it"].raw[0, 0, 3, 1:-1], np.arange(0.25, 3, 0.5))


def test_unknown_and_custom_layers_open(tmp_path):
    layers = layer_text("Custom", "custom_param { shape { dim: [1, 7, 2, 2] } }", name="mine")
    model = read_caffe(write_net(tmp_path, SHAPES, layers + layer_text("Warp", "warp_param { by: 2 }", ["mine"])))
    assert [node.op for node in model.graph.nodes] == ["Custom", "Warp"]
    assert model.graph.nodes[1].attrs == {"warp_param": {"by": 2}}
    assert model.outputs[0].source_shape == (1, 7, 2, 2)
    with pytest.raises(RuyiError, match=r"(?s)line 2: op Custom.*line 3: op Warp"):
        Interpreter(model)


def test_every_fault_of_a_prototxt_shows_at_once(tmp_path):
    layers = layer_text("Pooling", "pooling_param { kernel_size: 2 strid: 2 }", name="pool")
    layers += layer_text("Concat", "", ["data", "pool"], name="join") + "}\n" + layer_text("ReLU", "", ["jion"])
    model = read_caffe(write_net(tmp_path, SHAPES, layers))
    assert sorted(causes(model), key=lambda cause: cause[2]) == [
        ("warning", "unknown-field", 2),
        ("error", "invalid-layer", 3),
        ("error", "syntax", 4),
        ("error", "missing-blob", 5),
    ]
    assert [layer.name for layer in layers_of(model.graph).layers] == ["pool", "join", "it"]


def test_a_training_batch_becomes_one_unless_a_layer_depends_on_it(tmp_path):
    path = write_net(tmp_path, {"data": (64, 2, 4, 4)}, layer_text("ReLU"))
    assert read_caffe(path).inputs[0].source_shape == (1, 2, 4, 4)
    assert read_caffe(path, input_shapes={"data": (3, 2, 8, 8)}).outputs[0].source_shape == (3, 2, 8, 8)
    with pytest.raises(RuyiError, match="Its inputs are 'data'"):
        read_caffe(path, input_shapes={"image": (1, 2, 4, 4)})
    path = write_net(
        tmp_path, {"data": (64, 2, 4, 4)}, layer_text("Reshape", "reshape_param { shape { dim: [64, -1] } }")
    )
    assert read_caffe(path).outputs[0].source_shape == (64, 32)


def test_a_v1_training_file(tmp_path):
    path = tmp_path / "train_val.prototxt"
    path.write_text(
        """layers { name: "in" type: DATA top: "data" top: "label" include { phase: TRAIN } }
        layers { name: "in" type: DATA top: "data" top: "label" include { phase: TEST }
                 transform_param { crop_size: 9 } }
        layers { name: "relu" type: RELU bottom: "data" top: "relu" }
        layers { name: "noise" type: DROPOUT bottom: "relu" top: "relu" exclude { phase: TEST } }
        layers { name: "loss" type: SOFTMAX_LOSS bottom: "relu" bottom: "label" top: "loss" }""",
        encoding="utf-8",
    )
    model = read_caffe(path)
    assert [(tensor.name, tensor.source_shape) for tensor in model.inputs] == [("data", (1, 3, 9, 9))]
    assert [node.source_op for node in model.graph.nodes] == ["ReLU"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('net: "train.prototxt" base_lr: 0.1', "This is a solver"),
        ('input: "data"\n' + layer_text("ReLU"), "--input-shape data="),
        ('input: "data" input_dim: [1, 3, 8]\n' + layer_text("ReLU"), "Give four"),
        ('input: "data" input_dim: [1, 3, 99999, 99999]\n' + layer_text("ReLU"), "the limit is"),
    ],
)
def test_refusals(tmp_path, text, message):
    (tmp_path / "net.prototxt").write_text(text, encoding="utf-8")
    with pytest.raises(RuyiError, match=message):
        read_caffe(tmp_path / "net.prototxt")


def test_binaryproto(tmp_path):
    path = tmp_path / "mean.binaryproto"
    header = bytes([8, 1, 16, 2, 24, 1, 32, 1])
    path.write_bytes(header + b"".join(b"\x2d" + np.float32(value).tobytes() for value in (104, 117)))
    assert read_binaryproto(path).tolist() == [[[[104]], [[117]]]]
    path.write_bytes(header + b"\x42\x10" + np.float64([1, 2]).tobytes())
    assert read_binaryproto(path).ravel().tolist() == [1, 2]
    for damaged in (header, header + b"\x2a\x08\0\0", b"104 117 123\n"):
        path.write_bytes(damaged)
        with pytest.raises(RuyiError, match=r"not a valid \.binaryproto"):
            read_binaryproto(path)


def test_damaged_files_never_give_a_traceback(tmp_path):
    chance, path = random.Random(0), tmp_path / "net.prototxt"
    text, weights = STANDARD.read_text(encoding="utf-8"), STANDARD.with_suffix(".caffemodel").read_bytes()
    numbers, refused = list(re.finditer(r"(?<=[ \[])-?[\d.]+", text[text.index("layer {") :])), 0
    for _ in range(25):
        edited = text
        for found in sorted(chance.sample(numbers, 20), key=lambda found: -found.start()):
            start, end = (place + text.index("layer {") for place in found.span())
            edited = edited[:start] + chance.choice(["0", "-1", "7", "2000000000", "1e30", "nan"]) + edited[end:]
        path.write_text(edited, encoding="utf-8")
        assert any(problem.cause == "invalid-layer" for problem in read_caffe(path).problems)
    shutil.copy(STANDARD, path)
    for _ in range(25):
        cut = chance.randrange(1, len(weights))
        path.with_suffix(".caffemodel").write_bytes(weights[:cut] + chance.randbytes(9) + weights[cut + 20 :])
        try:
            read_caffe(path)
        except RuyiError:
            refused += 1
    assert refused > 20
