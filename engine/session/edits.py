"""Giving a blob other values, and running the rest of the model on them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

import numpy as np

from ruyi.engine.graph import Array, Graph
from ruyi.engine.interpreter import Blob
from ruyi.engine.session.places import Index
from ruyi.engine.session.rerun import rerun
from ruyi.engine.session.session import Run, Session
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.phrases import phrase

Edits = Mapping[int, Array]
"""Tensor of the shown model -> its stored values, in the engine's layout."""
Operation = Literal["set", "add", "multiply", "store"]


def edited(blob: Blob, index: Index, operation: Operation, number: float) -> Array:
    """The blob's stored values with part of them changed. `store` sets codes, and the others work on real values.

    `index` is in the source's layout. A real value becomes the nearest that the tensor can hold.
    """
    tensor, result = blob.tensor, blob.array.copy()
    if tensor.dtype.kind != "f" and np.isnan(number):
        raise RuyiError(f"{tensor.type_name} cannot hold NaN", "Give a number.")
    if operation == "store" and tensor.dtype.kind in "iu":
        limits = np.iinfo(tensor.dtype)
        if not (limits.min <= number <= limits.max and float(number).is_integer()):
            hint = phrase("Give a whole number from {0} to {1}.", limits.min, limits.max)
            raise RuyiError(f"{tensor.type_name} cannot store {number:g}", hint)
        tensor.to_source(result)[index] = int(number)
        return result
    real = np.array(blob.values if tensor.quantization else blob.array, np.float64)
    view = tensor.to_source(real)
    with np.errstate(all="ignore"):
        if operation == "add":
            view[index] = view[index] + number
        else:
            view[index] = view[index] * number if operation == "multiply" else number
    tensor.to_source(result)[index] = tensor.to_source(tensor.from_real(real))[index]
    return result


def with_edit(graph: Graph, edits: Edits, tensor: int, values: Array) -> Edits:
    """Earlier edits of what is computed from the tensor are dropped: they would keep the change from going on."""
    reached = {tensor}
    for node in graph.nodes:
        if not reached.isdisjoint(node.inputs):
            reached.update(node.outputs)
    return {other: array for other, array in edits.items() if other not in reached} | {tensor: values}


def run_edited(session: Session, run: Run, edits: Edits) -> Run:
    """An unedited `run`, with what lies downstream of the edits computed again."""
    side = session.sides[-1]
    if side.recorded or run.stimulus is None:
        raise RuyiError("a dump cannot be edited: there is nothing to run on from it", "Open the model instead.")
    if not side.runs_spans:
        raise RuyiError(f"{side.name} cannot go on from edited values", "Choose Ruyi's own interpreter as the runner.")
    earlier = run.reference if run.candidate is None else run.candidate
    trace = rerun(side.simulation, run.stimulus, earlier, edits).trace
    if session.pair is None:
        return replace(run, reference=trace)
    comparison = session.pair.compare(run.reference, trace, run.stimulus)
    return replace(run, candidate=trace, comparison=comparison)
