"""Pictures whose scaling nobody has given, and candidates that onnxruntime calibrated on the wrong one."""

import numpy as np
import onnx
import pytest

import ruyi
from ruyi.arguments import open_session, project_from
from ruyi.engine.formats.inputs.conventions import IMAGENET
from ruyi.engine.formats.onnx import read_onnx
from ruyi.engine.graph.composites import composites_of
from ruyi.engine.session.survey import survey
from tests.helpers.corpus import corpus
from tests.helpers.greys import (
    PIXELS,
    RAW,
    SIGNED,
    SPECKLES,
    UNIT,
    calibrated_pair,
    grey_pair,
    normalized_pair,
    write_greys,
)
from tests.helpers.onnx_models import node, quantized_by_onnxruntime, write_model


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    return write_greys(tmp_path_factory.mktemp("pictures"))


def test_a_candidate_that_was_calibrated_on_another_scaling_gets_no_all_clear(tmp_path, pictures):
    models = grey_pair(tmp_path, SIGNED, UNIT)
    compared = ruyi.compare(*models, pictures)
    verdicts = [
        compared.verdict,
        ruyi.diagnose(*models, pictures).verdict,
        survey(open_session(project_from(*models, pictures, {}), *models)),
    ]
    assert [verdict.status for verdict in verdicts] == ["inconclusive"] * 3
    assert all("steadier on pixels from -1 to 1" in verdict.summary for verdict in verdicts)
    assert ruyi.evaluate(list(models), pictures).to_dict()["models"][1]["verdict"]["status"] == "inconclusive"
    (warning,) = (problem for problem in compared.problems if problem.cause == "input-scaling")
    assert "--mean 127.5 --scale 1/127.5" in warning.hint
    assert ruyi.compare(*models, pictures, mean=127.5, scale="1/127.5").verdict.status == "broken"


@pytest.mark.parametrize("producer", ["", "pytorch"])
@pytest.mark.parametrize("scaling", [UNIT, SIGNED, IMAGENET])
def test_a_guess_that_suits_the_reference_stands(tmp_path, pictures, scaling, producer):
    compared = ruyi.compare(*grey_pair(tmp_path, scaling, scaling, producer), pictures)
    assert compared.verdict.status == "sound"
    assert not [problem for problem in compared.problems if problem.cause == "input-scaling"]


def test_imagenets_range_gives_each_channel_its_own_numbers(tmp_path, pictures):
    assert "mean 123.675,116.28,103.53" in ruyi.compare(*grey_pair(tmp_path, IMAGENET, IMAGENET), pictures).remarks[0]


@pytest.mark.parametrize(("producer", "status"), [("pytorch", "inconclusive"), ("tf2onnx", "sound")])
def test_where_the_reference_cannot_tell_pytorchs_custom_is_a_doubt(tmp_path, pictures, producer, status):
    models = grey_pair(tmp_path, IMAGENET, SIGNED, producer, last="Identity")
    assert ruyi.compare(*models, pictures).verdict.status == status
    assert ruyi.compare(*models, pictures, mean=127.5, scale="1/127.5").verdict.status == "sound"


def test_a_mapped_model_remembers_that_its_scaling_was_a_guess(tmp_path, pictures):
    source, _ = grey_pair(tmp_path, SIGNED, UNIT)
    mapped = ruyi.quantize(source, pictures, target="onnx-int8")
    assert mapped.verdict.status == "inconclusive"
    assert "input-scaling" in [problem.cause for problem in mapped.problems]
    ruyi.save(mapped, tmp_path / "mapped.onnx")
    assert ruyi.compare(source, tmp_path / "mapped.onnx", pictures).verdict.status == "inconclusive"
    assert ruyi.tune(source, pictures, target="onnx-int8").verdict.status == "inconclusive"
    assert ruyi.quantize(source, pictures, target="onnx-int8", mean=127.5, scale="1/127.5").verdict.status == "sound"


@pytest.mark.parametrize("scale", ["0.229,0.224,0.225", "1/0.229,1/0.224,1/0.225", "1/58.395,1/57.12,1/57.375"])
def test_torchvisions_numbers_blame_no_model_and_are_translated(tmp_path, pictures, scale):
    compared = ruyi.compare(*grey_pair(tmp_path, IMAGENET, IMAGENET), pictures, mean="0.485,0.456,0.406", scale=scale)
    assert compared.verdict.status == "inconclusive"
    assert any("--mean 123.675,116.28,103.53 --scale 1/58.395,1/57.12,1/57.375" in p.hint for p in compared.problems)


@pytest.fixture(scope="module")
def speckles(tmp_path_factory):
    return write_greys(tmp_path_factory.mktemp("speckles"), SPECKLES)


