"""Against onnxruntime: its own ops, the forms that run as ONNX ops, narrow types, and shapes that depend on values."""

import ml_dtypes
import numpy as np
import pytest
from onnx import TensorProto, helper

import ruyi
from ruyi.engine.formats.onnx import read_onnx
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.support.errors import RuyiError
from tests.engine.formats.onnx.test_onnx_nodes import Fed, case, check, fed, floats, ints, noise
from tests.helpers.graphs import ops_of
from tests.helpers.onnx_models import node, run_onnxruntime, write_model
from tests.helpers.oracles import assert_matches

RANDOM = np.random.default_rng(1)
TOKENS = fed(2, 5, 16)
MASK = Fed(np.int32([[1, 1, 1, 0, 0], [1] * 5]))
ANGLES = noise(12, 8)


def unsigned(*shape):
    return RANDOM.integers(0, 256, shape, np.uint8)


def scales(*shape):
    return np.asarray(RANDOM.uniform(0.002, 0.01, shape), np.float32)


def own(op, *inputs, **attrs):
    return case(op, *inputs, domain="com.microsoft", **attrs)


def blockwise(bits, *zero_points):
    weights = unsigned(6, 3, 2 * bits)
    return own("MatMulNBits", fed(2, 40), weights, scales(18), *zero_points, K=40, N=6, bits=bits, block_size=16)


def grouped_query(count, past, **attrs):
    caches = [fed(1, 2, past, 16), fed(1, 2, past, 16)] if past else [None, None]
    lengths = [Fed(np.int32([past + count - 1])), np.array(past + count, np.int32)]
    inputs = [fed(1, count, 64), fed(1, count, 32), fed(1, count, 32), *caches, *lengths]
    tables = [np.cos(ANGLES), np.sin(ANGLES)] if attrs.get("do_rotary") else []
    return own("GroupQueryAttention", *inputs, *tables, outputs=3, num_heads=4, kv_num_heads=2, **attrs)


