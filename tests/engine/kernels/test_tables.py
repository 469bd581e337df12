import numpy as np
import pytest

from ruyi.engine.kernels.tables import saturate, tabulated


@pytest.mark.parametrize("dtype", [np.dtype(name) for name in ("int8", "uint8", "int16", "uint16", "int32")], ids=str)
@pytest.mark.parametrize("shape", [(3, 5), (300, 300)])
@pytest.mark.parametrize("result", [np.dtype(name) for name in ("int8", "int16")], ids=str)
def test_a_table_gives_what_its_function_does(dtype, shape, result):
    def function(codes):
        return saturate(codes * 7 % 251 - codes // 300, result)

    limits = np.iinfo(dtype)
    codes = np.random.default_rng(0).integers(limits.min, limits.max, shape, dtype, endpoint=True)
    np.testing.assert_array_equal(tabulated(dtype, function)(codes), function(codes.astype(np.int64)), strict=True)
