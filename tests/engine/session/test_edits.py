import numpy as np
import pytest

from ruyi.engine.graph.layers import layers_of
from ruyi.engine.project.opening import open_project
from ruyi.engine.session.breakpoints import Breakpoint, first_hit
from ruyi.engine.session.edits import edited, with_edit
from ruyi.engine.session.outcome import run_sample
from ruyi.engine.session.places import parse_index
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.views.blob_files import read_values, write_values
from tests.helpers.corpus import corpus
from tests.helpers.oracles import run_litert

CUBE = np.arange(60).reshape(3, 4, 5)


def opened(*names):
    return Session.open(open_project([corpus(name) for name in (*names, "tflite/inputs/grace_hopper.bmp")], None))


@pytest.fixture(scope="module")
def resnet():
    return opened("tflite/resnet8_float.tflite", "tflite/resnet8_int8.tflite")


@pytest.mark.parametrize(
    ("text", "index"),
    [("", ...), ("[..., 3]", np.s_[..., 3]), ("1, -1", np.s_[1, -1]), ("[ ::2, 1:3, ::-1 ]", np.s_[::2, 1:3, ::-1])],
)
def test_an_index_means_what_it_does_in_numpy(text, index):
    np.testing.assert_array_equal(CUBE[parse_index(text, CUBE.shape)], CUBE[index])


@pytest.mark.parametrize("text", ["3", "0, 0, 0, 0", "::0", "7:9", "x", "1.5", "0,,1", "..., ..."])
def test_an_index_that_selects_nothing_is_refused(text):
    with pytest.raises(RuyiError):
        parse_index(text, CUBE.shape)


def test_an_edited_input_gives_what_litert_makes_of_it_and_a_later_edit_stacks(resnet):
    before, model = run_sample(resnet, 0), resnet.candidate.model
    graph, (source,) = model.graph, model.graph.inputs
    values = edited(before.shown[source], np.s_[:, :16, :, 0], "store", -128)
    assert (values[:, :16, :, 0] == -128).all() and (values[:, 16:] == before.shown[source].raw[:, 16:]).all()
    after = run_sample(resnet, 0, {source: values}, before.run)
    for tensor, expected in run_litert(model.path.read_bytes(), [values]).items():
        np.testing.assert_array_equal(after.shown.arrays[tensor], expected)
    middle = layers_of(graph).layers[3].outputs[0]
    both = with_edit(graph, after.edits, middle, before.shown.arrays[middle])
    assert set(both) == {source, middle} and set(with_edit(graph, both, source, values)) == {source}


def test_real_values_round_and_clip_to_codes_and_impossible_ones_are_refused(resnet):
    blob = run_sample(resnet, 0).shown[layers_of(resnet.candidate.model.graph).layers[2].outputs[0]]
    assert (edited(blob, np.s_[:,], "set", 1e9) == 127).all()
    error = blob.tensor.to_real(edited(blob, np.s_[:,], "multiply", 0.3)) - 0.3 * blob.real
    assert np.abs(error).max() <= 0.501 * blob.tensor.quantization.scales[0]
    for operation, number in (("set", np.nan), ("store", 128), ("store", 0.5)):
        with pytest.raises(RuyiError):
            edited(blob, np.s_[:,], operation, number)


def test_saturation_trips_at_the_first_layer_beyond_the_share(resnet):
    before, graph = run_sample(resnet, 0), resnet.candidate.model.graph
    layer = layers_of(graph).layers[2]
    stop = [Breakpoint(None, "saturation", high=0.2)]
    assert first_hit(before.run, stop) is None
    values = edited(before.shown[layer.outputs[0]], np.s_[:, :8], "store", 127)
    hit = first_hit(run_sample(resnet, 0, {layer.outputs[0]: values}).run, stop)
    assert hit.layer == layer.index and hit.value == pytest.approx(0.25, abs=0.01)


def test_a_caffe_blob_is_indexed_saved_and_loaded_channels_first(tmp_path):
    blob = run_sample(opened("caffe/lenet_mnist/lenet_mnist.prototxt"), 0).shown["conv1"]
    assert blob.shape == (1, 20, 24, 24)
    changed = blob.tensor.to_source(edited(blob, parse_index("0, 7", blob.shape), "set", 99))
    assert set(np.argwhere(changed == 99)[:, 1]) == {7}
    for name in ("blob.npy", "blob.csv"):
        write_values(blob, tmp_path / name)
        np.testing.assert_array_equal(read_values(tmp_path / name, blob), blob.array)
    assert np.load(tmp_path / "blob.npy").shape == blob.shape
    for name, data in (("cut.npy", (tmp_path / "blob.npy").read_bytes()[:200]), ("a.csv", b"x,y"), ("a.bin", b"1")):
        (tmp_path / name).write_bytes(data)
        with pytest.raises(RuyiError, match=name):
            read_values(tmp_path / name, blob)
