import json
import os
import re
import subprocess
import sys

import pytest

from tests.helpers.broken_files import BROWSABLE, CAUSES, COMMANDS
from tests.helpers.corpus import ROOT


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    command = [sys.executable, "-m", "tests.helpers.broken_files", tmp_path_factory.mktemp("broken") / "models"]
    # Each BLAS thread reserves address space, which counts against the cap.
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_every_command_names_each_broken_file_and_the_cause(results):
    for name, cause in CAUSES.items():
        for command in COMMANDS:
            result = results[name][command]
            if command == "info" and name in BROWSABLE:
                errors = [found for found in json.loads(result["out"])["problems"] if found["severity"] == "error"]
                assert errors[0]["line"] and re.search(cause, errors[0]["message"]), (name, result)
                continue
            assert (result["status"], result["out"]) == (2, ""), (name, command, result)
            assert re.search(f"{re.escape(name)}.*({cause})", result["err"], re.DOTALL), (name, command, result)


def test_the_files_that_they_were_made_from_are_sound(results):
    statuses = {name: [results[name][command]["status"] for command in COMMANDS] for name in results.keys() - CAUSES}
    assert statuses.pop("net.rwk") == [0, 0, 2]  # It is quantized already.
    assert list(statuses.values()) == [[0, 0, 0]] * 5
