"""Raw pictures, against OpenCV's conversions and the vendor's own samples."""

import shutil

import cv2
import numpy as np
import pytest

from ruyi.engine.formats.inputs.buffers import BufferLayout, decode_picture, encode_picture, read_buffer_picture
from ruyi.engine.formats.inputs.images import read_image
from tests.helpers.corpus import corpus

IMAGE = np.random.default_rng(0).integers(0, 256, (3, 5, 3), np.uint8).repeat(2, axis=0).repeat(2, axis=1)


@pytest.mark.parametrize(
    ("name", "stored"),
    [
        ("bgr", IMAGE.transpose(2, 0, 1)[::-1]),
        ("rgb", IMAGE.transpose(2, 0, 1)),
        ("bgr-packed", IMAGE[..., ::-1].reshape(6, 30)),
        ("rgb-packed", IMAGE.reshape(6, 30)),
    ],
)
def test_rows_are_padded_to_the_stride(name, stored):
    layout, rows = BufferLayout(name, 10, 6, 32), stored.reshape(-1, stored.shape[-1])
    data = b"".join(row.tobytes().ljust(32, b"\0") for row in rows)
    assert encode_picture(IMAGE, layout) == data
    np.testing.assert_array_equal(decode_picture(data, layout), IMAGE)


@pytest.mark.parametrize(("name", "code"), [("yvu420sp", "NV21"), ("nv12", "NV12"), ("i420", "I420"), ("yv12", "YV12")])
def test_yuv_is_what_opencv_reads(name, code):
    data = encode_picture(IMAGE, layout := BufferLayout(name, 10, 6))
    expected = cv2.cvtColor(np.frombuffer(data, np.uint8).reshape(9, 10), getattr(cv2, f"COLOR_YUV2RGB_{code}"))
    assert np.abs(expected.astype(int) - IMAGE).max() <= 2
    assert np.abs(expected.astype(int) - decode_picture(data, layout)).max() <= 1


def test_full_range_is_jpegs():
    data = encode_picture(IMAGE, BufferLayout("yvu420sp", 10, 6, full_range=True))
    rows, expected = np.frombuffer(data, np.uint8).reshape(9, 10), cv2.cvtColor(IMAGE, cv2.COLOR_RGB2YCrCb).astype(int)
    assert np.abs(rows[:6] - expected[..., 0]).max() <= 1
    assert np.abs(rows[6:] - expected[::2, ::2, 1:].reshape(3, 10)).max() <= 1


@pytest.mark.parametrize("suffix", ["bgr", "yuv"])
def test_the_vendors_samples_are_their_photo(tmp_path, suffix):
    photo = corpus("nnie/inputs/dog_bike_car_416x416.jpg")
    named = shutil.copy(photo.with_suffix(f".{suffix}"), tmp_path / f"416x416_fullrange.{suffix}")
    assert np.abs(read_buffer_picture(named).astype(int) - read_image(photo)).mean() < 4
