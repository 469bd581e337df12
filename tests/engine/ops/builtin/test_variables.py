import numpy as np
import pytest
from flatbuffers import flexbuffers

from ruyi.engine.formats.tflite import serialize_tflite
from ruyi.engine.graph import GraphBuilder, Model, Node, Quantization
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.support.errors import RuyiError
from tests.helpers.micro import tflm_interpreter
from tests.helpers.op_draws import run_oracle
from tests.helpers.oracles import assert_matches, random_inputs
from tests.helpers.stateful_models import handle, running_total

STEPS = Quantization.of(0.5, -3)


@pytest.mark.parametrize("runtime", ["litert", "tflm"])
def test_a_variable_is_set_once_and_then_carried_from_run_to_run(runtime):
    model = running_total()
    runs = [random_inputs(model, seed) for seed in range(3)]
    interpreter = Interpreter(model, runtime)
    trace = [interpreter.run(*inputs) for inputs in runs][-1]
    assert_matches(trace["after"].raw, 10 + sum(x for (x,) in runs))
    for index, expected in run_oracle(runtime, model, *runs).items():
        assert_matches(trace.arrays[index], expected)


def test_a_variable_read_before_it_is_set_is_zero_only_on_micro():
    builder = GraphBuilder()
    x, last = builder.input("x", (4,), np.int8, STEPS), builder.tensor("last", (4,), np.int8, STEPS)
    variable = handle(builder, "last")
    builder.node("READ_VARIABLE", [variable], [last])
    builder.node("ASSIGN_VARIABLE", [variable, x], [])
    model = Model((builder.build([last]),), "tflite")
    inputs = random_inputs(model)
    with pytest.raises(RuyiError, match="has not been given a value"):
        Interpreter(model, "litert").run(*inputs)
    assert_matches(Interpreter(model, "tflm").run(*inputs)["last"].raw, run_oracle("tflm", model, inputs)[last])


def buffers(periods):
    """A chain of circular buffers, each fed the largest values of the one before."""
    builder = GraphBuilder()
    last = builder.input("x", (1, 1, 1, 4), np.int8, STEPS)
    for number, period in enumerate(periods):
        kept = builder.tensor(f"kept{number}", (1, 3, 1, 4), np.int8, STEPS, is_variable=True)
        options = {"cycles_max": period}
        raw = bytes(flexbuffers.Dumps(options))
        builder.nodes.append(Node("CIRCULAR_BUFFER", (last,), (kept,), options, custom_options=raw))
        last = builder.tensor(f"largest{number}", (1, 1, 1, 4), np.int8, STEPS)
        builder.node("REDUCE_MAX", [kept, builder.constant(f"axis{number}", np.int32([1]))], [last], keep_dims=True)
    return Model((builder.build([last]),), "tflite")


@pytest.mark.parametrize("periods", [(1,), (2, 1), (2, 3, 1)])
def test_circular_buffers_match_micro_on_each_run_that_it_finishes(periods):
    model = buffers(periods)
    ours, micro = Interpreter(model), tflm_interpreter(serialize_tflite(model))
    for run in range(1, 25):
        (x,) = random_inputs(model, run)
        result = ours.run(x).outputs[0].raw
        micro.set_input(x, 0)
        micro.invoke()
        if run % np.prod(periods) == 0:
            assert_matches(result, micro.get_output(0))


def test_a_second_output_tells_when_a_circular_buffer_is_ready():
    builder = GraphBuilder()
    x = builder.input("x", (1, 1, 1, 1), np.int8, STEPS)
    outputs = [builder.tensor("kept", (1, 3, 1, 1), np.int8, STEPS), builder.tensor("ready", (1,), bool)]
    builder.node("CIRCULAR_BUFFER", [x], outputs, cycles_max=2)
    interpreter = Interpreter(Model((builder.build(outputs),), "tflite"))
    traces = [interpreter.run(np.full((1, 1, 1, 1), value, np.int8)) for value in (1, 2, 3, 4)]
    assert [trace["ready"].raw.item() for trace in traces] == [False, True, False, True]
    assert [trace["kept"].raw.ravel().tolist() for trace in traces] == [[-3, -3, 1], [-3, 1, 2], [1, 2, 3], [2, 3, 4]]
