import numpy as np
import pytest

from ruyi.engine.graph import Quantization
from ruyi.engine.interpreter import Interpreter
from tests.helpers.op_cases_models import detection_node
from tests.helpers.op_draws import Draw

ANCHORS = np.float32([[0.25, 0.25, 0.5, 0.5], [0.25, 0.3125, 0.5, 0.5], [0.75, 0.75, 0.25, 0.25]])
SCORES = np.float32([[[0, 0.75, 0], [0, 0.625, 0.5], [0.875, 0, 0.125]]])


@pytest.mark.parametrize("dtype", ["float32", "int8", "uint8"])
@pytest.mark.parametrize(("regular", "classes", "scores"), [(False, [0], [0.75]), (True, [0, 1], [0.75, 0.5])])
def test_only_regular_suppression_keeps_an_overlapping_box_of_another_class(dtype, regular, classes, scores):
    draw = Draw("TFLite_Detection_PostProcess", dtype, 0)
    steps = Quantization.of(1 / 64, 20) if draw.quantized else None
    real = np.zeros((1, 3, 4), np.float32), SCORES, ANCHORS
    inputs = [draw.constant(steps.quantize(array, draw.dtype) if steps else array, steps) for array in real]
    limits = {"max_detections": 4, "nms_score_threshold": 0.25, "nms_iou_threshold": 0.5}
    detection_node(draw, inputs, num_classes=2, use_regular_nms=regular, **limits)
    boxes, found, confidences, count = (blob.raw[0].tolist() for blob in Interpreter(draw.model()).run().outputs)
    unused = [0] * (4 - len(classes))
    assert (count, found, confidences) == (len(classes), classes + unused, scores + unused)
    assert (boxes[0], boxes[-1]) == ([0, 0, 0.5, 0.5], [0, 0, 0, 0])
