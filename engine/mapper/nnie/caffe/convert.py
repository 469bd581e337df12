"""Walking the graph, and deciding where the chip's part of it ends."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np

from ruyi.engine.formats.inputs.preprocessing import ImageSlot
from ruyi.engine.formats.nnie.naming import planar_axes
from ruyi.engine.graph import NCHW, OMITTED, Array, Model, Node
from ruyi.engine.graph.traits import JOINING, PADDING, REARRANGING, WEIGHTED
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.mapper.nnie.caffe.layers import ExportedNode, translate
from ruyi.engine.mapper.nnie.caffe.net import Blob, Lacking, Net, shape_text
from ruyi.engine.mapper.nnie.caffe.views import ZERO, View, feature_map, in_common, laid_out
from ruyi.engine.mapper.target import Target
from ruyi.engine.support.errors import RuyiError

_DECODING_WEIGHTS = 32
"""No more than these are a table, such as the bins that YOLOv8's decoding sums with a convolution."""
_ONE_BITS = 0x3F800000
_CHANNELS_FIRST = {3: (2, 0, 1), 4: NCHW}


@dataclass(frozen=True)
class End:
    """A blob, and the tensor whose values it has once that one's axes are in the order `axes`."""

    blob: Blob
    tensor: int
    axes: tuple[int, ...]


@dataclass(frozen=True)
class CpuLayer:
    node: int
    lack: str
    inputs: tuple[End, ...]
    outputs: tuple[End, ...]


@dataclass(frozen=True)
class Converted:
    net: Net
    inputs: tuple[End, ...]
    outputs: tuple[End, ...]
    cpu_layers: tuple[CpuLayer, ...]
    """Custom layers between those of the engine."""
    tail: tuple[int, ...]
    """The nodes that are left out."""
    tail_lack: str


def convert(
    model: Model,
    target: Target,
    *,
    standard: bool,
    pictures: Mapping[int, ImageSlot],
    gains: Mapping[int, Array],
    wide: Collection[str],
) -> Converted:
    """`pictures` and `gains` for their channels go by input tensor. Layers that are named in `wide` get `_hp`."""
    return _Converter(model, target, Net(standard), Interpreter(model), wide).run(pictures, gains)


