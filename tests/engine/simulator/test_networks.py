"""Whole nets through the simulator, against their float runs."""

import numpy as np
import pytest

from ruyi.engine.formats.caffe import read_caffe
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.mapper.nnie.configured import open_config
from ruyi.projects.digits import simulate
from ruyi.simulator import Blob, Device, DeviceError, Memory, Runtime, run_model
from tests.helpers.caffe import opencv_layers
from tests.helpers.commands import copy_sample, ruyi
from tests.helpers.graphs import sqnr
from tests.helpers.nnie import IMAGE_KEYS, conv, layer, normal
from tests.helpers.simulator import CHIP, mapped, pixels

pytestmark = pytest.mark.filterwarnings("error::ruyi.simulator.CacheWarning")

SIDE, BOXES = 64, 12
IM_INFO = np.float32([[SIDE, SIDE, 1]])


@pytest.fixture
def device():
    with Device(CHIP) as opened:
        yield opened


def weights(**shapes):
    return {
        name: [normal(*shape) * 4 / np.sqrt(np.prod(shape[1:])), normal(shape[0])] for name, shape in shapes.items()
    }


def dense(name, bottom, size):
    return layer("InnerProduct", name, bottom, params=f"inner_product_param {{ num_output: {size} }}")


def reshape(name, bottom, *dims):
    return layer("Reshape", name, bottom, params=f"reshape_param {{ shape {{ dim: {list(dims)} }} }}")


def faster_rcnn(folder, compile_mode):
    """The layers of the original, with fewer channels. Gives the mapped model and the float one."""
    anchors = f"feat_stride: 4 base_size: 4 scale: [3, 6] ratio: [0.5, 1, 2] min_size: 4 post_nms_topn: {BOXES}"
    halving, pooled = "kernel_size: 3 pad: 1 stride: 2", "pooled_h: 3 pooled_w: 3 spatial_scale: 0.25"
    layers = [
        conv("conv1", "data", 8, extra=halving),
        layer("ReLU", "relu1", "conv1", top="conv1"),
        conv("conv2", "conv1", 16, extra=halving),
        layer("ReLU", "relu2", "conv2", top="conv2"),
        conv("rpn", "conv2", 16),
        layer("ReLU", "rpn_relu", "rpn", top="rpn"),
        conv("rpn_score", "rpn", 12, extra="kernel_size: 1"),
        conv("rpn_bbox", "rpn", 24, extra="kernel_size: 1"),
        reshape("rpn_pairs", "rpn_score", 0, 2, -1, 0),
        layer("Softmax", "rpn_softmax", "rpn_pairs"),
        reshape("rpn_prob", "rpn_softmax", 0, 12, -1, 0),
        layer("Proposal", "rois", "rpn_prob", "rpn_bbox", "im_info", params=f"proposal_param {{ {anchors} }}"),
        layer("ROIPooling", "pool", "conv2", "rois", params=f"roi_pooling_param {{ {pooled} }}"),
        dense("fc6", "pool", 32),
        layer("ReLU", "relu6", "fc6", top="fc6"),
        dense("cls_score", "fc6", 4),
        dense("bbox_pred", "fc6", 16),
        layer("Softmax", "cls_prob", "cls_score"),
    ]
    blobs = weights(conv1=(8, 3, 3, 3), conv2=(16, 8, 3, 3), rpn=(16, 16, 3, 3), rpn_score=(12, 16, 1, 1))
    blobs |= weights(rpn_bbox=(24, 16, 1, 1), fc6=(32, 144), cls_score=(4, 32), bbox_pred=(16, 32))
    shapes = {"data": (1, 3, SIDE, SIDE), "im_info": (1, 3)}
    net = mapped(folder, f"[net_type] 1\n[compile_mode] {compile_mode}\n", (layers, blobs), shapes=shapes)
    return net, read_caffe(folder / "net.prototxt")


def calibration_picture(folder):
    opened = open_config(folder / "net.cfg")
    real = opened.samples.read(0).inputs(opened.model)[0]
    return np.rint(real * 256).astype(np.uint8)


@pytest.mark.parametrize(("compile_mode", "lowest_db", "fewest_alike"), [(0, 25, 8), (1, 40, BOXES)])
def test_faster_rcnn_in_segments_follows_its_float_run(device, tmp_path, compile_mode, lowest_db, fewest_alike):
    net, source = faster_rcnn(tmp_path, compile_mode)
    model, planes = device.load_model(net), calibration_picture(tmp_path)
    assert [(segment.id, len(segment.boxes)) for segment in model.segments] == [(0, 0), (None, 0), (1, 1)]
    found = run_model(device, model, planes, IM_INFO)
    expected, whole = (Interpreter(each).run(planes / np.float32(256), IM_INFO) for each in (source, net))
    for name in ("rpn_prob", "rpn_bbox"):
        assert sqnr(expected[name].real, found[name]) > lowest_db
    for name in ("cls_prob", "bbox_pred"):
        np.testing.assert_array_equal(found[name], whole[name].real)
    # Proposals with close scores change places, so each is held against the nearest.
    apart = np.abs(expected["rois"].real[:, None, -4:] - found["rois"].reshape(BOXES, -1)[:, -4:]).max(axis=2)
    alike, partners = apart.min(axis=1) < 1, apart.argmin(axis=1)
    assert len(set(partners[alike])) >= fewest_alike
    for name in ("cls_prob", "bbox_pred"):
        assert sqnr(expected[name].real[alike], found[name][partners[alike]]) > lowest_db


