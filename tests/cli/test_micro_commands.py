from dataclasses import replace

import pytest

from ruyi.engine.formats.c_array import tflite_bytes
from ruyi.engine.formats.load import load_model
from ruyi.engine.formats.tflite import write_tflite
from ruyi.engine.interpreter.arena.offline import ENTRY
from tests.helpers.commands import ruyi
from tests.helpers.corpus import ROOT
from tests.helpers.edgetpu import compiled_model
from tests.helpers.micro import chain, one_op

DIGITS = ROOT / "projects" / "digits" / "digits.prototxt"


@pytest.fixture
def net(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tflite(chain((48, 32, 32, 48)), tmp_path / "net.tflite")
    return tmp_path / "net.tflite"


def test_profile_gives_each_layer_and_the_arena(net):
    result = ruyi("profile", net, "--json").json
    assert [(layer["name"], layer["live_bytes"]) for layer in result["layers"]] == [
        ("t0", 320),
        ("t1", 256),
        ("t2", 320),
    ]
    assert all(layer["time_ms"] > 0 for layer in result["layers"])
    arena = result["arena"]
    assert (arena["tflm_head"], arena["best_head"], arena["lower_bound"]) == (448, 320, 320)
    text = ruyi("profile", net).out
    assert "ruyi export plan" in text and "estimate" in text
    assert [ruyi("profile", net, "--arena-size", arena["estimated_needed"] - less).status for less in (0, 1)] == [0, 1]


def test_profile_needs_neither_weights_nor_a_model_that_runs(tmp_path):
    (alone := tmp_path / "digits.prototxt").write_bytes(DIGITS.read_bytes())
    bare, whole = ruyi("profile", alone, "--json").json, ruyi("profile", DIGITS, "--json").json
    assert {layer["time_ms"] for layer in bare["layers"]} == {None}
    assert bare["total"] == {key: value for key, value in whole["total"].items() if key != "time_ms"}
    assert bare["total"]["macs"] > bare["total"]["parameters"] > 0 and bare["arena"] == whole["arena"]
    write_tflite(compiled_model(), tmp_path / "compiled.tflite")
    result = ruyi("profile", tmp_path / "compiled.tflite", "--target", "edgetpu")
    assert result.status == 0 and "there are no times" in result.err and "run on the CPU" in result.err


@pytest.mark.parametrize("file", ["better.tflite", "better.cc"])
def test_export_plan_writes_a_model_that_has_the_best_head(net, file):
    assert ruyi("export", "plan", net, "-o", file, "--json").json["best_head"] == 320
    arena = ruyi("profile", file, "--json").json["arena"]
    assert (arena["tflm_head"], arena["offline_plan"]) == (320, True)


def test_export_plan_repairs_a_damaged_one(net):
    write_tflite(replace(load_model(net), metadata={ENTRY: bytes(12)}), net)
    assert "ruyi export plan" in ruyi("profile", net).err
    assert ruyi("export", "plan", net, "--json").json["problems"] == []


def test_export_c_array_keeps_the_very_bytes(net, tmp_path):
    net.write_bytes(net.read_bytes() + b"an appendix that Ruyi's writer would drop")
    assert ruyi("export", "c-array", net, "--json").json["files"] == ["net_model_data.cc", "net_model_data.h"]
    assert tflite_bytes(load_model("net_model_data.h")) == net.read_bytes()
    assert "g_net_model_data[]" in (tmp_path / "net_model_data.h").read_text(encoding="utf-8")


def test_export_tells_what_would_stop_the_model(net, tmp_path):
    write_tflite(one_op("EXP", [(1, 4)], (1, 4), "int8"), net)
    result = ruyi("export", "resolver", net)
    assert result.status == 0 and "EXP has no int8 kernel" in result.err
    assert "AddExp()" in (tmp_path / "net_op_resolver.h").read_text(encoding="utf-8")


def test_export_refuses_other_formats_and_to_overwrite_its_model(net):
    assert ruyi("export", "c-array", net, "-o", "alone.h").status == 0
    for arguments, fault in (
        (("plan", net, "-o", net), "one of the inputs"),
        (("c-array", "alone.h", "-o", "alone.cc"), "one of the inputs"),
        (("c-array", DIGITS), "not a TFLite model"),
        (("c-array", net, "-o", "net.txt"), "not a name for C code"),
    ):
        result = ruyi("export", *arguments)
        assert result.status == 2 and fault in result.err
