import numpy as np
import pytest

from ruyi.engine.graph import NCHW, GraphBuilder, Model, Quantization
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.support.errors import RuyiError
from tests.helpers.op_cases import CASES
from tests.helpers.op_draws import Draw
from tests.helpers.stateful_models import running_total

X = np.float32([1, -2, 3])


def chain(length=3, ops=("NEG", "SQUARE", "SQRT")):
    builder = GraphBuilder()
    last = builder.input("x", (length,))
    for number, op in enumerate(ops):
        builder.node(op, [last], [last := builder.tensor(f"t{number}", (length,))])
    return Model((builder.build([last]),), "tflite")


def values(trace):
    return {name: blob.raw.tolist() for name, blob in trace.items()}


def test_each_step_adds_one_tensor_and_each_step_back_removes_it():
    interpreter = Interpreter(chain())
    interpreter.start(X)
    assert (interpreter.step_back(), interpreter.position, list(interpreter.trace)) == (None, 0, ["x"])
    assert [interpreter.step().op for _ in range(3)] == ["NEG", "SQUARE", "SQRT"]
    assert (interpreter.step(), interpreter.finished) == (None, True)
    assert values(interpreter.trace) == {"x": [1, -2, 3], "t0": [-1, 2, -3], "t1": [1, 4, 9], "t2": [1, 2, 3]}
    assert interpreter.step_back().op == "SQRT"
    assert (interpreter.finished, list(interpreter.trace)) == (False, ["x", "t0", "t1"])
    with pytest.raises(KeyError, match="has not been computed"):
        interpreter.trace["t2"]


def test_seeking_goes_both_ways_and_stays_inside_the_graph():
    interpreter = Interpreter(chain())
    whole = values(interpreter.run(X))
    for position in (1, 3, 0, 2, 2):
        interpreter.seek(position)
        assert values(interpreter.trace) == dict(list(whole.items())[: position + 1])
    for position in (-1, 4):
        with pytest.raises(IndexError):
            interpreter.seek(position)
    assert values(interpreter.resume()) == whole


def test_a_trace_outlives_later_steps_and_the_callers_buffer():
    interpreter, buffer = Interpreter(chain()), X.copy()
    trace = interpreter.run(buffer)
    before = values(trace)
    buffer[:] = 7
    interpreter.seek(0)
    interpreter.run(buffer)
    assert values(trace) == before
    with pytest.raises(ValueError, match="read-only"):
        trace["t0"].raw[0] = 0


def test_state_lasts_until_a_reset_and_is_not_shared():
    model = running_total()
    interpreter = Interpreter(model)
    assert [interpreter.run(X)["after"].raw[0] for _ in range(3)] == [11, 12, 13]
    assert Interpreter(model).run(X)["after"].raw[0] == 11
    interpreter.reset()
    with pytest.raises(RuyiError, match="no run has been started"):
        interpreter.step()
    assert interpreter.run(X)["after"].raw[0] == 11


@pytest.mark.parametrize("position", range(7))
def test_going_back_over_a_variable_does_not_count_the_run_twice(position):
    interpreter = Interpreter(running_total())
    for expected in (11, 12):
        interpreter.run(X)
        interpreter.seek(position)
        assert interpreter.resume()["after"].raw[0] == expected


def test_an_unfinished_run_leaves_no_state_behind():
    interpreter = Interpreter(running_total())
    interpreter.start(X * 100)
    interpreter.seek(5)
    assert interpreter.run(X)["after"].raw[0] == 11


@pytest.mark.parametrize("op", ["UNIDIRECTIONAL_SEQUENCE_LSTM", "SVDF"])
def test_recurrent_layers_go_back_and_reset(op):
    draw = Draw(op, "float32", 0)
    CASES[op](draw)
    interpreter, inputs = Interpreter(draw.model()), draw.inputs()
    first, second = (values(interpreter.run(*inputs)) for _ in range(2))
    assert first != second
    interpreter.step_back()
    assert values(interpreter.resume()) == second
    interpreter.reset()
    assert values(interpreter.run(*inputs)) == first


