"""The Overview, and candidates as saved versions."""

import json
import shutil
import threading

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QWizard

import ruyi
from ruyi.engine.project.toml_file import read_project
from ruyi.engine.session.session import Session
from tests.helpers import commands
from tests.helpers.corpus import ROOT
from tests.helpers.qdq import detector
from tests.helpers.shell import answer, dialog, give_name, problem_texts, rest, small_project, trigger
from tests.helpers.window import cell_texts, click, click_row, drop, small_input, small_model

PAIR = '[models]\nreference = "good.tflite"\ncandidate = "bad.tflite"\n[inputs]\nsamples = "input.npy"\n'


@pytest.fixture
def pair(tmp_path):
    """A project whose candidate is broken, with a second, equal to the reference, in its index."""
    folder = tmp_path / "项目"
    shutil.copytree(ROOT / "tests" / "fixtures" / "candidates-v1", folder / "candidates")
    small_model(folder / "good.tflite"), small_model(folder / "bad.tflite", bias_fault=50)
    small_model(folder / "candidates" / "bad_fixed.tflite")
    small_input(folder / "input.npy", count=9)
    (folder / "ruyi.toml").write_text(PAIR, encoding="utf-8")
    return folder


def overview(window):
    panel = window.panel("overview")
    rest(window)
    return panel


def take_step(window, title):
    button = overview(window).step
    assert button.text() == title and button.isEnabled()
    click(button, button.rect().center())
    rest(window)


def save_as(monkeypatch, path):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))


def test_a_project_opens_on_its_verdict_over_all_samples(window, pair):
    samples = np.load(small_input(pair / "input.npy", count=70))
    drop(window, pair)
    assert "overview" in window.docking.panels_in_view() and window.banner.isHidden()
    panel, expected = overview(window), ruyi.compare(pair).verdict
    assert (panel.headline.text(), expected.samples) == (f"{expected.summary}.", 70)
    assert f"{expected.interval[0]:.1f} dB to {expected.interval[1]:.1f} dB" in panel.detail.text()
    assert [place.label for place in panel.places.rows] == ["second"] and panel.step.text() == "Diagnose"
    losses = [ruyi.compare(pair / "good.tflite", pair / "bad.tflite", one[None]).verdict.loss for one in samples]
    click(panel.worst.viewport(), panel.worst.visualItemRect(panel.worst.item(0)).center())
    rest(window)
    assert window.bench.state.sample == np.argmax(losses)


def test_a_click_switches_the_window_and_the_commands(window, pair):
    drop(window, pair)
    table = overview(window).table
    assert cell_texts(table, 0) == ["From the converter", "修好的"] and cell_texts(table, 2) == ["Broken", "Sound"]
    assert cell_texts(table, 1)[1] == "bias-overflow: second; from From the converter"
    assert [row.figures.size for row in table.rows] == [row.candidate.path.stat().st_size for row in table.rows]
    click_row(table, 1)
    rest(window)
    assert window.bench.state.model.name == "bad_fixed.tflite" and ruyi.compare(pair).verdict.status == "sound"
    assert cell_texts(table, 2) == ["Broken", "Sound"] and not window.bench.freshness.stale
    trigger(window, "candidate.undo")
    assert read_project(pair).candidate == pair / "bad.tflite" == window.bench.state.model.path


def test_renaming_and_deleting_can_be_undone(window, pair):
    drop(window, pair)
    table, file = overview(window).table, pair / "candidates" / "bad_fixed.tflite"
    content = file.read_bytes()
    click_row(table, 1)
    rest(window)
    QTest.keyClick(table, Qt.Key.Key_F2)
    give_name(window, "<b>Best</b>")
    QTest.keyClick(table, Qt.Key.Key_Delete)
    rest(window)
    assert cell_texts(table, 0) == ["From the converter"] and not file.exists()
    assert read_project(pair).candidate == pair / "bad.tflite"
    trigger(window, "candidate.undo")
    assert cell_texts(table, 0)[1] == "<b>Best</b>" and window.bench.state.model.path.read_bytes() == content
    trigger(window, "candidate.undo")
    assert cell_texts(table, 0)[1] == "修好的"
    window.bench.candidates.delete(table.rows[0].candidate)
    rest(window)
    assert cell_texts(table, 0) == ["修好的"] and (pair / "bad.tflite").exists()


