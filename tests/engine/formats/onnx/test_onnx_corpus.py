import numpy as np
import pytest

from ruyi.engine.formats.onnx import read_onnx
from ruyi.engine.graph.layers import layers_of
from tests.helpers.corpus import corpus
from tests.helpers.graphs import ops_of
from tests.helpers.onnx_models import assert_every_tensor_matches, assert_layers_within_one_step


def noise_for(model, largest):
    random = np.random.default_rng(0)
    return {x.name: np.asarray(random.random(x.source_shape, np.float32) * largest) for x in model.inputs}


@pytest.mark.parametrize(
    ("name", "largest", "transposes"),
    [
        ("mnist_cntk", 255, 1),
        ("yunet_s_320", 255, 0),
        ("ultraface_rfb320", 1, 0),
        ("fastestdet", 1, 0),
        ("yolox_nano", 255, 0),
        ("sinet_portrait", 0.01, 11),
    ],
)
def test_float_models_match_onnxruntime(name, largest, transposes):
    path = corpus(f"onnx/{name}.onnx")
    model = assert_every_tensor_matches(path, noise_for(read_onnx(path), largest))
    assert ops_of(model).count("TRANSPOSE") == transposes
    assert all(node.sources and node.source_op for node in model.graph.nodes)


def test_dynamic_sizes_are_the_users():
    path = corpus("onnx/yunet_n_dynamic.onnx")
    assert read_onnx(path).open_sizes.declared == {"input": ("batch", 3, "height", "width")}
    shapes = {"input": (2, 3, 64, 96)}
    assert_every_tensor_matches(path, noise_for(read_onnx(path, shapes), 255), shapes)


@pytest.mark.parametrize(
    ("name", "twin", "largest"),
    [
        ("mnist_cntk_int8_qop", "mnist_cntk", 255),
        ("yunet_s_320_int8_qdq", "yunet_s_320", 255),
        ("fastestdet_int8_qdq", "fastestdet", 1),
        ("shufflenet_v2_int8_qop", None, 2),
    ],
)
def test_quantized_layers_are_within_one_step(name, twin, largest):
    path = corpus(f"onnx/{name}.onnx")
    model, count = assert_layers_within_one_step(path, noise_for(read_onnx(path), largest))
    graph = model.graph
    convolutions = [node for node in graph.nodes if "CONV" in node.op]
    assert count > len(convolutions) > 0
    assert all(graph.tensors[node.outputs[0]].quantization for node in convolutions)
    assert len({tensor.name for tensor in graph.tensors}) == len(graph.tensors)
    if twin:
        floats = read_onnx(corpus(f"onnx/{twin}.onnx")).graph
        for layer in layers_of(graph).layers:
            for tensor in (graph.tensors[index] for index in layer.outputs):
                assert floats.tensors[floats.names[tensor.name]].source_shape == tensor.source_shape


@pytest.mark.parametrize("name", ["yolov8n_320_qdq", "yolov8n_320_qdq_float_head", "ocr_rec_320_qdq", "silero_qdq"])
def test_modern_quantized_layers_equal_onnxruntimes(name):
    path = corpus(f"modern/{name}.onnx")
    feeds = {key: np.array(16000) if key == "sr" else x for key, x in noise_for(read_onnx(path), 0.5).items()}
    assert assert_layers_within_one_step(path, feeds)[1] > 40
