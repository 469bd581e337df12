"""Making an op of a plain function, whose arguments are a node's inputs and whose keywords are its attributes."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np

from ruyi.engine.graph import Array, Tensor, format_shape
from ruyi.engine.ops.context import Kernel, OpContext, require
from ruyi.engine.ops.registry import op

Function = TypeVar("Function", bound=Callable[..., Any])
Computation = Callable[[Sequence[Array | None]], Sequence[Array]]
"""From a node's inputs to its outputs, all in the file's own axes."""

DEFERRED = "DEFERRED"


@dataclass(frozen=True)
class OnnxOp:
    function: Callable[..., Any]

    @cached_property
    def attributes(self) -> frozenset[str]:
        parameters = inspect.signature(self.function).parameters.values()
        return frozenset(parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY)

    @cached_property
    def most_inputs(self) -> int:
        return len(inspect.signature(self.function).parameters) - len(self.attributes)

    def lacks(self, inputs: Sequence[object], attrs: Mapping[str, Any]) -> list[str]:
        """What a node has that the function would not heed."""
        slots = [slot for slot, given in enumerate(inputs) if slot >= self.most_inputs and given is not None]
        names = sorted(attrs.keys() - self.attributes)
        return [*(f"its input {slot}" for slot in slots), *(f"the attribute {name}" for name in names)]

    def settings(self, attrs: Mapping[str, Any], opset: int) -> dict[str, Any]:
        """A function whose meaning changed between opsets has a keyword for that too."""
        return {**attrs, "opset": opset} if "opset" in self.attributes else dict(attrs)

    def __call__(self, inputs: Sequence[Array | None], attrs: Mapping[str, Any]) -> list[Array]:
        results = self.function(*inputs[: self.most_inputs], **attrs)
        return [np.asarray(result) for result in (results if isinstance(results, tuple) else [results])]


ONNX_OPS: dict[str, OnnxOp] = {}


def onnx_op(*names: str) -> Callable[[Function], Function]:
    """The function returns an array, or a tuple of all the outputs that the op can have."""

    def register(function: Function) -> Function:
        entry = OnnxOp(function)
        ONNX_OPS.update(dict.fromkeys(names, entry))
        for name in names:
            op(name)(partial(_prepare, name))
        return function

    return register


def _prepare(name: str, ctx: OpContext) -> Kernel:
    """Found by its name, so that a resolver can be pickled for a cluster."""
    return _in_source_axes(ctx, lambda inputs: ONNX_OPS[name](inputs, ctx.attrs))


@op(DEFERRED)
def deferred(ctx: OpContext) -> Kernel:
    """A node that can be translated only once its inputs are known. Its reader says how."""
    return _in_source_axes(ctx, ctx.attrs["computation"].prepare(ctx.profile.name))


def _in_source_axes(ctx: OpContext, compute: Computation) -> Kernel:
    def kernel(*arrays: Array) -> list[Array]:
        results = compute(
            [None if x is None else x.to_source(array) for x, array in zip(ctx.inputs, arrays, strict=True)]
        )
        require(len(results) >= len(ctx.outputs), f"its output {len(results)} is not supported")
        return [_stored(tensor, result) for tensor, result in zip(ctx.outputs, results, strict=False)]

    return kernel


def _stored(tensor: Tensor, result: Array) -> Array:
    # Later nodes were translated for the declared shape, unless that is open.
    fits = result.shape == tensor.source_shape or tensor.is_open
    fault = f"it gives {format_shape(result.shape)} {result.dtype} for '{tensor.name}', which is {tensor.describe()}"
    require(fits and np.can_cast(result.dtype, tensor.dtype, "same_kind"), fault)
    return tensor.from_source(result.astype(tensor.dtype, copy=False))
