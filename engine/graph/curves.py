"""What element-wise nodes make of a range of values, which tells an activation however it is spelled."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from ruyi.engine.graph.model import Node
from ruyi.engine.graph.tensor import Array, Tensor
from ruyi.engine.graph.traits import CLAMPS

_erf = np.vectorize(math.erf)
FUNCTIONS: dict[str, Callable[..., Array]] = {
    "ADD": np.add,
    "DIV": np.divide,
    "ERF": _erf,
    "EXP": np.exp,
    "GELU": lambda x: x * (1 + _erf(x / math.sqrt(2))) / 2,
    "HARD_SWISH": lambda x: x * np.clip(x / 6 + 0.5, 0, 1),
    "LOGISTIC": lambda x: (1 + np.tanh(x / 2)) / 2,
    "MAXIMUM": np.maximum,
    "MINIMUM": np.minimum,
    "MUL": np.multiply,
    "NEG": np.negative,
    "POW": np.power,
    "SQUARE": np.square,
    "SUB": np.subtract,
    "TANH": np.tanh,
    **{op: partial(np.clip, a_min=low, a_max=high) for op, (low, high) in CLAMPS.items()},
}


def limits_of(tensor: Tensor) -> tuple[float, float]:
    """The lowest and the highest real value that it can hold."""
    if tensor.quantization is None or tensor.quantization.per_channel or tensor.dtype.kind not in "iu":
        return -math.inf, math.inf
    ends = np.iinfo(tensor.dtype)
    low, high = tensor.to_real(np.array([ends.min, ends.max], tensor.dtype)).tolist()
    return low, high


def applied(node: Node, operands: list[Array]) -> Array:
    """For an op in `FUNCTIONS`, with its fused activation."""
    fused = node.attrs.get("fused_activation_function", "NONE")
    return FUNCTIONS.get(fused, np.positive)(FUNCTIONS[node.op](*operands))
