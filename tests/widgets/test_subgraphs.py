import shutil

import numpy as np

from ruyi.engine.formats.tflite import write_tflite
from ruyi.engine.graph import GraphBuilder, Model
from tests.helpers.corpus import ROOT
from tests.helpers.debugging import command, double_click_layer
from tests.helpers.window import drop, press, settle


def growing_loop(factor):
    """Multiplies by `factor` while the value is below 20, then negates."""

    def graph(name, build):
        builder = GraphBuilder()
        return builder.build([build(builder, builder.input("x", (1, 1)))], name)

    def layer(builder, op, inputs, name, dtype=np.float32, **attrs):
        builder.node(op, inputs, [result := builder.tensor(name, (1, 1), dtype)], **attrs)
        return result

    def main(builder, x):
        grown = layer(builder, "WHILE", [x], "grown", cond_subgraph_index=1, body_subgraph_index=2)
        return layer(builder, "NEG", [grown], "result")

    def test(builder, x):
        return layer(builder, "LESS", [x, builder.constant("limit", np.float32([20]))], "more", bool)

    def body(builder, x):
        size = layer(builder, "ABS", [x], "size")
        return layer(builder, "MUL", [size, builder.constant("factor", np.float32([factor]))], "next")

    return Model((graph("main", main), graph("test", test), graph("body", body)), "tflite")


def open_loops(window, tmp_path, *factors):
    paths = [tmp_path / f"loop{factor}.tflite" for factor in factors]
    for factor, path in zip(factors, paths, strict=True):
        write_tflite(growing_loop(factor), path)
    np.save(tmp_path / "start.npy", np.float32([[1], [50]]))
    drop(window, *paths, tmp_path / "start.npy")


def test_each_turn_of_a_loop_can_be_stepped_through_and_compared(window, tmp_path):
    open_loops(window, tmp_path, 2, 3)
    bench, notices = window.bench, window.panel("graph").notices
    main = bench.state.session
    press(window, "Ctrl+Shift+F5", "Alt+Down")
    assert [layer.op for layer in bench.state.layers] == ["ABS", "MUL"] and bench.state.position == 0
    assert [notices.roles.itemText(row) for row in range(2)] == ["body: 3 calls", "cond: 4 calls"]
    assert any("5 times in the reference and 3" in problem.message for problem in bench.state.all_problems)
    press(window, "F10")
    assert "size" in bench.state.run.candidate and "next" not in bench.state.run.candidate
    press(window, "F5", "Alt+Right", "Alt+Right")
    assert [trace["next"].real.item() for trace in (bench.state.run.reference, bench.state.run.candidate)] == [8, 27]

    notices.roles.setCurrentIndex(1)
    notices.roles.activated.emit(1)
    settle(window)
    assert bench.state.layer.op == "LESS" and len(bench.state.samples) == 4
    press(window, "Alt+Up")
    assert bench.state.session is main and (bench.state.position, bench.state.sample) == (1, 0)
    assert not notices.path.text()


def test_a_body_that_never_ran_can_be_browsed_whichever_panels_are_open(window, tmp_path):
    open_loops(window, tmp_path, 2)
    bench, notices = window.bench, window.panel("graph").notices
    press(window, "Alt+Right")
    double_click_layer(window, 0)
    assert notices.roles.currentText() == "cond: 1 call"
    for role in ("body", "cond"):
        bench.controller.stepper.show_subgraph(role)
        settle(window)
        assert ("did not run" in window.panel("blob").notice.text()) == (role == "body")
        for name in ("memory", "findings", "watches", "diff", "detections", "comparison"):
            window.panel(name)
            settle(window)
    window.panel("graph")
    notices.step_out.click()
    settle(window)
    assert (bench.state.sample, bench.state.failure, bench.state.callers) == (1, None, ())


def test_a_segment_is_stepped_over_into_and_out_of(window, tmp_path):
    ignored = shutil.ignore_patterns("build")
    drop(window, shutil.copytree(ROOT / "projects" / "digits", tmp_path / "digits", ignore=ignored))
    bench = window.bench

    def segments():
        return [card for card in bench.state.diagram.cards if card.group]

    window.panel("graph")
    command(window, "graph.segments")
    first = segments()[0]
    assert first.title == "NNIE 0" and len(first.members) > 2
    assert sum(len(card.members) for card in segments()) == len(bench.state.layers)
    press(window, "Ctrl+Shift+F5", "F10")
    after = bench.state.position
    assert (after or len(bench.state.layers)) == first.members[-1] + 1
    press(window, "F7", "Alt+Down")
    press(window, "F10")
    assert bench.state.position == 1 and first not in segments()
    press(window, "Alt+Up")
    assert bench.state.position == after and first in segments()
