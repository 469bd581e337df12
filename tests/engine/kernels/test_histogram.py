import numpy as np
import pytest

from ruyi.engine.kernels.routines.histogram import count_bins
from tests.helpers.kernels import fenced  # noqa: F401


@pytest.mark.usefixtures("fenced")
@pytest.mark.parametrize("size", [1, 256, 1003])
def test_the_counts_are_numpy_s_without_the_zeros(size):
    values = np.random.default_rng(size).integers(-64, 64, size).astype(np.float32) / 16
    values[1::7] = 0
    tensors, gains = [values, values[::-2] / 8, values[:0], values * 4], [2, 16, 1, 0.5]
    expected = [np.histogram(one[one != 0] * gain, 16, (-8, 8))[0] for one, gain in zip(tensors, gains, strict=True)]
    np.testing.assert_array_equal(count_bins(tensors, gains, 8), expected)
