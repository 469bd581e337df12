"""Graphs in the forms that PyTorch's exporters and quantizers give. Repaired files are measured in their runtimes."""

from dataclasses import replace

import numpy as np
import onnx
import pytest
from onnx import TensorProto, numpy_helper

import ruyi
from ruyi.engine.formats.tflite import write_tflite
from ruyi.engine.graph import GraphBuilder, Model, Quantization
from tests.helpers.onnx_models import node, quantized_by_onnxruntime, run_onnxruntime, write_model
from tests.helpers.oracles import run_litert

RANDOM = np.random.default_rng(0)


def noise(*shape, spread=1.0):
    return RANDOM.normal(0, spread, shape).astype(np.float32)


ROWS, STEPS = noise(64, 32), noise(32, 8, 8)
DENSE = {"w1": noise(32, 32, spread=0.2), "w2": noise(32, 32, spread=0.2)}


def feeds(samples):
    return [{"x": one[None]} for one in samples]


def alarms(diagnosis):
    return [finding.cause for finding in diagnosis.findings if finding.severity != "note"]


def sqnr(expected, actual):
    return 10 * np.log10(np.square(expected).sum() / np.square(actual - expected).sum())


def two_layers(folder, middle=(), constants=None):
    nodes = [node("Gemm", "x,w1", "a", transB=1), node("Relu", "a", "r"), *middle]
    nodes.append(node("Gemm", f"{nodes[-1].output[0]},w2", "y", transB=1))
    return write_model(folder / "float.onnx", nodes, {"x": [1, 32]}, DENSE | (constants or {}))


def test_a_cast_between_a_layer_and_its_relu_hides_neither(tmp_path):
    def coded(real, name):
        codes, cast = f"{name}/codes", f"{name}/cast"
        steps = [node("QuantizeLinear", f"{real},step,zero", codes), node("Cast", codes, cast, to=TensorProto.UINT8)]
        return [*steps, node("DequantizeLinear", f"{cast},step,zero", name)]

    pictures, weights = noise(16, 3, 8, 8), {"w1": noise(8, 3, 3, 3, spread=0.2), "w2": noise(8, 8, 1, 1, spread=0.2)}
    nodes = [node("Conv", "x,w1", "a"), node("Relu", "a", "r"), node("Conv", "r,w2", "y")]
    source = write_model(tmp_path / "float.onnx", nodes, {"x": [1, 3, 8, 8]}, weights)
    nodes = [*coded("x", "x1"), node("DequantizeLinear", "c1,fine", "w1"), node("Conv", "x1,w1", "g")]
    nodes += [*coded("g", "g1"), node("Relu", "g1", "p"), *coded("p", "p1"), node("Conv", "p1,w2", "y")]
    constants = {"step": np.float32(0.04), "zero": np.uint8(128), "fine": np.float32(0.007), "w2": weights["w2"]}
    constants["c1"] = np.rint(weights["w1"] / 0.007).astype(np.int8)
    candidate = write_model(tmp_path / "eager.onnx", nodes, {"x": [1, 3, 8, 8]}, constants)
    diagnosis = ruyi.diagnose(source, candidate, pictures)
    assert diagnosis.verdict.status == "sound"
    assert alarms(diagnosis) == []


def test_a_batch_norm_after_a_relu_is_not_taken_for_part_of_the_layer_before(tmp_path):
    statistics = {
        "gain": 1 + noise(32, spread=0.2),
        "shift": noise(32),
        "mean": noise(32),
        "variance": np.ones(32, "f4"),
    }
    source = two_layers(tmp_path, [node("BatchNormalization", "r,gain,shift,mean,variance", "n")], statistics)
    candidate = quantized_by_onnxruntime(source, tmp_path / "int8.onnx", feeds(ROWS))
    layers = ruyi.compare(source, candidate, ROWS).to_dict()["layers"]
    assert {"r", "n"} <= {layer["name"] for layer in layers}
    assert min(layer["sqnr_db"] for layer in layers if layer["sqnr_db"] is not None) > 25


def test_observers_that_never_ran_are_named(tmp_path):
    source = two_layers(tmp_path)
    model = onnx.load(quantized_by_onnxruntime(source, path := tmp_path / "int8.onnx", feeds(ROWS)))
    for entry in model.graph.initializer:
        if not entry.name.startswith("w"):
            default = np.float32(1) if entry.name.endswith("scale") else np.int8(-128)
            entry.CopyFrom(numpy_helper.from_array(default, entry.name))
    onnx.save(model, path)
    diagnosis = ruyi.diagnose(source, path, ROWS)
    assert alarms(diagnosis) == ["calibration-range"]
    assert "never calibrated" in diagnosis.findings[0].explanation


