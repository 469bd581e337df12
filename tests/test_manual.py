"""The manual's examples run as written, and its links lead somewhere."""

import contextlib
import re
import shlex
import shutil

import pytest

import ruyi as package
from ruyi.app import COMMANDS
from tests.helpers import manual
from tests.helpers.commands import ruyi
from tests.helpers.corpus import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), *sorted(ROOT.glob("projects/*/README.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def examples(page):
    """Python as text and commands as words. Those that open the window or need a cluster have tests of their own."""
    for language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            yield text
        for line in text.replace("\\\n", " ").splitlines() if language == "sh" else ():
            words = shlex.split(line, comments=True)
            if words[:1] == ["ruyi"] and set(words[1:2]) & set(COMMANDS) - {"open"} and "--scheduler" not in words:
                yield words[1:]


@pytest.fixture(scope="module")
def common_files(tmp_path_factory):
    with contextlib.chdir(folder := tmp_path_factory.mktemp("manual")):
        manual.common_files()
    return folder


# The tutorial's test also checks what it prints.
@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p)) and p.name != "tutorial.md"], ids=name_of)
def test_the_examples_run(page, common_files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(common_files, tmp_path / "here"))
    names = {"ruyi": package} | manual.prepare_page(page.name)
    for example in examples(page):
        if isinstance(example, str):
            exec(example, names)
        else:
            result = ruyi(*example)
            assert result.status == 0, (example, result.err)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", BLOCK.sub("", page.read_text(encoding="utf-8"))):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors(target)), link


def test_the_readme_leads_to_every_page():
    indexes = (ROOT / "README.md", ROOT / "docs" / "benchmarks" / "README.md")
    links = {
        (index.parent / link).resolve()
        for index in indexes
        for link in re.findall(r"\]\(([^)#]+)", index.read_text(encoding="utf-8"))
    }
    assert set(ROOT.glob("docs/**/*.md")) <= links


def test_the_readme_shows_only_output_that_the_tutorials_test_holds():
    def lines(page, languages):
        blocks = BLOCK.findall((ROOT / page).read_text(encoding="utf-8"))
        found = (line for language, text in blocks if language in languages for line in text.splitlines())
        return {" ".join(line.removeprefix("$ ").split()) for line in found} - {""}

    shown = lines("README.md", {"console"})
    assert shown and shown <= lines("docs/tutorial.md", {"sh", "text"})
