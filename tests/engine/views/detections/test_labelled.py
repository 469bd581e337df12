import pytest

from ruyi.engine.detection.boxes import Detection
from ruyi.engine.formats.annotations import Mark
from ruyi.engine.views.detections.box_view import ViewSettings, matched_view
from ruyi.engine.views.detections.labelled import Labels

OBJECT, DRAIN = (0, 0, 10, 10), (50, 50, 60, 60)
PERSON, BENCH = Detection(OBJECT, 0.9, 0, "person"), Detection(DRAIN, 0.8, 1, "bench")
UNLABELLED = Detection(DRAIN, 0.8, 2, "kite")


@pytest.mark.parametrize(
    ("reference", "candidate", "counts"),
    [
        ([PERSON, BENCH], [PERSON, BENCH], {"false": 1, "kept": 1}),
        ([PERSON, BENCH], [], {"lost": 1, "false gone": 1}),
        ([], [PERSON, BENCH], {"new false": 1, "found": 1}),
        ([PERSON], [Detection((4, 0, 14, 10), 0.9, 0, "person")], {"lost": 1}),
        ([UNLABELLED], [], {"lost": 1, "missed": 1}),
    ],
)
def test_the_labels_decide_what_is_trouble(reference, candidate, counts):
    truth = [Detection(OBJECT, float("nan"), 7, "person", row=0)]
    labels = Labels([Mark(OBJECT, 7)], truth, {0: 7, 1: 8}, {7: "person", 8: "bench"})
    assert (
        matched_view({"reference": reference, "candidate": candidate}, ViewSettings(), truth, labels).counts == counts
    )
