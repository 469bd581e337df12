"""Collecting the nodes and tensors that source layers turn into."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ruyi.engine.graph import OMITTED, Array, GraphBuilder, Node, Quantization, Shape, Tensor
from ruyi.engine.graph.validity import shape_fault

Order = tuple[int, ...]
"""The source's axes, in the order in which they are stored."""

CHANNELS_LAST = (0, 2, 3, 1)
FLOAT = np.dtype(np.float32)
INVALID_LAYER = "INVALID_LAYER"
"""The op of a layer that is kept for browsing although its parameters do not fit its inputs."""


class LayerError(Exception):
    """The layer contradicts itself or its inputs. The reader adds the file and the layer."""


class UnsupportedError(LayerError):
    """The layer is valid, but in a form that Ruyi does not run."""

    hint = "Cut the model before it."


class TrainingModeError(UnsupportedError):
    hint = "Call the model's eval(), and export it again."


LAYER_FAILURES = (LayerError, ValueError, IndexError, TypeError, KeyError, AttributeError, ArithmeticError)
"""Python's and NumPy's own complaints about a layer's numbers are as good as ours."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise LayerError(message)


def require_support(condition: object, what: str) -> None:
    if not condition:
        raise UnsupportedError(what)


def checked_shape(shape: Iterable[int]) -> Shape:
    lengths = tuple(map(int, shape))
    if fault := shape_fault(lengths):
        raise LayerError(f"a tensor of it {fault}")
    return lengths


def plain_order(rank: int) -> Order:
    return tuple(range(rank))


def usual_order(rank: int) -> Order:
    return CHANNELS_LAST if rank == 4 else plain_order(rank)


def integers(values: Iterable[Any]) -> Array:
    """A shape, or a list of axes, as TFLite's ops take them."""
    return np.array(list(values), np.int32)


@dataclass(frozen=True)
class Value:
    """A tensor's elements, seen as the source's `shape` with its axes stored in `order`."""

    tensor: int
    shape: Shape
    order: Order
    dtype: np.dtype[Any] = FLOAT

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def stored_shape(self) -> Shape:
        return self.stored(self.shape)

    @property
    def source_axes(self) -> tuple[int, ...] | None:
        return None if self.order == plain_order(self.ndim) else tuple(map(self.order.index, range(self.ndim)))

    def stored(self, per_axis: Sequence[Any]) -> tuple[Any, ...]:
        """One item for each source axis, put in the stored order."""
        return tuple(per_axis[axis] for axis in self.order)


Operand = Value | Array


@dataclass(frozen=True)
class Origin:
    """The source layer that is being translated."""

    name: str
    op: str
    line: int | None = None
    folded: tuple[str, ...] = ()
    """Other source layers that it absorbs."""
    weight_names: Mapping[str, str] = field(default_factory=dict)
    """The file's own name for the constant in each role, if it has one."""


