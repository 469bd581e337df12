"""What the survey keeps of a tensor's values."""

import numpy as np
import pytest

from ruyi.engine.analysis.diagnosis.survey import Usage
from ruyi.engine.graph import Tensor


@pytest.mark.parametrize("count", [0, 1, 2, 101, 150, 4096])
def test_the_bulk_is_numpys_99th_percentile_of_the_magnitudes_that_are_not_zero(count):
    values = np.random.default_rng(count).standard_cauchy(count).astype(np.float32)
    usage = Usage(0, Tensor("x", (count,), values.dtype), 0, _kept=[values, np.zeros(50, np.float32)])
    assert usage.bulk == pytest.approx(np.quantile(np.abs(values), 0.99) if count else 0, rel=1e-5)
