"""Standard layers against a recording of BVLC Caffe; fork layers against OpenCV, or else their definition."""

import numpy as np
import pytest

from ruyi.engine.formats.caffe import read_caffe
from ruyi.engine.interpreter import Interpreter
from tests.helpers.caffe import layer_text, opencv_layers, run_net
from tests.helpers.corpus import ROOT
from tests.helpers.oracles import assert_matches

RANDOM = np.random.default_rng(0)
STANDARD = ROOT / "tests" / "fixtures" / "caffe" / "standard_layers.prototxt"


def noise(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


def test_standard_layers_match_bvlc_caffe():
    model, recorded = read_caffe(STANDARD), np.load(STANDARD.with_suffix(".npz"))
    assert not model.problems
    trace = Interpreter(model).run(*(recorded[tensor.name] for tensor in model.inputs))
    assert len(recorded) > 80
    for name, expected in recorded.items():
        assert_matches(trace[name].raw, expected, name)


X = {"data": noise(1, 8, 6, 4)}
REGIONS = {
    "data": noise(1, 8, 9, 11),
    "rois": np.float32([[0, 0, 0, 20, 16], [0, 3.2, 5, 11, 6.9], [0, 7, 7, 7, 7], [0, 15, 9, 40, 30]]),
}


@pytest.mark.parametrize(
    ("kind", "params", "inputs", "blobs"),
    [
        ("Permute", "permute_param { order: 0 order: 3 order: 1 order: 2 }", X, None),
        ("ShuffleChannel", "shuffle_channel_param { group: 2 }", X, None),
        ("Reorg", "reorg_param { stride: 2 }", X, None),
        ("Interp", "interp_param { height: 9 width: 7 }", X, None),
        ("Normalize", "norm_param { across_spatial: false channel_shared: false }", X, [noise(8)]),
        ("Normalize", "norm_param { across_spatial: true channel_shared: true }", X, [noise(1)]),
        ("Pooling", "pooling_param { kernel_size: 3 stride: 2 ceil_mode: false }", X, None),
        ("ReLU6", "", {"data": X["data"] * 5}, None),
        ("Mish", "", X, None),
        ("Swish", "", X, None),
        ("ROIPooling", "roi_pooling_param { pooled_h: 2 pooled_w: 3 spatial_scale: 0.5 }", REGIONS, None),
        ("PSROIPooling", "psroi_pooling_param { output_dim: 2 group_size: 2 spatial_scale: 0.5 }", REGIONS, None),
        (
            "PriorBox",
            "prior_box_param { min_size: 8 max_size: 20 aspect_ratio: 2 aspect_ratio: 3 flip: true clip: true "
            "variance: 0.1 variance: 0.1 variance: 0.2 variance: 0.2 }",
            {**X, "image": noise(1, 3, 60, 50)},
            None,
        ),
    ],
)
def test_fork_layers_match_opencv(tmp_path, kind, params, inputs, blobs):
    model, trace = run_net(tmp_path, inputs, layer_text(kind, params, inputs), blobs and {"it": blobs})
    assert_matches(trace["it"].raw, opencv_layers(model, inputs, tmp_path)["it"])


@pytest.mark.parametrize(
    ("params", "sets"),
    [("code_type: CENTER_SIZE", 1), ("code_type: CORNER", 1), ("code_type: CENTER_SIZE share_location: false", 3)],
)
def test_detection_output_matches_opencv(tmp_path, params, sets):
    inputs = {**X, "image": noise(1, 3, 60, 40), "offsets": noise(1, 24 * 4 * sets) / 4, "scores": noise(1, 24 * 3)}
    settings = "num_classes: 3 background_label_id: 0 keep_top_k: 12 confidence_threshold: 0.2 "
    settings += "nms_param { nms_threshold: 0.3 top_k: 15 }" + ("" if sets > 1 else " share_location: true")
    priors = "prior_box_param { min_size: 20 variance: 0.1 clip: false }"
    layers = layer_text("PriorBox", priors, ["data", "image"], name="priors")
    params = f"detection_output_param {{ {params} {settings} }}"
    model, trace = run_net(
        tmp_path, inputs, layers + layer_text("DetectionOutput", params, ["offsets", "scores", "priors"])
    )
    found, wanted = (rows[rows[..., 2] > 0] for rows in (trace["it"].raw, opencv_layers(model, inputs, tmp_path)["it"]))
    assert len(found) > 5
    assert_matches(*(rows[np.argsort(rows[:, 2])] for rows in (found, wanted)))


def test_proposal_matches_opencv(tmp_path):
    inputs = {
        "scores": RANDOM.random((1, 8, 10, 12), np.float32),
        "offsets": noise(1, 16, 10, 12) / 5,
        "info": np.float32([[160, 192, 1]]),
    }
    params = "proposal_param { ratio: 0.5 ratio: 1 scale: 2 scale: 4 feat_stride: 16 post_nms_topn: 20 }"
    model, trace = run_net(tmp_path, inputs, layer_text("Proposal", params, inputs, ["rois", "best"]))
    # OpenCV takes the far corner to be a pixel inside the box, and Faster R-CNN the one after it.
    np.testing.assert_allclose(trace["rois"].raw[:10], opencv_layers(model, inputs, tmp_path)["it"][:10], atol=1.001)
    assert trace["best"].raw[0, 0] == inputs["scores"][0, 4:].max()


def test_a_proposal_with_two_bottoms_ranks_by_the_softmax(tmp_path):
    scores = np.float32([[[[9, -3]], [[5, 1]]]])
    inputs = {"image": np.zeros((1, 3, 16, 32), np.float32), "scores": scores, "offsets": np.zeros((1, 4, 1, 2), "f")}
    params = "proposal_param { ratio: 1 scale: 1 }"
    _, trace = run_net(tmp_path, inputs, layer_text("Proposal", params, ["scores", "offsets"]))
    assert trace["it"].raw[:2, 1].tolist() == [16, 0]


def test_python_proposal_layer_reads_its_settings(tmp_path):
    scores = np.zeros((1, 6, 20, 20), np.float32)
    scores[0, 4, 10, 5] = 1
    inputs = {"scores": scores, "offsets": np.zeros((1, 12, 20, 20), np.float32), "info": np.float32([[160, 160, 1]])}
    params = """python_param { layer: 'ProposalLayer' param_str: "'feat_stride': 8\\n'scales': !!python/tuple [2]" }"""
    _, trace = run_net(tmp_path, inputs, layer_text("Python", params, inputs))
    assert trace["it"].shape == (300, 5)
    assert trace["it"].raw[0].tolist() == [0, 32, 72, 64, 104]


@pytest.mark.parametrize(
    ("kind", "params", "class_score"),
    [
        ("YoloDetectionOutput", "yolo_detection_output_param { biases: [9, 9, 1, 2]", 1 / (1 + np.exp(-2))),
        (
            "Yolov3DetectionOutput",
            "yolov3_detection_output_param { biases: [8, 16, 9, 9] mask: [1, 0] anchors_scale: 8",
            1 / (1 + np.exp(-1)),
        ),
    ],
)
def test_yolo_outputs_decode_a_planted_box(tmp_path, kind, params, class_score):
    head = np.full((1, 2, 7, 4, 5), -20, np.float32)
    head[0, 1, :, 2, 3] = [0, 0, np.log(2), 0, 20, -1, 1]
    _, trace = run_net(tmp_path, {"data": head.reshape(1, 14, 4, 5)}, layer_text(kind, params + " num_classes: 2 }"))
    rows = trace["it"].raw[0, 0]
    np.testing.assert_allclose(rows[0], [0, 2, class_score, 2.5 / 5, 1.5 / 4, 4.5 / 5, 3.5 / 4], atol=1e-6)
    assert (rows[1:, 1:] == -1).all()


def test_unpooling_puts_each_winner_back(tmp_path):
    x = np.abs(noise(2, 3, 5, 4))
    layers = layer_text("Pooling", "pooling_param { kernel_size: 2 stride: 2 }", tops=["pool", "mask"], name="pool")
    layers += layer_text("Upsample", "upsample_param { scale: 2 pad_out_h: true }", ["pool", "mask"])
    _, trace = run_net(tmp_path, {"data": x}, layers)
    winners = trace["pool"].raw.repeat(2, 2).repeat(2, 3)[:, :, :5]
    np.testing.assert_array_equal(trace["it"].raw, np.where(x == winners, x, 0))


A, GAIN, OFFSET, KERNELS = X["data"], noise(8, 1, 1), noise(8, 1, 1), noise(8, 1, 1, 1)


@pytest.mark.parametrize(
    ("kind", "params", "blobs", "expected"),
    [
        ("Upsample", "upsample_param { scale: 3 }", None, A.repeat(3, 2).repeat(3, 3)),
        ("Upsample", "upsample_param { height_scale: 1 width_scale: 2 mode: NEAREST }", None, A.repeat(2, 3)),
        ("Permute", "permute_param { order: 0 order: 3 }", None, A.transpose(0, 3, 1, 2)),
        ("HardSwish", "", None, A * (A + 3).clip(0, 6) / 6),
        ("CReLU", "", None, np.concatenate([A, -A], 1).clip(0)),
        ("RReLU", "rrelu_param { lower: 0.1 upper: 0.3 }", None, np.maximum(A, A / 5)),
        ("Clip", "clip_param { min: -0.5 max: 1 }", None, A.clip(-0.5, 1)),
        ("Dropout", "dropout_param { dropout_ratio: 0.25 scale_train: false }", None, A * 0.75),
        ("BN", "bn_param { bn_mode: INFERENCE }", [GAIN, OFFSET], A * GAIN + OFFSET),
        (
            "DepthwiseConv",
            "convolution_param { num_output: 8 kernel_size: 1 bias_term: false }",
            [KERNELS],
            A * KERNELS[:, 0],
        ),
        (
            "PassThrough",
            "pass_through_param { num_output: 32 block_height: 2 block_width: 2 }",
            None,
            A.reshape(2, 6, 2, 4, 2).transpose(2, 4, 0, 1, 3).reshape(1, 32, 3, 2),
        ),
        (
            "Reorg",
            "reorg_param { stride: 2 reverse: true }",
            None,
            A.reshape(2, 2, 2, 6, 4).transpose(2, 3, 0, 4, 1).reshape(1, 2, 12, 8),
        ),
    ],
)
def test_layers_without_an_oracle_follow_their_definition(tmp_path, kind, params, blobs, expected):
    _, trace = run_net(tmp_path, X, layer_text(kind, params), blobs and {"it": blobs})
    assert_matches(trace["it"].raw, expected)


def test_matmul(tmp_path):
    inputs = {"a": noise(1, 1, 2, 3), "b": noise(1, 12, 1, 1)}
    _, trace = run_net(tmp_path, inputs, layer_text("MatMul", "matmul_param { dim_1: 2 dim_2: 3 dim_3: 4 }", inputs))
    assert_matches(trace["it"].raw, inputs["a"] @ inputs["b"].reshape(3, 4))


def test_axpy(tmp_path):
    inputs = {"a": noise(2, 3, 1, 1), "x": noise(2, 3, 4, 5), "y": noise(2, 3, 4, 5)}
    _, trace = run_net(tmp_path, inputs, layer_text("Axpy", "", inputs))
    assert_matches(trace["it"].raw, inputs["a"] * inputs["x"] + inputs["y"])


def test_bilinear_upsampling_centres_its_pixels(tmp_path):
    layer = layer_text("Upsample", "upsample_param { scale: 2 mode: BILINEAR }")
    _, trace = run_net(tmp_path, {"data": np.float32([[[[0, 4]]]])}, layer)
    assert trace["it"].raw[0, 0].tolist() == [[0, 1, 3, 4]] * 2


def test_continuation_indicator(tmp_path):
    params = "continuation_indicator_param { time_step: 3 batch_size: 2 }"
    _, trace = run_net(tmp_path, X, layer_text("ContinuationIndicator", params, []))
    assert trace["it"].raw.tolist() == [[0, 0], [1, 1], [1, 1]]
