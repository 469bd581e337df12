"""Formulas for TFLite's integer sums and products."""

from typing import NamedTuple

import numpy as np

from ruyi.engine.kernels.native.flow import Number
from ruyi.engine.kernels.native.lanes import LANES, Value, joined, pieces
from ruyi.engine.kernels.routines.rescaling import Scaler, Scaling


class Product(NamedTuple):
    left_zero_point: Number
    right_zero_point: Number
    result: Scaling

    def __call__(self, left: Value, right: Value) -> Value:
        pairs = zip(pieces(left, LANES), pieces(right, LANES), strict=True)
        products = [_steps(a, self.left_zero_point) * _steps(b, self.right_zero_point) for a, b in pairs]
        return joined(Scaler(self.result).codes(products, left.dtype))


class Term(NamedTuple):
    """One side of a sum, on its way to the scale that both share."""

    zero_point: Number
    lift: Number
    scaling: Scaling | None
    """None where lifting is all that it takes."""

    def __call__(self, codes: Value) -> Value:
        lifted = _steps(codes, self.zero_point) << self.lift
        return lifted if self.scaling is None else Scaler(self.scaling).scaled(lifted)


class Sum(NamedTuple):
    left: Term
    right: Term
    subtracts: bool
    result: Scaling

    def __call__(self, left: Value, right: Value) -> Value:
        pairs = [(self.left(a), self.right(b)) for a, b in zip(pieces(left, LANES), pieces(right, LANES), strict=True)]
        return joined(Scaler(self.result).codes([a - b if self.subtracts else a + b for a, b in pairs], left.dtype))


def _steps(codes: Value, zero_point: Value) -> Value:
    return codes.astype(np.int32) - zero_point
