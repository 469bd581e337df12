import os

import pytest

from ruyi.engine.formats.c_array import c_bytes, c_identifier, read_c_array, tflite_bytes, write_c_array
from ruyi.engine.formats.load import load_model
from ruyi.engine.formats.tflite import serialize_tflite
from ruyi.engine.support.errors import RuyiError
from tests.helpers.micro import compile_and_run, residual

DATA = serialize_tflite(residual())
HEX = c_bytes(DATA)
XXD = f"unsigned char net_tflite[] = {{\n{HEX.rstrip(',')}\n}};\nunsigned int net_tflite_len = {len(DATA)};\n"
ESCAPED = "\n".join('"' + "".join(f"\\x{b:02x}" for b in DATA[at : at + 20]) + '"' for at in range(0, len(DATA), 20))

FORMS = {
    "xxd": XXD,
    "xxd -u": XXD.replace(HEX.rstrip(","), HEX.upper()),
    "examples": f'#include "m.h"\nalignas(16) const unsigned char g[] = {{{HEX.replace(" ", "")}}};',
    "attribute": f"const unsigned char g[] DATA_ALIGN_ATTRIBUTE = {{\n{HEX}}};\nconst int g_len = {len(DATA)};",
    "gcc attribute": f'const uint8_t g[{len(DATA)}] __attribute__((aligned(16), section(".model"))) =\n{{{HEX}}};',
    "no equals sign": f"constexpr uint8_t g[]{{{HEX}}};",
    "decimal": f"const uint8_t g[] = {{{', '.join(f'{byte}u' for byte in DATA)}}};",
    "signed": f"const int8_t g[] = {{{', '.join(str((byte ^ 128) - 128) for byte in DATA)}}};",
    "comments": f"/* g[] = {{ */ // }}\nchar g[] = {{ // 0,\n{HEX.replace(chr(10), ' /* 1, } */' + chr(10))}}};",
    "other arrays": f'const char *url[] = {{"http://a"}}; float mean[2] = {{0.5f, 1}};\nchar g[] = {{{HEX}}};',
    "string": f"const char g[] =\n{ESCAPED};",
}


@pytest.mark.parametrize("form", FORMS)
def test_reads_what_tools_and_people_write(form, tmp_path):
    (path := tmp_path / "net.cc").write_text(FORMS[form], encoding="utf-8")
    assert tflite_bytes(load_model(path)) == DATA


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_reads_what_powershell_redirects(encoding, tmp_path):
    (path := tmp_path / "模型.h").write_text(XXD, encoding=encoding, newline="\r\n")
    assert tflite_bytes(load_model(path)) == DATA


def test_a_header_finds_the_source_that_defines_its_array(tmp_path):
    (header := tmp_path / "model.h").write_text("extern const unsigned char net_tflite[];", encoding="utf-8")
    (tmp_path / "another.cc").write_text(XXD.replace("net_tflite", "other"), encoding="utf-8")
    (tmp_path / "empty.c").touch()
    with pytest.raises(RuyiError, match="only declares net_tflite"):
        read_c_array(header)
    (tmp_path / "weights.cpp").write_text(XXD, encoding="utf-8")
    assert read_c_array(header).path == tmp_path / "weights.cpp"


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("int main() { int a[] = {1, 2}; }", "no array with a TFLite model"),
        (XXD[: len(XXD) // 2], "cut off"),
        (XXD.replace(HEX.splitlines()[3] + "\n", "", 1), f"but the file says it has {len(DATA)}"),
        (XXD.replace(HEX.splitlines()[2], "  0x100,", 1), r"net.cc:4: '0x100' is not a byte"),
        (XXD.replace(HEX.splitlines()[2], "  0x00 0x01,", 1), "'0x00 0x01' is not a byte"),
        (XXD + XXD.replace("net_tflite", "second"), r"2 models \(net_tflite, second\)"),
    ],
    ids=["none", "cut", "lost line", "too large", "no comma", "two"],
)
def test_says_what_is_wrong(text, fault, tmp_path):
    (path := tmp_path / "net.cc").write_text(text, encoding="utf-8")
    with pytest.raises(RuyiError, match=fault):
        read_c_array(path)


def test_a_model_of_several_pieces_reads_back(tmp_path):
    data = DATA + bytes(range(256)) * 200
    assert tflite_bytes(load_model(write_c_array(data, tmp_path / "big.cc", "big")[1])) == data


@pytest.mark.parametrize(("file", "language"), [("m.cc", "c++"), ("m.c", "c"), ("m.h", "c++"), ("m.h", "c")])
def test_the_export_compiles_aligned_and_whole(file, language, tmp_path):
    written = write_c_array(DATA, tmp_path / file, "g_m")
    main = tmp_path / ("main.cc" if language == "c++" else "main.c")
    main.write_text(
        '#include <stdio.h>\n#include "m.h"\n'
        'int main(void) { for (unsigned i = 0; i < g_m_len; i++) printf("%02x", g_m[i]); return (size_t)g_m % 16; }\n',
        encoding="utf-8",
    )
    assert compile_and_run(tmp_path, main, *written[:-1], language=language).decode() == DATA.hex()
    assert tflite_bytes(read_c_array(written[-1])) == DATA


def test_names_become_identifiers_or_are_refused(tmp_path):
    assert [c_identifier(name) for name in ("v1.0-int8", "8bit", "int", "模型")] == [
        "v1_0_int8", "model_8bit", "model_int", "model",
    ]  # fmt: skip
    with pytest.raises(RuyiError, match="Try a_b"):
        write_c_array(DATA, tmp_path / "m.cc", "a; b")
    assert not list(tmp_path.iterdir())


def test_a_file_that_was_only_touched_keeps_its_bytes(tmp_path):
    (path := tmp_path / "net.tflite").write_bytes(data := DATA + b"what Ruyi does not read")
    model = load_model(path)
    os.utime(path, (0, 0))
    assert tflite_bytes(model) == data
