"""Heads that no corpus model has: against OpenCV's Darknet layers, or against a box worked out by hand."""

import math

import cv2
import numpy as np
import pytest

from ruyi.engine.detection.decoder import load_decoder
from ruyi.engine.detection.presets import preset_names
from ruyi.engine.detection.recognition import recognise
from ruyi.engine.formats.inputs import Placement
from ruyi.engine.support.errors import RuyiError
from tests.helpers.boxes import decode, trace_of


@pytest.mark.parametrize(
    ("preset", "layer"), [("yolo-v2", "[region]\ncoords=4\nsoftmax=1\n"), ("yolo-v3", "[yolo]\nmask=0,1,2\n")]
)
def test_raw_yolo_equals_opencv(preset, layer):
    anchors, channels = [1.5, 2, 3, 2.5, 4, 6], 3 * (5 + 4)
    head = np.random.default_rng(0).normal(size=(1, channels, 4, 6)).astype(np.float32)
    text = f"[net]\nwidth=6\nheight=4\nchannels={channels}\n[maxpool]\nsize=1\nstride=1\n{layer}"
    text += f"anchors={','.join(map(str, anchors))}\nclasses=4\nnum=3\nthresh=0\n"
    net = cv2.dnn.readNetFromDarknet(np.frombuffer(text.encode(), np.uint8))
    net.setInput(head)
    expected = net.forward()
    # The oracle's input is as large as its grid, so its anchors are in cells for both layers.
    decoder = load_decoder(preset, {"anchors": anchors, "anchors_in_cells": True})
    size = (96, 64)
    found = decoder.propose(trace_of(size, head=head.transpose(0, 2, 3, 1)), Placement.fit(size, size, "stretch"))
    centres, sides = expected[:, :2] * size, expected[:, 2:4] * size
    np.testing.assert_allclose(found.boxes, np.hstack([centres - sides / 2, centres + sides / 2]), rtol=1e-4, atol=1e-3)
    theirs = expected[np.arange(len(expected)), 5 + found.classes]
    left = theirs > 0  # It zeroes the scores that it drops or suppresses.
    assert left.sum() > 20
    np.testing.assert_allclose(found.scores[left], theirs[left], atol=1e-6)
    assert (found.scores >= expected[:, 5:].max(axis=1) - 1e-6).all()


def test_raw_yolo_v5_in_five_dimensions():
    head = np.full((1, 3, 8, 8, 7), -20.0)
    head[0, 1, 2, 5] = [math.log(3), 0, 0, math.log(3), 20, -20, 20]  # sigmoid(log 3) is 0.75.
    (found,) = decode("yolo-v5", trace_of(head=head), anchors=[4, 4, 10, 8, 30, 30])
    assert found.box == pytest.approx((48 - 5, 20 - 9, 48 + 5, 20 + 9), abs=1e-4)
    assert found.class_index == 1


def sides(bins, *cells):
    logits = np.full((4, bins), -30.0)
    logits[np.arange(4), cells] = 30
    return logits.ravel()


