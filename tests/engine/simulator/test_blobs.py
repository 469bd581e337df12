"""Byte layouts, spelt out as the SDK's reference gives them."""

import struct

import cv2
import numpy as np
import pytest

from ruyi.simulator import Blob, DeviceError, ErrorCode, Memory
from tests.helpers.simulator import pixels


@pytest.mark.parametrize(
    ("kind", "width", "strides"),
    [("U8", 8, (16, 32, 256)), ("U8", 300, (304, 320, 768)), ("S32", 128, (512, 512, 768)), ("S32", 5, (32, 32, 256))],
)
def test_strides(kind, width, strides):
    assert tuple(Blob(kind, height=8, width=width, align=align).stride for align in (16, 32, 256)) == strides


@pytest.mark.parametrize("align", [16, 32, 256])
def test_every_value_of_a_feature_map_is_where_the_stride_puts_it(align):
    values = np.arange(-60, 60).reshape(2, 3, 4, 5) / 8
    blob = Blob("S32", count=2, channels=3, height=4, width=5, align=align)
    blob.write(values)
    expected = b"".join(
        struct.pack("<5i", *(int(value * 4096) for value in row)).ljust(blob.stride, b"\0")
        for row in values.reshape(-1, 5)
    )
    assert blob.bytes.tobytes() == expected
    np.testing.assert_array_equal(blob.read(), values)


def test_fixed_point_cuts_toward_zero_and_saturates():
    blob = Blob("VEC_S32", width=6)
    blob.write([1.9 / 4096, -1.9 / 4096, 1e9, -1e9, np.nan, -1])
    assert blob.rows.tolist() == [[1, -1, 2**31 - 1, -(2**31), 0, -4096]]


def test_a_picture_is_planes_of_blue_green_and_red():
    blob = Blob("U8", count=2, channels=3, height=8, width=10)
    blob.write_image(np.full((20, 30, 3), (10, 20, 30), np.uint8), frame=1)
    planes = b"".join((bytes([level]) * 10 + bytes(6)) * 8 for level in (30, 20, 10))
    assert blob.bytes.tobytes() == bytes(len(planes)) + planes


@pytest.mark.parametrize(("kind", "chroma_rows"), [("YVU420SP", 4), ("YVU422SP", 8)])
def test_red_is_luma_rows_and_then_v_before_u(kind, chroma_rows):
    blob = Blob(kind, height=8, width=8)
    blob.write_image(np.full((8, 8, 3), (255, 0, 0), np.uint8))
    assert blob.bytes.tobytes() == (bytes([81]) * 8 + bytes(8)) * 8 + (bytes([240, 90]) * 4 + bytes(8)) * chroma_rows


def test_yvu_reads_as_opencv_reads_nv21():
    blob = Blob("YVU420SP", height=8, width=8, align=32)
    blob.write(pixels())
    expected = cv2.cvtColor(np.ascontiguousarray(blob.rows), cv2.COLOR_YUV2BGR_NV21).transpose(2, 0, 1)
    assert np.abs(blob.read()[0].astype(int) - expected).max() <= 1


def test_sequences_lie_one_after_another_with_a_row_for_each_step():
    blob = Blob("SEQ_S32", width=3, steps=[2, 1])
    blob.write(np.arange(9).reshape(3, 3))
    assert (blob.count, blob.stride, blob.size) == (2, 16, 48)
    assert struct.unpack_from("<4i", blob.bytes, 32) == (6 * 4096, 7 * 4096, 8 * 4096, 0)


@pytest.mark.parametrize(
    ("kind", "shape", "said"),
    [
        ("F32", {}, "no blob type"),
        ("U8", {"height": 7}, "sides of 8 to 4096"),
        ("U8", {"height": 8, "channels": 2}, "2 channels"),
        ("U8", {"height": 8, "count": 257}, "1 to 256"),
        ("S32", {"count": 5001}, "1 to 5000"),
        ("S32", {"stride": 16}, "multiple of 16 that holds one"),
        ("S32", {"stride": 40}, "multiple of 16"),
        ("S32", {"align": 64}, "aligned to 64"),
        ("S32", {"steps": [1]}, "no steps"),
        ("S32", {"height": 2.5}, "whole numbers"),
        ("YVU420SP", {"height": 9}, "even"),
        ("VEC_S32", {"height": 2}, "one row"),
        ("SEQ_S32", {"steps": [1025]}, "1 to 1024"),
        ("SEQ_S32", {}, "needs steps"),
    ],
)
def test_a_blob_beyond_the_limits_is_an_illegal_parameter(kind, shape, said):
    with pytest.raises(DeviceError, match=f"{said}.*ILLEGAL_PARAM, 0xA0338003"):
        Blob(kind, width=8, **shape)


@pytest.mark.parametrize(
    ("values", "said"),
    [(np.zeros((8, 8, 3)), "write_image"), (pixels() / 255, "whole numbers"), (np.full((3, 8, 8), "a"), "cannot hold")],
)
def test_what_is_no_picture_is_refused(values, said):
    with pytest.raises(DeviceError, match=said):
        Blob("U8", channels=3, height=8, width=8).write(values)


def test_only_cached_memory_needs_a_flush():
    cached, direct = Memory(4), Memory(4, cached=False)
    cached.bytes[0] = direct.bytes[0] = 1
    assert (cached.needs_flush, direct.needs_flush) == (True, False)
    cached.flush()
    assert not cached.needs_flush
    with pytest.raises(DeviceError) as caught:
        Memory(2**32)
    assert caught.value.code == ErrorCode.NOMEM
