import numpy as np
import pytest

from ruyi.engine.formats.load import load_model
from ruyi.engine.graph.layout import Net, lay_out
from ruyi.engine.views.diagram import diagram_of
from tests.helpers.corpus import corpus


def assert_tidy(layout, nets):
    left, top, width, height = layout.boxes.T
    right, bottom = left + width, top + height

    def overlaps(x0, y0, x1, y1):
        return (x0[:, None] < right) & (x1[:, None] > left) & (y0[:, None] < bottom) & (y1[:, None] > top)

    assert overlaps(left, top, right, bottom).sum() == len(left)
    x0, y0, x1, y1 = layout.segments.T
    assert (y1 > y0).all()
    assert not overlaps(np.minimum(x0, x1), y0, np.maximum(x0, x1), y1).any()
    for index, net in enumerate(nets):
        # Every segment starts on the source or where another ends, and each target is reached.
        own = layout.segments[layout.nets == index].round(6).tolist()
        ends = {(x, y) for _, _, x, y in own}
        for x, y, _, _ in own:
            assert (x, y) in ends or (left[net.source] < x < right[net.source] and y == bottom[net.source])
        for target in net.targets:
            assert any(left[target] < x < right[target] and y == top[target] for x, y in ends)


@pytest.mark.parametrize("seed", range(40))
def test_random_graphs_have_no_overlap_and_no_edge_through_a_box(seed):
    random = np.random.default_rng(seed)
    count = int(random.integers(2, 60))
    sources = random.integers(0, count - 1, int(random.integers(0, 2 * count))).tolist()
    nets = [Net(s, tuple(random.integers(s + 1, min(s + 12, count), random.integers(1, 4)).tolist())) for s in sources]
    assert_tidy(lay_out(random.integers(30, 200, (count, 2)).tolist(), nets), nets)


@pytest.mark.parametrize("name", ["swift_yolo_person_int8", "movenet_lightning_int8", "okay_nabu_streaming_int8"])
def test_real_models_are_tidy(name):
    diagram = diagram_of(load_model(corpus(f"tflite/{name}.tflite")).graph)
    assert_tidy(diagram.layout, diagram.nets)


def test_a_deep_residual_trunk_is_straight():
    count = 3001
    nets = [Net(box, (box + 1, box + 3) if box % 3 == 0 else (box + 1,)) for box in range(count - 1)]
    boxes = lay_out([(100 + 20 * (box % 3), 40) for box in range(count)], nets).boxes
    assert np.ptp(boxes[:, 0] + boxes[:, 2] / 2) == 0


def test_lopsided_blocks_do_not_walk_sideways():
    def width(blocks):
        shape = [(0, (1, 4, 8)), (1, (2,)), (2, (3,)), (3, (6,)), (4, (5,)), (5, (6,)), (6, (7,)), (7, (8,))]
        nets = [
            Net(8 * b + source, tuple(8 * b + t for t in targets)) for b in range(blocks) for source, targets in shape
        ]
        return lay_out([(100 + 70 * (box % 8 == 4), 40) for box in range(8 * blocks + 1)], nets).size[0]

    assert width(50) == pytest.approx(width(2))


def test_a_value_with_many_readers_takes_one_lane():
    nets = [Net(0, tuple(range(1, 200))), *(Net(box, (box + 1,)) for box in range(1, 199))]
    assert lay_out([(100, 40)] * 200, nets).size[0] < 150


def test_branches_are_uncrossed():
    nets = [Net(0, (3,)), Net(1, (2,))]
    left = lay_out([(50, 20)] * 4, nets).boxes[:, 0]
    assert (left[0], left[1]) == (left[3], left[2])


def test_nothing_and_cycles():
    assert lay_out([], []).size == (0, 0)
    with pytest.raises(ValueError, match="before it"):
        lay_out([(1, 1)], [Net(0, (0,))])
