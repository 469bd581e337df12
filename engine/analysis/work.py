"""How much work a model's run is, and how its trials are best shared out."""

from ruyi.engine.dataset.batches import layer_sizes
from ruyi.engine.dataset.cores import MOST_THREADS
from ruyi.engine.dataset.trials import Sharing
from ruyi.engine.graph import Model
from ruyi.engine.graph.cost import graph_cost
from ruyi.engine.interpreter.store import SMALL_TRACE_BYTES, trace_bytes

_WORTH_THREADS = 2.5e6
"""The trials of a quicker model are mostly Python, and passing the GIL round would slow them down."""
_JUDGED_IN_A_ROW = 8


def run_work(model: Model) -> float:
    """About the nanoseconds of one run. Budgets count in this and never in time, so every machine does the same."""
    graph = model.graph
    return graph_cost(graph).macs / 20 + sum(layer_sizes(model)) + 10_000 * (len(graph.nodes) + 10)


def sharing_for(model: Model) -> Sharing:
    """A large model's results take much memory, and its runs would keep Cancel waiting, so each is judged at once."""
    is_small = trace_bytes(model.graph) <= SMALL_TRACE_BYTES
    return Sharing(MOST_THREADS if run_work(model) >= _WORTH_THREADS else 1, _JUDGED_IN_A_ROW if is_small else 1)