CASES = [
    own("FusedConv", fed(1, 3, 5, 5), noise(4, 3, 3, 3), noise(4), activation="Relu"),
    own(
        "FusedConv",
        fed(1, 3, 5, 5),
        noise(4, 3, 1, 1),
        None,
        fed(1, 4, 5, 5),
        activation="Clip",
        activation_params=[0.0, 0.5],
    ),
    own("FusedGemm", fed(2, 3), noise(3, 4), noise(4), activation="LeakyRelu", activation_alpha=0.2),
    own("FusedMatMul", fed(2, 3, 4, 5), fed(2, 3, 6, 5), transB=1, alpha=0.25),
    own("FusedMatMul", fed(4, 2, 3, 5), fed(2, 3, 4, 6), transA=1, transBatchA=1),
    own("BiasGelu", TOKENS, noise(16)),
    own("FastGelu", TOKENS, noise(16)),
    own("SkipLayerNormalization", TOKENS, fed(2, 5, 16), noise(16), noise(16), noise(16)),
    own("SkipSimplifiedLayerNormalization", TOKENS, fed(2, 5, 16), noise(16)),
    case("SimplifiedLayerNormalization", TOKENS, noise(16)),
    own(
        "EmbedLayerNormalization",
        MASK,
        MASK,
        noise(3, 8),
        noise(9, 8),
        noise(2, 8),
        noise(8),
        noise(8),
        MASK,
        outputs=2,
    ),
    own(
        "QEmbedLayerNormalization",
        *(MASK, MASK, unsigned(3, 8), unsigned(9, 8), unsigned(2, 8), unsigned(8), unsigned(8), MASK),
        *(scales() for _ in range(5)),
        *(unsigned() for _ in range(5)),
        outputs=2,
    ),
    *(
        own("GatherBlockQuantized", codes, Fed(ints(3, -1, 0)), scales(5, 3), *zero_points, block_size=16, **attrs)
        for codes, zero_points, attrs in (
            (RANDOM.integers(-8, 8, (5, 40), np.int8).astype(ml_dtypes.int4), [], {}),
            ((unsigned(5, 40) % 16).astype(ml_dtypes.uint4), [], {}),
            ((unsigned(5, 40) % 16).astype(ml_dtypes.uint4), [(unsigned(5, 3) % 16).astype(ml_dtypes.uint4)], {}),
            (unsigned(5, 24), [], {"bits": 4}),
            (unsigned(5, 24), [unsigned(5, 2)], {"bits": 4}),
            (unsigned(5, 48), [unsigned(5, 3)], {"bits": 8}),
        )
    ),
    own("DynamicQuantizeMatMul", TOKENS, unsigned(16, 4), scales(4), unsigned(4), noise(4)),
    own(
        "MatMulIntegerToFloat",
        Fed(unsigned(2, 5, 16)),
        unsigned(16, 4),
        Fed(scales()),
        scales(4),
        Fed(unsigned()),
        unsigned(4),
        noise(4),
    ),
    own(
        "DynamicQuantizeLSTM",
        TOKENS,
        unsigned(2, 16, 12),
        unsigned(2, 3, 12),
        noise(2, 24),
        *[None] * 4,
        scales(2, 12),
        np.full((2, 12), 128, np.uint8),
        scales(2),
        np.uint8([120, 130]),
        outputs=3,
        hidden_size=3,
        direction="bidirectional",
    ),
    blockwise(4),
    blockwise(4, unsigned(12)),
    blockwise(8, unsigned(18)),
    own("Attention", TOKENS, noise(16, 48) / 4, noise(48), MASK, num_heads=2),
    own("Attention", TOKENS, noise(16, 48) / 4, noise(48), Fed(np.int32([2, 4])), num_heads=4, unidirectional=1),
    own(
        "Attention",
        TOKENS,
        noise(16, 48) / 4,
        noise(48),
        None,
        fed(2, 2, 2, 3, 8),
        num_heads=2,
        unidirectional=1,
        outputs=2,
    ),
    own(
        "QAttention",
        Fed(unsigned(2, 5, 16)),
        unsigned(16, 48),
        noise(48),
        scales(),
        scales(),
        MASK,
        np.uint8(128),
        np.uint8(120),
        num_heads=2,
    ),
    own("MultiHeadAttention", fed(2, 3, 16), TOKENS, fed(2, 5, 8), noise(40), MASK, fed(1, 2, 3, 5), num_heads=2),
    grouped_query(4, 0, do_rotary=1, local_window_size=2),
    grouped_query(1, 5, do_rotary=1, rotary_interleaved=1),
    own("RotaryEmbedding", fed(2, 5, 32), ints(3), np.cos(ANGLES), np.sin(ANGLES)),
    case(
        "Conv", fed(1, 4, 5, 6, 7), noise(6, 2, 2, 3, 2), noise(6), group=2, strides=[1, 2, 2], pads=[1, 0, 1, 0, 1, 1]
    ),
    case("Conv", fed(2, 3, 6, 7), fed(4, 3, 2, 3), auto_pad="SAME_LOWER", strides=[2, 1]),
    case(
        "ConvTranspose",
        fed(1, 4, 3, 3, 4),
        noise(4, 3, 2, 3, 2),
        group=2,
        strides=[2, 2, 1],
        pads=[1, 0, 0, 0, 1, 1],
        output_padding=[1, 0, 0],
    ),
    case(
        "MaxPool",
        fed(2, 3, 7, 8),
        kernel_shape=[2, 3],
        dilations=[2, 2],
        pads=[1] * 4,
        strides=[2, 2],
        ceil_mode=1,
        outputs=2,
    ),
    case(
        "AveragePool",
        fed(1, 2, 5, 6, 7),
        kernel_shape=[2, 3, 3],
        pads=[1] * 6,
        strides=[2] * 3,
        ceil_mode=1,
        count_include_pad=1,
        opset=19,
    ),
    case("AveragePool", fed(1, 2, 6, 7), kernel_shape=[2, 3], pads=[1] * 4, dilations=[2, 1], opset=19),
    case("LpPool", fed(1, 2, 6, 7), kernel_shape=[2, 3], pads=[1] * 4, p=3),
    case(
        "RoiAlign",
        fed(2, 3, 8, 9),
        Fed(floats([-2, 1, 6, 7.5], [3, 3, 12, 4])),
        ints(1, 0),
        output_height=2,
        output_width=3,
    ),
    case(
        "RoiAlign", fed(2, 3, 8, 9), Fed(floats([2, 1, 2.2, 7.5])), ints(1), output_height=2, sampling_ratio=2, opset=11
    ),
    *(
        case(
            "GridSample",
            fed(2, 3, 5, 6),
            fed(2, 4, 7, 2),
            mode=mode,
            padding_mode=padding,
            align_corners=corners,
            opset=20,
        )
        for mode in ("linear", "nearest")
        for padding in ("zeros", "border", "reflection")
        for corners in (0, 1)
    ),
]


