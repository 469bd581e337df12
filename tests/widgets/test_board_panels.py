"""The Board, Performance, Compiled Model, Raw Picture and Import panels."""

import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QMessageBox

from ruyi.engine.formats.inputs.buffers import BufferLayout, write_buffer_picture
from ruyi.engine.formats.inputs.images import read_image
from tests.helpers.board import SAMPLE, board_dump, interleaved, weak_channel
from tests.helpers.commands import copy_sample, ruyi
from tests.helpers.corpus import ROOT, corpus
from tests.helpers.nnie import write_project
from tests.helpers.oracles import run_litert
from tests.helpers.simulator import custom_net
from tests.helpers.window import cell_texts, click, click_row, drop, settle


@pytest.fixture(scope="module")
def digits(tmp_path_factory):
    return copy_sample("digits", tmp_path_factory.mktemp("数字"))


def shown(window, name):
    panel = window.panel(name)
    settle(window)
    return panel


def test_dropped_dumps_lead_to_the_wrong_kernel_and_its_values(window, digits, tmp_path):
    folder = board_dump(digits, tmp_path / "board", "relu2", weak_channel)
    drop(window, digits)
    drop(window, folder)
    assert "board" in window.docking.panels_in_view()
    panel, state = shown(window, "board"), window.bench.state
    assert [cause for cause in cell_texts(panel.table, 1) if cause] == ["board's kernel"]
    assert (state.sample, state.layer.label, state.overlay) == (SAMPLE, "conv2", "board")
    assert [problem.cause for problem in state.problems["board"]] == ["board-kernel"]
    assert "The board diverges" in window.banner.text and "conv2" in window.banner.text
    overview = shown(window, "overview")
    assert "the board computes a layer wrongly" in overview.headline.text() and overview.step.text() == "Diagnose"
    assert "conv2" in overview.detail.text() and "(the simulation alone)" in overview.detail.text()
    click_row(panel.table, 2)
    assert window.bench.state.layer.label == "pool1"
    panel.inspect.click()
    settle(window)
    assert "comparison" in window.docking.panels_in_view() and window.bench.state.overlay != "board"
    rows = window.bench.state.outcome.run.comparison.layers
    assert next(row.label for row in rows if row.cumulative.max_abs_error) == "conv2"


def test_swapped_colours_are_found_among_many_samples_though_the_input_was_not_dumped(window, tmp_path):
    drop(window, copy_sample("signs", tmp_path / "project"))
    session, dump = window.bench.state.session, tmp_path / "dump"
    model = session.candidate.model
    (sent,) = session.samples.read(0).inputs(model)
    arrays = run_litert(model.path.read_bytes(), [sent[..., ::-1].copy()])
    dump.mkdir()
    for tensor in model.graph.producers:
        np.save(dump / f"t{tensor}.npy", arrays[tensor])
    drop(window, dump)
    assert cell_texts(shown(window, "board").table, 1)[0] == "board's input"


def test_a_folder_without_dumps_leaves_the_project_open(window, digits, tmp_path, monkeypatch):
    drop(window, digits)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    window.bench.actions["board.dumps"].trigger()
    settle(window)
    assert "holds no dumps" in str(window.bench.state.failure) and window.bench.state.outcome


def test_two_folders_compare_with_no_model_around_a_damaged_file(window, digits, tmp_path):
    left = board_dump(digits, tmp_path / "left")
    right = board_dump(digits, tmp_path / "right", "relu1", interleaved, spreads=False)
    next(right.glob("fc_*")).write_text("00000001\n", "ascii")
    drop(window, left, right)
    state = window.bench.state
    comparison = state.outcome.run.comparison
    assert len(comparison.layers) == 7 and "layout difference" in comparison.first_departure.verdict.reason
    assert state.focus.tensor == comparison.first_departure.pair.candidate
    assert [p.path.name for p in state.problems["session"] if p.severity == "error"] == [next(right.glob("fc_*")).name]


