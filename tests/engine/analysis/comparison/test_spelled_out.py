"""Pairing and comparing models that spell their layers in different ways, or hold their filters in other orders."""

import numpy as np
import pytest

import ruyi
from ruyi.engine.analysis.pairing.pairing import pair_graphs
from ruyi.engine.graph.layers import layers_of
from tests.helpers import transformer
from tests.helpers.corpus import corpus
from tests.helpers.onnx_models import node, run_onnxruntime, write_model


@pytest.fixture(scope="module")
def dynamic_pair(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoder")
    source = transformer.encoder(folder / "float.onnx")
    np.savez(folder / "sentences.npz", **transformer.sentences())
    return source, transformer.dynamic(source, folder / "int8.onnx"), folder / "sentences.npz"


def rows_of(result):
    return {layer.name: layer for layer in result.layers}


def test_a_dynamically_quantized_product_pairs_with_its_float_layer(dynamic_pair):
    result = ruyi.compare(*dynamic_pair)
    assert result.to_dict()["unpaired"] == []
    product = rows_of(result)["q.product"]
    assert product.part_of == "DynamicQuantizeMatMul" and 30 < product.isolated_sqnr_db < 50


def test_figures_are_of_the_visible_tokens(dynamic_pair):
    samples, rows = transformer.sentences(), rows_of(ruyi.compare(*dynamic_pair))
    feeds = [{name: values[place] for name, values in samples.items()} for place in range(4)]
    runs = [[run_onnxruntime(path, feed) for feed in feeds] for path in dynamic_pair[:2]]
    for name, visible in (("up", np.s_[:, :, :7]), ("masked", np.s_[..., :7, :7])):
        expected, actual = (np.stack([run[name] for run in side])[visible] for side in runs)
        assert rows[name].reference_std == pytest.approx(expected.std(), rel=1e-4)
        assert rows[name].relative_distance == pytest.approx(
            np.linalg.norm(actual - expected) / np.linalg.norm(expected), rel=0.02
        )


def test_the_table_folds_steps_unless_asked_and_can_use_the_references_names(dynamic_pair):
    folded, unfolded = (str(ruyi.compare(*dynamic_pair, unfold=on, reference_names=on)) for on in (False, True))
    assert "GELU" in folded and "Erf:gelu.erf" not in folded and "Erf:gelu.erf" in unfolded
    assert "MatMul:q.product_quant" in folded and "MatMul:q.product " in unfolded and "_quant" not in unfolded


def test_a_faulty_step_is_named_inside_its_layer(tmp_path):
    def model(name, epsilon):
        constants = transformer.constants() | {"epsilon": np.float32(epsilon)}
        return write_model(tmp_path / name, transformer.layer_norm("x", "y"), {"x": [1, 10, 16]}, constants)

    result = ruyi.compare(model("good.onnx", 1e-5), model("bad.onnx", 30), transformer.sentences()["x"])
    assert result.first_departure == "y.safe" and "!! Add:y.safe" in str(result)


def test_unlike_spellings_pair_only_at_their_ends(tmp_path):
    other = [node("Mul", "x,half", "a"), node("Div", "x,root2", "b"), node("Erf", "b", "c"), node("Add", "c,one", "d")]
    spellings = transformer.gelu("x", "g"), [*other, node("Mul", "a,d", "e")], [node("Gelu", "x", "f")]
    paths = [
        write_model(tmp_path / f"{at}.onnx", [*nodes, node("Abs", nodes[-1].output[0], "y")], {"x": [1, 16]},
                    transformer.constants(), opset=20)
        for at, nodes in enumerate(spellings)
    ]  # fmt: skip
    for path in paths[1:]:
        result = ruyi.compare(paths[0], path, np.linspace(-3, 3, 16, dtype=np.float32)[None])
        assert list(rows_of(result)) == ["x", "g", "y"] and result.to_dict()["unpaired"] == []
        assert rows_of(result)["g"].sqnr_db > 100


def test_indices_that_differ_have_no_sqnr(tmp_path):
    nodes = [node("Mul", "x,gain", "scaled"), node("ArgMax", "scaled", "best", axis=1), node("Abs", "best", "y")]
    gains = np.float32([1, 1, 1]), np.float32([1, 1, 1.01])
    paths = [write_model(tmp_path / f"{at}.onnx", nodes, {"x": [2, 3]}, {"gain": gains[at]}) for at in (0, 1)]
    best = rows_of(ruyi.compare(*paths, np.float32([[1, 0, 0.999], [0, 1, 0]])))["best"]
    assert (best.condition, best.sqnr_db, best.cosine, best.verdict) == ("indices differ", None, None, "ok")


def test_sibling_slices_pair_by_their_offsets(tmp_path):
    bounds = {"start": np.array([0]), "middle": np.array([4]), "end": np.array([8]), "axis": np.array([1])}
    spans = {"low": "start,middle", "high": "middle,end"}
    paths = []
    for prefix, order in (("a", ["low", "high"]), ("b", ["high", "low"])):
        nodes = [node("Slice", f"x,{spans[half]},axis", prefix + half) for half in order]
        nodes.append(node("Sub", f"{prefix}low,{prefix}high", "y"))
        paths.append(write_model(tmp_path / f"{prefix}.onnx", nodes, {"x": [1, 8]}, bounds))
    rows = rows_of(ruyi.compare(*paths, np.arange(8, dtype=np.float32)[None]))
    assert (rows["alow"].candidate_name, rows["ahigh"].candidate_name) == ("blow", "bhigh")


@pytest.mark.parametrize(
    ("after", "is_harmless"), [(transformer.gelu("q", "y"), True), ([node("Abs", "q", "y")], False)]
)
def test_a_tail_that_the_activation_discards_is_no_error(tmp_path, after, is_harmless):
    constants = transformer.constants() | {"step": np.float32(0.05), "zero": np.int8(0)}
    rounding = [node("QuantizeLinear", "wide,step,zero", "stored"), node("DequantizeLinear", "stored,step,zero", "q")]
    spellings = [node("Add", "x,x", "q")], [node("Add", "x,x", "wide"), *rounding]
    paths = [write_model(tmp_path / f"{at}.onnx", spellings[at] + after, {"x": [1, 64]}, constants) for at in (0, 1)]
    row = rows_of(ruyi.compare(*paths, np.linspace(-20, 3, 64, dtype=np.float32)[None]))["q"]
    assert row.saturated_share > 0.5 and (row.sqnr_db > 40 if is_harmless else row.sqnr_db < 5)


@pytest.mark.parametrize(("after", "is_harmless"), [("Sigmoid", True), ("Abs", False)])
def test_nor_is_it_one_where_the_values_are_only_moved(tmp_path, after, is_harmless):
    constants = {"step": np.float32(0.06), "zero": np.int8(0), "shape": np.int64([1, 8, 8])}
    rounding = [node("QuantizeLinear", "wide,step,zero", "stored"), node("DequantizeLinear", "stored,step,zero", "q")]
    spellings = [node("Add", "x,x", "q")], [node("Add", "x,x", "wide"), *rounding]
    rest = [node("Reshape", "q,shape", "moved"), node(after, "moved", "y")]
    paths = [write_model(tmp_path / f"{at}.onnx", spellings[at] + rest, {"x": [1, 64]}, constants) for at in (0, 1)]
    row = rows_of(ruyi.compare(*paths, np.linspace(-20, 3, 64, dtype=np.float32)[None]))["moved"]
    assert row.sqnr_db > 40 if is_harmless else row.sqnr_db < 6


def test_every_frame_of_a_spectrograms_embedding_counts(tmp_path):
    """The first frame is right, and the errors of the others cancel in their mean."""
    noise = np.float32([0, 0, *[3, -3] * 599])[None, :, None] * np.float32([1, -1] * 20)
    nodes = [node("Transpose", "x", "frames", perm=[0, 2, 1]), node("Add", "frames,noise", "y")]
    paths = [write_model(tmp_path / f"{at}.onnx", nodes, {"x": [1, 40, 1200]}, {"noise": noise * at}) for at in (0, 1)]
    verdict = ruyi.compare(*paths, np.ones((4, 40, 1200), np.float32), task="embedding").verdict
    assert verdict.status == "broken" and "4 samples" in verdict.summary


def perceptron(path, layers):
    nodes = [node("MatMul", "x,w0", "a"), node("Relu", "a", "b"), node("MatMul", "b,w1", "c"), node("Relu", "c", "d")]
    weights = {f"w{place}": each.astype(np.float32) for place, each in enumerate(layers)}
    return write_model(path, [*nodes, node("MatMul", "d,w2", "y")], {"x": [1, 24]}, weights)


def test_reordered_filters_are_related_and_other_ones_are_not(tmp_path):
    random = np.random.default_rng(0)
    weights, others = random.normal(size=(2, 3, 24, 24))
    one, two = random.permutation(24), random.permutation(24)
    source = perceptron(tmp_path / "source.onnx", weights)
    moved = perceptron(tmp_path / "moved.onnx", [weights[0][:, one], weights[1][one][:, two], weights[2][two]])
    result = ruyi.compare(source, moved, random.normal(size=(4, 1, 24)).astype(np.float32))
    assert result.verdict.status == "sound" and list(rows_of(result)) == ["x", "y"] and result.to_dict()["related"]
    assert not [finding for finding in ruyi.diagnose(source, moved).findings if finding.severity != "note"]
    assert not pair_graphs(
        ruyi.load(source).graph, ruyi.load(perceptron(tmp_path / "other.onnx", others)).graph
    ).related


def test_a_flatten_whose_order_the_mapper_folds_into_the_weights(tmp_path):
    random = np.random.default_rng(0)
    weights = {"w": random.normal(size=(4, 3, 3, 3)), "dense": random.normal(size=(144, 5))}
    nodes = [node("Conv", "x,w", "c"), node("Flatten", "c", "flat"), node("MatMul", "flat,dense", "y")]
    constants = {name: each.astype(np.float32) for name, each in weights.items()}
    source = write_model(tmp_path / "net.onnx", nodes, {"x": [1, 3, 8, 8]}, constants)
    mapped = ruyi.quantize(source, random.normal(size=(8, 3, 8, 8)).astype(np.float32), target="tflite-int8")
    assert pair_graphs(ruyi.load(source).graph, mapped.graph).related
    assert not [finding for finding in ruyi.diagnose(source, mapped).findings if finding.severity != "note"]


def test_every_layer_of_a_converted_mobilenet_v3_pairs():
    source = ruyi.load(corpus("modern/ocr_cls.onnx"), input_shapes={"x": (1, 3, 48, 192)}).graph
    converted = ruyi.load(corpus("modern/tflite/ocr_cls_int8.tflite")).graph
    # ONNX pads inside its convolutions.
    pairing = pair_graphs(source, converted)
    assert {layers_of(converted).of_tensor[tensor].op for tensor in pairing.unpaired_candidate} == {"PAD"}
    # A convolution with a hard sigmoid's slope in it has that layer's values only where it stays within 0 to 1.
    clamps = [node for node in converted.nodes if node.op == "RELU_0_TO_1"]
    assert len(clamps) == 9 and all(node.outputs[0] in pairing.reference_of for node in clamps)
    assert sum(node.inputs[0] in pairing.reference_of for node in clamps) == 4


def test_a_relu_that_the_quantizer_left_to_a_reshapes_range_is_its_counterpart():
    source, quantized = (ruyi.load(corpus(f"modern/silero_{name}.onnx")).graph for name in ("fixed", "qdq"))
    relu = next(name for name in quantized.names if name.endswith("decoder.1/Relu_output_0"))
    assert pair_graphs(source, quantized).reference_of[quantized.names[relu]] == source.names[relu]


def test_a_carried_state_is_not_blamed_for_what_the_stft_lost():
    models = (corpus(f"modern/silero_{name}.onnx") for name in ("fixed", "qdq"))
    assert "/stft/" in ruyi.compare(*models, corpus("modern/inputs/synthetic_voice.wav")).first_departure
