"""What newer converters write: narrow and blockwise weights, composites, signatures and open sizes."""

import flatbuffers
import numpy as np
import pytest

import ruyi
from ruyi.engine.formats.tflite import parse_tflite, serialize_tflite
from ruyi.engine.formats.tflite.schema import write_options
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.mapper.rewriter import Rewriter
from ruyi.engine.support.errors import RuyiError
from tests.helpers import commands
from tests.helpers.litert_files import File, affine, blockwise, open_sized, two_signatures
from tests.helpers.oracles import assert_matches, random_inputs, run_litert

LIMITS = {"INT2": (-2, 2), "INT4": (-8, 8), "UINT4": (0, 16), "INT8": (-127, 128)}


def noise(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).normal(0, 0.5, shape).astype(np.float32)


def assert_as_litert(data, *runs, kernels="reference"):
    """Also as Ruyi writes it again."""
    model = parse_tflite(data)
    interpreter, expected = Interpreter(model, "litert"), run_litert(data, *runs, kernels=kernels)
    trace = [interpreter.run(*inputs) for inputs in runs][-1]
    again = run_litert(serialize_tflite(model), *runs, kernels=kernels)
    for index in model.graph.outputs:
        assert np.ptp(expected[index].astype(float)) > 0
        assert_matches(trace.arrays[index], expected[index])
        np.testing.assert_array_equal(again[index], expected[index])


def narrow_weights(file, kind, form):
    random = np.random.default_rng(0)
    integers, scales = random.integers(*LIMITS[kind], (8, 64)), random.uniform(0.1, 1, (8, 3)).astype(np.float16)
    if form == "rows":
        quantization = affine(scales[:, 0], 8 * (kind == "UINT4"))
    elif form == "size":
        quantization = blockwise(scales=file.constant(scales[:, :2].copy()), zeroPoints=-1, blockSize=32)
    elif form == "shape":
        quantization = blockwise(scales=file.constant(scales), zeroPoints=-1, blockShape=[1, 24])
    else:
        zero_points = file.constant(random.integers(0, 2, (4, 3), np.int32))
        scales = file.constant(scales[:4].astype(np.float32))
        quantization = blockwise(scales=scales, zeroPoints=zero_points, blockShape=[2, 24])
    return file.constant(integers.astype(np.int8), kind, quantization=quantization)


def narrow_model(use, kind, form, **options):
    file = File().begin()
    weights, bias = narrow_weights(file, kind, form), file.constant(noise(8))
    if use == "table":
        file.op("EMBEDDING_LOOKUP", [file.input((2,), "INT32"), weights], [file.tensor((2, 64))])
        return file.finish(), [np.int32([5, 1])]
    source, result, given = file.input((3, 64)), file.tensor((3, 8)), noise(3, 64) + 0.3
    if use == "dequantized":
        weights = file.op("DEQUANTIZE", [weights], [file.tensor((8, 64))])
    if use == "integer":
        file.graph.inputs, given, bias = [], (given * 40).astype(np.int8), -1
        source = file.input((3, 64), "INT8", quantization=affine(0.013, 3))
        result = file.tensor((3, 8), "INT8", quantization=affine(0.05 * LIMITS[kind][1], -5))
    options |= {"asymmetricQuantizeInputs": use == "asymmetric", "fusedActivationFunction": int(use == "integer")}
    file.op("FULLY_CONNECTED", [source, weights, bias], [result], "FullyConnectedOptions", **options)
    return file.finish(), [given]


USES = ("hybrid", "asymmetric", "integer", "dequantized", "table")
NARROW = [(use, kind, form) for use in USES for kind in LIMITS for form in ("shape", "zero points")]
NARROW += [(use, kind, "rows") for use in USES for kind in ("INT2", "INT4")] + [("dequantized", "UINT4", "rows")]
NARROW += [("hybrid", "INT4", "size"), ("table", "INT4", "size"), ("table", "INT2", "size")]


@pytest.mark.parametrize(("use", "kind", "form"), NARROW)
def test_narrow_and_blockwise_weights(use, kind, form):
    assert_as_litert(*narrow_model(use, kind, form), kernels="optimized" if form == "size" else "reference")


