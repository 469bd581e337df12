from dataclasses import replace

import pytest
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QFileDialog

from ruyi.engine.formats.load import load_model
from ruyi.engine.formats.tflite import write_tflite
from ruyi.engine.interpreter.arena import tflm_plan
from ruyi.engine.interpreter.arena.offline import ENTRY, offline_entry
from ruyi.widgets.panel import PanelSpec
from tests.helpers.micro import chain, residual, scratch_models
from tests.helpers.window import cell_texts, click, click_row, drop, settle

_IN = "ruyi.widgets.panels.memory."
SPEC = PanelSpec("memory", "Memory", "centre", _IN + "panel:MemoryPanel", _IN + "setup:set_up")


@pytest.fixture
def show(make_window, tmp_path):
    def opened(model):
        window = make_window(SPEC)
        assert "Open a model" in window.panel("memory").hint
        write_tflite(model, tmp_path / "net.tflite")
        drop(window, tmp_path / "net.tflite")
        return window, window.panel("memory")

    return opened


def click_chart(panel, time, byte):
    plot = panel.chart.plot
    click(plot.viewport(), plot.mapFromScene(plot.getViewBox().mapViewToScene(QPointF(time, byte / 1024))))


def test_the_chart_and_the_list_follow_the_selection_and_the_best_plan_is_exported(show, tmp_path, monkeypatch):
    window, panel = show(chain((48, 32, 32, 48)))
    assert [panel.plans.itemText(index) for index in (0, 1)] == ["Greedy plan: 448 B", "Best plan: 320 B"]
    assert cell_texts(panel.table, 3) == ["0", "320", "192", "0"]
    click_chart(panel, 3, 250)
    assert window.bench.state.layer.name == panel.table.current.label == "t1"
    window.bench.store.select(0)
    assert panel.table.current.label == "t0"
    window.bench.store.update(overlay="memory")
    settle(window)
    assert [mark.text for mark in window.bench.state.overlays["memory"].marks.values()] == ["320 B", "256 B", "320 B"]
    panel.plans.setCurrentIndex(1)
    panel.plans.activated.emit(1)
    assert panel.chart.plan.head == 320
    for command, file in (("plan", "best.tflite"), ("array", "net.cc"), ("resolver", "ops.h")):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, file=file: (str(tmp_path / file), ""))
        window.bench.actions[f"memory.{command}"].trigger()
        settle(window)
    assert [tflm_plan(load_model(tmp_path / file)).head for file in ("best.tflite", "net.h")] == [320, 448]
    assert "AddSlice" in (tmp_path / "ops.h").read_text(encoding="utf-8")


def test_overlaps_are_named_as_well_as_coloured(show):
    model = residual()
    _, panel = show(replace(model, metadata={ENTRY: offline_entry(model, {(0, 0): 0, (0, 1): 0})}))
    assert cell_texts(panel.table, 1) == ["overlap", "overlap", "tensor", "input or output"]
    assert "over 'x'" in panel.obstacles.text() and panel.save.isEnabled()


def test_a_subgraphs_buffer_selects_the_op_that_calls_it(show):
    window, panel = show(scratch_models()["WHILE"])
    click_row(panel.table, cell_texts(panel.table, 1).index("scratch"))
    assert window.bench.state.layer.op == "WHILE"


def test_a_damaged_plan_is_explained(show):
    _, panel = show(replace(residual(), metadata={ENTRY: bytes(4)}))
    assert "offline memory plan is cut off" in panel.hint
