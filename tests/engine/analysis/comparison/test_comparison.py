import csv
from dataclasses import replace

import pytest

from ruyi.engine.analysis.comparison.table import write_csv
from ruyi.engine.analysis.pair import Pair
from ruyi.engine.analysis.pairing.pairing import pair_graphs
from ruyi.engine.formats.load import load_model
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.project import Project
from ruyi.engine.runners import InterpreterRunner
from ruyi.engine.session.session import Session
from tests.helpers.corpus import corpus
from tests.helpers.tiny import noise_for, two_branch_net


def compare(reference, candidate):
    x = noise_for(reference)
    pair = Pair.of(InterpreterRunner(reference), InterpreterRunner(candidate))
    return pair.compare(Interpreter(reference).run(x), Interpreter(candidate).run(x), None)


def with_constant(model, name, change):
    tensors = [
        tensor.with_data(change(tensor.data.copy())) if tensor.name == name else tensor
        for tensor in model.graph.tensors
    ]
    return model.with_graph(replace(model.graph, tensors=tuple(tensors)))


def corpus_comparison(reference, candidate, samples):
    paths = {"reference": corpus(f"tflite/{reference}.tflite"), "candidate": corpus(f"tflite/{candidate}.tflite")}
    return Session.open(Project(**paths, samples=(corpus(samples),))).compare_all()


@pytest.mark.parametrize("other_way", [False, True])
def test_pairs_across_renaming_fusing_padding_and_reordering(other_way):
    models = [two_branch_net(fused=False), two_branch_net(prefix="x_", padded=True, swapped=True)]
    comparison = compare(*(models[::-1] if other_way else models))
    names = {tuple(sorted((layer.name, layer.tensor.name))) for layer in comparison.layers}
    assert names == {(name, f"x_{name}") for name in ("image", "stem", "left", "right", "sum", "head")}
    assert {entry.name for entry in comparison.unpaired} == {"stem/linear", "x_padded"}
    assert min(layer.isolated.sqnr_db for layer in comparison.layers) > 100


def test_equal_names_do_not_beat_weights():
    reference, candidate = two_branch_net(), two_branch_net()
    swap = {"left": "right", "right": "left"}
    tensors = tuple(replace(tensor, name=swap.get(tensor.name, tensor.name)) for tensor in candidate.graph.tensors)
    comparison = compare(reference, candidate.with_graph(replace(candidate.graph, tensors=tensors)))
    assert {(layer.name, layer.tensor.name) for layer in comparison.layers} >= set(swap.items())


def test_isolated_error_blames_the_layer_and_not_its_readers():
    comparison = compare(two_branch_net(), with_constant(two_branch_net(), "left/w", lambda weights: weights * 4))
    layers = {layer.name: layer for layer in comparison.layers}
    assert comparison.first_departure is layers["left"]
    assert layers["head"].cumulative.sqnr_db < 10 and layers["head"].isolated.sqnr_db > 100


def test_one_wrong_channel_is_named():
    def shift(bias):
        bias[2] += 5
        return bias

    verdict = compare(two_branch_net(), with_constant(two_branch_net(), "head/b", shift)).first_departure.verdict
    assert [channel.index for channel in verdict.channels] == [2]


def test_other_weights_are_unrelated_and_only_their_ends_are_scored():
    comparison = compare(two_branch_net(0), two_branch_net(1))
    assert [layer.name for layer in comparison.layers] == ["image", "head"]
    assert "unrelated" in comparison.problems[0].message


def test_csv_keeps_names_from_running_as_formulas(tmp_path):
    write_csv(compare(two_branch_net(prefix="=层,"), two_branch_net(padded=True)), tmp_path / "table.csv")
    with (tmp_path / "table.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert (rows[1]["name"], float(rows[1]["cosine"])) == ("'=层,stem", pytest.approx(1))
    assert (rows[-1]["candidate_name"], rows[-1]["condition"]) == ("padded", "unpaired")


@pytest.mark.parametrize(
    ("name", "unpaired"), [("resnet8", 0), ("vww_96", 0), ("fomo_person", 0), ("swift_yolo_face", 3)]
)
def test_healthy_twins_pair_whole_and_look_calm(name, unpaired):
    comparison = corpus_comparison(f"{name}_float", f"{name}_int8", "images/photos")
    assert [entry.op for entry in comparison.unpaired] == ["PADV2"] * unpaired
    assert min(layer.isolated.cosine for layer in comparison.layers if layer.isolated.cosine) > 0.95
    assert comparison.first_departure is None


@pytest.mark.parametrize("name", ["hello_world", "magic_wand"])
def test_corpus_lookalikes_are_unrelated(name):
    graphs = (load_model(corpus(f"tflite/{name}_{kind}.tflite")).graph for kind in ("float", "int8"))
    assert not pair_graphs(*graphs).related


def test_finds_where_the_person_score_dies():
    comparison = corpus_comparison(
        "swift_yolo_person_float", "swift_yolo_person_int8", "tflite/inputs/grace_hopper.bmp"
    )
    departure = comparison.first_departure
    assert (departure.op, departure.label) == ("CONV_2D", "fuse_transform_54")
    assert sorted(channel.index for channel in departure.verdict.channels) == [5, 11, 17]
