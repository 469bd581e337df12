"""The gesture sample, mapped by the command line and run in TFLite Micro itself."""

from pathlib import Path

import numpy as np
import pytest

from ruyi import load
from ruyi.projects.gesture import motion
from tests.helpers.commands import copy_sample, ruyi
from tests.helpers.oracles import run_tflm


def test_the_shipped_recordings_are_those_of_the_script():
    readings, classes = motion.recordings(30, motion.TEST_SEED)
    lines = (motion.PROJECT / "test" / "classes.txt").read_text(encoding="utf-8").splitlines()
    names, numbers = zip(*map(str.split, lines), strict=True)
    assert list(map(int, numbers)) == classes.tolist()
    np.testing.assert_allclose([np.load(motion.PROJECT / "test" / name)[0] for name in names], readings, atol=1e-6)


@pytest.mark.parametrize(
    ("configuration", "dtype", "scales"), [("", "int8", 12), ("@16-bit", "int16", 12), ("@per-tensor", "int8", 1)]
)
def test_each_configuration_tells_the_gestures_apart_in_tflite_micro(tmp_path, configuration, dtype, scales):
    built = Path(ruyi("map", f"{copy_sample('gesture', tmp_path)}{configuration}", "--json").json["output"])
    graph = load(built).graph
    entry, convolution = graph.tensors[graph.inputs[0]], next(node for node in graph.nodes if node.op == "CONV_2D")
    assert (entry.dtype, len(graph.tensors[convolution.inputs[1]].quantization.scales)) == (dtype, scales)
    readings, classes = motion.recordings(30, motion.TEST_SEED)
    runs = (run_tflm(built.read_bytes(), [entry.from_real(each[None])], arena_size=1 << 18) for each in readings)
    assert [run[graph.outputs[0]].argmax() for run in runs] == classes.tolist()
