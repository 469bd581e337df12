"""The training, validation and test parts of a data set, and naming a part as `FILE@PART`."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

Split = Literal["train", "val", "test"]

_WORDS: dict[str, Split] = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "dev": "val",
    "test": "test",
    "testing": "test",
}


def split_in(name: str) -> Split | None:
    """As in `x_train`, `val2017`, `testImages` and `obj_Validation_data`."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
    return next((_WORDS[word.lower()] for word in words if word.lower() in _WORDS), None)


def by_purpose(names: Iterable[str], calibrating: bool) -> list[str]:
    """The best first: the training split calibrates, and the validation split measures."""
    order = ("train", None, "val", "test") if calibrating else ("val", "test", None, "train")
    return sorted(names, key=lambda name: order.index(split_in(name)))


def split_part(source: Path) -> tuple[Path, str]:
    """`data.npz@x_test` is that part of the file, unless a file has this very name."""
    name, at, part = source.name.rpartition("@")
    whole = source.parent / name
    if at and not os.path.exists(source) and os.path.exists(whole):  # noqa: PTH110  (Path.exists can raise.)
        return whole, part
    return source, ""
