"""Mapping a MobileNet with 50 images, beside onnxruntime's `quantize_static`: from the float file to the int8 file.

python -m benchmarks.mapper
"""

import logging
import math
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from benchmarks.timing import print_table
from ruyi.engine.formats.inputs import open_samples
from ruyi.engine.formats.load import load_model
from ruyi.engine.graph import Array
from ruyi.engine.mapper.job import MapOptions, Method
from ruyi.engine.mapper.pipeline import map_model, write_mapped
from ruyi.engine.mapper.target import load_target
from ruyi.engine.support.opencv import cv2

IMAGES = sorted((Path(__file__).resolve().parents[1] / "projects" / "signs").glob("*/*.jpg"))[:50]
SIZE = 224
BLOCKS = [(64, 1), (128, 2), (128, 1), (256, 2), (256, 1), (512, 2), *[(512, 1)] * 5, (1024, 2), (1024, 1)]
ROUNDS = 3


def write_mobilenet(path: Path) -> None:
    """MobileNetV1 at full width, 4.2 million weights, all random."""
    random = np.random.default_rng(0)
    nodes: list[onnx.NodeProto] = []
    weights: list[onnx.TensorProto] = []

    def add(op: str, *constants: Array, **attrs: object) -> None:
        names = [f"constant{len(weights) + slot}" for slot in range(len(constants))]
        weights.extend(numpy_helper.from_array(c.astype(np.float32), n) for c, n in zip(constants, names, strict=True))
        nodes.append(helper.make_node(op, [f"blob{len(nodes)}", *names], [f"blob{len(nodes) + 1}"]))
        nodes[-1].attribute.extend(helper.make_attribute(name, value) for name, value in attrs.items())

    def convolve(channels: int, filters: int, size: int, stride: int = 1, group: int = 1) -> None:
        shape = (filters, channels // group, size, size)
        kernel = random.normal(0, math.sqrt(2 / math.prod(shape[1:])), shape)
        add("Conv", kernel, random.normal(0, 0.1, filters), strides=[stride] * 2, pads=[size // 2] * 4, group=group)
        add("Relu")

    convolve(3, channels := 32, 3, 2)
    for filters, stride in BLOCKS:
        convolve(channels, channels, 3, stride, channels)
        convolve(channels, channels := filters, 1)
    add("GlobalAveragePool")
    add("Flatten")
    add("Gemm", random.normal(0, 0.03, (1000, channels)), np.zeros(1000), transB=1)
    source = helper.make_tensor_value_info("blob0", onnx.TensorProto.FLOAT, (1, 3, SIZE, SIZE))
    result = helper.make_tensor_value_info(f"blob{len(nodes)}", onnx.TensorProto.FLOAT, (1, 1000))
    graph = helper.make_graph(nodes, "mobilenet", [source], [result], weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), path)


def with_ruyi(path: Path, method: Method) -> None:
    model, target = load_model(path), load_target("tflite-int8")
    mapped = map_model(model, target, open_samples(IMAGES, [model]), MapOptions(method))
    write_mapped(mapped.model, target, path.with_suffix(".tflite"))


def with_onnxruntime(path: Path) -> None:
    from onnxruntime.quantization import quantize_static  # type: ignore[import-untyped, unused-ignore]

    class Pictures:
        def __init__(self) -> None:
            self._paths = iter(IMAGES)

        def get_next(self) -> dict[str, Array] | None:
            if (picture := next(self._paths, None)) is None:
                return None
            pixels = np.asarray(cv2.imdecode(np.fromfile(picture, np.uint8), cv2.IMREAD_COLOR))
            return {"blob0": cv2.dnn.blobFromImage(pixels, 1 / 255, (SIZE, SIZE), swapRB=True)}

    quantize_static(path, path.with_name("qdq.onnx"), Pictures(), per_channel=True)


def rows(contenders: dict[str, Callable[[], None]]) -> Iterator[list[str]]:
    """They take turns; the best round counts. The first contender is the peer."""
    best = {name: np.full(2, np.inf) for name in contenders}
    for _ in range(ROUNDS):
        for name, call in contenders.items():
            start = np.array([time.perf_counter(), time.process_time()])
            call()
            best[name] = np.minimum(best[name], np.array([time.perf_counter(), time.process_time()]) - start)
    peer = next(iter(best.values()))
    for name, times in best.items():
        yield [name, *(f"{value:.2f}" for value in (*times, *times / peer))]


def main() -> None:
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        write_mobilenet(path := Path(folder) / "mobilenet.onnx")
        contenders: dict[str, Callable[[], None]] = {
            "onnxruntime, min-max": partial(with_onnxruntime, path),
            "Ruyi, min-max": partial(with_ruyi, path, "minmax"),
            "Ruyi, percentile": partial(with_ruyi, path, "percentile"),
        }
        print_table(("Quantizer", "Wall (s)", "CPU (s)", "Wall ratio", "CPU ratio"), rows(contenders))


if __name__ == "__main__":
    main()
