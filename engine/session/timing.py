"""How long Ruyi's own interpreter takes for each layer."""

import math
import time

from ruyi.engine.graph.layers import layers_of
from ruyi.engine.interpreter import Trace
from ruyi.engine.session.side import Side
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress

_MOST_RUNS = 5
_ENOUGH_SECONDS = 1.0


def layer_seconds(side: Side, trace: Trace, progress: Progress = no_progress) -> list[float]:
    """The best of several runs on the inputs of `trace`."""
    interpreter, graph = side.interpreter, side.model.graph
    best, started = [math.inf] * len(graph.nodes), time.perf_counter()
    for run in range(_MOST_RUNS):
        interpreter.reset()
        interpreter.start(*(blob.raw for blob in trace.inputs))
        for node in range(len(best)):
            progress(phrase("Timing the layers"), run * len(best) + node, _MOST_RUNS * len(best))
            before = time.perf_counter()
            interpreter.step()
            best[node] = min(best[node], time.perf_counter() - before)
        if time.perf_counter() - started > _ENOUGH_SECONDS:
            break
    return [sum(best[node] for node in layer.nodes) for layer in layers_of(graph).layers]