def test_calibration_on_raw_pixels_is_no_fault_of_a_zero_point(tmp_path):
    source = two_layers(tmp_path)
    pixels = RANDOM.uniform(0, 255, ROWS.shape).astype(np.float32)
    diagnosis = ruyi.diagnose(source, quantized_by_onnxruntime(source, tmp_path / "int8.onnx", feeds(pixels)), ROWS)
    assert alarms(diagnosis) == ["calibration-range"]
    assert "far larger values" in diagnosis.findings[0].explanation


def causal_attention(folder, masked):
    nodes = [node("MatMul", "x,w", "scores"), node("Add", "scores,mask", "masked"), node("Softmax", "masked", "shares")]
    constants = {"w": np.eye(8, dtype="f4") / 2 + 0.05, "mask": np.triu(np.full((1, 8, 8), masked, "f4"), 1)}
    return write_model(folder / "float.onnx", [*nodes, node("MatMul", "shares,x", "y")], {"x": [1, 8, 8]}, constants)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_mask_of_minus_infinity_is_named_and_repaired_although_the_file_cannot_run(tmp_path):
    source, fixed = causal_attention(tmp_path, -np.inf), tmp_path / "fixed.onnx"
    diagnosis = ruyi.diagnose(
        source, quantized_by_onnxruntime(source, tmp_path / "int8.onnx", feeds(STEPS)), STEPS, repair=fixed
    )
    assert alarms(diagnosis) == ["sentinel-constant"]
    assert diagnosis.to_dict()["repaired_verdict"]["status"] == "sound"
    assert sqnr(*(run_onnxruntime(path, {"x": STEPS[:1]})["y"] for path in (source, fixed))) > 25


def test_such_a_mask_in_an_integer_model_becomes_finite(tmp_path):
    model = ruyi.quantize(causal_attention(tmp_path, -20), STEPS, keep_wider=False)
    add = next(one for one in model.graph.nodes if one.op == "ADD")
    (mask,), tensors = (at for at in add.inputs if at in model.graph.constants), list(model.graph.tensors)
    tensors[mask] = replace(tensors[mask], quantization=Quantization.of(3.4e38 / 255, 127))
    ruyi.save(model.with_graph(replace(model.graph, tensors=tuple(tensors))), path := tmp_path / "int8.tflite")
    source, fixed = causal_attention(tmp_path, -np.inf), tmp_path / "fixed.tflite"
    assert alarms(ruyi.diagnose(source, path, STEPS, repair=fixed)) == ["sentinel-constant"]
    graph = ruyi.load(fixed).graph
    assert all(graph.tensors[tensor].quantization for tensor in graph.producers)
    codes = run_litert(fixed.read_bytes(), [graph.tensors[graph.inputs[0]].from_real(STEPS[:1])])[graph.outputs[0]]
    assert sqnr(run_onnxruntime(source, {"x": STEPS[:1]})["y"], graph.tensors[graph.outputs[0]].to_real(codes)) > 25


def test_a_clip_of_the_codes_is_no_wasted_range(tmp_path):
    def three_layers(name, activation, constants):
        nodes = [node("Conv", "x,w1", "a"), *activation("a", "r"), node("Conv", "r,w2", "b"), *activation("b", "s")]
        nodes.append(node("Conv", "s,w3", "y"))
        return write_model(tmp_path / name, nodes, {"x": [1, 8, 8, 8]}, weights | constants)

    def two_bits(real, name):
        steps = [node("Relu", real, f"{name}0"), node("QuantizeLinear", f"{name}0,step,zero", f"{name}1")]
        steps.append(node("Clip", f"{name}1,zero,most", f"{name}2"))
        return [*steps, node("DequantizeLinear", f"{name}2,step,zero", name)]

    weights = {f"w{layer}": noise(8, 8, 1, 1, spread=0.4) for layer in (1, 2, 3)}
    source = three_layers("float.onnx", lambda real, name: [node("Relu", real, name)], {})
    codes = {"step": np.float32(1.5), "zero": np.uint8(0), "most": np.uint8(3)}
    diagnosis = ruyi.diagnose(source, three_layers("a2.onnx", two_bits, codes), noise(32, 8, 8, 8))
    assert diagnosis.verdict.status == "broken"
    assert "calibration-range" not in [finding.cause for finding in diagnosis.findings]


