from dataclasses import replace

import numpy as np
import pytest

from ruyi.engine.analysis.comparison.diff import diff_models
from ruyi.engine.formats.load import load_model
from ruyi.engine.graph.layers import layers_of
from tests.helpers.corpus import corpus

NET = """input: "data" input_shape {{ dim: 1 dim: 3 dim: 16 dim: 16 }}
layer {{ name: "conv" type: "Convolution" bottom: "data" top: "conv"
  convolution_param {{ num_output: 3 kernel_size: 3 pad: 1 }} }}
{0}
layer {{ name: "{1}" type: "Pooling" bottom: "{2}" top: "out"
  pooling_param {{ pool: MAX kernel_size: 2 stride: {3} }} }}
"""
SIGMOID = 'layer { name: "gate" type: "Sigmoid" bottom: "conv" top: "gate" }'


def differences(old, new):
    rows = (row for row in diff_models(old, new) if row.status != "same")
    return {row.name: {change.aspect for change in row.changes} or row.status for row in rows}


def test_added_removed_renamed_and_rewired_layers_are_told_apart(tmp_path):
    def net(*parts):
        (tmp_path / "net.prototxt").write_text(NET.format(*parts), encoding="utf-8")
        return load_model(tmp_path / "net.prototxt")

    plain, gated = net("", "pool", "conv", 2), net(SIGMOID, "pool", "gate", 2)
    assert differences(plain, net("", "pool", "conv", 2)) == {}
    assert differences(plain, gated) == {"gate": "added", "pool": {"wiring"}}
    assert differences(gated, plain) == {"gate": "removed", "pool": {"wiring"}}
    assert differences(plain, net("", "shrink", "conv", 2)) == {"shrink": {"name"}}
    assert differences(plain, net("", "pool", "conv", 1)) == {"pool": {"attribute", "shape"}}


def test_one_changed_code_and_one_changed_scale_are_found_in_a_real_model():
    old = load_model(corpus("tflite/resnet8_int8.tflite"))
    first, second = layers_of(old.graph).layers[1:3]
    tensors, weights, output = list(old.graph.tensors), first.weights[0], second.outputs[0]
    codes = tensors[weights].data.copy()
    codes.flat[5] ^= 1
    tensors[weights] = replace(tensors[weights], data=codes)
    quantization = tensors[output].quantization
    tensors[output] = replace(tensors[output], quantization=replace(quantization, scales=quantization.scales * 1.5))
    new = old.with_graph(replace(old.graph, tensors=tuple(tensors)))
    assert differences(old, new) == {first.name: {"weights"}, second.name: {"scale"}}
    details = [change.detail for row in diff_models(old, new) for change in row.changes]
    assert details[0].startswith(f"1 of {np.size(codes):,} differ") and details[1] == "+50%"


@pytest.mark.parametrize("name", ["resnet8", "vww_96"])
def test_a_converter_s_quantization_changes_layers_but_adds_and_rewires_none(name):
    found = differences(*(load_model(corpus(f"tflite/{name}_{kind}.tflite")) for kind in ("float", "int8")))
    assert len(found) > 10 and all(isinstance(each, set) and "wiring" not in each for each in found.values())


def test_names_that_a_converter_reused_for_other_layers_do_not_mislead():
    models = (load_model(corpus(f"tflite/swift_yolo_person_{kind}.tflite")) for kind in ("float", "int8"))
    unpaired = sorted((row.status, row.op) for row in diff_models(*models) if row.status in {"added", "removed"})
    assert unpaired == [("added", "ADD")] * 3 + [("added", "PADV2")] * 3 + [("removed", "SUB")] * 3
