"""The ops' tests hold these to the runtimes' last bit. These hold them to the real functions, without a runtime."""

import numpy as np
import pytest

from ruyi.engine.kernels import fixed_point, sigmoid

CODES = np.arange(-(2**15), 2**15)


@pytest.mark.parametrize(("bits", "tolerance"), [(16, 5e-4), (32, 1e-6)])
@pytest.mark.parametrize(("function", "real"), [(fixed_point.logistic, sigmoid.logistic), (fixed_point.tanh, np.tanh)])
def test_activations_from_q3(function, real, bits, tolerance):
    result = function(CODES << (bits - 16), 3, bits) / 2 ** (bits - 1)
    np.testing.assert_allclose(result, real(CODES / 4096), atol=tolerance)


@pytest.mark.parametrize(
    ("function", "real"), [(sigmoid.logistic_int16, sigmoid.logistic), (sigmoid.tanh_int16, np.tanh)]
)
def test_activations_by_table(function, real):
    np.testing.assert_allclose(function(CODES * 6) / 2**15, real(CODES / 2048), atol=2 / 2**15)


def test_reciprocals_roots_and_logarithms():
    values = np.geomspace(2, 2**31 - 1, 500).astype(np.int64)
    fraction, shift = fixed_point.reciprocal(values, 31)
    np.testing.assert_allclose(fraction / 2.0 ** (31 + shift), 1 / values, rtol=1e-7)
    multiplier, shift = fixed_point.inverse_sqrt(values)
    np.testing.assert_allclose(multiplier * 2.0 ** (shift - 31), values**-0.5, rtol=1e-3)
    large = values[values >= 2**19]
    np.testing.assert_allclose(fixed_point.log_of_at_least_one(large, 12, 5) / 2**26, np.log(large / 2**19), atol=1e-6)
