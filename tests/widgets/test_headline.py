"""The window's headline and problems, where the first sample and the unlabelled verdict look fine."""

import shutil

import numpy as np
from PySide6.QtWidgets import QFileDialog

from ruyi.widgets.panels.board.setup import use_dumps
from tests.engine.analysis.diagnosis.test_many_dumps import ROWS, dumped, models, output_of  # noqa: F401
from tests.helpers.onnx_models import node, write_model
from tests.helpers.window import cell_texts, drop, settle


def classifier(path, shift):
    nodes = [node("Add", "x,shift", "logits"), node("Softmax", "logits", "y")]
    return write_model(path, nodes, {"x": [1, 2]}, {"shift": np.float32([shift, 0])})


def test_labels_that_show_a_loss_lead(window, tmp_path):
    leads = np.float32([*[4, -4] * 92, *[-0.001] * 16]) * np.linspace(1, 1.1, 200, dtype=np.float32)
    np.save(tmp_path / "x.npy", np.column_stack([leads, np.zeros_like(leads)]))
    np.save(tmp_path / "y.npy", (leads < 0).astype(int))
    drop(window, classifier(tmp_path / "a.onnx", 0), classifier(tmp_path / "b.onnx", 0.002), tmp_path / "x.npy")
    assert window.banner.tone == "good"
    window.bench.projects.change({("detection", "truth"): tmp_path / "y.npy"})
    window.panel("evaluation").evaluate()
    settle(window)
    assert window.banner.tone == "warning" and "100.0 to 92.0" in window.banner.text
    overview = window.panel("overview")
    settle(window)
    assert cell_texts(overview.table, 2) + cell_texts(overview.table, 3) == ["Degraded", "8.0%"]


def test_samples_that_cannot_be_read_are_listed(window, tmp_path):
    (folder := tmp_path / "samples").mkdir()
    for place in range(12):
        np.save(folder / f"{place:02}.npy", np.float32([[place - 6, 0]]))
    (cut := folder / "07.npy").write_bytes(cut.read_bytes()[:-4])
    drop(window, classifier(tmp_path / "a.onnx", 0), classifier(tmp_path / "b.onnx", 0.002), folder)
    assert cut in [problem.path for problem in window.bench.state.all_problems]


def test_a_boards_dumps_can_be_evaluated(window, models, tmp_path, monkeypatch):  # noqa: F811
    np.save(tmp_path / "x.npy", ROWS)
    board = dumped(tmp_path / "board", models[1], lambda runs: [*map(output_of, runs[::-1])])
    drop(window, *models, tmp_path / "x.npy")
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(board))
    window.panel("evaluation").add_button.menu().actions()[1].trigger()
    settle(window)
    assert [one.verdict.status for one in window.bench.state.evaluation.results[1:]] == ["sound", "broken"]
    assert window.banner.tone == "error" and "(the dumps in board)" in window.banner.text


def test_a_candidate_is_not_listed_as_sound_under_a_board_that_differs(window, models, tmp_path):  # noqa: F811
    np.save(tmp_path / "x.npy", ROWS)
    drop(window, *models, tmp_path / "x.npy")
    overview = window.panel("overview")
    settle(window)
    assert cell_texts(overview.table, 2) == ["Sound"]
    use_dumps(window.bench, dumped(tmp_path / "board", models[1], lambda runs: [*map(output_of, runs[::-1])]))
    settle(window)
    window.bench.show_panel("overview")
    settle(window)
    assert cell_texts(overview.table, 2) == ["Board differs"]


def test_beside_a_lone_model_lost_dumps_are_not_said_to_differ(window, models, tmp_path):  # noqa: F811
    np.save(tmp_path / "x.npy", ROWS)
    board = dumped(tmp_path / "board", models[1], lambda runs: [*map(output_of, runs[::-1])])
    drop(window, models[1], tmp_path / "x.npy")
    use_dumps(window.bench, board)
    settle(window)
    assert window.banner.text.startswith("The board's results differ.")
    shutil.rmtree(board)
    board.mkdir()
    window.bench.projects.reload()
    settle(window)
    assert window.banner.text.startswith("The board's dumps cannot be read.")
    assert len([problem for problem in window.bench.state.all_problems if problem.path == board]) == 1


def test_the_projects_labels_on_other_samples_are_questioned(window, tmp_path):
    rows = np.random.default_rng(0).normal(size=(2, 40, 2)).astype(np.float32)
    np.save(tmp_path / "x.npy", rows[0]), np.save(tmp_path / "field.npy", rows[1])
    np.save(tmp_path / "y.npy", rows[0].argmax(axis=1))
    classifier(tmp_path / "a.onnx", 0), classifier(tmp_path / "b.onnx", 0.002)
    settings = '[models]\nreference = "a.onnx"\ncandidate = "b.onnx"\n[inputs]\nsamples = ["x.npy"]\n'
    (tmp_path / "ruyi.toml").write_text(f'{settings}[detection]\ntruth = "y.npy"\n', "utf-8")
    for name, wanted in (("ruyi.toml", False), ("field.npy", True)):
        drop(window, tmp_path / name)
        window.panel("evaluation").evaluate()
        settle(window)
        assert any("other samples are open" in one.message for one in window.bench.state.all_problems) == wanted
