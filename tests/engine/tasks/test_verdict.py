import json
import pickle
from dataclasses import replace

import numpy as np
import pytest

import ruyi
from benchmarks import verdict as benchmark
from ruyi.engine.analysis.verdict import Labelled, judge
from ruyi.engine.detection.heads.maths import softmax
from ruyi.engine.graph import GraphBuilder, Model
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.tasks import choose_task
from ruyi.engine.tasks.sequence import edit_distance
from tests.helpers.corpus import corpus


def ending_in(op, shape, name="out", image=(1, 64, 64, 3)):
    builder = GraphBuilder()
    source, output = builder.input("in", image), builder.tensor(name, shape)
    builder.node(op, [source], [output])
    return Model((builder.build([output]),), "tflite")


def verdict(model, pairs, name="auto", **given):
    task = pickle.loads(pickle.dumps(choose_task(model, name)))
    found = judge(task, pickle.loads(pickle.dumps([task.record([one], [other]) for one, other in pairs])), **given)
    json.dumps(found.to_dict(), allow_nan=False)
    assert found.value is None or found.interval[0] <= found.value <= found.interval[1]
    return found


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


CLASSIFIER, DETECTOR = ending_in("SOFTMAX", (1, 10)), ending_in("MUL", (1, 7, 84))
PLAIN = ending_in("CONV_2D", (1, 8, 8, 4))


@pytest.mark.parametrize(("noise", "status"), [(0, "sound"), (0.1, "sound"), (0.9, "degraded"), (5, "broken")])
def test_a_classifier_is_judged_by_its_answers(noise, status):
    logits = 4 * normal(64, 1, 10)
    pairs = zip(softmax(logits), softmax(logits + noise * normal(64, 1, 10, seed=1)), strict=True)
    assert verdict(CLASSIFIER, pairs).status == status


def test_near_ties_are_no_failure():
    tie = np.array([[0.49, 0.48, 0.03, *[0] * 7]])
    pairs = [(np.roll(tie, n), np.roll(tie[:, [1, 0, *range(2, 10)]], n)) for n in range(20)]
    assert verdict(CLASSIFIER, pairs).status == "sound"


def test_one_sample_can_show_ruin_but_not_health():
    sure = softmax(6 * np.eye(10)[:1])
    assert verdict(CLASSIFIER, [(sure, np.roll(sure, 1))]).status == "broken"
    assert verdict(CLASSIFIER, [(sure, sure * 0.99)]).status == "inconclusive"


def test_the_right_class_with_wrong_scores_is_not_sound():
    scores = softmax(6 * normal(16, 1, 10))
    assert verdict(CLASSIFIER, zip(scores, softmax(scores), strict=True)).status == "broken"


@pytest.mark.parametrize("model", [CLASSIFIER, DETECTOR, PLAIN])
def test_nan_and_blanks_never_agree(model):
    shape = model.outputs[0].shape
    fine, nan, zeros = np.full(shape, 0.1), np.full(shape, np.nan), np.zeros(shape)
    assert verdict(model, [(nan, nan)] * 9).status == "inconclusive"
    assert verdict(model, [(zeros, zeros)] * 9).status == "inconclusive"
    assert verdict(model, [(fine, fine)] * 9 + [(fine, nan)]).status == "broken"
    assert verdict(model, []).status == "inconclusive"


def objects(score=0.9, shift=0.0, kind=0):
    rows = np.zeros((1, 7, 84))
    rows[0, :4] = 32
    for row in range(3):
        rows[0, :4, row] = 10 + 20 * row + shift, 30, 16, 16
        rows[0, 4 + kind, row] = score
    return rows


@pytest.mark.parametrize(
    ("reference", "candidate", "status"),
    [
        (objects(), objects(0.85, 0.3), "sound"),
        (objects(), objects(shift=1.5), "degraded"),
        (objects(), objects(0.1), "broken"),
        (objects(), objects(kind=1), "broken"),
        (objects(0.01), objects(0.9), "broken"),
        (objects(0.01), objects(0.01), "inconclusive"),
        (objects(0.26), objects(0.24), "inconclusive"),
    ],
)
def test_a_detector_is_judged_by_its_boxes(reference, candidate, status):
    found = verdict(DETECTOR, [(reference, candidate)] * 8)
    assert (found.task, found.status) == ("boxes", status)
    assert ("only moved" in found.summary) == (status == "degraded")


