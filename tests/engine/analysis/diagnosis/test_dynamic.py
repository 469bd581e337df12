"""Models from onnxruntime's dynamic quantization. Each piece of advice is followed with that tool."""

import re
from dataclasses import replace

import numpy as np
import pytest

import ruyi
from ruyi.engine.analysis.diagnosis import examination, pictures
from ruyi.engine.analysis.pairing.parameters import weighted_layers
from ruyi.engine.analysis.sensitivity.dynamic import dynamically_rounded
from ruyi.engine.analysis.sensitivity.effect import EffectMeter
from ruyi.engine.analysis.sensitivity.local import LocalError
from ruyi.engine.session.diagnosis import ranking
from ruyi.engine.session.diagnosis.fixing import write_repaired
from ruyi.engine.support.names import short_labels
from tests.helpers.graphs import sqnr
from tests.helpers.onnx_models import node, run_onnxruntime, write_model

WIDTH, TOKENS = 64, 12


def network(folder, fault, between="Neg"):
    """A table and three products. The fault lies in the table, or in the second product's weights or input."""
    random = np.random.default_rng(0)
    constants = {name: random.normal(0, WIDTH**-0.5, (WIDTH, WIDTH)) for name in "abc"}
    constants["table"] = random.normal(size=(200, WIDTH))
    if fault == "weights":
        constants["b"][:, 0] *= 60
        constants["c"][0] /= 60
    constants["table"][0, 0] = {"table": 200, "both": 2000}.get(fault, 0)
    constants["gain"] = np.where(np.arange(WIDTH) == 0, {"input": 60, "both": 200}.get(fault, 1), 1)
    constants["b"][0] /= constants["gain"][0]
    nodes = [node("Gather", "table,ids", "words"), *([node(between, "words", "given")] if between else [])]
    nodes += [node("MatMul", f"{nodes[-1].output[0]},a", "first"), node("Mul", "first,gain", "x")]
    nodes += [node("MatMul", "x,b", "second"), node("Div", "second,narrow", "z"), node("MatMul", "z,c", "y")]
    constants["narrow"] = np.where(np.arange(WIDTH) == 0, 60 if fault == "weights" else 1, 1)
    constants["c"][0] *= constants["narrow"][0]
    constants = {name: values.astype(np.float32) for name, values in constants.items()}
    np.save(folder / "ids.npy", random.integers(1, 200, (16, 1, TOKENS)))
    return write_model(folder / "float.onnx", nodes, {"ids": np.zeros((1, TOKENS), np.int64)}, constants)


def quantized(source, name="int8.onnx", **options):
    pytest.importorskip("onnxruntime.quantization").quantize_dynamic(source, source.with_name(name), **options)
    return source.with_name(name)


def sqnr_in_onnxruntime(source, candidate):
    rows = np.load(source.with_name("ids.npy"))
    one, other = (np.stack([run_onnxruntime(path, {"ids": ids})["y"] for ids in rows]) for path in (source, candidate))
    return 10 * np.log10(np.square(one).sum() / np.square(other - one).sum())


def diagnosed(folder, fault):
    source = network(folder, fault)
    return source, ruyi.diagnose(source, quantized(source), folder / "ids.npy")


def test_the_input_is_rounded_as_onnxruntime_does(tmp_path):
    nodes = [node("DynamicQuantizeLinear", "x", "codes,scale,zero"), node("DequantizeLinear", "codes,scale,zero", "y")]
    path = write_model(tmp_path / "net.onnx", nodes, {"x": [1, 500]}, {})
    for offset in (0, 5, -5):
        x = np.random.default_rng(0).normal(offset, size=(1, 500)).astype(np.float32)
        np.testing.assert_allclose(dynamically_rounded(x), run_onnxruntime(path, {"x": x})["y"], rtol=1e-5)


def test_a_sound_model_has_no_fault(tmp_path):
    _, result = diagnosed(tmp_path, "")
    assert result.verdict.status == "sound" and not result.findings


@pytest.mark.parametrize(
    ("fault", "cause", "layer"),
    [("weights", "channel-imbalance", "second"), ("input", "outliers", "second"), ("table", "outliers", "words")],
)
def test_the_cause_is_confirmed_and_repaired(tmp_path, fault, cause, layer):
    source, result = diagnosed(tmp_path, fault)
    (found,) = result.findings
    assert (found.cause, found.layer) == (cause, layer) and found.recovered > 0.9 and not result.problems
    result.repair(tmp_path / "mended.onnx")
    before, after = (sqnr_in_onnxruntime(source, tmp_path / name) for name in ("int8.onnx", "mended.onnx"))
    assert before < 22 and after > 33 and "With layers in float" in result.remarks[-1]
    products = [one for one in ruyi.load(tmp_path / "mended.onnx").graph.nodes if one.op == "FULLY_CONNECTED"]
    assert sum(one.source_op == "MatMulInteger" for one in products) == 2 + (fault == "table")


@pytest.mark.parametrize(("fault", "larger", "smaller"), [("weights", 0, 1), ("input", 1, 0)])
def test_the_advice_and_the_ranking_tell_weights_from_input(tmp_path, fault, larger, smaller):
    source, result = diagnosed(tmp_path, fault)
    worst, fix = max(result.to_dict()["effects"], key=lambda row: row["share"]), result.findings[0].fix
    parts = worst["weights_sqnr_db"], worst["activations_sqnr_db"]
    assert worst["op"] == "FULLY_CONNECTED" and parts[larger] + 5 < parts[smaller]
    helps = sqnr_in_onnxruntime(source, quantized(source, "channels.onnx", per_channel=True)) > 30
    assert helps == ("per_channel" in fix) == (fault == "weights")
    excluded = re.findall("'(.*?)'", fix.partition("nodes_to_exclude")[2])
    assert sqnr_in_onnxruntime(source, quantized(source, "without.onnx", nodes_to_exclude=excluded)) > 33


