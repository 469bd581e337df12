"""Models that decode their own boxes."""

from dataclasses import replace

import numpy as np

from ruyi.engine.detection.boxes import Proposals, Source
from ruyi.engine.detection.heads import yolo
from ruyi.engine.detection.heads.maths import XYWH, shifted
from ruyi.engine.detection.heads.ssd import class_scores, split_lists
from ruyi.engine.detection.outputs import Size, Table, levels_behind
from ruyi.engine.detection.settings import Settings
from ruyi.engine.graph import Graph, Node
from ruyi.engine.graph.traits import CONVERSIONS
from ruyi.engine.interpreter import Trace

POST_PROCESS = "TFLite_Detection_PostProcess"
SSD_OUTPUT = "DETECTION_OUTPUT"
YOLO_OUTPUT = "YOLO_DETECTION_OUTPUT"
_CORNERS = ("x0", "y0", "x1", "y1")


def last_layer(graph: Graph) -> Node | None:
    """The op that decodes and suppresses inside the model."""
    return next((node for node in graph.nodes if node.op in {POST_PROCESS, SSD_OUTPUT, YOLO_OUTPUT}), None)


def post_processed(trace: Trace, size: Size, settings: Settings) -> Proposals:
    """The four outputs of `TFLite_Detection_PostProcess`."""
    node = last_layer(trace.graph)
    tensors = node.outputs if node else trace.graph.outputs
    if len(tensors) < 4:
        raise ValueError("it needs boxes, classes, scores and their count")
    boxes, classes, scores, count = (trace[tensor].values.reshape(-1) for tensor in tensors[:4])
    found = int(np.clip(np.nan_to_num(count[0]), 0, len(scores)))
    corners = boxes.reshape(-1, 4)[:found, [1, 0, 3, 2]] * (size * 2)
    known = int(node.attrs.get("num_classes", 0)) if node else 0
    return Proposals(corners, scores[:found], classes[:found].astype(int), known, fixed_rows=False)


def detection_output(trace: Trace, size: Size, settings: Settings) -> Proposals:
    """Caffe's rows of image, label, score and corners from 0 to 1."""
    node = last_layer(trace.graph)
    blob = trace[node.outputs[0] if node else trace.graph.outputs[0]]
    if blob.shape[-1] != 7:
        raise ValueError("it needs rows of seven values")
    rows = blob.real.reshape(-1, 7)
    rows = rows[(rows[:, 0] == 0) & (rows[:, 1] >= 0)]
    known = node.attrs["num_classes"] + (node.op == YOLO_OUTPUT) if node else 0
    background = node is None or node.attrs.get("background", 0) == 0
    return Proposals(rows[:, 3:] * (size * 2), rows[:, 2], rows[:, 1].astype(int), known, background, fixed_rows=False)


def boxes_and_scores(trace: Trace, size: Size, settings: Settings) -> Proposals:
    """A list of corners, in pixels or from 0 to 1, and a list of class scores. Only suppression is left."""
    count, boxes, scores, _ = split_lists(trace)
    order = [1, 0, 3, 2] if settings.get("y_first") else [0, 1, 2, 3]
    tables = (
        Table.of_rows(trace[boxes], count, tuple(_CORNERS[i] for i in order)),
        Table.of_rows(trace[scores], count, (), 0),
    )
    corners, found = tables[0].values[:, order], class_scores(trace, scores, tables[1], settings)
    corners = corners * (size * 2) if np.median(np.abs(corners)) <= 2 else corners
    source = Source(count, tables, levels_behind(trace.graph, scores, count))
    return Proposals.best_class(corners, found, source, None, settings.get("background", True) and found.shape[1] > 1)


def before_last_layer(trace: Trace, size: Size) -> Proposals | None:
    """Every box that the model's own last layer chose from, and so the ones that it dropped as well."""
    graph, node = trace.graph, last_layer(trace.graph)
    if node is None or not all(tensor in trace or graph.tensors[tensor].data is not None for tensor in node.inputs):
        return None
    if node.op == YOLO_OUTPUT:
        heads = [trace[tensor] for tensor in node.inputs]
        counts = [head.array.shape[3] // (node.attrs["num_classes"] + 5) for head in heads]
        anchors = np.split(np.reshape(node.attrs["anchors"], (-1, 2)), np.cumsum(counts)[:-1])
        found = yolo.grid_of(heads, anchors, size, {"anchors_in_cells": True, "softmax": node.attrs["softmax"]})
        sources = tuple(replace(s, tables=(replace(s.tables[0], first_class=4),)) for s in found.sources)
        return replace(found, classes=found.classes + 1, sources=sources)
    stored = graph.tensors[node.inputs[2]]
    given = trace[node.inputs[2]].values if stored.data is None else stored.to_real(stored.data)
    moved, scored = (trace[_unconverted(graph, tensor)] for tensor in node.inputs[:2])
    if node.op == POST_PROCESS:
        count, priors = len(given), given[:, [1, 0, 3, 2]] * (size * 2)
        scales = [node.attrs.get(f"{name}_scale", usual) for name, usual in zip("xywh", (10, 10, 5, 5), strict=True)]
        offsets_table = Table.of_rows(moved, count, ("y", "x", "h", "w"))
        offsets = offsets_table.values[:, [1, 0, 3, 2]] / scales
        skipped, background = scored.shape[-1] - node.attrs.get("num_classes", scored.shape[-1] - 1), False
    else:
        edges, variances = given.reshape(2, -1, 4)
        count, edges = len(edges), edges * (size * 2)
        if node.attrs["code_type"] != "CENTER_SIZE" or moved.array.size != 4 * count:
            return None
        priors = np.hstack([(edges[:, :2] + edges[:, 2:]) / 2, edges[:, 2:] - edges[:, :2]])
        offsets_table = Table.of_rows(moved, count, XYWH)
        offsets = offsets_table.values * (1 if node.attrs["variance_in_target"] else variances)
        skipped, background = 0, node.attrs["background"] == 0
    tables = offsets_table, Table.of_rows(scored, count, (), skipped)
    source = Source(count, tables, levels_behind(graph, node.inputs[0], count), priors[:, 2:])
    return Proposals.best_class(shifted(priors, offsets), tables[1].values[:, skipped:], source, None, background)


def _unconverted(graph: Graph, tensor: int) -> int:
    node = graph.producers.get(tensor)
    return graph.nodes[node].inputs[0] if node is not None and graph.nodes[node].op in CONVERSIONS else tensor
