"""Small models that exercise TFLite Micro's arena, and the figures that it reports for them."""

import re
import shutil
import subprocess

import numpy as np
import pytest
from flatbuffers import flexbuffers

from ruyi.engine.graph import GraphBuilder, Model, Node, Quantization

Q = Quantization.of(0.05)
WINDOW = {"padding": "SAME", "stride_h": 1, "stride_w": 1}


def tflm_interpreter(data, arena_size=2**24):
    runtime = pytest.importorskip("tflite_micro.python.tflite_micro.runtime")
    return runtime.Interpreter.from_bytes(data, arena_size=arena_size)


def tflm_arena(data, capfd):
    """TFLite Micro's own head, tail and total."""
    tflm_interpreter(data).print_allocations()
    return {part: int(size) for part, size in re.findall(r"Arena allocation (\w+) (\d+)", capfd.readouterr().err)}


def tflm_outputs(data, inputs, count, arena_size=2**24):
    """Runs with the planned arena, which the per-tensor oracle does not."""
    interpreter = tflm_interpreter(data, arena_size)
    for slot, array in enumerate(inputs):
        interpreter.set_input(array, slot)
    interpreter.invoke()
    return [np.array(interpreter.get_output(slot)) for slot in range(count)]


def as_model(*graphs):
    return Model(graphs, "tflite")


def chain(sizes):
    """Float vectors of these lengths, each padded or cut from the one before."""
    builder = GraphBuilder()
    last, length = builder.input("x", (sizes[0],)), sizes[0]
    for index, size in enumerate(sizes[1:]):
        result = builder.tensor(f"t{index}", (size,))
        if size >= length:
            builder.node("PAD", [last, builder.constant(f"p{index}", np.int32([[0, size - length]]))], [result])
        else:
            bounds = [builder.constant(f"{name}{index}", np.int32([at])) for name, at in (("b", 0), ("s", size))]
            builder.node("SLICE", [last, *bounds], [result])
        last, length = result, size
    return as_model(builder.build([last]))


def residual(length=8):
    """y = x + abs(-x): x must outlive both steps."""
    builder = GraphBuilder()
    x = builder.input("x", (1, length))
    first, second, y = (builder.tensor(name, (1, length)) for name in ("first", "second", "y"))
    builder.node("NEG", [x], [first])
    builder.node("ABS", [first], [second])
    builder.node("ADD", [x, second], [y])
    return as_model(builder.build([y]))


def one_op(op, inputs, shape, dtype=np.float32, **attrs):
    """Each input is a shape, a constant array, or a function of the builder."""
    builder = GraphBuilder()
    quantization = Q if np.dtype(dtype).name in {"int8", "int16"} else None

    def operand(name, given):
        if callable(given):
            return given(builder)
        if isinstance(given, tuple):
            return builder.input(name, given, dtype, quantization)
        return builder.constant(name, given)

    operands = [operand(f"in{slot}", given) for slot, given in enumerate(inputs)]
    result = builder.tensor("out", shape, dtype, quantization)
    builder.node(op, operands, [result], **attrs)
    return as_model(builder.build([result]))


def weights(shape, dtype=np.int8, storage=None, scale=0.05):
    quantization = None if dtype == np.float32 else Quantization.of(scale)
    return lambda builder: builder.constant(
        f"w{len(builder.tensors)}", np.ones(shape, dtype), quantization, storage=storage
    )


def _bias(count, dtype=np.int32):
    return weights((count,), dtype, scale=0.0025)


def _detection():
    builder = GraphBuilder()
    inputs = [builder.input("boxes", (1, 50, 4)), builder.input("scores", (1, 50, 4))]
    inputs.append(builder.constant("anchors", np.ones((50, 4), np.float32)))
    shapes = {"found": (1, 7, 4), "classes": (1, 7), "confidences": (1, 7), "count": (1,)}
    outputs = [builder.tensor(name, shape) for name, shape in shapes.items()]
    options = {"max_detections": 7, "max_classes_per_detection": 1, "num_classes": 3, "detections_per_class": 11}
    options |= dict.fromkeys(
        ("nms_score_threshold", "nms_iou_threshold", "y_scale", "x_scale", "h_scale", "w_scale"), 0.5
    )
    raw = bytes(flexbuffers.Dumps(options))
    builder.nodes.append(
        Node("TFLite_Detection_PostProcess", tuple(inputs), tuple(outputs), options, custom_options=raw)
    )
    return as_model(builder.build(outputs))


