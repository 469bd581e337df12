"""ONNX networks with random weights, in any size, for the benchmark of scale."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from PIL import Image

_SAMPLES = 2


class _Network:
    """Each method adds nodes and returns the name of their result."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._weights: list[onnx.TensorProto] = []
        self._random = np.random.default_rng(0)

    def node(self, op: str, *inputs: str, **attrs: Any) -> str:
        name = f"{op.lower()}{len(self._nodes)}"
        self._nodes.append(helper.make_node(op, inputs, [name], name, **attrs))
        return name

    def weights(self, *shape: int, gain: float = 1.4) -> str:
        values = self._random.standard_normal(shape, np.float32) * np.float32(gain / np.sqrt(np.prod(shape[1:])))
        self._weights.append(numpy_helper.from_array(values, f"weights{len(self._weights)}"))
        return self._weights[-1].name

    def conv(self, x: str, inputs: int, outputs: int, size: int, stride: int = 1, gain: float = 1.4) -> str:
        weights = self.weights(outputs, inputs, size, size, gain=gain)
        return self.node("Conv", x, weights, strides=[stride] * 2, pads=[size // 2] * 4)

    def save(self, path: Path, result: str, shape: Sequence[int]) -> None:
        """Also writes samples for the input `x`, under the same stem."""
        source = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, (1, *shape))
        outputs = [helper.make_empty_tensor_value_info(result)]
        graph = helper.make_graph(self._nodes, path.stem, [source], outputs, self._weights)
        onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), path)
        np.save(path.with_suffix(".npy"), self._random.random((_SAMPLES, *shape), np.float32))


def write_resnet(path: Path, blocks: Sequence[int], height: int, width: int) -> None:
    """Bottleneck blocks in four stages: (3, 8, 36, 3) is ResNet-152."""
    net, channels = _Network(), 64
    x = net.node("Relu", net.conv("x", 3, channels, 7, 2))
    x = net.node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, count in enumerate(blocks):
        narrow, wide = 64 << stage, 256 << stage
        for block in range(count):
            stride = 2 if stage and not block else 1
            y = net.node("Relu", net.conv(x, channels, narrow, 1))
            y = net.node("Relu", net.conv(y, narrow, narrow, 3, stride))
            shortcut = x if block else net.conv(x, channels, wide, 1, stride)
            x, channels = net.node("Relu", net.node("Add", shortcut, net.conv(y, narrow, wide, 1, gain=0.2))), wide
    x = net.node("Flatten", net.node("GlobalAveragePool", x))
    net.save(path, net.node("Gemm", x, net.weights(1000, channels), transB=1), (3, height, width))


def write_dense(path: Path, megabytes: int) -> None:
    """Nearly all of its weights are in one layer, as in VGG."""
    net, outputs = _Network(), 1000
    inputs = megabytes * 10**6 // 4 // outputs
    x = net.node("Relu", net.node("Gemm", "x", net.weights(outputs, inputs), transB=1))
    net.save(path, net.node("Gemm", x, net.weights(10, outputs), transB=1), (inputs,))


def write_photos(path: Path, count: int) -> None:
    """A small classifier, and in place of its array of samples a folder of different JPEG files."""
    net, random = _Network(), np.random.default_rng(0)
    x = net.node("Relu", net.conv(net.node("Relu", net.conv("x", 3, 16, 3, 2)), 16, 32, 3, 2))
    x = net.node("Flatten", net.node("GlobalAveragePool", x))
    net.save(path, net.node("Gemm", x, net.weights(10, 32), transB=1), (3, 32, 32))
    path.with_suffix("").mkdir()
    for number in range(count):
        Image.fromarray(random.integers(0, 256, (48, 64, 3), np.uint8)).save(path.with_suffix("") / f"{number}.jpg")


def write_chain(path: Path, nodes: int) -> None:
    """Tiny residual blocks of four nodes each."""
    net, x = _Network(), "x"
    for _ in range(nodes // 4):
        y = net.node("Relu", net.conv(x, 8, 8, 3))
        x = net.node("Add", x, net.conv(y, 8, 8, 1, gain=0.02))
    net.save(path, x, (8, 8, 8))
