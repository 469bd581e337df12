"""Heads that no corpus model has: against OpenCV's Darknet layers, or against a box worked out by hand."""

import math

import cv2
import numpy as np
import pytest

from ruyi.engine.detection.decoder import load_decoder, recognise_decoder
from ruyi.engine.detection.presets import preset_names
from ruyi.engine.detection.recognition import recognise
from ruyi.engine.formats.inputs import Placement
from ruyi.engine.formats.labels import embedded_labels
from ruyi.engine.formats.load import load_model
from ruyi.engine.graph import GraphBuilder, Model
from ruyi.engine.interpreter import Trace
from ruyi.engine.support.errors import RuyiError
from tests.helpers.boxes import decode, trace_of
from tests.helpers.corpus import corpus


@pytest.mark.skipif(not hasattr(cv2.dnn, "readNetFromDarknet"), reason="OpenCV 5 cannot read Darknet models")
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


def test_end_to_end_rows_are_read_as_they_are():
    rows = np.zeros((1, 300, 6))
    rows[0, :2] = [[0.25, 0.25, 0.5, 0.75, 0.9, 6.97], [0.25, 0.25, 0.5, 0.7, 0.8, 7]]
    trace = trace_of(rows=rows)
    assert recognise(trace.graph).candidates == ("yolo-end-to-end",)
    first, second = decode("yolo-end-to-end", trace)
    assert (first.box, first.class_index, second.class_index) == ((16, 16, 32, 48), 7, 7)


@pytest.mark.parametrize("preset", ["yolo-v8-seg", "yolo-end-to-end-seg"])
def test_a_mask_is_a_mix_of_the_prototypes(preset):
    rows, prototypes = np.zeros((1, 300, 6 + 8)), np.zeros((1, 16, 16, 8))
    rows[0, 5, [0, 1, 2, 3, 4, 6 + 3]] = 16, 16, 48, 48, 0.9, 1
    if preset == "yolo-v8-seg":
        rows[0, 5, :4] = 32
        rows = rows[:, :84].swapaxes(1, 2)
    prototypes[0, :, :6, 3], prototypes[0, :, 6:, 3] = 9, -9
    trace, size = trace_of(rows=rows, prototypes=prototypes), (64, 64)
    assert recognise(trace.graph).candidates == (preset,)
    (found,) = decode(preset, trace)
    masks = load_decoder(preset).propose(trace, Placement.fit(size, size, "stretch")).masks
    assert (found.box, found.class_index) == ((16, 16, 48, 48), 0)
    assert (masks.chances(found.row, found.box) > 0.5).sum(axis=0).tolist() == [8, 8, 0, 0, 0, 0, 0, 0]


@pytest.mark.parametrize(("extra", "presets"), [(8, ("yolo-v8-pose",)), (1, ())])
def test_the_graph_tells_keypoints_and_angles_from_classes(extra, presets):
    builder = GraphBuilder()
    builder.input("image", (1, 64, 64, 3))
    parts = [builder.tensor(str(width), (1, width, 84)) for width in (4, 2, extra)]
    builder.node("CONCATENATION", parts, [output := builder.tensor("rows", (1, 6 + extra, 84))], axis=1)
    graph, rows = builder.build([output]), np.zeros((1, 6 + extra, 84), np.float32)
    rows[0, :, 0] = [32, 32, 8, 8, 0, 0.9, *range(20, 20 + extra)]
    assert recognise(graph).candidates == presets
    for preset in presets:
        (found,) = decode(preset, Trace(graph, {output: rows}))
        assert (found.class_index, found.keypoints) == (1, ((20, 21), (22, 23), (24, 25), (26, 27)))


@pytest.mark.parametrize(
    ("name", "preset", "label"),
    [
        ("yolo26n_int8", "yolo-end-to-end", "bicycle"),
        ("yolov8n_224_int8", "yolo-v8", "bicycle"),
        ("palm_detection_lite", "palm", None),
    ],
)
def test_published_heads_need_no_flags(name, preset, label):
    model = load_model(corpus(f"modern/tflite/{name}.tflite"))
    assert recognise_decoder(model.graph) == preset
    assert embedded_labels(model)[1:2] == ((label,) if label else ())


def test_class_names_in_an_onnx_file():
    model = Model((), "onnx", metadata={"names": b"{0: 'cat', 1: \"o'possum\"}"})
    assert embedded_labels(model) == ("cat", "o'possum")


def test_yolo_v8_with_its_sides_apart_is_recognised():
    def trace(widths):
        shapes = {
            f"{stride}x{width}": (1, 64 // stride, 64 // stride, width) for stride in (8, 16, 32) for width in widths
        }
        return trace_of(**{name: np.zeros(shape) for name, shape in shapes.items()})

    found = recognise(trace((64, 80)).graph)
    assert found.sure and found.candidates == ("yolo-v8-raw",)
    assert not recognise(trace((64, 32)).graph).sure  # Or NanoDet with 64 classes.