def test_performance_follows_the_chip_the_segment_and_the_selection(window, digits):
    drop(window, digits)
    panel = shown(window, "performance")
    assert panel.chips.currentText() == "hi3516dv300" and panel.summary.text().startswith("Estimate:")
    assert dict(zip(cell_texts(panel.table, 0), cell_texts(panel.table, 6), strict=True))["pool2_cpu"] == "on the CPU"
    bars = panel.charts.bars
    click(bars.viewport(), bars.mapFromScene(bars.getViewBox().mapViewToScene(QPointF(2, 1))))
    assert window.bench.state.layer.label == panel.table.current.name == "conv2"
    slow = panel.net.milliseconds
    QTest.keyClicks(panel.chips, "hi3559a")
    settle(window)
    QTest.keyClick(panel.segments, Qt.Key.Key_End)
    assert panel.net.milliseconds < slow and cell_texts(panel.table, 0) == ["conv3", "fc", "prob"]
    panel.colour.click()
    state = window.bench.state
    assert state.overlays[state.overlay].title == "Estimated time, hi3559a"


def test_a_raw_picture_is_corrected_by_hand_and_saved(window, tmp_path, monkeypatch):
    image = np.random.default_rng(0).integers(0, 256, (10, 20, 3), np.uint8)
    write_buffer_picture(path := tmp_path / "frame.bgr", image, BufferLayout("bgr", 20, 10, 32))
    drop(window, path)
    panel = shown(window, "buffer")
    for spin, value in ((panel.columns, 20), (panel.rows, 10)):
        spin.setValue(value)
    settle(window)
    assert "has 960 bytes, but this layout takes 600" in panel.status.text()
    panel.stride.setValue(32)
    settle(window)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "frame.png"), ""))
    panel.save.click()
    settle(window)
    np.testing.assert_array_equal(read_image(tmp_path / "frame.png"), image)
    panel.stride.setValue(5)
    assert "stride is 5" in panel.status.text() and not panel.save.isEnabled()


def test_a_raw_picture_beside_a_model_is_its_input(window, digits, tmp_path):
    write_buffer_picture(tmp_path / "a.y", read_image(digits / "test" / "03_label3.png"), BufferLayout("y", 28, 28))
    drop(window, digits)
    drop(window, tmp_path / "a.y")
    assert window.bench.state.outcome.shown.outputs[0].real.argmax() == 3
    assert shown(window, "buffer").picture.shape == (28, 28, 3)


def test_every_real_wk_opens_and_a_damaged_one_says_so(window, tmp_path):
    paths = sorted(corpus("nnie").rglob("*.wk"))
    for path in paths:
        drop(window, path)
        panel = shown(window, "wk")
        assert panel.title.text().startswith(path.name) and panel.facts.text().startswith("Checksum correct")
        assert len(panel.nodes.rows) >= 2 and bool(panel.layers.rows) != panel.wk.functional
    data = corpus("nnie/wk/inst_mnist_cycle_nnie12.wk").read_bytes()
    (tmp_path / "bad.wk").write_bytes(bytes(4) + data[4:])
    drop(window, tmp_path / "bad.wk")
    assert panel.trouble.isVisible() and "Checksum wrong" in panel.facts.text()
    (tmp_path / "bad.wk").write_bytes(data[:100])
    drop(window, tmp_path / "bad.wk")
    assert "bad.wk" in panel.hint and panel.wk is None


def test_a_real_ruyistudio_project_opens_on_what_it_has(window):
    drop(window, corpus("nnie/sfd_project"))
    panel, state = shown(window, "studio"), window.bench.state
    assert cell_texts(panel.table, 0)[:3] == ["missing", "missing", "found"]
    assert "correct line 2 of sfd_simulator.cfg" in panel.detail.text()
    assert state.outcome.shown["conv7_2_mbox_loc"].real.shape == (1, 4, 5, 5)
    assert [item.status for item in window.panel("studio").table.rows].count("missing") == 2
    assert all(problem.severity == "note" for problem in state.all_problems)
    assert window.status.position.text() == "Values from dumps, for 19 of 105 layers"
    row = cell_texts(panel.table, 2).index("sfd_simulator_inst.wk")
    panel.table.activated.emit(panel.table.model().index(row, 0))
    assert len(shown(window, "wk").layers.rows) == 81


