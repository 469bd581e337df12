"""Opening a model of any format. Each reader is imported when its first file is met."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ruyi.engine.graph import Model
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_bytes
from ruyi.engine.support.writes import recording_reads

InputShapes = Mapping[str, Sequence[int]]


@dataclass(frozen=True)
class _Request:
    path: Path
    weights: Path | None
    input_shapes: InputShapes | None
    signature: str | None


def _tflite(request: _Request) -> Model:
    from ruyi.engine.formats.tflite import read_tflite

    return read_tflite(request.path, request.input_shapes, request.signature)


def _c_array(request: _Request) -> Model:
    from ruyi.engine.formats.c_array import read_c_array

    return read_c_array(request.path, request.input_shapes, request.signature)


def _caffe(request: _Request) -> Model:
    from ruyi.engine.formats.caffe import read_caffe

    return read_caffe(request.path, request.weights, request.input_shapes)


def _onnx(request: _Request) -> Model:
    from ruyi.engine.formats.onnx import read_onnx

    return read_onnx(request.path, request.input_shapes)


def _package(request: _Request) -> Model:
    from ruyi.engine.formats.package import read_package

    return read_package(request.path)


_READERS: dict[str, Callable[[_Request], Model]] = {
    ".tflite": _tflite,
    ".lite": _tflite,
    ".onnx": _onnx,
    ".prototxt": _caffe,
    ".caffemodel": _caffe,
    ".rwk": _package,
    **dict.fromkeys((".cc", ".cpp", ".c", ".h", ".hpp"), _c_array),
}
MODEL_SUFFIXES = tuple(_READERS)


def is_model_file(path: Path) -> bool:
    return path.suffix.lower() in _READERS


def load_model(
    path: str | os.PathLike[str],
    weights: str | os.PathLike[str] | None = None,
    *,
    input_shapes: InputShapes | None = None,
    signature: str | None = None,
) -> Model:
    """Read a `.tflite`, `.onnx`, `.prototxt`, `.rwk` or C array file.

    `weights` is a prototxt's caffemodel, by default the one with the same stem. `input_shapes` sets the sizes of
    inputs by name, in the source's layout. `signature` chooses among those of a `.tflite` file that has several.
    """
    request = _Request(Path(path), None if weights is None else Path(weights), input_shapes, signature)
    reader = _READERS.get(request.path.suffix.lower())
    if reader is None:
        if request.path.suffix.lower() == ".wk":
            hint = "`ruyi info` describes it. To compare it with its model, give the dumps of its run on the board."
            raise RuyiError("a .wk can be inspected, but not run", hint, request.path)
        if read_bytes(request.path)[4:8] != b"TFL3":
            hint = "Give a .tflite, .onnx, .prototxt or .rwk file, or a C array of a .tflite."
            raise RuyiError("this is not a model that Ruyi can load", hint, request.path)
        reader = _tflite
    try:
        with recording_reads() as files:
            return replace(reader(request), files=files)
    except MemoryError:
        hint = "Close other programs. If the file is small, it is damaged: export it again."
        raise RuyiError("there is not enough memory for its tensors", hint, request.path) from None