@pytest.mark.parametrize(("op", "inputs", "opset", "outputs", "attrs"), CASES)
def test_node(tmp_path, op, inputs, opset, outputs, attrs):
    check(tmp_path, op, inputs, opset, outputs, attrs)


def assert_outputs_match(path, *samples):
    """One interpreter takes them all. Returns the model."""
    model = read_onnx(path)
    interpreter = Interpreter(model)
    for feeds in samples:
        expected = run_onnxruntime(path, feeds)
        for blob in interpreter.run(*feeds.values()).outputs:
            assert blob.raw.shape == expected[blob.name].shape
            assert_matches(blob.raw, expected[blob.name], blob.name)
    return model


def test_qlinear_where(tmp_path):
    feeds = {"c": noise(4, 5) > 0, "x": unsigned(4, 5), "y": unsigned(4, 5)}
    only = node("QLinearWhere", "c,x,a,z,y,b,z,a,z", "out", domain="com.microsoft")
    constants = {"a": np.float32(0.1), "b": np.float32(0.037), "z": np.uint8(100)}
    assert_outputs_match(write_model(tmp_path / "net.onnx", [only], feeds, constants), feeds)


def test_an_attribute_that_would_be_ignored_is_refused(tmp_path):
    only = node("Attention", "x,w", "y", domain="com.microsoft", num_heads=2, do_rotary=1)
    path = write_model(tmp_path / "net.onnx", [only], {"x": [2, 5, 16]}, {"w": noise(16, 48)})
    with pytest.raises(RuyiError, match="not supported with the attribute do_rotary"):
        Interpreter(read_onnx(path))


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16, ml_dtypes.int4, ml_dtypes.uint4])
def test_a_quantizer_takes_ties_to_even_and_saturates_at_its_type(tmp_path, dtype):
    feeds = {"x": floats(0.25, 0.75, -0.25, -0.75, 1.25, 3.7, -5, 40, -1e30, 1e30, -np.inf, np.inf)}
    nodes = []
    for source in ("x", "fixed"):
        nodes += [node("Neg", source, f"{source}1"), node("QuantizeLinear", f"{source}1,scale,zero", f"{source}2")]
        nodes += [node("DequantizeLinear", f"{source}2,scale,zero", f"{source}3")]
    constants = {"scale": np.float32(0.5), "zero": np.array(3, dtype), "fixed": feeds["x"]}
    path = write_model(tmp_path / "net.onnx", nodes, feeds, constants, 21, ["x3", "fixed3"])
    limits = ml_dtypes.iinfo(dtype)
    expected = (np.clip(np.rint(-2 * feeds["x"]) + 3, limits.min, limits.max) - 3) / 2
    for blob in Interpreter(read_onnx(path)).run(feeds["x"]).outputs:
        np.testing.assert_array_equal(blob.raw, expected)


def test_a_cast_to_float16_rounds(tmp_path):
    feeds = {"x": floats(1.0001, 70000, 1e-9)}
    nodes = [node("Cast", "x", "half", to=TensorProto.FLOAT16), node("Cast", "half", "a", to=TensorProto.FLOAT)]
    model = read_onnx(write_model(tmp_path / "net.onnx", [*nodes, node("Neg", "a", "y")], feeds))
    np.testing.assert_array_equal(Interpreter(model).run(feeds["x"])["y"].raw, [-1, -np.inf, 0])


@pytest.mark.parametrize("target", ["tflite-int8", "hi3559a"])
def test_a_half_precision_model_maps_without_its_casts(tmp_path, target):
    nodes = [node("Cast", "x", "a", to=TensorProto.FLOAT16), node("Conv", "a,w", "b")]
    nodes += [node("Cast", "b", "y", to=TensorProto.FLOAT)]
    path = write_model(tmp_path / "net.onnx", nodes, {"x": [1, 3, 8, 8]}, {"w": noise(4, 3, 3, 3).astype(np.float16)})
    np.save(tmp_path / "x.npy", noise(4, 3, 8, 8))
    ops = ops_of(ruyi.quantize(path, tmp_path / "x.npy", target=target))
    assert "CONV_2D" in ops and "NARROW" not in ops


