"""A layer's effect is held against LiteRT's run of a float model with that one error put in."""

from dataclasses import replace

import numpy as np
import pytest

from ruyi.engine.analysis.pairing.parameters import weighted_layers
from ruyi.engine.formats.load import load_model
from ruyi.engine.formats.tflite import serialize_tflite, write_tflite
from tests.helpers import faults
from tests.helpers.commands import ruyi
from tests.helpers.graphs import sqnr
from tests.helpers.oracles import run_litert
from tests.helpers.tiny import noise_for, two_branch_net


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("effect")
    return [folder / name for name in ("float.tflite", "int8.tflite", "x.npy")]


@pytest.fixture(scope="module")
def pair(files):
    """The float net, its int8 form with the range of `stem` halved, one sample, and the effects by layer."""
    net, (reference, candidate, inputs) = two_branch_net(), files
    write_tflite(net, reference)
    np.save(inputs, noise_for(net))
    ruyi("map", reference, "--calibration", inputs, "-o", candidate)
    model = load_model(candidate)
    model = faults.rescaled(model, model.graph.nodes[0].outputs[0], 0.5)
    write_tflite(model, candidate)
    effects = ruyi("diagnose", reference, candidate, "--input", inputs, "--json").json["effects"]
    return net, model, noise_for(net), {effect["name"]: effect for effect in effects}


def result(model, values):
    return run_litert(serialize_tflite(model), [values])[model.graph.outputs[0]]


def test_weights(pair):
    net, model, values, effects = pair
    node, stored = net.graph.nodes[-1], weighted_layers(model.graph)[-1].parameters
    changes = {node.inputs[1]: {"data": stored.weights}, node.inputs[2]: {"data": stored.bias.astype(np.float32)}}
    wanted = sqnr(result(net, values), result(faults.with_tensors(net, changes), values))
    assert effects["head"]["weights_sqnr_db"] == pytest.approx(wanted, abs=0.05)


def test_rounding_and_clipping_of_an_activation(pair):
    net, model, values, effects = pair
    stem = net.graph.nodes[0].outputs[0]
    exact = run_litert(serialize_tflite(net), [values])[stem]
    step = model.graph.tensors[model.graph.nodes[0].outputs[0]].quantization.scale
    rest = net.with_graph(replace(net.graph, nodes=net.graph.nodes[1:], inputs=(stem,)))
    spoilt = {
        "clipping": np.minimum(exact, 255 * step),
        "rounding": np.where(exact > 255 * step, exact, np.rint(exact / step) * step),
    }
    for part, given in spoilt.items():
        wanted = sqnr(result(net, values), result(rest, given.astype(np.float32)))
        assert effects["stem"][f"{part}_sqnr_db"] == pytest.approx(wanted, abs=0.05)


def test_a_small_budget_goes_to_the_noisiest_layers(files, pair, monkeypatch):
    monkeypatch.setattr("ruyi.engine.analysis.diagnosis.budget.Budget.affords", lambda *_: 2)
    assert "Only the 2 layers" in ruyi("diagnose", *files[:2], "--input", files[2]).out
    first, _ = ruyi("diagnose", *files[:2], "--input", files[2], "--json").json["effects"]
    assert (first["name"], first["result_sqnr_db"]) == ("stem", pair[3]["stem"]["result_sqnr_db"])


def test_a_quantized_reference_gives_no_ranking(files, pair):
    assert ruyi("diagnose", files[1], files[1], "--input", files[2], "--json").json["effects"] == []


def test_the_shares_rank_the_layers_and_add_up(pair):
    shares = [effect["share"] for effect in pair[3].values()]
    assert next(iter(pair[3])) == "stem" and shares == sorted(shares, reverse=True)
    assert sum(shares) == pytest.approx(1)
