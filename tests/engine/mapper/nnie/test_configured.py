"""Each key of a configuration, by its effect."""

import numpy as np
import pytest

import ruyi
from ruyi.engine.formats.dumps import read_dump
from ruyi.engine.formats.inputs import open_samples
from ruyi.engine.formats.inputs.images import read_image
from ruyi.engine.formats.load import load_model
from ruyi.engine.formats.nnie.dot import read_dot
from ruyi.engine.formats.nnie.values import read_values
from ruyi.engine.formats.package import deployment_of
from ruyi.engine.graph import GraphBuilder, Model
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.graph.logarithmic import LogQuantization
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.mapper.job import METHODS, LayerOverride, MapOptions
from ruyi.engine.mapper.nnie.configured import map_config, open_config
from ruyi.engine.mapper.nnie.quantize import bias_codes
from ruyi.engine.mapper.pipeline import map_model, write_mapped
from ruyi.engine.ops.resolver import AllOpsResolver
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.progress import Cancelled
from tests.helpers.corpus import ROOT
from tests.helpers.graphs import sqnr
from tests.helpers.nnie import (
    CHIP,
    IMAGE,
    IMAGE_KEYS,
    classifier,
    conv,
    formats_by_layer,
    layer,
    normal,
    run,
    write_images,
    write_project,
)


def mapped(path, **options):
    """As it comes back from its file."""
    write_mapped(map_config(path, **options).mapped.model, CHIP, path.with_name("out.rwk"))
    return load_model(path.with_name("out.rwk"))


def quality(path, name, **options):
    opened = open_config(path)
    stimulus = opened.samples.read(0)
    return sqnr(run(opened.model, stimulus)[name].real, run(mapped(path, **options), stimulus)[name].real)


def bits(model):
    return {name: [codes.bits for codes in found] for name, found in formats_by_layer(model).items()}


def devices(model):
    return [(segment.device, segment.layers) for segment in deployment_of(model).segments]


def test_mapping_writes_nothing_and_is_deterministic(tmp_path):
    path = write_project(tmp_path, "[instruction_name] build\\net.v2\n")
    before = set(tmp_path.rglob("*"))
    result = map_config(path)
    assert set(tmp_path.rglob("*")) == before
    assert (result.output, result.problems) == (tmp_path / "build/net.v2.rwk", ())
    write_mapped(result.mapped.model, CHIP, result.output)
    assert mapped(path).path.read_bytes() == result.output.read_bytes()


def test_layers_keep_their_provenance_and_fold_their_conversions(tmp_path):
    graph = mapped(write_project(tmp_path)).graph
    layers = layers_of(graph).layers
    assert [(found.name, found.op) for found in layers] == [
        ("conv1", "CONV_2D"),
        ("conv2", "CONV_2D"),
        ("fc", "FULLY_CONNECTED"),
        ("prob", "SOFTMAX"),
    ]
    assert [graph.tensors[found.outputs[0]].origin for found in layers] == ["relu1", "conv2", "fc", "prob"]


def test_compile_modes(tmp_path):
    found, sqnrs = {}, {}
    for mode in range(3):
        path = write_project(tmp_path, f"[compile_mode] {mode}\n", classifier("conv2_hp"))
        found[mode], sqnrs[mode] = bits(mapped(path)), quality(path, "fc")
        assert ("_hp" in str(map_config(path).problems)) == (mode == 0)
    assert [found[mode]["conv1"] + found[mode]["conv2_hp"] for mode in range(3)] == [[8, 8], [16, 16], [8, 16]]
    assert found[0]["prob"] == []
    assert sqnrs[0] > 25 and sqnrs[1] > sqnrs[0] + 12


@pytest.mark.parametrize(("mark", "precision"), [("_hp", "int16"), ("_cpu", "float")])
def test_overrides_equal_marks(tmp_path, mark, precision):
    x = np.abs(normal(1, 3, 8, 8))
    marked = mapped(write_project(tmp_path, "[compile_mode] 2\n", classifier(f"conv2{mark}")))
    plain = write_project(tmp_path)
    results = [
        Interpreter(model).run(x)["fc"].raw
        for model in (
            marked,
            mapped(plain, options=MapOptions(overrides={"conv2": LayerOverride(precision)})),
            mapped(plain),
        )
    ]
    assert np.array_equal(results[0], results[1]) and not np.array_equal(results[0], results[2])


