"""A copy of an ONNX file's main graph that nodes and constants can be added to."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import Message
from numpy.typing import ArrayLike
from onnx import NodeProto, TensorProto, helper, numpy_helper

from ruyi.engine.formats.onnx.file import STANDARD_DOMAINS, external_bytes, read_tensor
from ruyi.engine.formats.onnx.quantizers import without_tool_suffix
from ruyi.engine.formats.onnx.steps import captured_names
from ruyi.engine.graph import Array
from ruyi.engine.support.errors import RuyiError

_SMALL = 64
"""The opset converter needs the values of shapes and axes, and only the types of larger constants."""


def layer_name(node: NodeProto) -> str:
    """As the reader calls it."""
    return node.name or without_tool_suffix(next(filter(None, node.output)))


def opset_of(file: onnx.ModelProto) -> int:
    return max((entry.version for entry in file.opset_import if entry.domain in STANDARD_DOMAINS), default=1)


class EditableGraph:
    """Change a node's ends through `set_input` and `set_output`, which keep the index of readers and producers true."""

    def __init__(self, file: onnx.ModelProto, path: Path) -> None:
        self._file, self.path, self.opset = file, path, opset_of(file)
        self.inputs = [entry.name for entry in file.graph.input]
        self.outputs = [entry.name for entry in file.graph.output]
        self._stored = {tensor.name: tensor for tensor in file.graph.initializer}
        self._adopt([NodeProto(**_fields(node)) for node in file.graph.node])

    def _adopt(self, nodes: Sequence[NodeProto]) -> None:
        self.nodes: list[NodeProto] = []
        self._producers: dict[str, NodeProto] = {}
        self._readers: defaultdict[str, list[NodeProto]] = defaultdict(list)
        self._taken = {*self.inputs, *self.outputs, *self._stored}
        for node in nodes:
            self._enter(node)

    def _enter(self, node: NodeProto) -> None:
        self.nodes.append(node)
        self._producers.update(dict.fromkeys(filter(None, node.output), node))
        self._taken.update((node.name, *node.output))
        for name in node.input:
            self._readers[name].append(node)

    def producer(self, name: str) -> NodeProto | None:
        return self._producers.get(name)

    def readers(self, name: str) -> list[NodeProto]:
        return list({id(node): node for node in self._readers[name]}.values())

    def is_stored(self, name: str) -> bool:
        return name in self._stored or (name in self._producers and self._producers[name].op_type == "Constant")

    def fixed_names(self) -> set[str]:
        """What is constant whatever the sizes of the inputs. The reader folds more: all that follows a Shape."""
        fixed = {"", *self._stored}
        for node in self._needed_nodes():
            if fixed.issuperset(node.input) and not any(entry.HasField("g") for entry in node.attribute):
                fixed.update(node.output)
        return fixed

    def value(self, name: str) -> Array | None:
        """Of an initializer or a Constant node."""
        node = self._producers.get(name)
        if node is not None and node.op_type == "Constant" and node.attribute[0].name == "value":
            return read_tensor(node.attribute[0].t, self.path)
        return read_tensor(self._stored[name], self.path) if name in self._stored else None

    def fresh(self, wanted: str) -> str:
        name, number = wanted, 1
        while name in self._taken:
            number += 1
            name = f"{wanted}_{number}"
        self._taken.add(name)
        return name

    def constant(self, wanted: str, data: ArrayLike) -> str:
        name = self.fresh(wanted)
        self._stored[name] = numpy_helper.from_array(np.asarray(data), name)
        return name

    def add(self, op: str, inputs: Sequence[str], outputs: Sequence[str], name: str, /, **attrs: Any) -> NodeProto:
        node = helper.make_node(op, inputs, outputs, name, **attrs)
        self._enter(node)
        return node

    def set_input(self, node: NodeProto, slot: int, name: str) -> None:
        if slot < len(node.input):
            readers = self._readers[node.input[slot]]
            del readers[next(place for place, reader in enumerate(readers) if reader is node)]
        node.input.extend([""] * (slot + 1 - len(node.input)))
        node.input[slot] = name
        self._readers[name].append(node)

    def set_output(self, node: NodeProto, old: str, new: str) -> None:
        """The readers of `old` are left without it. A node that wrote `new` is dropped once nothing needs it."""
        node.output[list(node.output).index(old)] = new
        if self._producers.get(old) is node:
            del self._producers[old]
        self._producers[new] = node

    def redirect(self, old: str, new: str, readers: Sequence[NodeProto]) -> None:
        for node in readers:
            for slot in [slot for slot, name in enumerate(node.input) if name == old]:
                self.set_input(node, slot, new)

    def rename(self, old: str, new: str) -> None:
        """A computed tensor, for its readers too."""
        self.set_output(self._producers[old], old, new)
        self.redirect(old, new, self.readers(old))

    def require_opset(self, opset: int) -> None:
        """Raising it replaces every node, so do it before taking hold of any."""
        if self.opset >= opset:
            return
        small = {name: tensor for name, tensor in self._stored.items() if np.prod(tensor.dims) <= _SMALL}
        inputs = [entry for entry in self._file.graph.input if entry.name not in self._stored]
        inputs += [helper.make_tensor_value_info(n, t.data_type, t.dims) for n, t in self._stored.items()]
        stored = [self._whole(tensor) for tensor in small.values()]
        graph = helper.make_graph(self._needed_nodes(), "main", inputs, self._file.graph.output, stored)
        try:
            model = helper.make_model(graph, opset_imports=self._opsets())
            converted = onnx.version_converter.convert_version(model, opset).graph
        except (RuntimeError, ValueError, onnx.version_converter.ConvertError) as error:
            cause = f"its quantizers need opset {opset}, and ONNX cannot convert it from opset {self.opset} ({error})"
            raise RuyiError(cause, f"Export it again at opset {opset} or later.", self.path) from None
        self.opset = opset
        self._stored |= {tensor.name: tensor for tensor in converted.initializer}
        self._adopt([NodeProto(**_fields(node)) for node in converted.node])

    def finish(self) -> onnx.ModelProto:
        """In running order, without what nothing needs, and with the weights inside."""
        old, nodes = self._file.graph, self._needed_nodes()
        used = {*self.outputs, *(name for node in nodes for name in (*node.input, *captured_names(node)))}
        file = onnx.ModelProto(**_fields(self._file, "graph", "opset_import"), opset_import=self._opsets())
        # Listed among the inputs, as before IR version 4, a weight could be overridden and runtimes would not fuse it.
        file.ir_version = max(file.ir_version, helper.find_min_ir_version_for([helper.make_opsetid("", self.opset)]))
        file.graph.CopyFrom(onnx.GraphProto(**_fields(old, "node", "initializer", "input", "value_info")))
        file.graph.node.extend(nodes)
        file.graph.input.extend(entry for entry in old.input if entry.name not in self._stored)
        file.graph.initializer.extend(tensor for name, tensor in self._stored.items() if name in used)
        file.graph.value_info.extend(e for e in old.value_info if e.name in used and e.name in self._producers)
        for tensor in _tensors_in(file.graph):
            if tensor.data_location == TensorProto.EXTERNAL:
                tensor.CopyFrom(self._whole(tensor))
        return file

    def _whole(self, tensor: TensorProto) -> TensorProto:
        if tensor.data_location != TensorProto.EXTERNAL:
            return tensor
        data = external_bytes(tensor, self.path)
        return TensorProto(name=tensor.name, dims=tensor.dims, data_type=tensor.data_type, raw_data=data)

    def _opsets(self) -> list[onnx.OperatorSetIdProto]:
        others = [entry for entry in self._file.opset_import if entry.domain not in STANDARD_DOMAINS]
        return [helper.make_opsetid("", self.opset), *others]

    def _needed_nodes(self) -> list[NodeProto]:
        """The file's own nodes keep their order, and each new one comes just before its first reader."""
        needed = {id(node) for node in self._depth_first(self.outputs)}
        results = (name for node in self.nodes if id(node) in needed for name in node.output)
        return self._depth_first([name for name in results if name])

    def _depth_first(self, names: Sequence[str]) -> list[NodeProto]:
        ordered: dict[int, NodeProto] = {}
        entered: set[int] = set()
        waiting = list(names)[::-1]
        while waiting:
            node = self._producers.get(waiting[-1])
            if node is not None and id(node) not in entered:
                entered.add(id(node))
                waiting += [*node.input, *(captured_names(node) if node.attribute else ())][::-1]
                continue
            waiting.pop()
            if node is not None:
                ordered.setdefault(id(node), node)
        return list(ordered.values())


def _fields(message: Message, *without: str) -> dict[str, Any]:
    return {field.name: value for field, value in message.ListFields() if field.name not in without}


def _tensors_in(graph: onnx.GraphProto) -> Iterator[TensorProto]:
    yield from graph.initializer
    for attribute in (attribute for node in graph.node for attribute in node.attribute):
        if attribute.HasField("t"):
            yield attribute.t
        elif attribute.HasField("g"):
            yield from _tensors_in(attribute.g)
