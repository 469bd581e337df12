import pytest

from ruyi.engine.formats.inputs.listing import files_listed, locate
from ruyi.engine.project.toml_file import read_project
from ruyi.engine.support.encoding import CHOSEN
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_text


@pytest.fixture(autouse=True)
def nothing_chosen(monkeypatch):
    monkeypatch.setattr(CHOSEN, "flag", None)
    monkeypatch.setattr(CHOSEN, "project", None)


def saved(path, text, encoding):
    path.write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize("folder", ["图片", "校准", "烟雾", "ͼƬ"])
def test_which_file_exists_settles_a_path_that_reads_two_ways(tmp_path, folder):
    encoding = "utf-8" if folder == "ͼƬ" else "gbk"  # The same bytes as the first.
    (tmp_path / folder).mkdir()
    (picture := tmp_path / folder / "a.png").touch()
    listing = saved(tmp_path / "list.txt", f"{folder}\\a.png 3\r\n", encoding)
    assert files_listed(listing) == [picture]
    assert locate(read_text(listing).split()[0], listing) == picture
    project = saved(tmp_path / "ruyi.toml", f'[models]\nreference = "{folder}/a.png"\n', encoding)
    assert read_project(project).reference == picture


def test_an_error_about_a_name_says_which_encoding_was_taken(tmp_path):
    with pytest.raises(RuyiError, match=r"手写数字/a\.png.*read as GB18030"):
        files_listed(saved(tmp_path / "list.txt", "手写数字/a.png\n", "gbk"))


def test_a_chosen_encoding_beats_detection_but_not_a_byte_order_mark(tmp_path):
    CHOSEN.project = "big5"
    for encoding in ("big5", "utf-8-sig", "utf-16"):
        assert read_text(saved(tmp_path / "a.txt", "汽車\n行人", encoding)) == "汽車\n行人"
    assert read_text(saved(tmp_path / "a.toml", "汽車", "utf-8"), own=True) == "汽車"
    CHOSEN.flag = "utf-8"
    with pytest.raises(RuyiError, match=r"a\.txt: this is not UTF-8 text"):
        read_text(saved(tmp_path / "a.txt", "汽車", "big5"))


def test_a_name_far_into_a_long_file_counts(tmp_path):
    text = "images/0001.jpg 3\n" * 30_000 + "手写数字/停车标志.jpg 4\n"
    assert read_text(saved(tmp_path / "a.txt", text, "gbk")) == text


@pytest.mark.parametrize("name", ["klingon", "hex", "a\\u0000"])
def test_an_unknown_encoding_is_refused(tmp_path, name):
    with pytest.raises(RuyiError, match=r"ruyi\.toml: there is no encoding"):
        read_project(saved(tmp_path / "ruyi.toml", f'encoding = "{name}"\nmodels.reference = "a.onnx"', "utf-8"))


@pytest.mark.parametrize(("text", "encoding"), [("# 瑕疵\n", "gbk"), ("# the \u2018x\u2019 axis\n", "cp1252")])
def test_a_last_word_that_looks_cut_off_in_another_encoding(tmp_path, text, encoding):
    assert read_text(saved(tmp_path / "ruyi.toml", text, encoding), own=True) == text
