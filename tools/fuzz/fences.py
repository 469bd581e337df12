"""Running tuned kernels on arrays that lie against unreadable pages, so that a step outside one is a crash."""

import ctypes
import mmap
import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.kernels.native.plan import Form, Plan, Script
from ruyi.engine.kernels.native.routine import address_of


def fence_kernels(change: Callable[[str, Any], object]) -> None:
    """`change` sets an attribute by its dotted path, as pytest's `monkeypatch.setattr` does. Not for Windows."""
    change("ruyi.engine.kernels.native.plan.Plan.__call__", _call_fenced)
    change("ruyi.engine.interpreter.chain._MOST_BYTES", -1)


def _call_fenced(plan: Plan, *arguments: Array) -> Array | list[Array]:
    if plan.only_reshapes:
        return arguments[next(iter(plan.inputs))].reshape(plan.outputs[0].shape)
    forms = [Form((plan.scratch_bytes,), np.dtype(np.uint8)), *plan.inputs.values(), *plan.outputs]
    for at_end in (False, True):
        arrays = [_fenced(form, at_end) for form in forms]
        for slot, array in zip(plan.inputs, arrays[1:], strict=False):
            array[...] = arguments[slot]
        Script(plan.entries(0), 0)(struct.pack(f"{1 + len(arrays)}q", 0, *map(address_of, arrays)))
    results = [array.copy() for array in arrays[-len(plan.outputs) :]]
    return results[0] if len(results) == 1 else results


def _fenced(form: Form, at_end: bool) -> Array:
    """Filled with a pattern that is NaN as a float, so that what a kernel leaves unwritten shows."""
    page = mmap.PAGESIZE
    room = -(-form.nbytes // page) * page
    memory = np.frombuffer(mmap.mmap(-1, room + 2 * page), np.uint8)
    memory[:] = 0xFF
    for fence in (0, page + room):
        if ctypes.CDLL(None).mprotect(ctypes.c_void_p(address_of(memory) + fence), ctypes.c_size_t(page), 0):
            raise OSError("a page could not be protected")
    return np.ndarray(form.shape, form.dtype, memory, page + (room - form.nbytes) * at_end)
