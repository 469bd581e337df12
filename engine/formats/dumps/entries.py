"""What each file of a dump folder holds, found without keeping its values."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from ruyi.engine.formats.dumps.index import Listed
from ruyi.engine.formats.dumps.trace import ToolRange
from ruyi.engine.formats.inputs.array_files import AnyArray, open_numpy
from ruyi.engine.formats.nnie.dot import DotLayer
from ruyi.engine.formats.nnie.values import BlobName, count_values, encoding_of, read_values
from ruyi.engine.graph import NCHW, Array, Shape, Tensor, format_shape
from ruyi.engine.graph.logarithmic import FIXED_20_12, LogQuantization
from ruyi.engine.graph.validity import shape_fault
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_bytes, read_text

RAW_SUFFIXES = frozenset({".bin", ".raw"})
TEXT_SUFFIXES = frozenset({".csv", ".txt"})

_HINT = "Dump or copy it again."
_TYPE_IN_NAME = re.compile(r"[._-](u?int(?:8|16|32|64)|float(?:16|32|64))(?![^._-])")
_SHAPE_IN_NAME = re.compile(r"[._-](\d{1,9}(?:x\d{1,9})+)$")
_RKNN_BOARD = re.compile(r"\d+_[A-Za-z]+_(.+)_shape(?:_\d+)+_[a-z]+\d*")
_COMMENT = re.compile(r"#.*")
_BETWEEN_NUMBERS = re.compile(r"[\[\]{}(),;]")


@dataclass(frozen=True)
class Entry:
    path: Path
    tensor: Tensor
    """What the file holds, under the name that it has in a trace without a model. Flat where nothing says more."""
    read: Callable[[], Array]
    """Its values, in the file's order."""
    model_name: str = ""
    """The exact name of its tensor, where an index gives it."""
    blob: BlobName | None = None
    """Set on the vendor's files, which are planar and filed by layer."""
    untyped: bool = False
    """Bytes whose type is only a guess."""
    role: str = ""
    by_a_tool: bool = False
    """It is named by a toolchain that adds tensors of its own, so one that the model lacks is no mistake."""
    any_layout: bool = False
    """Its toolchain writes channels first or last, and does not say which."""
    channels_last: bool = False
    ranges: tuple[ToolRange, ...] = ()

    def load(self) -> Array:
        """As `tensor` describes it, in the engine's layout."""
        values = self.read()
        if values.size != self.tensor.size:
            raise RuyiError("the file has changed since the dump was opened", "Open the folder again.", self.path)
        return np.asarray(self.tensor.from_source(values.reshape(self.tensor.source_shape)), order="C")


Opener = Callable[[], Entry]


def listed_entry(folder: Path, item: Listed) -> Entry:
    path, tensor = folder / item.file, item.tensor
    if path.suffix != ".npy":
        count_values(path, tensor.size)
        return Entry(path, tensor, partial(read_values, path, tensor.size), item.model_name, role=item.role)
    entry = npy_entry(path)
    if (entry.tensor.shape, entry.tensor.dtype) != (tensor.source_shape, tensor.dtype):
        raise RuyiError(f"it holds {entry.tensor.describe()}, but the index says {tensor.describe()}", _HINT, path)
    return replace(entry, tensor=tensor, model_name=item.model_name, role=item.role)


def npy_entry(path: Path) -> Entry:
    def opened() -> AnyArray:
        try:
            return open_numpy(path)[""]
        except (RuyiError, KeyError):
            place = f"it ends at byte {len(read_bytes(path)):,}"
            raise RuyiError(f"it is cut off ({place}), or not a NumPy file of numbers", _HINT, path) from None

    header = opened()
    dtype = header.dtype.newbyteorder("=")
    named = _RKNN_BOARD.fullmatch(path.stem)
    tensor = Tensor(named[1] if named else path.stem, header.shape, dtype)
    return Entry(path, tensor, lambda: np.asarray(opened()).astype(dtype, copy=False), by_a_tool=bool(named))


def array_entry(path: Path, name: str, values: Array, role: str = "") -> Entry:
    """One of the arrays in a file."""
    values = values.astype(values.dtype.newbyteorder("="), copy=False)
    return Entry(path, Tensor(name, values.shape, values.dtype), values.view, role=role, by_a_tool=True)


def archived_entry(path: Path, name: str, values: AnyArray) -> Entry:
    """One array of a `.npz`. It is read again when it is needed, since all the samples' may not fit in memory."""
    entry = array_entry(path, name, np.asarray(values))
    dtype = entry.tensor.dtype
    return replace(entry, read=lambda: np.asarray(open_numpy(path, name or None)[name]).astype(dtype, copy=False))


