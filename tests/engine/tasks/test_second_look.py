"""Results whose mean error is small, and that are of no use. Each has a sound twin."""

import numpy as np
import pytest

from ruyi.engine.analysis.verdict import Labelled, judge
from ruyi.engine.detection.heads.maths import softmax
from ruyi.engine.formats.load import load_model
from ruyi.engine.tasks import choose_task
from tests.engine.tasks.test_verdict import ending_in, normal, verdict
from tests.helpers.commands import ruyi
from tests.helpers.onnx_models import node, offset_pair, write_model


def rounded(values, step):
    return np.rint(values / step) * step


def statuses(model, expected, *candidates):
    return [verdict(model, zip(expected, actual, strict=True)).status for actual in candidates]


def events(count, width=1):
    """Chances for 600 samples, of which the first few have the last class."""
    chances = np.random.default_rng(0).uniform(0, 0.05, (600, 1, 1))
    chances[:count] += 0.9
    return chances if width == 1 else np.concatenate([1 - chances, chances], axis=-1)


@pytest.mark.parametrize(("op", "width"), [("LOGISTIC", 1), ("SOFTMAX", 2)])
@pytest.mark.parametrize(
    ("wanted", "found", "status"),
    [(10, 10, "sound"), (60, 59, "sound"), (10, 1, "broken"), (2, 0, "inconclusive"), (2, 10, "broken")],
)
def test_a_rare_class_counts_as_much_as_the_common_one(op, width, wanted, found, status):
    result = verdict(
        ending_in(op, (1, width)), zip(events(wanted, width), rounded(events(found, width), 1 / 256), strict=True)
    )
    assert result.status == status
    assert ("class 1" in result.summary) == (status != "sound")


@pytest.mark.parametrize(("rare", "status"), [(40, "inconclusive"), (300, "sound")])
def test_a_few_lost_answers_matter_more_where_events_are_rare(rare, status):
    expected = events(rare)
    actual = np.where(np.arange(600).reshape(-1, 1, 1) < 5, 0.02, expected)
    result = verdict(ending_in("LOGISTIC", (1, 1)), zip(expected, actual, strict=True))
    assert result.status == status and ("F1" in result.summary) == (status != "sound")


def test_a_tagger_keeps_its_commonest_class_though_a_few_tokens_leave_it():
    tags = np.zeros((300, 20), int)
    tags[::2, :4], tags[1::2, :4] = (1, 2, 1, 2), (2, 1, 2, 1)
    changed = tags.copy()
    changed[:5, 10] = 1
    pairs = zip(np.eye(3)[tags][:, None], np.eye(3)[changed][:, None], strict=True)
    found = verdict(ending_in("SOFTMAX", (1, 20, 3)), pairs, "classes")
    assert found.status == "sound", found.summary


@pytest.mark.parametrize("op", ["SOFTMAX", "ADD"])
def test_the_short_way_to_a_loss_gives_the_record_s(op):
    task = choose_task(ending_in(op, (1, 64, 64, 3)))
    one, other = ([softmax(normal(1, 64, 64, 3, seed=seed))] for seed in (0, 1))
    assert task.loss(one, other) == task.record(one, other).loss > 0


def test_one_lost_class_of_many_is_degraded():
    expected = np.eye(100)[np.arange(500) % 100, None]
    actual = expected.copy()
    actual[7::100] = expected[8]
    result = verdict(ending_in("SOFTMAX", (1, 100)), zip(expected, actual, strict=True))
    assert result.status == "degraded" and result.summary.endswith("class 7 is lost on 5 of the 5 that have it")


@pytest.mark.parametrize(
    ("labels", "name"), [(("quiet", "<b>wake"), "the class '<b>wake'"), (("wake",), "class 1"), ("abc", "class 1")]
)
def test_a_lost_class_has_its_name_where_the_labels_fit(labels, name):
    task = choose_task(ending_in("SOFTMAX", (1, 2)), labels=labels)
    records = [task.record([one], [other]) for one, other in zip(events(10, 2), events(1, 2), strict=True)]
    assert f"but {name} is lost on 9" in judge(task, records).summary


@pytest.mark.parametrize(("answer", "status"), [(0, "inconclusive"), (3, "broken")])
def test_class_zero_is_an_answer(answer, status):
    assert verdict(ending_in("ARG_MAX", (1,)), [(np.zeros(1), np.full(1, answer))] * 16).status == status