class Emitter(GraphBuilder):
    """Everything it adds is internal until it is published."""

    def __init__(self) -> None:
        super().__init__()
        self.origin = Origin("", "")
        self.first_tensor = self.first_node = 0
        """Where the current layer's own begin."""
        self._taken: set[str] = set()
        self._repeats: dict[str, int] = {}

    def reserve(self, names: Iterable[str]) -> None:
        """Made-up names will avoid these."""
        self._taken.update(names)

    def begin(self, origin: Origin) -> None:
        self.origin = origin
        self.first_tensor, self.first_node = len(self.tensors), len(self.nodes)

    def undo_layer(self) -> None:
        self._taken -= {tensor.name for tensor in self.tensors[self.first_tensor :]}
        del self.tensors[self.first_tensor :], self.nodes[self.first_node :]

    def unique(self, wanted: str) -> str:
        name = wanted
        while name in self._taken:
            self._repeats[wanted] = self._repeats.get(wanted, 1) + 1
            name = f"{wanted}_{self._repeats[wanted]}"
        self._taken.add(name)
        return name

    def source(self, name: str, shape: Sequence[int], order: Order, dtype: DTypeLike = FLOAT) -> Value:
        """An input of the graph."""
        value = Value(len(self.tensors), checked_shape(shape), order, np.dtype(dtype))
        self.input(name, value.stored_shape, dtype, source_axes=value.source_axes)
        return value

    def weights(self, data: Array, role: str = "", order: Order | None = None) -> Value:
        """A constant, given in the source's layout. Users see the ones that have a role."""
        order = plain_order(data.ndim) if order is None else order
        value = Value(len(self.tensors), checked_shape(data.shape), order, data.dtype)
        stored = data.transpose(order)
        if any(stored.strides):  # A placeholder has no strides, and must stay as small as it is.
            stored = np.require(stored, requirements=["C", "A"])
        name = self.unique(self.origin.weight_names.get(role) or f"{self.origin.name}/{role or 'constant'}")
        self.add(Tensor(name, stored.shape, data.dtype, None, stored, value.source_axes, internal=not role))
        return value

    def value(self, operand: Operand) -> Value:
        return operand if isinstance(operand, Value) else self.weights(np.asarray(operand))

    def quantization(self, value: Value) -> Quantization | None:
        return self.tensors[value.tensor].quantization

    def result(
        self, shape: Sequence[int], order: Order, dtype: DTypeLike = FLOAT, quantization: Quantization | None = None
    ) -> Value:
        """A tensor for `connect` to write."""
        value = Value(len(self.tensors), checked_shape(shape), order, np.dtype(dtype))
        name = self.unique(f"{self.origin.name}/part")
        self.tensor(name, value.stored_shape, dtype, quantization, source_axes=value.source_axes, internal=True)
        return value

    def connect(self, op: str, inputs: Sequence[Operand | None], outputs: Sequence[Value], /, **attrs: Any) -> None:
        given = tuple(OMITTED if operand is None else self.settled(self.value(operand)).tensor for operand in inputs)
        written = tuple(value.tensor for value in outputs)
        origin = self.origin
        self.nodes.append(
            Node(op, given, written, attrs, origin.name, (origin.name, *origin.folded), origin.op, origin.line)
        )

    def emit(
        self,
        op: str,
        inputs: Sequence[Operand | None],
        like: Value,
        shape: Sequence[int] | None = None,
        dtype: DTypeLike | None = None,
        **attrs: Any,
    ) -> Value:
        """A node with one result, which has the order of `like` and, unless told, its shape and its type."""
        shape = like.shape if shape is None else shape
        if dtype is None:
            made = self.result(shape, like.order, like.dtype, self.quantization(like))
        else:
            made = self.result(shape, like.order, dtype)
        self.connect(op, inputs, [made], **attrs)
        return made

    def opaque(self, op: str, inputs: Sequence[Operand | None], outputs: Sequence[Value], attrs: Any) -> None:
        """A layer that Ruyi cannot translate, as a custom op."""
        self.connect(op, inputs, outputs)
        self.nodes[-1] = replace(self.nodes[-1], attrs=attrs, custom_options=b"")

    def settled(self, value: Value) -> Value:
        """The value in a tensor that really has its stored shape."""
        return value if self.tensors[value.tensor].shape == value.stored_shape else self.copy(value)

    def copy(self, value: Value) -> Value:
        held = self.tensors[value.tensor].shape
        whole = Value(value.tensor, held, plain_order(len(held)), value.dtype)
        return self.emit("RESHAPE", [whole, integers(value.stored_shape)], value)

    def publish(self, value: Value, name: str, aliases: Sequence[str] = (), *, internal: bool = False) -> Value:
        """Make the value a result of the current layer, in a tensor of its own."""
        value = self.settled(value)
        if value.tensor < self.first_tensor or not self.tensors[value.tensor].internal:
            value = self.copy(value)
        self.amend(value, name=name, aliases=tuple(aliases), source_axes=value.source_axes, internal=internal)
        return value

    def amend(self, value: Value, **fields: Any) -> None:
        self.tensors[value.tensor] = replace(self.tensors[value.tensor], **fields)
