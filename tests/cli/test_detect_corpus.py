"""Every corpus detector against the result that its publisher's decoding gave in another runtime."""

import json

import cv2
import numpy as np
import pytest
from PIL import Image

from ruyi.engine.detection.recognition import recognise
from ruyi.engine.formats.load import load_model
from ruyi.engine.kernels.boxes import iou
from tests.helpers.boxes import coco_precision, decode, trace_of
from tests.helpers.commands import ruyi
from tests.helpers.corpus import corpus

ASTRONAUT, HOPPER = "images/photos/astronaut.png", "tflite/inputs/grace_hopper.bmp"
NANO = "26,48 67,84 72,175 189,126 137,236 265,259"


def model(name):
    return corpus(name if "/" in name else f"caffe/{name}/{name}.prototxt")


def detect(name, image, *flags):
    return ruyi("detect", model(name), "-i", corpus(image), "--json", *flags).json["detections"]


def yolo(anchors):
    return "--decoder", "yolo-v3", "--anchors", anchors


@pytest.mark.parametrize(
    ("name", "flags", "score", "box"),
    [
        ("ultraface_rfb320", (), "1.00", (179, 63, 269, 173)),
        ("yufacedetectnet_v1", (), "1.00", (181, 50, 272, 176)),
        ("retinaface_mnet25", (), "0.998", (177, 63, 270, 173)),
        ("wechat_qr_detect", (), "1.00", (75, 295, 226, 447)),
        ("yoloface_50k", yolo("9,14 12,17 22,21"), "0.90", (170, 41, 277, 175)),
        ("yoloface_500k_v2", yolo("4,6 7,10 11,15 16,24 33,25 26,41 47,60 83,97 141,149"), "1.00", (176, 60, 266, 178)),
        ("onnx/yunet_s_320.onnx", (), "0.939", (180, 63, 269, 174)),
        ("onnx/yunet_n_dynamic.onnx", ("--input-shape", "input=1,3,384,512"), "0.925", (179, 57, 271, 177)),
        ("onnx/ultraface_rfb320.onnx", (), "1.00", (179, 63, 269, 173)),
    ],
)
def test_the_recorded_box(name, flags, score, box):
    best = detect(name, "images/synthetic/qr_on_astronaut.png" if "qr" in name else ASTRONAUT, *flags)[0]
    assert f"{best['score']:.{len(score) - 2}f}" == score
    assert best["box"] == pytest.approx(box, abs=0.51)  # It was recorded in whole pixels.


@pytest.mark.parametrize(("image", "index", "score"), [(ASTRONAUT, 14, 0.99), ("images/photos/chelsea.png", 7, 1)])
def test_yolov3_nano_finds_the_person_and_the_cat(image, index, score):
    best = detect("yolov3_nano_voc", image, *yolo(NANO))[0]
    assert (best["class"], round(best["score"], 2)) == (index, score)


def test_swift_yolo_and_yolo_v8(tmp_path):
    # The face's record fits Pillow's resizing, which smooths more than OpenCV's and moves the box by a pixel.
    Image.open(corpus(HOPPER)).resize((192, 192), Image.Resampling.BILINEAR).save(tmp_path / "small.png")
    (face,) = detect("tflite/swift_yolo_face_float.tflite", tmp_path / "small.png")
    (person,) = detect("tflite/yolov8n_person_192.tflite", ASTRONAUT)

    def centre_and_size(found, scale):
        corners = np.reshape(found["box"], (2, 2)) * scale
        return [*corners.mean(axis=0), *np.ptp(corners, axis=0)]

    assert centre_and_size(face, 1) == pytest.approx((99, 74, 65, 62), abs=0.51)
    # From LiteRT's reference kernels. The record is XNNPACK's, whose height is one step more: 0.9795.
    assert centre_and_size(person, 1 / 512) == pytest.approx((0.3756, 0.5075, 0.6851, 0.9744), abs=1e-4)
    assert (round(face["score"], 2), round(person["score"], 2)) == (0.86, 0.92)


def test_the_post_process_op():
    labels = corpus("tflite/labels/coco_ssd_labelmap.txt")
    name = "tflite/ssd_mobilenet_v1_coco_uint8_postprocess.tflite"
    found = detect(name, "tflite/inputs/cats_and_dogs.jpg", "--labels", labels)
    assert [one["label"] for one in found[:4]] == ["cat", "cat", "cat", "dog"]


@pytest.mark.parametrize(
    ("name", "points"),
    [
        ("tflite/blazeface_short_fp16.tflite", 6),
        ("tflite/blazeface_full_sparse_fp16.tflite", 6),
        ("tflite/yolo_fastest_face_320.tflite", 0),
        ("tflite/ssd_slim_face_int8.tflite", 0),
    ],
)
def test_face_detectors_without_a_record_agree_with_swift_yolo(name, points):
    flags = yolo(corpus("tflite/labels/yolo_fastest_face_320_anchors.txt")) if "fastest" in name else ()
    (face,) = detect(name, HOPPER, *flags)
    assert iou(np.array([face["box"]]), np.array([[180.0, 137, 351, 330]]))[0, 0] > 0.6
    marks = np.reshape(face.get("keypoints", []), (-1, 2))
    assert len(marks) == points
    assert ((marks > face["box"][:2]) & (marks < face["box"][2:])).all()


