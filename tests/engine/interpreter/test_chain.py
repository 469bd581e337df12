import copy
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import ruyi
from ruyi.engine.graph import GraphBuilder, Model
from ruyi.engine.graph.spans import span_from
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.interpreter.chain import Chain
from ruyi.engine.interpreter.program import Program
from ruyi.engine.interpreter.store import live_bytes, trace_bytes
from ruyi.engine.support.errors import RuyiError
from tests.helpers.corpus import corpus
from tests.helpers.onnx_models import node, write_model
from tests.helpers.tiny import noise_for, two_branch_net


def stepped(model, *inputs):
    interpreter = Interpreter(model)
    interpreter.start(*inputs)
    while interpreter.step():
        pass
    return interpreter.trace.arrays


def assert_equal_arrays(actual, expected):
    assert sorted(actual) == sorted(expected)
    for tensor in expected:
        np.testing.assert_array_equal(actual[tensor], expected[tensor], strict=True)


@pytest.mark.parametrize("size", [12, 150])
@pytest.mark.parametrize("budget", [2**29, 3000])
def test_a_run_gives_every_tensor_that_stepping_does_and_later_runs_leave_it_alone(size, budget):
    model = two_branch_net(size=size, fused=False, padded=True)
    interpreter, images = Interpreter(model, memory_budget=budget), [noise_for(model, seed) for seed in range(3)]
    traces = [interpreter.run(image) for image in images]
    nodes = range(len(model.graph.nodes))
    assert Chain(interpreter._program, nodes, traces[0].arrays, None, len(nodes)).length > 5
    for trace, image in zip(traces, images, strict=True):
        assert trace.arrays.resident_bytes <= budget
        assert_equal_arrays(trace.arrays, stepped(model, image))


def test_a_model_that_is_one_chain_can_be_stepped_after_its_short_way_in_and_still_checks_its_input():
    model = two_branch_net()
    interpreter, image = Interpreter(model), noise_for(model, 1)
    interpreter.run(noise_for(model))
    assert interpreter._whole is not None
    wanted, buffer = stepped(model, image), image.copy()
    trace = interpreter.run(buffer)
    buffer[...] = 0
    interpreter.seek(0)
    assert_equal_arrays(trace.arrays, wanted)
    assert_equal_arrays(interpreter.resume().arrays, wanted)
    assert_equal_arrays(interpreter.run(image.astype(np.float64)).arrays, wanted)
    with pytest.raises(RuyiError, match="but got"):
        interpreter.run(image[:, 1:])


def test_a_small_tensor_does_not_keep_its_neighbours_memory():
    model = two_branch_net()
    assert Interpreter(model).run(noise_for(model)).outputs[0].array.base is None


def line_of(*ops):
    builder = GraphBuilder()
    last = builder.input("x", (4,), np.int32)
    for number, op in enumerate(ops):
        inputs = [last] if op == "CAST" else [last, last]
        last = builder.tensor(f"n{number}", (4,), np.int32)
        builder.node(op, inputs, [last])
    return Model((builder.build([last]),), "tflite")


def test_the_same_nodes_on_other_shapes():
    model = line_of("CAST", "CAST", "CAST")
    interpreter, (source,), (result,) = Interpreter(model), model.graph.inputs, model.graph.outputs
    for size in (4, 90_000, 4):
        values = np.arange(size, dtype=np.int32)
        np.testing.assert_array_equal(interpreter.evaluate(range(3), {source: values})[result], values)


def test_a_failure_leaves_the_run_before_the_node_that_failed():
    interpreter = Interpreter(line_of("CAST", "CAST", "DIV", "CAST"))
    with pytest.raises(RuyiError, match="divides by zero"):
        interpreter.run(np.arange(4, dtype=np.int32))
    assert interpreter.position == 2
    assert interpreter.trace["n1"].raw.tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("name", ["fastestdet_int8_qdq", "yunet_s_320"])
def test_keeping_a_few_tensors_gives_them_the_same_values(name):
    model = ruyi.load(corpus(f"onnx/{name}.onnx"))
    interpreter, graph = Interpreter(model), model.graph
    whole = interpreter.run(noise_for(model)).arrays
    for keep in (graph.outputs, [tensor for tensor in graph.producers if tensor not in graph.constants][::7]):
        kept = interpreter.evaluate(range(len(graph.nodes)), {tensor: whole[tensor] for tensor in graph.inputs}, keep)
        assert set(keep) <= kept.keys()
        assert len(kept) < len(graph.nodes) / 2
        assert_equal_arrays(kept, {tensor: whole[tensor] for tensor in kept})