@pytest.mark.parametrize("count", [1, BOXES + 5])
def test_the_second_stage_takes_any_number_of_the_programs_own_boxes(device, tmp_path, count):
    model = device.load_model(faster_rcnn(tmp_path, 0)[0])
    found, head = run_model(device, model, calibration_picture(tmp_path), IM_INFO), model.segments[2]
    picks = (np.arange(count) * 5 + 3) % BOXES
    features, boxes = Blob.for_port(head.inputs[0]), Blob.of_boxes(found["rois"].reshape(BOXES, -1)[picks])
    features.write(found[head.inputs[0].name])
    features.flush()
    boxes.flush()
    outputs = [Blob.for_port(port, count) for port in head.outputs]
    buffers = {"task": Memory(model.task_buffer_sizes(1, count)[1]), "temp": Memory(model.temp_buffer_size)}
    device.query(device.forward_with_boxes(head, [features], [boxes], outputs, **buffers))
    for port, blob in zip(head.outputs, outputs, strict=True):
        np.testing.assert_array_equal(blob.read(), found[port.name][picks])
    for said, misuse in (
        ("takes forward_with_boxes", lambda: device.forward(head, [features], outputs, **buffers)),
        (
            "301 boxes, but the model was mapped for 300",
            lambda: device.forward_with_boxes(head, [features], [Blob.of_boxes(np.ones((301, 4)))], outputs, **buffers),
        ),
        (
            "has room for",
            lambda: device.forward_with_boxes(head, [features], [Blob.of_boxes(np.ones((20, 4)))], outputs, **buffers),
        ),
    ):
        with pytest.raises(DeviceError, match=said):
            misuse()


def test_rfcn_has_a_segment_for_each_head_and_runs_in_a_group_without_its_image_size(device, tmp_path):
    anchors = "proposal_param { feat_stride: 1 base_size: 4 scale: 1 ratio: 1 min_size: 1 post_nms_topn: 6 }"
    layers = [conv("conv", "data"), conv("scores", "conv", 2), conv("offsets", "conv")]
    layers += [layer("Proposal", "rois", "scores", "offsets", "im_info", params=anchors)]
    for head, depth in (("cls", 3), ("box", 8)):
        pooled = f"psroi_pooling_param {{ spatial_scale: 1 output_dim: {depth} group_size: 2 }}"
        layers += [
            conv(f"{head}_map", "conv", 4 * depth),
            layer("PSROIPooling", head, f"{head}_map", "rois", params=pooled),
        ]
    blobs = weights(conv=(4, 3, 3, 3), scores=(2, 4, 3, 3), offsets=(4, 4, 3, 3))
    blobs |= weights(cls_map=(12, 4, 3, 3), box_map=(32, 4, 3, 3))
    net = mapped(tmp_path, "[net_type] 1\n", (layers, blobs), shapes={"data": (1, 3, 8, 8), "im_info": (1, 3)})
    model = device.load_model(net)
    assert [segment.id for segment in model.segments] == [0, None, 1, 2]
    member = 'name: "net" bottom { name: "data" } top { name: "cls" } top { name: "box" } cops { name: "rois" }'
    (file := tmp_path / "a.modelgroup").write_text(f'input {{ name: "data" }} model {{ {member} }}', encoding="utf-8")
    with Runtime(device) as runtime:
        found = runtime.load_group(file, {"net": model}).run(pixels())
    whole = Interpreter(net).run(pixels() / np.float32(256), np.float32([[8, 8, 1]]))
    for head in ("cls", "box"):
        np.testing.assert_array_equal(found[f"net.{head}"], whole[head].real)


