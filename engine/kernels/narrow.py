"""Number formats that NumPy lacks. Their values are held in float32, int8 or uint8."""

from typing import Any

import ml_dtypes
import numpy as np

from ruyi.engine.graph import Array

_EXPONENT_ONLY = "float8_e8m0fnu"
_EXPONENT_OFFSETS = {"down": 1.0, "nearest": 0.75, "up": 0.5}


def is_float(dtype: np.dtype[Any]) -> bool:
    return "float" in dtype.name


def integer_range(dtype: np.dtype[Any]) -> tuple[int, int]:
    limits = ml_dtypes.iinfo(dtype)  # type: ignore[no-untyped-call]
    return int(limits.min), int(limits.max)


def narrowed(values: Array, name: str, saturate: bool = True, round_mode: str = "up") -> Array:
    """The values as the format of this name holds them, by the rules of ONNX's Cast."""
    dtype = np.dtype(getattr(ml_dtypes, name, name))
    if not is_float(dtype):
        low, high = integer_range(dtype)
        return np.asarray((values.astype(np.int64) - low) % (high - low + 1) + low, np.int8 if low else np.uint8)
    real, largest = values.astype(np.float32), float(ml_dtypes.finfo(dtype).max)  # type: ignore[no-untyped-call]
    if name == _EXPONENT_ONLY:
        return _power_of_two(np.abs(real), largest, saturate, round_mode)
    if saturate and dtype.itemsize == 1:
        real = real.clip(-largest, largest)
    return np.asarray(real).astype(dtype).astype(np.float32)


def _power_of_two(real: Array, largest: float, saturate: bool, round_mode: str) -> Array:
    fraction, exponent = np.frexp(real.clip(1 / largest, largest))
    rises = (fraction > 0.5) & (fraction >= _EXPONENT_OFFSETS[round_mode])
    held = ~np.isnan(real) if saturate else (real >= 1 / largest) & (real <= largest)
    return np.where(held, np.ldexp(0.5, exponent + rises), np.nan).astype(np.float32)
