"""Gates that must not pass on copies, on NaN, on one of several outputs, or on a change that no rounding makes."""

import cv2
import numpy as np
import pytest

from ruyi import load
from tests.helpers.commands import ruyi
from tests.helpers.onnx_models import node, write_model

RANDOM = np.random.default_rng(0)
ROWS, WEIGHTS = RANDOM.normal(0, 1, (120, 16)).astype(np.float32), RANDOM.normal(0, 1, (16, 4)).astype(np.float32)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", ROWS)


def model(name, last="Softmax", gain=1.0, before=()):
    nodes = [node("MatMul", "x,w", "sums"), *before, node(last, "given" if before else "sums", "y")]
    return write_model(name, nodes, {"x": [1, 16]}, {"w": WEIGHTS * np.float32(gain), "nan": np.float32(np.nan)})


def status(*arguments):
    return ruyi(*arguments, "--json").json["verdict"]["status"]


def test_copies_of_two_samples_are_two_samples():
    np.save("copies.npy", ROWS[:2].repeat(60, axis=0))
    assert status("map", model("a.onnx"), "--calibration", "x.npy", "-o", "b.tflite") == "sound"
    assert status("compare", "a.onnx", "b.tflite", "-i", "x.npy") == "sound"
    assert "only 2 of the 120 samples differ" in ruyi("compare", "a.onnx", "b.tflite", "-i", "copies.npy").out
    assert status("tune", "a.onnx", "--calibration", "copies.npy", "-o", "c.tflite") == "inconclusive"


def test_nan_is_not_the_first_class():
    np.save("y.npy", np.zeros(len(ROWS), int))
    spoilt = model("b.onnx", before=[node("Add", "sums,nan", "given")])
    found = ruyi("eval", model("a.onnx"), spoilt, "-i", "x.npy", "--truth", "y.npy", "--json").json
    assert found["models"][0]["top1"] > 0 == found["models"][1]["top1"] == found["models"][1]["top5"]


def test_agreement_does_not_speak_for_a_regression():
    pair = model("a.onnx", "Neg"), model("b.onnx", "Neg", gain=10)
    result = ruyi("eval", *pair, "-i", "x.npy", "--task", "signal", "--fail-below", "0.9")
    assert result.status == 1 and "100.00%" in result.out and "leaves out what is wrong" in result.err


@pytest.mark.parametrize(("gain", "wanted"), [(1.001, "sound"), (1.03, "inconclusive")])
def test_two_float_models_have_no_rounding_to_excuse_them(gain, wanted):
    assert status("compare", model("a.onnx", "Neg"), model("b.onnx", "Neg", gain), "-i", "x.npy") == wanted


def test_one_sample_with_nan_is_named_and_leaves_the_layers_their_figures():
    pair, rows = (model("a.onnx", "Neg"), model("b.onnx", "Neg", 1.001)), ROWS.copy()
    rows[7, 3] = np.nan
    np.save("nan.npy", rows), np.save("rest.npy", np.delete(rows, 7, axis=0)), np.save("alone.npy", rows[7:8])
    found, rest, alone = (
        ruyi("compare", *pair, "-i", f"{name}.npy", "--json").json for name in ("nan", "rest", "alone")
    )
    assert [one["sqnr_db"] for one in found["layers"]] == pytest.approx([one["sqnr_db"] for one in rest["layers"]])
    assert (found["verdict"]["status"], found["samples"]) == ("inconclusive", 120)
    assert {one["condition"] for one in alone["layers"]} == {"NaN"}
    result = ruyi("compare", *pair, "-i", "nan.npy", "--fail-below", "0.9")
    assert result.status == 1 and "leave out nan.npy[7]" in result.err and "begins at 'x'" in result.err


@pytest.mark.parametrize(("lost", "wanted"), [(2, "inconclusive"), (6, "degraded")])
def test_a_few_labels_that_chance_would_explain_blame_nobody(lost, wanted):
    leads = np.float32([*[4, -4] * 22, *[-0.001] * lost]) * np.linspace(1, 1.1, 44 + lost, dtype=np.float32)
    np.save("x.npy", np.column_stack([leads, np.zeros_like(leads)])), np.save("y.npy", (leads < 0).astype(int))
    nodes = [node("Add", "x,shift", "logits"), node("Softmax", "logits", "y")]
    pair = [write_model(f"{by}.onnx", nodes, {"x": [1, 2]}, {"shift": np.float32([by, 0])}) for by in (0, 0.002)]
    assert status("compare", *pair, "-i", "x.npy") == "sound"
    assert (
        ruyi("eval", *pair, "-i", "x.npy", "--truth", "y.npy", "--json").json["models"][1]["verdict"]["status"]
        == wanted
    )


