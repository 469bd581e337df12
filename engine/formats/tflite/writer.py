"""Writing a standard `.tflite` file."""

import io
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import flatbuffers
import numpy as np

from ruyi.engine.formats.tflite import packing, provenance, schema
from ruyi.engine.formats.tflite.schema import write_offsets, write_table
from ruyi.engine.formats.tflite.signatures import Signature
from ruyi.engine.formats.tflite.sparsity import write_sparsity
from ruyi.engine.graph import Graph, Model, Node, Tensor
from ruyi.engine.graph.tensor import BLOCKS, PACKED_BITS
from ruyi.engine.graph.validity import validate
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import write_bytes

_SCHEMA_VERSION = 3
_BUFFER_ALIGNMENT = 16
_LAST_NARROW_CODE = 127


def write_tflite(model: Model, path: Path) -> None:
    write_bytes(path, serialize_tflite(model))


def serialize_tflite(model: Model) -> bytes:
    """The same model always gives the same bytes. Tensors are written in the engine's layout."""
    stream = io.BytesIO(_Writer(validate(model)).finish())
    if attachments := model.extras.get("attachments"):
        with zipfile.ZipFile(stream, "a") as archive:
            for name, content in attachments.items():
                archive.writestr(zipfile.ZipInfo(name), content)
    return stream.getvalue()


