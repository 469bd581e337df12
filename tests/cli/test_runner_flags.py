"""Choosing a runner or an encoding on the command line."""

import numpy as np
import pytest

from ruyi.engine.formats.tflite import write_tflite
from ruyi.engine.support.encoding import CHOSEN
from tests.helpers.commands import ruyi
from tests.helpers.tiny import noise_for, two_branch_net


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(CHOSEN, "flag", None)
    monkeypatch.setattr(CHOSEN, "project", None)
    for name in ("a", "b"):
        write_tflite(two_branch_net(), tmp_path / f"{name}.tflite")
    np.save("x.npy", noise_for(two_branch_net()))
    return tmp_path


def test_in_eval_each_model_after_the_first_is_a_candidate(files):
    pytest.importorskip("ai_edge_litert")
    result = ruyi("eval", "a.tflite", "b.tflite", "-i", "x.npy", "--candidate-runner", "litert", "--json")
    assert len(result.json["models"]) == 2
    assert "b.tflite: its values come from litert" in result.err
    assert "a.tflite: its values" not in result.err


@pytest.mark.parametrize("command", ["run", "compare", "diagnose", "detect", "eval"])
def test_a_flag_beats_the_project_s_runner(files, command):
    (files / "ruyi.toml").write_text('models = { reference = "a.tflite", reference_runner = "one" }', "utf-8")
    assert "no runner 'one'" in ruyi(command, ".", "-i", "x.npy").err
    assert "no runner 'two'" in ruyi(command, ".", "-i", "x.npy", "--runner", "two").err


def test_a_list_in_a_code_page_that_is_not_detected(files):
    (files / "x.npy").rename("汽車.npy")
    (files / "list.txt").write_bytes("汽車.npy".encode("big5"))
    assert "set the encoding" in ruyi("run", "a.tflite", "-i", "list.txt").err
    assert ruyi("run", "a.tflite", "-i", "list.txt", "--encoding", "big5").status == 0
    (files / "ruyi.toml").write_text('encoding = "big5"\nmodels.reference = "a.tflite"', "utf-8")
    assert ruyi("run", ".", "-i", "list.txt").status == 0
