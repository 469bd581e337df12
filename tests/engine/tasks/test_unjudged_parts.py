"""What a task does not read, and what the samples do not feed, must not pass in silence."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import soundfile
from PIL import Image

import ruyi
from ruyi.engine.analysis.verdict import judge
from ruyi.engine.detection.decoder import load_decoder
from ruyi.engine.formats.inputs import open_samples
from ruyi.engine.formats.tflite.signatures import Signature
from ruyi.engine.graph import GraphBuilder, Model
from ruyi.engine.tasks import choose_task
from tests.helpers.boxes import write_video
from tests.helpers.onnx_models import node, write_model

RANDOM = np.random.default_rng(0)


def giving(shapes, inputs=None, op="MUL"):
    builder = GraphBuilder()
    sources = [builder.input(name, shape) for name, shape in (inputs or {"in": (shapes[0][0], 64, 64, 3)}).items()]
    outputs = [builder.tensor(f"out{place}", shape) for place, shape in enumerate(shapes)]
    for output in outputs:
        builder.node(op, sources[:1], [output])
    return Model((builder.build(outputs),), "tflite")


def yolo_rows(batch):
    """A few sure boxes, in every place alike."""
    rows = np.zeros((1, 7, 84), np.float32)
    rows[0, :2], rows[0, 2:4] = RANDOM.uniform(10, 54, (2, 84)), 12
    rows[0, 4, RANDOM.choice(84, 3)] = 0.9
    return rows.repeat(batch, axis=0)


def mask(batch):
    return np.eye(3, dtype=np.float32)[RANDOM.integers(0, 3, (1, 64, 64))].repeat(batch, axis=0)


@pytest.mark.parametrize(("make", "name", "op"), [(yolo_rows, "boxes", "MUL"), (mask, "masks", "SOFTMAX")])
@pytest.mark.parametrize(("second", "wanted"), [(1, "sound"), (0, "broken")])
def test_every_place_of_a_batch_is_judged(make, name, op, second, wanted):
    task, results = choose_task(giving([make(2).shape], op=op), name), [make(2) for _ in range(40)]
    records = [task.record([one], [np.stack([one[0], one[1] * second])]) for one in results]
    assert judge(task, records).status == wanted


@pytest.mark.parametrize(("gain", "wanted"), [(1.02, "sound"), (-1, "inconclusive")])
def test_an_output_beside_the_boxes_counts(gain, wanted):
    task = choose_task(giving([(1, 7, 84), (1, 8, 8, 3)]), "boxes", load_decoder("yolo-v8"))
    results = [(yolo_rows(1), RANDOM.random((1, 8, 8, 3))) for _ in range(40)]
    assert judge(task, [task.record([rows, depth], [rows, depth * gain]) for rows, depth in results]).status == wanted


def test_a_task_says_how_many_samples_it_could_judge(tmp_path):
    (tmp_path / "mine.py").write_text("def agreement(a, b):\n    return 1 if a['out0'].max() > 1 else None\n", "utf-8")
    task = choose_task(giving([(1, 4)]), "mine.py", folder=tmp_path, trusted=True)
    records = [task.record([np.full((1, 4), level)], [np.full((1, 4), 9.0)]) for level in np.linspace(-3, 2, 50)]
    assert judge(task, records).summary.endswith("on 50 images, of which the task could judge 10")


@pytest.mark.parametrize(("names", "wanted"), [("ab", "sound"), ("ba", "inconclusive")])
def test_a_signature_must_name_the_same_outputs(names, wanted):
    def named(order):
        builder = GraphBuilder()
        x, one, other = builder.input("x", (1, 4)), builder.tensor("one", (1, 4)), builder.tensor("other", (1, 4))
        builder.node("NEG", [x], [one]), builder.node("ABS", [x], [other])
        signature = Signature("serving", 0, {"x": "x"}, dict(zip(order, ("one", "other"), strict=True)))
        return replace(Model((builder.build([one, other]),), "tflite"), extras={"signatures": (signature,)})

    rows = RANDOM.normal(size=(20, 4)).astype(np.float32)
    assert ruyi.compare(named("ab"), named(names), rows).verdict.status == wanted


@pytest.mark.parametrize(("length", "warned"), [(16000, False), (16400, False), (24000, True)])
def test_the_end_of_a_recording_that_fills_no_frame_is_warned_of(tmp_path, length, warned):
    soundfile.write(tmp_path / "a.wav", np.zeros(length), 16000)
    problems = open_samples(tmp_path / "a.wav", [giving([(1, 4)], {"in": (1, 16000)})]).problems
    assert any("its last 0.5 s fill no frame" in one.message for one in problems) == warned


@pytest.mark.parametrize(
    ("name", "shape", "warned"),
    [
        ("right", (1, 64, 64, 3), True),
        ("speed", (1, 2), True),
        ("trimap", (1, 64, 64, 1), True),
        ("h", (1, 2), False),
        ("previous", (1, 4), False),
        ("im_info", (1, 3), False),
    ],
)
def test_an_input_that_gets_zeros_beside_a_picture_is_warned_of(tmp_path, name, shape, warned):
    cv2.imwrite(str(tmp_path / "a.png"), np.zeros((64, 64, 3), np.uint8))
    model = giving([(1, 4), (1, 64, 64, 1)], {"left": (1, 64, 64, 3), name: shape})
    assert any(f"'{name}' gets zeros" in one.message for one in open_samples(tmp_path, [model]).problems) == warned


def pictures(folder, count=12):
    folder.mkdir()
    for place in range(count):
        cv2.imwrite(str(folder / f"{place:02}.png"), RANDOM.integers(0, 256, (32, 32, 3), np.uint8))
    return folder


def test_a_model_is_not_sound_while_an_input_gets_zeros(tmp_path):
    def steered(name, gain):
        nodes = [node("Mul", "speed,gain", "push"), node("Add", "image,push", "y")]
        inputs = {"image": [1, 3, 32, 32], "speed": [1]}
        return write_model(tmp_path / name, nodes, inputs, {"gain": np.float32([gain])})

    given = steered("a.onnx", 1), steered("b.onnx", 1), pictures(tmp_path / "photos")
    assert "Inconclusive: pictures feed only 'image'" in ruyi.compare(*given, scale=1).verdict.summary
    assert ruyi.compare(*given, scale=1, input_value={"speed": 2}).verdict.status == "sound"


@pytest.mark.parametrize(
    ("name", "floor", "state", "wanted"),
    [("b", -9, None, "sound"), ("b", 9, None, "inconclusive"), ("b", 9, {"z": "b"}, "sound"), ("h", 9, None, "sound")],
)
def test_an_output_that_is_state_only_by_its_shape_is_held_to_a_limit(tmp_path, name, floor, state, wanted):
    def model(file, floor):
        nodes = [node("Concat", "x,x", "y", axis=1), node("Concat", "y,y", "long", axis=1)]
        nodes += [node("Min", f"{name},long", "least"), node("Max", "least,floor", "z")]
        return write_model(
            tmp_path / file, nodes, {"x": [1, 2], name: [1, 8]}, {"floor": np.float32(floor)}, outputs="yz"
        )

    np.save(tmp_path / "x.npy", RANDOM.normal(size=(20, 2)).astype(np.float32))
    found = ruyi.compare(model("a.onnx", -9), model("b.onnx", floor), tmp_path / "x.npy", state=state)
    assert found.verdict.status == wanted, found.verdict.summary


def test_each_place_of_a_batch_has_its_share_in_the_accuracy(tmp_path):
    def model(file, last):
        signs = {"signs": np.float32([[1], [1], [1], [last]])}
        nodes = [node("Mul", "x,signs", "logits"), node("Softmax", "logits", "y")]
        return write_model(tmp_path / file, nodes, {"x": [4, 10]}, signs)

    np.save(tmp_path / "x.npy", rows := RANDOM.normal(size=(42, 10)).astype(np.float32))
    np.save(tmp_path / "y.npy", rows.argmax(axis=1))
    found = ruyi.evaluate([model("a.onnx", 1), model("b.onnx", -1)], tmp_path / "x.npy", truth=tmp_path / "y.npy")
    assert [one.top1 for one in found.models] == [1, 32 / 42]


def said_of(path, shape=(1, 32, 32, 3)):
    return " ".join(one.message for one in open_samples(path, [giving([(1, 4)], {"in": shape})]).problems)


@pytest.mark.parametrize("suffix", [".tif", ".gif", ".webp"])
@pytest.mark.parametrize("count", [1, 3])
def test_the_later_pictures_of_a_file_are_warned_of(tmp_path, suffix, count):
    first, *rest = (Image.fromarray(RANDOM.integers(0, 256, (32, 32, 3), np.uint8)) for _ in range(count))
    first.save(path := tmp_path / f"stack{suffix}", save_all=True, append_images=rest)
    assert ("it holds 3 pictures" in said_of(path)) == (count > 1)


@pytest.mark.parametrize("kept", [1, 0.6])
def test_a_recording_that_is_cut_off_is_warned_of(tmp_path, kept):
    soundfile.write(sound := tmp_path / "a.wav", np.zeros(64000), 16000)
    write_video(video := tmp_path / "a.avi", [*RANDOM.integers(0, 256, (40, 32, 32, 3), np.uint8)])
    for path, shape in ((sound, (1, 1000)), (video, (1, 32, 32, 3))):
        path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
        assert ("may be cut off" in said_of(path, shape)) == (kept < 1)
