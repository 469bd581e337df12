"""What Ruyi knows about a model that TFLite has no field for, kept as JSON in one metadata entry.

Runtimes ignore the entry. Other tools copy it while changing the graph, so records are found by tensor name.
"""

import json
from dataclasses import replace
from typing import Any

from ruyi.engine.graph import Graph, Model, Node, Tensor
from ruyi.engine.graph.gains import restore_gains
from ruyi.engine.support.errors import Problem

ENTRY = "ruyi"
VERSION = 1


def pack(model: Model) -> bytes | None:
    """None when there is nothing to add to the standard fields."""
    graph = model.graph
    tensors = {tensor.name: record for tensor in graph.tensors if (record := _tensor_record(tensor))}
    nodes = {
        graph.tensors[node.outputs[0]].name: record
        for node in graph.nodes
        if node.outputs and (record := _node_record(node, graph))
    }
    if not (tensors or nodes or model.notes):
        return None
    content = {"version": VERSION, "notes": dict(model.notes), "tensors": tensors, "nodes": nodes}
    return json.dumps(content, separators=(",", ":"), sort_keys=True).encode("utf-8")


def unpack(model: Model) -> Model:
    if ENTRY not in model.metadata:
        return model
    try:
        content = json.loads(model.metadata[ENTRY])
        if content["version"] > VERSION:
            return _warn(model, "was written by a newer Ruyi", "Upgrade Ruyi to use it.")
        graph = model.graph
        tensors = tuple(_with_record(tensor, content["tensors"].get(tensor.name, {})) for tensor in graph.tensors)
        nodes = tuple(_node_with_record(node, content["nodes"].get(node.name, {})) for node in graph.nodes)
        notes = dict(content["notes"])
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return _warn(model, "is damaged", "Map the model again to restore it.")
    metadata = {name: data for name, data in model.metadata.items() if name != ENTRY}
    model = model.with_graph(replace(graph, tensors=tensors, nodes=nodes))
    return restore_gains(replace(model, notes=notes, metadata=metadata))


def _warn(model: Model, fault: str, hint: str) -> Model:
    problem = Problem("warning", f"the record of where its layers came from {fault} and is ignored", hint, model.path)
    return replace(model, problems=(*model.problems, problem))


def _tensor_record(tensor: Tensor) -> dict[str, Any]:
    record = {"origin": tensor.origin, "aliases": tensor.aliases, "internal": tensor.internal}
    return {key: value for key, value in record.items() if value}


def _with_record(tensor: Tensor, record: dict[str, Any]) -> Tensor:
    if not record:
        return tensor
    origin = str(record["origin"]) if "origin" in record else None
    aliases = tuple(map(str, record.get("aliases", ())))
    return replace(tensor, origin=origin, aliases=aliases, internal=bool(record.get("internal")))


def _node_record(node: Node, graph: Graph) -> dict[str, Any]:
    name = "" if node.name == graph.tensors[node.outputs[0]].name else node.name
    record = {"name": name, "sources": node.sources, "source_op": node.source_op}
    return {key: value for key, value in record.items() if value}


def _node_with_record(node: Node, record: dict[str, Any]) -> Node:
    if not record:
        return node
    sources = tuple(map(str, record.get("sources", ())))
    return replace(
        node, name=str(record.get("name", node.name)), sources=sources, source_op=str(record.get("source_op", ""))
    )