@pytest.mark.parametrize("name", ["fastestdet_int8_qdq", "yunet_s_320"])
def test_runs_from_every_layer_give_the_result_and_share_their_ends(name):
    model = ruyi.load(corpus(f"onnx/{name}.onnx"))
    interpreter, graph = Interpreter(model), model.graph
    whole, ran = interpreter.run(noise_for(model)).arrays, 0
    for tensor in sorted(graph.producers.keys() - graph.constants, key=graph.producers.get):
        span = span_from(graph, [tensor])
        found = interpreter.evaluate(span.nodes, {at: whole[at] for at in (tensor, *span.sources)}, graph.outputs)
        reached = {at for index in span.nodes for at in graph.nodes[index].outputs} & {*graph.outputs}
        assert_equal_arrays({at: found[at] for at in reached}, {at: whole[at] for at in reached})
        ran += len(span.nodes)
    made = sum(chain.length for chains in interpreter._chains._known.chains.values() for chain in chains.values())
    assert made < ran * 0.6


@pytest.mark.parametrize("order", [1, -1])
def test_the_end_that_runs_share_may_be_a_run_of_its_own(order):
    model = line_of(*["CAST"] * 60)
    nodes = list(model.graph.nodes)
    nodes[12], nodes[13] = replace(nodes[12], inputs=model.graph.inputs), replace(nodes[13], inputs=nodes[11].outputs)
    model = model.with_graph(graph := replace(model.graph, nodes=tuple(nodes)))
    interpreter, values = Interpreter(model), np.arange(4, dtype=np.int32)
    for (start,) in (nodes[5].outputs, nodes[11].outputs)[::order]:
        found = interpreter.evaluate(span_from(graph, [start]).nodes, {start: values}, graph.outputs)
        np.testing.assert_array_equal(found[graph.outputs[0]], values)


@pytest.mark.parametrize("size", [20, 400])
@pytest.mark.parametrize("function", ["Sigmoid", "Erf", "HardSwish"])
def test_a_float_function_between_quantizers_is_looked_up_and_its_tensors_are_still_there(tmp_path, function, size):
    nodes = [
        node("QuantizeLinear", "x,coarse,middle", "a"),
        node("DequantizeLinear", "a,coarse,middle", "b"),
        node(function, "b", "c"),
        node("QuantizeLinear", "c,fine,middle", "d"),
        node("DequantizeLinear", "d,fine,middle", "y"),
    ]
    constants = {"coarse": np.float32(0.04), "fine": np.float32(0.011), "middle": np.int8(-9)}
    values = np.random.default_rng(0).normal(0, 3, (size, size)).astype(np.float32)
    model = ruyi.load(write_model(tmp_path / "m.onnx", nodes, {"x": values}, constants))
    interpreter, graph = Interpreter(model), model.graph
    found, wanted = interpreter.run(values).arrays, stepped(model, values)
    assert_equal_arrays(found, wanted)
    assert found.resident_bytes < 3 * values.nbytes  # The input, the output and bytes.
    given = {graph.inputs[0]: values}
    for tensor in graph.producers:
        assert_equal_arrays(
            {tensor: interpreter.evaluate(range(len(graph.nodes)), given, [tensor])[tensor]}, {tensor: wanted[tensor]}
        )
    interpreter.seek(2)
    assert_equal_arrays(interpreter.resume().arrays, wanted)


def test_a_changed_model_borrows_only_the_plans_of_the_nodes_that_it_leaves_alone():
    model, image = two_branch_net(), noise_for(two_branch_net())
    first = Interpreter(model)
    first.run(image)
    graph, weights = model.graph, model.graph.names["left/w"]

    def with_weights(data):
        tensors = (one.with_data(data) if at == weights else one for at, one in enumerate(graph.tensors))
        return model.with_graph(replace(graph, tensors=tuple(tensors)))

    changed = with_weights(-graph.tensors[weights].data)
    second = Interpreter(changed)
    assert [node.outputs[0] for at, node in enumerate(graph.nodes) if at not in second._program._plans] == [
        graph.names["left"]
    ]
    trace = second.run(image)
    np.testing.assert_allclose(trace["left"].real, 0.2 - first.trace["left"].real, atol=1e-5)
    assert_equal_arrays(trace.arrays, stepped(copy.deepcopy(changed), image))
    with pytest.raises(RuyiError, match="cannot run"):
        Interpreter(with_weights(np.ones((8, 1, 1, 5), np.float32)))


def test_a_run_that_lets_go_of_tensors_holds_a_layer_s_inputs_and_output():
    graph, layer = two_branch_net().graph, 12 * 12 * 8 * 4
    assert (trace_bytes(graph), live_bytes(graph)) == (4 * layer + 12 * 12 * 6 * 4, 3 * layer)


def test_threads_that_begin_on_a_model_together_check_each_node_once(monkeypatch):
    model, checked, prepare = two_branch_net(), [], Program._prepare

    def slowly(program, index, signature):
        checked.append(index)
        time.sleep(0.01)
        return prepare(program, index, signature)

    monkeypatch.setattr(Program, "_prepare", slowly)
    with ThreadPoolExecutor(2) as pool:
        interpreters = list(pool.map(Interpreter, [model, model]))
    assert checked == list(range(len(model.graph.nodes)))
    assert_equal_arrays(*(one.run(noise_for(model)).arrays for one in interpreters))
