from dataclasses import replace

import numpy as np
import pytest

from ruyi.engine.graph import GraphBuilder, Model
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.ops.builtin import control_flow
from ruyi.engine.support.errors import RuyiError
from tests.helpers.op_draws import run_oracle
from tests.helpers.oracles import assert_matches

VALUES = np.float32([1, -2, 3])


def loop_graph(build, name):
    """A graph of a counter and a vector. `build` adds its nodes and gives its outputs."""
    builder = GraphBuilder()
    return builder.build(build(builder, builder.input("count", (1,), np.int32), builder.input("values", (3,))), name)


def looping(body):
    def build(builder, count, values):
        outputs = [builder.tensor("last count", (1,), np.int32), builder.tensor("result", (3,))]
        builder.node("WHILE", [count, values], outputs, cond_subgraph_index=1, body_subgraph_index=body)
        return outputs

    return build


def counting_down(step):
    def condition(builder, count, _):
        more = builder.tensor("more", (1,), bool)
        builder.node("GREATER", [count, builder.constant("zero", np.int32([0]))], [more])
        return [more]

    def body(builder, count, values):
        left, doubled = builder.tensor("left", (1,), np.int32), builder.tensor("doubled", (3,))
        builder.node("ADD", [count, builder.constant("step", np.int32([-step]))], [left])
        builder.node("ADD", [values, values], [doubled])
        return [left, doubled]

    return Model((loop_graph(looping(2), "main"), loop_graph(condition, "test"), loop_graph(body, "body")), "tflite")


def branching(then=1):
    def branch(op):
        builder = GraphBuilder()
        builder.node(op, [builder.input("v", (3,))], [builder.tensor("w", (3,))])
        return builder.build([1], op)

    main = GraphBuilder()
    inputs, result = [main.input("flag", (1,), bool), main.input("x", (3,))], main.tensor("y", (3,))
    main.node("IF", inputs, [result], then_subgraph_index=then, else_subgraph_index=2)
    return Model((main.build([result]), branch("ABS"), branch("NEG")), "tflite")


@pytest.mark.parametrize("runtime", ["litert", "tflm"])
@pytest.mark.parametrize(
    ("model", "first", "result"),
    [
        (counting_down(1), np.int32([0]), VALUES),
        (counting_down(1), np.int32([5]), VALUES * 32),
        (branching(), np.array([True]), abs(VALUES)),
        (branching(), np.array([False]), -VALUES),
    ],
)
def test_loops_and_branches_match_the_runtimes(runtime, model, first, result):
    trace = Interpreter(model, runtime).run(first, VALUES)
    assert_matches(trace.outputs[-1].raw, result)
    for index, expected in run_oracle(runtime, model, [first, VALUES]).items():
        assert_matches(trace.arrays[index], expected)


def test_an_endless_loop_is_stopped_and_the_next_run_starts_afresh(monkeypatch):
    monkeypatch.setattr(control_flow, "MAX_SUBGRAPH_RUNS", 100)
    interpreter = Interpreter(counting_down(0))
    with pytest.raises(RuyiError, match="WHILE 'last count' cannot run: it has not ended"):
        interpreter.run(np.int32([1]), VALUES)
    assert_matches(interpreter.run(np.int32([0]), VALUES)["result"].raw, VALUES)


def test_nested_loops_share_one_limit(monkeypatch):
    def outer_body(builder, count, values):
        left = builder.tensor("left", (1,), np.int32)
        builder.node("ADD", [count, builder.constant("step", np.int32([-1]))], [left])
        return [left, looping(2)(builder, count, values)[1]]

    _, condition, body = counting_down(1).graphs
    model = Model((loop_graph(looping(3), "main"), condition, body, loop_graph(outer_body, "outer")), "tflite")
    monkeypatch.setattr(control_flow, "MAX_SUBGRAPH_RUNS", 100)
    assert_matches(Interpreter(model).run(np.int32([3]), VALUES)["result"].raw, VALUES * 2 ** (3 + 2 + 1))
    with pytest.raises(RuyiError, match="it has not ended"):
        Interpreter(model).run(np.int32([20]), VALUES)


def test_a_subgraph_that_calls_itself_is_stopped():
    model = counting_down(1)
    model = replace(model, graphs=(*model.graphs[:2], model.graph))
    with pytest.raises(RuyiError, match="call each other"):
        Interpreter(model).run(np.int32([1]), VALUES)


def test_a_missing_subgraph_is_named():
    with pytest.raises(RuyiError, match="subgraph 7"):
        Interpreter(branching(then=7))
