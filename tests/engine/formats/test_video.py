import sys
from pathlib import Path

import numpy as np
import pytest

import ruyi
from ruyi.engine.formats.inputs import open_samples
from ruyi.engine.support.errors import RuyiError
from tests.helpers.boxes import write_video
from tests.helpers.onnx_models import node, write_model


@pytest.fixture
def video(tmp_path):
    """Each frame's red is its number."""
    return write_video(tmp_path / "街 1.avi", [np.full((32, 48, 3), (0, 0, index), np.uint8) for index in range(200)])


def test_frames_are_samples_in_any_order(video):
    samples = open_samples(video, [])
    assert (len(samples), samples.samples[7].name) == (200, "街 1.avi[7]")
    for index in (190, 20, 60, 199, 0):
        assert samples.read(index).image.mean(axis=(0, 1)) == pytest.approx((index, 0, 0), abs=4)


def test_a_cut_off_video_has_the_frames_that_are_left(video):
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    samples = open_samples(video, [])
    assert 20 < len(samples) < 150
    assert samples.read(len(samples) - 2).image[..., 0].mean() == pytest.approx(len(samples) - 2, abs=4)


def test_something_else_under_a_videos_name_is_refused(tmp_path):
    (tmp_path / "clip.mp4").write_text("not a film", encoding="utf-8")
    with pytest.raises(RuyiError, match="not a video"):
        open_samples(tmp_path / "clip.mp4", [])


@pytest.mark.skipif(sys.platform != "linux", reason="lists the open files in /proc")
def test_a_job_leaves_no_video_open(video, tmp_path):
    model = write_model(tmp_path / "a.onnx", [node("Neg", "x", "y")], {"x": [1, 3, 32, 48]})
    assert ruyi.compare(model, model, video, scale=1).samples == 200
    assert video not in [link.resolve() for link in Path("/proc/self/fd").iterdir()]
