"""Forms that real converters write, which once had a wrong cause, half a repair or an all-clear."""

import json
from dataclasses import replace

import numpy as np
import onnx
import pytest

import ruyi
from ruyi.engine.analysis.verdict import judge
from ruyi.engine.detection.decoder import load_decoder
from ruyi.engine.formats.load import load_model
from ruyi.engine.formats.tflite import write_tflite
from ruyi.engine.graph import GraphBuilder, Model, Quantization
from ruyi.engine.graph.spans import sharing_scale
from ruyi.engine.mapper.micro.limits import refusals
from ruyi.engine.session.diagnosis import fixing
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.tasks import choose_task
from tests.engine.tasks.test_unjudged_parts import giving, yolo_rows
from tests.helpers import faults
from tests.helpers.commands import ruyi as command
from tests.helpers.float_nets import Net
from tests.helpers.onnx_models import node, write_model
from tests.helpers.oracles import run_litert, run_tflm
from tests.helpers.qdq import decibels

RANDOM = np.random.default_rng(0)
ROWS = RANDOM.normal(size=(64, 16)).astype(np.float32)
FIELDS = "dtype", "data", "quantization"


def pair(net, folder, change, target="tflite-int8"):
    """The float file, and its mapping with `change`d tensors."""
    write_tflite(replace(net.model(), format="tflite"), floats := folder / "float.tflite")
    mapped = load_model(ruyi.quantize(floats, ROWS, output=folder / "mapped.tflite", target=target).path)
    write_tflite(replace(change(mapped), notes={}, metadata={}), spoilt := folder / "spoilt.tflite")
    return floats, spoilt


def with_tensors(model, tensors):
    return faults.with_tensors(
        model, {at: {name: getattr(one, name) for name in FIELDS} for at, one in tensors.items()}
    )


def alarms(found):
    return [one.cause for one in found.findings if one.severity != "note"]


def in_runtime(run, path):
    model = load_model(path)
    source, result = model.inputs[0], model.outputs[0]
    rows = (run(path.read_bytes(), [source.from_real(row[None])])[model.graph.outputs[0]] for row in ROWS[:8])
    return np.array([result.to_real(row) for row in rows])


def test_a_relu6_that_tflite_micro_does_not_rescale(tmp_path):
    def with_own_range(model):
        graph = model.graph
        (rectifier,) = (one for one in graph.nodes if one.op == "RELU6")
        own = replace(graph.tensors[rectifier.outputs[0]], quantization=Quantization.of(6 / 255, -128))
        return with_tensors(model, {rectifier.outputs[0]: own})

    net = Net(1, 16)
    net.op("RELU6", net.op("CONCATENATION", net.dense(net.x, 32), net.op("MUL", net.x, np.float32([3])), axis=1))
    floats, spoilt = pair(net, tmp_path, with_own_range)
    wanted = in_runtime(run_litert, floats)
    assert decibels(wanted, in_runtime(run_tflm, spoilt)) < 10 < 25 < decibels(wanted, in_runtime(run_litert, spoilt))
    found = ruyi.diagnose(floats, spoilt, ROWS)
    assert alarms(found) == ["invalid-quantization"] and faults.alarms(spoilt)[0][0] == "invalid-quantization"
    found.repair(repaired := tmp_path / "repaired.tflite")
    assert decibels(wanted, in_runtime(run_tflm, repaired)) > 25
    assert alarms(ruyi.diagnose(floats, spoilt, ROWS, profile="litert")) == []


def test_a_relu6_is_not_repaired_by_clipping_what_it_is_joined_to(tmp_path):
    builder, narrow, wide = GraphBuilder(), Quantization.of(0.01), Quantization.of(0.1)
    x, other = builder.input("x", (1, 4), np.int8, narrow), builder.input("other", (1, 4), np.int8, wide)
    rectified, joined = builder.tensor("r", (1, 4), np.int8, wide), builder.tensor("y", (1, 8), np.int8, wide)
    builder.node("RELU6", [x], [rectified]), builder.node("CONCATENATION", [rectified, other], [joined], axis=1)
    write_tflite(Model((builder.build([joined]),), "tflite"), path := tmp_path / "joined.tflite")
    found = ruyi.diagnose(path)
    assert alarms(found) == ["invalid-quantization"]
    with pytest.raises(RuyiError, match="nothing was found that Ruyi can repair"):
        found.repair(tmp_path / "repaired.tflite")


