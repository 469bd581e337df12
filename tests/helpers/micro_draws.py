"""Seeded one-op models, each bent in one way that a converter might, and whether TFLite Micro runs them."""

import subprocess
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from ruyi.engine.graph import OMITTED, Quantization
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.mapper.optimize.activations import FUSED
from ruyi.engine.support.errors import RuyiError
from tests.helpers import weighted_models as weighted
from tests.helpers.op_cases import MICRO_OPS, TYPES
from tests.helpers.op_draws import CASES, Draw

# TFLite Micro aborts on some models, so each gets a process. It exists only where there is a fork.
_ORACLE = """
import os, resource, signal, sys
import numpy
from tflite_micro.python.tflite_micro.runtime import Interpreter
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
for path in sys.stdin.read().splitlines():
    if not os.fork():
        signal.alarm(60)
        try:
            interpreter = Interpreter.from_file(path, arena_size=int(sys.argv[1]))
            if os.path.exists(path + ".npz"):
                for slot, array in enumerate(numpy.load(path + ".npz").values()):
                    interpreter.set_input(array, slot)
            interpreter.invoke()
            print("runs", path, flush=True)
        finally:
            os._exit(0)
    os.wait()
"""


def those_that_run(paths, arena_size=2**24):
    """A file's inputs are in a `.npz` named after it, if they matter."""
    pytest.importorskip("tflite_micro")
    paths, command = list(paths), [sys.executable, "-c", _ORACLE, str(arena_size)]
    done = subprocess.run(command, input="\n".join(map(str, paths)), capture_output=True, text=True, check=True)
    return {path for path in paths if f"runs {path}\n" in done.stdout}


class _Deep(Draw):
    """Its tensors of the draw's type have five to seven dimensions."""

    def shape(self, rank=None, longest=6):
        return super().shape(rank or 5 + self.seed % 3, 2 if rank is None else longest)

    def input(self, shape, *arguments, **named):
        leading = [1] * (5 + self.seed % 3 - len(shape)) if len(shape) > 1 and "dtype" not in named else []
        return super().input([*leading, *shape], *arguments, **named)


def _arithmetic(draw):
    shape = draw.shape()
    draw.node([draw.input(shape), draw.input(draw.broadcastable(shape))], [draw.output()], **{FUSED: "NONE"})


def _pool(draw):
    window = {"padding": "SAME", "stride_h": 2, "stride_w": 1, "filter_height": 2, "filter_width": 3, FUSED: "NONE"}
    draw.node([draw.input(draw.shape(4))], **window)


def _pad(draw):
    source = draw.input(shape := draw.shape())
    inputs = [source, draw.constant([[draw.integer(0, 2), 1] for _ in shape])]
    draw.node([*inputs, draw.constant(draw.values([1]), draw.like(source))] if draw.op == "PADV2" else inputs)


def _product(draw):
    batch = draw.shape()[2:]
    draw.node([draw.input([*batch, 2, 3]), draw.input([*batch, 3, 4])], [draw.output()])


def _weighted(draw):
    kind, bias = draw.dtype.name + draw.choice("", "-per-tensor") * (draw.dtype == np.int8), draw.flag()
    make = {"FULLY_CONNECTED": weighted.fully_connected_model, "TRANSPOSE_CONV": weighted.transposed_model}
    graph = make.get(draw.op, partial(weighted.convolution_model, op=draw.op))(draw.seed, kind=kind, bias=bias).graph
    source = graph.tensors[graph.inputs[0]]
    draw.input(source.shape, source.quantization)
    draw.builder.tensors[:], draw.builder.nodes[:] = graph.tensors, graph.nodes


_CASES = {
    **dict.fromkeys(("ADD", "MUL", "SUB"), _arithmetic),
    **dict.fromkeys(("AVERAGE_POOL_2D", "MAX_POOL_2D"), _pool),
    **dict.fromkeys(("PAD", "PADV2"), _pad),
    **dict.fromkeys(("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV"), _weighted),
    "BATCH_MATMUL": _product,
    **CASES,
}


