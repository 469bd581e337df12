"""A layered, top-down drawing of an acyclic graph: rank the boxes, order each row, place, route.

A net that skips rows takes one lane through them, however many boxes read it. That keeps DenseNets and shared masks
narrow, and since a lane has a slot in every row that it crosses, no edge runs through a box.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ruyi.engine.graph.placement import place
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress

ROW_GAP = 36.0
_WIDEST_ROW_GAP = 110.0
_BOX_MARGIN = 14.0
_LANE_MARGIN = 8.0
_PORT_SPACING = 66.0
_SWEEPS = 5


@dataclass(frozen=True)
class Net:
    """One value, and the boxes that read it. Boxes are numbered so that every target comes after the source."""

    source: int
    targets: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Layout:
    boxes: NDArray[np.float64]
    """Left, top, width and height of each box."""
    segments: NDArray[np.float64]
    """x0, y0, x1, y1, always downwards. One that is not vertical lies between two rows and may be drawn curved."""
    nets: NDArray[np.int64]
    """The net of each segment."""
    arrivals: NDArray[np.int64]
    """The box that each segment ends on, or -1."""
    size: tuple[float, float]


@dataclass
class _Rows:
    """Vertices are the boxes, then the lanes' slots. Every link joins two neighbouring rows."""

    ranks: list[int]
    links: list[tuple[int, int, int]] = field(default_factory=list)
    """Upper vertex, lower vertex, net."""


def lay_out(sizes: Sequence[tuple[float, float]], nets: Sequence[Net], progress: Progress = no_progress) -> Layout:
    count = len(sizes)
    if not count:
        return Layout(np.zeros((0, 4)), np.zeros((0, 4)), np.zeros(0, np.int64), np.zeros(0, np.int64), (0, 0))
    graph = _add_lanes(_ranks(count, nets), nets)
    above: list[list[int]] = [[] for _ in graph.ranks]
    below: list[list[int]] = [[] for _ in graph.ranks]
    for upper, lower in dict.fromkeys(link[:2] for link in graph.links):
        above[lower].append(upper)
        below[upper].append(lower)
    rows = _ordered_rows(graph.ranks, above, below, progress)
    reaches = [width / 2 + _BOX_MARGIN for width, _ in sizes] + [_LANE_MARGIN] * (len(graph.ranks) - count)
    centres = place(rows, above, below, reaches, count, progress)
    return _route(np.array(sizes, np.float64), graph, centres)


def _ranks(count: int, nets: Sequence[Net]) -> list[int]:
    """Longest path from the top; a box that reads nothing, and one next to it, sits just above its first reader."""
    ranks = [0] * count
    readers: list[list[int]] = [[] for _ in range(count)]
    for net in nets:
        if any(target <= net.source for target in net.targets):
            raise ValueError(f"box {net.source} feeds one that comes before it")
        readers[net.source].extend(net.targets)
    for box, targets in enumerate(readers):
        for target in targets:
            ranks[target] = max(ranks[target], ranks[box] + 1)
    for box in reversed(range(count)):
        if ranks[box] <= 1 and readers[box]:
            ranks[box] = min(ranks[target] for target in readers[box]) - 1
    return ranks


def _add_lanes(ranks: list[int], nets: Sequence[Net]) -> _Rows:
    graph = _Rows(ranks)
    for index, net in enumerate(nets):
        lane = [net.source]
        for target in sorted(set(net.targets), key=lambda box: (ranks[box], box)):
            while ranks[lane[-1]] + 1 < ranks[target]:
                ranks.append(ranks[lane[-1]] + 1)
                graph.links.append((lane[-1], len(ranks) - 1, index))
                lane.append(len(ranks) - 1)
            graph.links.append((lane[-1], target, index))
    return graph


