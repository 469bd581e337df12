"""From an ONNX file to a Model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import onnx

from ruyi.engine.formats.onnx.conformance import nonconformities
from ruyi.engine.formats.onnx.file import load_model, text
from ruyi.engine.formats.onnx.inputs import input_sizes
from ruyi.engine.formats.onnx.notes import with_notes_read
from ruyi.engine.formats.onnx.quantizers import without_tool_suffix
from ruyi.engine.formats.onnx.resizing import OnnxSizes
from ruyi.engine.formats.onnx.translator import Translator
from ruyi.engine.formats.onnx.weights import StoredModel
from ruyi.engine.graph import Graph, Model
from ruyi.engine.graph.model import OPEN_SIZES
from ruyi.engine.graph.sizes import UNTOLD, Sizing
from ruyi.engine.graph.validity import validate
from ruyi.engine.interpreter.store import Loader
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.phrases import phrase

_AS_DECLARED = Sizing()
FILE = "file"
"""The entry of a model's extras that holds its `OnnxFile`."""


@dataclass(frozen=True, eq=False)
class OnnxFile:
    """What a model was read from, so that changes can be written into the user's own graph."""

    stored: StoredModel
    opset: int
    input_shapes: Sizing
    graph: Graph
    """As it was read."""

    @property
    def path(self) -> Path:
        return self.stored.path

    @property
    def proto(self) -> onnx.ModelProto:
        """Not to be changed. `stored.outline` is quicker, where the weights do not matter."""
        return self.stored.whole()

    def read_again(self, sizing: Sizing) -> Model:
        """Into a graph that shares its weights with this one."""
        return _parsed(self.stored, self.opset, sizing, self._sharing)

    @cached_property
    def _sharing(self) -> Mapping[str, Loader]:
        return self.stored.sharing_with(self.graph)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_sharing"}


def read_onnx(path: Path, input_shapes: Mapping[str, Sequence[int]] | None = None) -> Model:
    """`input_shapes` are in the file's own axes. A node that Ruyi cannot run is kept as a custom op."""
    file, opset = load_model(path)
    stored = StoredModel.spilled(file, path)
    del file
    return _parsed(stored, opset, Sizing(input_shapes or {}))


def parse_onnx(file: onnx.ModelProto, opset: int, path: Path, sizing: Sizing = _AS_DECLARED) -> Model:
    return _parsed(StoredModel(file, path), opset, sizing)


def _parsed(stored: StoredModel, opset: int, sizing: Sizing, loaders: Mapping[str, Loader] | None = None) -> Model:
    """Sizes that nothing tells are guessed, so that the model can be browsed. `loaders` replace the stored ones."""
    file, path = stored.outline, stored.path
    sizes = input_sizes(file.graph, sizing, path)
    for shapes in sizes.guesses():
        with np.errstate(all="ignore"):
            translator = Translator(file.graph, opset, path, loaders or stored.loaders)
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
    problems += tuple(nonconformities(file.graph, opset, path))
    model = with_notes_read(validate(Model((graph,), "onnx", path, problems, metadata=metadata)))
    source = OnnxFile(stored, opset, sizing, model.graph)
    if sizes.in_file or translator.deciding:
        extras[OPEN_SIZES] = OnnxSizes(
            sizes.in_file, sizes.open, sizes.untold, translator.deciding, sizing, model.graph, source.read_again
        )
    return replace(model, extras={**extras, FILE: source})


def nodes_by_name(model: Model) -> dict[str, onnx.NodeProto]:
    """The main graph's nodes in the model's file, under the names of their layers."""
    nodes = model.extras[FILE].stored.outline.graph.node if FILE in model.extras else ()
    return {text(node.name) or without_tool_suffix(text(next(filter(None, node.output), ""))): node for node in nodes}
