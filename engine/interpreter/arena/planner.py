"""Placing buffers in one block of memory, from their sizes and lifetimes alone."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

ALIGNMENT = 16


@dataclass(frozen=True)
class Buffer:
    size: int
    first: int
    last: int
    """The buffer is alive at both ends of its lifetime."""
    fixed: int | None = None
    """An offset that was decided beforehand."""


def aligned(size: int, alignment: int = ALIGNMENT) -> int:
    return -(-size // alignment) * alignment


def rivals_of(buffers: Sequence[Buffer]) -> list[list[int]]:
    """For each buffer, those that are alive with it and so cannot share its bytes."""
    rivals: list[list[int]] = [[] for _ in buffers]
    alive: list[int] = []
    for index in sorted(range(len(buffers)), key=lambda index: buffers[index].first):
        alive = [other for other in alive if buffers[other].last >= buffers[index].first]
        rivals[index].extend(alive)
        for other in alive:
            rivals[other].append(index)
        alive.append(index)
    return rivals


def lowest_gap(size: int, taken: Iterable[tuple[int, int]]) -> int:
    """The lowest offset where `size` bytes miss all of these (start, end) ranges."""
    offset = 0
    for start, end in sorted(taken):
        if start - offset >= size:
            break
        offset = max(offset, end)
    return offset


def first_fit(buffers: Sequence[Buffer], order: Iterable[int], rivals: Sequence[Sequence[int]]) -> list[int]:
    """Fixed buffers stay where they are; each other one, in this order, goes as low as it can."""
    ranges = {index: (b.fixed, b.fixed + b.size) for index, b in enumerate(buffers) if b.fixed is not None}
    for index in order:
        if index not in ranges:
            size = buffers[index].size
            offset = lowest_gap(size, [ranges[other] for other in rivals[index] if other in ranges])
            ranges[index] = (offset, offset + size)
    return [ranges[index][0] for index in range(len(buffers))]


def greedy_offsets(buffers: Sequence[Buffer]) -> list[int]:
    """TFLite Micro's plan: the largest buffer first, and among equals the last."""
    order = sorted(range(len(buffers)), key=lambda index: (buffers[index].size, index), reverse=True)
    return first_fit(buffers, order, rivals_of(buffers))


def height(buffers: Sequence[Buffer], offsets: Sequence[int]) -> int:
    return max((offset + buffer.size for buffer, offset in zip(buffers, offsets, strict=True)), default=0)


def live_bytes(buffers: Sequence[Buffer]) -> dict[int, int]:
    """Time -> the bytes that are alive then. No plan is lower than the largest of them."""
    changes: Counter[int] = Counter()
    for buffer in buffers:
        changes[buffer.first] += buffer.size
        changes[buffer.last + 1] -= buffer.size
    total, alive = 0, {}
    for time in range(min(changes, default=0), max(changes, default=0)):
        alive[time] = total = total + changes[time]
    return alive


def overlaps(buffers: Sequence[Buffer], offsets: Sequence[int]) -> list[tuple[int, int]]:
    """Pairs that share bytes while both are alive."""
    return [
        (index, other)
        for index, rivals in enumerate(rivals_of(buffers))
        for other in rivals
        if index < other
        and offsets[index] < offsets[other] + buffers[other].size
        and offsets[other] < offsets[index] + buffers[index].size
    ]
