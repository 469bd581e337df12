"""Names that come from users' files, made safe or short for where they are shown."""

import re
import sys
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_CONVERTER_NOISE = re.compile(
    r"(Conv2D|depthwise|BiasAdd|FusedBatchNorm(V3)?|ReadVariableOp|MatMul(_quant|_Q\d)?|Relu6?|resource|convolution)(_?\d+)?"
)
_LONGEST_LABEL = 32


def natural_key(name: str) -> list[str | int]:
    """Sorts `frame2` before `frame10`."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", name.casefold()))]


def file_safe(name: str) -> str:
    """A file name that stays inside its folder on every system. Different names may give the same result."""
    # File systems limit a name's bytes, not its letters.
    safe = re.sub(r"[^\w.-]", "_", name)[:80].encode()[:120].decode(errors="ignore").strip(".") or "_"
    return f"_{safe}" if _WINDOWS_DEVICES.match(safe) else safe


def spreadsheet_safe(text: str) -> str:
    """Keeps a spreadsheet from running the text as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text


def printable(text: str) -> str:
    """Keeps a name from moving a terminal's cursor."""
    return "".join(char if char.isprintable() or char == "\n" else "\N{REPLACEMENT CHARACTER}" for char in text)


def short_labels(names: Sequence[str]) -> list[str]:
    """Shorten converter names to what tells them apart. Every label is unique."""
    paths = [_meaningful_parts(name) for name in names]
    depths = [1] * len(paths)
    while True:
        labels = ["/".join(path[-depth:]) for path, depth in zip(paths, depths, strict=True)]
        counts = Counter(labels)
        growing = [
            index
            for index, path in enumerate(paths)
            if depths[index] < len(path)
            and counts[labels[index]] > 1
            and len(labels[index]) + len(path[-depths[index] - 1]) < _LONGEST_LABEL
        ]
        if not growing:
            break
        for index in growing:
            depths[index] += 1
    alike: dict[str, list[int]] = {}
    for index, label in enumerate(labels):
        alike.setdefault(label, []).append(index)
    for group in (group for group in alike.values() if len(group) > 1):
        common = set.intersection(*(set(paths[index]) for index in group))
        for index in group:
            labels[index] = _by_distant_scope(paths[index], depths[index], common) or labels[index]
    labels = [_elide(label) for label in labels]
    counts = Counter(labels)
    return [label if counts[label] == 1 else f"{label} #{index}" for index, label in enumerate(labels)]


def _by_distant_scope(path: list[str], depth: int, common: set[str]) -> str:
    """What tells it from its like, such as its block's number, and then as much of its last parts as fits."""
    depth = max(depth, 2)
    telling, last = [part for part in path[:-depth] if part not in common], path[-depth:]
    while telling and len("/".join(telling + last)) > _LONGEST_LABEL:
        telling, last = (telling, last[:-1]) if last[1:] else (telling[1:], last)
    return "/".join(telling + last) if telling else ""


def shared_scope(names: Sequence[str]) -> str:
    """The longest path that they all lie in."""
    levels = zip(*(name.split("/")[:-1] for name in names), strict=False)
    return "/".join(level[0] for level in takewhile(lambda level: len(set(level)) == 1, levels))


def _meaningful_parts(name: str) -> list[str]:
    # Converters join the names of fused ops with semicolons; the first is the op that gave the value.
    first = name.split(";")[0]
    if len(first) <= _LONGEST_LABEL // 2 + 4 and first.count("/") <= 1:
        return [first or "unnamed"]
    parts = [part for part in first.split("/") if part] or ["unnamed"]
    while len(parts) > 2 and _CONVERTER_NOISE.fullmatch(parts[-1]):
        parts.pop()
    return parts


def _elide(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else "\N{HORIZONTAL ELLIPSIS}" + label[1 - _LONGEST_LABEL :]


def as_the_system_sees(path: Path) -> str:
    """Windows and macOS take names that differ only in case for one."""
    return str(path) if sys.platform == "linux" else str(path).casefold()
