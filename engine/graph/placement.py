"""Horizontal positions for ordered rows, after Brandes and Köpf ("Fast and Simple Horizontal Coordinate Assignment").

Vertices are chained into vertical blocks four times, once from each corner, and the four results are averaged.
Unlike the paper, a box lines up with another box before a lane, so that a network's trunk stays straight and its
skip connections go round it.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress

_Neighbours = list[list[int]]


def place(
    rows: list[list[int]], above: _Neighbours, below: _Neighbours, reaches: list[float], boxes: int, progress: Progress
) -> list[float]:
    """Each vertex's centre. It keeps `reaches` clear on either side; vertices from `boxes` on are slots of lanes."""
    slots = _slots(rows, len(reaches))
    barred = _crossing_lanes(rows, above, slots, boxes)
    for box in range(boxes):
        for neighbours in (above[box], below[box]):
            if any(other < boxes for other in neighbours):
                barred.update((box, other) for other in neighbours if other >= boxes)
    results: list[NDArray[np.float64]] = []
    for downwards in (True, False):
        for rightwards in (True, False):
            progress(phrase("Laying out the graph"), len(results), 0)
            turned = [row if rightwards else row[::-1] for row in (rows if downwards else rows[::-1])]
            roots = _align(turned, above if downwards else below, barred)
            centres = np.array(_compact(turned, roots, reaches))
            results.append(centres if rightwards else -centres)
    narrowest = min(results, key=lambda centres: float(np.ptp(centres)))
    for index, centres in enumerate(results):
        centres += narrowest.max() - centres.max() if index % 2 else narrowest.min() - centres.min()
    return _without_drift(rows, above, np.sort(results, axis=0)[1:3].mean(axis=0).tolist())


def _without_drift(rows: list[list[int]], above: _Neighbours, centres: list[float]) -> list[float]:
    """Lopsided blocks, one after another, would walk sideways. Where all paths meet again, return to the trunk."""
    trunk, shift = None, 0.0
    for row in rows:
        if len(row) == 1:
            if trunk is not None and len(above[row[0]]) > 1:
                shift = trunk - centres[row[0]]
            trunk = centres[row[0]] + shift
        for vertex in row:
            centres[vertex] += shift
    return centres


def _slots(rows: list[list[int]], count: int) -> list[int]:
    slots = [0] * count
    for row in rows:
        for slot, vertex in enumerate(row):
            slots[vertex] = slot
    return slots


def _crossing_lanes(rows: list[list[int]], above: _Neighbours, slots: list[int], boxes: int) -> set[tuple[int, int]]:
    """Links, smaller vertex first, that cross a lane. Lining those up would bend the lane."""
    crossing = set()
    for row in rows:
        low, waiting = 0, list[int]()
        for vertex in row:
            waiting.append(vertex)
            in_lane = vertex >= boxes and above[vertex][0] >= boxes
            if in_lane or vertex == row[-1]:
                high = slots[above[vertex][0]] if in_lane else len(slots)
                for lower in waiting:
                    for upper in above[lower]:
                        if not low <= slots[upper] <= high and min(upper, lower) < boxes:
                            crossing.add((min(upper, lower), max(upper, lower)))
                low, waiting = high, []
    return crossing


def _align(rows: list[list[int]], earlier: _Neighbours, barred: set[tuple[int, int]]) -> list[int]:
    """The first vertex of each vertex's block."""
    slots = _slots(rows, len(earlier))
    roots = list(range(len(earlier)))
    for row in rows:
        taken = -1
        for vertex in row:
            options = [n for n in earlier[vertex] if ((n, vertex) if n < vertex else (vertex, n)) not in barred]
            if len(options) > 1:
                options.sort(key=slots.__getitem__)
                options = options[(len(options) - 1) // 2 : len(options) // 2 + 1]
            for median in options:
                if slots[median] > taken:
                    roots[vertex], taken = roots[median], slots[median]
                    break
    return roots


def _compact(rows: list[list[int]], roots: list[int], reaches: list[float]) -> list[float]:
    """Push every block as far left as it goes, then let each close up to its right-hand neighbours."""
    after: dict[int, list[tuple[int, float]]] = {root: [] for root in roots}
    waits = dict.fromkeys(after, 0)
    for row in rows:
        for left, right in pairwise(row):
            after[roots[left]].append((roots[right], reaches[left] + reaches[right]))
            waits[roots[right]] += 1
    centres = dict.fromkeys(after, 0.0)
    order = [root for root, count in waits.items() if not count]
    for root in order:
        for other, distance in after[root]:
            centres[other] = max(centres[other], centres[root] + distance)
            waits[other] -= 1
            if not waits[other]:
                order.append(other)
    for root in reversed(order):
        if after[root]:
            centres[root] = min(centres[other] - distance for other, distance in after[root])
    return [centres[root] for root in roots]
