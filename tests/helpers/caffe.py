"""Small Caffe models made on the spot, and OpenCV 4 as the judge of them."""

import numpy as np
import pytest

from ruyi.engine.formats.caffe import read_caffe
from ruyi.engine.formats.caffemodel import Layer, encode_caffemodel
from ruyi.engine.interpreter import Interpreter


def layer_text(kind, params="", bottoms=("data",), tops=None, name="it"):
    blobs = [f'bottom: "{bottom}"' for bottom in bottoms] + [f'top: "{top}"' for top in tops or (name,)]
    return f'layer {{ name: "{name}" type: "{kind}" {" ".join(blobs)} {params} }}\n'


def write_net(folder, shapes, layers, blobs=None):
    """`shapes` are by input and `blobs` by layer. Returns the prototxt's path."""
    inputs = "".join(
        f'input: "{name}" input_shape {{ {" ".join(f"dim: {length}" for length in shape)} }}\n'
        for name, shape in shapes.items()
    )
    path = folder / "net.prototxt"
    path.write_text(inputs + layers, encoding="utf-8")
    if blobs:
        stored = [Layer(name, "", arrays) for name, arrays in blobs.items()]
        path.with_suffix(".caffemodel").write_bytes(encode_caffemodel("net", stored))
    return path


def run_net(folder, inputs, layers, blobs=None):
    """The model and its trace."""
    shapes = {name: array.shape for name, array in inputs.items()}
    model = read_caffe(write_net(folder, shapes, layers, blobs), input_shapes=shapes)
    return model, Interpreter(model).run(*inputs.values())


def opencv_layers(model, inputs, folder):
    """Each layer's first top, by layer name."""
    cv2 = pytest.importorskip("cv2")
    if not hasattr(cv2.dnn, "readNetFromCaffe"):
        pytest.skip("needs OpenCV 4")
    text, weights = _without_upsample(model)
    prototxt, caffemodel = folder / "opencv.prototxt", folder / "opencv.caffemodel"
    prototxt.write_text(text, encoding="utf-8")
    caffemodel.write_bytes(weights)
    net = cv2.dnn.readNetFromCaffe(str(prototxt), str(caffemodel) if weights else "")
    net.enableFusion(False)
    net.enableWinograd(False)
    for name, array in inputs.items():
        net.setInput(array, name)
    names = net.getLayerNames()
    results = dict(zip(names, net.forward(names), strict=True))
    return {name.removesuffix("/deconvolved"): array for name, array in results.items()}


def _without_upsample(model):
    """OpenCV has no Upsample, but a Deconvolution of ones does the same."""
    text = model.path.read_text(encoding="utf-8")
    weights = model.extras["weights"].read_bytes() if model.extras["weights"] else b""
    for layer in reversed(model.extras["layers"]):
        if layer.type == "Upsample":
            channels = model.graph.tensors[model.graph.names[layer.name]].source_shape[1]
            params = f"num_output: {channels} group: {channels} kernel_size: 2 stride: 2 bias_term: false"
            name = f"{layer.name}/deconvolved"
            stand_in = layer_text("Deconvolution", f"convolution_param {{ {params} }}", layer.bottoms, layer.tops, name)
            text = text[: layer.span.start] + stand_in + text[layer.span.end :]
            weights += encode_caffemodel("", [Layer(name, "", [np.ones((channels, 1, 2, 2))])])
    return text, weights