def _each(change, pick):
    def bend(draw):
        node, tensors = draw.builder.nodes[-1], draw.builder.tensors
        slots = [index for index in pick(node) if index != OMITTED and change(tensors[index]) is not None]
        if slots:
            index = draw.choice(*slots)
            tensors[index] = change(tensors[index])
        return bool(slots)

    return bend


def _rescaled(tensor):
    if (old := tensor.quantization) and not old.per_channel and tensor.data is None:
        return replace(tensor, quantization=Quantization.of(old.scale * 1.5, old.zero_point))
    return None


def _shifted(tensor):
    if (old := tensor.quantization) and not old.per_channel and tensor.dtype.itemsize <= 2:
        return replace(
            tensor, quantization=Quantization.of(old.scale, old.zero_point + (3 if old.zero_point < 9 else -3))
        )
    return None


def _widened(tensor):
    if tensor.dtype == np.int32 and tensor.data is not None and tensor.quantization is None:
        return replace(tensor, dtype=np.dtype(np.int64), data=tensor.data.astype(np.int64))
    return None


def _unquantized(tensor):
    return replace(tensor, quantization=None) if tensor.quantization and tensor.data is None else None


def _by_channel(tensor):
    if (old := tensor.quantization) and tensor.data is None and tensor.shape and tensor.shape[-1] > 1:
        count = tensor.shape[-1]
        return replace(
            tensor, quantization=Quantization.of([old.scale] * count, [old.zero_point] * count, len(tensor.shape) - 1)
        )
    return None


def _fused(draw):
    node = draw.builder.nodes[-1]
    if FUSED not in node.attrs and node.op not in {"CONCATENATION", "L2_NORMALIZATION"}:
        return False
    attrs = {**node.attrs, FUSED: draw.choice("RELU", "TANH")}
    draw.builder.nodes[-1] = replace(node, attrs=attrs)
    return True


BENDS = {
    "plain": lambda _: True,
    "deep": lambda _: True,
    "rescaled": _each(_rescaled, lambda node: node.outputs),
    "shifted output": _each(_shifted, lambda node: node.outputs),
    "shifted input": _each(_shifted, lambda node: node.inputs),
    "int64": _each(_widened, lambda node: node.inputs),
    "unquantized": _each(_unquantized, lambda node: (*node.inputs, *node.outputs)),
    "by channel": _each(_by_channel, lambda node: node.outputs),
    "fused": _fused,
}


def bent_model(op, dtype, bend, seed):
    """The model and its inputs, with all the options that LiteRT takes. None where the bend does not apply."""
    draw = (_Deep if bend == "deep" else Draw)(op, dtype, seed)
    try:
        _CASES[op](draw)
        inputs = draw.inputs()
        arrays = Interpreter(draw.model(), "litert").run(*inputs).arrays
    except (RuyiError, ValueError, IndexError):
        return None
    for index in draw.builder.nodes[-1].outputs:
        draw.builder.tensors[index] = replace(draw.builder.tensors[index], shape=arrays[index].shape)
    if bend == "deep" and max(len(tensor.shape) for tensor in draw.builder.tensors) < 5:
        return None
    # The first would widen values too, and the second would make them negative.
    if (bend, dtype) == ("int64", "int32") or (bend, op) == ("shifted input", "RSQRT"):
        return None
    return (draw.model(), inputs) if BENDS[bend](draw) else None


def kinds():
    """Each op in each of the usual types that both runtimes have."""
    usual = ("float32", "int8", "int16", "int32", "bool")
    return [
        (op, dtype)
        for op, entry in MICRO_OPS.items()
        for dtype in entry.get("types", usual)
        if op in _CASES and dtype in usual and dtype in TYPES["litert"].get(op, usual)
    ]