def test_raw_yolo_v8():
    maps = {f"stride{stride}": np.full((1, 64 // stride, 64 // stride, 64 + 3), -20.0) for stride in (8, 16, 32)}
    maps["stride8"][0, 3, 4] = [*sides(16, 1, 2, 3, 1), -20, -20, 0]
    trace = trace_of(**maps)
    (found,) = decode("yolo-v8-raw", trace)
    assert (*found.box, found.score, found.class_index) == pytest.approx((28, 12, 60, 36, 0.5, 2))
    assert "yolo-v8-raw" in recognise(trace.graph).candidates


def test_nanodet_with_two_outputs_for_each_stride():
    lists = {}
    for stride in (8, 16, 32):
        cells = (64 // stride) ** 2
        lists |= {f"cls{stride}": np.zeros((1, cells, 3)), f"dis{stride}": np.zeros((1, cells, 32))}
    lists["cls16"][0, 1 * 4 + 2, 1], lists["dis16"][0, 1 * 4 + 2] = 0.8, sides(8, 2, 1, 1, 2)
    (found,) = decode("nanodet", trace_of(**lists))
    assert (*found.box, found.score, found.class_index) == pytest.approx((8, 8, 56, 56, 0.8, 1))


def test_nanodet_plus_counts_from_the_cells_corner():
    rows = np.zeros((1, 64 + 16 + 4 + 1, 2 + 32))
    rows[0, 64 + 1 * 4 + 2] = [0.7, 0, *sides(8, 1, 1, 1, 2)]
    (found,) = decode("nanodet-plus", trace_of(rows=rows))
    assert found.box == pytest.approx((16, 0, 48, 48))


def test_pose_keypoints_that_are_not_seen_are_left_out():
    columns = np.zeros((1, 56, 84))
    columns[0, :2], columns[0, 5::3], columns[0, 6::3] = 32, 32, 32
    columns[0, :11, 7] = [30, 20, 10, 8, 0.9, 28, 19, 0.9, 31, 22, 0.1]
    (found,) = decode("yolo-v8-pose", trace_of(columns=columns))
    assert (found.box, found.label, found.keypoints[0]) == ((25, 16, 35, 24), "person", (28, 19))
    assert len(found.keypoints) == 17
    assert np.isnan(found.keypoints[1]).all()


def test_fomo_joins_touching_cells_of_one_class():
    cells = np.zeros((1, 8, 8, 3))
    cells[..., 0] = 1
    cells[0, 1, 1:3], cells[0, 2, 3], cells[0, 6, 6] = (0.1, 0.9, 0), (0.2, 0, 0.8), (0.3, 0.7, 0)
    found = [(one.box, one.class_index) for one in decode("fomo", trace_of(cells=cells))]
    assert found == [((8, 8, 24, 16), 1), ((24, 16, 32, 24), 2), ((48, 48, 56, 56), 1)]


@pytest.mark.parametrize(("preset", "sets"), [("faster-rcnn", 3), ("r-fcn", 2)])
def test_regions_move_by_the_offsets_of_their_class(preset, sets):
    rois, offsets = np.array([[0, 10, 20, 29, 29], [0, 0, 0, 0, 0]]), np.full((2, sets, 4), 0.3)
    offsets[0, -1] = [0.5, 0, 0, math.log(2)]
    scores = np.array([[0.05, 0.05, 0.9], [0, 1, 0]])  # The second region is padding.
    (found,) = decode(preset, trace_of(rois=rois, cls_prob=scores, bbox_pred=offsets.reshape(2, -1)))
    assert (*found.box, found.class_index) == pytest.approx((20, 15, 40, 35, 2))


def test_retinaface_from_pytorch():
    count, row = 2 * (64 + 16 + 4), 2 * (3 * 8 + 4)  # The first anchor, 16 px, at row 3 and column 4.
    offsets, scores, marks = np.zeros((1, count, 4)), np.tile([1.0, 0], (1, count, 1)), np.zeros((1, count, 10))
    offsets[0, row], scores[0, row], marks[0, row, :2] = (2.5, 0, 0, 5 * math.log(2)), (0.1, 0.9), (5, -5)
    trace = trace_of(loc=offsets, conf=scores, landmarks=marks)
    (found,) = decode("retinaface-pytorch", trace)
    assert (*found.box, *found.keypoints[0]) == pytest.approx((32, 12, 48, 44, 44, 20), abs=1e-4)
    assert recognise(trace.graph).candidates == ("retinaface-pytorch",)


@pytest.mark.parametrize("preset", preset_names())
def test_a_preset_that_does_not_fit_says_so(preset):
    trace = trace_of(first=np.zeros((1, 5)), second=np.zeros((1, 2, 3, 2, 1)))
    with pytest.raises(RuyiError, match=f"the decoder '{preset}' does not fit"):
        decode(preset, trace)


def test_a_file_overrides_a_preset(tmp_path):
    (tmp_path / "own.toml").write_text('version = 1\nextends = "YOLOv8"\nscore = 0.6\nscoer = 1\n', encoding="utf-8")
    decoder = load_decoder("own.toml", {"iou": 0.2}, tmp_path)
    assert (decoder.settings["head"], decoder.score, decoder.iou) == ("yolo-rows", 0.6, 0.2)
    assert [problem.hint for problem in decoder.problems] == ["Did you mean score?"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('version = 2\nextends = "yolox"', "newer Ruyi"),
        ('extends = "yolox"\nscore = 40', "a number from 0 to 1"),
        ('extends = "yolo-v99"', "there is no decoder"),
        ("score = 0.5", "no known head"),
        ("score = ", "not valid TOML"),
    ],
)
def test_a_bad_decoder_file_is_refused(tmp_path, text, message):
    (tmp_path / "own.toml").write_text(text, encoding="utf-8")
    with pytest.raises(RuyiError, match=message):
        load_decoder("own.toml", folder=tmp_path)
