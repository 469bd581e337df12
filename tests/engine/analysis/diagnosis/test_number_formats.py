"""Dumps that are saved in another number format than the model's. LiteRT stands in for the board."""

from itertools import pairwise

import numpy as np
import pytest

from ruyi.engine.analysis.pairing.pairing import pair_graphs
from ruyi.engine.analysis.pairing.parameters import weighted_layers
from ruyi.engine.formats.load import load_model
from tests.helpers import faults
from tests.helpers.commands import ruyi
from tests.helpers.corpus import corpus
from tests.helpers.onnx_models import node, run_onnxruntime, write_model
from tests.helpers.oracles import run_litert
from tests.helpers.subjects import SIGNS, corpus_subjects, signs_subject

EXACT = {
    "uint8": lambda codes: codes.view(np.uint8) ^ 0x80,
    "floats": lambda codes: codes.astype(np.float32),
    "uint8 as floats": lambda codes: codes.astype(np.float32) + 128,
}


@pytest.fixture(scope="module", params=["signs", "resnet8"])
def subject(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    return signs_subject(folder) if request.param == "signs" else corpus_subjects(corpus(), folder)[request.param]


def board_run(subject, real=None, model=None):
    model = model or load_model(subject.sound_path)
    codes = model.inputs[0].from_real(subject.real_input if real is None else real)
    arrays = run_litert(subject.saved(model).read_bytes(), [codes]) | {model.graph.inputs[0]: codes}
    return {index: array for index, array in arrays.items() if array.dtype == np.int8}


def saved(subject, arrays, convert=np.asarray, folder=None):
    (folder := folder or subject.path("")).mkdir(parents=True)
    for index, array in arrays.items():
        np.save(folder / f"tensor_{index}.npy", convert(array))
    return folder


def as_float_tensors(subject, arrays):
    places = pair_graphs(subject.float.graph, load_model(subject.sound_path).graph).reference_of
    return {places[index]: array for index, array in arrays.items() if index in places}


def bare(subject, **changes):
    return saved(subject, as_float_tensors(subject, board_run(subject, **changes)))


def with_a_wrong_kernel(subject):
    layer = subject.layer(0.5, load_model(subject.sound_path), op="CONV_2D")
    changed = {layer.node.inputs[1]: {"data": np.roll(layer.weights.data, 1, axis=-1)}}
    return layer, faults.with_tensors(load_model(subject.sound_path), changed)


@pytest.mark.parametrize("form", EXACT)
@pytest.mark.parametrize("board", ["sound", "sound, without its input", "swapped", "wrong kernel"])
def test_an_exact_format_gives_the_clean_dumps_result_and_a_note(subject, form, board):
    real = subject.real_input[..., ::-1] if board == "swapped" else None
    arrays = board_run(subject, real, with_a_wrong_kernel(subject)[1] if board == "wrong kernel" else None)
    if "without" in board:
        del arrays[subject.quantized.graph.inputs[0]]
    clean, other = (subject.arguments(subject.sound_path, saved(subject, arrays, to)) for to in (np.array, EXACT[form]))
    expected, found = (ruyi("compare", *arguments, "--json").json for arguments in (clean, other))
    assert (found["verdict"], found["layers"]) == (expected["verdict"], expected["layers"])
    assert ["fits the model only" in one["message"] for one in found["problems"]] == [True]
    assert expected["problems"] == []
    assert faults.alarms(*other) == (alarms := faults.alarms(*clean)) and bool(alarms) != board.startswith("sound")


def same_but_for_a_note(subject, clean, other):
    arguments = [subject.arguments(subject.sound_path, saved(subject, arrays)) for arrays in (clean, other)]
    expected, found = (ruyi("compare", *one, "--json").json for one in arguments)
    assert (found["verdict"], found["layers"]) == (expected["verdict"], expected["layers"])
    assert len(found["problems"]) == 1 and faults.alarms(*arguments[1]) == []


@pytest.mark.parametrize("form", EXACT)
@pytest.mark.parametrize("real", ["the ends", "the first half"])
def test_real_values_may_stand_among_another_format(subject, form, real):
    graph, arrays = subject.quantized.graph, board_run(subject)
    order = sorted(arrays, key=lambda index: graph.producers.get(index, -1))
    kept = {*graph.inputs, *graph.outputs} if real == "the ends" else order[: len(order) // 2]
    other = {at: graph.tensors[at].to_real(one) if at in kept else EXACT[form](one) for at, one in arrays.items()}
    same_but_for_a_note(subject, arrays, other)


def test_integers_less_their_zero_points_are_read(subject):
    tensors, arrays = subject.quantized.graph.tensors, board_run(subject)
    centred = {at: codes.astype(np.int16) - tensors[at].quantization.zero_point for at, codes in arrays.items()}
    same_but_for_a_note(subject, arrays, centred)


@pytest.mark.parametrize("form", EXACT)
def test_the_format_is_found_where_every_layer_is_wrong(subject, form):
    model = load_model(subject.sound_path)
    weights = {layer.node.inputs[1]: {"data": -layer.weights.data} for layer in weighted_layers(model.graph)}
    arrays = board_run(subject, model=faults.with_tensors(model, weights))
    clean, other = (subject.arguments(subject.sound_path, saved(subject, arrays, to)) for to in (np.array, EXACT[form]))
    assert faults.alarms(*other) == faults.alarms(*clean) != []


def test_a_confident_softmax_is_read_as_the_other_layers_are(tmp_path):
    resnet = corpus_subjects(corpus(), tmp_path)["resnet8"]
    arrays = board_run(resnet)
    (output,) = resnet.quantized.graph.outputs
    arrays[output] = np.where(arrays[output] > 0, 127, -128).astype(np.int8)  # These clip to themselves as floats.
    same_but_for_a_note(resnet, arrays, {at: EXACT["floats"](codes) for at, codes in arrays.items()})


def test_two_inner_layers_show_the_format(subject):
    graph, arrays = subject.quantized.graph, board_run(subject)
    kept = {*graph.inputs, *graph.outputs, *(subject.layer(share).node.outputs[0] for share in (0.1, 0.3))}
    same_but_for_a_note(subject, {at: arrays[at] for at in kept}, {at: EXACT["uint8"](arrays[at]) for at in kept})


@pytest.mark.parametrize("form", ["own", "outputs alone", *EXACT])
def test_an_output_that_is_saved_with_the_other_sign_is_no_all_clear(subject, form):
    outputs, arrays = subject.quantized.graph.outputs, board_run(subject)
    arrays = {at: arrays[at] for at in outputs} if form == "outputs alone" else arrays
    files = {at: EXACT.get(form, np.array)(codes) for at, codes in arrays.items()}
    codes = arrays[outputs[0]]
    other = EXACT["uint8"](codes).view(np.int8) if "uint8" in form else codes.view(np.uint8)
    files[outputs[0]] = other.astype(np.float32) if "floats" in form else other
    arguments = subject.arguments(subject.sound_path, saved(subject, files))
    assert "is right only if it is read as int8" in ruyi("compare", *arguments, "--json").json["verdict"]["summary"]
    assert faults.alarms(*arguments) == [("zero-point", subject.quantized.outputs[0].name)]


def test_a_dump_that_is_all_saved_as_unsigned_bytes_is_right(subject):
    dump = saved(subject, board_run(subject), lambda codes: codes.view(np.uint8))
    assert faults.findings(*subject.arguments(subject.sound_path, dump)) == []


@pytest.mark.parametrize(
    ("cause", "spoil"),
    [("not-dequantized", lambda real: np.rint(real / 0.05) + 9), ("zero-point", lambda real: real + 9 * 0.05)],
)
def test_a_misread_output_of_a_qdq_model_is_no_wrong_kernel(tmp_path, cause, spoil):
    x = np.random.default_rng(0).normal(size=(4, 64)).astype(np.float32)
    nodes = [node("QuantizeLinear", "x,s,z", "q"), node("DequantizeLinear", "q,s,z", "y")]
    constants = {"s": np.array(0.05, np.float32), "z": np.array(9, np.int8)}
    model = write_model(tmp_path / "net.onnx", nodes, {"x": [4, 64]}, constants)
    (dump := tmp_path / "dump").mkdir()
    np.savez(dump / "run.npz", x=x, y=spoil(run_onnxruntime(model, {"x": x})["y"]).astype(np.float32))
    assert [found for found, _ in faults.alarms(model, dump / "run.npz")] == [cause]


def test_a_constant_offset_in_a_float_models_output_is_a_zero_point(tmp_path):
    random = np.random.default_rng(0)
    x, w = (random.normal(size=shape).astype(np.float32) for shape in ((20, 64), (64, 64)))
    model = write_model(tmp_path / "net.onnx", [node("MatMul", "x,w", "y")], {"x": [20, 64]}, {"w": w})
    np.savez(tmp_path / "run.npz", x=x, y=x @ w + 12)
    (found,) = faults.findings(model, tmp_path / "run.npz")
    assert found["cause"] == "zero-point" and "off by +12 throughout" in found["evidence"]["summary"]


def test_an_input_that_really_had_its_sign_flipped_is_found_in_a_flipped_dump(subject):
    tensor = subject.quantized.inputs[0]
    sent = EXACT["uint8"](tensor.from_real(subject.real_input)).view(np.int8)
    dump = saved(subject, board_run(subject, tensor.to_real(sent)), EXACT["uint8"])
    assert faults.alarms(*subject.arguments(subject.sound_path, dump)) == [("zero-point", tensor.name)]


@pytest.mark.parametrize(("form", "cause"), [("uint8", "zero-point"), ("floats", "not-dequantized")])
def test_an_output_alone_in_another_format_is_the_applications_mistake(subject, form, cause):
    arrays, output = board_run(subject), subject.quantized.graph.outputs[0]
    dump = saved(subject, arrays | {output: EXACT[form](arrays[output])})
    result = ruyi("diagnose", *subject.arguments(subject.sound_path, dump), "--no-effects", "--json").json
    assert result["verdict"]["status"] == "broken" and [one["cause"] for one in result["findings"]] == [cause]


def test_bare_integers_of_a_sound_board_are_not_blamed(subject):
    arguments = subject.arguments(subject.float_path, bare(subject))
    assert faults.alarms(*arguments) == []
    result = ruyi("compare", *arguments, "--json").json
    assert result["verdict"]["status"] == "inconclusive" and min(row["cosine"] for row in result["layers"]) > 0.95


def test_the_sample_of_bare_integers_is_found_among_others(tmp_path):
    signs = signs_subject(tmp_path)
    result = ruyi("diagnose", *signs.arguments(signs.float_path, bare(signs), SIGNS / "test"), "--json").json
    assert any(f"held against {signs.image.name}" in one["message"] for one in result["problems"])


def test_fitted_scales_give_no_all_clear_where_the_models_own_do(tmp_path):
    signs = signs_subject(tmp_path)
    samples = signs.samples(SIGNS / "test")
    for index in range(len(samples)):
        stimulus = samples.read(index)
        arrays = board_run(signs, stimulus.inputs(signs.float)[0])
        real = {at: signs.quantized.graph.tensors[at].to_real(codes) for at, codes in arrays.items()}
        for name, values in (("bare", arrays), ("real", real)):
            saved(signs, as_float_tensors(signs, values), folder=tmp_path / name / stimulus.path.stem)

    def verdict(name):
        return ruyi("compare", *signs.arguments(signs.float_path, tmp_path / name, SIGNS / "test"), "--json").json

    assert verdict("real")["verdict"]["status"] == "sound"
    assert verdict("bare")["verdict"]["summary"].startswith("Inconclusive: the dump's scales were fitted")


@pytest.mark.parametrize(
    ("cause", "spoil"),
    [
        ("channel-order", lambda x: x[..., ::-1]),
        ("layout", lambda x: x.transpose(0, 3, 1, 2).reshape(x.shape)),
        ("layout", lambda x: x[:, ::-1]),
    ],
)
def test_a_wrong_input_shows_in_bare_integers(subject, cause, spoil):
    dump = bare(subject, real=spoil(subject.real_input))
    assert faults.alarms(*subject.arguments(subject.float_path, dump)) == [(cause, subject.float.inputs[0].name)]


def test_a_wrong_kernel_shows_in_bare_integers(subject):
    layer, model = with_a_wrong_kernel(subject)
    (place,) = as_float_tensors(subject, {layer.node.outputs[0]: None})
    alarms = faults.alarms(*subject.arguments(subject.float_path, bare(subject, model=model)))
    assert alarms == [("target-kernel", subject.float.graph.tensors[place].name)]


def test_a_wrong_scale_of_a_bare_input_is_a_doubt_about_the_first_layer(subject):
    arguments = subject.arguments(subject.float_path, bare(subject, real=subject.real_input / 2))
    first = faults.findings(*arguments)[0]
    assert "wrong mean or scale there" in first["explanation"] and "lacks the input" not in first["explanation"]
    assert "has another mean or scale" in ruyi("compare", *arguments).out


@pytest.mark.parametrize("command", ["compare", "diagnose"])
def test_bare_integers_with_no_sample_ask_for_one(subject, command):
    result = ruyi(command, subject.float_path, bare(subject))
    assert result.status == 2 and "no scales" in result.err and "--input" in result.err


def test_raw_bytes_for_a_float_model_ask_for_their_type(subject):
    (dump := subject.path("")).mkdir()
    for index, codes in as_float_tensors(subject, board_run(subject)).items():
        codes.tofile(dump / f"t{index}.bin")
    result = ruyi("diagnose", *subject.arguments(subject.float_path, dump))
    assert result.status == 2 and "one byte for each value" in result.err and "_uint8" in result.err
    for path in list(dump.iterdir()):
        path.rename(path.with_stem(f"{path.stem}_int8"))
    assert faults.alarms(*subject.arguments(subject.float_path, dump)) == []


@pytest.mark.parametrize("place", ["candidate", "board"])
def test_a_model_that_needs_a_plugin_has_its_dump_read_so_too(tmp_path, place):
    signs = signs_subject(tmp_path)
    model, arrays = load_model(signs.sound_path), board_run(signs)
    last = len(model.graph.nodes) - 1
    (source,), (result,) = model.graph.nodes[last].inputs[:1], model.graph.nodes[last].outputs
    copy = faults.with_node(model, last, op="Copy", inputs=(source,), attrs={}, custom_options=b"")
    like = model.graph.tensors[source]
    copy = faults.with_tensors(copy, {result: {"shape": like.shape, "quantization": like.quantization}})
    dump = saved(signs, arrays | {result: arrays[source]}, EXACT["uint8"])
    (tmp_path / "copy.py").write_text("def compute(x):\n    return x\n", "utf-8")
    models = f'[models]\nreference = "{signs.saved(copy).name}"\n{place} = "{dump.name}"\n'
    (tmp_path / "ruyi.toml").write_text(f'version = 1\n{models}[plugins]\nCopy = "copy.py"\n', "utf-8")
    found = ruyi("diagnose", tmp_path, "--trust", "--json").json
    assert [one for one in found["findings"] if one["severity"] != "note"] == []
    assert any("top bit" in one["message"] for one in found["problems"])


def test_a_float_model_that_computes_whole_numbers_is_read_as_it_is(tmp_path):
    random, names = np.random.default_rng(0), "xabcy"
    weights = {"w": random.integers(-2, 3, (8, 8)).astype(np.float32)}
    nodes = [node("MatMul", f"{source},w", result) for source, result in pairwise(names)]
    model = write_model(tmp_path / "net.onnx", nodes, {"x": [20, 8]}, weights)
    (dump := tmp_path / "dump").mkdir()
    x = random.integers(-3, 4, (20, 8)).astype(np.float32)
    for power, name in enumerate(names):
        np.save(dump / f"{name}.npy", x @ np.linalg.matrix_power(weights["w"], power))
    assert np.array_equal(np.load(dump / "y.npy"), run_onnxruntime(model, {"x": x})["y"])
    assert faults.findings(model, dump) == [] and ruyi("compare", model, dump, "--json").json["problems"] == []
