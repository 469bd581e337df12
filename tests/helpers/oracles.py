"""Runtimes that we did not write. Each takes a `.tflite` file's bytes and returns arrays by tensor index."""

import warnings

import numpy as np
import pytest

from ruyi.engine.formats.tflite import parse_tflite

_LITERT_RESOLVERS = {"reference": "BUILTIN_REF", "optimized": "BUILTIN_WITHOUT_DEFAULT_DELEGATES", "xnnpack": "AUTO"}


def _computed(graph):
    return [index for index in graph.producers if graph.tensors[index].storage is None]


def run_litert(data, *runs, kernels="reference"):
    """Each run is a list of inputs; the result is the last run's. XNNPACK keeps only the graph's outputs."""
    litert = pytest.importorskip("ai_edge_litert.interpreter")
    graph = parse_tflite(data).graph
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        interpreter = litert.Interpreter(
            model_content=data,
            num_threads=1,
            experimental_op_resolver_type=litert.OpResolverType[_LITERT_RESOLVERS[kernels]],
            experimental_preserve_all_tensors=kernels != "xnnpack",
        )
    interpreter.allocate_tensors()
    for inputs in runs:
        for index, array in zip(graph.inputs, inputs, strict=True):
            interpreter.set_tensor(index, array)
        interpreter.invoke()
    return {
        index: interpreter.get_tensor(index) for index in (graph.outputs if kernels == "xnnpack" else _computed(graph))
    }


def run_tflm(data, *runs, arena_size=256 * 2**20):
    """Each run is a list of inputs; the result is the last run's. TFLite Micro aborts on some models it refuses."""
    runtime = pytest.importorskip("tflite_micro.python.tflite_micro.runtime")
    graph = parse_tflite(data).graph
    interpreter = runtime.Interpreter.from_bytes(
        data, arena_size=arena_size, intrepreter_config=runtime.InterpreterConfig.kPreserveAllTensors
    )
    for inputs in runs:
        for slot, array in enumerate(inputs):
            interpreter.set_input(array, slot)
        interpreter.invoke()
    return {index: np.array(interpreter.GetTensor(index, 0)["tensor_data"]) for index in _computed(graph)}


def random_inputs(model, seed=0):
    """Noise over each integer input's whole range, or from 0 to 1."""
    random = np.random.default_rng(seed)
    return [
        random.integers(np.iinfo(tensor.dtype).min, np.iinfo(tensor.dtype).max, tensor.source_shape, tensor.dtype, True)
        if tensor.dtype.kind in "iu"
        else random.random(tensor.source_shape).astype(tensor.dtype)
        for tensor in model.inputs
    ]


def assert_matches(actual, expected, what=""):
    """Integers bit for bit; floats within 1e-4 of the tensor's largest value."""
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), what
    if expected.dtype.kind in "fc":
        largest = np.abs(expected[np.isfinite(expected)]).max(initial=0)
        np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-4 * largest, err_msg=what)
    else:
        np.testing.assert_array_equal(actual, expected, err_msg=what)
