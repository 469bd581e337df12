"""What `resources/probe/ruyi_probe.h` prints, among whatever else a board and a terminal add."""

import base64
import re
import struct
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ruyi.engine.formats.load import is_model_file
from ruyi.engine.graph import Array, Tensor
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_bytes

SMALL_BYTES = 4096
"""The probe prints a model's inputs and outputs whole up to this size."""
FLOAT_TOLERANCE = 1e-4
"""Of a float tensor's length as a vector: 80 dB."""

_MARK = "RUYI1 "
_COLOUR = re.compile(r"(?:\x1b|\\e|\^\[|␛)\[[0-9;?]*[A-Za-z]")
_HEX = "[0-9a-f]{1,8}"
_LINE = re.compile(
    rf"({_MARK}(?:E {_HEX}|[BF](?: {_HEX}){{2}}|T(?: {_HEX}){{4,5}}|D(?: {_HEX}){{3}} [A-Za-z0-9+/]{{2,64}}))"
    r"\*([0-9a-f]{8})"
)
_FRAGMENT = re.compile(rf"{_MARK}|[ +/\w]\*[0-9a-f]{{8}}\b")
_HEAD_BYTES = 2**22


@dataclass(frozen=True)
class Checksum:
    size: int
    crc: int
    signed_sum: float | None = None

    @classmethod
    def of(cls, array: Array) -> "Checksum":
        signed_sum = None
        if array.dtype == np.float32:
            with np.errstate(all="ignore"):
                signed_sum = float(np.where(noise_bytes(array.size) & 1, array.ravel(), -array.ravel()).sum(dtype="f8"))
        return cls(array.nbytes, zlib.crc32(array.tobytes()), signed_sum)

    def is_of(self, array: Array) -> bool:
        return (self.size, self.crc) == (array.nbytes, zlib.crc32(array.tobytes()))

    def is_near(self, array: Array) -> bool:
        """Whether it is of these floats, but for rounding."""
        own = Checksum.of(array).signed_sum
        return own is not None and self.signed_sum is not None and abs(own - self.signed_sum) <= tolerance_of(array)


@dataclass
class ProbeRun:
    """One call of Invoke. Tensors go by their index in the main graph."""

    number: int
    line: int
    model_checksum: int | None = None
    checksums: dict[int, Checksum] = field(default_factory=dict)
    pieces: dict[int, dict[int, bytes]] = field(default_factory=dict)
    """Of the tensors that were dumped, by offset."""
    failed_node: int | None = None
    ended: bool = False
    damaged: list[int] = field(default_factory=list)
    """The numbers of lines."""

    def values(self, index: int, tensor: Tensor) -> Array | None:
        """None unless every byte of it arrived."""
        data = b"".join(piece for _, piece in sorted(self.pieces.get(index, {}).items()))
        if len(data) != tensor.nbytes or not data:
            return None
        array = np.frombuffer(data, tensor.dtype).reshape(tensor.shape)
        return array if index not in self.checksums or self.checksums[index].is_of(array) else None


def noise_bytes(count: int) -> Array:
    """The probe's `NoiseByte`."""
    mixed = np.arange(1, count + 1, dtype=np.uint32) * np.uint32(2654435761)
    return (((mixed ^ (mixed >> 15)) * np.uint32(2246822519)) >> 24).astype(np.uint8)


def noise_input(tensor: Tensor) -> Array:
    """The known-answer test's input where there is no sample. Wide integers may be indices, and are 0."""
    if tensor.dtype == np.float32:
        return (noise_bytes(tensor.size) / np.float32(128) - 1).reshape(tensor.shape)
    if tensor.dtype.name in {"int8", "uint8", "int16"}:
        return noise_bytes(tensor.nbytes).view(tensor.dtype).reshape(tensor.shape)
    return np.zeros(tensor.shape, tensor.dtype)


def tolerance_of(array: Array) -> float:
    with np.errstate(all="ignore"):
        return FLOAT_TOLERANCE * float(np.nan_to_num(np.linalg.norm(array.ravel().astype(np.float64)), posinf=0))


def is_probe_log(path: Path) -> bool:
    if is_model_file(path) or not path.is_file():
        return False
    if path.suffix.lower() == ".log":
        return True
    try:
        with path.open("rb") as stream:
            return _LINE.search(_text(stream.read(_HEAD_BYTES))) is not None
    except OSError:
        return False


def read_probe_log(path: Path) -> list[ProbeRun]:
    if runs := parse_probe_log(read_bytes(path)):
        return runs
    hint = "Check the baud rate, and that RUYI_PROBE_PRINT reaches the port. `ruyi export probe` writes the probe."
    raise RuyiError("it holds no whole line of Ruyi's probe", hint, path)


def parse_probe_log(data: bytes) -> list[ProbeRun]:
    runs, damaged = list[ProbeRun](), list[int]()
    for number, line in enumerate(re.split(r"\r*\n|\r", _text(data)), 1):
        whole = [found for found in _LINE.finditer(line) if zlib.crc32(found[1].encode()) == int(found[2], 16)]
        for found in whole:
            _take(found[1].split()[1:], number, runs)
        if line.count(_MARK) > len(whole) or (not whole and _FRAGMENT.search(line)):
            damaged.append(number)
        if runs and (whole or not runs[-1].ended):
            runs[-1].damaged += damaged
            damaged = []
    if runs:
        runs[-1].damaged += damaged
    return runs


def _text(data: bytes) -> str:
    """Dropping zero bytes reads UTF-16, as PowerShell saves it, and a line that a reset has disturbed."""
    return _COLOUR.sub("", data.replace(b"\0", b"").decode("utf-8", "replace"))


def _take(words: list[str], line: int, runs: list[ProbeRun]) -> None:
    kind, (run_number, *numbers) = words[0], (int(word, 16) for word in words[1 : 4 if words[0] == "D" else None])
    run = runs[-1] if runs else None
    # After a reset the numbers start again, and the line that says so may be damaged.
    again = run is not None and kind == "T" and numbers[0] in run.checksums
    if run is None or kind == "B" or again or run.ended or run.number != run_number:
        runs.append(run := ProbeRun(run_number, line))
    if kind == "B":
        run.model_checksum = numbers[0]
    elif kind == "T":
        signed_sum = struct.unpack("<f", struct.pack("<I", numbers[3]))[0] if numbers[3:] else None
        run.checksums[numbers[0]] = Checksum(numbers[1], numbers[2], signed_sum)
    elif kind == "D" and len(words[4]) % 4 != 1:
        run.pieces.setdefault(numbers[0], {})[numbers[1]] = base64.b64decode(words[4] + "==")
    elif kind == "F":
        run.failed_node = numbers[0]
    run.ended = kind == "E"
