"""Sums over several tensors, and running sums."""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.kernels.rounding import rescale
from ruyi.engine.kernels.tables import saturate
from ruyi.engine.ops.context import Kernel, OpContext, require
from ruyi.engine.ops.operands import affine, checked_axis, common_type, is_quantized, planned, require_types, single
from ruyi.engine.ops.registry import op

_HALF_LIFT = 2**19


def _summing(context: OpContext, terms: int, add: Callable[[Sequence[Array]], Array]) -> Kernel:
    """`add` takes the kernel's inputs, of which the first `terms` are the ones to add."""
    dtype = common_type(context, *range(terms))
    require_types(context, dtype.kind in "fi")
    if not is_quantized(context.output):
        return lambda *inputs: add(inputs)
    require_types(context, dtype == np.int8)
    (scale, zero_point), (output_scale, output_zero_point) = affine(context.input(0)), affine(context.output)
    require(
        all(affine(context.input(slot)) == (scale, zero_point) for slot in range(terms)), "its inputs' scales differ"
    )

    def kernel(*inputs: Array) -> Array:
        steps = [codes.astype(np.int64) - zero_point for codes in inputs[:terms]]
        # TFLite Micro, the only runtime with int8 here, starts from the code 0 instead of a real zero.
        total = add([*steps, *inputs[terms:]]) - (zero_point if context.profile.micro else 0)
        scaled = rescale(total * _HALF_LIFT, float(scale) / (_HALF_LIFT * float(output_scale)))
        return saturate(scaled + output_zero_point, dtype)

    return kernel


@op("ADD_N")
def add_all(context: OpContext) -> Kernel:
    shapes = {context.input(slot).shape for slot in range(len(context.inputs))}
    require(len(shapes) == 1, "its inputs must have one shape")
    return _summing(context, len(context.inputs), lambda terms: reduce(np.add, terms))


@op("CUMSUM")
def running_sum(context: OpContext) -> Kernel:
    rank = len(context.input(0).shape)
    plan = planned(context, [1], lambda axes: checked_axis(single(axes, "axis"), rank))
    direction, lag = -1 if context.attrs.get("reverse") else 1, int(context.attrs.get("exclusive", False))

    def add(inputs: Sequence[Array]) -> Array:
        result = np.zeros_like(inputs[0])
        terms, sums = (np.moveaxis(array, plan(inputs), 0)[::direction] for array in (inputs[0], result))
        sums[lag:] = np.cumsum(terms[: len(terms) - lag], axis=0)
        return result

    return _summing(context, 1, add)
