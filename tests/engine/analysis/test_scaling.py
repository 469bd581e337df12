"""Pictures whose scaling nobody has given, and candidates that onnxruntime calibrated on the wrong one."""

import numpy as np
import onnx
import pytest

import ruyi
from ruyi.arguments import open_session, project_from
from ruyi.engine.formats.inputs.conventions import IMAGENET
from ruyi.engine.session.survey import survey
from ruyi.engine.support.opencv import cv2
from tests.helpers.onnx_models import node, quantized_by_onnxruntime, write_model

GREYS = np.array([20, 74, 128, 182, 236])
UNIT, SIGNED = (0, 1 / 255), (127.5, 1 / 127.5)
PIXELS = (np.tile(GREYS, 8)[:, None, None, None] + np.random.default_rng(0).integers(-20, 20, (40, 32, 32, 3))).astype(
    "u1"
)


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pictures")
    for number, picture in enumerate(PIXELS):
        cv2.imencode(".png", picture)[1].tofile(folder / f"{number}.png")
    return folder


def pair(folder, trained, calibrated, producer="", last="Softmax"):
    """It names the nearest of five greys."""
    centres = ((GREYS - np.mean(trained[0])) * np.mean(trained[1])).astype("f4")
    gain = np.float32(3 / (centres[1] - centres[0]) ** 2)
    nodes = [node("Conv", "x,w,b", "near"), node("GlobalAveragePool", "near", "mean"), node("Flatten", "mean", "row")]
    weights = np.repeat(2 * gain * centres[:, None] / 3, 3, axis=1).reshape(5, 3, 1, 1)
    path = write_model(
        folder / "float.onnx",
        [*nodes, node(last, "row", "y")],
        {"x": [1, 3, 32, 32]},
        {"w": weights, "b": -gain * centres**2},
    )
    model = onnx.load(path)
    model.producer_name = producer
    onnx.save(model, path)
    shown = ((PIXELS - np.array(calibrated[0])) * calibrated[1]).transpose(0, 3, 1, 2).astype("f4")
    return path, quantized_by_onnxruntime(path, folder / "int8.onnx", [{"x": one[None]} for one in shown])


def test_a_candidate_that_was_calibrated_on_another_scaling_gets_no_all_clear(tmp_path, pictures):
    models = pair(tmp_path, SIGNED, UNIT)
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
    compared = ruyi.compare(*pair(tmp_path, scaling, scaling, producer), pictures)
    assert compared.verdict.status == "sound"
    assert not [problem for problem in compared.problems if problem.cause == "input-scaling"]


def test_imagenets_range_gives_each_channel_its_own_numbers(tmp_path, pictures):
    assert "mean 123.675,116.28,103.53" in ruyi.compare(*pair(tmp_path, IMAGENET, IMAGENET), pictures).remarks[0]


@pytest.mark.parametrize(("producer", "status"), [("pytorch", "inconclusive"), ("tf2onnx", "sound")])
def test_where_the_reference_cannot_tell_pytorchs_custom_is_a_doubt(tmp_path, pictures, producer, status):
    models = pair(tmp_path, IMAGENET, SIGNED, producer, last="Identity")
    assert ruyi.compare(*models, pictures).verdict.status == status
    assert ruyi.compare(*models, pictures, mean=127.5, scale="1/127.5").verdict.status == "sound"


def test_a_mapped_model_remembers_that_its_scaling_was_a_guess(tmp_path, pictures):
    source, _ = pair(tmp_path, SIGNED, UNIT)
    mapped = ruyi.quantize(source, pictures, target="onnx-int8")
    assert mapped.verdict.status == "inconclusive"
    assert "input-scaling" in [problem.cause for problem in mapped.problems]
    ruyi.save(mapped, tmp_path / "mapped.onnx")
    assert ruyi.compare(source, tmp_path / "mapped.onnx", pictures).verdict.status == "inconclusive"
    assert ruyi.tune(source, pictures, target="onnx-int8").verdict.status == "inconclusive"
    assert ruyi.quantize(source, pictures, target="onnx-int8", mean=127.5, scale="1/127.5").verdict.status == "sound"


@pytest.mark.parametrize("scale", ["0.229,0.224,0.225", "1/0.229,1/0.224,1/0.225", "1/58.395,1/57.12,1/57.375"])
def test_torchvisions_numbers_blame_no_model_and_are_translated(tmp_path, pictures, scale):
    compared = ruyi.compare(*pair(tmp_path, IMAGENET, IMAGENET), pictures, mean="0.485,0.456,0.406", scale=scale)
    assert compared.verdict.status == "inconclusive"
    assert any("--mean 123.675,116.28,103.53 --scale 1/58.395,1/57.12,1/57.375" in p.hint for p in compared.problems)