def test_ssds_layers_are_built_in_and_agree_with_opencv(device, tmp_path):
    found = "num_classes: 2 share_location: true background_label_id: 0 code_type: CENTER_SIZE keep_top_k: 3"
    found += " confidence_threshold: 0.01 nms_param { nms_threshold: 0.45 top_k: 50 }"
    layers = [conv("conv", "data", extra="kernel_size: 3 pad: 1 stride: 2"), conv("loc", "conv"), conv("c", "conv", 2)]
    for name in ("loc", "c"):
        layers += [layer("Permute", f"{name}_p", name, params="permute_param { order: [0, 2, 3, 1] }")]
        layers += [layer("Flatten", f"{name}_f", f"{name}_p")]
    priors = "prior_box_param { min_size: 3 flip: false clip: false variance: [0.1, 0.1, 0.2, 0.2] }"
    layers += [
        reshape("pairs", "c_f", 0, -1, 2),
        layer("Softmax", "soft", "pairs", params="softmax_param { axis: 2 }"),
        layer("Flatten", "scores", "soft"),
        layer("PriorBox", "priors", "conv", "data", params=priors),
        layer("DetectionOutput", "out", "loc_f", "scores", "priors", params=f"detection_output_param {{ {found} }}"),
    ]
    blobs = weights(conv=(4, 3, 3, 3), loc=(4, 4, 3, 3), c=(2, 4, 3, 3))
    model = device.load_model(mapped(tmp_path, "[compile_mode] 1\n", (layers, blobs)))
    planes = calibration_picture(tmp_path)
    expected = opencv_layers(read_caffe(tmp_path / "net.prototxt"), {"data": planes / np.float32(256)}, tmp_path)["out"]
    assert model.segments[-1].on_cpu and expected[..., 2].min() > 0
    np.testing.assert_allclose(run_model(device, model, planes)["out"], expected, atol=0.01)


def test_sequences_of_several_lengths_in_one_call(device, tmp_path):
    np.savetxt(tmp_path / "steps.txt", normal(60, 4))
    net = [layer("LSTM", "lstm", "data", "cont", params="recurrent_param { num_output: 3 }")]
    net = net, {"lstm": [normal(12, 4), normal(12), normal(12, 3)]}
    keys, shapes = "[image_list] steps.txt\n[image_type] 0\n[net_type] 2\n", {"data": (6, 1, 4), "cont": (6, 1)}
    model = device.load_model(mapped(tmp_path, net=net, shapes=shapes, inputs=keys))
    (segment,), steps, flags = model.segments, normal(60, 4)[:6], np.float32([0, 1, 1, 1, 1, 1])
    expected = Interpreter(read_caffe(tmp_path / "net.prototxt")).run(steps[:, None], flags[:, None])["lstm"].real[:, 0]
    buffers = {"task": Memory(model.task_buffer_sizes(2)[0]), "temp": Memory(model.temp_buffer_size)}

    def blobs(lengths):
        sides = segment.inputs, segment.outputs
        return [[Blob.for_port(port, steps=lengths, cached=False) for port in ports] for ports in sides]

    inputs, outputs = blobs([2, 6])
    for blob, values in zip(inputs, (steps, flags), strict=True):
        blob.write(np.concatenate([values[:2], values]))
    device.query(device.forward(segment, inputs, outputs, **buffers))
    assert sqnr(np.concatenate([expected[:2], expected]), outputs[0].read()) > 25
    np.testing.assert_array_equal(run_model(device, model, steps[:4], flags[:4])["lstm"], outputs[0].read()[2:6])
    with pytest.raises(DeviceError, match="longer than the model's 6 steps"):
        device.forward(segment, *blobs([7]), **buffers)


@pytest.mark.parametrize(("image_type", "kind"), [(1, "U8"), (3, "YVU420SP"), (5, "YVU422SP")])
def test_the_engine_preprocesses_each_kind_of_picture(device, tmp_path, image_type, kind):
    (tmp_path / "mean.txt").write_text("10\n100\n200\n", encoding="utf-8")
    keys = IMAGE_KEYS.replace("type] 1", f"type] {image_type}").replace("type] 3\n[mean", "type] 5\n[mean")
    keys = keys.replace("null", "mean.txt") + "[RGB_order] RGB\n"
    net = [conv("conv", "data")], weights(conv=(4, 3, 3, 3))
    model = device.load_model(mapped(tmp_path, "[compile_mode] 1\n", net, inputs=keys))
    planes = pixels(side=4).repeat(2, axis=2).repeat(2, axis=3)  # So that halving the colour loses nothing.
    real = (planes[:, ::-1] - np.float32([10, 100, 200])[:, None, None]) / 256
    expected = Interpreter(read_caffe(tmp_path / "net.prototxt")).run(real)["conv"].real
    assert model.inputs[0].type == kind
    assert sqnr(expected, run_model(device, model, planes)["conv"]) > 35


def test_the_sample_program_reads_digits(tmp_path, capsys, monkeypatch):
    project, package = copy_sample("digits", tmp_path), tmp_path / "digits.rwk"
    assert ruyi("map", project, "-o", package).status == 0
    for digit in (2, 7):
        simulate.main([str(package), str(project / "test" / f"0{digit}_label{digit}.png"), "--top", "2"])
        lines = capsys.readouterr().out.splitlines()
        assert [line.split(":")[0] for line in lines[:4]] == ["NNIE", "CPU", "NNIE", str(digit)] and len(lines) == 5
    monkeypatch.setattr(simulate, "PROJECT", project)
    simulate.main([])
    assert "\n7: 0.99" in capsys.readouterr().out
    with pytest.raises(SystemExit, match="OPEN_FILE"):
        simulate.main([str(tmp_path / "none.rwk")])
