"""One layer as a model of its own, with the values that it read and wrote: what a bug report needs."""

import zipfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ruyi.engine.formats.save import save_model
from ruyi.engine.graph import OMITTED, Array, Graph, Model, Tensor
from ruyi.engine.graph.layers import Layer
from ruyi.engine.interpreter import Trace
from ruyi.engine.interpreter.calls import called_graphs
from ruyi.engine.mapper.rewriter import NOTHING, Rewriter, rewrite
from ruyi.engine.mapper.tflite import lower_convolutions as convolutions
from ruyi.engine.mapper.tflite import lower_windows as windows
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import atomic_writer


@dataclass(frozen=True, eq=False)
class Extract:
    """Arrays are stored values by tensor name, in the extracted model's layout."""

    model: Model
    inputs: dict[str, Array]
    outputs: dict[str, Array]


def extract_layer(model: Model, layer: Layer, trace: Trace) -> Extract:
    """The nodes that are folded into the layer come with it, and those that unpack its weights."""
    graph = model.graph
    if model.format == "rwk":
        cause = "TFLite has no form for the NNIE's arithmetic"
        raise RuyiError(
            cause, "Export the layer's blobs, or open the float model alone and export its layer.", model.path
        )
    nodes = [graph.nodes[index] for index in _with_unpacking(graph, layer)]
    used = list(dict.fromkeys(t for n in nodes for t in (*n.inputs, *n.outputs, *n.intermediates) if t != OMITTED))
    if not layer.outputs or any(graph.tensors[tensor].storage == "RESOURCE" for tensor in used):
        cause = f"{layer.op} '{layer.name}' works on the model's variables, so it cannot run alone"
        raise RuyiError(cause, "Choose a layer that computes a tensor.", model.path)
    if missing := [tensor for tensor in layer.inputs if tensor not in trace]:
        cause = f"the run holds no value for '{graph.tensors[missing[0]].name}', which the layer reads"
        raise RuyiError(cause, "Run a sample through the model first.", model.path)
    places = {tensor: place for place, tensor in enumerate(used)} | {OMITTED: OMITTED}
    tensors = _standalone(graph, used, trace)

    def moved(indices: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(places[index] for index in indices)

    def values(indices: tuple[int, ...]) -> dict[str, Array]:
        return {tensors[places[index]].name: trace.arrays[index] for index in indices if index in trace}

    nodes = [node.renumbered(places) for node in nodes]
    alone = Graph(tensors, tuple(nodes), moved(layer.inputs), moved(layer.outputs))
    subgraphs = model.graphs[1:] if any(called_graphs(model, node) for node in nodes) else ()
    extract = Extract(Model((alone, *subgraphs), "tflite", model.path), values(layer.inputs), values(layer.outputs))
    return extract if model.format == "tflite" else _signed(replace(extract, model=_spelt_out(extract.model)))


def write_extract(extract: Extract, path: Path) -> list[Path]:
    """The `.tflite` file, and beside it `NAME_inputs.npz` and `NAME_outputs.npz`."""
    save_model(extract.model, path)
    written = [path]
    for role, arrays in (("inputs", extract.inputs), ("outputs", extract.outputs)):
        written.append(path.with_name(f"{path.stem}_{role}.npz"))
        # Not `np.savez`, which takes a tensor called `file` for its own argument.
        with atomic_writer(written[-1]) as stream, zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, array in arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                    np.save(entry, array, allow_pickle=False)
    return written


def _spelt_out(model: Model) -> Model:
    """What Caffe and ONNX can say in one layer and TFLite cannot, such as uneven padding, takes further ops."""
    for rules in (
        (convolutions.with_bias,),
        (convolutions.cropped_transposed, windows.padded_convolution, windows.padded_pool),
        (convolutions.ungrouped,),
    ):
        model = rewrite(model, NOTHING, *rules)
    graph = Rewriter(model)
    for node in graph:
        source = graph.tensors[node.inputs[0]]
        rule = windows.padded_pool if node.op == "MAX_POOL_2D" else windows.padded_convolution
        known = len(graph.tensors)
        if source.quantization is None or not rule(graph, node):
            graph.emit(node)
        # The rules pad in float. Here the padded tensor and a maximum's filler must be codes like the input's.
        for index, added in enumerate(graph.tensors[known:], known):
            if added.dtype.kind == "f":
                lowest = None if added.data is None else np.full(1, np.iinfo(source.dtype).min, source.dtype)
                graph.tensors[index] = replace(added, dtype=source.dtype, quantization=source.quantization, data=lowest)
    return graph.finish()


def _signed(extract: Extract) -> Extract:
    """ONNX mixes uint8 values with int8 weights, which LiteRT would misread. The same values as int8 are exact."""
    graph = extract.model.graph
    if not {"int8", "uint8"} <= {tensor.dtype.name for tensor in graph.tensors if tensor.quantization}:
        return extract
    tensors, arrays = list(graph.tensors), extract.inputs | extract.outputs
    for index, tensor in enumerate(tensors):
        if tensor.quantization and tensor.dtype == np.uint8:
            codes = replace(tensor.quantization, zero_points=tensor.quantization.zero_points - 128)
            data = None if tensor.data is None else _less_128(tensor.data)
            tensors[index] = replace(tensor, dtype=np.dtype(np.int8), quantization=codes, data=data)
            if tensor.name in arrays:
                arrays[tensor.name] = _less_128(arrays[tensor.name])
    inputs, outputs = ({name: arrays[name] for name in names} for names in (extract.inputs, extract.outputs))
    return Extract(extract.model.with_graph(replace(graph, tensors=tuple(tensors))), inputs, outputs)


def _less_128(codes: Array) -> Array:
    return np.asarray(codes.astype(np.int16) - 128, np.int8)


def _with_unpacking(graph: Graph, layer: Layer) -> list[int]:
    nodes, waiting = set(layer.nodes), list(layer.weights)
    while waiting:
        if (node := graph.producers.get(waiting.pop())) is not None and node not in nodes:
            nodes.add(node)
            waiting.extend(graph.nodes[node].inputs)
    return sorted(nodes)


def _standalone(graph: Graph, used: list[int], trace: Trace) -> tuple[Tensor, ...]:
    """With the shapes of this run, and names that are unique and safe as entries of an archive."""
    tensors: dict[str, Tensor] = {}
    for index in used:
        tensor = graph.tensors[index]
        name = tensor.name.replace("\\", "/").replace("..", "_").replace("\0", "").lstrip("/") or "tensor"
        while name in tensors:
            name += f"_{index}"
        shape = trace.arrays[index].shape if index in trace and tensor.data is None else tensor.shape
        tensors[name] = replace(tensor, name=name, shape=shape, source_axes=None, aliases=(), origin=None)
    return tuple(tensors.values())
