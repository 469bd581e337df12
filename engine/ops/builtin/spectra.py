"""The Fourier transform and the parts of complex numbers, with which audio models make their features."""

import numpy as np

from ruyi.engine.kernels.tables import Unary
from ruyi.engine.ops.context import Kernel, OpContext, require, require_shape
from ruyi.engine.ops.operands import planned, require_types
from ruyi.engine.ops.registry import op

_PARTS: dict[str, Unary] = {"COMPLEX_ABS": np.abs, "IMAG": np.imag, "REAL": np.real}


@op(*_PARTS)
def complex_part(context: OpContext) -> Kernel:
    require_types(context, context.input(0).dtype.kind == "c")
    return _PARTS[context.node.op]


@op("RFFT2D")
def real_fourier_transform(context: OpContext) -> Kernel:
    source = context.input(0)
    require_types(context, source.dtype == np.float32)

    def checked(lengths: list[int]) -> list[int]:
        require(len(source.shape) >= len(lengths) == 2 and min(lengths) > 0, "it needs two axes and their lengths")
        require_shape([*source.shape[:-2], *map(max, lengths, source.shape[-2:])])
        return lengths

    plan = planned(context, [1], checked)
    return lambda *inputs: np.fft.rfft2(inputs[0], plan(inputs)).astype(np.complex64)
