"""Which tensor of a model each dump file holds: by name, and failing that by order and size."""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np

from ruyi.engine.formats.dumps.entries import Entry
from ruyi.engine.formats.inputs.stimulus import fit_shape
from ruyi.engine.formats.nnie.naming import comparable, filed_blobs, planar_axes
from ruyi.engine.graph import Array, Graph, Tensor
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.interpreter.store import ArrayStore
from ruyi.engine.support.errors import Problem

_REPORT_NODE = re.compile(r"_report_\d+_\d+$")
_COUNTER = re.compile(r"^\d+_+")
_TENSOR_NUMBER = re.compile(r"(?:tensor|t)[_-]?(\d{1,9})")


def match_entries(entries: Sequence[Entry], graph: Graph, problems: list[Problem]) -> ArrayStore:
    names = _Names(graph)
    matched: dict[int, Entry] = {}
    nameless: list[Entry] = []
    coded_inputs = 0
    for entry in entries:
        index = names.find(entry)
        if index is None and names.is_layer_input(entry):
            coded_inputs += 1
        elif index is None:
            nameless.append(entry)
        elif fault := _misfit(entry, graph.tensors[index]):
            problems.append(Problem("error", fault, "Check that the dump is whole and of this model.", entry.path))
        elif matched.setdefault(index, entry) is not entry and not _REPORT_NODE.search(entry.tensor.name):
            message = f"not used: {matched[index].path.name} also holds '{graph.tensors[index].name}'"
            problems.append(Problem("warning", message, path=entry.path, cause="unmatched-file"))
    if coded_inputs:
        message = f"{coded_inputs} files hold a layer's input as the engine codes it, which this model does not keep"
        problems.append(Problem("note", message, "Open the folder by itself to see them.", entries[0].path.parent))
    # Where the files go by the model's names, one with another name is of a layer that the model lacks.
    guessed = _by_order(nameless, graph, set(matched)) if len(nameless) > len(matched) else {}
    if guessed:
        message = f"{len(guessed)} files were paired with layers by their order and size alone"
        hint = "Name them after their tensors, or put the mapper's cnn_net_tree.dot beside them."
        problems.append(Problem("note", message, hint, nameless[0].path.parent, cause="paired-by-order"))
    used = {entry.path for entry in guessed.values()}
    problems += [
        Problem("warning", "it matches no tensor of the model", path=entry.path, cause="unmatched-file")
        for entry in nameless
        if entry.path not in used
    ]
    arrays = ArrayStore()
    for index, entry in (matched | guessed).items():
        arrays.defer(index, partial(_load_as, entry, graph, graph.tensors[index]))
    return arrays


class _Names:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        computed = {name: index for name, index in graph.names.items() if index not in graph.constants}
        origins = {tensor.origin: index for index, tensor in enumerate(graph.tensors) if tensor.origin}
        self._exact = {name: index for name, index in origins.items() if index not in graph.constants} | computed
        self._loose = {comparable(name): index for name, index in self._exact.items()}
        self._filed = {(comparable(blob.layer), blob.slot): blob.tensor for blob in filed_blobs(graph)}
        self._layers = {comparable(layer.name) for layer in layers_of(graph).layers}
        self._read_inputs = {
            (comparable(layer.name), slot): index
            for layer in layers_of(graph).layers
            for slot, index in enumerate(layer.inputs)
            if index in graph.inputs
        }

    def find(self, entry: Entry) -> int | None:
        name, blob = entry.tensor.name, entry.blob
        if entry.model_name:
            known = (self._exact.get(entry.model_name), self._exact.get(entry.tensor.origin or ""))
        elif blob and blob.side == "input":
            known = (self._loose.get(comparable(name)), self._read_inputs.get((comparable(blob.layer), blob.slot)))
        elif blob:
            layer = comparable(_REPORT_NODE.sub("", blob.layer))
            known = (self._filed.get((layer, blob.slot)), None if blob.slot else self._loose.get(layer))
        else:
            known = (self._exact.get(name), self._by_file_name(entry))
        return next((index for index in known if index is not None), None)

    def is_layer_input(self, entry: Entry) -> bool:
        return entry.blob is not None and entry.blob.side == "input" and comparable(entry.blob.layer) in self._layers

    def _by_file_name(self, entry: Entry) -> int | None:
        name = comparable(entry.tensor.name)
        for spelling in (comparable(entry.path.stem), name, _COUNTER.sub("", name)):
            if spelling in self._loose:
                return self._loose[spelling]
        numbered = _TENSOR_NUMBER.fullmatch(name)
        if numbered and int(numbered[1]) < len(self._graph.tensors) and int(numbered[1]) not in self._graph.constants:
            return int(numbered[1])
        return None


