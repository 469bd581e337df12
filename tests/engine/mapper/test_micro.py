import itertools

import numpy as np
import pytest

from ruyi.engine.formats.tflite import read_tflite, serialize_tflite
from ruyi.engine.graph import GraphBuilder, Node
from ruyi.engine.mapper.micro import check_micro, resolver_code
from ruyi.engine.support.errors import RuyiError
from tests.helpers.corpus import CORPUS, corpus
from tests.helpers.micro import WINDOW, Q, as_model, compile_and_run, one_op, residual, scratch_models, weights
from tests.helpers.micro_draws import BENDS, bent_model, kinds, those_that_run
from tests.helpers.weighted_models import fully_connected_model

IMAGE = (1, 6, 6, 5)


def errors(model):
    return [problem for problem in check_micro(model) if problem.severity == "error"]


def typed(dtype, shape=(1, 4), quantization=None):
    return lambda builder: builder.input(f"typed{len(builder.tensors)}", shape, dtype, quantization)


def dense(bias_scale):
    inputs = [IMAGE, weights((9, 180)), weights((9,), np.int32, scale=bias_scale)]
    return one_op("FULLY_CONNECTED", inputs, (1, 9), np.int8)


REFUSED = {
    "does not exist": one_op("GELU", [(1, 4)], (1, 4)),
    "is hybrid": one_op("CONV_2D", [IMAGE, weights((5, 1, 1, 5))], IMAGE, **WINDOW),
    "has int16 weights": one_op("CONV_2D", [IMAGE, weights((5, 1, 1, 5), np.int16)], IMAGE, np.int16, **WINDOW),
    "no int8 kernel": one_op("EXP", [(1, 4)], (1, 4), np.int8),
    "computes its axis order": one_op("TRANSPOSE", [(4, 4), typed(np.int32, (2,))], (4, 4)),
    "not int64": one_op("ARG_MAX", [typed(np.float32), np.int32([1])], (1,), np.int64, output_type="INT64"),
    "not int16": one_op("QUANTIZE", [typed(np.uint8, quantization=Q)], (1, 4), np.int16),
    "more than 10": one_op("CONCATENATION", [(1, 2)] * 11, (1, 22), axis=1),
    "zero point -128": one_op("SOFTMAX", [(1, 4)], (1, 4), np.int8, beta=1.0),
    "bias scale": dense(0.0125),
}


def test_small_models_are_refused_exactly_where_tflite_micro_refuses_them(tmp_path):
    models = REFUSED | {"dense": dense(0.0025), "residual": residual(), "IF": scratch_models()["IF"]}
    paths = {name: tmp_path / f"{number}.tflite" for number, name in enumerate(models)}
    for name, model in models.items():
        paths[name].write_bytes(serialize_tflite(model))
        assert [name in problem.message for problem in errors(model)] == [True] * (name in REFUSED)
    assert those_that_run(paths.values()) == {paths[name] for name in models.keys() - REFUSED.keys()}
    assert [errors(REFUSED[name])[0].cause for name in ("is hybrid", "zero point -128", "bias scale")] == [
        "unsupported-op", "invalid-quantization", "bias-scale",
    ]  # fmt: skip


def test_corpus_models_are_refused_exactly_where_tflite_micro_refuses_them():
    corpus("tflite")
    # The Python build has no Ethos-U driver, and the largest models take seconds each.
    paths = [p for p in sorted(CORPUS.glob("tflite/*.tflite")) if "vela" not in p.name and p.stat().st_size < 800_000]
    assert {path for path in paths if not errors(read_tflite(path))} == those_that_run(paths)