@pytest.mark.parametrize(("op", "end"), [("ReduceMax", -np.inf), ("ReduceMin", np.inf)])
def test_the_extreme_of_infinities_is_infinite(tmp_path, op, end):
    feeds = {"x": floats([end, end], [end, 1])}
    model = read_onnx(write_model(tmp_path / "net.onnx", [node(op, "x", "y", axes=[1], keepdims=0)], feeds))
    assert Interpreter(model).run(feeds["x"])["y"].raw.tolist() == [end, 1]


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn])
def test_narrow_weights_are_read_as_their_values(tmp_path, dtype):
    nodes = [node("Cast", "w", "wide", to=TensorProto.FLOAT), node("Mul", "x,wide", "y")]
    path = write_model(tmp_path / "net.onnx", nodes, {"x": [4]}, {"w": np.array([1, -2, 0.5, 3], dtype)}, 21)
    assert Interpreter(read_onnx(path)).run(np.ones(4, np.float32))["y"].raw.tolist() == [1, -2, 0.5, 3]


def test_layers_after_suppression_take_any_number_of_boxes(tmp_path):
    nodes = [
        node("NonMaxSuppression", "boxes,scores,most,overlap,lowest", "chosen"),
        node("Gather", "chosen,two", "indices", axis=1),
        node("Gather", "boxes,indices", "kept", axis=1),
        node("QuantizeLinear", "kept,scale", "integers"),
        node("DequantizeLinear", "integers,scale", "coarse"),
        node("Shape", "indices", "count"),
        node("Concat", "count,four", "shape", axis=0),
        node("Reshape", "coarse,shape", "rows", allowzero=1),
        node("MatMul", "rows,w", "y"),
        node("ReduceSum", "y", "total"),
    ]
    constants = {"most": ints(9), "overlap": floats(0.3), "lowest": floats(0.5), "two": np.int64(2), "four": ints(4)}
    constants |= {"scale": np.float32(0.01), "w": noise(4, 3)}
    samples = [{"boxes": np.abs(noise(1, 20, 4)), "scores": noise(1, 2, 20) + shift} for shift in (0, -1, -9, 1)]
    path = write_model(tmp_path / "net.onnx", nodes, samples[0], constants, outputs=["y", "total", "count"])
    model = assert_outputs_match(path, *samples)
    assert [tensor.is_open for tensor in model.outputs] == [True, False, False]


def subgraph(nodes, inputs, outputs):
    ends = ([helper.make_tensor_value_info(name, *kind) for name, kind in side.items()] for side in (inputs, outputs))
    return helper.make_graph(nodes, "body", *ends)


def loop(*nodes):
    flag, floating = (TensorProto.BOOL, []), (TensorProto.FLOAT, None)
    inputs = {"turn": (TensorProto.INT64, []), "going": flag, "state": floating}
    body = subgraph(list(nodes), inputs, {"again": flag, "next": floating, "size": floating})
    return node("Loop", ",yes,x", "last,sizes", body=body)


def test_a_loop_with_a_branch_and_a_growing_state(tmp_path):
    then, otherwise = (
        subgraph([node(op, "state,x", op)], {}, {op: (TensorProto.FLOAT, None)}) for op in ("Add", "Mul")
    )
    body = [
        node("Less", "turn,one", "first"),
        node("If", "first", "changed", then_branch=then, else_branch=otherwise),
        node("Concat", "changed,x", "next", axis=0),
        node("ReduceL1", "next", "size", keepdims=0),
        node("Less", "size,limit", "again"),
    ]
    constants = {"yes": np.array(True), "one": np.int64(1), "limit": np.float32(30)}
    nodes = [loop(*body), node("Relu", "last", "y")]
    samples = [{"x": floats([1, -1.5, value])} for value in (1, 9, 2)]
    assert_outputs_match(
        write_model(tmp_path / "net.onnx", nodes, samples[0], constants, outputs=["y", "sizes"]), *samples
    )


def test_a_loop_that_never_ends_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr("ruyi.engine.formats.onnx.deferred.MAX_SUBGRAPH_RUNS", 50)
    body = [node("Identity", "going", "again"), node("Neg", "state", "next"), node("Abs", "state", "size")]
    model = read_onnx(write_model(tmp_path / "net.onnx", [loop(*body)], {"x": [2]}, {"yes": np.array(True)}))
    with pytest.raises(RuyiError, match="has not ended after running subgraphs 50 times"):
        Interpreter(model).run(floats(1, 2))


def test_an_unknown_op_inside_a_loop_is_named_before_any_run(tmp_path):
    body = [node("Identity", "going", "again"), node("Bernoulli", "state", "next"), node("Abs", "state", "size")]
    model = read_onnx(write_model(tmp_path / "net.onnx", [loop(*body)], {"x": [2]}, {"yes": np.array(True)}))
    with pytest.raises(RuyiError, match="op Bernoulli inside it"):
        Interpreter(model)
