"""Small Caffe projects for the NNIE mapper."""

import numpy as np

from ruyi.engine.formats.inputs.images import write_image
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.mapper.nnie.quantize import input_codes
from ruyi.engine.mapper.target import load_target
from tests.helpers.caffe import layer_text, write_net

CHIPS = ("hi3559a", "hi3519a", "hi3516dv300", "hi3516cv500")
CHIP = load_target("hi3559a")
IMAGE = {"data": (1, 3, 8, 8)}
IMAGE_KEYS = "[image_list] images.txt\n[image_type] 1\n[norm_type] 3\n[mean_file] null\n"


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).normal(0, 0.3, shape).astype(np.float32)


def conv(name, bottom, filters=4, top=None, extra="kernel_size: 3 pad: 1"):
    return layer_text(
        "Convolution", f"convolution_param {{ num_output: {filters} {extra} }}", [bottom], [top or name], name
    )


def layer(kind, name, *bottoms, top=None, params=""):
    return layer_text(kind, params, bottoms, [top or name], name)


def classifier(second="conv2", second_top=None):
    """The layers and the weights of two convolutions and a fully connected layer."""
    layers = [
        conv("conv1", "data"),
        layer("ReLU", "relu1", "conv1", top="conv1"),
        conv(second, "conv1", top=second_top),
        layer("InnerProduct", "fc", second_top or second, params="inner_product_param { num_output: 5 }"),
        layer("Softmax", "prob", "fc"),
    ]
    blobs = {
        "conv1": [normal(4, 3, 3, 3), normal(4)],
        second: [normal(4, 4, 3, 3), normal(4, seed=1)],
        "fc": [normal(5, 256) / 4, normal(5)],
    }
    return layers, blobs


def write_images(folder, count=10, name="images.txt"):
    rng = np.random.default_rng(len(name))
    files = [f"{name[:-4]}/{index}.png" for index in range(count)]
    for file in files:
        write_image(folder / file, rng.integers(0, 256, (8, 8, 3), np.uint8))
    (folder / name).write_text("\n".join(files), encoding="utf-8")


def write_project(folder, keys="", net=None, shapes=IMAGE, inputs=IMAGE_KEYS):
    """Returns the path of its `.cfg`."""
    layers, blobs = net or classifier()
    prototxt = write_net(folder, shapes, "".join(layers), blobs)
    if not (folder / "images.txt").exists():
        write_images(folder)
    files = f"[prototxt_file] {prototxt.name}\n[caffemodel_file] {prototxt.stem}.caffemodel\n"
    (folder / "net.cfg").write_text(files + inputs + keys, encoding="utf-8")
    return folder / "net.cfg"


def run(model, stimulus, **options):
    return Interpreter(model, **options).run(*stimulus.inputs(model))


def formats_by_layer(model):
    """Layer -> the number format of each input that it reads as codes."""
    graph = model.graph
    return {
        found.name: [graph.tensors[tensor].quantization for tensor in input_codes(graph, found)]
        for found in layers_of(graph).layers
    }