def test_evaluating_nodes_leaves_the_run_as_it_is():
    interpreter = Interpreter(chain())
    interpreter.start(X)
    interpreter.step()
    results = interpreter.evaluate([1, 2], {1: np.float32([-5, 0, 2])})
    assert (results[2].tolist(), results[3].tolist()) == ([25, 0, 4], [5, 0, 2])
    assert (interpreter.position, list(interpreter.trace)) == (1, ["x", "t0"])
    with pytest.raises(RuyiError, match="'t1' has no value"):
        interpreter.evaluate([2], {})


def test_evaluating_starts_from_the_runs_state_and_does_not_change_it():
    model = running_total()
    interpreter, names = Interpreter(model), model.graph.names
    interpreter.run(X)
    interpreter.run(X)
    assert interpreter.evaluate(range(len(model.graph.nodes)), {names["x"]: X * 100})[names["after"]][0] == 111
    assert interpreter.run(X)["after"].raw[0] == 13


@pytest.mark.parametrize("budget", [0, 10_000])
def test_a_small_budget_spills_without_changing_any_value(budget):
    model, x = chain(1000, ("NEG", "SIN", "EXP") * 4), np.linspace(-2, 2, 1000, dtype=np.float32)
    expected, interpreter = values(Interpreter(model).run(x)), Interpreter(model, memory_budget=budget)
    trace = interpreter.run(x)
    assert trace.arrays.resident_bytes <= budget
    interpreter.seek(2)
    assert values(interpreter.resume()) == expected
    interpreter.run(-x)
    assert values(trace) == expected


def test_a_failed_step_can_be_stepped_back_from():
    builder = GraphBuilder()
    given, index = builder.input("given", (1,), np.int32), builder.tensor("index", (1,), np.int32)
    builder.node("NEG", [given], [index])
    builder.node("GATHER", [builder.constant("table", X), index], [found := builder.tensor("found", (1,))])
    interpreter = Interpreter(Model((builder.build([found]),), "tflite"))
    with pytest.raises(RuyiError, match="GATHER 'found' cannot run: its index 9 is outside 0 to 2"):
        interpreter.run(np.int32([-9]))
    assert (interpreter.position, interpreter.trace["index"].raw[0], interpreter.step_back().op) == (1, 9, "NEG")
    assert interpreter.run(np.int32([-2]))["found"].raw[0] == 3


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ([], "0 arrays were given for 1 inputs"),
        ([X, X], "2 arrays were given for 1 inputs"),
        ([X[:2]], "input 'x' is 3 float32, but got 2 float32"),
        ([X[None]], "but got 1x3 float32"),
        ([X.astype(np.int8)], "but got 3 int8"),
        (["photo.jpg"], "but got scalar"),
        ([None], "but got scalar"),
    ],
)
def test_bad_inputs_are_refused_and_the_last_run_stays(inputs, message):
    interpreter = Interpreter(chain())
    before = values(interpreter.run(X))
    with pytest.raises(RuyiError, match=message):
        interpreter.run(*inputs)
    assert values(interpreter.trace) == before


def test_inputs_may_be_a_list_wider_floats_or_strided():
    interpreter = Interpreter(chain())
    expected = values(interpreter.run(X))
    for given in ([X], X.astype(np.float64), X.repeat(2)[::2], X.tolist()):
        assert values(interpreter.run(given)) == expected


def test_inputs_come_in_the_sources_layout_and_real_ones_get_a_hint():
    builder, fields = GraphBuilder(), {"dtype": np.int8, "quantization": Quantization.of(0.5, 1), "source_axes": NCHW}
    builder.node("RELU", [builder.input("x", (1, 2, 4, 3), **fields)], [builder.tensor("y", (1, 2, 4, 3), **fields)])
    interpreter = Interpreter(Model((builder.build([1]),), "onnx"))
    codes = np.arange(-12, 12, dtype=np.int8).reshape(1, 3, 2, 4)
    np.testing.assert_array_equal(interpreter.run(codes)["y"].real, np.maximum((codes - 1) / 2, 0))
    with pytest.raises(RuyiError, match=r"Quantize it first, with scale 0\.5, zero point 1"):
        interpreter.run(codes / 2)


@pytest.mark.parametrize(
    ("options", "message"), [({"profile": "arm"}, "no arithmetic profile"), ({"threads": 0}, "0 threads")]
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(RuyiError, match=message):
        Interpreter(chain(), **options)