def test_blockwise_weights_keep_their_size_and_their_scales():
    data, inputs = narrow_model("hybrid", "INT2", "zero points")
    model = parse_tflite(data)
    weights = model.graph.tensors[model.graph.nodes[0].inputs[1]]
    assert model.is_quantized and (weights.type_name, weights.nbytes) == ("int2", 128)
    graph = Rewriter(model)
    graph.emit(model.graph.nodes[0])
    pruned = graph.finish()
    assert len(pruned.graph.tensors) == len(model.graph.tensors) - 2
    (expected,), (result,) = (run_litert(one, inputs).values() for one in (data, serialize_tflite(pruned)))
    np.testing.assert_array_equal(result, expected)


def test_weights_that_cannot_be_read_rightly_are_refused():
    with pytest.raises(RuyiError, match="quant_spec"):
        Interpreter(parse_tflite(narrow_model("hybrid", "INT2", "rows", quantSpec=[1, 2, 3])[0]))
    file = File().begin()
    misfit = blockwise(scales=file.constant(noise(5)), zeroPoints=-1, blockSize=32)
    file.constant(np.zeros((8, 64), np.int8), "INT4", quantization=misfit)
    with pytest.raises(RuyiError, match="do not fit its blocks"):
        parse_tflite(file.finish())