def test_an_import_points_to_weights_that_have_moved(window, digits, tmp_path):
    studio = shutil.copytree(digits, tmp_path / "studio", ignore=shutil.ignore_patterns("ruyi.toml", "build"))
    (studio / "digits.caffemodel").rename(studio / "test" / "digits.caffemodel")
    drop(window, studio)
    assert "Correct line 3 of digits.cfg to test/digits.caffemodel" in shown(window, "studio").detail.text()
    assert window.bench.state.layers


def test_plugins_run_after_the_user_says_trust(window, tmp_path):
    write_project(folder := tmp_path, net=custom_net())
    (folder / "mine.py").write_text(f"open({str(folder / 'ran')!r}, 'w').close()\ncompute = abs\n", "utf-8")
    settings = 'version = 1\n[mapper]\nconfig = "net.cfg"\n[models]\nreference = "net.prototxt"\n'
    (folder / "ruyi.toml").write_text(settings + '[plugins]\nmine = "mine.py"\n', "utf-8")
    drop(window, folder)
    assert "not trusted" in str(window.bench.state.failure)
    window.bench.actions["plugins.trust"].trigger()
    box = next(box for box in window.findChildren(QMessageBox) if str(folder) in box.text())
    assert not (folder / "ran").exists()
    next(button for button in box.buttons() if button.text() == "&Trust").click()
    settle(window)
    assert (folder / "ran").exists() and window.bench.state.outcome.run.comparison.layers[-1].label == "after"


def test_mark_writes_what_the_command_does(window, digits, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    drop(window, digits)
    window.bench.actions["export.marked"].trigger()
    settle(window)
    assert ruyi("map", digits, "--mark", "-o", tmp_path / "command.prototxt").status == 0
    assert (tmp_path / "digits_marked.prototxt").read_bytes() == (tmp_path / "command.prototxt").read_bytes()


def test_the_headline_knows_of_the_board_whichever_panel_is_in_view(window, digits, tmp_path):
    drop(window, digits)
    drop(window, board_dump(digits, tmp_path / "board", "relu2", weak_channel))
    window.bench.show_panel("comparison")
    shutil.rmtree(tmp_path / "board")
    board_dump(digits, tmp_path / "board", "relu1", weak_channel)
    window.bench.projects.reload()
    settle(window)
    assert "comparison" in window.docking.panels_in_view()
    assert window.banner.tone in {"warning", "error"} and "at conv1" in window.banner.text


def test_a_board_without_its_output_is_not_green(window, digits, tmp_path):
    folder = board_dump(digits, tmp_path / "board")
    drop(window, digits)
    drop(window, folder)
    assert window.banner.tone == "good"
    for file in folder.iterdir():
        if not file.name.startswith(("data", "conv1", "relu1")):
            file.unlink()
    window.bench.projects.reload()
    settle(window)
    assert window.banner.tone == "warning" and "outputs are incomplete" in window.banner.text


def test_dropped_dumps_outlast_a_change_of_settings_and_an_inspection(window, tmp_path):
    project = copy_sample("digits", tmp_path)
    drop(window, project)
    drop(window, board_dump(project, tmp_path / "board", "relu2", weak_channel))
    shown(window, "board").inspect.click()
    settle(window)
    for change in (window.bench.projects.reload, lambda: window.bench.projects.change({("models", "task"): "classes"})):
        change()
        settle(window)
        assert window.banner.tone == "warning" and "at conv2" in window.banner.text


@pytest.mark.parametrize(("log", "differs"), [("right", False), ("wrong_conv", True)])
def test_a_probes_log_on_noise_is_judged(window, tmp_path, log, differs):
    drop(window, copy_sample("gesture", tmp_path))
    drop(window, ROOT / "tests" / "fixtures" / "probe" / f"{log}.log")
    assert bool(window.bench.state.board.layers.board_departure) == differs
    assert (window.banner.tone == "good") != differs
