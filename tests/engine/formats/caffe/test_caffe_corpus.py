import numpy as np
import pytest

from ruyi.engine.formats.caffe import read_binaryproto, read_caffe
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.interpreter import Interpreter
from tests.helpers.caffe import opencv_layers
from tests.helpers.corpus import corpus, corpus_files
from tests.helpers.oracles import assert_matches

BROKEN = {"sfd_marked_custom_b": "syntax", "sfd_priorbox": "missing-blob", "yolov3-tiny": "invalid-layer"}


@pytest.mark.parametrize("path", corpus_files("caffe/*/*.caffe_reference.npz"))
def test_matches_real_caffe(path):
    reference = np.load(path)
    model = read_caffe(path.parent / f"{path.parent.name}.caffemodel")
    if "input" in reference:
        trace = Interpreter(model).run(reference["input"])
        blobs = {key.removeprefix("out:"): reference[key] for key in reference if key.startswith("out:")}
        for name, expected in zip(reference["layer_names"], reference["layer_min_max_mean_rms"], strict=True):
            if not name.endswith("_split") and name != "input":  # Caffe inserts these itself.
                top = trace[str(name)].raw.astype(np.float64)
                found = np.array([top.min(), top.max(), top.mean(), np.sqrt((top**2).mean())])
                assert_matches(found, expected, name)
        final = {alias: blob for blob in trace.outputs for alias in (blob.name, *blob.tensor.aliases)}
    else:
        final = Interpreter(model).run(reference["data"], reference["cont"])
        blobs = {name: reference[name] for name in ("lstm", "fc", "prob")}
    for name, expected in blobs.items():
        assert_matches(final[name].raw, expected, name)


@pytest.mark.parametrize(
    "name",
    [
        "lenet_mnist",
        "cifar10_quick_v1",
        "mtcnn_det1",
        "mtcnn_det3",
        "ultraface_rfb320",
        "yufacedetectnet_v1",
        "retinaface_mnet25",
        "yoloface_50k",
        "wechat_qr_detect",
        "wechat_qr_sr",
        "yolov3_nano_voc",
        "yoloface_500k_v2",
    ],
)
def test_every_layer_matches_opencv(name, tmp_path):
    path = corpus(f"caffe/{name}/{name}.prototxt")
    model = read_caffe(path)
    image = np.random.default_rng(0).random(model.inputs[0].source_shape, np.float32)
    trace = Interpreter(model).run(image)
    expected = opencv_layers(model, {model.inputs[0].name: image}, tmp_path)
    compared = 0
    for layer in model.extras["layers"]:
        if layer.type == "DetectionOutput":
            found, wanted = (rows[rows[..., 2] > 0] for rows in (trace[layer.name].raw, expected[layer.name]))
            assert_matches(found, wanted, layer.name)
        elif layer.type != "Input":
            assert_matches(trace[layer.name].raw, expected[layer.name].reshape(trace[layer.name].shape), layer.name)
            compared += 1
    assert compared >= 8


@pytest.mark.parametrize("path", corpus_files("caffe/topologies/*.prototxt") + corpus_files("nnie/**/*.prototxt"))
def test_every_prototxt_opens(path):
    model = read_caffe(path)
    errors = {problem.cause for problem in model.problems if problem.severity == "error"}
    if path.stem in BROKEN:
        assert BROKEN[path.stem] in errors
    else:
        assert errors == (set() if model.extras["weights"] else {"no-weights"})
    assert not [problem for problem in model.problems if problem.cause == "unknown-field"]
    graph = model.graph
    assert all(node.sources and node.source_op and node.line for node in graph.nodes)
    assert len({tensor.name for tensor in graph.tensors}) == len(graph.tensors)
    names = [layer.name for layer in layers_of(graph).layers]
    assert len(names) == len(set(names))
    assert set(names) <= {layer.name for layer in model.extras["layers"]}
    if not model.extras["weights"]:
        stored = [tensor for tensor in graph.tensors if tensor.data is not None and any(tensor.data.strides)]
        filled = {layer.name for layer in model.extras["layers"] if layer.type == "Deconvolution"}
        assert all(tensor.size < 64 or tensor.name.removesuffix("/weights") in filled for tensor in stored)


def test_mean_image():
    mean = read_binaryproto(corpus("caffe/mean/ilsvrc_2012_mean.binaryproto"))
    assert mean.shape == (1, 3, 256, 256)
    np.testing.assert_allclose(mean.mean((0, 2, 3)), [104, 117, 123], atol=0.5)
