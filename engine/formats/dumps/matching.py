"""Which tensor of a model each dump file holds: by name, and failing that by order and size."""

import re
from collections.abc import Sequence

import numpy as np

from ruyi.engine.formats.dumps.entries import Entry
from ruyi.engine.formats.dumps.readings import fits_tightly, readings_of
from ruyi.engine.formats.dumps.trace import Contents, DumpedTrace
from ruyi.engine.formats.nnie.naming import comparable, filed_blobs, source_layers
from ruyi.engine.graph import Graph, Tensor
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase

_REPORT_NODE = re.compile(r"_report_\d+_\d+$")
_COUNTER = re.compile(r"^\d+_+")
_TENSOR_NUMBER = re.compile(r"(?:tensor|t)[_-]?(\d{1,9})")
_GAP, _DIGITS = re.compile(r"[._-]"), re.compile(r"\d+")
_OP_TYPE = re.compile(r"_[A-Z][A-Za-z0-9]*$")
"""tpu-mlir puts it after each name."""
_DEQUANTIZED = "_DequantizeLinear_Output"
"""In a QDQ model of onnxruntime's, the bare name is of the values before they are rounded, and before any ReLU."""
_WHOLE = "Check that the dump is whole and of this model."


def match_entries(entries: Sequence[Entry], graph: Graph, problems: list[Problem]) -> DumpedTrace:
    names = _Names(graph, entries)
    matched: dict[int, Entry] = {}
    nameless: list[Entry] = []
    coded_inputs = 0
    for entry in sorted(entries, key=lambda entry: not entry.tensor.name.endswith(_DEQUANTIZED)):
        index = names.find(entry)
        if index is None and names.is_layer_input(entry):
            coded_inputs += 1
        elif index is None:
            nameless.append(entry)
        elif not (fits_tightly(entry, graph.tensors[index]) or readings_of(entry, graph, graph.tensors[index])):
            problems.append(_misfit(entry, graph.tensors[index]))
        elif matched.setdefault(index, entry) is not entry and not (
            entry.by_a_tool or _REPORT_NODE.search(entry.tensor.name)
        ):
            message = f"not used: {matched[index].path.name} also holds '{graph.tensors[index].name}'"
            problems.append(Problem("warning", message, path=entry.path, cause="unmatched-file"))
    if coded_inputs:
        message = (
            f"{coded_inputs} files hold a layer's input as the engine quantizes it, which this model does not keep"
        )
        problems.append(Problem("note", message, "Open the folder by itself to see them.", entries[0].path.parent))
    _require_one_sample(nameless, names)
    matched |= _of_the_nameless(nameless, graph, set(matched), problems)
    readings = {index: readings_of(entry, graph, graph.tensors[index]) for index, entry in matched.items()}
    if any(way.packing and way.packing.in_blocks for ways in readings.values() for way in ways):
        readings = {at: readings_of(entry, graph, graph.tensors[at], native=True) for at, entry in matched.items()}
    padded = [index for index, (first, *_) in readings.items() if first.packing and first.packing.is_padded]
    if padded:
        message = phrase("files that are larger than their tensors are read as padded ({0})", len(padded))
        problems.append(Problem("note", message, path=matched[padded[0]].path.parent, cause="padded-dump"))
    # An application that was written for channels last would misread an output that has them first.
    inner_maps = {at for at in matched if len(graph.tensors[at].shape) == 4 and at not in graph.outputs}
    maps = (at for at in matched if graph.tensors[at].source_axes or at in inner_maps)
    flat = (at for at in maps if len(matched[at].tensor.shape) == 1)
    turned = {
        at: readings_of(matched[at], graph, graph.tensors[at], native=True) for at in flat if not readings[at][1:]
    }
    turned = {at: ways for at, ways in turned.items() if ways[1:]}
    ranges = {index: entry.ranges for index, entry in matched.items()}
    return DumpedTrace(graph, Contents(readings, ranges, turned))


def _require_one_sample(nameless: Sequence[Entry], names: "_Names") -> None:
    """Files such as img1_conv and img2_conv would be paired by their order, and the other samples' left out."""
    tensors_of: dict[str, dict[int, Entry]] = {}
    for entry in nameless:
        if not (entry.by_a_tool or entry.blob) and (split := names.with_an_affix(entry)):
            tensors_of.setdefault(split[0], {})[split[1]] = entry
    firsts: dict[str, dict[int, Entry]] = {}
    for affix, own in tensors_of.items():
        first = firsts.setdefault(_DIGITS.sub("", affix), own)
        if first is not own and len(shared := sorted(first.keys() & own.keys())) > max(len(first) / 2, 1):
            one, other = first[shared[0]].path, own[shared[0]].path
            cause = f"its files are of several samples, as {one.name} and {other.name} are"
            raise RuyiError(cause, "Put each sample's files in a folder of their own, named after tensors.", one.parent)


