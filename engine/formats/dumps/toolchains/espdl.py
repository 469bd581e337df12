"""The test values in ESP-DL's `.info`: integers with their channels last, and a power of two for each tensor."""

import math
import re
from functools import partial
from pathlib import Path

import numpy as np

from ruyi.engine.formats.dumps.entries import Entry, Opener
from ruyi.engine.formats.dumps.trace import ToolRange
from ruyi.engine.graph import Quantization, Tensor
from ruyi.engine.graph.validity import shape_fault
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_text

_INPUTS, _OUTPUTS = "test inputs value:", "test outputs value:"
_HEAD = re.compile(r"^%(.+), shape: \[([\d, ]*)\], exponents: \[([-\d, ]*)\]", re.MULTILINE)
_VALUES = re.compile(
    r"[^\n]*\nvalue: array\(\[([^\]]*)\](?:,\s*shape=\(\d+,\))?(?:,\s*dtype=(int8|int16|int32|float32))?\)"
)
_HINT = "Export it again, with export_test_values=True and the layers in test_output_names."


def espdl_openers(path: Path) -> list[Opener]:
    text = read_text(path)
    start, middle = text.find(_INPUTS), text.find(_OUTPUTS)
    heads = list(_HEAD.finditer(text, start)) if start >= 0 else []
    if not heads:
        raise RuyiError("it holds no test values", _HINT, path)
    returned = re.search(r"^\s*return (.*)$", text, re.MULTILINE)
    outputs = {name.strip().removeprefix("%") for name in returned[1].split(",")} if returned else set()

    def role(head: re.Match[str]) -> str:
        return "input" if head.start() < middle else "output" * (head[1] in outputs)

    return [partial(_entry, path, text, head, role(head)) for head in heads]


def _entry(path: Path, text: str, head: re.Match[str], role: str) -> Entry:
    name, body = head[1], _VALUES.match(text, head.end())
    try:
        shape, (exponent,) = (tuple(map(int, re.findall(r"-?\d+", head[part]))) for part in (2, 3))
        if body is None or shape_fault(shape):
            raise ValueError
        values = np.array(body[1].split(","), np.dtype(body[2] or np.float32))
        # Each array is padded with zeros to a multiple of 16 bytes.
        values, step = values[: math.prod(shape)].reshape(shape), 2.0**exponent
    except (ValueError, OverflowError):
        line = text.count("\n", 0, head.start()) + 1
        raise RuyiError(f"the values of '{name}' are cut off or damaged", _HINT, path, line) from None
    tensor, ranges = Tensor(name, shape, values.dtype), []
    if values.dtype.kind == "i":
        tensor, integers = Tensor(name, shape, values.dtype, Quantization.of(step)), np.iinfo(values.dtype)
        ranges.append(ToolRange(integers.min * step, integers.max * step, step))
    return Entry(path, tensor, values.view, role=role, by_a_tool=True, channels_last=True, ranges=tuple(ranges))
