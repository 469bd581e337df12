"""Faults of the conversion that look like the noise of quantizing, and differences that are no fault."""

import numpy as np
import onnx
import pytest

import ruyi
from ruyi.engine.formats.tflite import write_tflite
from ruyi.engine.graph import GraphBuilder, Model
from tests.engine.analysis.diagnosis.test_dynamic import quantized
from tests.helpers.onnx_models import node, quantized_by_onnxruntime, write_model

RANDOM = np.random.default_rng(0)
ROWS = RANDOM.normal(0, 1, (200, 24)).astype(np.float32)
FIRST, SECOND = RANDOM.normal(0, 0.2, (2, 24, 24)).astype(np.float32)


def alarms(*arguments, **options):
    return [finding for finding in ruyi.diagnose(*arguments, **options).findings if finding.severity != "note"]


def two_layers(path, second=SECOND, after=(), constants=None):
    nodes = [node("MatMul", "x,first", "a"), node("Relu", "a", "r"), node("MatMul", "r,second", "scores"), *after]
    return write_model(path, nodes, {"x": [1, 24]}, {"first": FIRST, "second": second, **(constants or {})})


def calibrated(source, rows, name="int8.onnx"):
    return quantized_by_onnxruntime(source, source.with_name(name), ({"x": row[None]} for row in rows))


@pytest.mark.parametrize("options", [{}, {"per_channel": True}, {"reduce_range": True}])
def test_exchanged_labels_under_dynamic_quantization_are_no_rounding(tmp_path, options):
    source, order = two_layers(tmp_path / "float.onnx"), [0, 1, 5, 3, 4, 2, *range(6, 24)]
    assert alarms(source, quantized(source, **options), ROWS) == []
    wrong = quantized(two_layers(tmp_path / "sorted.onnx", SECOND[:, order]), **options)
    (finding,) = alarms(source, wrong, ROWS, task="signal")
    assert finding.cause == "operator-mismatch" and "channels 2, 5 have changed places" in finding.evidence.summary


def test_a_lone_value_is_not_explained_by_the_samples_where_it_is_near_zero(tmp_path):
    source = two_layers(tmp_path / "float.onnx", SECOND[:, :1])
    calm = ROWS * np.where(np.arange(len(ROWS)) % 20, 0.3, 2).astype(np.float32)[:, None]
    found = alarms(source, calibrated(source, 0.3 * ROWS), calm)
    assert [finding.cause in {"calibration-range", "outliers"} for finding in found] == [True]


def test_a_mask_in_the_output_is_named(tmp_path):
    after = [node("Add", "scores,mask", "y")]
    source = two_layers(tmp_path / "float.onnx", after=after, constants={"mask": np.float32([-1e4] * 4 + [0] * 20)})
    assert [finding.cause for finding in alarms(source, calibrated(source, ROWS), ROWS)] == ["sentinel-constant"]


def test_a_product_that_is_never_negative_keeps_its_bias_in_the_pairing(tmp_path):
    after = [node("Add", "scores,bias", "y")]
    source = two_layers(tmp_path / "float.onnx", np.abs(SECOND[:, :1]), after, {"bias": np.float32([0.5])})
    layers = ruyi.compare(source, calibrated(source, ROWS), ROWS).layers
    assert min(layer.isolated_sqnr_db for layer in layers) > 25


def test_a_softmax_that_only_the_candidate_has_is_named(tmp_path):
    source = two_layers(tmp_path / "float.onnx")
    added = calibrated(two_layers(tmp_path / "added.onnx", after=[node("Softmax", "scores", "y")]), ROWS)
    verdict = ruyi.compare(source, added, ROWS, task="classes").verdict
    assert verdict.status == "inconclusive" and "ends in a SOFTMAX" in verdict.summary
    nodes = onnx.load(tmp_path / "added.onnx").graph.node
    constants = {"first": FIRST, "second": SECOND}
    both = write_model(tmp_path / "both.onnx", nodes, {"x": [1, 24]}, constants, outputs=["scores", "y"])
    assert ruyi.compare(source, both, ROWS, task="classes").verdict.status == "sound"


def test_a_wrong_layer_is_a_warning_though_the_model_gets_away_with_it(tmp_path):
    def written(name, op):
        after = [node(op, "x", "side"), node("Mul", "side,faint", "little"), node("Add", "scores,little", "y")]
        return two_layers(tmp_path / name, after=after, constants={"faint": np.float32(0.003)})

    diagnosis = ruyi.diagnose(written("float.onnx", "Sin"), written("other.onnx", "Cos"), ROWS)
    assert diagnosis.verdict.status == "sound"
    assert [(one.cause, one.severity) for one in diagnosis.findings] == [("operator-mismatch", "warning")]


@pytest.mark.parametrize(
    ("op", "value", "last", "words"), [("ADD", 1e-8, "LOG", "is zero"), ("SUB", 68000, "NEG", "clamped to 65,504")]
)
def test_a_constant_that_float16_cannot_hold(tmp_path, op, value, last, words):
    def written(name, dtype):
        builder = GraphBuilder()
        x, both, y = builder.input("x", (1, 24)), builder.tensor("both", (1, 24)), builder.tensor("y", (1, 24))
        constant = builder.constant("stored", np.array([min(value, float(np.finfo(dtype).max))], dtype))
        if dtype == np.float16:
            builder.node("DEQUANTIZE", [constant], [constant := builder.tensor("constant", (1,))])
        builder.node(op, [x, constant], [both])
        builder.node(last, [both], [y])
        write_tflite(Model((builder.build([y]),), "tflite"), tmp_path / name)
        return tmp_path / name

    rows = np.maximum(ROWS, 0) if op == "ADD" else 68000 + 1000 * ROWS
    (finding,) = alarms(written("float.tflite", np.float32), written("half.tflite", np.float16), rows, profile="litert")
    assert finding.cause == "fp16-overflow" and words in finding.evidence.summary
