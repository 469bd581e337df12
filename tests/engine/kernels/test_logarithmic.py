import numpy as np
import pytest

from ruyi.engine.graph.logarithmic import FIXED_20_12, LogQuantization
from ruyi.engine.kernels.routines.conversions import Dequantize
from ruyi.engine.kernels.routines.elementwise import plan_formula
from ruyi.engine.kernels.routines.logarithmic import ToFixedPoint, plan_encoding

ODD = [0, -0.0, np.nan, -np.nan, np.inf, -np.inf, 1e-45, 3e38, -3e38]


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("peak", [1e-40, 0.003, 1, 255, 1e38])
def test_the_kernels_give_the_formats_own_results(bits, peak):
    codes = LogQuantization.covering(peak, bits)
    # Each half step, and the floats on either side of it.
    edges = np.float32(codes.scale * 2 ** (np.arange(-3 * 256, 13 * 256) / 256))
    edges = np.concatenate([edges, np.nextafter(edges, np.float32(0)), np.nextafter(edges, np.float32(np.inf))])
    values = np.concatenate([edges, -edges, np.float32(ODD)])
    stored = plan_encoding(values, codes)(values)
    assert np.array_equal(stored, codes.quantize(values, codes.dtype))
    fixed = plan_formula(ToFixedPoint(), [values], np.dtype(np.int32))(values)
    assert np.array_equal(fixed, FIXED_20_12.quantize(values, np.dtype(np.int32)))
    again = plan_encoding(fixed, codes, Dequantize(FIXED_20_12.scale, 0))(fixed)
    assert np.array_equal(again, codes.quantize(FIXED_20_12.dequantize(fixed), codes.dtype))
