"""`index.json`, which says what each file of a dump that Ruyi wrote stands for."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ruyi.engine.graph import Tensor
from ruyi.engine.graph.logarithmic import quantization_from_record, quantization_record
from ruyi.engine.graph.validity import shape_fault
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_text, write_text
from ruyi.engine.support.versions import refuse_newer

INDEX_NAME = "index.json"
VERSION = 1
_FORMAT = "ruyi-dump"


@dataclass(frozen=True)
class Listed:
    file: str
    tensor: Tensor
    """What the file holds; its source layout is the file's."""
    model_name: str
    """The tensor's name in the model that was run."""
    role: str = ""
    """input, output or neither"""


def write_index(folder: Path, listed: Sequence[Listed]) -> None:
    records = ",\n".join(f"  {json.dumps(_record(item), ensure_ascii=False)}" for item in listed)
    write_text(folder / INDEX_NAME, f'{{"format": "{_FORMAT}", "version": {VERSION}, "tensors": [\n{records}\n]}}\n')


def read_index(folder: Path) -> list[Listed] | None:
    """None where the folder has no index, or another program's."""
    path = folder / INDEX_NAME
    if not path.is_file() or f'"{_FORMAT}"' not in (text := read_text(path, allow_empty=True, own=True)):
        return None
    try:
        index = json.loads(text)
        refuse_newer("dump", index["version"], VERSION, path)
        return [_listed(record) for record in index["tensors"]]
    except (ValueError, KeyError, TypeError, IndexError, OverflowError, RecursionError) as error:
        hint = "Delete it to read the files by their names, or dump into another folder."
        raise RuyiError(f"the index is damaged ({error})", hint, path, getattr(error, "lineno", None)) from None


def _record(item: Listed) -> dict[str, Any]:
    tensor = item.tensor
    optional = {
        "role": item.role,
        "quantization": tensor.quantization and quantization_record(tensor.quantization),
        "source_axes": tensor.source_axes,
        "aliases": tensor.aliases,
        "origin": tensor.origin,
        "model_name": item.model_name != tensor.name and item.model_name,
    }
    record = {"file": item.file, "name": tensor.name, "shape": tensor.source_shape, "dtype": tensor.dtype.name}
    return record | {key: value for key, value in optional.items() if value}


def _listed(record: dict[str, Any]) -> Listed:
    file, name, shape = str(record["file"]), str(record["name"]), tuple(map(int, record["shape"]))
    if not file.strip(".") or any(mark in file for mark in "/\\:\0"):
        raise ValueError(f"'{file}' is not a file of this folder")
    axes = tuple(map(int, record["source_axes"])) if "source_axes" in record else None
    dtype = np.dtype(str(record["dtype"]))
    if shape_fault(shape) or (axes and sorted(axes) != list(range(len(shape)))) or dtype.kind not in "biufc":
        raise ValueError(f"'{name}' has no possible shape and type")
    shape = tuple(shape[axis] for axis in np.argsort(axes)) if axes else shape
    quantization = quantization_from_record(record["quantization"]) if "quantization" in record else None
    if quantization and (
        dtype.kind not in "iu"
        or quantization.scales.size != (shape[quantization.axis] if quantization.per_channel else 1)
    ):
        raise ValueError(f"the quantization of '{name}' does not fit it")
    aliases = tuple(map(str, record.get("aliases", ())))
    origin = str(record["origin"]) if "origin" in record else None
    tensor = Tensor(name, shape, dtype, quantization, source_axes=axes or None, aliases=aliases, origin=origin)
    return Listed(file, tensor, str(record.get("model_name", name)), str(record.get("role", "")))
