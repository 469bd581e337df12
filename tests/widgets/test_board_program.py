"""Build and Run, the Calls panel, and the board's exports and logs."""

import shutil

import numpy as np
import pytest
from PIL import Image

from ruyi.engine.project.trust import is_trusted, trust
from ruyi.engine.session.judging import judged_board
from ruyi.widgets.panels.program import setup
from ruyi.widgets.panels.program.runner import ProgramRunner
from tests.helpers.commands import copy_sample
from tests.helpers.corpus import ROOT
from tests.helpers.editor import answer, keys, until
from tests.helpers.window import cell_texts, drop, settle

needs_compiler = pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
LOGS = ROOT / "tests" / "fixtures" / "probe"


def changed_digits(folder, old, new):
    source = (digits := copy_sample("digits", folder)) / "simulate.c"
    source.write_text(source.read_text("utf-8").replace(old, new), "utf-8")
    return digits


def reported(window):
    return window.bench.state.problems.get("program", ())


@needs_compiler
def test_it_asks_for_trust_and_a_compiler_error_goes_to_problems(window, tmp_path):
    drop(window, digits := changed_digits(tmp_path, "return 0;", "return missing;"))
    keys("Ctrl+F6")
    answer(window, "Cancel")
    assert not is_trusted(digits) and not reported(window)
    window.bench.actions["program.run"].trigger()
    answer(window, "Trust")
    until(lambda: reported(window))
    problem = reported(window)[0]
    assert "missing" in problem.path.read_text("utf-8").splitlines()[problem.line - 1]


@needs_compiler
def test_a_call_opens_on_the_bytes_that_were_sent_and_is_diagnosed(window, tmp_path):
    trust(digits := changed_digits(tmp_path, "row[x] = pixel[kind == 6];", "row[x] = 255 - pixel[kind == 6];"))
    drop(window, digits)
    own = window.bench.state.samples.samples[0].path
    keys("Ctrl+F6")
    until(lambda: window.bench.service(ProgramRunner).has_run, 300)
    calls = window.bench.show_panel("calls")
    assert cell_texts(calls.table, 4) == ["U8 1x1x28x28, stride 32", "S32 1x32x7x7, stride 32"]
    calls.debug.click()
    until(lambda: window.bench.state.session.project.board and window.bench.state.outcome)
    settle(window)
    np.testing.assert_array_equal(window.bench.state.samples.read(0).image[..., 0], 255 - np.asarray(Image.open(own)))
    assert judged_board(window.bench.state.session).board_departure is None
    window.bench.show_panel("calls").diagnose.click()
    until(lambda: len(window.bench.state.samples or ()) > 1 and window.bench.state.diagnosis, 300)
    assert window.bench.state.diagnosis.findings[0].stage == "input"


def test_a_dropped_log_is_the_board_and_the_exports_write_their_folders(window, tmp_path, monkeypatch):
    drop(window, LOGS / "gesture.tflite", LOGS / "wrong_conv.log")
    assert window.bench.state.outcome.run.comparison.first_departure.name == "conv3"
    drop(window, copy_sample("gesture", tmp_path))
    for name, file in (("probe", "ruyi_probe.h"), ("sdk", "CMakeLists.txt"), ("caffe", "gesture_float.cfg")):
        monkeypatch.setattr(setup, "ask_folder", lambda *_, name=name: tmp_path / name)
        window.bench.actions[f"export.{name}"].trigger()
        until((tmp_path / name / file).exists)
    settle(window)
