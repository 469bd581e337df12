"""Text files, marks and form fields, without a window."""

import codecs
import random
from pathlib import Path

import pytest

from ruyi.engine.console.backlog import place_in
from ruyi.engine.editor import languages
from ruyi.engine.editor.cfg_fields import fields_of, with_field, without_field
from ruyi.engine.editor.checking import check_text
from ruyi.engine.editor.edits import applied, difference
from ruyi.engine.editor.marks import toggle_mark
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.text_file import open_text_file
from tests.helpers.corpus import ROOT

DIGITS = ROOT / "projects" / "digits"


def test_any_text_is_written_back_byte_for_byte(tmp_path):
    draw, path = random.Random(0), tmp_path / "a.txt"
    pieces = ["a", " ", "数字", "\n", "\r\n", "\r", "\t", "\u3000", "é", "\u2029", "\xa0", "😀"]
    forms = [(b"", "utf-8"), (b"", "gb18030"), (b"", "cp1252"), (codecs.BOM_UTF16_BE, "utf-16-be")]
    for _ in range(200):
        mark, encoding = draw.choice(forms)
        data = mark + "".join(draw.choices(pieces, k=draw.randrange(20))).encode(encoding, "ignore")
        path.write_bytes(data)
        file = open_text_file(path)
        path.unlink()
        file.saved(file.text)
        assert path.read_bytes() == data


def test_mixed_line_ends_stay_with_their_lines(tmp_path):
    (path := tmp_path / "a.txt").write_bytes(b"a\r\nb\nc\r\nd\r\n")
    open_text_file(path).saved("new\na\nb\nc!\nd\n")
    assert path.read_bytes() == b"new\r\na\r\nb\nc!\r\nd\r\n"


def test_saving_the_same_text_leaves_the_file_alone(tmp_path):
    (path := tmp_path / "a.txt").write_bytes(b"a\n")
    before = path.stat()
    open_text_file(path).saved("a\n")
    assert (path.stat().st_ino, path.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


@pytest.mark.parametrize("mark", ["_hp", "_cpu", "_report"])
def test_a_mark_set_twice_restores_the_text(mark):
    text = (DIGITS / "digits.prototxt").read_text("utf-8").replace('"conv1"', "'conv1' # \"conv1\"")
    for name in ("conv1", "relu2", "pool2_cpu", "fc", "prob"):
        marked = applied(text, toggle_mark(text, [name], mark)[0])
        assert marked != text
        assert marked.count('# "conv1"') == text.count('# "conv1"')
        assert not [
            problem for problem in check_text(marked, Path("a.prototxt")).problems if problem.severity == "error"
        ]
        assert applied(marked, toggle_mark(marked, [name], mark)[0]) == text


def test_an_input_cannot_be_reported():
    with pytest.raises(RuyiError, match="'data' is an input"):
        toggle_mark((DIGITS / "digits.prototxt").read_text("utf-8"), ["data"], "_report")


def test_a_field_of_one_input_leaves_the_other_alone():
    text = with_field("[image_list] a.txt\n[image_list] b.txt\n[norm_type] 3 # both\n", "norm_type", 1, "0")
    assert [setting.value for setting in fields_of(text)["norm_type"]] == ["3", "0"]
    assert without_field("[batch_num] 4 # why\n", "batch_num") == "# why\n"


@pytest.mark.parametrize("name", ["digits.prototxt", "digits.cfg", "ruyi.toml", "simulate.py"])
def test_half_typed_text_gives_problems_and_never_an_exception(name):
    draw, text, faulty = random.Random(1), (DIGITS / name).read_text("utf-8"), 0
    assert not check_text(text, DIGITS / name).problems
    for _ in range(150):
        at = draw.randrange(len(text))
        typed = draw.choice(["", *"{}[]\"':=#\\\n-.0", "999999999999", "-1", "名", "\0"])
        changed = text[:at] + typed + text[at + draw.choice([0, 1, 4, len(text)]) :]
        faulty += bool(check_text(changed, DIGITS / name).problems)
        assert applied(text, difference(text, changed)) == changed
        for line in changed.split("\n")[:: 1 + len(text) // 1000]:
            assert all(token.end <= len(line) for token in languages.language_of(Path(name)).tokens(line)[0])
    assert faulty > 30


def test_places_in_output():
    lines = {
        r'  File "C:\my net\run.py", line 12, in main': (r"C:\my net\run.py", 12),
        "/home/我/twice.c:5: 'x' undeclared": ("/home/我/twice.c", 5),
        "RuyiError: digits.cfg:17: [norm_type] cannot be '9'": ("digits.cfg", 17),
    }
    assert {line: place_in(line)[2:] for line in lines} == lines