@pytest.mark.parametrize("text", ['{"version": 2}', '{"version": 1, "candidates": [3]}', "{"])
def test_a_newer_or_damaged_index_is_reported_and_left_alone(window, pair, text):
    (index := pair / "candidates" / "index.json").write_text(text, encoding="utf-8")
    drop(window, pair)
    assert window.bench.state.verdict and any("index.json" in problem for problem in problem_texts(window))
    trigger(window, "build.map")
    assert index.read_text(encoding="utf-8") == text and window.bench.state.failure.path == index


def test_map_leaves_the_users_candidate_in_the_list(window, pair):
    shutil.rmtree(pair / "candidates")
    drop(window, pair)
    assert not (pair / "candidates").exists()
    trigger(window, "build.map")
    trigger(window, "build.map")
    assert cell_texts(overview(window).table, 0) == ["bad.tflite", "Mapped for tflite-int8"]
    assert read_project(pair).candidate.parent == pair / "candidates"


def test_results_come_back_until_a_sample_changes(make_window, tmp_path):
    window, folder = make_window(), small_project(tmp_path / "small", count=12)
    drop(window, folder)
    for command in ("build.tune", "diagnosis.run", "evaluation.run"):
        trigger(window, command)
    before = window.bench.state
    window.shut_down()
    drop(window := make_window(), folder)
    after = window.bench.state
    assert after.model.path == before.model.path and after.verdict == before.verdict
    assert after.diagnosis.verdict == before.diagnosis.verdict
    assert [layer.cost() for layer in after.effects.layers] == [layer.cost() for layer in before.effects.layers]
    assert after.evaluation.results[1].verdict == before.evaluation.results[1].verdict
    assert (
        after.tuning.tuned.steps == before.tuning.tuned.steps and after.tuning.tuned.chosen in after.tuning.tuned.points
    )
    window.shut_down()
    small_input(folder / "input.npy", count=11)
    drop(window := make_window(), folder)
    state = window.bench.state
    assert (state.verdict.samples, state.diagnosis, state.evaluation, state.tuning) == (11, None, None, None)


def test_what_other_code_found_is_judged_again(make_window, tmp_path, monkeypatch):
    drop(window := make_window(), folder := small_project(tmp_path / "small", count=12))
    for command in ("build.tune", "diagnosis.run"):
        trigger(window, command)
    window.shut_down()
    monkeypatch.setattr("ruyi.engine.views.remembering.source_digest", lambda _: "a later commit")
    drop(window := make_window(), folder)
    assert window.bench.state.diagnosis is None and window.bench.state.tuning and window.bench.state.verdict


def test_a_stored_result_builds_only_its_own_classes(make_window, pair):
    drop(window := make_window(), pair)
    trigger(window, "diagnosis.run")
    window.shut_down()
    (file,) = (pair / "build" / "analyses").glob("diagnosis-*")
    content = json.loads(file.read_text(encoding="utf-8"))
    content["objects"].append(["session.Session", {"project": None, "reference": None}])
    file.write_text(json.dumps(content), encoding="utf-8")
    drop(window := make_window(), pair)
    assert window.bench.state.diagnosis is None and window.bench.state.verdict


@pytest.mark.parametrize("job", ["map", "whatif", "scan"])
def test_a_long_job_does_not_hold_up_a_change_of_sample(window, tmp_path, monkeypatch, qtbot, job):
    drop(window, small_project(tmp_path / "small"))
    bench, go_on, panel = window.bench, threading.Event(), window.panel("whatif")
    rest(window)
    owner, name = (Session, "mapped") if job == "map" else (Session, "runnable_samples")
    slow = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given, **named: go_on.wait(30) and slow(*given, **named))
    {"map": bench.controller.map, "whatif": panel.all_samples.click, "scan": bench.controller.stepper.run_samples}[
        job
    ]()
    bench.controller.show_sample(2)
    qtbot.waitUntil(lambda: bench.state.outcome.sample == 2)
    assert job in bench.worker.jobs
    go_on.set()
    rest(window)
    assert bench.state.failure is None


def test_the_time_budget_reaches_the_diagnosis(window, pair, monkeypatch):
    from ruyi.engine.views import diagnosis

    budgets, real = [], diagnosis.diagnose
    monkeypatch.setattr(diagnosis, "diagnose", lambda *given, budget: budgets.append(budget.seconds) or real(*given))
    drop(window, pair)
    window.panel("findings").budget.setValue(90)
    trigger(window, "diagnosis.run")
    assert budgets == [90]


