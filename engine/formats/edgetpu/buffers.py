"""Between tensors and the bytes that cross the bus: outputs come tile by tile, and signed values have a flipped bit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ruyi.engine.formats.edgetpu.package import STATE_SUFFIX, DeviceLayer, Package
from ruyi.engine.graph import Array, Model, Tensor, format_shape
from ruyi.engine.interpreter import Interpreter, Trace
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_bytes

_PAGE = 4096


def find_layer(layers: Sequence[DeviceLayer], key: str, path: Path | None = None) -> DeviceLayer:
    """By name, or by position; where there is only one, the key may be empty."""
    by_position = {str(position): layer for position, layer in enumerate(layers)}
    known = by_position | {layer.name: layer for layer in layers} | ({"": layers[0]} if len(layers) == 1 else {})
    if key not in known:
        choices = ", ".join(f"{position} or '{layer.name}'" for position, layer in by_position.items())
        cause = f"the executable has no layer '{key}'" if key else "a layer's name is missing"
        raise RuyiError(cause, f"Put one of these before an equals sign: {choices}.", path)
    return known[key]


def source_indices(layer: DeviceLayer) -> Array:
    """For each element of the tensor, its position among the elements of the device's buffer."""
    try:
        indices = _sliced(layer) if layer.slices else _tiled(layer)
        if indices.min() >= 0 and indices.max() < layer.size_bytes // layer.data_type.dtype.itemsize:
            return indices
    except IndexError:
        pass
    cause = f"the layout of '{layer.name}' leads outside its {layer.size_bytes:,} bytes"
    raise RuyiError(cause, "The package is damaged: compile the model again.")


def _tiled(layer: DeviceLayer) -> Array:
    rows, columns, depth = layer.yxz
    if (tiling := layer.tiling) is None or rows == columns == 1:
        return np.arange(layer.elements).reshape(layer.yxz)
    y, x = np.ogrid[:rows, :columns]
    if (tiles := tiling.tile_of_y[y] + tiling.tile_of_x[x]).min() < 0:
        raise IndexError
    starts = tiling.tile_start[tiles] + tiling.row[y] * tiling.row_size[x] + tiling.column[x]
    return np.asarray(starts[..., None] + np.arange(depth))


def _sliced(layer: DeviceLayer) -> Array:
    indices = np.full(layer.shape, -1)
    for part in layer.slices:
        spans = zip(part.ranges, layer.ranges, strict=True)
        block = indices[tuple(slice(first - base, last - base + 1) for (first, last), (base, _) in spans)]
        steps = np.tensordot(part.strides, np.indices(block.shape), 1)
        block[...] = part.offset // layer.data_type.dtype.itemsize + steps
    return indices


def _flip(layer: DeviceLayer, values: Array) -> Array:
    return values ^ np.iinfo(values.dtype).min if layer.data_type.flipped else values


def untile(layer: DeviceLayer, raw: bytes) -> Array:
    """A device's output as an array, with batch items and executions on its first axis."""
    if not raw or len(raw) % layer.size_bytes:
        cause = f"{len(raw):,} bytes were given for '{layer.name}', which the device sends as {layer.size_bytes:,}"
        raise RuyiError(cause, "Capture the whole buffer, with its padding, before any relayout.")
    dtype = layer.data_type.dtype
    items = np.frombuffer(raw, np.uint8).reshape(-1, layer.size_bytes)
    elements = np.ascontiguousarray(items[:, : layer.size_bytes - layer.size_bytes % dtype.itemsize]).view(dtype)
    return _flip(layer, elements[:, source_indices(layer)])


def prepare_input(layer: DeviceLayer, values: Array) -> bytes:
    """Stored values as the device takes them, one padded block for each batch item and execution."""
    dtype = layer.data_type.dtype
    if values.dtype != dtype or not values.size or values.size % layer.elements:
        given, wanted = f"{format_shape(values.shape)} {values.dtype}", f"{format_shape(layer.shape)} {dtype}"
        raise RuyiError(f"input '{layer.name}' is {wanted}, but got {given}", "Give it quantized values of that type.")
    dense = np.ascontiguousarray(_flip(layer, values)).reshape(-1, layer.elements).view(np.uint8)
    if layer.size_bytes - dense.shape[1] > _PAGE:
        cause = f"input '{layer.name}' claims {layer.size_bytes:,} bytes for {dense.shape[1]:,} of values"
        raise RuyiError(cause, "The package is damaged: compile the model again.")
    return np.pad(dense, ((0, 0), (0, layer.size_bytes - dense.shape[1]))).tobytes()


