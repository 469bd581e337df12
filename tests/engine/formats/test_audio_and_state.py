"""Sound as samples, and state that carries from one sample to the next."""

import pickle
import wave

import numpy as np
import pytest
import soundfile

from ruyi.engine.formats.inputs import FeedOptions, open_samples
from ruyi.engine.formats.load import load_model
from ruyi.engine.graph import GraphBuilder, Model
from ruyi.engine.mapper.calibrate import calibrate
from ruyi.engine.project import Project
from ruyi.engine.runners import InterpreterRunner
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import RuyiError
from tests.engine.formats.test_inputs import taking
from tests.helpers.corpus import corpus

TONE = np.sin(np.arange(1000) * 2 * np.pi / 50).astype(np.float32) / 2


def accumulator(names=("x", "state", "gain")):
    """total = state + x * gain."""
    builder = GraphBuilder()
    inputs = {name: builder.input(name, (1,) if name == "gain" else (1, 4)) for name in names}
    product, total = builder.tensor("product", (1, 4)), builder.tensor("state_out", (1, 4))
    builder.node("MUL", [inputs["x"], inputs["gain"]], [product])
    builder.node("ADD", [product, inputs["state"]], [total])
    return Model((builder.build([total]),), "onnx")


def first_outputs(model, samples, order=None):
    runner = InterpreterRunner(model)
    return np.array([runner.run(samples.read(i)).outputs[0].values.ravel() for i in order or range(len(samples))])


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "FLOAT"])
def test_a_wav_is_cut_into_frames_a_hop_apart(tmp_path, subtype):
    soundfile.write(tmp_path / "声.wav", np.column_stack([TONE + 0.1, TONE - 0.1]), 16000, subtype)
    model = taking((1, 400))
    samples = open_samples(tmp_path / "声.wav", [model], feed=FeedOptions(hop=130))
    assert (len(samples), samples.read(2).sound.seconds(2)) == (5, (260 / 16000, 660 / 16000))
    np.testing.assert_allclose(samples.read(2).inputs(model)[0][0], TONE[260:660], atol=0.01)


@pytest.mark.parametrize(("shape", "taken"), [((1, 1000), "a.wav"), ((1, 49, 10, 1), "a.npy")])
def test_of_clips_and_their_features_the_model_gets_what_it_can_take(tmp_path, shape, taken):
    soundfile.write(tmp_path / "a.wav", TONE, 16000), np.save(tmp_path / "a.npy", np.ones((1, 49, 10, 1), np.float32))
    assert [sample.name for sample in open_samples(tmp_path, [taking(shape)]).samples] == [taken]


def test_another_rate_is_doubted_or_resampled(tmp_path):
    soundfile.write(tmp_path / "a.wav", TONE, 32000, "FLOAT")
    model = taking((1, 500))
    assert "32000 samples a second" in open_samples(tmp_path / "a.wav", [model]).problems[-1].message
    samples = open_samples(tmp_path / "a.wav", [model], feed=FeedOptions(sample_rate=16000))
    np.testing.assert_allclose(samples.read(0).inputs(model)[0][0], TONE[::2], atol=1e-5)


def test_sound_is_refused_by_a_model_of_unknown_features(tmp_path):
    soundfile.write(tmp_path / "a.wav", TONE, 16000)
    with pytest.raises(RuyiError, match="not a waveform"):
        open_samples(tmp_path / "a.wav", [taking((1, 49, 10, 1))])


def test_state_is_carried_within_each_file_in_whatever_order_samples_are_run(tmp_path):
    steps = np.random.default_rng(0).integers(-9, 9, (2, 100, 4)).astype(np.float32)
    np.save(tmp_path / "a.npy", steps[0])
    np.save(tmp_path / "b.npy", steps[1])
    models = [accumulator(), accumulator(("gain", "state", "x"))]
    samples = open_samples(tmp_path, models, feed=FeedOptions(fixed={"gain": (2,)}))
    expected, order = 2 * steps.cumsum(axis=1).reshape(200, 4), [150, 99, 3, 100, 199, 0, 70]
    for model in models:
        np.testing.assert_array_equal(first_outputs(model, samples, order), expected[order])
    copied = pickle.loads(pickle.dumps(samples.subset(order)))
    np.testing.assert_array_equal(first_outputs(models[0], copied), expected[order])
    assert calibrate(models[0], samples).distributions[models[0].graph.outputs[0]].high == expected.max()
    apart = open_samples(tmp_path, models, feed=FeedOptions(fixed={"gain": (2,)}, sequence=False))
    np.testing.assert_array_equal(first_outputs(models[0], apart, [7]), 2 * steps[0, 7:8])


