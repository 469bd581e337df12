"""Class names, from a text file or from the model itself."""

import re
from collections.abc import Sequence
from pathlib import Path

from ruyi.engine.graph import Model
from ruyi.engine.support.files import detect_encoding, read_text

_INDEXED = re.compile(r"(\d{1,6})(?:\s*[:,;=]\s*|\s+)(\S.*)")


def read_labels(path: Path) -> tuple[str, ...]:
    return parse_labels(read_text(path))


def parse_labels(text: str) -> tuple[str, ...]:
    """One name a line; blank lines do not count. Where every line starts with an index, the indices decide."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    indexed = {int(match[1]): match[2].strip("'\",") for line in lines if (match := _INDEXED.fullmatch(line))}
    # Names such as "30 km/h" begin with a number too, but real indices start at 0 or 1.
    if lines and len(indexed) == len(lines) and min(indexed) <= 1:
        return tuple(indexed.get(index, str(index)) for index in range(max(indexed) + 1))
    return tuple(lines)


def embedded_labels(model: Model) -> tuple[str, ...]:
    """The names in the archive that TFLite metadata appends to a model, if any."""
    for name, content in model.extras.get("attachments", {}).items():
        if name.lower().endswith(".txt"):
            return parse_labels(content.decode(detect_encoding(content), "replace"))
    return ()


def label_of(labels: Sequence[str], index: int) -> str:
    return labels[index] if 0 <= index < len(labels) else str(index)