def test_a_range_is_shared_across_a_move_in_float():
    builder, steps = GraphBuilder(), Quantization.of(0.1, 3)
    x, again, other = (builder.tensor(name, (1, 4), np.int8, steps) for name in ("x", "again", "other"))
    real, moved, doubled = (builder.tensor(name, (1, 4)) for name in ("real", "moved", "doubled"))
    builder.node("DEQUANTIZE", [x], [real]), builder.node("SQUEEZE", [real], [moved])
    builder.node("QUANTIZE", [moved], [again]), builder.node("ADD", [real, real], [doubled])
    builder.node("QUANTIZE", [doubled], [other])
    graph = replace(builder.build([again, other]), inputs=(x,))
    assert sharing_scale(graph, x) == sharing_scale(graph, again) == {x, again}


def test_a_few_clipped_logits_among_many_are_named_and_repaired(tmp_path):
    def clipped(model):
        logits = model.graph.nodes[-1].inputs[0]
        low, high = model.graph.tensors[logits].to_real(np.int8([-128, 127]))
        scale = (0.45 * high - low) / 255
        steps = Quantization.of(scale, round(-128 - low / scale))
        return with_tensors(model, {logits: replace(model.graph.tensors[logits], quantization=steps)})

    net = Net(1, 16)
    rows = net.noise(1000, 16, spread=1)
    net.op("SOFTMAX", net.op("FULLY_CONNECTED", net.x, rows, net.noise(1000)), beta=1.0)
    found = ruyi.diagnose(*pair(net, tmp_path, clipped), ROWS)
    assert found.verdict.status != "sound" and found.findings[0].evidence.numbers["layer_sqnr_db"] > 22
    assert alarms(found) in (["outliers"], ["calibration-range"])


def test_mild_clipping_in_a_model_that_gives_only_a_truth_value(tmp_path):
    def narrowed(model):
        index = next(one for one in model.graph.nodes if one.op == "FULLY_CONNECTED").outputs[0]
        steps = model.graph.tensors[index].quantization
        own = replace(model.graph.tensors[index], quantization=Quantization.of(0.7 * steps.scale, steps.zero_point))
        return with_tensors(model, {index: own})

    net = Net(1, 16)
    net.op("GREATER", net.dense(net.dense(net.x, 200), 20), np.float32([0]), dtype=bool)
    assert ruyi.diagnose(*pair(net, tmp_path, narrowed), ROWS).samples == 32


def test_an_int64_bias_at_the_limit_of_int32(tmp_path):
    def overflowed(model):
        _, weights, bias = next(one for one in model.graph.nodes if one.op == "FULLY_CONNECTED").inputs
        changed = {}
        for index, first in ((weights, 0), (bias, -(2**31))):
            tensor = model.graph.tensors[index]
            data, scales = tensor.data.copy(), np.broadcast_to(tensor.quantization.scales, 5).copy()
            data[0], scales[0] = first, 1e-9 * scales[0]
            changed[index] = replace(tensor, data=data, quantization=Quantization.of(scales, np.zeros(5, int), 0))
        return with_tensors(model, changed)

    net = Net(1, 16)
    rows = net.noise(5, 16) * np.float32([[0], [1], [1], [1], [1]])
    net.op("FULLY_CONNECTED", net.x, rows, np.float32([-2, 0.1, 0.2, 0.3, 0.4]))
    found = ruyi.diagnose(*pair(net, tmp_path, overflowed, "tflite-int16x8"), ROWS)
    assert alarms(found) == ["bias-overflow"]


def test_a_bias_of_zeros_in_another_scale_is_no_error(tmp_path):
    def relabelled(model):
        bias = next(one for one in model.graph.nodes if one.op == "FULLY_CONNECTED").inputs[2]
        return with_tensors(model, {bias: replace(model.graph.tensors[bias], quantization=Quantization.of(1e-7))})

    net = Net(1, 16)
    net.op("FULLY_CONNECTED", net.x, np.tile(net.noise(1, 16), (5, 1)), np.zeros(5))
    found = faults.findings(pair(net, tmp_path, relabelled)[1], "--profile", "litert")
    assert [(one["cause"], one["severity"]) for one in found] == [("bias-scale", "warning")]


def test_a_float_pad_value_among_integers_is_refused_as_tflite_micro_does(tmp_path):
    builder, steps = GraphBuilder(), Quantization.of(0.1)
    x, y = builder.input("x", (1, 4), np.int16, steps), builder.tensor("y", (1, 6), np.int16, steps)
    sizes, value = builder.constant("sizes", np.int32([[0, 0], [1, 1]])), builder.constant("value", np.float32([0.5]))
    builder.node("PADV2", [x, sizes, value], [y])
    write_tflite(model := Model((builder.build([y]),), "tflite"), path := tmp_path / "pad.tflite")
    with pytest.raises(RuntimeError):
        run_tflm(path.read_bytes(), [np.zeros((1, 4), np.int16)])
    assert "float32 pad value" in next(refusals(model.graph, model.graph.nodes[0])).reason


