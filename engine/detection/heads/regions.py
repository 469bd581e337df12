"""Two-stage detectors: Faster R-CNN, Fast R-CNN and R-FCN."""

import numpy as np

from ruyi.engine.detection.boxes import Proposals, Source
from ruyi.engine.detection.heads.maths import are_logits, shifted, softmax
from ruyi.engine.detection.outputs import Size, Table
from ruyi.engine.detection.settings import Settings
from ruyi.engine.graph import Graph
from ruyi.engine.graph.traits import ROI_OPS
from ruyi.engine.interpreter import Trace


def _regions_tensor(graph: Graph) -> int:
    for node in graph.nodes:
        if node.op in ROI_OPS:
            return node.inputs[1]
    if "rois" in graph.names:
        return graph.names["rois"]
    raise ValueError("the model has no ROI pooling layer to take the regions from")


def regions(trace: Trace, size: Size, settings: Settings) -> Proposals:
    """Each region gives a box for each class, from that class's offsets or from a pair that all share."""
    rois = trace[_regions_tensor(trace.graph)].real.reshape(-1, 5)[:, 1:]
    count = len(rois)
    outputs = [tensor for tensor in trace.graph.outputs if trace[tensor].shape[0] == count]
    if len(outputs) != 2:
        raise ValueError(f"it needs class scores and offsets for each of the {count} regions")
    scored, moved = sorted(
        outputs,
        key=lambda t: (are_logits(trace.graph, t, trace[t].values), "box" in trace[t].name, trace[t].array.size),
    )
    tables = Table.of_rows(trace[moved], count), Table.of_rows(trace[scored], count, (), 0)
    offsets, scores = tables[0].values.reshape(count, -1, 4), tables[1].values
    scores = softmax(scores) if are_logits(trace.graph, scored, scores) else scores
    classes = scores.shape[1]
    if offsets.shape[1] not in {1, 2, classes}:
        raise ValueError(f"{offsets.shape[1]} sets of offsets do not fit {classes} classes")
    offsets = offsets[:, 1:] if offsets.shape[1] == classes else offsets[:, -1:].repeat(classes - 1, axis=1)
    sizes = rois[:, 2:] - rois[:, :2] + 1
    priors = np.hstack([rois[:, :2] + sizes / 2, sizes])
    variances = settings.get("variances", [1])
    boxes = shifted(priors[:, None], offsets * np.repeat(variances, 4 // len(variances)))
    # The proposal layer fills its spare rows with empty regions.
    scores = scores[:, 1:] * (sizes > 1).any(axis=1, keepdims=True)
    source = Source(count * (classes - 1), tables, repeats=classes - 1)
    labels = np.tile(np.arange(1, classes), count)
    return Proposals(boxes.reshape(-1, 4), scores.ravel(), labels, classes, True, None, (source,), fixed_rows=False)
