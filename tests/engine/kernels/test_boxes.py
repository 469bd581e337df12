import cv2
import numpy as np
import pytest

from ruyi.engine.kernels.boxes import iou, non_max_suppression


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


@pytest.mark.parametrize("count", [20, 300, 5000])
def test_suppression_matches_opencv(count):
    random = np.random.default_rng(count)
    boxes, scores = random_boxes(random, count), random.permutation(count) + 1.0
    sized = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
    expected = cv2.dnn.NMSBoxes(sized.tolist(), scores.tolist(), 0, 0.4).tolist()
    assert non_max_suppression(boxes, scores, 0.4).tolist() == expected
    assert non_max_suppression(boxes, scores, 0.4, limit=7).tolist() == expected[:7]
