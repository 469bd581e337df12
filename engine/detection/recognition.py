"""Which decoder a graph needs, from its ops and the shapes of its outputs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ruyi.engine.detection.batches import for_one_sample
from ruyi.engine.detection.heads.faces import blazeface_levels
from ruyi.engine.detection.heads.finished import POST_PROCESS, SSD_OUTPUT, YOLO_OUTPUT
from ruyi.engine.detection.heads.maths import last_ops
from ruyi.engine.detection.heads.ssd import generate_priors
from ruyi.engine.detection.heads.yolo import END_TO_END_COLUMNS
from ruyi.engine.detection.outputs import Level, MapShape, Size, column_groups, map_shape, row_shape
from ruyi.engine.detection.presets import read_preset
from ruyi.engine.formats.inputs.preprocessing import ImageSlot
from ruyi.engine.graph import Graph, Tensor

_PRIOR_PRESETS = ("ssd-raw", "ultraface", "retinaface-pytorch")
_COCO_KEYPOINT_COLUMNS = 17 * 3
_POSE_WIDTH = 4 + 1 + _COCO_KEYPOINT_COLUMNS
_PICKING = frozenset({"TOPK_V2", "NON_MAX_SUPPRESSION", "NON_MAX_SUPPRESSION_V4", "NON_MAX_SUPPRESSION_V5"})
_SIDES = 4 * 16
_SMALLEST_SIDE = 16
"""A narrower input is a table or a sensor's window, whose few outputs fit some grid by chance."""
_USUAL_LIMIT = 300
_LONGEST_CHOICE = 1000


@dataclass(frozen=True)
class Recognition:
    candidates: tuple[str, ...] = ()
    """Presets that fit the outputs, likeliest first."""
    sure: bool = False


def _sure(name: str) -> Recognition:
    return Recognition((name,), sure=True)


def input_size(graph: Graph) -> Size | None:
    slots = (ImageSlot.of(graph.tensors[tensor]) for tensor in graph.inputs)
    return next(((slot.width, slot.height) for slot in slots if slot and slot.width and slot.height), None)


def recognise(graph: Graph) -> Recognition:
    graph, ops = for_one_sample(graph), {node.op for node in graph.nodes}
    for op, name in (
        (POST_PROCESS, "ssd-postprocess"),
        (SSD_OUTPUT, "mobilenet-ssd" if _is_mobilenet(graph, ops) else "ssd-detection-output"),
        (YOLO_OUTPUT, "yolo-detection-output"),
        ("PSROI_POOL", "r-fcn"),
        ("ROI_POOL", "faster-rcnn"),
    ):
        if op in ops:
            return _sure(name)
    size, outputs = input_size(graph), [graph.tensors[tensor] for tensor in graph.outputs]
    if size is None or min(size) < _SMALLEST_SIDE or not outputs or not all(tensor.size for tensor in outputs):
        return Recognition()
    ranks = {len(tensor.shape) for tensor in outputs}
    if ranks == {3, 4} and len(outputs) == 2:
        return _with_prototypes(graph, size, ops)
    if ranks == {3} and len(outputs) == 1 and _is_chosen(outputs[0], size, ops):
        width = outputs[0].source_shape[2]
        # Wider rows may as well hold a score for each class, as RT-DETR's do.
        if width == END_TO_END_COLUMNS + _COCO_KEYPOINT_COLUMNS:
            return _sure("yolo-end-to-end-pose")
        if width == END_TO_END_COLUMNS and last_ops(graph, graph.outputs[0]) != {"LOGISTIC"}:
            return _sure("yolo-end-to-end")
    if ranks == {3} and all(tensor.shape[0] == 1 for tensor in outputs):
        lists = [row_shape(tensor.source_shape) for tensor in outputs]
        return _one_list(graph, size, *lists[0]) if len(lists) == 1 else _several_lists(graph, size, lists, ops)
    if ranks == {5} or (ranks == {4} and len(outputs) > 1 and all(t.shape[1] == 3 < t.shape[2] for t in outputs)):
        return Recognition(("yolo-v5",))
    return _maps(graph, size, [map_shape(tensor, size) for tensor in outputs]) if ranks == {4} else Recognition()


def _is_mobilenet(graph: Graph, ops: set[str]) -> bool:
    return "DEPTHWISE_CONV_2D" in ops and bool(graph.inputs) and graph.tensors[graph.inputs[0]].shape[-1:] == (3,)


def _cells(size: Size, strides: Sequence[int]) -> int:
    return sum(Level.at_stride(size, stride).count for stride in strides)


def _is_chosen(output: Tensor, size: Size, ops: set[str]) -> bool:
    """A short list of the best boxes, which the model picks itself."""
    images, count, width = output.source_shape
    picks = not ops.isdisjoint(_PICKING) or count == _USUAL_LIMIT != 3 * _cells(size, (16, 32))
    return picks and images == 1 and END_TO_END_COLUMNS <= width < count <= _LONGEST_CHOICE


def _with_prototypes(graph: Graph, size: Size, ops: set[str]) -> Recognition:
    rows, prototypes = sorted((graph.tensors[tensor] for tensor in graph.outputs), key=lambda one: len(one.shape))
    (count, width), maps = row_shape(rows.source_shape), map_shape(prototypes, size).channels
    if width == END_TO_END_COLUMNS + maps and _is_chosen(rows, size, ops):
        return _sure("yolo-end-to-end-seg")
    cells = _cells(size, (8, 16, 32))
    if count == 3 * cells and width > 5 + maps:
        return _sure("yolo-v5-seg")
    return _sure("yolo-v8-seg") if count == cells and width > 4 + maps else Recognition()


