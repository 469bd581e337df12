"""Which sample a board's dump was made from."""

import numpy as np

from ruyi.engine.analysis.pairing.pairing import visible_tensors
from ruyi.engine.formats.inputs import SampleSet, Stimulus
from ruyi.engine.interpreter import Trace
from ruyi.engine.session.side import Side

_MOST_TRIED = 200
_CLOSE_ENOUGH = 1e-3


def dumped_sample(dump: Trace, side: Side, samples: SampleSet) -> int:
    """The one that comes nearest to the dump's earliest tensor. Vendor tools dump the last, so the search starts there.

    `dump` is over the graph of `side`.
    """
    last, graph = len(samples) - 1, side.model.graph
    tensor = next((index for index in visible_tensors(graph) if index in dump.arrays), None)
    if not last or tensor is None or side.dump is not None:
        return last
    wanted, distances = dump[tensor].values.astype(np.float64), {}
    for index in list(dict.fromkeys([last, *range(last)]))[:_MOST_TRIED]:
        if isinstance(stimulus := samples.read_or_error(index), Stimulus):
            side.interpreter.reset()
            side.interpreter.start(*stimulus.inputs(side.model))
            side.interpreter.seek(graph.producers.get(tensor, -1) + 1)
            found = side.interpreter.trace[tensor].values
            with np.errstate(all="ignore"):
                distance = np.linalg.norm(found - wanted) if found.shape == wanted.shape else np.inf
                if distance <= _CLOSE_ENOUGH * np.linalg.norm(wanted):
                    return index
            distances[index] = float(np.nan_to_num(distance, nan=np.inf))
    return min(distances, key=distances.__getitem__, default=last)
