"""What a new user meets on the way from one job to the next."""

import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QApplication, QFileDialog

from ruyi.engine.editor.checking import check_text
from ruyi.engine.formats.load import load_model
from ruyi.engine.project.opening import open_project
from ruyi.engine.views.diagram import Mark, Overlay
from tests.helpers.board import board_dump, weak_channel
from tests.helpers.commands import copy_sample
from tests.helpers.corpus import corpus
from tests.helpers.window import cell_texts, click, click_row, drop, press, settle, small_input, small_model


@pytest.fixture(scope="module")
def digits(tmp_path_factory):
    return copy_sample("digits", tmp_path_factory.mktemp("digits"))


def test_a_new_project_does_not_inherit_the_panels_of_the_one_before(broken_pair, tmp_path):
    window = broken_pair
    press(window, "Ctrl+5")
    window.panel("wk")
    drop(window, small_model(tmp_path / "other.tflite"))
    assert window.layouts.current == "compare"
    press(window, "Ctrl+5")
    assert not window.docking.is_open("wk")


def test_a_model_that_gains_a_partner_keeps_its_panels(window, tmp_path):
    drop(window, small_model(tmp_path / "one.tflite"))
    press(window, "Ctrl+2")
    drop(window, small_model(tmp_path / "two.tflite"))
    assert window.layouts.current == "debug" and window.bench.state.session.candidate


def test_the_keyboard_stays_in_a_panel_when_the_layout_changes(broken_pair):
    press(broken_pair, "Alt+1", "Ctrl+6")
    assert broken_pair.docking.focused(), QApplication.focusWidget()


def test_the_title_and_the_recent_list_name_the_candidate_in_use(broken_pair, tmp_path):
    window = broken_pair
    window.bench.projects.change({("models", "candidate"): small_model(tmp_path / "mended.tflite")})
    settle(window)
    assert window.windowTitle() == "good.tflite vs mended.tflite – Ruyi"
    assert window.bench.preferences.recent[0].name == "good.tflite vs mended.tflite"


def test_a_folder_of_arrays_can_be_chosen(broken_pair, tmp_path):
    (folder := tmp_path / "more").mkdir()
    for name in "ab":
        small_input(folder / f"{name}.npy", count=1)
    broken_pair.bench.projects.use_samples([folder])
    settle(broken_pair)
    assert len(broken_pair.bench.state.samples) == 2


def test_arrays_named_after_layers_are_dumps_even_if_they_fit_the_input(tmp_path):
    model = small_model(tmp_path / "net.tflite")
    (folder := tmp_path / "arrays").mkdir()
    small_input(folder / "take_1.npy", count=1)
    assert open_project([model, folder]).samples == (folder,)
    small_input(folder / "image.npy", count=1)
    assert open_project([model, folder]).candidate == folder


def test_the_target_is_blank_once_nothing_is_open(broken_pair):
    assert broken_pair.pickers.target.currentText() == "tflite-int8"
    press(broken_pair, "Ctrl+Shift+W")
    assert broken_pair.pickers.target.currentText() == ""


def test_the_effect_column_comes_with_its_figures(broken_pair):
    table = broken_pair.panel("comparison").table
    column = [table.model().headerData(n, table.horizontalHeader().orientation()) for n in range(9)].index("Effect")
    assert table.isColumnHidden(column)
    press(broken_pair, "Ctrl+D")
    broken_pair.panel("comparison")
    assert not table.isColumnHidden(column)


def test_a_lost_box_shows_all_its_figures_and_a_what_if_stays_in_view(window, qtbot):
    models = (corpus(f"tflite/swift_yolo_person_{kind}.tflite") for kind in ("float", "int8"))
    drop(window, *models, corpus("tflite/inputs/grace_hopper.bmp"))
    assert "findings" in window.docking.panels_in_view()
    boxes = window.panel("detections").sidebar.table
    qtbot.waitUntil(lambda: bool(boxes.rows))
    click_row(boxes, 0)
    values = window.panel("box").values
    qtbot.waitUntil(lambda: bool(values.rows), timeout=60_000)
    settle(window)
    assert values.horizontalHeader().length() <= values.viewport().width()
    window.bench.actions["whatif.float"].trigger()
    settle(window)
    assert "whatif" in window.docking.panels_in_view()
    window.bench.actions["whatif.keep"].trigger()
    settle(window)
    assert window.statusBar().currentMessage() == f"Saved {window.bench.projects.current.candidate}"


def test_an_nnie_build_is_not_given_a_micro_arena(window, digits):
    drop(window, digits)
    panel = window.panel("memory")
    settle(window)
    assert "NNIE" in panel.hint and not panel.table.rows


