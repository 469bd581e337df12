"""A prototxt and its graph."""

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication

from tests.helpers.editor import checked, choose, click_text, copy_digits, edit, keys, select, write
from tests.helpers.window import click, drop, settle


@pytest.fixture
def prototxt(window, tmp_path):
    """Open as a Chinese user on Windows would have saved it."""
    path = copy_digits(tmp_path) / "digits.prototxt"
    text = path.read_text("utf-8").replace('name: "conv2"', 'name: "conv2"  # 第二层卷积 "conv2"')
    path.write_bytes(text.replace("\n", "\r\n").encode("gbk"))
    drop(window, path.parent)
    return path


def click_layer(window, view, name):
    state = window.bench.state
    index = next(layer.index for layer in state.layers if layer.label == name)
    view.reveal(index)
    click(view, view.from_diagram(view.scene.box(index).center()))


def mark(window, layer, title):
    view = window.panel("graph").view
    click_layer(window, view, layer)
    view.menu_requested.emit(QPoint())
    menu = QApplication.activePopupWidget()
    action = next(action for action in menu.actions() if title in action.text())
    was_marked = action.isChecked()
    menu.close()
    window.activateWindow()
    action.trigger()
    checked(window)
    return was_marked


def test_the_text_and_the_graph_follow_each_other(window, prototxt):
    window.bench.actions["layout.edit"].trigger()
    page = edit(window, prototxt)
    checked(window)
    assert page.graph.isVisible()
    click_layer(window, page.graph, "fc")
    assert page.document.block(page.document.line + 1).text() == '  name: "fc"'
    click_text(page.view, '"bn2"')
    assert window.bench.state.layer.label == "conv2"  # It was folded into that layer.
    line = page.document.line
    window.bench.projects.reload()
    settle(window)
    assert (page.document.line, window.bench.state.layer.label) == (line, "conv2")
    keys("F2")
    assert "graph" in window.docking.panels_in_view()
    keys("F2")
    assert page.view.hasFocus()
    window.panel("editor").footer.graph.click()
    assert not page.graph.isVisible()


def test_marks_edit_only_the_names_and_reach_the_mapper(window, prototxt):
    before = prototxt.read_bytes()

    def sqnr(name):
        return next(row for row in window.bench.state.comparison.layers if row.label.startswith(name)).isolated.sqnr_db

    eight_bit = sqnr("conv2")
    assert not mark(window, "conv2", "_hp")
    choose(window.panel("editor").page, "Set It to 2")
    assert mark(window, "pool2_cpu", "_cpu")
    assert not mark(window, "pool1", "_report")
    assert prototxt.read_bytes() == before
    window.panel("editor").tools["editor.apply"].click()
    checked(window)
    expected = before.replace(b'name: "conv2"', b'name: "conv2_hp"').replace(b'name: "pool2_cpu"', b'name: "pool2"')
    for field in (b"top", b"bottom"):
        expected = expected.replace(field + b': "pool1"', field + b': "pool1_report"')
    assert prototxt.read_bytes() == expected
    assert "[compile_mode] 2\n" in prototxt.with_suffix(".cfg").read_text("utf-8")
    assert not [problem for problem in window.bench.state.all_problems if problem.severity == "error"]
    assert sqnr("conv2") > eight_bit + 10
    assert len(window.bench.state.run.candidate.outputs) == 2
    window.panel("editor").setFocus()
    keys("Ctrl+Z", "Ctrl+Z", "Ctrl+Z", "Ctrl+S")
    assert prototxt.read_bytes() == before


def test_a_text_that_does_not_parse_is_not_marked(window, prototxt):
    page = edit(window, prototxt)
    page.document.set_text(broken := page.document.text + 'layer { name: "')
    mark(window, "conv2", "_cpu")
    assert page.document.text == broken
    assert page.notice.label.text().startswith("Not marked.")


def test_a_project_that_does_not_open_is_mended_in_the_editor(window, tmp_path):
    path = copy_digits(tmp_path) / "digits.prototxt"
    path.write_text(path.read_text("utf-8").replace('name: "fc"', 'name: "fc'), "utf-8")
    drop(window, path.parent)
    page = edit(window, window.bench.state.failure.path)
    select(page, '"fc')
    write('"fc"')
    keys("Ctrl+Shift+R")
    settle(window)
    assert window.bench.state.comparison is not None
