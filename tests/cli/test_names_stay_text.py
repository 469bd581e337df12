"""Whatever a model calls its layers, the name is never run, obeyed or followed in anything that Ruyi writes."""

import csv
import io
from dataclasses import replace
from html.parser import HTMLParser

import pytest

from ruyi.engine.formats.c_array import c_string
from ruyi.engine.formats.dumps import read_dump
from ruyi.engine.formats.tflite import write_tflite
from tests.helpers import edgetpu
from tests.helpers.commands import copy_sample, ruyi
from tests.helpers.micro import compile_and_run
from tests.helpers.window import small_input, small_model

NAMES = (
    "=SUM(A1:A9)",
    '"><marquee>&amp {{ 7*7 }}',
    "../../outside",
    "+1,\n@cell",
    '*/ "; int x = ??/\n#error \\',
    "\x1b[2J[bold]red[/nope]",
    "NUL",
    "层" * 300,
)


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """Two models and their input. The second layer is faulty, so that findings name it."""
    folder = tmp_path_factory.mktemp("names")
    models = small_model(folder / "a.tflite", NAMES), small_model(folder / "b.tflite", NAMES, bias_fault=50)
    return (*models, "--input", small_input(folder / "x.npy", count=1))


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_in_the_report(pair, tmp_path):
    assert ruyi("diagnose", *pair, "--report", tmp_path / "out.html").status == 0
    page = Page((tmp_path / "out.html").read_text("utf-8"))
    assert "marquee" not in page.tags and NAMES[1] in page.text


def test_in_a_spreadsheet(pair, tmp_path):
    assert ruyi("compare", *pair, "--report", tmp_path / "out.csv").status == 0
    rows = list(csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text("utf-8-sig"))))
    assert [row["name"].removeprefix("'") for row in rows][-len(NAMES) :] == list(NAMES)
    assert not any(cell.startswith(("=", "+", "@")) for row in rows for cell in row.values())


@pytest.mark.parametrize("command", ["info", "profile", "run", "compare", "diagnose"])
def test_on_a_terminal(pair, command):
    arguments = {"info": pair[:1], "profile": pair[:1], "run": (pair[0], *pair[2:])}.get(command, pair)
    result = ruyi(command, *arguments)
    assert result.status == 0 and result.out and "\x1b" not in result.out + result.err


@pytest.mark.parametrize("form", ["npy", "nnie"])
def test_as_dump_file_names(pair, tmp_path, form):
    folder = tmp_path / "a" / "b" / "dump"
    assert ruyi("run", pair[0], *pair[2:], "--dump", folder, "--dump-format", form).status == 0
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert {path.parent for path in files} == {folder}
    assert not any(set(path.name) & set('<>:"\\|?*\n\x1b') or path.stem == "NUL" for path in files)
    trace = read_dump(folder).trace
    assert all(name in trace for name in NAMES)


def test_in_generated_c(tmp_path):
    """A layer's name reaches an Edge TPU header, and a custom op's the resolver, by the same function."""
    model = edgetpu.compiled_model(edgetpu.executable(name=NAMES[4]))
    write_tflite(model, tmp_path / "1 net;.tflite")
    assert ruyi("edgetpu", tmp_path / "1 net;.tflite", "--export", tmp_path).status == 0
    assert c_string(NAMES[4]) in (tmp_path / "package.h").read_text("ascii")
    printing = "".join(f"  fputs({c_string(name)}, stdout);\n" for name in NAMES)
    source = f'#include <stdio.h>\n#include "package.h"\nint main(void) {{\n{printing}}}\n'
    (tmp_path / "main.c").write_text(source, "ascii")
    printed = compile_and_run(tmp_path, tmp_path / "main.c", language="c")
    assert printed.decode().replace("\r\n", "\n") == "".join(NAMES)

    write_tflite(model.with_graph(_renamed_ops(model.graph, NAMES[4])), tmp_path / "custom.tflite")
    assert ruyi("export", "resolver", tmp_path / "custom.tflite", "-o", tmp_path / "ops.h").status == 0
    code = (tmp_path / "ops.h").read_text("ascii")
    assert f"AddCustom({c_string(NAMES[4])}, Register_INT_X_ERROR())" in code and "\n#error" not in code


def _renamed_ops(graph, name):
    nodes = (node if node.custom_options is None else replace(node, op=name) for node in graph.nodes)
    return replace(graph, nodes=tuple(nodes))


@pytest.mark.parametrize("words", ["run", "eval", "eval --json"])
def test_a_label_on_a_terminal(tmp_path, words):
    project = copy_sample("gesture", tmp_path)
    labels = [f"\x1b[2J\x9b2J{label}" for label in (project / "labels.txt").read_text().splitlines()]
    (tmp_path / "marked.txt").write_text("\n".join(labels), encoding="utf-8")
    (tmp_path / "truth.txt").write_text("".join(f"{file.name} 0\n" for file in (project / "test").glob("*.npy")))
    given = ["-i", project / "test", "--labels", tmp_path / "marked.txt"]
    given += ["--truth", tmp_path / "truth.txt"] if "eval" in words else []
    result = ruyi(*words.split(), project / "gesture_float.tflite", *given)
    assert result.status == 0 and ("2J" in result.out or words == "eval")
    assert not {"\x1b", "\x9b"} & set(result.out + result.err)