class _Writer:
    def __init__(self, model: Model) -> None:
        graphs = (replace(graph, tensors=packing.with_block_parameters(graph.tensors)) for graph in model.graphs)
        self._model = replace(model, graphs=tuple(graphs))
        self._builder = flatbuffers.Builder(1 << 16)
        # Buffer 0 is empty by convention: it is what tensors without data point at.
        self._buffers = [write_table(self._builder, "Buffer")]
        self._codes: dict[tuple[str, bool, int], int] = {}

    def finish(self) -> bytes:
        builder, model = self._builder, self._model
        # Built first, so that the weights end up behind the tables in the file.
        slots = [[self._buffer(_stored_bytes(tensor)) for tensor in graph.tensors] for graph in model.graphs]
        entries = dict(model.metadata)
        if packed := provenance.pack(model):
            entries[provenance.ENTRY] = packed
        metadata = [
            write_table(builder, "Metadata", Buffer=self._buffer(data), Name=builder.CreateString(name))
            for name, data in entries.items()
        ]
        graphs = [self._graph(graph, buffers) for graph, buffers in zip(model.graphs, slots, strict=True)]
        signatures = [self._signature(found) for found in model.extras.get("signatures", ()) if self._fits(found)]
        root = write_table(
            builder,
            "Model",
            Version=_SCHEMA_VERSION,
            OperatorCodes=write_offsets(builder, [self._operator_code(*key) for key in self._codes]),
            Subgraphs=write_offsets(builder, graphs),
            Description=builder.CreateString(model.extras.get("description") or "Written by Ruyi"),
            Buffers=write_offsets(builder, self._buffers),
            Metadata=write_offsets(builder, metadata) if metadata else None,
            SignatureDefs=write_offsets(builder, signatures) if signatures else None,
        )
        builder.Finish(root, schema.IDENTIFIER)
        return bytes(builder.Output())

    def _buffer(self, data: bytes) -> int:
        if not data:
            return 0
        self._builder.Prep(_BUFFER_ALIGNMENT, len(data))
        self._buffers.append(write_table(self._builder, "Buffer", Data=self._builder.CreateByteVector(data)))
        return len(self._buffers) - 1

    def _indices(self, values: Sequence[int]) -> int:
        return int(self._builder.CreateNumpyVector(np.array(values, np.int32)))

    def _graph(self, graph: Graph, buffers: list[int]) -> int:
        builder = self._builder
        tensors = [self._tensor(tensor, buffer, graph) for tensor, buffer in zip(graph.tensors, buffers, strict=True)]
        return write_table(
            builder,
            "SubGraph",
            Tensors=write_offsets(builder, tensors),
            Inputs=self._indices(graph.inputs),
            Outputs=self._indices(graph.outputs),
            Operators=write_offsets(builder, [self._operator(node) for node in graph.nodes]),
            Name=builder.CreateString(graph.name),
        )

    def _tensor(self, tensor: Tensor, buffer: int, graph: Graph) -> int:
        builder, quantization = self._builder, None
        if tensor.is_blockwise:
            details = packing.write_blocks(builder, tensor.extras[BLOCKS], graph.tensors)
            quantization = write_table(
                builder, "QuantizationParameters", DetailsType=packing.BLOCKWISE, Details=details
            )
        elif tensor.quantization is not None:
            quantization = write_table(
                builder,
                "QuantizationParameters",
                Scale=builder.CreateNumpyVector(tensor.quantization.scales),
                ZeroPoint=builder.CreateNumpyVector(tensor.quantization.zero_points),
                QuantizedDimension=tensor.quantization.axis,
            )
        signature, sparsity = tensor.extras.get("shape_signature", ()), tensor.extras.get("sparsity")
        return write_table(
            builder,
            "Tensor",
            Shape=self._indices(tensor.shape),
            Type=schema.TYPE_CODES[tensor.type_name.upper()],
            Buffer=buffer,
            Name=builder.CreateString(tensor.name),
            Quantization=quantization,
            IsVariable=tensor.is_variable,
            Sparsity=write_sparsity(builder, sparsity) if sparsity else None,
            ShapeSignature=self._indices(signature) if signature and len(signature) == len(tensor.shape) else None,
            HasRank=True,
        )

    def _operator(self, node: Node) -> int:
        builder, custom, composite = self._builder, node.custom_options is not None, node.op == schema.COMPOSITE
        try:
            if not (custom or composite) and (node.op not in schema.OP_CODES or node.op.startswith("STABLEHLO")):
                raise ValueError("Ruyi cannot write this op")
            tag, options = (0, 0) if custom else schema.write_options(builder, node.op, node.attrs)
        except ValueError as error:
            cause = f"{node.op} '{node.name}' cannot go into a .tflite file: {error}"
            raise RuyiError(cause, "Replace the layer, or cut the model before it.", self._model.path) from None
        union = "BuiltinOptions2" if composite else "BuiltinOptions"
        return write_table(
            builder,
            "Operator",
            OpcodeIndex=self._codes.setdefault((node.op, custom, node.version), len(self._codes)),
            Inputs=self._indices(node.inputs),
            Outputs=self._indices(node.outputs),
            **{f"{union}Type": tag, union: options},
            CustomOptions=builder.CreateByteVector(node.custom_options) if node.custom_options else None,
            Intermediates=self._indices(node.intermediates) if node.intermediates else None,
        )

    def _operator_code(self, op: str, custom: bool, version: int) -> int:
        code = schema.OP_CODES["CUSTOM" if custom else op]
        return write_table(
            self._builder,
            "OperatorCode",
            DeprecatedBuiltinCode=min(code, _LAST_NARROW_CODE),
            CustomCode=self._builder.CreateString(op) if custom else None,
            Version=version,
            BuiltinCode=code,
        )

    def _fits(self, signature: Signature) -> bool:
        """Whether a pass has left the signature's tensors as the graph's inputs and outputs."""
        if signature.graph >= len(self._model.graphs):
            return False
        graph = self._model.graphs[signature.graph]
        ends = {graph.tensors[index].name for index in (*graph.inputs, *graph.outputs)}
        return ends >= {*signature.inputs.values(), *signature.outputs.values()}

    def _signature(self, signature: Signature) -> int:
        builder, names = self._builder, self._model.graphs[signature.graph].names

        def tensor_map(entries: Mapping[str, str]) -> int:
            tables = [
                write_table(builder, "TensorMap", Name=builder.CreateString(key), TensorIndex=names[tensor])
                for key, tensor in entries.items()
            ]
            return write_offsets(builder, tables)

        return write_table(
            builder,
            "SignatureDef",
            Inputs=tensor_map(signature.inputs),
            Outputs=tensor_map(signature.outputs),
            SignatureKey=builder.CreateString(signature.key),
            SubgraphIndex=signature.graph,
        )


def _stored_bytes(tensor: Tensor) -> bytes:
    if tensor.is_blockwise:
        return _stored_bytes(tensor.extras[BLOCKS].integers)
    if "stored" in tensor.extras:
        return bytes(tensor.extras["stored"])
    if tensor.data is None:
        return b""
    if "sparsity" in tensor.extras:
        return bytes(tensor.extras["sparsity"].values.tobytes())
    if tensor.storage in PACKED_BITS:
        return packing.pack(tensor.data, PACKED_BITS[tensor.storage])
    return tensor.data.tobytes()
