import math
from fractions import Fraction

import numpy as np
import pytest

from ruyi.engine.kernels.rounding import Rounding, quantize_multiplier, quantize_multipliers, rescale, round_half_away


def half_up(value):
    return math.floor(value + Fraction(1, 2))


def half_away(value):
    return half_up(value) if value >= 0 else -half_up(-value)


def by_definition(rule, value, real):
    multiplier, shift = quantize_multiplier(real)
    if rule is Rounding.SINGLE:
        return half_up(value * multiplier * Fraction(2) ** (shift - 31))
    if rule is Rounding.Q15:
        return half_up(value * min(half_up(Fraction(multiplier, 2**16)), 32767) * Fraction(2) ** (shift - 15))
    high = half_up(Fraction(value * 2 ** max(shift, 0) * multiplier, 2**31))
    return (half_away if rule is Rounding.DOUBLE else half_up)(Fraction(high, 2 ** max(-shift, 0)))


@pytest.mark.parametrize("rule", [Rounding.DOUBLE, Rounding.DOUBLE_UP, Rounding.SINGLE, Rounding.Q15])
def test_fixed_point_rules_against_exact_fractions(rule):
    random = np.random.default_rng(0)
    values = random.integers(-3000, 3000, 2000)
    reals = 2.0 ** random.integers(-9, 3, 2000) * random.choice([1, 0.75, 0.61803, 1 - 1e-12], 2000)
    expected = [by_definition(rule, int(value), real) for value, real in zip(values, reals, strict=True)]
    assert rescale(values, reals, rule).tolist() == expected


def test_where_ties_go_in_floating_point():
    assert rescale([-5, -3, 3, 5], 0.5, Rounding.F64).tolist() == [-3, -2, 2, 3]
    assert rescale([-5, -3, 3, 5], 0.5, Rounding.F32).tolist() == [-2, -2, 2, 2]
    assert round_half_away(np.array([0.49999997, -0.5, 8388609], np.float32)).tolist() == [0, -1, 8388609]


def test_multipliers_at_the_edges():
    cases = {0.5: (2**30, 0), 1 - 1e-12: (2**30, 1), 2.0**-32: (2**30, -31), -0.75: (-3 * 2**29, 0)}
    cases |= dict.fromkeys((0.0, 2.0**-33, math.nan, math.inf), (0, 0))
    assert [quantize_multiplier(real) for real in cases] == list(cases.values())
    assert list(zip(*quantize_multipliers(list(cases)), strict=True)) == list(cases.values())
