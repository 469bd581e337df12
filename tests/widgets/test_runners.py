"""Choosing a real runtime in the window."""

import numpy as np
import pytest

from ruyi.engine.formats.tflite import write_tflite
from ruyi.engine.graph import GraphBuilder
from tests.helpers.weighted_models import one_op
from tests.helpers.window import drop, settle

pytest.importorskip("ai_edge_litert")


def test_the_status_bar_names_the_runners_and_changes_them(broken_pair):
    button = broken_pair.statusBar().runner
    assert button.text() == "Runner: ruyi"
    button.click()
    offered = {action.text(): action for action in button.choices.actions()[1].menu().actions()}
    assert list(offered) == ["ruyi", "litert", "litert-reference", "tflite-micro"]
    button.choices.close()
    offered["litert"].trigger()
    settle(broken_pair)
    assert button.text() == "Runner: ruyi → litert"
    assert broken_pair.bench.state.comparison.first_departure.label == "second"


def test_the_banner_hands_a_model_that_we_cannot_run_to_a_runtime(window, tmp_path):
    builder = GraphBuilder()
    write_tflite(one_op(builder, "MATRIX_DIAG", [builder.input("x", (1, 3))], (1, 3, 3), "f4"), tmp_path / "a.tflite")
    np.save(tmp_path / "x.npy", np.array([[1, 2, 3]], np.float32))
    drop(window, tmp_path / "a.tflite", tmp_path / "x.npy")
    assert window.banner.button.text() == "Run in litert"
    window.banner.button.click()
    settle(window)
    np.testing.assert_array_equal(window.bench.state.outcome.shown.outputs[0].raw, [np.diag([1, 2, 3])])
    assert window.bench.state.session.candidate is None