@pytest.mark.parametrize(("zero", "gain"), [(0, 1), (128, 1), (0, 1.5)])
def test_weights_that_a_cast_and_a_product_unpack_are_rounded_weights(zero, gain):
    step = np.abs(WEIGHTS).max() / 31
    codes = (np.round(WEIGHTS / step) + zero).astype(np.uint8 if zero else np.int8)
    nodes = [node("Cast", "codes", "wide", to=1), node("Sub", "wide,zero", "steps"), node("Mul", "step,steps", "w")]
    nodes += [node("MatMul", "x,w", "sums"), node("Neg", "sums", "y")]
    constants = {"codes": codes, "zero": np.float32(zero), "step": np.float32(step * gain)}
    pair = model("a.onnx", "Neg"), write_model("b.onnx", nodes, {"x": [1, 16]}, constants)
    verdict = ruyi("compare", *pair, "-i", "x.npy", "--json").json["verdict"]
    assert verdict["value"] < 40 and (verdict["status"] == "sound") == (gain == 1)


@pytest.fixture
def without_nines():
    nodes, last = [node("Add", "x,shift", "logits"), node("Softmax", "logits", "y")], np.eye(10, dtype=np.float32)[9]
    return [write_model(f"by{by}.onnx", nodes, {"x": [1, 10]}, {"shift": by * last}) for by in (0, -20)]


def sure_samples(classes):
    return np.float32(8 * np.eye(10)[classes] + np.random.default_rng(1).normal(0, 0.3, (len(classes), 10)))


def test_many_labels_do_not_clear_the_loss_of_a_rare_class(without_nines):
    np.save("y.npy", classes := [*range(9)] * 100 + [9] * 8), np.save("x.npy", sure_samples(classes))
    result = ruyi("eval", *without_nines, "-i", "x.npy", "--truth", "y.npy", "--fail-on", "degraded")
    assert result.status == 1 and "class 9 is lost on 8 of the 8" in result.out and "100.0 to 99.1" in result.out


@pytest.mark.parametrize("gate", [("--fail-on", "degraded"), ("--fail-below", "0.95")])
def test_a_class_whose_name_is_misspelt_stays_in_the_verdict(without_nines, tmp_path, gate):
    (tmp_path / "set").mkdir()
    for place, row in enumerate(sure_samples([*range(10)] * 12)):
        np.save(f"set/{place}.npy", row[None])
    (tmp_path / "names.txt").write_text("\n".join("abcdefghij"), encoding="utf-8")
    lines = (f"{place}.npy,{'abcdefghiz'[place % 10]}\n" for place in range(120))
    (tmp_path / "truth.csv").write_text("".join(lines), encoding="utf-8")
    result = ruyi("eval", *without_nines, "-i", "set", "--truth", "truth.csv", "--labels", "names.txt", *gate)
    assert result.status == 1 and "on 120 samples" in result.out and "100.0 to 100.0" in result.out


@pytest.mark.parametrize(
    "gate", [*(f"{name} --fail-on broken" for name in ("compare", "diagnose", "eval")), "compare --fail-below 0.9"]
)
@pytest.mark.parametrize(("readable", "wanted"), [(30, 0), (10, 1)])
def test_a_set_that_is_mostly_unreadable_passes_no_gate(tmp_path, gate, readable, wanted):
    (tmp_path / "set").mkdir()
    for place, picture in enumerate(np.random.default_rng(1).integers(0, 256, (40, 32, 32, 3), np.uint8)):
        content = cv2.imencode(".png", picture)[1].tobytes()
        (tmp_path / "set" / f"{place}.png").write_bytes(content if place < readable else content[:20])
    nodes, shapes = [node("Mul", "x,gain", "y")], {"x": [1, 3, 32, 32]}
    pair = [write_model(f"{gain}.onnx", nodes, shapes, {"gain": np.float32(gain)}) for gain in (2, 2.001)]
    result = ruyi(*gate.split(), *pair, "-i", "set", "--scale", "1/255")
    assert result.status == wanted and ("only 10 of the 40 samples could be read" in result.out) == wanted


def test_a_sample_with_nan_is_no_mask_and_ranks_no_layer():
    rows = ROWS.copy()
    rows[0, 3] = np.nan
    np.save("nan.npy", rows)
    assert ruyi("tune", model("a.onnx", "Neg"), "--calibration", "nan.npy", "-o", "b.onnx").status == 0
    assert load("b.onnx").is_quantized
    found = ruyi("diagnose", "a.onnx", "b.onnx", "-i", "nan.npy", "--json", "--fail-on", "warning")
    assert (
        found.status == 1 and found.json["effects"] and all(one["result_sqnr_db"] > 20 for one in found.json["effects"])
    )


