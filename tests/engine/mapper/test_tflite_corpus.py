"""Real float models through the mapper, and on into LiteRT and TFLite Micro."""

import pytest

from benchmarks import quality
from ruyi.engine.formats.load import load_model
from ruyi.engine.mapper.pipeline import check_model, map_model
from ruyi.engine.mapper.target import load_target
from ruyi.engine.mapper.tflite import prepare
from tests.helpers.corpus import corpus, corpus_files
from tests.helpers.float_nets import TARGETS, assert_runtimes_agree, assert_same_floats, noise_samples

PATTERNS = ("tflite/*_float.tflite", "tflite/*_fp16.tflite", "caffe/*/*.caffemodel", "onnx/*.onnx")
FLOAT_MODELS = [case for pattern in PATTERNS for case in corpus_files(pattern) if "int8" not in (case.id or "")]
SIZES = {"yunet_n_dynamic": {"input": (1, 3, 96, 96)}, "wechat_qr_sr": {"data": (1, 1, 32, 32)}}
# The reference kernels are slow in 16 bits.
ALSO_IN_16_BITS = ("mnist", "resnet8", "selfie", "mtcnn", "yoloface_50k", "qr_sr", "cifar")


@pytest.mark.parametrize("path", FLOAT_MODELS)
def test_runtimes_compute_what_we_simulate(path, tmp_path):
    model = load_model(path, input_shapes=SIZES.get(path.stem))
    samples = noise_samples(model, tmp_path, 1, low=0)
    assert_same_floats(model, prepare(model, load_target(TARGETS[0]))[0])
    for target in TARGETS[: 1 + any(word in path.name for word in ALSO_IN_16_BITS)]:
        mapped = map_model(model, load_target(target), samples).model
        runtimes = assert_runtimes_agree(mapped, samples.read(0).inputs(mapped))
        assert "tflm" in runtimes or target != TARGETS[0]


def test_an_ssd_is_cut_before_its_detection_output():
    model = load_model(corpus("caffe/yufacedetectnet_v1/yufacedetectnet_v1.prototxt"))
    prepared, (warning,) = prepare(model, load_target(TARGETS[0]))
    assert "cut before 'detection_out'" in warning.message and warning.line
    assert [tensor.name for tensor in prepared.outputs] == ["mbox_loc", "mbox_conf_flatten", "mbox_priorbox"]


@pytest.mark.parametrize(
    ("name", "errors"), [("squeezenet_v1_1", False), ("mobilenet_ssd", False), ("segnet_basic_synthetic", True)]
)
def test_a_prototxt_is_checked_without_weights(name, errors):
    problems = check_model(load_model(corpus(f"caffe/topologies/{name}.prototxt")), load_target(TARGETS[0]))
    assert any(problem.severity == "error" for problem in problems) == errors
    assert all(problem.line and problem.hint and problem.severity != "note" for problem in problems)


@pytest.mark.parametrize("name", ["resnet8", "vww_96", "fomo_person", "mobilenet_v1_025_224"])
def test_as_close_to_float_as_the_publishers_int8(name):
    suffix, options = quality.PUBLISHED[name]
    model, twin = (load_model(corpus(f"tflite/{name}_{kind}.tflite")) for kind in ("float", suffix))
    samples, unseen = quality.photos(model, options, slice(None, None, 2))
    ours = map_model(model, load_target(TARGETS[0]), samples).model
    reference, theirs, ours = (quality.results(quality.ruyi_runner(m), unseen) for m in (model, twin, ours))
    assert quality.sqnr(reference, ours) > quality.sqnr(reference, theirs) - 1


def test_digit_classifiers_lose_at_most_three_in_a_thousand(tmp_path):
    corpus("images/mnist")
    for name, reference, *mapped in quality.accuracy_rows(tmp_path):
        assert min(map(float, mapped)) > float(reference) - 0.35 > 97, name
