"""A board that computes the digits sample, rightly or wrongly, and dumps what it computed."""

import numpy as np

from ruyi.engine.formats.dumps import write_dump
from ruyi.engine.formats.dumps.index import INDEX_NAME
from ruyi.engine.interpreter import Trace
from ruyi.engine.interpreter.store import ArrayStore
from ruyi.engine.project.toml_file import read_project
from ruyi.engine.session.session import Session

SAMPLE = 7


def interleaved(values):
    """Written with the channels last, and read as planes."""
    frames, height, width, channels = values.shape
    return values.reshape(frames, channels, height, width).transpose(0, 2, 3, 1)


def weak_channel(values):
    """The strongest channel, halved."""
    return values // np.where(np.arange(values.shape[-1]) == values.sum(axis=(0, 1, 2)).argmax(), 2, 1).astype("i4")


def board_dump(project, folder, layer=None, fault=None, *, spreads=True):
    """In the vendor's format. Unless the fault `spreads`, it is only in the layer's file."""
    session = Session.open(read_project(project)).mapped()
    side, trace = session.candidate, session.run(SAMPLE).candidate
    graph, arrays = trace.graph, dict(trace.arrays)
    if fault is not None:
        tensor = graph.names[layer]
        arrays[tensor] = np.ascontiguousarray(fault(arrays[tensor]))
        if spreads:
            arrays |= side.interpreter.evaluate(range(graph.producers.get(tensor, -1) + 1, len(graph.nodes)), arrays)
    store = ArrayStore()
    for index, array in arrays.items():
        store.defer(index, array.copy)
    write_dump(Trace(graph, store), folder, "nnie")
    (folder / INDEX_NAME).unlink()
    return folder
