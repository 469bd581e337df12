"""Seeded one-op models of the ops that do most of a network's work, and the runtime that each profile imitates."""

import math
from dataclasses import replace

import numpy as np

from ruyi.engine.formats.tflite import parse_tflite, serialize_tflite
from ruyi.engine.graph import OMITTED, GraphBuilder, Model, Quantization
from ruyi.engine.graph.windows import sliding_window
from ruyi.engine.interpreter import Interpreter
from tests.helpers.oracles import assert_matches, random_inputs, run_litert, run_tflm

LITERT_KERNELS = {"litert": "reference", "litert-optimized": "optimized", "xnnpack": "xnnpack"}
PROFILES = ("tflm", *LITERT_KERNELS)
"""Those whose runtimes read TFLite files."""
ACTIVATIONS = ("NONE", "NONE", "RELU", "RELU6", "RELU_N1_TO_1")


def pick(random, *choices):
    return choices[random.integers(len(choices))]


def one_op(builder, op, inputs, shape, dtype, quantization=None, **attrs):
    output = builder.tensor("out", shape, dtype, quantization)
    builder.node(op, inputs, [output], **attrs)
    return Model((builder.build([output]),), "tflite")


def with_tensor(model, name, **changes):
    tensors = tuple(replace(tensor, **changes) if tensor.name == name else tensor for tensor in model.graph.tensors)
    return model.with_graph(replace(model.graph, tensors=tensors))


def with_node(model, **changes):
    return model.with_graph(replace(model.graph, nodes=(replace(model.graph.nodes[0], **changes),)))


def with_attrs(model, **attrs):
    return with_node(model, attrs={**model.graph.nodes[0].attrs, **attrs})


def quantization_for(random, dtype, reach):
    """Codes that span about -reach to reach."""
    if np.dtype(dtype).kind == "f" or np.dtype(dtype).itemsize > 2:
        return None
    limits = np.iinfo(dtype)
    zero_point = 0 if limits.bits == 16 else random.integers(limits.min + 60, limits.max - 60)
    return Quantization.of(reach * random.uniform(0.7, 1.4) / 2 ** (limits.bits - 1), zero_point)


def signed_inputs(model, seed=0):
    return [np.asarray(x * 2 - 0.7) if x.dtype.kind == "f" else x for x in random_inputs(model, seed)]


def run(model, inputs, profile="tflm", threads=1):
    return Interpreter(model, profile, threads).run(inputs).outputs[0].raw


def oracle(model, inputs, profile):
    data = serialize_tflite(model)
    arrays = run_tflm(data, inputs, arena_size=2**22) if profile == "tflm" else None
    return (arrays or run_litert(data, inputs, kernels=LITERT_KERNELS[profile]))[model.graph.outputs[0]]


def assert_like_oracle(model, profile, inputs=None):
    inputs = inputs or signed_inputs(model)
    what = f"{[tensor.describe() for tensor in model.graph.tensors]} {model.graph.nodes[0].attrs}"
    stored = parse_tflite(serialize_tflite(model))
    assert_matches(run(stored, inputs, profile), oracle(model, inputs, profile), what)


KINDS = {
    # The types of the activations, weights and bias, and whether each channel has a scale of its own.
    "float32": (np.float32, np.float32, np.float32, False),
    "int8": (np.int8, np.int8, np.int32, True),
    "int8-per-tensor": (np.int8, np.int8, np.int32, False),
    "int4": (np.int8, np.int8, np.int32, True),
    "uint8": (np.uint8, np.uint8, np.int32, False),
    "int16": (np.int16, np.int8, np.int64, True),
    "int16-bias32": (np.int16, np.int8, np.int32, True),
    "dynamic": (np.float32, np.int8, np.float32, True),
    "dynamic-per-tensor": (np.float32, np.int8, np.float32, False),
}


