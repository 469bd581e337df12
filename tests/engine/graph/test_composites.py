import numpy as np
import pytest

import ruyi
from ruyi.engine.graph import GraphBuilder
from ruyi.engine.graph.blocks import blocks_of
from ruyi.engine.graph.composites import composites_of
from ruyi.engine.graph.layers import layers_of
from tests.helpers import transformer
from tests.helpers.onnx_models import node, run_onnxruntime, write_model

NUMBERS = {"three": 3, "six": 6, "zero": 0, "cubic": 0.044715, "slope": 0.7978845608, "quick": 1.702}
CONSTANTS = transformer.constants() | {name: np.float32(value) for name, value in NUMBERS.items()}


def chain(*steps):
    """Each step is an op and its inputs, where `_` is the step before."""
    names = ["x", *(f"step{place}" for place in range(1, len(steps))), "y"]
    nodes = []
    for place, step in enumerate(steps):
        op, inputs = step.split()
        attrs = {"axes": [-1]} if op == "ReduceMean" else {}
        nodes.append(node(op, inputs.replace("_", names[place]), names[place + 1], **attrs))
    return nodes


TANH_GELU = chain(
    "Pow x,three", "Mul _,cubic", "Add x,_", "Mul _,slope", "Tanh _", "Add _,one", "Mul _,half", "Mul x,_"
)


def titles(graph):
    return [each.title for each in composites_of(graph).composites]


def loaded(path, nodes, outputs=None):
    return ruyi.load(write_model(path, nodes, {"x": [1, 4, transformer.WIDTH]}, CONSTANTS, outputs=outputs)).graph


@pytest.mark.parametrize(
    ("title", "nodes"),
    [
        ("GELU", transformer.gelu("x", "y")),
        ("GELU", chain("Mul x,half", "Div x,root2", "Erf _", "Add _,one", "Mul step1,_")),
        ("GELU", TANH_GELU),
        ("QuickGELU", chain("Mul x,quick", "Sigmoid _", "Mul x,_")),
        ("SiLU", chain("Sigmoid x", "Mul _,x")),
        ("SiLU", chain("Neg x", "Exp _", "Add _,one", "Div x,_")),
        ("HardSwish", chain("Add x,three", "Clip _,zero,six", "Mul x,_", "Div _,six")),
        ("HardSwish", [node("HardSigmoid", "x", "gate", alpha=1 / 6), node("Mul", "x,gate", "y")]),
        ("LayerNorm", transformer.layer_norm("x", "y")),
        ("LayerNorm", chain(*transformer.SHIFTED_MOMENTS)),
        (
            "RMSNorm",
            chain("Pow x,two", "ReduceMean _", "Add _,epsilon", "Sqrt _", "Div one,_", "Mul x,_", "Mul gain,_"),
        ),
    ],
)
def test_each_spelling_is_one_layer(tmp_path, title, nodes):
    graph = loaded(tmp_path / "net.onnx", nodes)
    (found,) = composites_of(graph).composites
    assert (found.title, found.parts) == (title, layers_of(graph).layers)
    assert (found.whole.inputs, found.whole.outputs) == (graph.inputs, graph.outputs)


@pytest.mark.parametrize(
    ("nodes", "outputs"),
    [
        (chain("Tanh x", "Mul x,_"), None),
        (chain("Add x,two", "Clip _,zero,six", "Mul x,_", "Div _,six"), None),
        ([node("HardSigmoid", "x", "gate", alpha=0.2), node("Mul", "x,gate", "y")], None),
        (chain("Sigmoid x", "Mul _,x"), ["step1", "y"]),
        (chain("Abs x", "ReduceMean _", "Sqrt _", "Div x,_"), None),
    ],
)
def test_other_functions_and_steps_that_others_read_stay_apart(tmp_path, nodes, outputs):
    assert not titles(loaded(tmp_path / "net.onnx", nodes, outputs))


