"""A verdict, an export and a report are of the samples and the model that the user has chosen."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtWidgets import QFileDialog

import ruyi
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.progress import no_progress
from ruyi.engine.views.diagnosis import save_report
from tests.helpers.commands import copy_sample
from tests.helpers.shell import problem_texts, rest, trigger
from tests.helpers.window import cell_texts, click_row, drop


@pytest.fixture
def gesture(tmp_path):
    return copy_sample("gesture", tmp_path)


@pytest.fixture
def field(gesture, tmp_path):
    """Recordings that go far beyond the calibrated ranges."""
    (folder := tmp_path / "field").mkdir()
    for file in (gesture / "test").glob("*.npy"):
        np.save(folder / f"loud {file.name}", np.load(file) * 4)
    return folder


def candidates(window):
    table = window.panel("overview").table
    rest(window)
    return table


def fix(window):
    trigger(window, "diagnosis.run")
    window.panel("overview").step.click()
    rest(window)


def exported(window, monkeypatch, path):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
    trigger(window, "file.candidate")
    return path


def test_dropped_samples_stay_until_the_project_is_given_others(window, gesture, field):
    drop(window, gesture), drop(window, field)
    trigger(window, "file.reload")
    assert window.bench.state.verdict.status == "broken"
    window.bench.projects.add_configuration("samples"), rest(window)
    window.bench.projects.choose_configuration(""), rest(window)
    fix(window)
    state = window.bench.state
    assert state.session.project.samples == (field,) and "fixed" in state.model.name
    assert "field" not in (gesture / "ruyi.toml").read_text(encoding="utf-8")
    window.bench.projects.change({("inputs", "samples"): (gesture / "test",)})
    rest(window)
    assert window.bench.state.session.project.samples == (gesture / "test",)


def test_samples_beside_their_labels_are_no_dump(window, gesture, field):
    drop(window, gesture)
    window.bench.projects.use_samples([field], adding=True)
    rest(window)
    assert window.bench.state.verdict.samples == 60
    drop(window, gesture / "test")
    assert (window.bench.state.verdict.samples, window.bench.state.session.project.board) == (30, None)


def test_new_samples_try_the_model_that_was_mapped_on_the_old(window, gesture, field):
    drop(window, gesture / "gesture_float.tflite", gesture / "calibration.npy")
    trigger(window, "build.map")
    assert window.bench.state.verdict.status == "sound"
    drop(window, field)
    assert (window.bench.state.verdict.status, window.bench.state.verdict.samples) == ("broken", 30)


def test_an_export_is_not_what_has_since_taken_the_files_place(window, gesture, tmp_path, monkeypatch):
    drop(window, gesture)
    judged = (path := window.bench.state.model.path).read_bytes()
    shutil.copy(gesture / "gesture_float.tflite", path)
    assert exported(window, monkeypatch, tmp_path / "out.tflite").read_bytes() == judged


def test_a_build_does_not_pass_for_its_fix(window, gesture):
    np.save(gesture / "calibration.npy", np.load(gesture / "calibration.npy") / 4)
    drop(window, gesture)
    fix(window)
    assert "'acceleration' is now int8" in window.panel("overview").detail.text()
    trigger(window, "candidate.undo")
    table = candidates(window)
    assert (cell_texts(table, 0), cell_texts(table, 2)) == (["Latest build", "Fixed"], ["Broken", "Sound"])
    shutil.copy(window.bench.state.model.path, table.rows[1].candidate.path)
    trigger(window, "file.reload")
    assert cell_texts(candidates(window), 2) == ["Broken", "Broken"]


def test_a_candidate_that_another_configuration_uses_is_not_deleted(window, gesture):
    drop(window, gesture)
    trigger(window, "build.tune")
    tuned, projects = window.bench.state.model.path, window.bench.projects
    projects.choose_configuration("16-bit"), rest(window)
    click_row(candidates(window), 0), rest(window)
    trigger(window, "build.map")
    (candidate,) = (one for one in window.bench.state.candidates if one.path == tuned)
    window.bench.candidates.delete(candidate), rest(window)
    assert tuned.exists() and "uses this candidate" in window.bench.state.failure.cause


def test_the_report_of_a_stopped_comparison_gives_no_all_clear(window, gesture, tmp_path):
    drop(window, gesture)
    window.bench.analyses.compare_all(), rest(window)
    stopped = replace(window.bench.state.overall, problems=(Problem("warning", "stopped", cause="cancelled"),))
    window.bench.store.keep("overall", stopped, window.bench.state.basis)
    save_report(window.bench.state, tmp_path / "page.html", no_progress)
    assert "<h3>Inconclusive: the comparison was stopped" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_the_figures_of_an_added_model_do_not_outlast_the_window(make_window, gesture, tmp_path):
    rival = ruyi.quantize(gesture, output=tmp_path / "rival.tflite").path
    drop(window := make_window(), gesture)
    window.panel("evaluation").rivals.append(rival)
    trigger(window, "evaluation.run")
    assert len(window.bench.state.evaluation.results) == 3
    window.shut_down()
    drop(window := make_window(), gesture)
    assert window.bench.state.evaluation is None


def test_the_figures_of_an_added_model_are_out_of_date_once_it_changes(window, gesture, tmp_path, qtbot):
    rival = ruyi.quantize(gesture, output=tmp_path / "rival.tflite").path
    drop(window, gesture)
    window.panel("evaluation").rivals.append(rival)
    trigger(window, "evaluation.run")
    window.bench.freshness.look()
    rest(window)
    assert not window.bench.state.is_outdated("evaluation")
    shutil.copy(gesture / "gesture_float.tflite", rival)
    qtbot.waitUntil(lambda: window.bench.state.is_outdated("evaluation"))
    trigger(window, "evaluation.run")
    assert not window.bench.state.is_outdated("evaluation")


def test_a_model_that_is_dropped_with_a_project_stays_its_candidate(window, gesture, tmp_path):
    faint = np.load(gesture / "calibration.npy") / 4
    theirs = ruyi.quantize(gesture / "gesture_float.tflite", faint, output=tmp_path / "theirs.tflite").path
    drop(window, gesture, theirs)
    trigger(window, "file.reload")
    assert (window.bench.state.model.path, window.bench.state.verdict.status) == (theirs, "broken")


def test_a_dropped_data_set_leaves_the_project_its_calibration(window, gesture, field, tmp_path):
    for split in ("train", "test"):
        shutil.copytree(field, tmp_path / "set" / split)
    drop(window, gesture), drop(window, tmp_path / "set")
    assert window.bench.state.verdict.status == "broken"


def test_a_scale_that_is_not_the_packages_is_warned_of_whenever_it_opens(window, tmp_path):
    drop(window, copy_sample("digits", tmp_path))
    assert not problem_texts(window)
    window.bench.projects.change({("inputs", "scale"): (1.0,)}), rest(window)
    assert any("the package follows its .cfg" in text for text in problem_texts(window))
