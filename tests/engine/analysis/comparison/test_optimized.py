"""Candidates that went through an optimizer which their reference did not, and ones that only Ruyi computes well."""

import numpy as np
import pytest

import ruyi
from ruyi.engine.analysis.interface import mismatches
from ruyi.engine.analysis.pairing.pairing import pair_graphs
from ruyi.engine.analysis.sensitivity.unrounded import Unrounded
from ruyi.engine.formats.save import save_model
from ruyi.engine.graph import GraphBuilder, Quantization
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.runners import InterpreterRunner
from tests.helpers import transformer
from tests.helpers.graphs import sqnr
from tests.helpers.onnx_models import node, run_onnxruntime, write_model
from tests.helpers.oracles import run_litert
from tests.helpers.weighted_models import one_op

RANDOM = np.random.default_rng(0)


def feed_forward(path, *, fused):
    nodes = [node("MatMul", "x,up.weights", "up.product")]
    if fused:
        nodes += [node("BiasGelu", "up.product,up.bias", "g", domain="com.microsoft")]
    else:
        nodes += [node("Add", "up.product,up.bias", "up"), *transformer.gelu("up", "g")]
    nodes += [node("MatMul", "g,down.weights", "down.product")]
    if fused:
        inputs = "down.product,x,gain,offset,down.bias"
        nodes += [node("SkipLayerNormalization", inputs, "norm", domain="com.microsoft", epsilon=1e-5)]
    else:
        nodes += [node("Add", "down.product,down.bias", "down"), node("Add", "down,x", "sum")]
        nodes += transformer.layer_norm("sum", "norm")
    return write_model(path, [*nodes, *transformer.linear("norm", "o")], {"x": [1, 10, 16]}, transformer.constants())


def test_fused_layers_pair_by_the_names_that_they_keep(tmp_path):
    pair = feed_forward(tmp_path / "plain.onnx", fused=False), feed_forward(tmp_path / "fused.onnx", fused=True)
    rows = ruyi.compare(*pair, transformer.sentences()["x"]).layers
    assert {"up.product", "g", "down.product", "norm"} <= {row.name for row in rows}
    assert min(row.sqnr_db for row in rows) > 100
    assert not ruyi.diagnose(*pair, transformer.sentences()["x"]).findings


def test_names_that_the_weights_contradict_are_not_followed(tmp_path):
    def chain(path, first, second):
        nodes = [node("MatMul", "x,up.weights", first), node("MatMul", f"{first},down.weights", second)]
        return write_model(path, [*nodes, node("Abs", second, "y")], {"x": [1, 10, 16]}, transformer.constants())

    pair = chain(tmp_path / "a.onnx", "1", "2"), chain(tmp_path / "b.onnx", "2", "1")
    assert min(row.sqnr_db for row in ruyi.compare(*pair, transformer.sentences()["x"]).layers) > 100


def test_a_product_with_a_folded_batch_norm_is_not_the_one_before_it(tmp_path):
    weights, gain = RANDOM.normal(size=(8, 4, 3, 3)).astype(np.float32), RANDOM.uniform(2, 4, 8).astype(np.float32)
    zeros, ones, shape = np.zeros(8, np.float32), np.ones(8, np.float32), {"x": [1, 4, 8, 8]}
    nodes = [node("Conv", "x,w", "c"), node("BatchNormalization", "c,gain,ones,zeros,ones", "y")]
    source = write_model(tmp_path / "a.onnx", nodes, shape, {"w": weights, "gain": gain, "ones": ones, "zeros": zeros})
    constants = {"w": weights * gain[:, None, None, None], "b": ones}
    folded = write_model(tmp_path / "b.onnx", [node("Conv", "x,w,b", "y")], shape, constants)
    samples = RANDOM.normal(size=(4, 1, 4, 8, 8)).astype(np.float32)
    rows = ruyi.compare(source, transformer.dynamic(folded, tmp_path / "int8.onnx"), samples).layers
    assert min(row.sqnr_db for row in rows) > 30


def test_a_shape_that_was_only_guessed_is_no_fault(tmp_path):
    def model(name, first):
        nodes = [first, *transformer.linear("words", "up"), *transformer.linear("up", "down")]
        return ruyi.load(write_model(tmp_path / name, nodes, {"ids": np.zeros((1, 7), np.int64)}, constants))

    constants = transformer.constants() | {"table": RANDOM.normal(size=(9, 16)).astype(np.float32)}
    reference = model("a.onnx", node("Gather", "table,ids", "words"))
    candidate = model("b.onnx", node("Lookup", "ids,table", "words", domain="com.microsoft"))
    pairing = pair_graphs(reference.graph, candidate.graph)
    assert pairing.related and not mismatches(reference, candidate, pairing)


@pytest.mark.parametrize(("scales", "status"), [(8, "sound"), (1, "inconclusive")])
def test_a_dynamic_range_depthwise_layer_needs_a_scale_for_each_channel(tmp_path, scales, status):
    codes, steps = RANDOM.integers(-127, 128, (1, 3, 3, 8), np.int8), Quantization.of([0.01] * scales, 0, 3)

    def saved(name, weights, quantization=None):
        builder = GraphBuilder()
        inputs = [builder.input("x", (1, 6, 6, 8)), builder.constant("w", weights, quantization)]
        inputs.append(builder.constant("b", np.zeros(8, np.float32)))
        attrs = {"padding": "SAME", "stride_h": 1, "stride_w": 1, "depth_multiplier": 1}
        save_model(one_op(builder, "DEPTHWISE_CONV_2D", inputs, (1, 6, 6, 8), np.float32, **attrs), tmp_path / name)
        return tmp_path / name

    pair = saved("a.tflite", steps.dequantize(codes)), saved("b.tflite", codes, steps)
    result = ruyi.diagnose(*pair, RANDOM.normal(size=(8, 1, 6, 6, 8)).astype(np.float32))
    found = [one for one in result.findings if one.cause == "invalid-quantization"]
    assert result.verdict.status == status and ("LiteRT" in result.verdict.summary) == bool(found) == (scales == 1)
    if found:
        result.repair(tmp_path / "mended.tflite")
        x = [RANDOM.normal(size=(1, 6, 6, 8)).astype(np.float32)]
        wanted, mended = (run_litert((tmp_path / f"{name}.tflite").read_bytes(), x) for name in ("a", "mended"))
        assert sqnr(*wanted.values(), *mended.values()) > 35


@pytest.mark.parametrize(("zero_point", "fill"), [(0, 0), (100, 100), (100, 7)])
def test_padded_codes_keep_their_scale_where_the_padding_is_zero(tmp_path, zero_point, fill):
    nodes = [node("QuantizeLinear", "x,s,z", "q"), node("Pad", "q,pads,fill", "p")]
    constants = {"s": np.float32(0.05), "z": np.uint8(zero_point), "fill": np.uint8(fill)}
    constants["pads"] = np.array([0, 0, 1, 1] * 2)
    nodes.append(node("DequantizeLinear", "p,s,z", "y"))
    path = write_model(tmp_path / "a.onnx", nodes, {"x": [1, 2, 4, 4]}, constants)
    x, model = RANDOM.normal(size=(1, 2, 4, 4)).astype(np.float32), ruyi.load(path)
    np.testing.assert_array_equal(Interpreter(model).run(x)["y"].raw, run_onnxruntime(path, {"x": x})["y"])
    assert fill != zero_point or Unrounded(InterpreterRunner(model)).obstacle is None
