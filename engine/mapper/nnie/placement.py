"""Which layers the engine takes and which are left to the CPU, and what the marks in names ask for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from ruyi.engine.formats.caffe import CaffeLayer
from ruyi.engine.formats.nnie.naming import filed_blobs
from ruyi.engine.graph import Graph, Model, Node
from ruyi.engine.graph.layers import Layer, layers_of
from ruyi.engine.graph.traits import ROI_OPS
from ruyi.engine.mapper.job import MapOptions
from ruyi.engine.mapper.target import Target

USER_CODE = frozenset({"Custom", "Proposal"})
RECURRENT_OPS = frozenset({"SEQUENCE_LSTM", "SEQUENCE_RNN", "UNIDIRECTIONAL_SEQUENCE_LSTM"})
REPORT = "_report"

_MARKS = re.compile(r"(?:_cpu|_hp)+$")
_NO_WORK = frozenset({"Silence"})


def net_type_of(*, takes_boxes: bool, recurrent: bool) -> int:
    """As the vendor numbers them."""
    if takes_boxes:
        return 1
    return 2 if recurrent else 0


@dataclass(frozen=True)
class Placement:
    """Layers go by their names in the source."""

    cpu: frozenset[str]
    unsupported: dict[str, str]
    """Those on the CPU that nobody asked to be there, each with what the engine lacks."""

    def on_cpu(self, graph: Graph, layer: Layer) -> bool:
        return not self.cpu.isdisjoint(source_names(graph, layer))


def has_mark(name: str, mark: str) -> bool:
    return bool((marks := _MARKS.search(name)) and mark in marks[0])


def nodes_of(graph: Graph, layer: Layer) -> list[Node]:
    return [graph.nodes[index] for index in layer.nodes]


def source_names(graph: Graph, layer: Layer) -> list[str]:
    return list(dict.fromkeys(name for node in nodes_of(graph, layer) for name in (node.name, *node.sources)))


def does_any(graph: Graph, layer: Layer, ops: Iterable[str]) -> bool:
    return not {node.op for node in nodes_of(graph, layer)}.isdisjoint(ops)


def caffe_layers(model: Model) -> dict[str, CaffeLayer]:
    return {layer.name: layer for layer in model.extras.get("layers", ())} if model.format == "caffe" else {}


def place(model: Model, target: Target, options: MapOptions) -> Placement:
    graph, declared = model.graph, caffe_layers(model)
    floats = {name for name, override in options.overrides.items() if override.precision == "float"}
    # A sequence has its steps where other blobs have their batch.
    batched = not any(node.op in RECURRENT_OPS for node in graph.nodes)
    # The reader has said why it cannot follow these, which is no fault of the chip's.
    blind = {problem.line for problem in model.problems if problem.severity == "error"}
    cpu, unsupported = set(), {}
    for layer in layers_of(graph).layers:
        names, source = source_names(graph, layer), declared.get(layer.name)
        asked = any(has_mark(name, "_cpu") or name in floats for name in names)
        if asked or (source and source.type in USER_CODE):
            cpu.update(names)
            continue
        lack = _caffe_lack(source, target) if source else _op_lack(graph, layer, target)
        if not lack and not (source and source.line in blind):
            lack = _form_lack(graph, layer, target, batched and source is not None)
        if lack:
            cpu.update(names)
            unsupported[layer.name] = lack
    return Placement(frozenset(cpu), unsupported)


def reported_tensors(graph: Graph, placement: Placement) -> list[int]:
    """The final value of each blob that ends in `_report` and is computed on the engine."""
    layers = layers_of(graph).of_tensor
    return [
        blob.tensor
        for blob in filed_blobs(graph)
        if blob.tensor in layers
        and not placement.on_cpu(graph, layers[blob.tensor])
        and any(
            name.endswith(REPORT) for name in (graph.tensors[blob.tensor].name, *graph.tensors[blob.tensor].aliases)
        )
    ]


def _caffe_lack(layer: CaffeLayer, target: Target) -> str | None:
    limits = target.settings["limits"]
    if layer.type not in {*target.settings["layers"]["caffe"], *target.settings["layers"]["renamed"], *_NO_WORK}:
        return layer.type
    if layer.type == "Permute":
        order = layer.message.message("permute_param").integers("order")
        return _order_lack([*order, *(axis for axis in range(4) if axis not in order)], target)
    if (
        layer.type == "Power"
        and abs(power := layer.message.message("power_param").number("power", 1)) not in limits["powers"]
    ):
        return f"Power of {power:g} (only ±{', ±'.join(map(str, limits['powers']))})"
    return None


def _order_lack(order: list[int], target: Target) -> str | None:
    allowed = target.settings["limits"]["permute_order"]
    if order in (allowed, sorted(order)):
        return None
    return f"Permute in the order {','.join(map(str, order))} (only {','.join(map(str, allowed))})"


def _op_lack(graph: Graph, layer: Layer, target: Target) -> str | None:
    known = {*target.settings["layers"]["ops"], *target.settings["layers"]["composed"]}
    main = graph.nodes[layer.node]
    for node in nodes_of(graph, layer):
        if node.op not in known:
            return node.op if node.source_op in {"", node.op} else f"{node.source_op} of this kind ({node.op})"
    if main.source_op == "Transpose" and len(layer.nodes) == 1:
        given, result = graph.tensors[main.inputs[0]], graph.tensors[main.outputs[0]]
        stored = graph.tensors[main.inputs[1]].data if main.op == "TRANSPOSE" else None
        axes = list(range(len(result.shape)))
        if len(given.shape) == len(axes):
            moved = axes if stored is None else stored.tolist()
            before, after = list(given.source_axes or axes), result.source_axes or axes
            return _order_lack([before.index(moved[axis] % len(axes)) for axis in after], target)
    return None


def _form_lack(graph: Graph, layer: Layer, target: Target, batched: bool) -> str | None:
    main = graph.nodes[layer.node]
    kind, most = main.source_op or main.op, target.settings["limits"]["rank"]
    if any(node.custom_options is not None for node in nodes_of(graph, layer)):
        return f"{kind} in this form"
    inputs, outputs = ([graph.tensors[index] for index in side] for side in (layer.inputs, layer.outputs))
    for tensor in (*inputs, *outputs):
        if len(tensor.shape) > most and not tensor.internal:
            return f"{kind} on {len(tensor.shape)} dimensions (at most {most})"
        if tensor.dtype != "float32":
            return f"{kind} on {tensor.type_name} values"
    batches = {tensor.source_shape[:1] for tensor in (*inputs[:1], *outputs)}
    if batched and len(batches) > 1 and not does_any(graph, layer, ROI_OPS):
        return f"{kind} that changes the batch axis"
    return None
