import numpy as np
import pytest

from ruyi.engine.analysis.inspection.arithmetic import can_explain, explain_value
from ruyi.engine.formats.load import load_model
from ruyi.engine.formats.tflite import serialize_tflite
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.ops.profiles import PROFILES
from ruyi.engine.support.errors import RuyiError
from tests.helpers.corpus import corpus
from tests.helpers.float_nets import TARGETS, Net, map_noise
from tests.helpers.oracles import random_inputs, run_litert


def network():
    net = Net(1, 9, 9, 4)
    x = net.conv(net.x, 6, stride_h=2, stride_w=1, padding="SAME", fused_activation_function="RELU")
    x = net.op("DEPTHWISE_CONV_2D", x, net.noise(1, 3, 2, 12), net.noise(12), depth_multiplier=2, dilation_h_factor=2)
    net.dense(net.op("RESHAPE", x, [1, int(np.prod(net.shape(x)))], name="flat"), 20)
    return net.model()


def explained(trace, profile, count=25):
    """Values from every layer with weights, the corners among them."""
    random, graph = np.random.default_rng(0), trace.graph
    tensors = [tensor for tensor in graph.producers if can_explain(graph, tensor) and tensor in trace.arrays]
    assert len(tensors) >= 3
    for tensor in tensors:
        array = trace.arrays[tensor]
        for flat in (0, array.size - 1, *random.integers(array.size, size=count)):
            position = tuple(map(int, np.unravel_index(flat, array.shape)))
            yield tensor, position, explain_value(trace, tensor, position, profile)


@pytest.mark.parametrize("target", TARGETS)
def test_the_steps_end_in_the_code_that_each_runtime_stores(tmp_path, target):
    model = map_noise(network(), tmp_path, target)[0].model
    inputs = random_inputs(model)
    theirs = run_litert(serialize_tflite(model), inputs)
    for profile in PROFILES:
        trace = Interpreter(model, profile).run(*inputs)
        for tensor, position, found in explained(trace, profile, 100):
            assert found.result == found.stored and found.steps[0].value == found.products.sum()
            assert found.real == trace[tensor].values[position]
            assert profile != "litert" or found.result == theirs[tensor][position]


@pytest.mark.parametrize("target", [None, "hi3559a"])
def test_sums_of_real_values_agree_with_the_kernels(tmp_path, target):
    model = map_noise(network(), tmp_path, target)[0].model if target else network()
    trace = Interpreter(model).run(*random_inputs(model))
    for tensor, position, found in explained(trace, "tflm"):
        worked_out = [step.value for step in found.steps if step.name in {"accumulator", "clamped"}][-1]
        assert worked_out == pytest.approx(trace[tensor].values[position], abs=1 / 4096 + 1e-5)


def test_uint8_weights_with_a_zero_point():
    model = load_model(corpus("tflite/mobilenet_v1_025_224_uint8.tflite"))
    trace = Interpreter(model, "litert").run(*random_inputs(model))
    assert all(found.result == found.stored for _, _, found in explained(trace, "litert", 3))


def test_other_layers_and_places_are_refused():
    model = network()
    trace = Interpreter(model).run(*random_inputs(model))
    with pytest.raises(RuyiError, match="not computed from weights"):
        explain_value(trace, model.graph.names["flat"], (0, 0))
    with pytest.raises(RuyiError, match="no value at"):
        explain_value(trace, model.graph.outputs[0], (0, 20))
