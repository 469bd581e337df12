"""Each tuned layer against the plain one, and the plain sums against int64 arithmetic."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from ruyi.engine.graph.windows import sliding_window
from ruyi.engine.kernels.convolution import windows
from ruyi.engine.kernels.layer import (
    Codes,
    Convolution,
    dynamic_range_layer,
    float_layer,
    integer_sums,
    quantized_layer,
)
from ruyi.engine.kernels.native.processor import processor
from ruyi.engine.kernels.rounding import Requantization, Rounding
from ruyi.engine.kernels.routines.layers import tuned_dynamic_range_layer, tuned_float_layer, tuned_quantized_layer
from tests.helpers.corpus import ROOT
from tests.helpers.kernels import fenced  # noqa: F401
from tests.helpers.oracles import assert_matches
from tests.helpers.weighted_models import pick

RULES = Rounding.DOUBLE, Rounding.DOUBLE_UP, Rounding.F32, Rounding.F64


def random_convolution(random, plane=None, **fields):
    size, depth = pick(random, (1, 1), (3, 3), (2, 5)), pick(random, 1, 3, 16, 37, 64, 150)
    attrs = {
        name: pick(random, 1, 1, 2, 3) for name in ("stride_h", "stride_w", "dilation_h_factor", "dilation_w_factor")
    }
    attrs |= {"padding": pick(random, "SAME", "EXPLICIT"), "pads": tuple(random.integers(0, 9, 4))}
    plane = plane or tuple(map(int, random.integers(13, 24, 2)))
    depthwise = random.random() < 0.4
    shape = (depth * pick(random, 1, 1, 2), *size, 1) if depthwise else (pick(random, 1, 8, 17, 48, 101), *size, depth)
    if depth == 64 and not depthwise and random.random() < 0.5:
        shape = (4 * shape[0], *size, 16)
    zero_points = pick(random, 0, random.integers(-127, 128, (shape[0], 1, 1, 1)))
    filters = (random.integers(-128, 128, shape) - zero_points).astype(np.int16)
    bias, window = random.integers(-5000, 5000, shape[0]), sliding_window(attrs, plane, size)
    return Convolution((pick(random, 1, 2), *plane, depth), window, filters, bias, **fields)


def random_codes(random, convolution, rule):
    dtype, channels = np.dtype(pick(random, np.int8, np.uint8)), len(convolution.filters)
    limits = np.iinfo(dtype)
    input_zero, output_zero = map(int, random.integers(limits.min, limits.max + 1, 2))
    real = random.uniform(0.002, 0.02, channels) / np.sqrt(convolution.filters[0].size)
    low, leftover = pick(random, limits.min, output_zero), pick(random, 0, channels % 8) * (rule is Rounding.DOUBLE_UP)
    return Codes(dtype, input_zero, dtype, Requantization(rule, real, output_zero, low, limits.max, leftover))


def random_image(random, convolution, codes):
    return random.integers(0, 256, convolution.input_shape, np.uint8).view(codes.input_type)


def assert_tuned_equals_plain(convolution, codes, image):
    with np.errstate(all="ignore"):
        assert_matches(tuned_quantized_layer(convolution, codes)(image), quantized_layer(convolution, codes)(image))


@pytest.mark.usefixtures("fenced")
@pytest.mark.parametrize("rule", RULES)
def test_quantized(rule):
    for seed in range(25):
        random = np.random.default_rng([seed, rule])
        convolution = random_convolution(random)
        codes = random_codes(random, convolution, rule)
        assert_tuned_equals_plain(convolution, codes, random_image(random, convolution, codes))


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("exponents", [(-33, -1), (-33, 40)])
def test_ties_overflows_and_absurd_multipliers(rule, exponents):
    random, channels = np.random.default_rng(rule), 2000
    real = 2.0 ** random.integers(*exponents, channels) * random.choice([1, 0.75, 0.999999, -1, -0.6], channels)
    real[:4] = (0, np.nan, np.inf, 1e-35) if exponents[1] > 0 else 0.25
    bias = np.clip(random.integers(-40, 40, channels) / 2 / np.where(np.abs(real) > 0, real, 1), -(2**31), 2**31 - 1)
    bias[::5] = random.choice([-(2**31), 2**31 - 1], channels // 5)
    window, dtype = sliding_window({}, (16, 16), (1, 1)), np.dtype(np.int8)
    convolution = Convolution((1, 16, 16, 1), window, np.ones((channels, 1, 1, 1), np.int16), bias.astype(np.int64))
    for low in (-128, 5):
        codes = Codes(dtype, 0, dtype, Requantization(rule, real, 5, low, 127))
        assert_tuned_equals_plain(convolution, codes, np.arange(256).astype(np.int8).reshape(1, 16, 16, 1))


@pytest.mark.parametrize(("size", "depth"), [((3, 3), 600), ((1, 1), 70_000), ((23, 23), 1)])
def test_sums_past_what_float32_counts(size, depth):
    """The bias takes each sum back to near zero, where an error of one would show. The second case wraps, too."""
    random, channels, dtype = np.random.default_rng(0), 5, np.dtype(np.uint8)
    filters = random.integers(250, 256, (channels, *size, depth)).astype(np.int16)
    image = random.integers(250, 256, (1, *size, depth if depth > 1 else channels), np.uint8)
    window = sliding_window({"padding": "VALID"}, size, size)
    seen = windows(image.astype(np.int64), window)[0, 0, 0]
    exact = np.einsum("ijc,oijc->o", seen, filters) if depth > 1 else np.einsum("ijo,oij->o", seen, filters[..., 0])
    assert exact.min() > 2**24
    convolution = Convolution(image.shape, window, filters, (np.arange(channels) - exact).astype(np.int32))
    codes = Codes(dtype, 0, dtype, Requantization(Rounding.DOUBLE, np.ones(channels), 100, 0, 255))
    assert integer_sums(convolution, codes)(image).ravel().tolist() == exact.tolist()
    for layer in (quantized_layer, tuned_quantized_layer):
        assert layer(convolution, codes)(image).ravel().tolist() == [100, 101, 102, 103, 104]


@pytest.mark.usefixtures("fenced")
def test_int16():
    dtype = np.dtype(np.int16)
    for seed in range(20):
        random = np.random.default_rng(seed)
        convolution = random_convolution(random)
        real = random.uniform(0.002, 0.02, len(convolution.filters)) / np.sqrt(convolution.filters[0].size)
        real[0] = pick(random, 0, 1e-35, 1e9)
        to_codes = Requantization(Rounding.Q15, real, pick(random, 0, 77), pick(random, 0, -32768), 32767)
        codes = Codes(dtype, pick(random, 0, 32767, -32768), dtype, to_codes, wide=True)
        assert_tuned_equals_plain(convolution, codes, random.integers(-32768, 32768, convolution.input_shape, dtype))


@pytest.mark.usefixtures("fenced")
def test_float():
    for seed in range(30):
        random = np.random.default_rng(seed)
        whole = random_convolution(random)
        convolution = replace(whole, filters=whole.filters / np.float32(300), bias=whole.bias.astype(np.float32) / 999)
        image = random.standard_normal(convolution.input_shape, np.float32)
        image[0, 6, 6, 0] = pick(random, 0, np.nan)
        bounds = pick(random, (-np.inf, np.inf), (0, 6))
        assert_matches(tuned_float_layer(convolution, bounds)(image), float_layer(convolution, bounds)(image))


@pytest.mark.usefixtures("fenced")
@pytest.mark.parametrize("asymmetric", [False, True])
def test_dynamic_range(asymmetric):
    for seed in range(6):
        random = np.random.default_rng(seed)
        whole = random_convolution(random, plane=(1, 1) if seed == 5 else None)
        convolution = replace(whole, bias=whole.bias.astype(np.float32))
        image = random.standard_normal(convolution.input_shape, np.float32) * np.float32(seed)
        given = convolution, random.random(len(whole.filters), np.float32), (-np.inf, 9000), asymmetric
        if tuned := tuned_dynamic_range_layer(*given):
            np.testing.assert_array_equal(tuned(image), dynamic_range_layer(*given)(image))
        else:
            assert convolution.window.size == (1, 1)


def test_threads_inside_a_layer_and_around_it(monkeypatch):
    monkeypatch.setattr("ruyi.engine.kernels.routines.convolution._STEPS_WORTH_A_THREAD", 1)

    def check(seed):
        random = np.random.default_rng(seed)
        convolution = random_convolution(random, plane=(41, 30), threads=3)
        codes = random_codes(random, convolution, Rounding.DOUBLE)
        image = random_image(random, convolution, codes)
        alone = tuned_quantized_layer(replace(convolution, threads=1), codes)(image)
        assert_matches(tuned_quantized_layer(convolution, codes)(image), alone)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(check, range(12)))


@pytest.mark.skipif(
    "RUYI_CPU_FEATURES" in os.environ or not processor().has("avx2", "fma"),
    reason="this processor can imitate no lesser one",
)
@pytest.mark.parametrize("features", ["", "+avx2,+fma"])
def test_on_a_lesser_processor(features):
    command = [sys.executable, "-m", "pytest", "-q", "-x", "-p", "no:cacheprovider", __file__]
    command += ["tests/engine/ops/tuned", "tests/engine/kernels/test_summaries.py"] if features else []
    environment = os.environ | {"RUYI_CPU_FEATURES": features}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