def bidirectional(op, time_major, merges, auxiliary, hybrid):
    file, units = File().begin(), 4
    # With a larger batch, LiteRT's merging batch-major LSTM reads beyond its state.
    batch = 1 if op == "LSTM" and merges and not time_major else 2
    leading, seeds = (5, batch) if time_major else (batch, 5), iter(range(100))

    def weights(*shape):
        values = noise(*shape, seed=next(seeds))
        if hybrid and len(shape) == 2:
            return file.constant(np.rint(values * 50).astype(np.int8), quantization=affine(0.02))
        return file.constant(values)

    def direction(gates):
        own = [weights(units, depth) for depth in (3, units) for _ in range(gates)]
        biases = [weights(units) for _ in range(gates)]
        return [*own, -1, -1, -1, *biases, -1, -1] if gates == 4 else [*own, *biases, state()]

    def state():
        return file.tensor((batch, units), isVariable=True)

    gates = 4 if op == "LSTM" else 1
    inputs = [
        file.input((*leading, 3)),
        *direction(gates),
        *direction(gates),
        *(state() for _ in range(gates // 4 * 4)),
    ]
    inputs.append(file.input((*leading, 3)) if auxiliary else -1)
    inputs += [weights(units, 3) if auxiliary == "weighted" else -1 for _ in range(2 * gates)]
    outputs = [file.tensor((*leading, 2 * units))] if merges else [file.tensor((*leading, units)) for _ in range(2)]
    options = {"timeMajor": time_major, "mergeOutputs": merges, "fusedActivationFunction": 4}
    file.op(f"BIDIRECTIONAL_SEQUENCE_{op}", inputs, outputs, f"BidirectionalSequence{op}Options", **options)
    return file.finish()


FORMS = [(False, "", False), (True, "", False), (True, "weighted", False), (False, "alone", False)]
SEQUENCES = [(op, time_major, *form) for op in ("RNN", "LSTM") for time_major in (True, False) for form in FORMS]
SEQUENCES += [("LSTM", time_major, True, "", True) for time_major in (True, False)]  # LiteRT's hybrid RNN crashes.


@pytest.mark.parametrize(("op", "time_major", "merges", "auxiliary", "hybrid"), SEQUENCES)
def test_bidirectional_sequences_carry_their_state(op, time_major, merges, auxiliary, hybrid):
    data = bidirectional(op, time_major, merges, auxiliary, hybrid)
    assert_as_litert(data, *(random_inputs(parse_tflite(data), seed) for seed in range(2)))


def composites(path):
    """Two layers share a decomposition."""
    file, shape = File().begin(), (1, 16)
    options = {"name": "test.dense", "decompositionSubgraphIndex": 1, "compositeAttributes": [0, 0, 1, 0, 0, 36, 1]}
    values = file.input(shape)
    for _ in range(2):
        values = file.op("STABLEHLO_COMPOSITE", [values], [file.tensor(shape)], "StableHLOCompositeOptions", **options)
    file.begin("dense")
    given = [file.input(shape), file.constant(noise(16, 16) / 2), -1]
    file.op(
        "TANH", [file.op("FULLY_CONNECTED", given, [file.tensor(shape)], "FullyConnectedOptions")], [file.tensor(shape)]
    )
    path.write_bytes(file.finish())
    return path


def test_a_composite_runs_and_is_quantized_through_its_decomposition(tmp_path):
    path = composites(tmp_path / "net.tflite")
    assert_as_litert(path.read_bytes(), [noise(1, 16)])
    assert parse_tflite(serialize_tflite(ruyi.load(path))).graph.nodes[0].attrs == ruyi.load(path).graph.nodes[0].attrs
    mapped = ruyi.quantize(path, noise(24, 16), output=tmp_path / "int8.tflite")
    assert [node.op for node in mapped.graph.nodes] == ["FULLY_CONNECTED", "TANH"] * 2 and len(mapped.graphs) == 1
    layers = ruyi.compare(path, mapped.path, noise(24, 16), candidate_runner="litert").layers
    assert len(layers) >= 2 and min(layer.sqnr_db for layer in layers) > 25


@pytest.mark.parametrize("runner", ["ruyi", "litert"])
def test_any_signature_runs(tmp_path, runner):
    litert = pytest.importorskip("ai_edge_litert.interpreter")
    path = two_signatures(tmp_path / "net.tflite")
    assert ruyi.load(path).signatures == ["encode", "decode"]
    for key, width in (("encode", 6), ("decode", 4)):
        np.save(tmp_path / "x.npy", given := noise(1, width))
        expected = litert.Interpreter(str(path)).get_signature_runner(key)(x0=given)["y0"]
        arguments = ("--signature", key, "--runner", runner, "--dump", tmp_path / key)
        assert commands.ruyi("run", path, "-i", tmp_path / "x.npy", *arguments).status == 0
        dumped = [np.load(file) for file in (tmp_path / key).glob("*.npy")]
        assert any(array.shape == expected.shape and np.allclose(array, expected, atol=1e-5) for array in dumped)


def test_a_signature_is_named_in_the_project_and_mapped(tmp_path):
    path = two_signatures(tmp_path / "net.tflite")
    assert "encode, decode" in commands.ruyi("info", path).out
    assert "Choose one of encode, decode" in commands.ruyi("info", path, "--signature", "other").err
    (tmp_path / "ruyi.toml").write_text('[models]\nreference = "net.tflite"\nsignature = "decode"\n', "utf-8")
    assert commands.ruyi("info", tmp_path, "--json").json["inputs"][0]["shape"] == [1, 4]
    ruyi.quantize(path, noise(24, 4), signature="decode", output=tmp_path / "int8.tflite")
    assert ruyi.load(tmp_path / "int8.tflite", signature="decode").inputs[0].dtype == np.int8
    assert ruyi.compare(path, tmp_path / "int8.tflite", noise(24, 4), signature="decode").layers[-1].sqnr_db > 25


def test_a_loaded_model_is_not_judged_under_another_signature(tmp_path):
    path = two_signatures(tmp_path / "net.tflite")
    first, second = ruyi.load(path), ruyi.load(path, signature="decode")
    assert ruyi.compare(second, second, noise(24, 4), signature="decode").samples == 24
    with pytest.raises(RuyiError, match="not loaded with the signature 'decode'"):
        ruyi.compare(first, first, noise(24, 6), signature="decode")


def test_open_sizes_are_shown_set_and_taken_from_the_samples(tmp_path):
    path, folder = open_sized(tmp_path / "net.tflite"), tmp_path / "samples"
    assert commands.ruyi("info", path, "--json").json["inputs"][0]["dimensions"] == ["?", "?", "?", 2]
    assert ruyi.load(path, input_shapes={"main_0": [1, 9, 7, 2]}).outputs[0].shape == (1, 7, 5, 4)
    for shape, words in (([1, 9, 7, 3], "cannot be"), ([1, 2, 2, 2], "does not run at")):
        with pytest.raises(RuyiError, match=words):
            ruyi.load(path, input_shapes={"main_0": shape})
    folder.mkdir()
    for size in range(5, 9):
        np.save(folder / f"{size}.npy", noise(1, size, 6, 2))
    result = ruyi.compare(path, path, folder, candidate_runner="litert")
    assert result.to_dict()["samples"] == 4 and result.layers[-1].sqnr_db > 100
    mapped = ruyi.quantize(path, noise(16, 8, 8, 2), output=tmp_path / "int8.tflite")
    assert mapped.inputs[0].shape == (1, 8, 8, 2)
    assert ruyi.compare(path, mapped.path, folder).layers[-1].sqnr_db > 25


@pytest.mark.parametrize(
    ("wanted", "stored", "marks"),
    [((1, 8, 3), (1, 1, 3), (-1, -1, 3)), ((8, 3), (1, 3), (-1, 3)), ((8, 3), (1, 1), (-1, -1))],
)
def test_sizes_that_the_converter_lost_track_of_are_worked_out(wanted, stored, marks):
    """As it writes Keras's UpSampling2D, a reshape to rows, and a dense layer on tokens, where the batch is open."""
    file = File().begin()
    given, other = file.input((1, 2, 4, 3), shapeSignature=[-1, 2, 4, 3]), file.constant(noise(*wanted))
    parts = [file.constant(np.array(part, np.int32)) for part in (wanted[:1], wanted[1:])]
    sizes = file.op("CONCATENATION", parts, [file.tensor((len(wanted),), "INT32")], "ConcatenationOptions")
    rows = file.op("RESHAPE", [given, sizes], [file.tensor(stored, shapeSignature=marks)])
    joined = file.tensor(stored, shapeSignature=marks)
    file.op("CONCATENATION", [rows, other], [joined], "ConcatenationOptions", axis=-1)
    assert parse_tflite(file.finish()).outputs[0].shape == (*wanted[:-1], 6)
    assert_as_litert(file.finish(), [noise(1, 2, 4, 3)])


def test_the_batch_that_a_dilated_convolution_makes_is_worked_out():
    file = File().begin()
    given = file.input((1, 4, 4, 2), shapeSignature=[-1, 4, 4, 2])
    blocks = [file.constant(np.array(values, np.int32)) for values in ([2, 2], [[0, 0], [0, 0]])]
    batch = file.op("SPACE_TO_BATCH_ND", [given, *blocks], [file.tensor((1, 2, 2, 2), shapeSignature=[-1, 2, 2, 2])])
    file.op("BATCH_TO_SPACE_ND", [batch, *blocks], [file.tensor((1, 4, 4, 2), shapeSignature=[-1, 4, 4, 2])])
    assert_as_litert(file.finish(), [noise(1, 4, 4, 2)])


def test_sizes_in_a_loop_may_change_with_each_turn():
    """As Keras's recurrent layers fill in their sequence: the rows so far, the new one, and the rest."""
    file = File().begin()

    def integers(*values):
        return file.constant(np.array(values, np.int32))

    def carried(make):
        return [make((1,), "INT32"), make((3, 2))]

    given = [integers(0), file.input((3, 2))]
    file.op("WHILE", given, carried(file.tensor), "WhileOptions", condSubgraphIndex=1, bodySubgraphIndex=2)
    file.graph.outputs = file.graph.outputs[1:]
    turn, _ = carried(file.begin("cond").input)
    file.op("LESS", [turn, integers(3)], [file.tensor((1,), "BOOL")])
    turn, rows = carried(file.begin("body").input)
    after = file.op("ADD", [turn, integers(1)], [file.tensor((1,), "INT32")], "AddOptions")
    size, start = (
        file.op("CONCATENATION", parts, [file.tensor((2,), "INT32")], "ConcatenationOptions")
        for parts in ([turn, integers(-1)], [after, integers(0)])
    )
    done, rest = (
        file.op("SLICE", [rows, *span], [file.tensor((1, 1), shapeSignature=[-1, -1])])
        for span in ([integers(0, 0), size], [start, integers(-1, -1)])
    )
    row = file.constant(noise(1, 2))
    file.graph.outputs = [
        after,
        file.op("CONCATENATION", [done, row, rest], [file.tensor((3, 2))], "ConcatenationOptions"),
    ]
    model, rows = parse_tflite(file.finish()), noise(3, 2)
    expected = run_litert(file.finish(), [rows], kernels="xnnpack")[output := model.graph.outputs[0]]
    np.testing.assert_array_equal(Interpreter(model).run(rows).arrays[output], expected)


@pytest.mark.parametrize(("op", "name"), [("STABLEHLO_COMPOSITE", "name"), ("SQUEEZE", "squeeze_dims")])
def test_a_number_is_not_written_where_the_file_holds_an_offset(op, name):
    with pytest.raises(ValueError, match=f"its {name} cannot be 700"):
        write_options(flatbuffers.Builder(), op, {name: 700})