def test_ranges_follow_the_method_and_the_overrides(tmp_path):
    path = write_project(tmp_path)
    peaks = {method: formats_by_layer(mapped(path, options=MapOptions(method, 90)))["fc"][0].peak for method in METHODS}
    assert peaks["percentile"] < peaks["minmax"] == max(peaks.values())
    options = MapOptions(overrides={"relu1": LayerOverride(range=(0, 4)), "gone": LayerOverride("int16")})
    result = map_config(path, options=options)
    assert formats_by_layer(result.mapped.model)["conv2"][0].peak == 4
    assert "no layer 'gone'" in result.problems[0].message


def test_segments_run_one_after_another_give_the_whole_run(tmp_path):
    model = mapped(write_project(tmp_path, net=classifier("conv2_cpu")))
    assert devices(model) == [("nnie", ("conv1",)), ("cpu", ("conv2_cpu",)), ("nnie", ("fc", "prob"))]
    interpreter = Interpreter(model)
    whole = interpreter.run(np.abs(normal(1, 3, 8, 8)))
    assert whole["conv2_cpu"].raw.dtype == np.float32
    blobs = {model.graph.inputs[0]: whole.inputs[0].array}
    for segment in deployment_of(model).segments:
        results = interpreter.evaluate(segment.nodes, {port.tensor: blobs[port.tensor] for port in segment.inputs})
        blobs |= {port.tensor: results[port.tensor] for port in segment.outputs}
    assert np.array_equal(blobs[model.graph.outputs[0]], whole.outputs[0].array)


def test_report_adds_an_output(tmp_path):
    model = mapped(write_project(tmp_path, net=classifier(second_top="seen_report")))
    assert [tensor.name for tensor in model.outputs] == ["prob", "conv2"]
    assert [port.type for port in deployment_of(model).segments[0].outputs] == ["S32", "VEC_S32"]


def test_which_layers_read_codes(tmp_path):
    layers = [
        conv("a", "data"),
        layer("Sigmoid", "in_place", "a", top="a"),
        layer("TanH", "apart", "a"),
        layer("Concat", "inner", "a", "apart"),
        layer("Pooling", "pool", "inner", params="pooling_param { kernel_size: 2 stride: 2 }"),
        layer("Concat", "last", "pool", "pool"),
        layer("Permute", "turn", "last", params="permute_param { order: [0, 2, 3, 1] }"),
    ]
    path = write_project(tmp_path, net=(layers, {"a": [normal(4, 3, 3, 3), normal(4)]}))
    counts = {name: len(found) for name, found in bits(mapped(path)).items()}
    assert counts == {"a": 1, "in_place": 0, "apart": 1, "inner": 2, "pool": 1, "last": 0, "turn": 0}
    assert quality(path, "turn") > 25


def test_sparse_rate_zeroes_the_smallest_fully_connected_weights(tmp_path):
    graph = mapped(write_project(tmp_path, "[sparse_rate] 0.5\n")).graph
    zeros = {
        name: np.mean(graph.tensors[graph.names[f"{name}/weights/codes"]].data == 0x80) for name in ("fc", "conv2")
    }
    assert zeros["fc"] == 0.5 and zeros["conv2"] < 0.05


def test_a_bias_never_overflows():
    tiny = LogQuantization.covering(1e-4, 16)
    codes, quantization = bias_codes(np.array([500, -0.5], np.float32), tiny, tiny)
    np.testing.assert_allclose(quantization.dequantize(codes), [500, -0.5], rtol=1e-5)


def test_the_package_keeps_the_boards_settings(tmp_path):
    keys = "[batch_num] 0\n[internal_stride] 32\n[max_roi_frame_cnt] 7\n[recurrent_tmax] 9\n[is_simulation] 1\n"
    keys += "[compress_mode] 1\n[gfpq_param_file] ranges.bin\n"
    path = write_project(tmp_path, keys)
    kept = deployment_of(mapped(path))
    assert (kept.batch, kept.stride, kept.max_rois, kept.max_steps) == (1, 32, 7, 9)
    assert kept.functional_only and not kept.packed_weights
    assert sorted(problem.line for problem in map_config(path).problems if "changes nothing" in problem.message) == [
        *range(9, 14)
    ]


@pytest.mark.parametrize(("image_type", "blob"), [(1, "U8"), (3, "YVU420SP"), (5, "YVU422SP")])
def test_image_types(tmp_path, image_type, blob):
    inputs = IMAGE_KEYS.replace("[image_type] 1", f"[image_type] {image_type}")
    assert deployment_of(mapped(write_project(tmp_path, inputs=inputs))).segments[0].inputs[0].type == blob
    odd = write_project(
        tmp_path, net=([layer("TanH", "t", "data")], {"t": []}), shapes={"data": (1, 3, 9, 8)}, inputs=inputs
    )
    if blob == "YVU420SP":
        with pytest.raises(RuyiError, match="even sides"):
            map_config(odd)
    else:
        assert map_config(odd).mapped


