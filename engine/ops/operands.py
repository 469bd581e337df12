"""Checks that many ops make on their inputs."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from ruyi.engine.graph import Array, Shape, Tensor, format_shape
from ruyi.engine.kernels.tables import Affine
from ruyi.engine.ops.activation import zero_point_of
from ruyi.engine.ops.context import OpContext, OpError, per_tensor, require, require_shape

Plan = TypeVar("Plan")


def planned(context: OpContext, slots: Sequence[int], plan: Callable[..., Plan]) -> Callable[[Sequence[Array]], Plan]:
    """For axes, sizes and the like, which are usually constants but need not be.

    `plan` takes the inputs at `slots`, each as a flat list of integers. It is called now if they are all known,
    and else on each run. The function that is returned takes all of the kernel's inputs.
    """
    tensors = [context.input(slot) for slot in slots]
    for tensor in tensors:
        require(tensor.dtype.kind in "iu", f"its input '{tensor.name}' is {tensor.type_name} and must hold integers")
    known = [tensor.data.ravel().tolist() for tensor in tensors if tensor.data is not None]
    if len(known) < len(slots):
        return lambda inputs: plan(*(inputs[slot].ravel().tolist() for slot in slots))
    result = plan(*known)
    return lambda inputs: result


def single(values: Sequence[int], what: str) -> int:
    require(len(values) == 1, f"it needs one {what} and has {len(values)}")
    return values[0]


def checked_axis(axis: int, rank: int) -> int:
    """Negative axes count from the end."""
    require(-rank <= axis < rank, f"its axis {axis} is outside {rank} dimensions")
    return axis % rank


def check_indices(indices: Array, length: int) -> None:
    if indices.size and not 0 <= indices.min() <= indices.max() < length:
        worst = indices.min() if indices.min() < 0 else indices.max()
        raise OpError(f"its index {worst} is outside 0 to {length - 1}")


def broadcast_shape(*shapes: Shape) -> Shape:
    for shape in shapes:
        require_shape(shape)
    try:
        shape = np.broadcast_shapes(*shapes)
    except ValueError:
        raise OpError(f"its inputs' shapes {' and '.join(map(format_shape, shapes))} do not broadcast") from None
    require_shape(shape)
    return shape


def require_types(context: OpContext, condition: object) -> None:
    if not condition:
        raise context.unsupported_types()


def common_type(context: OpContext, *slots: int) -> np.dtype[np.generic]:
    """The type that these inputs and the output must share."""
    require_types(context, all(context.input(slot).dtype == context.output.dtype for slot in slots))
    return context.output.dtype


def is_quantized(tensor: Tensor) -> bool:
    return tensor.quantization is not None and tensor.dtype.itemsize <= 2


def affine(tensor: Tensor) -> Affine:
    """The scale stays float32, so that arithmetic on it rounds as the runtimes' does."""
    scale = per_tensor(tensor).scales[0]
    require(0 < scale < np.inf, f"'{tensor.name}' has the scale {scale}, which must be positive")
    return scale, zero_point_of(tensor)


def float_or_quantized(context: OpContext, *slots: int) -> bool:
    """For ops that take nothing else: whether these inputs and the output are quantized."""
    dtype = common_type(context, *slots)
    require_types(context, dtype.kind == "f" or dtype.name in {"int8", "uint8", "int16"})
    return dtype.kind != "f"


def zero_code(tensor: Tensor) -> int:
    """What stands for a real zero."""
    return affine(tensor)[1] if is_quantized(tensor) else 0