@pytest.mark.parametrize(
    "name", ["modern/yolov8n_320.onnx", "onnx/yunet_s_320.onnx", "tflite/fomo_person_float.tflite"]
)
def test_the_short_way_to_a_detector_s_loss_gives_the_record_s(name):
    model = ruyi.load(corpus(name))
    task, shapes = choose_task(model), [tensor.shape for tensor in model.outputs]
    one, other = ([np.abs(normal(*shape, seed=seed)) for shape in shapes] for seed in (0, 1))
    candidates = one, [a + b / 10 for a, b in zip(one, other, strict=True)], [array * np.nan for array in one]
    losses = [task.loss(one, candidate) for candidate in candidates]
    assert losses == [task.record(one, candidate).loss for candidate in candidates]
    assert losses[0] < losses[1] < losses[2]


def test_a_few_images_on_which_scores_drift_are_no_all_clear():
    drifting = objects(), objects(0.6)
    few, many = verdict(DETECTOR, [drifting] * 8), verdict(DETECTOR, [drifting] * 32)
    assert (few.value, few.status, many.status) == (0, "inconclusive", "sound")
    assert "their scores and corners differ" in few.summary


def test_the_sentence_says_what_is_lost():
    assert verdict(DETECTOR, [(objects(), objects(0))]).summary == "Broken: 100% of the boxes are lost on 1 image"


def test_large_values_do_not_hide_small_ones():
    builder = GraphBuilder()
    large, small = builder.input("large", (1, 50, 4)), builder.input("small", (1, 50, 4))
    builder.node("CONCATENATION", [large, small], [output := builder.tensor("out", (1, 100, 4))], axis=1)
    values = np.concatenate([300 * normal(1, 50, 4), normal(1, 50, 4)], axis=1)
    found = verdict(Model((builder.build([output]),), "tflite"), [(values, np.round(values / 3) * 3)])
    assert (found.status, "part 2" in found.summary) == ("broken", True)
    values = normal(1, 8, 8, 4) * [300, 300, 300, 1]
    assert verdict(PLAIN, [(values, np.round(values / 3) * 3)]).status == "broken"


@pytest.mark.parametrize(("faint", "status"), [(np.s_[..., :2], "sound"), (np.s_[:, 0], "broken")])
def test_a_dark_edge_of_a_picture_with_channels_first_is_no_small_channel(faint, status):
    values = 300 * normal(1, 3, 64, 64)
    values[faint] /= 300
    model = ending_in("MUL", values.shape, image=values.shape)
    assert verdict(model, [(values, np.round(values / 3) * 3)], "signal").status == status


@pytest.mark.parametrize(("pixels", "status"), [(12, "sound"), (18, "degraded")])
def test_a_mask_may_lose_a_fiftieth_of_its_mean_iou(pixels, status):
    model, mask = ending_in("LOGISTIC", (1, 64, 64, 1)), np.zeros((1, 64, 64, 1))
    mask[0, :20, :20] = 1
    lacking = mask.copy()
    lacking[0, 0, :pixels] = 0
    assert verdict(model, [(np.roll(mask, at, 1), np.roll(lacking, at, 1)) for at in range(32)]).status == status


def test_the_background_does_not_hide_a_lost_mask():
    model, mask = ending_in("LOGISTIC", (1, 64, 64, 1)), np.full((1, 64, 64, 1), 0.01)
    mask[0, :12, :12] = 0.99
    assert verdict(model, [(mask, mask * 0.98)] * 4).status == "sound"
    found = verdict(model, [(mask, mask.clip(0, 0.01))] * 4)
    assert (found.task, found.status) == ("masks", "broken")


def test_text_is_judged_by_what_is_read():
    model = ending_in("SOFTMAX", (1, 12, 20))
    text, later, wrong = (
        np.eye(20)[None, path]
        for path in ([1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 0, 0], [1, 0, 2, 0, 3, 0, 4, 0, 5, 5, 0, 0], [1, 0, 7] + [0] * 9)
    )
    assert verdict(model, [(text, later)] * 8).status == "sound"
    found = verdict(model, [(text, wrong)] * 8)
    assert (found.task, found.status, found.value) == ("sequence", "broken", 0.8)
    assert edit_distance(list(b"kitten"), list(b"sitting")) == 3


@pytest.mark.parametrize(
    ("model", "task"),
    [(ending_in("ADD", (1, 17, 3)), "keypoints"), (ending_in("ADD", (1, 64), "embedding"), "embedding")],
)
def test_the_loss_grows_with_the_error(model, task):
    chosen, values = choose_task(model), np.random.default_rng(0).random(model.outputs[0].shape)
    noisy = [values + size * normal(*values.shape) for size in (0, 0.003, 0.03, 1)]
    losses = [chosen.loss([values], [other]) for other in noisy]
    assert (chosen.name, losses[0], losses) == (task, 0, sorted(set(losses)))
    samples = np.random.default_rng(1).random((8, *values.shape))
    sets = ([(one, one + noisy[at] - values) for one in samples] for at in (1, 3))
    assert [verdict(model, pairs).status for pairs in sets] == ["sound", "broken"]


