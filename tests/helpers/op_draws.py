"""Seeded one-op models, and holding Ruyi's results for them against a runtime's."""

import zlib
from dataclasses import replace

import numpy as np

from ruyi.engine.formats.tflite import serialize_tflite
from ruyi.engine.graph import GraphBuilder, Model, Node, Quantization
from ruyi.engine.interpreter import Interpreter
from tests.helpers.oracles import assert_matches, run_litert, run_tflm

QUANTIZED = {"int8", "uint8", "int16"}
CASES = {}
"""Op -> a function that adds a random node of it to a `Draw`."""

_RANDOM = object()


def case(*ops):
    def register(build):
        CASES.update(dict.fromkeys(ops, build))
        return build

    return register


class Draw:
    """Builds one node. Tensors have the draw's type unless told otherwise; every third seed has extreme scales."""

    def __init__(self, op, dtype, seed, runtime="litert"):
        self.op, self.dtype, self.seed, self.micro = op, np.dtype(dtype), seed, runtime == "tflm"
        self.random = np.random.default_rng([seed, zlib.crc32(f"{op} {dtype}".encode())])
        self.builder = GraphBuilder()
        self.quantized = self.dtype.name in QUANTIZED
        self.feeds = []

    def integer(self, low, high):
        return int(self.random.integers(low, high, endpoint=True))

    def flag(self):
        return bool(self.integer(0, 1))

    def choice(self, *options):
        return options[self.integer(0, len(options) - 1)]

    def shape(self, rank=None, longest=6):
        return [self.integer(1, longest) for _ in range(rank or self.integer(1, 4))]

    def axis(self, rank):
        return self.integer(-rank, rank - 1)

    def broadcastable(self, shape):
        return self.choice(shape, [self.choice(1, length) for length in shape], shape[-1:])

    def quantization(self, dtype=None, span=None, zero_point=None):
        """`span` bounds the real range that all the codes cover."""
        dtype = np.dtype(dtype or self.dtype)
        if dtype.name not in QUANTIZED:
            return None
        low, high = np.log(span or ((1e-2, 2e2) if self.seed % 3 == 2 else (2, 30)))
        codes = np.iinfo(dtype)
        if zero_point is None:
            zero_point = 0 if dtype == np.int16 else self.integer(codes.min, codes.max)
        return Quantization.of(np.exp(self.random.uniform(low, high)) / 2**codes.bits, zero_point)

    def values(self, shape, dtype=None, low=None, high=None):
        dtype = np.dtype(dtype or self.dtype)
        if dtype.kind == "b":
            return np.asarray(self.random.random(shape) < 0.7)
        if dtype.kind in "fc":
            parts = self.random.uniform(-8 if low is None else low, 8 if high is None else high, (2, *shape))
            return np.asarray(parts[0] + 1j * parts[1] if dtype.kind == "c" else parts[0], dtype)
        limits = np.iinfo(dtype if dtype.itemsize <= 2 else np.int8 if dtype.kind == "i" else np.uint8)
        low, high = limits.min if low is None else low, limits.max if high is None else high
        return np.asarray(self.random.integers(low, high, shape, endpoint=True), dtype)

    def input(self, shape, quantization=_RANDOM, dtype=None, **bounds):
        return self.feed(lambda: self.values(shape, dtype, **bounds), quantization)

    def feed(self, make, quantization=_RANDOM):
        """An input whose value for each run comes from `make`."""
        first = make()
        self.feeds.append(make)
        name = f"in{len(self.feeds)}"
        return self.builder.input(name, first.shape, first.dtype, self._chosen(quantization, first.dtype))

    def constant(self, values, quantization=None):
        array = values if isinstance(values, np.ndarray | np.generic) else np.array(values, np.int32)
        return self.builder.constant(f"constant{len(self.builder.tensors)}", array, quantization)

    def state(self, shape, quantization=None, dtype=None):
        name = f"state{len(self.builder.tensors)}"
        return self.builder.tensor(name, shape, dtype or self.dtype, quantization, is_variable=True)

    def output(self, quantization=_RANDOM, dtype=None, shape=()):
        dtype = dtype or self.dtype
        return self.builder.tensor(f"out{len(self.builder.tensors)}", shape, dtype, self._chosen(quantization, dtype))

    def like(self, tensor):
        return self.builder.tensors[tensor].quantization

    def node(self, inputs, outputs=None, intermediates=(), custom_options=None, version=1, **attrs):
        """By default, there is one output with the first input's quantization."""
        outputs = [self.output(self.like(inputs[0]))] if outputs is None else outputs
        fields = {"intermediates": tuple(intermediates), "custom_options": custom_options, "version": version}
        self.builder.nodes.append(Node(self.op, tuple(inputs), tuple(outputs), attrs, "layer", **fields))

    def inputs(self):
        return [make() for make in self.feeds]

    def model(self):
        return Model((self.builder.build(self.builder.nodes[-1].outputs),), "tflite")

    def _chosen(self, quantization, dtype):
        return self.quantization(dtype) if quantization is _RANDOM else quantization


def run_oracle(runtime, model, *runs):
    data = serialize_tflite(model)
    if runtime == "tflm":
        return run_tflm(data, *runs, arena_size=2**21)
    # This op's reference kernel leaves out the last channel of its window. The kernel that LiteRT uses does not.
    is_faulty = model.graph.nodes[-1].op == "LOCAL_RESPONSE_NORMALIZATION"
    return run_litert(data, *runs, kernels="optimized" if is_faulty else "reference")


def check_draw(draw, runs=1):
    """TFLite Micro is told the shapes that Ruyi finds. LiteRT works out its own, and so checks them."""
    runtime, model = "tflm" if draw.micro else "litert", draw.model()
    inputs = [draw.inputs() for _ in range(runs)]
    interpreter = Interpreter(model, runtime)
    actual = [interpreter.run(*arrays) for arrays in inputs][-1].arrays
    tensors = list(model.graph.tensors)
    for index in model.graph.outputs:
        tensors[index] = replace(tensors[index], shape=actual[index].shape)
    expected = run_oracle(runtime, model.with_graph(replace(model.graph, tensors=tuple(tensors))), *inputs)
    assert expected
    for index, array in expected.items():
        assert_matches(actual[index], array, f"seed {draw.seed}: {draw.builder.nodes[-1].attrs}")


def check_case(op, dtype, seed, runtime):
    draw = Draw(op, dtype, seed, runtime)
    CASES[op](draw)
    check_draw(draw, runs=3 if any(tensor.is_variable for tensor in draw.builder.tensors) else 1)
