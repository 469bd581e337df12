"""Small float networks that tests can vary."""

import numpy as np

from ruyi.engine.formats.tflite import write_tflite
from ruyi.engine.graph import GraphBuilder, Model


def two_branch_net(seed=0, *, prefix="", fused=True, padded=False, swapped=False, size=12):
    """stem -> (left, right) -> ADD -> head. The options are the ways in which converters differ."""
    random = np.random.default_rng(seed)
    shapes = {"stem": (8, 3, 3, 3), "left": (8, 1, 1, 8), "right": (8, 1, 1, 8), "head": (6, 1, 1, 8)}
    weights = {name: random.normal(0, 0.3, shape).astype(np.float32) for name, shape in shapes.items()}
    builder = GraphBuilder()

    def convolve(name, source, relu=False, padding="SAME"):
        filters = builder.constant(f"{prefix}{name}/w", weights[name])
        bias = builder.constant(f"{prefix}{name}/b", np.full(len(weights[name]), 0.1, np.float32))
        shape = (1, size, size, len(weights[name]))
        result = builder.tensor(prefix + name + ("/linear" if relu and not fused else ""), shape)
        activation = "RELU" if relu and fused else "NONE"
        attrs = {"padding": padding, "stride_h": 1, "stride_w": 1, "fused_activation_function": activation}
        builder.node("CONV_2D", [source, filters, bias], [result], **attrs)
        if relu and not fused:
            linear, result = result, builder.tensor(prefix + name, shape)
            builder.node("RELU", [linear], [result])
        return result

    image = builder.input(f"{prefix}image", (1, size, size, 3))
    if padded:
        margins = builder.constant("margins", np.array([[0, 0], [1, 1], [1, 1], [0, 0]], np.int32))
        bare, image = image, builder.tensor(f"{prefix}padded", (1, size + 2, size + 2, 3))
        builder.node("PAD", [bare, margins], [image])
    stem = convolve("stem", image, relu=True, padding="VALID" if padded else "SAME")
    branches = [convolve(name, stem) for name in (("right", "left") if swapped else ("left", "right"))]
    total = builder.tensor(f"{prefix}sum", (1, size, size, 8))
    builder.node("ADD", branches, [total])
    return Model((builder.build([convolve("head", total)]),), "tflite")


def noise_for(model, seed=0, count=None):
    shape = model.inputs[0].source_shape
    return np.random.default_rng(seed).random(shape if count is None else (count, *shape[1:]), np.float32)


def leaky(path, keep):
    """state_out = keep * state + x, and y is a copy of it."""
    builder = GraphBuilder()
    x, state = builder.input("x", (1, 160)), builder.input("state", (1, 160))
    kept, total, y = (builder.tensor(name, (1, 160)) for name in ("kept", "state_out", "y"))
    builder.node("MUL", [state, builder.constant("keep", np.float32([keep]))], [kept])
    builder.node("ADD", [kept, x], [total])
    builder.node("ABS", [total], [y])
    write_tflite(Model((builder.build([y, total]),), "tflite"), path)
    return path
