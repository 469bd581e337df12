import numpy as np
import pytest
from PySide6.QtTest import QTest

from ruyi.engine.mapper.job import LayerOverride
from ruyi.engine.project.toml_file import read_project
from ruyi.engine.views.state import Focus
from tests.helpers.debugging import command
from tests.helpers.window import cell_texts, drop, settle, small_input, small_model

PROJECT = """version = 1
[models]
reference = "net.tflite"  # a comment that must stay
[inputs]
samples = "input.npy"
[mapper]
calibration = "input.npy"
"""


@pytest.fixture
def project(window, tmp_path):
    """Three convolutions, mapped, with the second selected."""
    small_model(tmp_path / "net.tflite")
    small_input(tmp_path / "input.npy", count=12)
    (tmp_path / "ruyi.toml").write_text(PROJECT, encoding="utf-8")
    drop(window, tmp_path)
    window.bench.store.select(1)
    return tmp_path


def show(window, name):
    panel = window.bench.show_panel(name)
    settle(window)
    return panel


def output_sqnr(window):
    return window.bench.state.outcome.outputs[0].cumulative.sqnr_db


def test_a_range_is_tried_undone_and_kept(window, project):
    panel, bench = show(window, "whatif"), window.bench
    healthy, built = output_sqnr(window), bench.state.model.path.read_bytes()
    assert not panel.apply.isEnabled()
    for box, text in ((panel.low, "1"), (panel.high, "0.5")):
        box.clear()
        QTest.keyClicks(box, text)
    assert not panel.apply.isEnabled() and "the lower first" in panel.note.text()
    panel.low.clear()
    QTest.keyClicks(panel.low, "-0.5")
    panel.apply.click()
    settle(window)
    assert output_sqnr(window) < healthy - 20 and bench.state.layer.name == "second"
    assert cell_texts(panel.table, 1)[1] == "range -0.5 to 0.5" and cell_texts(panel.table, 2)[1] == "2"
    assert [row.sqnr_db for row in panel.table.rows] == pytest.approx([healthy, output_sqnr(window)], abs=0.01)

    command(window, "whatif.undo")
    assert output_sqnr(window) == healthy and len(panel.table.rows) == 1
    assert bench.state.model.path.read_bytes() == built and read_project(project).text == PROJECT

    command(window, "whatif.int16")
    tried = bench.state.outcome.shown.outputs[0].array
    command(window, "whatif.keep")
    assert read_project(project).map_options.overrides == {"second": LayerOverride("int16")}
    assert "a comment that must stay" in read_project(project).text
    np.testing.assert_array_equal(bench.state.outcome.shown.outputs[0].array, tried)
    assert bench.state.outcome.shown["second"].array.dtype == np.int16
    assert not bench.actions["whatif.undo"].isEnabled()


def test_the_references_blob_takes_away_earlier_error(window, project):
    panel, bench = show(window, "whatif"), window.bench
    bench.store.select(0)
    panel.high.clear()
    QTest.keyClicks(panel.high, "0.1")
    panel.apply.click()
    settle(window)
    broken = output_sqnr(window)
    bench.store.select(1)
    command(window, "whatif.substitute")
    assert output_sqnr(window) > broken + 20 and panel.table.rows[-1].gain > 20
    command(window, "whatif.undo")
    assert output_sqnr(window) == broken and len(panel.table.rows) == 2
    panel.all_samples.click()
    settle(window)
    overall = bench.state.session.compare_all().layers[-1].cumulative.sqnr_db
    assert panel.table.rows[-1].sqnr_db == pytest.approx(overall, abs=0.01)


def test_a_clicked_value_shows_its_arithmetic(window, project):
    panel, bench = show(window, "arithmetic"), window.bench
    assert "Click a value" in panel.hint
    tensor = bench.state.tensor
    bench.store.update(focus=Focus(tensor, 5, (5, 2, 3)))
    settle(window)
    stored = bench.state.outcome.shown[tensor].array[0, 2, 3, 5]
    assert not panel.hint and panel.title.text().startswith(f"second[0, 2, 3, 5] = {stored},")
    steps = dict(zip(cell_texts(panel.steps, 0), cell_texts(panel.steps, 1), strict=True))
    assert steps["clamped"] == str(stored) and int(steps["sum"]) == sum(map(int, cell_texts(panel.products, 3)))
    assert cell_texts(panel.products, 0)[-1] == "[0, 2, 3, 7]"
    bench.controller.seek(1)
    bench.store.select_tensor(Focus(tensor, 5, (5, 2, 3)))
    assert "not run yet" in panel.hint


def test_tune_reports_each_step_and_shows_its_model(window, project):
    panel, bench = show(window, "tuning"), window.bench
    panel.share.setValue(100)
    panel.target.setValue(99)
    before = output_sqnr(window)
    command(window, "build.tune")
    assert cell_texts(panel.table, 0)[-1] == "16-bit layers" and cell_texts(panel.table, 1)[-1] == "kept"
    assert output_sqnr(window) > before + 3 and bench.state.model.path.name in panel.summary.text()
    assert read_project(project).candidate == bench.state.model.path and not panel.choose.isEnabled()
    wide = output_sqnr(window)
    panel.points.selectRow(0)
    panel.choose.click()
    settle(window)
    assert bench.state.tuning.tuned.share_16bit == 0 and output_sqnr(window) < wide - 1
    panel.commands.save_as(project / "调好.tflite")
    settle(window)
    assert [one.name for one in bench.state.candidates] == ["Tuned", "Tuned 2"]
    assert (project / "调好.tflite").read_bytes() == bench.state.model.path.read_bytes()
