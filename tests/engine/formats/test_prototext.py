import pytest

from ruyi.engine.formats.prototext import parse_prototext, read_prototext
from ruyi.engine.support.errors import RuyiError

TEXT = """# a comment with a { and a "
name: "a#b" 'c'
layer: {
\ttype: POOLING; sizes: [1., 2e-05, -.5f,] flag: True
  inner < id: 0x10 > inner [{ id: 2 }]
  path: "D:\\data\\344\\270\\255\\"x"
}
"""


def test_values():
    root = parse_prototext(TEXT)
    layer = root.message("layer")
    assert root.text("name") == "a#bc"
    assert layer.choice("type", ["RELU", "POOLING"], "RELU") == "POOLING"
    assert layer.numbers("sizes") == [1, 2e-5, -0.5]
    assert [inner.integer("id") for inner in layer.messages("inner")] == [16, 2]
    assert layer.text("path") == 'D:\\data中"x'
    assert [field.name for field in layer.unread()] == ["flag"]
    assert layer.plain()["flag"] is layer.flag("flag") is True
    assert layer.message("absent").integer("size", 3) == 3


def test_spans_allow_editing_in_place():
    (layer,) = parse_prototext(TEXT).find("layer")
    (kind,) = layer.value.find("type")
    assert TEXT[layer.span.start : layer.span.end] == TEXT[TEXT.index("layer:") : -1]
    assert (kind.span.line, kind.span.column, kind.value_span.column) == (4, 2, 8)
    edited = TEXT[: kind.value_span.start] + '"Custom"' + TEXT[kind.value_span.end :]
    assert edited == TEXT.replace("POOLING", '"Custom"')


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
def test_windows_files(tmp_path, encoding):
    path = tmp_path / "net.prototxt"
    path.write_bytes('# 人脸检测模型\r\nname: "网络"\r\n'.encode(encoding))
    (field,) = read_prototext(path).fields
    assert (field.value, field.span.line) == ("网络", 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nlayer {\n b: 2", "line 2: the '{' at column 7 is never closed"),
        ("a: 1\n}", "line 2: expected a field's name at column 1"),
        ('a: "open\nb: 2', "line 1: .*Close the quote"),
        ("a： 1", "plain ASCII"),
        ("a: [1 2]", "expected ',' or ']'"),
        ("a:", "the end of the file"),
        pytest.param("a {" * 100_000, "nested more than 64 deep", id="deep"),
    ],
)
def test_syntax_errors(text, message):
    with pytest.raises(RuyiError, match=message):
        parse_prototext(text)


def test_values_of_the_wrong_kind():
    root = parse_prototext("\nsize: 1.5")
    for getter, wanted in ((root.integer, "whole number"), (root.flag, "true or false"), (root.message, "a block")):
        with pytest.raises(RuyiError, match=f"line 2: 'size' is '1.5'.*{wanted}"):
            getter("size")
    with pytest.raises(RuyiError, match="'other' is missing"):
        root.number("other")
