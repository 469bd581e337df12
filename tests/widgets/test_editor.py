"""Editing text: encodings, find and replace, typing aids, colours, problems and the form."""

import codecs

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from tests.helpers.editor import answer, checked, choose, copy_digits, edit, keys, question, select, write
from tests.helpers.window import cell_texts, click_row, drop


def opened(window, path, text):
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return edit(window, path)


def test_files_keep_their_encoding_and_line_ends(window, tmp_path):
    forms = [
        (b"", "gbk", "\r\n", "GBK · CRLF"),
        (codecs.BOM_UTF8, "utf-8", "\r\n", "UTF-8 BOM · CRLF"),
        (codecs.BOM_UTF16_LE, "utf-16-le", "\r\n", "UTF-16-LE BOM · CRLF"),
        (codecs.BOM_UTF16_BE, "utf-16-be", "\n", "UTF-16-BE BOM · LF"),
        (b"", "utf-8", "\r", "UTF-8 · CR"),
    ]
    for index, (mark, encoding, end, shown) in enumerate(forms):
        text, path = "# 手写数字的配置\n[batch_num] 1\n", tmp_path / f"配置{index}.cfg"
        page = opened(window, path, mark + text.replace("\n", end).encode(encoding))
        assert (page.view.toPlainText(), window.panel("editor").footer.encoding.text()) == (text, shown)
        keys("Ctrl+End")
        write("# 量化\n")
        keys("Ctrl+S")
        assert path.read_bytes() == mark + (text + "# 量化\n").replace("\n", end).encode(encoding)


def test_a_character_outside_the_encoding_is_refused_until_utf8_is_chosen(window, tmp_path):
    before = "# 手写数字\n".encode("gbk")
    page = opened(window, path := tmp_path / "a.cfg", before)
    write("# 😀\n")
    keys("Ctrl+S")
    assert "GBK cannot hold" in page.notice.label.text()
    assert path.read_bytes() == before
    choose(page, "Save as UTF-8")
    assert path.read_bytes() == "# 😀\n# 手写数字\n".encode()


def test_the_encoding_and_line_ends_can_be_chosen(window, tmp_path):
    page = opened(window, path := tmp_path / "a.txt", "數字辨識\n".encode("big5"))

    def pick(group, title):
        window.panel("editor").footer.encoding.click()
        menu = QApplication.activePopupWidget()
        inner = next(each for each in menu.findChildren(QMenu) if each.title() == group)
        next(action for action in inner.actions() if action.text() == title).trigger()
        menu.close()

    pick("Read Again As", "UTF-8")
    assert "not UTF-8 text" in page.notice.label.text()
    pick("Read Again As", "Big5")
    assert page.view.toPlainText() == "數字辨識\n"
    pick("Save With", "CRLF Line Ends")
    pick("Save With", "UTF-8")
    assert path.read_bytes() == "數字辨識\r\n".encode()


def test_find_replace_and_undo(window, tmp_path):
    text = "😀 conv1 Conv2 conv10\nconv1\n"
    page = opened(window, tmp_path / "a.txt", text)
    bar = page.find_bar
    keys("Ctrl+F")
    write("conv\n")
    assert (bar.count.text(), page.view.textCursor().selectedText()) == ("2 of 4", "Conv")
    keys("Shift+F3", "Shift+F3")
    assert bar.count.text() == "4 of 4"
    bar.regex.click()
    write("(")
    assert "not a regular expression" in bar.count.text()
    write(r"\d)")
    bar.whole_words.click()
    bar.replacement.setText(r"c\1_hp")
    bar.replace_one.click()
    assert page.document.text == "😀 conv1 Conv2 conv10\nc1_hp\n"
    bar.replace_all.click()
    assert (page.document.text, bar.count.text()) == ("😀 c1_hp c2_hp conv10\nc1_hp\n", "2 replaced")
    keys("Esc", "Ctrl+Z", "Ctrl+Z")
    assert bar.isHidden()
    assert (page.document.text, page.document.modified) == (text, False)


def test_an_expression_that_backtracks_without_end_does_not_freeze_the_window(window, tmp_path):
    bar = opened(window, tmp_path / "a.txt", "a" * 60 + "!b").find_bar
    keys("Ctrl+H")
    bar.regex.click()
    write("(a+)+b")
    assert "too long" in bar.count.text()


