"""What Ruyi knows about a model that ONNX has no field for, kept as JSON in one metadata entry."""

import base64
import json
from dataclasses import replace

from ruyi.engine.graph import Model, Tensor
from ruyi.engine.graph.gains import SMOOTHED, restore_gains
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.phrases import phrase

ENTRY = "ruyi"
VERSION = 1
MERGED = "merged"
"""The note that lists, by node, the source's layers that were folded into it."""
_OWN_METADATA = "ruyi."


def packed_notes(model: Model) -> str | None:
    """None for a model that Ruyi did not map. ONNX's metadata is text, so Ruyi's binary entries go in here too."""
    if not model.notes:
        return None
    own = {name: data for name, data in model.metadata.items() if name.startswith(_OWN_METADATA)}
    entries = {name: base64.b64encode(data).decode("ascii") for name, data in own.items()}
    content = {"version": VERSION, "notes": dict(model.notes), "metadata": entries}
    return json.dumps(content, separators=(",", ":"), sort_keys=True)


def with_notes_read(model: Model) -> Model:
    """A mapped file keeps its source's names, so each tensor stands for the one of its own name."""
    if ENTRY not in model.metadata:
        return model
    try:
        content = json.loads(model.metadata[ENTRY])
        if content["version"] > VERSION:
            return _ignored(model, phrase("Ruyi's notes in it were written by a newer version, and are ignored"))
        notes = dict(content["notes"])
        own = {name: base64.b64decode(data) for name, data in content["metadata"].items()}
        merged = {name: tuple(map(str, sources)) for name, sources in notes.get(MERGED, {}).items()}
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return _ignored(model, phrase("Ruyi's notes in it are damaged, and are ignored"))
    graph = model.graph
    tensors = tuple(map(_with_origin, graph.tensors))
    nodes = tuple(
        replace(node, sources=tuple(dict.fromkeys((*merged.get(node.name, ()), *node.sources)))) for node in graph.nodes
    )
    metadata = {name: data for name, data in model.metadata.items() if name != ENTRY} | own
    model = model.with_graph(replace(graph, tensors=tensors, nodes=nodes))
    return restore_gains(replace(model, notes=notes, metadata=metadata))


def _with_origin(tensor: Tensor) -> Tensor:
    if tensor.name.endswith(SMOOTHED):
        return replace(tensor, internal=True)
    return tensor if tensor.internal else replace(tensor, origin=tensor.name)


def _ignored(model: Model, message: str) -> Model:
    hint = phrase("Map the model again to restore them.")
    return replace(model, problems=(*model.problems, Problem("warning", message, hint, model.path)))
