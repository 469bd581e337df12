"""Looking for a lower plan than the greedy one.

The problem is NP-hard, but some order always leads first-fit to the best plan, so the search is over orders. It
starts from several that are known to do well, then keeps moving a buffer that sticks out, or one that holds it up,
to an earlier place. It stops at the lower bound or after a fixed amount of work, and always gives the same answer.
"""

import random
from collections.abc import Callable, Iterator, Sequence

from ruyi.engine.interpreter.arena.planner import Buffer, first_fit, height, live_bytes, lowest_gap, rivals_of
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress

_WORK = 4_000_000
"""Visits to a buffer's rivals that the search may spend."""
_MOST_ROUNDS = 3000


def search_offsets(buffers: Sequence[Buffer], progress: Progress = no_progress) -> list[int]:
    rivals, alive = rivals_of(buffers), live_bytes(buffers)
    bound = max(alive.values(), default=0)

    def attempt(order: list[int]) -> tuple[tuple[int, int], list[int], list[int]]:
        offsets = first_fit(buffers, order, rivals)
        excess = sum(max(offset + b.size - bound, 0) for b, offset in zip(buffers, offsets, strict=True))
        return (height(buffers, offsets), excess), order, offsets

    best = current = min(map(attempt, _first_orders(buffers, rivals, alive, bound)))
    chance = random.Random(0)
    rounds = min(_MOST_ROUNDS, _WORK // (sum(map(len, rivals)) + 4 * len(buffers) + 1))
    for done in range(rounds):
        (top, excess), order, offsets = current
        if top <= bound:
            break
        progress(phrase("Searching for a smaller arena"), done, rounds)
        culprit = chance.choice([index for index, b in enumerate(buffers) if offsets[index] + b.size > bound])
        changed = list(order)
        for _ in range(chance.randint(1, 3)):
            changed.remove(culprit)
            changed.insert(chance.randint(0, order.index(culprit)), culprit)
            culprit = chance.choice(rivals[culprit] or [culprit])
        candidate = attempt(changed)
        # A worse step now and then gets the search out of a dead end.
        if candidate[0][1] <= excess or chance.random() < 0.03:
            current = candidate
        best = min(best, candidate)
    return best[2]


def _first_orders(
    buffers: Sequence[Buffer], rivals: Sequence[Sequence[int]], alive: dict[int, int], bound: int
) -> Iterator[list[int]]:
    keys: list[Callable[[Buffer], tuple[int, int]]] = [
        lambda b: (-b.size, b.first),
        lambda b: (-b.size, -b.first),
        lambda b: (b.first - b.last, -b.size),
        lambda b: (-b.size * (b.last - b.first + 1), b.first),
        lambda b: (-max(alive[time] for time in range(b.first, b.last + 1)), -b.size),
        lambda b: (b.first, -b.size),
        lambda b: (-b.last, -b.size),
    ]
    for key in keys:
        ranks = [key(buffer) for buffer in buffers]
        order = sorted(range(len(buffers)), key=ranks.__getitem__)
        yield order
        yield sorted(order, key=_from_both_ends(buffers, order, rivals, bound).__getitem__)


def _from_both_ends(
    buffers: Sequence[Buffer], order: Sequence[int], rivals: Sequence[Sequence[int]], capacity: int
) -> dict[int, int]:
    """Offsets with each buffer as near as it gets to the floor or to the ceiling, which is best for a plain chain."""
    ranges: dict[int, tuple[int, int]] = {}
    for index in order:
        size = buffers[index].size
        taken = [ranges[other] for other in rivals[index] if other in ranges]
        above_floor = lowest_gap(size, taken)
        below_ceiling = lowest_gap(size, [(capacity - end, capacity - start) for start, end in taken])
        offset = above_floor if above_floor <= below_ceiling else capacity - below_ceiling - size
        ranges[index] = (offset, offset + size)
    return {index: start for index, (start, _) in ranges.items()}
