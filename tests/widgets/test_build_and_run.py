"""Build, Run and Stop, and plugins that misbehave."""

import re
import shutil
import sys

import numpy as np
import pytest

from ruyi.engine.project.trust import is_trusted, trust
from ruyi.engine.simulator import plugin_process
from ruyi.widgets.panels.console.scripts import Scripts
from tests.helpers.editor import answer, click_text, copy_digits, edit, keys, question, select, until, write
from tests.helpers.window import drop, settle

needs_compiler = pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")

_LAYER = (
    'layer { name: "twice" type: "Custom" bottom: "prob" top: "twice" custom_param { shape { dim: 1 dim: 10 } } }\n'
)
_PLUGIN = """#include <stdlib.h>
#include "ruyi_plugin.h"

RUYI_PLUGIN(layer) {
    BODY
    for (size_t i = 0; i < layer->outputs[0].size; ++i)
        layer->outputs[0].data[i] = 2 * layer->inputs[0].data[i];
    return 0;
}
"""


def printed(window, ending):
    log = window.panel("output").log
    until(lambda: ending in log.toPlainText())
    return log.toPlainText()


def script(window, folder, text):
    (folder / "script.py").write_text(text, "utf-8")
    trust(folder)
    return edit(window, folder / "script.py")


def with_plugin(tmp_path, name, text):
    digits = copy_digits(tmp_path)
    (digits / name).write_text(text, "utf-8")
    for file, more in (("digits.prototxt", _LAYER), ("ruyi.toml", f'\n[plugins]\ntwice = "{name}"\n')):
        (digits / file).write_text((digits / file).read_text("utf-8") + more, "utf-8")
    return digits


def errors(window):
    return " ".join(problem.message for problem in window.bench.state.all_problems if problem.severity == "error")


def test_the_sample_script_runs_once_it_is_trusted(window, tmp_path):
    drop(window, digits := copy_digits(tmp_path))
    edit(window, digits / "simulate.py")
    keys("Ctrl+F5")
    assert str(digits) in question(window).text()
    answer(window, "Cancel")
    assert not window.bench.service(Scripts).running
    assert not is_trusted(digits)
    window.bench.actions["script.run"].trigger()
    answer(window, "Trust")
    text = printed(window, " s.\n")
    assert "CPU: pool2_cpu" in text
    assert "\n7: " in text


def test_a_traceback_leads_to_its_line(window, tmp_path):
    (tmp_path / "零件.py").write_text("def fail():\n\n    raise ValueError('坏')\n", "utf-8")
    script(window, tmp_path, "import 零件\n零件.fail()\n")
    write("import sys; print(sys.argv[1:])\n")  # Run saves first.
    (arguments := window.panel("output").arguments).setFocus()
    write('-v "two words"\n')
    text = printed(window, "exit code 1")
    assert text.index("['-v', 'two words']") < text.index("ValueError: 坏")
    assert arguments.text() == '-v "two words"'
    click_text(window.panel("output").log, '零件.py", line 3')
    document = window.panel("editor").page.document
    assert (document.path.name, document.line) == ("零件.py", 3)


def test_stop_ends_a_flood_and_the_scripts_children(window, tmp_path):
    # The child holds a lock for as long as it lives.
    child = "import time, PySide6.QtCore as q; lock = q.QLockFile('lock'); lock.lock(); time.sleep(100)"
    text = f"import subprocess, sys\nsubprocess.Popen([sys.executable, '-c', {child!r}])\n"
    script(window, tmp_path, text + "import os, time\nwhile not os.path.exists('lock'): time.sleep(0.01)\n"
           "while True: print('more' * 20)\n")  # fmt: skip
    keys("Ctrl+F5")
    printed(window, "left out")
    keys("Ctrl+F2")
    printed(window, "Stopped.")
    assert not window.bench.service(Scripts).running
    if sys.platform == "linux":
        status = tmp_path.joinpath("/proc", (tmp_path / "lock").read_text().split()[0], "cmdline")
        until(lambda: not status.exists() or not status.read_bytes(), 10)


def test_a_script_that_crashes_is_reported_with_its_line(window, tmp_path):
    script(window, tmp_path, "import os\nos.abort()\n")
    keys("Ctrl+F5")
    assert 'script.py", line 2' in printed(window, "The script ")


@needs_compiler
def test_build_shows_errors_at_their_line_and_then_loads_the_plugin(window, tmp_path):
    digits = with_plugin(tmp_path, "twice.c", _PLUGIN.replace("BODY", "int spare = nothing;"))
    drop(window, digits)
    assert "not trusted" in errors(window)
    window.bench.actions["script.build"].trigger()
    answer(window, "Trust")
    settle(window)
    assert "nothing" in errors(window)
    assert "not trusted" not in errors(window)
    printed(window, "The build failed.")
    click_text(window.panel("output").log, "twice.c:5")
    page = edit(window, window.panel("editor").page.document.path)
    assert (page.document.path.name, page.document.line) == ("twice.c", 5)
    assert "error" in [problem.severity for problem in page.view.problems_on(page.document.block(5))]
    select(page, "nothing")
    write("0")
    keys("Ctrl+Shift+B")
    printed(window, "Built.")
    settle(window)
    assert not errors(window)
    assert [problem.severity for problem in page.view.problems_on(page.document.block(5))] == ["warning"]
    reference = window.bench.state.run.reference
    np.testing.assert_array_equal(reference["twice"].real, 2 * reference["prob"].real)


@needs_compiler
def test_a_c_plugin_that_crashes_exits_or_hangs_leaves_the_window_standing(window, tmp_path, monkeypatch):
    trust(digits := with_plugin(tmp_path, "twice.c", ""))
    faults = {"*(volatile int *)0 = 1;": "crashed", "exit(3);": "exit code 3", "for (volatile int on = 1; on;);": "1 s"}
    for body, said in faults.items():
        monkeypatch.setattr(plugin_process, "LONGEST_CALL_SECONDS", 1 if said == "1 s" else 60)
        (digits / "twice.c").write_text(_PLUGIN.replace("BODY", body), "utf-8")
        drop(window, digits)
        assert said in errors(window)
        assert "'twice'" in errors(window)
    monkeypatch.setattr(plugin_process, "LONGEST_CALL_SECONDS", 60)
    (digits / "twice.c").write_text(_PLUGIN.replace("BODY", 'puts("this is no answer");'), "utf-8")
    drop(window, digits)
    assert not errors(window)
    assert window.bench.state.run.reference["twice"].real.sum() == pytest.approx(2)


def test_a_python_plugin_waits_for_trust_and_its_faults_are_only_errors(window, tmp_path):
    text = "import pathlib\npathlib.Path(__file__).with_name('ran').touch()\ndef compute(x):\n    raise SystemExit\n"
    drop(window, digits := with_plugin(tmp_path, "twice.py", text))
    edit(window, digits / "twice.py")
    assert not (digits / "ran").exists()
    trust(digits)
    drop(window, digits)
    assert (digits / "ran").exists()
    assert (digits / "twice.py", 4) in [(problem.path, problem.line) for problem in window.bench.state.all_problems]
    for body, said in (
        ("__import__('ctypes').string_at(8)", "crashed|access violation"),
        ("return lambda: x", "not an array"),
    ):
        (digits / "twice.py").write_text(f"def compute(x):\n    {body}\n", "utf-8")
        drop(window, digits)
        assert re.search(said, errors(window))
