"""What the commands go on to do with a file that was accepted. A damaged one must not break that either."""

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import ruyi
from ruyi.engine.analysis.pairing.pairing import pair_graphs
from ruyi.engine.formats.annotations import read_annotations
from ruyi.engine.formats.annotations.classes import read_classes
from ruyi.engine.formats.dumps import is_dump, parts_of, read_dump, sample_folders
from ruyi.engine.formats.dumps.toolchains.ranges import qualcomm_ranges, ranges_near, rknn_ranges
from ruyi.engine.formats.edgetpu import Addresses, link, read_packages
from ruyi.engine.formats.edgetpu.buffers import untile
from ruyi.engine.formats.edgetpu.export import describe_executable
from ruyi.engine.formats.inputs import open_samples
from ruyi.engine.formats.inputs.samples import Sample
from ruyi.engine.formats.load import load_model
from ruyi.engine.formats.nnie import tables
from ruyi.engine.formats.nnie.values import count_values, read_values
from ruyi.engine.graph import GraphBuilder, Model
from ruyi.engine.graph.cost import graph_cost
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.interpreter.arena import tflm_plan
from ruyi.engine.mapper.micro import check_micro
from ruyi.engine.mapper.nnie.configured import map_config
from ruyi.engine.mapper.pipeline import check_model, map_model
from ruyi.engine.mapper.target import Target, load_target
from ruyi.engine.support.errors import Problem, RuyiError
from tools.fuzz.seeds import INPUT_SHAPE

_LARGEST_RUN = 2**22
_LARGEST_MAPPING = 2**14


@cache
def _targets() -> list[Target]:
    return [load_target(name) for name in ("tflite-int8", "hi3559a", "edgetpu")]


def use_model(path: Path) -> None:
    """As `info`, `profile`, `compare`, `run` and `map` do. Kernels do not check bounds, so running matters."""
    model = load_model(path)
    for target in _targets():
        with suppress(RuyiError):
            check_model(model, target)
    if model.format == "tflite":
        with suppress(RuyiError):
            check_micro(model)
            tflm_plan(model)
    graph_cost(model.graph)
    pair_graphs(model.graph, model.graph)
    size = sum(tensor.size for tensor in model.graph.tensors)
    if size <= _LARGEST_MAPPING and model.inputs and not model.is_quantized:
        _map(model, path.with_name("samples.npz"))
    interpreter = Interpreter(model)
    if size <= _LARGEST_RUN:
        interpreter.run(*(np.ones(tensor.source_shape, tensor.dtype) for tensor in model.inputs))


def _map(model: Model, samples: Path) -> None:
    arrays: dict[str, Any] = {tensor.name: np.ones((1, *tensor.source_shape), np.float32) for tensor in model.inputs}
    np.savez(samples, **arrays)
    for target in _targets()[:2]:
        with suppress(RuyiError):
            map_model(model, target, open_samples(samples, [model]))


def use_nnie_project(path: Path) -> None:
    map_config(path.with_name("net.cfg"))


def use_edgetpu(path: Path) -> None:
    for package in read_packages(load_model(path)):
        for executable in package.executables:
            buffers = {field.buffer: 2**40 for chunk in executable.chunks for field in chunk.fields}
            describe_executable(executable, link(executable, Addresses.by_buffer(buffers)))
            for layer in executable.outputs:
                with suppress(RuyiError):
                    untile(layer, bytes(min(layer.size_bytes, _LARGEST_RUN)))


def use_dump(path: Path) -> None:
    for blob in read_dump(path.parent).trace.values():
        np.asarray(blob.real)


def use_dump_file(path: Path) -> None:
    dump = path if is_dump(path) else path.parent
    for blob in read_dump(sample_folders(parts_of(dump).simulation)[0]).trace.values():
        np.asarray(blob.real)


def use_ranges(path: Path) -> None:
    read = rknn_ranges if path.suffix == ".cfg" else qualcomm_ranges
    problems: list[Problem] = []
    for ranges in ranges_near([path.parent], (path.name,), read, problems).values():
        ranges[0].holds(np.zeros(1, np.float32))
    if problems:
        raise RuyiError.from_problems("its ranges cannot be read", problems, path)


def use_values(path: Path) -> None:
    """The quick count stands in for the parser when a dump is opened, so they must agree."""
    if (count := count_values(path)) != read_values(path).size:
        raise AssertionError(f"the quick count is {count}, and the parser's is another")


def use_samples(path: Path, shape: tuple[int, ...] = INPUT_SHAPE) -> None:
    builder = GraphBuilder()
    model = Model((builder.build([builder.input("x", shape)]),), "tflite")
    for stimulus in open_samples(path, [model]).readable([], ""):
        stimulus.inputs(model)


def use_recording(path: Path) -> None:
    use_samples(path, (1, 4, 2))


def use_sound(path: Path) -> None:
    for shape in ((1, 100), (1, 49, 40)):
        use_samples(path, shape)


def use_data_set(path: Path) -> None:
    if any(mark in path.read_bytes() for mark in (b"/", b"\\", b"..", b"~")):
        raise RuyiError("it may name a folder outside the case", "", path)
    (path.parent / "a.txt").write_text("0 0.5 0.5 0.2 0.2 0.4 0.4 0.6 0.6\n", "utf-8")
    use_samples(path)
    read_annotations(path)


def use_classes(path: Path) -> None:
    read_classes(path, [Sample(name, path.with_name(name)) for name in ("a.png", "b.png")], ("stop", "yield"))


def use_table(path: Path) -> None:
    with suppress(RuyiError):
        tables.read_channel_means(path, 10)
    with suppress(RuyiError):
        tables.read_sequences(path, 2, 5)
    with suppress(RuyiError):
        tables.read_tensor_list(path, (5,))
    tables.read_boxes(path, 2)


def use_probe_log(path: Path) -> None:
    ruyi.compare(path.with_name("gesture.tflite"), path)
