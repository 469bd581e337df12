"""What an op is told when it is prepared, and what it gives back."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from ruyi.engine.graph import Array, Node, Quantization, Tensor
from ruyi.engine.graph.validity import shape_fault
from ruyi.engine.graph.windows import Window, sliding_window
from ruyi.engine.kernels.native.plan import Plan
from ruyi.engine.ops.profiles import Profile

Kernel = Callable[..., Array | Sequence[Array]]
"""Takes one C-contiguous array for each input of the node (None where omitted), and returns its outputs.

It never writes to an input or to an array that it returned before. It may return an input, or a view of one.
"""


@dataclass(frozen=True)
class Planned:
    """A kernel that knows how to make its tuned counterpart. Those of other ops are made in `ops/tuned/`."""

    plain: Kernel
    plan: Callable[[], Plan | None]

    def __call__(self, *inputs: Array | None) -> Array | Sequence[Array]:
        return self.plain(*inputs)


class OpError(Exception):
    """The node cannot run. The interpreter adds the file and the node to the message."""


class Runtime(Protocol):
    """What ops need from the interpreter that runs them."""

    profile: Profile
    threads: int
    state: dict[Hashable, Any]
    """Kept between runs until a reset. Replace values, never change them: stepping back restores the old ones."""

    def subgraph(self, index: int) -> Callable[[Sequence[Array]], list[Array]]:
        """A function that runs another graph of the model."""


@dataclass(frozen=True)
class OpContext:
    """One node, with the shapes and types that its kernel will be called with, and no others.

    An input's `data` is set when its value is known before the run. The outputs' shapes are only what the file
    declares: the kernel computes its own from the inputs. Their types are binding.
    """

    node: Node
    inputs: tuple[Tensor | None, ...]
    outputs: tuple[Tensor, ...]
    intermediates: tuple[Tensor, ...]
    runtime: Runtime
    graph_index: int
    node_index: int

    @property
    def attrs(self) -> Mapping[str, Any]:
        return self.node.attrs

    @property
    def profile(self) -> Profile:
        return self.runtime.profile

    @property
    def output(self) -> Tensor:
        return self.outputs[0]

    def optional(self, slot: int) -> Tensor | None:
        return self.inputs[slot] if slot < len(self.inputs) else None

    def input(self, slot: int, rank: int | None = None) -> Tensor:
        tensor = self.optional(slot)
        if tensor is None:
            raise OpError(f"its input {slot} is missing")
        if rank is not None and len(tensor.shape) != rank:
            raise OpError(f"its input '{tensor.name}' is {tensor.describe()} and must have {rank} dimensions")
        return tensor

    def window(self, plane: tuple[int, int], size: tuple[int, int]) -> Window:
        try:
            return sliding_window(self.attrs, plane, size)
        except ValueError as error:
            raise OpError(str(error)) from None

    def write_variable(self, slot: int, value: Array) -> None:
        """Give the variable tensor at this input its value for the next run."""
        self.runtime.state[variable_key(self.graph_index, self.node.inputs[slot])] = value

    def unsupported_types(self) -> OpError:
        given = ", ".join(tensor.type_name for tensor in self.inputs if tensor is not None)
        wanted = ", ".join(tensor.type_name for tensor in self.outputs)
        return OpError(f"it is not supported from {given} to {wanted}")


def variable_key(graph_index: int, tensor_index: int) -> Hashable:
    return "variable", graph_index, tensor_index


def require(condition: object, message: str) -> None:
    if not condition:
        raise OpError(message)


def require_shape(shape: Sequence[int]) -> None:
    """Call before allocating an output whose size the file's numbers decide."""
    if fault := shape_fault(shape):
        raise OpError(f"its result {fault}")


def per_tensor(tensor: Tensor) -> Quantization:
    """The tensor's single scale and zero point."""
    if tensor.quantization is None or tensor.quantization.per_channel:
        raise OpError(f"'{tensor.name}' needs one scale and one zero point")
    return tensor.quantization
