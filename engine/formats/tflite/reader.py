"""Reading a `.tflite` file."""

import io
import math
import struct
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tflite
from flatbuffers import flexbuffers, number_types

from ruyi.engine.formats.tflite import packing, provenance, schema
from ruyi.engine.formats.tflite.hazards import miscomputed
from ruyi.engine.formats.tflite.signatures import Signature, with_signature
from ruyi.engine.formats.tflite.sizes import with_open_sizes
from ruyi.engine.formats.tflite.sparsity import read_sparsity
from ruyi.engine.graph import Array, Graph, Model, Node, Quantization, Shape, Tensor, format_shape
from ruyi.engine.graph.sizes import Sizing
from ruyi.engine.graph.tensor import PACKED_BITS
from ruyi.engine.graph.validity import shape_fault, sparse_fault, validate
from ruyi.engine.support.errors import Problem, RuyiError, log_skipped
from ruyi.engine.support.files import read_bytes
from ruyi.engine.support.phrases import phrase

# What the flatbuffers runtime raises when an offset or a length leads outside the file.
_DAMAGE = (struct.error, IndexError, ValueError, TypeError, KeyError, AttributeError, OverflowError)
_AGAIN = "Copy, download or export it again."
_LARGEST_OPTION_MAP = 4096
_QUANT_SPEC = 14
"""Where a fully connected layer's options have this field, which the bindings lack."""


def read_tflite(
    path: Path, input_shapes: Mapping[str, Sequence[int]] | None = None, signature: str | None = None
) -> Model:
    return parse_tflite(read_bytes(path), path, input_shapes, signature)


def parse_tflite(
    data: bytes,
    path: Path | None = None,
    input_shapes: Mapping[str, Sequence[int]] | None = None,
    signature: str | None = None,
) -> Model:
    if data[4:8] != schema.IDENTIFIER:
        raise RuyiError("this is not a TFLite model: it lacks the TFL3 mark", "Check that it is the right file.", path)
    try:
        model = _Reader(data, path).model()
    except _DAMAGE:
        raise RuyiError(f"the model is cut off or damaged ({len(data):,} bytes)", _AGAIN, path) from None
    return with_open_sizes(with_signature(provenance.unpack(validate(model)), signature), Sizing(input_shapes or {}))


def _text(raw: bytes | bytearray | None) -> str:
    return "" if raw is None else raw.decode("utf-8", "replace")


def _numbers(table: Any, field: str) -> tuple[Any, ...]:
    vector = getattr(table, f"{field}AsNumpy")()
    return () if isinstance(vector, int) else tuple(vector.tolist())


