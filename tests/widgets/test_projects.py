"""Opening, configuring, moving and coming back to projects."""

import os
import shutil

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from ruyi.engine.project.sample_projects import installed_sample
from ruyi.engine.project.toml_file import read_project
from tests.helpers.shell import PROJECT, answer, give_name, problem_texts, rest, small_project, trigger
from tests.helpers.window import cell_texts, click, click_row, drop, press, small_model


@pytest.fixture
def folder(tmp_path):
    return small_project(tmp_path / "项目 one")


@pytest.fixture
def opened(window, folder):
    drop(window, folder)
    rest(window)
    return window


def choose(window, combo, text):
    combo.setCurrentText(text)
    combo.activated.emit(combo.currentIndex())
    combo.textActivated.emit(text)
    rest(window)


def look(window):
    window.bench.freshness.look()
    rest(window)


def items(window, group):
    group = window.panel("project").groups[group]
    return {group.child(place).text(0): group.child(place) for place in range(group.childCount())}


def enter(window, item):
    tree = window.panel("project").tree
    tree.setCurrentItem(item)
    QTest.keyClick(tree, Qt.Key.Key_Return)
    rest(window)


def test_a_sample_opens_as_a_copy_and_is_then_among_the_recent(window, make_window):
    assert window.docking.open_panels() == ["welcome"] and not window.bench.actions["layout.compare"].isChecked()
    (card,) = (card for card in window.panel("welcome").samples if card.title == "Gestures")
    click(card, card.rect().center())
    rest(window)
    project = window.bench.projects.current
    assert not project.file.is_relative_to(installed_sample("gesture")) and (project.folder / "build").is_dir()
    assert window.banner.tone == "good" and not window.docking.is_open("welcome")

    later = make_window()
    (card,) = later.panel("welcome").recent
    QTest.keyClick(card, Qt.Key.Key_Return)
    rest(later)
    assert later.windowTitle() == "Gestures – Ruyi"


def test_the_tree_lists_the_project_and_opens_what_is_in_it(window, folder):
    (folder / "notes.md").write_text("Notes", encoding="utf-8")
    drop(window, folder)
    rest(window)
    assert list(items(window, "models")) == ["net.tflite", "Latest build"]
    assert (list(items(window, "files")), list(items(window, "others"))) == (["ruyi.toml"], ["notes.md"])
    enter(window, list(items(window, "samples").values())[2])
    assert window.bench.state.outcome.sample == 2
    enter(window, items(window, "configurations")["wide"])
    assert window.windowTitle() == "Small · wide – Ruyi"
    enter(window, items(window, "files")["ruyi.toml"])
    assert "editor" in window.docking.panels_in_view()


def test_configurations_are_made_chosen_changed_and_deleted(opened, folder):
    window, file = opened, folder / "ruyi.toml"
    trigger(window, "build.add-configuration")
    give_name(window, "芯片 v1.2")
    assert window.pickers.configuration.currentText() == "芯片 v1.2"
    choose(window, window.pickers.target, "tflite-int16x8")
    assert (read_project(folder).target, read_project(folder, "").target) == ("tflite-int16x8", None)
    assert window.bench.state.model.inputs[0].dtype == "int16"
    choose(window, window.pickers.configuration, "Default")
    assert window.bench.state.model.inputs[0].dtype == "int8"
    trigger(window, "configuration.芯片 v1.2")
    trigger(window, "build.remove-configuration")
    answer(window, "Delete")
    assert file.read_text(encoding="utf-8").split() == PROJECT.split()
    assert window.bench.projects.current.configurations == ("wide",)


def test_a_configuration_from_the_command_line_lasts_without_being_written(window, folder):
    drop(window, folder.with_name(f"{folder.name}@wide"))
    press(window, "Ctrl+R")
    window.bench.projects.change({("mapper", "method"): "mse"})
    rest(window)
    project = window.bench.projects.current
    assert (project.configuration, project.map_options.method) == ("wide", "mse")
    assert read_project(folder).configuration == ""


def test_any_two_runs_compare(opened):
    window = opened
    scores = [window.bench.state.outcome.outputs[0].cumulative.sqnr_db]
    press(window, "Alt+Right", "Alt+Left")  # Browsing is no run.
    trigger(window, "configuration.wide")
    scores.append(window.bench.state.outcome.outputs[0].cumulative.sqnr_db)
    window.bench.analyses.compare_all()
    trigger(window, "debug.history")
    panel = window.panel("history")
    assert cell_texts(panel.runs, 2)[0] == "all 3" and len(panel.runs.rows) == 3
    click_row(panel.runs, 1)
    assert f"{scores[0]:.1f} → {scores[1]:.1f} dB" in panel.summary.text()
    assert "target: tflite-int8 → tflite-int16x8" in panel.summary.text()
    assert panel.layers.rows[-1].gain == pytest.approx(scores[1] - scores[0], abs=0.002)
    panel.baseline.setCurrentIndex(0)
    panel.baseline.activated.emit(0)
    assert "The samples differ" in panel.summary.text()
    click_row(panel.layers, len(panel.layers.rows) - 1)
    assert window.bench.state.layer.name == "third"

    panel.rename.click()
    give_name(window, "best")
    assert cell_texts(panel.runs, 1)[1] == "best"
    panel.delete.click()
    rest(window)
    assert "best" not in cell_texts(panel.runs, 1) and len(panel.runs.rows) == 2


