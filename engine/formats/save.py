"""Writing a model in its own format. Each writer is imported when it is first needed."""

import os
from pathlib import Path

from ruyi.engine.formats.load import MODEL_SUFFIXES
from ruyi.engine.graph import Model
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.writes import sparing_inputs

_SUFFIXES = {"tflite": (".tflite", ".lite"), "onnx": (".onnx",), "rwk": (".rwk",)}
_TEXT_SUFFIXES = ((".h", ".hpp", ".cc", ".cpp", ".c"), (".prototxt",))
_FOREIGN_SUFFIXES = (".wk", ".ort", ".pb", ".pt", ".pth", ".h5", ".keras", ".rknn", ".dlc", ".espdl", ".engine")


def can_save(model: Model) -> bool:
    return model.format in _SUFFIXES


def suffix_of(model: Model) -> str:
    if not can_save(model):
        hint = "Quantize it first; Ruyi writes .tflite, .onnx and .rwk files."
        raise RuyiError(f"a {model.format} model cannot be saved as it is", hint, model.path)
    return _SUFFIXES[model.format][0]


def require_suffix(path: Path, suffix: str) -> None:
    """Refuses a name that would pass the content off as another format's."""
    allowed = next(names for names in (*_SUFFIXES.values(), *_TEXT_SUFFIXES) if suffix in names)
    given = path.suffix.lower()
    if given not in allowed and (given in {*MODEL_SUFFIXES, *_FOREIGN_SUFFIXES} or suffix == ".onnx"):
        hint = f"Name it {path.stem}{suffix}."
        if {given, suffix} == {".onnx", ".tflite"}:
            hint = f"Name it {path.stem}{suffix}, or map for the target {given[1:]}-int8."
        raise RuyiError(f"this would be a {suffix} file, and this name says otherwise", hint, path)


def file_size(model: Model) -> int:
    """In bytes, of a TFLite or ONNX model."""
    if model.format == "onnx":
        from ruyi.engine.formats.onnx.writer import file_of

        return int(file_of(model).proto.ByteSize())
    from ruyi.engine.formats.tflite import serialize_tflite

    return len(serialize_tflite(model))


def as_saved(model: Model) -> Model:
    """What reading its file will give. An ONNX file is edited in place, which may not express every change."""
    if model.format != "onnx":
        return model
    from ruyi.engine.formats.onnx.writer import edited, read_back

    return read_back(edited(model), model)


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Write a TFLite or ONNX model, or an NNIE package. Another format's suffix is refused, as are its sources."""
    path = Path(path)
    require_suffix(path, suffix_of(model))
    if model.format == "onnx":
        from ruyi.engine.formats.onnx.writer import write_onnx as write
    elif model.format == "tflite":
        from ruyi.engine.formats.tflite import write_tflite as write
    else:
        from ruyi.engine.formats.package import write_package as write
    with sparing_inputs(model.files.keys):
        write(model, path)
