"""What `polygraphy run --save-outputs` writes: for each runner and each iteration, whole `.npy` files in base64."""

import base64
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from ruyi.engine.formats.dumps.entries import Entry, Opener, array_entry
from ruyi.engine.formats.inputs.array_files import Stamp, load_numpy
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_text

_HINT = "Write it again with polygraphy run --save-outputs."
_HEAD_BYTES = 64
_FLOAT_RUNNERS = ("onnxrt", "tf")
_DAMAGE = (ValueError, KeyError, TypeError, AttributeError, EOFError, RecursionError)


@dataclass(frozen=True)
class Run:
    runner: str
    iterations: Sequence[Mapping[str, Any]]


def is_polygraphy(path: Path) -> bool:
    if path.suffix.lower() != ".json" or not path.is_file():
        return False
    with path.open("rb") as stream:
        return b"".join(stream.read(_HEAD_BYTES).split()).removeprefix(b"\xef\xbb\xbf").startswith(b'{"lst":')


def runs_of(path: Path) -> Sequence[Run]:
    """The float runner comes first."""
    return _runs(path, Stamp.of(path))


@lru_cache(maxsize=2)
def _runs(path: Path, _: Stamp) -> Sequence[Run]:
    try:
        listed = json.loads(read_text(path))["lst"]
        runs = [Run(str(name), [dict(one["outputs"]) for one in iterations]) for name, iterations in listed]
    except _DAMAGE as error:
        raise RuyiError("it is cut off or damaged", _HINT, path, getattr(error, "lineno", None)) from None
    if not runs or not all(run.iterations for run in runs):
        raise RuyiError("it holds no outputs", _HINT, path)
    return sorted(runs, key=lambda run: not run.runner.startswith(_FLOAT_RUNNERS))


def polygraphy_openers(path: Path, run: Run, iteration: int) -> list[Opener]:
    inputs = _inputs_beside(path, len(run.iterations))
    return [
        *(partial(_entry, path, *item, "input") for item in (inputs[iteration].items() if inputs else ())),
        *(partial(_entry, path, *item, "") for item in run.iterations[iteration].items()),
    ]


def _inputs_beside(path: Path, count: int) -> Sequence[Mapping[str, Any]]:
    """What `--save-inputs` wrote, if it is named like the outputs."""
    beside = path.with_name(path.name.replace("output", "input"))
    if beside == path or not beside.is_file():
        return ()
    try:
        inputs = [dict(one) for one in json.loads(read_text(beside))]
    except _DAMAGE as error:
        raise RuyiError("it is cut off or damaged", _HINT, beside, getattr(error, "lineno", None)) from None
    return inputs if len(inputs) == count else ()


def _entry(path: Path, name: str, stored: Any, role: str) -> Entry:
    try:
        values = load_numpy(base64.b64decode(stored.get("values", stored)["array"]))
        if not isinstance(values, np.ndarray) or values.dtype.kind not in "biuf":
            raise ValueError
    except Exception:  # NumPy passes on whatever its header parser raises.
        raise RuyiError(f"the values of '{name}' are cut off or damaged", _HINT, path) from None
    return array_entry(path, name, values, role)