def mean_image(path, planes):
    dims = b"".join(bytes([8 * field, size]) for field, size in enumerate((1, *planes.shape), start=1))
    data = planes.astype("<f4").tobytes()
    path.write_bytes(dims + bytes([0x2A, len(data) & 0x7F | 0x80, len(data) >> 7]) + data)


@pytest.mark.parametrize("order", ["RGB", "BGR"])
@pytest.mark.parametrize("norm_type", range(6))
def test_norm_types(tmp_path, norm_type, order):
    planes = np.abs(normal(3, 10, 10)) * 100
    mean_image(tmp_path / "mean.binaryproto", planes)
    (tmp_path / "mean.txt").write_text("10\n20\n30\n", encoding="utf-8")
    file, mean = [
        ("null", 0),
        ("mean.binaryproto", planes[:, 1:9, 1:9]),
        ("mean.txt", np.reshape([10, 20, 30], (3, 1, 1))),
    ][norm_type % 3]
    inputs = (
        f"[image_list] images.txt\n[norm_type] {norm_type}\n[mean_file] {file}\n[RGB_order] {order}\n[data_scale] 0.5\n"
    )
    path = write_project(tmp_path, inputs=inputs)
    pixels = read_image(tmp_path / "images/0.png").transpose(2, 0, 1)[:: 1 if order == "RGB" else -1]
    scale, opened, model = 0.5 if norm_type >= 3 else 1, open_config(path), mapped(path)
    np.testing.assert_allclose(
        opened.samples.read(0).inputs(opened.model)[0][0], (pixels * 1.0 - mean) * scale, atol=1e-4
    )
    # The package alone knows its preprocessing, and rounds the pixels as the chip does.
    expected = (np.array(model.notes["pixel_levels"])[pixels] - mean) * scale
    np.testing.assert_allclose(
        open_samples(tmp_path / "images", [model]).read(0).inputs(model)[0][0], expected, atol=1e-4
    )
    (stage,) = deployment_of(model).stages
    assert (stage.order, stage.scale) == (order.lower(), (scale,))
    if norm_type % 3 == 1:
        assert np.array_equal(stage.mean_image, mean.transpose(1, 2, 0).ravel())


def test_several_inputs_each_have_their_own_group(tmp_path):
    write_images(tmp_path, name="others.txt")
    np.savetxt(tmp_path / "tensors.txt", normal(10, 192), delimiter=",")
    inputs = IMAGE_KEYS + IMAGE_KEYS.replace("images", "others").replace("[norm_type] 3", "[norm_type] 0")
    inputs += "[image_list] tensors.txt\n[image_type] 0\n[norm_type] 0\n"
    net = [layer("Eltwise", "sum", "a", "b", "c")], {"sum": []}
    path = write_project(tmp_path, net=net, shapes=dict.fromkeys("abc", (1, 3, 8, 8)), inputs=inputs)
    model = mapped(path)
    assert [port.type for port in deployment_of(model).segments[0].inputs] == ["U8", "U8", "S32"]
    assert [stage.scale for stage in deployment_of(model).stages] == [(1 / 256,), (1,)]
    peaks = [codes.peak for codes in formats_by_layer(model)["sum"]]
    np.testing.assert_allclose(peaks, [1, 255, np.abs(normal(10, 192)).max()], rtol=0.05)
    np.savetxt(tmp_path / "tensors.txt", normal(9, 192))
    with pytest.raises(RuyiError, match="10 and 10 and 9 samples"):
        map_config(path)
    with pytest.raises(RuyiError, match="given 1 times, but the net's inputs are 'a', 'b', 'c'"):
        map_config(write_project(tmp_path, net=net, shapes=dict.fromkeys("abc", (1, 3, 8, 8))))


def test_sequences(tmp_path):
    np.savetxt(tmp_path / "steps.txt", normal(10 * 6, 4))
    net = [layer("LSTM", "lstm", "data", "cont", params="recurrent_param { num_output: 3 }")]
    net = net, {"lstm": [normal(12, 4), normal(12), normal(12, 3)]}
    inputs, shapes = "[image_list] steps.txt\n[image_type] 0\n[net_type] 2\n", {"data": (6, 1, 4), "cont": (6, 1)}
    path = write_project(tmp_path, net=net, shapes=shapes, inputs=inputs)
    (segment,) = deployment_of(mapped(path)).segments
    assert (segment.net_type, segment.inputs[0].type, segment.inputs[0].width) == (2, "SEQ_S32", 4)
    assert open_config(path).samples.read(0).arrays[1].ravel().tolist() == [0, 1, 1, 1, 1, 1]
    assert 25 < quality(path, "lstm") < 60
    with pytest.raises(RuyiError, match="runs 6 steps"):
        map_config(write_project(tmp_path, "[recurrent_tmax] 5\n", net, shapes, inputs))