def _of_the_nameless(entries: list[Entry], graph: Graph, taken: set[int], problems: list[Problem]) -> dict[int, Entry]:
    if made_up := [entry for entry in entries if entry.by_a_tool]:
        message = phrase(
            "{0} tensors, such as '{1}', are not in the model and are left out", len(made_up), made_up[0].tensor.name
        )
        problems.append(Problem("note" if taken else "error", message, "" if taken else _WHOLE, made_up[0].path))
        entries = [entry for entry in entries if not entry.by_a_tool]
    # Where the files go by the model's names, one with another name is of a layer that the model lacks.
    guessed = _by_order(entries, graph, taken) if len(entries) > len(taken) else {}
    if guessed:
        message = f"{len(guessed)} files were paired with layers by their order and size alone"
        hint = "Name them after their tensors, or put the mapper's cnn_net_tree.dot beside them."
        problems.append(Problem("note", message, hint, entries[0].path.parent, cause="paired-by-order"))
    used = set(map(id, guessed.values()))
    problems += [
        Problem("warning", "it matches no tensor of the model", path=entry.path, cause="unmatched-file")
        for entry in entries
        if id(entry) not in used
    ]
    return guessed


class _Names:
    def __init__(self, graph: Graph, entries: Sequence[Entry]) -> None:
        self._graph = graph
        computed = {name: index for name, index in graph.names.items() if index not in graph.constants}
        origins = {tensor.origin: index for index, tensor in enumerate(graph.tensors) if tensor.origin}
        self._exact = {name: index for name, index in origins.items() if index not in graph.constants} | computed
        self._loose = {comparable(name): index for name, index in self._exact.items()}
        apart = {comparable(entry.blob.layer) for entry in entries if entry.blob and entry.blob.side == "output"}
        blobs, layers = filed_blobs(graph, apart), layers_of(graph).layers
        # The vendor's mapper names merged layers after the first.
        self._filed = {
            (comparable(source_layers(graph, layers[blob.first])[0]), blob.slot): blob.tensor
            for blob in blobs
            if blob.first is not None
        }
        self._filed |= {(comparable(blob.layer), blob.slot): blob.tensor for blob in blobs}
        self._layers = {comparable(layer.name) for layer in layers_of(graph).layers}
        self._read_inputs = {
            (comparable(layer.name), slot): index
            for layer in layers_of(graph).layers
            for slot, index in enumerate(layer.inputs)
            if index in graph.inputs
        }

    def find(self, entry: Entry) -> int | None:
        name, blob = entry.tensor.name, entry.blob
        known: tuple[int | None, ...]
        if entry.model_name:
            known = (self._exact.get(entry.model_name), self._exact.get(entry.tensor.origin or ""))
        elif blob and blob.side == "input":
            known = (self._loose.get(comparable(name)), self._read_inputs.get((comparable(blob.layer), blob.slot)))
        elif blob:
            layer = comparable(_REPORT_NODE.sub("", blob.layer))
            known = (self._filed.get((layer, blob.slot)), None if blob.slot else self._loose.get(layer))
        else:
            only_input = self._graph.inputs[0] if entry.role == "input" and len(self._graph.inputs) == 1 else None
            known = (self._exact.get(name), self._by_file_name(entry), only_input)
        return next((index for index in known if index is not None), None)

    def is_layer_input(self, entry: Entry) -> bool:
        return entry.blob is not None and entry.blob.side == "input" and comparable(entry.blob.layer) in self._layers

    def with_an_affix(self, entry: Entry) -> tuple[str, int] | None:
        """What stands before or after a tensor's name, and that tensor."""
        name = entry.tensor.name
        splits = [(name[: gap.start()], name[gap.end() :]) for gap in _GAP.finditer(name)]
        for affix, rest in (*splits, *(split[::-1] for split in reversed(splits))):
            if (index := self._loose.get(comparable(rest), self._numbered(rest))) is not None:
                return affix, index
        return None

    def _by_file_name(self, entry: Entry) -> int | None:
        name = comparable(entry.tensor.name)
        for spelling in (name if entry.by_a_tool else comparable(entry.path.stem), name, _COUNTER.sub("", name)):
            if spelling in self._loose:
                return self._loose[spelling]
        if entry.path.suffix == ".npz" and (bare := _OP_TYPE.sub("", name)) in self._loose:
            return self._loose[bare]
        if (bare := name.removesuffix(_DEQUANTIZED)) in self._loose:
            return self._loose[bare]
        return self._numbered(name)

    def _numbered(self, name: str) -> int | None:
        numbered = _TENSOR_NUMBER.fullmatch(name)
        if numbered and int(numbered[1]) < len(self._graph.tensors) and int(numbered[1]) not in self._graph.constants:
            return int(numbered[1])
        return None


def _misfit(entry: Entry, tensor: Tensor) -> Problem:
    wanted, hint = f"'{tensor.name}' ({tensor.describe()})", _WHOLE
    if not entry.untyped:
        cause = f"it holds {entry.tensor.size:,} values, but {wanted} has {tensor.size:,}"
        if entry.tensor.shape[1:] and entry.tensor.size == entry.tensor.shape[0] * tensor.size:
            hint = f"If these are {entry.tensor.shape[0]} samples, save each in a folder or a .npz of its own."
    elif entry.tensor.nbytes == tensor.size:
        cause = f"it holds one byte for each value of {wanted}, and does not say whether they are signed"
        hint = "Give the quantized model, or end each file's name with _int8 or _uint8."
    else:
        cause = f"it ends at byte {entry.tensor.nbytes:,}, but {wanted} takes {tensor.nbytes:,}"
    return Problem("error", cause, hint, entry.path)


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
        elif not fits_tightly(entries[row - 1], graph.tensors[order[column - 1]]):
            column -= 1
        else:
            row, column = row - 1, column - 1
            pairs[order[column]] = entries[row]
    return pairs
