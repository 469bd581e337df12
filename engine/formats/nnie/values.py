"""The vendor's dumps: text with one value a line, in C-H-W order."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import Literal

import numpy as np

from ruyi.engine.graph import Array, Shape
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import atomic_writer, read_bytes, read_text

Encoding = Literal["float", "fixed", "codes", "integers"]
"""Decimal numbers; 20.12 as eight hex digits; logarithmic codes in hex; 32-bit integers in hex, not padded."""

_HINT = "Dump or copy it again."
_HEX = b"0123456789abcdefABCDEF\r\n"
_DECIMAL = b"0123456789+-.eE\r\n"
_REFERENCE_WIDTH = len(f"{1:.18e}")
_LINES_AT_ONCE = 1 << 16
_BLOB = re.compile(
    r"(?P<layer>.+)_(?P<side>input|output)(?P<slot>\d{1,4})(?P<shape>(_\d{1,10})*)"
    r"_(?P<kind>(caffe|anti_quant)(\.linear)?\.float|(quant|inst|func)\.(non)?linear\.hex)",
    re.IGNORECASE,
)
_COMMENT_OR_COMMA = re.compile(r"^#.*|,[ \t]{0,20}$", re.MULTILINE)
_NUMBERED = re.compile(r"seg(\d{1,4})_layer(\d{1,6})", re.IGNORECASE)


@dataclass(frozen=True)
class BlobName:
    """What a dump's file name says."""

    layer: str
    side: str
    """input or output"""
    slot: int
    shape: Shape | None
    """Without the batch. None where the name has none, and on inputs, which carry the shape of the layer's output."""
    maker: str
    """caffe, quant, anti_quant, inst or func"""
    number: tuple[int, int] | None
    """The simulator's segment and layer id."""


def parse_blob_name(file_name: str) -> BlobName | None:
    found = _BLOB.fullmatch(file_name)
    if found is None:
        return None
    side = found["side"].lower()
    shape = tuple(map(int, found["shape"].split("_")[1:])) if side == "output" else ()
    numbered = _NUMBERED.fullmatch(found["layer"])
    number = (int(numbered[1]), int(numbered[2])) if numbered else None
    maker = found["kind"].partition(".")[0].lower()
    return BlobName(found["layer"], side, int(found["slot"]), shape or None, maker, number)


def encoding_of(file_name: str) -> Encoding:
    file_name = file_name.lower()
    if file_name.endswith(".float"):
        return "float"
    if file_name.endswith((".nonlinear.hex", "_weight.hex")):
        return "codes"
    return "integers" if file_name.endswith("_bias.hex") else "fixed"


def read_values(path: Path, count: int | None = None) -> Array:
    """A dump's values, flat: float32, int32 or unsigned codes, as its name says. `count` is how many it must hold."""
    if (even := _even_values(path, count)) is not None:
        return even
    encoding, text = encoding_of(path.name), read_text(path)
    lines = (_COMMENT_OR_COMMA.sub("", text) if "#" in text or "," in text else text).split("\n")
    words = list(filter(None, map(str.strip, lines)))
    try:
        values = _parsed(words, encoding)
    except (ValueError, OverflowError):
        raise _stray_line(path, lines, encoding) from None
    if encoding == "fixed" or path.name.lower().endswith(".nonlinear.hex"):
        _check_widths(path, lines, words)
    if not words or (count is not None and len(words) != count):
        wanted = "" if count is None else f", not {count:,}"
        state = "goes on too long" if len(words) > (count or 0) else "is cut off"
        line = min(len(text.rstrip().split("\n")), (count or 0) + 1)
        raise RuyiError(f"the dump {state}: it holds {len(words):,} values{wanted}", _HINT, path, line)
    # Caffe's reference numbers all have as many digits.
    widths = [len(word.lstrip("-")) for word in words[-2:]]
    if not text.endswith("\n") and widths[0] == _REFERENCE_WIDTH > widths[-1]:
        raise RuyiError("the dump is cut off inside its last number", _HINT, path, len(lines))
    return values