@pytest.mark.parametrize(
    ("feed", "message"),
    [
        (FeedOptions(fixed={"gian": (1,)}), "no input 'gian'.*x, state, gain"),
        (FeedOptions(fixed={"state": (1, 2)}), "2 values"),
        (FeedOptions(state={"gain": "state_out"}), "cannot feed 'gain'"),
    ],
)
def test_wrong_wiring_is_refused_by_name(tmp_path, feed, message):
    np.save(tmp_path / "a.npy", np.zeros((2, 4)))
    with pytest.raises(RuyiError, match=message):
        open_samples(tmp_path / "a.npy", [accumulator()], feed=feed)


@pytest.mark.parametrize("name", ["silero_fixed.onnx", "silero_vad.onnx"])
def test_silero_streams_as_it_does_in_onnxruntime(name):
    onnxruntime = pytest.importorskip("onnxruntime")
    path, voice = corpus(f"modern/{name}"), corpus("modern/inputs/synthetic_voice.wav")
    with wave.open(str(voice)) as file:
        audio = np.pad(np.frombuffer(file.readframes(512 * 30), np.int16) / np.float32(32768), (64, 0))
    session, state, expected = onnxruntime.InferenceSession(path), np.zeros((2, 1, 128), np.float32), []
    for start in range(0, 512 * 30, 512):
        chance, state = session.run(
            None, {"input": audio[None, start:][:, :576], "state": state, "sr": np.array(16000)}
        )
        expected.append(chance[0])
    ours = Session.open(Project(reference=path, samples=(voice,)))
    np.testing.assert_allclose(first_outputs(ours.reference.model, ours.samples, range(30)), expected, atol=1e-4)


def test_a_fixed_rate_chooses_the_sound_and_the_frames_of_silero():
    voice, feed = corpus("modern/inputs/synthetic_voice.wav"), FeedOptions(fixed={"sr": (8000,)})
    session = Session.open(Project(reference=corpus("modern/silero_vad.onnx"), samples=(voice,), feed=feed))
    sound = session.samples.read(0).sound
    assert (sound.rate, sound.length, sound.hop, len(sound.waveform)) == (8000, 288, 256, 16000)
    silence, speech = first_outputs(session.reference.model, session.samples, [8, 20]).ravel()
    assert silence < 0.5 < speech


def test_a_wake_word_model_keeps_its_variables_as_in_litert():
    litert = pytest.importorskip("ai_edge_litert.interpreter")
    path = corpus("tflite/okay_nabu_streaming_int8.tflite")
    model = load_model(path)
    samples, runner = open_samples(corpus("tflite/inputs/yes_1000ms.wav"), [model]), InterpreterRunner(model, "litert")
    kernels = litert.OpResolverType.BUILTIN_REF
    oracle = litert.Interpreter(
        str(path), experimental_op_resolver_type=kernels, experimental_preserve_all_tensors=True
    )
    oracle.allocate_tensors()
    for index in range(len(samples)):
        oracle.set_tensor(model.graph.inputs[0], samples.read(index).inputs(model)[0])
        oracle.invoke()
    widest = next(node for node in model.graph.nodes if node.op == "FULLY_CONNECTED").inputs[0]
    np.testing.assert_array_equal(runner.run(samples.read(len(samples) - 1))[widest].raw, oracle.get_tensor(widest))


@pytest.mark.parametrize(("word", "index"), [("silence", 0), ("yes", 2), ("no", 3)])
def test_micro_speech_hears_its_words(word, index):
    model = load_model(corpus("tflite/micro_speech_quantized.tflite"))
    samples = open_samples(corpus(f"tflite/inputs/{word}_1000ms.wav"), [model])
    assert first_outputs(model, samples).argmax(axis=1).tolist() == [index]
