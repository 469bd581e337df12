"""`eval` keeps only what it reads of a run, and that changes no result."""

import shutil

import numpy as np
import pytest

from ruyi.engine.analysis import over_samples
from ruyi.engine.dataset import local
from ruyi.engine.runners import InterpreterRunner
from tests.helpers.commands import ruyi
from tests.helpers.corpus import corpus

YOLO = "modern/yolov8n_320.onnx", "modern/yolov8n_320_qdq.onnx"


def evaluated(names, folder, count=3):
    for photo in sorted(corpus("images/coco128").rglob("*.jpg"))[:count]:
        shutil.copyfile(photo, folder / photo.name)
    return ruyi("eval", *map(corpus, names), "-i", folder, "--json").json


@pytest.mark.parametrize(
    ("names", "needs_traces"),
    [
        (YOLO, False),
        (("onnx/fastestdet.onnx", "onnx/fastestdet_int8_qdq.onnx"), False),
        (("onnx/yunet_s_320.onnx", "onnx/yunet_s_320_int8_qdq.onnx"), False),
        (("tflite/fomo_person_float.tflite", "tflite/fomo_person_int8.tflite"), False),
        (("tflite/vww_96_float.tflite", "tflite/vww_96_int8.tflite"), False),
        (("tflite/deeplabv3_mnv2_dm05_uint8.tflite",) * 2, False),
        (("tflite/ssd_mobilenet_v1_coco_uint8_postprocess.tflite",) * 2, True),
    ],
)
def test_the_result_is_that_of_whole_traces(tmp_path, monkeypatch, names, needs_traces):
    monkeypatch.setattr(over_samples, "_SMALL_TRACES", np.inf)
    expected, whole, run = evaluated(names, tmp_path), [], InterpreterRunner.run
    monkeypatch.setattr(over_samples, "_SMALL_TRACES", 0)
    monkeypatch.setattr(InterpreterRunner, "run", lambda side, stimulus: whole.append(side) or run(side, stimulus))
    assert evaluated(names, tmp_path) == expected
    assert bool(whole) == needs_traces


def test_only_as_many_threads_run_as_the_memory_allows(tmp_path, monkeypatch):
    widths, pool = [], local.thread_pool
    monkeypatch.setattr(local, "core_count", lambda: 16)
    monkeypatch.setattr(local, "thread_pool", lambda width, name: widths.append(width) or pool(width, name))
    monkeypatch.setattr(over_samples, "_FOR_TRACES", 160 * 2**20)
    evaluated(YOLO, tmp_path, 12)
    assert widths == [2]
