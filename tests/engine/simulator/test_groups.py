import threading

import numpy as np
import pytest

from ruyi.engine.simulator.group_file import read_group
from ruyi.engine.support.errors import RuyiError
from ruyi.simulator import Device, DeviceError, Runtime, run_model
from tests.helpers.corpus import corpus, corpus_files
from tests.helpers.nnie import conv, normal
from tests.helpers.simulator import CHIP, mapped, pixels

INPUT = 'input { name: "image" }\n'
CASCADE = """
model { name: "classifier" bottom { name: "crop.patches" } top { name: "prob" } }
connector {
  name: "crop" bottom { name: "image" } bottom { name: "detector.heat" }
  top { name: "patches" type: U8 shape { dim: 4 dim: 3 dim: 8 dim: 8 } }
}
model { name: "detector" bottom { name: "image" } top { name: "heat" report_flag: true } }
"""
ONE_STEP = 'connector { name: "step" bottom { name: "image" } top { name: "out" } }\n'


@pytest.fixture(scope="module")
def nets(tmp_path_factory):
    heat = [conv("heat", "data", 1, extra="kernel_size: 8 stride: 8")], {"heat": [normal(1, 3, 8, 8), normal(1)]}
    detector = mapped(tmp_path_factory.mktemp("detector"), net=heat, shapes={"data": (1, 3, 16, 16)})
    return {"detector": detector, "classifier": mapped(tmp_path_factory.mktemp("classifier"))}


@pytest.fixture
def device():
    with Device(CHIP) as opened:
        yield opened


@pytest.fixture
def runtime(device):
    with Runtime(device) as opened:
        yield opened


@pytest.fixture
def models(device, nets):
    return {name: device.load_model(net) for name, net in nets.items()}


@pytest.fixture
def file(tmp_path):
    def write(text):
        (path := tmp_path / "a.modelgroup").write_text(INPUT + text, encoding="utf-8")
        return path

    return write


def crop(image, heat):
    """The two hottest quarters."""
    corners = [divmod(int(cell), 2) for cell in np.argsort(-heat, axis=None)[:2]]
    return np.stack([image[0, :, 8 * row : 8 * row + 8, 8 * column : 8 * column + 8] for row, column in corners])


def test_detector_crop_classifier_at_once_or_later(device, runtime, models, file):
    group = runtime.load_group(file(CASCADE), models, {"crop": crop})
    images = [pixels(side=16, seed=seed) for seed in range(4)]
    results = [future.result(30) for future in [group.submit(image) for image in images[:3]]] + [group.run(images[3])]
    for image, found in zip(images, results, strict=True):
        heat = run_model(device, models["detector"], image)["heat"]
        expected = run_model(device, models["classifier"], crop(image, heat))["prob"]
        assert set(found) == {"detector.heat", "classifier.prob"} and expected.shape == (2, 5)
        np.testing.assert_array_equal(found["classifier.prob"], expected)


def test_no_detections_leave_the_classifier_nothing_to_do(runtime, models, file):
    group = runtime.load_group(file(CASCADE), models, {"crop": lambda *given: crop(*given)[:0]})
    assert group.run(pixels(side=16))["classifier.prob"].shape == (0, 5)


def test_the_more_urgent_group_goes_first(file):
    started, release, order = threading.Event(), threading.Event(), []

    def step(value):
        started.set()
        release.wait(30)
        order.append(int(value))
        return value

    with Device("hi3516dv300") as device, Runtime(device) as runtime:
        low, high = (runtime.load_group(file(f"priority: {n}\n{ONE_STEP}"), {}, {"step": step}) for n in (3, 0))
        first = low.submit(1)
        started.wait(30)
        low.submit(2), high.submit(3), high.submit(4)
        assert not first.done()
        with pytest.raises(DeviceError, match="0xFF000F01"):
            runtime.unload_group(low)
        release.set()
    assert order == [1, 3, 4, 2]


