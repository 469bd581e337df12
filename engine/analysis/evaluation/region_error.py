"""The error inside one part of the picture, layer by layer. An average over the whole map can hide it."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ruyi.engine.analysis.comparison.comparison import Comparator, Comparison, LayerComparison
from ruyi.engine.analysis.comparison.layer_verdict import LayerVerdict, judge
from ruyi.engine.analysis.comparison.metrics import Stats
from ruyi.engine.analysis.pair import Pair
from ruyi.engine.detection.boxes import Box
from ruyi.engine.detection.outputs import Size
from ruyi.engine.graph import Graph
from ruyi.engine.interpreter import Trace
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress

_MOST_SUSPECTS = 4


@dataclass(frozen=True, eq=False)
class RegionError:
    layer: LayerComparison
    """Over the whole tensor."""
    inside: Stats
    isolated: Stats | None
    """Inside the region, with the layer fed the reference's input."""
    worst: tuple[int, int, int]
    """The channel, row and column in the region that the layer is most wrong about."""

    @cached_property
    def verdict(self) -> LayerVerdict:
        """On the region; a fault of the whole tensor counts too, since a few cells may be too few to show it."""
        own = judge(self.layer.op, self.layer.tensor, self.inside, self.isolated)
        return self.layer.verdict if self.layer.verdict.channels or own.level == "ok" else own


def region_errors(
    comparator: Comparator,
    comparison: Comparison,
    traces: tuple[Trace, Trace],
    region: tuple[Box, Size],
    heads: Collection[int],
    pair: Pair | None = None,
    progress: Progress = no_progress,
) -> list[RegionError]:
    """For each feature map that leads to the candidate's tensors `heads`. `region` is a box and the input's size.

    With the `pair`, each layer is run alone as well.
    """
    (reference, candidate), leading = traces, _ancestors(comparator.candidate, heads)
    errors = []
    for done, layer in enumerate(comparison.layers):
        progress(phrase("Following the box"), done, len(comparison.layers))
        tensor = layer.pair.candidate
        window = _window(candidate.arrays[tensor].shape, *region) if tensor in leading else None
        expected = comparator.expected(reference, tensor) if window else None
        if window is None or expected is None:
            continue
        wanted, found = expected[0][window], layer.tensor.to_real(candidate.arrays[tensor])[0][window]
        alone = (pair.run_alone(reference, tensor) or {}).get(tensor) if pair else None
        own = None if alone is None or alone.shape != expected.shape else layer.tensor.to_real(alone)[0][window]
        with np.errstate(invalid="ignore"):
            wrong = np.nan_to_num(np.abs((found if own is None else own) - wanted))
        row, column, channel = map(int, np.unravel_index(wrong.argmax(), wrong.shape))
        isolated = None if own is None else Stats.of(wanted, own)
        worst = channel, row + window[0].start, column + window[1].start
        errors.append(RegionError(layer, Stats.of(wanted, found), isolated, worst))
    return errors


def suspects(errors: list[RegionError]) -> list[RegionError]:
    """The first few layers that are in trouble by themselves; if none is, the one that adds most error.

    In dumps a layer cannot be run alone, so it is the one after which the SQNR falls furthest.
    """
    alone = [(db, error) for error in errors if error.isolated and (db := _decibels(error.isolated)) < math.inf]
    if alone:
        troubled = [error for error in errors if error.isolated and error.verdict.level != "ok"]
        return troubled[:_MOST_SUSPECTS] or [min(alone, key=lambda entry: entry[0])[1]]
    levels = [min(_decibels(error.inside), 60) for error in errors]
    falls = [before - after for before, after in zip([60, *levels], levels, strict=False)]
    return [errors[falls.index(max(falls))]] if falls and max(falls) > 0 else []


def _decibels(stats: Stats) -> float:
    """A region that is blank in the reference says nothing."""
    if stats.sqnr_db is not None:
        return stats.sqnr_db
    return 0.0 if stats.condition == "candidate all zero" else math.inf


def _window(shape: tuple[int, ...], box: Box, size: Size) -> tuple[slice, slice] | None:
    """The cells that a box touches; None unless the tensor is a map with the input's proportions."""
    if len(shape) != 4 or min(shape[1:3]) < 2 or not shape[3] or shape[1] > 2 * size[1]:
        return None
    rows, columns = shape[1:3]
    if abs(rows - columns * size[1] / size[0]) > 1 + size[1] / size[0]:
        return None

    def span(low: float, high: float, cells: int, length: int) -> slice:
        start = min(max(math.floor(low * cells / length), 0), cells - 1)
        return slice(start, max(math.ceil(high * cells / length), start + 1))

    return span(box[1], box[3], rows, size[1]), span(box[0], box[2], columns, size[0])


def _ancestors(graph: Graph, tensors: Collection[int]) -> set[int]:
    found = set(tensors)
    for node in reversed(graph.nodes):
        if not found.isdisjoint(node.outputs):
            found.update(node.inputs)
    return found if graph.nodes else set(range(len(graph.tensors)))
