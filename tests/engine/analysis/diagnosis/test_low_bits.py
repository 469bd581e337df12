"""Weights of four bits. Each repaired file is measured in LiteRT or onnxruntime."""

from dataclasses import replace

import numpy as np
import pytest
from onnx import TensorProto, helper

import ruyi
from ruyi.engine.analysis.pairing.parameters import weighted_layers
from ruyi.engine.analysis.sensitivity.mixing import Mixer
from ruyi.engine.analysis.sensitivity.repair import Reweight, _with_constant, apply_repairs
from ruyi.engine.formats.tflite.packing import Blocks
from ruyi.engine.graph import GraphBuilder, Model, Quantization
from ruyi.engine.graph.tensor import BLOCKS
from tests.helpers.onnx_models import node, run_onnxruntime, write_model
from tests.helpers.oracles import run_litert

WIDTH = 64
INT4 = helper.tensor_dtype_to_np_dtype(TensorProto.INT4)
RANDOM = np.random.default_rng(0)
GAINS = {"faint": 0.03, "loud": 1, "quiet": 0.05}
WEIGHTS = {name: RANDOM.normal(0, gain, (WIDTH, WIDTH)).astype(np.float32) for name, gain in GAINS.items()}
ROWS, OTHER_ROWS = RANDOM.normal(size=(2, 32, 1, WIDTH)).astype(np.float32)


def sqnr(run, source, candidate):
    one, other = (np.stack([run(path, row) for row in OTHER_ROWS]) for path in (source, candidate))
    return 10 * np.log10(np.square(one).sum() / np.square(other - one).sum())


def in_litert(path, row):
    graph = ruyi.load(path).graph
    arrays = run_litert(path.read_bytes(), [graph.tensors[graph.inputs[0]].from_real(row)], kernels="optimized")
    return graph.tensors[graph.outputs[0]].to_real(arrays[graph.outputs[0]])


def in_onnxruntime(path, row):
    return run_onnxruntime(path, {"x": row})["y"]


def four_bits(real, largest=7):
    steps = Quantization.of(np.abs(real).max(axis=1) / largest, 0, 0)
    return steps.quantize(real, np.dtype(np.int8)), steps


def tflite_sum(path, form):
    """The sum of three products, of which only the loud one matters."""
    builder, products = GraphBuilder(), []
    x = builder.input("x", (1, WIDTH))
    for name, real in WEIGHTS.items():
        weights = builder.constant(f"{name}/w", real)
        if form != "float":
            builder.tensors[weights] = replace(builder.tensors[weights].with_data(*four_bits(real)), storage="INT4")
        if form == "blocks":
            codes = builder.tensors[weights]
            scales = builder.tensors[builder.constant(f"{name}/s", codes.quantization.scales[:, None].astype("f2"))]
            extras = {BLOCKS: Blocks(codes, scales, None, WIDTH, ())}
            builder.tensors[weights] = replace(
                codes.with_data(codes.to_real(codes.data)), storage="INT4", extras=extras
            )
        if form == "weight-only":
            builder.node("DEQUANTIZE", [weights], [weights := builder.tensor(f"{name}/real", real.shape)])
        products.append(builder.tensor(name, (1, WIDTH)))
        builder.node("FULLY_CONNECTED", [x, weights, builder.constant(f"{name}/b", real[0])], products[-1:])
    builder.node("ADD", products[::2], [rest := builder.tensor("rest", (1, WIDTH))])
    builder.node("ADD", [rest, products[1]], [y := builder.tensor("y", (1, WIDTH))])
    ruyi.save(Model((builder.build([y]),), "tflite"), path)
    return path


def with_integer_activations(source, path):
    model = ruyi.quantize(source, ROWS, target="tflite-int8")
    graph = model.graph
    for layer in weighted_layers(model.graph):
        codes, steps = four_bits(layer.parameters.weights)
        graph = _with_constant(graph, layer.index, 1, replace(layer.weights.with_data(codes, steps), storage="INT4"))
        sums = Quantization.of(steps.scales * layer.source.quantization.scale)
        bias = layer.bias.with_data(sums.quantize(layer.parameters.bias, np.dtype(np.int32)), sums)
        graph = _with_constant(graph, layer.index, 2, bias)
    ruyi.save(model.with_graph(graph), path)
    return path


