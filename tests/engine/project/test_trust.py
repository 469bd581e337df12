import json

import pytest

from ruyi.engine.project.trust import Untrusted, is_trusted, require_trust, trust, trust_file
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import write_text
from tests.helpers.corpus import ROOT


def test_only_the_trusted_folder_runs_code(tmp_path):
    project = tmp_path / "项目"
    project.mkdir()
    with pytest.raises(Untrusted, match=r"the decoder boxes\.py.*--trust"):
        require_trust(project, "the decoder boxes.py")
    trust(project / ".." / "项目")
    require_trust(project, "the decoder boxes.py")
    assert not is_trusted(project / "inner")
    assert not is_trusted(tmp_path)
    assert not list(project.iterdir())


def test_a_version_1_list_keeps_its_folders(tmp_path):
    write_text(trust_file(), (ROOT / "tests/fixtures/trusted_v1.json").read_text("utf-8"))
    trust(tmp_path)
    assert "/home/user/signs" in json.loads(trust_file().read_text("utf-8"))["folders"]
    assert is_trusted(tmp_path)


@pytest.mark.parametrize(("text", "said"), [('{"version": 2}', "newer Ruyi"), ("[", "damaged"), ("[]", "damaged")])
def test_a_list_that_cannot_be_read_is_not_overwritten(tmp_path, text, said):
    write_text(trust_file(), text)
    with pytest.raises(RuyiError, match=said):
        trust(tmp_path)
    assert trust_file().read_text("utf-8") == text
