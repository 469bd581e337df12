"""Map, simulate with dumps, and compare: each way round gives what comparing in memory gives."""

import numpy as np
import pytest

from ruyi.engine.formats.inputs.images import read_image
from ruyi.engine.formats.load import load_model
from ruyi.engine.support.opencv import cv2
from ruyi.simulator import Device, run_model
from tests.helpers.commands import ruyi
from tests.helpers.corpus import corpus
from tests.helpers.nnie import conv, layer, normal, write_project
from tests.helpers.simulator import CHIP


def compared(*arguments):
    return ruyi("compare", *arguments, "--json").json


def check_the_loop(prototxt, picture, folder):
    """`picture` is a .npz for a net that takes none."""
    package, given, dumps = folder / "net.rwk", ("--input", picture), folder / "func_layer_output_linear"
    assert ruyi("map", prototxt, "--target", CHIP, "--calibration", picture, "-o", package).status == 0
    (folder / "nnie_sim.ini").write_text("[LAYER_LINEAR_PRINT_EN]\n1\n", encoding="ascii")
    with Device(CHIP, ini=folder / "nnie_sim.ini") as device:
        model = device.load_model(package)
        port = model.inputs[0]
        if picture.suffix == ".npz":
            run_model(device, model, *(np.load(picture)[port.name] for port in model.inputs))
        else:
            pixels = cv2.resize(read_image(picture), (port.width, port.height), interpolation=cv2.INTER_NEAREST)
            run_model(device, model, pixels[..., : port.channels])

    # The simulator's dump is its own model's, whatever resized the picture.
    own = compared(package, "--board", dumps)
    assert not [row["name"] for row in own["board"]["layers"] if row["cause"] or row["max_abs_error"] > 1 / 4096]
    assert not [problem["message"] for problem in own["problems"] if problem["severity"] != "note"]
    resized = compared(package, "--board", dumps, *given)["board"]["layers"]
    assert {row["cause"] for row in resized} <= {None, "board-input"}

    # Two folders pair the values that the two models do.
    same_input = given
    if picture.suffix != ".npz":
        sent = np.loadtxt(next(dumps.glob("*.float")), np.float32)
        np.save(folder / "x.npy", sent.reshape(load_model(prototxt).inputs[0].source_shape))
        same_input = "--input", folder / "x.npy"
    in_memory = compared(prototxt, package, *same_input)
    wanted = np.array([row["cosine"] or 0 for row in in_memory["layers"]])
    for name, path in (("caffe", prototxt), ("mapped", package)):
        assert ruyi("run", path, *same_input, "--dump", folder / name, "--dump-format", "nnie").status == 0
    for indexed in (True, False):
        for side in (folder / "mapped", dumps):
            found = compared(folder / "caffe", side)
            assert not [one for one in found["unpaired"] if one["side"] == "candidate"]
            assert all(np.abs(wanted - (row["cosine"] or 0)).min() < 1e-4 for row in found["layers"])
            assert len(found["layers"]) == len([*side.glob("*.hex"), *side.glob("*.float")])
        for name in ("caffe", "mapped") if indexed else ():
            (folder / name / "index.json").unlink()


def test_in_place_and_merged_layers(tmp_path):
    def under(text, name, top):
        return text.replace(f'top: "{name}"', f'top: "{top}"')

    layers = [
        under(conv("Conv_0", "data"), "Conv_0", "10"),
        under(layer("PReLU", "PRelu_1", "10"), "PRelu_1", "10"),
        under(conv("Conv_2", "10"), "Conv_2", "11"),
        under(layer("ReLU", "Relu_3", "11"), "Relu_3", "12"),
        under(conv("Conv_4", "12"), "Conv_4", "13"),
        under(layer("ReLU", "Relu_5", "13"), "Relu_5", "13"),
        under(conv("Conv_6", "13"), "Conv_6", "14"),
        under(layer("Sigmoid", "Sigmoid_7", "14"), "Sigmoid_7", "14"),
        layer("Pooling", "cube", "14", params="pooling_param { kernel_size: 2 stride: 2 }"),
        layer("Permute", "turned", "cube", params="permute_param { order: [0, 2, 3, 1] }"),
        layer("Reshape", "rows", "turned", params="reshape_param { shape { dim: [0, -1, 2] } }"),
    ]
    assert 'top: "10"' in layers[1]
    weights = {f"Conv_{at}": [normal(4, 4 if at else 3, 3, 3) / 4, normal(4)] for at in (0, 2, 4, 6)}
    write_project(tmp_path, "", (layers, weights | {"PRelu_1": [normal(4)]}))
    cv2.imwrite(
        str(picture := tmp_path / "picture.png"), np.random.default_rng(0).integers(0, 256, (20, 20, 3), np.uint8)
    )
    check_the_loop(next(tmp_path.glob("*.prototxt")), picture, tmp_path)


def sample_for(prototxt, folder):
    if "lstm" not in prototxt.name:
        return corpus("images/photos/astronaut.png")
    rows = np.random.default_rng(0).random((28, 1, 28), np.float32)
    np.savez(folder / "rows.npz", data=rows, cont=np.float32(np.arange(28) > 0)[:, None])
    return folder / "rows.npz"


@pytest.mark.parametrize("name", ["cifar10_quick_v1", "mtcnn_det1", "lstm_mnist_rows"])
def test_small_real_nets(name, tmp_path):
    """`python -m benchmarks.dump_loop` does the same for every Caffe model in the corpus."""
    prototxt = corpus(f"caffe/{name}/{name}.prototxt")
    check_the_loop(prototxt, sample_for(prototxt, tmp_path), tmp_path)