@pytest.mark.parametrize(("op", "task"), [("LOGISTIC", "auto"), ("LOGISTIC", "masks"), ("SOFTMAX", "auto")])
def test_a_small_object_that_every_mask_loses(op, task):
    expected = np.zeros((8, 1, 64, 64, 3))
    for number, masks in enumerate(expected):
        masks[0, ..., 0] = 1
        masks[0, : 20 + number], masks[0, 50:52, number : number + 2] = (0, 1, 0), (0, 0, 1)
    actual = np.where(expected[..., 2:] == 1, (1, 0, 0), expected)
    model = ending_in(op, expected.shape[1:])
    found = [verdict(model, zip(expected, one, strict=True), task).status for one in (expected * 0.996, actual)]
    assert found == ["sound", "broken"]


@pytest.mark.parametrize(("pixels", "is_named"), [(1, False), (16, True)])
def test_a_stray_pixel_is_no_new_object(pixels, is_named):
    expected = np.zeros((8, 1, 64, 64, 3))
    expected[:, :, :30], expected[:, :, 30:] = (0.7, 0, 0.3), (0, 1, 0)
    actual = expected.copy()
    actual[:, :, 29, :pixels] = 0.4, 0, 0.6
    found = verdict(ending_in("SOFTMAX", expected.shape[1:]), zip(expected, actual, strict=True))
    assert ("class 2 is wrong" in found.summary) == is_named


@pytest.mark.parametrize("shape", [(1, 1), (1, 3), (1, 140)])
def test_an_offset_hides_no_error(shape):
    expected = np.linspace(300, 1000, shape[1]) + normal(32, *shape)
    assert statuses(ending_in("ADD", shape), expected, rounded(expected, 0.3), rounded(expected, 4)) == [
        "sound",
        "inconclusive",
    ]


def test_nor_does_the_offset_of_one_value_among_others():
    expected = normal(32, 1, 4) * (100, 100, 100, 0.5) + (0, 0, 0, 300)
    result = verdict(ending_in("ADD", (1, 4)), zip(expected, rounded(expected, 2.5), strict=True))
    assert result.status == "inconclusive" and "error in value 3" in result.summary


def test_embeddings_that_all_point_one_way():
    expected = 12 * normal(1, 64, seed=1) + normal(32, 1, 64)
    candidates = rounded(expected, 0.3), np.broadcast_to(expected.mean(axis=0), expected.shape)
    assert statuses(ending_in("ADD", (1, 64), "embedding"), expected, *candidates) == ["sound", "inconclusive"]


@pytest.mark.parametrize(("noise", "status"), [(0.12, "sound"), (0.35, "inconclusive")])
def test_embeddings_whose_neighbours_change_under_a_common_mean(noise, status):
    expected = 3 * normal(1, 64) + normal(96, 1, 64, seed=1)
    actual = expected + noise * normal(96, 1, 64, seed=2)
    assert statuses(ending_in("L2_NORMALIZATION", (1, 64)), expected, actual) == [status]


def test_a_score_whose_threshold_is_far_under_a_half():
    expected = np.random.default_rng(0).uniform(0, 0.0015, (200, 1, 1))
    model = ending_in("LOGISTIC", (1, 1))
    found = [verdict(model, zip(expected, rounded(expected, step), strict=True)) for step in (1e-5, 1 / 256)]
    assert ["varies between samples" in one.summary for one in found] == [False, True]


def test_a_lone_logit_that_never_says_yes():
    expected = np.where(np.arange(600) < 10, 0.5, -np.abs(5 * normal(600)) - 1).reshape(-1, 1, 1)
    candidates = rounded(expected, 0.1), np.minimum(expected, 0)
    assert statuses(ending_in("ADD", (1, 1)), expected, *candidates) == ["sound", "inconclusive"]


def test_depths_that_are_near_beside_some_that_are_far():
    expected = np.exp(1.5 * normal(8, 1, 32, 32, 1)) / 10
    expected[:, :, :4] = 200
    candidates = rounded(expected, 0.003), rounded(expected, 0.8)
    assert statuses(ending_in("EXP", expected.shape[1:]), expected, *candidates) == ["sound", "inconclusive"]


def test_a_few_loud_samples_do_not_speak_for_all():
    expected = normal(32, 1, 256) * np.where(np.arange(32) < 2, 100, 0.2).reshape(-1, 1, 1)
    candidates = rounded(expected, 0.01), rounded(expected, 2)
    assert statuses(ending_in("ADD", (1, 256)), expected, *candidates) == ["sound", "inconclusive"]


def test_copies_of_one_sample_are_no_data_set():
    expected = np.broadcast_to(normal(1, 256), (32, 1, 256))
    assert statuses(ending_in("ADD", (1, 256)), expected, expected, rounded(expected, 0.1)) == ["sound", "inconclusive"]