def test_a_layer_norm_as_tensorflow_converts_it_ends_before_the_residual_sum():
    builder = GraphBuilder()
    x, axis = builder.input("x", (1, 4, 8)), builder.constant("axis", np.int32([2]))
    gain, offset, epsilon = (builder.constant("c", np.ones(size, np.float32)) for size in (8, 8, 1))

    def step(op, *inputs, width=8):
        builder.node(op, inputs, [result := builder.tensor(f"t{len(builder.tensors)}", (1, 4, width))])
        return result

    mean = step("MEAN", x, axis, width=1)
    variance = step("MEAN", step("SQUARED_DIFFERENCE", x, mean), axis, width=1)
    factor = step("MUL", step("RSQRT", step("ADD", variance, epsilon, width=1), width=1), gain)
    normed = step("ADD", step("MUL", x, factor), step("SUB", offset, step("MUL", mean, factor)))
    (found,) = composites_of(builder.build([step("ADD", normed, x)])).composites
    assert (found.title, found.whole.outputs, len(found.parts)) == ("LayerNorm", (normed,), 10)


@pytest.mark.parametrize("quantize", [None, transformer.static, transformer.dynamic])
def test_an_encoder_has_the_same_layers_and_blocks_however_it_is_quantized(tmp_path, quantize):
    path = transformer.encoder(tmp_path / "float.onnx")
    graph = ruyi.load(quantize(path, tmp_path / "int8.onnx") if quantize else path).graph
    assert [title for title in titles(graph) if "Dynamic" not in title] == ["LayerNorm", "Attention", "GELU"]
    assert titles(graph).count("DynamicQuantizeMatMul") == (6 if quantize is transformer.dynamic else 0)
    layers = layers_of(graph).layers
    products = [sum(layers[at].op == "FULLY_CONNECTED" for at in block.layers) for block in blocks_of(graph)]
    assert ([block.title for block in blocks_of(graph)], products) == (["Attention", "MLP"], [4, 2])


@pytest.mark.parametrize("nodes", [transformer.gelu("x", "y"), TANH_GELU])
def test_the_mapper_makes_one_op_of_a_gelu(tmp_path, nodes):
    path = write_model(tmp_path / "net.onnx", nodes, {"x": [1, 64]}, CONSTANTS)
    x = np.linspace(-3, 3, 64, dtype=np.float32)[None]
    mapped = ruyi.quantize(path, x, target="tflite-int8")
    assert [each.op for each in mapped.graph.nodes] == ["GELU"]
    litert = pytest.importorskip("ai_edge_litert.interpreter")
    ruyi.save(mapped, tmp_path / "net.tflite")
    runtime = litert.Interpreter(str(tmp_path / "net.tflite"))
    runtime.allocate_tensors()
    runtime.set_tensor(runtime.get_input_details()[0]["index"], mapped.inputs[0].from_real(x))
    runtime.invoke()
    result = mapped.outputs[0].to_real(runtime.get_tensor(runtime.get_output_details()[0]["index"]))
    # Half a step of the input, at the steepest, and half a step of the output.
    np.testing.assert_allclose(result, run_onnxruntime(path, {"x": x})["y"], atol=(1.13 * 6 + 3.2) / 255 / 2)


def test_a_step_that_holds_only_rounding_is_not_blamed(tmp_path):
    def model(name, gain):
        nodes = [*chain(*transformer.SHIFTED_MOMENTS), node("Mul", "y,last", "z")]
        return write_model(tmp_path / name, nodes, {"x": [1, 10, 16]}, CONSTANTS | {"last": np.float32(gain)})

    candidate = transformer.static(model("wrong.onnx", 1.15), tmp_path / "int8.onnx", ["x"])
    result = ruyi.compare(model("right.onnx", 1), candidate, transformer.sentences()["x"])
    assert next(row for row in result.layers if row.name == "step3").isolated_sqnr_db < 5
    assert result.first_departure == "z"
