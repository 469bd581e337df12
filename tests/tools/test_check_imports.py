import pytest

from tools.check_imports import violations


@pytest.mark.parametrize(
    ("file", "source", "refused"),
    [
        ("engine/ops/a.py", "from ruyi.engine.graph import Model", False),
        ("engine/graph/a.py", "from ruyi.engine import ops", True),
        ("engine/session/a.py", "def late():\n    import PySide6.QtCore", True),
        ("widgets/a.py", "import ruyi.cli.output", True),
        ("widgets/a.py", "from ruyi.engine.views.sessions import Session", False),
        ("widgets/a.py", "def late():\n    from ruyi.engine.session.session import Session", True),
        ("ruyi/a.py", "import onnxruntime", True),
        ("engine/runners/a.py", "def late():\n    import onnxruntime", True),
        ("engine/runners/child/a.py", "import onnxruntime", True),
        ("engine/runners/child/a.py", "def late():\n    import onnxruntime", False),
        ("engine/new_room/a.py", "", True),
    ],
)
def test_imports_run_one_way(tmp_path, file, source, refused):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(source, encoding="utf-8")
    assert bool(list(violations(tmp_path))) == refused


@pytest.mark.parametrize(
    ("last", "refused"),
    [
        ("from ruyi.engine.ops.a import thing", True),
        ("def late():\n    from ruyi.engine.ops import a", True),
        ("if TYPE_CHECKING:\n    import ruyi.engine.ops.a", True),
        ("from ruyi.engine.ops import exported", True),
        ("from ruyi.engine.ops import leaf", False),
    ],
)
def test_modules_form_no_cycle(tmp_path, last, refused):
    sources = {
        "__init__": "from ruyi.engine.ops.a import exported",
        "a": "from ruyi.engine.ops import b, leaf",
        "b": "import ruyi.engine.ops.c",
        "c": last,
        "leaf": "",
    }
    (folder := tmp_path / "engine" / "ops").mkdir(parents=True)
    for name, source in sources.items():
        (folder / f"{name}.py").write_text(source, encoding="utf-8")
    found = list(violations(tmp_path))
    assert len(found) == refused
    assert all(f"ruyi.engine.ops.{name}" in line for line in found for name in "abc")


def test_folders_form_no_cycle(tmp_path):
    sources = {"one/a": "import ruyi.widgets.two.a", "one/b": "", "two/a": "", "two/b": "import ruyi.widgets.one.b"}
    for name, source in sources.items():
        (file := tmp_path / "widgets" / f"{name}.py").parent.mkdir(parents=True, exist_ok=True)
        file.write_text(source, encoding="utf-8")
    (found,) = violations(tmp_path)
    assert "ruyi.widgets.one -> ruyi.widgets.two" in found
    file.unlink()
    assert not list(violations(tmp_path))