def test_raw_scores_whose_answers_stay_get_a_hint():
    expected, model = 5 * normal(64, 1, 7), ending_in("ADD", (1, 7))
    clipped, noisy = (
        verdict(model, zip(expected, one, strict=True))
        for one in (expected.clip(-1), expected + 5 * normal(64, 1, 7, seed=1))
    )
    assert ["the task classes" in one.summary for one in (clipped, noisy)] == [True, False]


def test_several_labels_get_a_hint_and_a_task_and_a_normalized_quantity_gets_neither():
    expected, model = 6 * normal(200, 1, 5), ending_in("ADD", (1, 5))
    assert "the task multilabel" in verdict(model, zip(expected, expected.clip(-4, 4), strict=True)).summary
    assert "task" not in verdict(model, zip(expected / 6, expected.clip(-4, 4) / 6, strict=True)).summary
    task, deaf = choose_task(model, "multilabel"), np.where(np.arange(5) == 3, -8, expected)
    kept, lost = (
        judge(task, [task.record([one], [other]) for one, other in zip(expected, actual, strict=True)])
        for actual in (expected.clip(-4, 4), deaf)
    )
    assert (kept.status, kept.task, lost.status) == ("sound", "multilabel", "broken")


@pytest.mark.parametrize(("op", "width"), [("LOGISTIC", 1), ("SOFTMAX", 2)])
@pytest.mark.parametrize(("ceiling", "status"), [(0.94, "sound"), (0.85, "inconclusive")])
def test_a_score_that_no_longer_reaches_a_high_threshold(op, width, ceiling, status):
    expected = events(20)
    sides = [np.concatenate([1 - one, one], axis=-1)[..., -width:] for one in (expected, expected.clip(0, ceiling))]
    result = verdict(ending_in(op, (1, width)), zip(*sides, strict=True))
    assert result.status == status and ("class 1 stops at 0.85" in result.summary) == (status != "sound")


@pytest.mark.parametrize(("step", "status"), [(0.05, "sound"), (4, "inconclusive")])
def test_a_lone_positive_value_matters_where_it_is_small(step, status):
    expected = np.exp(np.random.default_rng(0).uniform(0, 6, (100, 1, 1)))
    assert statuses(ending_in("ADD", (1, 1)), expected, np.floor(expected / step) * step) == [status]


def test_a_quantity_whose_error_is_a_third_of_its_variation_is_no_all_clear():
    expected = np.array([600, 45, 21]) + np.array([60, 8, 3]) * normal(64, 1, 3)
    assert statuses(ending_in("ADD", (1, 3)), expected, rounded(expected, 1), rounded(expected, 3.3)) == [
        "sound",
        "inconclusive",
    ]


def test_small_chances_beside_a_quantity_are_not_judged_as_one():
    expected = np.concatenate(
        [np.exp(3 * normal(64, 1, 1) - 6).clip(0, 1), 80 + 20 * normal(64, 1, 1, seed=1)], axis=-1
    )
    result = verdict(ending_in("ADD", (1, 2)), zip(expected, rounded(expected, 0.002), strict=True))
    assert result.status == "sound"


def compared(folder, rows, reference, candidate):
    """Each model is its nodes, its constants and its outputs."""
    np.save(folder / "rows.npy", rows.astype(np.float32))
    paths = [
        write_model(folder / f"{number}.onnx", nodes, {"x": [1, rows.shape[1]]}, constants, outputs=outputs)
        for number, (nodes, constants, outputs) in enumerate((reference, candidate))
    ]
    return ruyi("compare", *paths, "--input", folder / "rows.npy", "--json").json["verdict"]


def with_rounding(nodes, constants, tensor, step):
    """Of the tensor that the last node reads first."""
    pair = [node("QuantizeLinear", f"{tensor},s,z", "q"), node("DequantizeLinear", "q,s,z", "d")]
    last = type(nodes[-1])()
    last.CopyFrom(nodes[-1])
    last.input[0] = "d"
    return [*nodes[:-1], *pair, last], constants | {"s": np.array(step, np.float32), "z": np.array(0, np.int8)}


@pytest.mark.parametrize(("step", "status"), [(0.001, "sound"), (1, "inconclusive")])
def test_a_denoiser_that_changes_nothing(tmp_path, step, status):
    nodes = [node("MatMul", "x,w", "noise"), node("Add", "noise,x", "y")]
    constants = {"w": (normal(64, 64) / 400).astype(np.float32)}
    candidate = *with_rounding(nodes, constants, "noise", step), ["y"]
    assert compared(tmp_path, normal(16, 64, seed=1), (nodes, constants, ["y"]), candidate)["status"] == status