def _even_values(path: Path, count: int | None) -> Array | None:
    """The values of a file that is just as the tools write it; None where it needs a closer look."""
    data, encoding = read_bytes(path), encoding_of(path.name)
    with suppress(ValueError):
        if encoding == "float" and (lines := _even_lines(data, encoding, count)):
            values = _parsed(data.split(), encoding)
            return values if values.size == lines else None
        if encoding == "fixed" and (first := re.match(rb"\w{8}\r?\n", data)):
            width = first.end()
            lines = len(data) // width
            if count in {None, lines} and data[width - 1 :: width] == b"\n" * lines and len(data) == width * lines:
                values = np.frombuffer(bytes.fromhex(data.decode("ascii")), ">i4").astype(np.int32)
                return values if values.size == lines else None
    return None


def count_values(path: Path, count: int | None = None) -> int:
    """Checks a dump as `read_values` does, but parses it only if something about it looks unusual."""
    return _even_lines(read_bytes(path), encoding_of(path.name), count) or read_values(path, count).size


def _even_lines(data: bytes, encoding: Encoding, count: int | None) -> int:
    """The number of lines, if each looks like one whole value; otherwise 0."""
    lines = data.count(b"\n")
    usual = data.endswith(b"\n") and count in {None, lines}
    if encoding == "float":
        usual = usual and count is not None and not data.translate(None, _DECIMAL) and data.count(b".") == lines
    else:
        width = data.find(b"\n") + 1
        usual = usual and 2 < width <= 10 and len(data) == width * lines and not data.translate(None, _HEX)
        usual = usual and data[width - 1 :: width].count(b"\n") == lines
    return lines if usual else 0


def write_values(path: Path, values: Array) -> None:
    """Write in the form that the file's name says."""
    encoding, flat = encoding_of(path.name), values.reshape(-1)
    if encoding == "float":
        pattern = "%.18e\n" if path.name.endswith("_caffe.linear.float") else "%g\n"
    elif encoding == "codes":
        pattern = "%x\n" if path.name.endswith("_weight.hex") else f"%0{2 * flat.itemsize}x\n"
    else:
        pattern, flat = "%08x\n" if encoding == "fixed" else "%x\n", flat.astype(np.int32).view(np.uint32)
    with atomic_writer(path) as stream:
        for start in range(0, flat.size, _LINES_AT_ONCE):
            stream.write(_text(flat[start : start + _LINES_AT_ONCE], pattern).encode("ascii"))


def _text(values: Array, pattern: str) -> str:
    if pattern == "%08x\n":
        return values.astype(">u4").tobytes().hex("\n", 4) + "\n"
    return pattern * values.size % tuple(values.tolist())


def _parsed(words: list[str] | list[bytes], encoding: Encoding) -> Array:
    if encoding == "float":
        with np.errstate(over="ignore"):
            return np.fromiter(map(float, words), np.float64, len(words)).astype(np.float32)
    numbers = np.fromiter(map(int, words, repeat(16)), np.int64, len(words))
    if numbers.min(initial=0) < 0 or numbers.max(initial=0) >> (16 if encoding == "codes" else 32):
        raise ValueError
    if encoding == "codes":
        return numbers.astype(np.uint16 if words and (len(words[0]) > 2 or numbers.max() > 255) else np.uint8)
    return numbers.astype(np.uint32).view(np.int32)


def _stray_line(path: Path, lines: list[str], encoding: Encoding) -> RuyiError:
    start, stop = 0, len(lines)
    while stop - start > 1:
        middle = (start + stop) // 2
        try:
            _parsed([line for line in lines[start:middle] if line.strip()], encoding)
            start = middle
        except (ValueError, OverflowError):
            stop = middle
    kind = "a number" if encoding == "float" else "one hexadecimal value"
    return RuyiError(f"{lines[start].strip()[:40]!r} is not {kind}", f"Remove the line. Or: {_HINT}", path, start + 1)


def _check_widths(path: Path, lines: list[str], words: list[str]) -> None:
    """In a file of padded values, a shorter one was cut. Users' own board code may not pad at all."""
    widths = Counter(map(len, words))
    if len(widths) > 1 and any(word[0] == "0" for word in words if len(word) > 1):
        usual = widths.most_common(1)[0][0]
        number, line = next((n, line) for n, line in enumerate(lines, 1) if len(line.strip()) not in {0, usual})
        raise RuyiError(f"{line.strip()[:40]!r} is cut off or stray: values have {usual} digits", _HINT, path, number)
