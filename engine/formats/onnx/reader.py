"""From an ONNX file to a Model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import onnx

from ruyi.engine.formats.onnx.file import load_model, text
from ruyi.engine.formats.onnx.inputs import input_sizes
from ruyi.engine.formats.onnx.notes import with_notes_read
from ruyi.engine.formats.onnx.quantizers import without_tool_suffix
from ruyi.engine.formats.onnx.resizing import OnnxSizes
from ruyi.engine.formats.onnx.translator import Translator
from ruyi.engine.graph import Graph, Model
from ruyi.engine.graph.model import OPEN_SIZES
from ruyi.engine.graph.sizes import UNTOLD, Sizing
from ruyi.engine.graph.validity import validate
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.phrases import phrase

_AS_DECLARED = Sizing()
FILE = "file"
"""The entry of a model's extras that holds its `OnnxFile`."""


@dataclass(frozen=True, eq=False)
class OnnxFile:
    """What a model was read from, so that changes can be written into the user's own graph."""

    proto: onnx.ModelProto
    """Never changed."""
    path: Path
    input_shapes: Sizing
    graph: Graph
    """As it was read."""


def read_onnx(path: Path, input_shapes: Mapping[str, Sequence[int]] | None = None) -> Model:
    """`input_shapes` are in the file's own axes. A node that Ruyi cannot run is kept as a custom op."""
    file, opset = load_model(path)
    return parse_onnx(file, opset, path, Sizing(input_shapes or {}))


def parse_onnx(file: onnx.ModelProto, opset: int, path: Path, sizing: Sizing = _AS_DECLARED) -> Model:
    """Sizes that nothing tells are guessed, so that the model can be browsed."""
    sizes = input_sizes(file.graph, sizing, path)
    for shapes in sizes.guesses():
        with np.errstate(all="ignore"):
            translator = Translator(file.graph, opset, path)
            graph = translator.run(shapes, sizes.untold, sizing.values)
        if not any(problem.cause == "unknown-shape" for problem in translator.problems):
            break
    else:
        for name in sizes.untold[:1]:
            message = phrase("it fits none of the sizes that were guessed for input '{0}'", name)
            translator.problems.append(Problem("error", message, phrase("Set that input's shape."), path, cause=UNTOLD))
    metadata = {text(entry.key): text(entry.value).encode() for entry in file.metadata_props}
    extras: dict[str, object] = {
        "opset": opset,
        "producer": f"{text(file.producer_name)} {text(file.producer_version)}".strip(),
    }
    chosen = (phrase("the graph has the branch for {0} = {1}", *entry) for entry in sizing.values.items())
    problems = (*translator.problems, *(Problem("note", message, "", path, cause="branch") for message in chosen))
    model = with_notes_read(validate(Model((graph,), "onnx", path, problems, metadata=metadata)))
    if sizes.in_file or translator.deciding:
        again = partial(parse_onnx, file, opset, path)
        extras[OPEN_SIZES] = OnnxSizes(
            sizes.in_file, sizes.open, sizes.untold, translator.deciding, sizing, model.graph, again
        )
    return replace(model, extras={**extras, FILE: OnnxFile(file, path, sizing, model.graph)})


def nodes_by_name(model: Model) -> dict[str, onnx.NodeProto]:
    """The main graph's nodes in the model's file, under the names of their layers."""
    nodes = model.extras[FILE].proto.graph.node if FILE in model.extras else ()
    return {text(node.name) or without_tool_suffix(text(next(filter(None, node.output), ""))): node for node in nodes}