@pytest.mark.parametrize("source", ["input", "custom"])
def test_roi_files_calibrate_the_second_stage(tmp_path, source):
    layers = [
        conv("conv", "data"),
        layer("Custom", "rois", "conv", params="custom_param { shape { dim: [3, 5] } }") * (source == "custom"),
        layer("ROIPooling", "roi", "conv", "rois", params="roi_pooling_param { pooled_h: 1 pooled_w: 1 }"),
        layer("TanH", "head", "roi"),
    ]
    net = layers, {"conv": [normal(4, 3, 3, 3), normal(4)]}
    shapes = IMAGE | ({"rois": (3, 5)} if source == "input" else {})
    path = write_project(tmp_path, "[net_type] 1\n[roi_coordinate_file] boxes.txt\n", net, shapes)
    peaks = []
    for box in ("0 0 0 0", "0 0 7 7"):
        (tmp_path / "boxes.txt").write_text("".join(f"{image} {box}\n" for image in range(10)), encoding="utf-8")
        model = mapped(path)
        peaks.append(formats_by_layer(model)["head"][0].peak)
    assert peaks[0] < peaks[1]
    last = deployment_of(model).segments[-1]
    assert (last.net_type, last.layers, last.boxes[0].height, last.boxes[0].width) == (1, ("roi", "head"), 3, 4)
    assert len(formats_by_layer(model)["roi"]) == 1, "boxes are not coded"
    with pytest.raises(RuyiError, match=r"roi_coordinate_file|has no code"):
        map_config(write_project(tmp_path, net=net, shapes=shapes))


def test_a_two_stage_detector_calibrates_on_its_own_proposals(tmp_path):
    anchors = "proposal_param { feat_stride: 1 base_size: 4 scale: 1 ratio: 1 min_size: 1 post_nms_topn: 4 }"
    layers = [
        conv("conv", "data"),
        conv("scores", "conv", 2),
        conv("offsets", "conv"),
        layer("Proposal", "rois", "scores", "offsets", "im_info", params=anchors),
        layer("ROIPooling", "roi", "conv", "rois", params="roi_pooling_param { pooled_h: 2 pooled_w: 2 }"),
        layer("InnerProduct", "fc", "roi", params="inner_product_param { num_output: 3 }"),
    ]
    shapes = {"conv": (4, 3, 3, 3), "scores": (2, 4, 3, 3), "offsets": (4, 4, 3, 3), "fc": (3, 16)}
    blobs = {name: [normal(*shape), normal(shape[0])] for name, shape in shapes.items()}
    path = write_project(tmp_path, "[net_type] 1\n[compile_mode] 1\n", (layers, blobs), IMAGE | {"im_info": (1, 3)})
    assert devices(mapped(path)) == [
        ("nnie", ("conv", "scores", "offsets")),
        ("cpu", ("rois",)),
        ("nnie", ("roi", "fc")),
    ]
    assert quality(path, "fc") > 35


def test_calibrating_past_a_custom_layer_needs_its_plugin(tmp_path):
    layers = [
        conv("conv", "data"),
        layer("Custom", "mine", "conv", params="custom_param { shape { dim: [1, 4, 8, 8] } }"),
    ]
    blobs = {"conv": [normal(4, 3, 3, 3), normal(4)]}
    assert devices(mapped(write_project(tmp_path, net=(layers, blobs)))) == [("nnie", ("conv",)), ("cpu", ("mine",))]
    path = write_project(tmp_path, net=([*layers, layer("AbsVal", "after", "mine")], blobs))
    with pytest.raises(RuyiError, match=r"'mine' has no code\. Register a plugin"):
        map_config(path)
    resolver = AllOpsResolver()
    resolver.add_custom("Custom", lambda x: 100 * x)
    model, opened = mapped(path, resolver=resolver), open_config(path)
    results = [run(net, opened.samples.read(0), resolver=resolver)["after"].real for net in (opened.model, model)]
    assert sqnr(*results) > 25


