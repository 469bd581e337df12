"""Cutting a net into the runs of layers that the engine and the CPU take in turn."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from ruyi.engine.formats.inputs.preprocessing import ImageSlot
from ruyi.engine.formats.nnie.naming import planar_axes
from ruyi.engine.formats.package.deployment import BlobType, DeviceSegment, Port
from ruyi.engine.graph import Graph
from ruyi.engine.graph.layers import Layer, layers_of
from ruyi.engine.graph.traits import ROI_OPS
from ruyi.engine.mapper.nnie.placement import RECURRENT_OPS, Placement, does_any, net_type_of, nodes_of
from ruyi.engine.mapper.target import Target
from ruyi.engine.support.errors import Problem

NNIE, CPU = "nnie", "cpu"


@dataclass(frozen=True)
class Cut:
    device: str
    layers: tuple[Layer, ...]
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    boxes: tuple[int, ...]


def cut(graph: Graph, placement: Placement) -> list[Cut]:
    """Each layer runs as early as its inputs allow, which gives the fewest changes of device.

    Even stages are the engine's and odd ones the CPU's. An ROI layer starts a segment, as the SDK's call for it
    takes feature maps, and branches with ROI layers of their own are segments of their own, as in the vendor's R-FCN.
    """
    layers = layers_of(graph)
    stage_of: dict[int, int] = {}
    stages: dict[int, list[Layer]] = {}
    for layer in layers.layers:
        on_cpu = placement.on_cpu(graph, layer)
        earlier = [stage_of.get(layers.of_tensor[t].index, 0) for t in layer.inputs if t in layers.of_tensor]
        stage = max(earlier, default=-1) + (not on_cpu and does_any(graph, layer, ROI_OPS))
        stage += stage % 2 != on_cpu
        stage_of[layer.index] = stage
        stages.setdefault(stage, []).append(layer)
    # What needs only the net's inputs, and is not needed by the first segment, can wait for the CPU's first turn.
    first = {node for layer in stages.get(0, ()) for node in layer.nodes}
    early = [tensor for layer in stages.get(-1, ()) for tensor in layer.outputs]
    if early and 1 in stages and not any(first.intersection(graph.consumers[tensor]) for tensor in early):
        stages[1] = stages.pop(-1) + stages[1]
    return [
        _cut_of(graph, CPU if stage % 2 else NNIE, members)
        for stage in sorted(stages)
        for members in ([stages[stage]] if stage % 2 else _roi_branches(graph, stages[stage]))
    ]


def _roi_branches(graph: Graph, layers: list[Layer]) -> list[list[Layer]]:
    if sum(does_any(graph, layer, ROI_OPS) for layer in layers) < 2:
        return [layers]
    branches: list[tuple[set[int], list[Layer]]] = []
    for layer in layers:
        joined = [branch for branch in branches if not branch[0].isdisjoint(layer.inputs)]
        branches = [branch for branch in branches if branch[0].isdisjoint(layer.inputs)]
        members = [member for _, members in joined for member in members]
        branches.append((set(layer.outputs).union(*(written for written, _ in joined)), [*members, layer]))
    with_roi = [members for _, members in branches if any(does_any(graph, layer, ROI_OPS) for layer in members)]
    others = [layer for _, members in branches if members not in with_roi for layer in members]
    groups = [sorted(members, key=lambda layer: layer.index) for members in (others, *with_roi) if members]
    return sorted(groups, key=lambda members: members[0].index)


def inputs_reaching(graph: Graph, layer: Layer, slots: Mapping[str, int]) -> list[int]:
    """The layer's inputs that, if through helper nodes, end in these ops' slots."""
    nodes = nodes_of(graph, layer)
    reached = {node.inputs[slots[node.op]] for node in nodes if slots.get(node.op, math.inf) < len(node.inputs)}
    for node in reversed(nodes):
        if not reached.isdisjoint(node.outputs):
            reached.update(node.inputs)
    return [tensor for tensor in layer.inputs if tensor in reached]


def _cut_of(graph: Graph, device: str, layers: Sequence[Layer]) -> Cut:
    nodes = {node for layer in layers for node in layer.nodes}
    written = dict.fromkeys(tensor for layer in layers for tensor in layer.outputs)
    box_slots = dict.fromkeys(ROI_OPS, 1) if device == NNIE else {}
    boxes = [tensor for layer in layers for tensor in inputs_reaching(graph, layer, box_slots)]
    read = dict.fromkeys(tensor for layer in layers for tensor in layer.inputs)
    inputs = [tensor for tensor in read if tensor not in written and tensor not in boxes]
    outputs = [tensor for tensor in written if tensor in graph.outputs or not nodes.issuperset(graph.consumers[tensor])]
    return Cut(device, tuple(layers), tuple(inputs), tuple(outputs), tuple(boxes))


def limit_problems(graph: Graph, cuts: Sequence[Cut], target: Target) -> Iterator[Problem]:
    limits = target.settings["limits"]
    segments = [segment for segment in cuts if segment.device == NNIE]

    def problem(message: str, hint: str, layer: Layer) -> Problem:
        return Problem(
            "error", message, hint, line=graph.nodes[layer.node].line, node=layer.node, cause="segment-limit"
        )

    if len(segments) > limits["segments"]:
        cutters = [segment.layers[0].name for segment in cuts if segment.device == CPU]
        message = f"CPU layers cut the net into {len(segments)} segments, and {target.name} takes {limits['segments']}"
        hint = f"Replace CPU layers with supported ones; the cuts are at {_some(cutters)}."
        yield problem(message, hint, segments[limits["segments"]].layers[0])
    for number, segment in enumerate(segments):
        for what, tensors, most, hint in (
            ("inputs", segment.inputs, limits["segment_inputs"], "Concatenate some of them."),
            ("outputs", segment.outputs, limits["segment_outputs"], "Drop _report marks, or concatenate outputs."),
            ("ROI layers", segment.boxes, limits["segment_roi_layers"], "Mark one of them _cpu."),
        ):
            if len(tensors) > most:
                names = _some([graph.tensors[tensor].name for tensor in tensors])
                message = f"segment {number} has {len(tensors)} {what} ({names}), and the limit is {most}"
                yield problem(message, hint, layers_of(graph).of_tensor.get(tensors[most], segment.layers[0]))
    regions = [layer for segment in segments for layer in segment.layers if does_any(graph, layer, ROI_OPS)]
    if len(regions) > limits["roi_layers"]:
        message = f"the net has {len(regions)} ROI layers, and the limit is {limits['roi_layers']}"
        yield problem(message, "Mark some of them _cpu.", regions[limits["roi_layers"]])


def _some(names: Sequence[str]) -> str:
    return ", ".join(f"'{name}'" for name in names[:5]) + (" and more" if len(names) > 5 else "")


def device_segment(graph: Graph, segment: Cut, images: Mapping[int, BlobType]) -> DeviceSegment:
    """`images` gives the blob types of the graph's image inputs."""
    recurrent = any(does_any(graph, layer, RECURRENT_OPS) for layer in segment.layers)

    def ports(tensors: Collection[int]) -> tuple[Port, ...]:
        return tuple(_port(graph, tensor, images.get(tensor), recurrent) for tensor in tensors)

    # The chip's box blob has the four corners; the image's number, which Caffe puts before them, is always 0.
    counts = {tensor: graph.tensors[tensor].size // 5 for tensor in segment.boxes}
    return DeviceSegment(
        device=segment.device,
        net_type=net_type_of(takes_boxes=bool(segment.boxes), recurrent=recurrent),
        nodes=tuple(sorted(node for layer in segment.layers for node in layer.nodes)),
        layers=tuple(layer.name for layer in segment.layers),
        inputs=ports(segment.inputs),
        outputs=ports(segment.outputs),
        boxes=tuple(Port(graph.tensors[t].name, t, "S32", 1, 1, counts[t], 4) for t in segment.boxes),
    )


def _port(graph: Graph, index: int, image: BlobType | None, recurrent: bool) -> Port:
    tensor = graph.tensors[index]
    count, *frame = [tensor.shape[axis] for axis in planar_axes(graph, tensor)] or [1]
    if len(tensor.shape) == 1:
        count, frame = 1, [count]
    if image and (slot := ImageSlot.of(tensor)):
        frames = tensor.size // (slot.channels * slot.height * slot.width)
        return Port(tensor.name, index, image, frames, slot.channels, slot.height, slot.width)
    if recurrent and len(frame) in {1, 2} and count > 1:
        return Port(tensor.name, index, "SEQ_S32", count, 1, 1, math.prod(frame))
    if math.prod(frame[1:]) == 1:
        return Port(tensor.name, index, "VEC_S32", count, 1, 1, math.prod(frame))
    channels, height, *rest = frame
    return Port(tensor.name, index, "S32", count, channels, height, math.prod(rest))
