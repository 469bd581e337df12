from dataclasses import replace

import numpy as np
import pytest

from ruyi.engine.formats.inputs import ImageOptions, Placement, open_samples
from ruyi.engine.formats.inputs.feed import FeedOptions
from ruyi.engine.formats.inputs.images import read_image, write_image
from ruyi.engine.formats.labels import parse_labels
from ruyi.engine.formats.load import load_model
from ruyi.engine.graph import NCHW, GraphBuilder, Model, Quantization
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.opencv import cv2
from tests.helpers.corpus import corpus


def taking(shape, dtype=np.float32, quantization=None, **fields):
    builder = GraphBuilder()
    return Model((builder.build([builder.input("x", shape, dtype, quantization, **fields)]),), "tflite")


@pytest.fixture
def picture(tmp_path):
    write_image(tmp_path / "图 1.PNG", np.full((20, 40, 3), (10, 20, 30), np.uint8))
    return tmp_path / "图 1.PNG"


def test_mean_and_scale_follow_the_channel_order(picture):
    model = taking((1, 4, 4, 3), source_axes=NCHW)
    (x,) = open_samples(picture, [model], ImageOptions("bgr", (1, 2, 3), (1, 10, 100))).read(0).inputs(model)
    assert (x.shape, x[0, :, 0, 0].tolist()) == ((1, 3, 4, 4), [29, 180, 700])


def test_one_sample_serves_inputs_of_any_size_and_a_changed_one_is_fitted_anew(picture):
    small, large = taking((1, 4, 4, 3)), taking((1, 6, 8, 3))
    stimulus = open_samples(picture, [small], ImageOptions("rgb", (0,), (1,))).read(0)
    for model in (small, large, small):
        np.testing.assert_array_equal(stimulus.inputs(model)[0], np.full(model.inputs[0].shape, (10, 20, 30)))
    assert replace(stimulus, image=2 * stimulus.image).inputs(small)[0][0, 0, 0].tolist() == [20, 40, 60]


def test_a_quantized_input_tells_the_preprocessing_of_both_models(picture):
    models = [taking((1, 4, 4, 3)), taking((1, 4, 4, 3), np.uint8, Quantization.of(1 / 128, 128))]
    stimulus = open_samples(picture, models).read(0)
    assert stimulus.inputs(models[1])[0][0, 0, 0].tolist() == [10, 20, 30]
    assert stimulus.inputs(models[0])[0][0, 0, 0, 0] == (10 - 128) / 128


def test_so_does_the_quantizer_behind_a_float_input(picture):
    builder = GraphBuilder()
    codes = builder.tensor("codes", (1, 4, 4, 3), np.uint8, Quantization.of(1.0))
    builder.node("QUANTIZE", [builder.input("x", (1, 4, 4, 3))], [codes])
    model = Model((builder.build([codes]),), "onnx")
    assert open_samples(picture, [model]).read(0).inputs(model)[0][0, 0, 0].tolist() == [10, 20, 30]


def test_tflite_metadata_decides_before_the_default(picture):
    model = load_model(corpus("tflite/mobilenet_v1_025_224_float.tflite"))
    preprocessing = open_samples(picture, [model]).preprocessing
    assert (preprocessing.mean, preprocessing.scale) == ((127.5,), (1 / 127.5,))


@pytest.mark.parametrize("resize", ["stretch", "letterbox", "crop"])
def test_a_box_goes_back_to_where_it_was_drawn(resize):
    image = np.zeros((300, 500, 3), np.uint8)
    image[100:180, 200:320] = 255
    placement = Placement.fit((500, 300), (200, 160), resize)
    rows, columns = np.nonzero(placement.apply(image)[..., 0] > 127)
    box = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])
    np.testing.assert_allclose(placement.to_image(box), [200, 100, 320, 180], atol=1.5)
    np.testing.assert_allclose(placement.to_input(placement.to_image(box)), box)


@pytest.mark.parametrize(
    "pixels", [np.full((4, 6), 90, np.uint8), np.full((4, 6, 4), 90, np.uint8), np.full((4, 6, 3), 90 * 257, np.uint16)]
)
def test_grey_alpha_and_deep_images_read_as_rgb_bytes(tmp_path, pixels):
    (tmp_path / "a.png").write_bytes(cv2.imencode(".png", pixels)[1].tobytes())
    np.testing.assert_array_equal(read_image(tmp_path / "a.png"), np.full((4, 6, 3), 90, np.uint8))


