from dataclasses import replace

import numpy as np
import pytest

from ruyi.engine.analysis.inspection.value_path import computed_at
from ruyi.engine.graph import GraphBuilder, Model, Node
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.project.opening import open_project
from ruyi.engine.session.session import Session
from ruyi.engine.views.detections.box_trail import follow_box
from ruyi.engine.views.detections.box_view import ViewSettings, view_of
from ruyi.engine.views.detections.scene import BOARD, CANDIDATE, scene_of
from tests.helpers.boxes import box
from tests.helpers.corpus import ROOT, corpus


def opened(*paths):
    session = Session.open(open_project(paths))
    return session, scene_of(session, session.run(0), session.labels)


def first_trail(session, scene, from_file=None, **settings):
    view = view_of(scene, ViewSettings(scene.decoder.thresholds, **settings), from_file=from_file)
    return follow_box(session, scene, view.matches[0], view.other or "")


@pytest.fixture(scope="module")
def broken():
    return opened(ROOT / "projects" / "signs-broken")


def test_a_lost_sign_leads_to_both_planted_faults(broken):
    session, scene = broken
    trail = first_trail(session, scene)
    assert (trail.match.fate, trail.absence(0.5), trail.values[0].name) == ("lost", "score", "objectness")
    assert [each.error.layer.label for each in trail.suspects] == ["stem", "block3/depthwise", "block3/project"]
    assert [each.score > 0.5 for each in trail.suspects] == [False, False, True]
    assert trail.focus.tensor == trail.suspects[0].error.layer.pair.candidate
    site, (x0, y0, x1, y1) = trail.other.site, scene.decoded[CANDIDATE].placement.to_input(trail.match.reference.box)
    assert (site.row, site.column) == ((y0 + y1) // 16, (x0 + x1) // 16)
    channel = 11 * site.anchor + 4
    assert trail.values[0].focus.cell == (channel, site.row, site.column)
    assert trail.values[0].other.stored == scene.run.candidate.outputs[0].raw[0, site.row, site.column, channel]


def test_a_box_that_only_a_result_file_has(broken):
    session, scene = broken
    found = view_of(scene, ViewSettings()).boxes["reference"]
    filed = [*found, box(10, 10, 40, 40, row=10**6)]
    trail = first_trail(session, scene, filed, hidden=frozenset({CANDIDATE}))
    assert (trail.match.fate, trail.other, trail.absence(0.5)) == ("new", None, "score")


def test_a_boards_dump_is_followed_without_running_it(broken):
    session, scene = broken
    dumped = scene_of(session, replace(scene.run, board=scene.run.candidate), session.labels)
    assert view_of(dumped, ViewSettings(hidden=frozenset({CANDIDATE}))).other == BOARD
    (suspect,) = first_trail(session, dumped, hidden=frozenset({CANDIDATE})).suspects
    assert (suspect.error.layer.label, suspect.score) == ("stem", None)


def test_the_overflowed_bias_of_swift_yolo_is_blamed_in_the_boxs_own_head():
    models = (corpus(f"tflite/swift_yolo_person_{kind}.tflite") for kind in ("float", "int8"))
    session, scene = opened(*models, corpus("tflite/inputs/grace_hopper.bmp"))
    trail, graph = first_trail(session, scene), session.candidate.model.graph
    worst, (suspect,) = trail.values[0], trail.suspects
    assert (worst.name, round(worst.reference.real), worst.other.real) == ("class 0", 100, 0)
    # The convolution before op 109 has the same fault, but this box does not come from it.
    assert trail.focus.tensor == graph.nodes[92].inputs[0]
    assert trail.focus.cell == (11, 3, 3)
    assert worst.at_head[0] == pytest.approx(13.3, abs=0.1)
    assert suspect.score == pytest.approx(trail.reference.score, abs=0.02)


@pytest.mark.parametrize(
    ("model", "image"),
    [
        ("tflite/ssd_mobilenet_v1_coco_uint8_postprocess.tflite", "tflite/inputs/cats_and_dogs.jpg"),
        ("caffe/yufacedetectnet_v1/yufacedetectnet_v1.prototxt", "images/photos/astronaut.png"),
        ("tflite/blazeface_short_fp16.tflite", "images/photos/astronaut.png"),
        ("tflite/yolov8n_person_192.tflite", "images/photos/astronaut.png"),
    ],
)
def test_the_cell_from_the_decoder_is_the_cell_from_the_graph(model, image):
    trail = first_trail(*opened(corpus(model), corpus(image)))
    score, site = next(value for value in trail.values if value.is_score), trail.reference.site
    assert score.focus.cell[1:] == (site.row, site.column)
    assert trail.reference.score == pytest.approx(trail.match.either.score, abs=1e-6)


def test_a_value_is_followed_back_through_the_ops_that_move_it():
    builder = GraphBuilder()
    first, second = builder.input("first", (2, 3, 4)), builder.input("second", (2, 3, 2))

    def apply(op, inputs, *shapes, **attrs):
        inputs = [builder.constant("c", np.int32(each)) if isinstance(each, list) else each for each in inputs]
        outputs = tuple(builder.tensor(f"{op}{place}", shape) for place, shape in enumerate(shapes))
        builder.nodes.append(Node(op, tuple(inputs), outputs, attrs))
        return outputs[-1]

    value = apply("CONCATENATION", [first, second], (2, 3, 6), axis=-1)
    value = apply("TRANSPOSE", [value, [2, 0, 1]], (6, 2, 3))
    value = apply("SPLIT_V", [value, [1, 5], [0]], (1, 2, 3), (5, 2, 3), num_splits=2)
    value = apply("STRIDED_SLICE", [value, [-5, 1, 1], [5, 2, 3], [2, 1, 1]], (3, 2, 2), begin_mask=2)
    value = apply("SLICE", [value, [1, 0, 0], [2, 2, 2]], (2, 2, 2))
    graph = builder.build([apply("RESHAPE", [value, [8]], (8,))])
    inputs = {
        first: np.arange(24, dtype=np.float32).reshape(2, 3, 4),
        second: -1 - np.arange(12, dtype=np.float32).reshape(2, 3, 2),
    }
    (result,) = Interpreter(Model((graph,), "tflite")).run(*inputs.values()).outputs
    sources = [computed_at(graph, graph.outputs[0], place) for place in range(8)]
    assert [inputs[tensor].flat[place] for tensor, place in sources] == result.raw.tolist()
