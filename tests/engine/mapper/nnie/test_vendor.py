"""Against what the vendor's own mapper wrote, and on real models."""

import numpy as np
import pytest

from ruyi.engine.formats.inputs import ImageOptions, open_samples
from ruyi.engine.formats.load import load_model
from ruyi.engine.formats.nnie.dot import read_dot
from ruyi.engine.formats.nnie.values import read_values
from ruyi.engine.formats.nnie.wk import read_wk
from ruyi.engine.formats.package import deployment_of
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.graph.logarithmic import LogQuantization
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.mapper.job import MapOptions
from ruyi.engine.mapper.nnie.configured import map_config, mark_prototxt, open_config
from ruyi.engine.mapper.nnie.placement import place
from ruyi.engine.mapper.nnie.segment import cut
from ruyi.engine.mapper.pipeline import check_model, map_model, write_mapped
from ruyi.engine.mapper.target import load_target
from ruyi.engine.support.errors import RuyiError
from tests.helpers.caffe import write_net
from tests.helpers.corpus import corpus, corpus_files
from tests.helpers.graphs import sqnr
from tests.helpers.nnie import CHIP, CHIPS, conv, formats_by_layer, layer, run

# Kernel, stride, pad, and whether a ReLU follows.
CONVOLUTIONS = {
    "conv1_sq": (3, 2, 0, True),
    "conv7_1": (1, 1, 0, True),
    "conv7_2_mbox_conf": (3, 1, 1, False),
    "conv7_2_mbox_loc": (3, 1, 1, False),
}


def vendor(pattern):
    return read_values(next(corpus("nnie/sfd_project").glob(f"mapper_*/{pattern}")))


def mapped_convolution(folder, name):
    """One of the vendor's layers as a net of its own, calibrated on the input that the vendor dumped."""
    kernel, stride, pad, relu = CONVOLUTIONS[name]
    described = next(found for found in read_dot(corpus("nnie/sfd_project/cnn_net_tree.dot")) if found.name == name)
    filters, shape = described.output_shape[0], (1, *described.input_shape)
    blobs = [
        vendor(f"{name}_blob0_weight.float").reshape(filters, -1, kernel, kernel),
        vendor(f"{name}_blob1_bias.float"),
    ]
    layers = conv(name, "data", filters, extra=f"kernel_size: {kernel} stride: {stride} pad: {pad}")
    layers += layer("ReLU", "relu", name, top=name) if relu else ""
    model = load_model(write_net(folder, {"data": shape}, layers, {name: blobs}))
    codes = LogQuantization.from_delta(described.deltas[0])
    x = codes.dequantize(vendor(f"{name}_input0_*.nonlinear.hex")).reshape(shape)
    # The vendor calibrated on more images than the one that it dumped.
    np.save(folder / "x.npy", np.concatenate([x, np.full_like(x, codes.peak)]))
    mapped = map_model(model, CHIP, open_samples(folder / "x.npy", [model])).model
    assert formats_by_layer(mapped)[name][0].delta == described.deltas[0]
    return mapped, blobs[0]


@pytest.mark.parametrize("name", CONVOLUTIONS)
def test_weight_and_bias_codes_are_the_vendors(tmp_path, name):
    model, floats = mapped_convolution(tmp_path, name)
    weights, bias = (model.graph.tensors[model.graph.names[f"{name}/{role}/codes"]] for role in ("weights", "bias"))
    differing = weights.data.transpose(0, 3, 1, 2).ravel() != vendor(f"{name}_weight.hex")
    steps = 16 * np.log2(np.abs(floats.ravel()[differing].astype(np.float64)))
    assert np.all(np.abs(steps % 1 - 0.5) < 2e-4), "only ties may differ"
    assert np.array_equal(bias.data, vendor(f"{name}_bias.hex"))


@pytest.mark.parametrize("name", list(CONVOLUTIONS)[1:])
def test_a_layer_given_the_vendors_input_gives_its_output(tmp_path, name):
    model, _ = mapped_convolution(tmp_path, name)
    graph, found = model.graph, layers_of(model.graph).layers[0]
    index = graph.names[f"{name}:input0"]
    codes = vendor(f"{name}_input0_*.nonlinear.hex").reshape(graph.tensors[index].source_shape)
    after = [node for node in found.nodes if node > graph.producers[index]]
    result = Interpreter(model).evaluate(after, {index: graph.tensors[index].from_source(codes)})[graph.outputs[0]]
    assert np.abs(model.outputs[0].to_source(result).ravel() - vendor(f"{name}_output0_*.hex")).max() <= 1


