"""Any function of two 8-bit codes, as a look-up in a table of all 65,536 answers."""

from collections.abc import Callable

import numpy as np

from ruyi.engine.graph import Array, Shape
from ruyi.engine.kernels.compiled import compiled


def tabulated(
    function: Callable[[Array, Array], Array], dtype: np.dtype[np.integer], shape: Shape
) -> Callable[[Array, Array], Array]:
    """The same function, for operands that broadcast to `shape`. Operands and result are all of `dtype`."""
    codes = np.arange(256, dtype=np.uint8).view(dtype)
    table = function(codes[:, None], codes).reshape(-1).view(np.uint8)
    look_up = _look_up.load()

    def as_bytes(operand: Array) -> Array:
        if operand.shape != shape:
            operand, given = np.empty(shape, dtype), operand
            operand[...] = given
        return operand.ravel().view(np.uint8)

    return lambda left, right: look_up(table, as_bytes(left), as_bytes(right)).view(dtype).reshape(shape)


@compiled("uint8[::1](uint8[::1], const(uint8[::1]), const(uint8[::1]))")
def _look_up(table: Array, left: Array, right: Array) -> Array:
    result = np.empty(left.size, np.uint8)
    if left.size > 2048:
        # One pass in order brings the table into the cache far sooner than the look-ups would.
        result[0] = table[::64].max()
    for index in range(left.size):
        result[index] = table[np.uint16(left[index] * 256 + right[index])]
    return result
