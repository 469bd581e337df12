"""Finding the sample that a dump of one was made from."""

import numpy as np

from ruyi.engine.formats.dumps.trace import DumpedTrace
from ruyi.engine.formats.inputs import SampleSet, Stimulus
from ruyi.engine.graph import Array
from ruyi.engine.graph.spans import dequantized_from
from ruyi.engine.interpreter import Trace
from ruyi.engine.runners.runner import Runner

_MOST_TRIED = 200
_CLOSE_ENOUGH, _NOISY = 1e-3, 0.1
"""Of the dumped values' norm."""
_SMALLEST_MAP = 8
_FEWEST_TELLING = 16


def tells_its_sample(dump: Trace) -> bool:
    """A few codes, such as a classifier's scores, may be wrong and yet be right for another sample."""
    if (tensor := _earliest(dump)) is None:
        return False
    graph = dump.graph
    is_coded = graph.tensors[dequantized_from(graph, tensor)].quantization is not None
    return tensor not in graph.outputs or not is_coded or np.unique(dump.arrays[tensor]).size >= _FEWEST_TELLING


def _earliest(dump: Trace) -> int | None:
    computed = (tensor for tensor in dump.arrays if tensor not in dump.graph.constants)
    return min(computed, key=lambda index: dump.graph.producers.get(index, -1), default=None)


def nearest_sample(dump: Trace, samples: SampleSet, simulation: Runner, named: int | None = None) -> int:
    """The one nearest to the dump's earliest tensor. Vendor tools dump the last, so the search starts there.

    The one that the dump is `named` after gives way only to a match that cannot be chance.
    """
    last, graph, tensor = len(samples) - 1, dump.graph, _earliest(dump)
    first = last if named is None else named
    if not last or tensor is None or simulation.recorded or (named is not None and not tells_its_sample(dump)):
        return first
    wanted, by_values, by_edges = dump[tensor].values.astype(np.float64), dict[int, float](), dict[int, float]()
    is_bare = isinstance(dump, DumpedTrace) and dump.contents.lacks_scales
    interpreter, outline = simulation.simulation.interpreter, _edges(wanted)
    for index in list(dict.fromkeys([first, last, *range(last)]))[:_MOST_TRIED]:
        if isinstance(stimulus := samples.read_or_error(index), Stimulus):
            interpreter.start(*stimulus.prepare(interpreter))
            interpreter.seek(graph.producers.get(tensor, -1) + 1)
            found = interpreter.trace[tensor].values
            with np.errstate(all="ignore"):
                if is_bare:
                    found = (found - found.mean()) * (wanted.std() / found.std()) + wanted.mean()
            by_values[index], by_edges[index] = _distance(wanted, found), _distance(outline, _edges(found))
            if by_values[index] <= _CLOSE_ENOUGH:
                return index
    if named is not None:
        return named
    # Swapped colours or another scale change every value, but leave the picture's edges where they were.
    is_spoilt = min(by_values.values(), default=0) > _NOISY
    return min(by_values, key=lambda index: (by_edges[index] if is_spoilt else 0, by_values[index]), default=last)


@np.errstate(all="ignore")
def _distance(wanted: Array, found: Array) -> float:
    if found.shape != wanted.shape:
        return np.inf
    return float(np.nan_to_num(np.linalg.norm(found - wanted) / (np.linalg.norm(wanted) + 1e-30), nan=np.inf))


@np.errstate(all="ignore")
def _edges(values: Array) -> Array:
    """Where a feature map changes, whatever its channels' signs and scale. Other tensors have none."""
    if values.ndim != 4 or min(values.shape[1:3]) < _SMALLEST_MAP:
        return np.zeros(0)
    down, across = np.diff(values, axis=1)[:, :, 1:], np.diff(values, axis=2)[:, 1:]
    steepness = (np.abs(down) + np.abs(across)).sum(axis=-1, dtype=np.float64)
    return np.asarray((steepness - steepness.mean()) / steepness.std())
