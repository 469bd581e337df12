"""Boards that are run, read or fed wrongly, on other models than the reported cases have."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from ruyi.engine.analysis.pairing.parameters import weighted_layers
from ruyi.engine.formats.load import load_model
from ruyi.engine.formats.tflite import write_tflite
from ruyi.engine.graph import GraphBuilder, Model, Quantization
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.support.opencv import cv2
from tests.helpers import faults
from tests.helpers.commands import ruyi
from tests.helpers.corpus import corpus
from tests.helpers.onnx_models import node, write_model
from tests.helpers.oracles import random_inputs, run_litert
from tests.helpers.subjects import signs_subject

SIGNS_SIZE = (192, 192)


@pytest.fixture(scope="module")
def signs(tmp_path_factory):
    return signs_subject(tmp_path_factory.mktemp("signs"))


def diagnosed(*arguments):
    return ruyi("diagnose", *arguments, "--no-effects", "--json").json


def only(cause, words, *arguments, sound=False):
    """The one alarm, which says these words."""
    result = diagnosed(*arguments)
    alarms = [one for one in result["findings"] if one["severity"] != "note"]
    assert [one["cause"] for one in alarms] == [cause], [one["evidence"]["summary"] for one in alarms]
    first = result["findings"][0]
    assert first == alarms[0] and words in first["evidence"]["summary"] and "--" not in first["fix"]
    assert sound or result["verdict"]["status"] != "sound"
    return first


def silent(*arguments):
    assert faults.alarms(*arguments) == []


def saved(folder, arrays, suffix=".npy"):
    folder.mkdir()
    for index, array in arrays.items():
        np.save(folder / f"t{index}.npy", array) if suffix == ".npy" else array.tofile(folder / f"t{index}.bin")
    return folder


def run_of(subject, model=None, inputs=None):
    model = model or subject.quantized
    arrays = Interpreter(model).run(*(inputs or subject.stimulus.inputs(model))).arrays
    return {index: arrays[index] for index in arrays if index not in model.graph.constants}


def board(subject, arrays, suffix=".npy"):
    return subject.arguments(subject.sound_path, saved(subject.path(""), arrays, suffix))


def test_tensors_that_litert_gives_after_the_run_are_overwritten(tmp_path):
    litert = pytest.importorskip("ai_edge_litert.interpreter")
    path = corpus("tflite/fomo_person_int8.tflite")
    model = load_model(path)
    inputs, reference = random_inputs(model), litert.OpResolverType.BUILTIN_REF
    np.save(tmp_path / "x.npy", model.inputs[0].to_real(inputs[0]))
    for name, preserved in (("reused", False), ("kept", True)):
        runtime = litert.Interpreter(
            str(path), experimental_op_resolver_type=reference, experimental_preserve_all_tensors=preserved
        )
        runtime.allocate_tensors()
        runtime.set_tensor(model.graph.inputs[0], inputs[0])
        runtime.invoke()
        saved(tmp_path / name, {index: runtime.get_tensor(index) for index in model.graph.producers})
    only("overwritten-dump", "holds bytes of", path, tmp_path / "reused", "-i", tmp_path / "x.npy", sound=True)
    only("overwritten-dump", "holds bytes of", path, tmp_path / "reused")
    silent(path, tmp_path / "kept", "-i", tmp_path / "x.npy")


@pytest.mark.parametrize("earlier", ["the same sample", "another sample"])
def test_state_that_was_not_reset(tmp_path, earlier):
    path = corpus("tflite/mnist_lstm_float.tflite")
    model, digits = load_model(path), np.random.default_rng(1).random((2, 1, 28, 28), np.float32) ** 8
    np.save(tmp_path / "x.npy", digits[0])
    interpreter = Interpreter(model)
    for name, sample in (("fresh", 0), ("other", int(earlier == "another sample")), ("stale", 0)):
        if name == "other":
            interpreter.reset()
        arrays = interpreter.run(digits[sample]).arrays
        saved(tmp_path / name, {index: arrays[index] for index in model.graph.producers})
    words = "run 2 on this sample" if earlier == "the same sample" else "fades"
    only("stale-state", words, path, tmp_path / "stale", "-i", tmp_path / "x.npy")
    silent(path, tmp_path / "fresh", "-i", tmp_path / "x.npy")


def test_an_lstm_with_exchanged_gates_is_a_wrong_kernel(tmp_path):
    path = corpus("tflite/mnist_lstm_float.tflite")
    model, digit = load_model(path), np.random.default_rng(1).random((1, 28, 28), np.float32)
    given = model.graph.nodes[0].inputs
    wrong = faults.with_node(model, 0, inputs=(given[0], given[2], given[1], *given[3:]))
    arrays = Interpreter(wrong).run(digit).arrays
    folder = saved(tmp_path / "dump", {index: arrays[index] for index in (*model.graph.inputs, *model.graph.producers)})
    only("target-kernel", "", path, folder)


@pytest.mark.parametrize(
    ("read", "cause", "words"),
    [
        (lambda q, scale, zero: q, "not-dequantized", "as if they were real"),
        (lambda q, scale, zero: q - zero, "not-dequantized", "without the scale"),
        (lambda q, scale, zero: q * scale, "zero-point", "left out"),
        (lambda q, scale, zero: (q + zero) * scale, "zero-point", "added where"),
        (lambda q, scale, zero: (q % 256 - zero) * scale, "zero-point", "read as uint8"),
        (lambda q, scale, zero: (q + 128) / 255, "zero-point", "scale 0.003922 and zero point -128"),
    ],
)
def test_outputs_that_the_application_dequantizes_wrongly(signs, read, cause, words):
    arrays, graph = run_of(signs), signs.quantized.graph
    own = {index: graph.tensors[index].quantization for index in graph.outputs}
    floats = {at: np.float32(read(arrays[at].astype(float), one.scale, one.zero_point)) for at, one in own.items()}
    arguments = board(signs, floats)
    only(cause, words, *arguments)
    assert ruyi("compare", *arguments, "--json").json["verdict"]["status"] == "broken"


def test_real_outputs_and_a_dump_that_is_all_integers_as_floats_are_right(signs):
    arrays, graph = run_of(signs), signs.quantized.graph
    silent(*board(signs, {index: graph.tensors[index].to_real(arrays[index]) for index in graph.outputs}))
    silent(*board(signs, {index: array.astype(np.float32) for index, array in arrays.items()}))


def padded(array, axis, multiple):
    """With whatever was in memory."""
    shape = [-length % multiple if at == axis else length for at, length in enumerate(array.shape)]
    return np.concatenate([array, np.random.default_rng(0).integers(-128, 128, shape).astype(array.dtype)], axis)


def in_blocks(array, block):
    return padded(array, 3, block).reshape(*array.shape[:3], -1, block).transpose(0, 3, 1, 2, 4).copy()


@pytest.mark.parametrize(
    ("pack", "suffix", "words"),
    [
        (lambda array: padded(array, 3, 32), ".bin", "padded to 32 for each pixel"),
        (lambda array: padded(array, 3, 32), ".npy", "padded to 32 for each pixel"),
        (lambda array: in_blocks(array, 16), ".bin", "blocks of 16 channels"),
        (lambda array: in_blocks(array, 16), ".npy", "blocks of 16 channels"),
        (lambda array: padded(array.transpose(0, 3, 1, 2), 3, 32), ".bin", "padded to 32"),
    ],
)
def test_padded_outputs_are_undone_and_named(signs, pack, suffix, words):
    arrays = run_of(signs)
    arguments = board(signs, {index: pack(arrays[index]) for index in signs.quantized.graph.outputs}, suffix)
    only("stride", words, *arguments)
    assert {row["max_abs_error"] for row in ruyi("compare", *arguments, "--json").json["layers"]} == {0}


def test_padding_in_an_output_of_the_right_size(signs):
    arrays, outputs = run_of(signs), signs.quantized.graph.outputs
    cut = {index: padded(arrays[index], 3, 32).reshape(-1)[: arrays[index].size] for index in outputs}
    only("stride", "start 32 apart", *board(signs, cut, ".bin"))


def test_a_channels_first_output_in_blocks_that_need_no_padding(tmp_path):
    weights = {"w": np.random.default_rng(0).normal(size=(32, 3, 1, 1)).astype(np.float32)}
    write_model(path := tmp_path / "net.onnx", [node("Conv", "x,w", "y")], {"x": (1, 3, 6, 5)}, weights)
    np.save(tmp_path / "x.npy", x := np.random.default_rng(1).normal(size=(1, 3, 6, 5)).astype(np.float32))
    (tmp_path / "dump").mkdir()
    in_blocks(Interpreter(load_model(path)).run(x)["y"].array, 16).tofile(tmp_path / "dump" / "y.bin")
    only("layout", "blocks of 16 channels", path, tmp_path / "dump", "--input", tmp_path / "x.npy")


def spoilt(change):
    def kernel(values):
        values = values.copy()
        change(values)
        return values

    return kernel


@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        (spoilt(lambda values: values[..., 7::8].fill(20)), "One channel in every 8 is wrong, from channel 7"),
        (spoilt(lambda values: values[..., -4:].fill(20)), "Only channels"),
        (spoilt(lambda values: values[:, :, -1].fill(20)), "Only the border is wrong, to a depth of 1: right"),
        (spoilt(lambda values: values[:, values.shape[1] // 2 :].fill(0)), "values are right, and the error lies"),
        (lambda values: np.minimum(values, -100), "saturates at"),
        (lambda values: np.roll(values, 1, axis=2), "columns are shifted by +1"),
        (np.zeros_like, "as if the layer had not run"),
    ],
)
def test_a_wrong_kernels_pattern_is_described(signs, kernel, words):
    layer = signs.layer(0.5, maps=True)
    folder = signs.dumped(signs.quantized, {layer.index: kernel})
    first = only("target-kernel", words, *signs.arguments(signs.sound_path, folder), sound=True)
    assert first["layer"] == layer.output.name and not {"CPU", "x86"} & set(first["fix"].split())


def with_one_scale(model):
    changes = {}
    for layer in weighted_layers(model.graph):
        for index in layer.node.inputs[1:] if layer.node.op == "CONV_2D" else ():
            own = model.graph.tensors[index].quantization
            changes[index] = {"quantization": replace(own, scales=np.full_like(own.scales, own.scale))}
    return faults.with_tensors(model, changes)


@pytest.mark.parametrize("only_outputs", [False, True])
def test_one_scale_for_all_channels(signs, only_outputs):
    arrays = run_of(signs, with_one_scale(signs.quantized))
    kept = signs.quantized.graph.outputs if only_outputs else arrays
    first = only("target-kernel", "first channel's weight scale", *board(signs, {at: arrays[at] for at in kept}))
    assert "one scale for the whole tensor" in first["fix"]


def one_op(path, op, quantization, **attrs):
    builder, dtype = GraphBuilder(), np.int8 if quantization else np.float32
    x = builder.input("x", (1, 8, 8, 4), dtype, quantization)
    y = builder.tensor("y", (1, 8, 8, 4), dtype, quantization)
    builder.node(op, [x], [y], **attrs)
    write_tflite(Model((builder.build([y]),), "tflite"), path)
    return path


POOL = {"padding": "SAME", "stride_h": 1, "stride_w": 1, "filter_height": 3, "filter_width": 3}


@pytest.mark.parametrize("quantization", [None, Quantization.of(0.06, 5)])
@pytest.mark.parametrize(
    ("own", "other", "words"),
    [
        (("HARD_SWISH", {}), ("RELU6", {}), "computes ReLU6 where"),
        (("LEAKY_RELU", {"alpha": 0.2}), ("LEAKY_RELU", {"alpha": 0.01}), "LeakyReLU (alpha 0.01)"),
        (("AVERAGE_POOL_2D", POOL), ("MAX_POOL_2D", POOL), "computes MAX_POOL_2D where"),
    ],
)
def test_the_other_op_that_a_board_computes(tmp_path, quantization, own, other, words):
    path, wrong = (
        one_op(tmp_path / f"{n}.tflite", op, quantization, **attrs) for n, (op, attrs) in enumerate((own, other))
    )
    model = load_model(path)
    x = model.inputs[0].from_real(np.random.default_rng(0).uniform(-7, 7, (1, 8, 8, 4)).astype(np.float32))
    dumps = [saved(tmp_path / file.stem, {0: x, 1: run_litert(file.read_bytes(), [x])[1]}) for file in (path, wrong)]
    only("target-kernel", words, path, dumps[1], sound=True)
    silent(path, dumps[0])


@pytest.mark.parametrize(
    ("change", "cause"),
    [(lambda real: real[..., ::-1], "channel-order"), (lambda real: real * 255, "input-scale")],
)
def test_a_wrong_input_is_found_from_the_outputs_alone(signs, change, cause):
    arrays = run_of(signs, inputs=[signs.quantized.inputs[0].from_real(change(signs.real_input))])
    only(cause, "The dump lacks the input", *board(signs, {at: arrays[at] for at in signs.quantized.graph.outputs}))


def from_frame(code, arrange):
    """Through OpenCV's converters, at the camera's own size."""

    def decode(image):
        image = image[: len(image) // 4 * 4, : image.shape[1] // 2 * 2]
        luma, chroma = np.split(cv2.cvtColor(image, cv2.COLOR_RGB2YUV_I420), [len(image)])
        return cv2.cvtColor(np.concatenate([luma, arrange(chroma.reshape(2, -1)).reshape(chroma.shape)]), code)

    return decode


def swapped_565(image):
    return cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2BGR565)[..., ::-1].copy(), cv2.COLOR_BGR5652RGB)


def sent(subject, pixels):
    size = subject.real_input.shape[2:0:-1]
    real = subject.stimulus.preprocessing.normalize(cv2.resize(pixels, size))[None]
    return subject.sent(real, real=True)[1:]


@pytest.fixture(scope="module")
def photo(signs):
    return replace(signs, folder=signs.folder / "photo", image=corpus("images/photos/astronaut.png"))


@pytest.mark.parametrize(
    ("decode", "words"),
    [
        (from_frame(cv2.COLOR_YUV2RGB_YV12, np.asarray), "U and V swapped"),
        (from_frame(cv2.COLOR_YUV2RGB_I420, np.transpose), "NV12 frame that was decoded as planar"),
        (from_frame(cv2.COLOR_YUV2RGB_NV12, np.asarray), "I420 frame that was decoded as NV12"),
        (swapped_565, "two bytes swapped"),
        (lambda image: swapped_565(cv2.resize(image, SIGNS_SIZE, interpolation=cv2.INTER_AREA)), "two bytes swapped"),
        (lambda image: np.uint8(image * (219 / 255) + 16.5), "limited-range YUV"),
        (lambda image: np.uint8(np.clip((image - 16.0) * 255 / 219 + 0.5, 0, 255)), "full-range YUV"),
        (lambda image: cv2.cvtColor(image, cv2.COLOR_RGB2YCrCb)[..., [0, 2, 1]], "never converted"),
    ],
)
def test_a_frame_that_is_decoded_as_another_format(photo, decode, words):
    only("pixel-format", words, *sent(photo, np.ascontiguousarray(decode(photo.stimulus.image))))


def test_a_frame_that_is_decoded_rightly_raises_no_alarm(photo):
    small = cv2.resize(photo.stimulus.image, SIGNS_SIZE)
    for pixels in (from_frame(cv2.COLOR_YUV2RGB_NV12, np.transpose)(small), small & np.uint8([248, 252, 248])):
        silent(*sent(photo, pixels))


def test_white_bars_and_another_filter_with_only_arrays(photo):
    size = photo.real_input.shape[2:0:-1]
    squat = cv2.resize(photo.stimulus.image, (size[0], size[1] - 40))
    grey, white = (np.pad(squat, ((20, 20), (0, 0), (0, 0)), constant_values=level) for level in (114, 255))
    soft = np.asarray(Image.fromarray(photo.stimulus.image).resize(size, Image.Resampling.BILINEAR))
    sharp = cv2.resize(photo.stimulus.image, size)
    for wanted, given, words in ((grey, white, "grey 255, where grey 114"), (sharp, soft, "antialiased")):
        arguments = photo.sound_path, "--input", photo.array(np.float32(wanted[None] / 255))
        only("resize", words, *arguments, *sent(photo, given)[-2:])
        silent(*arguments, *sent(photo, wanted)[-2:])


def test_bytes_that_are_read_as_signed(photo):
    signed = cv2.resize(photo.stimulus.image, SIGNS_SIZE, interpolation=cv2.INTER_AREA).view(np.int8)
    arguments = photo.sent(np.float32(signed[None] / 255), suffix=".npy")
    for model in (photo.float_path, photo.sound_path):
        only("zero-point", "read as signed", model, *arguments[2:])


def test_normalizing_twice(photo):
    only("input-scale", "once too often", *photo.sent(photo.real_input / 255, real=True)[1:])


def test_an_input_that_nothing_explains_is_unexplained(photo):
    real = photo.real_input
    noisy = real + np.random.default_rng(0).normal(0, 0.08, real.shape).astype(np.float32)
    half = np.where(np.arange(real.size).reshape(real.shape) < real.size // 3, real, 0)
    for values, words in ((noisy, "that Ruyi knows"), (half, "check the copy's length")):
        only("unexplained", words, *photo.sent(values, real=True)[1:])


def test_weights_with_a_little_noise_are_no_input_scale():
    from ruyi.engine.analysis.diagnosis.rules.zero_point import weight_gain

    weights, noise = np.random.default_rng(0).normal(size=(2, 16, 27)).astype(np.float32)
    assert weight_gain(weights, weights + 0.02 * noise) is None
    assert weight_gain(weights, (weights + 0.02 * noise) / 255) == pytest.approx(1 / 255, 0.01)