def test_missing_files_are_reported_together(tmp_path):
    path = write_project(tmp_path, inputs="[image_list] no.txt\n[norm_type] 2\n[mean_file] none.txt\n")
    next(tmp_path.glob("*.caffemodel")).unlink()
    with pytest.raises(RuyiError) as caught:
        map_config(path)
    assert [problem.line for problem in caught.value.problems] == [2, 3, 5]
    path.write_text(path.read_text(encoding="utf-8") + "[is_check_prototxt] 1\n", encoding="utf-8")
    assert map_config(path).mapped is None


def test_paths_may_count_from_the_working_directory(tmp_path, monkeypatch):
    (tmp_path / "cfg").mkdir()
    path = write_project(tmp_path).rename(tmp_path / "cfg/net.cfg")
    monkeypatch.chdir(tmp_path)
    assert map_config(path).output.resolve() == tmp_path.resolve() / "inst.rwk"


def test_other_samples_replace_the_list_but_not_the_preprocessing(tmp_path):
    path = write_project(tmp_path)
    expected = mapped(path).path.read_bytes()
    (tmp_path / "images.txt").unlink()
    samples = open_samples(tmp_path / "images", [open_config(path).model])
    assert mapped(path, samples=samples).path.read_bytes() == expected


@pytest.mark.parametrize(
    ("level", "files"),
    [(None, []), (0, ["mapper.log"]), (2, ["cnn_net_tree.dot", "mapper.log"])],
)
def test_log_levels(tmp_path, level, files):
    mapped(write_project(tmp_path, "" if level is None else f"[log_level] {level}\n"))
    assert sorted(path.name for path in tmp_path.glob("out_log/*")) == files


def test_the_highest_log_level_dumps_the_last_sample_as_the_vendor_does(tmp_path):
    path = write_project(tmp_path, "[log_level] 3\n")
    model, folder = mapped(path), tmp_path / "out_log"
    assert "output prob: VEC_S32" in (folder / "mapper.log").read_text(encoding="utf-8")
    assert read_dot(folder / "cnn_net_tree.dot")[1].deltas == (formats_by_layer(model)["conv2"][0].delta,)
    weights = read_values(folder / "mapper_param/conv2_blob0_weight.float")
    np.testing.assert_allclose(weights, normal(4, 4, 3, 3).ravel(), rtol=1e-5)
    trace = run(model, open_config(path).samples.read(9))
    (folder / "mapper_quant/index.json").unlink()
    dump = read_dump(folder / "mapper_quant", model)
    assert not dump.problems
    assert all(np.array_equal(dump.trace[name].raw, trace[name].raw) for name in ("relu1", "conv2:input0", "prob"))


def test_mapping_can_be_cancelled(tmp_path):
    def cancel(what, done, total):
        if what == "Calibrating" and done:
            raise Cancelled

    with pytest.raises(Cancelled):
        map_config(write_project(tmp_path), progress=cancel)


def test_a_channels_last_model_with_shared_weights(tmp_path):
    builder = GraphBuilder()
    tensors, weights = [builder.input("x", (1, 8, 8, 3))], builder.constant("w", normal(3, 3, 3, 3))
    for name in ("a", "b"):
        tensors.append(builder.tensor(name, (1, 8, 8, 3)))
        builder.node("CONV_2D", [tensors[-2], weights], tensors[-1:], fused_activation_function="RELU6")
    model = Model((builder.build(tensors[-1:]),), "tflite")
    write_images(tmp_path)
    samples = open_samples(tmp_path / "images", [model])
    result = map_model(model, CHIP, samples)
    assert "no RELU6" in result.problems[0].message
    assert sqnr(*(run(net, samples.read(0))["b"].real for net in (model, result.model))) > 25
    port = deployment_of(result.model).segments[0].outputs[0]
    assert (port.channels, port.height, port.width) == (3, 8, 8)


def test_the_sample_project():
    result = map_config(ROOT / "projects/digits/digits.cfg")
    assert [segment.device for segment in result.mapped.segments] == ["nnie", "cpu", "nnie"]
    assert not result.problems


def test_a_scale_that_the_package_does_not_take_is_warned_of(tmp_path):
    path = write_project(tmp_path, inputs=IMAGE_KEYS + "[data_scale] 0.01\n[data_scale] 1\n")
    said = " ".join(problem.message for problem in ruyi.quantize(path, scale=0.5).problems)
    assert "[data_scale] is given more often" in said and "not the mean, scale or order given beside it" in said
    assert not any("given beside it" in problem.message for problem in ruyi.quantize(path, scale=0.01).problems)
