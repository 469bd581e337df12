"""Small models of a few readings, as microcontrollers run them. LiteRT measures what Ruyi writes."""

from dataclasses import replace

import numpy as np
import pytest

import ruyi
from ruyi.engine.analysis.pairing.pairing import pair_graphs
from ruyi.engine.graph import GraphBuilder, Model, Node, Quantization
from tests.helpers.float_nets import Net
from tests.helpers.graphs import sqnr
from tests.helpers.oracles import run_litert

ROWS = np.random.default_rng(0).normal(size=(200, 1, 6)).astype(np.float32)
MEANS, DEVIATIONS = np.float32([1000, 20, 50, 3, 0, 400]), np.float32([10, 3, 8, 0.5, 1, 60])


def regression(folder, raw=""):
    net = Net(1, 6)
    x = net.op("MUL", net.op("SUB", net.x, MEANS), 1 / DEVIATIONS) if raw == "input" else net.x
    hidden = net.dense(x, 16, fused_activation_function="RELU", name="hidden")
    gains, offsets = ([[200], [2.5], [2.5]], [600, 20, 45]) if raw == "output" else (1, net.noise(3))
    net.op("FULLY_CONNECTED", hidden, net.noise(3, 16) * gains, np.float32(offsets), name="y")
    ruyi.save(replace(net.model(), format="tflite"), folder / "float.tflite")
    return folder / "float.tflite"


def converted(source, rows, target="tflite-int8"):
    ruyi.save(ruyi.quantize(source, rows, target=target, keep_wider=False), path := source.with_stem(target))
    return path


def worst_db(source, candidate, rows):
    """Of any one value, against how it varies."""

    def results(path):
        graph, data = ruyi.load(path).graph, path.read_bytes()
        first, last = graph.tensors[graph.inputs[0]], graph.outputs[0]
        return np.concatenate([graph.tensors[last].to_real(run_litert(data, [first.from_real(x)])[last]) for x in rows])

    expected, actual = results(source), results(candidate)
    return min(sqnr(one - one.mean(), other - one.mean()) for one, other in zip(expected.T, actual.T, strict=True))


def faults(result):
    return [one for one in result.findings if one.stage == "model"]


@pytest.mark.parametrize("end", ["input", "output"])
def test_mixed_units_are_named_and_the_advice_works(tmp_path, end):
    source, rows = regression(tmp_path, end), ROWS * DEVIATIONS + MEANS if end == "input" else ROWS
    result = ruyi.diagnose(source, candidate := converted(source, rows), rows)
    found = faults(result)[0]
    assert (found.cause, found.layer) == ("channel-imbalance", "x" if end == "input" else "y")
    assert found.severity != "note" and found.repairable == (end == "output") and "tflite-int16x8" in found.fix
    assert worst_db(source, candidate, rows) + 10 < worst_db(source, converted(source, rows, "tflite-int16x8"), rows)


@pytest.mark.parametrize("end", ["input", "output"])
def test_tuning_mends_mixed_units_at_the_output_and_names_those_at_the_input(tmp_path, end):
    source, rows = regression(tmp_path, end), ROWS * DEVIATIONS + MEANS if end == "input" else ROWS
    result = ruyi.tune(source, rows, target="tflite-int8", max_16bit_share=1)
    ruyi.save(result.model, tmp_path / "tuned.tflite")
    assert any("rounding the input" in one.message for one in result.problems) == (end == "input")
    assert (worst_db(source, tmp_path / "tuned.tflite", rows) > 25) == (end == "output")


def test_mixed_units_are_found_behind_a_float_input(tmp_path):
    source, rows = regression(tmp_path, "input"), ROWS * DEVIATIONS + MEANS
    model = ruyi.load(converted(source, rows))
    graph, (codes,) = model.graph, model.graph.inputs
    tensors = [*graph.tensors, replace(graph.tensors[codes], dtype=np.dtype(np.float32), quantization=None)]
    tensors[codes] = replace(tensors[codes], name="codes", origin=None)
    first = Node("QUANTIZE", inputs := (len(graph.tensors),), (codes,))
    graph = replace(graph, tensors=tuple(tensors), nodes=(first, *graph.nodes), inputs=inputs)
    ruyi.save(model.with_graph(graph), candidate := tmp_path / "float_input.tflite")
    found = faults(ruyi.diagnose(source, candidate, rows))[0]
    assert (found.cause, found.layer) == ("channel-imbalance", "x") and found.recovered > 0.9 and not found.repairable


def test_a_spike_in_calibration_shows_in_tensors_of_a_few_values(tmp_path):
    source = regression(tmp_path)
    result = ruyi.diagnose(source, converted(source, np.concatenate([ROWS, 60 * ROWS[:1]])), ROWS)
    assert [one.cause for one in faults(result)] == ["calibration-range"] and "spike" in faults(result)[0].explanation


def test_new_ranges_cover_the_samples_that_were_clipped(tmp_path):
    source, rows = regression(tmp_path), ROWS.copy()
    rows[3:200:25] *= 4
    result = ruyi.diagnose(source, candidate := converted(source, ROWS), rows)
    assert "samples like those in use" in faults(result)[0].fix and "16 bits" not in faults(result)[0].fix
    result.repair(tmp_path / "mended.tflite")
    assert result.to_dict()["repaired_verdict"]["samples"] == len(rows)
    assert worst_db(source, candidate, rows) < 20 and worst_db(source, tmp_path / "mended.tflite", rows) > 27


def test_a_confirmed_note_is_repaired_where_there_is_nothing_graver(tmp_path):
    net = Net(1, 64)
    net.dense(net.x, 64, name="y")
    ruyi.save(replace(net.model(), format="tflite"), source := tmp_path / "float.tflite")
    rows = np.random.default_rng(0).uniform(-1, 1, (32, 1, 64)).astype(np.float32)
    spike = np.where(np.arange(64) == 0, 14, rows[:1])
    result = ruyi.diagnose(source, candidate := converted(source, np.concatenate([rows, spike])), rows)
    assert result.verdict.status == "sound" and [one.severity for one in faults(result)] == ["note"]
    result.repair(tmp_path / "mended.tflite")
    assert worst_db(source, candidate, rows) < 26 and worst_db(source, tmp_path / "mended.tflite", rows) > 30


def test_the_gates_of_a_split_pair_whatever_order_they_are_quantized_in():
    """The converter leaves the first step of an unrolled LSTM so, since one of its gates is unused."""

    def split(order):
        builder = GraphBuilder()
        gates = [builder.tensor(f"gate{len(order)}{place}", (1, 2)) for place in range(4)]
        builder.node(
            "SPLIT", [builder.constant("axis", np.int32([1])), builder.input("x", (1, 8))], gates, num_splits=4
        )
        for place in order:
            codes = builder.tensor(f"codes{place}", (1, 2), np.int8, Quantization.of(0.1))
            builder.node("QUANTIZE", [gates[place]], [codes])
            gates[place] = codes
        builder.node("CONCATENATION", [gates[0], *gates[2:]], [y := builder.tensor("y", (1, 6))], axis=1)
        return Model((builder.build([y]),), "tflite").graph, gates

    (reference, theirs), (candidate, ours) = split(()), split((2, 0, 3))
    assert [pair_graphs(reference, candidate).reference_of[gate] for gate in ours] == theirs
