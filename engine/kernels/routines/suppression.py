"""Non-maximum suppression of many boxes, with the very arithmetic of `kernels/boxes.py`."""

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.kernels.native.flow import Memory, Variable, loop, vectors, when
from ruyi.engine.kernels.native.lanes import Value
from ruyi.engine.kernels.native.plan import Plan
from ruyi.engine.kernels.native.routine import routine


def survivors(boxes: Array, areas: Array, classes: Array, threshold: float, limit: int) -> Array:
    """The places of the first boxes that no earlier survivor of their class overlaps. They are finite floats."""
    count, plan = len(boxes), Plan()
    columns, alive = np.vstack([boxes.T, areas]), np.ones(count, np.int8)
    given = np.array([threshold], boxes.dtype), classes.astype(np.int64)
    plan.add(_suppress(columns, *given, alive, count, limit, plan.output([count + 1], np.int64)))
    plan.touched_bytes = columns.nbytes * min(limit, count)
    found: Array = plan()
    return found[1 : 1 + found[0]]


@routine
def _suppress(
    columns: Memory, threshold: Memory, classes: Memory, alive: Memory, count: Value, limit: Value, found: Memory
) -> None:
    """`found` gets how many survive, and then their places."""
    kept, rows = Variable(Value.of(0)), [columns + count * row for row in range(5)]
    for leader in loop(count):
        with when((alive[leader] > 0) & (kept.value < limit)):
            kept.value += 1
            found[kept.value] = leader
            *own, own_area = (row[leader] for row in rows)
            after = leader + 1
            for part in vectors(count - after):
                *other, area = (part.load(row + after) for row in rows)
                width, height = (
                    (other[axis + 2].minimum(own[axis + 2]) - other[axis].maximum(own[axis])).maximum(0)
                    for axis in (0, 1)
                )
                union = area + own_area - (shared := width * height)
                overlaps = shared / (union > 0).choose(union, 1) > threshold[0]
                dropped = overlaps & part.load(classes + after).equals(classes[leader])
                living = part.load(alive + after)
                part.store(alive + after, dropped.choose(living.like(0), living))
    found[0] = kept.value
