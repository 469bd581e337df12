"""The shown model as files for firmware. The window imports this as it starts, so each writer imports its own needs."""

from pathlib import Path

from ruyi.engine.formats.inputs.images import write_image
from ruyi.engine.formats.save import can_save, require_suffix, save_model, suffix_of
from ruyi.engine.graph import Model
from ruyi.engine.support.files import write_text
from ruyi.engine.support.progress import Progress

__all__ = ["can_save", "suffix_of", "write_image"]


def write_plan(model: Model, path: Path, progress: Progress) -> None:
    from ruyi.engine.interpreter.arena import best_plan
    from ruyi.engine.mapper.micro import with_offline_plan

    save_model(with_offline_plan(model, best_plan(model, progress)), path)


def write_array(model: Model, path: Path, progress: Progress) -> None:
    from ruyi.engine.formats.c_array import array_name, tflite_bytes, write_c_array

    write_c_array(tflite_bytes(model), path, array_name(model))


def write_resolver(model: Model, path: Path, progress: Progress) -> None:
    from ruyi.engine.mapper.micro import resolver_code

    require_suffix(path, ".h")
    write_text(path, resolver_code(model, Path(model.name).stem))
