"""Runs the commands in docs/tutorial.md, and holds the output that it shows to the real one."""

import re
import runpy
import shlex

import pytest

from ruyi.engine.formats.load import load_model
from tests.helpers.commands import copy_sample, ruyi
from tests.helpers.corpus import ROOT

STEP = re.compile(r"```sh\n(.*?)\n```\n\n```text\n(.*?)\n```", re.DOTALL)
NUMBER = re.compile(r"(-?\d+\.\d+|\d+(?=%))")


def says(shown, line):
    """Float sums differ in their last digits from one processor to another."""
    ours, theirs = (NUMBER.split(" ".join(text.split())) for text in (shown, line))
    return ours[::2] == theirs[::2] and [*map(float, ours[1::2])] == pytest.approx([*map(float, theirs[1::2])], 0.02)


def test_every_command_prints_what_the_tutorial_shows(tmp_path, monkeypatch):
    text = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    steps = STEP.findall(text)
    assert len(steps) == text.count("```sh") > 0
    for name in ("signs", "signs-broken"):
        copy_sample(name, tmp_path / "projects")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")
    for command, shown in steps:
        result = ruyi(*shlex.split(command)[1:])
        assert result.status == 0, result.err
        for wanted in shown.splitlines():
            assert any(says(wanted, line) for line in result.out.splitlines()), f"{wanted}\n{result.out}"
    assert "calibration-range at block3/depthwise" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_script_plants_the_faults_that_the_shipped_model_has(tmp_path):
    folder = ROOT / "projects" / "signs-broken"
    runpy.run_path(str(folder / "plant.py"))["plant"](tmp_path / "made.tflite")
    made, shipped = load_model(tmp_path / "made.tflite"), load_model(folder / "signs_broken.tflite")
    for ours, theirs in zip(made.graph.nodes, shipped.graph.nodes, strict=True):
        scales = [
            model.graph.tensors[node.outputs[0]].quantization.scale for model, node in ((made, ours), (shipped, theirs))
        ]
        assert scales[0] == pytest.approx(scales[1], rel=1e-3), ours.name
    weights = [model.graph.tensors[model.graph.nodes[0].inputs[1]].data.astype(int) for model in (made, shipped)]
    assert abs(weights[0] - weights[1]).max() <= 1
