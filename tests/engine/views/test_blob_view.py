import numpy as np
import pytest

from ruyi.engine.graph import NCHW, Quantization, Tensor
from ruyi.engine.interpreter import Blob
from ruyi.engine.views.blob_view import (
    BLANK,
    INVALID,
    SHADES,
    BlobPair,
    MosaicSettings,
    histogram_of,
    mosaic_of,
    scatter_of,
    top_entries,
)


def blob(values, quantization=None, **fields):
    values = np.asarray(values, np.float32)
    tensor = Tensor("t", values.shape, np.dtype(np.int8 if quantization else np.float32), quantization, **fields)
    return Blob(tensor, tensor.from_real(values))


@pytest.mark.parametrize(
    ("shape", "axis"), [((1, 4, 5, 7), -1), ((2, 3, 3, 2), -1), ((1, 31, 6), -1), ((5, 3, 3, 2), 0), ((4, 9), 0)]
)
def test_every_value_has_one_pixel_and_the_cursor_finds_it(shape, axis):
    values = np.random.default_rng(0).permutation(np.prod(shape)).reshape(shape)
    mosaic = mosaic_of(BlobPair(blob(values), None, axis), MosaicSettings())
    found = []
    for (y, x), shade in np.ndenumerate(mosaic.pixels["reference"]):
        cell = mosaic.cell_at(x + 0.5, y + 0.5)
        assert (cell is None) == (shade == BLANK)
        if cell:
            found.append(values[mosaic.pair.position(cell)])
            assert abs(shade - found[-1] / values.max() * (SHADES - 1)) <= 0.51
    assert sorted(found) == list(range(values.size))
    assert mosaic.cell_at(-0.5, 0) is None


def test_worst_channels_come_first_and_both_sides_share_a_scale():
    reference = np.ones((1, 2, 2, 4))
    mosaic = mosaic_of(BlobPair(blob(reference), blob(reference + np.array([0, 0.5, -3, 0]))), MosaicSettings())
    assert mosaic.channels == [2, 1, 0, 3]
    assert mosaic.levels == {"reference": (-2, 1.5), "candidate": (-2, 1.5), "difference": (-3, 3)}


def test_rounding_noise_stays_pale():
    values = np.random.default_rng(0).uniform(-1, 1, (1, 8, 8, 1))
    pixels = mosaic_of(BlobPair(blob(values), blob(values, Quantization.of(1 / 127))), MosaicSettings()).pixels
    assert np.abs(pixels["difference"].astype(int) - SHADES // 2).max() <= 4


def test_nan_zero_and_empty_are_told_apart():
    values = np.zeros((1, 2, 2, 2))
    broken = values.copy()
    broken[0, 0, 0, 1] = np.nan
    pair = BlobPair(blob(values), blob(broken))
    assert [pair.condition(side) for side in pair.values] == ["zero", "invalid", "invalid"]
    for each in (False, True):
        assert mosaic_of(pair, MosaicSettings(each_channel_scaled=each)).pixels["candidate"][0, 0] == INVALID
    assert histogram_of(pair, None).counts["candidate"].sum() == len(scatter_of(pair, None)[0]) == 7
    assert BlobPair(blob(np.zeros((0, 4, 4))), None).condition("reference") == "empty"


def test_a_value_as_real_stored_and_hex_at_its_source_index():
    values = np.full((1, 2, 3, 4), -1.0)
    values[0, 0, 0, 0] = 999
    pair = BlobPair(blob(values), blob(values, Quantization.of(0.5, -1), source_axes=NCHW))
    cell = (3, 1, 2)
    assert pair.position(cell) == (0, 3, 1, 2)
    assert [pair.text("candidate", cell, notation) for notation in ("real", "stored", "hex")] == ["-1", "-3", "0xFD"]
    assert pair.text("reference", cell, "hex") == "0xBF800000"
    assert pair.limits() == (-63.5, 64)
    assert [pair.is_saturated("candidate", each) for each in (cell, (0, 0, 0))] == [False, True]


def test_histogram_bins_hold_whole_steps():
    values = np.arange(-128, 128) * 0.1
    counts = histogram_of(BlobPair(None, blob(values, Quantization.of(0.1))), None).counts["candidate"]
    assert set(counts[counts > 0]) == {4} and counts.sum() == 256


def test_a_sampled_scatter_keeps_the_one_wrong_value():
    candidate = np.zeros(200_000)
    candidate[123_456] = 9
    _, kept = scatter_of(BlobPair(blob(candidate * 0), blob(candidate)), None)
    assert len(kept) <= 20_000 and kept.max() == 9


def test_top_entries_come_from_both_sides():
    assert top_entries(BlobPair(blob([[5, 1, 4, 0]]), blob([[5, 1, 0, 9]])), 2) == [0, 2, 3]


def test_only_values_that_the_range_cuts_off_are_clipped():
    quantization = Quantization.of(0.5, -124)  # From -2 to 125.5.
    pair = BlobPair(blob([200, 125.5, -9, -1, 3]), blob([125.5, 125.5, -2, -2, 3], quantization))
    assert pair.clipped["candidate"].tolist() == [True, False, True, False, False]


def test_clipping_what_the_activation_discards_is_not_marked():
    real = np.float32([[-30, -20, 0, 1], [2, 3, 4, 30]])
    stored = np.int8(np.clip(real * 10, -128, 127))
    quantized = Tensor("x", (2, 4), np.dtype(np.int8), Quantization(np.float32([0.1]), np.int32([0])))
    sides = Blob(Tensor("x", (2, 4), np.dtype(np.float32)), real), Blob(quantized, stored)
    assert BlobPair(*sides, 0).clipped["candidate"].sum() == 3
    floored = BlobPair(*sides, 0, floor=-12.8)
    assert floored.clipped["candidate"].sum() == 1 and floored.channel_errors.rms[0] < 1e-5
