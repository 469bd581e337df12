import subprocess
import sys

import pytest

from ruyi.app import build_app, main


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
