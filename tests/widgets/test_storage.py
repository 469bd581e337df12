"""The window's own files: those of an earlier and of a newer version, a full disk, a second window."""

import errno
import json
import os
import shutil

import pytest

from ruyi.engine.project.preferences import Preferences
from ruyi.engine.session import history
from ruyi.widgets.shell.layouts import LAYOUTS
from tests.helpers.corpus import ROOT
from tests.helpers.shell import give_name, problem_texts, rest, small_project, trigger
from tests.helpers.window import cell_texts, drop

FIXTURES = ROOT / "tests" / "fixtures"


@pytest.fixture
def folder(tmp_path):
    return small_project(tmp_path / "small", count=20)


@pytest.fixture
def places(folder):
    """Fixture -> where such a file is kept."""
    found = {
        "preferences_v1.json": Preferences().path,
        "window_v1.json": folder / "build" / "window.json",
        "run_v1.json": folder / "build" / "history" / "old.json",
    }
    for path in found.values():
        path.parent.mkdir(parents=True, exist_ok=True)
    return found


def set_breakpoint(window, layer):
    window.bench.store.select(layer)
    trigger(window, "debug.breakpoint")
    window.bench.memory.flush()


def stored_breakpoints(folder):
    file = folder / "build" / "window.json"
    return str(json.loads(file.read_text(encoding="utf-8")).get("breakpoints")) if file.exists() else ""


def test_version_1_files_are_read(make_window, folder, places):
    for name, path in places.items():
        shutil.copy(FIXTURES / name, path)
    window = make_window()
    assert (window.bench.state.theme, [card.title for card in window.panel("welcome").recent]) == (
        "dark",
        ["Small (moved or deleted)"],
    )
    drop(window, folder)
    rest(window)
    state = window.bench.state
    assert (window.layouts.current, window.docking.is_open("node")) == ("debug", False)
    assert (state.sample, state.layer.name, len(state.breakpoints), problem_texts(window)) == (1, "second", 1, [])
    trigger(window, "layout.own:Mine")
    assert set(window.docking.open_panels()) == {"graph", "memory", "performance", "executable", "layers"}
    assert "memory" in window.docking.panels_in_view()
    panel = window.panel("history")
    rest(window)
    assert "Before tuning" in cell_texts(panel.runs, 1)


@pytest.mark.parametrize(("content", "cause"), [('{"version": 2}', "a newer Ruyi"), ('{"version": 1, "la', "damaged")])
def test_newer_and_damaged_files_are_named_and_left_alone(make_window, folder, places, content, cause):
    for path in places.values():
        path.write_text(content, encoding="utf-8")
    window = make_window()
    drop(window, folder)
    trigger(window, "theme.dark")
    set_breakpoint(window, 1)
    trigger(window, "debug.history")
    assert window.bench.state.theme == "dark" and window.banner.tone == "good"
    for path in places.values():
        assert any(text.startswith(str(path)) and cause in text for text in problem_texts(window)), path
    window.shut_down()
    assert {path.read_text(encoding="utf-8") for path in places.values()} == {content}


def test_a_full_disk_loses_nothing_and_saving_goes_on_once_there_is_room(window, folder, monkeypatch, qtbot):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    drop(window, folder)
    set_breakpoint(window, 0)
    qtbot.waitUntil(lambda: "first" in stored_breakpoints(folder))
    files = [folder / "ruyi.toml", window.bench.preferences.path]
    before = [file.read_bytes() for file in files]
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        window.bench.projects.change({("name",): "Renamed"})
        trigger(window, "theme.dark")
        set_breakpoint(window, 1)
        # The project file, the preferences, the window's memory and the history.
        qtbot.waitUntil(lambda: sum("No space left" in text for text in problem_texts(window)) == 4)
        assert [file.read_bytes() for file in files] == before and "first" in stored_breakpoints(folder)
        assert window.windowTitle() == "Renamed (settings not saved) – Ruyi"
    window.shut_down()
    assert "second" in stored_breakpoints(folder) and not list(folder.rglob("*.tmp"))


def test_two_windows_keep_each_others_breakpoints_and_layouts(make_window, folder, qtbot):
    one, other = make_window(), make_window()
    for window in (one, other):
        drop(window, folder)
        trigger(window, "view.save-layout")
        give_name(window, "one" if window is one else "other")
    assert set(Preferences().get("layouts", {})) == {"one", "other"}
    set_breakpoint(one, 0)
    qtbot.waitUntil(lambda: "first" in stored_breakpoints(folder))
    assert not problem_texts(other)
    set_breakpoint(other, 1)
    qtbot.waitUntil(lambda: any("its own breakpoints" in text for text in problem_texts(other)))
    assert "second" not in stored_breakpoints(folder)
    trigger(other, "file.overwrite-memory")
    qtbot.waitUntil(lambda: not problem_texts(other))
    assert "second" in stored_breakpoints(folder)


def test_only_the_latest_unnamed_runs_are_kept(window, folder, places, monkeypatch):
    monkeypatch.setattr(history, "MOST_UNNAMED", 1)
    shutil.copy(FIXTURES / "run_v1.json", places["run_v1.json"])
    drop(window, folder)
    trigger(window, "configuration.wide")
    runs = history.read_history(places["run_v1.json"].parent).runs
    assert {(run.name, run.settings["configuration"]) for run in runs} == {("", "wide"), ("Before tuning", "")}


def test_a_stored_layout_opens_panels_that_share_a_tab(broken_pair):
    docking = broken_pair.docking
    stored = docking.arrangement() | {"tabs": ["graph", "performance"], "open": ["graph", "layers", "performance"]}
    docking.arrange(LAYOUTS["compare"], stored)
    assert docking.arrangement()["tabs"] == ["graph", "memory"] and "performance" in docking.panels_in_view()
    docking.show("memory")
    docking.show("calls")
    assert {"memory", "output", "calls"} <= set(docking.panels_in_view()) and docking.is_open("performance")
