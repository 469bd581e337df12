"""What `log_level` asks for. It has a folder of its own, so that the vendor's files of these names are safe."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ruyi.engine.formats.dumps import write_dump
from ruyi.engine.formats.dumps.writer import unique_name
from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.formats.nnie.dot import DOT_NAME, DotLayer, write_dot
from ruyi.engine.formats.nnie.naming import filed_blobs, frame_shape
from ruyi.engine.formats.nnie.values import write_values
from ruyi.engine.formats.package import deployment_of
from ruyi.engine.graph import NCHW, Array, Graph, Model, Shape, Tensor, format_shape
from ruyi.engine.graph.layers import Layer, layers_of
from ruyi.engine.graph.logarithmic import LogQuantization
from ruyi.engine.graph.traits import WEIGHTED
from ruyi.engine.interpreter import Interpreter, Trace
from ruyi.engine.mapper.nnie.placement import nodes_of
from ruyi.engine.mapper.nnie.quantize import input_codes
from ruyi.engine.mapper.nnie.segment import NNIE
from ruyi.engine.ops.resolver import AllOpsResolver, MutableOpResolver
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.files import write_text

LOG = "nnie_log"
"""Its key in a freshly mapped model's extras."""

_VENDOR_TYPES = {"CONV_2D": 0, "MAX_POOL_2D": 3, "ADD": 27, "SPLIT_V": 35, "CONCATENATION": 37}


@dataclass(frozen=True, eq=False)
class MappingLog:
    level: int
    optimized: Model
    samples: SampleSet
    problems: tuple[Problem, ...]
    resolver: MutableOpResolver | None


def write_logs(model: Model, log: MappingLog, package: Path) -> None:
    folder = package.with_name(f"{package.stem}_log")
    write_text(folder / "mapper.log", "".join(f"{line}\n" for line in _lines(model, log)))
    names = _file_names(model.graph, {})
    if log.level >= 2:
        write_net_tree(model, folder)
    if log.level >= 3:
        trace = _last_sample(model, log)
        write_dump(trace, folder / "mapper_quant", "nnie")
        for layer in layers_of(model.graph).layers:
            _write_inputs(trace, layer, folder / "mapper_quant", names[layer.index])
            _write_parameters(model.graph, log.optimized.graph, layer, folder, names[layer.index])


def write_net_tree(model: Model, folder: Path, *, as_filed: bool = False) -> None:
    """A mapped model's `cnn_net_tree.dot`. A layer's id is its position in its segment.

    With `as_filed`, merged layers bear the name under which a dump of the source has their result.
    """
    filed = {blob.first: blob.layer for blob in filed_blobs(model.graph)} if as_filed else {}
    write_dot(folder / DOT_NAME, list(_dot_layers(model, _file_names(model.graph, filed))))


def _file_names(graph: Graph, filed: Mapping[int | None, str]) -> dict[int, str]:
    taken: set[str] = set()
    return {
        layer.index: unique_name(filed.get(layer.index, layer.name), "", taken) for layer in layers_of(graph).layers
    }


def _lines(model: Model, log: MappingLog) -> Iterator[str]:
    graph, segments = model.graph, deployment_of(model).segments
    yield f"Checked {log.optimized.name} for {model.notes.get('target', 'NNIE')}."
    yield from (f"{problem.severity}: {problem}" for problem in log.problems)
    yield f"Optimized to {len(layers_of(graph).layers)} layers."
    yield f"Calibrated on {len(log.samples)} samples."
    yield f"Quantized, in {len(segments)} segments."
    for number, segment in enumerate(segments if log.level >= 1 else ()):
        yield f"Segment {number} ({segment.device}): {', '.join(segment.layers)}"
        for side, ports in (("input", segment.inputs), ("boxes", segment.boxes), ("output", segment.outputs)):
            for port in ports:
                shape = format_shape((port.count, port.channels, port.height, port.width))
                yield f"  {side} {port.name}: {port.type} {shape}"
    for tensor in graph.tensors if log.level >= 2 else ():
        if isinstance(tensor.quantization, LogQuantization):
            yield f"{tensor.name}: {tensor.quantization.describe()}"