def test_an_nnie_candidate_exports_what_the_vendors_mapper_needs(window, tmp_path, monkeypatch):
    drop(window, commands.copy_sample("digits", tmp_path))
    window.bench.store.select(next(layer.index for layer in window.bench.state.layers if layer.name == "conv2"))
    trigger(window, "whatif.int16")
    trigger(window, "whatif.keep")
    table = overview(window).table
    assert cell_texts(table, 0) == ["Latest build", "What-if"] and table.rows[1].figures.milliseconds > 0
    save_as(monkeypatch, tmp_path / "out" / "net.rwk")
    trigger(window, "file.candidate")
    assert '"conv2_hp"' in (tmp_path / "out" / "net.prototxt").read_text(encoding="utf-8")
    again = commands.ruyi("map", tmp_path / "out" / "net.cfg", "--target", "hi3516dv300", "-o", tmp_path / "again.rwk")
    assert again.status == 0, again.err
    ours, theirs = (ruyi.load(tmp_path / name).graph.tensors for name in ("out/net.rwk", "again.rwk"))
    assert [tensor.dtype for tensor in ours] == [tensor.dtype for tensor in theirs]
    assert not any("16-bit layers" in text for text in problem_texts(window))
    window.bench.store.select(next(layer.index for layer in window.bench.state.layers if layer.name == "fc"))
    trigger(window, "whatif.float")
    (config := tmp_path / "out" / "net.cfg").write_text("# mine", encoding="utf-8")
    trigger(window, "file.candidate")
    assert config.read_text(encoding="utf-8") == "# mine" and "net.cfg, net.prototxt" in answer(window, "Replace")
    rest(window)
    assert "[prototxt_file]" in config.read_text(encoding="utf-8")
    assert any("gets only this candidate's 16-bit layers" in text for text in problem_texts(window))


def test_from_two_loose_onnx_files_to_an_exported_fix(window, tmp_path, monkeypatch):
    runtime, tool = pytest.importorskip("onnxruntime"), pytest.importorskip("onnxruntime.quantization")
    reference, samples = detector(tmp_path)
    arrays, theirs = np.load(samples.samples[0].path), tmp_path / "theirs.onnx"
    batches = iter({"x": one[None]} for one in arrays)
    reader = type("Reader", (tool.CalibrationDataReader,), {"get_next": lambda _: next(batches, None)})()
    tool.quantize_static(reference.path, theirs, reader, activation_type=tool.QuantType.QUInt8)
    drop(window, theirs, reference.path, samples.samples[0].path)
    assert window.bench.state.verdict.status == "broken" and window.loose_notice.isHidden()
    take_step(window, "Diagnose")
    take_step(window, "Fix")
    assert cell_texts(overview(window).table, 2) == ["Broken", "Sound"]

    click(window.loose_notice.make, window.loose_notice.make.rect().center())
    wizard = dialog(window, QWizard)
    while wizard.isVisible():
        rest(window)
        wizard.button(
            QWizard.WizardButton.FinishButton if wizard.nextId() < 0 else QWizard.WizardButton.NextButton
        ).click()
    rest(window)
    assert read_project(tmp_path).candidate == tmp_path / "candidates" / "theirs_fixed.onnx"
    assert window.bench.state.diagnosis and read_project(tmp_path).name == reference.path.stem
    assert window.loose_notice.isHidden() and cell_texts(overview(window).table, 0) == ["theirs.onnx", "Fixed"]

    save_as(monkeypatch, tmp_path / "fixed.onnx")
    take_step(window, "Export…")

    def scores(path):
        return runtime.InferenceSession(path).run(None, {"x": arrays[:1]})[0][:, 4:]

    errors = [np.abs(scores(path) - scores(reference.path)).mean() for path in (theirs, tmp_path / "fixed.onnx")]
    assert errors[1] < errors[0] / 10


def test_a_what_if_on_an_onnx_file_is_kept_as_onnx(window, tmp_path):
    reference, samples = detector(tmp_path)
    ruyi.save(ruyi.quantize(reference.path, samples.samples[0].path, target="onnx-int8"), tmp_path / "int8.onnx")
    drop(window, reference.path, tmp_path / "int8.onnx", samples.samples[0].path)
    bench, before = window.bench, window.bench.state.outcome.outputs[0].cumulative.sqnr_db
    bench.store.select(next(layer.index for layer in bench.state.layers if layer.op == "CONV_2D"))
    trigger(window, "whatif.float")
    tried = bench.state.outcome.outputs[0].cumulative.sqnr_db
    trigger(window, "whatif.keep")
    assert cell_texts(overview(window).table, 0) == ["int8.onnx", "What-if"] and window.whatif_notice.isHidden()
    assert bench.state.model.path.suffix == ".onnx" and bench.state.model.path.name != "int8.onnx"
    assert bench.state.outcome.outputs[0].cumulative.sqnr_db == pytest.approx(tried) and tried != before
