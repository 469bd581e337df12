"""Small models of a few readings, as microcontrollers run them. LiteRT measures what Ruyi writes."""

from dataclasses import replace

import numpy as np
import pytest

import ruyi
from ruyi.engine.analysis.pairing.pairing import pair_graphs
from ruyi.engine.formats.inputs import open_samples
from ruyi.engine.graph import GraphBuilder, Model, Node, Quantization
from tests.engine.mapper.test_tflite_ops import fused_lstm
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


def saved(net, path, *outputs):
    ruyi.save(replace(net.model(*outputs), format="tflite"), path)
    return path


@pytest.mark.parametrize("gain", [0.1, 20])
def test_a_fused_lstm_takes_new_ranges(tmp_path, gain):
    net, rows = Net(1, 144), np.random.default_rng(0).normal(size=(32, 1, 144)).astype(np.float32)
    net.dense(net.op("RESHAPE", fused_lstm(net, net.x), [1, 60]), 3)
    source = saved(net, tmp_path / "float.tflite")
    result = ruyi.diagnose(source, candidate := converted(source, gain * rows), rows)
    assert [one.cause for one in faults(result)] == ["calibration-range"] and faults(result)[0].recovered > 0.9
    result.repair(tmp_path / "mended.tflite")
    assert worst_db(source, candidate, rows) < 20 and worst_db(source, tmp_path / "mended.tflite", rows) > 28


def test_tuning_takes_a_mean_whose_axis_is_a_scalar(tmp_path):
    """As Keras writes a GlobalAveragePooling1D."""
    net, rows = Net(1, 1, 8, 3), np.random.default_rng(0).normal(size=(200, 1, 1, 8, 3)).astype(np.float32)
    attrs = {"fused_activation_function": "RELU", "padding": "SAME", "stride_h": 1, "stride_w": 1}
    steps = net.op("RESHAPE", net.conv(net.x, **attrs), [1, 8, 4])
    net.dense(net.op("MEAN", steps, np.int32(1), keep_dims=False))
    assert ruyi.tune(saved(net, tmp_path / "float.tflite"), rows, target="tflite-int8").to_dict()["after"] > 25


def streaming_lstm(path, order):
    """One step of an LSTM with one gate. Its outputs have the converter's names, which say nothing."""
    builder, random = GraphBuilder(), np.random.default_rng(0)
    c, x, h = (builder.input(f"serving_default_{name}:0", (1, size)) for name, size in (("c", 4), ("x", 6), ("h", 4)))

    def op(name, *inputs, size=4):
        builder.node(name, inputs, [result := builder.tensor(f"t{len(builder.tensors)}", (1, size))])
        return result

    def dense(source, width, size=4):
        weights = builder.constant(f"w{len(builder.tensors)}", random.normal(0, 0.5, (size, width)).astype(np.float32))
        return op("FULLY_CONNECTED", source, weights, size=size)

    gate = op("LOGISTIC", op("ADD", dense(x, 6), dense(h, 4)))
    cell = op("ADD", op("MUL", gate, c), dense(x, 6))
    hidden = op("MUL", gate, op("TANH", cell))
    outputs = [dense(hidden, 4, 2), *[cell, hidden][::order]]
    for place, tensor in enumerate(outputs):
        builder.tensors[tensor] = replace(builder.tensors[tensor], name=f"StatefulPartitionedCall:{place}")
    ruyi.save(Model((builder.build(outputs),), "tflite"), path)
    return path


@pytest.mark.parametrize("order", [1, -1])
def test_state_is_linked_by_the_graph_where_names_do_not_tell(tmp_path, order):
    np.savez(tmp_path / "steps.npz", x=ROWS)
    samples = open_samples(tmp_path / "steps.npz", [ruyi.load(streaming_lstm(tmp_path / "float.tflite", order))])
    assert samples.wiring.links == dict(zip((0, 2), (1, 2)[::order], strict=True)) and len(samples) == len(ROWS)
    assert {one.severity for one in samples.problems} == {"note"}


def test_an_archive_may_name_the_inputs_as_the_signature_does(tmp_path):
    np.savez(tmp_path / "all.npz", x=ROWS, c=ROWS[..., :4], h=-ROWS[..., :4])
    model = ruyi.load(streaming_lstm(tmp_path / "float.tflite", 1))
    given = open_samples(tmp_path / "all.npz", [model]).read(5).inputs(model)
    np.testing.assert_array_equal(np.hstack(given), np.hstack([ROWS[5, :, :4], ROWS[5], -ROWS[5, :, :4]]))


@pytest.mark.parametrize("target", ["tflite-int8", "hi3559a"])
def test_a_streaming_model_is_calibrated_on_its_own_state(tmp_path, target):
    result = ruyi.quantize(streaming_lstm(tmp_path / "float.tflite", -1), ROWS, target=target)
    assert result.verdict.value > 20


def test_state_that_was_calibrated_as_zeros_is_named_in_the_advice(tmp_path):
    source = streaming_lstm(tmp_path / "float.tflite", -1)
    np.savez(tmp_path / "zeros.npz", x=ROWS, c=ROWS[..., :4] / 100, h=ROWS[..., :4] / 100)
    found = faults(ruyi.diagnose(source, converted(source, tmp_path / "zeros.npz"), ROWS))[0]
    assert found.cause == "calibration-range" and "not zeros" in found.fix


@pytest.mark.parametrize("change", ["pruned", "another"])
def test_a_pruned_model_is_related_and_another_with_as_many_zeros_is_not(tmp_path, change):
    def network(name, seed, share):
        net, random = Net(1, 32), np.random.default_rng(seed)
        x = net.x
        for _ in range(3):
            weights = random.normal(0, 0.2, (32, 32))
            weights *= np.abs(weights) >= np.quantile(np.abs(weights), share)
            x = net.op("FULLY_CONNECTED", x, weights * random.uniform(1 - share / 3, 1 + share / 3, weights.shape))
            random = np.random.default_rng(seed + len(net.builder.nodes))
        return saved(net, tmp_path / name)

    source, other = network("a.tflite", 0, 0), network("b.tflite", 10 * (change == "another"), 0.9)
    assert pair_graphs(ruyi.load(source).graph, ruyi.load(other).graph).related == (change == "pruned")
    if change == "pruned":
        rows = np.random.default_rng(0).normal(size=(16, 1, 32)).astype(np.float32)
        assert "one checkpoint" in faults(ruyi.diagnose(source, other, rows))[0].fix
