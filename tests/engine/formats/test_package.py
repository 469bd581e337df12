import contextlib
import struct
import zlib

import numpy as np
import pytest

from ruyi.engine.formats.load import load_model
from ruyi.engine.formats.package import deployment_of, read_package, write_package
from ruyi.engine.formats.package.tables import encode
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.support.errors import RuyiError
from tests.helpers.corpus import ROOT

FIXTURE = ROOT / "tests/fixtures/package_v1.rwk"


def sealed(folder, body):
    (folder / "a.rwk").write_bytes(body + struct.pack("<I", zlib.crc32(body)))
    return folder / "a.rwk"


def test_the_first_version_still_runs():
    model = load_model(FIXTURE)
    deployment = deployment_of(model)
    assert [segment.device for segment in deployment.segments] == ["nnie", "cpu", "nnie"]
    assert (deployment.batch, deployment.stride, deployment.segments[0].inputs[0].type) == (4, 32, "YVU420SP")
    trace = Interpreter(model).run(np.linspace(0, 1, 192, dtype=np.float32).reshape(1, 3, 8, 8))
    np.testing.assert_allclose(trace["fc"].raw, [[-5586, -3689, 1950, -1090, -6592]], atol=1)


def test_a_package_survives_a_round_trip(tmp_path):
    model = read_package(FIXTURE)
    write_package(model, tmp_path / "a.rwk")
    again = read_package(tmp_path / "a.rwk")
    write_package(again, tmp_path / "b.rwk")
    assert (tmp_path / "a.rwk").read_bytes() == (tmp_path / "b.rwk").read_bytes()
    assert (deployment_of(again), again.notes) == (deployment_of(model), model.notes)
    assert [vars(node) for node in again.graph.nodes] == [vars(node) for node in model.graph.nodes]


def test_a_newer_package_is_refused_by_name(tmp_path):
    with pytest.raises(RuyiError, match="version 2"):
        read_package(sealed(tmp_path, encode("Package", {"version": 2})))


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda data: data[:-100], "cut off"),
        (lambda data: data[:900] + bytes([data[900] ^ 4]) + data[901:], "checksum"),
        (lambda data: data[8:], "not a Ruyi package"),
    ],
)
def test_damage_is_refused(tmp_path, damage, said):
    (tmp_path / "a.rwk").write_bytes(damage(FIXTURE.read_bytes()))
    with pytest.raises(RuyiError, match=said):
        read_package(tmp_path / "a.rwk")


def test_damage_under_a_good_checksum_is_never_a_traceback(tmp_path):
    rng, body, opened = np.random.default_rng(0), np.frombuffer(FIXTURE.read_bytes()[:-4], np.uint8), 0
    for _ in range(200):
        damaged = body.copy()
        damaged[rng.integers(8, body.size, 2)] = rng.integers(0, 256, 2)
        with contextlib.suppress(RuyiError):
            opened += bool(read_package(sealed(tmp_path, damaged.tobytes())))
    assert opened < 150