def tensor_of(model: Model, package: Package, layer: DeviceLayer) -> int:
    """The model's tensor for a layer: by position, or for recurrent state the input that it goes back into."""
    executable, node = package.main, model.graph.nodes[package.node]
    by_name = {given.name + STATE_SUFFIX: given for given in executable.inputs}
    layer = by_name.get(layer.name, layer)
    layers, tensors = (
        (executable.inputs, node.inputs) if layer in executable.inputs else (executable.outputs, node.outputs)
    )
    position = layers.index(layer)
    if (
        position >= len(tensors)
        or tensors[position] < 0
        or model.graph.tensors[tensors[position]].size % layer.elements
    ):
        cause = f"the Edge TPU package's layer '{layer.name}' fits no tensor of its op"
        raise RuyiError(cause, "The file is damaged: compile the model again.", model.path)
    return tensors[position]


def device_inputs(model: Model, package: Package, inputs: Sequence[Array]) -> dict[str, bytes]:
    """Layer name -> its bytes, for these inputs of the model. The CPU ops in front of the compiled one are run."""
    graph = model.graph
    wanted = tuple(tensor_of(model, package, layer) for layer in package.main.inputs)
    computed = tuple(tensor for tensor in wanted if not graph.tensors[tensor].is_variable)
    front = model.with_graph(replace(graph, nodes=graph.nodes[: package.node], outputs=computed))
    trace = Interpreter(front, "litert").run(*inputs)
    return {
        layer.name: prepare_input(layer, trace.arrays[index] if index in trace else _at_rest(graph.tensors[index]))
        for layer, index in zip(package.main.inputs, wanted, strict=True)
    }


def _at_rest(state: Tensor) -> Array:
    return state.from_real(np.zeros(state.shape, np.float32))


def captured_trace(model: Model, package: Package, captures: Mapping[str, Path]) -> Trace:
    """Raw output buffers from a device, each under its layer's name or position, as a trace of the model."""
    arrays = {}
    for key, path in captures.items():
        layer = find_layer(package.main.outputs, key, model.path)
        index = tensor_of(model, package, layer)
        tensor, raw = model.graph.tensors[index], read_bytes(path)
        items = tensor.size // layer.elements
        # The last request of a batch is filled with dummy items, and drivers map whole pages.
        per_request = package.main.batch_size * layer.execution_count
        least, most = items * layer.size_bytes, -(-items // per_request) * per_request * layer.size_bytes
        if len(raw) not in {least, most, -(-most // _PAGE) * _PAGE}:
            cause = f"it has {len(raw):,} bytes, but the device sends '{layer.name}' as {least:,}"
            raise RuyiError(cause, "Capture the whole buffer, with its padding, before any relayout.", path)
        arrays[index] = _as_tensor(untile(layer, raw[:least]), layer, tensor, model).reshape(tensor.shape)
    return Trace(model.graph, arrays)


def _as_tensor(values: Array, layer: DeviceLayer, tensor: Tensor, model: Model) -> Array:
    if values.dtype == tensor.dtype:
        return values
    # Old classifiers end in a wider type, which the driver narrows.
    if tensor.dtype == np.uint8 and layer.data_type.name == "FIXED_POINT16":
        return np.asarray(np.minimum(values, 255), np.uint8)
    if tensor.dtype == np.uint8 and layer.data_type.name == "SINGLE" and tensor.quantization is not None:
        with np.errstate(all="ignore"):
            codes = np.nan_to_num(values / tensor.quantization.scales[0] + tensor.quantization.zero_point)
        return np.asarray(np.clip(codes, 0, 255), np.uint8)
    cause = f"the device gives '{layer.name}' as {layer.data_type.name}, but the model says {tensor.type_name}"
    raise RuyiError(cause, "The file is damaged: compile the model again.", model.path)
