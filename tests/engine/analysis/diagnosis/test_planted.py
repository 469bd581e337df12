"""A quick part of the matrix in benchmarks/diagnosis.py."""

from itertools import islice

import pytest

from tests.helpers import faults
from tests.helpers.commands import copy_sample
from tests.helpers.corpus import corpus
from tests.helpers.subjects import corpus_subjects, signs_subject


@pytest.fixture(scope="module", params=["signs", "resnet8", "vww_96"])
def subject(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    return signs_subject(folder) if request.param == "signs" else corpus_subjects(corpus(), folder)[request.param]


@pytest.mark.parametrize("cause", faults.PLANTERS)
def test_a_planted_fault_comes_first_and_its_symptoms_raise_no_alarm(subject, cause):
    """Every variant in the smallest model, and two of each in the others."""
    planted = list(islice(faults.PLANTERS[cause](subject), None if subject.folder.name == "resnet8" else 2))
    assert planted
    for label, arguments in planted:
        first, *others = faults.findings(*arguments)
        assert first["cause"] == cause, label
        assert [one["cause"] for one in others if one["severity"] != "note" and one["cause"] != cause] == [], label
        assert first["layer"] and first["picture"] and first["explanation"] and first["fix"], label
        assert len(first["evidence"]) > 1, label
        assert not first["repairable"] or first["confirmation"], label


def test_the_finding_is_at_the_layer_that_was_spoilt(subject):
    layer = subject.layer(0.6, op="CONV_2D")
    narrowed = faults.rescaled(subject.quantized, layer.node.outputs[0], 0.1)
    first = faults.findings(*subject.pair(narrowed))[0]
    names = [one.output.name for one in faults.weighted_layers(subject.float.graph) if one.node.op == "CONV_2D"]
    assert first["layer"] == names[round(0.6 * (len(names) - 1))]
    assert first["confirmation"]["helped"]


def test_sound_pairs_raise_no_alarm(subject):
    for source in (subject.image, subject.calibration):
        assert faults.alarms(*subject.arguments(subject.float_path, subject.sound_path, source)) == []


def test_the_right_input_and_a_faithful_board_raise_no_alarm(subject):
    assert faults.alarms(*subject.sent(subject.real_input, real=True)) == []
    assert faults.alarms(*subject.arguments(subject.sound_path, subject.dumped(subject.quantized))) == []


def test_two_faults_of_the_input_are_both_found_and_undone(subject):
    found = faults.findings(*subject.sent(subject.real_input[..., ::-1] * 0.5, real=True))
    assert [one["cause"] for one in found if one["severity"] != "note"] == ["channel-order", "input-scale"]
    assert found[1]["evidence"]["gain"] == pytest.approx([0.5] * 3, abs=0.01)
    assert found[0]["confirmation"]["helped"]


@pytest.mark.parametrize("name", ["signs", "digits", "gesture"])
def test_the_sample_projects_raise_no_alarm(name, tmp_path):
    assert faults.alarms(copy_sample(name, tmp_path)) == []


def test_a_high_percentile_is_answered_with_min_max(tmp_path):
    subject = signs_subject(tmp_path)
    first, *_ = faults.findings(*subject.pair(subject.mapped(method="percentile", percentile=99.7)))
    assert "min-max" in first["fix"]