def _planes(graph: Graph, tensors: tuple[int, ...]) -> Shape:
    shape = frame_shape(graph, graph.tensors[tensors[0]]) if tensors else ()
    return (*shape, 1, 1, 1)[: max(len(shape), 3)]


def _dot_layers(model: Model, names: dict[int, str]) -> Iterator[DotLayer]:
    graph, layers = model.graph, layers_of(model.graph)
    for number, segment in enumerate(part for part in deployment_of(model).segments if part.device == NNIE):
        for position, layer in enumerate(dict.fromkeys(layers.of_node[node] for node in segment.nodes)):
            formats = [graph.tensors[tensor].quantization for tensor in input_codes(graph, layer)]
            codes = [found for found in formats if isinstance(found, LogQuantization)]
            yield DotLayer(
                name=names[layer.index],
                segment=number,
                id=position,
                type=_VENDOR_TYPES.get(layer.op, -1),
                type_name=layer.op,
                input_shape=_planes(graph, layer.inputs),
                output_shape=_planes(graph, layer.outputs),
                bit_mode=codes[0].bits // 16 if codes else 2,
                deltas=tuple(found.delta for found in codes),
                sources=tuple(names[layers.of_tensor[t].index] for t in layer.inputs if t in layers.of_tensor),
            )


def _last_sample(model: Model, log: MappingLog) -> Trace:
    """Like the vendor's dumps, these are of the last sample. They end where a layer has no code."""
    resolver = log.resolver or AllOpsResolver()
    nodes = model.graph.nodes
    stop = next((index for index, node in enumerate(nodes) if resolver.find(node.op) is None), len(nodes))
    runnable = model.with_graph(replace(model.graph, nodes=nodes[:stop], outputs=()))
    last = next(log.samples.subset(reversed(range(len(log.samples)))).readable([], ""))
    return Trace(model.graph, Interpreter(runnable, resolver=resolver).run(*last.inputs(model)).arrays)


def _planar(tensor: Tensor, array: Array) -> Array:
    return array.transpose(NCHW) if tensor.source_axes is None and array.ndim == 4 else tensor.to_source(array)


def _write_inputs(trace: Trace, layer: Layer, folder: Path, name: str) -> None:
    graph = trace.graph
    for slot, tensor in enumerate(input_codes(graph, layer)):
        if tensor in trace.arrays:
            # The vendor's names carry the shape of the layer's output.
            stem = f"{name}_input{slot}_{'_'.join(map(str, _planes(graph, layer.outputs)))}"
            blob = trace[tensor]
            write_values(folder / f"{stem}_quant.nonlinear.hex", _planar(blob.tensor, blob.array))
            write_values(folder / f"{stem}_anti_quant.float", _planar(blob.tensor, blob.values))


def _write_parameters(graph: Graph, optimized: Graph, layer: Layer, folder: Path, name: str) -> None:
    node = next((node for node in nodes_of(graph, layer) if node.op in WEIGHTED), None)
    if node is None:
        return
    slots = WEIGHTED[node.op]
    for blob, (role, decoded) in enumerate((("weight", node.inputs[slots.weights]), ("bias", slots.bias_of(node)))):
        if decoded not in graph.constants or decoded not in graph.producers:
            continue
        codes = graph.tensors[graph.nodes[graph.producers[decoded]].inputs[0]]
        floats = optimized.tensors[optimized.names[codes.name.rpartition("/codes")[0]]].data
        if codes.data is not None and floats is not None:
            write_values(folder / "mapper_quant" / f"{name}_{role}.hex", _planar(codes, codes.data))
            write_values(folder / "mapper_param" / f"{name}_blob{blob}_{role}.float", _planar(codes, floats))
            if role == "weight":
                values = _planar(codes, codes.to_real(codes.data))
                write_values(folder / "mapper_quant" / f"{name}_weight-anti.float", values)
