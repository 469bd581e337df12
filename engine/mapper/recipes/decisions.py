"""What a quantized model has decided, in the names of the float model that another tool will be given."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ruyi.engine.formats.onnx.reader import nodes_by_name
from ruyi.engine.graph import OMITTED, Graph, Model, Node, Tensor
from ruyi.engine.graph.gains import gains_of
from ruyi.engine.graph.traits import ARITHMETIC, CLAMPS, CONVERSIONS, RESHAPING, SCALE_KEEPING, WEIGHTED
from ruyi.engine.mapper.job import PRECISIONS, Precision
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase

_MULTIPLYING = WEIGHTED.keys() | {"BATCH_MATMUL"}
_HELPERS = RESHAPING | {"TRANSPOSE"}
_ACTIVATIONS = CLAMPS.keys() | {"ELU", "GELU", "HARD_SWISH", "LEAKY_RELU", "LOGISTIC", "PRELU", "TANH"}
_ORDINARY = SCALE_KEEPING | ARITHMETIC | _ACTIVATIONS | {"MEAN"}
_PRECISIONS: dict[str, Precision] = {"int8": "int8", "uint8": "int8", "int16": "int16", "uint16": "int16"}


@dataclass(frozen=True)
class Range:
    dtype: str
    scale: float
    zero_point: int

    @property
    def bits(self) -> int:
        return np.iinfo(self.dtype).bits

    @property
    def steps_below_zero(self) -> int:
        return self.zero_point - np.iinfo(self.dtype).min

    @property
    def low(self) -> float:
        return -self.steps_below_zero * self.scale

    @property
    def high(self) -> float:
        return (np.iinfo(self.dtype).max - self.zero_point) * self.scale


@dataclass(frozen=True)
class Choice:
    """For one layer of the float model."""

    name: str
    op: str
    """In the file's own word."""
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    precision: Precision
    multiplies: bool
    ordinary: bool
    """An activation, a sum or a move of data."""
    clamps: bool
    unrounded: bool = False
    """It multiplies integers, and its result stays in float."""
    incidental: bool = False
    """In float only because a QDQ file leaves what lies between two convolutions so. An NPU fuses such layers."""

    @property
    def on_npu(self) -> Precision:
        return "int8" if self.incidental else self.precision


@dataclass(frozen=True, eq=False)
class Decisions:
    source: Model
    candidate: Model
    layers: tuple[Choice, ...]
    ranges: Mapping[str, Range]
    per_channel: bool
    problems: tuple[Problem, ...]

    def ranges_before_clamps(self) -> dict[str, Range]:
        """With the range of each clamp's output for its input too, where nothing else reads that."""
        readers, ranges = _readers(self.layers), dict(self.ranges)
        for layer in reversed(self.layers):
            if layer.clamps and layer.outputs[0] in ranges:
                for name in (name for name in layer.inputs if len(readers[name]) == 1):
                    ranges.setdefault(name, ranges[layer.outputs[0]])
        return ranges


@dataclass(frozen=True, eq=False)
class Draft:
    """A recipe, before it is written."""

    text: str
    wider: Mapping[str, str]
    """Layer -> its precision, in the tool's word."""
    ranges: int
    problems: tuple[Problem, ...] = ()
    beside: Mapping[str, str] | None = None
    """Further files, by what replaces the recipe's suffix."""


def decisions_of(source: Model, candidate: Model, asked: Collection[str] = ()) -> Decisions:
    """`asked` names the layers whose precision was chosen on purpose."""
    layers = list(_choices(source, candidate))
    if candidate.format == "onnx":
        layers = _with_incidental(layers, asked, _names(source.graph, source.graph.outputs))
    ranges, rescaled = dict[str, Range](), set[str]()
    for tensor, name in _counterparts(source.graph, candidate.graph):
        if gains_of(tensor) is not None:
            rescaled.add(name)
        elif (known := tensor.quantization) and not known.per_channel and tensor.dtype.name in _PRECISIONS:
            ranges.setdefault(name, Range(tensor.dtype.name, known.scale, known.zero_point))
    problems = []
    if rescaled:
        message = phrase("{0} tensors were equalized, so their ranges do not fit the float model", len(rescaled))
        hint = phrase("The tool calibrates those. No recipe carries changed weights, so expect less than tuning gave.")
        problems.append(Problem("warning", message, hint, candidate.path, cause="equalized"))
    per_channel = any(tensor.quantization and tensor.quantization.per_channel for tensor in candidate.graph.tensors)
    kept = {name: found for name, found in ranges.items() if name not in rescaled}
    return Decisions(source, candidate, tuple(layers), kept, per_channel, tuple(problems))


def _counterparts(source: Graph, candidate: Graph) -> Iterator[tuple[Tensor, str]]:
    """The candidate's activations, each with its name in the source. A converted copy comes after its original."""
    found: dict[int, str] = {}
    for index in (*candidate.inputs, *candidate.producers):
        tensor = candidate.tensors[index]
        names = () if tensor.internal else (tensor.origin, tensor.name, *tensor.aliases)
        if place := [source.names[name] for name in names if name and name in source.names][:1]:
            found[index] = source.tensors[place[0]].name
        elif index in candidate.producers and (node := candidate.nodes[candidate.producers[index]]).op in CONVERSIONS:
            found.update({index: found[node.inputs[0]]} if node.inputs[0] in found else {})
    return ((candidate.tensors[index], name) for index, name in found.items() if index not in candidate.constants)