def rounded_input(path, scale=None):
    nodes = [node("QuantizeLinear", "x,s,z", "q"), node("DequantizeLinear", "q,s,z", "r")] if scale else []
    weights = {"w": np.random.default_rng(1).normal(size=(16, 20)).astype(np.float32)}
    weights |= {"s": np.float32(scale), "z": np.int8(0)} if scale else {}
    return write_model(path, [*nodes, node("MatMul", f"{'r' if scale else 'x'},w", "y")], {"x": [1, 16]}, weights)


@pytest.mark.parametrize(("scale", "words"), [(1, "saw only zeros"), (0.9, "saw far larger values")])
def test_onnxruntimes_scale_for_an_empty_range(tmp_path, scale, words):
    found = ruyi.diagnose(rounded_input(tmp_path / "a.onnx"), rounded_input(tmp_path / "b.onnx", scale), ROWS)
    assert words in found.findings[0].explanation


def test_a_repair_that_loses_more_is_refused_with_the_findings_in_json(tmp_path, monkeypatch):
    models = rounded_input(tmp_path / "a.onnx"), rounded_input(tmp_path / "b.onnx", 0.9)
    # A tenth more of the noise: too little for the smooth loss to tell, but the verdict's figure shows it.
    monkeypatch.setattr(fixing, "_repaired", lambda *_: load_model(rounded_input(tmp_path / "c.onnx", 0.96)))
    np.save(tmp_path / "x.npy", ROWS)
    result = command("diagnose", *models, "-i", tmp_path / "x.npy", "--repair", tmp_path / "d.onnx", "--json")
    assert result.status == 2 and "makes the result worse" in result.err and json.loads(result.out)["findings"]
    assert not (tmp_path / "d.onnx").exists()


def test_a_repair_of_a_file_that_onnxruntime_refuses_is_not_sound(tmp_path):
    floats, coarse = rounded_input(tmp_path / "a.onnx"), rounded_input(tmp_path / "b.onnx", 0.9)
    (file := onnx.load(coarse)).graph.node[-1].attribute.append(onnx.helper.make_attribute("fused", 1))
    onnx.save(file, coarse)
    found = ruyi.diagnose(floats, coarse, ROWS)
    found.repair(tmp_path / "repaired.onnx")
    assert "Inconclusive: onnxruntime will not load" in found.remarks[-1]


def test_a_repair_that_cannot_run_is_refused(tmp_path):
    def with_a_byte_bias(model):
        bias = next(one for one in model.graph.nodes if one.op == "FULLY_CONNECTED").inputs[2]
        narrow = replace(model.graph.tensors[bias], dtype=np.dtype(np.int8), data=np.ones(5, np.int8))
        return with_tensors(model, {bias: replace(narrow, quantization=Quantization.of(0.01))})

    net = Net(1, 16)
    net.dense(net.x)
    found = ruyi.diagnose(*pair(net, tmp_path, with_a_byte_bias), ROWS)
    with pytest.raises(RuyiError, match="the repaired model cannot run"):
        found.repair(tmp_path / "repaired.tflite")


def test_a_candidate_that_ends_early_says_so(tmp_path):
    weights = {"w": RANDOM.normal(size=(16, 20)).astype(np.float32), "v": RANDOM.normal(size=20).astype(np.float32)}
    nodes = [node("MatMul", "x,w", "raw"), node("Sin", "raw", "wave"), node("Mul", "wave,v", "y")]
    whole, cut = (write_model(tmp_path / f"{n}.onnx", nodes[:n], {"x": [1, 16]}, weights) for n in (3, 1))
    assert "the candidate ends before 'y'" in ruyi.compare(whole, cut, ROWS).verdict.summary
    assert "ends before" not in ruyi.compare(whole, whole, ROWS, candidate_profile="litert").verdict.summary


@pytest.mark.parametrize(("ceiling", "wanted"), [(0.85, "sound"), (0.05, "inconclusive")])
def test_a_detectors_map_of_scores_that_is_clipped(ceiling, wanted):
    task = choose_task(giving([(1, 7, 84), (1, 400, 1)]), "boxes", load_decoder("yolo-v8"))
    scores = np.full((40, 1, 400, 1), 0.04, np.float32) + RANDOM.uniform(0, 0.01, (40, 1, 400, 1))
    scores[:4, 0, 0] = 0.95  # Too few to show in the output's energy.
    records = [task.record([rows := yolo_rows(1), one], [rows, one.clip(0, ceiling)]) for one in scores]
    records = [replace(one, hidden=tuple(h for h in one.hidden if h.kind == "ceiling")) for one in records]
    assert judge(task, records).status == wanted