@pytest.mark.parametrize(("step", "status"), [(0.05, "sound"), (0.025, "inconclusive")])
def test_an_autoencoder_is_used_by_its_reconstruction_error(tmp_path, step, status):
    """The finer step clips the few loud samples, which then seem anomalous."""
    nodes, constants = [node("MatMul", "x,w", "y")], {"w": np.eye(64, dtype=np.float32) * 0.9}
    rows = normal(100, 64).clip(-2, 2)
    rows[:10, 0] = 4.5
    found = compared(tmp_path, rows, (nodes, constants, ["y"]), (*with_rounding(nodes, constants, "x", step), ["y"]))
    assert found["status"] == status and ("reconstruction error" in found["summary"]) == (status != "sound")


@pytest.mark.parametrize(("step", "status"), [(0.3, "sound"), (30, "inconclusive")])
def test_an_index_that_agrees_by_luck(tmp_path, step, status):
    nodes = [node("MatMul", "x,w", "scores"), node("ArgMax", "scores", "y", axis=1)]
    constants = {"w": np.eye(8, dtype=np.float32) * 5}
    rows = normal(16, 8, seed=1) / 2
    rows[:, 1] = 4
    candidate = *with_rounding(nodes, constants, "scores", step), ["y"]
    found = compared(tmp_path, rows, (nodes, constants, ["y"]), candidate)
    assert found["status"] == status and ("the logits have" in found["summary"]) == (status != "sound")


@pytest.mark.parametrize(("outputs", "status"), [(["a", "b"], "sound"), (["a"], "inconclusive")])
def test_an_output_that_is_computed_and_not_given(tmp_path, outputs, status):
    nodes = [node("MatMul", "x,w", "h"), node("Tanh", "h", "b"), node("Neg", "b", "c"), node("Add", "c,h", "a")]
    constants = {"w": normal(32, 32).astype(np.float32)}
    found = compared(tmp_path, normal(8, 32, seed=1), (nodes, constants, ["a", "b"]), (nodes, constants, outputs))
    assert found["status"] == status and ("lacks the output 'b'" in found["summary"]) == (status != "sound")


def test_the_diagnosis_locates_a_loss_that_an_offset_hides(tmp_path):
    found = ruyi("diagnose", *offset_pair(tmp_path)[:2], "--input", tmp_path / "rows.npy", "--json").json
    assert found["verdict"]["status"] == "inconclusive"
    assert [(one["cause"], one["layer"]) for one in found["findings"]] == [("channel-imbalance", "y")]


@pytest.mark.parametrize(
    ("sure", "ties", "accuracy", "status"),
    [(0, 90, None, "sound"), (2, 0, None, "sound"), (2, 60, None, "inconclusive"), (2, 60, 0.895, "sound")],
)
def test_near_the_limit_only_near_ties_may_turn_unless_labels_clear_it(sure, ties, accuracy, status):
    expected = np.tile(np.float32([0.9, 0.07, 0.03]), (600, 1))
    expected[300:400] = 0.55, 0.4, 0.05
    actual = expected.copy()
    for turned in (slice(0, sure), slice(300, 300 + ties)):
        actual[turned] = expected[turned][:, [1, 0, 2]]
    task = choose_task(ending_in("SOFTMAX", (1, 3)))
    sides = ([np.roll(row, at)[None] for at, row in enumerate(side)] for side in (expected, actual))
    records = [task.record([one], [other]) for one, other in zip(*sides, strict=True)]
    result = judge(task, records, labelled=accuracy and Labelled("top-1", 0.9, accuracy))
    assert (result.value > 0.0125) == bool(ties)
    assert (result.status, "on 2 of them it gives under a half" in result.summary) == (status, status != "sound")


@pytest.mark.parametrize(("swapped", "status"), [([0, 2, 1], "sound"), ([1, 0, 2], "broken")])
def test_a_top_k_is_judged_by_its_first_class(tmp_path, swapped, status):
    nodes = [node("Softmax", "x", "chances"), node("TopK", "chances,k", "scores,classes")]
    path = write_model(tmp_path / "top.onnx", nodes, {"x": [1, 10]}, {"k": np.array([3])})
    logits = 4 * np.random.default_rng(0).normal(size=(100, 10)).astype("f4")
    scores, classes = -np.sort(-softmax(logits))[:, None, :3], np.argsort(-logits)[:, None, :3]
    task = choose_task(load_model(path))
    records = [
        task.record([best, named], [best, named[:, swapped]]) for best, named in zip(scores, classes, strict=True)
    ]
    assert (task.name, judge(task, records).status) == ("classes", status)
    np.save(tmp_path / "truth.npy", logits.argmax(axis=1))
    np.save(tmp_path / "x.npy", logits)
    measured = ruyi("eval", path, "-i", tmp_path / "x.npy", "--truth", tmp_path / "truth.npy", "--json")
    assert measured.json["models"][0]["top1"] == 1


