"""The raw layers of AIMET, QNN and SNPE, with their encodings."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ruyi.engine.formats.dumps.entries import Entry, Opener, raw_entry
from ruyi.engine.formats.dumps.toolchains.ranges import qualcomm_ranges, ranges_near
from ruyi.engine.formats.dumps.trace import ToolRange
from ruyi.engine.formats.nnie.naming import comparable
from ruyi.engine.graph import Quantization, Tensor
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.files import read_bytes
from ruyi.engine.support.names import natural_key

_SAMPLE = re.compile(r"(?:layer_outputs|Result)_(\d+)")
_ENCODINGS = ("*.encodings", "*_net.json")
_NATIVE = "_native"
_FOLDERS_ABOVE = 3


def is_qualcomm(folder: Path) -> bool:
    """Of one sample's folder."""
    named = _SAMPLE.fullmatch(folder.resolve().name) is not None
    if named or any(any(folder.glob(pattern)) for pattern in _ENCODINGS):
        return any(folder.rglob("*.raw") if named else folder.glob("*.raw"))
    return False


def qualcomm_openers(folder: Path, problems: list[Problem]) -> list[Opener]:
    whole = folder.resolve()
    ranges = ranges_near([whole, *whole.parents[:_FOLDERS_ABOVE]], _ENCODINGS, qualcomm_ranges, problems)

    def opened(path: Path, name: str, role: str = "") -> Entry:
        own = ranges.get(comparable(name.removesuffix(_NATIVE)), ())
        entry = _native(path, own) if name.endswith(_NATIVE) and own else raw_entry(path)
        tensor = replace(entry.tensor, name=name.removesuffix(_NATIVE))
        return replace(entry, tensor=tensor, role=role, by_a_tool=True, any_layout=True, ranges=own)

    # SNPE makes a folder of each part of a name.
    files = {path.relative_to(folder).with_suffix("").as_posix(): path for path in folder.rglob("*.raw")}
    openers: list[Opener] = [partial(opened, files[name], name) for name in sorted(files, key=natural_key)]
    number = _SAMPLE.fullmatch(whole.name)
    if number and (given := whole.parent.parent / "inputs" / f"input_{number[1]}.raw").is_file():
        openers.append(partial(opened, given, given.stem, "input"))
    return openers


def _native(path: Path, ranges: tuple[ToolRange, ...]) -> Entry:
    """In the unsigned integers that its encoding describes."""
    first, size = ranges[0], path.stat().st_size
    if not all(np.allclose([one.low, one.high], [first.low, first.high], 0, first.step / 2) for one in ranges):
        raise RuyiError("the encodings near it disagree", "Leave only this run's encodings beside the dump.", path)
    dtype = np.dtype(np.uint8 if round((first.high - first.low) / first.step) <= np.iinfo(np.uint8).max else np.uint16)
    tensor = Tensor(
        path.stem, (size // dtype.itemsize,), dtype, Quantization.of(first.step, round(-first.low / first.step))
    )
    return Entry(path, tensor, lambda: np.frombuffer(read_bytes(path), dtype, tensor.size))