def weighted_model(random, op, kind, shape, weight_shape, output_shape, *, bias=True, constant=True, **attrs):
    """Scaled so that the output uses its range, and sometimes passes it."""
    dtype, weight_type, bias_type, per_channel = KINDS[kind]
    axis = 3 if op == "DEPTHWISE_CONV_2D" else 0
    channels = weight_shape[axis]
    spread = 4 / math.sqrt(math.prod(weight_shape) / channels)
    builder = GraphBuilder()
    source_quantization = quantization_for(random, dtype, 1)
    source = builder.input("in", shape, dtype, source_quantization)
    weights, quantization = random.uniform(-spread, spread, weight_shape).astype(np.float32), None
    if weight_type != np.float32:
        top = 7 if kind == "int4" else 127
        scales = spread / top * random.uniform(0.3, 1, channels if per_channel else 1)
        quantization = Quantization.of(scales, 0, axis)
        if kind == "uint8":
            quantization = Quantization.of(scales, random.integers(90, 170))
        weights = random.integers(*((0, 255) if kind == "uint8" else (-top, top)), weight_shape, weight_type, True)
    if constant:
        inputs = [
            source,
            builder.constant("weights", weights, quantization, storage="INT4" if kind == "int4" else None),
        ]
    else:
        inputs = [source, builder.input("weights", weight_shape, weight_type, quantization)]
    if op == "TRANSPOSE_CONV":
        inputs = [builder.constant("shape", np.array(output_shape, np.int32)), *reversed(inputs)]
    if bias:
        steps = Quantization.of(quantization.scales * source_quantization.scale) if source_quantization else None
        real = random.uniform(-1, 1, channels) / (steps.scales if steps else 1)
        inputs.append(builder.constant("bias", real.astype(bias_type), steps))
    elif op == "FULLY_CONNECTED":
        inputs.append(OMITTED)
    return one_op(
        builder, op, inputs, output_shape, dtype, quantization_for(random, dtype, pick(random, 3, 0.5)), **attrs
    )


def window_attrs(random):
    return {
        "padding": pick(random, "SAME", "VALID"),
        "stride_h": pick(random, 1, 1, 2, 3),
        "stride_w": pick(random, 1, 1, 2, 3),
        "fused_activation_function": pick(random, *ACTIVATIONS),
    }


def convolution_model(seed, op, kind, *, groups=1, bias=True, constant=True, **attrs):
    random = np.random.default_rng(seed)
    size = pick(random, (1, 1), (3, 3), (3, 3), (2, 4), (5, 1))
    dilations = {"dilation_h_factor": pick(random, 1, 1, 2), "dilation_w_factor": pick(random, 1, 1, 3)}
    attrs = window_attrs(random) | dilations | attrs
    depth = pick(random, 1, 3, 8, 18, 53)
    shape = pick(random, 1, 2), *map(int, random.integers(10, 16, 2)), depth * groups
    if op == "DEPTHWISE_CONV_2D":
        attrs["depth_multiplier"] = pick(random, 1, 1, 2, 3)
        channels = depth * attrs["depth_multiplier"]
        weight_shape = 1, *size, channels
    else:
        channels = groups * pick(random, 2, 7, 16, 33, 70)
        weight_shape = channels, *size, depth
    output_shape = shape[0], *sliding_window(attrs, shape[1:3], size).output, channels
    return weighted_model(random, op, kind, shape, weight_shape, output_shape, bias=bias, constant=constant, **attrs)


def transposed_model(seed, kind, *, bias=True):
    random = np.random.default_rng(seed)
    attrs, size = window_attrs(random), pick(random, (1, 1), (2, 2), (3, 3), (4, 3))
    plane, depth, channels = tuple(map(int, random.integers(5, 12, 2))), pick(random, 1, 5, 16), pick(random, 2, 19)
    shape = pick(random, 1, 2), *sliding_window(attrs, plane, size).output, depth
    output_shape = shape[0], *plane, channels
    return weighted_model(
        random, "TRANSPOSE_CONV", kind, shape, (channels, *size, depth), output_shape, bias=bias, **attrs
    )


def fully_connected_model(seed, kind, *, bias=True, constant=True, **attrs):
    random = np.random.default_rng(seed)
    depth, units, keeps = pick(random, 2, 6, 64, 130), pick(random, 2, 17, 100), pick(random, False, True)
    shape = pick(random, 1, 3), pick(random, 1, 13), depth
    output_shape = (*shape[:2], units) if keeps else (shape[0] * shape[1], units)
    attrs |= {"keep_num_dims": keeps, "fused_activation_function": pick(random, *ACTIVATIONS)}
    return weighted_model(
        random, "FULLY_CONNECTED", kind, shape, (units, depth), output_shape, bias=bias, constant=constant, **attrs
    )
