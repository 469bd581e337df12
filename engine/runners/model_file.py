"""A runtime takes a file, and a model in memory may have been changed since it was read, or never have had one."""

from pathlib import Path

from ruyi.engine.formats.save import save_model, suffix_of
from ruyi.engine.graph import Model
from ruyi.engine.support.errors import RuyiError, skipping


def file_of(model: Model, scratch: Path) -> Path:
    """The user's own file where that holds this very model, because it keeps what Ruyi does not understand."""
    with skipping("running the model from its own file", RuyiError):
        if model.path is not None and _holds(model.path, model):
            return model.path.absolute()
    written = scratch / f"model{suffix_of(model)}"
    save_model(model, written)
    return written


def _holds(path: Path, model: Model) -> bool:
    if model.format == "tflite":
        from ruyi.engine.formats.tflite import read_tflite, serialize_tflite

        return serialize_tflite(read_tflite(path)) == serialize_tflite(model)
    if model.format == "onnx":
        from ruyi.engine.formats.onnx.file import load_model
        from ruyi.engine.formats.onnx.reader import FILE

        read = model.extras.get(FILE)
        return read is not None and read.graph is model.graph and read.proto == load_model(path)[0]
    return model.format == "caffe"