@pytest.mark.parametrize(("seed", "is_related"), [(1, True), (2, False)])
def test_an_unrolled_lstm_is_related_to_the_fused_one(tmp_path, seed, is_related):
    def lstm(name, random):
        shapes = {"w1": (1, 32, 8), "r1": (1, 32, 8), "w2": (1, 32, 8), "r2": (1, 32, 8), "head": (8, 8)}
        weights = {f"{name}{key}": random.normal(0, 0.4, shape).astype("f4") for key, shape in shapes.items()}
        nodes = [node("Transpose", "x", f"{name}0", perm=[1, 0, 2])]
        for layer in (1, 2):
            nodes += [
                node("LSTM", f"{name}{layer - 1},{name}w{layer},{name}r{layer}", f"{name}h{layer}", hidden_size=8)
            ]
            nodes += [node("Squeeze", f"{name}h{layer},axis", f"{name}{layer}")]
        nodes += [node("MatMul", f"{name}2,{name}head", "y")]
        return write_model(tmp_path / f"{name}.onnx", nodes, {"x": [1, 8, 8]}, weights | {"axis": np.array([1])})

    ruyi.save(ruyi.quantize(lstm("a", np.random.default_rng(1)), STEPS), unrolled := tmp_path / "unrolled.tflite")
    compared = ruyi.compare(lstm("b", np.random.default_rng(seed)), unrolled, STEPS)
    assert all("unrelated" not in problem.message for problem in compared.problems) == is_related
    if not is_related:
        with pytest.raises(ruyi.RuyiError, match=r"their weights differ.*one checkpoint"):
            ruyi.diagnose(tmp_path / "b.onnx", unrolled, STEPS)


def test_an_export_in_training_mode_says_so(tmp_path):
    source = two_layers(
        tmp_path, [node("Dropout", "r,ratio,training", "d")], {"ratio": np.float32(0.2), "training": True}
    )
    assert any("eval()" in problem.hint for problem in ruyi.load(source).problems)


def test_a_loaders_batches_may_be_stacked(tmp_path):
    pictures, weights = noise(12, 3, 6, 6), {"w": noise(4, 3, 3, 3)}
    source = write_model(tmp_path / "float.onnx", [node("Conv", "x,w", "y")], {"x": [1, 3, 6, 6]}, weights)
    candidate = quantized_by_onnxruntime(source, tmp_path / "int8.onnx", feeds(pictures))
    stacked = ruyi.compare(source, candidate, pictures.reshape(3, 4, 3, 6, 6)).verdict
    assert stacked == ruyi.compare(source, candidate, pictures).verdict


def test_normalize_makes_an_embedding(tmp_path):
    nodes = [node("Gemm", "x,w1", "v"), node("ReduceL2", "v", "norm", axes=[1]), node("Clip", "norm,least", "safe")]
    nodes += [node("Expand", "safe,shape", "wide"), node("Div", "v,wide", "y")]
    constants = DENSE | {"least": np.float32(1e-12), "shape": np.array([1, 32])}
    source = write_model(tmp_path / "float.onnx", nodes, {"x": [1, 32]}, constants)
    assert ruyi.compare(source, source, ROWS).verdict.task == "embedding"


@pytest.mark.parametrize(("shape", "task"), [((1,), "classes"), ((6,), "classes"), ((2, 28, 28), "masks")])
def test_raw_scores_whose_decisions_stay_are_blamed_only_as_a_signal(tmp_path, shape, task):
    def gain(name, factor):
        nodes = [node("Mul", "x,gain", "scaled"), node("Add", "scaled,zero", "y")]
        constants = {"gain": np.float32(factor), "zero": np.float32(0)}
        if len(shape) == 3:
            nodes = [node("Conv", "x,gain", "y")]
            constants = {"gain": factor * np.eye(2, 3, dtype="f4")[..., None, None]}
        return write_model(tmp_path / name, nodes, {"x": [1, *given]}, constants)

    given = (3, *shape[1:]) if len(shape) == 3 else shape
    models, samples = (gain("a.onnx", 20), gain("b.onnx", 17)), noise(200, *given)
    verdict = ruyi.compare(*models, samples).verdict
    assert verdict.status == "inconclusive"
    assert f"choose the task {task}" in verdict.summary
    assert ruyi.compare(*models, samples, task="signal").verdict.status == "degraded"
    assert ruyi.compare(*models, samples, task=task).verdict.status == "sound"
    assert ruyi.compare(*models, np.abs(samples)).verdict.status in {"degraded", "broken"}