def _branch(name, length, steps):
    builder = GraphBuilder()
    last = builder.input("v", (length,))
    for step in range(steps):
        result = builder.tensor(f"{name}{step}", (length,))
        builder.node("ADD", [last, builder.constant(f"one{step}", np.float32([1]))], [result])
        last = result
    return builder.build([last], name)


def _control_flow(op):
    builder = GraphBuilder()
    x = builder.input("x", (20,))
    before, inside, y = (builder.tensor(name, (20,)) for name in ("before", "inside", "y"))
    builder.node("ABS", [x], [before])
    if op == "IF":
        flag = builder.constant("flag", np.array([True]))
        builder.node("IF", [flag, before], [inside], then_subgraph_index=1, else_subgraph_index=2)
        first = _branch("then", 20, 3)
    else:
        builder.node("WHILE", [before], [inside], cond_subgraph_index=1, body_subgraph_index=2)
        test = GraphBuilder()
        v, total, more = test.input("v", (20,)), test.tensor("total", (1,)), test.tensor("more", (1,), bool)
        test.node("SUM", [v, test.constant("axis", np.int32([0]))], [total], keep_dims=True)
        test.node("LESS", [total, test.constant("limit", np.float32([200]))], [more])
        first = test.build([more], "condition")
    builder.node("ADD", [inside, x], [y])
    return as_model(builder.build([y]), first, _branch("other", 20, 2))


def scratch_models():
    """By name, a model for each way in which a kernel or a subgraph adds to the head."""
    image, axes, size = (1, 6, 6, 5), np.int32([1, 2]), np.int32([1, 6, 6, 9])
    models = {"detection": _detection(), "IF": _control_flow("IF"), "WHILE": _control_flow("WHILE")}
    for dtype in (np.float32, np.int8, np.int16):
        name = np.dtype(dtype).name
        for op in ("MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN"):
            models[f"{op}-{name}"] = one_op(op, [image, axes], (1, 5), dtype)
        kernel = weights((9, 3, 3, 5), np.float32 if dtype == np.float32 else np.int8)
        models[f"TRANSPOSE_CONV-{name}"] = one_op(
            "TRANSPOSE_CONV", [size, kernel, image], (1, 6, 6, 9), dtype, **WINDOW
        )
        models[f"BATCH_MATMUL-{name}"] = one_op("BATCH_MATMUL", [(2, 3, 7), (2, 7, 5)], (2, 3, 5), dtype)
        if dtype != np.int16:
            models[f"ADD_N-{name}"] = one_op("ADD_N", [image] * 3, image, dtype)
            paddings = np.int32([[0, 0], [1, 1], [1, 1], [0, 0]])
            models[f"MIRROR_PAD-{name}"] = one_op("MIRROR_PAD", [image, paddings], (1, 8, 8, 5), dtype, mode="REFLECT")
    models["REDUCE_ALL"] = one_op("REDUCE_ALL", [image, axes], (1, 5), bool)
    models["TRANSPOSE_CONV-int16-bias"] = one_op(
        "TRANSPOSE_CONV", [size, weights((9, 3, 3, 5)), image, _bias(9, np.int16)], (1, 6, 6, 9), np.int16, **WINDOW
    )
    for op, shape, result, attrs in (
        ("CONV_2D", (9, 3, 3, 5), (1, 6, 6, 9), WINDOW),
        ("DEPTHWISE_CONV_2D", (1, 3, 3, 5), image, WINDOW | {"depth_multiplier": 1}),
        ("FULLY_CONNECTED", (9, 180), (1, 9), {}),
    ):
        inputs = [image, weights(shape, storage="INT4"), _bias(result[-1])]
        models[f"{op}-int4"] = one_op(op, inputs, result, np.int8, **attrs)
    return models


def compile_and_run(folder, *sources, language="c++"):
    """Builds with every warning an error, and returns what the program writes."""
    compiler = shutil.which("g++" if language == "c++" else "gcc") or pytest.skip("needs a C compiler")
    standard, program = "-std=c++17" if language == "c++" else "-std=c11", folder / "program.exe"
    flags = [standard, "-Wall", "-Wextra", "-pedantic", "-Werror", "-I", folder, "-o", program]
    built = subprocess.run([compiler, *flags, *sources], capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    return subprocess.run([program], capture_output=True, check=True).stdout
