import pytest

from tests.engine.formats.test_data_sets import LAYOUTS, lay_out
from tests.helpers.window import drop, settle, small_model


@pytest.mark.parametrize("dropped", ["", "pets.yml"])
def test_a_dropped_data_set_gives_the_samples_the_truth_and_the_calibration(window, tmp_path, dropped):
    source = lay_out(tmp_path / "pets", LAYOUTS["ultralytics"]) / dropped
    drop(window, small_model(tmp_path / "float.tflite"))
    drop(window, source)
    settle(window)
    state = window.bench.state
    assert [sample.name for sample in state.samples.samples] == ["b.png"]
    assert [sample.name for sample in state.session.calibration.samples] == ["a.png"]
    assert (state.session.project.truth, state.session.candidate is not None) == (source, True)
    assert any("'val' split" in problem.message for problem in state.problems["session"])