@pytest.mark.parametrize(("step", "status"), [(0.002, "sound"), (0.4, "inconclusive")])
def test_values_around_a_large_level_must_keep_their_differences(step, status):
    random = np.random.default_rng(0)
    expected = random.uniform(50, 150, (64, 1, 1)) + random.normal(0, 0.5, (64, 1, 6))
    result = verdict(ending_in("ADD", (1, 6)), zip(expected, rounded(expected, step), strict=True))
    assert result.value > 50 and result.status == status
    assert ("differ from each other" in result.summary) == (status != "sound")


def test_labels_that_the_reference_does_not_fit_clear_nothing(tmp_path):
    random = np.random.default_rng(0)
    rows, weights = random.normal(0, 1, (600, 16)).astype("f4"), random.normal(0, 1, (16, 4)).astype("f4")
    nodes = [node("MatMul", "x,w", "logits"), node("Softmax", "logits", "y")]
    sides = {"a.onnx": weights, "b.onnx": weights + random.normal(0, 0.25, weights.shape).astype("f4")}
    paths = [write_model(tmp_path / name, nodes, {"x": [1, 16]}, {"w": own}) for name, own in sides.items()]
    best = [(rows @ own).argmax(axis=1) for own in sides.values()]
    np.save(tmp_path / "x.npy", rows)
    np.save(tmp_path / "y.npy", (best[0] + 2) % 4)
    found = ruyi("eval", *paths, "-i", tmp_path / "x.npy", "--truth", tmp_path / "y.npy", "--json").json
    assert np.mean(best[0] != best[1]) > 0.1 and found["models"][1]["verdict"]["status"] == "degraded"
    assert any("chance" in problem["message"] for problem in found["problems"])


@pytest.mark.parametrize(("offset", "status"), [(0.0005, "sound"), (0.004, "inconclusive")])
def test_a_faint_offset_adds_up_in_a_density_map(offset, status):
    expected = (np.random.default_rng(0).random((16, 1, 32, 32, 1)) < 0.02).astype(np.float32)
    result = verdict(ending_in("ADD", (1, 32, 32, 1)), zip(expected, expected + offset, strict=True))
    assert result.value > 25 and (result.status, "the sum of" in result.summary) == (status, status != "sound")


@pytest.mark.parametrize(("temperature", "status"), [(1.05, "sound"), (1.2, "inconclusive")])
def test_another_temperature_keeps_the_answers_and_misses_a_threshold(temperature, status):
    logits = np.random.default_rng(0).normal(0, 0.5, (200, 1, 10)) + 5 * np.eye(10)[np.arange(200) % 10, None]
    result = verdict(ending_in("SOFTMAX", (1, 10)), zip(softmax(logits), softmax(logits / temperature), strict=True))
    assert (result.status, "typically" in result.summary) == (status, status != "sound")


@pytest.mark.parametrize(("error", "status"), [(0.02, "inconclusive"), (1.0, "broken")])
def test_angles_and_quaternions_may_jump(error, status):
    random = np.random.default_rng(0)
    angles = np.pi + random.normal(0, 0.05, (200, 1, 1))
    sides = (np.angle(np.exp(1j * (angles + size * random.normal(size=angles.shape)))) for size in (0, error))
    assert verdict(ending_in("ATAN2", (1, 1)), zip(*sides, strict=True)).status == status
    turns = random.normal(size=(200, 1, 4))
    turns /= np.linalg.norm(turns, axis=-1, keepdims=True)
    other = random.choice([-1, 1], (200, 1, 1)) * (turns + error * random.normal(size=turns.shape))
    assert verdict(ending_in("DIV", (1, 4)), zip(turns, other, strict=True)).status == status


def test_a_sound_signal_gives_its_error_in_its_own_units():
    expected = np.random.default_rng(0).normal(0, 10, (64, 1, 3))
    result = verdict(ending_in("ADD", (1, 3)), zip(expected, expected + 0.25, strict=True))
    assert result.status == "sound" and result.summary.endswith("(an RMS error of 0.25)")
