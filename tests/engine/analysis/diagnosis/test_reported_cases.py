"""Public bug reports, rebuilt as small files: each gets its cause first, and its sound control gets no alarm."""

import csv
import shlex

import pytest

from tests.helpers.commands import ruyi
from tests.helpers.corpus import CORPUS

CASES = CORPUS.parent / "cases" / "diagnosis"


def rows():
    if not (table := CASES / "CASES.tsv").exists():
        return [pytest.param(None, marks=pytest.mark.skip(reason="needs cases/diagnosis beside the test corpus"))]
    listed = list(csv.reader(table.read_text(encoding="utf-8").splitlines(), delimiter="\t"))[1:]
    return [pytest.param(row, id=row[0]) for row in listed]


def alarms(words):
    answer = ruyi(*words, "--json", "--no-effects").json
    return answer["verdict"]["status"], [found["cause"] for found in answer["findings"] if found["severity"] != "note"]


@pytest.mark.parametrize("row", rows())
def test_the_cause_comes_first_and_the_control_is_silent(row, monkeypatch):
    folder, command, cause, _ = row
    monkeypatch.chdir(CASES / folder)
    words = shlex.split(command)[1:]
    status, causes = alarms(words)
    assert status != "sound" or cause == "overwritten-dump"  # There the output is exact.
    assert causes[0] == cause
    if folder.startswith("conversion"):
        assert causes == [cause]
    controls = {"converted.tflite": "control.tflite"} | {
        word: f"control_{word}" for word in words[1:] if word != "converted.tflite"
    }
    sound = [controls[word] if (CASES / folder / controls.get(word, "none")).is_file() else word for word in words]
    if folder.startswith(("conversion", "quantization")):  # The others come with no control.
        assert sound != words
        assert alarms(sound)[1] == []
