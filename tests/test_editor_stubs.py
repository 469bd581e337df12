from tests.helpers.corpus import ROOT
from tools.editor_stubs import write_stubs


def test_each_stub_hands_on_its_file_and_none_outlives_it(tmp_path):
    (tmp_path / "engine").mkdir()
    (tmp_path / "engine" / "moved.pyi").touch()
    write_stubs(ROOT, tmp_path)
    assert (tmp_path / "engine/graph/model.pyi").read_text("utf-8") == "from engine.graph.model import *\n"
    assert (tmp_path / "widgets/__init__.pyi").read_text("utf-8") == "from widgets import *\n"
    assert not (tmp_path / "engine" / "moved.pyi").exists()
