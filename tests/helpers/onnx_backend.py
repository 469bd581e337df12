"""ONNX's own backend tests, with every input but the first held as a weight, as real models hold theirs.

`python -m tests.helpers.onnx_backend` scores them all.
"""

import importlib
import pkgutil
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.backend.test.case import node as node_cases

import ruyi

FLOAT_NOISE = 1e-6
"""Some cases allow no absolute error at all, or expect the rounding errors of the code that made them."""
HALF_NOISE = {"float16": 2**-9, "bfloat16": 2**-6}
"""Relative. Ruyi runs these types in float32, and does not round after each op."""


def cases(without=()):
    """Importing a module computes its cases, so slow ones can be left out."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for module in pkgutil.walk_packages(node_cases.__path__, f"{node_cases.__name__}."):
            if module.name.rpartition(".")[2] not in without:
                importlib.import_module(module.name)
    return [case for case in node_cases._NodeTestCases if case.model is not None and case.data_sets]


def _plain(value):
    if isinstance(value, onnx.TensorProto):
        return numpy_helper.to_array(value)
    return np.asarray(value) if isinstance(value, np.generic | int | float) else value


def _run(case, path):
    model = onnx.ModelProto()
    model.CopyFrom(case.model)
    feeds = {entry.name: _plain(x) for entry, x in zip(model.graph.input, case.data_sets[0][0], strict=False)}
    for name in list(feeds)[1:]:
        if isinstance(feeds[name], np.ndarray):
            model.graph.initializer.append(numpy_helper.from_array(feeds.pop(name), name))
    onnx.save(model, path)
    loaded = ruyi.load(path, input_shapes={name: x.shape for name, x in feeds.items() if isinstance(x, np.ndarray)})
    inputs = [x.astype(tensor.dtype) for x, tensor in zip(feeds.values(), loaded.inputs, strict=True)]
    return [blob.raw for blob in ruyi.Interpreter(loaded).run(*inputs).outputs]


def _agrees(got, wanted, case):
    if got.shape != wanted.shape:
        return False
    if "float" not in wanted.dtype.name:
        return np.array_equal(got, wanted.astype(got.dtype)) and (wanted.dtype.kind == "V" or got.dtype == wanted.dtype)
    tolerance = max(case.rtol, HALF_NOISE.get(wanted.dtype.name, 0))
    return np.allclose(got, wanted.astype(np.float64), tolerance, max(case.atol, FLOAT_NOISE), equal_nan=True)


def verdict(case, folder):
    """`right`, `refused` or `wrong`."""
    try:
        results = _run(case, folder / "case.onnx")
    except ruyi.RuyiError:
        return "refused"
    expected = map(_plain, case.data_sets[0][1])
    with np.errstate(all="ignore"):
        return "right" if all(_agrees(a, b, case) for a, b in zip(results, expected, strict=True)) else "wrong"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        verdicts = {case.name: verdict(case, Path(scratch)) for case in cases()}
    print(f"onnx {onnx.__version__}:", dict(Counter(verdicts.values())))
    print("Wrong:", *(name for name, found in verdicts.items() if found == "wrong"))
