"""Commands, layouts, themes and the keyboard."""

import configparser
import shlex
import sys

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QIcon
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from ruyi.widgets.parts.theme import THEMES, load_theme
from ruyi.widgets.shell.layouts import LAYOUTS
from tests.helpers.corpus import ROOT
from tests.helpers.shell import answer, give_name, rest, small_project, trigger
from tests.helpers.window import drop, press


def search(window, text):
    window.activateWindow()
    press(window)
    press(window, "Ctrl+K")
    palette = window.command_palette
    QTest.keyClicks(palette.search, text)
    QTest.keyClick(palette.search, Qt.Key.Key_Return)
    rest(window)


def test_the_keys_in_the_manual_are_those_of_the_action_table(window):
    actions = window.bench.actions
    manual = (ROOT / "docs" / "window.md").read_text(encoding="utf-8")
    listed = set(manual.partition("| Command | Keys |\n|---|---|\n")[2].partition("\n\n")[0].splitlines())
    declared = {f"| {actions.plain_title(each)} | {' or '.join(each.shortcuts)} |" for each in actions.commands}
    assert listed and listed <= declared


def test_every_command_is_in_the_palette_and_in_its_menu(window):
    actions = window.bench.actions
    in_menus = {action for menu in window.findChildren(QMenu) for action in menu.actions()}
    assert [each.id for each in actions.commands if each.menu and actions[each.id] not in in_menus] == []
    press(window, "Ctrl+K")
    assert {row.alias for row in window.command_palette.table.rows} == {each.id for each in actions.commands}
    window.command_palette.close()


def test_the_palette_finds_commands_layers_and_samples(broken_pair):
    window = broken_pair
    search(window, "third")
    assert window.bench.state.layer.name == "third"
    search(window, window.bench.state.samples.samples[2].name)
    assert window.bench.state.outcome.sample == 2
    search(window, "theme dark")
    assert window.bench.state.theme == "dark"
    search(window, "step")
    assert window.bench.state.position == 1 and not window.command_palette.isVisible()
    search(window, "delete this layout")  # Not possible now.
    assert window.command_palette.isVisible()
    QTest.keyClick(window.command_palette, Qt.Key.Key_Escape)
    assert not window.command_palette.isVisible()


def test_each_layout_has_its_panels_and_fits_a_small_screen(window, tmp_path):
    drop(window, small_project(tmp_path / "small"))
    for number, (name, layout) in enumerate(LAYOUTS.items(), 1):
        press(window, f"Ctrl+{number}")
        assert set(map(window.docking.home, window.docking.open_panels())) == set(layout.panels), name
        assert len(window.docking.panels_in_view()) <= 6
        for panel in layout.panels:
            window.panel(panel)
        rest(window)
        # A title bar and a task bar take their share of 768 rows.
        assert window.minimumSizeHint().width() <= 1366 and window.minimumSizeHint().height() <= 700, name
        assert (window.width(), window.pickers.configuration.isVisible()) == (1366, True), name


def test_a_layout_is_changed_saved_reset_and_deleted(broken_pair):
    window, docking = broken_pair, broken_pair.docking
    press(window, "Alt+6", "Ctrl+F4")
    trigger(window, "panel.memory")
    changed = set(docking.open_panels())
    assert "node" not in changed and "memory" in changed
    trigger(window, "view.save-layout")
    give_name(window, "R&D")
    trigger(window, "layout.compare")
    assert set(docking.open_panels()) == changed
    trigger(window, "view.reset")
    assert set(docking.open_panels()) == set(LAYOUTS["compare"].panels)
    trigger(window, "layout.own:R&D")
    assert set(docking.open_panels()) == changed
    trigger(window, "view.delete-layout")
    assert window.layouts.current == "compare" and not window.bench.preferences.get("layouts", {})


def test_a_panel_floats_from_its_title_and_stays_so_in_its_layout(broken_pair):
    window, dock = broken_pair, broken_pair.docking.docks["blob"]
    window.customContextMenuRequested.emit(dock.titleBarWidget().mapTo(window, QPoint(5, 5)))
    menu = QApplication.activePopupWidget()
    QTest.keyClick(menu, Qt.Key.Key_F)
    rest(window)
    assert dock.isFloating() and dock.titleBarWidget() is None
    for command in ("view.rearrange", "layout.edit", "view.rearrange", "layout.compare"):
        trigger(window, command)
    assert dock.isFloating() and "blob" in window.docking.panels_in_view()
    trigger(window, "view.reset")
    assert not dock.isFloating() and dock.titleBarWidget().text() == "Blob"


def test_the_keyboard_reaches_every_panel(broken_pair):
    window, docking = broken_pair, broken_pair.docking
    visited = set()
    for _ in docking.panels_in_view():
        press(window, "F6")
        visited.add(docking.focused())
    assert visited == set(docking.panels_in_view())
    press(window, "Alt+7", "Ctrl+PgDown")
    assert docking.focused() == "findings"
    for name in docking.hosts:
        trigger(window, f"panel.{name}")
        assert docking.focused() == name


def test_the_theme_is_remembered(window, make_window):
    trigger(window, "theme.dark")
    assert QApplication.palette().window().color() == load_theme("dark").color("window")
    assert make_window().bench.state.theme == "dark"


def luminance(colors):
    """As WCAG 2 defines it, from rows of red, green and blue bytes."""
    shares = np.asarray(colors) / 255
    return np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4) @ (0.2126, 0.7152, 0.0722)


@pytest.mark.parametrize("name", THEMES)
def test_text_has_contrast_and_colour_maps_read_without_hue(name):
    theme = load_theme(name)
    for ink in ("text", "muted", "accent", "good", "warning", "error"):
        for ground in ("base", "window"):
            low, high = sorted(luminance([theme.color(each).getRgb()[:3] for each in (ink, ground)]))
            assert (high + 0.05) / (low + 0.05) >= 4.5, (ink, ground)
    difference = theme.ramp("difference")
    for ramp in (*map(theme.ramp, ("trouble", "amount", "values")), difference[:128], difference[128:]):
        assert len(set(np.sign(np.diff(luminance(ramp[::16]))))) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="desktop entries are Linux's")
def test_the_desktop_entry_starts_this_installation_and_has_the_icon(window, tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_data_path", lambda *_, **__: tmp_path)
    monkeypatch.setattr(sys, "executable", "/opt/my env/bin/python")
    trigger(window, "tools.desktop")
    file, entry = tmp_path / "applications" / "ruyi.desktop", configparser.ConfigParser(interpolation=None)
    assert str(file) in answer(window, "OK")
    entry.read(file, encoding="utf-8")
    assert shlex.split(entry["Desktop Entry"]["Exec"]) == [sys.executable, "-m", "ruyi", "open", "%F"]
    (icon,) = tmp_path.glob(f"icons/hicolor/scalable/apps/{entry['Desktop Entry']['Icon']}.svg")
    for each in (QIcon(str(icon)), window.windowIcon()):
        assert each.pixmap(64, 64).toImage().pixelColor(32, 56).name() == "#14508f"