def test_a_changed_file_marks_the_results_stale_until_they_are_reloaded(opened, folder):
    window = opened
    (folder / "notes.txt").write_text("This changes no result.", encoding="utf-8")
    look(window)
    assert window.banner.tone == "good"
    small_model(folder / "net.tflite", ("one", "two"))
    look(window)
    assert "out of date" in window.windowTitle() and "net.tflite" in window.banner.text
    assert "Changed on disk" in items(window, "models")["net.tflite"].toolTip(0)
    window.banner.button.click()
    rest(window)
    assert [layer.name for layer in window.bench.state.layers] == ["one", "two"]
    assert (window.banner.tone, window.windowTitle()) == ("good", "Small – Ruyi")


@pytest.mark.parametrize("names", [[""], ["net.tflite", "input.npy"]], ids=["project", "loose"])
def test_map_builds_from_the_file_as_it_is_now(window, folder, names):
    drop(window, *(folder / name for name in names))
    rest(window)
    small_model(folder / "net.tflite", ("one", "two"))
    press(window, "Ctrl+B")
    rest(window)
    assert window.bench.state.model.is_quantized
    assert [layer.name for layer in window.bench.state.layers] == ["one", "two"]


def test_a_moved_project_is_found_again_as_it_was_left(opened, make_window, folder, monkeypatch):
    window = opened
    press(window, "Ctrl+2", "Alt+Right")
    window.bench.store.select(1)
    press(window, "F9")
    window.bench.open_file(folder / "ruyi.toml")
    window.docking.close("node")
    rest(window)
    panels, breakpoints = set(window.docking.open_panels()), window.bench.state.breakpoints
    window.panel("wk")  # It would come back empty.
    assert window.close() and breakpoints
    moved = folder.rename(folder.with_name("elsewhere"))

    later = make_window()
    (card,) = later.panel("welcome").recent
    assert "moved or deleted" in card.title
    card.click()
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(moved / "ruyi.toml"), ""))
    answer(later, "Locate")
    state = later.bench.state
    assert (later.layouts.current, set(later.docking.open_panels())) == ("debug", panels)
    assert (state.outcome.sample, state.selected, state.breakpoints) == (1, 1, breakpoints)
    assert "ruyi.toml" in str(later.bench.memory._keepers["editor"][0]())
    assert [entry.paths for entry in later.bench.preferences.recent] == [(moved / "ruyi.toml",)]
    assert not folder.exists()


def test_a_missing_file_is_located_and_those_that_moved_with_it_follow(window, folder):
    (folder / "data").mkdir()
    for name in ("net.tflite", "input.npy"):
        (folder / name).rename(folder / "data" / name)
    drop(window, folder)
    assert "net.tflite is missing" in window.banner.text and "input.npy" in window.banner.text
    window.banner.button.click()
    rest(window)
    assert "data/net.tflite" in answer(window, "Use It")
    assert window.banner.tone == "good"
    assert read_project(folder).calibration == (folder / "data" / "input.npy",)


def test_a_missing_file_that_is_elsewhere_is_browsed_for(window, folder, tmp_path, monkeypatch):
    found = shutil.move(folder / "input.npy", tmp_path / "renamed.npy")
    drop(window, folder)
    rest(window)
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(found), ""))
    enter(window, items(window, "files")["input.npy"])
    assert 'calibration = "../renamed.npy"' in (folder / "ruyi.toml").read_text(encoding="utf-8")
    assert window.banner.tone == "good"


def test_two_windows_never_overwrite_each_others_settings(opened, make_window, folder):
    other = make_window()
    drop(other, folder)
    choose(opened, opened.pickers.target, "tflite-int16x8")
    saved = (folder / "ruyi.toml").read_bytes()
    other.bench.projects.change({("mapper", "method"): "mse"})
    assert (folder / "ruyi.toml").read_bytes() == saved
    assert "changed on disk" in answer(other, "Merge")
    project = read_project(folder)
    assert (project.target, project.map_options.method) == ("tflite-int16x8", "mse")
    choose(opened, opened.pickers.target, "tflite-int8")
    answer(opened, "Reload")
    assert opened.bench.projects.current == read_project(folder) == project


def test_a_read_only_project_works_and_says_what_is_not_saved(window, folder, monkeypatch):
    before, access = sorted(folder.iterdir()), os.access
    with monkeypatch.context() as patch:  # Permissions do not bind the administrator, who may be running this.
        patch.setattr(os, "access", lambda path, mode, **more: folder.name not in str(path) and access(path, mode))
        drop(window, folder)
        choose(window, window.pickers.target, "tflite-int16x8")
        window.bench.projects.change({("mapper", "method"): "mse"})
        rest(window)
        assert window.bench.state.model.inputs[0].dtype == "int16"
        assert "not saved" in window.windowTitle() and any("read-only" in text for text in problem_texts(window))
        assert sorted(folder.iterdir()) == before and read_project(folder).text == PROJECT
    window.bench.projects.change({("name",): "Writable"})
    rest(window)
    project = read_project(folder)
    assert (project.target, project.map_options.method) == ("tflite-int16x8", "mse")
    assert window.windowTitle() == "Writable – Ruyi"


def test_a_project_that_failed_to_open_is_mended_and_reloaded(window, folder):
    (folder / "ruyi.toml").write_text(PROJECT.replace("[mapper]", "[mapper"), encoding="utf-8")
    drop(window, folder)
    assert "ruyi.toml:7" in window.banner.text
    window.banner.button.click()
    assert "editor" in window.docking.panels_in_view()
    (folder / "ruyi.toml").write_text(PROJECT, encoding="utf-8")
    press(window, "Ctrl+R")
    assert window.banner.tone == "good"
