"""The outputs of models that give no boxes: a classifier's scores and a segmenter's mask."""

from typing import Literal

import numpy as np

from ruyi.engine.detection.batches import for_one_sample, one_of_batch
from ruyi.engine.detection.heads.maths import last_ops, softmax
from ruyi.engine.detection.outputs import Size, as_map, map_shape
from ruyi.engine.detection.recognition import input_size, recognise
from ruyi.engine.formats.inputs import Placement
from ruyi.engine.graph import Array, Graph
from ruyi.engine.graph.tensor import squeezed
from ruyi.engine.graph.traits import RESHAPING
from ruyi.engine.interpreter import Trace

Reading = Literal["boxes", "classes", "mask", "values"]
"""How one model's answer is read, to be shown or held against labels."""

OUTSIDE = -1
"""In a mask: a pixel that a crop kept from the model."""
NOT_A_SCORE = -1e300
"""Stands for NaN."""
_COARSEST_MASK = 8
_MOST_CHOICES = 5


def class_output(graph: Graph) -> int | None:
    """The first output that is one score for each class. Failing that, the one that names the best classes."""
    chosen, sizes = choice_output(graph), [graph.tensors[output].size for output in graph.outputs]
    if chosen is not None and graph.tensors[chosen].size == max(sizes):
        return chosen
    vectors = (t for t in graph.outputs if max(graph.tensors[t].shape, default=0) == graph.tensors[t].size > 0)
    return next((vector for vector in vectors if vector != chosen), None)


def choice_output(graph: Graph) -> int | None:
    """Where a classifier gives the number of its best class, or of its best few, and nothing but vectors."""
    tensors = {output: graph.tensors[output] for output in graph.outputs}
    if any(len(squeezed(tensor.shape)) > 1 for tensor in tensors.values()):
        return None
    numbers = {output: one.size for output, one in tensors.items() if one.dtype.kind in "iu" and not one.quantization}
    most = {"ARG_MAX": 1, "TOPK_V2": _MOST_CHOICES}
    found = [at for at, size in numbers.items() if any(0 < size <= most.get(op, 0) for op in _choosing_ops(graph, at))]
    return found[0] if len(found) == 1 else None


def _choosing_ops(graph: Graph, tensor: int) -> set[str]:
    """Behind casts, and behind a table of the classes' own numbers."""
    while tensor in graph.producers:
        node = graph.nodes[graph.producers[tensor]]
        is_table = node.op == "GATHER" and not graph.constants.isdisjoint(node.inputs[:1])
        if not (is_table or node.op in {"CAST", *RESHAPING}) or not (sources := graph.activation_inputs(node)):
            break
        tensor = sources[0]
    return last_ops(graph, tensor)


def mask_output(graph: Graph) -> int | None:
    size = input_size(graph)
    if size is None or len(graph.outputs) != 1:
        return None
    tensor = graph.tensors[graph.outputs[0]]
    if len(tensor.shape) == 4:
        rows, columns, _ = map_shape(tensor, size)
    elif len(tensor.shape) == 3 and tensor.dtype.kind in "iu" and tensor.quantization is None:
        rows, columns = tensor.shape[1:]
    else:
        return None
    fits = all(1 <= whole / max(part, 1) <= _COARSEST_MASK for whole, part in zip(size, (columns, rows), strict=True))
    return graph.outputs[0] if fits else None


def task_without_boxes(graph: Graph) -> Reading | None:
    """None for what may be a detector whose decoder is still to be chosen: a coarse mask looks like a head."""
    if recognise(graph := for_one_sample(graph)).candidates:
        return None
    if class_output(graph) is not None:
        return "classes"
    return "mask" if mask_output(graph) is not None else None


def class_scores(trace: Trace) -> Array:
    """As the model gives them. A lone score is the chance of class 1."""
    trace = one_of_batch(trace)
    tensor = class_output(trace.graph)
    assert tensor is not None
    blob = trace[tensor]
    scores = np.nan_to_num(blob.values.reshape(-1).astype(np.float64), nan=NOT_A_SCORE)
    is_number = scores.size == 1 and blob.tensor.dtype.kind in "iu" and blob.tensor.quantization is None
    if is_number or tensor == choice_output(trace.graph):
        # Only the order is known, so each class counts half as much as the one before it.
        named = np.arange(min(max(int(scores.max()), 0), 2**16) + 1) == scores[:, None]
        shares = 0.5 ** np.arange(len(scores))
        return np.asarray(shares @ named / shares.sum())
    is_chance = scores.size == 1 and 0 <= scores[0] <= 1
    if scores.size != 1:
        return scores
    return np.append(1 - scores if is_chance else -scores, scores)


def top_classes(scores: Array, count: int = 5) -> list[tuple[int, float]]:
    """(class, probability), best first and the lower class first among equals. Logits go through a softmax."""
    scores = scores.astype(np.float64)
    chances = scores if scores.min() >= 0 and scores.max() <= 1.001 else softmax(scores)
    return [(index, float(chances[index])) for index in np.argsort(-scores, kind="stable")[:count].tolist()]


def class_mask(trace: Trace, size: Size) -> Array:
    """Each cell's class, at the model's own resolution. A lone channel is the chance, or the logit, of class 1."""
    blob = trace.outputs[0]
    if blob.array.ndim == 3:
        return np.asarray(blob.array[0], np.int32)
    values = as_map(blob.values, blob.tensor, size)
    if values.shape[2] > 1:
        return np.asarray(values.argmax(axis=2), np.int32)
    if blob.tensor.dtype.kind in "iu" and blob.tensor.quantization is None:
        return values[..., 0].astype(np.int32)
    return np.asarray(values[..., 0] > (0 if values.min() < -0.01 else 0.5), np.int32)


def mask_on_image(mask: Array, placement: Placement) -> Array:
    """At the size of the original image."""
    indices, inside = [], []
    for axis, cells in enumerate(mask.shape[::-1]):
        centres = np.arange(placement.image_size[axis]) + 0.5
        pixels = placement.to_input(np.column_stack([centres, centres]))[:, axis]
        index = np.floor(pixels * cells / placement.input_size[axis]).astype(np.intp)
        indices.append(index.clip(0, cells - 1))
        inside.append(index == indices[-1])
    return np.where(np.outer(inside[1], inside[0]), mask[np.ix_(indices[1], indices[0])], OUTSIDE)
