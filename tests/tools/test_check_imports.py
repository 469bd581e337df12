import pytest

from tools.check_imports import violations


@pytest.mark.parametrize(
    ("file", "source", "refused"),
    [
        ("engine/ops/a.py", "from ruyi.engine.graph import Model", False),
        ("engine/graph/a.py", "from ruyi.engine import ops", True),
        ("engine/debugger/a.py", "def late():\n    import PySide6.QtCore", True),
        ("widgets/a.py", "import ruyi.cli.output", True),
        ("ruyi/a.py", "import onnxruntime", True),
        ("engine/new_room/a.py", "", True),
    ],
)
def test_imports_run_one_way(tmp_path, file, source, refused):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(source, encoding="utf-8")
    assert bool(list(violations(tmp_path))) == refused
