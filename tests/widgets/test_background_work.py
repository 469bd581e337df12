"""Long jobs beside the user's other work, and which results outlast which changes."""

import itertools
import threading

import pytest

from ruyi.engine.analysis.pair import Pair
from ruyi.engine.analysis.tuning.pace import Pace
from ruyi.engine.session.session import Session
from ruyi.engine.support import progress as progress_module
from ruyi.engine.support.progress import so_far
from ruyi.widgets.shell import jobs
from tests.helpers.shell import rest, small_project, trigger
from tests.helpers.window import drop, small_input, small_model


@pytest.fixture
def project(window, tmp_path):
    folder = small_project(tmp_path / "small")
    drop(window, folder)
    return folder


def hold(window, name, result="done"):
    """Starts a job that goes on until it is released, and returns the release."""
    release = threading.Event()

    def work(session, progress):
        so_far(None)
        while not release.wait(0.002):
            session.run(1)
            progress("Holding", 1, 4)
        return result(session) if callable(result) else result

    window.bench.analyses.start(name, "Working", work)
    return release


def test_stepping_and_changing_sample_go_on_during_a_job(window, project, qtbot):
    bench = window.bench
    expected = bench.state.session.run(2).candidate["third"].raw.copy()
    hold(window, "tuning")
    qtbot.waitUntil(lambda: window.job_bar.first.isVisible() and "Holding" in window.job_bar.rows["tuning"].step.text())
    bench.controller.show_sample(2)
    qtbot.waitUntil(lambda: bench.state.outcome.sample == 2)
    bench.controller.step()
    assert bench.state.position == 1 and "tuning" in bench.state.running
    assert (bench.state.outcome.shown["third"].raw == expected).all()
    window.job_bar.rows["tuning"].cancel.click()
    assert bench.worker.idle and not bench.state.running and not window.job_bar.first.isVisible()
    assert bench.state.position == 1 and bench.state.tuning is None


def test_the_time_left_follows_the_pace_of_the_step(qtbot, monkeypatch):
    now = [0.0]
    monkeypatch.setattr(jobs, "time", type("Clock", (), {"monotonic": lambda: now[0]}))
    row = jobs.JobRow("Tuning")
    row.show_progress("Rounding", 0, 10)
    now[0] = 8
    row.show_progress("Rounding", 2, 10)
    assert row.time.text() == "Running for 8 s · about 33 s left in this step"
    row.show_progress("Measuring", 0, 0)
    assert row.time.text() == "Running for 8 s"
    row = jobs.JobRow("Diagnosing", budget=30)
    now[0] = 18
    row.show_progress("Looking for causes", 1, 2)
    assert row.time.text() == "Running for 10 s · up to about 21 s left"


def test_the_last_samples_numbers_are_dimmed_until_the_next_has_run(window, project, qtbot):
    window.panel("graph")
    release, panels = threading.Event(), [window.panel(name) for name in ("comparison", "blob", "node", "layers")]
    rest(window)
    window.bench.worker.submit("slow", "", lambda _: release.wait(30), lambda _: None)
    window.bench.controller.show_sample(1)
    veils = [each.veil for each in (*panels, window.banner)]
    try:
        qtbot.waitUntil(lambda: all(veil.isVisible() for veil in veils))
    finally:
        release.set()
    rest(window)
    assert not any(veil.isVisible() for veil in veils)


def test_results_outlast_a_reload_but_no_change_of_what_they_were_made_from(window, project):
    bench = window.bench
    trigger(window, "diagnosis.run")
    diagnosis, effects = bench.state.diagnosis, bench.state.effects
    assert diagnosis and effects
    trigger(window, "file.reload")
    assert (bench.state.diagnosis, bench.state.effects) == (diagnosis, effects)
    bench.store.select(1)
    trigger(window, "whatif.float")
    assert bench.state.diagnosis is None and "second" in window.whatif_notice.words.text()
    window.whatif_notice.undo.click()
    rest(window)
    assert bench.state.diagnosis is diagnosis and window.whatif_notice.isHidden()
    small_input(project / "input.npy", count=4)
    trigger(window, "file.reload")
    assert bench.state.diagnosis is None and bench.state.effects is None


def test_a_model_counts_by_its_contents(broken_pair, tmp_path):
    bench = broken_pair.bench
    trigger(broken_pair, "diagnosis.run")
    diagnosis = bench.state.diagnosis
    small_model(tmp_path / "bad.tflite", bias_fault=50)
    trigger(broken_pair, "file.reload")
    assert bench.state.diagnosis is diagnosis is not None
    small_model(tmp_path / "bad.tflite", bias_fault=49)
    trigger(broken_pair, "file.reload")
    assert bench.state.diagnosis is None


def test_a_job_stops_only_for_a_change_that_it_depends_on(window, project, qtbot):
    bench = window.bench
    hold(window, "tuning"), hold(window, "diagnosis")
    bench.projects.reload()
    qtbot.waitUntil(lambda: not bench.worker.busy)
    assert set(bench.state.running) == {"tuning", "diagnosis"}
    qtbot.waitUntil(lambda: all(row.isVisible() for row in window.job_bar.rows.values()))
    bench.actions["whatif.float"].trigger()
    qtbot.waitUntil(lambda: not bench.worker.busy)
    assert set(bench.state.running) - {"verdict"} == {"tuning"}
    assert "was stopped" in window.statusBar().currentMessage()
    bench.projects.close()
    assert bench.worker.idle and not bench.state.running


