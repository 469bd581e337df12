"""One encoder layer as older exporters spell it, and onnxruntime's quantizations of it."""

import numpy as np
import pytest

from tests.helpers.onnx_models import node, quantized_by_onnxruntime, write_model

TOKENS, WIDTH, HEADS = 10, 16, 2
OUTLIER = 5
"""The channel that is large in the first token."""
SHIFTED_MOMENTS = (
    "ReduceMean x", "Sub x,_", "ReduceMean _", "Mul _,_", "Mul step2,step2", "ReduceMean _", "Sub _,step4",
    "Add _,epsilon", "Sqrt _", "Div step2,_",
)  # fmt: skip
"""Keras's LayerNorm, whose third step is zero but for rounding."""


def layer_norm(x, out):
    return [
        node("ReduceMean", x, f"{out}.mean", axes=[-1]),
        node("Sub", f"{x},{out}.mean", f"{out}.centred"),
        node("Pow", f"{out}.centred,two", f"{out}.square"),
        node("ReduceMean", f"{out}.square", f"{out}.variance", axes=[-1]),
        node("Add", f"{out}.variance,epsilon", f"{out}.safe"),
        node("Sqrt", f"{out}.safe", f"{out}.deviation"),
        node("Div", f"{out}.centred,{out}.deviation", f"{out}.unit"),
        node("Mul", f"{out}.unit,gain", f"{out}.scaled"),
        node("Add", f"{out}.scaled,offset", out),
    ]


def gelu(x, out):
    return [
        node("Div", f"{x},root2", f"{out}.scaled"),
        node("Erf", f"{out}.scaled", f"{out}.erf"),
        node("Add", f"{out}.erf,one", f"{out}.gate"),
        node("Mul", f"{x},{out}.gate", f"{out}.twice"),
        node("Mul", f"{out}.twice,half", out),
    ]


def constants():
    numbers = {"one": 1, "two": 2, "half": 0.5, "root2": 2**0.5, "epsilon": 1e-5, "depth": 8**0.5, "hidden": -1e4}
    random = np.random.default_rng(0)
    found = {name: np.float32(value) for name, value in numbers.items()}
    found |= {name: random.uniform(0.5, 1.5, WIDTH).astype(np.float32) for name in ("gain", "offset")}
    for name in ("q", "k", "v", "o", "up", "down"):
        found[f"{name}.weights"] = random.normal(0, WIDTH**-0.5, (WIDTH, WIDTH)).astype(np.float32)
        found[f"{name}.bias"] = random.normal(0, 0.1, WIDTH).astype(np.float32)
    shapes = {"split": [1, TOKENS, HEADS, -1], "joined": [1, TOKENS, WIDTH], "keys": [1, 1, 1, TOKENS]}
    return found | {name: np.array(shape) for name, shape in shapes.items()}


def linear(x, out):
    return [node("MatMul", f"{x},{out}.weights", f"{out}.product"), node("Add", f"{out}.product,{out}.bias", out)]


def encoder(path):
    nodes = [node("Sub", "one,attention_mask", "padding"), node("Mul", "padding,hidden", "penalty")]
    nodes += [node("Reshape", "penalty,keys", "mask"), *layer_norm("x", "norm")]
    for name, order in (("q", [0, 2, 1, 3]), ("k", [0, 2, 3, 1]), ("v", [0, 2, 1, 3])):
        nodes += [*linear("norm", name), node("Reshape", f"{name},split", f"{name}.split")]
        nodes += [node("Transpose", f"{name}.split", f"{name}.heads", perm=order)]
    nodes += [node("MatMul", "q.heads,k.heads", "scores"), node("Div", "scores,depth", "scaled")]
    nodes += [node("Add", "mask,scaled", "masked"), node("Softmax", "masked", "weights")]
    nodes += [node("MatMul", "weights,v.heads", "context"), node("Transpose", "context", "back", perm=[0, 2, 1, 3])]
    nodes += [node("Reshape", "back,joined", "heads"), *linear("heads", "o"), node("Add", "o,x", "residual")]
    nodes += [
        *linear("residual", "up"),
        *gelu("up", "gelu"),
        *linear("gelu", "down"),
        node("Add", "down,residual", "y"),
    ]
    return write_model(path, nodes, {"x": [1, TOKENS, WIDTH], "attention_mask": [1, TOKENS]}, constants())


def sentences(count=4, padded=3):
    x = np.random.default_rng(1).normal(size=(count, 1, TOKENS, WIDTH)).astype(np.float32)
    x[:, :, 0, OUTLIER] = 12
    mask = np.ones((count, 1, TOKENS), np.float32)
    mask[..., TOKENS - padded :] = 0
    return {"x": x, "attention_mask": mask}


def dynamic(source, path):
    pytest.importorskip("onnxruntime.quantization").quantize_dynamic(source, path)
    return path


def static(source, path, inputs=("x", "attention_mask")):
    """In QDQ form, of every op."""
    samples = {name: sentences()[name] for name in inputs}
    feeds = (dict(zip(samples, arrays, strict=True)) for arrays in zip(*samples.values(), strict=True))
    return quantized_by_onnxruntime(source, path, feeds)
