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
    table, look_up = function(codes[:, None], codes).ravel(), _look_up.load()

    def spread(operand: Array) -> Array:
        if operand.size == 1 or operand.shape == shape:
            return operand.ravel()
        whole = np.empty(shape, dtype)
        whole[...] = operand
        return whole.ravel()

    def run(left: Array, right: Array) -> Array:
        result = np.empty(shape, dtype)
        look_up(table, spread(left), spread(right), result.ravel())
        return result

    return run


@compiled(*(f"void({code}[::1], const({code}[::1]), const({code}[::1]), {code}[::1])" for code in ("int8", "uint8")))
def _look_up(table: Array, left: Array, right: Array, result: Array) -> None:
    """An operand is as long as the result, or one value."""
    if result.size > 2048:
        # One pass in order brings the table into the cache far sooner than the look-ups would.
        result[0] = table[::64].max()
    for index in range(result.size):
        row, column = left[index if left.size > 1 else 0], right[index if right.size > 1 else 0]
        result[index] = table[np.uint16(np.uint8(row) * 256 + np.uint8(column))]
