"""Settling the shapes and layouts of a model's inputs."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import onnx

from ruyi.engine.formats.onnx.file import declared_shape, text
from ruyi.engine.formats.onnx.steps import SourceNode
from ruyi.engine.formats.translation.emitter import Order, plain_order, usual_order
from ruyi.engine.formats.translation.inputs import check_input_shapes, shape_option
from ruyi.engine.graph import NCHW, Shape
from ruyi.engine.graph.sizes import Sizes, Sizing, fits, format_sizes, with_batch_of_one
from ruyi.engine.support.errors import RuyiError

_PREPROCESSING = frozenset(
    {"Add", "Cast", "DequantizeLinear", "Div", "Identity", "Mul", "Pad", "QuantizeLinear", "Sub"}
)
_LONGEST_PREPROCESSING = 16
_STATE = re.compile(r"state|hidden|^[hc]0?$", re.IGNORECASE)
_ANY_PICTURE = ("?", 3, "?", "?")
_PICTURE_GUESSES = (224, 256, 48, 640)
_OTHER_GUESSES = (16, 512, 3000, 1)


@dataclass(frozen=True)
class InputSizes:
    in_file: Mapping[str, Sizes]
    """Only the inputs that have an open size."""
    declared: Mapping[str, Sizes]
    """With what was fixed."""
    known: Mapping[str, Sizes]
    """With the usual sizes too, and a batch of one."""

    @property
    def open(self) -> dict[str, Sizes]:
        return {name: sizes for name, sizes in self.declared.items() if _is_open(sizes)}

    @property
    def untold(self) -> tuple[str, ...]:
        return tuple(name for name, sizes in self.known.items() if _is_open(sizes))

    def guesses(self) -> list[dict[str, Shape]]:
        """Shapes to try in turn; just one where every size is told."""
        count = len(_OTHER_GUESSES) if self.untold else 1
        return [{name: _guessed(sizes, attempt) for name, sizes in self.known.items()} for attempt in range(count)]


def _is_open(sizes: Sizes) -> bool:
    return any(isinstance(size, str) for size in sizes)


def _guessed(sizes: Sizes, attempt: int) -> Shape:
    guess = (_PICTURE_GUESSES if len(sizes) == 4 else _OTHER_GUESSES)[attempt]
    sizes = tuple(3 if "channel" in str(size).lower() else size for size in sizes)
    return tuple(guess if isinstance(size, str) else size for size in sizes)


def input_sizes(graph: onnx.GraphProto, sizing: Sizing, path: Path) -> InputSizes:
    held = {tensor.name for tensor in graph.initializer} | {tensor.values.name for tensor in graph.sparse_initializer}
    declared: dict[str, Sizes] = {}
    for entry in (entry for entry in graph.input if entry.name not in held):
        name, kind = text(entry.name), entry.type.WhichOneof("value") or "tensor_type"
        if kind != "tensor_type":
            cause = f"input '{name}' is of the kind '{kind.removesuffix('_type')}', which is not supported"
            raise RuyiError(cause, "Export it as a numeric tensor.", path)
        given, sizes = sizing.fixed.get(name, sizing.usual.get(name)), declared_shape(entry.type)
        if sizes is None:
            sizes = list(_ANY_PICTURE if given is None else ("?",) * len(given))
        if given is not None and len(given) != len(sizes):
            cause = f"input '{name}' has {len(sizes)} dimensions, but {len(given)} were given"
            raise RuyiError(cause, f"Pass {shape_option(name, sizes)}, with numbers.", path)
        declared[name] = tuple(sizes)
    numbers = {name: [1 if size is None else size for size in shape] for name, shape in sizing.fixed.items()}
    check_input_shapes({**sizing.usual, **numbers}, list(declared), path, empty=True)
    in_file = {name: sizes for name, sizes in declared.items() if _is_open(sizes)}
    declared = _with_sizes(_with_sizes(declared, sizing.fixed), _set_by_weights(graph, in_file, sizing))
    for name, shape in sizing.usual.items():
        if not fits(declared[name], shape):
            cause = f"input '{name}' is {format_sizes(declared[name])}, and cannot be {format_sizes(shape)}"
            raise RuyiError(cause, "Check that the models and the samples belong together.", path)
    known = {name: with_batch_of_one(sizes) for name, sizes in _with_sizes(declared, sizing.usual).items()}
    for name, state in known.items():
        # Recurrent state has its batch second.
        if _STATE.search(name) and len(state) == 3 and state[1] == "?" and isinstance(declared[name][0], int):
            known[name] = (state[0], 1, state[2])
    return InputSizes(in_file, declared, known)


def _set_by_weights(
    graph: onnx.GraphProto, declared: Mapping[str, Sizes], sizing: Sizing
) -> dict[str, list[int | None]]:
    """Exporters leave even the channels open, although the first convolution takes only one number of them."""
    weights = {tensor.name: list(tensor.dims) for tensor in graph.initializer}
    sources = {name: name for name, sizes in declared.items() if name not in sizing.fixed and _is_open(sizes[1:2])}
    found: dict[str, list[int | None]] = {}
    for node in (node for node in graph.node if sources and node.input and node.input[0] in sources):
        name, dims = sources[node.input[0]], weights.get(node.input[1], []) if len(node.input) > 1 else []
        if node.op_type in _PREPROCESSING | {"DynamicQuantizeLinear"} and node.output:
            sources[node.output[0]] = name
        elif node.op_type in {"Conv", "ConvInteger"} and len(dims) == len(declared[name]):
            groups = next((attribute.i for attribute in node.attribute if attribute.name == "group"), 1)
            found[name] = [None, dims[1] * groups, *[None] * (len(dims) - 2)]
    return found


def _with_sizes(declared: Mapping[str, Sizes], given: Mapping[str, Sequence[int | None]]) -> dict[str, Sizes]:
    """A size that is given for one input settles those of the same name in the others."""
    by_name = {
        size: number
        for name, shape in given.items()
        for size, number in zip(declared[name], shape, strict=True)
        if isinstance(size, str) and size != "?" and number is not None
    }

    def settled(name: str, sizes: Sizes) -> Sizes:
        pairs = zip(sizes, given.get(name, (None,) * len(sizes)), strict=True)
        return tuple(by_name.get(str(size), size) if number is None else number for size, number in pairs)

    return {name: settled(name, sizes) for name, sizes in declared.items()}


def deciding_inputs(steps: Sequence[SourceNode], integers: Collection[str], inputs: Collection[str]) -> tuple[str, ...]:
    """Those of the inputs of one integer on which the condition of some If depends, with no other input."""
    sources = {name: frozenset({name}) for name in inputs}
    found: set[str] = set()
    for step in steps if integers else ():
        if step.op == "If" and (own := sources.get(step.input(0), frozenset())).issubset(integers):
            found |= own
        reached = frozenset[str]().union(*(sources.get(name, ()) for name in step.reads))
        sources.update(dict.fromkeys(step.outputs, reached))
    return tuple(sorted(found))


def input_order(name: str, rank: int, readers: Mapping[str, Sequence[SourceNode]]) -> Order:
    """A model from TensorFlow takes its image channels last already, and begins by transposing it."""
    for _ in range(_LONGEST_PREPROCESSING):
        steps = [step for step in readers.get(name, ()) if step.op != "Shape"]
        if steps and steps[0].op == "Transpose" and steps[0].attrs.get("perm") == NCHW:
            return plain_order(rank)
        if not steps or steps[0].op not in _PREPROCESSING:
            break
        name = steps[0].outputs[0]
    return usual_order(rank)