def test_bent_one_op_models_are_refused_where_tflite_micro_refuses_them(tmp_path):
    refused, sure = set(), set()
    for seed, ((op, dtype), bend) in enumerate(list(itertools.product(kinds(), BENDS))[::5]):
        if drawn := bent_model(op, dtype, bend, seed):
            (path := tmp_path / f"{op} {dtype} {bend}.tflite").write_bytes(serialize_tflite(drawn[0]))
            np.savez(f"{path}.npz", *drawn[1])
            refused |= {path} if errors(read_tflite(path)) else set()
            # Without scales, or with int64 read as int32, it may run and give nonsense.
            sure |= set() if bend in {"unquantized", "int64"} else {path}
    paths = set(tmp_path.glob("*.tflite"))
    running = those_that_run(paths, arena_size=2**21)
    assert (paths - running - refused, running & refused & sure) == (set(), set())
    assert len(running) > 100 and len(refused) > 30


def test_the_shared_one_op_models_are_refused_exactly_where_tflite_micro_refuses_them():
    if not (paths := sorted((CORPUS.parent / "cases" / "formats" / "micro").glob("*.tflite"))):
        pytest.skip("the cases are not beside the corpus")
    assert {path for path in paths if not errors(read_tflite(path))} == those_that_run(paths)


def test_a_dense_layer_with_a_scale_for_each_channel_warns_of_old_runtimes():
    (problem,) = check_micro(fully_connected_model(0, "int8"))
    assert (problem.severity, "May 2024" in problem.message) == ("warning", True)
    assert check_micro(fully_connected_model(0, "int8-per-tensor")) == []


def test_every_obstacle_is_listed_at_once():
    messages = [problem.message for problem in errors(read_tflite(corpus("tflite/blazeface_full_sparse_fp16.tflite")))]
    assert {message.split()[0] for message in messages} == {"DENSIFY", "DEQUANTIZE"}
    uint8 = errors(read_tflite(corpus("tflite/mobilenet_v1_025_224_uint8.tflite")))
    assert "no uint8 kernel" in uint8[0].message and "Hybrid models" in uint8[0].message


# The shape of the real resolver, which holds as many ops as its parameter says.
RESOLVER_HEADER = """
#include <cstdio>
enum TfLiteStatus { kTfLiteOk, kTfLiteError };
struct TFLMRegistration {};
#define TF_LITE_ENSURE_STATUS(call) if ((call) != kTfLiteOk) return kTfLiteError
namespace tflite {
template <unsigned Count> struct MicroMutableOpResolver {
  unsigned left = Count;
  TfLiteStatus Add(const char* name) { std::puts(name); return left-- ? kTfLiteOk : kTfLiteError; }
  TfLiteStatus AddAbs() { return Add("ABS"); }
  TfLiteStatus AddCustom(const char* name, const TFLMRegistration*) { return Add(name); }
};
}
"""


def test_the_resolver_code_compiles_whatever_a_custom_op_is_called(tmp_path):
    builder, name = GraphBuilder(), 'My "op"\\ */ é'
    x, y, z = builder.input("x", (4,)), builder.tensor("y", (4,)), builder.tensor("z", (4,))
    builder.node("ABS", [x], [y])
    builder.nodes.append(Node(name, (y,), (z,), custom_options=b""))
    (header := tmp_path / "tensorflow/lite/micro/micro_mutable_op_resolver.h").parent.mkdir(parents=True)
    header.write_text(RESOLVER_HEADER, encoding="utf-8")
    (main := tmp_path / "main.cc").write_text(
        resolver_code(as_model(builder.build([z])), "my-net")
        + "TFLMRegistration* Register_MY_OP() { return nullptr; }\n"
        "int main() { MyNetOpResolver resolver; return RegisterMyNetOps(resolver) + resolver.left; }\n",
        encoding="utf-8",
    )
    assert compile_and_run(tmp_path, main).decode().splitlines() == ["ABS", name]


def test_the_resolver_code_covers_subgraphs_and_refuses_a_missing_builtin():
    code = resolver_code(scratch_models()["WHILE"], "loop")
    assert "OpResolver<5>" in code and "AddLess()" in code and "AddWhile()" in code
    with pytest.raises(RuyiError, match="TFLite Micro has no GELU"):
        resolver_code(REFUSED["does not exist"], "net")
