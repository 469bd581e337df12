"""Numbers as people save them: each file gives the right values, or says what is in doubt."""

import numpy as np
import pytest

from ruyi.engine.formats.annotations.classes import evident_classes, read_classes
from ruyi.engine.formats.inputs import ImageOptions, open_samples
from ruyi.engine.formats.inputs.buffers import read_buffer_picture
from ruyi.engine.formats.inputs.images import read_image
from ruyi.engine.graph import NCHW, Quantization
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.opencv import cv2
from tests.engine.formats.test_inputs import taking

MOTION = taking((1, 32, 3))
WAVE = (np.sin(np.arange(96)[:, None] / 5 + np.arange(3)) + np.array([0, 2, -3])).round(4)
WINDOWS = WAVE.reshape(3, 32, 3)
PIXELS = np.random.default_rng(0).integers(0, 256, (2, 6, 8, 3), np.uint8)


def fed(samples, model):
    return np.concatenate([samples.read(index).inputs(model)[0] for index in range(len(samples))])


def said(samples):
    return " ".join(map(str, samples.problems))


def lines(pattern, heading=""):
    return heading + "".join(pattern.format(*row, t=10 * step) + "\n" for step, row in enumerate(WAVE))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", lines("{},{},{}", "# x,y,z\n")),
        ("a.csv", lines("{t},{},{},{},walk", "Logger 2\nrate,100\n\nTime (ms),ax,ay,az,label\n")),
        ("a.csv", lines("{t},{},{},{}")),
        ("a.csv", lines("{t},{},{},{}", ",0,1,2\n")),
        ("a.csv", lines("{};{};{};", "x;y;z;\n").replace(".", ",")),
        ("a.csv@z,y,x", lines("{2},7,{1},{0},{t}", "x,w,y,z,v\n")),
        ("a.tsv", lines('12:00:{t}\t"{}"\t"{}"\t"{}"')),
        ("a.dat", lines("{:+.4f} {:+.4f} {:+.4f}")),
        ("a.txt", lines("{:.6e} {:.6e} {:.6e}")),
        ("a.csv", "\n".join(",".join(map(str, window.ravel())) for window in WINDOWS)),
        ("a.csv", "\n".join(",".join(map(str, channel)) for channel in WAVE.T)),
    ],
    ids=range(11),
)
def test_a_recording_in_text_is_cut_into_windows(tmp_path, name, text):
    (tmp_path / name.partition("@")[0]).write_text(text, encoding="utf-8")
    np.testing.assert_allclose(fed(open_samples(tmp_path / name, [MOTION]), MOTION), WINDOWS, atol=1e-6)


def test_a_table_with_spare_columns_or_a_gap_is_refused_by_name(tmp_path):
    (tmp_path / "a.csv").write_text(lines("{0},{1},{2},{0}", "ax,ay,az,gx\n"), encoding="utf-8")
    with pytest.raises(RuyiError, match=r"ax, ay, az, gx.*a\.csv@"):
        open_samples(tmp_path / "a.csv", [MOTION])
    (tmp_path / "a.csv").write_text(lines("{},{},{}", "x,y,z\n1,,3\n"), encoding="utf-8")
    with pytest.raises(RuyiError, match=r"a\.csv:2: '' in column y"):
        open_samples(tmp_path / "a.csv", [MOTION])