def test_the_interface_and_labels_can_only_make_it_worse():
    pairs = [(normal(1, 8, 8, 4),) * 2] * 40
    assert verdict(PLAIN, pairs, misread=["the outputs are swapped"]).summary == "Broken: the outputs are swapped"
    assert verdict(PLAIN, pairs, doubts=["unrelated"]).fails("broken")
    assert verdict(PLAIN, pairs, labelled=Labelled("top-1", 0.8, 0.7)).status == "degraded"


def test_a_python_task_runs_only_when_trusted(tmp_path):
    (tmp_path / "mine.py").write_text("def agreement(a, b):\n    return (a['out'] == b['out']).mean()\n")
    one, other = [np.ones((1, 10))], [np.arange(10).reshape(1, 10) % 2]
    with pytest.raises(RuyiError, match="not trusted"):
        choose_task(CLASSIFIER, "mine.py", folder=tmp_path).record(one, other)
    assert choose_task(CLASSIFIER, "mine.py", folder=tmp_path, trusted=True).loss(one, other) == 0.5


@pytest.mark.parametrize(
    ("name", "task"),
    [
        ("tflite/vww_96_float.tflite", "classes"),
        ("onnx/mnist_cntk.onnx", "classes"),
        ("tflite/ad01_float.tflite", "signal"),
        ("tflite/fomo_person_float.tflite", "boxes"),
        ("tflite/yolo_fastest_face_320.tflite", "boxes"),
        ("tflite/selfie_segmentation_fp16.tflite", "masks"),
        ("tflite/deeplabv3_mnv2_dm05_uint8.tflite", "masks"),
        ("tflite/movenet_lightning_int8.tflite", "keypoints"),
        ("modern/ocr_rec_320_qdq.onnx", "sequence"),
    ],
)
def test_real_models_are_recognised(name, task):
    assert choose_task(ruyi.load(corpus(name))).name == task


@pytest.mark.parametrize("name", ["classes", "multilabel", "masks", "keypoints", "embedding", "sequence", "signal"])
@pytest.mark.parametrize("shape", [(), (1,), (1, 0), (1, 7), (3, 5), (1, 6, 3), (1, 8, 8, 1), (1, 8, 8, 5), (2,) * 5])
def test_any_task_can_be_asked_of_any_output(name, shape):
    model, values = ending_in("ADD", shape), [3 * normal(*shape, seed=seed) for seed in range(16)]
    assert verdict(model, zip(values, values, strict=True), name).status in {"sound", "inconclusive"}
    assert verdict(model, zip(values, np.negative(values), strict=True), name).status != "sound"


def test_the_estimate_follows_the_loss_that_labels_show(tmp_path, monkeypatch):
    corpus("images/mnist")
    monkeypatch.setattr(benchmark, "CACHE", tmp_path)
    subject = replace(benchmark.SUBJECTS[0], count=300)
    model = ruyi.load(corpus("onnx/mnist_cntk.onnx"))
    task, stimuli = choose_task(model), benchmark.stimuli_of(subject, model)
    expected, statuses = benchmark.outputs_of("float", model, model, stimuli), []
    for noise in (0.05, 0.4, 1.5):
        actual = benchmark.outputs_of(str(noise), benchmark.spoiled(model, noise), model, stimuli)
        found = judge(task, list(map(task.record, expected, actual)))
        before, after = (benchmark.labelled_score(subject, task, stimuli, side) for side in (expected, actual))
        assert found.value == pytest.approx(1 - after / before, abs=0.03)
        statuses.append(found.status)
    assert statuses == ["sound", "degraded", "broken"]


@pytest.mark.parametrize(
    ("shape", "small"), [((2, 8, 8, 4), np.s_[..., 3]), ((2, 3, 8, 8), np.s_[:, 2]), ((2, 32, 4, 4), np.s_[..., 3])]
)
def test_a_small_channel_counts_in_every_picture_of_a_batch(shape, small):
    values = 300 * normal(*shape)
    values[small] /= 300
    actual = np.stack([values[0], np.round(values[1] / 3) * 3])
    assert verdict(ending_in("CONV_2D", shape), [(values, actual)]).status == "broken"