def test_a_fault_that_was_tried_alone_says_what_it_gains_amid_the_others(tmp_path, monkeypatch):
    monkeypatch.setattr(examination, "among", lambda case, experiments, finding, others: finding)
    (tried,) = (one.confirmation for one in diagnosed(tmp_path, "both")[1].findings if one.layer == "second")
    assert tried.amid_others < 0.05 < 0.15 < tried.recovered and "Amid the other layers' errors" in str(tried)


def test_codes_that_go_straight_into_a_product_are_not_blamed(tmp_path):
    source = network(tmp_path, "", between="")
    result = ruyi.compare(source, quantized(source), tmp_path / "ids.npy")
    assert result.first_departure is None and min(layer.sqnr_db for layer in result.layers) > 30


def test_a_label_keeps_the_layer_and_drops_the_tools_suffix():
    names = [f"/m/distilbert/transformer/layer.{n}/ffn/lin2/MatMul_quant_output_scale_mul" for n in range(2)]
    labels = short_labels([*names, "/m/outputs/MatMul_quant_output_scale_mul", "/m/lm_head/MatMul_Q4"])
    assert labels[1].endswith("layer.1/ffn/lin2") and labels[3] == "lm_head"


def test_outputs_without_error_do_not_crowd_a_short_ranking(tmp_path):
    source = network(tmp_path, "input")
    session = ruyi.diagnose(source, quantized(source), tmp_path / "ids.npy")._session
    meter = EffectMeter(session.pair)
    errors = {tensor: LocalError(np.array([[1.0, 0.0]] * 3), {}) for tensor in meter.spans}
    noisy = meter.graph.names["second"]
    errors[noisy].energies[1, 1] = 0.1
    assert ranking._noisiest(meter, errors)[0] == noisy
    errors[output := meter.graph.outputs[0]].energies[1, 1] = 0.001
    assert ranking._noisiest(meter, errors)[:2] == [output, noisy]


def test_a_picture_of_many_channels_shows_the_one_that_sets_the_scale():
    peaks = np.where(np.arange(384) == 127, 64, 3)
    assert max(pictures.bars("", peaks, np.flatnonzero(peaks < 12).tolist()).values) == 64


def test_a_repair_that_another_fault_hides_is_called_hardly_better(tmp_path):
    _, result = diagnosed(tmp_path, "both")
    (hidden,) = (replace(one, severity="error") for one in result.findings if one.layer == "second")
    repairs = [
        write_repaired(result._session, result._diagnosis, tmp_path / f"{len(chosen)}.onnx", chosen)
        for chosen in ([hidden], [])
    ]
    assert [one.is_no_better for one in repairs] == [True, False]


def test_every_layer_with_the_fault_is_named(tmp_path):
    random = np.random.default_rng(0)
    wide = np.where(np.arange(WIDTH) == 0, 60, 1).astype(np.float32)
    constants = {name: random.normal(size=(WIDTH, WIDTH)).astype(np.float32) * wide for name in "ab"} | {"wide": wide}
    nodes = [node("MatMul", "x,a", "first"), node("Div", "first,wide", "z"), node("MatMul", "z,b", "second")]
    source = write_model(tmp_path / "a.onnx", [*nodes, node("Div", "second,wide", "y")], {"x": [1, WIDTH]}, constants)
    result = ruyi.diagnose(source, quantized(source), random.normal(size=(16, 1, WIDTH)).astype(np.float32))
    assert all(f"'MatMul:{name}'" in result.findings[0].fix for name in ("first", "second"))
    assert "Also at: MatMul:" in str(result)


@pytest.mark.parametrize("form", ["QOperator", "QDQ"])
def test_unsigned_weights_get_a_scale_for_each_channel(tmp_path, form):
    tools, random = pytest.importorskip("onnxruntime.quantization"), np.random.default_rng(0)
    weights, rows = random.normal(size=(16, 8, 3, 3)), random.random((16, 1, 8, 6, 6), np.float32)
    weights[0] = -200  # The ReLU silences this channel, so only the weights are out of balance.
    nodes = [node("Conv", "x,w", "sums"), node("Relu", "sums", "y")]
    source = write_model(tmp_path / "a.onnx", nodes, {"x": [1, 8, 6, 6]}, {"w": weights.astype(np.float32)})
    feeds = iter({"x": row} for row in rows)
    reader = type("Reader", (), {"get_next": lambda _: next(feeds, None)})()
    types = {"activation_type": tools.QuantType.QUInt8, "weight_type": tools.QuantType.QUInt8}
    tools.quantize_static(source, tmp_path / "b.onnx", reader, tools.QuantFormat[form], **types)
    result = ruyi.diagnose(source, tmp_path / "b.onnx", rows)
    mended = result.repair(tmp_path / "c.onnx")
    assert result.findings[0].cause == "channel-imbalance" and "With layers in float" not in result.remarks[-1]
    assert [layer.weights.type_name for layer in weighted_layers(mended.graph)] == ["uint8"]
    wanted, before, after = (run_onnxruntime(tmp_path / f"{name}.onnx", {"x": rows[0]})["y"][0, 1:] for name in "abc")
    assert sqnr(wanted, before) < 20 and sqnr(wanted, after) > 28
