import itertools

import numpy as np
import pytest

from ruyi.engine.detection.boxes import Proposals, Thresholds
from ruyi.engine.detection.drawing import draw_detections, place_label
from ruyi.engine.detection.fonts import can_draw
from ruyi.engine.detection.matching import count_fates, match_boxes
from ruyi.engine.detection.readings import OUTSIDE, mask_on_image, top_classes
from ruyi.engine.formats.inputs import Placement
from tests.helpers.boxes import box


def test_each_fate():
    reference = [box(20 * place, 0, 20 * place + 10, 10) for place in range(4)]
    candidate = [box(0, 0, 10, 9), box(23, 0, 33, 10), box(40, 0, 50, 10, index=1), box(0, 50, 10, 60)]
    matches = match_boxes(reference, candidate)
    assert [(match.fate, match.either.box[:2]) for match in matches] == [
        ("lost", (60, 0)),
        ("new", (0, 50)),
        ("relabelled", (40, 0)),
        ("shifted", (20, 0)),
        ("kept", (0, 0)),
    ]
    assert min(match.cost for match in matches[:3]) > max(match.cost for match in matches[3:])


def test_a_box_of_the_same_class_beats_a_closer_one_of_another():
    fates = count_fates(match_boxes([box(0, 0, 10, 10)], [box(0, 0, 10, 10, index=1), box(0, 0, 10, 8)]))
    assert (fates["kept"], fates["new"], fates["relabelled"]) == (1, 1, 0)


def test_suppression_within_and_across_classes():
    boxes = np.array([[0, 0, 10, 10], [0, 0, 10, 9], [0, 0, 9, 10], [np.nan, 0, 5, 5]])
    proposals = Proposals(boxes, np.array([0.9, 0.8, 0.7, 1]), np.array([0, 0, 1, 0]))
    placement = Placement.fit((20, 20), (20, 20), "stretch")

    def rows(**thresholds):
        return [one.row for one in proposals.select(placement, (), Thresholds(**thresholds))]

    assert (rows(), rows(agnostic=True), rows(iou=0.95), rows(score=0.75)) == ([0, 2], [0], [0, 1, 2], [0])


@pytest.mark.parametrize("resize", ["stretch", "letterbox", "crop"])
@pytest.mark.parametrize("size", [(300, 200), (201, 333)])
def test_a_box_goes_back_to_where_it_was_painted(resize, size):
    image = np.zeros((size[1], size[0], 3), np.uint8)
    image[80:130, 90:150] = 255
    placement = Placement.fit(size, (400, 400), resize)
    rows, columns = np.nonzero(placement.apply(image)[..., 0] > 127)
    seen = np.array([[columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]])
    (found,) = Proposals(seen, np.ones(1), np.zeros(1, int)).select(placement, (), Thresholds())
    assert found.box == pytest.approx((90, 80, 150, 130), abs=0.5)


def test_a_mask_leaves_out_what_a_crop_hid():
    mask = mask_on_image(np.array([[1, 2], [3, 4]]), Placement.fit((8, 4), (2, 2), "crop"))
    assert mask[::3].tolist() == [
        [OUTSIDE] * 2 + [1, 1, 2, 2] + [OUTSIDE] * 2,
        [OUTSIDE] * 2 + [3, 3, 4, 4] + [OUTSIDE] * 2,
    ]


def test_logits_become_probabilities():
    assert top_classes(np.array([0.2, 0.8]), 1) == [(1, 0.8)]
    assert top_classes(np.log([1, 6, 3]), 2) == [(1, pytest.approx(0.6)), (2, pytest.approx(0.3))]


def test_labels_keep_inside_the_picture_and_off_each_other():
    taken = []
    for _ in range(4):
        taken.append(place_label((80, 40, 100, 60), (40, 10), (100, 100), False, taken))
    assert all(x0 >= 0 and x1 <= 100 for x0, _, x1, _ in taken)
    assert all(abs(one[1] - other[1]) >= 10 for one, other in itertools.combinations(taken, 2))


def test_chinese_labels_are_drawn_as_themselves():
    if not can_draw("停"):
        pytest.skip("needs a Chinese font")
    blank = np.zeros((100, 100, 3), np.uint8)
    one, other = (
        draw_detections(blank, [box(5, 40, 60, 90, label=text)], (255, 255, 255)) for text in ("停车", "让行")
    )
    assert (one != other).any()  # Two rows of empty squares would be equal.