@dataclass
class _Converter:
    model: Model
    target: Target
    net: Net
    interpreter: Interpreter
    wide: Collection[str]
    views: dict[int, View] = field(default_factory=dict)

    def run(self, pictures: Mapping[int, ImageSlot], gains: Mapping[int, Array]) -> Converted:
        graph, body = self.model.graph, self._body()
        inputs = [self._input(tensor, pictures.get(tensor), gains.get(tensor)) for tensor in graph.inputs]
        cpu_layers, lacks = [], []
        for index, node in enumerate(graph.nodes):
            if graph.is_constant(node) or not self.views.keys() >= set(graph.activation_inputs(node)):
                continue
            self.net.stem = graph.tensors[node.outputs[0]].name
            self.net.wide = any(name in self.wide for name in (node.name, *node.sources))
            try:
                self._translate(index, node)
            except Lacking as lack:
                if index in body:
                    cpu_layers.append(self._on_cpu(index, node, str(lack)))
                else:
                    lacks.append(f"{lack} ('{node.name}')")
        self.net.wide = False
        try:
            ends = [] if lacks else [self._end(tensor) for tensor in graph.outputs]
        except Lacking as lack:
            ends, lacks = [], [str(lack)]
        if lacks:
            ends = [self._required_end(tensor) for tensor in self._heads(body)]
        named = [(graph.tensors[end.tensor].name, end.blob) for end in ends]
        blobs = self.net.finish(named, self.target.settings["limits"]["name_bytes"])
        kept = self._ancestors({graph.producers[end.tensor] for end in ends if end.tensor in graph.producers})
        tail = [index for index, node in enumerate(graph.nodes) if index not in kept and not graph.is_constant(node)]
        return Converted(
            self.net,
            tuple(end for end in inputs if end.blob in self.net.inputs),
            tuple(End(blob, end.tensor, end.axes) for blob, end in zip(blobs, ends, strict=True)),
            tuple(cpu_layers),
            tuple(tail) if lacks else (),
            next(iter(lacks), ""),
        )

    def _body(self) -> set[int]:
        """The nodes up to the last that have learned something. What follows them only decodes."""
        graph = self.model.graph
        return self._ancestors(
            {
                index
                for index, node in enumerate(graph.nodes)
                if node.op in WEIGHTED
                and graph.tensors[node.inputs[WEIGHTED[node.op].weights]].size > _DECODING_WEIGHTS
            }
        )

    def _ancestors(self, nodes: set[int]) -> set[int]:
        graph, found = self.model.graph, set(nodes)
        for index in reversed(range(len(graph.nodes))):
            if index in found:
                found.update(graph.producers[t] for t in graph.nodes[index].inputs if t in graph.producers)
        return found

    def _heads(self, body: set[int]) -> list[int]:
        """On each way back from the outputs, the first feature map that the engine has as a blob."""
        graph, heads, seen, waiting = self.model.graph, [], set(), list(self.model.graph.outputs)[::-1]
        while waiting:
            if (tensor := waiting.pop()) in seen or tensor not in graph.producers or tensor in graph.constants:
                continue
            seen.add(tensor)
            is_map = self._axes(tensor) == NCHW and tensor in self.views and self.views[tensor].is_blob(NCHW)
            if graph.producers[tensor] in body or (is_map and not graph.tensors[tensor].internal):
                heads.append(tensor)
            else:
                waiting += graph.activation_inputs(graph.nodes[graph.producers[tensor]])[::-1]
        if not heads:
            raise RuyiError(f"{self.target.name} can run no part of this model", path=self.model.path)
        return heads

    def _axes(self, tensor: int) -> tuple[int, ...]:
        return planar_axes(self.model.graph, self.model.graph.tensors[tensor])

    def _adopt(self, tensor: int, blob: Blob, axes: tuple[int, ...]) -> End:
        shape = self.model.graph.tensors[tensor].shape
        index = View.of(blob).index.reshape([shape[axis] for axis in axes])
        self.views[tensor] = View((blob,), index.transpose(np.argsort(axes)))
        return End(blob, tensor, axes)

    def _input(self, index: int, picture: ImageSlot | None, gains: Array | None) -> End:
        """With its channels first, as the engine's layers take them, whatever its source has."""
        tensor, axes = self.model.graph.tensors[index], self._axes(index)
        if len(axes) == 3 and self.model.format == "tflite":
            axes = (0, 2, 1)
        shape = tuple(tensor.shape[axis] for axis in axes)
        if picture is not None:
            frame = (picture.channels, picture.height, picture.width)
            in_planes = picture.planar or picture.channels == 1
            axes = tuple(range(len(axes))) if in_planes else _CHANNELS_FIRST[len(axes)]
            shape = (tensor.size // math.prod(frame), *frame)
        if tensor.dtype != np.float32 or not 2 <= len(shape) <= 4 or shape[0] != 1:
            cause = f"the input '{tensor.name}' is {tensor.describe()}, and the chip takes one frame of real values"
            raise RuyiError(cause, "Give it a batch of 1 and up to four axes, with --input-shape.", self.model.path)
        self.net.inputs.append(blob := Blob(tensor.name, shape))
        self.net.stem = tensor.name
        self._adopt(index, blob if gains is None else self.net.scale(blob, gains, np.zeros_like(gains)), axes)
        return End(blob, index, axes)

    def _end(self, tensor: int) -> End:
        view, axes = self.views.get(tensor), self._axes(tensor)
        if view is None:
            raise Lacking("constant output")
        self.net.stem = self.model.graph.tensors[tensor].name
        if axes == NCHW:
            return End(feature_map(self.net, view), tensor, axes)
        index = view.index.transpose(axes)
        return End(
            laid_out(self.net, View(view.blobs, index if index.ndim > 1 else index.reshape(1, -1))), tensor, axes
        )

    def _required_end(self, tensor: int) -> End:
        try:
            return self._end(tensor)
        except Lacking as lack:
            cause = f"NNIE has no {lack}, which '{self.model.graph.tensors[tensor].name}' needs"
            hint = "The chip runs convolutional nets. Change the model there, or cut it before that."
            raise RuyiError(cause, hint, self.model.path) from None

    def _on_cpu(self, index: int, node: Node, lack: str) -> CpuLayer:
        graph, stem = self.model.graph, self.net.stem
        inputs = [self._required_end(tensor) for tensor in graph.activation_inputs(node)]
        shapes = [tuple(graph.tensors[tensor].shape[axis] for axis in self._axes(tensor)) for tensor in node.outputs]
        self.net.stem, self.net.wide = stem, False
        text = f"custom_param {{ {' '.join(map(shape_text, shapes))} }}"
        tops = self.net.add_with_tops("Custom", [end.blob for end in inputs], shapes, text)
        outputs = [self._adopt(tensor, top, self._axes(tensor)) for tensor, top in zip(node.outputs, tops, strict=True)]
        return CpuLayer(index, lack, tuple(inputs), tuple(outputs))

    def _translate(self, index: int, node: Node) -> None:
        graph, known = self.model.graph, len(self.net.layers)
        results = [graph.tensors[tensor] for tensor in node.outputs]
        if node.custom_options is not None or any(tensor.dtype != np.float32 or not tensor.size for tensor in results):
            raise Lacking(node.source_op or node.op)
        if node.op in REARRANGING | JOINING | PADDING:
            views = self._joined(node) or self._split(node) or self._moved(index, node)
        else:
            inputs = [None if t == OMITTED else self.views.get(t, graph.tensors[t].data) for t in node.inputs]
            axes, powers = self._axes(node.outputs[0]), self.target.settings["limits"]["powers"]
            views = [translate(ExportedNode(self.net, node.op, node.attrs, inputs, results[0].shape, axes, powers))]
        made = {top for layer in self.net.layers[known:] for top in layer.tops}
        for tensor, view in zip(node.outputs, views, strict=True):
            self.views[tensor] = view
            if view.blobs[0] in made and view.is_blob(self._axes(tensor)):
                view.blobs[0].name = graph.tensors[tensor].name

    def _maps(self, node: Node) -> list[Blob]:
        """Its computed inputs, if all are feature maps as they lie."""
        views = [self.views[tensor] for tensor in self.model.graph.activation_inputs(node)]
        return [view.blobs[0] for view in views] if all(v.index.ndim == 4 and v.is_blob(NCHW) for v in views) else []

    def _joined(self, node: Node) -> list[View]:
        if node.op != "CONCATENATION" or node.attrs.get("fused_activation_function", "NONE") != "NONE":
            return []
        maps, axis = self._maps(node), NCHW.index(node.attrs.get("axis", 0) % 4)
        return [View.of_map(self.net.concat(maps, axis))] if axis and len(maps) == len(node.inputs) else []

    def _split(self, node: Node) -> list[View]:
        """Only if every part is read: a Slice's spare top would be an output of the net."""
        graph = self.model.graph
        if not (node.op in {"SPLIT", "SPLIT_V"} and node.outputs[1:] and (maps := self._maps(node))):
            return []
        shapes = [tuple(graph.tensors[tensor].shape[axis] for axis in NCHW) for tensor in node.outputs]
        if not all(graph.consumers[tensor] for tensor in node.outputs) or shapes[0] == maps[0].shape:
            return []
        axis = next(axis for axis in range(4) if shapes[0][axis] != maps[0].shape[axis])
        points = "".join(f" slice_point: {end}" for end in accumulate(shape[axis] for shape in shapes[:-1]))
        tops = self.net.add_with_tops("Slice", maps, shapes, f"slice_param {{ axis: {axis}{points} }}")
        return [View.of_map(top) for top in tops]

    def _moved(self, index: int, node: Node) -> list[View]:
        """Runs the node on its inputs' indices, disguised as ordinary floats so that none is rounded."""
        graph = self.model.graph
        tensors = graph.activation_inputs(node)
        filled = (graph.tensors[tensor] for tensor in node.inputs if tensor in graph.constants)
        if any(tensor.dtype.kind == "f" and (tensor.data is None or tensor.data.any()) for tensor in filled):
            raise Lacking(f"{node.op} with a constant")
        if node.attrs.get("fused_activation_function", "NONE") != "NONE":
            raise Lacking(f"{node.op} with an activation")
        if any(graph.tensors[tensor].dtype != np.float32 for tensor in tensors):
            raise Lacking(f"{node.op} with computed indices")
        views = in_common([self.views[tensor] for tensor in tensors])
        given = {
            tensor: np.where(view.index == ZERO, 0, view.index + _ONE_BITS).astype(np.int32).view(np.float32)
            for tensor, view in zip(tensors, views, strict=True)
        }
        moved = self.interpreter.evaluate([index], given)
        places = (np.ascontiguousarray(moved[tensor]).view(np.int32) for tensor in node.outputs)
        return [views[0].with_index(np.where(bits == 0, ZERO, bits - _ONE_BITS)) for bits in places]
