import cv2
import numpy as np
import pytest

from ruyi.engine.kernels.boxes import _suppressed_plainly, iou, non_max_suppression
from tests.helpers.kernels import fenced  # noqa: F401


def random_boxes(random, count):
    corners = random.uniform(0, 50, (count, 2))
    return np.hstack([corners, corners + random.uniform(1, 40, (count, 2))])


def test_overlaps_match_pycocotools():
    mask = pytest.importorskip("pycocotools.mask")
    random = np.random.default_rng(0)
    first, second = random_boxes(random, 30), random_boxes(random, 20)
    sized = [np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]]) for boxes in (first, second)]
    np.testing.assert_allclose(iou(first, second), mask.iou(*sized, [0] * 20), atol=1e-12)


def test_empty_and_inverted_boxes_overlap_nothing():
    boxes = np.float32([[1, 1, 1, 1], [3, 3, 0, 0], [0, 0, 4, 4]])
    assert iou(boxes, boxes).tolist() == [[0, 0, 0], [0, 0, 0], [0, 0, 1]]
    assert iou(boxes[:0], boxes).shape == (0, 3)


def test_suppression_keeps_the_earlier_of_equals_and_an_overlap_at_the_threshold():
    boxes = np.float32([[0, 0, 2, 1], [0, 0, 2, 1], [0, 0, 1, 1], [5, 5, 6, 6]])
    scores = np.uint8([7, 7, 3, 9])
    assert non_max_suppression(boxes, scores, 0.5).tolist() == [3, 0, 2]
    assert non_max_suppression(boxes, scores, 0.49).tolist() == [3, 0]
    assert non_max_suppression(boxes, scores, 0.5, limit=1).tolist() == [3]
    assert non_max_suppression(boxes, scores, 0.49, classes=np.array([0, 1, 0, 0])).tolist() == [3, 0, 1]
    assert non_max_suppression(boxes[:0], scores[:0], 0.5).size == 0


@pytest.mark.usefixtures("fenced")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("threshold", [-1, 0, 0.25, 1 / 3, 0.6, np.float64(1 / 3)])
@pytest.mark.parametrize("odd", [0, 3e38, np.inf, np.nan])
def test_the_tuned_suppression_equals_the_plain_one(dtype, threshold, odd):
    random = np.random.default_rng(0)
    # Small whole numbers give ties, empty and inverted boxes, and overlaps right at the threshold.
    corners = random.integers(0, 9, (333, 2))
    boxes = np.hstack([corners, corners + random.integers(-1, 5, (333, 2))]).astype(dtype)
    boxes[::40] = -odd, 0, odd, 4
    scores = random.integers(0, 50, 333)
    order = np.argsort(-scores, kind="stable")
    with np.errstate(all="ignore"):
        for limit, classes in ((None, None), (9, None), (0, None), (999, random.integers(0, 3, 333))):
            expected = _suppressed_plainly(boxes, order, threshold, limit, classes)
            assert non_max_suppression(boxes, scores, threshold, limit, classes).tolist() == expected.tolist()


@pytest.mark.parametrize("count", [20, 300, 5000])
def test_suppression_matches_opencv(count):
    random = np.random.default_rng(count)
    boxes, scores = random_boxes(random, count), random.permutation(count) + 1.0
    sized = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
    expected = cv2.dnn.NMSBoxes(sized.tolist(), scores.tolist(), 0, 0.4).tolist()
    assert non_max_suppression(boxes, scores, 0.4).tolist() == expected
    assert non_max_suppression(boxes, scores, 0.4, limit=7).tolist() == expected[:7]
