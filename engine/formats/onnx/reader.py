"""From an ONNX file to a Model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import onnx

from ruyi.engine.formats.onnx.file import load_model, text
from ruyi.engine.formats.onnx.notes import with_notes_read
from ruyi.engine.formats.onnx.quantizers import without_tool_suffix
from ruyi.engine.formats.onnx.translator import Translator
from ruyi.engine.graph import Graph, Model
from ruyi.engine.graph.validity import validate

FILE = "file"
"""The entry of a model's extras that holds its `OnnxFile`."""


@dataclass(frozen=True, eq=False)
class OnnxFile:
    """What a model was read from, so that changes can be written into the user's own graph."""

    proto: onnx.ModelProto
    """Never changed."""
    path: Path
    input_shapes: Mapping[str, Sequence[int]]
    graph: Graph
    """As it was read."""


def read_onnx(path: Path, input_shapes: Mapping[str, Sequence[int]] | None = None) -> Model:
    """`input_shapes` are in the file's own axes. A node that Ruyi cannot run is kept as a custom op."""
    file, opset = load_model(path)
    return parse_onnx(file, opset, path, input_shapes)


def parse_onnx(
    file: onnx.ModelProto, opset: int, path: Path, input_shapes: Mapping[str, Sequence[int]] | None = None
) -> Model:
    with np.errstate(all="ignore"):
        translator = Translator(file.graph, opset, path)
        graph = translator.run(input_shapes or {})
    metadata = {text(entry.key): text(entry.value).encode() for entry in file.metadata_props}
    extras = {"opset": opset, "producer": f"{text(file.producer_name)} {text(file.producer_version)}".strip()}
    model = with_notes_read(validate(Model((graph,), "onnx", path, tuple(translator.problems), metadata=metadata)))
    return replace(model, extras={**extras, FILE: OnnxFile(file, path, input_shapes or {}, model.graph)})


def nodes_by_name(model: Model) -> dict[str, onnx.NodeProto]:
    """The main graph's nodes in the model's file, under the names of their layers."""
    nodes = model.extras[FILE].proto.graph.node if FILE in model.extras else ()
    return {text(node.name) or without_tool_suffix(text(next(filter(None, node.output), ""))): node for node in nodes}
