from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt

from ruyi.engine.formats.load import load_model
from ruyi.engine.formats.tflite import write_tflite
from ruyi.widgets.panels.diagnosis.commands import DiagnosisCommands
from tests.helpers.commands import copy_sample, ruyi
from tests.helpers.onnx_models import offset_pair
from tests.helpers.tiny import noise_for, two_branch_net
from tests.helpers.window import cell_texts, click_row, drop, press, settle


@pytest.fixture
def overflowed(window, tmp_path):
    """The window on a pair whose candidate has a bias at the int32 limit in `head`."""
    files = [tmp_path / name for name in ("float.tflite", "int8.tflite", "x.npy")]
    write_tflite(two_branch_net(), files[0])
    np.save(files[2], noise_for(two_branch_net(), count=12))
    ruyi("map", files[0], "--calibration", files[2], "-o", files[1])
    model = load_model(files[1])
    tensors, bias = list(model.graph.tensors), model.graph.nodes[-1].inputs[2]
    codes = tensors[bias].data.copy()
    codes[1] = -(2**31)
    tensors[bias] = replace(tensors[bias], data=codes)
    write_tflite(model.with_graph(replace(model.graph, tensors=tuple(tensors))), files[1])
    drop(window, *files)
    return window


def test_a_fault_in_the_file_is_found_on_opening_then_confirmed_and_fixed(overflowed, tmp_path):
    window, before = overflowed, (tmp_path / "int8.tflite").read_bytes()
    panel = window.panel("findings")
    assert cell_texts(panel.table, 0) == ["bias-overflow: head"] and not panel.bench.state.diagnosis
    press(window, "Ctrl+D")
    assert "Confirmed." in panel.details.toPlainText()
    assert panel.picture.grab().toImage().width() > 100
    panel.fix.click()
    settle(window)
    state = window.bench.state
    assert (state.model.name, state.comparison.first_departure) == ("int8_fixed.tflite", None)
    assert panel.bench.state.diagnosis and all(finding.severity == "note" for finding in panel.table.rows)
    assert (tmp_path / "int8.tflite").read_bytes() == before


def test_layers_are_ranked_by_effect_and_select_everywhere(overflowed):
    press(overflowed, "Ctrl+D")
    panel = overflowed.panel("findings")
    panel.show_effects.click()
    names = cell_texts(panel.effects, 0)
    click_row(panel.effects, names.index("left"))
    assert (names[0], overflowed.bench.state.layer.name) == ("head", "left")
    panel.show_causes.click()
    click_row(panel.table, 0)
    assert overflowed.bench.state.layer.name == "head"


def test_the_report_is_saved_from_the_window(overflowed, tmp_path):
    overflowed.bench.service(DiagnosisCommands).save_report(tmp_path / "report.html")
    settle(overflowed)
    assert "bias-overflow at head" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_comparison_ranks_by_effect_after_a_diagnosis(overflowed):
    table = overflowed.panel("comparison").table
    titles = [table.model().headerData(place, Qt.Orientation.Horizontal) for place in range(6)]
    assert set(cell_texts(table, titles.index("Effect"))) == {""}
    press(overflowed, "Ctrl+D")
    table.sortByColumn(titles.index("Effect"), Qt.SortOrder.AscendingOrder)
    assert table.rows[0].label == "head" and float(cell_texts(table, titles.index("Effect"))[0]) < 20


def test_a_model_opened_alone_shows_its_fault_at_once(overflowed, make_window, tmp_path):
    window = make_window()
    drop(window, tmp_path / "int8.tflite")
    panel = window.panel("findings")
    assert panel.isVisible() and cell_texts(panel.table, 0) == ["bias-overflow: head"]
    assert not panel.fix.isEnabled()


def test_the_tutorial_in_the_window(window, tmp_path):
    copy_sample("signs", tmp_path)
    project = copy_sample("signs-broken", tmp_path)
    drop(window, project)

    def boxes():
        session = window.bench.state.session
        run = session.run(0)
        return len(session.detections(session.candidate, run.candidate, run.stimulus))

    assert boxes() == 0
    overview, panel = window.panel("overview"), window.panel("findings")
    settle(window)
    assert [place.label for place in overview.places.rows] == ["stem", "block3/depthwise", "block3/project"]
    overview.step.click()
    window.bench.actions["evaluation.run"].trigger()
    settle(window)
    scores = [result.precision.mean.ap for result in window.bench.state.evaluation.results]
    window.bench.projects.close()
    drop(window, project)  # What follows is of the stored results.
    assert [result.precision.mean.ap for result in window.bench.state.evaluation.results] == scores
    window.panel("overview"), window.panel("findings")
    assert sorted(place.label for place in overview.places.rows) == [
        "calibration-range: block3/depthwise",
        "channel-order: stem",
    ]
    overview.step.click()
    settle(window)
    assert (cell_texts(overview.table, 2), overview.step.text()) == (["Broken", "Sound"], "Export…")
    assert (boxes(), panel.empty.text()) == (3, "No fault found.")
    assert window.bench.state.model.path == project / "candidates" / "signs_broken_fixed.tflite"


def test_a_loss_that_the_mean_hides_is_diagnosed_and_not_given_more_samples(window, tmp_path):
    drop(window, *offset_pair(tmp_path))
    overview = window.panel("overview")
    settle(window)
    assert overview.headline.text().startswith("Inconclusive") and overview.step.text() == "Diagnose"
