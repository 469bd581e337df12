"""Rankers that rule some of their scores out with a huge negative value."""

import numpy as np
import pytest

import ruyi
from tests.helpers.onnx_models import node, write_model

RANDOM = np.random.default_rng(0)
WEIGHTS, NOISE = RANDOM.normal(0, 0.3, (2, 20, 20)).astype(np.float32)
ROWS = RANDOM.normal(0, 1, (40, 20)).astype(np.float32)
ROWS[0] = 2  # Every score of this one is masked.


def ranker(path, mask, noise=0.0, above=1.0):
    nodes = [
        node("MatMul", "x,w", "scores"),
        node("Greater", "x,above", "seen"),
        node("Where", "seen,mask,scores", "y"),
    ]
    constants = {"w": WEIGHTS + np.float32(noise) * NOISE, "mask": np.float32(mask), "above": np.float32(above)}
    return write_model(path, nodes, {"x": [1, 20]}, constants)


@pytest.mark.parametrize("mask", [-100, -1e4, -1e9, np.finfo(np.float32).min])
def test_a_mask_hides_no_error(tmp_path, mask):
    reference = ranker(tmp_path / "float.onnx", mask)
    found = [ruyi.compare(reference, ranker(tmp_path / f"{n}.onnx", mask, n), ROWS).verdict for n in (0.01, 0.35)]
    assert [verdict.status for verdict in found] == ["sound", "broken"]


@pytest.mark.parametrize("mask", [-50, -65504, -np.inf])
def test_any_value_below_the_scores_masks_as_well(tmp_path, mask):
    paths = ranker(tmp_path / "float.onnx", -1e9), ranker(tmp_path / "other.onnx", mask)
    assert ruyi.compare(*paths, ROWS).verdict.status == "sound"


def test_a_lost_mask_is_a_loss(tmp_path):
    paths = ranker(tmp_path / "float.onnx", -1e9), ranker(tmp_path / "other.onnx", -1e9, above=100)
    assert ruyi.compare(*paths, ROWS).verdict.status == "broken"


def test_a_large_negative_quantity_is_no_mask(tmp_path):
    def offset(name, first):
        shift = np.float32([first, 3, 7, *[0] * 17])
        nodes = [node("MatMul", "x,w", "sums"), node("Add", "sums,shift", "y")]
        return write_model(tmp_path / name, nodes, {"x": [1, 20]}, {"w": WEIGHTS, "shift": shift})

    assert ruyi.compare(offset("float.onnx", -500), offset("other.onnx", -250), ROWS).verdict.value < 10


@pytest.mark.parametrize(
    ("offset", "other"), [([0, 0, -1000], [0, 0, -300]), ([0, 0, -2e4], [0, 0, -1e4]), ([-122], [-12])]
)
def test_an_offset_that_looks_like_a_mask_must_be_kept(tmp_path, offset, other):
    def written(name, shift):
        nodes = [node("MatMul", "x,w", "sums"), node("Add", "sums,shift", "y")]
        constants = {"w": WEIGHTS[:, : len(shift)] / 100, "shift": np.float32(shift)}
        return write_model(tmp_path / name, nodes, {"x": [1, 20]}, constants)

    verdict = ruyi.compare(written("float.onnx", offset), written("other.onnx", other), ROWS, task="signal").verdict
    assert verdict.status == "broken"


@pytest.mark.parametrize("mask", [-1e9, -np.inf])
@pytest.mark.parametrize("above", [-1.5, 1.0])
def test_masked_classes_do_not_compete_with_the_few_that_are_left(tmp_path, mask, above):
    paths = ranker(tmp_path / "float.onnx", mask, above=above), ranker(tmp_path / "other.onnx", mask, 0.005, above)
    assert ruyi.compare(*paths, ROWS[(above >= ROWS).any(axis=1)], task="classes").verdict.status == "sound"


@pytest.mark.parametrize("mask", [-1000, -1e4])
def test_a_mask_that_multiplies_flags_hides_no_error(tmp_path, mask):
    def written(noise):
        nodes = [
            node("Greater", "x,one", "seen"),
            node("Cast", "seen", "flags", to=1),
            node("Mul", "flags,mask", "low"),
        ]
        nodes += [node("MatMul", "x,w", "scores"), node("Add", "scores,low", "y")]
        constants = {"w": WEIGHTS + np.float32(noise) * NOISE, "mask": np.float32(mask), "one": np.float32(1)}
        return write_model(tmp_path / f"{noise}.onnx", nodes, {"x": [1, 20]}, constants)

    found = [ruyi.compare(written(0), written(noise), ROWS[1:]).verdict.status for noise in (0.002, 0.35)]
    assert found == ["sound", "broken"]


def test_what_may_be_a_mask_or_an_offset_hides_no_error_either_way(tmp_path):
    def written(name, gains):
        nodes = [node("MatMul", "x,w", "sums"), node("Add", "sums,shift", "y")]
        constants = {"w": WEIGHTS[:, :4] * np.float32(gains), "shift": np.float32([-1000, 0, 0, 0])}
        return write_model(tmp_path / name, nodes, {"x": [1, 20]}, constants)

    reference = written("float.onnx", 1)
    others = {"near": 1.001, "offset": [-3, 1, 1, 1], "scores": [1, 2, 2, 2]}
    found = [ruyi.compare(reference, written(f"{n}.onnx", gains), ROWS).verdict.status for n, gains in others.items()]
    assert found == ["sound", "inconclusive", "broken"]