def test_a_repair_tells_of_an_input_that_is_stored_anew():
    np.save("faint.npy", ROWS / 8)
    ruyi("map", model("a.onnx", "Neg"), "--calibration", "faint.npy", "-o", "b.tflite")
    found = ruyi("diagnose", "a.onnx", "b.tflite", "-i", "x.npy", "--repair", "c.tflite", "--json").json
    told = " ".join(one["message"] for one in found["problems"] if one["cause"] == "new-interface")
    old, new = (load(name).inputs[0].quantization for name in ("b.tflite", "c.tflite"))
    assert new.scale > 4 * old.scale and f"'x' is now int8 with {new.describe()}" in told


def test_a_pruning_mask_is_no_rounding():
    nodes = [node("Cast", "mask", "wide", to=1), node("Mul", "all,wide", "w"), node("MatMul", "x,w", "sums")]
    constants = ({"mask": np.uint8(WEIGHTS > -1), "all": WEIGHTS * np.float32(gain)} for gain in (1, 1.03))
    nodes.append(node("Neg", "sums", "y"))
    pair = [write_model(f"{at}.onnx", nodes, {"x": [1, 16]}, own) for at, own in enumerate(constants)]
    assert status("compare", *pair, "-i", "x.npy") == "inconclusive"


def test_an_index_does_not_hide_a_sample_with_nan():
    rows = ROWS.copy()
    rows[7, 3] = np.nan
    np.save("nan.npy", rows)
    nodes = [node("MatMul", "x,w", "sums"), node("ArgMax", "sums", "y", axis=1)]
    pair = [write_model(f"{by}.onnx", nodes, {"x": [1, 16]}, {"w": WEIGHTS * np.float32(by)}) for by in (1, 1.001)]
    found = ruyi("compare", *pair, "-i", "nan.npy", "--json").json
    assert "NaN or infinity on 1 of 120" in found["verdict"]["summary"] and found["first_departure"] is None


def test_samples_without_labels_do_not_drown_the_others(without_nines, tmp_path):
    (tmp_path / "set").mkdir()
    for place, row in enumerate(sure_samples(classes := [9] * 3 + [*range(9)] * 50)):
        np.save(f"set/{place}.npy", row[None])
    (tmp_path / "truth.txt").write_text("".join(f"{at}.npy {classes[at]}\n" for at in range(10)), encoding="utf-8")
    assert status("compare", *without_nines, "-i", "set") == "sound"
    assert ruyi("eval", *without_nines, "-i", "set", "--truth", "truth.txt", "--fail-on", "degraded").status == 1


def test_labels_speak_for_one_output_only():
    nodes = [node("Softmax", "x", "y"), node("MatMul", "x,w", "sums"), node("ArgMax", "sums", "z", axis=1)]
    weights = np.random.default_rng(2).normal(0, 1, (2, 10, 6)).astype(np.float32)
    np.save("y.npy", classes := [*range(10)] * 60)
    np.save("x.npy", sure_samples(classes) + np.random.default_rng(3).uniform(-3, 3, (600, 10)).astype(np.float32))
    pair = [
        write_model(f"{by}.onnx", nodes, {"x": [1, 10]}, {"w": weights[0] + by * weights[1]}, outputs=["y", "z"])
        for by in (0, 0.12)
    ]
    verdict = ruyi("eval", *pair, "-i", "x.npy", "--truth", "y.npy", "--json").json["models"][1]["verdict"]
    assert (verdict["status"], verdict["labelled"]["candidate"]) == ("degraded", 1)


@pytest.mark.parametrize(("labelled", "last", "wanted"), [(2, 0, "sound"), (199, np.nan, "inconclusive")])
def test_the_verdict_is_of_every_sample_however_many_have_labels(without_nines, tmp_path, labelled, last, wanted):
    (tmp_path / "set").mkdir()
    rows = sure_samples(classes := [*range(8)] * 25)
    rows[-1, 0] = last
    for place, row in enumerate(rows):
        np.save(f"set/{place}.npy", row[None])
    lines = (f"{place}.npy {classes[place]}\n" for place in range(labelled))
    (tmp_path / "truth.txt").write_text("".join(lines), encoding="utf-8")
    verdict = ruyi("eval", *without_nines, "-i", "set", "--truth", "truth.txt", "--json").json["models"][1]["verdict"]
    assert (verdict["status"], verdict["samples"]) == (wanted, 200)