def _one_list(graph: Graph, size: Size, count: int, width: int) -> Recognition:
    three, four = _cells(size, (8, 16, 32)), _cells(size, (8, 16, 32, 64))
    output = graph.outputs[0]
    ops, across = last_ops(graph, output), graph.tensors[output].source_shape[-1] == count
    if count in {3 * three, 3 * four, 3 * _cells(size, (16, 32))} and width >= 6:
        return _sure("swift-yolo" if _scales_by_a_hundred(graph) else "yolo-v5-decoded")
    if count not in {three, four} or width < 5:
        return Recognition()
    if across and len(groups := column_groups(graph, output, count)) == 3:
        # A lone third column is a rotated box's angle.
        is_pose = graph.tensors[groups[2]].size > count
        return _sure("yolo-v8-pose") if is_pose else Recognition()
    if across and len(groups) == 2:
        return _sure("yolo-v8")
    if across:
        return Recognition(("yolo-v8-pose", "yolo-v8")) if width == _POSE_WIDTH else _sure("yolo-v8")
    if "CONV_2D" not in ops:
        return Recognition(("yolo-v5-decoded", "yolo-v8"))
    if width <= 32:
        return _sure("yolox") if width >= 6 and "LOGISTIC" in ops else Recognition(("yolox",))
    # NanoDet-Plus has a fourth stride. With three, YOLOX shows in its box convolutions of four channels.
    if any(node.op == "CONV_2D" and graph.tensors[node.outputs[0]].shape[-1:] == (4,) for node in graph.nodes):
        return _sure("yolox")
    return _sure("nanodet-plus") if count == four else Recognition(("nanodet", "nanodet-plus", "yolox"))


def _several_lists(graph: Graph, size: Size, lists: list[tuple[int, int]], ops: set[str]) -> Recognition:
    counts, widths = {count for count, _ in lists}, sorted(width for _, width in lists)
    if sorted(graph.tensors[tensor].source_shape[-1] for tensor in graph.outputs) == [1] * 6 + [4] * 3 + [10] * 3:
        return _sure("yunet")
    if len(lists) == 6 and sum(32 in graph.tensors[tensor].shape for tensor in graph.outputs) >= 3:
        return _sure("nanodet")
    if len(counts) != 1:
        return Recognition()
    count = counts.pop()
    if widths == [1, 16] and blazeface_levels(size, count):
        return _sure("blazeface")
    if widths == [1, 18] and blazeface_levels(size, count):
        return _sure("palm")
    if 4 not in widths or len(lists) > 3:
        return Recognition()
    if "EXP" in ops:
        is_ultraface = widths == [2, 4] and count == _prior_count("ultraface", size)
        return _sure("ultraface-decoded") if is_ultraface else Recognition(("boxes-and-scores",))
    fitting = tuple(name for name in _PRIOR_PRESETS if _prior_count(name, size) == count)
    return Recognition(fitting or ("ssd-raw", "boxes-and-scores"), sure=len(fitting) == 1)


def _prior_count(preset: str, size: Size) -> int:
    return len(generate_priors(size, read_preset(preset))[1])


def _maps(graph: Graph, size: Size, maps: list[MapShape]) -> Recognition:
    channels, strides = sorted(each.channels for each in maps), {round(size[0] / each.columns) for each in maps}
    if min(strides) < 4 or min(each.rows * each.columns for each in maps) == 1:
        return Recognition()
    if channels in ([4] * 3 + [8] * 3 + [20] * 3, [4] * 3 + [8] * 3):
        return _sure("retinaface")
    ops = set().union(*(last_ops(graph, tensor) for tensor in graph.outputs))
    if len(maps) == 1 and ops >= {"LOGISTIC", "CONV_2D"} and len(ops) > 2 and channels[0] > 5:
        return _sure("fastestdet") if "SOFTMAX" in ops else Recognition(("fastestdet",))
    if len(maps) == 1 and ops == {"SOFTMAX"}:
        return Recognition(("fomo",), sure=strides == {8} and max(size) <= 320)
    if strides == {8, 16, 32} and _has_sides_apart(graph, maps):
        return _sure("yolo-v8-raw")
    found = []
    if len(strides) == len(maps) and len(set(channels)) == 1:
        if len(maps) == 1 and channels[0] % 5 == 0 and channels[0] >= 30:
            found.append("yolo-v2")
        if channels[0] % 3 == 0 and channels[0] >= 18:
            found += ["yolo-v3-tiny"] * (len(maps) == 2) + ["yolo-v3", "yolo-v5"]
    if strides == {8, 16, 32} and (channels[0] > 64 if len(maps) == 3 else 64 in channels):
        found.append("yolo-v8-raw")
    if strides == {8, 16, 32} and (channels[0] > 32 if len(maps) == 3 else 32 in channels):
        found.append("nanodet")
    return Recognition(tuple(found))


def _has_sides_apart(graph: Graph, maps: list[MapShape]) -> bool:
    """At each stride, YOLOv8 computes 64 channels for the boxes apart from the classes. NanoDet has 32."""
    if len(maps) == 3:
        joins = (graph.nodes[graph.producers[tensor]] for tensor in graph.outputs if tensor in graph.producers)
        parts = [[graph.tensors[part] for part in node.inputs] for node in joins if node.op == "CONCATENATION"]
        return [(len(each), each[0].shape[-1]) for each in parts] == [(2, _SIDES)] * 3
    channels = [each.channels for each in maps]
    others = {count for count in channels if count != _SIDES}
    return len(maps) == 6 and channels.count(_SIDES) == 3 and len(others) == 1 and others != {32}


def _scales_by_a_hundred(graph: Graph) -> bool:
    factors = (graph.tensors[tensor] for node in graph.nodes if node.op == "MUL" for tensor in node.inputs)
    return any(factor.data is not None and np.allclose(factor.to_real(factor.data), 100, 0.01) for factor in factors)