def test_an_evaluation_shows_its_part_and_is_dimmed_once_out_of_date(window, tmp_path, qtbot, monkeypatch):
    bench, parts = window.bench, []
    monkeypatch.setattr(progress_module, "_SECONDS_BETWEEN_CONVERSIONS", 0)
    drop(window, small_project(tmp_path / "small", count=9))
    bench.store.subscribe(lambda _: parts.append(panel.note.text()), "running")
    panel = window.panel("evaluation")
    trigger(window, "evaluation.run")
    assert "So far: 4 samples, no labels." in parts and panel.note.text() == "9 samples, no labels."
    assert not panel.veil.reason
    trigger(window, "whatif.float")
    window.panel("evaluation")
    assert panel.evaluation is not None and "Out of date" in panel.veil.reason


def test_the_reference_is_live_while_a_project_is_first_mapped(window, tmp_path, monkeypatch, qtbot):
    bench, go_on, mapped = window.bench, threading.Event(), Session.mapped
    monkeypatch.setattr(Session, "mapped", lambda *given, **named: go_on.wait(30) and mapped(*given, **named))
    bench.projects.open([small_project(tmp_path / "small")])
    try:
        qtbot.waitUntil(lambda: bench.state.outcome is not None, timeout=30_000)
        bench.controller.show_sample(2)
        bench.actions["diagnosis.run"].trigger()
        qtbot.waitUntil(lambda: bench.state.outcome.sample == 2)
        assert bench.state.session.candidate is None and window.panel("overview").headline.text() == "Mapping…"
    finally:
        go_on.set()
    rest(window)
    assert bench.state.comparison and bench.state.sample == 2 and bench.state.diagnosis.samples == 3


def test_the_overview_fills_in_and_cancel_keeps_its_part(window, tmp_path, monkeypatch, qtbot):
    bench, go_on, record, calls = window.bench, threading.Event(), Pair.record, itertools.count()

    def held(*given):
        return (next(calls) < 80 or go_on.wait(30)) and record(*given)

    monkeypatch.setattr(Pair, "record", held)
    # On one thread, the calls that get through are those of the first batches.
    monkeypatch.setattr("ruyi.engine.dataset.local.core_count", lambda: 1)
    for name in ("_SECONDS_BETWEEN_CONVERSIONS", "_REST_PER_CONVERSION"):
        monkeypatch.setattr(progress_module, name, 0)
    models = small_model(tmp_path / "good.tflite"), small_model(tmp_path / "bad.tflite", bias_fault=50)
    bench.projects.open([*models, small_input(tmp_path / "input.npy", count=200)])
    try:
        qtbot.waitUntil(lambda: bench.state.running.get("verdict") is not None, timeout=30_000)
        panel = window.panel("overview")
        assert panel.headline.text().startswith("Broken") and panel.worst.count()
        assert f"So far, {bench.state.running['verdict'].samples} of 200 samples." in panel.detail.text()
        window.job_bar.rows["verdict"].cancel.click()
    finally:
        go_on.set()
    rest(window)
    assert 0 < bench.state.verdict.samples < 200
    assert panel.detail.text().startswith(f"On {bench.state.verdict.samples} of 200 samples.")


def test_cancelling_tune_keeps_its_best_as_a_candidate(window, tmp_path, monkeypatch, qtbot):
    drop(window, small_project(tmp_path / "small", count=12))
    bench, reached, go_on, aside = window.bench, threading.Event(), threading.Event(), Pace.aside

    def held(pace, what, *counts):
        if pace._done > 0.3:
            reached.set()
            go_on.wait(30)
        aside(pace, what, *counts)

    monkeypatch.setattr(Pace, "aside", held)
    window.panel("tuning").target.setValue(99)
    bench.actions["build.tune"].trigger()
    try:
        qtbot.waitUntil(reached.is_set, timeout=30_000)
        window.job_bar.rows["tuning"].cancel.click()
    finally:
        go_on.set()
    rest(window)
    assert bench.state.tuning.tuned.cancelled and [one.path for one in bench.state.candidates] == [
        bench.state.model.path
    ]


def test_the_next_sample_runs_ahead_and_run_runs_it_again(window, project, monkeypatch, qtbot):
    bench, ran, run = window.bench, [], Session.run
    monkeypatch.setattr(Session, "run", lambda session, index: ran.append(index) or run(session, index))
    monkeypatch.setattr("ruyi.engine.views.sessions._LONGEST_RUN_AHEAD", 60)
    trigger(window, "sample.next")
    qtbot.waitUntil(lambda: ran == [1, 2])
    trigger(window, "sample.next")
    assert ran == [1, 2] and bench.state.outcome.run.stimulus.index == 2
    bench.controller.run()
    rest(window)
    assert ran == [1, 2, 2]
