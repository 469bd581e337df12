from dataclasses import replace

import numpy as np
import pytest

from ruyi.engine.formats.tflite import read_tflite, serialize_tflite
from ruyi.engine.interpreter import ErrorReporter, Interpreter
from ruyi.engine.interpreter.arena import best_plan, tflm_plan
from ruyi.engine.interpreter.arena.offline import ENTRY, offline_entry
from ruyi.engine.mapper.micro import with_offline_plan
from ruyi.engine.support.errors import Problem, RuyiError
from tests.helpers.corpus import corpus
from tests.helpers.micro import chain, residual, scratch_models, tflm_outputs
from tests.helpers.oracles import random_inputs

X = np.arange(1, 9, dtype=np.float32).reshape(1, 8)
ROOMY = 2**24


def planned(model, offsets):
    return replace(model, metadata={ENTRY: offline_entry(model, offsets)})


def assert_same(one, other):
    assert list(one.arrays) == list(other.arrays)
    for index in one.arrays:
        np.testing.assert_array_equal(one.arrays[index], other.arrays[index])


def assert_arena_changes_nothing(model):
    heard = []
    plain, packed = Interpreter(model), Interpreter(model, arena_size=ROOMY, reporter=ErrorReporter(heard.append))
    for seed in range(3):
        inputs = random_inputs(model, seed)
        assert_same(packed.run(inputs), plain.run(inputs))
    assert not heard


@pytest.mark.parametrize("name", ["IF", "WHILE", "MEAN-int8"])
def test_small_models_give_the_same_trace_in_an_arena(name):
    assert_arena_changes_nothing(scratch_models()[name])


@pytest.mark.parametrize("name", ["vww_96_int8", "okay_nabu_streaming_int8", "keyword_scrambled", "mnist_lstm_int8"])
def test_corpus_models_give_the_same_trace_in_their_best_arena(name):
    model = read_tflite(corpus(f"tflite/{name}.tflite"))
    assert_arena_changes_nothing(with_offline_plan(model, best_plan(model)))


def test_stepping_back_brings_back_what_later_layers_overwrote():
    model = chain((8, 4, 8, 2, 8, 8))
    assert len(set(tflm_plan(model).offsets)) < 6
    expected = Interpreter(model).run(X[0])
    interpreter = Interpreter(model, arena_size=ROOMY)
    interpreter.run(X[0])
    for position in (0, 3, 1, 4):
        interpreter.seek(position)
        assert ("t2" in interpreter.trace) == (position >= 3)
        assert_same(interpreter.resume(), expected)


def test_an_overlapping_plan_is_reported_and_corrupts_as_on_tflite_micro():
    model, heard = planned(residual(), {(0, 0): 0, (0, 1): 0, (0, 2): 32, (0, 3): 64}), []
    result = Interpreter(model, arena_size=ROOMY, reporter=ErrorReporter(heard.append)).run(X).outputs[0].raw
    assert [(problem.cause, problem.node) for problem in heard] == [("arena-size", 0)]
    assert "writes 'first' (offset 0) over 'x'" in heard[0].message
    np.testing.assert_array_equal(Interpreter(model).run(X).outputs[0].raw, 2 * X)
    np.testing.assert_array_equal(result, 0 * X)
    np.testing.assert_array_equal(result, tflm_outputs(serialize_tflite(model), [X], 1)[0])


def test_an_output_is_what_the_arena_holds_at_the_end(capsys):
    model = residual()
    model = planned(model.with_graph(replace(model.graph, outputs=(1, 3))), {(0, 1): 0, (0, 3): 0})
    interpreter = Interpreter(model, arena_size=ROOMY)
    assert "over 'first'" in capsys.readouterr().err
    np.testing.assert_array_equal(interpreter.run(X)["first"].raw, 2 * X)
    interpreter.step_back()
    np.testing.assert_array_equal(interpreter.trace["first"].raw, -X)


def test_too_small_an_arena_says_how_much_is_needed():
    heard = []
    with pytest.raises(RuyiError, match=r"95 bytes is too small: the tensors need 96 bytes.* estimated [\d,]+ in all"):
        Interpreter(residual(), arena_size=95, reporter=ErrorReporter(heard.append))
    trace = Interpreter(residual(), arena_size=96, reporter=ErrorReporter(heard.append)).run(X)
    np.testing.assert_array_equal(trace["y"].raw, 2 * X)
    assert [(problem.severity, problem.cause) for problem in heard] == [
        ("error", "arena-size"),
        ("warning", "arena-size"),
    ]


def test_a_tensor_that_outgrows_its_declared_shape_is_refused():
    model = residual()
    tensors = [replace(tensor, shape=()) if tensor.name == "y" else tensor for tensor in model.graph.tensors]
    model = model.with_graph(replace(model.graph, tensors=tuple(tensors)))
    with pytest.raises(RuyiError, match="'y' turns out 1x8, but is planned as scalar"):
        Interpreter(model, arena_size=ROOMY).run(X)


def test_the_reporter_hears_warnings_and_each_error_once(capsys):
    heard = []
    model = replace(residual(), problems=(Problem("warning", "odd axis"),))
    interpreter = Interpreter(model, reporter=ErrorReporter(heard.append))
    with pytest.raises(RuyiError):
        interpreter.run(X[0])
    assert [problem.severity for problem in heard] == ["warning", "error"]
    Interpreter(model)
    assert not capsys.readouterr().err
    Interpreter(model, reporter=ErrorReporter())
    assert capsys.readouterr().err == "warning: odd axis\n"