def _misfit(entry: Entry, tensor: Tensor) -> str | None:
    wanted = f"'{tensor.name}' ({tensor.describe()})"
    if entry.untyped:
        if entry.tensor.nbytes in {tensor.nbytes, 4 * tensor.size}:
            return None
        return f"it ends at byte {entry.tensor.nbytes:,}, but {wanted} takes {tensor.nbytes:,}"
    if entry.tensor.size != tensor.size:
        return f"it holds {entry.tensor.size:,} values, but {wanted} has {tensor.size:,}"
    return None


def _by_order(entries: Sequence[Entry], graph: Graph, taken: set[int]) -> dict[int, Entry]:
    """The longest run of files that fits the layers in order. Either side may have members that the other lacks."""
    entries = [entry for entry in entries if not entry.model_name and not (entry.blob and entry.blob.side == "input")]
    if any(entry.blob for entry in entries):
        order = [blob.tensor for blob in filed_blobs(graph)]
    else:
        order = [*graph.inputs, *(index for layer in layers_of(graph).layers for index in layer.outputs)]
    order = [index for index in order if index not in taken and not graph.tensors[index].internal]
    sizes = np.array([graph.tensors[index].size for index in order], np.int64)
    lengths = np.array([graph.tensors[index].nbytes for index in order], np.int64)
    # best[i, j] is the most pairs that the first i files make with the first j tensors.
    best = np.zeros((len(entries) + 1, len(order) + 1), np.int32)
    for row, entry in enumerate(entries):
        held = entry.tensor
        fits = (lengths == held.nbytes) | (4 * sizes == held.nbytes) if entry.untyped else sizes == held.size
        best[row + 1, 1:] = np.maximum.accumulate(np.maximum(best[row, 1:], best[row, :-1] + fits))
    pairs, row, column = {}, len(entries), len(order)
    while row and column:
        if best[row, column] == best[row - 1, column]:
            row -= 1
        elif _misfit(entries[row - 1], graph.tensors[order[column - 1]]):
            column -= 1
        else:
            row, column = row - 1, column - 1
            pairs[order[column]] = entries[row]
    return pairs


def _load_as(entry: Entry, graph: Graph, tensor: Tensor) -> Array:
    """The file's values as the model's tensor stores them."""
    held, values = entry.tensor, entry.load()
    if entry.untyped:
        dtype = tensor.dtype if held.nbytes == tensor.nbytes else np.dtype(np.float32)
        values = values.reshape(-1).view(dtype)
    if held.quantization is not None:
        if not (held.dtype == tensor.dtype and held.quantization.same_as(tensor.quantization)):
            values = tensor.from_real(held.to_real(values))
    elif values.dtype.kind in "iu" and tensor.dtype.kind in "iu":
        values = values.astype(tensor.dtype, copy=False)
    elif values.dtype != tensor.dtype:
        values = tensor.from_real(values)
    if entry.model_name and values.shape == tensor.shape:
        return values
    values = held.to_source(values)
    axes = planar_axes(graph, tensor) if entry.blob else tensor.source_axes or tuple(range(len(tensor.shape)))
    shape = tuple(tensor.shape[axis] for axis in axes)
    fitted = fit_shape(values, shape)
    return np.asarray((values.reshape(shape) if fitted is None else fitted).transpose(np.argsort(axes)), order="C")
