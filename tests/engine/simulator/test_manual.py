"""The examples in the docs, as written."""

import re
import shlex

import pytest

from tests.helpers.commands import copy_sample, ruyi
from tests.helpers.corpus import ROOT


@pytest.mark.parametrize("page", ["simulator.md", "cost.md", "board-files.md"])
def test_the_examples_run(page, tmp_path, monkeypatch):
    copy_sample("digits", tmp_path / "projects")
    monkeypatch.chdir(tmp_path)
    blocks, names = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL), {}
    assert blocks
    for language, text in blocks:
        if language == "python":
            exec(text, names)
            continue
        for line in text.splitlines():
            result = ruyi(*shlex.split(line)[1:])
            assert result.status == 0, result.err