def test_inspecting_the_board_shows_its_blobs_and_has_a_way_back(window, digits, tmp_path):
    drop(window, digits)
    drop(window, board_dump(digits, tmp_path / "board", "relu2", weak_channel))
    press(window, "Ctrl+5")
    speed, board = window.panel("performance"), window.panel("board")
    settle(window)
    cycles, causes = speed.net.cycles, cell_texts(board.table, 1)
    board.inspect.click()
    settle(window)
    assert "blob" in window.docking.panels_in_view()
    assert speed.net.cycles == cycles > 0
    assert board.back.isVisible() and not board.hint
    assert "NNIE" in window.panel("memory").hint
    board.back.click()
    settle(window)
    assert cell_texts(board.table, 1) == causes and "board's kernel" in causes


def test_a_compiled_edge_tpu_model_leads_to_its_executable(window, tmp_path):
    drop(window, shutil.copy(corpus("edgetpu/testconv1_edgetpu.tflite"), tmp_path))
    assert (window.banner.tone, window.pickers.target.currentText()) == ("note", "")
    window.banner.button.click()
    assert "executable" in window.docking.panels_in_view()


def test_a_stand_in_that_agrees_with_itself_is_not_called_healthy(window):
    models = (corpus(f"edgetpu/mobilenet_v1_0.25_128_quant{ending}.tflite") for ending in ("", "_edgetpu"))
    drop(window, *models, corpus("tflite/inputs/grace_hopper.bmp"))
    assert window.bench.state.comparison and window.banner.tone == "note" and "stands in" in window.banner.text


def test_a_sensor_signal_is_plotted_a_channel_at_a_time(window, tmp_path):
    project = copy_sample("gesture", tmp_path)
    drop(window, project)
    panel = window.panel("blob")
    assert panel.tabs.isTabVisible(panel.tabs.indexOf(panel.vector))
    panel.tabs.setCurrentWidget(panel.vector)
    panel.channel.setValue(1)
    signal = np.load(project / "test" / "00_idle.npy").reshape(96, 3)[:, 1]
    np.testing.assert_array_equal(panel.vector.plot.listDataItems()[0].yData, signal)
    click(panel.vector.plot.viewport(), panel.vector.plot.getViewBox().mapViewToScene(QPointF(37, signal[37])))
    assert panel.readout.text().startswith("[0, 0, 37, 1]")


@pytest.mark.parametrize(("command", "name"), [("file.candidate", "out.tflite"), ("memory.array", "out.cc")])
def test_a_what_if_exports_as_it_is_shown(window, tmp_path, monkeypatch, command, name):
    drop(window, copy_sample("gesture", tmp_path))
    window.bench.store.select(1)
    window.bench.actions["whatif.float"].trigger()
    settle(window)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / name), ""))
    window.bench.actions[command].trigger()
    settle(window)
    assert window.bench.state.failure is None
    shown, written = (
        [t.dtype for t in m.graph.tensors] for m in (window.bench.state.model, load_model(tmp_path / name))
    )
    assert written == shown and np.float32 in written


def test_the_layers_list_makes_room_for_the_widest_value_and_not_the_longest(broken_pair):
    table, marks = broken_pair.panel("layers").table, {0: Mark(0, "iiiiii"), 1: Mark(0, "WWWWW")}
    broken_pair.bench.store.set_overlay("words", Overlay("Words", marks, ()))
    broken_pair.bench.store.update(overlay="words")
    settle(broken_pair)
    assert table.columnWidth(3) > table.fontMetrics().horizontalAdvance("WWWWW")


def test_the_edit_menu_starts_with_undo(window):
    menu = window.bench.actions.submenu("edit")
    assert next(action for action in menu.actions() if not action.isSeparator()) is window.bench.actions["editor.undo"]


def test_a_reload_does_not_select_a_heading_in_the_project_tree(window, digits, qtbot):
    drop(window, digits)
    panel = window.panel("project")
    qtbot.waitUntil(lambda: panel.groups["files"].childCount() > 0)
    panel.tree.setCurrentItem(panel.groups["files"].child(1))
    press(window, "Ctrl+R")
    qtbot.waitUntil(lambda: not window.bench.io.pending)
    assert not any(group.isSelected() for group in panel.groups.values())


def test_a_setting_outside_its_braces_is_pointed_out(digits):
    path = digits / "digits.prototxt"
    text = path.read_text(encoding="utf-8")
    assert not check_text(text, path).problems
    (problem,) = check_text(text.replace("bias_term: false }", "bias_term: false } stride: 2", 1), path).problems
    assert (problem.cause, problem.line) == ("unknown-field", 16) and "'stride'" in problem.message
