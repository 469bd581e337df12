"""NNIE's conversions in one pass each. The rules are in `graph/logarithmic.py`; these give the same results, faster."""

from functools import lru_cache

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.graph.logarithmic import LogQuantization
from ruyi.engine.kernels.compiled import compiled

_SIGN, _INFINITY = 0x80000000, 0x7F800000
_BUCKET_SHIFTS = {8: 18, 16: 15}
"""Floats that agree above this bit span less than one step, so they take at most two codes."""


def encode(real: Array, codes: LogQuantization) -> Array:
    """From C-contiguous float32."""
    result = np.empty(real.shape, codes.dtype)
    _encode(real.reshape(-1).view(np.uint32), *_buckets(codes.bits, codes.delta), result.reshape(-1))
    return result


def decode(stored: Array, codes: LogQuantization) -> Array:
    result = np.empty(stored.shape, np.float32)
    _decode(stored.reshape(-1), codes.values, result.reshape(-1))
    return result


def to_20_12(real: Array) -> Array:
    result = np.empty(real.shape, np.int32)
    _to_20_12(real.reshape(-1), result.reshape(-1))
    return result


@lru_cache(maxsize=512)
def _buckets(bits: int, delta: int) -> tuple[int, int, Array]:
    """The shift, the first bucket, and for each sign and bucket: where its code changes, the one below, the one above.

    The changes are found by bisecting the format's own rule, so the two cannot disagree.
    """
    codes, shift = LogQuantization.from_delta(delta, bits), _BUCKET_SHIFTS[bits]

    def code_of(patterns: Array) -> Array:
        return codes.quantize(patterns.view(np.float32), codes.dtype)

    first, last = np.array([codes.scale / 4, codes.peak], np.float32).view(np.uint32) >> shift
    starts = np.arange(first, last + 1, dtype=np.uint32) << shift
    low = np.stack([starts, starts | _SIGN])
    high = low + ((1 << shift) - 1)
    below, above = code_of(low), code_of(high)
    for _ in range(shift):
        middle = low + (high - low) // 2
        unchanged = code_of(middle) == below
        low, high = np.where(unchanged, middle, low), np.where(unchanged, high, middle)
    return shift, int(first), np.stack([high, below, above], axis=-1).astype(np.uint32)


@compiled(
    *(f"void(const(uint32[::1]), int64, int64, const(uint32[:, :, ::1]), {kind}[::1])" for kind in ("uint8", "uint16"))
)
def _encode(patterns: Array, shift: int, first: int, buckets: Array, result: Array) -> None:
    last = buckets.shape[1] - 1
    for index in range(patterns.size):
        pattern = np.int64(patterns[index])
        magnitude = pattern & (_SIGN - 1)
        magnitude = magnitude if magnitude <= _INFINITY else np.int64(0)
        position = int(magnitude >> shift) - first
        sign, bucket = np.uint64(pattern >> 31), np.uint64(min(max(position, 0), last))
        result[index] = buckets[sign, bucket, np.uint64(1 + (pattern >= buckets[sign, bucket, 0]))]


@compiled(*(f"void(const({kind}[::1]), const(float32[::1]), float32[::1])" for kind in ("uint8", "uint16")))
def _decode(stored: Array, values: Array, result: Array) -> None:
    for index in range(stored.size):
        result[index] = values[stored[index]]


@compiled("void(const(float32[::1]), int32[::1])")
def _to_20_12(real: Array, result: Array) -> None:
    for index in range(real.size):
        counts = np.float64(real[index]) * 4096
        result[index] = np.int32(min(max(counts, -(2.0**31)), 2.0**31 - 1) if counts == counts else 0.0)