def test_a_connector_reads_an_earlier_frame(runtime, file):
    text = ONE_STEP.replace('top { name: "out"', 'bottom { name: "step.out" frame_depend: -1 } top { name: "out"')
    text = text.replace('"out" }', '"out" report_flag: true }')
    group = runtime.load_group(file(text), {}, {"step": lambda now, before: now + (0 if before is None else before)})
    assert [future.result(30)["step.out"] for future in [group.submit(n) for n in (1, 2, 3, 4)]] == [1, 3, 6, 10]


@pytest.mark.parametrize(
    ("connector", "said"),
    [
        (lambda image, heat: 1 // 0, "raised ZeroDivisionError"),
        (lambda image, heat: image, "returned 1x3x16x16 uint8 for 'patches', which holds U8 4x3x8x8"),
        (lambda image, heat: pixels(5), "returned 5x3x8x8"),
        (lambda image, heat: pixels() / 2, "returned 1x3x8x8 float64"),
        (lambda image, heat: (image, heat), "returned 2 arrays for 1 tops"),
    ],
)
def test_a_faulty_connector_is_named_and_later_frames_still_run(runtime, models, file, connector, said):
    turns = iter([connector, crop])
    group = runtime.load_group(file(CASCADE), models, {"crop": lambda *given: next(turns)(*given)})
    with pytest.raises(DeviceError, match=f"connector 'crop' {said}"):
        group.run(pixels(side=16))
    assert len(group.run(pixels(side=16))["classifier.prob"]) == 2


def test_misuse_has_the_runtimes_codes(runtime, models, file):
    group = runtime.load_group(file(CASCADE), models, {"crop": crop})
    for code, misuse in (
        (2, lambda: runtime.load_group(file(CASCADE), {}, {"crop": crop})),
        (3, lambda: runtime.load_group(file(CASCADE), models)),
        (4, lambda: runtime.load_group(file(CASCADE.replace('"prob"', '"other"')), models, {"crop": crop})),
        (4, group.run),
        (5, lambda: group.run(pixels())),
        (2, lambda: (runtime.unload_group(group), group.run(pixels()))),
        (1, lambda: (runtime.close(), group.run(pixels()))),
        (1, lambda: runtime.load_group(file(CASCADE), models, {"crop": crop})),
    ):
        with pytest.raises(DeviceError) as caught:
            misuse()
        assert caught.value.code == 0xFF000F00 + code


@pytest.mark.parametrize(
    ("text", "said", "line"),
    [
        (ONE_STEP.replace('"image"', '"other"'), "nothing gives 'other'", 2),
        (ONE_STEP * 2, "used twice", 3),
        (ONE_STEP.replace('"image"', '"step.out"'), "wait for each other", 2),
        (ONE_STEP + "priority: 5", "priority is 5", 3),
        (ONE_STEP.replace('"image"', '"image" frame_depend: 1'), "frame_depend is 1", 2),
        ("", "not a model group", None),
    ],
)
def test_a_mistake_in_the_file_has_its_line(file, text, said, line):
    with pytest.raises(RuyiError, match=said) as caught:
        read_group(file(text))
    assert caught.value.problems[0].line == line


@pytest.mark.parametrize("path", corpus_files("nnie/modelgroup/*.modelgroup"))
def test_the_vendors_groups_are_read(path):
    blocks = [line for line in path.read_text("utf-8").splitlines() if line.startswith(("model", "connector"))]
    assert len(read_group(path).members) == len(blocks) > 0


def test_the_vendors_cascade_is_in_running_order():
    group = read_group(corpus("nnie/modelgroup/rfcn_alexnet.modelgroup"))
    assert [member.name for member in group.members] == ["rfcn", "rfcn_conn_alexnet", "alexnet"]
    assert (group.priority, group.members[0].cpu_layers, group.outputs) == (1, ("proposal",), ["alexnet.prob"])
    assert group.members[1].tops[0].shape == (64, 3, 227, 227)
