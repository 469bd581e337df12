import numpy as np
import pytest

from ruyi.engine.graph import NCHW, GraphBuilder, Node
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.ops.resolver import AllOpsResolver, MutableOpResolver
from ruyi.engine.support.errors import RuyiError
from tests.helpers.micro import as_model, residual

X = np.arange(24, dtype=np.float32).reshape(1, 2, 3, 4)


def run_custom(function, dtype=np.float32):
    builder = GraphBuilder()
    x = builder.input("x", (1, 3, 4, 2), source_axes=NCHW)
    y = builder.tensor("y", (1, 3, 4, 2), dtype, source_axes=NCHW)
    builder.nodes.append(Node("Gain", (x,), (y,), {"gain": 3}, "boost", custom_options=b"\x05"))
    resolver = MutableOpResolver()
    resolver.add_custom("Gain", function)
    return Interpreter(as_model(builder.build([y])), resolver=resolver).run(X)


def test_a_resolver_knows_only_what_it_is_given_and_names_all_that_is_missing():
    resolver = MutableOpResolver("NEG")
    with pytest.raises(RuyiError) as raised:
        Interpreter(residual(), resolver=resolver)
    assert [problem.hint for problem in raised.value.problems] == ["Call its add('ABS').", "Call its add('ADD')."]
    resolver.add("ABS")
    resolver.add("ADD")
    assert Interpreter(residual(1), resolver=resolver).run(np.float32([[2]])).outputs[0].raw == 4


def test_a_misspelt_op_gets_a_suggestion():
    with pytest.raises(RuyiError, match="Did you mean CONV_2D"):
        MutableOpResolver("Conv2D")


def test_a_custom_op_works_in_the_source_layout_with_its_attributes():
    def gain(x, attrs, options):
        x[:, 0] *= attrs["gain"]
        return x + options[0]

    trace = run_custom(gain)
    np.testing.assert_array_equal(trace["y"].raw, X * np.float32([3, 1])[:, None, None] + 5)
    np.testing.assert_array_equal(trace["x"].raw, X)


def test_a_numpy_function_will_do_and_may_replace_a_builtin_for_one_resolver():
    resolver = AllOpsResolver()
    resolver.add_custom("ABS", np.square)
    assert Interpreter(residual(1), resolver=resolver).run(np.float32([[3]])).outputs[0].raw == 12
    assert Interpreter(residual(1)).run(np.float32([[3]])).outputs[0].raw == 6


@pytest.mark.parametrize(
    ("function", "dtype", "fault"),
    [
        (lambda x: x.missing, np.float32, "raised AttributeError"),
        (lambda: 0, np.float32, "raised TypeError"),
        (lambda x: x[0], np.float32, "returned 2x3x4 float32 for 'y', which is 1x2x3x4"),
        (lambda x: (x, x), np.float32, "returned 2 arrays"),
        (lambda x: None, np.float32, "returned 0 arrays"),
        (lambda x: "x", np.float32, "returned a str"),
        (lambda x: x, np.int8, "returned 1x2x3x4 float32"),
        (lambda x: x.astype(np.int64) * 100, np.int8, "returned 1x2x3x4 int64"),
    ],
)
def test_a_custom_op_that_fails_names_its_layer(function, dtype, fault):
    with pytest.raises(RuyiError, match=f"Gain 'boost' cannot run: its function {fault}") as raised:
        run_custom(function, dtype)
    assert raised.value.problems[0].node == 0
