"""`ruyi simulate`, and the samples in C."""

import shutil
import sys

import numpy as np
import pytest

from ruyi.engine.simulator.compiler import split_command
from tests.helpers.commands import copy_sample, ruyi

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")


def test_the_digits_program_runs_once_trusted_and_its_own_layer_can_be_compared(tmp_path, capfd):
    digits, record = copy_sample("digits", tmp_path), tmp_path / "record"
    assert "not trusted" in ruyi("simulate", digits).err
    source = digits / "simulate.c"
    source.write_text(source.read_text("utf-8").replace("a > b ? a : b", "WRONG ? a : b"), "utf-8")
    result = ruyi("simulate", digits, "--trust", "--record", record, "-DWRONG=a<b", "--", "{package}", "seven.pgm")
    assert (result.status, capfd.readouterr().err) == (0, "")
    compared = ruyi("compare", digits, "--board", record / "call-0002", "--json").json["board"]
    assert compared["first_departure"] == "pool2_cpu"
    flags = ["--board", record / "call-0002", "--target", "tflite-int8", "--no-effects", "--json"]
    findings = ruyi("diagnose", digits, record / "package-1.rwk", "-i", digits / "test/07_label7.png", *flags).json
    (error,) = [finding for finding in findings["findings"] if finding["severity"] == "error"]
    assert error["layer"] == "pool2_cpu" and "check its code" in error["fix"]


def test_the_detector_finds_the_boxes_that_ruyis_own_decoder_does(tmp_path):
    signs = copy_sample("signs", tmp_path)
    shutil.rmtree(signs / "calibration")
    (signs / "calibration").mkdir()
    for picture in sorted((signs / "test").glob("*.jpg"))[:3]:
        shutil.copy(picture, signs / "calibration")
    assert ruyi("simulate", signs, "--trust").status == 0
    rows = np.loadtxt(signs / "build/results/street_00_detResult.txt", skiprows=1, usecols=(3, 4, 5, 6))
    package = signs / "build" / "signs_hi3516dv300.rwk"
    flags = ["--decoder", "yolo-v5", "--anchors", "16,18,22,24;30,32,42,46", "--score", 0.5, "--json"]
    found = ruyi("detect", package, "-i", signs / "test/street_00.jpg", *flags).json["detections"]
    assert len(found) == 3
    np.testing.assert_allclose(sorted(rows.tolist()), sorted(each["box"] for each in found), atol=2)


@pytest.mark.skipif(not shutil.which("c++"), reason="needs a C++ compiler")
def test_c_and_cpp_link_together_and_the_arguments_and_status_pass_through(tmp_path, capfd):
    (tmp_path / "my headers").mkdir()
    (tmp_path / "my headers" / "status.h").write_text("#define STATUS 7\n", "utf-8")
    (tmp_path / "part.c").write_text('#include "status.h"\nint status(void) { int new = STATUS; return new; }', "utf-8")
    main = 'extern "C" int status(); int main(int n, char **a) { while (*++a) puts(*a); return status(); }'
    (tmp_path / "main.cpp").write_text(f'#include <stdio.h>\n#include "mpi_nnie.h"\n{main}', "utf-8")
    sources = [tmp_path / "main.cpp", tmp_path / "part.c"]
    result = ruyi("simulate", *sources, "-I", tmp_path / "my headers", "-l", "m", "--", "--help", "a b.c", "--", "")
    assert (result.status, capfd.readouterr().out.splitlines()) == (7, ["--help", "a b.c", "--", ""])


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        ("return missing;", 2, "main.c:3: "),
        ("return absent();", 2, "absent"),
        pytest.param(
            "*(volatile int *)0 = 1;", 139, "crashed", marks=pytest.mark.skipif(sys.platform == "win32", reason="")
        ),
    ],
)
def test_a_failure_is_named(tmp_path, body, status, said):
    (tmp_path / "main.c").write_text(f"int absent(void);\nint main(void) {{\n{body}\n}}\n", "utf-8")
    result = ruyi("simulate", tmp_path / "main.c")
    assert result.status == status and said in result.err


def test_without_a_compiler_it_says_what_to_install(tmp_path, monkeypatch):
    (tmp_path / "main.c").write_text("int main(void) { return 0; }", "utf-8")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CC", raising=False)
    assert "Install" in ruyi("simulate", tmp_path / "main.c").err


def test_on_windows_cc_keeps_its_backslashes(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    command = split_command(r'"C:\Program Files\gcc.exe" -IC:\new\include', "CC")
    assert command == [r"C:\Program Files\gcc.exe", r"-IC:\new\include"]
