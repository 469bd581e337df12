import pytest

from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import atomic_writer, read_bytes, read_text
from ruyi.engine.support.names import file_safe, short_labels


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("停车\nstop", e) for e in ("utf-8", "utf-8-sig", "utf-16", "utf-32", "gbk")]
    + [("café\nGröße", "cp1252"), ("stop\nyield", "utf-16-le"), ("stop 一\nyield ahead", "utf-16-le")],
)
def test_text_reads_the_same_in_any_encoding(tmp_path, text, encoding):
    (tmp_path / "a.txt").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert read_text(tmp_path / "a.txt") == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("человек\nвелосипед\nавтомобиль", "cp1251"),
        ("Кошка\nСобака", "cp1251"),
        ("ねこ\nいぬ\nバス", "shift_jis"),
        ("自転車\n信号機", "shift_jis"),
    ],
)
def test_names_in_another_code_page_are_read(tmp_path, text, encoding):
    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a.txt") == text


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (b"version https://git-lfs.github.com/spec/v1\n", "LFS"), (b"\n<!DOCTYPE html>", "web page")],
)
def test_failed_downloads_are_recognised(tmp_path, content, cause):
    (tmp_path / "model.tflite").write_bytes(content)
    with pytest.raises(RuyiError, match=rf"model\.tflite.*{cause}"):
        read_bytes(tmp_path / "model.tflite")


def test_a_full_disk_leaves_the_old_file_and_no_draft(tmp_path):
    (tmp_path / "out").write_bytes(b"old")
    with pytest.raises(RuyiError, match="No space"), atomic_writer(tmp_path / "out") as stream:
        stream.write(b"half of the new")
        raise OSError(28, "No space left on device")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_labels_keep_what_tells_names_apart():
    names = ["model/block1/conv/Relu6;model/block1/conv/BiasAdd", "model/block2/conv/Relu6;x", "head", "head"]
    assert short_labels(names) == ["block1/conv", "block2/conv", "head #2", "head #3"]


def test_file_names_stay_in_their_folder():
    assert [file_safe(name) for name in ("../../a", "C:\\b", "nul", "..")] == ["_.._a", "C__b", "_nul", "_"]
