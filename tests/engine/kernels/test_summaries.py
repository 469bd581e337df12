import numpy as np
import pytest

from ruyi.engine.analysis.comparison.metrics import Stats, summing_plan
from ruyi.engine.analysis.sensitivity import unrounded
from ruyi.engine.graph import Quantization, Tensor
from ruyi.engine.kernels.routines.summaries import energies, energies_by_part, extent, peaks, ranges
from tests.helpers.kernels import fenced  # noqa: F401

pytestmark = pytest.mark.usefixtures("fenced")


def test_ranges_equal_numpy_s_and_tell_of_values_that_are_not_finite():
    random = np.random.default_rng(0)
    tensors = [random.standard_normal(size, np.float32) + shift for size in (1, 31, 32, 999) for shift in (-9, 0, 9)]
    tensors += [tensors[-1].reshape(27, 37)[::2, 3:9].T, np.array(-3e38, np.float32)]
    assert ranges(tensors).tolist() == [[one.min(), one.max()] for one in tensors]
    spoilt = [np.insert(tensors[-3], at, bad) for at in (0, 999) for bad in (np.nan, np.inf, -np.inf)]
    assert np.isnan(ranges([*spoilt, tensors[0]])).tolist() == [[True, True]] * 6 + [[False, False]]


@pytest.mark.parametrize("shape", [(1, 1), (333, 3), (40, 70)])
def test_against_numpy(shape):
    one, other = np.random.default_rng(0).standard_normal((2, *shape), np.float32)
    one[1::3] = 0
    assert energies(one, other) == pytest.approx([np.square(x, dtype=float).sum() for x in (one, other - one)], 1e-6)
    found = extent(one, shape[1], (0.1, 1))
    assert found[:5] == (
        True,
        one.min(initial=0),
        one.max(initial=0),
        (one != 0).sum(),
        ((one < 0.1) | (one > 1)).sum(),
    )
    np.testing.assert_array_equal(found.channel_peaks, np.abs(one).max(axis=0))
    for value in (np.nan, np.inf):
        one[-1, -1] = value
        assert not extent(one, shape[1], (0, 1)).finite


@pytest.mark.parametrize("dtype", [np.dtype(np.int8), np.dtype(np.int16)])
def test_the_parts_of_a_quantizer_s_error(dtype):
    real = np.float32([*np.arange(-3000, 3000) * 0.15, np.nan, np.inf, -1e30])
    tensor = Tensor("x", real.shape, dtype, Quantization.of(0.3, -7))
    with np.errstate(all="ignore"):
        stored = tensor.to_real(tensor.from_real(real))
        np.testing.assert_array_equal(unrounded.quantized(tensor, real), stored)
        np.testing.assert_array_equal(
            unrounded.rounded(tensor, real), real + (stored - unrounded.clipped(tensor, real))
        )


@pytest.mark.parametrize("shape", [(5,), (4001, 3), (300, 70)])
@pytest.mark.parametrize("spoilt", [False, True])
def test_channel_sums_against_numpy(shape, spoilt):
    random, steps = np.random.default_rng(0), Quantization.of(0.03, 5)
    real, stored = random.standard_normal(shape, np.float32), random.integers(-128, 128, shape, np.int8)
    if spoilt:
        real.flat[[2, -1]] = np.nan, -np.inf
    finite = np.isfinite(real)
    a, b = (np.where(finite, side, 0).astype(float).reshape(-1, shape[-1]) for side in (real, steps.dequantize(stored)))
    sums = [x.reshape(a.shape).sum(axis=0) for x in (finite, a, b, a * a, b * b, (a - b) ** 2)]
    stats = Stats.of_stored(real, Tensor("x", shape, stored.dtype, steps), stored)
    np.testing.assert_allclose(stats.sums, [*sums, np.abs(a - b).max(axis=0)], rtol=1e-12, atol=1e-12)
    assert stats.saturated == steps.saturated(stored).sum()


@pytest.mark.parametrize("shape", [(5,), (4001, 3), (300, 70)])
def test_two_candidates_in_one_pass_get_the_sums_that_each_does_alone(shape):
    real, *candidates = np.random.default_rng(0).standard_normal((3, *shape), np.float32)
    candidates[1].flat[-2] = np.nan
    tensor = Tensor("x", shape, real.dtype)
    alone = [summing_plan(shape, tensor)(real, candidate) for candidate in candidates]
    np.testing.assert_array_equal(summing_plan(shape, tensor, 2)(real, *candidates), alone)
    assert [sums[0, -1] for sums in alone] == [real.size, real.size - 1]


@pytest.mark.parametrize("size", [1, 37, 5000])
def test_peaks_and_the_energies_of_parts_against_numpy(size):
    random = np.random.default_rng(0)
    one, other = random.standard_normal((2, size), np.float32)
    assert peaks(one, other) == (np.abs(one).max(), np.abs(other - one).max())
    ends = np.unique([*random.integers(1, size + 1, 40), size])
    parts = random.integers(0, 3, len(ends))
    numbers = parts.repeat(np.diff(ends, prepend=0))
    expected = [np.bincount(numbers, np.square(values, dtype=float)) for values in (one, other - one)]
    np.testing.assert_allclose(energies_by_part(one, other, ends, parts), expected, rtol=1e-12)
    for value in (np.nan, -np.inf):
        spoilt = np.float32([*one[:-1], value])
        assert np.isnan([peaks(*sides)[1] for sides in ((spoilt, other), (other, spoilt), (spoilt, spoilt))]).all()
