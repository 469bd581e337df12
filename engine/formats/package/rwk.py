"""Reading and writing a package."""

import json
import struct
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ruyi.engine.formats.package.deployment import (
    BLOB_TYPES,
    DEPLOYMENT,
    Deployment,
    DeviceSegment,
    InputStage,
    Port,
    deployment_of,
)
from ruyi.engine.formats.package.tables import IDENTIFIER, Decoder, Record, encode
from ruyi.engine.graph import Graph, Model, Node, Tensor
from ruyi.engine.graph.gains import restore_gains
from ruyi.engine.graph.logarithmic import quantization_from_record, quantization_record
from ruyi.engine.graph.validity import validate
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_bytes, write_bytes

VERSION = 1
_HINT = "Copy it again, or map the model again."


def write_package(model: Model, path: Path) -> None:
    """The same model always gives the same bytes."""
    record = {
        "version": VERSION,
        "graphs": [_graph_record(graph) for graph in model.graphs],
        "deployment": asdict(deployment_of(model)),
        "notes": json.dumps(dict(model.notes), sort_keys=True),
        "metadata": [{"name": name, "data": data} for name, data in sorted(model.metadata.items())],
    }
    body = encode("Package", record)
    write_bytes(path, body + struct.pack("<I", zlib.crc32(body)))


def read_package(path: Path) -> Model:
    return parse_package(read_bytes(path), path)


def parse_package(data: bytes, path: Path | None = None) -> Model:
    if data[4:8] != IDENTIFIER:
        hint = "Map a model to make one. The vendor's own files end in .wk."
        raise RuyiError("this is not a Ruyi package", hint, path)
    if zlib.crc32(memoryview(data)[:-4]) != int.from_bytes(data[-4:], "little"):
        raise RuyiError(f"it is cut off or damaged: its {len(data):,} bytes do not give its checksum", _HINT, path)
    try:
        version = Decoder(data).root("Package", only="version")["version"]
        if version > VERSION:
            cause = f"it is a package of version {version}, and this Ruyi reads up to version {VERSION}"
            raise RuyiError(cause, "Update Ruyi, or map the model again with this one.", path)
        record = Decoder(data).root("Package")
        graphs = tuple(map(_graph, record["graphs"]))
        model = validate(
            Model(
                graphs,
                "rwk",
                path,
                notes=dict(json.loads(record["notes"])),
                metadata={entry["name"]: entry["data"].tobytes() for entry in record["metadata"]},
                extras={DEPLOYMENT: _deployment(record["deployment"], graphs[0])},
            )
        )
        return restore_gains(model)
    except (struct.error, ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError) as error:
        raise RuyiError(f"it is damaged ({error})", _HINT, path) from None


def _graph_record(graph: Graph) -> Record:
    nodes = [vars(node) | {"attrs": json.dumps(dict(node.attrs), default=_to_json)} for node in graph.nodes]
    return vars(graph) | {"tensors": [_tensor_record(tensor) for tensor in graph.tensors], "nodes": nodes}


def _tensor_record(tensor: Tensor) -> Record:
    return vars(tensor) | {
        "dtype": tensor.dtype.name,
        "quantization": tensor.quantization and json.dumps(quantization_record(tensor.quantization)),
        "data": None if tensor.data is None else tensor.data.astype(tensor.dtype.newbyteorder("<")).tobytes(),
    }


def _to_json(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return {"$bytes": value.hex()} if isinstance(value, bytes) else dict(value)


def _from_json(value: Any) -> Any:
    if isinstance(value, dict):
        if value.keys() == {"$bytes"}:
            return bytes.fromhex(value["$bytes"])
        return {key: _from_json(member) for key, member in value.items()}
    return tuple(map(_from_json, value)) if isinstance(value, list) else value


def _complete(record: Record, *optional: str) -> Record:
    if missing := [name for name, value in record.items() if value is None and name not in optional]:
        raise ValueError(f"a table lacks its {missing[0]}")
    return record


def _graph(record: Record) -> Graph:
    parts: Record = {"tensors": tuple(map(_tensor, record["tensors"])), "nodes": tuple(map(_node, record["nodes"]))}
    return Graph(**(_complete(record) | parts))


def _tensor(record: Record) -> Tensor:
    dtype, data, codes = np.dtype(record["dtype"]), record["data"], record["quantization"]
    if dtype.kind not in "biufc":
        raise ValueError(f"a tensor has the type {dtype}")
    parts: Record = {
        "dtype": dtype,
        "data": None if data is None else data.view(dtype.newbyteorder("<")).astype(dtype).reshape(record["shape"]),
        "quantization": quantization_from_record(json.loads(codes)) if codes else None,
    }
    return Tensor(**(_complete(record, "quantization", "data", "source_axes", "origin") | parts))


def _node(record: Record) -> Node:
    options = record["custom_options"]
    parts: Record = {
        "attrs": dict(_from_json(json.loads(record["attrs"]))),
        "line": record["line"] or None,
        "custom_options": None if options is None else options.tobytes(),
    }
    return Node(**(_complete(record, "custom_options") | parts))


def _deployment(record: Record, graph: Graph) -> Deployment:
    def port(fields: Record) -> Port:
        if not 0 <= fields["tensor"] < len(graph.tensors) or fields["type"] not in BLOB_TYPES:
            raise ValueError(f"blob '{fields['name']}' has no tensor or no type")
        return Port(**_complete(fields))

    def segment(fields: Record) -> DeviceSegment:
        if not all(0 <= node < len(graph.nodes) for node in fields["nodes"]):
            raise ValueError("a segment lists a node that the graph lacks")
        ports: Record = {side: tuple(map(port, fields[side])) for side in ("inputs", "outputs", "boxes")}
        return DeviceSegment(**(_complete(fields) | ports))

    def stage(fields: Record) -> InputStage:
        if fields["tensor"] not in graph.inputs:
            raise ValueError("preprocessing is given for a tensor that is no input")
        numbers: Record = {name: tuple(fields[name].tolist()) for name in ("mean", "scale")}
        return InputStage(**(_complete(fields, "mean_image") | numbers))

    parts: Record = {"segments": tuple(map(segment, record["segments"])), "stages": tuple(map(stage, record["stages"]))}
    return Deployment(**(_complete(record) | parts))