def _choices(source: Model, candidate: Model) -> Iterator[Choice]:
    graph, other = source.graph, candidate.graph
    made: dict[str, list[Node]] = defaultdict(list)
    for node in other.nodes:
        if node.outputs and not other.is_constant(node):
            for name in {node.name, *node.sources}:
                made[name].append(node)
    groups: dict[str, list[Node]] = defaultdict(list)
    for node in graph.nodes:
        if not graph.is_constant(node):
            groups[node.name].append(node)
    weighted = [name for name, nodes in groups.items() if any(node.op in _MULTIPLYING for node in nodes)]
    if 2 * sum(name in made for name in weighted or groups) <= len(weighted or groups):
        cause = f"few of its layers have the names of those in {source.name}"
        raise RuyiError(cause, "Give a model that was mapped or tuned from that one.", candidate.path)
    written: dict[str, Precision] = {}
    products = _quantized_products(candidate)
    for name, nodes in groups.items():
        outputs = _names(graph, [tensor for node in nodes for tensor in node.outputs])
        read = _names(graph, [tensor for node in nodes for tensor in graph.activation_inputs(node)])
        inputs, ops = tuple(given for given in read if given not in outputs), {node.op for node in nodes}
        if not outputs:
            continue
        if any(node.op not in CONVERSIONS for node in made[name]):
            precision = _precision(other, made[name], products)
        else:  # A layer that the candidate has no need of, such as a transpose, goes with the one before it.
            precision = written.get(inputs[0], "int8") if inputs else "float"
        written.update(dict.fromkeys(outputs, precision))
        multiplies, op = not ops.isdisjoint(_MULTIPLYING), nodes[-1].source_op or nodes[-1].op
        clamps = op == "Clip" or ops <= CLAMPS.keys()
        unrounded = name in products and not other.tensors[made[name][-1].outputs[0]].quantization
        yield Choice(name, op, inputs, outputs, precision, multiplies, ops <= _ORDINARY, clamps, unrounded)


def _names(graph: Graph, tensors: Collection[int]) -> tuple[str, ...]:
    """Of the real-valued ones that the file has too."""
    known = (graph.tensors[index] for index in tensors)
    return tuple(dict.fromkeys(tensor.name for tensor in known if not tensor.internal and tensor.dtype.kind == "f"))


def _precision(graph: Graph, nodes: list[Node], products: Collection[str]) -> Precision:
    """Of the candidate's nodes for one layer. `products` are the QDQ layers that multiply two quantized operands."""
    working = [node for node in nodes if node.op not in CONVERSIONS]
    main = [node for node in working if node.op in _MULTIPLYING]
    main = main or [node for node in working if node.op not in _HELPERS] or working
    results = [graph.tensors[node.outputs[0]] for node in main]
    if all(tensor.quantization for tensor in results):
        return _widest(results)
    # A QDQ layer that has no 8-bit kernel is read as float ops between its own conversions.
    inner = {tensor for node in working for tensor in node.outputs}
    operands = [_stored(graph, t) for node in main for t in graph.activation_inputs(node) if t not in inner]
    operands = operands or [_stored(graph, tensor) for tensor in graph.activation_inputs(main[0])]
    if main[0].op in _MULTIPLYING:
        return _widest(operands) if main[0].name in products else "float"
    rounded = [graph.tensors[node.outputs[0]] for node in nodes if node.op == "QUANTIZE" and node.name == main[0].name]
    return _widest([*operands, *rounded]) if rounded else "float"


def _quantized_products(model: Model) -> set[str]:
    nodes = nodes_by_name(model)
    real = {node.output[0] for node in nodes.values() if node.op_type == "DequantizeLinear"}
    return {name for name, node in nodes.items() if real.issuperset(node.input[:2])}


def _widest(tensors: Collection[Tensor]) -> Precision:
    real = (tensor for tensor in tensors if tensor.quantization or tensor.dtype.kind == "f")
    return max(map(_precision_of, real), key=PRECISIONS.index, default="float")


def _precision_of(tensor: Tensor) -> Precision:
    return _PRECISIONS.get(tensor.dtype.name, "float") if tensor.quantization else "float"


def _stored(graph: Graph, tensor: int) -> Tensor:
    """What a tensor was before it was dequantized and reshaped."""
    while graph.tensors[tensor].quantization is None and tensor in graph.producers:
        node = graph.nodes[graph.producers[tensor]]
        if node.op not in _HELPERS | {"DEQUANTIZE"} or node.inputs[0] == OMITTED:
            break
        tensor = node.inputs[0]
    return graph.tensors[tensor]


def _readers(layers: Collection[Choice]) -> dict[str, list[Choice]]:
    readers: dict[str, list[Choice]] = defaultdict(list)
    for layer in layers:
        for name in layer.inputs:
            readers[name].append(layer)
    return readers


def _with_incidental(layers: list[Choice], asked: Collection[str], outputs: Collection[str]) -> list[Choice]:
    """A float layer is needed if its values reach an output or a less ordinary float layer before they are rounded."""
    readers, needed = _readers(layers), set[str]()
    for layer in reversed(layers):
        onward = any(reader.name in needed for name in layer.outputs for reader in readers[name])
        special = not layer.ordinary or any(name in outputs for name in layer.outputs)
        if layer.precision == "float" and (onward or special):
            needed.add(layer.name)
    # The division that ends a normalization is ordinary, but it reads a root or a sum that is not.
    for layer in layers:
        if layer.name in needed and not layer.multiplies:
            following = (reader for name in layer.outputs for reader in readers[name])
            needed.update(reader.name for reader in following if reader.precision == "float")
    kept = needed | set(asked)
    return [replace(layer, incidental=layer.precision == "float" and layer.name not in kept) for layer in layers]