class _Reader:
    def __init__(self, data: bytes, path: Path | None) -> None:
        self._data = bytearray(data)
        self._path = path
        self._root = tflite.Model.GetRootAs(self._data, 0)
        self._misplaced_axes: list[str] = []
        self._special: list[str] = []
        self._sparse_elements = 0
        # Offsets may point at one table again and again; a sound file has far fewer tables than bytes.
        self._tables_left = len(data) // 4

    def model(self) -> Model:
        root = self._root
        self._buffers = [self._buffer(buffer) for buffer in self._tables(root, "Buffers")]
        self._codes = list(self._tables(root, "OperatorCodes"))
        graphs = tuple(self._graph(graph) for graph in self._tables(root, "Subgraphs"))
        metadata = {
            _text(entry.Name()): self._buffers[entry.Buffer()].tobytes() for entry in self._tables(root, "Metadata")
        }
        extras = {
            "description": _text(root.Description()),
            "signatures": tuple(self._signature(table, graphs) for table in self._tables(root, "SignatureDefs")),
            "attachments": self._attachments(),
        }
        problems = *self._refusals(), *self._problems(), *(one.at(self._path) for one in miscomputed(graphs))
        return Model(graphs, "tflite", self._path, problems, metadata=metadata, extras=extras)

    def _tables(self, parent: Any, field: str) -> Iterator[Any]:
        count = getattr(parent, f"{field}Length")()
        self._tables_left -= count
        if self._tables_left < 0:
            raise ValueError("more tables than the file has room for")
        return map(getattr(parent, field), range(count))

    def _buffer(self, buffer: Any) -> Array:
        if buffer.Offset() > 1:
            return np.frombuffer(self._data, np.uint8, buffer.Size(), buffer.Offset())
        return np.asarray(buffer.DataAsNumpy()) if buffer.DataLength() else np.empty(0, np.uint8)

    def _graph(self, graph: Any) -> Graph:
        tables = list(self._tables(graph, "Tensors"))
        stored = tuple(self._tensor(table, index) for index, table in enumerate(tables))
        tensors = tuple(self._with_blocks(table, tensor, stored) for table, tensor in zip(tables, stored, strict=True))
        nodes = tuple(self._node(table, index, tensors) for index, table in enumerate(self._tables(graph, "Operators")))
        return Graph(tensors, nodes, _numbers(graph, "Inputs"), _numbers(graph, "Outputs"), _text(graph.Name()))

    def _tensor(self, table: Any, index: int) -> Tensor:
        name = _text(table.Name()) or f"tensor_{index}"
        shape = _numbers(table, "Shape")
        if fault := shape_fault(shape):
            raise RuyiError(f"tensor '{name}' {fault}", _AGAIN, self._path)
        if table.Type() not in schema.TYPE_NAMES:
            cause = f"tensor '{name}' has type number {table.Type()}, which Ruyi does not know"
            raise RuyiError(cause, "Convert the model with float, 16-bit, 8-bit or 4-bit types.", self._path)
        type_name = schema.TYPE_NAMES[table.Type()]
        dtype = schema.dtype_of(type_name)
        storage = type_name if type_name in schema.STAND_IN_DTYPES else None
        extras: dict[str, Any] = {}
        if signature := _numbers(table, "ShapeSignature"):
            extras["shape_signature"] = signature
        stored, data = self._buffers[table.Buffer()], None
        if stored.size and storage in {"STRING", "VARIANT"}:
            extras["stored"] = stored
        elif stored.size and (sparse := table.Sparsity()) is not None:
            self._sparse_elements += math.prod(shape)
            if fault := sparse_fault(self._sparse_elements):
                raise RuyiError(fault, _AGAIN, self._path)
            extras["sparsity"] = read_sparsity(sparse, stored.view(dtype))
            data = extras["sparsity"].densify(shape)
        elif stored.size:
            data = self._dense(name, stored, shape, dtype, PACKED_BITS.get(type_name))
        quantization = self._quantization(table.Quantization(), name, shape) if dtype.kind in "iu" else None
        return Tensor(
            name, shape, dtype, quantization, data, is_variable=table.IsVariable(), storage=storage, extras=extras
        )

    def _dense(self, name: str, stored: Array, shape: Shape, dtype: np.dtype[Any], bits: int | None) -> Array:
        count = math.prod(shape)
        needed = (count * bits + 7) // 8 if bits else count * dtype.itemsize
        if stored.size < needed:
            cause = f"tensor '{name}' is {format_shape(shape)} {dtype} but has {stored.size:,} of its {needed:,} bytes"
            raise RuyiError(cause, _AGAIN, self._path)
        if bits:
            return packing.unpack(stored, count, bits, dtype).reshape(shape)
        values = stored[:needed].view(dtype).reshape(shape)
        return values if values.flags.aligned else values.copy()

    def _with_blocks(self, table: Any, tensor: Tensor, tensors: tuple[Tensor, ...]) -> Tensor:
        if (found := table.Quantization()) is None or found.DetailsType() != packing.BLOCKWISE:
            return tensor
        if tensor.data is None or tensor.dtype.kind not in "iu":
            cause = f"tensor '{tensor.name}' has a scale for each block, which Ruyi takes only for integer weights"
            raise RuyiError(cause, "Quantize it with one scale.", self._path)
        try:
            return packing.read_blocks(found.Details(), tensor, tensors)
        except (ValueError, IndexError):
            raise RuyiError(f"the scales of tensor '{tensor.name}' do not fit its blocks", _AGAIN, self._path) from None

    def _quantization(self, table: Any, name: str, shape: Shape) -> Quantization | None:
        if table is None or not table.ScaleLength():
            return None
        scales, axis = np.array(table.ScaleAsNumpy()), table.QuantizedDimension()
        zero_points = np.array(_numbers(table, "ZeroPoint") or (0,), np.int64)
        if zero_points.size == 1:
            zero_points = zero_points.repeat(scales.size)
        if scales.size > 1 and len(shape) == 1 and axis != 0:
            self._misplaced_axes.append(name)
            axis = 0
        return Quantization(scales, zero_points, axis)

    def _node(self, table: Any, index: int, tensors: tuple[Tensor, ...]) -> Node:
        code = self._codes[table.OpcodeIndex()]
        # The bindings' BuiltinCode ignores the wide field when it is small, but some writers fill in only that.
        wide = code._tab.GetSlot(10, 0, number_types.Int32Flags)
        number = max(wide, code.DeprecatedBuiltinCode())
        op, attrs, custom = schema.OP_NAMES.get(number, f"BUILTIN_{number}"), schema.read_options(table), None
        if op == "CUSTOM":
            op, custom = _text(code.CustomCode()), self._custom_options(table)
            attrs = _option_map(custom)
        outputs = _numbers(table, "Outputs")
        name = tensors[outputs[0]].name if outputs and 0 <= outputs[0] < len(tensors) else f"{op}_{index}"
        if op == "FULLY_CONNECTED" and (options := table.BuiltinOptions()) and (spec := options.Offset(_QUANT_SPEC)):
            self._special += [name] if options.VectorLen(spec) else []
        return Node(
            op,
            _numbers(table, "Inputs"),
            outputs,
            attrs,
            name,
            intermediates=_numbers(table, "Intermediates"),
            custom_options=custom,
            version=code.Version(),
        )

    def _custom_options(self, table: Any) -> bytes:
        if table.LargeCustomOptionsOffset() > 1:
            size, offset = table.LargeCustomOptionsSize(), table.LargeCustomOptionsOffset()
            return np.frombuffer(self._data, np.uint8, size, offset).tobytes()
        return bytes(table.CustomOptionsAsNumpy()) if table.CustomOptionsLength() else b""

    def _signature(self, table: Any, graphs: tuple[Graph, ...]) -> Signature:
        tensors = graphs[table.SubgraphIndex()].tensors
        inputs, outputs = (
            {_text(entry.Name()): tensors[entry.TensorIndex()].name for entry in self._tables(table, field)}
            for field in ("Inputs", "Outputs")
        )
        return Signature(_text(table.SignatureKey()), table.SubgraphIndex(), inputs, outputs)

    def _attachments(self) -> dict[str, bytes]:
        """Files in a ZIP archive after the model, such as labels."""

        try:
            with zipfile.ZipFile(io.BytesIO(self._data)) as archive:
                stored = [entry for entry in archive.infolist() if entry.file_size <= 16 * len(self._data)]
                return {entry.filename: archive.read(entry) for entry in stored[:64]}
        except Exception as error:  # zipfile raises a dozen kinds; the model is whole without its attachments.
            log_skipped(f"files attached to {self._path}", error)
            return {}

    def _refusals(self) -> Iterator[Problem]:
        for name in self._special[:1]:
            message = phrase("layer '{0}' has a quant_spec, whose arithmetic Ruyi does not have", name)
            yield Problem("error", message, phrase("Quantize it without one."), self._path, cause="unsupported-op")

    def _problems(self) -> tuple[Problem, ...]:
        if not self._misplaced_axes:
            return ()
        message = phrase(
            "{0} one-dimensional tensors, '{1}' the first, name a quantization axis that they do not have; Ruyi "
            "reads it as 0",
            len(self._misplaced_axes),
            self._misplaced_axes[0],
        )
        hint = phrase("TFLite Micro runs this file, but LiteRT refuses it until quantized_dimension is 0.")
        return (Problem("warning", message, hint, self._path, cause="invalid-quantization"),)


def _option_map(options: bytes) -> dict[str, Any]:
    """A custom op's options, where they are the usual small FlexBuffer map of numbers and text."""
    if not 3 <= len(options) <= _LARGEST_OPTION_MAP:
        return {}
    try:
        entries = flexbuffers.GetRoot(options).AsMap
        pairs = [
            (entries.Keys[index].AsKey, flexbuffers.Vector.__getitem__(entries, index)) for index in range(len(entries))
        ]
        return {key: value.Value for key, value in pairs if value.IsNumeric or value.IsBool or value.IsString}
    except _DAMAGE as error:
        log_skipped("reading a custom op's options as a map", error)
        return {}
