"""Each kind of broken model, in each format that can have it.

As a program, it gives them all to the commands under a memory cap, which the test process could not lift again.
"""

import json
import sys
from dataclasses import asdict, replace
from pathlib import Path
from unittest import mock

import numpy as np
import onnx
from onnx import helper

from ruyi.engine.formats.package import read_package, write_package
from ruyi.engine.formats.tflite import serialize_tflite
from ruyi.engine.graph import GraphBuilder, Model
from tests.helpers.caffe import layer_text, write_net
from tests.helpers.commands import ruyi
from tests.helpers.onnx_models import node, write_model

COMMANDS = ("info", "run", "map")
_CAP = 4 * 10**9
_DEPTH = 100_000
_SHAPE, _HUGE = (1, 3, 8, 8), (1, 3, 10**6, 10**6)
_CONV = layer_text("Convolution", "convolution_param { num_output: 4 kernel_size: 3 bias_term: false }")
_WEIGHTS = np.ones((4, 3, 3, 3), np.float32)
_FORMATS = ("tflite", "cc", "onnx", "prototxt", "caffemodel", "rwk")
_REPLACED = {
    "empty": b"",
    "lfs": b"version https://git-lfs.github.com/spec/v1\noid sha256:0123\nsize 4096\n",
    "html": b"\n\n<!DOCTYPE html>\n<html><body>Sign in</body></html>",
}
_FROM_GRAPHS = ("tflite", "cc", "rwk")

CAUSES = {
    **{f"empty.{suffix}": "empty" for suffix in _FORMATS},
    **{f"lfs.{suffix}": "Git LFS" for suffix in _FORMATS},
    **{f"html.{suffix}": "web page" for suffix in _FORMATS},
    **{f"cut.{suffix}": "cut|never closed" for suffix in _FORMATS},
    **{f"cycle.{suffix}": "cycle" for suffix in (*_FROM_GRAPHS, "onnx")},
    "cycle.prototxt": "'later'",
    **{f"index.{suffix}": "tensor 999" for suffix in _FROM_GRAPHS},
    "index.onnx": "axis 9",
    "index.prototxt": "axis 9",
    **{f"terabytes.{suffix}": "claims" for suffix in _FORMATS if suffix != "caffemodel"},
    "terabytes_in_a_blob.caffemodel": "claims",
    "terabytes_of_weights.onnx": "claims",
    "terabytes_of_weights.prototxt": "claims",
    "gigabytes_of_sparse_weights.onnx": "sparse",
    "nested.prototxt": "deep",
    "nested.onnx": "deep",
    "functions_that_double.onnx": "expand to more than",
    "gigabytes_of_folded_constants.onnx": "computed constants",
    "unclosed_quotes.cc": "no array",
    "blank_lines.cfg": "not a mapper configuration",
    "nested.cc": "no .*array|not a",
    "nested.caffemodel": "not a valid",
    "outside.onnx": "outside its folder",
    "outside_by_full_path.onnx": "outside its folder",
}
"""The file's name, and a pattern that the message must hold."""

BROWSABLE = ("cycle.prototxt", "index.prototxt", "terabytes_of_weights.prototxt")
"""A prototxt with faulty layers still opens, so that it can be mended. `info` lists them as errors."""


def _field(number, payload_length):
    """The start of a protobuf field that holds a message."""
    head = bytearray()
    for value in (number << 3 | 2, payload_length):
        while value > 127:
            head.append(value & 127 | 128)
            value >>= 7
        head.append(value)
    return bytes(head)


def _nested(*numbers):
    """Messages inside each other, from the outermost field number to the innermost."""
    heads, length = [], 0
    for number in reversed(numbers):
        heads.append(_field(number, length))
        length += len(heads[-1])
    return b"".join(reversed(heads))


def _c_array(data):
    return f"unsigned char model[] = {{{', '.join(map(hex, data))}}};\n".encode()


def _broken_graphs(graph):
    first, *others = graph.nodes
    tensors = list(graph.tensors)
    tensors[first.outputs[0]] = replace(tensors[first.outputs[0]], shape=_HUGE)
    return {
        "cycle": replace(graph, nodes=(replace(first, inputs=(graph.outputs[0], *first.inputs[1:])), *others)),
        "index": replace(graph, nodes=(replace(first, inputs=(999, *first.inputs[1:])), *others)),
        "terabytes": replace(graph, tensors=tuple(tensors)),
    }


def _write_flatbuffers(folder):
    builder = GraphBuilder()
    x, y, z = builder.input("x", _SHAPE), builder.tensor("y", _SHAPE), builder.tensor("z", _SHAPE)
    builder.node("RELU", [x], [y])
    builder.node("TANH", [y], [z])
    graph = builder.build([z])
    for kind, broken in {"net": graph, **_broken_graphs(graph)}.items():
        with mock.patch("ruyi.engine.formats.tflite.writer.validate", lambda model: model):
            data = serialize_tflite(Model((broken,), "tflite"))
        (folder / f"{kind}.tflite").write_bytes(data)
        (folder / f"{kind}.cc").write_bytes(_c_array(data))
    (folder / "nested.cc").write_text("unsigned char model[] = " + "{" * _DEPTH + "}" * _DEPTH + ";", "utf-8")
    (folder / "unclosed_quotes.cc").write_text('"\\' * _DEPTH + "x", "utf-8")
    arguments = ("--calibration", folder / "x.npy", "--target", "hi3559a", "-o", folder / "net.rwk")
    assert ruyi("map", folder / "net.prototxt", *arguments).status == 0
    package = read_package(folder / "net.rwk")
    for kind, broken in _broken_graphs(package.graph).items():
        write_package(package.with_graph(broken), folder / f"{kind}.rwk")


