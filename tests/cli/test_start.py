import ctypes
import ctypes.util
import os
import subprocess
import sys
from pathlib import Path

import pytest

from ruyi.app import build_app, main
from tests.helpers.commands import ruyi
from tests.helpers.window import small_input, small_model


def test_the_list_of_commands_is_that_of_the_real_ones(capsys):
    pages = []
    for show in (lambda: main(["--help"]), lambda: build_app()(["--help"], prog_name="ruyi")):
        with pytest.raises(SystemExit):
            show()
        pages.append(capsys.readouterr().out)
    assert pages[0] == pages[1]
    assert "compare" in pages[0]


def test_help_imports_nothing_heavy():
    done = subprocess.run([sys.executable, "-X", "importtime", "-m", "ruyi", "--help"], capture_output=True, check=True)
    assert b"typer" in done.stderr
    assert b"numpy" not in done.stderr
    assert b"pydantic" not in done.stderr


@pytest.mark.parametrize("words", [["--help"], ["convert", "--help"]])
def test_a_flag_is_shown_without_a_type(words):
    page = ruyi(*words).out
    assert "--help" in page and "bool" not in page.lower()


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("comprae a b", "Did you mean `ruyi compare`?"),
        ("quantise a", "ruyi --help"),
        ("open absent.tflite", "absent.tflite: no such file"),
        (". absent.png", "absent.png: no such file"),
        ("absent@fast", "absent@fast: no such file"),
    ],
)
def test_what_does_not_exist_opens_no_window(monkeypatch, words, said):
    monkeypatch.setattr("ruyi.widgets.application.run_window", lambda *_: pytest.fail("a window opened"))
    result = ruyi(*words.split())
    assert (result.status, said in result.err) == (2, True)


@pytest.mark.skipif(sys.platform != "linux", reason="X11 is Linux's")
def test_missing_screen_libraries_are_named(monkeypatch):
    def absent(_):
        raise OSError("libxcb-icccm.so.4: cannot open shared object file")

    monkeypatch.setattr("ruyi.widgets.application.run_window", lambda *_: pytest.fail("Qt would have aborted"))
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setattr(ctypes, "CDLL", absent)
    monkeypatch.setattr(ctypes.util, "find_library", lambda name: None if name in {"xcb-icccm", "xcb-xkb"} else name)
    result = ruyi("open")
    assert (result.status, result.err.endswith("install libxcb-icccm4 libxcb-xkb1\n")) == (2, True)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("flag", ["--version", "--help"])
def test_a_full_disk_under_the_results_is_an_error(flag):
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run([sys.executable, "-m", "ruyi", flag], stdout=full, stderr=subprocess.PIPE, check=False)
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1)
    assert done.stderr.startswith(b"error: standard output: cannot be written")


@pytest.mark.parametrize(("fault", "status"), [(0, 0), (50, 1)])
def test_a_closed_pipe_leaves_the_exit_status_true(tmp_path, fault, status):
    models = small_model(tmp_path / "a.tflite"), small_model(tmp_path / "b.tflite", bias_fault=fault)
    words = ["compare", *models, "-i", small_input(tmp_path / "x.npy"), "--fail-below", "0.999"]
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([sys.executable, "-m", "ruyi", *words], stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, b"Error" in done.stderr) == (status, False)


def test_opencv_leaves_the_library_path_of_child_processes_alone():
    code = "import os, ruyi.engine.support.opencv; print(os.environ.get('LD_LIBRARY_PATH'))"
    variables = {name: value for name, value in os.environ.items() if name != "LD_LIBRARY_PATH"}
    assert subprocess.check_output([sys.executable, "-c", code], env=variables, text=True) == "None\n"


AFTER_A_START = """
import atexit, runpy
atexit.register(lambda: print(__import__("cv2").getNumThreads()))
runpy.run_module("ruyi", run_name="__main__")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere OpenCV reports the size of the system's thread pool")
@pytest.mark.parametrize(("setting", "threads"), [({}, b"1"), ({"OPENCV_FOR_THREADS_NUM": "3"}, b"3")])
def test_opencv_leaves_the_cores_to_the_samples_unless_the_user_says_otherwise(monkeypatch, setting, threads):
    monkeypatch.delenv("OPENCV_FOR_THREADS_NUM", raising=False)
    command = [sys.executable, "-c", AFTER_A_START, "--help"]
    assert subprocess.run(command, env=os.environ | setting, capture_output=True).stdout.split()[-1] == threads
