"""Nothing typed is lost: not to a kill, another window, a full disk or a hasty click."""

import errno
import os
import shutil
import subprocess
import sys

import pytest
from PySide6.QtWidgets import QFileDialog, QMessageBox

from ruyi.engine.editor.drafts import drafts_root
from ruyi.widgets.panels.editor.open_files import OpenFiles
from tests.helpers.corpus import ROOT
from tests.helpers.editor import choose, copy_digits, edit, keys, until, will_answer, write
from tests.helpers.window import drop

_Button = QMessageBox.StandardButton
_TYPIST = """
import pathlib, sys, platformdirs
from PySide6.QtWidgets import QApplication
platformdirs.user_state_path = lambda *_, **__: pathlib.Path(sys.argv[2])
from ruyi.widgets.shell.main_window import MainWindow
from tests.helpers.editor import edit, write
application, window = QApplication([]), MainWindow()
window.show()
window.start()
edit(window, pathlib.Path(sys.argv[1]))
write("# 未保存\\n")
application.exec()
"""


@pytest.fixture
def notes(tmp_path):
    (path := tmp_path / "notes.cfg").write_bytes(b"old\r\n")
    return path


def drafts():
    return list(drafts_root().glob("*/*.json"))


def test_open_tabs_come_back_in_a_moved_project(make_window, tmp_path):
    drop(first := make_window(), digits := copy_digits(tmp_path))
    edit(first, digits / "digits.cfg").document.go_to(12)
    edit(first, digits / "simulate.py")
    edit(first, digits / "labels.txt")
    keys("Ctrl+W", "Ctrl+Tab")
    assert first.close()
    drop(second := make_window(), moved := digits.rename(tmp_path / "moved"))
    assert "editor" in second.docking.panels_in_view()
    panel = second.panel("editor")
    assert [panel.tabs.tabText(index) for index in range(panel.tabs.count())] == ["digits.cfg", "simulate.py"]
    assert (panel.page.document.path, panel.page.view.textCursor().blockNumber() + 1) == (moved / "digits.cfg", 12)


def test_unsaved_text_survives_a_kill(make_window, notes):
    command = [sys.executable, "-X", "utf8", "-c", _TYPIST, notes, drafts_root().parent]
    with subprocess.Popen(command, cwd=ROOT) as typist:
        try:
            until(lambda: drafts() or typist.poll() is not None)
            beside = make_window()
            assert not beside.bench.service(OpenFiles).documents  # The text is still the living window's.
        finally:
            typist.kill()
    window = make_window()
    until(lambda: window.bench.service(OpenFiles).documents)
    page = window.panel("editor").page
    assert (page.document.text, notes.read_bytes()) == ("# 未保存\nold\n", b"old\r\n")
    choose(page, "Save")
    assert notes.read_bytes() == "# 未保存\r\nold\r\n".encode()
    until(lambda: not drafts())


def test_recovered_text_does_not_overwrite_a_newer_file(make_window, notes):
    edit(first := make_window(), notes)
    write("mine ")
    first.shut_down()
    notes.write_bytes(b"theirs\n")
    second = make_window()
    until(lambda: second.bench.service(OpenFiles).documents)
    page = edit(second, notes)
    keys("Ctrl+S")
    assert (page.document.text, notes.read_bytes()) == ("mine old\n", b"theirs\n")
    assert "changed on disk" in page.notice.label.text()


def test_stored_drafts_are_read_and_a_newer_one_is_left_alone(make_window, notes, monkeypatch):
    monkeypatch.chdir(notes.parent)
    (folder := drafts_root() / "gone").mkdir(parents=True)
    shutil.copy(ROOT / "tests" / "fixtures" / "draft_v1.json", folder)
    (newer := folder / "newer.json").write_text('{"version": 99}', "utf-8")
    window = make_window()
    until(lambda: window.bench.service(OpenFiles).documents)
    assert window.panel("editor").page.document.text == "[batch_num] 4\n"
    assert "newer Ruyi" in window.statusBar().currentMessage()
    assert newer.read_text("utf-8") == '{"version": 99}'


def test_two_windows_do_not_overwrite_each_other_silently(make_window, notes):
    one, other = make_window(), make_window()
    first = edit(one, notes)
    write("one ")
    second = edit(other, notes)
    write("other ")
    keys("Ctrl+S")
    edit(one, notes)
    keys("Ctrl+S")
    assert (first.document.text, notes.read_bytes()) == ("one old\n", b"other old\r\n")
    choose(first, "Overwrite")
    assert notes.read_bytes() == b"one old\r\n"
    until(lambda: second.document.text == "one old\n")  # It has nothing unsaved, so it follows.
    second.undo()
    assert second.document.text == "other old\n"


@pytest.mark.parametrize(("step", "code"), [("os.fsync", errno.ENOSPC), ("pathlib.Path.replace", errno.EACCES)])
def test_a_failed_save_loses_nothing(window, notes, monkeypatch, step, code):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    page = edit(window, notes)
    write("new ")
    with monkeypatch.context() as patch:
        patch.setattr(step, refuse)
        will_answer(window, _Button.Save)
        assert not window.close()
    assert os.strerror(code) in page.notice.label.text()
    assert (page.document.text, page.document.modified) == ("new old\n", True)
    assert {file.name: file.read_bytes() for file in notes.parent.glob("*notes*")} == {"notes.cfg": b"old\r\n"}
    choose(page, "Try Again")
    assert notes.read_bytes() == b"new old\r\n"


def test_a_read_only_file_is_saved_elsewhere(window, notes, monkeypatch):
    copy = notes.with_name("copy.cfg")
    monkeypatch.setattr(os, "access", lambda path, _: path != notes)  # Root may write anything.
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, **__: (str(copy), ""))
    page = edit(window, notes)
    write("new ")
    keys("Ctrl+S")
    assert "read-only" in page.notice.label.text()
    choose(page, "Save As…")
    assert (notes.read_bytes(), copy.read_bytes()) == (b"old\r\n", b"new old\r\n")


def test_closing_asks_and_discarded_text_stays_gone(window, notes):
    page = edit(window, notes)
    write("new ")
    until(drafts)
    will_answer(window, _Button.Cancel)
    keys("Ctrl+W")
    assert window.bench.service(OpenFiles).documents == [page.document]
    will_answer(window, _Button.Discard)
    assert window.close()
    assert (notes.read_bytes(), drafts()) == (b"old\r\n", [])


def test_a_deleted_file_can_be_saved_again(window, notes):
    page = edit(window, notes)
    notes.unlink()
    until(page.notice.isVisible)
    choose(page, "Save")
    assert notes.read_bytes() == b"old\r\n"
