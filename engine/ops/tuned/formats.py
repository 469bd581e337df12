"""Which number formats the routines know."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ruyi.engine.graph import Quantization, Tensor
from ruyi.engine.kernels.native.plan import Plan
from ruyi.engine.kernels.routines.conversions import Convention, Dequantize, Quantize
from ruyi.engine.ops.context import Kernel, OpContext

Planner = Callable[[OpContext, Kernel], Plan | None]


def is_float(*tensors: Tensor) -> bool:
    return all(tensor.dtype == np.float32 and tensor.quantization is None for tensor in tensors)


def is_affine(*tensors: Tensor, most_bytes: int = 2) -> bool:
    """Integers with one scale, and one zero point that is a value of their type."""
    return all(
        tensor.dtype.kind in "iu"
        and tensor.dtype.itemsize <= most_bytes
        and type(steps := tensor.quantization) is Quantization
        and not steps.per_channel
        and steps.zero_point in _values_of(tensor.dtype)
        for tensor in tensors
    )


@cache
def _values_of(dtype: np.dtype[Any]) -> range:
    return range(np.iinfo(dtype).min, np.iinfo(dtype).max + 1)


def dequantizer(tensor: Tensor) -> Dequantize:
    assert tensor.quantization is not None
    return Dequantize(tensor.quantization.scale, tensor.quantization.zero_point)


def quantizer(tensor: Tensor, convention: Convention = Convention.ONNX) -> Quantize:
    return Quantize(*dequantizer(tensor), tensor.dtype, convention)