def test_a_lone_logit_between_0_and_1_is_no_probability(tmp_path):
    def shifted(name, offset):
        return write_model(tmp_path / name, [node("Add", "x,b", "y")], {"x": [1, 1]}, {"b": np.float32(offset)})

    logits = np.append(np.linspace(-20, 20, 99), 0.95).astype("f4")[:, None]
    assert ruyi.compare(shifted("a.onnx", 0), shifted("b.onnx", 0.35), logits, task="classes").verdict.status == "sound"


@pytest.mark.parametrize("keep_wider", [True, False])
def test_a_softplus_that_is_spelled_out_takes_no_logarithm_of_zero(tmp_path, keep_wider):
    nodes = [
        node("MatMul", "x,w1", "sums"),
        node("Exp", "sums", "grown"),
        node("Add", "grown,one", "guarded"),
        node("Log", "guarded", "soft"),
        node("MatMul", "soft,w2", "y"),
    ]
    source = write_model(tmp_path / "float.onnx", nodes, {"x": [1, 32]}, DENSE | {"one": np.float32(1)})
    mapped = ruyi.quantize(source, 3 * ROWS, keep_wider=keep_wider, output=tmp_path / "int8.tflite")
    tensors = run_litert(mapped.path.read_bytes(), [np.zeros((1, 32), np.int8)]).values()
    assert all(np.isfinite(values).all() for values in tensors) == keep_wider
    assert any("logarithm" in problem.message for problem in mapped.problems) == keep_wider
    verdict = ruyi.compare(source, mapped.path, 3 * ROWS, candidate_runner="litert", task="signal").verdict
    assert (verdict.status == "sound") == keep_wider


@pytest.mark.parametrize(("floor", "wraps"), [(0.1, True), (1e-3, False)])
def test_quantizing_minus_infinity_is_no_all_clear_where_runtimes_differ(tmp_path, floor, wraps):
    nodes = [node("Add", "x,floor", "guarded"), node("Log", "guarded", "levels"), node("MatMul", "levels,w", "y")]
    heard = np.arange(32) > 0  # The silent band does no harm here, but would with other weights.
    constants = {"floor": np.float32(floor), "w": DENSE["w1"] * heard[:, None]}
    source = write_model(tmp_path / "float.onnx", nodes, {"x": [1, 32]}, constants)
    powers = np.exp(2 + ROWS.clip(-0.5, 2.5)) * heard
    mapped = ruyi.quantize(source, powers, keep_wider=False, output=tmp_path / "int8.tflite")
    for verdict in (
        mapped.verdict,
        *(job(source, mapped.path, powers).verdict for job in (ruyi.compare, ruyi.diagnose)),
    ):
        assert (verdict.status, "runtimes differ" in verdict.summary) == ("inconclusive" if wraps else "sound", wraps)
    runs = [ruyi.compare(source, mapped.path, powers, candidate_runner=name) for name in ("litert", "litert-reference")]
    assert [run.verdict.status for run in runs] == ["sound", "sound"]


def test_a_spectrum_keeps_its_imaginary_parts_for_the_next_layer(tmp_path):
    def written(name, gain):
        builder = GraphBuilder()
        x, scaled = builder.input("x", (1, 1, 32)), builder.tensor("scaled", (1, 1, 32))
        spectrum, real = builder.tensor("spectrum", (1, 1, 17), np.complex64), builder.tensor("y", (1, 1, 17))
        builder.node("MUL", [x, builder.constant("gain", np.float32([gain]))], [scaled])
        builder.node("RFFT2D", [scaled, builder.constant("lengths", np.int32([1, 32]))], [spectrum])
        builder.node("COMPLEX_ABS", [spectrum], [real])
        write_tflite(Model((builder.build([real]),), "tflite"), tmp_path / name)
        return tmp_path / name

    *_, spectrum, real = ruyi.compare(written("a.tflite", 1), written("b.tflite", 1.01), ROWS[:, None]).layers
    assert spectrum.reference_mean == pytest.approx(np.fft.rfft(ROWS).real.mean(), rel=1e-4)
    assert real.isolated_sqnr_db > 100
    assert ruyi.diagnose(tmp_path / "a.tflite", written("c.tflite", 1), ROWS[:, None], profile="litert").findings == ()