def onnx_sum(path, form):
    nodes, constants = [], {}
    for name, real in WEIGHTS.items():
        codes, steps = four_bits(real, 127 if form == "int8" else 7)
        if form == "MatMulNBits":
            nibbles = (codes + 8).astype(np.uint8)
            constants |= {f"{name}_w": (nibbles[:, ::2] | nibbles[:, 1::2] << 4)[:, None], f"{name}_s": steps.scales}
            sizes = {"K": WIDTH, "N": WIDTH, "bits": 4, "block_size": WIDTH}
            inputs = ["x", f"{name}_w", f"{name}_s"]
            nodes.append(helper.make_node(form, inputs, [name], f"{name}_Q4", domain="com.microsoft", **sizes))
            continue
        if form == "float":
            constants[f"{name}_w"] = real.T.copy()
        else:
            constants[f"{name}_codes"] = codes.T.astype(np.int8 if form == "int8" else INT4)
            constants[f"{name}_s"] = steps.scales[None] if form == "blocks" else steps.scales
            attrs = {"axis": 0, "block_size": WIDTH} if form == "blocks" else {"axis": 1}
            nodes.append(node("DequantizeLinear", f"{name}_codes,{name}_s", f"{name}_w", **attrs))
        nodes.append(helper.make_node("MatMul", ["x", f"{name}_w"], [name], name))
    nodes += [node("Add", "faint,quiet", "rest"), node("Add", "rest,loud", "y")]
    return write_model(path, nodes, {"x": [1, WIDTH]}, constants, opset=21)


def check(source, candidate, run):
    result = ruyi.diagnose(source, candidate, ROWS)
    (found,) = (one for one in result.findings if one.stage == "model")
    assert (found.cause, found.layer, found.others) == ("low-bit-weights", "loud", ())
    assert "Of the 3 such layers, it is enough to widen 1, with 33%" in found.evidence.summary
    result.repair(mended := candidate.with_stem("mended"))
    assert result.to_dict()["repaired_verdict"]["status"] == "sound"
    assert sqnr(run, source, candidate) < 22 and sqnr(run, source, mended) > 30
    return found, mended


@pytest.mark.parametrize("form", ["dynamic-range", "weight-only", "blocks", "integer"])
def test_only_the_layer_that_matters_gets_eight_bits(tmp_path, form):
    source, path = tflite_sum(tmp_path / "float.tflite", "float"), tmp_path / "int4.tflite"
    candidate = with_integer_activations(source, path) if form == "integer" else tflite_sum(path, form)
    _, mended = check(source, candidate, in_litert)
    assert [layer.weights.type_name for layer in weighted_layers(ruyi.load(mended).graph)] == ["int4", "int8", "int4"]


@pytest.mark.parametrize("form", ["MatMulNBits", "blocks", "channels"])
def test_an_onnx_file_is_repaired_as_its_verdict_says(tmp_path, form):
    source = onnx_sum(tmp_path / "float.onnx", "float")
    found, _ = check(source, onnx_sum(tmp_path / "int4.onnx", form), in_onnxruntime)
    assert ("nodes_to_exclude=['loud']" in found.fix) == (form == "MatMulNBits")


def test_weights_that_a_file_cannot_take_are_not_dropped_in_silence(tmp_path):
    model = ruyi.load(onnx_sum(tmp_path / "int4.onnx", "MatMulNBits"))
    layer = weighted_layers(model.graph)[0]
    changed = _with_constant(model.graph, layer.index, 1, layer.weights.with_data(WEIGHTS["faint"]))
    with pytest.raises(ruyi.RuyiError, match="cannot be written into an ONNX file"):
        ruyi.save(model.with_graph(changed), tmp_path / "changed.onnx")
    with pytest.raises(ValueError, match="no weights that can be quantized again"):
        apply_repairs(model, [Reweight(layer.index, layer.parameters)])


def test_rounded_weights_in_a_float_model_are_not_taken_for_other_weights(tmp_path):
    result = ruyi.diagnose(onnx_sum(tmp_path / "a.onnx", "float"), onnx_sum(tmp_path / "b.onnx", "int8"), ROWS)
    assert result.verdict.status == "sound" and not result.findings


def test_a_rounded_table_of_positions_is_no_other_operator(tmp_path):
    real = WEIGHTS["loud"]
    codes, steps = four_bits(real)
    constants = {"table": real, "codes": codes.astype(INT4), "s": steps.scales[:, None], "at": np.int64([3])}
    attrs = {"domain": "com.microsoft", "block_size": WIDTH}
    lookups = node("Gather", "table,at", "row"), node("GatherBlockQuantized", "codes,at,s", "row", **attrs)
    pair = [
        write_model(
            tmp_path / f"{one.op_type}.onnx", [one, node("Add", "x,row", "y")], {"x": [1, WIDTH]}, constants, 21
        )
        for one in lookups
    ]
    assert {one.cause for one in ruyi.diagnose(*pair, ROWS).findings} == {"unexplained"}


def test_layers_that_cannot_be_exchanged_do_not_end_the_diagnosis(tmp_path, monkeypatch):
    def refuse(*_):
        raise ruyi.RuyiError("it does not fit")

    monkeypatch.setattr(Mixer, "_replace", refuse)
    pair = tflite_sum(tmp_path / "a.tflite", "float"), tflite_sum(tmp_path / "b.tflite", "weight-only")
    result = ruyi.diagnose(*pair, ROWS)
    assert result.verdict.status == "degraded" and result.findings[0].cause == "unexplained"
    assert any("low-bit-weights could not be tried" in one.message for one in result.problems)
