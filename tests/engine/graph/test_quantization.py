import numpy as np
import pytest

from ruyi.engine.graph import Quantization


@pytest.mark.parametrize("dtype", [np.dtype(f"int{bits}") for bits in (8, 16, 32, 64)])
def test_ties_go_away_from_zero_and_the_ends_clamp(dtype):
    real = np.array([0.5, -0.5, 1.5, -2.5, 0.49999997, np.nan, np.inf, -np.inf], np.float32)
    codes = Quantization.of(1.0, 3).quantize(real, dtype)
    assert (codes.dtype, codes[:6].tolist(), codes[7]) == (dtype, [4, 2, 5, 0, 3, 3], np.iinfo(dtype).min)
    assert codes[6] == pytest.approx(np.iinfo(dtype).max, rel=1e-15)


def test_each_channel_has_its_own_scale_and_zero_point():
    quantization = Quantization.of([0.5, 2.0], [1, -1], axis=0)
    codes = quantization.quantize(np.array([[1.0, -1.0], [4.0, 8.0]]), np.dtype(np.int8))
    assert codes.tolist() == [[3, -1], [1, 3]]
    assert quantization.dequantize(codes).tolist() == [[1, -1], [4, 8]]