def _write_caffe(folder):
    write_net(folder, {"data": _SHAPE}, _CONV, {"it": [_WEIGHTS]})
    text = (folder / "net.prototxt").read_text("utf-8")
    cycle = layer_text("ReLU", bottoms=["later"], name="early") + layer_text("ReLU", bottoms=["early"], name="later")
    for kind, broken in {
        "cycle": text + cycle,
        "index": text + layer_text("Softmax", "softmax_param { axis: 9 }", ["it"], name="prob"),
        "terabytes": text.replace("dim: 8", "dim: 1000000"),
        "terabytes_of_weights": text.replace("num_output: 4", "num_output: 100000000000"),
        "nested": text + "a { " * _DEPTH + "}" * _DEPTH,
    }.items():
        (folder / f"{kind}.prototxt").write_text(broken, "utf-8")
    for kind in ("cycle", "index"):
        (folder / f"{kind}.caffemodel").write_bytes((folder / "net.caffemodel").read_bytes())
    million = b"\xc0\x84\x3d"
    blob = _field(7, 8) + _field(1, 6) + 2 * million + _field(5, 4) + bytes(4)
    layer = _field(1, 2) + b"it" + _field(7, len(blob)) + blob
    (folder / "terabytes_in_a_blob.caffemodel").write_bytes(_field(100, len(layer)) + layer)
    (folder / "nested.caffemodel").write_bytes(_nested(100, *[7] * _DEPTH))


def _write_onnx(folder):
    def write(name, nodes, shape=_SHAPE):
        return write_model(folder / f"{name}.onnx", nodes, {"x": shape}, {"w": _WEIGHTS})

    conv = [node("Conv", "x,w", "y")]
    write("cycle", [node("Add", "x,z", "y"), node("Relu", "y", "z")])
    write("index", [node("Softmax", "x", "y", axis=9)])
    write("terabytes", conv, _HUGE)
    (folder / "nested.onnx").write_bytes(_nested(7, *[1, 5, 6] * _DEPTH))
    sound = write("net", conv)

    model = onnx.load(sound)
    model.graph.initializer[0].dims[:] = _HUGE
    onnx.save(model, folder / "terabytes_of_weights.onnx")

    model = onnx.load(sound)
    for number in range(8):
        values = helper.make_tensor(f"sparse{number}", onnx.TensorProto.FLOAT, [1], [1])
        indices = helper.make_tensor("", onnx.TensorProto.INT64, [1], [0])
        model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [2**29]))
    onnx.save(model, folder / "gigabytes_of_sparse_weights.onnx")

    model = onnx.load(write("functions_that_double", [node("f0", "x", "y", domain="ours")]))
    model.opset_import.append(helper.make_opsetid("ours", 1))
    for depth in range(40):
        calls = [node(f"f{depth + 1}", *ends, domain="ours") for ends in ("ab", "bc")]
        model.functions.append(helper.make_function("ours", f"f{depth}", ["a"], ["c"], calls, model.opset_import))
    onnx.save(model, folder / "functions_that_double.onnx")

    filled = [node("Expand", "one,size", f"c{number}") for number in range(200)]
    total = node("Sum", ",".join(["x", *(made.output[0] for made in filled)]), "y")
    constants = {"one": np.ones(1, bool), "size": np.array([2**26])}
    write_model(folder / "gigabytes_of_folded_constants.onnx", [*filled, total], {"x": (1,)}, constants)

    elsewhere = folder.parent / "weights.bin"
    elsewhere.write_bytes(_WEIGHTS.tobytes())
    for name, location in {"outside": "../weights.bin", "outside_by_full_path": str(elsewhere)}.items():
        model = onnx.load(sound)
        onnx.external_data_helper.set_external_data(model.graph.initializer[0], location)
        model.graph.initializer[0].ClearField("raw_data")
        (folder / f"{name}.onnx").write_bytes(model.SerializeToString())


def write_broken_files(folder):
    """Beside them, a sound `net` in each format, and its input `x.npy`."""
    folder.mkdir()
    np.save(folder / "x.npy", np.random.default_rng(0).random(_SHAPE, np.float32))
    (folder / "blank_lines.cfg").write_text("\n" * 3 * _DEPTH + "x", "utf-8")
    _write_caffe(folder)
    _write_onnx(folder)
    _write_flatbuffers(folder)
    for suffix in _FORMATS:
        sound = (folder / f"net.{suffix}").read_bytes()
        for kind, data in {**_REPLACED, "cut": sound[: len(sound) * 2 // 3]}.items():
            (folder / f"{kind}.{suffix}").write_bytes(data)


def _give(command, path):
    folder, mapped = path.parent, path.with_name("mapped.tflite")
    model = [folder / "net.prototxt", "--weights", path] if path.suffix == ".caffemodel" else [path]
    options = {"run": ["--input", folder / "x.npy"], "map": ["--calibration", folder / "x.npy", "-o", mapped]}
    return asdict(ruyi(command, *model, *options.get(command, ()), "--json"))


if __name__ == "__main__":
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (_CAP, _CAP))
    models = Path(sys.argv[1])
    write_broken_files(models)
    names = [*CAUSES, *(f"net.{suffix}" for suffix in _FORMATS)]
    print(json.dumps({name: {command: _give(command, models / name) for command in COMMANDS} for name in names}))
