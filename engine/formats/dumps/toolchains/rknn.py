"""What RKNN-Toolkit2's `accuracy_analysis` leaves: its float, simulated and board values, and a map of their names."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ruyi.engine.formats.dumps.entries import Entry, Opener, npy_entry, text_entry
from ruyi.engine.formats.dumps.toolchains.ranges import ranges_near, rknn_ranges
from ruyi.engine.formats.nnie.naming import comparable
from ruyi.engine.graph import NCHW
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.files import read_text
from ruyi.engine.support.names import natural_key

MAP_NAME = "map_name_to_file.txt"
GOLDEN, SIMULATOR, RUNTIME = "golden", "simulator", "runtime"
_REPORT = "error_analysis.txt"
_ROW = re.compile(r"^\[(\w+)\] (.+?)(?: +-?[\d.]+ \|.*)? *$", re.MULTILINE)
_CONVERTED = re.compile(r"_u?int(8|16)$")
_RECTIFIERS = frozenset({"Clip", "Relu"})


def is_analysis(folder: Path) -> bool:
    return (folder / MAP_NAME).is_file()


def analysis_of(folder: Path) -> Path | None:
    """The analysis that this folder is a part of."""
    part = folder.resolve().parent if folder.resolve().name == "npy" else folder.resolve()
    return part.parent if part.name in {GOLDEN, SIMULATOR, RUNTIME} and is_analysis(part.parent) else None


def rknn_openers(folder: Path, analysis: Path, problems: list[Problem]) -> list[Opener]:
    stems = _names(analysis / MAP_NAME)
    names, fused = list(stems.values()), _fused(analysis / _REPORT)
    files = {path.stem: path for pattern in ("*.txt", "*.npy", "npy/*.npy") for path in folder.glob(pattern)}
    ranges = ranges_near([analysis, analysis.parent], ("*.quantization.cfg",), rknn_ranges, problems)

    def opened(path: Path, name: str | None) -> Entry:
        entry = npy_entry(path) if path.suffix == ".npy" else text_entry(path)
        tensor = replace(entry.tensor, name=name or entry.tensor.name)
        if len(tensor.shape) == len(NCHW):
            tensor = replace(tensor, source_axes=NCHW).with_source_shape(tensor.shape)
        own = ranges.get(comparable(tensor.name), ())
        return replace(entry, tensor=tensor, role=_role(tensor.name, names), by_a_tool=True, ranges=own)

    order = [*(stem for stem in stems if stem in files), *sorted(files.keys() - stems.keys(), key=natural_key)]
    return [partial(opened, files[stem], stems.get(stem)) for stem in order if stems.get(stem) not in fused]


def _names(path: Path) -> dict[str, str]:
    """File stem -> tensor name, in running order. Names may hold spaces, so the columns are cut by place."""
    title, *lines = read_text(path).split("\n")
    if (column := title.find("file_name")) < 1:
        raise RuyiError("it lacks the column file_name", "Run accuracy_analysis again.", path, 1)
    rows = (line for line in lines[1:] if line[column:].strip())
    return {line[column:].strip().removesuffix(".txt"): line[:column].strip() for line in rows}


def _fused(report: Path) -> set[str]:
    """A convolution before its ReLU is given the ReLU's range, so its file holds nothing that the chip computes."""
    rows = _ROW.findall(read_text(report, allow_empty=True)) if report.is_file() else []
    found, waiting = set[str](), list[str]()
    for op, name in rows:
        if op in _RECTIFIERS:
            found.update(waiting)
        if op == "exDataConvert":
            waiting += [name] * bool(waiting)
        else:
            waiting = [name] * op.startswith("Conv")
    return found


def _role(name: str, names: Sequence[str]) -> str:
    """An input is followed by its quantized form, and an output follows its own."""
    converted = next((other for other in names if other != name and _CONVERTED.sub("", other) == name), None)
    if converted is None or name not in names:
        return ""
    return "input" if names.index(name) < names.index(converted) else "output"