def _ordered_rows(
    ranks: list[int], above: list[list[int]], below: list[list[int]], progress: Progress
) -> list[list[int]]:
    """Depth-first order, which keeps branches together, then barycentre sweeps to undo crossings."""
    rows: list[list[int]] = [[] for _ in range(max(ranks) + 1)]
    slots = [-1] * len(ranks)
    pending = [vertex for vertex in reversed(range(len(ranks))) if not above[vertex]]
    while pending:
        vertex = pending.pop()
        if slots[vertex] < 0:
            slots[vertex] = len(rows[ranks[vertex]])
            rows[ranks[vertex]].append(vertex)
            pending.extend(sorted(below[vertex], reverse=True))
    for sweep in range(_SWEEPS):
        progress(phrase("Laying out the graph"), sweep, 0)
        neighbours = below if sweep % 2 else above
        for row in reversed(rows) if sweep % 2 else rows:
            if len(row) > 1:
                _sort_row(row, neighbours, slots)
    return rows


def _sort_row(row: list[int], neighbours: list[list[int]], slots: list[int]) -> None:
    """Vertices without neighbours keep their slots."""
    centres = {v: sum(slots[n] for n in neighbours[v]) / len(neighbours[v]) for v in row if neighbours[v]}
    moving = iter(sorted(centres, key=centres.__getitem__))
    row[:] = [next(moving) if vertex in centres else vertex for vertex in row]
    for slot, vertex in enumerate(row):
        slots[vertex] = slot


def _ports(links: list[tuple[int, int, int]], centres: list[float], widths: list[float], end: int) -> list[float]:
    """Where each link meets its upper (0) or lower (1) vertex: side by side, with the straightest in the middle."""
    sharing: dict[int, list[int]] = {}
    for index, link in enumerate(links):
        if link[end] < len(widths):
            sharing.setdefault(link[end], []).append(index)
    ports = [centres[link[end]] for link in links]
    for box, indices in sharing.items():
        if len(indices) > 1:
            leanings = sorted((centres[links[index][1 - end]] - centres[box], index) for index in indices)
            straight = [slot for slot, (leaning, _) in enumerate(leanings) if abs(leaning) < 1]
            middle = sum(straight) / len(straight) if straight else (len(indices) - 1) / 2
            spacing = min(_PORT_SPACING, 0.4 * widths[box] / max(middle, len(indices) - 1 - middle))
            for slot, (_, index) in enumerate(leanings):
                ports[index] += (slot - middle) * spacing
    return ports


def _route(sizes: NDArray[np.float64], graph: _Rows, centres: list[float]) -> Layout:
    count, ranks = len(sizes), np.array(graph.ranks)
    upper, lower, nets = np.array(graph.links, np.int64).reshape(-1, 3).T
    starts, ends = (np.array(_ports(graph.links, centres, sizes[:, 0].tolist(), end)) for end in (0, 1))
    heights = np.zeros(ranks.max() + 1)
    np.maximum.at(heights, ranks[:count], sizes[:, 1])
    # An edge that goes far sideways needs more room to stay readable.
    gaps = np.full_like(heights, ROW_GAP)
    np.maximum.at(gaps, ranks[upper], np.minimum(ROW_GAP * 0.75 + np.abs(ends - starts) / 10, _WIDEST_ROW_GAP).round())
    tops = np.concatenate([[0], np.cumsum(heights + gaps)[:-1]])
    floors = (tops + heights)[ranks[upper]]
    exits = tops[ranks[upper]] + np.concatenate([sizes[:, 1], np.zeros(len(ranks) - count)])[upper]
    drops = np.unique(np.column_stack([starts, exits, starts, floors, nets])[exits < floors], axis=0)
    segments = np.concatenate([np.column_stack([starts, floors, ends, tops[ranks[lower]]]), drops[:, :4]])
    boxes = np.column_stack([np.array(centres[:count]) - sizes[:, 0] / 2, tops[ranks[:count]], sizes])
    left = min(boxes[:, 0].min(), min(centres))
    right = max((boxes[:, 0] + boxes[:, 2]).max(), max(centres))
    boxes[:, 0] -= left
    segments[:, ::2] -= left
    return Layout(
        boxes,
        segments,
        np.concatenate([nets, drops[:, 4].astype(np.int64)]),
        np.concatenate([np.where(lower < count, lower, -1), np.full(len(drops), -1)]),
        (float(right - left), float(tops[-1] + heights[-1])),
    )
