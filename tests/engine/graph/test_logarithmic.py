import math

import numpy as np
import pytest

from ruyi.engine.graph.logarithmic import FIXED_20_12, LogQuantization


def plain_code(value, z):
    e = 16 * math.log2(abs(value)) - z if value else -math.inf
    if value > 0 and e >= -16:
        return min(max(round(e), 0), 127)
    if value < 0 and e > -15:
        return 0x80 + min(max(round(e), 1), 127)
    return 0x80


def test_codes_follow_the_formula():
    rng = np.random.default_rng(0)
    values = (rng.choice([-1, 1], 5000) * 2 ** rng.uniform(-12, 4, 5000)).astype(np.float32)
    codes = LogQuantization.covering(5.0)
    z = math.floor(16 * math.log2(5)) - 127
    assert codes.delta == 8 * z
    assert codes.quantize(values, codes.dtype).tolist() == [plain_code(float(value), z) for value in values]


@pytest.mark.parametrize(("bits", "count"), [(8, 128), (16, 1408)])
def test_every_code_survives_decoding_and_keeps_its_range(bits, count):
    codes = LogQuantization.covering(0.7, bits)
    every = np.concatenate([np.arange(count), np.arange(count) + codes.zero_point]).astype(codes.dtype)
    assert np.array_equal(codes.quantize(codes.dequantize(every), codes.dtype), every)
    assert LogQuantization.covering(codes.peak, bits).same_as(codes)
    assert codes.saturated(every).sum() == 2


def test_odd_values():
    codes = LogQuantization.covering(255)
    odd = np.array([0, -0.0, np.nan, np.inf, -np.inf, 0.5, 0.49], np.float32)
    assert codes.quantize(odd, codes.dtype).tolist() == [0x80, 0x80, 0x80, 0x7F, 0xFF, 0, 0x80]
    assert codes.quantize(np.array(2.0), codes.dtype).shape == ()
    assert all(0 < LogQuantization.covering(peak).scale < np.inf for peak in (0, 1e-44, np.inf, np.nan))


def test_fixed_point_cuts_toward_zero_and_saturates():
    values = np.array([1.9 / 4096, -1.9 / 4096, 1e9, -np.inf, np.nan], np.float32)
    assert FIXED_20_12.quantize(values, np.dtype(np.int32)).tolist() == [1, -1, 2**31 - 1, -(2**31), 0]
