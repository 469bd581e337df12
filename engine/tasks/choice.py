"""Which task a model does."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ruyi.engine.detection.batches import for_one_sample
from ruyi.engine.detection.decoder import Decoder, load_decoder, recognise_decoder
from ruyi.engine.detection.heads.maths import last_ops
from ruyi.engine.detection.readings import choice_output, mask_output
from ruyi.engine.detection.recognition import input_size, recognise
from ruyi.engine.detection.script import Script
from ruyi.engine.formats.labels import embedded_labels
from ruyi.engine.graph import Graph, Model
from ruyi.engine.graph.tensor import squeezed
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_text
from ruyi.engine.tasks.boxes import Boxes
from ruyi.engine.tasks.classes import Classes
from ruyi.engine.tasks.custom import Custom
from ruyi.engine.tasks.embedding import Embedding
from ruyi.engine.tasks.keypoints import Keypoints
from ruyi.engine.tasks.masks import Masks
from ruyi.engine.tasks.sequence import SymbolSequence
from ruyi.engine.tasks.signal import Signal
from ruyi.engine.tasks.task import Task

TASKS = ("auto", "classes", "multilabel", "boxes", "masks", "keypoints", "embedding", "sequence", "signal")

_PLAIN: dict[str, Callable[[Graph], Task]] = {
    "masks": Masks,
    "keypoints": Keypoints,
    "embedding": Embedding,
    "sequence": SymbolSequence,
}
_EMBEDDING_NAME = re.compile("embed|last_hidden_state|pooler_output", re.IGNORECASE)
_RESULT_NAME = re.compile("logits|last_hidden_state")
_ASIDE_NAME = re.compile(r"present[._]|((en|de)coder_|cross_)?attentions\.")
"""What Hugging Face's exports give beside the result: the cache for the next token, and attention maps."""
_USUAL_CLASS_COUNTS = frozenset({10, 100, 1000, 1001})
"""MNIST, CIFAR and ImageNet, whose models often leave out the softmax."""
_RAW_YOLO = frozenset({"yolo-v3", "yolo-v3-tiny", "yolo-v5"})
_NOMINAL_ANCHORS = [2, 2, 3, 3, 4, 4]
"""In cells."""
_FEWEST_SYMBOLS = 10
_FEWEST_FEATURES = 5
"""A shorter unit vector is a direction or a rotation, for which a cosine of 0.98 is 11 degrees."""
_COCO_POSE = (17, 3)
_MOST_NORM_STEPS = 8


def choose_task(
    model: Model,
    name: str = "auto",
    decoder: Decoder | None = None,
    *,
    labels: Sequence[str] = (),
    folder: Path = Path(),
    trusted: bool = False,
    state: Collection[int] = (),
    guessed: Collection[int] = (),
) -> Task:
    """For this reference. `name` is one of `TASKS`, or a Python file relative to `folder`, which runs if `trusted`."""
    graph = model.graph
    if name == "auto" and any(_RESULT_NAME.fullmatch(tensor.name) for tensor in model.outputs):
        state = {*state, *(place for place, tensor in enumerate(model.outputs) if _ASIDE_NAME.match(tensor.name))}
    results = tuple(output for place, output in enumerate(graph.outputs) if place not in state)
    if state and results:
        shorn = model.with_graph(replace(graph, outputs=results))
        task = choose_task(shorn, name, decoder, labels=labels, folder=folder, trusted=trusted)
        task.state, task.guessed_state = frozenset(state), frozenset(guessed)
        return task
    if name.lower().endswith(".py"):
        path = folder / name.replace("\\", "/")
        return Custom(graph, Script(path, read_text(path), trusted))
    if name not in TASKS:
        raise RuyiError(f"there is no task '{name}'", f"Give a .py file, or one of {', '.join(TASKS)}.")
    if not graph.outputs:
        return Signal(graph)
    if decoder is None and (preset := recognise_decoder(graph)):
        decoder = load_decoder(preset)
    decoder = decoder or _with_nominal_anchors(graph)
    # A two-stage detector's boxes cannot be read from its outputs alone.
    if decoder is not None and decoder.settings.get("head") != "regions":
        own = _detector_task(decoder)
        if name in {"auto", "boxes", own}:
            return Boxes(graph, decoder, own if name == "auto" else name)
    labels = tuple(labels or embedded_labels(model))
    is_assumed = name == "auto"
    name = _recognised(model, len(labels)) if is_assumed else name
    if name == "boxes":
        presets = ", ".join(recognise(graph).candidates)
        hint = f"Choose a decoder, such as {presets}." if presets else "Choose a decoder, or the task signal."
        raise RuyiError("its boxes cannot be read from its outputs", hint, model.path)
    vectors = (at for at, tensor in enumerate(model.outputs) if len(squeezed(tensor.shape)) <= 1)
    place = next(vectors, 0) if (chosen := choice_output(graph)) is None else graph.outputs.index(chosen)
    plain = _PLAIN | {"signal": partial(Signal, is_assumed=is_assumed)}
    task = plain[name](graph) if name in plain else Classes(graph, place, multilabel=name == "multilabel")
    if len(labels) > 1 and [tensor.shape[-1:] for tensor in model.outputs] == [(len(labels),)]:
        task.labels = labels
    return task


