import math

import numpy as np
import pytest

from ruyi.engine.analysis.comparison.metrics import Stats, as_stored
from ruyi.engine.graph import Quantization, Tensor


def noisy_pair(seed, shape=(2, 5, 7)):
    random = np.random.default_rng(seed)
    reference = random.normal(3, 2, shape).astype(np.float32)
    return reference, (reference * 0.9 + random.normal(0, 0.2, shape)).astype(np.float32)


@pytest.mark.parametrize("seed", range(3))
def test_metrics_equal_their_textbook_definitions(seed):
    reference, candidate = noisy_pair(seed)
    stats, a, b = Stats.of(reference, candidate), reference.astype(float).ravel(), candidate.astype(float).ravel()
    norm = np.linalg.norm
    assert stats.cosine == pytest.approx(a @ b / norm(a) / norm(b))
    assert stats.sqnr_db == pytest.approx(10 * np.log10(a @ a / ((a - b) @ (a - b))))
    assert stats.relative_distance == pytest.approx(norm(a - b) / norm(a))
    assert stats.max_abs_error == pytest.approx(np.abs(a - b).max())
    moments = [stats.reference_mean, stats.reference_std, stats.candidate_mean, stats.candidate_std]
    assert moments == pytest.approx([a.mean(), a.std(), b.mean(), b.std()])
    assert stats.channel(4).reference_mean == pytest.approx(reference[..., 4].mean())


def test_merging_equals_measuring_all_at_once():
    first, second = noisy_pair(0), noisy_pair(1)
    merged = Stats.of(*first, saturated=3) + Stats.of(*second, saturated=4)
    whole = Stats.of(*(np.concatenate(sides) for sides in zip(first, second, strict=True)))
    np.testing.assert_allclose(merged.sums, whole.sums)
    assert merged.saturated_share == 7 / 140


@pytest.mark.parametrize(
    ("reference", "candidate", "condition"),
    [
        ([], [], "empty"),
        ([0, 0], [0, 0], "all zero"),
        ([0, 0], [0, 1], "reference all zero"),
        ([1, 2], [0, 0], "candidate all zero"),
        ([1, 2], [1, math.nan], "NaN"),
        ([math.inf, 2], [1, 2], "NaN"),
    ],
)
def test_blank_tensors_are_named_and_not_scored(reference, candidate, condition):
    stats = Stats.of(np.array(reference, np.float32), np.array(candidate, np.float32))
    assert (stats.condition, stats.cosine) == (condition, None)
    assert stats.sqnr_db == (0 if condition == "candidate all zero" else None)


def test_zeros_after_a_relu_are_not_saturation():
    codes = np.array([-128, -128, 0, 127], np.int8)
    assert Quantization.of(0.1, -128).saturated(codes).tolist() == [False, False, False, True]
    assert Quantization.of(0.1, 0).saturated(codes).tolist() == [True, True, False, True]


@pytest.mark.parametrize("zero_point", [-128, 3, 127])
@pytest.mark.parametrize("scale", [0.25, 0.0137, 0.0, 1e37])
def test_the_one_pass_kernels_equal_the_plain_conversions(scale, zero_point):
    tensor = Tensor("t", (7, 41, 5), np.dtype(np.int8), Quantization.of(scale, zero_point))
    real = np.random.default_rng(0).normal(0, 20, tensor.shape).astype(np.float32)
    real.flat[:600] = np.arange(-300, 300) / 8  # Ties, at a scale of a quarter.
    real.flat[600:604] = np.nan, np.inf, -np.inf, np.nextafter(np.float32(0.125), 0)
    codes = tensor.from_real(real)
    np.testing.assert_array_equal(as_stored(tensor, real), codes)
    np.testing.assert_array_equal(as_stored(tensor, real.T), codes.T)
    fused = Stats.of_stored(real, tensor, codes)
    np.testing.assert_array_equal(fused.sums, Stats.of(real, tensor.to_real(codes)).sums)
    assert fused.saturated == tensor.quantization.saturated(codes).sum()
