"""The range that a fused activation clamps an op's result to."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ruyi.engine.graph import Tensor
from ruyi.engine.graph.traits import CLAMPS
from ruyi.engine.kernels.rounding import round_half_away
from ruyi.engine.ops.context import OpError, per_tensor, require

_RANGES = {"NONE": (-math.inf, math.inf), **CLAMPS}


def float_range(attrs: Mapping[str, Any]) -> tuple[float, float]:
    """The real bounds of `fused_activation_function`; infinite where it has none."""
    name = attrs.get("fused_activation_function", "NONE")
    if name not in _RANGES:
        raise OpError(f"its fused activation {name} is not one of {', '.join(_RANGES)}")
    return _RANGES[name]


def quantized_range(attrs: Mapping[str, Any], output: Tensor) -> tuple[int, int]:
    """The same bounds as codes of `output`. An integer tensor without quantization counts in ones."""
    limits = np.iinfo(output.dtype)
    low, high = float_range(attrs)
    return (
        max(limits.min, _code(low, output)) if math.isfinite(low) else limits.min,
        min(limits.max, _code(high, output)) if math.isfinite(high) else limits.max,
    )


def zero_point_of(tensor: Tensor) -> int:
    """The tensor's one zero point, which must be a value of its type."""
    zero_point, limits = per_tensor(tensor).zero_point, np.iinfo(tensor.dtype)
    require(
        limits.min <= zero_point <= limits.max,
        f"the zero point of '{tensor.name}', {zero_point}, does not fit {tensor.type_name}",
    )
    return zero_point


def _code(real: float, output: Tensor) -> int:
    if output.quantization is None:
        return int(real)
    with np.errstate(all="ignore"):
        steps = round_half_away(np.float32(real) / np.float32(per_tensor(output).scale))
    # The runtimes refuse a bound that overflows. A debugger does better to run the model, unclamped on that side.
    return zero_point_of(output) + int(np.clip(np.nan_to_num(steps), -(2**31), 2**31))
