"""Products of two matrices that are both known only in a run: the right one is packed as a convolution's weights."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ruyi.engine.graph.windows import sliding_window
from ruyi.engine.kernels.layer import Convolution
from ruyi.engine.kernels.native.flow import Memory, first_lanes, loop
from ruyi.engine.kernels.native.lanes import LANES, Value
from ruyi.engine.kernels.native.plan import Described, Plan
from ruyi.engine.kernels.native.routine import Address, routine
from ruyi.engine.kernels.rounding import Requantization
from ruyi.engine.kernels.routines.convolution import Operands, Target, Tiling, add_convolution
from ruyi.engine.kernels.routines.copies import View, add_copy
from ruyi.engine.kernels.routines.rescaling import scaling

_MOST_MATRICES = 512


@dataclass(frozen=True)
class Factor:
    tensor: Described
    transposed: bool
    zero_point: int = 0

    @property
    def size(self) -> tuple[int, int]:
        rows, columns = self.tensor.shape[-2:]
        return (columns, rows) if self.transposed else (rows, columns)


def plan_product(left: Factor, right: Factor, dtype: np.dtype[Any], to_codes: Requantization | None) -> Plan | None:
    """Of floats, or of bytes with one multiplier."""
    (rows, depth), (_, columns) = left.size, right.size
    batches = [np.arange(np.prod(x.tensor.shape[:-2], dtype=int)).reshape(x.tensor.shape[:-2]) for x in (left, right)]
    pairs = np.broadcast(*batches)
    if pairs.size > _MOST_MATRICES:
        return None
    plan = Plan()
    lefts, rights = plan.input(0, left.tensor), plan.input(1, right.tensor)
    result = plan.output((*pairs.shape, rows, columns), dtype)
    filters, bias = np.broadcast_to(0, (columns, 1, 1, depth)), np.zeros(columns)
    convolution = Convolution((1, rows, 1, depth), sliding_window({}, (rows, 1), (1, 1)), filters, bias)
    tiling = Tiling(convolution, np.dtype(np.float32 if to_codes is None else np.int16))
    taps = -(-depth // tiling.shared)
    panels = plan.scratch(taps * len(tiling.lanes), np.float32 if to_codes is None else np.int32)
    finish = None if to_codes is None else scaling(to_codes, np.zeros_like(tiling.lanes))
    operands = Operands(panels, bias, finish, left.zero_point, -left.zero_point)
    for index, (one, other) in enumerate(pairs):
        with plan.reusing_scratch():
            image = _upright(plan, left, lefts + int(one) * rows * depth)
            matrix = _upright(plan, right, rights + int(other) * depth * columns)
            plan.add(
                _pack(
                    matrix,
                    panels,
                    tiling.columns,
                    len(tiling.columns),
                    tiling.tile.width,
                    depth,
                    columns,
                    right.zero_point,
                )
            )
            target = Target.whole(result + index * rows * columns, convolution.output_shape)
            add_convolution(plan, tiling, image, target, operands)
    return plan


def _upright(plan: Plan, factor: Factor, matrix: Address) -> Address:
    if not factor.transposed:
        return matrix
    rows, columns = factor.size
    upright = plan.scratch(rows * columns, matrix.dtype)
    add_copy(plan, factor.size, View(matrix, (1, rows)), View(upright, (columns, 1)))
    return upright


@routine
def _pack(
    matrix: Memory, panels: Memory, firsts: Memory, vectors: Value, width: Value, depth: Value, columns: Value,
    zero_point: Value,
) -> None:  # fmt: skip
    """As `Tiling.panels`. Integers lose their zero point, and those of two rows share a tap."""
    shared, mask = 1 if matrix.dtype.kind == "f" else 2, first_lanes(columns)
    taps = (depth + (shared - 1)) / shared
    for vector in loop(vectors):
        panel, source = vector / width, matrix + firsts[vector]
        target = panels + (panel * (taps - 1) * width + vector) * LANES
        for tap in loop(taps):
            rows = [(tap * shared + below).minimum(depth - 1) for below in range(shared)]
            lines = [(source + row * columns).load(LANES, mask) for row in rows]
            if shared == 2:
                first, second = (line.astype(np.int32) - zero_point for line in lines)
                lines = [first & 0xFFFF | (rows[1] > rows[0]).choose(second << 16, 0)]
            (target + tap * width * LANES).store(lines[0])
