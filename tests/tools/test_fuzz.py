"""The first cases of each of the fuzzer's subjects. `python -m tools.fuzz` runs many more."""

import pytest

from tools.fuzz.subjects import SUBJECTS

_CASES = {
    "tflite": 30,
    "tflite-ops": 500,
    "onnx-nodes": 300,
    "onnx": 15,
    "caffemodel": 30,
    "prototxt": 40,
    "nnie-project": 60,
}


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("seeds")


@pytest.mark.parametrize("name", SUBJECTS)
def test_a_damaged_file_is_read_or_refused_with_a_message(name, scratch, tmp_path):
    subject = SUBJECTS[name]
    seeds = subject.seeds(scratch, corpus=False) or subject.seeds(scratch)
    if not seeds:
        pytest.skip("only the corpus has files of this kind")
    verdicts = {
        subject.accepts(subject.write_case(number, seeds, tmp_path / "case")) for number in range(_CASES.get(name, 150))
    }
    # Damage that is always refused at the first byte would test nothing.
    assert True in verdicts
