"""Holding tuned kernels against plain ones."""

import sys

import numpy as np
import pytest

from ruyi.engine.interpreter import Interpreter
from tools.fuzz.fences import fence_kernels


@pytest.fixture
def fenced(monkeypatch):
    if sys.platform != "win32":
        fence_kernels(monkeypatch.setattr)


def assert_same(tuned, plain, what="", steps=0):
    """Integers within `steps`; floats within 2e-6 of the tensor's largest, with NaN and infinity in the same places."""
    plain = np.asarray(plain)
    assert (tuned.shape, tuned.dtype) == (plain.shape, plain.dtype), what
    if plain.dtype.kind == "f":
        largest = np.abs(plain[np.isfinite(plain)]).max(initial=0)
        np.testing.assert_allclose(tuned, plain, rtol=0, atol=2e-6 * largest, err_msg=what)
    else:
        np.testing.assert_allclose(tuned, plain, rtol=0, atol=steps, err_msg=what)


def check_tuned_nodes(model, inputs, profile):
    """Runs the model, and each tuned node again by its plain kernel. Returns how many there were."""
    interpreter = Interpreter(model, profile)
    arrays, program, count = interpreter.run(*inputs).arrays, interpreter._program, 0
    for index, node in enumerate(model.graph.nodes):
        if not program.folded[index] and program._prepared[index].plan is not None:
            with np.errstate(all="ignore"):
                plain = program._prepared[index].kernel(*program.gather(index, arrays))
            # These add floats in another order before they round, which can move a value that lies on a tie.
            steps = int(profile == "onnxruntime" and node.op in ("MEAN", "SOFTMAX", "SUM"))
            for tensor, expected in zip(node.outputs, plain if isinstance(plain, list) else [plain], strict=True):
                assert_same(arrays[tensor], expected, f"{node.op} '{node.name}' {dict(node.attrs)}", steps)
            count += 1
    return count