def test_npy_is_real_values_in_either_layout(tmp_path):
    planar = taking((1, 4, 5, 3), source_axes=NCHW)
    quantized = taking((1, 4, 5, 3), np.int8, Quantization.of(0.5, -3))
    values = np.arange(120, dtype=np.float64).reshape(2, 3, 4, 5) / 2
    np.save(tmp_path / "x.npy", values)
    samples = open_samples(tmp_path / "x.npy", [planar, quantized])
    assert [sample.name for sample in samples.samples] == ["x.npy[0]", "x.npy[1]"]
    np.testing.assert_array_equal(samples.read(1).inputs(planar)[0], values[1:])
    np.testing.assert_array_equal(samples.read(1).inputs(quantized)[0], values[1:].transpose(0, 2, 3, 1) * 2 - 3)


def test_a_raw_buffer_is_the_quantized_models_bytes(tmp_path):
    models = [taking((1, 4)), taking((1, 4), np.int8, Quantization.of(0.5, 1))]
    (tmp_path / "x.dat").write_bytes(bytes([1, 3, 255, 5]))
    stimulus = open_samples(tmp_path / "x.dat", models).read(0)
    assert [stimulus.inputs(model)[0].tolist() for model in models] == [[[0, 1, -1, 2]], [[1, 3, -1, 5]]]


def test_a_wrong_shape_names_the_file_and_both_shapes(tmp_path):
    np.save(tmp_path / "x.npy", np.zeros((2, 7)))
    with pytest.raises(RuyiError, match=r"x\.npy.*2x7.*1x4"):
        open_samples(tmp_path / "x.npy", [taking((1, 4))])


def test_a_folder_passes_over_stray_files_and_skips_broken_images(picture):
    for name in ("Thumbs.db", "._hidden.png", "图 10.png", "图 2.jpg"):
        (picture.parent / name).write_bytes(b"not a picture")
    samples, skipped = open_samples(picture.parent, [taking((1, 4, 4, 3))]), []
    assert [sample.name for sample in samples.samples] == ["图 1.PNG", "图 2.jpg", "图 10.png"]
    assert (len(list(samples.readable(skipped, "Reading"))), len(skipped)) == (1, 2)


@pytest.mark.parametrize("suffix", [".npy", ".npz"])
@pytest.mark.parametrize("cut", [0, 2])
def test_a_folder_skips_an_array_that_is_cut_off(tmp_path, suffix, cut):
    paths = [tmp_path / f"{number}{suffix}" for number in range(4)]
    for number, path in enumerate(paths):
        (np.save if suffix == ".npy" else np.savez)(path, np.full((1, 4), number, np.float32))
    paths[cut].write_bytes(paths[cut].read_bytes()[:-9])
    model, skipped = taking((1, 4)), []
    read = [one.inputs(model)[0][0, 0] for one in open_samples(tmp_path, [model]).readable(skipped, "Reading")]
    assert read == [number for number in range(4) if number != cut]
    assert [(problem.path, "cut off" in problem.message) for problem in skipped] == [(paths[cut], True)]
    with pytest.raises(RuyiError, match="cut off"):
        open_samples(tmp_path, [model], feed=FeedOptions(sequence=True))
    paths[3].write_bytes(b"")
    with pytest.raises(RuyiError, match="cut off"):
        open_samples(tmp_path, [model])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_list_reads_as_windows_saves_it(picture, encoding):
    listing = picture.parent / "list.txt"
    listing.write_bytes(f"# 图片\r\n\r\n.\\{picture.name} \r\n{picture.name} 7\r\n".encode(encoding))
    assert [sample.path.resolve() for sample in open_samples(listing, [taking((1, 4, 4, 3))]).samples] == [picture] * 2


def test_missing_list_entries_are_reported_together(tmp_path):
    (tmp_path / "list.txt").write_text("a.png\n\nb.png\n", encoding="utf-8")
    with pytest.raises(RuyiError) as caught:
        open_samples(tmp_path / "list.txt", [taking((1, 4, 4, 3))])
    assert [problem.line for problem in caught.value.problems] == [1, 3]


def test_labels_take_index_prefixes_but_not_numbers_in_names():
    assert parse_labels("0  cat\n\n2: dog\n") == ("cat", "1", "dog")
    assert parse_labels("30 km/h\n50 km/h\n") == ("30 km/h", "50 km/h")
