"""Nodes that a run might survive, but that the mapper's passes must never see."""

from dataclasses import replace

import numpy as np
import pytest

from ruyi.engine.graph import OMITTED, GraphBuilder, Model
from ruyi.engine.interpreter.soundness import require_sound_nodes
from ruyi.engine.support.errors import RuyiError

SHAPE = (1, 4, 4, 2)


def one_node(op, more_inputs=lambda builder: (), result=SHAPE, **attrs):
    builder = GraphBuilder()
    output = builder.tensor("y", result)
    builder.node(op, [builder.input("x", SHAPE), *more_inputs(builder)], [output], **attrs)
    return Model((builder.build([output]),), "tflite")


def test_a_third_operand_is_refused_even_if_it_is_omitted():
    def two(builder):
        return builder.constant("two", np.full(2, 2, np.float32))

    require_sound_nodes(one_node("DIV", lambda builder: [two(builder)]))
    with pytest.raises(RuyiError, match="has 3 inputs, not 2"):
        require_sound_nodes(one_node("DIV", lambda builder: [two(builder), OMITTED]))


def test_an_empty_map_is_refused():
    window = {"filter_height": 1, "filter_width": 1, "stride_h": 1, "stride_w": 1, "padding": "VALID"}
    require_sound_nodes(one_node("MAX_POOL_2D", **window))
    with pytest.raises(RuyiError, match="gives 'y' as 1x4x0x2"):
        require_sound_nodes(one_node("MAX_POOL_2D", result=(1, 4, 0, 2), **window))


@pytest.mark.parametrize("name", ["x", "y"])
def test_state_in_place_of_an_activation_is_refused(name):
    model = one_node("ABS")
    require_sound_nodes(model)
    tensors = tuple(replace(tensor, is_variable=tensor.name == name) for tensor in model.graph.tensors)
    with pytest.raises(RuyiError, match=f"state variable '{name}'"):
        require_sound_nodes(model.with_graph(replace(model.graph, tensors=tensors)))


def test_a_stride_that_spreads_beyond_any_tensor_is_refused():
    builder = GraphBuilder()
    shape = builder.constant("shape", np.array(SHAPE, np.int32))
    weights, output = builder.constant("w", np.ones((2, 3, 3, 2), np.float32)), builder.tensor("y", SHAPE)
    builder.node("TRANSPOSE_CONV", [shape, weights, builder.input("x", SHAPE)], [output], stride_w=2**31 - 1)
    with pytest.raises(RuyiError, match="spreads its input over a map that claims"):
        require_sound_nodes(Model((builder.build([output]),), "tflite"))
