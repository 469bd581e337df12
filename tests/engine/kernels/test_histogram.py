import numpy as np
import pytest

from ruyi.engine.kernels.routines.histogram import count_bins
from tests.helpers.kernels import fenced  # noqa: F401


@pytest.mark.usefixtures("fenced")
@pytest.mark.parametrize("size", [1, 256, 1003])
def test_the_counts_are_numpy_s_without_the_zeros(size):
    values = np.random.default_rng(size).integers(-64, 64, size).astype(np.float32) / 16
    values[1::7] = 0
    expected, _ = np.histogram(values[values != 0], bins=16, range=(-4, 4))
    np.testing.assert_array_equal(count_bins(values, 2, 8), expected)
