import numpy as np
import pytest

from ruyi.engine.formats.load import load_model
from ruyi.engine.graph import GraphBuilder, Model, Quantization
from ruyi.engine.mapper.nnie.configured import mark_prototxt
from ruyi.engine.mapper.pipeline import check_model
from tests.helpers.caffe import write_net
from tests.helpers.nnie import CHIP, IMAGE, conv, layer


def checked(folder, layers, shapes=IMAGE):
    return check_model(load_model(write_net(folder, shapes, "".join(layers))), CHIP)


def test_every_problem_comes_at_once_with_its_line_and_a_way_out(tmp_path):
    layers = [
        layer("Permute", "turn", "data", params="permute_param { order: [0, 1, 3, 2] }"),
        layer("Power", "fifth", "turn", params="power_param { power: 5 }"),
        layer("ReLU6", "clamp", "fifth"),
        layer("Pooling", "mean", "clamp", params="pooling_param { pool: AVE global_pooling: true }"),
        layer("Reshape", "rows", "mean", params="reshape_param { shape { dim: [3, 1] } }"),
        layer("Custom", "mine", "rows", top="mine_report", params="custom_param { shape { dim: [3, 1] } }"),
    ]
    problems = checked(tmp_path, layers, {"data": (1, 3, 300, 8)})
    lines = (tmp_path / problems[0].path).read_text(encoding="utf-8").split("\n")
    assert [(lines[problem.line - 1].split('"')[1], problem.severity) for problem in problems] == [
        ("turn", "warning"),
        ("fifth", "warning"),
        ("clamp", "warning"),
        ("mean", "error"),
        ("rows", "warning"),
        ("mine", "error"),
    ]
    assert all(problem.hint for problem in problems)


@pytest.mark.parametrize(
    ("shape", "layers", "said"),
    [
        ((1, 1, 1, 4097), [conv("c", "data")], "4097 wide"),
        ((1, 4096, 1, 1), [conv("c", "data", 4096, extra="kernel_size: 1 group: 4096")], "4096 groups"),
        ((1, 3, 8, 8), [conv(f"c{i}", "data") for i in range(17)], "17 outputs"),
        (
            (1, 3, 8, 8),
            [conv(f"c{i}", f"c{i - 1}_report" if i else "data", top=f"c{i}_report") for i in range(17)],
            "17 outputs",
        ),
        (
            (1, 3, 8, 8),
            [conv(f"c{i}" + "_cpu" * (i % 2), f"t{i - 1}" if i else "data", top=f"t{i}") for i in range(17)],
            "9 segments",
        ),
        ((1, 3, 8, 8), [layer("Custom", "mine", "data"), conv("c", "mine")], "does not state its shapes"),
    ],
)
def test_limits(tmp_path, shape, layers, said):
    (problem,) = checked(tmp_path, layers, {"data": shape})
    assert problem.severity == "error" and said in problem.message


def test_a_cpu_layer_has_no_limits(tmp_path):
    assert not checked(tmp_path, [conv("c_cpu", "data")], {"data": (1, 1, 1, 4097)})


def test_roi_limits(tmp_path):
    pool = "roi_pooling_param { pooled_h: 2 pooled_w: 2 }"
    layers = [layer("ROIPooling", f"r{i}", "data", "rois", params=pool) for i in range(5)]
    layers.append(layer("Concat", "all", *(f"r{i}" for i in range(5))))
    said = [problem.message for problem in checked(tmp_path, layers, {**IMAGE, "rois": (2, 5)})]
    assert [message.split(" has ")[0] for message in said] == ["segment 0", "the net"]


def test_a_quantized_model_is_refused():
    builder = GraphBuilder()
    x = builder.input("x", (1, 4), np.int8, Quantization.of(1))
    assert check_model(Model((builder.build([x]),), "tflite"), CHIP)[0].cause == "not-float"


def test_mark_fills_in_shapes_and_leaves_the_rest(tmp_path):
    layers = [
        "# kept\n" + conv("c", "data"),
        layer("Interp", "big", "c", params="interp_param { height: 20 width: 30 }"),
        layer("ConvolutionDepthwise", "dw", "big", params="convolution_param { num_output: 4 kernel_size: 1 }"),
        layer("Mystery", "odd", "dw", top="dw"),
    ]
    path = write_net(tmp_path, IMAGE, "".join(layers))
    text = mark_prototxt(path, CHIP)
    assert layers[0] in text and f"# {layers[1]}" in text and '"DepthwiseConv"' in text
    assert text.count("shape { dim: 1 dim: 4 dim: 20 dim: 30 }") == 2 and text.count("check that these shapes") == 1
    path.write_text(text, encoding="utf-8")
    assert not check_model(load_model(path), CHIP)
    assert mark_prototxt(path, CHIP) == text
