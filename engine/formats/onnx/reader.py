"""From an ONNX file to a Model."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ruyi.engine.formats.onnx.file import load_model, text
from ruyi.engine.formats.onnx.translator import Translator
from ruyi.engine.graph import Model
from ruyi.engine.graph.validity import validate


def read_onnx(path: Path, input_shapes: Mapping[str, Sequence[int]] | None = None) -> Model:
    """`input_shapes` are in the file's own axes. A node that Ruyi cannot run is kept as a custom op."""
    file, opset = load_model(path)
    with np.errstate(all="ignore"):
        translator = Translator(file.graph, opset, path)
        graph = translator.run(input_shapes or {})
    metadata = {text(entry.key): text(entry.value).encode() for entry in file.metadata_props}
    extras = {"opset": opset, "producer": f"{text(file.producer_name)} {text(file.producer_version)}".strip()}
    return validate(Model((graph,), "onnx", path, tuple(translator.problems), metadata=metadata, extras=extras))