def test_pixels_are_coded_as_the_vendor_codes_them(tmp_path):
    model = load_model(corpus("caffe/lenet_mnist/lenet_mnist.prototxt"))
    mapped = map_model(model, CHIP, open_samples(corpus("images/mnist"), [model])).model
    dumped = LogQuantization.from_delta(0).dequantize(np.unique(vendor("conv1_sq_input0_*.hex")))
    assert set(dumped.tolist()) <= set(mapped.notes["pixel_levels"])
    assert len(dumped) > 0.9 * len(set(mapped.notes["pixel_levels"]))


def test_the_vendors_project_opens_and_lists_what_is_missing():
    path = corpus("nnie/sfd_project/sfd_simulator.cfg")
    model = open_config(path).model
    assert not check_model(model, CHIP)
    (segment,) = cut(model.graph, place(model, CHIP, MapOptions()))
    compiled = read_wk(path.with_name("sfd_simulator_inst.wk")).segments[0]
    outputs = [model.graph.tensors[tensor] for tensor in segment.outputs]
    assert [(t.name, t.source_shape[1:]) for t in outputs] == [(node.name, node.shape) for node in compiled.outputs]
    with pytest.raises(RuyiError) as caught:
        map_config(path)
    assert [problem.line for problem in caught.value.problems] == [2, 13]


@pytest.mark.parametrize("path", corpus_files("nnie/**/*.prototxt") + corpus_files("caffe/**/*.prototxt"))
def test_real_prototxts_check_and_mark(tmp_path, path):
    problems = check_model(load_model(path), CHIP)
    assert all(problem.line and problem.hint for problem in problems)
    if any(problem.cause == "unsupported-op" for problem in problems):
        (tmp_path / "marked.prototxt").write_text(mark_prototxt(path, CHIP), encoding="utf-8")
        marked = load_model(tmp_path / "marked.prototxt")
        assert not [problem for problem in check_model(marked, CHIP) if problem.cause == "unsupported-op"]
        assert [t.source_shape for t in marked.outputs] == [t.source_shape for t in load_model(path).outputs]


@pytest.mark.parametrize(("name", "net_types"), [("faster_rcnn_zf", [0, 1]), ("rfcn_resnet50", [0, 1, 1])])
def test_two_stage_detectors_are_cut_as_the_vendor_cuts_them(name, net_types):
    model = load_model(corpus(f"nnie/prototxt_upstream/{name}.prototxt"))
    cuts = cut(model.graph, place(model, CHIP, MapOptions()))
    assert [len(segment.boxes) for segment in cuts if segment.device == "nnie"] == net_types


@pytest.mark.parametrize(
    ("file", "scale"), [("caffe/lenet_mnist/lenet_mnist.prototxt", 1 / 256), ("onnx/mnist_cntk.onnx", 1)]
)
def test_digit_classifiers_keep_their_accuracy_on_every_chip(tmp_path, file, scale):
    model, digits = load_model(corpus(file)), np.load(corpus("images/mnist/t10k_first1000.npz"))
    images, labels = digits["images"].reshape(-1, 1, 1, 28, 28), digits["labels"]
    samples = open_samples(corpus("images/mnist"), [model], ImageOptions(scale=(scale,)))

    def correct(net):
        interpreter, levels = Interpreter(net), np.float32(net.notes.get("pixel_levels", range(256)))
        return sum(
            interpreter.run(levels[x] * scale).outputs[0].real.argmax() == y
            for x, y in zip(images, labels, strict=True)
        )

    weights = set()
    for chip in map(load_target, CHIPS):
        write_mapped(map_model(model, chip, samples).model, chip, tmp_path / "a.rwk")
        mapped = load_model(tmp_path / "a.rwk")
        assert deployment_of(mapped).nnie_version == ("1.1" if chip.name == "hi3559a" else "1.2")
        # The chips share their arithmetic, so equal codes need only one run.
        codes = [
            (t.quantization and t.quantization.describe(), t.data is None or t.data.tobytes())
            for t in mapped.graph.tensors
        ]
        weights.add(tuple(codes))
    assert len(weights) == 1
    assert correct(mapped) >= correct(model) - 3 > 970


@pytest.mark.parametrize(
    "file",
    ["caffe/yoloface_50k/yoloface_50k.prototxt", "caffe/mtcnn_det3/mtcnn_det3.prototxt", "onnx/yunet_s_320.onnx"],
)
def test_real_models_stay_close_to_float(file):
    model = load_model(corpus(file))
    samples = open_samples(corpus("images/photos"), [model], ImageOptions(scale=(1 if "yunet" in file else 1 / 256,)))
    stimulus = samples.read(0)
    reference, mapped = run(model, stimulus), run(map_model(model, CHIP, samples).model, stimulus)
    assert sqnr(*(np.concatenate([blob.real.ravel() for blob in trace.outputs]) for trace in (reference, mapped))) > 15
