import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from ruyi.engine.formats.edgetpu import Addresses, link, read_packages
from ruyi.engine.formats.tflite import write_tflite
from ruyi.widgets.panel import PanelSpec
from tests.helpers import edgetpu as made
from tests.helpers.window import cell_texts, click, click_row, drop, settle

_IN = "ruyi.widgets.panels.executable."
SPEC = PanelSpec("executable", "Executable", "centre", _IN + "panel:ExecutablePanel", _IN + "setup:set_up", open=False)
FAR = 8 * 3_000_000 + 6


@pytest.fixture
def show(make_window, tmp_path):
    def opened(*models):
        window = make_window(SPEC)
        paths = [tmp_path / f"net{index}.tflite" for index in range(len(models))]
        for model, path in zip(models, paths, strict=True):
            write_tflite(model, path)
        drop(window, *paths)
        panel = window.panel("executable")
        settle(window)
        return window, panel

    return opened


def test_a_relocation_leads_through_megabytes_to_its_bits_before_and_after(show):
    _, panel = show(made.compiled_model(made.executable(first_bit=FAR, size=4_000_000)))
    linker, view = panel.linker, panel.linker.hex
    view.verticalScrollBar().setValue(0)
    click_row(linker.table, 1)
    click_row(linker.table, 0)
    first, picture = view.cell(FAR // 8), view.viewport().grab().toImage()
    assert view.viewport().rect().contains(first.toRect())
    # The field starts at bit 6, so only the two top bits of its first byte are underlined.
    marked = [
        picture.pixelColor(int(first.left() + first.width() * share), int(first.bottom()) - 2) for share in (0.1, 0.5)
    ]
    assert [color == view.theme.color("accent") for color in marked] == [True, False]
    QTest.keyClicks(next(iter(linker.edits.values())), "0x1FFFFFFFF")
    assert cell_texts(linker.table, 3)[:3] == ["ffffffff", "00000001", "–"]
    (_, before), (_, after) = linker.bits.lines
    assert after == f"11{before[2:8]} 11111111 11111111 11111111 {before[36:38]}111111"
    assert view.data[FAR // 8 + 1] == 0xFF
    linker.show_linked.setChecked(False)
    assert view.data == read_packages(panel.bench.state.model)[0].main.chunks[0].data
    click(view.viewport(), view.cell(FAR // 8 + 7).center())
    assert linker.table.current.field.upper
    QTest.keyClicks(next(iter(linker.edits.values())), "z")
    assert "not a 64-bit address" in linker.title.text() and cell_texts(linker.table, 3)[0] == "–"


def test_the_tree_the_timeline_the_token_and_the_export(show, tmp_path, monkeypatch):
    model = made.compiled_model(made.executable(made.EXECUTION), made.executable(made.CACHING))
    window, panel = show(model)
    assert "200 B cached, 40 B sent" in panel.caching.text()
    panel.tabs.setCurrentIndex(1)
    click(panel.timeline.lanes, panel.timeline.lanes.boxes()[3].center())
    assert str(panel.timeline.table.current[1]) == "output 'y', 24 bytes from 0"
    for token, verdict in ((7, "is shared"), (8, "is not shared")):
        write_tflite(made.compiled_model(made.executable(token=token)), tmp_path / "other.tflite")
        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(tmp_path / "other.tflite"), ""))
        panel.compare.click()
        settle(window)
        assert verdict in panel.token.text()
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "driver"))
    for number, edit in enumerate(panel.linker.edits.values(), 1):
        edit.setText(str(number))
        if number == 3:
            panel.export.click()
            settle(window)
            assert "no address was given for the lower half of output 'y'" in str(window.bench.state.failure)
    panel.export.click()
    settle(window)
    (expected,) = link(read_packages(model)[0].main, Addresses(1, 2, {"x": 3}, {"y": 4}))
    assert (tmp_path / "driver/execution_only.chunk0.linked.bin").read_bytes() == expected
    root = panel.tree.topLevelItem(0)
    panel.tree.setCurrentItem(root.child(root.childCount() - 1).child(1))
    assert panel.linker.hex.data == bytes(range(200)) and len(panel.timeline.table.rows) == 4


@pytest.mark.parametrize("order", [1, -1])
def test_the_graph_shows_where_each_layer_runs_and_leads_to_the_panel(show, order):
    window, panel = show(*(made.compiled_model(), made.twin_model())[::order])
    state, command = window.bench.state, window.bench.actions["executable.open"]
    marks = [mark.text for mark in state.overlays[state.overlay].marks.values()]
    assert marks == ["Edge TPU"] * (len(state.layers) - 1) + ["CPU"]
    assert "cpu-fallback" in {problem.cause for problem in state.all_problems}
    window.panel("graph")
    window.bench.store.select(len(marks) - 1)
    assert not command.isEnabled()
    window.bench.store.select(0)
    command.trigger()
    assert panel.isVisible()


def test_without_a_sound_package_the_panel_says_why(show):
    assert "cut off or damaged" in show(made.compiled_model(options=b"\1\2\3"))[1].hint
    assert "edgetpu_compiler" in show(made.twin_model())[1].hint
