import numpy as np
import pytest

from ruyi.engine.formats.load import load_model
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.views.diagram import diagram_of
from ruyi.engine.views.groups import Group, scopes_of
from tests.helpers.corpus import corpus


@pytest.fixture(scope="module")
def googlenet():
    return load_model(corpus("caffe/topologies/googlenet.prototxt")).graph


def test_googlenet_collapses_to_a_chain_with_its_nine_modules(googlenet):
    diagram = diagram_of(googlenet, collapsed=frozenset(scopes_of(googlenet)))
    assert [len(card.members) for card in diagram.cards if card.title.startswith("inception")] == [14] * 9
    assert all(net.targets == (net.source + 1,) for net in diagram.nets)


@pytest.mark.parametrize("seed", range(8))
def test_any_groups_keep_every_edge_between_their_cards_and_point_it_down(googlenet, seed):
    layers, random = layers_of(googlenet), np.random.default_rng(seed)
    owners = random.integers(0, 2 + 3 * seed, len(layers.layers))
    groups = (Group("scope", f"g{n}", f"g{n}", tuple(np.flatnonzero(owners == n).tolist())) for n in set(owners) - {0})
    diagram = diagram_of(googlenet, collapsed=frozenset(groups))
    wanted = {
        (diagram.card_of(layers.of_tensor[tensor].index), diagram.card_of(layer.index))
        for layer in layers.layers
        for tensor in layer.inputs
        if tensor in layers.of_tensor
    }
    drawn = {(source, target) for _, source, target in diagram.links.tolist()}
    inner = {edge for edge in drawn if all(diagram.cards[card].tensor is None for card in edge)}
    assert inner == {(source, target) for source, target in wanted if source != target}
    assert all(diagram.layout.boxes[source, 1] < diagram.layout.boxes[target, 1] for source, target in drawn)


def test_a_prefix_that_names_a_kind_of_op_is_no_scope():
    graph = load_model(corpus("tflite/yolov8n_person_192.tflite")).graph
    assert sum("tf.math" in layer.name.split(";")[0] for layer in layers_of(graph).layers) > 100
    assert not any(scope.name.endswith("tf.math") for scope in scopes_of(graph))