@pytest.fixture(scope="module")
def coco():
    root = json.loads(corpus("images/coco/instances.json").read_text(encoding="utf-8"))
    images = {image["file_name"]: image["id"] for image in root["images"]}
    categories = sorted(category["id"] for category in root["categories"])

    def results(found):
        return [
            {
                "image_id": images[one["image"]],
                "category_id": categories[one["class"]],
                "score": one["score"],
                "bbox": [*one["box"][:2], one["box"][2] - one["box"][0], one["box"][3] - one["box"][1]],
            }
            for one in found
        ]

    return root, results


@pytest.mark.parametrize(("name", "count", "correct"), [("fastestdet", 188, 68), ("yolox_nano", 70, 58)])
def test_the_recorded_counts_on_coco(coco, name, count, correct):
    root, results = coco
    found = results(detect(f"onnx/{name}.onnx", "images/coco", "--score", "0.5", "--iou", "0.45"))

    def corners(records):
        return np.cumsum(np.reshape([one["bbox"] for one in records], (-1, 2, 2)), axis=1).reshape(-1, 4)

    hits = iou(corners(found), corners(root["annotations"])) > 0.5
    for key in ("image_id", "category_id"):
        hits &= np.equal.outer([one[key] for one in found], [one[key] for one in root["annotations"]])
    taken = set()  # A box is right for one object at most, and an object is found once.
    for row in hits:
        taken.update([index for index in np.flatnonzero(row) if index not in taken][:1])
    assert (len(found), len(taken)) == (count, correct)


def test_the_recorded_count_of_quantized_fastestdet_from_onnxruntimes_outputs():
    """It was recorded from a float simulation, which rounds differently from our integer kernels."""
    runtime = pytest.importorskip("onnxruntime")
    options, size, count = runtime.SessionOptions(), (352, 352), 0
    options.graph_optimization_level, options.intra_op_num_threads = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL, 1
    session = runtime.InferenceSession(str(model("onnx/fastestdet_int8_qdq.onnx")), options)
    for path in corpus("images/coco").glob("*.jpg"):
        pixels = cv2.resize(cv2.imread(str(path)), size).transpose(2, 0, 1)[None] / np.float32(255)
        (head,) = session.run(None, {session.get_inputs()[0].name: pixels})
        count += len(decode("fastestdet", trace_of(size, head=head), size))
    assert count == 183


def test_quantized_yunet_has_the_recorded_score_on_the_same_face():
    """The record's own box is not the one that onnxruntime gives here either: 180, 63, 269, 174."""
    (face,) = detect("onnx/yunet_s_320_int8_qdq.onnx", ASTRONAUT)
    assert round(face["score"], 3) == 0.935
    assert iou(np.array([face["box"]]), np.array([[181.0, 66, 270, 175]]))[0, 0] > 0.9


def test_map_equals_pycocotools(coco):
    """The quantized model's scores tie often, which is where implementations part."""
    (root, results), name = coco, "onnx/fastestdet_int8_qdq.onnx"
    curves = coco_precision(root, results(detect(name, "images/coco", "--score", "0.001")))
    truth = corpus("images/coco/instances.json")
    (ours,) = ruyi("eval", model(name), "-i", truth.parent, "--truth", truth, "--json").json["models"]
    every = np.array(list(curves.values()))
    assert (ours["map50"], ours["map"]) == pytest.approx((every[:, 0].mean(), every.mean()), abs=1e-4)
    assert ours["map50"] > 0.2
    assert [each["category"] for each in ours["classes"]] == list(curves)
    np.testing.assert_allclose([each["precision50"] for each in ours["classes"]], every[:, 0], atol=1e-4)


@pytest.mark.parametrize(
    "name",
    ["tflite/deeplabv3_mnv2_dm05_uint8.tflite", "tflite/movenet_lightning_int8.tflite", "onnx/sinet_portrait.onnx"],
)
def test_other_models_are_not_taken_for_detectors(name):
    assert not recognise(load_model(corpus(name)).graph).candidates


@pytest.mark.parametrize(
    ("name", "preset"),
    [("faster_rcnn_zf", "faster-rcnn"), ("rfcn_resnet50", "r-fcn"), ("mobilenet_ssd", "mobilenet-ssd")],
)
def test_a_topology_shows_its_decoder(name, preset):
    found = recognise(load_model(corpus(f"caffe/topologies/{name}.prototxt")).graph)
    assert (found.candidates, found.sure) == ((preset,), True)


def test_raw_yolo_heads_are_offered_and_not_guessed():
    result = ruyi("detect", model("yoloface_50k"), "-i", corpus(ASTRONAUT))
    assert result.status == 2
    assert "fit yolo-v3, yolo-v5" in " ".join(result.err.split())