def text_entry(path: Path) -> Entry:
    """Decimal numbers, as printf or numpy.savetxt writes them. Whole ones are a quantized tensor's stored values."""
    lines = _BETWEEN_NUMBERS.sub(" ", _COMMENT.sub("", read_text(path))).split("\n")
    words = [word for line in lines for word in line.split()]
    try:
        values = np.array(words, np.float64)
    except ValueError:
        number, word = next(
            (n, word) for n, line in enumerate(lines, 1) for word in line.split() if not _is_number(word)
        )
        hint = "Print every value, with nothing between them but spaces or commas."
        raise RuyiError(f"{word[:40]!r} is not a number", hint, path, number) from None
    is_whole = all(word.lstrip("+-").isdigit() for word in words) and np.abs(values).max(initial=0) < 2**31
    with np.errstate(over="ignore"):
        values = values.astype(np.int32 if is_whole else np.float32)
    return Entry(path, Tensor(path.stem, values.shape, values.dtype), values.view)


def _is_number(word: str) -> bool:
    try:
        np.array(word, np.float64)
    except ValueError:
        return False
    return True


def raw_entry(path: Path) -> Entry:
    """The name may give the type and the shape, as `conv1_1x8x8x16_int8.bin` does."""
    size = path.stat().st_size or len(read_bytes(path))
    typed = _TYPE_IN_NAME.search(path.stem)
    name = _TYPE_IN_NAME.sub("", path.stem)
    shaped = _SHAPE_IN_NAME.search(name)
    shape = tuple(map(int, shaped[1].split("x"))) if shaped else None
    # Two numbers are as likely a kernel's size, as in `expand_3x3`.
    if shape and len(shape) == 2 and size not in {math.prod(shape) * width for width in (1, 2, 4)}:
        shape = None
    likely_width = 1 if size % 4 else 4
    by_width = {1: np.int8, 2: np.int16}.get(size // max(math.prod(shape), 1) if shape else likely_width)
    dtype = np.dtype(typed[1] if typed else by_width or np.float32)
    tensor = Tensor(_SHAPE_IN_NAME.sub("", name) if shape else name, shape or (size // dtype.itemsize,), dtype)
    if tensor.nbytes != size:
        raise RuyiError(f"it ends at byte {size:,}, but {tensor.describe()} takes {tensor.nbytes:,}", _HINT, path)
    return Entry(path, tensor, lambda: np.frombuffer(read_bytes(path), dtype), untyped=not typed)


def vendor_entry(path: Path, blob: BlobName, layer: DotLayer | None) -> Entry:
    shape = blob.shape
    if shape and (fault := shape_fault(shape)):
        raise RuyiError(f"by its name, the dump {fault}", _HINT, path)
    described: tuple[int, ...] = ()
    if layer is not None:
        described = layer.input_shape if blob.side == "input" else layer.output_shape
    # The graph gives one shape a side, which for a Concat or a Slice need not be this blob's.
    binding = layer is not None and blob.side == "output" and blob.slot == 0 and layer.type_name != "Slice"
    count = count_values(path, math.prod(shape) if shape else None)
    if not shape and described and count % max(math.prod(described), 1) == 0:
        frames = count // max(math.prod(described), 1)
        stacked = (frames, *described) if binding and all(described) else None
        shape = described if frames == 1 else stacked
    elif not shape and described and binding:
        wanted = f"{format_shape(described)} takes {math.prod(described):,}"
        raise RuyiError(f"the dump holds {count:,} values, but its layer's {wanted}", _HINT, path, count)
    name = layer.name if layer and blob.number else blob.layer
    blob = replace(blob, layer=name)
    if blob.side == "input":
        name += f":input{blob.slot}"
    elif blob.slot:
        name += f":{blob.slot}"
    tensor = _planar_tensor(name, shape or (count,))
    if encoding_of(path.name) == "fixed":
        tensor = replace(tensor, dtype=np.dtype(np.int32), quantization=FIXED_20_12)
    elif encoding_of(path.name) == "codes":
        codes = _codes_of(path, blob, layer)
        tensor = replace(tensor, dtype=codes.dtype, quantization=codes)
    return Entry(path, tensor, lambda: read_values(path, count).astype(tensor.dtype, copy=False), blob=blob)


def without_twins(blobs: Sequence[tuple[Path, BlobName]]) -> Iterator[tuple[Path, BlobName]]:
    """An input is dumped both quantized and dequantized; the decoded file needs no range."""
    decoded = {(blob.layer, blob.slot) for _, blob in blobs if blob.maker == "anti_quant"}
    for path, blob in blobs:
        if not (encoding_of(path.name) == "codes" and (blob.layer, blob.slot) in decoded):
            yield path, blob


def _codes_of(path: Path, blob: BlobName, layer: DotLayer | None) -> LogQuantization:
    if layer is None or blob.slot >= len(layer.deltas):
        raise RuyiError("its integers have no known range", "Put the mapper's cnn_net_tree.dot beside it.", path)
    try:
        return LogQuantization.from_delta(layer.deltas[blob.slot], 16 if layer.bit_mode == 1 else 8)
    except ValueError as error:
        raise RuyiError(str(error), "Check the mapper's cnn_net_tree.dot.", path) from None


def _planar_tensor(name: str, shape: Shape) -> Tensor:
    shape = shape if len(shape) >= 4 else (1, *shape)
    if len(shape) != 4:
        return Tensor(name, shape, np.dtype(np.float32))
    frames, channels, height, width = shape
    return Tensor(name, (frames, height, width, channels), np.dtype(np.float32), source_axes=NCHW)
