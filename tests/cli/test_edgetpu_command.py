import numpy as np
import pytest

from ruyi.engine.formats.edgetpu import Addresses, link, read_packages
from ruyi.engine.formats.tflite import write_tflite
from ruyi.engine.interpreter import Interpreter
from tests.helpers import edgetpu as made
from tests.helpers.commands import ruyi

MODEL = made.compiled_model(made.executable(made.EXECUTION, batch=2), made.executable(made.CACHING))
X = np.arange(-9, 9, dtype=np.float32).reshape(made.SHAPE)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tflite(MODEL, tmp_path / "net.tflite")
    write_tflite(made.twin_model(), tmp_path / "twin.tflite")
    np.save(tmp_path / "x.npy", X)


def edgetpu(flags=""):
    return ruyi("edgetpu", "net.tflite", *flags.split())


def test_it_describes_the_executables_and_where_layers_run():
    flags = "--twin twin.tflite --beside net.tflite"
    result = edgetpu(flags + " --json").json
    assert result["cpu_ops"] == {"QUANTIZE": 1, "ARG_MAX": 1}
    assert [
        (
            each["type"],
            each["parameter_bytes"],
            each["scratch_bytes"],
            [(c["bytes"], c["fields"]) for c in each["chunks"]],
        )
        for each in result["executables"]
    ] == [("EXECUTION_ONLY", 40, 64, [(256, 12)]), ("PARAMETER_CACHING", 200, 0, [(256, 2)])]
    assert [layer["device"] for layer in result["placement"]] == ["edgetpu", "edgetpu", "cpu"]
    assert result["shares_token"] and result["problems"][0]["cause"] == "cpu-fallback"
    assert "200 bytes cached, 40 sent on every run" in edgetpu(flags).out


def test_it_links_each_executable_with_its_own_parameters(tmp_path):
    addresses = "--parameters 0x10 --cached-parameters 32 --scratch 0x30 --input-address x=1,2 --output-address 0=3,4"
    assert edgetpu(f"{addresses} --export out").status == 0
    main, caching = read_packages(MODEL)[0].executables
    for executable, given in ((main, Addresses(16, 48, {"x": [1, 2]}, {"y": [3, 4]})), (caching, Addresses(32))):
        assert [(tmp_path / f"out/{executable.type.lower()}.chunk0.linked.bin").read_bytes()] == link(executable, given)


def test_a_captured_buffer_compares_against_the_twin(tmp_path):
    assert edgetpu("--input x.npy --prepare in").status == 0
    assert (tmp_path / "in/input0_x.bin").read_bytes() == bytes(range(128 - 18, 128 + 18, 2)) + bytes(6)
    y = Interpreter(made.twin_model()).run(X)["y"].raw.copy()
    y[0, 1, 2, 0] += 3
    (tmp_path / "y.bin").write_bytes(made.as_the_device_sends(y))
    assert edgetpu("--captured y.bin --dump device").status == 0
    (layer,) = ruyi("compare", "twin.tflite", "device", "--input", "x.npy", "--json").json["layers"]
    assert (layer["name"], layer["max_abs_error"]) == ("y", 1.5)


@pytest.mark.parametrize(
    ("flags", "fault"),
    [
        ("--parameters 1 --export out", "no address was given for the lower half of scratch"),
        ("--scratch high", "'high' is not a 64-bit address"),
        ("--input-address z=1", "no layer 'z'"),
        ("--captured x.npy", "go together"),
        ("--captured x.npy --dump out", "but the device sends 'y' as 24"),
        ("--twin net.tflite", "it is compiled too"),
        ("--beside twin.tflite", "not compiled for the Edge TPU"),
        ("--op 1", "has 1 compiled ops"),
    ],
)
def test_bad_requests_write_nothing(flags, fault, tmp_path):
    result = edgetpu(flags)
    assert result.status == 2 and fault in result.err
    assert not (tmp_path / "out").exists()


def test_the_target_is_only_checked():
    result = ruyi("map", "twin.tflite", "--target", "edgetpu", "--calibration", "x.npy")
    assert result.status == 2 and "does not compile them" in result.err
    assert "ARG_MAX is not among" in ruyi("info", "twin.tflite", "--target", "edgetpu").out