def test_typing_indents_comments_and_undoes_in_runs(window, tmp_path):
    page = opened(window, tmp_path / "a.prototxt", "")
    for character in "layer":
        write(character)
        page.view.grab()
    keys("Ctrl+Z")
    assert page.document.text == ""
    write('layer {\nname: "a"\n}')
    assert page.document.text == 'layer {\n  name: "a"\n}'
    keys("Ctrl+A", "Ctrl+/")
    assert page.document.text == '# layer {\n#   name: "a"\n# }'
    keys("Ctrl+/", "Ctrl+A", "Tab")
    assert page.document.text == '  layer {\n    name: "a"\n  }'


def test_each_language_is_coloured_and_that_is_no_edit(window, tmp_path):
    lines = {
        "a.prototxt": ('layer { name: "a" } # b', ["layer", "name", '"a"', "# b"]),
        "a.cfg": ("[batch_num] 1 # b", ["[batch_num]", "1", "# b"]),
        "a.toml": ("mean = 0.5 # b", ["mean", "0.5", "# b"]),
        "a.py": ("def f(): return '#'", ["def", "f", "return", "'#'"]),
        "a.c": ("/* a\nb */ int x = 1;", ["b */", "int", "1"]),
    }
    for name, (text, tokens) in lines.items():
        page = opened(window, tmp_path / name, text)
        page.view.grab()
        block = page.document.content.lastBlock()
        assert [block.text()[span.start :][: span.length] for span in block.layout().formats()] == tokens
        assert (page.document.revision, page.document.modified) == (0, False)
    light = block.layout().formats()
    window.bench.store.update(theme="dark")
    page.view.grab()
    dark = block.layout().formats()
    assert dark[1].format.foreground().color().lightness() > light[1].format.foreground().color().lightness()


def test_a_file_that_is_not_text_is_refused(window, tmp_path):
    (path := tmp_path / "a.cfg").write_bytes(bytes(range(256)))
    window.bench.open_file(path)
    assert f"{path}: this is not a text file" in question(window).text()
    answer(window, "OK")


@pytest.fixture
def digits(window, tmp_path):
    drop(window, folder := copy_digits(tmp_path))
    return folder


def test_problems_appear_while_typing_and_lead_to_their_line(window, digits):
    mistakes = [
        ("digits.prototxt", 'bottom: "pool1"', 'bottom: "pool9"', "pool9"),
        ("digits.cfg", "[norm_type] 3", "[norm_type] 9", "cannot be '9'"),
        ("ruyi.toml", '"labels.txt"', '"nothing.txt"', "nothing.txt"),
        ("simulate.py", "import sys", "import sys sys", "syntax"),
    ]
    for name, right, wrong, said in mistakes:
        page = edit(window, digits / name)
        select(page, right)
        line = page.document.line
        write(wrong)
        checked(window)
        assert page.view.hasFocus()
        assert [cursor.blockNumber() + 1 for cursor, _ in page.document.underlines] == [line]
        edit(window, digits / "labels.txt")
        page.document.go_to(1)
        table = window.panel("problems").table
        assert cell_texts(table, 2) == [f"{name}:{line}"]
        assert said in cell_texts(table, 1)[0]
        click_row(table, 0)
        QTest.keyClick(table, Qt.Key.Key_Return)
        assert (window.panel("editor").page, page.document.line) == (page, line)
        window.bench.actions["editor.revert"].trigger()
        checked(window)
        assert not window.bench.state.all_problems
        assert not page.document.underlines


def test_the_form_and_the_text_stay_in_step(window, tmp_path):
    path = copy_digits(tmp_path) / "digits.cfg"
    before = path.read_text("utf-8").replace("[batch_num] 1", "[batch_num] 1  # 一帧")
    page = opened(window, path, before.replace("\n", "\r\n").encode("gbk"))
    window.panel("editor").footer.modes.buttons()[2].click()
    batch, mode = (page.form.rows[name, 0] for name in ("batch_num", "compile_mode"))
    select(page, "[compile_mode] 0")
    write("[compile_mode] 1")
    assert mode.field.currentText() == "1: 16-bit"
    QTest.keyClick(mode.field, Qt.Key.Key_Down)
    batch.field.setFocus()
    keys("Ctrl+A")
    write("999")
    checked(window)
    assert "256" in batch.remark.text()
    keys("Backspace", "Ctrl+S")
    after = before.replace("[compile_mode] 0", "[compile_mode] 2").replace("1  # 一帧", "99  # 一帧")
    assert path.read_bytes() == after.replace("\n", "\r\n").encode("gbk")
    page.view.setFocus()
    keys("Ctrl+Z")
    assert batch.field.text() == "1"
