"""Edits to files that onnxruntime's own quantizer made."""

import numpy as np
import onnx
import pytest

import ruyi
from ruyi.engine.analysis.pairing.pairing import pair_graphs
from ruyi.engine.analysis.pairing.parameters import twin_parameters
from ruyi.engine.analysis.sensitivity.repair import Reconfigure, Reweight, apply_repairs
from ruyi.engine.analysis.tuning.editing import Editor
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.mapper.job import LayerOverride
from tests.helpers.qdq import constants, decibels, detector, kernels, results


class Case:
    def __init__(self, folder, form):
        tool = pytest.importorskip("onnxruntime.quantization")
        self.reference, self.samples = detector(folder)
        batches = iter({"x": sample[None]} for sample in np.load(self.samples.samples[0].path))
        reader = type("Reader", (tool.CalibrationDataReader,), {"get_next": lambda _: next(batches, None)})()
        tool.quant_pre_process(self.reference.path, folder / "folded.onnx", skip_symbolic_shape=True)
        form, self.path = tool.QuantFormat[form], folder / "theirs.onnx"
        tool.quantize_static(folder / "folded.onnx", self.path, reader, form, activation_type=tool.QuantType.QUInt8)
        self.candidate, self.expected = ruyi.load(self.path), results(self.reference.path, self.samples)

    def layer(self, name):
        return next(
            layer for layer in layers_of(self.candidate.graph).layers if layer.name.removesuffix("_quant") == name
        )

    def changed(self, overrides):
        tensors = self.candidate.graph.tensors
        named = {tensors[self.layer(name).outputs[0]].name: override for name, override in overrides.items()}
        return self.saved(Editor(self.reference, self.candidate, self.samples).changed(named))

    def saved(self, model):
        """What onnxruntime gives must be what Ruyi simulated before saving."""
        ruyi.save(model, path := self.path.with_name("edited.onnx"))
        simulated = ruyi.Interpreter(model).run(np.load(self.samples.samples[0].path)[:1]).outputs[0].raw
        assert decibels(results(path, self.samples)[:1], simulated) > 35
        before, after = onnx.load(self.path).graph, onnx.load(path).graph
        assert (list(after.input), list(after.output)) == (list(before.input), list(before.output))
        return path

    def score_db(self, path):
        return decibels(self.expected[:, 4:], results(path, self.samples)[:, 4:])

    def weights_kept(self, path):
        now = [array for array in constants(path).values() if array.ndim == 4]
        return sum(
            any(np.array_equal(old, new) for new in now)
            for old in constants(self.path).values()
            if old.ndim == 4 and len(old) > 1
        )


@pytest.fixture(scope="module", params=["QDQ", "QOperator"])
def case(request, tmp_path_factory):
    return Case(tmp_path_factory.mktemp("theirs"), request.param)


def test_an_unchanged_model_is_written_as_it_was(case):
    before, after = (onnx.load(path).graph for path in (case.path, case.saved(case.candidate)))
    assert sorted(map(str, after.node)) == sorted(map(str, before.node))


@pytest.mark.parametrize("precision", ["float", "int16"])
def test_a_wider_tail_gives_the_scores_back(case, precision):
    path = case.changed(
        dict.fromkeys(["Add:cells", "Mul:boxes", "Sigmoid:scores", "Concat:y"], LayerOverride(precision))
    )
    assert case.score_db(case.path) < 10 and case.score_db(path) > 25
    assert (case.weights_kept(path), kernels(path)["QLinearConv"]) == (5, 5)


def test_a_float_layer_gets_the_references_weights_and_its_relu_back(case):
    path = case.changed(dict.fromkeys(["Conv:c1", "Conv:c2"], LayerOverride("float")))
    assert (case.weights_kept(path), kernels(path)["QLinearConv"]) == (3, 3)
    x = np.load(case.samples.samples[0].path)[:1]
    ours, theirs = (ruyi.Interpreter(model).run(x) for model in (ruyi.load(path), case.reference))
    graph = ruyi.load(path).graph
    relu = next(entry for entry in graph.nodes if entry.op == "RELU")
    assert decibels(theirs["r1"].values, ours[relu.outputs[0]].values) > 100


def test_another_range_moves_the_next_layers_bias_too(case):
    path = case.changed({"Conv:c1": LayerOverride(range=(0, 20))})
    graph = ruyi.load(path).graph
    tensor = next(graph.tensors[layer.outputs[0]] for layer in layers_of(graph).layers if "Conv:c1" in layer.name)
    assert tensor.quantization.limits(tensor.dtype) == pytest.approx((0, 20))
    assert (case.weights_kept(path), kernels(path)["QLinearConv"]) == (5, 5)
    assert decibels(case.expected, results(path, case.samples)) > 20


def test_new_weights_are_written_and_another_op_is_refused(case):
    reference, graph, index = case.reference.graph, case.candidate.graph, case.layer("Conv:c3").node
    parameters = twin_parameters(reference, graph, pair_graphs(reference, graph))[index]
    path = case.saved(apply_repairs(case.candidate, [Reweight(index, parameters, per_channel=True)]))
    assert (case.weights_kept(path), kernels(path)["QLinearConv"]) == (4, 5)
    with pytest.raises(ruyi.RuyiError, match="cannot be written into an ONNX file"):
        case.saved(apply_repairs(case.candidate, [Reconfigure(case.layer("Add:sum").node, "SUB", {})]))