def _with_nominal_anchors(graph: Graph) -> Decoder | None:
    """For the raw heads of a YOLO. Both sides are read alike, so how they differ hardly depends on the true anchors."""
    presets = set(recognise(graph).candidates)
    if len(graph.outputs) < 2 or not presets or not presets <= _RAW_YOLO:
        return None
    return load_decoder("yolo-v3", {"anchors": [_NOMINAL_ANCHORS] * len(graph.outputs), "anchors_in_cells": True})


def _detector_task(decoder: Decoder) -> str:
    if decoder.settings.get("masks"):
        return "masks"
    return "keypoints" if decoder.settings.get("keypoints") else "boxes"


def _recognised(model: Model, label_count: int) -> str:
    """`signal` wherever there is doubt."""
    model = model.with_graph(for_one_sample(model.graph))
    graph = model.graph
    if graph.outputs and all(_is_embedding(graph, output) for output in graph.outputs):
        return "embedding"
    if choice_output(graph) is not None:
        return "classes"
    if len(graph.outputs) != 1:
        return "signal"
    ops, shape = last_ops(graph, graph.outputs[0]), squeezed(model.outputs[0].source_shape)
    from_image = input_size(graph) is not None
    if "character" in model.metadata and len(model.outputs[0].shape) == 3:
        return "sequence"
    source, is_named = model.outputs[0].source_shape, model.outputs[0].name.lower() == "logits"
    if is_named and len(source) == 3 and source[-1] > 1 and not from_image:
        if _takes_tokens(graph):
            return "classes"
        if source[-1] >= _FEWEST_SYMBOLS and len(model.inputs[0].shape) == 2:  # From a waveform.
            return "sequence"
    if len(shape) <= 1:
        count = shape[0] if shape else 1
        named = count > 1 and (is_named or label_count in {count, count - 1})
        usual = from_image and count in _USUAL_CLASS_COUNTS and "LOGISTIC" not in ops
        deciding = ops in ({"SOFTMAX"}, {"LOG_SOFTMAX"}, {"ARG_MAX"}) or (ops == {"LOGISTIC"} and count == 1)
        return "classes" if deciding or named or usual else "signal"
    if from_image and shape == _COCO_POSE:
        return "keypoints"
    if mask_output(graph) is not None:
        is_mask = ops in ({"SOFTMAX"}, {"ARG_MAX"}) or (ops == {"LOGISTIC"} and len(shape) == 2)
        return "masks" if is_mask else "signal"
    is_text = from_image and len(shape) == 2 and shape[1] >= _FEWEST_SYMBOLS and ops in ({"SOFTMAX"}, {"LOG_SOFTMAX"})
    return "sequence" if is_text else "signal"


def _takes_tokens(graph: Graph) -> bool:
    inputs = (graph.tensors[index] for index in graph.inputs)
    return any(tensor.dtype in (np.int32, np.int64) and len(tensor.shape) == 2 for tensor in inputs)


def _is_embedding(graph: Graph, output: int) -> bool:
    tensor = graph.tensors[output]
    if tensor.size < _FEWEST_FEATURES:
        return False
    named = _EMBEDDING_NAME.search(tensor.name) is not None and len(tensor.shape) in {2, 3}
    return named or last_ops(graph, output) == {"L2_NORMALIZATION"} or _is_over_its_norm(graph, output)


def _is_over_its_norm(graph: Graph, tensor: int) -> bool:
    """A vector's L2 normalization, spelled out as PyTorch and Keras do."""
    if len(squeezed(graph.tensors[tensor].shape)) != 1 or tensor not in graph.producers:
        return False
    last = graph.nodes[graph.producers[tensor]]
    if last.op not in {"DIV", "MUL"} or len(sides := graph.activation_inputs(last)) != 2:
        return False
    steps, (vector, at) = list[str](), sides
    while at != vector and at in graph.producers and len(steps) < _MOST_NORM_STEPS:
        node = graph.nodes[graph.producers[at]]
        steps.append("SQUARE" if node.op == "MUL" and node.inputs[0] == node.inputs[1] else node.op)
        at = next(iter(graph.activation_inputs(node)), -1)
    return (
        at == vector
        and {"SUM", "SQRT" if last.op == "DIV" else "RSQRT"} <= set(steps)
        and steps[-1] in {"SQUARE", "POW"}
    )