@pytest.mark.parametrize(
    ("trained", "calibrated", "reason"),
    [
        (RAW, UNIT, "first layers suit pixels from 0 to 255"),
        (RAW, SIGNED, "first layers suit pixels from 0 to 255"),
        (SIGNED, UNIT, "first layers suit pixels from -1 to 1"),
        (UNIT, SIGNED, "first layers suit pixels from 0 to 1"),
        (UNIT, RAW, "first layers suit pixels from 0 to 1"),
        ((20, 1 / 50), RAW, "first layer suits much smaller values"),
        ((20, 1 / 50), (128, 1), "from -128 to 127, but the reference's first layer suits much smaller"),
        (UNIT, IMAGENET, "first layers suit pixels from 0 to 1"),
        (UNIT, (127.5, 1 / 28), "the range of random numbers"),
    ],
)
def test_without_answers_the_first_layers_show_a_wrong_guess(tmp_path, speckles, trained, calibrated, reason):
    models = normalized_pair(tmp_path, trained, calibrated, has_bias=trained != RAW)
    assert ruyi.compare(*models, speckles, mean=calibrated[0], scale=calibrated[1]).verdict.status == "sound"
    verdict = ruyi.compare(*models, speckles).verdict
    assert verdict.status == "inconclusive"
    assert reason in verdict.summary


@pytest.mark.parametrize(
    ("scaling", "words"), [(UNIT, "0 to 1"), (SIGNED, "-1 to 1"), (RAW, "0 to 255"), ((75, 1 / 30), "-2.5 to 6")]
)
def test_an_all_clear_on_a_guess_says_so_once(tmp_path, speckles, scaling, words):
    models = normalized_pair(tmp_path, scaling, scaling)
    session = open_session(project_from(*models, speckles, {}), *models)
    verdict = session.scaling.qualified(session.compare_all().verdict)
    assert verdict.status == "sound"
    assert verdict.summary.endswith(f"), if the model takes pixels from {words}")
    assert "takes" not in ruyi.compare(*models, speckles, mean=scaling[0], scale=scaling[1]).verdict.summary


def test_pytorchs_custom_is_no_doubt_where_the_first_layers_speak_against_it(tmp_path, speckles):
    assert ruyi.compare(*normalized_pair(tmp_path, RAW, RAW, "pytorch"), speckles).verdict.status == "sound"


def test_logits_that_give_the_same_answers_on_raw_pixels_stand():
    models = corpus("onnx/mnist_cntk.onnx"), corpus("onnx/mnist_cntk_int8_qop.onnx")
    assert ruyi.compare(*models, corpus("images/mnist")).verdict.status == "sound"


def test_a_hard_swish_whose_range_is_far_too_wide_is_no_other_operator(tmp_path, speckles):
    """onnxruntime spells it out, and so coarse a range has no code under zero."""
    rng, shape = np.random.default_rng(0), (8, 8, 1, 1)
    weights = {"first": rng.normal(size=(8, 3, 1, 1)).astype("f4"), "last": rng.normal(size=shape).astype("f4")}

    def written(name, *middle):
        nodes = [node("Conv", "x,first", "sums"), *middle, node("Conv", "swish,last", "y")]
        return write_model(tmp_path / name, nodes, {"x": [1, 3, 32, 32]}, weights)

    reference = written("float.onnx", node("HardSwish", "sums", "swish"))
    spelled = written("parts.onnx", node("HardSigmoid", "sums", "gate", alpha=1 / 6), node("Mul", "sums,gate", "swish"))
    raw = [{"x": one[None].astype("f4")} for one in SPECKLES.transpose(0, 3, 1, 2)]
    candidate = quantized_by_onnxruntime(spelled, tmp_path / "int8.onnx", raw)
    assert [one.title for one in composites_of(read_onnx(candidate).graph).composites] == ["HardSwish"]
    diagnosis = ruyi.diagnose(reference, candidate, speckles, mean=127.5, scale="1/127.5")
    assert [one.cause for one in diagnosis.findings if one.severity != "note"] == ["calibration-range"]


def test_the_numbers_of_classes_are_not_heard_as_scores(tmp_path, pictures):
    source, _ = grey_pair(tmp_path, UNIT, UNIT)
    model = onnx.load(source)
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.array([3]), "k"))
    model.graph.node.append(node("TopK", "y,k", "scores,classes"))
    model.graph.output[0].CopyFrom(onnx.helper.make_empty_tensor_value_info("classes"))
    onnx.save(model, source)
    for calibrated in (UNIT, SIGNED, IMAGENET):
        verdict = ruyi.compare(*calibrated_pair(source, PIXELS, calibrated, ""), pictures).verdict
        assert "steadier" not in verdict.summary
