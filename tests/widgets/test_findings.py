from dataclasses import replace

import numpy as np
import pytest

from ruyi.engine.formats.load import load_model
from ruyi.engine.formats.tflite import write_tflite
from tests.helpers.commands import ruyi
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
    assert cell_texts(panel.table, 0) == ["bias-overflow: head"] and not panel.examiner.ran
    press(window, "Ctrl+D")
    assert "Confirmed." in panel.details.toPlainText()
    assert panel.picture.grab().toImage().width() > 100
    panel.fix.click()
    settle(window)
    state = window.bench.state
    assert (state.model.name, state.comparison.first_departure) == ("int8_fixed1.tflite", None)
    assert panel.examiner.ran and all(finding.severity == "note" for finding in panel.table.rows)
    assert (tmp_path / "int8.tflite").read_bytes() == before


def test_layers_are_ranked_by_effect_and_select_everywhere(overflowed):
    press(overflowed, "Ctrl+D")
    panel = overflowed.panel("findings")
    panel.show_effects.click()
    names = cell_texts(panel.effects, 0)
    click_row(panel.effects, names.index("left"))
    assert (names[0], overflowed.bench.state.layer.name) == ("head", "left")


def test_the_report_is_saved_from_the_window(overflowed, tmp_path):
    overflowed.panel("findings").examiner.save_report(tmp_path / "report.html")
    settle(overflowed)
    assert "bias-overflow at head" in (tmp_path / "report.html").read_text(encoding="utf-8")