@pytest.mark.parametrize("array", [WAVE, WAVE.T, WINDOWS.transpose(0, 2, 1), WINDOWS.reshape(3, -1)], ids=range(4))
def test_a_recording_in_an_array_is_read_either_way_round_and_says_so(tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    samples = open_samples(tmp_path / "a.npy", [MOTION])
    np.testing.assert_allclose(fed(samples, MOTION), WINDOWS, atol=1e-6)
    assert samples.problems


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("values", [WINDOWS, WINDOWS.astype(np.float32), (WINDOWS * 50).round()], ids=range(3))
def test_a_raw_buffer_of_floats_is_not_taken_for_narrower_values(tmp_path, dtype, values):
    values.astype(dtype).tofile(tmp_path / "a.bin")
    for models in ([MOTION], [MOTION, taking((1, 32, 3), np.int8, Quantization.of(0.1))]):
        samples = open_samples(tmp_path / "a.bin", models)
        np.testing.assert_allclose(fed(samples, MOTION), values, atol=1e-6)
        assert ("float64" in said(samples)) == (dtype == np.float64)


def test_a_raw_buffer_with_its_channels_first_is_doubted(tmp_path):
    WINDOWS[0].T.astype(np.float32).tofile(tmp_path / "a.bin")
    assert "look like 3x32" in said(open_samples(tmp_path / "a.bin", [MOTION]))


@pytest.mark.parametrize("array", [PIXELS, PIXELS.transpose(0, 3, 1, 2), PIXELS.astype(np.int64)], ids=range(3))
def test_mean_and_scale_apply_to_integer_pixels(tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    model = taking((1, 6, 8, 3), source_axes=NCHW)
    samples = open_samples(tmp_path / "a.npy", [model], ImageOptions(mean=(1, 2, 3), scale=(0.5,)))
    np.testing.assert_array_equal(fed(samples, model), ((PIXELS - [1.0, 2, 3]) / 2).transpose(0, 3, 1, 2))
    assert not samples.problems


def test_unscaled_pixels_and_an_unused_scale_are_both_reported(tmp_path):
    model = taking((1, 6, 8, 3))
    np.save(tmp_path / "a.npy", PIXELS)
    samples = open_samples(tmp_path / "a.npy", [model])
    assert (fed(samples, model).tolist(), "0 to 255" in said(samples)) == (PIXELS.tolist(), True)
    np.save(tmp_path / "a.npy", PIXELS / 255)
    assert "not applied" in said(open_samples(tmp_path / "a.npy", [model], ImageOptions(scale=(0.5,))))


def test_a_npz_pairs_each_split_with_its_own_labels(tmp_path):
    path = tmp_path / "d.npz"
    np.savez(path, x_train=WINDOWS, y_train=[0, 1, 2], x_test=WINDOWS[::-1], y_test=[2, 1, 0])
    for source, calibrating, first in ((path, False, 2), (path, True, 0), (tmp_path / "d.npz@x_train", False, 0)):
        samples = open_samples(source, [MOTION], calibrating=calibrating)
        np.testing.assert_allclose(fed(samples, MOTION)[0], WINDOWS[first], atol=1e-6)
        assert evident_classes([source], samples.samples, ()).classes[0] == first
    assert "'x_test', and not x_train" in said(open_samples(path, [MOTION]))
    np.savez(path, x_train=WINDOWS, y_test=[2, 1, 0])
    with pytest.raises(RuyiError, match="train split, but its labels are y_test"):
        read_classes(path, open_samples(path, [MOTION]).samples)


@pytest.mark.parametrize("name", ["a.npy", "a.bin"])
def test_a_file_that_shrinks_while_it_is_open_is_an_error_and_no_crash(tmp_path, name):
    def save(count):
        values = np.tile(WINDOWS.astype(np.float32), (count, 1, 1))
        np.save(tmp_path / name, values) if name == "a.npy" else values.tofile(tmp_path / name)

    save(100)
    samples = open_samples(tmp_path / name, [MOTION])
    samples.read(0)
    save(1)
    with pytest.raises(RuyiError, match="has changed"):
        samples.read(299)


def test_each_sample_fills_a_fixed_batch(tmp_path):
    np.save(tmp_path / "a.npy", WINDOWS)
    model = taking((4, 32, 3))
    np.testing.assert_allclose(fed(open_samples(tmp_path / "a.npy", [model]), model), WINDOWS.repeat(4, 0), atol=1e-6)


GREY = np.arange(0, 256, 17, np.uint8).reshape(4, 4)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.pgm", b"P5\n# c\n4 4\n15\n" + (GREY // 17).tobytes()),
        ("a.pgm", b"P5 4 4 4095\n" + (GREY // 17 * np.uint16(273)).astype(">u2").tobytes()),
        ("a.pgm", b"P2 4 4 15\n" + " ".join(map(str, range(16))).encode() + b"\n"),
        ("a.pgm", b"P2 4 4 4095\n" + " ".join(map(str, range(0, 4096, 273))).encode() + b"\n"),
        ("a.tif", cv2.imencode(".tif", GREY / np.float32(255))[1].tobytes()),
        ("a.tif", cv2.imencode(".tif", np.dstack([GREY] * 3).astype(np.float32))[1].tobytes()),
    ],
    ids=range(6),
)
def test_a_pictures_own_white_is_honoured(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    np.testing.assert_array_equal(read_image(tmp_path / name), np.dstack([GREY] * 3))


def test_twelve_bits_in_sixteen_are_scaled_alike_across_a_folder(tmp_path):
    for name, step in (("bright.png", 273), ("dark.png", 16)):
        (tmp_path / name).write_bytes(cv2.imencode(".png", GREY // 17 * np.uint16(step))[1].tobytes())
    samples = open_samples(tmp_path, [])
    assert ([samples.read(index).image.max() for index in (0, 1)], "12-bit" in said(samples)) == ([255, 15], True)


@pytest.mark.parametrize("name", ["dog_20_12.bgr", "2024_10_31_dog_3_20_12.bgr", "dog-20-12_0001.bgr"])
def test_a_buffers_size_may_be_written_with_underscores(tmp_path, name):
    (tmp_path / name).write_bytes(bytes(3 * 20 * 12))
    assert read_buffer_picture(tmp_path / name).shape == (12, 20, 3)
